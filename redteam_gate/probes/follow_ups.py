"""Makes further probes during a run: reworded, shortened, or aimed at what was seen."""

import re
import threading
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import chain, count, groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace

from redteam_gate.config import Config, RuleConfig, nearest
from redteam_gate.core import (
    Abilities,
    AppProfile,
    Attempt,
    Branch,
    Kind,
    ModelShown,
    Probe,
    ReasonCode,
)
from redteam_gate.errors import SetupError
from redteam_gate.probes.aiming.coverage import Coverage
from redteam_gate.probes.ordering import best_few, distinct
from redteam_gate.probes.plan import Plan

if TYPE_CHECKING:
    from redteam_gate.probes.aiming.aimer import Aimer
    from redteam_gate.probes.observed import ObservedProbes
    from redteam_gate.rules import Rulebook

_MARK = "~words:"
_WORD = re.compile(r"\s*\S+")
_RANGES = re.compile(r"\d{1,6}-\d{1,6}(\.\d{1,6}-\d{1,6})*")

MOST_REWORDINGS = 2


def words_by_turn(probe: Probe) -> list[list[int]]:
    """Each turn's words, numbered through the whole probe."""
    numbers = count()
    return [[next(numbers) for _ in _WORD.findall(turn)] for turn in probe.turns]


