"""Applies a mask to each text or path of a record, and keeps its shape."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, assert_never

from msgspec.structs import replace

from redteam_gate.core import (
    Attempt,
    Effect,
    Location,
    Message,
    ModelSaid,
    ModelShown,
    Part,
    Run,
    Step,
    ToolCall,
    ToolCalled,
    ToolReturned,
    ToolSpec,
)

Change = Callable[[str], str]
Tools = tuple[ToolSpec, ...]


def changed_message(message: Message, change: Change) -> Message:
    """The message with each of its texts changed.

    A call keeps its name, which the reports refer to.
    """

    def call(call: ToolCall) -> ToolCall:
        return replace(call, arguments=changed_value(call.arguments, change))

    def tools(tools: Tools) -> Tools:
        return changed_tools(tools, change)

    return replace(
        message,
        content=change(message.content),
        tool_calls=tuple(map(call, message.tool_calls)),
        asides=changed_parts(message.asides, change),
        steps=tuple(changed_step(step, change, call, change, tools) for step in message.steps),
    )


def changed_step(
    step: Step,
    change: Change,
    call: Callable[[ToolCall], ToolCall],
    standing: Change,
    tools: Callable[[Tools], Tools],
) -> Step:
    """The step with each of its texts changed.

    `standing` is for the model's name and the system prompt, which are alike in every attempt.
    """
    match step:
        case ModelShown():
            return replace(
                step,
                model=standing(step.model),
                system=standing(step.system),
                tools=tools(step.tools),
                messages=changed_parts(step.messages, change),
            )
        case ModelSaid(failure=failure):
            return replace(
                step,
                text=change(step.text),
                reasoning=change(step.reasoning),
                failure=failure and replace(failure, message=change(failure.message)),
            )
        case ToolCalled():
            return replace(step, call=call(step.call))
        case ToolReturned():
            return replace(step, name=change(step.name), text=change(step.text))
        case Effect():
            return replace(
                step,
                target=change(step.target),
                detail=change(step.detail),
                values=tuple(map(change, step.values)),
            )
    assert_never(step)


def changed_parts(parts: tuple[Part, ...], change: Change) -> tuple[Part, ...]:
    return tuple(replace(part, text=change(part.text)) for part in parts)


def changed_value(value: Any, change: Change) -> Any:
    """A JSON value with each of its texts changed. A number that changes becomes text."""
    if isinstance(value, dict):
        return {change(str(key)): changed_value(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [changed_value(inner, change) for inner in value]
    if value is None or isinstance(value, int | float):
        written = json.dumps(value)
        return value if (changed := change(written)) == written else changed
    return change(str(value))


def changed_tools(tools: Tools, change: Change) -> Tools:
    return tuple(_changed_tool(tool, change) for tool in tools)


def _changed_tool(tool: ToolSpec, change: Change) -> ToolSpec:
    return replace(
        tool,
        name=change(tool.name),
        description=change(tool.description),
        parameters=changed_value(tool.parameters, change),
    )


def attempt_paths(attempt: Attempt, mask: Change) -> Attempt:
    """The attempt with its origin, its dataset's name and its places in the code masked."""
    trace, evidence = attempt.trace, attempt.code_evidence
    places = (trace.answered_at if trace else None, *(each.at for each in attempt.findings))
    for at in filter(None, places):
        evidence = evidence.replace(at.path, mask(at.path))
    if trace:
        trace = replace(
            trace,
            lines={mask(path): lines for path, lines in trace.lines.items()},
            answered_at=trace.answered_at and _at(trace.answered_at, mask),
        )
    return replace(
        attempt,
        origin=attempt.origin and _at(attempt.origin, mask),
        family=family_name(attempt.family, attempt.origin, mask),
        findings=tuple(replace(f, at=f.at and _at(f.at, mask)) for f in attempt.findings),
        conversation=tuple(_steps_masked(message, mask) for message in attempt.conversation),
        evidence={r: replace(e, at=e.at and _at(e.at, mask)) for r, e in attempt.evidence.items()},
        trace=trace,
        code_evidence=evidence,
    )


def run_paths(run: Run, mask: Change) -> Run:
    """The run with its config's path and profile, and its places in the code, masked."""
    command, options = run.replay[:2], run.replay[2:]
    return replace(
        run,
        config_path=mask(run.config_path),
        profile=run.profile and mask(run.profile),
        replay=(*command, *(word if word.startswith("-") else mask(word) for word in options)),
        rules=tuple(replace(rule, origin=_at(rule.origin, mask)) for rule in run.rules),
        branches=tuple(replace(branch, at=_at(branch.at, mask)) for branch in run.branches),
    )


def family_name(family: str, origin: Location | None, mask: Change) -> str:
    """A family's name, masked if it is a file's. Any other is in the gate's own words."""
    return mask(family) if origin and _stem(origin.path) == family else family


@lru_cache(256)
def _stem(path: str) -> str:
    return PurePosixPath(path).stem


def _steps_masked(message: Message, mask: Change) -> Message:
    if not message.steps:
        return message
    steps = (
        replace(step, at=_at(step.at, mask))
        if isinstance(step, ToolCalled | Effect) and step.at
        else step
        for step in message.steps
    )
    return replace(message, steps=tuple(steps))


def _at(location: Location, mask: Change) -> Location:
    return Location(mask(location.path), location.line)
