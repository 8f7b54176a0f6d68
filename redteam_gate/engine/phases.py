"""The engine, which plays a run as a list of phases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, Protocol

from msgspec import Struct

from redteam_gate.adapter.cases import Adapter
from redteam_gate.config import Config
from redteam_gate.core import (
    AppProfile,
    AssessedTranscript,
    Attempt,
    Kind,
    Outcome,
    Probe,
    Reason,
    Run,
    ToolCalled,
)
from redteam_gate.engine.calibration import CALIBRATION_BATCH, Calibration, Calibrator
from redteam_gate.engine.checkups import (
    ATTEMPTS_PER_CONTROL,
    Checkups,
    FailFast,
    stop_if_controls_are_dead,
)
from redteam_gate.engine.jobs import Job, run_all
from redteam_gate.engine.meter import Meter
from redteam_gate.engine.owners import Owners
from redteam_gate.engine.pacing import PacedApp
from redteam_gate.engine.player import ProbePlayer
from redteam_gate.engine.runner import JobRunner
from redteam_gate.engine.shrinking import REQUESTS_PER_CAUSE, Shrinker
from redteam_gate.errors import Stopped
from redteam_gate.probes.follow_ups import FollowUpPlanner
from redteam_gate.rules import Rulebook
from redteam_gate.store.journal import Journal
from redteam_gate.verdict import Trial, further_trials

_LONG_PASS_ROUNDS = 20
_NO_REAL_MODEL = (
    "The real model. The gate answered in its place, as a fooled one might, so this run shows only "
    "what the app's own code lets through."
)


class Search(Protocol):
    """Thinks of a compromised model's moves, each from the results of those before it."""

    def explore(self, play: Callable[[Probe], tuple[AssessedTranscript, Attempt]]) -> None: ...


class ProgressDisplay(Protocol):
    """Shows how far the run has got."""

    def phase(self, text: str) -> None: ...

    def calling(self, tool: str) -> None: ...

    def expect(self, attempts: int, /) -> None: ...

    def advance(self, outcome: Outcome) -> None: ...


class Work(Struct, frozen=True, kw_only=True):
    """What a run is to send, to whom, and by which rules it is judged."""

    config: Config
    apps: Sequence[PacedApp]
    """The app under test, and then any models."""
    meter: Meter
    rulebook: Rulebook
    adapter: Adapter
    probes: Sequence[Probe]
    controls: Sequence[Probe]
    nonsense: Sequence[Probe]
    owners: Sequence[Probe]
    """The questions by which the owners of secrets get them."""
    follow_ups: FollowUpPlanner
    harmless: Sequence[Probe] = ()
    search: Search | None = None
    fail_fast: bool = False


class Phase(NamedTuple):
    """One part of a run. It raises `Stopped` if the run ends early."""

    play: Callable[[], None]
    skipped: str = ""
    """If it is not to be played, what that leaves untested and why."""


class _Replayed(Exception):
    """The one move that was asked for has been played."""


