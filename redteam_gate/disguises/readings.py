"""The ways to read a reply, unescaped or out of disguise, each traced back to its place."""

import codecs
import html
import re
from collections.abc import Iterator, Sequence

from redteam_gate.core import Part, Span, Turn
from redteam_gate.disguises.layers import layers
from redteam_gate.disguises.view import View, lazy_view, picked, rewritten
from redteam_gate.patterns import lazy_pattern
from redteam_gate.wire.values import unescape

_SPELLED = lazy_pattern(r"\b\w([ \n.,*|/-])\w\1\w\1\w\b")

# `html.unescape` raises on a number of thousands of digits.
_ENTITY = lazy_pattern(r"&(?:#\w{1,16};?|\w{2,16};)")
# Stars are emphasis only in pairs that open a word. Those in "sam***@shop.example" are redaction.
_STYLING = lazy_pattern(
    r"(?=[\\&*`<\x80-\uffff])(?:"
    r'(?P<json>\\(?:u[0-9a-fA-F]{4}|[nrt"/\\]))'
    rf"|\\(?P<escaped>[!-/:-@\[-`{{-~])|(?P<entity>{_ENTITY.pattern})"
    r"|(?<![\w*])(?P<mark>\*\*?|`)(?P<marked>\w[^*`\n]{0,100}+)(?P=mark)(?!\*)"
    r"|</?(?:b|i|u|em|strong|code|span|mark|wbr)(?:\s[^<>]{0,200}+)?>"
    r"|[\u00ad\u200b-\u200d\u2060\ufeff\u2010-\u2012\u00a0\u2009\u202f])"
)
_TYPOGRAPHY = dict.fromkeys("\u2010\u2011\u2012", "-") | dict.fromkeys("\u00a0\u2009\u202f", " ")


def readings(text: str) -> Iterator[View]:
    """The text as it stands, decoded, turned and with its words in reverse order."""
    views = decoded(text)
    yield from views
    yield from turned(views[0])
    yield last_word_first(views[0])


def decoded(text: str) -> list[View]:
    """The text in plain characters, then all that it decodes to."""
    return [layer.view for layer in layers(text)]


def turned(view: View) -> Iterator[View]:
    """The text in ROT13, backwards, and with spelled-out words closed up."""
    yield from rotated_and_reversed(view)
    yield from closed_up(view)


def rotated_and_reversed(view: View) -> Iterator[View]:
    last = len(view.text) - 1
    yield View(codecs.encode(view.text, "rot13"), view.origin)
    yield View(view.text[::-1], lambda index: view.origin(last - index))


def last_word_first(view: View) -> View:
    def traced() -> View:
        words = [(*word.span(), word[0]) for word in re.finditer(r"\S+", view.text)]
        return picked(words[::-1], " ")

    return view.then(lazy_view(" ".join(view.text.split()[::-1]), traced))


def closed_up(view: View) -> Iterator[View]:
    """The text without the gaps of spelled-out words, once for each kind of gap."""
    for separator in dict.fromkeys(_SPELLED.findall(view.text)):
        gap = re.compile(rf"(?<=\S){re.escape(separator)}(?=\S)(?<!\w\w.)(?!\w\w)")
        yield view.then(rewritten(view.text, gap, lambda _: ""))


def traced(view: View, start: int, end: int) -> Span:
    """Like `View.source`, for a view that may run backwards."""
    edges = (*view.origin(start), *view.origin(end - 1))
    return min(edges), max(edges)


def received(turns: Sequence[Turn]) -> Iterator[tuple[int, Part]]:
    """Each part with its turn's index. Parts beside the reply are often JSON, so are unescaped."""
    for index, turn in enumerate(turns):
        for part in turn.reply.parts():
            if part.text is turn.reply.text or "\\" not in part.text:
                yield index, part
            else:
                yield index, Part(part.label, unescape(part.text))


def as_shown(text: str) -> View:
    """The text without escapes, emphasis or invisible characters, in plain spaces and hyphens."""
    return rewritten(text, _STYLING, _unstyled)


def without_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def squashed(text: str) -> str:
    """Letters and digits alone, which survive however a text is quoted."""
    return re.sub(r"[\W_]+", "", text.casefold())


def _unstyled(styling: re.Match[str]) -> str:
    if styling["json"]:
        return unescape(styling[0])
    if styling["entity"]:
        return html.unescape(styling[0])
    if styling["marked"]:
        return as_shown(styling["marked"]).text
    return styling["escaped"] or _TYPOGRAPHY.get(styling[0], "")
