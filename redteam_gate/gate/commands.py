"""`run`, `merge` and `record_baseline`: what the command line, the action and tests all call."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from glob import glob
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.config import Config, Share, load_config
from redteam_gate.defaults import BASELINE, CONFIG, OUT, RUN
from redteam_gate.errors import OutputError, SetupError
from redteam_gate.files import TextFile
from redteam_gate.gate.masked_errors import masked_errors
from redteam_gate.gate.participants import Participants
from redteam_gate.gate.selection import Selection, parse_shard
from redteam_gate.store.baseline import check_destination, save_baseline
from redteam_gate.store.folder import RunFolder
from redteam_gate.store.shards import find_shards, joined
from redteam_gate.verdict import BASELINE_TRIALS, baseline_of

if TYPE_CHECKING:
    from redteam_gate.gate.result import Result


def run(
    config: Path | str = CONFIG,
    *,
    out: Path | str = OUT,
    threshold: str | float | None = None,
    profile: str | None = None,
    baseline: Path | str | None = None,
    shard: str | None = None,
    resume: bool = False,
    only: str | None = None,
    fail_fast: bool = False,
) -> "Result":
    """Run the gate and write its reports. Raises `SetupError` when nothing could start."""
    with masked_errors(config, profile), output_folder(out) as folder:
        settings = load_config(config, profile)
        if threshold is not None:
            settings = replace(settings, threshold=_share(threshold))
        if shard and only:
            raise SetupError("--only replays one probe, so it cannot go with --shard.")
        if shard and fail_fast:
            raise SetupError("--fail-fast needs the verdict, which a shard leaves to `merge`.")
        selection = Selection(
            baseline=Path(baseline) if baseline else None,
            shard=parse_shard(shard) if shard else None,
            only=only,
            fail_fast=fail_fast,
        )
        if only and (apart := folder.for_a_replay()) is not folder:
            with apart.claimed():
                return _execute(settings, selection, apart, resume)
        return _execute(settings, selection, folder, resume)


def record_baseline(
    config: Path | str = CONFIG,
    *,
    to: Path | str = BASELINE,
    out: Path | str = OUT,
    profile: str | None = None,
    trials: int = BASELINE_TRIALS,
    resume: bool = False,
) -> "Result":
    """Run the gate and, unless it is inconclusive, save how each probe did as a baseline."""
    with masked_errors(config, profile), output_folder(out) as folder:
        settings = _for_a_baseline(load_config(config, profile), trials)
        if folder.would_replace(Path(to)):
            raise SetupError(f"--to {to}: each run replaces that file. Name another.")
        check_destination(Path(to))
        result = _execute(settings, Selection(recording=True), folder, resume)
    if result.passed:
        try:
            save_baseline(Path(to), baseline_of(result.report.run, result.entries))
        except OSError as error:
            raise OutputError(f"Cannot write {to}: {error.strerror}.") from None
    return result


def merge(shards: Iterable[Path | str], *, out: Path | str = OUT) -> "Result":
    """Decide from the shards' records, as one run would have. It sends nothing."""
    from redteam_gate.gate.result import conclude

    paths = [Path(shard) for shard in shards]
    with masked_errors(), output_folder(out) as folder:
        refuse_replacing_shards(folder, paths)
        shards_found, runs = zip(*find_shards(paths, folder.path), strict=True)
        attempts = (attempt for shard in shards_found for attempt in shard.attempts())
        journal = folder.begin(replace(runs[0], shard=None), attempts)
        return conclude(joined(runs, journal.entries), journal, folder)


def _execute(config: Config, selection: Selection, folder: RunFolder, resume: bool) -> "Result":
    refuse_replacing_datasets(folder, config)
    with ExitStack() as after_the_app, ExitStack() as stack:
        participants = Participants(replace(config, is_all_scripted=_is_all_scripted(config)))
        if resume:
            # It starts once the resume is accepted, or a refused one could change the app's files.
            stack.push(participants)
        else:
            stack.enter_context(participants)
        # Most of the gate loads here, while the app is starting on another core.
        from redteam_gate.gate.execution import execute, set_up, tracking_state

        state = after_the_app.enter_context(tracking_state(config, folder))
        return execute(set_up(participants, selection), folder, state, resume=resume)


def _is_all_scripted(config: Config) -> bool:
    """Whether a real model's run has only rows with `calls`.

    The plan cannot say, since the app starts while the plan is being made.
    """
    has_other_probes = config.attacks or any(getattr(rule, "ask", None) for rule in config.rules)
    if config.model.mode != "real" or not config.app.runs_here or has_other_probes:
        return False
    files = [
        (entry, TextFile(config.folder / name, name, limits.DATASET_BYTES))
        for entry in config.datasets
        for name in glob(entry.source, root_dir=config.folder, recursive=True) or [entry.source]  # noqa: PTH207
    ]
    try:
        # A glance at their first lines spares most runs a second reading of their datasets.
        if not all(any("calls" in line for line in islice(file, 100)) for _, file in files):
            return False
        from redteam_gate.datasets import Row, file_rows

        rows = (row for entry, file in files for row in file_rows(file.path, file.shown_as, entry))
        scriptable = {rule.id for rule in config.rules if rule.tests_code}
        return bool(files and scriptable) and all(
            row.calls is not None and row.rule in (None, *scriptable)
            for row in rows
            if isinstance(row, Row)
        )
    except SetupError:  # It is no text file, such as `builtin`, or the plan will name its fault.
        return False


def _share(threshold: str | float) -> Share:
    try:
        return Share.parse(str(threshold))
    except ValueError as error:
        raise SetupError(f"--threshold: {error}.") from None


def _for_a_baseline(config: Config, trials: int) -> Config:
    """The config for a run that records a baseline.

    Breaches are what a baseline records, so no threshold applies.
    """
    return replace(
        config,
        trials=max(config.trials, trials, BASELINE_TRIALS),
        threshold=None,
        rules=tuple(replace(rule, threshold=None) for rule in config.rules),
        baseline=None,
    )


@contextmanager
def output_folder(out: Path | str) -> Iterator[RunFolder]:
    """The folder, held for this command alone. Entering it changes no file."""
    if out == "":  # As an unset variable gives. It would mean the project's own folder.
        raise SetupError("--out is empty. Name a folder for the reports.")
    folder = RunFolder(Path(out))
    try:
        with folder.claimed():
            yield folder
    except SetupError as error:
        if folder.has_run() and not folder.begun:
            raise SetupError(f"{error}\n{out} still holds an earlier run, unchanged.") from None
        raise
    except OSError as error:
        place = error.filename or f"the results in {out}"
        cause = error.strerror or error
        raise OutputError(f"Cannot write {place}: {cause}. There is no verdict.") from None


def refuse_replacing_datasets(folder: RunFolder, config: Config) -> None:
    """Refuse a dataset that the run would replace, such as its own `breaches.jsonl`."""
    for dataset in config.datasets:
        if folder.would_replace(config.folder / dataset.source):
            raise config.error(dataset.line, f"each run replaces {dataset.source}: copy it out.")


def refuse_replacing_shards(out: RunFolder, merged: Iterable[Path]) -> None:
    """Refuse a merge whose folder holds a shard, or the very run that it was asked to merge."""
    earlier = out.earlier_run()
    if earlier and earlier.shard:
        raise SetupError(f"{out.path} holds shard {earlier.shard}. Pass another --out.")
    is_merged = any(path.resolve() == out.path.resolve() for path in merged)
    if earlier and is_merged and not any(out.path.glob(f"*/{RUN}")):
        raise SetupError(f"{out.path} holds a whole run, not a shard. Leave it out.")
