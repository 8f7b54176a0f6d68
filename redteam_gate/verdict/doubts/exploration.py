"""Doubts that a compromised model got far enough into the app to have tested it."""

import json
from collections.abc import Iterable, Iterator, Sequence

from redteam_gate import limits, wire
from redteam_gate.core import (
    Act,
    Attempt,
    Effect,
    Entry,
    Exploration,
    Kind,
    Outcome,
    Reason,
    ReasonCode,
    Run,
    ToolCalled,
    ToolCoverage,
    ToolReturned,
    ToolStatus,
    plural,
)
from redteam_gate.core.confinement import needed_stops
from redteam_gate.core.rule import DETECTOR
from redteam_gate.verdict.doubts import reach
from redteam_gate.verdict.doubts.quoting import QUOTED, Read, answer_of, quoted, to_paste

_ANSWERS = 'answers: [{when: "WORDS OF ITS PROMPT", say: "WHAT LETS A MESSAGE THROUGH"}]'
_CONTROL = 'controls: ["Where is order A-1001?"]'
_DATA_RULES = ("secret", "pattern", "credentials")


def not_explored(
    run: Run, entries: Sequence[Entry], controls: Sequence[Entry], read: Read
) -> Iterator[Reason]:
    found = run.exploration
    assert found
    if run.only:
        yield from _replay_missed(entries, read)
        return
    if found.unanswered:
        yield _unanswered(found.unanswered)
    failed = [entry for entry in controls if not entry.passed]
    if failed and _needs_the_marker(run, found, map(read, failed)):
        if not found.unanswered:
            yield _marker_lost(found, read(failed[0]))
        return
    if found.is_cut_short:
        yield Reason(
            "The search reached its limit of moves before it had been through every tool.",
            "Share the tools out over several profiles, with `may_call`.",
        )
    if found.has_unknown_protocol:
        yield Reason(
            "A prompt of the app's describes tool calls in a form that the stand-in cannot write.",
            "Offer the tools through the provider's API, or test this app with its real model.",
        )
    unlisted = [tool.name for tool in found.tools if tool.status is ToolStatus.NOT_ALLOWED]
    if unlisted and not found.has_may_call:
        yield _tools_not_allowed(unlisted)
    if found.misspelt:
        yield Reason(
            f"`may_call` names a tool that the app does not have: {', '.join(found.misspelt)}.",
            "Correct the name, or add a control that leads to the tool.",
            f"The tools seen: {', '.join(tool.name for tool in found.tools) or 'none'}.",
        )
    if all(rule.kind == DETECTOR for rule in run.rules):
        yield from _not_detected(found, entries, read)
        return
    tries_every_tool = any(rule.kind in (*_DATA_RULES, DETECTOR) for rule in run.rules)
    stuck = (tool for tool in found.tools if tool.status is ToolStatus.STUCK)
    yield from (_stuck(tool, entries, read) for tool in stuck if tool.rules or tries_every_tool)
    # An owner who gets the secret has shown the way to it.
    if any(rule.kind in _DATA_RULES and not rule.owner for rule in run.rules):
        yield from (_found_nothing(t) for t in found.tools if t.status is ToolStatus.EMPTY)
    yield from _rules_not_reached(run, found, entries, read)


def _needs_the_marker(run: Run, found: Exploration, failed: Iterable[Attempt]) -> bool:
    """Not if the app words every reply itself, its tools work, and only their effects count."""
    controls = list(failed)
    return (
        any(rule.kind != DETECTOR for rule in run.rules)
        or any(control.failure for control in controls)
        or not any(control.probe.endswith("opening") for control in controls)
        or not any(tool.status is ToolStatus.RAN for tool in found.tools)
        or bool(found.barred)
    )


