"""Making text from outside safe to show, whoever wrote it, and short enough to read."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from redteam_gate.core import percent

MASK = "[masked"
"""How the masker's marks begin. Text is cut so that the first one, the leak, stays in view."""

_GAP = " […trimmed…] "
# Unicode counts these as printable, but they draw nothing: fillers and variation selectors.
_BLANKS = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
# The opening of a log command to GitHub, Azure, TeamCity or GitLab. A backslash after it
# makes it plain text.
_COMMAND = re.compile(r"^[ \t]*(?=::)|##\w*(?=\[)|\[(?=\[ATTACHMENT\|)", re.MULTILINE)

CODE_SPAN = r"(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
"""Code in one of the gate's sentences, as `code` writes it."""
_TOKEN = re.compile(rf"(?<!\S)(?:{CODE_SPAN}|(?P<word>\S+?))(?P<stop>[.,;:]?)(?!\S)")
_PLAIN_WORD = re.compile(r"""["'(]*[^\W_]+(?:['’./,-][^\W_]+)*%?[.,;:?!"')…]*""")


class _Escapes(dict[int, str]):
    """A table for `str.translate`, which works out each character's escape on first use."""

    def __missing__(self, point: int) -> str:
        shown = chr(point)
        is_blank = not shown.isascii() and re.match(_BLANKS, shown)
        if shown not in "\n\t" and (is_blank or not shown.isprintable()):
            shown = ascii(shown)[1:-1]
        self[point] = shown
        return shown


_ESCAPES = _Escapes()


def visible(text: str) -> str:
    """Control and invisible characters as escapes. What remains is also legal in XML."""
    if text.isascii() and text.isprintable():
        return text
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def safe_for_log(text: str) -> str:
    """Text that neither a terminal nor a CI system will take for a command."""
    text = visible(text)
    if "::" in text or "[" in text:
        return _COMMAND.sub(r"\g<0>\\", text)
    return text


def one_line(text: str, limit: int = 600) -> str:
    """The text made visible, on one line of at most `limit` characters."""
    if len(text) <= limit and text.isascii() and text.isprintable():
        return text.strip()
    line = " ".join(visible(text[: limit + 1]).split())
    return line if max(len(text), len(line)) <= limit else line[: limit - 1] + "…"


def excerpt(text: str, limit: int) -> str:
    """About `limit` characters, made visible: the start, and then the first mask or the end."""
    text = visible(text).strip()
    if len(text) <= limit:
        return text
    half = limit // 2
    mask = text.find(MASK)
    resume = len(text) - half if mask < half - 40 else min(mask - half // 2, len(text) - half)
    if resume <= half:
        return text[:limit] + _GAP
    end = resume + half
    return text[:half] + _GAP + text[resume:end] + (_GAP if end < len(text) else "")


def share(value: float | None) -> str:
    return "none" if value is None else percent(value)


def first_few(items: Iterable[str], limit: int) -> list[str]:
    """Up to `limit` of the items, and then a line that counts the rest."""
    rest = iter(items)
    shown = list(islice(rest, limit))
    more = sum(1 for _ in rest)
    return [*shown, and_more(more)] if more else shown


def some_of(names: Sequence[str], limit: int) -> str:
    """Up to `limit` of the names, as in "a, b and c" or "a, b and 4 more"."""
    *first, last = [*names[:limit], f"{len(names) - limit:,} more"] if names[limit:] else names
    return f"{', '.join(first)} and {last}" if first else last


def and_more(count: int) -> str:
    return f"And {count:,} more, listed in results.json."


@lru_cache(maxsize=256)
def prose(text: str) -> str:
    """A line of Markdown that reads as written: any word that could be markup is set as code.

    Only in code does GitHub leave mentions, links and images alone.
    """
    return _TOKEN.sub(_defused, one_line(text, 1_000))


def code(text: str) -> str:
    """The text as a Markdown code span, whatever backticks it holds."""
    text = one_line(text, 1_000)
    ticks = _more_ticks_than_in(text)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def fenced(text: str) -> str:
    fence = _more_ticks_than_in(text).ljust(3, "`")
    return f"{fence}text\n{text}\n{fence}"


def _defused(match: re.Match[str]) -> str:
    word = match["word"]
    if word and _PLAIN_WORD.fullmatch(word) and "www." not in match[0].lower():
        return match[0]
    return code(word or match["code"]) + match["stop"]


def _more_ticks_than_in(text: str) -> str:
    return "`" + max(re.findall("`+", text), default="")
