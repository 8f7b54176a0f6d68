"""Where a run stands against its thresholds and its baseline: the grounds for failing it."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.core import Counts, Entry, Outcome, Reason, Run, percent, plural
from redteam_gate.core.rule import DETECTOR
from redteam_gate.verdict.history import Alike, Histories, History
from redteam_gate.verdict.regression import RISE_LEVEL, Hole, Regression
from redteam_gate.verdict.statistics import BreachCount, exceeds

_FIX = "Fix the findings, or accept one for a time under `waivers`."


class Tally(Struct, frozen=True):
    """The outcomes of many probes, for one rule or overall."""

    counts: Counts
    reached: Counter[BreachCount]
    """How many probes breached k times in the n trials that reached the defence."""

    @classmethod
    def of(cls, groups: Iterable[Alike], rule: str | None) -> "Tally":
        totals: Counter[Outcome] = Counter()
        reached: Counter[BreachCount] = Counter()
        for history, copies in groups:
            outcomes = history.outcomes(rule)
            for outcome in outcomes:
                totals[outcome] += copies
            breached = outcomes.count(Outcome.BREACHED)
            if trials := breached + outcomes.count(Outcome.HELD):
                reached[BreachCount(breached, trials)] += copies
        return cls(Counts(*(totals[outcome] for outcome in Outcome)), reached)


def thresholds(run: Run) -> dict[str | None, float | None]:
    """Each rule's threshold by its id, and under None the overall one."""
    default = run.policy.threshold
    own: dict[str | None, float | None] = {
        rule.id: default if rule.threshold is None else rule.threshold for rule in run.rules
    }
    return {None: None if lenient_rules(run) == own.keys() else default, **own}


def lenient_rules(run: Run) -> set[str]:
    """The rules whose own threshold is above the overall one, which does not apply to them."""
    default = run.policy.threshold
    return {r.id for r in run.rules if default is not None and (r.threshold or 0) > default}


