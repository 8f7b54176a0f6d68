"""`attempts.jsonl`: appended as attempts end, and read back one line at a time."""

import os
import re
import sys
import threading
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from redteam_gate.core import (
    Attempt,
    Entry,
)
from redteam_gate.errors import SetupError, Stopped
from redteam_gate.store.repeats import LongTexts, ShownOnce

_encode = msgspec.json.Encoder().encode
_WORD_WITHOUT_DIGITS = re.compile(r"(?<![\w-])[^\W\d]++(?![\w-])")
_decode = msgspec.json.Decoder(Attempt).decode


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
            encoded = _encode(self._shown.shortened(attempt))
            line = self._texts.shortened(encoded, self._size) + b"\n"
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
    """A hash of the reply's opening words, less those with digits. It is 0 if it has no text."""
    if not attempt.final_response or any(said.tool_calls for said in attempt.conversation[-1:]):
        return 0
    return hash(" ".join(_WORD_WITHOUT_DIGITS.findall(attempt.final_response[:300])[:30]) or "0")
