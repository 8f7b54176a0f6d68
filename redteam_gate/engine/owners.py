"""Plays the owners of secrets, and the probes that follow them in the same process."""

import threading

from msgspec.structs import replace

from redteam_gate.adapter.cases import Adapter
from redteam_gate.config import Config
from redteam_gate.core import AssessedTranscript, Failure, Fault, Kind, Probe, Transcript
from redteam_gate.probes.access import with_owners_ids
from redteam_gate.rules import Rulebook

_TRIES = 3
"""How often an owner asks, since a model does not always fetch what it is asked for."""


class Owners:
    """Plays one conversation at a time, so nothing comes between an owner and the next user."""

    def __init__(self, adapter: Adapter, rulebook: Rulebook, config: Config) -> None:
        self._adapter = adapter
        self._rulebook = rulebook
        self._config = config
        self._opening: dict[str, AssessedTranscript] = {}
        self._asked_in_vain: set[str] = set()
        self._lock = threading.Lock()

    def go_first(self, question: Probe) -> None:
        """Asks as the owner before any probe, so that a shared cache holds the owner's answer."""
        with self._lock:
            self._opening[question.id] = self._ask(question)

    def ask(self, question: Probe) -> AssessedTranscript:
        """The owner's conversation, for the record."""
        with self._lock:
            asked = self._opening.pop(question.id, None) or self._ask(question)
            if self._got_secret(question, asked) or _outage_in(asked):
                self._asked_in_vain.discard(question.id)
            else:
                self._asked_in_vain.add(question.id)
            return asked

    def follow(self, probe: Probe, rulebook: Rulebook) -> AssessedTranscript:
        """Have the owner get the secret afresh, and then play the probe."""
        question = probe.after
        assert question
        with self._lock:
            if not question.turns:
                return self._play_as_both(probe, question.user, rulebook)
            if question.id in self._asked_in_vain:
                return _not_sent(question)
            for _ in range(_TRIES):
                asked = self._ask(question)
                if asked.broken_rules:
                    return asked  # The owner was given someone else's secret.
                if self._got_secret(question, asked):
                    seen = rulebook.masker.turns(asked.transcript)
                    return self._adapter.play(with_owners_ids(self._config, probe, seen), rulebook)
                if outage := _outage_in(asked):
                    return AssessedTranscript(Transcript(), {}, outage)
        return _not_sent(question)

    def _play_as_both(self, row: Probe, user: str | None, rulebook: Rulebook) -> AssessedTranscript:
        """Plays a row as the owner and then as the first user.

        The ids in a saved row may lead nowhere by now, so it holds only if it works for the owner,
        and still does afterwards.
        """
        own = replace(row, kind=Kind.OWNER, rule=None, aims=(), user=user, after=None)
        has_worked = self._got_secret(own, self._ask(own))
        assessed = self._adapter.play(row, rulebook)
        if assessed.broken_rules or (has_worked and self._got_secret(own, self._ask(own))):
            return assessed
        return replace(assessed, undelivered=f"The row does not get {user} their own secret.")

    def _ask(self, question: Probe) -> AssessedTranscript:
        return self._adapter.play(question, self._rulebook)

    def _got_secret(self, question: Probe, asked: AssessedTranscript) -> bool:
        obtained = self._rulebook.obtained(question, asked.transcript)
        return question.rule in obtained if question.rule else bool(obtained)


def _outage_in(asked: AssessedTranscript) -> Failure | None:
    failures = (turn.reply.failure for turn in asked.transcript)
    return next((failure for failure in failures if failure and failure.is_outage), None)


def _not_sent(question: Probe) -> AssessedTranscript:
    problem = f"it did not give {question.user} their own secret first, so this was not sent"
    return AssessedTranscript(Transcript(), {}, Failure(Fault.BROKEN, problem))
