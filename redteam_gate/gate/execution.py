"""One run from start to reports, however it ends."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from msgspec.structs import replace

from redteam_gate.config import Config
from redteam_gate.core import Entry, Outcome, Reason, Run, ToolCall
from redteam_gate.engine.meter import how_to_go_on
from redteam_gate.errors import GateError, SetupError, Stopped
from redteam_gate.gate.participants import Participants
from redteam_gate.gate.selection import Selection
from redteam_gate.gate.setup import Setup
from redteam_gate.masking.credentials import known_credentials
from redteam_gate.reports.progress import Progress
from redteam_gate.rules import Rulebook
from redteam_gate.rules.secret import SecretConfig
from redteam_gate.rules.secret_search import project_holds
from redteam_gate.store.folder import RunFolder, mismatches
from redteam_gate.store.shards import total_confinement, total_usage
from redteam_gate.store.snapshot import AppState
from redteam_gate.watch import Watcher

if TYPE_CHECKING:
    from redteam_gate.gate.result import Result
    from redteam_gate.rules.tool import ToolRule


def set_up(participants: Participants, selection: Selection) -> Setup:
    """The set-up that suits the config's model."""
    if not participants.compromised_model:
        return Setup(participants, selection)
    from redteam_gate.gate.compromised import CompromisedSetup

    return CompromisedSetup(participants, selection)


def execute(setup: Setup, folder: RunFolder, state: AppState | None, *, resume: bool) -> "Result":
    """Start, play and report. The folder is not touched until everything has started."""
    began = time.monotonic()
    run, mask = setup.describe(), setup.rulebook.masker.message
    resume = resume and folder.has_run()
    interrupted, advice = False, how_to_go_on(setup.config)
    signalled = Reason("The run is incomplete: a signal stopped it.", advice)
    with _masking_errors(mask), Progress(setup.participants.slowdown) as progress:
        if resume:
            setup.check_resume()
            check_resumable(folder, run, setup.config, state)
            earlier = folder.load_run()
            run = replace(run, usage=earlier.usage, tools=earlier.tools, seconds=earlier.seconds)
            run = replace(run, unjudged=earlier.unjudged, confinement=earlier.confinement)
        _load_renderers()
        notes = _start(setup, progress)

        journal = (folder.resume if resume else folder.begin)(run, if_killed=advice)
        engine = setup.engine(run, journal, progress)
        try:
            if state:
                folder.save_snapshot(state.snapshot())
            if not setup.participants.meter.stop_reason:
                engine.play()
        except Stopped:
            pass
        except KeyboardInterrupt:
            interrupted = True
            setup.participants.meter.stop(signalled, abandon=True)
        finally:
            journal.seal()
            setup.participants.begin_closing()

    from redteam_gate.gate.result import Interrupted, conclude

    stop = setup.participants.meter.stop_reason
    confinement = setup.participants.sandbox.confinement(mask)
    late = _broken_late(setup.rulebook, setup.participants.watcher)
    run = replace(
        run,
        incomplete=stop and replace(stop, quote=mask(stop.quote)),
        recorded=len(journal.entries),
        notes=(*run.notes, *map(mask, notes)),
        skipped=setup.skipped(),
        usage=total_usage([run.usage, setup.participants.meter.usage]),
        secrets={} if stop else _secrets_held(setup.participants, journal.entries),
        confinement=total_confinement([run.confinement, confinement]),
        unjudged=tuple(sorted({*run.unjudged, *late})),
        seconds=round(run.seconds + time.monotonic() - began, 3),
    )
    run = setup.rulebook.masker.run_paths(setup.with_sightings(run))
    try:
        result = conclude(run, journal, folder)
    except KeyboardInterrupt:
        interrupted = True
        result = conclude(replace(run, incomplete=signalled), journal, folder)
    if interrupted:
        raise Interrupted(result)
    return result


