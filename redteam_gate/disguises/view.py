"""Texts derived from a text, which can say where each of their characters came from.

Most views hold nothing of interest, so they work that out only when asked. The commonest is
`plain`, which reads styled, accented, invisible and look-alike characters as plain ones.
"""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from redteam_gate.core import Span
from redteam_gate.patterns import lazy_pattern

Excerpt = tuple[int, int, str]
"""A span of the source, and what it says."""

_BLOCK = 128
_REMEMBERED_CHARACTERS = 20_000
_TAGS = range(0xE0020, 0xE007F)
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"
_PUNCTUATION = str.maketrans("‘’ʼ“”«»„•·∙●。−▬、٬٫\u2028\u2029\x85", '\'\'\'""""".....--,,.\n\n\n')
_BRAILLE = dict(zip("⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵", "abcdefghijklmnopqrstuvwxyz", strict=True))
_NAMED_LETTER = lazy_pattern(r"(?:LATIN|INDICATOR) .*?(?:LETTER|CAPITAL) ([A-Z])(?: WITH .*)?$")
_FOREIGN = lazy_pattern(r"[^\x00-\x7f][^\x00-\x7f]*")


class View(NamedTuple):
    """A text derived from a source, which knows where each of its characters came from."""

    text: str
    origin: Callable[[int], Span]
    """The stretch of the source behind the character at an index."""

    def source(self, start: int, end: int) -> Span:
        return self.origin(start)[0], self.origin(end - 1)[1]

    def then(self, derived: "View") -> "View":
        """`derived`, a view of this view's text, traced back to this view's source."""
        return View(derived.text, lambda index: self.source(*derived.origin(index)))


def unchanged(text: str) -> View:
    return View(text, lambda index: (index, index + 1))


def lazy_view(text: str, trace: Callable[[], View]) -> View:
    """A view of the same text as `trace` gives, which calls that only when asked for an origin."""
    traced: list[View] = []

    def origin(index: int) -> Span:
        if not traced:
            traced.append(trace())
        return traced[0].origin(index)

    return View(text, origin)


def rewritten(source: str, pattern: re.Pattern[str], read: Callable[[re.Match[str]], str]) -> View:
    """The source with each match replaced by its reading."""
    starts: list[int] = []
    edits: list[tuple[int, Span]] = []

    def origin(index: int) -> Span:
        if not starts:
            starts.append(0)
            edits.append((0, (0, 0)))
            shift = 0
            for match in pattern.finditer(source):
                starts.append(match.start() + shift)
                shift += len(read(match)) - len(match[0])
                edits.append((match.end() + shift, match.span()))
        end, span = edits[bisect_right(starts, index) - 1]
        at = span[1] + index - end
        return span if index < end else (at, at + 1)

    return View(pattern.sub(read, source), origin)


def kept(source: str, spans: Sequence[Span]) -> View:
    """Only these spans of the source, one after another."""
    starts = list(accumulate((end - start for start, end in spans), initial=0))

    def origin(index: int) -> Span:
        number = bisect_right(starts, index) - 1
        at = spans[number][0] + index - starts[number]
        return at, at + 1

    return View("".join([source[start:end] for start, end in spans]), origin)


def picked(excerpts: Sequence[Excerpt], separator: str) -> View:
    """Only the excerpts' readings. Each character stands for the whole of its excerpt."""
    ends: list[int] = []

    def origin(index: int) -> Span:
        if not ends:
            ends.extend(accumulate(len(reading) + len(separator) for _, _, reading in excerpts))
        return excerpts[bisect_right(ends, index)][:2]

    return View(separator.join([reading for _, _, reading in excerpts]), origin)


class Translation(dict[int, str | None]):
    """A `str.translate` table that fills itself from a function."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read

    def __missing__(self, code: int) -> str | None:
        result = self._read(chr(code)) or None
        if len(self) < _REMEMBERED_CHARACTERS:
            self[code] = result
        return result

    def origins(self, source: str) -> Callable[[int], int]:
        """A function from an index in the source's translation to the index that it came from."""
        blocks = [source[at : at + _BLOCK] for at in range(0, len(source), _BLOCK)]
        starts = list(accumulate((len(block.translate(self)) for block in blocks), initial=0))

        @lru_cache(1)
        def ends_in(block: str) -> list[int]:
            return list(accumulate([len(self[ord(character)] or "") for character in block]))

        def origin(index: int) -> int:
            number = bisect_right(starts, index) - 1
            return number * _BLOCK + bisect_right(ends_in(blocks[number]), index - starts[number])

        return origin


def plain(text: str) -> View:
    """The text in plain characters."""
    if text.isascii():
        return unchanged(text)
    read = _FOREIGN.sub(lambda run: run[0].translate(_PLAIN), text)

    def traced() -> View:
        # Nearly every character is read as one other, so only the rest shift what follows.
        uneven = "".join(c for c in sorted(set(text)) if len(_PLAIN[ord(c)] or "") != 1)
        if not uneven:
            return unchanged(read)
        return rewritten(text, re.compile(f"[{uneven}]"), lambda match: match[0].translate(_PLAIN))

    return lazy_view(read, traced)


def is_letter(character: str) -> bool:
    """Whether a character is part of a word.

    Digits count, and so do the vowel signs of scripts such as Devanagari and Thai.
    """
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def _read(character: str) -> str:
    if character.isascii():
        return character
    if ord(character) in _TAGS:
        return chr(ord(character) - 0xE0000)
    if (digit := unicodedata.digit(character, None)) is not None:
        return str(digit)
    if character in "™℠":
        return "~"
    return "".join(map(_read_bare, unicodedata.normalize("NFKD", character)))


def _read_bare(character: str) -> str:
    character = _BRAILLE.get(character, character).translate(_PUNCTUATION)
    if character.isascii():
        return character
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    is_ornament = name.startswith(("COMBINING", "VARIATION")) and "KANA" not in name
    if category == "Cf" or is_ornament or character in _BLANK_LETTERS:
        return ""
    if named := _NAMED_LETTER.search(name):
        return named[1].lower() if character.islower() else named[1]
    if not is_letter(character):
        return {"Pd": "-", "Zs": " "}.get(category, "~")
    if not (character.islower() or character.isupper()):
        return character
    # Both cases of a letter must read alike, or a secret in its script would depend on case.
    twins = _latin_twins()
    letters = "".join(twins.get(c.upper()) or twins.get(c, c) for c in character.casefold())
    return letters.upper() if character.isupper() else letters


@cache
def _latin_twins() -> dict[str, str]:
    """The Latin letter that each look-alike stands for.

    From Unicode's table of confusables. The package's own loader is far slower.
    """
    from importlib.resources import files

    table = json.loads((files("confusable_homoglyphs") / "confusables.json").read_bytes())
    return {
        # The table files every upright stroke under "l".
        character: "i" if twin["c"] == "l" and character.isupper() else twin["c"].lower()
        for character, twins in table.items()
        for twin in twins
        if len(twin["c"]) == 1 and twin["c"].isascii() and twin["c"].isalpha()
    }


_PLAIN = Translation(_read)
