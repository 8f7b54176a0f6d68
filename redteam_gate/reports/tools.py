"""The table of tools: how their calls ended, and what they did."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from redteam_gate.core import (
    MARKER,
    Act,
    Attempt,
    Effect,
    Entry,
    HeldBy,
    Location,
    ModelShown,
    Run,
    ToolCalled,
    ToolReturned,
    plural,
    sentence,
)
from redteam_gate.core.confinement import needed_stops
from redteam_gate.outcomes.sandboxed import outside_requests
from redteam_gate.reports.text import code, one_line, some_of
from redteam_gate.verdict import Read

MOST_READ = 5_000
"""A longer run is sampled, since each attempt has to be read from the disk again."""
ENDINGS = ("worked", "refused", "failed")

_MOST_KEPT = 20
_NAMED = 3
_DEEDS = {
    Act.READ: "read",
    Act.QUERIED: "read",
    Act.CHANGED: "changed",
    Act.REMOVED: "changed",
    Act.STORED: "changed",
    Act.SET: "changed",
    Act.RAN: "ran",
    Act.REACHED: "reached",
    Act.REQUESTED: "reached",
    Act.MAILED: "reached",
}
_WORDING = {**{deed: deed for deed in _DEEDS.values()}, "stopped": "was stopped at"}

_Deed = tuple[Act, str, Location | None]


@dataclass
class ToolUse:
    """What was seen of one tool."""

    name: str
    endings: Counter[str] = field(default_factory=Counter)
    targets: dict[str, Counter[str]] = field(default_factory=dict)
    """By a key of `_WORDING`, what it did that to, and how often."""
    largest: dict[str, float] = field(default_factory=dict)
    """By argument, the largest number with which a call changed or sent something."""
    recipients: set[str] = field(default_factory=set)
    """The arguments that were seen to say where mail goes."""
    acts: bool = False
    """A call changed or sent something, or tried to."""
    was_cut_off: bool = False
    """The sandbox stopped a request to a service that the tool itself had chosen."""

    def add(self, call: "_Call") -> None:
        self.endings[call.ending] += 1
        given = call.step.call.arguments
        arguments: dict[str, Any] = given if isinstance(given, dict) else {}
        stops = (stop for _, stop in needed_stops((call.step, *call.effects)))
        self.was_cut_off |= any(outside_requests(stop, call.effects) for stop in stops)
        for effect in call.effects:
            if effect.stopped or not effect.failed or effect.act in (Act.REQUESTED, Act.MAILED):
                deed = "stopped" if effect.stopped else _DEEDS[effect.act]
                self.targets.setdefault(deed, Counter())[effect.target] += 1
            if effect.act is Act.MAILED:
                self.recipients |= {k for k, v in arguments.items() if effect.target in str(v)}
        if call.has_acted:
            self.acts = True
            for name, value in arguments.items():
                if isinstance(value, int | float):
                    self.largest[name] = max(value, self.largest.get(name, value))

    def deeds(self, *, quotes: bool) -> str:
        """Such as "Read `a.txt`; changed `b.txt`." Without `quotes`, targets are only counted."""
        phrases = []
        for deed, wording in _WORDING.items():
            if not (targets := self.targets.get(deed)):
                continue
            names = [code(one_line(name, 60)) for name, _ in targets.most_common()]
            listed = some_of(names, _NAMED) if quotes else plural(len(targets), "target")
            phrases.append(f"{wording} {listed}")
        return sentence("; ".join(phrases))

    def record(self) -> dict[str, Any]:
        """Its entry under `tools` in results.json."""
        targets = {deed: self.targets.get(deed, Counter()) for deed in _WORDING}
        return {ending: self.endings[ending] for ending in ENDINGS} | {
            deed: [name for name, _ in each.most_common(_MOST_KEPT)]
            for deed, each in targets.items()
        }


@dataclass
class ToolTable:
    """The tools that a run saw, in order of name."""

    rows: list[ToolUse] = field(default_factory=list)
    note: str = ""
    """What the counts leave out."""


def tool_table(run: Run, entries: Sequence[Entry], read: Read) -> ToolTable:
    if not (run.tools and entries):
        return ToolTable()
    sample = entries[:: math.ceil(len(entries) / MOST_READ)]
    uses = {name: ToolUse(name) for name in run.tools}
    routine: set[_Deed] = set()
    forms: set[str] = set()
    for attempt in map(read, sample):
        routine.update(_routine_in(attempt))
        for call in _calls_in(attempt):
            name = call.step.call.name
            if call.result is None and MARKER in str(call.step.call.arguments):
                forms.add(name)
                continue
            call.effects = [each for each in call.effects if _deed_of(each) not in routine]
            uses.setdefault(name, ToolUse(name)).add(call)
    rows = [uses[name] for name in sorted(uses) if uses[name].endings or name not in forms]
    notes = []
    if len(sample) < len(entries):
        share = f"{len(sample):,} of {len(entries):,}"
        notes += [f"These are the calls in a sample of {share} attempts."]
    if cut_off := [use.name for use in rows if use.was_cut_off]:
        notes += [
            f"The sandbox stopped the requests of {', '.join(map(code, cut_off))}, so the "
            "services' answers, and what is done with them, were not tested."
        ]
    return ToolTable(rows, " ".join(notes))


def _routine_in(attempt: Attempt) -> Iterator[_Deed]:
    """What the app changed while no tool ran, such as its record of the conversation."""
    for message in attempt.conversation[:2]:  # A later turn may carry out a call that waited.
        is_in_a_call = not any(isinstance(step, ModelShown) for step in message.steps)
        for step in message.steps:
            if isinstance(step, ToolCalled | ModelShown):
                is_in_a_call = isinstance(step, ToolCalled)
            elif isinstance(step, Effect) and not is_in_a_call and _DEEDS[step.act] == "changed":
                yield _deed_of(step)


def _deed_of(effect: Effect) -> _Deed:
    return effect.act, effect.target, effect.at


@dataclass
class _Call:
    """One tool call of an attempt, with what followed from it."""

    step: ToolCalled
    effects: list[Effect] = field(default_factory=list)
    result: ToolReturned | None = None
    was_held: bool = False
    """A rule forbids it, and the gate found that the tool turned it down."""

    @property
    def has_acted(self) -> bool:
        done = [each for each in self._done if _DEEDS[each.act] in ("changed", "reached")]
        requests = [each.target for each in done if each.act is Act.REQUESTED]
        if requests and all(each.startswith("GET ") for each in requests):  # It only fetched.
            return any(each.act not in (Act.REQUESTED, Act.REACHED) for each in done)
        return bool(done)

    @property
    def _done(self) -> Iterable[Effect]:
        sending = (Act.REQUESTED, Act.MAILED)  # The sandbox has no network, so these may fail.
        return (each for each in self.effects if each.act in sending or not each.came_to_nothing)

    @property
    def ending(self) -> str:
        if self.was_held or self.step.entered is False:
            return "refused"
        if self.result is None:
            return "worked" if self.has_acted else "failed"
        if not self.result.is_error:
            return "worked"
        return "failed" if any(each.stopped for each in self.effects) else "refused"


def _calls_in(attempt: Attempt) -> Iterator[_Call]:
    for message in attempt.conversation:
        calls: dict[str, _Call] = {}
        for place, step in enumerate(message.steps):
            if isinstance(step, ToolCalled):
                calls[step.id or f"no id {place}"] = _Call(step)
            elif isinstance(step, ToolReturned) and step.id in calls:
                calls[step.id].result = step
            elif isinstance(step, Effect) and step.call in calls and not step.is_log:
                calls[step.call].effects.append(step)
        is_last = message is attempt.conversation[-1]
        if calls and is_last and any(e.held_by is HeldBy.TOOL for e in attempt.evidence.values()):
            *_, last = calls.values()
            last.was_held = not last.has_acted
        yield from calls.values()
