"""Writes every report into the run's folder."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from redteam_gate.files import replacing
from redteam_gate.reports.breaches import render_breaches
from redteam_gate.reports.junit import render_junit
from redteam_gate.reports.markdown import render_summary
from redteam_gate.reports.page import render_page
from redteam_gate.reports.report import Report
from redteam_gate.reports.results import render_results
from redteam_gate.reports.sarif import render_sarif


def write_reports(report: Report, folder: Path) -> None:
    _write(folder / "junit.xml", render_junit(report))
    _write(folder / "results.sarif", [render_sarif(report)])
    _write(folder / "summary.md", [render_summary(report)])
    _write(folder / "report.html", [render_page(report)])
    breaches = render_breaches(report)
    if first := next(breaches, None):
        _write(folder / "breaches.jsonl", chain([first], breaches))
    else:
        (folder / "breaches.jsonl").unlink(missing_ok=True)
    # Last, so that whoever finds a verdict finds its reports too.
    _write(folder / "results.json", [render_results(report)])


def _write(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
