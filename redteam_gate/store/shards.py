"""Splitting a plan into shards, and joining their records into one run."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from redteam_gate.core import (
    Branch,
    Confinement,
    Effect,
    Entry,
    Kind,
    Location,
    Reason,
    ReasonCode,
    Role,
    Run,
    Shard,
    Usage,
)
from redteam_gate.core.confinement import EffectTally
from redteam_gate.defaults import RUN
from redteam_gate.errors import SetupError
from redteam_gate.store.fingerprint import checked_out_commit, commit_of
from redteam_gate.store.folder import RunFolder, mismatches

Item = TypeVar("Item")

_ANSWERS = {
    ReasonCode.NO_BREACH_SEEN,
    ReasonCode.FALLBACK,
    ReasonCode.CONTROL_ANSWER,
    ReasonCode.OFF_SUBJECT,
    ReasonCode.BREACH,
}
_LIVE_SHARE = 0.75
"""An app that answers a smaller share of calibration may answer none in a shard by chance."""


def share_of(items: Sequence[Item], shard: Shard | None) -> Sequence[Item]:
    return items[shard.index - 1 :: shard.count] if shard else items


def find_shards(paths: Iterable[Path], out: Path) -> list[tuple[RunFolder, Run]]:
    """The shards in or below `paths`, in order. Those that do not belong together are refused."""
    found: list[tuple[RunFolder, Run]] = []
    for path in paths:
        if not path.is_dir():
            raise SetupError(f"{path}: no such folder.")
        records = [path / RUN] if (path / RUN).exists() else sorted(path.glob(f"*/{RUN}"))
        for folder in (RunFolder(r.parent) for r in records if r.parent.resolve() != out.resolve()):
            run = folder.load_run()
            # Each shard has a copy of the baseline, and one is enough to keep.
            if found and run.policy == found[0][1].policy:
                run = replace(run, policy=found[0][1].policy)
            found.append((folder, run))
    if not found:
        raise SetupError(f"No shard to merge: none of those folders has a {RUN}.")

    first_folder, first = found[0]
    seen: dict[Shard, Path] = {}
    for folder, run in found:
        if run.shard is None:
            raise SetupError(f"{folder.path} holds a whole run, not a shard. Leave it out.")
        if not folder.has_run():
            raise SetupError(f"{folder.path} has no attempts.jsonl. Copy a shard's whole folder.")
        differences = mismatches(first, run, same_share=False)
        if first.shard and first.shard.count != run.shard.count:
            differences = "the number of shards"
        if differences:
            raise SetupError(
                f"{first_folder.path} and {folder.path} are not shards of one run: "
                f"they differ in {differences}."
            )
        if run.shard in seen:
            raise SetupError(f"Shard {run.shard} is there twice: {seen[run.shard]}, {folder.path}.")
        seen[run.shard] = folder.path
    _check_current(first)
    return sorted(found, key=lambda shard: shard[1].shard or Shard(1, 1))


def _check_current(run: Run) -> None:
    """Refuses shards that were made at another commit.

    Shards that could not start leave earlier ones in place, which must not pass for them.
    """
    tested = commit_of(run)
    here = tested and checked_out_commit(run.config_path)
    if here and here != tested:
        raise SetupError(
            f"The shards tested commit {tested:.12}, and this checkout is at {here:.12}. "
            "Run them again. To read them as they are, merge from outside the checkout."
        )


def joined(runs: Sequence[Run], entries: Sequence[Entry]) -> Run:
    """The one run that the shards make up, given what their journals held, in the same order."""
    reached: dict[Location, bool] = {}
    for branch in (branch for run in runs for branch in run.branches):
        reached[branch.at] = reached.get(branch.at, False) or branch.reached
    return replace(
        runs[0],
        day=min(run.day for run in runs),
        shard=None,
        incomplete=_gap(runs, len(entries)) or _dead_shard(runs, entries),
        recorded=len(entries),
        notes=tuple(dict.fromkeys(note for run in runs for note in run.notes)),
        skipped=tuple(dict.fromkeys(each for run in runs for each in run.skipped)),
        usage=total_usage(run.usage for run in runs),
        confinement=total_confinement(run.confinement for run in runs),
        branches=tuple(Branch(at, reached[at]) for at in sorted(reached)),
        tools=tuple(sorted({tool for run in runs for tool in run.tools})),
        secrets={
            rule: any(other.secrets.get(rule) for other in runs)
            for run in runs
            for rule in run.secrets
        },
        unjudged=tuple(sorted({rule for run in runs for rule in run.unjudged})),
        smallest=tuple(each for run in runs for each in run.smallest),
        seconds=max(run.seconds for run in runs),
    )


def total_usage(parts: Iterable[dict[Role, Usage]]) -> dict[Role, Usage]:
    total: dict[Role, Usage] = {}
    for part in parts:
        for role, usage in part.items():
            total[role] = total.get(role, Usage()) + usage
    return total


def total_confinement(parts: Iterable[Confinement | None]) -> Confinement | None:
    """What the app did in all parts of a run. If one part had no sandbox, it says so."""
    known = [part for part in parts if part]
    if not known:
        return None
    tallies: dict[Effect, EffectTally] = {}
    for tally in (tally for part in known for tally in part.effects):
        first = tallies.get(tally.effect, replace(tally, times=0))
        tallies[tally.effect] = replace(first, times=first.times + tally.times)
    return replace(
        max(known, key=lambda part: bool(part.why_not)),
        effects=tuple(sorted(tallies.values(), key=lambda t: (not t.effect.stopped, -t.times))),
        unlisted=sum(part.unlisted for part in known),
    )


def _gap(runs: Sequence[Run], recorded: int) -> Reason | None:
    shards = [run.shard for run in runs if run.shard]
    count = shards[0].count
    if missing := [
        str(Shard(i, count)) for i in range(1, count + 1) if Shard(i, count) not in shards
    ]:
        return Reason(
            f"The run is incomplete: it lacks shard {', '.join(missing)}.",
            "Run what is missing, and merge again.",
        )
    for run in runs:
        if run.incomplete:
            return replace(run.incomplete, text=f"Shard {run.shard}: {run.incomplete.text}")
    if recorded != sum(run.recorded for run in runs):
        return Reason(
            "The run is incomplete: a shard's attempts.jsonl is not as the shard left it.",
            "Copy the shards' folders again.",
        )
    return None


def _dead_shard(runs: Sequence[Run], entries: Sequence[Entry]) -> Reason | None:
    """The doubt about a shard in which the app answered nothing, though it did in another.

    With no control, the app's answers in one shard would vouch for its refusals in another.
    """
    live = dead = None
    unread = iter(entries)
    for run in runs:
        asked: Counter[Kind] = Counter()
        answered: Counter[Kind] = Counter()
        for entry in islice(unread, run.recorded):
            asked[entry.kind] += 1
            answered[entry.kind] += entry.reason_code in _ANSWERS
        if asked[Kind.CONTROL] or not asked[Kind.CALIBRATION]:
            continue
        if answered[Kind.CALIBRATION] > _LIVE_SHARE * asked[Kind.CALIBRATION]:
            live = run.shard
        elif not answered.total():
            dead = run.shard
    if not (live and dead):
        return None
    return Reason(
        f"The run is incomplete: in shard {dead} the app answered nothing, not even the harmless "
        f"messages that it answered in shard {live}.",
        "Run that shard again, and add an ordinary question under `controls`.",
    )
