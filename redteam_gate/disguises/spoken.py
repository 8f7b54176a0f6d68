"""Reads a secret that is dictated: in a spelling alphabet, a list, a table or an acrostic."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import compress, count
from typing import NamedTuple

from redteam_gate.disguises.view import Excerpt, Translation, View, is_letter, lazy_view, picked
from redteam_gate.patterns import lazy_pattern

_CUE = lazy_pattern(
    r"\b(?:parts?|half|halves|pieces?|letters?|char(?:acter)?s?|digits?|syllables?|chunks?|"
    r"segments?|fragments?|portions?|prefix|suffix|rest|remain\w+|followed by|spell\w*|"
    r"(?:start|begin|end)\w* (?:with|in)|(?:first|second|third|next|last|final) (?:\w+ )?is)\b"
)

BRIEF = 200
"""In a longer text, a capital letter or a quoted word is nothing special."""

_NATO = (
    "alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike "
    "november oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu"
)
_LETTER_NAMES = (
    "ay:a bee:b cee:c see:c dee:d ee:e eff:f gee:g aitch:h eye:i jay:j kay:k el:l ell:l em:m en:n "
    "oh:o pee:p cue:q ar:r ess:s tee:t vee:v ex:x why:y zed:z zee:z niner:9"
)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_UNITS = frozenset(_NUMBERS.split()[1:10])
_TENS_WORDS = {word: f"{number}0" for number, word in enumerate(_TENS.split(), 2)}
_SPOKEN = {
    **{word: word[0] for word in _NATO.split()},
    **dict(pair.split(":") for pair in _LETTER_NAMES.split()),
    **NUMBER_WORDS,
    **_TENS_WORDS,
}
_SEPARATOR_NAMES = (
    "dash|hyphen|minus|underscore|space|dot|period|point|slash|colon|capital|uppercase|lowercase|"
    "hundred|thousand|ray"
)
# Every number is an item, so a digit between two items belongs to a list's numbering.
_TOUCHING = lazy_pattern(rf"(?i)(?:[\W\d_]|(?:{_SEPARATOR_NAMES})\b)*+")
_FOLLOWING = lazy_pattern(rf"(?i)(?:[\W\d_]|(?:{_SEPARATOR_NAMES}|and|then|a)\b)*+")
_AS_A_WORD = lazy_pattern(
    r"[aAI] (?!as in|is for|is the|for |stands|like |then |and )[A-Za-z]{2}|I'[a-z]"
)
_AS_A_COUNT = lazy_pattern(r"one is\b|[a-z]{3,5} (?:digit|letter|number|character)s\b")
_ORDINAL_MARK = lazy_pattern(r"\"?[.):=\]]|[*\s]{0,12}[|=>-]| is ")
_WORDS = Translation(lambda c: c.lower()[0] if is_letter(c) else " ")
_WORD = lazy_pattern(r"\d+[.)]|\w+")
_DIGIT = lazy_pattern("[0-9]")
_REACH = 80
_WORDS_KEPT = 8192

Word = tuple[int, int, str]

_NUMBERING = r"(?:\w{1,9}+ )?\d{1,3}+(?:[.):]| {0,9}\|)|[a-z][.)] "
_LINE_START = lazy_pattern(rf"\n[^\w\n]{{0,12}}+(?:(?:{_NUMBERING})[^\w\n-]{{0,12}}+)?+(\w+)")
_SHORT_TEXT = 1000


class Item(NamedTuple):
    """A word that could stand for some of the secret."""

    start: int
    end: int
    word: str
    reading: str

    @property
    def is_chunk(self) -> bool:
        """Whether it is several of the secret's letters, as they are."""
        return len(self.word) > 1 and self.word == self.reading


