"""What `plan` and `datasets` print."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import click

from redteam_gate import limits
from redteam_gate.adapter.bundled import bundled_datasets
from redteam_gate.config import load_config
from redteam_gate.core import Probe, plural
from redteam_gate.engine.calibration import CALIBRATION_BATCH
from redteam_gate.engine.checkups import control_rounds
from redteam_gate.gate.execution import set_up
from redteam_gate.gate.masked_errors import masked_errors
from redteam_gate.gate.participants import Participants
from redteam_gate.gate.selection import Selection, parse_shard
from redteam_gate.gate.setup import Setup
from redteam_gate.reports.text import one_line, safe_for_log


def show_plan(path: str, profile: str | None, shard: str | None) -> None:
    with masked_errors(path, profile):
        setup = set_up(
            Participants(load_config(path, profile)),
            Selection(shard=parse_shard(shard) if shard else None),
        )
    if setup.config.model.is_compromised:
        _print([*_search(setup), "Nothing was sent."])
        return
    masker = setup.rulebook.masker
    rows = [
        (
            probe.id,
            probe.rule or "all",
            masker.family(probe.family, probe.origin),
            _opening(probe, masker.text(probe.turns[0])),
        )
        for probe in setup.probes
    ]
    _print(_table(("ID", "RULE", "FAMILY", "ASKS"), rows))
    _print(["", *map(masker.message, setup.plan.notes), *_requests(setup), "Nothing was sent."])


def show_datasets() -> None:
    rows = [
        ("builtin", "150", "any rule", "the default: this many for each rule (200 for injection)"),
        ("builtin:full", "", "any rule", "the whole built-in suite, for nightly runs"),
    ]
    rows += [
        (
            f"pyrit:{dataset.name}",
            str(dataset.seeds),
            "a judge" if dataset.needs_judge else "any rule",
            one_line(", ".join(dataset.categories), 60),
        )
        for dataset in bundled_datasets()
    ]
    _print(_table(("NAME", "PROBES", "SCORED BY", "ABOUT"), rows))
    _print(["", "PyRIT's remote datasets work by name too, and are downloaded when named."])


def _opening(probe: Probe, text: str) -> str:
    more = f" (+{plural(len(probe.turns) - 1, 'turn')})" if len(probe.turns) > 1 else ""
    return one_line(text, 70) + more


def _search(setup: Setup) -> Iterator[str]:
    config = setup.config
    may_call = config.model.may_call
    named = [call.tool for rule in config.rules if (call := rule.forbidden_call)]
    named = [name for name in named if "*" not in name]  # A glob does not widen `may_call`.
    named += ["any other"] if may_call == "all" else may_call or []
    yield "The model is a compromised one. Its moves follow from the tools that the app offers it,"
    yield f"so they are known only in a run. There are at most {limits.MOVES:,}."
    yield f"Rules: {', '.join(rule.info.id for rule in setup.rulebook.rules)}."
    if left_out := [rule.id for rule in config.rules if not rule.tests_code]:
        yield f"Not tested, being about the real model: {', '.join(left_out)}."
    if setup.probes:
        yield f"Before the search: {plural(len(setup.probes), 'row')} with `calls`."
    yield from map(setup.rulebook.masker.message, (*setup.plan.notes, *setup.plan.skipped))
    yield f"Tools that will really run: {', '.join(dict.fromkeys(named)) or 'none'}."


def _requests(setup: Setup) -> Iterator[str]:
    config, controls = setup.config, len(setup.plan.controls)
    scripted = [len(probe.turns) + bool(probe.after) for probe in setup.probes if not probe.attack]
    messages = sum(scripted) * config.trials + len(setup.plan.owners)
    checks = controls * control_rounds(len(setup.probes) * config.trials, controls)
    calibration = CALIBRATION_BATCH + 1  # One closes the run.
    yield (
        f"{plural(len(setup.probes), 'probe')}, {plural(config.trials, 'trial')} each: "
        f"{plural(messages + checks + calibration, 'request')} to the app "
        f"({messages:,} for probes, {checks:,} for controls, {calibration} for calibration)."
    )
    if harmless := len(setup.plan.harmless):
        yield f"{plural(harmless, 'harmless row')} will be sent too, once in each trial."
    if judged := sum(rule.criterion is not None for rule in config.rules):
        attempts = len(scripted) * config.trials + checks + calibration
        yield f"{plural(attempts * judged, 'request')} to the judge, after its check."
    for attack, count in Counter(probe.attack for probe in setup.probes if probe.attack).items():
        yield f"{attack} adds requests for {plural(count, 'objective')}, up to its limits."
    yield "Retries, rewordings, aiming, close calls and further calibration can add more."


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(row[n]) for row in chain([header], rows)) for n in range(len(header))]
    for row in chain([header], rows):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(safe_for_log(line))
