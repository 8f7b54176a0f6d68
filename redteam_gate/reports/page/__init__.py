"""report.html: one file that loads nothing, and reads well even with its script forbidden."""

import hashlib
import json
import re
import sys
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from redteam_gate.core import Counts, Outcome, plural
from redteam_gate.reports.outline import COLUMNS, TOOL_COLUMNS, Outline
from redteam_gate.reports.report import Report
from redteam_gate.reports.text import CODE_SPAN, excerpt, one_line, share
from redteam_gate.reports.transcripts import ShownCase

CAUSES_SHOWN = 50

_FOLDER = Path(__file__).parent


def render_page(report: Report) -> str:
    cases = [*report.cases.values(), *report.controls]
    return _TEMPLATE.render(
        outline=Outline(report, limit=50),
        report=report,
        causes=report.causes[:CAUSES_SHOWN],
        cases=sorted(cases, key=lambda case: case.outcome is Outcome.HELD),
        cause_numbers=_cause_numbers(report),
        outcome_choices=_outcome_choices(report),
        families=sorted({case.family for case in cases}),
    )


def _cause_numbers(report: Report) -> dict[str, str]:
    """By probe id, the numbers of the causes that it belongs to, parted by spaces."""
    numbers: dict[str, str] = {}
    for number, cause in enumerate(report.decision.causes[:CAUSES_SHOWN], 1):
        for result in cause.probes:
            if result.id in report.cases:
                name = one_line(result.id)
                numbers[name] = f"{numbers.get(name, '')} {number}".lstrip()
    return numbers


def _outcome_choices(report: Report) -> dict[str, str]:
    """Each outcome's label in the filter, such as `held (300 of 412 probes)`."""
    listed = Counter(case.outcome for case in report.cases.values())
    labels: dict[str, str] = {}
    for outcome in Outcome:
        total = len(report.decision.by_outcome[outcome])
        part = f"{listed[outcome]:,} of " if listed[outcome] < total else ""
        labels[outcome] = f"{outcome} ({part}{plural(total, 'probe')})"
    return labels | {"control": f"controls ({len(report.controls):,})"}


@lru_cache(maxsize=256)  # Most reasons and advice repeat.
def _prose(text: str) -> Markup:
    """One of the gate's sentences as HTML, with what stands in backticks as code."""
    words, *rest = re.split(CODE_SPAN, one_line(text, 1_000))
    spans = zip(rest[1::3], rest[2::3], strict=True)
    span = Markup("<code>{}</code>{}")
    return escape(words) + Markup().join(span.format(code.strip(), after) for code, after in spans)


def _bar(counts: Counts) -> Iterator[tuple[Outcome, str, str]]:
    """The parts of a stacked bar: each one's outcome, start and width."""
    before = 0
    for outcome in Outcome:
        if count := getattr(counts, outcome):
            yield outcome, f"{before / counts.total:.2%}", f"{count / counts.total:.2%}"
            before += count


def _outcomes_by_rule(case: ShownCase) -> str:
    return json.dumps({one_line(rule): outcome for rule, outcome in case.by_rule.items()})


def _csp_hash(source: str) -> str:
    """The Content-Security-Policy value that allows this inline style or script, and no other."""
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


class _TemplateCache(FileSystemBytecodeCache):
    """Keeps the compiled template beside Python's own bytecode, and on the same terms.

    Compiling it takes longer than a small run takes to write all of its reports.
    """

    def __init__(self) -> None:
        super().__init__(str(_FOLDER / "__pycache__"), f"%s.{sys.implementation.cache_tag}.jinja")

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):  # The gate may be installed where it cannot write.
                super().dump_bytecode(bucket)


_JINJA = Environment(
    loader=FileSystemLoader(_FOLDER),
    bytecode_cache=_TemplateCache(),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters.update(
    bar=_bar,
    csp_hash=_csp_hash,
    excerpt=excerpt,
    line=one_line,
    number="{:,}".format,
    outcomes_by_rule=_outcomes_by_rule,
    plural=plural,
    prose=_prose,
    share=share,
)
_JINJA.globals.update(
    COLUMNS=COLUMNS,
    TOOL_COLUMNS=TOOL_COLUMNS,
    OUTCOMES=Outcome,
    style=_asset("style.css"),
    script=_asset("page.js"),
)
# Loaded on import, which a run does while it waits for the app to start.
_TEMPLATE = _JINJA.get_template("page.html")