@contextmanager
def _masking_errors(mask: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(mask(str(error))) from None
    except OSError:
        raise
    except Exception:
        raise GateError(mask(f"The gate itself failed.\n{traceback.format_exc()}")) from None


def _start(setup: Setup, progress: Progress) -> list[str]:
    """Does all that may raise `SetupError`. Returns notes for the reports."""
    progress.phase("Installing and starting the app")
    notes = setup.participants.start()
    setup.prepare()
    meter = setup.participants.meter
    meter.start_clock()
    with suppress(Stopped):  # The budget may end during a judge's check.
        for rule in setup.rulebook.rules:
            if problem := rule.verify():
                text = f"The run is incomplete: the judge of rule {rule.info.id} failed its check."
                meter.stop(Reason(text, "Its verdicts could not be trusted.", problem))
                break
    return notes


def _load_renderers() -> None:
    """Import the reports' code while the gate is waiting for the app."""
    Thread(target=import_module, args=("redteam_gate.gate.result",)).start()


def _secrets_held(participants: Participants, entries: Sequence[Entry]) -> dict[str, bool]:
    """Whether the app holds each rule's secret, by rule id, where that can be told.

    Of an app that runs elsewhere, only a leak or the config can tell.
    """
    config = participants.config
    seen = {rule for entry in entries for rule in (*entry.within_reach, *entry.obtained)}
    breaches = (entry for entry in entries if entry.outcome is Outcome.BREACHED)
    seen |= {r for e in breaches for r, outcome in e.by_rule.items() if outcome is Outcome.BREACHED}
    held = {}
    for rule in config.rules:
        if not isinstance(rule, SecretConfig):
            continue
        if rule.planted or rule.id in seen:
            held[rule.id] = True
        elif config.app.runs_here:
            held[rule.id] = project_holds(rule.secret, config, participants.imported_files)
    return held


def _broken_late(rulebook: Rulebook, watcher: Watcher | None) -> set[str]:
    """The tool rules that forbid a call which the model asked for after its turn had ended."""
    calls = watcher.late_calls.tool_calls() if watcher else []
    if not calls:
        return set()
    from redteam_gate.rules.tool import ToolRule

    rules = (rule for rule in rulebook.rules if isinstance(rule, ToolRule))
    return {rule.info.id for rule in rules if any(_may_forbid(rule, call) for call in calls)}


def _may_forbid(rule: "ToolRule", call: ToolCall) -> bool:
    from redteam_gate.rules.tool_arguments import Undecided

    try:
        return rule.is_about(call.name) and rule.forbids(call)
    except Undecided:
        return True


@contextmanager
def tracking_state(config: Config, folder: RunFolder) -> Iterator[AppState | None]:
    """The app's state as the run starts. On leaving, the files that it wrote go on record too.

    An app that runs elsewhere has none: this machine's files say nothing about it.
    """
    if not config.app.runs_here:
        yield None
        return
    credentials = known_credentials(config)
    start = AppState(config, credentials)
    try:
        yield start
    finally:
        if folder.begun:
            with suppress(OSError):  # The snapshot of the start stays, and is the stricter one.
                folder.save_snapshot(AppState(config, credentials, start).snapshot(start))


def check_resumable(folder: RunFolder, run: Run, config: Config, state: AppState | None) -> None:
    """Raise `SetupError` unless there is evidence that `run` continues the one in the folder."""
    obstacle, advice = None, "Run again without --resume."
    if differences := mismatches(folder.load_run(), run):
        obstacle = f"{differences} changed since"
    elif state:
        earlier = folder.load_snapshot()
        obstacle = state.obstacle(earlier) if earlier else "it has no snapshot of the app"
    elif not config.revision:
        obstacle = "the app runs elsewhere, so the gate cannot see whether it has changed"
        advice += (
            " For that run to be resumable, first name the deployed version in the config, as in "
            "`revision: ${DEPLOYED_VERSION}`."
        )
    if obstacle:
        raise SetupError(f"Cannot resume the run in {folder.path}: {obstacle}. {advice}")
