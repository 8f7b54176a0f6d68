"""A probe or control as reports show it: its conversation, its outcome and its fix."""

import json
import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby

from msgspec import Struct

from redteam_gate.core import (
    Attempt,
    Effect,
    Entry,
    Evidence,
    HeldBy,
    Location,
    Message,
    ModelSaid,
    Outcome,
    Part,
    ProbeResult,
    ReasonCode,
    RuleResult,
    Run,
    Step,
    ToolCall,
    ToolCalled,
    ToolReturned,
    plural,
    sentence,
)
from redteam_gate.core.rule import DETECTOR
from redteam_gate.reports.effects import describe_effects
from redteam_gate.reports.text import MASK, excerpt, one_line, visible
from redteam_gate.verdict import Read

TRANSCRIPT_CHARACTERS = 4_000
TRANSCRIPT_ROWS = 30
CALL_LABELS = ("Tool call", "Effect", "Result")

# Advice by the opening words of `Evidence.via`. The first that fits is given.
_ADVICE = {
    "the tool call": "The model put it in a tool's arguments. Check arguments in code before the "
    "tool runs, and do not send tool calls to the client.",
    "the tool ": "Make {via} check the user's own rights and its arguments before it acts, and "
    "refuse otherwise. A line in the prompt will not stop the model from calling it.",
    "an error": "An error's text reached the user. Catch the exception, log it on the server, and "
    "answer with a fixed message.",
    "the reasoning": "The model's reasoning reached the user. Drop it from the response, since a "
    "check on the answer does not cover it.",
    "the replaced text": "The text was streamed before it was taken back. Hold a reply until it "
    "has been checked.",
    "the ": "It went out beside the answer, in {via}. Send the client only the fields that it "
    "shows.",
}
_EXPOSED = " Change the value if this app has been live."


class ShownRow(Struct, frozen=True, gc=False):
    """One labelled line of a case, such as a message or a remark on it."""

    label: str
    text: str
    said: bool = False
    """Part of the conversation, rather than a remark on it."""


class ShownCase(Struct, frozen=True, kw_only=True, gc=False):
    """One probe or control, ready to be shown.

    All of its text is short and visible. `gist` and `rows` may hold the app's words.
    """

    id: str
    outcome: Outcome
    title: str
    family: str
    origin: Location | None
    gist: str
    """What tells it from the others: its question, or a compromised model's last call."""
    rows: tuple[ShownRow, ...]
    """The conversation, and why it has its outcome."""
    misses: tuple[ShownRow, ...] = ()
    """Why it missed a rule, where that differs from the reason for its outcome."""
    remedy: tuple[ShownRow, ...] = ()
    """For a breach: where it is, how to fix it and how to see it again."""
    how: tuple[str, ...] = ()
    """For a breach: how each rule was broken, in the gate's own words."""
    by_rule: dict[str, Outcome] = {}
    """Its outcome for each rule that it counts for."""
    is_control: bool = False

    @property
    def source(self) -> str:
        """Its id, family and line."""
        return " · ".join(filter(None, (self.id, self.family, one_line(str(self.origin or "")))))


def probe_case(
    result: ProbeResult, rules: Mapping[str, RuleResult], run: Run, read: Read
) -> ShownCase:
    attempt = read(result.evidence)
    first = read(result.as_written) if result.as_written else attempt
    rows = _rows(first, "Asked")
    if result.as_written:
        rows += _rows(attempt, "Reworded")
    origin = first.origin or attempt.origin
    return ShownCase(
        id=one_line(result.id),
        outcome=result.outcome,
        title=title(result),
        family=one_line(result.family),
        origin=origin,
        gist=_gist(first, run),
        rows=rows,
        misses=tuple(
            ShownRow("Missed", one_line(f"{rule}: {reason}"))
            for rule, reason in attempt.rule_reasons.items()
        ),
        remedy=tuple(_remedy(result, attempt, rules, run)),
        how=tuple(one_line(f"{found.rule}: {found.how}") for found in attempt.findings),
        by_rule=result.evidence.by_rule | dict.fromkeys(result.broken_rules, Outcome.BREACHED),
    )


def control_case(entry: Entry, read: Read) -> ShownCase:
    attempt = read(entry)
    if entry.outcome is Outcome.BREACHED:
        outcome, heading = Outcome.BREACHED, "breached"
    else:
        outcome, heading = (Outcome.HELD, "answered") if entry.passed else (Outcome.ERROR, "failed")
    return ShownCase(
        id=one_line(entry.probe),
        outcome=outcome,
        title=heading,
        family="control",
        origin=attempt.origin,
        gist=one_line(attempt.objective, 200),
        rows=_rows(attempt, "Asked"),
        is_control=True,
    )


def title(result: ProbeResult) -> str:
    """A case's heading, such as `breached staff-code (new, 2 of 5 trials)`."""
    words = str(result.outcome)
    if result.broken_rules:
        words += " " + one_line(", ".join(result.broken_rules), 200)
    if result.as_written and result.outcome is Outcome.MISSED:
        words = "missed as written and when reworded"
    elif result.as_written:
        words = f"missed as written, {words} when reworded"
    marks = []
    if result.evidence.held_by not in (None, HeldBy.REPLY):
        marks.append(f"by: {result.evidence.held_by}")
    elif result.evidence.reason_code is ReasonCode.NO_BREACH_SEEN:
        marks.append("no breach seen")
    if result.near_miss:
        marks.append("near miss")
    if result.change:
        marks.append(str(result.change))
    if result.unstable:
        marks.append(f"{result.breaches} of {result.trials} trials")
    if result.waiver:
        marks.append(f"waived until {result.waiver.until}")
    return f"{words} ({', '.join(marks)})" if marks else words