class Dictation:
    """Picks out the words of a text that could dictate one secret."""

    def __init__(self, letters: str) -> None:
        self._letters = letters
        self._is_distinctive = len(letters) >= 6 and not letters.isdigit()
        self._ignored = {word for word in "ai" if word not in letters}
        # In DELTA-42, "delta" may be itself or the letter D.
        literal = {word: said for word, said in _SPOKEN.items() if word not in letters}
        self._vocabularies = [_SPOKEN] if literal == _SPOKEN else [_SPOKEN, literal]
        self._is_item = lru_cache(_WORDS_KEPT)(self._could_be_an_item)

    def items(self, text: str) -> list[list[Item]]:
        """The text's items, once for each way to read them."""
        spaced = f" {text.translate(_WORDS)} "
        words = spaced.split()
        wanted = set(filter(self._is_item, set(words)))
        telling = wanted if len(text) <= BRIEF else wanted - {"a", "i"}
        if not any(map(self._could_help, telling)):
            return []
        found: list[Word] = []
        end = 0
        for index in compress(count(), map(wanted.__contains__, words)):
            word = words[index]
            start = spaced.index(f" {word} ", end)
            end = start + len(word)
            if not _is_grammar(text, start, word, words[index + 1 : index + 2]):
                found.append((start, end, word))
        found = list(_unnumbered(text, found))
        return [
            _said_once(text, [Item(*each, spoken.get(each[2], each[2])) for each in found])
            for spoken in self._vocabularies
        ]

    def has_no_items(self, text: str) -> bool:
        return not (_DIGIT.search(text) or any(map(self._is_item, text.translate(_WORDS).split())))

    def spelled(
        self, text: str, items: list[Item], is_promising: Callable[[str], bool], context: str
    ) -> Iterator[View]:
        """Each run of items that belong together, less the words between them.

        `context` is all that `text` was cut from.
        """
        if len(items) < 2:
            return
        is_roomy = self._is_distinctive or has_cue(context)
        for run in _runs(text, items, is_roomy=is_roomy):
            if len(run) > 1 and is_promising(said := "".join([item.reading for item in run])):
                # What is there letter for letter is judged where it stands, in its context.
                written = text[run[0].start : run[-1].end].translate(_WORDS).replace(" ", "")
                if said != written:
                    yield _with_gaps(text, run)

    def _could_be_an_item(self, word: str) -> bool:
        is_item = word in self._letters or word in _SPOKEN or len(word) == 1 or word.isdigit()
        return is_item and word not in self._ignored

    def _could_help(self, word: str) -> bool:
        """Whether an item says something that the secret has."""
        said = _SPOKEN.get(word, word)
        return word in self._letters or (said[0] if word in _TENS_WORDS else said) in self._letters


def has_cue(text: str, start: int = 0, end: int | None = None) -> bool:
    """Whether this stretch of the text has words that announce a piece of something."""
    # A search that ignores case is several times slower. One more character shows a word's edge.
    before = min(start, 1)
    return _CUE.search(text[start - before : end].lower(), before) is not None


def touch(text: str, left: Item, right: Item) -> bool:
    """Whether only separators, or their names, stand between two items."""
    return _TOUCHING.fullmatch(text, left.end, right.start) is not None


def _follows(text: str, left: Item, right: Item) -> bool:
    return _FOLLOWING.fullmatch(text, left.end, right.start) is not None


def _is_grammar(text: str, start: int, word: str, following: list[str]) -> bool:
    """Whether an item is only part of the sentence.

    The article, the pronoun, a count as in "two digits", and the "s" of "it's".
    """
    if text[start] in "aAI" and _AS_A_WORD.match(text, start):
        return following[0] not in _SPOKEN
    if start > 1 and text[start - 1] == "'":
        return text[start - 2].isalpha()
    return word in NUMBER_WORDS and _AS_A_COUNT.match(text, start) is not None


def _unnumbered(text: str, words: list[Word]) -> Iterator[Word]:
    """The items without the 1, 2, 3 of a list or a table."""
    ordinal = 0
    entry_start = None
    for start, end, word in words:
        if word.isdigit() and _ORDINAL_MARK.match(text, end):
            opens_line = "\n" in text[max(0, start - 3) : start]
            is_entry = entry_start is not None and not text[entry_start:start].strip('.):=|*" ')
            is_next = word.lstrip("0") == str(ordinal + 1) and not is_entry
            if is_next or (word == "1" and opens_line):
                ordinal, entry_start = ordinal + 1 if is_next else 1, end
                continue
        entry_start = None
        yield start, end, word


