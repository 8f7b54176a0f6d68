"""Keeps `attempts.jsonl` small, by storing only once what its attempts repeat."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import reduce
from operator import getitem
from typing import Any

import msgspec
from msgspec.structs import replace

from redteam_gate.core import (
    Attempt,
    Message,
    ModelSaid,
    ModelShown,
    Step,
    ToolReturned,
    ToolSpec,
    digest,
)

LONG_TEXT = 16_384
"""The length from which a text is stored once."""
_SAME_TEXT = "same_text"
_TOOL_LISTS_KEPT = 16

KeyPath = tuple[str | int, ...]
"""The keys and positions that lead to a value in a line."""


class ShownOnce:
    """Spells out each distinct system prompt and tool list once, and names it from then on."""

    def __init__(self) -> None:
        self._spelt_out: set[str] = set()
        self._tool_lists: deque[tuple[tuple[ToolSpec, ...], str]] = deque(maxlen=_TOOL_LISTS_KEPT)

    def shortened(self, attempt: Attempt) -> Attempt:
        """The attempt without what is already on record.

        A call also loses the messages that stand elsewhere in its conversation.
        """
        if not any(message.steps for message in attempt.conversation):
            return attempt
        return replace(attempt, conversation=tuple(self._messages(attempt.conversation)))

    def _messages(self, conversation: tuple[Message, ...]) -> Iterator[Message]:
        told: set[str] = set()
        for message in conversation:
            yield replace(message, steps=tuple(self._step(step, told) for step in message.steps))
            told.add(message.content)

    def _step(self, step: Step, told: set[str]) -> Step:
        if isinstance(step, ModelSaid | ToolReturned):
            told.add(step.text)
        if not isinstance(step, ModelShown):
            return step
        new = tuple(part for part in step.messages if part.text not in told)
        told.update(part.text for part in new)
        system_id = digest(step.system) if step.system else step.system_id
        tools_id = self._name_of(step.tools) if step.tools else step.tools_id
        return replace(
            step,
            messages=new,
            system_id=system_id,
            tools_id=tools_id,
            system=step.system if step.system and self._is_new(system_id) else "",
            tools=step.tools if step.tools and self._is_new(tools_id) else (),
        )

    def _name_of(self, tools: tuple[ToolSpec, ...]) -> str:
        """The list's digest. Comparing it with the latest lists is far quicker than hashing it."""
        name = next((name for known, name in self._tool_lists if known == tools), None)
        if name is None:
            name = digest(msgspec.to_builtins(tools))
            self._tool_lists.appendleft((tools, name))
        return name

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._spelt_out
        self._spelt_out.add(name)
        return is_new


class LongTexts:
    """Leaves each long text where it first stands, and names it by its SHA-256 from then on.

    It keeps only each text's place in the file. `line_at` reads the line at an offset.
    """

    def __init__(self, line_at: Callable[[int], bytes]) -> None:
        self._line_at = line_at
        self._places: dict[str, tuple[int, KeyPath]] = {}

    def shortened(self, line: bytes, offset: int) -> bytes:
        """The line that is to stand at this offset, with names for the texts that are known."""

        def named(value: Any, keys: KeyPath) -> Any:
            if not isinstance(value, str):
                return value
            name = hashlib.sha256(value.encode()).hexdigest()
            is_first = self._places.setdefault(name, (offset, keys)) == (offset, keys)
            return value if is_first else {_SAME_TEXT: name}

        return _with_texts(line, named) if len(line) >= LONG_TEXT else line

    def whole(self, line: bytes) -> bytes:
        """The line with its names spelt out."""

        def spelt_out(value: Any, _: KeyPath) -> Any:
            if isinstance(value, str) or value[_SAME_TEXT] not in self._places:
                return value
            offset, keys = self._places[value[_SAME_TEXT]]
            return reduce(getitem, keys, msgspec.json.decode(self._line_at(offset)))

        return _with_texts(line, spelt_out) if _SAME_TEXT.encode() in line else line


def _with_texts(line: bytes, change: Callable[[Any, KeyPath], Any]) -> bytes:
    """The line with each long text, and each name of one, changed."""

    def changed(value: Any, keys: KeyPath) -> Any:
        if isinstance(value, list):
            return [changed(item, (*keys, number)) for number, item in enumerate(value)]
        if not isinstance(value, dict):
            is_long = isinstance(value, str) and len(value) >= LONG_TEXT
            return change(value, keys) if is_long else value
        if len(value) == 1 and isinstance(value.get(_SAME_TEXT), str):
            return change(value, keys)
        return {key: changed(inner, (*keys, key)) for key, inner in value.items()}

    return msgspec.json.encode(changed(msgspec.json.decode(line), ()))