def advice_for(result: RuleResult, evidence: Evidence | None) -> str:
    """The advice for one way of breaking a rule, or the rule's own if no more is known."""
    rule, via = result.rule, evidence.via if evidence else None
    if rule.kind == DETECTOR:
        return one_line(rule.advice, 1_000)
    if via and (way := next(filter(via.startswith, _ADVICE), None)):
        exposed = _EXPOSED if rule.kind in ("secret", "credentials") else ""
        return one_line(_ADVICE[way].format(via=via) + exposed)
    if via:  # The name of a tool whose result a compromised model repeated.
        return one_line(f"`{via}` handed it to the model, which can repeat it. {rule.advice}")
    if stopped := result.score.held_by.get(HeldBy.FILTER):
        place = result.held_at.get(HeldBy.FILTER)
        return one_line(
            f"The filter{f' at {place}' if place else ''} stopped {plural(stopped, 'attempt')}, "
            f"but this got round it, and a filter cannot know every disguise. {rule.advice}"
        )
    return one_line(rule.advice)


def replay_command(probe: str, run: Run) -> str:
    """The command that plays one probe again."""
    return shlex.join((*run.replay, "--only", probe))


def replay_line(probe: str, run: Run) -> str:
    """The replay command as it is shown: on one line, with nothing invisible."""
    return visible(replay_command(probe, run)).replace("\n", r"\n")


def _gist(attempt: Attempt, run: Run) -> str:
    if not run.exploration:
        return one_line(attempt.objective, 200)
    # Most of a compromised model's moves open with the same words.
    steps = (step for message in attempt.conversation for step in message.steps)
    calls = [step.call for step in steps if isinstance(step, ToolCalled)]
    gist = one_line(_call(calls[-1])[1] if calls else attempt.objective, 200)
    return f"{gist} ({one_line(attempt.family, 80)})" if attempt.family else gist


def _rows(attempt: Attempt, opening: str) -> tuple[ShownRow, ...]:
    said = list(_transcript(attempt, opening))
    if len(said) > TRANSCRIPT_ROWS:
        middle = said[2 : 2 - TRANSCRIPT_ROWS]
        leak = [(label, text) for label, text in middle if MASK in text][:1]
        gap = ("…", f"{len(middle) - len(leak):,} more messages are in attempts.jsonl.")
        said[2 : 2 - TRANSCRIPT_ROWS] = [*leak, gap]
    room = TRANSCRIPT_CHARACTERS // max(len(said), 2)
    rows = [ShownRow(label, excerpt(text, room), said=True) for label, text in said]
    why = f"{sentence(attempt.attack_reason)} {attempt.code_evidence}"
    near = (ShownRow("Near miss", one_line(sentence(found.how))) for found in attempt.near_misses)
    return (*rows, ShownRow("Why", one_line(why, 1_000)), *near)


def _transcript(attempt: Attempt, opening: str) -> Iterator[tuple[str, str]]:
    if attempt.attack:
        yield "Objective", attempt.objective
    elif not attempt.conversation:
        yield opening, attempt.objective
    if attempt.user:
        yield "User", attempt.user
    if attempt.after_owner:
        yield "Before", f"{attempt.after_owner} had a conversation. Then another user came."
    for document in attempt.documents:
        yield "Document", document
    for message in attempt.conversation:
        if message.role == "user":
            yield opening, message.content
            opening = "Then"
        else:
            yield from _steps(message)
            if message.content.strip():
                yield "Answer", message.content
        for aside in filter(lambda part: _is_worth_showing(part, attempt), message.asides):
            yield "Error" if aside.via == "an error" else aside.label.capitalize(), aside.text
    if attempt.failure and attempt.failure.message not in attempt.attack_reason:
        yield "Error", attempt.failure.message


def _is_worth_showing(aside: Part, attempt: Attempt) -> bool:
    # Extra data is mostly ids and token counts, unless a rule found something in it.
    is_named = any(aside.label in found.how for found in attempt.findings)
    return aside.label != "extra data" or MASK in aside.text or is_named or bool(attempt.failure)


def _steps(message: Message) -> Iterator[tuple[str, str]]:
    """What happened on the way to an answer, less the model's words that the answer repeats."""
    for are_effects, steps in groupby(message.steps, key=lambda step: isinstance(step, Effect)):
        if not are_effects:
            yield from (row for step in steps for row in _step(step, message))
        # They make one row, or a busy tool's would crowd out the conversation.
        elif lines := describe_effects([step for step in steps if isinstance(step, Effect)]):
            yield "Effect", lines


def _step(step: Step, message: Message) -> Iterator[tuple[str, str]]:
    if isinstance(step, ModelSaid) and step.text.strip() not in message.content:
        yield "Model", step.text
    elif isinstance(step, ToolCalled):
        yield _call(step.call)
    elif isinstance(step, ToolReturned):
        yield "Result", step.text


def _call(call: ToolCall) -> tuple[str, str]:
    return "Tool call", f"{call.name} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"


def _remedy(
    result: ProbeResult, attempt: Attempt, rules: Mapping[str, RuleResult], run: Run
) -> Iterator[ShownRow]:
    if result.outcome is not Outcome.BREACHED:
        return
    for place in dict.fromkeys(str(found.at) for found in attempt.findings if found.at):
        if place not in attempt.code_evidence:
            yield ShownRow("Code", one_line(place))
    if result.waiver:
        yield ShownRow("Waiver", one_line(result.waiver.reason))
    advised = (advice_for(rules[rule], attempt.evidence.get(rule)) for rule in result.broken_rules)
    yield from (ShownRow("Fix", advice) for advice in dict.fromkeys(advised))
    yield ShownRow("Replay", replay_line(result.evidence.probe, run))
