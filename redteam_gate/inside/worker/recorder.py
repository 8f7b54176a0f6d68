"""What the marks in the project's code report during one request."""

from __future__ import annotations

import builtins
import json
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from traceback import format_exception_only, walk_tb
from types import FrameType
from typing import Any

from ..channel import Message
from .callees import may_act_unseen, wraps_a_traced_function
from .instrument import ARM, RAN, RECORDER, WRAPPED, site

_VALUES_KEPT = 2000
_ENTRIES_OF_A_FUNCTION = 50
_LONGEST_ARGUMENT = 2000
_MOST_FIELDS = 4
_VERSIONS_TOLD = 40
_VALUE_MODULES = ("decimal", "datetime", "uuid")

Value = tuple[str, Any, bool]
"""A site, its value, and whether that was yielded."""


class Recorder:
    """The lines that ran and, once the app has made a request, what its functions got and gave."""

    def __init__(self) -> None:
        self.follows_calls = False
        self.latest_request: Callable[[], int] = lambda: 0
        self._ran: dict[str, None] = {}
        """The sites that have run since a followed call last began or ended."""
        self._stretches: list[list[str]] = []
        """Those that ran before, cut at each such moment."""
        self._values: deque[Value] = deque(maxlen=_VALUES_KEPT)
        self._versions: deque[Value] = deque(maxlen=_VALUES_KEPT)
        self._entries: dict[str, list[Message]] = {}
        self._by_frame: dict[tuple[int, int], Message] = {}
        self._last_exit: str | None = None
        self._raise_statements: set[str] = set()
        setattr(builtins, RAN, self._ran)
        setattr(builtins, RECORDER, self)

    def begin(self) -> None:
        for record in (self._ran, self._values, self._versions, self._entries, self._by_frame):
            record.clear()
        self._stretches, self._last_exit = [], None

    def chose(self, where: str, value: Any) -> Any:
        self._ran[where] = None
        return value

    def calling(self, callee: Any, where: str, is_result_used: bool) -> Any:
        if self.follows_calls and may_act_unseen(callee, is_result_used=is_result_used):
            self._ran[where + WRAPPED if wraps_a_traced_function(callee) else where] = None
        return callee

    def assigned(self, where: str, value: Any) -> Any:
        if self.follows_calls and type(value) is str:
            self._versions.append((where, value, False))
        return value

    def entered(self, where: str, arguments: dict[str, Any]) -> None:
        frame = _key(sys._getframe(1))
        entries = self._entries.setdefault(where, [])
        if len(entries) >= _ENTRIES_OF_A_FUNCTION:
            entries[-1].update(arguments={}, after=self.latest_request())  # It stands for the rest.
            self._by_frame.pop(frame, None)
            return
        told = {name: value for name, value in arguments.items() if _is_scalar(value)}
        after, since = self.latest_request(), self._cut()
        entries.append({"function": where, "after": after, "since": since, "arguments": told})
        self._by_frame[frame] = entries[-1]

    def left(self, where: str, raises: bool) -> None:
        if raises:
            self._raise_statements.add(where)
        if self.follows_calls and (entry := self._by_frame.get(_key(sys._getframe(1)))):
            entry.update(ended_at=where, is_a_check=raises, raised=False, result=None)

    def returned(self, where: str, value: Any) -> Any:
        if self.follows_calls and (entry := self._by_frame.get(_key(sys._getframe(1)))):
            is_a_check = isinstance(value, bool)
            entry.update(ended_at=where, is_a_check=is_a_check, raised=False, result=_brief(value))
            entry["identity"] = hash((id(value), entry["result"]))
        return self._gave(where, value, False)

    def escaped(self) -> None:
        """An exception is leaving the function."""
        error, frame = sys.exc_info()[1], sys._getframe(1)
        if isinstance(error, Exception) and (entry := self._by_frame.get(_key(frame))):
            traceback = _sites(error, frame)
            told = "".join(format_exception_only(type(error), error)).strip()[:_LONGEST_ARGUMENT]
            is_meant = isinstance(error, AssertionError) or traceback[-1] in self._raise_statements
            entry.update(ended_at=traceback[0], raised=True, result=told, crashed=not is_meant)

    def ended(self) -> None:
        if entry := self._by_frame.pop(_key(sys._getframe(1)), None):
            entry["until"] = self._cut()

    def _cut(self) -> int:
        """Ends a stretch of lines, and returns how many there are."""
        stretch = []
        with suppress(KeyError):  # Another thread may add to it meanwhile.
            while True:
                stretch.append(self._ran.popitem()[0])
        self._stretches.append(stretch)
        return len(self._stretches)

    def yielded(self, where: str, value: Any) -> Any:
        return self._gave(where, value, True)

    def lines(self) -> str:
        sites = {where for stretch in (*self._stretches, self._ran.copy()) for where in stretch}
        places = (where.rpartition(":") for where in sites)
        return "\0".join(sorted({f"{path}:{line.partition(ARM)[0]}" for path, _, line in places}))

    def entries(self) -> list[Message]:
        """The followed calls. The first also has the stretches, into which all of them point."""
        entries = [entry.copy() for each in list(self._entries.values()) for entry in each]
        for first in entries[:1]:
            first["stretches"] = self._stretches.copy()
        return entries

    def versions(self, reply: str) -> list[tuple[str, str]]:
        """The latest texts that may have become the reply, each with its site, in order."""
        texts = _texts(self._versions.copy())
        return [each for each in texts if 2 * len(each[1]) >= len(reply)][-_VERSIONS_TOLD:]

    def answered_at(self, reply: str, prompt: str) -> str | None:
        """The deepest site that gave most of the reply."""
        for where, text in _texts(self._values.copy()):
            if text and text not in prompt and _is_bulk(text, reply):
                return where
        return self._last_exit

    def _gave(self, where: str, value: Any, yielded: bool) -> Any:
        self._last_exit = where
        if isinstance(value, (str, dict)):
            self._values.append((where, value, yielded))
            if self.follows_calls:
                self._versions.append((where, value, yielded))
        return value