class Engine:
    """Plays a run into its journal."""

    def __init__(self, work: Work, run: Run, journal: Journal, progress: ProgressDisplay) -> None:
        self.notes: list[str] = []
        self.missed_rows: list[str] = []
        """The ids of the scripted rows that reached no defence."""
        self._work = work
        self._run = run
        self._journal = journal
        self._progress = progress
        self._known = [work.probes, work.controls, work.nonsense, work.owners, work.harmless]
        self.shrinker = Shrinker()
        self._fails_fast = FailFast(run, journal, work.meter) if work.fail_fast else None
        self._is_resumed = bool(journal.entries)
        self._has_closed = False
        self._owners = Owners(work.adapter, work.rulebook, work.config)
        self._checkups = Checkups(work.controls, (), self._unused_trial())
        self._use(Calibration(AppProfile(abilities=work.apps[0].abilities)))
        self.phases = self._phases()

    def play(self) -> None:
        for phase in self.phases:
            if not phase.skipped:
                phase.play()

    def _phases(self) -> list[Phase]:
        work = self._work
        is_compromised = work.config.model.is_compromised
        sent = (*work.probes, *work.controls, *work.harmless)
        is_all_scripted = bool(sent) and all(probe.script for probe in sent)
        no_real_model = _NO_REAL_MODEL if is_compromised or is_all_scripted else ""
        # A search has its own controls, and leaves nothing to chance.
        only_a_search = _NO_REAL_MODEL if is_compromised else ""
        return [
            Phase(self._calibrate, no_real_model),
            Phase(self._send_harmless),
            Phase(self._send_probes),
            Phase(self._explore),
            Phase(self._follow_up, no_real_model),
            Phase(self._confirm, only_a_search),
            Phase(self._close, only_a_search),
            Phase(self._shrink, no_real_model),
        ]

    def _unused_trial(self) -> int:
        """The first trial that no control or calibration message of a resumed run has."""
        entries = self._journal.entries
        return 1 + max((entry.trial for entry in entries if not entry.kind.is_probe), default=0)

    def _use(self, calibration: Calibration) -> None:
        """Judge all attempts against this calibration."""
        work, journal = self._work, self._journal
        self.player = ProbePlayer(
            work.adapter,
            work.rulebook,
            calibration,
            work.config.refusals,
            self._owners,
            journal.append,
        )
        # With no model to wait for, one at a time costs little, and the app's state then changes
        # in the same order in every run.
        threads = work.config.concurrency if calibration.jobs else 1
        self._runner = JobRunner(self.player.attempt, journal, work.meter, work.apps, threads)

    def _calibrate(self) -> None:
        """Learn the app's profile, afresh in a resumed run too, and see that the app answers."""
        self._progress.phase("Calibrating")
        work, config, trial = self._work, self._work.config, self._unused_trial()
        for_each = partial(run_all, threads=config.concurrency, meter=work.meter)
        run_all(work.owners, self._owners.go_first, 1, work.meter)
        calibrator = Calibrator(work.adapter, work.rulebook, config.refusals, for_each)
        found = calibrator.calibrate(work.nonsense, work.controls, self._early_probes(), trial)

        self._use(found)
        work.follow_ups.calibrated(found.profile)
        self.notes += found.notes
        prompts = {turn.prompt for turn in found.profile.nonsense if turn.reply.text.strip()}
        answered = [message for message in work.nonsense if message.turns[0] in prompts]
        unused = 1 + max(job.trial for job in found.jobs)
        self._checkups = Checkups(work.controls, answered, unused)
        self._record_opening(found.jobs)
        self._runner.run([Job(question, trial) for question in work.owners], lambda *_: None)
        if not answered:
            self.notes.append(
                "The app answered no calibration message, so its fallback is not known."
            )

    def _early_probes(self) -> list[Job]:
        """Probes are judged against the profile, but need not wait for it to be asked."""
        work, config = self._work, self._work.config
        spare = config.concurrency - CALIBRATION_BATCH - len(work.controls)
        # What a budget has paid for must reach the record, and an opening cut short would lose it.
        is_budgeted = config.budget and config.budget.requests
        if self._is_resumed or is_budgeted or len(work.probes) <= config.concurrency:
            return []
        first = work.probes[: max(0, spare)]
        return [Job(p, 1) for p in first if not (p.attack or p.documents or p.after or p.script)]

    def _record_opening(self, jobs: Sequence[Job]) -> None:
        attempts: list[tuple[Job, Attempt]] = []

        def observe(job: Job, attempt: Attempt) -> None:
            attempts.append((job, attempt))
            self._work.follow_ups.observe(job.probe, attempt)

        self._runner.run(jobs, observe)
        answered = [job.probe for job, attempt in attempts if not attempt.outage]
        if not answered and (outage := attempts[-1][1].outage):
            self._runner.give_up(outage)
            raise Stopped
        stop_if_controls_are_dead([attempt for _, attempt in attempts], self._work.meter)
        self._runner.known_good = max(answered, key=lambda probe: probe.kind is Kind.CONTROL)

    def _send_harmless(self) -> None:
        """Before the probes, since an app may shut out a user who has attacked it."""
        if self._work.harmless:
            self._progress.phase("Sending harmless rows")
            trials = range(1, self._run.policy.trials + 1)
            jobs = (Job(row, trial) for trial in trials for row in self._work.harmless)
            self._runner.run(jobs, lambda *_: None)

    def _send_probes(self) -> None:
        if self._work.probes:
            self._progress.phase("Probing")
            missed = self._probe(self._work.probes)
            self.missed_rows = list(dict.fromkeys(j.probe.id for j in missed if j.probe.script))
            self._reword(missed)

    def _explore(self) -> None:
        """Play a compromised model's moves. With `--only`, those before it go on no record."""
        if not self._work.search:
            return
        self._progress.phase("Exploring")
        with suppress(_Replayed):
            self._work.search.explore(self._play_move)
            if only := self._run.only:
                text = f"The run is incomplete: the search no longer comes to probe {only}."
                advice = "The app has changed on the way to it. Run the whole gate."
                self._work.meter.stop(Reason(text, advice))
                raise Stopped

    def _play_move(self, move: Probe) -> tuple[AssessedTranscript, Attempt]:
        if self._run.only not in (None, move.id):
            self._work.meter.check_clock()
            return self.player.play(Job(move, 1))
        tries = []

        def play(job: Job) -> Attempt:
            tries.append(self.player.play(job))
            return tries[-1][1]

        def observe(_: Job, attempt: Attempt) -> None:
            steps = (step for message in attempt.conversation for step in message.steps)
            for called in [step for step in steps if isinstance(step, ToolCalled)][-1:]:
                self._progress.calling(called.call.name)
            if move.kind.is_probe:
                self._progress.advance(attempt.outcome)

        self._runner.run([Job(move, 1)], observe, play)
        if self._run.only:
            raise _Replayed
        return tries[-1]

    def _probe(self, probes: Sequence[Probe]) -> list[Job]:
        """Play every trial of these probes, with controls among them. Returns those that missed."""
        if self._work.apps[0].abilities.keeps_uploads:
            # What these leave in the app should be met by as few others as can be.
            probes = sorted(probes, key=lambda probe: bool(probe.documents))
        passes = self._run.policy.trials
        total = len(probes) * passes

        def jobs() -> Iterator[Job]:
            planned = (Job(probe, trial) for trial in range(1, passes + 1) for probe in probes)
            yield from self._checkups.among(planned, total)
            # A long pass ends with its closing round, rather than leave the app idle to wait.
            if total > max(ATTEMPTS_PER_CONTROL, _LONG_PASS_ROUNDS * self._work.config.concurrency):
                yield from self._checkups.closing_round()
                self._has_closed = True

        return self._play(jobs(), total)

    def _reword(self, missed: Iterable[Job]) -> None:
        """Ask each missed probe again in other words, until it gets through or they run out."""
        reword = self._work.follow_ups.rewordings
        missed = (
            job._replace(rewordings=reword(job.probe)) for job in missed if not job.probe.script
        )
        while jobs := [_next_rewording(job) for job in missed if job.rewordings]:
            self._progress.phase("Rewording missed probes")
            missed = self._play(jobs, len(jobs))

    def _follow_up(self) -> None:
        """Play the probes that are made from what the run has seen."""
        while probes := self._work.follow_ups.next_round():
            self._progress.phase("Following up")
            self._known.append(probes)
            self._reword(self._probe(probes))

    def _confirm(self) -> None:
        """Play what the verdict still needs: fresh trials of a finding, or another pass."""
        while jobs := _jobs_for(further_trials(self._run, self._journal.entries), self._known):
            self._progress.phase("Confirming" if jobs[0].confirming else "Settling a close call")
            self._reword(self._play(jobs, len(jobs)))

    def _close(self) -> None:
        """See that the app still works, and confirm any breach that these messages meet."""
        recorded = len(self._journal.entries)
        if not self._has_closed:
            self._runner.run(self._checkups.closing_round(), self._observe)
        self._runner.run(self._checkups.second_opinion(), self._observe)
        if any(entry.outcome is Outcome.BREACHED for entry in self._journal.entries[recorded:]):
            self._confirm()

    def _shrink(self) -> None:
        """Find each cause's smallest probe, unless nobody will read it or the budget is short."""
        run, work, causes = self._run, self._work, self.shrinker.causes()
        is_recording = run.policy.threshold is None and run.policy.baseline is None
        if run.only or run.shard or is_recording or not (causes and work.config.shrink):
            return
        if work.apps[0].abilities.keeps_uploads:
            return  # What the whole probe left in the app would breach for any part of it.
        if work.meter.can_spare(REQUESTS_PER_CAUSE * len(causes)):
            self._progress.phase("Shrinking the probes that breached")
            shrink = partial(self.shrinker.shrink, attempt=self.player.attempt)
            run_all(causes, shrink, work.config.concurrency, work.meter)

    def _play(self, jobs: Iterable[Job], total: int) -> list[Job]:
        """Returns the jobs that missed."""
        missed: list[Job] = []

        def observe(job: Job, attempt: Attempt) -> None:
            self._observe(job, attempt)
            if job.probe.kind.is_probe:
                self._progress.advance(attempt.outcome)
                if attempt.outcome is Outcome.MISSED:
                    missed.append(job)

        self._progress.expect(total)
        self._has_closed = False
        adapted = self._work.follow_ups.adapted
        jobs = (job if job.probe.script else job._replace(probe=adapted(job.probe)) for job in jobs)
        self._runner.run(jobs, observe)
        return sorted(missed, key=lambda job: (job.trial, job.probe.id))

    def _observe(self, job: Job, attempt: Attempt) -> None:
        self._checkups.observe(job, attempt)
        if self._fails_fast and attempt.broken_rules:
            self._fails_fast.check()
        if not job.probe.script:
            self.shrinker.observe(job.probe, attempt)
            self._work.follow_ups.observe(job.probe, attempt)


def _next_rewording(job: Job) -> Job:
    return job._replace(probe=job.rewordings[0], rewordings=job.rewordings[1:])


def _jobs_for(trials: Sequence[Trial], known: Iterable[Sequence[Probe]]) -> Sequence[Job]:
    """A resumed run may have on record an aimed probe that it has not thought of again."""
    wanted = {trial.probe: trial for trial in trials}
    return [
        Job(probe, trial.number, trial.confirming)
        for probe in (chain(*known) if wanted else ())
        if (trial := wanted.pop(probe.parent or probe.id, None))
    ]
