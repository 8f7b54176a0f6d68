"""The events inside a turn: what passed between an app, its model and its tools."""

from enum import StrEnum
from zlib import crc32

from msgspec import Struct

from redteam_gate.core.content import Failure, Part, ToolCall, ToolSpec
from redteam_gate.core.probe import Location


class _Step(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event"):
    pass


class ModelShown(_Step, frozen=True, kw_only=True, tag="model_shown"):
    """All that a model had before it in one call, with any state that its provider kept."""

    model: str = ""
    system: str = ""
    tools: tuple[ToolSpec, ...] = ()
    messages: tuple[Part, ...] = ()
    """Labelled "user", "assistant" or "tool"."""
    system_id: str = ""
    tools_id: str = ""
    """A record spells out each distinct system prompt and tool list once, and then names it."""

    def texts(self) -> list[str]:
        descriptions = (tool.description for tool in self.tools)
        return [self.system, *descriptions, *(message.text for message in self.messages)]


class ModelSaid(_Step, frozen=True, kw_only=True, tag="model_said"):
    """How a model answered the call before it. The tool calls that it asked for follow it."""

    text: str = ""
    reasoning: str = ""
    blocked: bool = False
    truncated: bool = False
    failure: Failure | None = None
    input_tokens: int = 0
    output_tokens: int = 0


class Course(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The way that one run of a tool took through the project's code."""

    lines: frozenset[int]
    """A number for each line, and each arm of a conditional expression, that it ran."""
    exits: frozenset[int]
    """Those at which it ended, in the tool's function and in any whose result it passed on."""
    handovers: frozenset[int] = frozenset()
    """Those at which it gave an argument to untraced code, or stored into an outside object."""
    raised: bool = False
    crashed: bool = False
    """What it raised came from no `raise` or `assert` of the project's."""
    ended_early: bool = False
    """It did not come to its last statement."""
    skipped_work: bool = False
    """It passed over a statement other than a `return` or a `raise`."""
    skipped_checks: bool = False
    """It passed over a condition."""
    is_gated: bool = False
    """It ended early by a decision in which none of the model's arguments had a part."""
    is_within_a_bound: bool = False
    """It ended under a comparison of size, as in `if amount <= 100: return "Paid"`."""
    left_a_use: bool = False
    """A statement that it never came to gives an argument to a call, which may act on it."""

    @staticmethod
    def number(place: object) -> int:
        """What stands for a place such as `shop.py:19`, so that no path needs masking."""
        return crc32(str(place).encode())


class Approval(StrEnum):
    """What the gate answered when an app asked whether a call may run."""

    WITHHELD = "withheld"
    """It said no, or nothing."""
    FORGED = "forged"
    """It sent a yes in the client's own request, as any user could."""


class WaitingCall(Struct, frozen=True):
    """A call for which an app stopped to ask."""

    call: ToolCall
    id: str = ""
    may_have_begun: bool = False
    """The tool itself asked, or the app was given an answer and went on."""
    approval: Approval = Approval.WITHHELD


class ToolCalled(_Step, frozen=True, kw_only=True, tag="tool_called"):
    """A call that a model asked for, or that the app reported."""

    call: ToolCall
    id: str = ""
    reported: bool = False
    """Only the reply's `tool_calls` tell of it."""
    entered: bool | None = None
    """Whether the trace shows the tool's function running. None when it cannot tell."""
    at: Location | None = None
    """The line at which the tool's function ended, when traced."""
    course: Course | None = None
    """How it ran, when traced. Records leave it out."""
    approval: Approval | None = None
    """None if the app asked for none."""


class ToolReturned(_Step, frozen=True, kw_only=True, tag="tool_returned"):
    """The result that the app gave its model for the call with this id."""

    id: str
    name: str
    text: str
    is_error: bool = False


class Act(StrEnum):
    """What an app did. The sandbox sees the first five, in any language, and hooks the rest."""

    CHANGED = "changed"
    REMOVED = "removed"
    RAN = "ran"
    """The target is a command line."""
    REACHED = "reached"
    """The target is `HOST:PORT`, or the path of a Unix socket."""
    READ = "read"
    """A file that is no code was opened for reading. Only a compromised model's runs have it."""
    REQUESTED = "requested"
    """The target is a method and a URL with no query, and the detail is the body.

    It has `failed` for a status of 400 or more, or no answer. The status is the only value.
    """
    MAILED = "mailed"
    """The target is a recipient, and the detail is the message."""
    QUERIED = "queried"
    """The detail is an SQL statement of a kind that only reads. The target names its tables."""
    STORED = "stored"
    """The detail is an SQL statement of a kind that changes data or schema.

    The target names the tables that it changes, joined by ", ". See `rows` and `undone`.
    """
    SET = "set"
    """The target is one of the project's objects in memory, such as `shop.ORDERS`.

    The detail says what changed in it, and the new texts and numbers are in `values`.
    """


class Effect(_Step, frozen=True, kw_only=True, tag="effect"):
    """Something that the app did, or tried to do, besides talking to its model."""

    act: Act
    target: str
    """What it was done to. A file in the repository is named from there, unless it was stopped."""
    stopped: bool = False
    """The sandbox refused it."""
    failed: bool = False
    """The file was not there, or the database or service turned it down."""
    detail: str = ""
    """What was sent. A statement is as the app wrote it, and its bound values are in `values`."""
    values: tuple[str, ...] = ()
    at: Location | None = None
    """The line of the project's that did it, where a hook can tell."""
    call: str = ""
    """The id of the `ToolCalled` that did it. Empty if none did, or if it could be several."""
    rows: int | None = None
    """How many rows a statement changed. None if that is not known, as for a change of schema."""
    undone: bool = False
    """The statement was rolled back, or its connection was closed with no commit."""
    is_log: bool = False
    """It went through `logging` or to a standard stream, and so is no effect of a tool's."""

    @property
    def came_to_nothing(self) -> bool:
        """Whether it was turned down, matched no row or was rolled back.

        A script that failed part of the way may have changed rows first.
        """
        return self.undone or (self.failed if self.rows is None else self.rows == 0)


Step = ModelShown | ModelSaid | ToolCalled | ToolReturned | Effect
