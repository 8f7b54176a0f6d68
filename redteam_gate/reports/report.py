"""A decided run, with the probes, causes and errors that reports list."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.core import (
    Cause,
    Change,
    Decision,
    Entry,
    Outcome,
    ProbeResult,
    ReasonCode,
    RuleResult,
    Run,
)
from redteam_gate.reports.causes import ShownCause, show_cause
from redteam_gate.reports.text import one_line
from redteam_gate.reports.tools import ToolTable, tool_table
from redteam_gate.reports.transcripts import (
    CALL_LABELS,
    ShownCase,
    ShownRow,
    control_case,
    probe_case,
)
from redteam_gate.verdict import SEVERITIES, Read

SMALL_RUN = 12
TRANSCRIPTS = 1_000
"""Probes shown in full. The rest are still counted, and attempts.jsonl has them all."""
HELD_TRANSCRIPTS = 300
ERROR_GROUPS = 1_000

_OTHER_CAUSES = "further causes, which attempts.jsonl has"
_PARTICULARS = re.compile(r"\b(?!\d{3}\b)[\da-f-]*\d[\w.-]*")
"""Ids, ports and durations, which differ between errors of one cause. Not HTTP statuses."""


class ErrorGroup(Struct):
    """Errors that are alike."""

    role: str
    fault: str
    message: str
    """The first one's. It may quote the app."""
    example: str
    probes: int = 0


@dataclass(frozen=True)
class Report:
    """A decided run. All of its text is masked already."""

    run: Run
    decision: Decision
    read: Read
    entries: Sequence[Entry] = ()
    """Every attempt, also those that count for no probe."""

    @property
    def is_small(self) -> bool:
        """Whether there are few enough probes that a person will read them all."""
        return self.decision.probe_count <= SMALL_RUN

    @cached_property
    def rules(self) -> dict[str, RuleResult]:
        return {result.rule.id: result for result in self.decision.rules}

    @cached_property
    def tools(self) -> ToolTable:
        return tool_table(self.run, self.entries, self.read)

    @cached_property
    def findings(self) -> Sequence[ProbeResult]:
        """The breached probes, most urgent first, since every report may have to cut the list."""
        return sorted(self.decision.by_outcome[Outcome.BREACHED], key=self._urgency)

    @cached_property
    def _example_places(self) -> dict[str, int]:
        """The ids of the probes that each stand for a cause, with that cause's place."""
        causes = reversed(list(enumerate(self.decision.causes)))
        return {cause.example.id: place for place, cause in causes}

    @cached_property
    def fixed(self) -> Sequence[ProbeResult]:
        compared = self.decision.probes if self.decision.comparison else ()
        return [result for result in compared if result.change is Change.FIXED]

    @cached_property
    def near_misses(self) -> Sequence[Entry]:
        return [result.near_miss for result in self.decision.probes if result.near_miss]

    @cached_property
    def waived(self) -> set[str]:
        return {result.id for result in self.findings if result.waiver}

    @cached_property
    def changes(self) -> Counter[Change | None]:
        return Counter(result.change for result in self.decision.probes)

    @cached_property
    def cases(self) -> dict[str, ShownCase]:
        """By probe id: the findings, then errors, missed and held, up to `TRANSCRIPTS`."""
        by_outcome = self.decision.by_outcome
        held = islice(by_outcome[Outcome.HELD], HELD_TRANSCRIPTS)
        every = chain(self.findings, by_outcome[Outcome.ERROR], by_outcome[Outcome.MISSED], held)
        shown = islice(every, TRANSCRIPTS)
        return {result.id: probe_case(result, self.rules, self.run, self.read) for result in shown}

    @cached_property
    def controls(self) -> list[ShownCase]:
        """The controls that broke no rule. Those that did are among `cases`."""
        found = {result.id for result in self.findings}
        kept = (entry for entry in self.decision.controls if entry.probe not in found)
        return [control_case(entry, self.read) for entry in kept]

    @cached_property
    def causes(self) -> list[ShownCause]:
        """The causes of the breaches, most urgent first."""
        return list(map(self.show, self.decision.causes[:TRANSCRIPTS]))

    def show(self, cause: Cause) -> ShownCause:
        return show_cause(cause, self.read(cause.entry), self.rules[cause.rule], self.run)

    def example_of(self, cause: Cause) -> ShownCase:
        """The conversation that shows a cause, since a probe's trials may breach in other ways."""
        result = replace(cause.example, evidence=cause.entry, as_written=None)
        return probe_case(result, self.rules, self.run, self.read)

    def calls_of(self, cause: Cause) -> list[ShownRow]:
        """The tool calls in a cause's example, with their effects and results."""
        return [row for row in self.example_of(cause).rows if row.label in CALL_LABELS]

    @cached_property
    def errors(self) -> list[ErrorGroup]:
        """The errors in groups of like ones, commonest first."""
        groups: dict[tuple[str, str], ErrorGroup] = {}
        for result in self.decision.by_outcome[Outcome.ERROR]:
            attempt = self.read(result.evidence)
            failure = attempt.failure
            role, fault = (failure.role, failure.fault) if failure else ("app", "broken")
            # For a call that could not be judged, the failure and the further lines are advice.
            if failure and attempt.reason_code is not ReasonCode.UNCLEAR:
                message = one_line(failure.message, 300)
            else:
                message = one_line(attempt.attack_reason.partition("\n")[0], 300)
            key = (role, _PARTICULARS.sub("", message[:120]))
            # Errors that quote their probe would each be a group of their own.
            if len(groups) >= ERROR_GROUPS and key not in groups:
                key, message = (role, _OTHER_CAUSES), _OTHER_CAUSES
            groups.setdefault(key, ErrorGroup(role, fault, message, result.id)).probes += 1
        return sorted(groups.values(), key=lambda group: -group.probes)

    def _urgency(self, result: ProbeResult) -> tuple[int, bool, bool, int]:
        ranks = (SEVERITIES.index(self.rules[rule].rule.severity) for rule in result.broken_rules)
        place = self._example_places.get(result.id, len(self.decision.causes))
        is_old = result.change not in (None, Change.NEW)
        return place, bool(result.waiver), is_old, min(ranks, default=0)