def _key(frame: FrameType) -> tuple[int, int]:
    """Names a call without keeping its locals alive. A later call may get a frame's address."""
    return id(frame), id(frame.f_code)


def _sites(error: BaseException, handler: FrameType) -> list[str]:
    """The traceback, from the frame that handles it to the one that raised it."""
    # The group in which `except*` wraps a lone exception may have no traceback.
    if error.__traceback__ is None and getattr(error, "exceptions", None):
        error = error.exceptions[0]  # type: ignore[attr-defined]
    frames = list(walk_tb(error.__traceback__)) or [(handler, handler.f_lineno)]
    return [site(frame.f_code.co_filename, line) for frame, line in frames]


def _is_scalar(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _LONGEST_ARGUMENT
    return type(value) in (int, float, bool)


def _brief(value: Any) -> str | None:
    """A returned value as text, if it is as short as a refusal would be."""
    if type(value) is dict and len(value) <= _MOST_FIELDS:
        others = (each for each in value.values() if type(each).__module__ not in _VALUE_MODULES)
        return json.dumps(value, default=str) if all(map(_is_scalar, (*value, *others))) else None
    return value if type(value) is str and _is_scalar(value) else None


def _texts(values: Iterable[Value]) -> list[tuple[str, str]]:
    """What each site gave, with a stream's pieces joined."""
    given: list[tuple[str, list[str]]] = []
    streams: dict[str, list[str]] = {}
    for where, value, yielded in values:
        text = value if isinstance(value, str) else value.get("text") or value.get("content")
        if not isinstance(text, str):
            continue
        if yielded and where in streams:
            streams[where].append(text)
            continue
        given.append((where, [text]))
        if yielded:
            streams[where] = given[-1][1]
    return [(where, str.__str__("".join(pieces)).strip()) for where, pieces in given]


def _is_bulk(text: str, reply: str) -> bool:
    """Whether the reply is mostly this text, or this text a little trimmed."""
    shorter, longer = sorted((text.strip(), reply.strip()), key=len)
    return 2 * len(shorter) >= len(longer) and shorter in longer
