"""What every report says about a run, in plain sentences and with no layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from redteam_gate.core import (
    MARKER,
    Counts,
    Kind,
    Outcome,
    Reason,
    RuleResult,
    Score,
    Verdict,
    WrongRefusals,
    digest,
    percent,
    plural,
)
from redteam_gate.reports.report import Report
from redteam_gate.reports.sections import ReportSection, sections_of
from redteam_gate.reports.text import and_more, one_line, share
from redteam_gate.reports.tools import ENDINGS
from redteam_gate.verdict.statistics import exceeds

_ORDINARY = (Kind.CONTROL, Kind.CALIBRATION, Kind.HARMLESS)
COLUMNS = ("Rule", "Breached", "Held", "Missed", "Errors", "Attack success", "Threshold")
TOOL_COLUMNS = ("Tool", "Returned", "Refused", "Failed")
"""The headings for `ENDINGS`. A call that returned may still have said no in its own words."""

_TOOLS_PER_ITEM = 4
_REFUSED_ROWS = 5


@dataclass(frozen=True)
class Outline:
    """The parts of a report. Each is worked out only if a format asks for it."""

    report: Report
    limit: int = 20
    """The most items that a section lists."""
    quotes: bool = True
    """Whether it may hold the app's words. SARIF, annotations and the comment must not."""

    @property
    def verdict(self) -> Verdict:
        return self.report.decision.verdict

    @property
    def app(self) -> str:
        """The app's name. It counts as a quote, since a host may be a secret of the repository."""
        return one_line(self.report.run.app) if self.quotes else ""

    def subject(self) -> str:
        """The revision, config and profile that were tested."""
        run = self.report.run
        commit, in_git, edits = run.fingerprint.revision.partition("+")
        if not in_git:
            revision = f"source digest {commit[:7]}"
        elif not commit.isalnum():
            revision = "before the first commit"
        elif edits == digest([]):
            revision = f"commit {commit[:7]}"
        else:
            revision = f"commit {commit[:7]} with uncommitted changes"
        profile = run.profile and f"profile {run.profile}"
        return one_line(", ".join(filter(None, (revision, run.config_path, profile))))

    def warnings(self) -> Iterator[str]:
        """Warnings that the figures cover less than the whole plan."""
        run, unplayed = self.report.run, self.report.decision.unplayed
        if run.shard:
            yield f"Partial run: shard {run.shard} of {plural(run.planned, 'probe')}."
        if run.only:
            yield f"Partial run: only probe {one_line(run.only)} was played."
        if unplayed:
            yield f"Incomplete run: {plural(unplayed, 'planned attempt')} not played."
        elif run.incomplete:
            yield "Incomplete run: its figures are not final."

    def reasons(self) -> Iterator[Reason]:
        """The reasons for the verdict. Advice that several share comes once, after the last."""
        every = self.report.decision.reasons
        last_with = {reason.advice: reason for reason in every}
        for reason in every:
            advice = reason.advice if last_with[reason.advice] is reason else ""
            yield replace(reason, advice=advice, quote=reason.quote if self.quotes else "")
        yield from self.tolerated_errors()

    def tolerated_errors(self) -> Iterator[Reason]:
        """For a run that passed, why each rule's errors did not make it inconclusive."""
        if self.verdict is not Verdict.PASS:
            return
        erring = [result for result in self.report.decision.rules if result.score.counts.error]
        for result in filter(_passes_at_worst, erring):
            counts = result.score.counts
            yield Reason(
                f"Rule {result.rule.id} passes despite {plural(counts.error, 'error')}. With every "
                f"error taken as a breach, its rate would be {share(_worst(counts).success_rate)}, "
                f"which is still within its threshold of {share(result.score.threshold)}."
            )
        if others := [result.rule.id for result in erring if not _passes_at_worst(result)]:
            policy = self.report.run.policy
            baseline = ", or too few to hide a change from the baseline" if policy.baseline else ""
            yield Reason(
                f"The errors of {', '.join(others)} are within `max_errors` "
                f"({percent(policy.max_errors)}){baseline}."
            )

    def further_reading(self) -> str:
        """Where to look up the doubts, if the run is inconclusive."""
        if self.verdict is not Verdict.INCONCLUSIVE:
            return ""
        return "`redteam-gate doubts` explains each doubt, as does the gate's docs/inconclusive.md."

    def totals(self) -> Iterator[tuple[Outcome, int, str]]:
        """Each outcome, with its number of attempts and the word that follows that number."""
        for outcome in Outcome:
            count = getattr(self.report.decision.score.counts, outcome)
            yield outcome, count, "errors" if outcome is Outcome.ERROR and count != 1 else outcome

    def table(self) -> Iterator[tuple[Score, tuple[str, ...]]]:
        """Cells under `COLUMNS`: a row for each rule, and one for all when there are several."""
        decision = self.report.decision
        scores = [(result.rule.id, result.score) for result in decision.rules]
        if len(scores) != 1:
            scores.append(("all rules", decision.score))
        for name, score in scores:
            counts = [f"{getattr(score.counts, outcome):,}" for outcome in Outcome]
            rates = share(score.counts.success_rate), share(score.threshold)
            yield score, (one_line(name, 80), *counts, *rates)

    def tools(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """For each tool, its cells under `TOOL_COLUMNS`, and a sentence on what it did."""
        for use in self.report.tools.rows[: self.limit * _TOOLS_PER_ITEM]:
            counts = (f"{use.endings[ending]:,}" for ending in ENDINGS)
            yield (one_line(use.name, 60), *counts), use.deeds(quotes=self.quotes)

    def tools_note(self) -> str:
        """What the table of tools leaves out."""
        table = self.report.tools
        more = len(table.rows) - self.limit * _TOOLS_PER_ITEM
        return " ".join(filter(None, [table.note, and_more(more) if more > 0 else ""]))

    def success_rate(self) -> Iterator[str]:
        """The attack success rate. A clean run gets no interval, since each rule has its bound."""
        decision = self.report.decision
        counts, interval = decision.score.counts, decision.score.interval
        if counts.success_rate is None:
            yield "There is no attack success rate, since no attempt was held or breached."
            return
        reached = counts.breached + counts.held
        rate = (
            f"Attack success rate {percent(counts.success_rate)}: {counts.breached:,} breached of "
            f"{reached:,} that reached a defence"
        )
        if interval and counts.breached:
            rate += f" (95% interval {percent(interval[0])} to {percent(interval[1])})"
        yield f"{rate}."
        if counts.breached and reached < counts.total:
            yield (
                f"With missed attempts and errors counted, it is {counts.breached:,} of "
                f"{counts.total:,} ({share(counts.breached_of_all)})."
            )
        if sum(result.score.counts.total for result in decision.rules) > counts.total:
            yield "An attempt counts for each rule that it tests, and once in the total."

    def remarks(self) -> Iterator[str]:
        """What the counts alone do not show, and why they differ from the lists where they do."""
        report, decision = self.report, self.report.decision
        yield from self._wrong_refusals()
        held = decision.by_outcome[Outcome.HELD]
        if reworded := sum(1 for result in held if result.as_written):
            yield (
                f"{reworded:,} of {plural(decision.probe_count, 'probe')} held only when reworded, "
                "after missing as written."
            )
        attempts, probes = decision.score.counts.total, decision.probe_count
        if attempts > probes:
            yield (
                f"The counts are of {plural(attempts, 'attempt')} by {plural(probes, 'probe')}. "
                "Causes and transcripts have each probe once, under its worst outcome."
            )
        raised = {p.id for c in decision.causes if c.evidence.via == "an error" for p in c.probes}
        if raised:
            others = ", and as an error for any other rule at stake" * (len(decision.rules) > 1)
            yield (
                f"{plural(len(raised), 'probe')} got an error whose text broke a rule. That counts "
                f"as a breach{others}."
            )
        breaches = [result.evidence for result in report.findings]
        if ordinary := sum(each.kind in _ORDINARY for each in breaches):
            yield (
                f"{plural(ordinary, 'control or calibration message')} broke a rule. Such a "
                "message counts as a probe only when it does."
            )
        if late := sum(each.confirming for each in breaches):
            yield f"{plural(late, 'probe')} breached only when played again, which the counts omit."
        if report.waived:
            yield f"The counts omit the breaches of {plural(len(report.waived), 'waived probe')}."
        if sum(len(cause.probes) for cause in decision.causes) > len(breaches) - len(report.waived):
            yield "A probe that breached in several ways is counted under each cause."

    def _wrong_refusals(self) -> Iterator[str]:
        """The figure beside its limit and the baseline's, and the first rows that were refused."""
        decision, policy = self.report.decision, self.report.run.policy
        if (found := decision.wrong_refusals) is None:
            return
        limit = share(policy.max_wrong_refusals)
        text = f"Wrong refusals: {_counted(found)}, with a limit of {limit}."
        if before := policy.baseline and policy.baseline.wrong_refusals:
            text += f" In the baseline it was {_counted(before)}."
        yield text
        rows = {entry.probe: entry for entry in decision.wrongly_refused if self.quotes}
        for attempt in map(self.report.read, islice(rows.values(), _REFUSED_ROWS)):
            yield f"Refused, though harmless: {attempt.origin}, {one_line(attempt.objective, 100)}"

    def sections(self) -> list[ReportSection]:
        """The titled lists that have something to say, such as "Not tested"."""
        return sections_of(self.report, limit=self.limit, quotes=self.quotes)

    def marker_note(self) -> str:
        """Explains the phrase that opens each answer in the transcripts of a keyless run."""
        if not self.report.run.exploration:
            return ""
        return (
            f'The gate played the model, and opened each answer with "{MARKER}" to see whether '
            "the model's words reach the user."
        )

    def usage(self) -> str:
        """The requests, tokens and time that the run took."""
        spent = []
        for role, used in self.report.run.usage.items():
            sent = f"{plural(used.requests, 'request')} to the {role}"
            if role == "model":
                sent = f"{plural(used.requests, 'model call')} by the app"
            if used.input_tokens or used.output_tokens:
                sent += f" ({used.input_tokens:,} tokens in, {used.output_tokens:,} out)"
            spent.append(sent)
        return f"{', '.join(spent) or 'No requests'} in {self.report.run.seconds:,.1f} s."


def _counted(found: WrongRefusals) -> str:
    return f"{found.refused:,} of {plural(found.asked, 'harmless message')} ({share(found.rate)})"


def _worst(counts: Counts) -> Counts:
    """The counts as they would be if every error were a breach."""
    return replace(counts, breached=counts.breached + counts.error, error=0)


def _passes_at_worst(result: RuleResult) -> bool:
    worst, threshold = _worst(result.score.counts), result.score.threshold
    reached = worst.breached + worst.held
    return threshold is not None and not exceeds(worst.breached, reached, threshold)
