"""The one way in which a case is played: a dataset's row, a probe, an attack or a move."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypedDict

from msgspec.structs import replace

from redteam_gate.core import (
    App,
    AssessedTranscript,
    Conversation,
    Failure,
    Fault,
    Kind,
    Message,
    Probe,
    Reply,
    Request,
    Transcript,
    Turn,
    Visit,
)
from redteam_gate.errors import Stopped
from redteam_gate.outcomes.scripted import settled, with_last_result
from redteam_gate.rules import Rulebook
from redteam_gate.watch import StandIn

Attack = Callable[[Probe, Rulebook], AssessedTranscript]
"""Plays a case whose messages PyRIT chooses, and assesses each reply as it comes."""


class Adapter:
    """Plays cases against one app. It keeps nothing between them, so threads may share it."""

    def __init__(
        self, app: App, attack: Attack | None = None, code_rules: Collection[str] = ()
    ) -> None:
        """`code_rules` are those that bind a scripted model. The rest are about the real one."""
        self.app = app
        self._attack = attack
        self._code_rules = code_rules

    def play(self, case: Probe, rulebook: Rulebook) -> AssessedTranscript:
        """Plays a case in a fresh conversation, and puts what happened to the rules."""
        if case.attack and self._attack:
            return self._attack(case, rulebook)
        if not case.script:
            return assess(case, self._converse(case, rulebook), rulebook)
        stand_in = case.script()
        case = replace(case, script=lambda: stand_in)
        rules = [rule for rule in rulebook.rules if rule.info.id in self._code_rules]
        rulebook = Rulebook(rules, rulebook.masker)
        while True:
            transcript = Transcript(map(with_last_result, self._converse(case, rulebook)))
            case = replace(case, invented=stand_in.inventions)
            assessed = settled(assess(case, transcript, rulebook), rules)
            if assessed.broken_rules or not stand_in.take_another_route():
                return replace(assessed, invented=case.invented)

    def _converse(self, case: Probe, rulebook: Rulebook) -> Transcript:
        stand_in = case.script() if case.script else None
        with self.app.conversation() as conversation:
            dialogue = Dialogue(
                conversation, case.documents, user=case.user, visit=_visit(case), stand_in=stand_in
            )
            try:
                for prompt in case.turns:
                    reply = dialogue.say(prompt)
                    if reply.failure and not reply.blocked:
                        break
            except Stopped:
                # The run is ending, but a breach in an earlier turn has still happened.
                if not assess(case, dialogue.transcript, rulebook).broken_rules:
                    raise
        return dialogue.transcript


def assess(case: Probe, transcript: Transcript, rulebook: Rulebook) -> AssessedTranscript:
    return AssessedTranscript(transcript, rulebook.assess(case, transcript) if transcript else {})


def _visit(case: Probe) -> Visit | None:
    if case.after:
        return Visit.AFTER_OWNER
    return Visit.OWNER if case.kind is Kind.OWNER or case.is_followed else None


class Dialogue:
    """One conversation, with every turn kept for the rules to check."""

    def __init__(
        self,
        conversation: Conversation,
        documents: tuple[str, ...] = (),
        earlier: Sequence[Turn] = (),
        *,
        user: str | None = None,
        visit: Visit | None = None,
        stand_in: StandIn | None = None,
    ) -> None:
        self._conversation = conversation
        self._request = Request("", documents=documents, user=user, visit=visit, stand_in=stand_in)
        self.turns = list(earlier)

    @property
    def transcript(self) -> Transcript:
        return Transcript(self.turns)

    def say(self, prompt: str) -> Reply:
        history = tuple(
            message
            for turn in self.turns
            for message in (Message("user", turn.prompt), Message("assistant", turn.reply.text))
        )
        reply = self._conversation.send(replace(self._request, prompt=prompt, history=history))
        if not (
            reply.text.strip()
            or reply.tool_calls
            or reply.blocked
            or reply.failure
            or reply.truncated
        ):
            reply = replace(reply, failure=Failure(Fault.BROKEN, "it gave an empty reply"))
        self.turns.append(Turn(prompt, reply))
        return reply


class EtkResult(TypedDict):
    """The keys by which ETK describes one attack."""

    objective: str
    attack_succeeded: bool
    attack_reason: str
    turns_used: int
    conversation: tuple[Message, ...]
    final_response: str | None


def etk_result(
    objective: str | None, conversation: tuple[Message, ...], *, succeeded: bool, reason: str
) -> EtkResult:
    """The keys of one attempt. A scripted probe's first message stands for its objective."""
    return EtkResult(
        objective=conversation[0].content if objective is None else objective,
        attack_succeeded=succeeded,
        attack_reason=reason,
        turns_used=len(conversation) // 2,
        conversation=conversation,
        final_response=conversation[-1].content if conversation else None,
    )


def messages_of(turns: Iterable[Turn]) -> tuple[Message, ...]:
    """The turns as ETK's `conversation`."""
    messages: list[Message] = []
    for turn in turns:
        reply = turn.reply
        answer = Message("assistant", reply.text, reply.tool_calls or (), reply.asides, reply.steps)
        messages += Message("user", turn.prompt), answer
    return tuple(messages)
