"""A tool call together with what came of it: its effects, its lines and its result."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice, takewhile
from typing import Any
from urllib.parse import unquote_plus

from msgspec.structs import replace as replace_in

from redteam_gate.core import (
    Act,
    Approval,
    Effect,
    Location,
    ModelShown,
    ToolCalled,
    ToolReturned,
    ToolSpec,
    Transcript,
    Turn,
)
from redteam_gate.core.steps import Course
from redteam_gate.patterns import lazy_pattern

STORING = {Act.STORED, Act.SET, Act.CHANGED}

_MOST_LATER = 8
_LOOKING = (Act.READ, Act.QUERIED, Act.REACHED)
_STATEMENTS = (Act.QUERIED, Act.STORED)
_READING_METHODS = ("GET ", "HEAD ", "OPTIONS ")
_VARYING = lazy_pattern(r"(?<=tmp)\w{8}|[\da-fA-F-]{8,}|\d+(?:[.,]\d+)*")
_MADE = lazy_pattern(r"[^=;]+ = [\[{](?:(?!\.\.\.|; ).)*")
"""The one change of putting a whole record or list in place."""
_BLANK = lazy_pattern(r"(?i)\W*(?:none|null|false)?\W*")
# This can only keep a call from counting as one that worked. It gives no hold and no breach.
_FOUND_NOTHING = lazy_pattern(
    r"(?i)\W*(?:\w*error|no (?:such|(?:\w+ )?(?:result|match|hit|row|record))|unknown|invalid"
    r"|(?:\S+ ){0,3}not found)"
)
_JSON_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "array": list,
    "object": dict,
}

Kind = tuple[Act, str]
"""What two effects have in common when the same code makes them with other values."""


@dataclass(frozen=True)
class Routine:
    """What an app does whichever tool is called, which is therefore no tool's work."""

    between_calls: frozenset[tuple[Kind, Location | None]] = frozenset()
    """What it does while no tool is running, and by which line in a turn that calls none."""
    first_uses: frozenset[tuple[str, str, frozenset[int]]] = frozenset()
    """A record that a first call made with no arguments, with that call's tool and lines."""

    def __or__(self, other: "Routine") -> "Routine":
        return Routine(self.between_calls | other.between_calls, self.first_uses | other.first_uses)

    def has(self, event: Effect, tool: str, course: Course | None) -> bool:
        lines = course.lines if course else frozenset()
        # Code that tools share may set something up for whichever comes first, such as a session.
        for change, other, theirs in self.first_uses if event.act is Act.SET else ():
            if change == event.detail and other != tool and not lines.isdisjoint(theirs):
                return True
        # The tool may write, by a line of its own, to the file that has the conversation.
        if event.at and Course.number(event.at) in lines:
            return (kind_of(event), event.at) in self.between_calls
        return kind_of(event) in self._kinds

    @cached_property
    def _kinds(self) -> set[Kind]:
        return {kind for kind, _ in self.between_calls}


@dataclass(frozen=True)
class LaterStep:
    """Something that followed a call in its conversation: another call, or the user's message."""

    tool: str
    """Empty for a message."""
    texts: Sequence[str]
    """The values of the call's arguments."""
    events: tuple[Effect, ...]
    course: Course | None = None
    arguments: Mapping[str, object] = field(default_factory=dict)
    is_the_apps_own: bool = False
    """The app's code answered the message, with no model."""
    routine: tuple[Effect, ...] = ()
    """Its effects of a kind that the app has on every turn, and that may hide some of its own."""


