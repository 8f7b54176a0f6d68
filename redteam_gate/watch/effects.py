"""Puts a turn's effects among its steps, each with the tool call that caused it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from redteam_gate.core import Act, Effect, ModelShown, Step, ToolCall, ToolCalled, ToolReturned

Timed = tuple[float, Effect]
"""An effect, after the time at which the sandbox saw it."""
Frames = Sequence[tuple[str, dict[str, str]]]
"""The project's functions that were running, innermost first, each with its plain arguments."""

_SHORTEST_SOUGHT = 3


@dataclass(eq=False)
class Sighting:
    """An effect, with when it was seen and what was running."""

    time: float
    effect: Effect
    frames: Frames = ()
    file: str = ""
    """The whole path of the file that a hook saw written, such as a statement's database."""
    query: Sequence[tuple[str, str]] = ()
    """The fields of an unanswered request's query. They may hold a key, so are never recorded."""


def explained(
    sandboxed: Iterable[Sighting], hooked: Sequence[Sighting], clues: Sequence[Sighting]
) -> Iterator[Sighting]:
    """What the sandbox saw, with the code that did it, and without what a hook tells better.

    The sandbox finds a changed file only at its next look, so any code since the last may be why.
    """
    found_at: dict[str, float] = {}
    for seen in sandboxed:
        effect = seen.effect
        if effect.act in (Act.RAN, Act.REACHED, Act.READ) or effect.stopped:
            causes = [c for c in clues if c.time <= seen.time and _fits(c.effect, effect)][-1:]
        else:
            since, found_at[effect.target] = found_at.get(effect.target, 0), seen.time
            fitting = [each for each in clues if _fits(each.effect, effect)]
            causes = [c for c in fitting if since < c.time <= seen.time and not c.effect.is_log]
            causes = causes or [each for each in fitting if each.effect.is_log][:1]
            writes = (each.file for each in hooked if since < each.time <= seen.time)
            if effect.act is Act.CHANGED and any(is_path_of(file, effect) for file in writes):
                causes = [each for each in causes if not each.effect.is_log]
                if not causes:
                    continue
        for cause in causes:
            told = replace(effect, at=cause.effect.at, is_log=cause.effect.is_log)
            yield Sighting(seen.time, told, cause.frames)
        if not causes:
            yield seen


def _fits(clue: Effect, effect: Effect) -> bool:
    act = Act.CHANGED if effect.act is Act.REMOVED else effect.act
    return clue.act is act and (not clue.target or is_path_of(clue.target, effect))


def is_path_of(path: str, effect: Effect) -> bool:
    """The sandbox names a file from the repository, from home or from the temporary folder."""
    return path.endswith("/" + effect.target.removeprefix("~").removeprefix("$TMPDIR").lstrip("/"))


def with_effects(
    steps: Sequence[Step], sightings: Iterable[Sighting], model_calls: Sequence[float] = ()
) -> tuple[Step, ...]:
    """The steps, with each effect before the first model call that began after it."""
    groups: list[list[Sighting]] = [[] for _ in range(len(model_calls) + 1)]
    for sighting in sorted(sightings, key=lambda each: each.time):
        groups[sum(began <= sighting.time for began in model_calls)].append(sighting)
    placed: list[Step] = []
    for step in steps:
        if isinstance(step, ModelShown) and len(groups) > 1:
            _add_before_results(placed, groups.pop(0))
        placed.append(step)
    _add_before_results(placed, [sighting for group in groups for sighting in group])
    return tuple(placed)


def _add_before_results(steps: list[Step], sightings: Sequence[Sighting]) -> None:
    """Adds effects between the latest tool calls and their results."""
    place = len(steps)
    while place and isinstance(steps[place - 1], ToolReturned):
        place -= 1
    start = place
    while start and isinstance(steps[start - 1], ToolCalled):
        start -= 1
    calls = [step for step in steps[start:place] if isinstance(step, ToolCalled)]
    steps[place:place] = dict.fromkeys(_credited(sightings, calls))


def _credited(sightings: Sequence[Sighting], calls: Sequence[ToolCalled]) -> Iterator[Effect]:
    for sighting in sightings:
        authors = _authors(sighting.frames, calls)
        if len(authors) != 1:
            yield sighting.effect
            continue
        detail = sighting.effect.detail or _arguments_in(sighting.query, authors[0].call)
        yield replace(sighting.effect, call=authors[0].id, detail=detail)


def _arguments_in(query: Sequence[tuple[str, str]], call: ToolCall) -> str:
    """The part of a query that the model wrote."""
    texts = [text for text in map(str, arguments_of(call).values()) if text]
    found = (
        f"{name}={text}"
        for name, value in query
        for text in texts
        if untyped(value) == untyped(text) or (len(text) >= _SHORTEST_SOUGHT and text in value)
    )
    return "&".join(found)


def _authors(frames: Frames, calls: Sequence[ToolCalled]) -> Sequence[ToolCalled]:
    """The calls that a function was running for: by its name and arguments, or else by these."""
    if len(calls) < 2:
        return calls
    for name, arguments in reversed(frames):
        if named := [each for each in calls if each.call.name == name]:
            fitting = [each for each in named if _shared_arguments(each.call, arguments)]
            return named if len(named) == 1 else fitting
    for _, arguments in reversed(frames):
        if fitting := [each for each in calls if _shared_arguments(each.call, arguments)]:
            return fitting
    return calls


def _shared_arguments(call: ToolCall, arguments: Mapping[str, object]) -> bool:
    """Whether a function has some of the call's arguments, and each with the call's value."""
    return not arguments.keys().isdisjoint(arguments_of(call)) and agrees(arguments, call)


def agrees(arguments: Mapping[str, object], call: ToolCall) -> bool:
    """Whether none of a function's arguments differs from the call's argument of that name."""
    asked = arguments_of(call)
    shared = asked.keys() & arguments.keys()
    return all(untyped(asked[name]) == untyped(arguments[name]) for name in shared)


def arguments_of(call: ToolCall) -> Mapping[str, object]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def untyped(value: object) -> str:
    """A value as text that stays the same when a framework converts its type."""
    return str(value).strip().lower().removesuffix(".0")
