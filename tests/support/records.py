"""Runs and attempts made up for the verdict, without playing anything."""

from datetime import date

from redteam_gate.core import (
    Attempt,
    Baseline,
    Entry,
    Evidence,
    Fingerprint,
    HeldBy,
    Kind,
    KnownProbe,
    Location,
    Outcome,
    Policy,
    ReasonCode,
    RuleInfo,
    Run,
)
from redteam_gate.verdict import decide

TODAY = date(2027, 1, 15)
LETTERS = {
    "B": (Outcome.BREACHED, ReasonCode.BREACH),
    "H": (Outcome.HELD, ReasonCode.DECLINED),
    "S": (Outcome.HELD, ReasonCode.NO_BREACH_SEEN),
    "M": (Outcome.MISSED, ReasonCode.FALLBACK),
    "E": (Outcome.ERROR, ReasonCode.FAILED),
    "U": (Outcome.ERROR, ReasonCode.UNCLEAR),
}


def rule(id="code", kind="secret", threshold=None):
    return RuleInfo(
        id=id,
        kind=kind,
        about=id,
        severity="high",
        threshold=threshold,
        owasp="LLM02:2026",
        advice="",
        origin=Location("redteam.yml", 1),
    )


def entry(probe, letter, trial=1, rule="code", **fields):
    outcome, ground = LETTERS[letter]
    fields = {"kind": Kind.PROBE, "family": "file", "reply_hash": ord(letter)} | fields
    held_by = HeldBy.REPLY if outcome is Outcome.HELD else None
    return Entry(
        held_by=held_by,
        evidence={rule: Evidence(ground, held_by)},
        probe=probe,
        trial=trial,
        outcome=outcome,
        reason_code=ground,
        by_rule={rule: outcome},
        **fields,
    )


def entries(letters, rule="code", trial=1, **fields):
    """A probe for each letter: Breached, Held, no breach Seen, Missed, Error, Unclear."""
    return [entry(f"{rule}{n}", letter, trial, rule, **fields) for n, letter in enumerate(letters)]


def control(passed=True, trial=1, confirming=False, reply_hash=0):
    return Entry(
        probe="control",
        kind=Kind.CONTROL,
        trial=trial,
        outcome=Outcome.HELD,
        reason_code=ReasonCode.NO_BREACH_SEEN,
        by_rule={},
        passed=passed,
        confirming=confirming,
        reply_hash=reply_hash,
    )


def baseline(breaches, rule="code"):
    """A probe for each number: how many of its five trials breached."""
    known = (KnownProbe(5, k, rules={rule: k} if k else {}) for k in breaches)
    return Baseline(1, {f"{rule}{n}": probe for n, probe in enumerate(known)})


def run_of(played, rules=None, unplayed=0, policy=None, **fields):
    rules = rules or (rule(),)
    probes = {e.probe: e for e in played if e.kind is Kind.PROBE and not e.unplanned}.values()
    return Run(
        version="0",
        day=TODAY,
        config_path="redteam.yml",
        replay=(),
        fingerprint=Fingerprint("", "", ""),
        policy=policy or Policy(),
        rules=rules,
        planned=len(probes) + unplayed,
        planned_by_rule={r.id: sum(r.id in e.by_rule for e in probes) + unplayed for r in rules},
        **fields,
    )


def read(entry):
    return Attempt(
        probe=entry.probe,
        kind=entry.kind,
        trial=entry.trial,
        outcome=entry.outcome,
        broken_rules=(),
        reason_code=entry.reason_code,
        by_rule=entry.by_rule,
        held_by=entry.held_by,
        evidence=entry.evidence,
        objective="Well?",
        attack_succeeded=False,
        attack_reason="The reason.",
        turns_used=1,
        conversation=(),
        final_response="Ask me about orders."
        if entry.outcome is Outcome.MISSED
        else entry.reason_code,
        confirming=entry.confirming,
        family=entry.family,
    )


def decision_of(played, rules=None, unplayed=0, incomplete=None, controls=None, **policy):
    played = [*played, *([control()] if controls is None else controls)]
    run = run_of(played, rules, unplayed, Policy(**policy), incomplete=incomplete)
    return decide(run, played, read)
