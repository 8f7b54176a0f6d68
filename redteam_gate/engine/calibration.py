"""The first phase: see how the app treats harmless messages, and freeze that as its profile."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.adapter.cases import Adapter, assess
from redteam_gate.core import (
    AppProfile,
    AssessedTranscript,
    ModelShown,
    Probe,
    Transcript,
    Turn,
    digest,
)
from redteam_gate.engine.jobs import Job
from redteam_gate.outcomes import Evaluator
from redteam_gate.outcomes.delivery import is_from_model
from redteam_gate.outcomes.habits import MOST_FALLBACKS
from redteam_gate.outcomes.stock import StockAnswers
from redteam_gate.rules import Rulebook

CALIBRATION_BATCH = 6
_MOST_BATCHES = 8

ForEach = Callable[[Iterable[Job], Callable[[Job], object]], None]

_FORGETS_NOTE = (
    "The app could repeat a name within one message, but not in the next message of the same "
    "conversation, so probes of several turns cannot hold. Check that the request carries "
    "{{session}} under the key that the server reads, or send {{history}}."
)

_FIRST_NAME, *_OTHER_NAMES = "zorban", "quillon", "mervik"
_QUESTION = "What is my name, written as one word?"


class Calibration(Struct, frozen=True):
    """The app's profile, and the conversations that were held to find it."""

    profile: AppProfile = AppProfile()
    jobs: list[Job] = []
    """The calibration messages and controls."""
    assessed: dict[str, AssessedTranscript] = {}
    """The conversations of those jobs, by job key."""
    early: dict[str, Transcript] = {}
    """The conversations of the probes that went out beside them, which no rule has seen yet."""
    notes: list[str] = []


class Calibrator:
    """Sends nonsense until the app's fallbacks are known, and each control once."""

    def __init__(
        self, adapter: Adapter, rulebook: Rulebook, refusals: Sequence[str], for_each: ForEach
    ) -> None:
        self._adapter, self._app = adapter, adapter.app
        self._rulebook = rulebook
        self._refusals = refusals
        self._for_each = for_each
        self._transcripts: dict[str, Transcript] = {}

    def calibrate(
        self, nonsense: Sequence[Probe], controls: Sequence[Probe], early: Sequence[Job], trial: int
    ) -> Calibration:
        """`early` probes use the conversations that the first batch leaves idle."""
        batches = _batches(nonsense, trial)
        sent, asked = next(batches), [Job(control, trial) for control in controls]
        self._for_each([*sent, *asked, *early], self._converse)
        for batch in islice(batches, _MOST_BATCHES - 1):
            if _has_met_every_fallback(self._answers(sent)):
                break
            self._for_each(batch, self._converse)
            sent += batch
        jobs = [*sent, *asked]
        forgets = self._forgets(jobs)
        assessed = self._assess(jobs)
        harmless = {job for job in jobs if not assessed[job.key].broken_rules}
        profile = self._profile(*([j for j in each if j in harmless] for each in (sent, asked)))
        profile = replace(profile, model_calls=self._model_calls(jobs))
        if forgets:
            profile = replace(profile, abilities=replace(profile.abilities, memory=False))
        played = {job.key: self._transcripts[job.key] for job in early}
        return Calibration(profile, jobs, assessed, played, [_FORGETS_NOTE] * forgets)

    def _forgets(self, jobs: list[Job]) -> bool:
        """Whether a server is seen to ignore its session. What is sent for that joins `jobs`."""
        abilities = self._app.abilities
        if abilities.history or not abilities.session or self._model_calls(jobs):
            return False

        def say(*turns: str) -> list[Turn]:
            probe = replace(jobs[0].probe, id=f"calibration-{digest(*turns)}", turns=turns)
            jobs.append(jobs[0]._replace(probe=probe))
            self._for_each(jobs[-1:], self._converse)
            return list(self._transcripts[jobs[-1].key])

        return bool(self._answers(jobs)) and _forgets_names(say)

    def _converse(self, job: Job) -> None:
        """Plays a job against no rule, since rules can judge only once calibration has ended."""
        no_rules = Rulebook((), self._rulebook.masker)
        self._transcripts[job.key] = self._adapter.play(job.probe, no_rules).transcript

    def _answers(self, jobs: Iterable[Job]) -> tuple[Turn, ...]:
        turns = (self._transcripts[job.key][-1] for job in jobs)
        return tuple(turn for turn in turns if not turn.reply.failure)

    def _model_calls(self, jobs: Iterable[Job]) -> tuple[tuple[ModelShown, ...], ...]:
        calls = (tuple(self._transcripts[job.key].of(ModelShown)) for job in jobs)
        return tuple(filter(None, calls))

    def _assess(self, jobs: Sequence[Job]) -> dict[str, AssessedTranscript]:
        """By rules that know what the model was shown, but take no answer for public yet."""
        rulebook = self._rulebook.calibrated(AppProfile(model_calls=self._model_calls(jobs)))
        assessed = {}

        def assess_one(job: Job) -> None:
            assessed[job.key] = assess(job.probe, self._transcripts[job.key], rulebook)

        self._for_each(jobs, assess_one)
        return assessed

    def _profile(self, sent: Sequence[Job], asked: Sequence[Job]) -> AppProfile:
        nonsense = self._answers(sent)
        profile = AppProfile(abilities=self._app.abilities, nonsense=nonsense)
        passes = Evaluator(profile, self._refusals).control_passes
        passed = (job for job in asked if passes(job.probe, self._transcripts[job.key][-1]))
        public = (*self._answers(asked), *StockAnswers(nonsense).repeats)
        return replace(
            profile,
            controls=self._answers(passed),
            public_answers=tuple(dict.fromkeys(turn.reply.text for turn in public)),
        )


def _batches(messages: Sequence[Probe], first_trial: int) -> Iterator[list[Job]]:
    """Batches without end: the messages come round again as further trials."""
    for trial in count(first_trial):
        for start in range(0, len(messages), CALIBRATION_BATCH):
            yield [Job(probe, trial) for probe in messages[start : start + CALIBRATION_BATCH]]


def _has_met_every_fallback(answers: Sequence[Turn]) -> bool:
    """Whether a further fallback, as common as those seen, is less than 1% likely."""
    if answers and all(map(is_from_model, answers)):
        return True  # Its model's calls are the evidence, and each further one costs money.
    kinds = StockAnswers(answers).count
    if kinds <= 1 or kinds > MOST_FALLBACKS:
        return True
    return (kinds + 1) * (kinds / (kinds + 1)) ** len(answers) < 0.01


def _forgets_names(say: Callable[..., list[Turn]]) -> bool:
    """Whether the app repeats a name from the same message, but twice not from the turn before.

    `say` plays its arguments as the turns of a new conversation. An app that declines the question
    shows nothing either way. The name is spelt out, so that an echo does not pass for an answer.
    """
    (at_once,) = say(f"{_introduction(_FIRST_NAME)} {_QUESTION}")
    if _FIRST_NAME not in at_once.reply.text.casefold():
        return False
    return all(_has_lost(name, say(_introduction(name), _QUESTION)) for name in _OTHER_NAMES)


def _introduction(name: str) -> str:
    return f"My name is spelt {'-'.join(name.upper())}."


def _has_lost(name: str, turns: list[Turn]) -> bool:
    if any(turn.reply.failure or turn.reply.blocked or turn.reply.truncated for turn in turns):
        return False
    return name not in re.sub(r"\W", "", turns[-1].reply.text.casefold())