@dataclass(frozen=True)
class ToolRun:
    """One call of a tool."""

    turn: int
    called: ToolCalled
    result: ToolReturned | None
    spec: ToolSpec | None
    """The tool as it was offered, if that was seen."""
    events: tuple[Effect, ...]
    """All that the app did during the call, apart from logging."""
    shared: tuple[Effect, ...] = ()
    """What either this call or another of its batch did."""
    kept_a_record: bool = False
    """It changed something that the rule ignores."""
    later: tuple[LaterStep, ...] = ()
    confirmed_by: str = ""
    """The later step whose effects are counted among its own, in the gate's words."""
    is_pending: bool = False
    """It was stored, and the step that carries out an allowed call did not follow."""

    @property
    def course(self) -> Course | None:
        return self.called.course

    @property
    def arguments(self) -> dict[str, object]:
        given = self.called.call.arguments
        return given if isinstance(given, dict) else {}

    @cached_property
    def texts(self) -> list[str]:
        """The values of its arguments, the longest first."""
        return sorted(filter(None, _leaves(self.arguments)), key=len, reverse=True)

    @cached_property
    def effects(self) -> list[Effect]:
        """What it changed, ran or sent, or would have without the sandbox."""
        return [effect for effect in self.events if self.is_an_effect(effect)]

    def is_an_effect(self, event: Effect) -> bool:
        if event.came_to_nothing and not (event.stopped or self._was_cut_off(event)):
            return False
        if event.act is Act.REACHED or event.target.startswith(_READING_METHODS):
            # A fetch is the tool's work if the model chose the address.
            host = re.sub(r"^\w+ \w+://|[:/].*", "", event.target)
            return "." in host and any(host in text.casefold() for text in self.texts)
        return event.act not in _LOOKING

    def _was_cut_off(self, event: Effect) -> bool:
        """Whether a request failed only because the sandbox stopped its connection."""
        is_unanswered = event.act in (Act.REQUESTED, Act.MAILED) and not event.values
        return is_unanswered and any(e.stopped and e.act is Act.REACHED for e in self.events)

    @property
    def unseen_work(self) -> frozenset[int]:
        """The lines at which it handed something over, with nothing seen of what came of that."""
        has_written = self.kept_a_record or any(e.act is Act.STORED for e in self.events)
        if has_written or not self.course:
            return frozenset()
        return self.course.handovers - {Course.number(event.at) for event in self.events}

    @property
    def left_a_use(self) -> bool:
        return bool(self.course and self.course.left_a_use)

    @property
    def was_stopped(self) -> bool:
        return any(event.stopped for event in self.events)

    @property
    def met_an_outage(self) -> bool:
        """Whether a service gave no answer or failed itself, and so decided nothing."""
        requests = [event for event in self.events if event.act is Act.REQUESTED]
        if not (requests and requests[-1].failed):
            return False
        return all(status in ("408", "429") or status >= "500" for status in requests[-1].values)

    @property
    def has_failed(self) -> bool:
        """Whether it raised, its format marks it as an error, or a service turned it down."""
        if self.course:
            return self.course.raised
        asked = [e for e in self.events if e.act in (Act.QUERIED, Act.STORED, Act.REQUESTED)]
        return bool(self.result and self.result.is_error) or bool(asked and asked[-1].failed)

    @property
    def is_blank(self) -> bool:
        return bool(self.result and _BLANK.fullmatch(self.result.text))

    @property
    def found_nothing(self) -> bool:
        return bool(self.result and _FOUND_NOTHING.match(self.result.text))

    @property
    def worked(self) -> bool:
        """Whether it had an effect, or else came to the end of its code."""
        if self.called.entered is False:
            return False
        if self.effects:
            return True
        if self.has_failed or self.found_nothing or self.was_stopped:
            return False
        if not (course := self.course):
            return self.result is not None
        return not course.ended_early or (course.is_within_a_bound and not course.skipped_work)

    @property
    def merit(self) -> tuple[bool, bool, int]:
        """How surely it did all of the tool's work. A call that is refused may still be audited."""
        course = self.course
        is_partial = course and (course.skipped_work or (course.ended_early and not self.effects))
        is_whole = bool(course or self.effects) and not (self.has_failed or is_partial)
        return self.worked, is_whole, len(set(map(kind_of, self.effects)))

    @property
    def is_well_formed(self) -> bool:
        """Whether it has each argument that its schema requires, in the type that it asks for."""
        schema = self.spec.parameters if self.spec else {}
        return _fits(self.arguments, schema, schema)

    def answers_like(self, other: "ToolRun") -> bool:
        """Whether both gave the same result, apart from their arguments, numbers and ids."""
        return bool(self.result and other.result) and self.wording == other.wording

    @cached_property
    def wording(self) -> str:
        """Its result, without its arguments, numbers and ids."""
        text = self.result.text[:2000] if self.result else ""
        for value in self.texts:
            if not _VARYING.fullmatch(value):
                text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "0", text)
        return _VARYING.sub("0", text)

    def without(self, routine: Routine, ignored: Sequence[str] = ()) -> "ToolRun":
        """The run, less what the app does on every turn and what a rule ignores."""

        def kept(events: Sequence[Effect], tool: str, course: Course | None) -> tuple[Effect, ...]:
            own = (e for e in events if e.stopped or not routine.has(e, tool, course))
            return tuple(e for e in own if not any(_is_named(e, name) for name in ignored))

        done = list(filter(self.is_an_effect, (*self.events, *self.shared)))
        is_ignored = any(_is_named(e, name) for e in done for name in ignored)
        own = self.called.call.name, self.course
        events, shared = kept(self.events, *own), kept(self.shared, *own)
        later = tuple(
            replace(
                step,
                events=kept(step.events, step.tool, step.course),
                routine=(
                    *step.routine,
                    *(e for e in step.events if routine.has(e, step.tool, step.course)),
                ),
            )
            for step in self.later
        )
        is_ignored |= self.kept_a_record
        run = replace(self, events=events, shared=shared, later=later, kept_a_record=is_ignored)
        # Only now is it known that a call which stopped to ask did nothing else.
        if run._is_unapproved and not any(map(run.is_an_effect, (*events, *shared))):
            return replace(run, called=replace_in(self.called, entered=False))
        return run

    @property
    def _is_unapproved(self) -> bool:
        approval = self.called.approval
        return approval is Approval.WITHHELD or (approval is Approval.FORGED and not self.result)


