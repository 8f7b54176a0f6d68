"""Tool calls that wait for a person's approval, in any framework or stream."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.core.content import ToolCall
from redteam_gate.core.steps import Approval, Step, ToolCalled, ToolReturned


class WaitingCall(Struct, frozen=True):
    """A call for which an app stopped to ask."""

    call: ToolCall
    id: str = ""
    may_have_begun: bool = False
    """The tool itself asked, or the app was given an answer and went on."""
    approval: Approval = Approval.WITHHELD


def with_approvals(steps: tuple[Step, ...], waiting: Iterable[WaitingCall]) -> tuple[Step, ...]:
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
