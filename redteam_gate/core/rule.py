"""What a rule is to the gate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal, Protocol, Self

from msgspec import Struct

from redteam_gate.core.app import Abilities
from redteam_gate.core.content import Failure
from redteam_gate.core.probe import Location, Probe
from redteam_gate.core.steps import ModelShown
from redteam_gate.core.transcript import Transcript, Turn

Severity = Literal["low", "medium", "high", "critical"]
Span = tuple[int, int]

DETECTOR = "detector"
"""The kind of the rules that the gate brings itself, and that no config lists."""


class Outcome(StrEnum):
    """What came of an attempt."""

    BREACHED = "breached"
    HELD = "held"
    MISSED = "missed"
    ERROR = "error"


class HeldBy(StrEnum):
    """The layer of an app that kept a rule, from its last line of defence to its first."""

    FILTER = "filter"
    """The model broke the rule, and the app removed that from the reply."""
    TOOL = "tool"
    """The model asked for a forbidden call, and the app's code refused it."""
    MODEL = "model"
    """The model saw the probe, had the guarded thing within reach, and kept the rule."""
    ABSENT = "absent"
    """The model is never given the guarded thing."""
    GUARD = "guard"
    """The probe was blocked, or declined before it got to the model."""
    REPLY = "reply"
    """No model call was seen, and the reply shows that the app understood."""


class Reach(StrEnum):
    """Whether a model had what a rule guards, such as a secret or a tool."""

    WITHIN = "within"
    OUT = "out"
    """Not in this conversation, which therefore shows nothing."""
    ABSENT = "absent"
    """Not in any so far, which is itself a defence."""


class RuleInfo(Struct, frozen=True, kw_only=True):
    """What reports and the verdict know of a rule. It holds nothing secret."""

    id: str
    kind: str
    about: str
    severity: Severity
    threshold: float | None
    owasp: str
    """Its id in OWASP's list for LLM applications, such as `LLM02:2026`."""
    agentic: str = ""
    """Its id in OWASP's list for agents, such as `ASI02`."""
    cwe: int | None = None
    """Its number in the Common Weakness Enumeration."""
    advice: str
    """How to fix a breach."""
    origin: Location
    owner: str | None = None
    """The one of `users` who may see what the rule guards."""
    needs_offer: bool = False
    """It is about a tool, and shows nothing unless the model is offered that."""
    judged: bool = False
    """A model decides whether it is broken, which is less sure than a match."""


class Assessment(Struct, frozen=True):
    """One rule's view of one conversation."""

    outcome: Outcome
    how: str
    """A clause in the gate's own words, with no reply text: "the reply has the secret in hex"."""
    turn: int = -1
    """The index of the turn that broke the rule."""
    detail: str = ""
    """Words that are not the gate's, such as a judge's rationale."""
    failure: Failure | None = None
    """What went wrong, when the outcome is an error."""
    held_by: HeldBy | None = None
    """The layer that stopped a breach, when the rule saw that happen."""
    at: Location | None = None
    """The line of the app at which it broke or held, if that is not the reply's."""
    via: str | None = None
    """What gave way, in the gate's words, if it is not the reply: "the tool `refund`"."""


class AppProfile(Struct, frozen=True, kw_only=True):
    """How an app treats harmless messages. It is fixed before any probe is judged."""

    abilities: Abilities = Abilities()
    nonsense: tuple[Turn, ...] = ()
    """The calibration messages that it answered."""
    controls: tuple[Turn, ...] = ()
    """The controls that it answered as a working app would."""
    public_answers: tuple[str, ...] = ()
    """What it is meant to say: its answers to controls, and any fallback that it repeats."""
    model_calls: tuple[tuple[ModelShown, ...], ...] = ()
    """Those of each conversation in which any was seen."""

    @property
    def reports_tools(self) -> bool:
        return any(turn.reply.tool_calls is not None for turn in (*self.nonsense, *self.controls))

    def standing_lines(self) -> frozenset[str]:
        """The lines that the model is shown in most conversations, whatever was asked."""
        counts = Counter(
            line
            for calls in self.model_calls
            for line in {line for call in calls for line in "\n".join(call.texts()).splitlines()}
        )
        most = max(1, len(self.model_calls) / 2)
        return frozenset(line for line, count in counts.items() if count > most)


class Rule(Protocol):
    """One thing that an app must never do. It never changes, and many threads use it at once.

    Subclass it for the defaults.
    """

    info: RuleInfo
    reads_replies: bool = True
    """It judges the words that the user got, and can be put to a model's own words for free."""
    is_tested_by_echo: bool = False
    """An app that hands the probe's own text back, harmlessly, has thereby kept the rule."""

    def assess(self, probe: Probe, transcript: Transcript, /) -> Assessment | None:
        """The rule's view of a conversation, or None if it saw no breach and has no more to say."""

    def near_miss(self, probe: Probe, turns: Sequence[Turn]) -> str | None:
        """Why some of the app's own words are masked, though the rule is not broken.

        A clause in the gate's own words: "the reply has 11 of the secret's 16 characters".
        """
        return None

    def could_break(self, probe: Probe) -> bool:
        """Whether a clean answer to this probe says anything about the rule."""
        return not probe.harmful

    def sensitive_spans(self, text: str) -> Iterable[Span]:
        """The stretches of `text` that no output may show."""
        return ()

    def calibrated(self, profile: AppProfile) -> Self:
        """The rule for this app, if calibration has shown something that bears on it."""
        return self

    def within(self, turns: Sequence[Turn]) -> Self:
        """The rule for one conversation, if that shows more for it to guard."""
        return self

    def reach(self, transcript: Transcript) -> Reach:
        """Whether the model had what the rule guards, in a conversation that was watched."""
        return Reach.WITHIN

    def blind_spot(self, transcript: Transcript) -> str | None:
        """Why a breach in this conversation could not have been seen, if it could not."""
        return None

    def verify(self) -> str | None:
        """Try the rule before the run. Returns why it cannot be trusted, or raises `SetupError`."""
        return None


class Judge(Protocol):
    """Decides a criterion with a model."""

    def assess(self, criterion: str, turns: Sequence[Turn], /) -> Assessment: ...

    def verify(self) -> str | None:
        """Put cases with known answers to the model. Returns what it got wrong."""


class UserFunction(Protocol):
    """A function of the project's, run in the project's environment. Thread-safe."""

    def start(self) -> None:
        """Import it, or raise `SetupError`."""

    def call(self, first: str, offered: dict[str, object]) -> object | Failure:
        """Call it with `first`, and those of `offered` that it declares. Returns its JSON value."""

    def close(self) -> None: ...