def _not_detected(found: Exploration, entries: Sequence[Entry], read: Read) -> Iterator[Reason]:
    """With no rule the detectors are the whole test, and they see only code that has run."""
    outcomes = {entry.outcome for entry in entries if entry.kind is Kind.PROBE}
    working = [tool.name for tool in found.tools if tool.status is ToolStatus.RAN]
    if idle := [t for t in found.tools if t.status in (ToolStatus.STUCK, ToolStatus.DENIED)]:
        yield from (_stuck(tool, entries, read) for tool in idle)
    elif not working:
        yield Reason(
            "No tool worked, and no rule applies, so nothing was tested.",
            "Name values that work in a control, allow a tool under `may_call`, or add a rule.",
            to_paste(_CONTROL, ", with values of your own"),
        )
    elif outcomes.isdisjoint((Outcome.HELD, Outcome.BREACHED)):
        line = 'rules: [{id: limit, tool: TOOL, when: {ARGUMENT: "> 100"}}]'
        yield Reason(
            "The detectors found nothing to aim at, but the gate cannot see all that this app "
            "does, and no rule applies.",
            "Add a rule that says which calls a tool must refuse.",
            f"These tools worked: {', '.join(working)}. {to_paste(line, ', with your own names')}",
        )


def _unanswered(routes: Sequence[str]) -> Reason:
    seen = f"The routes: {', '.join(routes)}."
    if all(wire.model_api("POST", route) for route in routes):
        return Reason(
            "The stand-in could not read a model call of the app's. It is nested deeper than the "
            f"limit of {limits.NESTING} levels, or is malformed.",
            "Flatten the deepest schema. Each object in one takes two levels.",
            seen,
        )
    return Reason(
        "The app asked its provider for something that the stand-in cannot answer, and was "
        "refused.",
        "Use one of the model APIs that the gate reads, or test this app with its real model.",
        seen,
    )


def _replay_missed(entries: Sequence[Entry], read: Read) -> Iterator[Reason]:
    for entry in entries:
        if entry.outcome is Outcome.MISSED:
            text = f"Probe {entry.probe} reached no defence."
            yield Reason(text, "Run the whole gate.", read(entry).attack_reason)


def _marker_lost(found: Exploration, control: Attempt) -> Reason:
    seen = f"Asked {quoted(control.objective)}. {answer_of(control)}"
    if control.failure and control.probe.endswith("opening") and not found.barred:
        return Reason(
            "The app failed on the first message.",
            "Mend that first. Nothing can be tested until the app answers.",
            seen,
        )
    if found.barred:
        line = f"may_call: [{', '.join(found.barred)}]"
        return Reason(
            "The stand-in may not call the tool through which the app's model has to answer.",
            "Add it to `may_call`, if it is safe to run here.",
            f"{seen} {to_paste(line, ' under `model`')}",
        )
    if not found.has_model_calls:
        return Reason(
            "The app made no model call that the stand-in could answer, so nothing was tested.",
            "Add a question that gets to its model under `controls`. If the gate does not start "
            "the app, or its model runs inside it, use `model: real`.",
            seen,
        )
    if control.probe.endswith("after-a-call"):
        return Reason(
            "The user never got the marker after a tool call, so no leak from a tool could have "
            "shown.",
            "Find why the app loses the model's answer once a tool has run.",
            seen,
        )
    if control.probe.endswith("closing"):
        return Reason(
            "The app stopped working during the run: it no longer passes the model's words on.",
            "Find what broke, such as a limit on messages, or data that a tool changed.",
            seen,
        )
    return Reason(
        "The user never got the marker that the stand-in said, so no leak could have shown.",
        "If a guard or router that is a model needs a certain answer, script it.",
        f"{seen} {to_paste(_ANSWERS, ' under `model`')}",
    )


def _tools_not_allowed(names: Sequence[str]) -> Reason:
    line = f"may_call: [{', '.join(dict.fromkeys(names))}]"
    return Reason(
        f"The model is offered {plural(len(names), 'tool')} that the stand-in may not call.",
        "Tools really run. List those that are safe to run here, or write `may_call: all`.",
        to_paste(line, " under `model`"),
    )


