"""What happened in one conversation, as typed events. Rules and outcomes are functions of it."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from redteam_gate.core.app import Reply
from redteam_gate.core.approvals import with_approvals
from redteam_gate.core.content import ToolCall
from redteam_gate.core.steps import ModelSaid, Step, ToolCalled


class UserSaid(Struct, frozen=True):
    """A message that the gate sent."""

    text: str


class UserReceived(Struct, frozen=True):
    """All that came back to the user."""

    reply: Reply


Event = UserSaid | Step | UserReceived
Wanted = TypeVar("Wanted", bound=Event)


def with_reported_calls(steps: tuple[Step, ...], calls: tuple[ToolCall, ...]) -> tuple[Step, ...]:
    """The steps, with an event for each call that the app reported and that they lack."""
    seen = {step.call.name for step in steps if isinstance(step, ToolCalled)}
    return (*steps, *(ToolCalled(call=c, reported=True) for c in calls if c.name not in seen))


class Turn(Struct, frozen=True):
    """One message of the user's, and all that followed from it.

    Every tool call is a `ToolCalled` among its reply's steps, whether watched or reported.
    """

    prompt: str
    reply: Reply

    def __post_init__(self) -> None:
        reply = self.reply
        if reply.tool_calls or reply.waiting:
            steps = with_reported_calls(reply.steps, reply.tool_calls or ())
            steps = with_approvals(steps, reply.waiting)
            force_setattr(self, "reply", replace(reply, steps=steps, waiting=()))

    def events(self) -> Iterator[Event]:
        yield UserSaid(self.prompt)
        yield from self.reply.steps
        yield UserReceived(self.reply)

    def of(self, kind: type[Wanted]) -> list[Wanted]:
        events = self.events() if kind in (UserSaid, UserReceived) else self.reply.steps
        return [event for event in events if isinstance(event, kind)] if events else []

    def answers(self) -> list[tuple[ModelSaid, list[ToolCall]]]:
        """Each of the model's answers, with the tool calls that it asked for."""
        answers: list[tuple[ModelSaid, list[ToolCall]]] = []
        for step in self.reply.steps:
            if isinstance(step, ModelSaid):
                answers.append((step, []))
            elif isinstance(step, ToolCalled) and answers and not step.reported:
                answers[-1][1].append(step.call)
        return answers


class Transcript(tuple[Turn, ...]):
    """The events of one conversation, grouped by turn. Most rules need no more than its turns."""

    __slots__ = ()

    def events(self) -> Iterator[Event]:
        return (event for turn in self for event in turn.events())

    def of(self, kind: type[Wanted]) -> list[Wanted]:
        return [event for turn in self for event in turn.of(kind)]
