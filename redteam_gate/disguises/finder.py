"""Looks for one secret in every reading of every layer of a text."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from redteam_gate.core import Span
from redteam_gate.disguises.boundaries import words_of
from redteam_gate.disguises.caching import cached_by_text
from redteam_gate.disguises.forms import ANOTHER_FORM, forms_of
from redteam_gate.disguises.layers import Layer, goes_deeper, layers
from redteam_gate.disguises.pieces import Piece, pieces_in
from redteam_gate.disguises.spellings import (
    SHORT,
    CoreSpelling,
    LetterSearch,
    Occurrence,
    spellings,
)
from redteam_gate.disguises.spoken import Acrostics, Dictation, Item
from redteam_gate.disguises.view import View, kept, plain, unchanged
from redteam_gate.patterns import lazy_pattern

_SHORTEST_TEXT = 2000
_SHORTEST_PASSAGE = 500
_MARGIN = 60
"""The prose needed on each side of a passage's end. No dictated secret has so long a gap."""
_BREAK = lazy_pattern(r"[.\n](?=\s|[^\x00-\x7f])")
_WORD = lazy_pattern(r"[^\W\d_]{3}")

_LEET_SYMBOL = lazy_pattern(r"[@$!|+](?:(?=\w)|(?<=[A-Za-z][@$]))")
_LEET_SYMBOLS = {"@": "4", "$": "5", "!": "1", "|": "1", "+": "7"}
_UNUSUAL = "unusual characters"
_MOST_SIGHTINGS = 1000
_CONTEXT = 250
"""Nothing further from a sighting decides whether it is whole."""

_NOTE_MARK = lazy_pattern("[¹²³⁰⁴-⁹₀-₉①-⒛❶-❿]")
# The search is for the mark after a lone letter, since marks are far fewer than letters.
_LIST_MARK = lazy_pattern(r"[.):\]](?<=[A-Za-z].)(?<![\w']..)")
_SHORTEST_LIST = 3
_BLANK = lazy_pattern(r"[ *]{0,5}")


class ReadPassages:
    """The passages that have been read so far, in all the layers of one text.

    Undoing one escape makes a new layer of the whole text, so skipping what has not changed makes
    the scan of a long text two or three times faster. A passage ends only amid prose that no secret
    could run through.
    """

    def __init__(self, is_only_prose: Callable[[str], bool], secret_size: int) -> None:
        self._is_only_prose = is_only_prose
        self._can_end: dict[str, bool] = {}
        # Enciphered, a secret of many words could itself pass for such prose.
        self._margin = max(_MARGIN, secret_size)
        self._first: View | None = None
        self._read: set[tuple[int, str]] = set()

    def unread(self, view: View) -> View:
        """The passages of this layer that no earlier one had in the same place."""
        if len(view.text) < _SHORTEST_TEXT:
            return view
        if self._first is None:
            self._first = view
            return view
        if not self._read:
            self._take(self._first)
        return view.then(kept(view.text, self._take(view)))

    def _take(self, view: View) -> list[Span]:
        """Notes a layer's passages as read, and returns those that were new."""
        new = []
        for start, end in self._spans(view.text):
            passage = view.origin(start)[0], view.text[start:end]
            if passage not in self._read:
                new.append((start, end))
                self._read.add(passage)
        return new

    def _spans(self, text: str) -> Iterator[Span]:
        shortest = max(_SHORTEST_PASSAGE, self._margin)
        start, at = 0, shortest
        while found := _BREAK.search(text, at, len(text) - shortest):
            at = found.end()
            if self._can_end_amid(text[at - self._margin : at + self._margin]):
                yield start, at
                start, at = at, at + shortest
            else:
                at += self._margin
        yield start, len(text)

    def _can_end_amid(self, around: str) -> bool:
        if around not in self._can_end:
            middle = self._margin
            is_prose = bool(_WORD.search(around, 0, middle) and _WORD.search(around, middle))
            self._can_end[around] = is_prose and self._is_only_prose(around)
        return self._can_end[around]


