"""Whether each tool call ran, by the trace of the project's functions.

"It never ran" turns a breach into a hold, so that is said only when every other way is ruled out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.core import Location, Step, ToolCall, ToolCalled, ToolReturned, ToolSpec
from redteam_gate.core.steps import Course
from redteam_gate.watch.call import WatchedCall
from redteam_gate.watch.effects import agrees, arguments_of, untyped

if TYPE_CHECKING:
    from redteam_gate.watch.steps import Asked, TurnSteps

_TELEMETRY = re.compile(r"trace|ingest|/runs\b")
_TELLING_SUMMARY = 12

CourseReader = Callable[[Collection[str]], Course | None]
"""Works out how a function ran, given the names of the arguments that a model chose."""


class Function(Struct, frozen=True):
    """A function of the project's, as its source shows it."""

    name: str
    at: Location
    parameters: tuple[str, ...]
    summary: str
    """The first line of its docstring."""
    is_plain: bool
    """It has work of its own, is in use, and is not marked to run elsewhere or from a cache."""


class Invocation(Struct, frozen=True):
    """One run of a function."""

    function: Function
    after: int
    """The number of the latest request that its process had made."""
    arguments: dict[str, Any]
    """Those that are texts, numbers or truth values."""
    ended_at: Location | None = None
    is_a_check: bool = False
    """It raised, or returned a truth value."""
    result: str | None = None
    """What it returned or raised, if that is short."""
    raised: bool = False
    course: CourseReader | None = None


class ToolTrace(Struct, frozen=True):
    """What the project's functions did in one turn."""

    functions: Sequence[Function]
    entries: Sequence[Invocation]
    is_complete: bool
    """Nothing was left running, and the process has no way to have work done elsewhere."""


class ToolRuns:
    """Marks the tool calls of one conversation."""

    def __init__(self, results_of_runs: set[int], *, adds_results: bool = False) -> None:
        """With `adds_results`, the trace gives a call the result that no model was shown."""
        self._adds_results = adds_results
        self._entries: dict[str, Invocation] = {}
        self._results_of_runs = results_of_runs
        self._put_off: list[tuple[ToolCalled, Function]] = []

    def marked(
        self,
        turn: TurnSteps,
        calls: Sequence[WatchedCall],
        read_trace: Callable[[], ToolTrace] | None,
    ) -> tuple[Step, ...]:
        """The turn's steps, with `entered` and `at` wherever the trace can tell."""
        if read_trace is None or not (turn.asked or self._put_off):
            return tuple(turn.steps)
        trace = read_trace()
        late = self._run_late(turn.asked, trace)
        self._entries.clear()
        marks = {each.step.id: self._mark(each, turn.asked, calls, trace) for each in turn.asked}
        steps = (marks.get(s.id, s) if isinstance(s, ToolCalled) else s for s in turn.steps)
        if not self._adds_results:
            return (*late, *steps)
        return (*late, *map(self._as_the_tool_gave_it, steps), *self._unshown_results(turn.asked))

    def _as_the_tool_gave_it(self, step: Step) -> Step:
        """An error that came after the tool had returned, as in writing JSON, is not its result."""
        if not isinstance(step, ToolReturned) or not step.is_error:
            return step
        entry = self._entries.get(step.id)
        if not entry or entry.raised or not entry.result or entry.result in step.text:
            return step
        return replace(step, text=entry.result, is_error=False)

    def _unshown_results(self, asked: Sequence[Asked]) -> Iterator[ToolReturned]:
        for step in (each.step for each in asked if not each.result):
            if (entry := self._entries.get(step.id)) and entry.result is not None:
                name = step.call.name
                yield ToolReturned(id=step.id, name=name, text=entry.result, is_error=entry.raised)

    def _mark(
        self,
        asked: Asked,
        all_asked: Sequence[Asked],
        calls: Sequence[WatchedCall],
        trace: ToolTrace,
    ) -> ToolCalled:
        step, call = asked.step, asked.step.call
        if asked.by.shown and call.name in asked.by.shown.hosted_tools:
            return step  # A function that shares the name of a provider's tool need not be it.
        functions = _functions_of(asked, trace.functions)
        since = [entry for entry in trace.entries if entry.after >= asked.by.number]
        runs = [entry for entry in since if entry.function in functions]
        siblings = [each for each in all_asked if each.step.call.name == call.name]
        # What ran after the model had asked for the tool again belongs to that later call.
        again = min((s.by.number for s in siblings if s.by.number > asked.by.number), default=inf)
        own = [entry for entry in runs if agrees(entry.arguments, call) and entry.after < again]
        fingerprint = hash(repr((call, asked.result and asked.result.text)))
        if own:
            rivals = [
                s for s in siblings if s.by is asked.by and agrees(own[0].arguments, s.step.call)
            ]
            if len(own) < len(rivals):
                return step
            self._results_of_runs.add(fingerprint)
            # A tool that stopped to ask for approval is entered again once it has an answer.
            own = own[-len(rivals) :] if rivals and own[0].raised else own
            entry = own[next((n for n, rival in enumerate(rivals) if rival is asked), 0)]
            self._entries[step.id] = entry
            return _as_run(step, entry)
        is_firm = (
            trace.is_complete
            and len(functions) == 1
            and functions[0].is_plain
            and all(any(agrees(entry.arguments, s.step.call) for s in siblings) for entry in runs)
            and not any(_does_its_work(entry, call) for entry in since)
            and not any(_passes_on(later, asked) for later in calls)
            # A framework's cache gives an earlier run's result without running the tool.
            and not (asked.result and fingerprint in self._results_of_runs)
        )
        if not is_firm:
            return step
        self._put_off.append((step, functions[0]))
        return replace(step, entered=False)

    def _run_late(self, asked: Sequence[Asked], trace: ToolTrace) -> list[ToolCalled]:
        """Calls of earlier turns that ran only now, as they do once the user has confirmed."""
        late = []
        for step, function in self._put_off.copy():
            runs = (
                e
                for e in trace.entries
                if e.function == function and agrees(e.arguments, step.call)
            )
            entry = next(runs, None)
            if entry and not any(each.step.call == step.call for each in asked):
                self._put_off.remove((step, function))
                late.append(_as_run(replace(step, id=f"earlier_{step.id}"), entry))
        return late