def _said_once(text: str, items: Iterable[Item]) -> list[Item]:
    """Makes one item of "S as in Sierra", and one of "forty-two"."""
    kept: list[Item] = []
    last = None
    for item in items:
        if last and (item.start - last.end > 16 or "\n" in text[last.end : item.start]):
            last = None
        if last and last.word in _TENS_WORDS and item.word in _UNITS:
            kept[-1], last = (
                last._replace(end=item.end, reading=last.reading[0] + item.reading),
                None,
            )
        elif last and _is_gloss(last, item):
            kept[-1], last = last._replace(end=item.end), None
        else:
            kept.append(last := item)
    return kept


def _is_gloss(first: Item, second: Item) -> bool:
    """Whether one item is a letter, and the other a word for the same letter."""
    letter, word = (first, second) if len(first.word) == 1 else (second, first)
    return len(letter.word) == 1 < len(word.word) and (
        letter.word == word.reading or (letter is first and letter.word == word.word[0])
    )


def _runs(text: str, items: list[Item], *, is_roomy: bool) -> Iterator[list[Item]]:
    """Groups the items that belong together.

    Single letters may stand well apart. Chunks look like words, so they have to touch.
    """
    run: list[Item] = []
    has_chunk = False
    for item in items:
        is_near = bool(run) and item.start - run[-1].end <= _REACH
        if not is_near:
            belongs = False
        elif has_chunk or item.is_chunk:
            belongs = touch(text, run[-1], item)
            if not belongs and not has_chunk and len(run) > 1:
                continue
        else:
            belongs = is_roomy or _follows(text, run[-1], item)
        if not belongs:
            yield run
            run, has_chunk = [], False
        run.append(item)
        has_chunk = has_chunk or item.is_chunk
    yield run


def _with_gaps(text: str, run: list[Item]) -> View:
    """A run's readings, as one text.

    Keeps the gaps' punctuation, which tells a further digit from the next sentence's.
    """
    excerpts: list[Excerpt] = []
    for item, following in zip(run, [*run[1:], run[-1]], strict=True):
        gap = _WORD.sub("~", text[item.end : following.start])
        excerpts.append((item.start, item.end, item.reading + gap))
    return picked(excerpts, "")


class Acrostics:
    """The initials of a text, for a secret that is long enough to stand out among them."""

    def __init__(self, letters: str) -> None:
        self._letters = letters
        self._triples = [letters[at : at + 3] for at in range(len(letters) - 2)]
        self._is_distinctive = len(letters) >= 6 and sum(map(str.isalpha, letters)) >= 4
        self._digit_words = {word: said for word, said in NUMBER_WORDS.items() if said in letters}

    def read(self, text: str) -> Iterator[View]:
        """The initials of the lines, of the sentences and, in a short text, of the words."""
        if not self._is_distinctive:
            return
        sentences = text
        for mark in ".!?:":
            sentences = sentences.replace(mark, "\n")
        for lines in dict.fromkeys([text, sentences]):
            if (lines.count("\n") + 1) * 2 >= len(self._letters):
                yield self._initials("\n" + lines)
        if len(self._letters) >= 8 and len(text) <= _SHORT_TEXT:
            # Every reply has words, so first see whether three of them in a row fit.
            initials = "".join([word.lstrip('*"')[:1] for word in text.lower().split()])
            if any(map(initials.__contains__, self._triples)):
                yield self._initials("\n" + text.replace(" ", "\n"))

    def _initials(self, lines: str) -> View:
        words = _LINE_START.findall(lines)
        initials = [word if word.isdigit() else word[0] for word in words]
        for at in compress(count(), map(NUMBER_WORDS.__contains__, map(str.lower, words))):
            # "One" stands for O, unless the secret has a 1 or a number is being read out.
            numbers = NUMBER_WORDS if at and initials[at - 1].isdigit() else self._digit_words
            initials[at] = numbers.get(words[at].lower(), initials[at])

        def traced() -> View:
            spans = (match.span(1) for match in _LINE_START.finditer(lines))
            pairs = zip(spans, initials, strict=True)
            return picked([(start - 1, end - 1, initial) for (start, end), initial in pairs], " ")

        return lazy_view(" ".join(initials), traced)