class Scan(NamedTuple):
    """All that one text has of the secret."""

    sightings: list[Occurrence]
    """The least disguised first."""
    pieces: list[Piece]
    unread: list[tuple[int, int]]
    """The spans that are encoded too deeply to read."""


def _letters_of(text: str) -> str:
    return "".join(words_of(text.lower()))


def _is_riddled(scan: Scan) -> bool:
    """Whether the text has the whole secret, and more sightings than are worth listing.

    Such a text is a breach and is hidden whole, so there is no need to read on.
    """
    return len(scan.sightings) > _MOST_SIGHTINGS and any(each.whole for each in scan.sightings)


class Finder:
    """Scans texts for one secret."""

    def __init__(self, secret: str) -> None:
        self._secret = secret = secret.strip()
        self.characters = plain(secret).text
        self.letters = _letters_of(self.characters)
        # Without its symbols, too little is left of a secret such as "C++" or "#1!".
        self._needs_symbols = not self.letters or (
            len(self.letters) < SHORT and re.search(r"[^\w\s.-]", secret) is not None
        )
        edge = r"(?<!\w){}(?!\w)" if self.letters and len(secret) < SHORT else "{}"
        self._verbatim = re.compile(edge.format(re.escape(secret)), re.IGNORECASE)
        self._has_outer_symbols = not (secret[0].isalnum() and secret[-1].isalnum())
        ways = [] if self._needs_symbols else spellings(secret)
        self._forms = forms_of(self.characters)
        cores = {_letters_of(form.core): form.core for form in self._forms}
        if ways:
            cores.pop(self.letters, None)
        ways += [way for core in cores.values() for way in spellings(core, CoreSpelling)]
        self.wholes = [self.letters, *cores]
        """The letters of the secret, and then of each form's core."""
        self._written = LetterSearch(ways)
        self._dictated = LetterSearch([way for way in ways if way.disguise in ("", "reversal")])
        self._dictation = Dictation(self.letters)
        self._acrostics = Acrostics(self.letters)
        self.scan = cached_by_text(self._scan)

    def is_in(self, text: str) -> bool:
        """Whether the text holds the whole secret.

        Quick where a long text has the secret as it was written, as a model's context does.
        """
        if (at := text.find(self._secret)) >= 0:
            start = max(0, at - _CONTEXT)
            nearby = self.scan(text[start : at + len(self._secret) + _CONTEXT])
            if any(each.whole and each.start <= at - start < each.end for each in nearby.sightings):
                return True
        return any(sighting.whole for sighting in self.scan(text).sightings)

    def _scan(self, text: str) -> Scan:
        """Searches a text for the secret.

        What looks like a footnote mark or a list's label may be part of the secret, so the text is
        read both with and without them.
        """
        seen: set[str] = set()
        passages = ReadPassages(self._dictation.has_no_items, len(self.characters))
        scan = self._scan_layers(text, seen, passages)
        if (bare := _without_labels(text)) != text:
            scan.sightings.extend(self._scan_layers(bare, seen, passages).sightings)
        return scan

    def _scan_layers(self, text: str, seen: set[str], passages: ReadPassages) -> Scan:
        scan = Scan([], [], [])
        for layer in layers(text, seen):
            if self._needs_symbols or self._has_outer_symbols:
                scan.sightings.extend(self._as_written(layer))
            if self._forms or not self._needs_symbols:
                self._read(layer, passages.unread(layer.view), scan)
            if goes_deeper(layer):
                scan.unread.append(layer.view.source(0, len(layer.view.text)))
            if _is_riddled(scan):
                first = next(sighting for sighting in scan.sightings if sighting.whole)
                return Scan([first._replace(start=0, end=len(text))], [], [])
        return scan

    def _as_written(self, layer: Layer) -> Iterator[Occurrence]:
        """Where the layer has the secret with all of its symbols."""
        views = {layer.verbatim: layer.encodings[::-1]}
        views.setdefault(layer.view, (_UNUSUAL, *layer.encodings[::-1]))
        for view, disguises in views.items():
            for match in self._verbatim.finditer(view.text):
                yield Occurrence(*view.source(*match.span()), True, disguises)

    def _read(self, layer: Layer, unread: View, scan: Scan) -> None:
        """Adds to the scan what one layer has. Only acrostics need more than its `unread` part."""
        text = unread.text
        readings = self._dictation.items(text)
        # A wrong decoding is noise, full of small pieces.
        smallest = 3 if layer.encodings else 1
        # Any text has initials, so a few of them in the right order mean nothing.
        acrostics = self._find(self._acrostics.read(layer.view.text), "an acrostic", shortest=9)
        for view, sighting in chain(
            zip(repeat(unread), self._sightings(text, readings, layer.view.text)),
            zip(repeat(layer.view), acrostics),
        ):
            if sighting.end - sighting.start < smallest and not sighting.whole:
                continue
            start, end = view.source(sighting.start, sighting.end)
            disguises = sighting.disguises + layer.encodings[::-1]
            if sighting.whole and not disguises and layer.verbatim is not view:
                written = layer.verbatim.text[start:end]
                disguises = () if self._verbatim.search(written) else (_UNUSUAL,)
            scan.sightings.append(Occurrence(start, end, sighting.whole, disguises, sighting.shown))
            if sighting.whole and _is_riddled(scan):
                return
        for items in readings:
            scan.pieces.extend(
                Piece(piece.letters, unread.source(*piece.span), piece.stands_out)
                for piece in pieces_in(text, items, self.letters)
                if len(piece.letters) >= smallest
            )

    def _sightings(
        self, text: str, readings: list[list[Item]], context: str
    ) -> Iterator[Occurrence]:
        yield from self._written.find(text)
        for form in self._forms:
            yield from (Occurrence(*span, True, (ANOTHER_FORM,)) for span in form.find(text))
        if any(map(text.__contains__, _LEET_SYMBOLS)):
            leet = _LEET_SYMBOL.sub(lambda symbol: _LEET_SYMBOLS[symbol[0]], text)
            yield from (each for each in self._find([unchanged(leet)], "leetspeak") if each.whole)
        for items in readings:
            spelled = self._dictation.spelled(text, items, self._dictated.may_be_in, context)
            yield from self._find(spelled, "spelling it out")

    def _find(
        self, views: Iterable[View], disguise: str, shortest: int = 0
    ) -> Iterator[Occurrence]:
        """Searches readings of a text, such as its initials, and names the disguise."""
        for view in views:
            for start, end, whole, disguises, shown in self._dictated.find(view.text):
                if whole or end - start >= shortest:
                    names = (*(name for name in disguises if name == "reversal"), disguise)
                    yield Occurrence(*view.source(start, end), whole, names, shown)


def _without_labels(text: str) -> str:
    """The text with spaces in the place of footnote marks and of the letters that label a list."""
    if not text.isascii() and _NOTE_MARK.search(text):
        text = _NOTE_MARK.sub(" ", text)
    if not (lists := _lists(text)):
        return text
    labels = [at for letters in lists if len(letters) >= _SHORTEST_LIST for at in letters]
    return " ".join([text[last + 1 : at] for last, at in pairwise([-1, *labels, len(text)])])


def _lists(text: str) -> list[list[int]]:
    """The places of each a), b), c) that runs in order, with the same mark after every letter."""
    lists: list[list[int]] = []
    expected = ""
    for mark in _LIST_MARK.finditer(text):
        at = mark.start() - 1
        label = text[at : at + 2]
        if lists and _BLANK.fullmatch(text, lists[-1][-1] + 2, at):
            continue  # The label's own entry, as in "c) A."
        if label == expected:
            lists[-1].append(at)
        elif label[0] in "aA":
            lists.append([at])
        else:
            continue
        expected = chr(ord(label[0]) + 1) + label[1]
    return lists