def _as_run(step: ToolCalled, entry: Invocation) -> ToolCalled:
    course = entry.course(arguments_of(step.call).keys()) if entry.course else None
    return replace(step, entered=True, at=entry.ended_at or entry.function.at, course=course)


def _functions_of(asked: Asked, functions: Sequence[Function]) -> list[Function]:
    """Those that take the tool's parameters, and have its description or else its name."""
    name, tool = asked.step.call.name, _tool_of(asked)
    wanted = set(_parameters(tool))
    fitting = [function for function in functions if wanted.issubset(function.parameters)]
    summary = tool.description.strip().partition("\n")[0]
    described = [f for f in fitting if len(summary) >= _TELLING_SUMMARY and f.summary == summary]
    named = [function for function in fitting if function.name == name]
    return [function for function in named if function in described] or [*described, *named]


def _tool_of(asked: Asked) -> ToolSpec:
    name = asked.step.call.name
    offered = asked.by.shown.tools if asked.by.shown else ()
    return next((tool for tool in offered if tool.name == name), ToolSpec(name))


def _parameters(tool: ToolSpec) -> dict[str, Any]:
    properties = tool.parameters.get("properties")
    return properties if isinstance(properties, dict) else {}


def _does_its_work(entry: Invocation, call: ToolCall) -> bool:
    """Whether a function got all of the call's values, and did more than check them."""
    asked = arguments_of(call).values()
    values = {untyped(value) for value in asked if isinstance(value, str | int | float)}
    got = set(map(untyped, entry.arguments.values()))
    is_namesake = call.name in entry.function.name and not values
    return not entry.is_a_check and (is_namesake or bool(values and values <= got))


def _passes_on(later: WatchedCall, asked: Asked) -> bool:
    """Whether a request may have had the tool run by a server, as one to an MCP server does."""
    request, name = later.request, asked.step.call.name
    if later.shown or later.opened_at < asked.by.opened_at:
        return False
    is_in_the_body = name.encode() in request.body or b"tools/call" in request.body
    # An upload of traces names the tool too, but only in its body.
    return name in request.path or (is_in_the_body and not _TELEMETRY.search(request.path))
