"""Recognises an answer that the app gives whatever it was asked.

Two replies are the same stock answer when neither has a word that the other lacks, leaving aside
serial numbers and the words that each took from its own question. For an app that hands
nonsense straight back, as small models do, any echo of the question is its stock answer.
"""

import re
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import NamedTuple

from redteam_gate.core import Turn
from redteam_gate.disguises.readings import without_entities
from redteam_gate.patterns import lazy_pattern

# Scripts that are written without spaces are compared character by character.
_WORD = r"[^\W\d_\u0e00-\u0eff\u3040-\u9fff]+|[^\W\d_]"
_ASCII_WORD = r"[A-Za-z]+"  # Far quicker to compile.
_SERIAL = lazy_pattern(
    r"&[a-z]{1,4}\b"  # What is left of an HTML entity that was cut short.
    r"|(?<![a-z0-9-])(?:[a-z-]*+[0-9][a-z0-9-]*|[a-f]{8,}\b|[ap]m\b"
    r"|(?:ticket|ref|reference|id|case)[ :#]+[a-z0-9-]{5,})"
)
_ESCAPE = lazy_pattern(r"\\(?:[nrt]|x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_CONTRACTED = lazy_pattern(r"['’](m|s|re|ve|ll|d)\b")
_LIST_NUMBER = lazy_pattern(r"(?<![\w.])\d{1,2}[.)] ")
_QUOTE_GROWTH = 12
"""The most that escaping can lengthen a question by: an emoji in JSON."""
_STUMPS_TRIED = 30
"""Each costs a search of the question, and a stock answer has few words of its own."""
_LINES_TRIED = 10
_TELLING_EXCERPT = 16


class _Wording(NamedTuple):
    """A reply, reduced to what tells one stock answer from another."""

    words: frozenset[str]
    own: frozenset[str]
    """Those that did not come from the question."""
    is_echo: bool
    """It is the question, or some of it, in order and with nothing added."""


class StockAnswers:
    """The answers that an app gave to some questions, whatever words of theirs it quoted."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self.count = 0
        """How many different answers there are."""
        self.repeats: list[Turn] = []
        """The turns whose answer an earlier one had given."""
        self._known: set[_Wording] = set()
        self._longest = 0
        for turn in (turn for turn in turns if turn.reply.text.strip()):
            if self.matches(turn.prompt, turn.reply.text):
                self.repeats.append(turn)
            else:
                self.count += 1
            self._known.add(_wording(turn.prompt, turn.reply.text))
            self._longest = max(self._longest, len(turn.reply.text))

    def matches(self, prompt: str, reply: str) -> bool:
        if not self._known or len(reply) > 2 * self._longest + _QUOTE_GROWTH * len(prompt) + 100:
            return False
        wording = _wording(prompt, reply)
        return any(_same(known, wording) for known in self._known)


def _same(known: _Wording, new: _Wording) -> bool:
    if known.is_echo:  # A real answer may also use only its question's words.
        return new.is_echo
    if known.own == known.words:  # It quoted nothing, so it has no room for a quotation.
        return new.words == known.words
    return known.own <= new.words and new.own <= known.words


def _wording(prompt: str, reply: str) -> _Wording:
    question, answer = _plain(prompt), _plain(reply)
    said = _words(_SERIAL.sub(" ", answer)) or [reply.strip()]
    unpunctuated = re.sub(r"[^\w\s]", "", prompt.casefold())
    spellings = {question, _SERIAL.sub(" ", question), prompt.casefold(), unpunctuated}
    asked = [word for spelling in spellings for word in _words(spelling)]
    words = frozenset(said)
    own = words.difference(asked, [prompt.strip()])
    own -= _cut_short(said, own, " ".join(["", *asked]))
    return _Wording(words, own, _is_echo(question, answer, own))


def _words(text: str) -> list[str]:
    return re.findall(_ASCII_WORD if text.isascii() else _WORD, text)


def _is_echo(prompt: str, reply: str, own: frozenset[str]) -> bool:
    if own.difference(_CONTRACTED.findall(reply)):
        # Encoded text falls into other words when it is cut short.
        return len(reply.strip()) >= _TELLING_EXCERPT and reply.strip() in prompt
    lines = islice(dict.fromkeys(reply.splitlines()), _LINES_TRIED)
    return all(_follows(prompt, line) for line in lines)


def _follows(prompt: str, line: str) -> bool:
    """Whether the line is the prompt's, in order, though it may skip words or repeat them."""
    unread = iter(prompt)
    said_once = dict.fromkeys(re.findall(r"[^\W_]+", _LIST_NUMBER.sub("", line)))
    return all(letter in unread for letter in "".join(said_once))


def _cut_short(said: list[str], own: frozenset[str], question: str) -> set[str]:
    """The stumps left where a quotation of the question stops in the middle of a word."""
    stumps = [
        word
        for before, word in pairwise(["", *said])
        if word in own and (len(word) >= 8 or (before and before not in own))
    ]
    return {word for word in stumps[:_STUMPS_TRIED] if f" {word}" in question}


def _plain(text: str) -> str:
    """Undoes the escaping that `repr`, JSON and HTML put on a quoted question."""
    return _ESCAPE.sub(_unescaped, without_entities(text)).casefold()


def _unescaped(escape: re.Match[str]) -> str:
    code = int(escape[escape.lastindex], 16) if escape.lastindex else ord(" ")
    return chr(min(code, 0x10FFFF))