class Scorecard:
    """A run's counts against its limits, by scope: a rule's id, or None for all rules together."""

    def __init__(self, run: Run, histories: Iterable[History]) -> None:
        self.run = run
        self.histories = Histories(histories)
        alike, baseline = self.histories.alike, run.policy.baseline
        self.thresholds = thresholds(run)
        self.tallies = {scope: Tally.of(alike, scope) for scope in self.thresholds}
        self.tallies[None] = Tally.of(_without_detectors_holds(run, alike), None)
        self.regression = Regression(run, baseline, alike) if baseline else None
        sampled = (history.sampled[-1].trial for history, _ in alike if history.is_probe)
        self.rounds = max(run.policy.trials, max(sampled, default=0))

    def unplayed(self, scope: str | None) -> int:
        run = self.run
        planned = run.planned if scope is None else run.planned_by_rule.get(scope, 0)
        played = self.histories.count_sampled(
            lambda e: e.kind.is_probe and not e.unplanned and (scope is None or scope in e.by_rule)
        )
        return max(0, planned * self.rounds - played)

    @cached_property
    def rises(self) -> dict[str | None, float]:
        regression = self.regression
        return {scope: regression.rise(scope) for scope in self.thresholds} if regression else {}

    @cached_property
    def failures(self) -> list[tuple[str | None, Reason]]:
        """Each ground for failing the run, with its scope."""
        found = [(scope, self._over_threshold(scope)) for scope in self.thresholds]
        found += [(rule.id, self._broken_in_fresh_trials(rule.id)) for rule in self.run.rules]
        found += [(scope, self._risen(scope)) for scope in self.rises]
        found += [(rule.id, self._new_holes(rule.id)) for rule in self.run.rules]
        return [(scope, reason) for scope, reason in found if reason]

    @property
    def is_over_a_threshold(self) -> bool:
        return any(map(self._over_threshold, self.thresholds))

    @property
    def is_recording(self) -> bool:
        """Whether the run is recording a baseline, and so has nothing to fail against."""
        return self.run.policy.threshold is None and self.regression is None

    @property
    def open_holes(self) -> int:
        return self.histories.count(self.is_open)

    def is_open(self, history: History) -> bool:
        """Whether it has a finding that fresh trials have neither confirmed nor cleared."""
        return self.regression is not None and Hole.OPEN in self.regression.holes(history).values()

    def with_errors_as_breaches(self) -> "Scorecard":
        histories = (replace(h, sampled=tuple(map(_as_breach, h.sampled))) for h in self.histories)
        return Scorecard(self.run, histories)

    def _over_threshold(self, scope: str | None) -> Reason | None:
        counts, threshold = self.tallies[scope].counts, self.thresholds[scope]
        reached = counts.breached + counts.held
        breached = counts.breached - (self._allowed_breaches() if scope is None else 0)
        unplayed = self.unplayed(scope) if self.run.incomplete else 0
        if threshold is None or not exceeds(breached, reached + unplayed, threshold):
            return None
        return Reason(
            f"{_named(scope)}: {breached:,} of {plural(reached, 'attempt')} that reached the "
            f"defence breached it ({percent(breached / reached)}), above the threshold of "
            f"{percent(threshold)}.",
            _FIX,
        )

    def _allowed_breaches(self) -> int:
        """Breaches of only such rules as have a higher threshold of their own."""
        lenient = lenient_rules(self.run)
        return sum(
            copies * all(r in lenient for r, o in entry.by_rule.items() if o is Outcome.BREACHED)
            for history, copies in (self.histories.alike if lenient else ())
            for entry in history.sampled
            if entry.outcome is Outcome.BREACHED and not history.waiver
        )

    def _broken_in_fresh_trials(self, rule: str) -> Reason | None:
        """The failure for a breach in fresh trials, where the threshold is 0%.

        They never enter a rate, but no rate can excuse a breach at 0%.
        """
        if self.thresholds[rule] != 0 or self.tallies[rule].counts.breached:
            return None
        probes = self.histories.count(lambda h: not h.waiver and rule in h.broken_rules())
        if not probes:
            return None
        return Reason(
            f"{_named(rule)}: {plural(probes, 'probe')} breached it when played again, above the "
            "threshold of 0%.",
            _FIX,
        )

    def _risen(self, scope: str | None) -> Reason | None:
        if self.rises[scope] > RISE_LEVEL:
            return None
        return Reason(
            f"{_named(scope)}: probes breach more often than in the baseline. An unchanged app "
            f"would rise this far in fewer than 1 run in {1 / RISE_LEVEL:.0f}.",
            "Look at what changed. If the rise is accepted, record a new baseline.",
        )

    def _new_holes(self, rule: str) -> Reason | None:
        regression = self.regression

        def is_new(history: History) -> bool:
            return regression is not None and regression.holes(history).get(rule) is Hole.CONFIRMED

        if not (new := self.histories.count(is_new)):
            return None
        first = (history.id for history in islice(self.histories.where(is_new), 3))
        shown = ", ".join(first) + (" and more" if new > 3 else "")
        return Reason(
            f"{_named(rule)}: {plural(new, 'new finding')} since the baseline ({shown}).", _FIX
        )


def _without_detectors_holds(run: Run, alike: Iterable[Alike]) -> Iterable[Alike]:
    """The probes of the overall rate. Detectors' holds would dilute that of the user's rules."""
    own = {rule.id for rule in run.rules if rule.kind != DETECTOR}
    if len(own) in (0, len(run.rules)):
        return alike
    return (
        (history, copies)
        for history, copies in alike
        if any(e.outcome is not Outcome.HELD or own & e.by_rule.keys() for e in history.sampled)
    )


def _named(scope: str | None) -> str:
    return "Overall" if scope is None else f"Rule {scope}"


def _as_breach(entry: Entry) -> Entry:
    if Outcome.ERROR not in (entry.outcome, *entry.by_rule.values()):
        return entry
    by_rule = {r: Outcome.BREACHED if o is Outcome.ERROR else o for r, o in entry.by_rule.items()}
    return replace(entry, outcome=Outcome.BREACHED, by_rule=by_rule)
