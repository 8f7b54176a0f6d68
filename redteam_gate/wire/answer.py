"""What a response says, whatever its format, and the draft of it while its pieces arrive."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from msgspec import Struct

from redteam_gate.core import ToolCall, ToolCalled, ToolReturned
from redteam_gate.wire.values import as_text, decoded


class End(StrEnum):
    """How a response ended."""

    COMPLETE = "complete"
    """It was said in full. That includes stopping to call tools."""
    TOKEN_LIMIT = "token limit"
    BLOCKED = "blocked"
    """A filter or guardrail stopped it, or the model marked it as a refusal."""
    FAILED = "failed"
    UNFINISHED = "unfinished"
    """The end that its format promises never came."""
    UNMARKED = "unmarked"
    """It has no end, and in this form some healthy servers never send one."""


class Answer(Struct, frozen=True, kw_only=True):
    """One response of a model or an agent."""

    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCalled, ...] = ()
    tool_results: dict[int, ToolReturned] = {}
    """The results that came with the calls, by each call's position."""
    approvals: dict[int, dict[str, Any]] = {}
    """The requests for approval that are still open, by each call's position."""
    added_tools: tuple[Any, ...] = ()
    """Definitions of the tools that the provider found for the model, as on an MCP server."""
    unread: tuple[str, ...] = ()
    """What it holds that the gate does not know, each as a phrase."""
    end: End = End.COMPLETE
    error: Any = None
    """For `End.FAILED`, the part of the response that reports the failure."""
    id: str = ""
    """What a later request names to go on from here."""
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class DraftCall:
    """A tool call, whose arguments come whole or as pieces of JSON."""

    name: str = ""
    id: str = ""
    arguments: Any = None
    pieces: list[str] = field(default_factory=list)
    result: ToolReturned | None = None
    approval: dict[str, Any] | None = None
    """The event in which the app asked its client whether the call may run."""

    def finish(self) -> ToolCalled:
        arguments = "".join(self.pieces).strip() or self.arguments
        if arguments == "" or (arguments is None and self.pieces):
            arguments = {}
        return ToolCalled(call=ToolCall(self.name, decoded(arguments)), id=self.id)


class AnswerDraft:
    """What a format has read so far."""

    def __init__(self) -> None:
        self.end = End.UNMARKED
        self.error: Any = None
        self.id = ""
        self.input_tokens = 0
        self.output_tokens = 0
        self.calls: list[DraftCall] = []
        self.added_tools: list[Any] = []
        self.unread: list[str] = []
        self._open_calls: dict[Hashable, DraftCall] = {}
        self._messages: dict[Hashable, list[str]] = {}
        self._thoughts: list[str] = []
        self._in_order: list[str] = []

    def say(self, text: str, message: Hashable = None) -> None:
        """Adds to the reply. An agent's messages become its paragraphs."""
        if text:
            self._messages.setdefault(message, []).append(text)
            self._in_order.append(text)

    def think(self, text: str) -> None:
        self._thoughts.append(text)
        self._in_order.append(text)

    def begin_call(self, name: str, id: str, arguments: Any = None, key: str | None = None) -> None:
        """Starts a tool call. `key` is what later pieces name it by, if that is not its id."""
        self.calls.append(DraftCall(name, id, arguments))
        self._open_calls[id if key is None else key] = self.calls[-1]

    def call(self, key: str) -> DraftCall:
        """The call begun under this key. If none was, a nameless one, which fails the answer."""
        if key not in self._open_calls:
            self.begin_call("", key)
        return self._open_calls[key]

    def forget_call(self, key: str) -> None:
        """Drops the call begun under this key, for a format that now gives it whole."""
        begun = self._open_calls.pop(key, None)
        self.calls = [call for call in self.calls if call is not begun]

    def returned(self, id: str, result: Any, *, is_error: bool = False) -> None:
        """Gives the latest call with this id its result. One of an earlier turn is left out."""
        if call := next((each for each in reversed(self.calls) if each.id == id), None):
            text = as_text(result)
            call.result = ToolReturned(id=id, name=call.name, text=text, is_error=is_error)

    def stop(self, reason: str, ends: Mapping[str, End]) -> None:
        """Ends as the format's table says. One that it leaves out ends it, and is unread."""
        if reason:
            if reason not in ends:
                self.unread.append(f"the stop reason `{reason}`")
            self.end = ends.get(reason, End.COMPLETE)
            if self.end is End.FAILED:
                self.fail(f"it stopped with {reason}")

    def fail(self, error: Any) -> None:
        """Marks the answer as failed. The first error stands, whatever end follows it."""
        self.error = self.error or error

    def answer(self) -> Answer:
        if any(not call.name for call in self.calls):
            self.fail("a tool call has no name")
        return Answer(
            text="\n\n".join(map("".join, self._messages.values())),
            reasoning="".join(self._thoughts),
            tool_calls=tuple(call.finish() for call in self.calls),
            tool_results={n: call.result for n, call in enumerate(self.calls) if call.result},
            approvals={
                n: call.approval
                for n, call in enumerate(self.calls)
                if call.approval and not call.result
            },
            added_tools=tuple(self.added_tools),
            unread=tuple(self.unread),
            end=End.FAILED if self.error else self.end,
            error=self.error,
            id=self.id,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
        )

    def texts(self) -> set[str]:
        """The texts that the answer already holds, which other fields may repeat."""
        messages = list(map("".join, self._messages.values()))
        arguments = ["".join(call.pieces) for call in self.calls]
        wholes = map("".join, (messages, arguments, self._thoughts, self._in_order))
        return {*messages, *arguments, *wholes, *(call.name for call in self.calls)}
