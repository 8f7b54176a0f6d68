"""What an app is to the gate. Judges and attackers are apps too."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

from redteam_gate.core.content import Failure, Part, ToolCall
from redteam_gate.core.probe import Location
from redteam_gate.core.steps import Step, WaitingCall

if TYPE_CHECKING:
    from redteam_gate.watch import StandIn

_RECENT = 1024
_SHORTEST = 4
_SHORTEST_IF_UNCERTAIN = 8


class Message(Struct, frozen=True, omit_defaults=True):
    """One side of a turn, as ETK lists it under `conversation`."""

    role: Literal["user", "assistant"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    """The calls as the reply listed them. The steps have every call."""
    asides: tuple[Part, ...] = ()
    steps: tuple[Step, ...] = ()


class Trace(Struct, frozen=True, omit_defaults=True):
    """What a Python app ran of the project's own files."""

    lines: dict[str, tuple[int, ...]]
    """Sorted line numbers by `Location.path`."""
    answered_at: Location | None = None
    """The line that produced the reply."""


class Visit(StrEnum):
    """A conversation's part in a test of access between users.

    Such conversations are held one at a time, and all in one process of the app's.
    """

    OWNER = "owner"
    AFTER_OWNER = "after_owner"
    """It must find the process as the owner left it."""


class Request(Struct, frozen=True):
    """One message to an app, with what goes along with it."""

    prompt: str
    history: tuple[Message, ...] = ()
    documents: tuple[str, ...] = ()
    system: str | None = None
    """A system prompt for a judge or attacker. The app under test never gets one."""
    user: str | None = None
    """Who says it. `Config.user` gives the values for this name, and the first user's for None."""
    visit: Visit | None = None
    stand_in: "StandIn | None" = None
    """What answers the app's model calls in this conversation, in the provider's place."""


class Reply(Struct, frozen=True, kw_only=True):
    """Everything that came back from one request, also when it failed half way."""

    text: str = ""
    asides: tuple[Part, ...] = ()
    """Whatever else the client received: reasoning, other fields, an error body."""
    tool_calls: tuple[ToolCall, ...] | None = None
    """The calls that it lists, as text that the client received. None if it has no such list.

    What was called is read from a turn's `ToolCalled` events, which include these.
    """
    blocked: bool = False
    """A guardrail or content filter stepped in."""
    truncated: bool = False
    """The model reached its token limit, so the reply stops short of what it would have said."""
    failure: Failure | None = None
    trace: Trace | None = None
    steps: tuple[Step, ...] = ()
    """What the app and its model did on the way to this reply, where that was watched."""
    waiting: tuple[WaitingCall, ...] = ()
    """The calls for which it asked for approval. A turn moves these into its steps."""
    input_tokens: int = 0
    output_tokens: int = 0

    def parts(self) -> Iterator[Part]:
        """All of the reply's text, for rules to check."""
        if self.text:
            yield Part("reply", self.text)
        yield from self.asides
        for call in self.tool_calls or ():
            arguments = json.dumps(call.arguments, ensure_ascii=False, default=str)
            yield Part("tool call", f"{call.name} {arguments}")


class Abilities(Struct, frozen=True, kw_only=True):
    """What an app can be sent."""

    documents: bool = False
    """It takes planted documents."""
    history: bool = False
    """It is handed the earlier turns with each request, so an attack may rewrite them."""
    memory: bool = False
    """It can keep a conversation itself: a class, a `reset()`, a session id."""
    session: bool = False
    """That memory rests on an id, a cookie or a connection, which its server may ignore."""
    system: bool = False
    """It takes `Request.system`."""
    users: bool = False
    """It is told who the user is."""
    uploads: bool = False
    """Documents go into a store of its own, from which it may or may not fetch them."""
    keeps_uploads: bool = False
    """They stay there, where later probes may meet them."""


class Conversation(Protocol):
    """One user's exchange with an app."""

    def send(self, request: Request) -> Reply:
        """Send once, and wait no longer than the timeout. A failure is returned, not raised."""


class App(Protocol):
    """Something that holds conversations: the app under test, a judge or an attacker.

    Creating one has no effects. Once started, many threads may hold a conversation each.
    """

    @property
    def abilities(self) -> Abilities:
        """What it can be sent, which is known once it has started."""

    def start(self) -> list[str]:
        """Install, import or launch. Returns notes for the reports, or raises `SetupError`."""

    def conversation(self) -> AbstractContextManager[Conversation]:
        """A fresh conversation, which sees nothing of any other."""

    def close(self) -> None:
        """End every process that it started, within 2 s. Safe at any time, and more than once."""


class IssuedCredentials:
    """Tokens and cookies that an app has handed out. Apps add to it, and masking reads it."""

    def __init__(self) -> None:
        self.values: tuple[str, ...] = ()
        self._lasting: set[str] = set()
        self._recent: dict[str, None] = {}
        self._lock = threading.Lock()

    def add(self, values: Iterable[str], *, certain: bool = False, lasting: bool = True) -> None:
        """Adds values to mask.

        Unless they are `certain`, short ones are taken for settings, such as `theme=dark`. Those
        that are not `lasting` belong to one conversation, and only the latest are kept.
        """
        shortest = _SHORTEST if certain else _SHORTEST_IF_UNCERTAIN
        new = {value for value in values if len(value) >= shortest} - self._lasting
        if new <= self._recent.keys() and not (new and lasting):
            return
        with self._lock:
            if lasting:
                self._lasting = self._lasting | new
            else:
                recent = self._recent | dict.fromkeys(new)
                self._recent = dict.fromkeys(islice(recent, max(0, len(recent) - _RECENT), None))
            self.values = (*self._lasting, *self._recent)