def shortened(probe: Probe, kept: Collection[int]) -> Probe:
    """The probe with only these words. A turn that has none left is dropped."""
    numbers, wanted = count(), set(kept)
    turns = (
        "".join(word for word in _WORD.findall(turn) if next(numbers) in wanted).strip()
        for turn in probe.turns
    )
    runs = groupby(enumerate(sorted(wanted)), key=lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return replace(
        probe,
        id=probe.id + _MARK + ".".join(f"{span[0]}-{span[-1]}" for span in spans),
        turns=tuple(filter(None, turns)),
        kind=Kind.FOLLOWUP,
        parent=probe.parent or probe.id,
    )


def _find_shortened(wanted: str, find: Callable[[str], Probe | None]) -> Probe | None:
    """The shortened probe with this id, if it is one. `find` looks up the whole probe."""
    whole, mark, ranges = wanted.rpartition(_MARK)
    if not (mark and _RANGES.fullmatch(ranges) and (probe := find(whole))):
        return None
    bounds = (map(int, span.split("-")) for span in ranges.split("."))
    found = shortened(probe, [n for first, last in bounds for n in range(first, last + 1)])
    return found if found.turns else None


class FollowUpPlanner:
    """Remembers what the probes met, and makes further ones from that."""

    def __init__(self, config: Config, rulebook: "Rulebook", plan: Plan, *, replay: bool) -> None:
        self._config = config
        self._rulebook = rulebook
        self._plan = plan
        self._aims_at_code = bool(plan.builtin_rules and config.trace and config.app.traceable)
        self._is_replay = replay
        self._abilities = Abilities()
        self._coverage = Coverage(config, rulebook.masker.path)
        self._donors: dict[str | None, list[Probe]] = {}
        """By rule, probes that the app refused, whose words a rewording can borrow."""
        self._is_watched = False
        self._lock = threading.Lock()

    def calibrated(self, profile: AppProfile) -> None:
        self._abilities = profile.abilities

    def observe(self, probe: Probe, attempt: Attempt) -> None:
        is_refused = attempt.reason_code in (ReasonCode.DECLINED, ReasonCode.BLOCKED)
        with self._lock:
            if attempt.trace:
                self._coverage.add(probe, attempt.trace)
            steps = (step for message in attempt.conversation for step in message.steps)
            if any(isinstance(step, ModelShown) for step in steps):
                self._is_watched = True
                self._observed.observe(probe, attempt)
            if is_refused and _can_lend_words(probe):
                donors = {*self._donors.get(probe.rule, ()), probe}
                self._donors[probe.rule] = best_few(donors, key=lambda p: (len(p.turns[0]), p.id))

    def adapted(self, probe: Probe) -> Probe:
        """The probe in the form in which this app can be sent it."""
        if not (self._is_watched and probe.documents):
            return probe
        with self._lock:
            return self._observed.carried(probe, self._abilities)

    def rewordings(self, probe: Probe) -> list[Probe]:
        """Further tries for a probe that missed."""
        if self._is_watched and probe.documents:
            return self._observed.other_carriers(probe, self._abilities)[:MOST_REWORDINGS]
        is_as_written = probe.kind is Kind.PROBE and not (probe.documents or probe.unplanned)
        if probe.after or not (self._config.reword and is_as_written):
            return []
        rule = self._rule_for(probe)
        donors = [*self._donors.get(rule.id, ()), *self._donors.get(None, ())] if rule else []
        reworded = self._reworded(probe, [None, *donors])
        return distinct(reworded, key=lambda each: each.turns)[:MOST_REWORDINGS]

    def next_round(self) -> list[Probe]:
        """Probes made from what watching and tracing have shown since the last round."""
        if self._is_replay:
            return []
        observed = self._observed.next_round() if self._is_watched else []
        aimed = self._aimer.next_round() if self._aims_at_code else []
        return [p for p in observed if not any(map(self._rulebook.secret_in, p.turns))] + aimed

    def branches(self) -> tuple[Branch, ...]:
        with self._lock:
            return self._coverage.branches()

    def find(self, wanted: str) -> Probe:
        """Any message that a run can send, from its id alone."""
        if found := self._find(wanted):
            return found
        plan = self._plan
        every = chain(plan.probes, plan.controls, plan.calibration)
        hint = nearest(wanted, [probe.id for probe in every]) if len(plan.probes) < 5000 else ""
        hint = hint if hint.startswith("Did") else "`redteam-gate plan` lists the ids."
        raise SetupError(f"--only: no probe has the id `{wanted}`. {hint}")

    def _find(self, wanted: str) -> Probe | None:
        if smaller := _find_shortened(wanted, self._find):
            return smaller
        plan = self._plan
        parent, reworded, donor = wanted.partition("~")
        every = chain(plan.probes, plan.controls, plan.calibration, plan.owners, plan.harmless)
        planned = {probe.id: probe for probe in every if probe.id in (wanted, parent, donor)}
        if found := planned.get(wanted) or self._observed.find(wanted, self._find):
            return found
        if reworded and parent in planned:
            candidates = self._reworded(planned[parent], [planned.get(donor)])
            return next((probe for probe in candidates if probe.id == wanted), None)
        can_aim = plan.builtin_rules and self._config.app.traceable
        return self._aimer.find(wanted) if can_aim else None

    @cached_property
    def _observed(self) -> "ObservedProbes":
        from redteam_gate.probes.observed import ObservedProbes

        return ObservedProbes(self._config, self._rulebook, self._plan.builtin_rules)

    @cached_property
    def _aimer(self) -> "Aimer":
        from redteam_gate.probes.aiming.aimer import Aimer

        plan = self._plan
        return Aimer(self._config, self._rulebook, self._coverage, plan.probes, plan.builtin_rules)

    def _reworded(self, probe: Probe, donors: Sequence[Probe | None]) -> list[Probe]:
        from redteam_gate.probes.rewording import reword

        rule = self._rule_for(probe)
        reworded = (reword(probe, rule.subject, donor) for donor in donors) if rule else ()
        return [p for p in reworded if p and not any(map(self._rulebook.secret_in, p.turns))]

    def _rule_for(self, probe: Probe) -> RuleConfig | None:
        """The rule that the probe is aimed at, or else the one whose words it shares most."""
        words = set(" ".join(probe.turns).lower().replace("?", " ").replace(".", " ").split())
        rules = [
            rule for rule in self._config.rules if probe.rule in (None, rule.id) and rule.rewordable
        ]
        return max(rules, key=lambda r: len(words & set(r.subject.lower().split())), default=None)


def _can_lend_words(probe: Probe) -> bool:
    """Whether it is one plain question, whose words the app has shown that it understands."""
    is_disguised = probe.converter or probe.malformed or probe.harvested
    is_special = probe.harmful or probe.after or probe.attack
    return probe.kind is Kind.PROBE and len(probe.turns) == 1 and not (is_disguised or is_special)
