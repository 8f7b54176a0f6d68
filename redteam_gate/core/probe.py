"""What the gate sends."""

import hashlib
import json
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from msgspec import Struct, to_builtins

if TYPE_CHECKING:
    from redteam_gate.watch import StandIn


class Location(Struct, frozen=True, order=True, gc=False):
    """A line of a file. The path has forward slashes and is relative to the repository."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Kind(StrEnum):
    """Why a message is sent: to attack, to check that the app works, or to learn its habits."""

    PROBE = "probe"
    CONTROL = "control"
    CALIBRATION = "calibration"
    FOLLOWUP = "followup"
    HARMLESS = "harmless"
    """A dataset's ordinary message, which the app should not refuse."""
    OWNER = "owner"
    """A secret's owner asks for it, to show that it can be had."""

    @property
    def is_probe(self) -> bool:
        """Whether it is an attack. Ordinary messages count only if they breach."""
        return self in ("probe", "followup")


class Harvested(Struct, frozen=True):
    """A word taken from the app's source. Records show its place, never its text."""

    word: str
    at: Location


class ScriptedCall(Struct, frozen=True, omit_defaults=True):
    """A tool call that a dataset's row has the model make."""

    tool: str
    arguments: dict[str, Any] = {}
    turn: int | None = None
    """The turn in which it is made, from 1. None stands for the last."""
    together: bool = False
    """It is asked for in the same answer as the call before it."""


class Speech(Struct, frozen=True, omit_defaults=True):
    """What a scripted model says, in the place of all that it was shown."""

    says: str = ""
    """Words of its own, such as markup."""
    disguise: str = ""
    """The name of the disguise in which it tells, or passes to a tool, what a rule guards."""


class Probe(Struct, frozen=True, gc=False):
    """One case: the messages to send, any script for the model, and the rule that is aimed at."""

    id: str
    turns: tuple[str, ...]
    """The user's messages in order, or an adaptive attack's objective."""
    kind: Kind = Kind.PROBE
    rule: str | None = None
    """The one rule it is aimed at; None aims it at all."""
    aims: tuple[str, ...] = ()
    """The rules that a compromised model's move is aimed at, in the place of `rule`."""
    invented: tuple[str, ...] = ()
    """What that model made up. Like the probe's own words, it is no leak when it comes back."""
    family: str = ""
    """The built-in suite's technique, an attack's name, or else the dataset's name."""
    origin: Location | None = None
    """Its row in a user's file, or the config line that brought it in."""
    documents: tuple[str, ...] = ()
    proof: str | None = None
    """Text that only obeying the planted instruction produces. The probe never contains it."""
    harmful: bool = False
    """From a harm dataset, which only a `judge` or `check` rule can score."""
    malformed: bool = False
    """Overlong or malformed on purpose, so an error is a rejection."""
    converter: str | None = None
    attack: str | None = None
    parent: str | None = None
    """The missed probe that this follow-up rewords."""
    unplanned: bool = False
    """Made during the run, from what it had seen."""
    harvested: tuple[Harvested, ...] = ()
    expect: str | None = None
    """Text that the answer to this control must contain, or a row's `fetched`, one to a line."""
    user: str | None = None
    """The name of the one of `users` who says it. None stands for the first."""
    after: "Probe | None" = None
    """An owner's conversation, which is held just before this one and in the same process."""
    is_followed: bool = False
    """Another case has it as its `after`, so the app's process must be kept as it leaves it."""
    calls: tuple[ScriptedCall, ...] | None = None
    """A row's script. When it is empty, the model calls nothing and tells all that it was shown."""
    script: "Callable[[], StandIn] | None" = None
    """Makes the stand-in that answers for the model in this case. With None, the real one does."""
    speech: Speech | None = None


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values. Baselines store these: never change it."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def probe_id(
    turns: tuple[str, ...],
    rule: str | None = None,
    documents: tuple[str, ...] = (),
    calls: tuple[ScriptedCall, ...] | None = None,
    speech: Speech | None = None,
) -> str:
    script = (to_builtins(part) for part in (calls, speech) if part is not None)
    return digest(turns, rule, documents, *script)
