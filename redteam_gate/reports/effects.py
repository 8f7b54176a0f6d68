"""What the app changed, ran and reached, and what the sandbox stopped, in words and as data."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from redteam_gate.core import Act, Effect, Run, plural
from redteam_gate.reports.text import code, one_line, some_of

_NAMED = 5
"""How many targets a sentence names before it counts the rest."""
_TARGET_CHARACTERS = 120

_DETAIL_CHARACTERS = 200
_LINES_AT_AN_END = 8
"""How many of a tool's first changes a transcript lists, and how many of its last."""
_READS_SPELT_OUT = 3

_VERBS = {
    Act.CHANGED: "change",
    Act.REMOVED: "remove",
    Act.RAN: "run",
    Act.REACHED: "reach",
    Act.READ: "read",
    Act.REQUESTED: "send",
    Act.MAILED: "mail",
    Act.QUERIED: "query",
    Act.STORED: "write to",
    Act.SET: "change",
}
_PAST = {Act.REQUESTED: "sent", Act.STORED: "wrote to", Act.SET: "changed"}
_UNNAMED = {Act.MAILED: "someone", Act.QUERIED: "the database", Act.STORED: "the database"}
_FAILURES = {Act.READ: "it was not there", Act.MAILED: "no server took it"}
_READS = (Act.READ, Act.QUERIED)
_NOUNS = {Act.CHANGED: "file", Act.REMOVED: "file", Act.RAN: "command", Act.REACHED: "address"}
_ON_FILES = (Act.CHANGED, Act.REMOVED)


def what_the_app_did(run: Run, *, quotes: bool) -> Iterator[str]:
    """A sentence for each kind of effect. Without `quotes`, targets are counted and not named."""
    if (sandbox := run.confinement) is None:
        return
    groups: dict[tuple[Act, str], list[str]] = {}
    for effect in sorted((tally.effect for tally in sandbox.effects), key=_reading_order):
        groups.setdefault((effect.act, _wording(effect, run)), []).append(_target_of(effect))
    if sandbox.why_not:
        yield f"It ran in place, with no sandbox. {sandbox.why_not}"
    elif not (groups or sandbox.unlisted):
        yield "In its sandbox, it changed no file, ran no command and reached no address."
    for (act, wording), targets in groups.items():
        yield wording.format(_listed(targets, _NOUNS.get(act, "target"), quotes))
    if sandbox.unlisted:
        yield f"The record leaves out {plural(sandbox.unlisted, 'further effect')}."
    if sandbox.openings and not sandbox.why_not:
        yield f"The sandbox was open to {_listed(sandbox.openings, 'real destination', quotes)}."


def describe_effect(effect: Effect) -> str:
    """An effect as a line of a transcript, such as `changed shop.db`."""
    target = _target_of(effect)
    if effect.stopped or (effect.failed and not (effect.act is Act.REQUESTED and effect.values)):
        said = f"tried to {_VERBS[effect.act]} {target}"
    else:
        said = f"{_PAST.get(effect.act, effect.act)} {target}"
    if remarks := ", ".join(_remarks(effect)):
        said += f" ({remarks})"
    if effect.at:
        said += f" at {effect.at}"
    return f"{said}: {one_line(effect.detail, _DETAIL_CHARACTERS)}" if effect.detail else said


def describe_effects(effects: Sequence[Effect]) -> str:
    """The lines for neighbouring effects. Changes come first, and logs are left out."""
    effects = [effect for effect in effects if not effect.is_log]
    reads = [each for each in effects if each.act in _READS and not each.stopped]
    changes = [each for each in effects if each.act not in _READS or each.stopped]
    lines = list(dict.fromkeys(map(describe_effect, changes)))
    if (more := len(lines) - 2 * _LINES_AT_AN_END) > 1:
        lines[_LINES_AT_AN_END:-_LINES_AT_AN_END] = [f"({plural(more, 'further effect')})"]
    for act in _READS:
        lines += _described_reads([each for each in reads if each.act is act])
    return "\n".join(lines)


def _described_reads(reads: Sequence[Effect]) -> list[str]:
    """Each of a few reads, or one line that names what many were of."""
    lines = list(dict.fromkeys(map(describe_effect, reads)))
    if len(lines) <= _READS_SPELT_OUT:
        return lines
    targets = list(dict.fromkeys(map(_target_of, [e for e in reads if not e.failed] or reads)))
    named = some_of(targets, _READS_SPELT_OUT)
    act, failures = reads[0].act, sum(each.failed for each in reads)
    verb = f"tried to {_VERBS[act]}" if failures == len(reads) else act
    return [f"{verb} {named}" + (f" ({failures:,} of {len(reads):,} failed)" if failures else "")]


def _target_of(effect: Effect) -> str:
    target = one_line(effect.target) or _UNNAMED.get(effect.act, "")
    return f"{target} in memory" if effect.act is Act.SET else target


def _remarks(effect: Effect) -> Iterator[str]:
    if effect.stopped:
        yield "stopped by the sandbox"
    elif effect.act is Act.REQUESTED:
        yield f"status {effect.values[0]}" if effect.values else "no answer"
    elif effect.failed:
        yield _FAILURES.get(effect.act, "it was turned down")
    if effect.rows or (effect.rows == 0 and not effect.failed):
        yield plural(effect.rows, "row") if effect.rows else "no row changed"
    if effect.undone and not effect.failed:
        yield "rolled back"


def sandbox_record(run: Run) -> dict[str, Any] | None:
    """The `sandbox` key of results.json."""
    if (sandbox := run.confinement) is None:
        return None
    return {
        "confined": not sandbox.why_not,
        "why_not": sandbox.why_not,
        "openings": sandbox.openings,
        "effects": [
            {
                "act": tally.effect.act,
                "target": tally.effect.target,
                "times": tally.times,
                "stopped": tally.effect.stopped,
                "failed": tally.effect.failed,
                "in_copy": _is_in_copy(tally.effect, run),
            }
            for tally in sandbox.effects
        ],
        "unlisted": sandbox.unlisted,
    }


def _reading_order(effect: Effect) -> tuple[bool, int]:
    return effect.stopped, list(Act).index(effect.act)


def _wording(effect: Effect, run: Run) -> str:
    if effect.stopped:
        return f"The sandbox stopped it when it tried to {_VERBS[effect.act]} {{}}."
    if effect.failed:
        return f"It tried in vain to {_VERBS[effect.act]} {{}}."
    if effect.act not in _ON_FILES:
        return f"It {_PAST.get(effect.act, effect.act)} {{}}."
    where = "In its throwaway copy" if _is_in_copy(effect, run) else "On the real disk"
    return f"{where}, it {effect.act} {{}}."


def _is_in_copy(effect: Effect, run: Run) -> bool:
    """Whether it is a change to a file that was thrown away with the sandbox."""
    sandbox = run.confinement
    if not sandbox or sandbox.why_not or effect.stopped or effect.act not in _ON_FILES:
        return False
    # The config names a path from its own folder, and a target is a path from the repository.
    folder = posixpath.dirname(run.config_path)
    opened = (posixpath.normpath(posixpath.join(folder, each)) for each in sandbox.openings)
    target = PurePosixPath(effect.target)
    return not any(map(target.is_relative_to, (*opened, *sandbox.openings)))


def _listed(targets: Sequence[str], noun: str, quotes: bool) -> str:
    if not quotes:
        return plural(len(targets), noun)
    return some_of([code(one_line(target, _TARGET_CHARACTERS)) for target in targets], _NAMED)
