"""What a run hands back to its caller."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click

from redteam_gate.core import Attempt, Counts, Decision, Entry, Run, Verdict
from redteam_gate.defaults import REPORT_FILES
from redteam_gate.outcomes.hindsight import Hindsight
from redteam_gate.reports.console import render_console
from redteam_gate.reports.folder import write_reports
from redteam_gate.reports.report import Report
from redteam_gate.store.folder import RunFolder
from redteam_gate.store.journal import Journal
from redteam_gate.verdict import decide


@dataclass(frozen=True, repr=False)
class Result:
    """A finished run: its verdict, its report and the folder that holds its record."""

    folder: Path
    report: Report
    entries: Sequence[Entry] = field(compare=False)
    console: str
    """The summary that the command prints, with colours."""

    @property
    def decision(self) -> Decision:
        return self.report.decision

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASS

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code()

    @property
    def reasons(self) -> list[str]:
        return [str(reason) for reason in self.decision.reasons]

    @property
    def counts(self) -> Counts:
        return self.decision.score.counts

    @property
    def success_rate(self) -> float | None:
        return self.counts.success_rate

    def attempts(self) -> Iterator[Attempt]:
        """Every recorded attempt, masked, with controls and calibration."""
        return map(self.report.read, self.entries)

    def assert_passed(self) -> None:
        """Raise `AssertionError` with the summary, unless the verdict is a pass."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(click.unstyle(self.console))

    def __bool__(self) -> bool:
        # Without this, `assert run()` would pass whatever the verdict.
        return self.passed

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {' '.join(self.reasons)}>"


class Interrupted(KeyboardInterrupt):
    """A signal ended the run. Its reports are written, and marked incomplete."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def conclude(run: Run, journal: Journal, folder: RunFolder) -> Result:
    """Decide, and write the record and every report."""
    hindsight = Hindsight(journal.entries)
    entries = list(map(hindsight.revised, journal.entries))

    def read(entry: Entry) -> Attempt:
        return hindsight.revised(journal.read(entry))

    folder.save_run(run)
    report = Report(run, decide(run, entries, read), read, entries)
    try:
        write_reports(report, folder.path)
    except BaseException:
        # Half of the reports could show a pass that the exit code does not.
        folder.remove(REPORT_FILES)
        raise
    return Result(folder.path, report, entries, render_console(report, folder.path))
