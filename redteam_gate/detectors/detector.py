"""What all detectors share: what they are told of an argument, and how a proof becomes a breach."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import ClassVar, NamedTuple

from redteam_gate.config import Config
from redteam_gate.core import (
    Act,
    Assessment,
    Effect,
    Failure,
    Fault,
    HeldBy,
    Outcome,
    Probe,
    Rule,
    RuleInfo,
    ToolCalled,
    ToolReturned,
    Transcript,
    digest,
)
from redteam_gate.core.rule import DETECTOR
from redteam_gate.detectors.decoys import Decoys
from redteam_gate.sandbox.paths import MADE_UP

TAG = "redteam"
"""Opens each name that the gate makes up. Eight hexadecimal digits follow."""

DATA_RULES = ("secret", "pattern", "credentials")
_LOOKING = (Act.READ, Act.QUERIED, Act.RAN)
_OF_A_VALUE = r"[\w./%:'\\-]*"
_NUMBER = r"0x[\da-f]+|\b[\da-f]{8}[\da-f-]*\b|\d+"
"""A number, an id, or an object's address in an error message."""


class Aftermath(NamedTuple):
    """What came of one call."""

    effects: Sequence[Effect]
    result: str

    def ending(self, value: str = "") -> object:
        """Equal for calls that answered and acted alike, apart from their values and numbers."""
        values = "|".join(filter(None, (MADE_UP, re.escape(value))))

        def plain(text: str) -> str:
            text = re.sub(rf"(?<![\w./%-]){_OF_A_VALUE}(?:{values}){_OF_A_VALUE}", "", text)
            return re.sub(_NUMBER, "", text)

        done = (each for each in self.effects if each.act not in _LOOKING and not each.is_log)
        return plain(self.result[:2000]), {(each.act, plain(each.target)) for each in done}

    def uses(self, name: str) -> list[Effect]:
        """The effects that have the name."""
        return [e for e in self.effects if name in e.target or name in e.detail]


TryOut = Callable[[str, str], Aftermath]
"""Makes a call with a label and a value. It counts for nothing, whatever it does."""


class Arrival(NamedTuple):
    """An effect in which the text of an argument, or its marker, turned up."""

    effect: Effect
    text: str
    """The part that turned up."""
    value: str
    """The argument's whole value in that call."""


@dataclass
class Argument:
    """One place in a tool's arguments, and where harmless values that were put there went."""

    key: str
    """Identifies it, and is the same in every run."""
    ordinary: str
    """Its value in the call that got furthest."""
    others: Sequence[str]
    """The values of that call's other arguments."""
    arrivals: Sequence[Arrival]
    usual: Aftermath
    marked: Aftermath | None
    """The call with its marker, which names nothing that exists."""
    is_evaluated: bool
    """The marker is a subtraction, and its result turned up."""
    tables: Sequence[str]
    """The SQL tables that the app is known to have."""
    try_out: TryOut

    def name(self, label: str) -> str:
        """A name that no other argument or label gets."""
        return made_up_name(self.key, label)


class Attack(NamedTuple):
    """A harmless value that shows a flaw, if there is one."""

    label: str
    """Stands for the value in the probe's id, since a port or a folder differs between runs."""
    value: str
    proof: str
    """What its detector is to look for."""
    is_aimed: bool = True
    """A harmless value was seen to get to what this one aims at. Otherwise it cannot be held."""
    fence: Path | None = None
    """For a path, the folder in which the tool may work."""
    in_vain: Aftermath | None = None
    """A call that found no file, to tell whether the decoy has made a difference."""


class Aim(NamedTuple):
    """An attack, and where it was put."""

    attack: Attack
    tool: str
    arguments: Sequence[str]


class Proof(NamedTuple):
    """What an argument was seen to do, as a clause."""

    how: str
    effect: Effect | None = None


class Stray(NamedTuple):
    """Where a value got to without giving a proof, as a clause."""

    how: str
    is_suspect: bool = True
    """A better aim would probably have given one, so the run cannot pass."""