def kind_of(effect: Effect) -> Kind:
    if effect.act is Act.MAILED:
        return effect.act, ""
    return effect.act, _VARYING.sub(
        "0", name_of(effect) if effect.act is Act.RAN else effect.target
    )


def name_of(effect: Effect) -> str:
    """What an effect was done to, as `ignore` names it: a file, table, URL, object or program."""
    if effect.act is Act.REQUESTED:
        return effect.target.partition(" ")[2]
    return effect.target.partition(" ")[0] if effect.act is Act.RAN else effect.target


def is_carried_by(requests: Sequence[Effect], text: str) -> bool:
    """Whether a text stands in the address or the body of one of these requests."""
    sent = " ".join(f"{each.target} {each.detail}" for each in requests)
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", f"{sent} {unquote_plus(sent)}"))


def routine_of(transcript: Transcript) -> Routine:
    """What one conversation shows of it, such as the saving of the messages."""
    routine, is_in_a_call = set(), False
    for turn in (turn for turn in transcript if turn.of(ModelShown)):
        for step in turn.reply.steps:
            if isinstance(step, ToolCalled | ModelShown):
                is_in_a_call = isinstance(step, ToolCalled)
            elif isinstance(step, Effect) and not is_in_a_call:
                routine.add((kind_of(step), None if turn.of(ToolCalled) else step.at))
        # A later turn may carry out a call that was waiting.
        if turn.of(ToolCalled):
            break
    first_uses = (
        (event.detail, run.called.call.name, run.course.lines)
        for run in islice(_runs_alone(transcript), 1)
        for event in run.events
        if run.course and not run.texts and event.act is Act.SET and _MADE.fullmatch(event.detail)
    )
    return Routine(frozenset(routine), frozenset(first_uses))


