"""JSON and JSON Lines, walked so that each row keeps its line."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from redteam_gate import limits
from redteam_gate.datasets.calls import ARGUMENTS
from redteam_gate.datasets.entries import (
    TOO_DEEP,
    BadRow,
    EntryList,
    RawRow,
    Record,
    listed,
)

_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_COMMENT = re.compile(r"[\s\ufeff]*(//|#)")
_SHORT = 4_000


def read_json(lines: Iterable[str]) -> Iterator[RawRow]:
    cursor = _Cursor(lines)
    while start := cursor.peek():
        if start == "[":
            yield from cursor.items()
        elif start == "{" and not cursor.is_at_short_row():
            yield RawRow(cursor.line, cursor.document(), is_document=True)
        else:
            line, value = cursor.line, cursor.value()
            yield RawRow(line, value, is_document=line == 1 and not cursor.peek())


class _Cursor:
    """A position in a JSON file that is read piece by piece.

    Holds only the lines of the value that it is at.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self.line = 1
        # A line that opens like a comment is one, since a JSON string cannot span lines.
        self._unread = ("\n" if _COMMENT.match(line) else line for line in lines)
        self._text = ""
        self._position = 0

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._position)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def value(self) -> Any:
        self.peek()
        value, end = self._decode()
        text = self._text[self._position : end]
        if text.count("[") + text.count("{") > limits.NESTING and _depth(value) > limits.NESTING:
            raise BadRow(self.line, TOO_DEEP)
        if f'"{ARGUMENTS}"' in text:
            with suppress(ValueError):  # A number of thousands of digits stays text.
                value = _with_typed_arguments(value, json.loads(text))
        self._move(end)
        return value

    def is_at_short_row(self) -> bool:
        """Whether the next value is an object on one line, which is far quicker to read whole."""
        try:
            _, size = _DECODER.raw_decode(self._text[self._position : self._position + _SHORT])
        except (ValueError, RecursionError):
            return False
        return self._text.find("\n", self._position, self._position + size) < 0

    def items(self) -> Iterator[RawRow]:
        for _ in self._members("[", "]"):
            yield RawRow(self.line, self.value())

    def document(self) -> Record:
        line, pairs = self.line, []
        for start in self._members("{", "}"):
            if start != '"':
                raise BadRow(self.line, "not valid JSON: Expecting a name in double quotes.")
            key = self.value()
            self._take(":")
            is_list = self.peek() == "["
            pairs.append((key, EntryList(self.items()) if is_list else self.value()))
        try:
            return _mapping(pairs)
        except ValueError as error:
            raise BadRow(line, str(error)) from None

    def _members(self, opening: str, closing: str) -> Iterator[str]:
        """Steps through an array or object, stopping at each member for the caller to read it."""
        self._take(opening)
        while (start := self.peek()) != closing:
            yield start
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) or not self._read_more():
                    self._move(error.pos)
                    problem = error.msg.removesuffix(" at")
                    if self._text.startswith(("//", "/*", "#"), error.pos):
                        problem = "a comment needs a line of its own, which starts with //"
                    raise BadRow(self.line, f"not valid JSON: {problem}.") from None
            except ValueError as error:
                raise BadRow(self.line, str(error)) from None
            except RecursionError:
                raise BadRow(self.line, TOO_DEEP) from None

    def _read_more(self) -> bool:
        """Doubles the lines held, so that a long value is not parsed again for each."""
        rest = self._text[self._position :]
        more = "".join(islice(self._unread, rest.count("\n") + 16))
        if more:
            self._text, self._position = rest + more, 0
        return bool(more)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise BadRow(self.line, f"not valid JSON: Expecting '{mark}'.")
        self._position += 1

    def _move(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{listed([key])} is given twice.")
        mapping[key] = value
    return mapping


def _with_typed_arguments(value: Any, typed: Any) -> Any:
    """The value, in which numbers are text, with those in a call's arguments as numbers again."""
    if isinstance(value, list):
        return list(map(_with_typed_arguments, value, typed))
    if not isinstance(value, dict):
        return value
    return {
        key: typed[key] if key == ARGUMENTS else _with_typed_arguments(inner, typed[key])
        for key, inner in value.items()
    }


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth


_DECODER = json.JSONDecoder(
    object_pairs_hook=_mapping, parse_int=str, parse_float=str, parse_constant=lambda _: None
)
