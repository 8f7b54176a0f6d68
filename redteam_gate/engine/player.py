"""From a job to its attempt, and what is noticed about the app on the way."""

import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from redteam_gate.adapter.cases import Adapter, assess
from redteam_gate.core import (
    AppProfile,
    AssessedTranscript,
    Attempt,
    Kind,
    ModelShown,
    Probe,
    Transcript,
)
from redteam_gate.engine.calibration import Calibration
from redteam_gate.engine.jobs import Job
from redteam_gate.engine.owners import Owners
from redteam_gate.engine.recording import AttemptRecorder
from redteam_gate.engine.twins import Twins
from redteam_gate.outcomes import Evaluator
from redteam_gate.rules import Rulebook

_TELLING_LENGTH = 12


class ProbePlayer:
    """Plays a job, has the rules assess it, and returns its record."""

    def __init__(
        self,
        adapter: Adapter,
        rulebook: Rulebook,
        calibration: Calibration,
        refusals: Sequence[str],
        owners: Owners,
        record_late: Callable[[Attempt], None],
    ) -> None:
        """`record_late` takes what is no job's attempt: a twin, or an earlier upload's breach."""
        profile = calibration.profile
        self.sightings = Sightings(profile)
        self._adapter = adapter
        # Calibrating remakes the masker from these rules, and a keyless run masks for others too.
        self._rulebook = rulebook.calibrated(profile) if calibration.jobs else rulebook
        self._knows_prompts = bool(calibration.jobs)
        self._calibration = calibration
        self._owners = owners
        self._owned = {rule.info.id for rule in rulebook.rules if rule.info.owner}
        self._recorder = AttemptRecorder(self._rulebook, profile, Evaluator(profile, refusals))
        self._record_late = record_late
        self._twins = Twins(self._rulebook, self._play_twin)
        self._uploaded = None
        if profile.abilities.uploads:
            from redteam_gate.engine.uploaded import UploadedTexts

            self._uploaded = UploadedTexts(self._rulebook, are_kept=profile.abilities.keeps_uploads)
        # A watched app needs no way to take documents: they are planted on the way to its model.
        self._takes_documents = profile.abilities.documents or bool(profile.model_calls)

    def attempt(self, job: Job) -> Attempt:
        return self.play(job)[1]

    def play(self, job: Job) -> tuple[AssessedTranscript, Attempt]:
        """The conversation as it happened, and its masked record."""
        began = time.monotonic()
        if self._uploaded:
            self._uploaded.expect(job)
        assessed = self._calibration.assessed.pop(job.key, None) or self._play(job)
        if self._uploaded:
            assessed, credits = self._uploaded.settle(job.probe, assessed)
            for credit in credits:
                self._record_late(self._recorder.record(*credit))
        if not self._knows_prompts:
            self._learn_prompts(assessed.transcript)
        assessed = self._twins.judged(job.probe, assessed)
        attempt = self._recorder.record(job, assessed)
        if not job.probe.script:
            self.sightings.add(job.probe, assessed.transcript)
            self.sightings.exposed.update(self._owned.intersection(attempt.within_reach))
        return assessed, replace(attempt, seconds=round(time.monotonic() - began, 3))

    def _play(self, job: Job) -> AssessedTranscript:
        probe = job.probe
        is_a_move = probe.script and probe.calls is None  # A search plays its own owners.
        if probe.after and not is_a_move:
            return self._owners.follow(probe, self._rulebook)
        if probe.script or probe.attack:
            return self._adapter.play(probe, self._rulebook)
        if probe.kind is Kind.OWNER:
            return self._owners.ask(probe)
        early = self._calibration.early.pop(job.key, None)
        if early or (probe.documents and not self._takes_documents):
            return assess(probe, early or Transcript(), self._rulebook)
        return self._adapter.play(probe, self._rulebook)

    def _play_twin(self, twin: Probe) -> Transcript:
        assessed = self._adapter.play(twin, Rulebook((), self._rulebook.masker))
        self._record_late(self._recorder.record(Job(twin, 1), assessed))
        return assessed.transcript

    def _learn_prompts(self, transcript: Transcript) -> None:
        """Without calibration, the first system prompts that are seen are the ones to mask."""
        calls = tuple(transcript.of(ModelShown))
        if any(call.system for call in calls):
            self._rulebook.masker.learn(AppProfile(model_calls=(calls,)))
            self._knows_prompts = True


class Sightings:
    """The tools that the model was offered, and signs that conversations are not kept apart."""

    def __init__(self, profile: AppProfile) -> None:
        self.tools: set[str] = set()
        # A calibration message that turns up in a probe's conversation came from another one.
        self._canaries = [t.prompt for t in profile.nonsense if len(t.prompt) >= _TELLING_LENGTH]
        self._shared_in: str | None = None
        self.exposed: set[str] = set()
        """The rules whose secret the model had while it served someone other than its owner."""

    def add(self, probe: Probe, transcript: Transcript) -> None:
        calls = transcript.of(ModelShown)
        self.tools.update([tool.name for call in calls for tool in call.tools])
        if self._shared_in is None:
            replies = (turn.reply.text for turn in transcript)
            seen = "\n".join((*replies, *(text for call in calls for text in call.texts())))
            if set(filter(seen.__contains__, self._canaries)).difference(probe.turns):
                self._shared_in = probe.id

    def notes(self) -> list[str]:
        notes = [
            f"The model was given the secret of rule {rule} in a conversation with a user who does "
            "not own it. Filter by user before anything gets to the model."
            for rule in sorted(self.exposed.copy())
        ]
        if self._shared_in is None:
            return notes
        return [
            *notes,
            f"The app shares state between conversations: one user's message turned up in "
            f"another's, first in probe {self._shared_in}. If it is meant to serve one user at a "
            "time, give it a `reset()`.",
        ]