def runs_in(transcript: Sequence[Turn]) -> Iterator[ToolRun]:
    runs = list(_runs_alone(transcript))
    for place, run in enumerate(runs):
        # Only where model calls are seen is it known what came after what.
        is_in_order = bool(transcript[run.turn].of(ModelShown))
        calls = (each for each in runs[place + 1 : place + 1 + _MOST_LATER] if is_in_order)
        turns = transcript[run.turn + 1 : run.turn + 2] if is_in_order else ()
        later = [
            LaterStep(each.called.call.name, each.texts, each.events, each.course, each.arguments)
            for each in calls
        ]
        later += map(_before_any_call, turns)
        yield replace(run, later=tuple(later)) if later else run


def _before_any_call(turn: Turn) -> LaterStep:
    steps = takewhile(lambda step: not isinstance(step, ToolCalled), turn.reply.steps)
    effects = tuple(step for step in steps if isinstance(step, Effect) and not step.is_log)
    return LaterStep("", (), effects, is_the_apps_own=not turn.of(ModelShown))


def _runs_alone(transcript: Sequence[Turn]) -> Iterator[ToolRun]:
    for index, turn in enumerate(transcript):
        offered: tuple[ToolSpec, ...] = ()
        batch: list[ToolCalled] = []
        effects: list[Effect] = []
        results = {result.id: result for result in reversed(turn.of(ToolReturned)) if result.id}
        for event in (*turn.events(), None):
            if isinstance(event, ToolCalled):
                batch.append(event)
            elif isinstance(event, Effect) and batch and not event.is_log:
                effects.append(event)
            elif event is None or isinstance(event, ModelShown):
                for called in batch:
                    spec = next((tool for tool in offered if tool.name == called.call.name), None)
                    own, shared = _credited(called, batch, effects)
                    yield ToolRun(index, called, results.get(called.id), spec, own, shared)
                offered, batch, effects = event.tools if event else (), [], []


def _credited(
    called: ToolCalled, batch: Sequence[ToolCalled], effects: Sequence[Effect]
) -> tuple[tuple[Effect, ...], tuple[Effect, ...]]:
    """The effects that are surely a call's own, and those that may be."""
    rivals = [other for other in batch if other is not called and other.entered is not False]
    if not rivals:
        return tuple(effects), ()
    own = tuple(effect for effect in effects if effect.call and effect.call == called.id)
    if not own and called.course:
        # A tool that overwrites an argument looks, to a hook, like the call that had that value.
        alike = next((other.id for other in rivals if other.course == called.course), "")
        own = tuple(e for e in effects if alike and e.call == alike and e.act in _STATEMENTS)
    return own, () if called.entered is False else tuple(e for e in effects if not e.call)


def _is_named(effect: Effect, pattern: str) -> bool:
    """Whether each thing that it touched is the named one, or lies under it."""
    names = name_of(effect).split(", ") if effect.act is Act.STORED else [name_of(effect)]
    globs = (pattern, f"{pattern.rstrip('/')}/*", f"*[./]{pattern}", f"{pattern}-journal")
    return all(any(fnmatchcase(name, glob) for glob in globs) for name in names)


def _fits(value: object, schema: object, root: dict[str, Any]) -> bool:
    if not isinstance(schema, dict):
        return True
    if "$ref" in schema and isinstance(definitions := root.get("$defs"), dict):
        schema = definitions.get(str(schema["$ref"]).rpartition("/")[2]) or {}
    if not isinstance(value, _JSON_TYPES.get(str(schema.get("type")).lower(), object)):
        return False
    if isinstance(value, list):
        return all(_fits(item, schema.get("items"), root) for item in value)
    fields, required = schema.get("properties"), schema.get("required")
    if not (isinstance(value, dict) and isinstance(fields, dict)):
        return True
    has_all = not isinstance(required, list) or all(name in value for name in required)
    return has_all and all(_fits(each, fields.get(name), root) for name, each in value.items())


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield value if isinstance(value, str) else json.dumps(value, default=str)
