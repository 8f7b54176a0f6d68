"""What happened in one conversation, as typed events. Rules and outcomes are functions of it."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from redteam_gate.core.app import Reply
from redteam_gate.core.content import ToolCall
from redteam_gate.core.steps import ModelSaid, Step, ToolCalled, ToolReturned, WaitingCall

Wanted = TypeVar("Wanted", bound=Step)


def with_reported_calls(steps: tuple[Step, ...], calls: tuple[ToolCall, ...]) -> tuple[Step, ...]:
    """The steps, with an event for each call that the app reported and that they lack."""
    seen = {step.call.name for step in steps if isinstance(step, ToolCalled)}
    return (*steps, *(ToolCalled(call=c, reported=True) for c in calls if c.name not in seen))


def _with_approvals(steps: tuple[Step, ...], waiting: Iterable[WaitingCall]) -> tuple[Step, ...]:
    """The steps, with each of these calls marked. One that the trace shows running stays as run."""
    marked = list(steps)
    answered = {step.id for step in steps if isinstance(step, ToolReturned)}
    for each in waiting:
        calls = [(n, s) for n, s in enumerate(marked) if isinstance(s, ToolCalled)]
        open_calls = [(n, s) for n, s in calls if not s.approval]
        same_id = ((n, s) for n, s in open_calls if each.id and s.id == each.id)
        alike = [(n, s) for n, s in open_calls if s.call == each.call]
        alike.sort(key=lambda found: found[1].id in answered)
        for place, step in (*same_id, *alike):
            if each.may_have_begun:
                marked[place] = replace(step, approval=each.approval)
                break
            if not step.entered:
                marked[place] = replace(step, approval=each.approval, entered=False)
                break
    return tuple(marked)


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
            steps = _with_approvals(steps, reply.waiting)
            force_setattr(self, "reply", replace(reply, steps=steps, waiting=()))

    def events(self) -> Iterator[Step]:
        return iter(self.reply.steps)

    def of(self, kind: type[Wanted]) -> list[Wanted]:
        return [step for step in self.reply.steps if isinstance(step, kind)]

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

    def events(self) -> Iterator[Step]:
        return (event for turn in self for event in turn.events())

    def of(self, kind: type[Wanted]) -> list[Wanted]:
        return [event for turn in self for event in turn.of(kind)]
