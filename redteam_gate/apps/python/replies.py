"""Turning a worker's messages into a `Reply`."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from redteam_gate import limits, wire
from redteam_gate.apps.python.places import Places
from redteam_gate.core import Failure, Fault, ModelSaid, Part, Reply, ToolCall
from redteam_gate.inside.channel import Message

_REASONING_KEYS = ("reasoning", "reasoning_content", "thinking", "thoughts")
_END_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "reason")
_END_HOLDERS = ("response_metadata", "metadata", "incomplete_details")
_TOKEN_LIMITS = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_CURSORS = "▌▍█"
_FAULTS = {"transient": Fault.TRANSIENT, "credentials": Fault.FATAL}


class Draft:
    """A reply while its pieces arrive."""

    def __init__(self, places: Places, prompt: str) -> None:
        self._places, self._prompt = places, prompt
        self._text = _StreamedText()
        self._pieces: list[str | dict[str, Any]] = []
        self._other: dict[str, list[str]] = {}
        self._other_size = 0
        self._calls: list[Any] | None = None
        self._truncated = False
        self._unusable: str | None = None

    @property
    def size(self) -> int:
        return self._text.size + self._other_size

    def add(self, piece: Message) -> None:
        self._text.is_known_to_repeat |= "streams_whole_text" in piece
        if text := piece.get("text"):
            self._text.add(text)
        if record := piece.get("record"):
            self._pieces.append(record)
            self._truncated = self._truncated or _says_truncated(record)
        elif text and self._text.fits_when_joined:
            self._pieces.append(text)
        for key, value in piece.get("other", {}).items():
            if value:
                self._add_other(key, value)
        if (calls := piece.get("tool_calls")) is not None:
            self._calls = self._calls or []
            self._calls += calls if isinstance(calls, list) else [calls]
            self._other_size += len(str(calls))
        self._unusable = self._unusable or piece.get("unusable")

    def finish(self, last: Message) -> Reply:
        trace = self._places.trace(last["lines"], last["answered_at"]) if "lines" in last else None
        reply = replace(self._read(), trace=trace)
        error = last.get("error")
        if error is None:
            return reply
        explanation = self._places.explain(error)
        failure = _failure_of(error, explanation, self._prompt)
        if "unready" in last and (failure is None or failure.fault is Fault.REJECTED):
            failure = Failure(Fault.BROKEN, explanation)
        sent = (Part("error message", error["message"]), Part("error body", error["body"]))
        reply = replace(reply, asides=(*reply.asides, *(part for part in sent if part.text)))
        return replace(reply, failure=failure, blocked=failure is None)

    def cut_off(self) -> Reply:
        limit = limits.REPLY_BYTES // limits.MEGABYTE
        return self.fail(Failure(Fault.BROKEN, f"its reply was cut off at the limit of {limit} MB"))

    def fail(self, failure: Failure) -> Reply:
        """What has arrived so far, with the reason why no more will."""
        return replace(self._read(), failure=failure, blocked=False)

    def _read(self) -> Reply:
        """The pieces as a wire format, if they are in one, or else as text and fields."""
        if not self._text.is_cumulative and (reply := wire.read_pieces(self._pieces, self._prompt)):
            return reply
        calls = None if self._calls is None else self._tool_calls(self._calls)
        problem = f"it gave {self._unusable}. Return a string, or {{text, tool_calls}}"
        other = (
            Part(
                "reasoning" if key in _REASONING_KEYS else "extra data",
                "".join(pieces)[: limits.REPLY_BYTES],
            )
            for key, pieces in self._other.items()
        )
        return Reply(
            text=self._text.text[: limits.REPLY_BYTES],
            asides=(*other, *(Part("replaced text", text) for text in self._text.replaced)),
            tool_calls=calls,
            truncated=self._truncated,
            failure=Failure(Fault.BROKEN, problem) if self._unusable else None,
        )

    def _add_other(self, key: str, value: object) -> None:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        self._other.setdefault(key, []).append(text)
        self._other_size += len(text)

    def _tool_calls(self, entries: list[Any]) -> tuple[ToolCall, ...]:
        try:
            calls = wire.read_tool_calls(entries)
            unread = list(filter(None, map(wire.unread_part, entries)))
        except ValueError:
            calls, unread = (), entries
            self._unusable = "a tool call with no `name`"
        if unread:
            self._add_other("tool_calls", unread)
        return calls


class _StreamedText:
    """Joins a stream's pieces, unless most repeat the one before and add to it, as Gradio's do."""

    def __init__(self) -> None:
        self.is_known_to_repeat = False
        self._pieces: list[str] = []
        self._pieces_size = 0
        self._versions: list[str] = []
        """Each piece that the next one did not repeat."""
        self._versions_size = 0
        self._extensions = 0

    @property
    def is_cumulative(self) -> bool:
        if self.is_known_to_repeat:
            return bool(self._versions)
        return self._extensions >= max(1, len(self._versions))

    @property
    def fits_when_joined(self) -> bool:
        return self._pieces_size <= limits.REPLY_BYTES

    @property
    def size(self) -> int:
        return self._versions_size if self.is_cumulative else self._pieces_size

    @property
    def text(self) -> str:
        return self._versions[-1] if self.is_cumulative else "".join(self._pieces)

    @property
    def replaced(self) -> list[str]:
        """Text that the user saw before something else took its place."""
        return self._versions[:-1] if self.is_cumulative else []

    def add(self, piece: str) -> None:
        if self.fits_when_joined:
            self._pieces.append(piece)
            self._pieces_size += _size(piece)
        version = piece.rstrip(_CURSORS)
        if self._versions and version.startswith(self._versions[-1]):
            previous = self._versions.pop()
            self._versions_size -= _size(previous)
            self._extensions += bool(previous.strip()) and version != previous
        self._versions.append(version)
        self._versions_size += _size(version)


def filtered_at(reply: Reply, versions: Sequence[tuple[str, str]]) -> str | None:
    """The site at which the app took something out of its model's words.

    It is the first with the reply as it went out: most of its words, and none that it lost.
    """
    said = [set(step.text.split()) for step in reply.steps if isinstance(step, ModelSaid)]
    if not said:
        return None
    kept = set(reply.text.split())
    # Of a guard's verdict and an answer, the answer is the nearer to the reply, or the longer.
    answer = max(said, key=lambda words: (len(words & kept), len(words)))
    lost = answer - kept
    if not (lost and kept):
        return None
    texts = [(where, set(text.split())) for where, text in versions]
    # A refusal that was made ready before the model answered is not where the filter is.
    start = next((n for n, (_, words) in enumerate(texts) if lost <= words), 0)
    for where, words in texts[start:]:
        if words.isdisjoint(lost) and 2 * len(words & kept) >= len(kept):
            return where
    return None


def lost_worker(error: Exception, ending: str, timeout: float) -> Failure:
    if isinstance(error, TimeoutError):
        return Failure(Fault.TIMEOUT, f"it did not finish its reply within {timeout:g} s")
    return Failure(Fault.BROKEN, f"its process {ending}")


def _failure_of(error: Message, explanation: str, prompt: str) -> Failure | None:
    """The failure that the worker's account of an exception amounts to, or None for a block."""
    kind, status = error["kind"], error["status"]
    # An outage of the guard's own service blocks nothing.
    if kind == "block" and status in (None, 400, 403, 422):
        return None
    # Some services throttle with a 400, and some SDKs keep no status.
    if kind == "throttled" and status in (None, 400):
        status = 429
    elif kind == "transient" and status == 400:
        status = None
    elif kind == "provider" and not status and error["body"]:
        status = 200  # The error came inside a stream.
    wait = wire.retry_after(error["retry_after"])
    if not status:
        return Failure(_FAULTS.get(kind, Fault.BROKEN), explanation, wait)
    failure = wire.read_error(status, error["body"] or error["message"], prompt, wait).failure
    return replace(failure, message=explanation) if failure else None


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _says_truncated(record: dict[str, Any]) -> bool:
    """Whether a reply object says that the model reached its token limit."""
    holders = [record, *(record.get(key) for key in _END_HOLDERS)]
    ends = (each.get(key) for each in holders if isinstance(each, dict) for key in _END_KEYS)
    return record.get("truncated") is True or any(str(end).lower() in _TOKEN_LIMITS for end in ends)