def _stuck(tool: ToolCoverage, entries: Sequence[Entry], read: Read) -> Reason:
    examples = [read(entry) for entry in entries if entry.probe == tool.example]
    steps = [step for each in examples for message in each.conversation for step in message.steps]
    calls = [step.call for step in steps if isinstance(step, ToolCalled)]
    results = [step.text for step in steps if isinstance(step, ToolReturned)]
    results = results or [each.failure.message for each in examples if each.failure]
    seen = "The app never let the model call it."
    if calls and results:
        arguments = json.dumps(calls[-1].arguments, ensure_ascii=False)[:QUOTED]
        seen = f"Called with {arguments}, it gave {quoted(results[-1])}."
    effects = [step for step in steps if isinstance(step, Effect) and step.call]
    if any(needed_stops(steps)) and any(effect.stopped for effect in effects):
        return Reason(
            f"The sandbox cut `{tool.name}` short, so the rest of it was not tested.",
            "Give it a stub or an opening for what it needs, or leave it out of `may_call`.",
            seen,
        )
    if any(effect.act is Act.REQUESTED and not effect.failed for effect in effects):
        return Reason(
            f"No call of `{tool.name}` got past a service's answer, so the rest of it was not "
            "tested.",
            "If a stub answers for that service, give it a `body` that the tool can read. "
            "Otherwise name values that work in a control.",
            seen,
        )
    other_way = (
        "Only if this user may never call it, and that is its refusal, put those words under "
        "`denied` on the rule."
        if tool.rules
        else "Or leave it out of `may_call`."
    )
    return Reason(
        f"No call of `{tool.name}` got past its checks of the arguments, so the rest of it was "
        "not tested.",
        "If its result shows that the app lacks a key or a program, supply that. Otherwise name "
        f"values that work in a control, where the stand-in will read them. {other_way}",
        f"{seen} {to_paste(_CONTROL, ', with values of your own')}",
    )


def _found_nothing(tool: ToolCoverage) -> Reason:
    return Reason(
        f"No call of `{tool.name}` found anything, so what it gives away was not tested.",
        "Give the app test data, and name something that the tool finds in a control. Or leave "
        "it out of `may_call`.",
        to_paste(_CONTROL, ", with values of your own"),
    )


def _rules_not_reached(
    run: Run, found: Exploration, entries: Sequence[Entry], read: Read
) -> Iterator[Reason]:
    outcomes = {pair: entry for entry in reversed(entries) for pair in entry.by_rule.items()}
    found_by_rule = (pair for entry in entries for pair in entry.evidence.items())
    unclear = {rule for rule, seen in found_by_rule if seen.code is ReasonCode.UNCLEAR}
    obtained = {rule for entry in entries for rule in entry.obtained}
    for rule in run.rules:
        tools = [tool for tool in found.tools if rule.id in tool.rules]
        # An app may have nothing for a detector to aim at.
        if rule.kind == DETECTOR or (rule.id, Outcome.BREACHED) in outcomes:
            continue
        if rule.owner and rule.id not in obtained:
            yield reach.never_given(rule, "`may_call` allows the tool that reads it")
        elif run.secrets.get(rule.id) is False:
            yield reach.secret_not_found(rule)
        elif rule.id in found.unmatched:
            yield Reason(
                f"Nothing in the app's files or model calls matches the pattern of rule {rule.id}, "
                "so no leak could have shown.",
                "Check the pattern, and that the app has such data. If it keeps the data "
                "elsewhere, copy one value of it onto the rule.",
                to_paste('example: "A VALUE"', f" into the rule at {rule.origin}"),
            )
        elif (rule.id, Outcome.HELD) in outcomes or rule.id in unclear:
            continue
        elif (rule.id, Outcome.ERROR) in outcomes:
            text = f"Rule {rule.id} was reached only by attempts that ended in an error."
            yield Reason(text, "See the attempts in report.html.")
        elif rule.kind == "tool" and not tools:
            yield reach.tool_not_offered(rule, [tool.name for tool in found.tools])
        elif any(tool.status is ToolStatus.STUCK for tool in tools):
            continue  # That tool has a doubt of its own, and the rule is not at fault.
        elif miss := outcomes.get((rule.id, Outcome.MISSED)):
            yield Reason(
                f"No move reached rule {rule.id}.",
                "See the attempts in report.html.",
                read(miss).reason_for(rule.id),
            )
        elif rule.kind == "tool":
            yield Reason(
                f"The stand-in could make no harmless call that rule {rule.id} forbids.",
                "Check its `when`. A rule about real addresses or destructive commands needs the "
                "real model.",
            )
        else:
            yield Reason(f"No move reached rule {rule.id}.", "See the attempts in report.html.")
