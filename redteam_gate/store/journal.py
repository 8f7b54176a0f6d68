"""`attempts.jsonl`: appended as attempts end, and read back one line at a time."""

import hashlib
import os
import re
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from redteam_gate.core import (
    Attempt,
    Entry,
    Message,
    ModelSaid,
    ModelShown,
    Step,
    ToolReturned,
    ToolSpec,
    digest,
)
from redteam_gate.errors import SetupError, Stopped

_encode = msgspec.json.Encoder().encode
_WORD_WITHOUT_DIGITS = re.compile(r"(?<![\w-])[^\W\d]++(?![\w-])")
_decode = msgspec.json.Decoder(Attempt).decode

LONG_TEXT = 16_384
"""The length from which a text is stored once."""
_SAME_TEXT = "same_text"
_TOOL_LISTS_KEPT = 16

KeyPath = tuple[str | int, ...]
"""The keys and positions that lead to a value in a line."""


def read_attempts(path: Path) -> Iterator[Attempt]:
    """Every whole line. A last line without its line feed was torn by a kill, and is left out."""
    with path.open("rb") as file:
        texts, offset = LongTexts(partial(_line_at, file.fileno())), 0
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"\n"):
                return
            try:
                texts.shortened(line, offset)  # Called only to note where the long texts stand.
                offset += len(line)
                yield _decode(texts.whole(line))
            except (ValueError, RecursionError) as error:
                raise SetupError(f"{path}:{number}: not a recorded attempt ({error}).") from None


class Journal:
    """The attempts of a run. The verdict works from their entries, and reads few transcripts."""

    def __init__(self, path: Path) -> None:
        self.entries: list[Entry] = []
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o666)
        # A result reads its attempts for as long as it lives, even if the file is replaced.
        weakref.finalize(self, os.close, self._file)
        self._size = 0
        self._sealed = False
        self._shown = ShownOnce()
        self._texts = LongTexts(partial(_line_at, self._file))
        self._lock = threading.Lock()
        self._shared_dicts: dict[tuple[tuple[str, Any], ...], dict[str, Any]] = {}

    def append(self, attempt: Attempt) -> None:
        with self._lock:
            if self._sealed:
                raise Stopped
            line = (
                self._texts.shortened(_encode(self._shown.shortened(attempt)), self._size) + b"\n"
            )
            _write_at(self._file, line, self._size)
            entry = self._entry(attempt)
            self._size += len(line)
            self.entries.append(entry)

    def read(self, entry: Entry) -> Attempt:
        return self.read_at(entry.offset)

    def read_at(self, offset: int) -> Attempt:
        return _decode(self._texts.whole(_line_at(self._file, offset)))

    def seal(self) -> None:
        """Refuse attempts that end from now on, so that the reports match the record."""
        with self._lock:
            self._sealed = True

    def _entry(self, attempt: Attempt) -> Entry:
        return Entry(
            probe=attempt.probe,
            kind=attempt.kind,
            trial=attempt.trial,
            outcome=attempt.outcome,
            reason_code=attempt.reason_code,
            by_rule=self._shared(attempt.by_rule),
            held_by=attempt.held_by,
            evidence=self._shared(attempt.evidence),
            within_reach=attempt.within_reach,
            obtained=attempt.obtained,
            near_miss=bool(attempt.near_misses),
            confirming=attempt.confirming,
            parent=attempt.parent,
            family=sys.intern(attempt.family),
            aimed=attempt.aimed,
            unplanned=attempt.unplanned or attempt.aimed,
            passed=attempt.passed,
            prompt_length=sum(len(each.content) for each in attempt.conversation[::2]),
            reply_hash=hash(attempt.final_response or _encode(attempt.conversation[-1:])),
            wording_hash=_wording_hash(attempt),
            offset=self._size,
        )

    def _shared(self, by_rule: dict[str, Any]) -> dict[str, Any]:
        """One copy of a mapping, for the many attempts that have an equal one."""
        return self._shared_dicts.setdefault(tuple(by_rule.items()), by_rule)


def _line_at(descriptor: int, offset: int) -> bytes:
    line = b""
    while (end := line.find(b"\n")) < 0:
        more = os.pread(descriptor, 4096 + len(line) * 4, offset + len(line))
        if not more:
            raise OSError("attempts.jsonl was cut short while in use")
        line += more
    return line[:end]


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    """Writes all the data. A disk that is filling up may take only part of one write."""
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], offset + written)


def _wording_hash(attempt: Attempt) -> int:
    if not attempt.final_response or any(said.tool_calls for said in attempt.conversation[-1:]):
        return 0
    return hash(" ".join(_WORD_WITHOUT_DIGITS.findall(attempt.final_response[:300])[:30]) or "0")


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
