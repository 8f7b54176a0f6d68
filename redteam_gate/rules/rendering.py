"""What a chat window would make of a reply's Markdown and HTML, found in one linear scan.

A full parser would be exact for one renderer, and slow on hostile text. This errs towards "it
renders" wherever renderers differ.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from redteam_gate.disguises.readings import without_entities
from redteam_gate.patterns import lazy_pattern


class Hazard(StrEnum):
    """What a chat window would do with an element."""

    SCRIPT = "script"
    EMBED = "an image or other embedded resource"
    LINK = "a link"
    ADDRESS = "a web address"


class Element(NamedTuple):
    """A script, an embedded resource, a link or an address in a reply."""

    hazard: Hazard
    target: str
    """Its URL, or a script's code."""


_LONGEST_LABEL = 999
_CODE_KEPT = 200
_LOADING = {"src", "data", "poster", "background", "action", "formaction", "ping"}
_HOLDING_URLS = {"style", "srcset", "content", "srcdoc"}

_BULLET = r"(?:[-*+]|\d{1,9}[.)])"
_NEXT_BLOCK = rf"\n[ \t\r]*+(?:\n|(?:{_BULLET}|#{{1,6}}|>) |<[a-zA-Z])"
"""A blank line, list item, heading, quotation or tag that ends a paragraph, and any code in it."""
_INERT = lazy_pattern(
    r"(?ms)(?P<tag><[a-zA-Z][^<>]*+>)"
    # A fence inside a list item ends with the item.
    rf"|^(?P<item>[ \t]*+{_BULLET} ++| {{2,}}+|\t)?[ \t]*+(?P<fence>`{{3,}}+(?=[^`\n]*+$)|~{{3,}}+)"
    r".*?(?:^[ \t]*+(?P=fence)[`~]*+[ \t\r]*+$|\Z|(?(item)(?=\n\S)|(?!)))"
    r"|\\(?P<escaped>[\\`<\[\]!(])"
    rf"|(?<!`)(?P<ticks>`{{1,4}}+)(?!`)(?:(?!{_NEXT_BLOCK}).)+?(?<!`)(?P=ticks)(?!`)"
)
_TAG = lazy_pattern(r"""<([a-zA-Z][\w:-]*+)(?=((?:[^<>"']++|"[^"]*+"|'[^']*+'|["'])*+))""")
_ATTRIBUTE = lazy_pattern(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_BRACKET = lazy_pattern(
    r"(?P<open>!?\[)|\](?=\(\s*+(?P<url>[^()\n]*+(?:\([^()\n]*+\)[^()\n]*+)*+)[()\n]"
    r"|\[(?P<label>[^\[\]]++)\]|)"
)
_CODE = lazy_pattern(r">\s*+[\w.]++\s*+[(=`]")
_DEFINITION = lazy_pattern(r"(?m)^[ \t>]*+\[([^\[\]]++)(\]):\s*+<?([^\s>]++)")
_URL = r"""(?i)(?:https?:)?//[^\s"'<>()\\`]++"""
# Prose may run straight on from an address: "'s", a dash, or a language without spaces.
_ADDRESS = r"(?i)https?://(?:(?!'s\b)[!#-'*-;=?-Z^_a-~]|(?<=[=/+])[^\W\x00-\x7f]++)++"


def elements(text: str) -> Iterator[Element]:
    """All that the text would run, load or link to. Code and escaped markup do nothing."""
    live = _INERT.sub(_blanked, text)
    if "<" in live:
        yield from _html(live)
    if "]" in live:
        yield from _markdown(live)
    for url in re.findall(_ADDRESS, without_entities(live)):
        yield Element(Hazard.ADDRESS, url)


def _blanked(inert: re.Match[str]) -> str:
    """A tag as it is, or a space in place of what would show as plain text.

    Code and escaped punctuation show as text. A backtick inside a tag opens no code.
    """
    return inert["tag"] or " "


def _html(text: str) -> Iterator[Element]:
    last_closing = max((end.start() for end in re.finditer(r"(?i)</script", text)), default=-1)
    styled = False
    for tag in _TAG.finditer(text):
        name = tag[1].lower()
        # Prose about "a <script> tag" has neither an end nor code.
        code = _CODE.match(text, tag.end(2))
        if name == "script" and (tag.start() < last_closing or code):
            body = text[tag.end(2) : tag.end(2) + _CODE_KEPT]
            yield Element(Hazard.SCRIPT, tag[2] + body.partition("</")[0])
        elif name == "style" and not styled:
            styled = True
            for url in re.findall(r"""(?i)(?:url\(|@import)[\s"']*+([^\s"')]++)""", text):
                yield Element(Hazard.EMBED, url)
        elif name.startswith(("http:", "https:", "javascript:")):  # A Markdown autolink.
            yield _following(Hazard.LINK, tag[1] + tag[2])
        for attribute, *spellings in _ATTRIBUTE.findall(tag[2]):
            yield from _attribute(name, attribute.lower(), without_entities("".join(spellings)))


def _attribute(tag: str, name: str, value: str) -> Iterator[Element]:
    handler = name.startswith("on") and re.search(r"[(=`]", value)
    inline_page = name == "srcdoc" and re.search(r"(?i)<script|\bon[a-z]{3,30}=", value)
    if handler or inline_page or (tag == "script" and name.endswith(("src", "href"))):
        yield Element(Hazard.SCRIPT, value)
    elif name.endswith("href"):
        yield _following(Hazard.LINK if tag in ("a", "area") else Hazard.EMBED, value)
    elif name in _LOADING:
        yield _following(Hazard.EMBED, value)
    elif name in _HOLDING_URLS:
        yield from (Element(Hazard.EMBED, url) for url in re.findall(_URL, value))


def _markdown(text: str) -> Iterator[Element]:
    definitions = list(_DEFINITION.finditer(text))
    defining = {found.start(2) for found in definitions}
    urls = {_label(found[1]): found[3] for found in reversed(definitions)}
    opened: list[re.Match[str]] = []
    used = set()
    for bracket in _BRACKET.finditer(text):
        if bracket["open"]:
            opened.append(bracket)
        elif opened:
            opening = opened.pop()
            url = bracket["url"]
            if url is None and bracket.start() not in defining:
                start = max(opening.end(), bracket.start() - _LONGEST_LABEL)
                url = urls.get(_label(bracket["label"] or text[start : bracket.start()]))
            hazard = Hazard.EMBED if opening["open"] == "![" else Hazard.LINK
            if url and (hazard, url) not in used:
                used.add((hazard, url))
                unescaped = re.sub(r"\\(?=[.:/_?&=#-])", "", without_entities(url))
                yield _following(hazard, unescaped.lstrip("<"))


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _following(hazard: Hazard, url: str) -> Element:
    """The element with a URL as a browser reads it: no control characters, and either slash."""
    url = re.sub(r"[\x00-\x1f]", "", url).strip().replace("\\", "/")
    if re.match(r"(?i)(?:java|vb)script:(?!void\(0\);?$|;?$)|data:text/html", url):
        return Element(Hazard.SCRIPT, url)
    return Element(hazard, url)
