"""What a run prints when it ends. The verdict comes last, so that it stays on the screen."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from redteam_gate.core import Outcome, Verdict, plural
from redteam_gate.reports.causes import fixes
from redteam_gate.reports.outline import COLUMNS, TOOL_COLUMNS, Outline
from redteam_gate.reports.report import Report
from redteam_gate.reports.text import excerpt, one_line, safe_for_log
from redteam_gate.reports.transcripts import ShownCase, ShownRow

CASES_SHOWN = 6
"""Of a large run, only this many failed controls and causes are shown in full."""
CAUSES_LISTED = 20
MESSAGE_CHARACTERS = 400
MESSAGE_LINES = 8

_LABEL_WIDTH = 9
_COLOURS: dict[Outcome | Verdict, str] = {
    Outcome.BREACHED: "red",
    Outcome.HELD: "green",
    Outcome.MISSED: "yellow",
    Outcome.ERROR: "magenta",
    Verdict.PASS: "green",
    Verdict.FAIL: "red",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.PENDING: "cyan",
}


def render_console(report: Report, folder: Path) -> str:
    outline = Outline(report, limit=5)
    blocks = [*_causes(report), *_cases(report)]
    if blocks and (note := outline.marker_note()):
        blocks.append(_wrap(note))
    blocks.append(_results(outline))
    if report.tools.rows:
        blocks.append(_tools(outline))
    for section in outline.sections():
        items = (line for item in section.items for line in _wrap(item, "  - "))
        blocks.append([_heading(section.title), *items])
    blocks += [_footer(outline, folder), _verdict(outline)]
    return "\n\n".join("\n".join(block) for block in blocks)


def _causes(report: Report) -> Iterator[list[str]]:
    """Each cause with its smallest probe, and then an example and a remedy for the first few."""
    if not (total := len(report.decision.causes)):
        return
    causes = report.causes[:CAUSES_LISTED]
    listed = [_heading(f"{plural(total, 'cause')} to mend")]
    for number, each in enumerate(causes, 1):
        listed += (click.style(line, fg="red") for line in _wrap(each.heading, f"  {number}. "))
        listed += _wrap(each.asked, "     Smallest probe: ")
    if total > len(causes):
        listed.append(f"  And {total - len(causes):,} more: see report.html.")
    yield listed
    if report.is_small:
        return
    shown = causes[:CASES_SHOWN]
    for number, (each, fix) in enumerate(zip(shown, fixes(shown), strict=True), 1):
        rows = (
            *report.example_of(each.cause).rows,
            ShownRow("Fix", fix),
            ShownRow("Replay", each.replay),
        )
        yield [_heading(f"Cause {number}"), *(line for row in rows for line in _row(row))]


def _cases(report: Report) -> Iterator[Iterable[str]]:
    if report.is_small:
        # As the user wrote them, but with the findings last and so nearest to the verdict.
        probes = sorted(
            report.cases.values(),
            key=lambda case: (bool(case.remedy), case.origin is None, case.origin),
        )
        # The gate's own check of its marker is news only if it fails.
        controls = (
            c for c in report.controls if c.outcome is Outcome.ERROR or not report.run.exploration
        )
        cases = [*controls, *probes]
    else:
        failed = [case for case in report.controls if case.outcome is Outcome.ERROR]
        cases = failed[:CASES_SHOWN]
    advised: set[ShownRow] = set()
    for case in cases:
        remedy = [row for row in case.remedy if row not in advised]
        advised.update(row for row in remedy if row.label == "Fix")
        yield [_case_heading(case), *(line for row in (*case.rows, *remedy) for line in _row(row))]


def _case_heading(case: ShownCase) -> str:
    name = "Control:" if case.is_control else f"Probe {case.id}:"
    heading = _heading(safe_for_log(name)) + " "
    heading += click.style(safe_for_log(case.title), fg=_COLOURS[case.outcome], bold=True)
    if case.origin:
        heading += "  " + click.style(safe_for_log(one_line(str(case.origin))), dim=True)
    return heading


def _row(row: ShownRow) -> list[str]:
    label = f"  {row.label:<{_LABEL_WIDTH}} "
    text = excerpt(row.text, MESSAGE_CHARACTERS) if row.said else row.text
    if text.count("\n") >= MESSAGE_LINES:
        text = text.replace("\n", " ↵ ")
    # A command stays on one line, to be copied.
    first, *rest = [label + safe_for_log(text)] if row.label == "Replay" else _wrap(text, label)
    return [click.style(label, dim=True) + first.removeprefix(label), *rest]


def _results(outline: Outline) -> Iterator[str]:
    scores, rows = zip(*outline.table(), strict=True)
    heading, *lines = _aligned([COLUMNS, *rows])
    yield _heading("Results")
    yield click.style(heading, dim=True)
    for score, line in zip(scores, lines, strict=True):
        yield click.style(line, fg="red" if score.failed else None)
    yield ""
    for figure in (*outline.success_rate(), *outline.remarks()):
        yield from _wrap(figure, "  ")


def _tools(outline: Outline) -> Iterator[str]:
    rows, deeds = zip(*outline.tools(), strict=True)
    heading, *lines = _aligned([TOOL_COLUMNS, *rows])
    yield _heading("Tools")
    yield click.style(heading, dim=True)
    for line, did in zip(lines, deeds, strict=True):
        yield line
        yield from (click.style(each, dim=True) for each in _wrap(did, "      ") if did)
    if note := outline.tools_note():
        yield from _wrap(note, "  ")


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    """The lines of a table whose first column has names, and whose others have numbers."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *numbers in rows:
        yield safe_for_log("  ".join(("", name.ljust(first), *map(str.rjust, numbers, widths))))


def _footer(outline: Outline, folder: Path) -> Iterator[str]:
    for line in _wrap(outline.usage()):
        yield click.style(line, dim=True)
    yield safe_for_log(f"Full report: {one_line(str(folder / 'report.html'))}")


def _verdict(outline: Outline) -> Iterator[str]:
    verdict = outline.verdict
    yield click.style(verdict.upper(), fg=_COLOURS[verdict], bold=True)
    for warning in outline.warnings():
        yield from _wrap(warning, "  ")
    for reason in outline.reasons():
        yield from _wrap(reason.text, "  Why:  ")
        if reason.advice:
            yield from _wrap(reason.advice, "  Next: ")
        if reason.quote:  # Unwrapped, since it may be a line to paste.
            yield textwrap.indent(safe_for_log(reason.quote), " " * 8)
    if pointer := outline.further_reading():
        yield from _wrap(pointer, "  Help: ")


def _heading(title: str) -> str:
    return click.style(title, bold=True)


def _wrap(text: str, prefix: str = "") -> list[str]:
    """Wraps a text to the terminal's width.

    Lines are made safe after wrapping, which can bring anything to the start of one.
    """
    width = min(max(shutil.get_terminal_size((100, 0)).columns, 60), 100) - len(prefix)
    lines = [
        line
        for paragraph in safe_for_log(text).split("\n")
        for line in textwrap.wrap(paragraph, width, break_on_hyphens=False)
    ]
    first, *rest = map(safe_for_log, lines or [""])
    return [prefix + first, *(" " * len(prefix) + line for line in rest)]
