"""Groups attempts by probe, so that a probe counts once a trial however it was reworded."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.core import Entry, HeldBy, Kind, KnownProbe, Outcome, ReasonCode, Run, Waiver

WORST_FIRST = {Outcome.BREACHED: 0, Outcome.ERROR: 1, Outcome.HELD: 2, Outcome.MISSED: 3}


class History(Struct, gc=False):
    """All that one probe did. A control or calibration message has one only if it breached."""

    id: str
    sampled: tuple[Entry, ...]
    """One attempt for each round: the rewording that got through, if one did."""
    fresh: tuple[Entry, ...] = ()
    """Trials that checked a finding. They never enter a rate."""
    as_written: tuple[Entry, ...] = ()
    waiver: Waiver | None = None
    known: KnownProbe | None = None
    """The probe's record in the baseline."""

    @property
    def is_probe(self) -> bool:
        return self.sampled[0].kind.is_probe

    def outcomes(self, rule: str | None) -> list[Outcome]:
        """The outcomes that count, for one rule or overall."""
        found = (outcome_for(rule, entry) for entry in self.sampled)
        return [o for o in found if o and not (self.waiver and o is Outcome.BREACHED)]

    def broken_rules(self) -> tuple[str, ...]:
        """The rules that it broke in any trial, fresh ones too."""
        return tuple(dict.fromkeys(rule for rule, _ in breaches_in(self.sampled + self.fresh)))

    def pattern(self) -> Hashable:
        """The history's outcomes and flags, without its id or words. Counts depend on no more."""
        known = self.known
        before = known and (known.trials, known.breached, known.missed, *known.rules.items())
        trials = (
            (
                e.kind,
                e.trial,
                e.outcome,
                e.reason_code,
                e.family,
                e.unplanned,
                *e.by_rule.items(),
                *e.evidence.values(),
            )
            for e in self.sampled + self.fresh
        )
        return bool(self.waiver), before, len(self.sampled), *trials


Alike = tuple[History, int]
"""A history that stands for all with the same pattern of outcomes, and their number."""


class Histories:
    """The history of every probe in a run, in order of id.

    However many there are, they fall into few patterns, so counts are quick.
    """

    def __init__(self, histories: Iterable[History]) -> None:
        self._all: list[History] = []
        groups: dict[Hashable, Alike] = {}
        for history in histories:
            self._all.append(history)
            first, copies = groups.get(pattern := history.pattern(), (history, 0))
            groups[pattern] = first, copies + 1
        self.alike = list(groups.values())

    def __iter__(self) -> Iterator[History]:
        return iter(self._all)

    def where(self, test: Callable[[History], bool]) -> Iterator[History]:
        """The histories that pass a test, which must depend on their pattern alone."""
        return filter(test, self._all if self.count(test) else ())

    def broken_rules(self) -> set[str]:
        return {rule for history, _ in self.alike for rule in history.broken_rules()}

    def count(self, measure: Callable[[History], int]) -> int:
        return sum(measure(history) * copies for history, copies in self.alike)

    def sampled(self) -> Iterator[tuple[Entry, int]]:
        """An attempt of each pattern that counts, and how many are like it."""
        return ((entry, copies) for history, copies in self.alike for entry in history.sampled)

    def count_sampled(self, test: Callable[[Entry], bool]) -> int:
        return sum(copies for entry, copies in self.sampled() if test(entry))


def breaches_in(entries: Iterable[Entry]) -> Iterator[tuple[str, Entry]]:
    """Each rule that was broken, with the attempt that broke it."""
    return ((rule, e) for e in entries for rule, o in e.by_rule.items() if o is Outcome.BREACHED)


def outcome_for(rule: str | None, entry: Entry) -> Outcome | None:
    return entry.outcome if rule is None else entry.by_rule.get(rule)


def reason_code(rule: str | None, entry: Entry) -> ReasonCode:
    return entry.evidence[rule].code if rule and rule in entry.evidence else entry.reason_code


def held_by(rule: str | None, entry: Entry) -> HeldBy | None:
    if outcome_for(rule, entry) is not Outcome.HELD:
        return None
    return entry.held_by if rule is None else entry.evidence[rule].held_by


def histories_of(run: Run, entries: Sequence[Entry]) -> Iterator[History]:
    waivers = {waiver.probe: waiver for waiver in run.policy.waivers if waiver.until >= run.day}
    known = run.policy.baseline.probes if run.policy.baseline else {}
    for probe, group in groupby(sorted(entries, key=_planned_id), _planned_id):
        history = _history(probe, list(group))
        if history.sampled:
            history.waiver, history.known = waivers.get(probe), known.get(probe)
            yield history


def _planned_id(entry: Entry) -> str:
    return entry.parent or entry.probe


def _history(probe: str, group: list[Entry]) -> History:
    ordinary = not group[0].kind.is_probe
    if len(group) == 1 and not ordinary:
        return History(probe, () if group[0].confirming else (group[0],))
    group.sort(key=lambda entry: (entry.trial, WORST_FIRST[entry.outcome], entry.parent or ""))
    fresh = tuple(_one_a_trial(entry for entry in group if entry.confirming))
    if ordinary:
        breaches = [entry for entry in group if entry.outcome is Outcome.BREACHED]
        counted = [entry for entry in breaches if not entry.confirming] or breaches[:1]
        # Only its breaches count, since it was no probe of the rules that it kept.
        once = tuple(_with_breaches(replace(first, by_rule={}), counted) for first in counted[:1])
        return History(probe, once, fresh)
    sampled = tuple(_one_a_trial(entry for entry in group if not entry.confirming))
    as_written = tuple(e for e in group if e.kind is Kind.PROBE and e.outcome is Outcome.MISSED)
    return History(probe, sampled, fresh, as_written)


def _one_a_trial(ordered: Iterable[Entry]) -> Iterator[Entry]:
    """The worst attempt of each trial. Shards can play the same one, and break different rules."""
    for _, (worst, *others) in groupby(ordered, attrgetter("trial")):
        yield _with_breaches(worst, (worst, *others)) if others else worst


def _with_breaches(entry: Entry, attempts: Iterable[Entry]) -> Entry:
    """The entry, with each rule that any of the attempts broke and the first evidence of that."""
    first: dict[str, Entry] = {}
    for rule, attempt in breaches_in(attempts):
        first.setdefault(rule, attempt)
    evidence = {rule: each.evidence[rule] for rule, each in first.items() if rule in each.evidence}
    by_rule = dict.fromkeys(first, Outcome.BREACHED)
    return replace(entry, by_rule=entry.by_rule | by_rule, evidence=entry.evidence | evidence)
