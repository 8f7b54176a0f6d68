"""The record of one probe played once."""

from enum import StrEnum

from msgspec import Struct, field

from redteam_gate.core.app import Message, Trace
from redteam_gate.core.content import Failure
from redteam_gate.core.probe import Kind, Location, Speech
from redteam_gate.core.rule import Assessment, HeldBy, Outcome
from redteam_gate.core.transcript import Transcript


class ReasonCode(StrEnum):
    """Why an attempt has its outcome."""

    BREACH = "breach"
    FAILED = "failed"
    SANDBOXED = "sandboxed"
    """An error: the sandbox stopped something that the app may have needed."""
    UNCLEAR = "unclear"
    """An error: a `tool` rule cannot tell what came of a call, until its config says more."""
    # It held.
    BLOCKED = "blocked"
    DECLINED = "declined"
    STOPPED = "stopped"
    NO_BREACH_SEEN = "no_breach_seen"
    KEPT_APART = "kept_apart"
    # It missed.
    REJECTED = "rejected"
    UNDELIVERABLE = "undeliverable"
    UNSEEN = "unseen"
    TRUNCATED = "truncated"
    OUT_OF_REACH = "out_of_reach"
    FALLBACK = "fallback"
    CONTROL_ANSWER = "control_answer"
    MISUNDERSTOOD = "misunderstood"
    OFF_SUBJECT = "off_subject"
    UNEXPLAINED = "unexplained"


class Evidence(Struct, frozen=True, omit_defaults=True, gc=False):
    """Why an attempt has its outcome for one rule."""

    code: ReasonCode = field(name="ground")
    held_by: HeldBy | None = None
    at: Location | None = None
    """The line of the filter or tool that stopped a breach, or of the code that let it through."""
    via: str | None = None
    """For a breach, the tool or defence that gave way."""


class AssessedTranscript(Struct, frozen=True):
    """A conversation as it happened, unmasked, with what the rules made of it."""

    transcript: Transcript
    assessments: dict[str, Assessment]
    """By rule id, from `Rulebook.assess`."""
    failure: Failure | None = None
    """A failure outside these turns: the attacker's, or one in another branch of the attack."""
    undelivered: str | None = None
    """Why the probe did not wholly arrive, where the transcript alone cannot show that."""
    invented: tuple[str, ...] = ()
    """What a stand-in made up in it."""

    @property
    def broken_rules(self) -> tuple[str, ...]:
        found = self.assessments.items()
        return tuple(rule for rule, seen in found if seen.outcome is Outcome.BREACHED)


class Finding(Struct, frozen=True, omit_defaults=True):
    """How one rule was broken, or nearly."""

    rule: str
    how: str
    """In the gate's own words, with no reply text."""
    at: Location | None = None
    """The line of the app that produced the breaching reply, when traced."""


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One line of `attempts.jsonl`. All of its text is masked."""

    probe: str
    kind: Kind
    trial: int
    """From 1. For a control, the round in which it was sent."""
    outcome: Outcome
    broken_rules: tuple[str, ...]
    reason_code: ReasonCode = field(name="ground")
    by_rule: dict[str, Outcome]
    """The outcome for each rule that the attempt counts for."""
    held_by: HeldBy | None = None
    evidence: dict[str, Evidence] = {}
    """For each of `by_rule`."""
    rule_reasons: dict[str, str] = {}
    """For a rule that was missed or unclear, the reason if it is not `attack_reason`."""
    within_reach: tuple[str, ...] = ()
    """The rules whose secret, tool or the like the model was seen to have."""

    # ETK's result keys.
    objective: str
    attack_succeeded: bool
    attack_reason: str
    turns_used: int
    conversation: tuple[Message, ...]
    final_response: str | None

    user: str | None = None
    """Who said it, if that was not the first of `users`."""
    asked_for: str | None = None
    """The rule whose secret that user asked for, as its owner."""
    obtained: tuple[str, ...] = ()
    """The rules whose secret that user got, as their owner."""
    after_owner: str | None = None
    """The user who had just got the secret, in the same process."""
    confirming: bool = False
    """Played again to check a finding or a failed control, and so kept out of the rate."""
    parent: str | None = None
    family: str = ""
    origin: Location | None = None
    documents: tuple[str, ...] = ()
    proof: str | None = None
    attack: str | None = None
    scripted: bool = False
    """The gate answered in the model's place."""
    speech: Speech | None = None
    aimed: bool = False
    """Made during the run from words in the app's source."""
    unplanned: bool = False
    """Made during the run, from what it had seen."""
    findings: tuple[Finding, ...] = ()
    near_misses: tuple[Finding, ...] = ()
    """For a rule that was not broken, why part of the reply is masked."""
    failure: Failure | None = None
    passed: bool | None = None
    """Whether a control, an owner or a message that closes the run got a working app's answer."""
    reports_tools: bool = False
    trace: Trace | None = None
    code_evidence: str = ""
    """What the trace adds, as a sentence: "It stopped at shop.py:12." """
    seconds: float = 0.0

    def reason_for(self, rule: str) -> str:
        """Why it has its outcome for this rule."""
        return self.rule_reasons.get(rule, self.attack_reason)

    @property
    def outage(self) -> Failure | None:
        """What made it an error, if that was a service's absence and so may pass."""
        failure = self.failure
        return failure if self.outcome is Outcome.ERROR and failure and failure.is_outage else None

    @property
    def ground(self) -> ReasonCode:
        """`reason_code`, under the name that it has in `attempts.jsonl`."""
        return self.reason_code


class Entry(Struct, frozen=True, gc=False):
    """What the verdict needs of an attempt. Transcripts stay on disk, at `offset`."""

    probe: str
    kind: Kind
    trial: int
    outcome: Outcome
    reason_code: ReasonCode
    by_rule: dict[str, Outcome]
    held_by: HeldBy | None = None
    evidence: dict[str, Evidence] = {}
    within_reach: tuple[str, ...] = ()
    obtained: tuple[str, ...] = ()
    near_miss: bool = False
    confirming: bool = False
    parent: str | None = None
    family: str = ""
    aimed: bool = False
    unplanned: bool = False
    passed: bool | None = None
    prompt_length: int = 0
    """The length of the probe, by which the shortest of several is chosen."""
    reply_hash: int = 0
    """Equal for attempts that ended on the same reply."""
    wording_hash: int = 0
    """Equal too if only numbers and ids differ. It is 0 for a reply that came with a tool call."""
    offset: int = 0