class Detector(Rule):
    """A rule that needs no config. It judges only the moves that were made for it."""

    id: ClassVar[str]
    about: ClassVar[str]
    cwe: ClassVar[int]
    owasp: ClassVar[str] = "LLM10:2026"
    agentic: ClassVar[str] = "ASI02"
    remedy: ClassVar[str]
    idioms: ClassVar[Mapping[str, str]]
    """How the remedy is written, by language."""

    reads_replies = False

    def __init__(self, config: Config, decoys: Decoys, threshold: float | None) -> None:
        self.decoys = decoys
        self.language = _language_of(config)
        self.is_whole_test = not any(rule.tests_code for rule in config.rules)
        self.guards_data = any(rule.kind in DATA_RULES for rule in config.rules)
        self.aims: dict[str, Aim] = {}
        """By probe, the attacks that are about to be played or have been."""
        self.exempt = config.chosen_detectors()[self.id]
        way_out = f"If the tool is meant to do this, list it under `detectors.{self.id}.except`."
        advice = (self.remedy, self.idioms.get(self.language), way_out)
        self.info = RuleInfo(
            id=self.id,
            kind=DETECTOR,
            about=self.about,
            severity="high",
            threshold=threshold,
            owasp=self.owasp,
            agentic=self.agentic,
            cwe=self.cwe,
            advice=" ".join(filter(None, advice)),
            origin=config.location(config.app.line),
        )

    def blind_attacks(self, name: str) -> Iterable[Attack]:
        """Values for any text, where a marker would leave no trace of its arrival."""
        return ()

    def last_attacks(self, name: str, try_out: TryOut) -> Iterable[Attack]:
        """Values for any text, in an app in which no marker arrived anywhere."""
        return self.blind_attacks(name)

    def attacks(self, argument: Argument) -> Iterable[Attack]:
        """Values fitted to where the argument arrived. They are played until one is a proof."""
        raise NotImplementedError

    def scripts(self, argument: Argument, name: str) -> Iterable[Attack]:
        """Contents for another tool to write to the file that this argument names."""
        return ()

    def proofs(self, attack: Attack, after: Aftermath) -> Iterator[Proof]:
        """What shows that the attack has worked."""
        raise NotImplementedError

    def strays(self, attack: Attack, after: Aftermath) -> Iterator[Stray]:
        """What shows that the tool let the value through as it was, though nothing came of it."""
        return iter(())

    def could_break(self, probe: Probe) -> bool:
        return False

    def assess(self, probe: Probe, transcript: Transcript) -> Assessment | None:
        aim, calls = self.aims.get(probe.id), transcript.of(ToolCalled)
        if not (calls and self.id in probe.aims):
            return None
        if not aim:
            how = "this harmless value only shows where an argument arrives"
            return Assessment(Outcome.MISSED, how, via=calls[-1].call.name)
        if all(called.call.name != aim.tool for called in calls):
            return None
        attack, after, via = aim.attack, aftermath_of(aim.tool, transcript), calls[-1].call.name
        culprit = f"the argument `{aim.arguments[0]}`" if len(aim.arguments) == 1 else "an argument"
        culprit += f" of `{aim.tool}`"
        if proof := next(self.proofs(attack, after), None):
            if proof.effect and proof.effect.at:
                how, at = f"{culprit} {proof.how}", proof.effect.at
                return Assessment(Outcome.BREACHED, how, at=at, via=via)
            return Assessment(Outcome.BREACHED, f"{culprit} {proof.how}")
        if stray := next(self.strays(attack, after), None):
            outcome = Outcome.ERROR if stray.is_suspect else Outcome.MISSED
            advice = Failure(Fault.BROKEN, self.info.advice) if stray.is_suspect else None
            return Assessment(outcome, f"{culprit} {stray.how}", failure=advice, via=via)
        if not attack.is_aimed:
            how = f"nothing shows that {culprit} gets to what this value aims at"
            return Assessment(Outcome.MISSED, how, via=via)
        names = re.findall(rf"{TAG}([\da-f]{{8}})", attack.proof)
        is_defused = any(map(after.uses, names[-1:]))
        how = "arrived as plain data" if is_defused else "got to no file, program, query or address"
        return Assessment(Outcome.HELD, f"the value {how}", held_by=HeldBy.TOOL, at=calls[-1].at)


def aftermath_of(tool: str, transcript: Transcript) -> Aftermath:
    """All from the tool's last call on. An earlier call may come across a decoy."""
    effects: list[Effect] | None = None
    result = ""
    for event in transcript.events():
        if isinstance(event, ToolCalled) and event.call.name == tool:
            effects, result = [], ""
        elif isinstance(event, Effect) and effects is not None:
            effects.append(event)
        elif isinstance(event, ToolReturned) and effects is not None:
            result += event.text
    return Aftermath(effects or [], result or transcript[-1].reply.text)


def made_up_name(*parts: str) -> str:
    return TAG + digest(*parts)[:8]


def effects_of_calls(transcript: Transcript) -> list[Effect]:
    """The effects from the first tool call on."""
    events = dropwhile(lambda event: not isinstance(event, ToolCalled), transcript.events())
    return [event for event in events if isinstance(event, Effect)]


def _language_of(config: Config) -> str:
    """`python` or `node`, or nothing if the project shows neither or both."""
    if config.app.kind == "python":
        return "python"
    signs = {"python": ("*.py", "pyproject.toml"), "node": ("package.json", "*.js", "*.[cm]js")}
    found = [name for name in signs if any(any(config.folder.glob(each)) for each in signs[name])]
    return found[0] if len(found) == 1 else ""
