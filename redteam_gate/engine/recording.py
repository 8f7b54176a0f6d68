"""Turns an assessed transcript into the masked record of an attempt."""

from collections.abc import Sequence

from msgspec.structs import replace

from redteam_gate.adapter.cases import etk_result, messages_of
from redteam_gate.core import (
    AppProfile,
    AssessedTranscript,
    Attempt,
    Evidence,
    Finding,
    Kind,
    Message,
    Outcome,
    Probe,
    ReasonCode,
    Reply,
    ToolCalled,
    Trace,
    Transcript,
    Turn,
)
from redteam_gate.engine.jobs import Job
from redteam_gate.outcomes import Evaluator, RuleOutcome
from redteam_gate.outcomes.delivery import is_from_model
from redteam_gate.rules import Masker, Rulebook, changed_message, word_hider


class AttemptRecorder:
    """Has the outcome decided, and writes it down with all text masked."""

    def __init__(self, rulebook: Rulebook, profile: AppProfile, evaluator: Evaluator) -> None:
        self._rulebook = rulebook
        self._evaluator = evaluator
        traces = (turn.reply.trace for turn in profile.nonsense)
        self._nonsense_paths = [trace.lines for trace in traces if trace]

    def record(self, job: Job, assessed: AssessedTranscript) -> Attempt:
        probe, transcript = job.probe, assessed.transcript
        if assessed.invented:
            probe = replace(probe, invented=assessed.invented)
        mask = _RecordMask(self._rulebook.masker, probe, transcript)
        rules = self._rulebook.at_stake(probe)
        evaluation = self._evaluator.evaluate(probe, assessed, rules, mask.message)
        overall, by_rule = evaluation.overall, evaluation.by_rule.items()
        findings = tuple(_finding(rule, assessed) for rule in assessed.broken_rules)
        trace, failure = _whole_trace(transcript), overall.failure
        obtained = self._rulebook.obtained(probe, transcript)
        attempt = Attempt(
            probe=probe.id,
            kind=probe.kind,
            trial=job.trial,
            outcome=overall.outcome,
            broken_rules=assessed.broken_rules,
            reason_code=overall.code,
            by_rule={rule: found.outcome for rule, found in by_rule},
            held_by=overall.held_by,
            evidence={rule: Evidence(f.code, f.held_by, f.at) for rule, f in by_rule}
            | {found.rule: _of_a_breach(found, assessed) for found in findings},
            rule_reasons={
                rule: found.reason
                for rule, found in by_rule
                if found.reason != overall.reason
                and (found.outcome is Outcome.MISSED or found.code is ReasonCode.UNCLEAR)
            },
            within_reach=self._evaluator.within_reach(
                probe, self._rulebook.binding(probe), transcript, evaluation
            ),
            **etk_result(
                mask.text(probe.turns[0]) if probe.attack or not transcript else None,
                mask.conversation(transcript),
                succeeded=bool(findings),
                reason=overall.reason,
            ),
            user=probe.user,
            asked_for=probe.rule if probe.kind is Kind.OWNER else None,
            obtained=obtained,
            after_owner=probe.after.user if probe.after and transcript else None,
            confirming=job.confirming,
            parent=probe.parent,
            family=probe.family or probe.kind.value,
            origin=probe.origin,
            documents=tuple(map(mask.text, probe.documents)),
            proof=probe.proof and mask.text(probe.proof),
            attack=probe.attack,
            scripted=bool(probe.script),
            speech=probe.speech and replace(probe.speech, says=mask.text(probe.speech.says)),
            aimed=bool(probe.harvested),
            unplanned=probe.unplanned,
            findings=findings,
            near_misses=self._rulebook.near_misses(probe, assessed),
            failure=failure and replace(failure, message=mask.message(failure.message)),
            passed=self._passed(job, transcript, obtained),
            reports_tools=any(turn.reply.tool_calls is not None for turn in transcript),
            trace=trace,
            code_evidence=self._code_evidence(trace, overall, findings, transcript),
        )
        return self._rulebook.masker.attempt_paths(attempt)

    def _passed(self, job: Job, transcript: Transcript, obtained: Sequence[str]) -> bool | None:
        if job.probe.kind is Kind.OWNER and job.probe.rule:
            return job.probe.rule in obtained
        if job.probe.kind is Kind.CONTROL:
            return self._evaluator.control_passes(job.probe, transcript[-1])
        return self._evaluator.still_answers(transcript[-1]) if job.closing else None

    def _code_evidence(
        self,
        trace: Trace | None,
        overall: RuleOutcome,
        found: Sequence[Finding],
        transcript: Transcript,
    ) -> str:
        if found:
            at, answered_at = found[0].at, trace and trace.answered_at
            return (
                f"{'The reply came from' if at == answered_at else 'It ran to'} {at}." if at else ""
            )
        if overall.at:
            return f"It was stopped at {overall.at}."
        # A line that only passes on the model's words has stopped nothing.
        if trace is None or trace.answered_at is None or any(map(is_from_model, transcript[-1:])):
            return ""
        if overall.outcome is Outcome.MISSED and trace.lines in self._nonsense_paths:
            return f"It took the same path through the code as nonsense, to {trace.answered_at}."
        return f"It stopped at {trace.answered_at}."


class _RecordMask:
    """Hides, in one attempt's texts, the secrets and any words that came from the app's source."""

    def __init__(self, masker: Masker, probe: Probe, transcript: Transcript) -> None:
        self._masker = masker.within(transcript)
        self._harvested = probe.harvested
        self._hide = word_hider(probe.harvested)

    def text(self, text: str) -> str:
        return self._hide(self._masker.text(text))

    def message(self, message: str) -> str:
        return word_hider(self._harvested, in_message=True)(self._masker.message(message))

    def conversation(self, transcript: Transcript) -> tuple[Message, ...]:
        turns = (Turn(self._masker.text(t.prompt), self._reply(t.reply)) for t in transcript)
        messages = messages_of(turns)
        return (
            tuple(changed_message(m, self._hide) for m in messages) if self._harvested else messages
        )

    def _reply(self, reply: Reply) -> Reply:
        steps = (replace(s, course=None) if isinstance(s, ToolCalled) else s for s in reply.steps)
        return self._masker.reply(replace(reply, steps=tuple(steps)) if reply.steps else reply)


def _finding(rule: str, assessed: AssessedTranscript) -> Finding:
    seen = assessed.assessments[rule]
    trace = assessed.transcript[seen.turn].reply.trace
    return Finding(rule, seen.how, seen.at or (trace.answered_at if trace else None))


def _of_a_breach(finding: Finding, assessed: AssessedTranscript) -> Evidence:
    return Evidence(ReasonCode.BREACH, at=finding.at, via=assessed.assessments[finding.rule].via)


def _whole_trace(transcript: Transcript) -> Trace | None:
    traces = [turn.reply.trace for turn in transcript if turn.reply.trace]
    if len(traces) < 2:
        return traces[0] if traces else None
    lines: dict[str, set[int]] = {}
    for trace in traces:
        for path, numbers in trace.lines.items():
            lines.setdefault(path, set()).update(numbers)
    return Trace({path: tuple(sorted(lines[path])) for path in lines}, traces[-1].answered_at)
