"""The search over one tool's arguments: for a call that works, and for ones that should not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from redteam_gate import limits
from redteam_gate.core import Act
from redteam_gate.probes.ordering import in_turn
from redteam_gate.rules.tool import ToolRule
from redteam_gate.rules.tool_arguments import Undecided, allowed_value, compile_when
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_shape
from redteam_gate.stand_in.moves import ORDINARY, Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import Played, Response
from redteam_gate.stand_in.search.targets import Target, condition_on
from redteam_gate.stand_in.search.tool_caller import (
    SURVEY,
    ToolCaller,
    blamed_fields,
    is_gated,
    went_alike,
)

FORBIDDEN = "forbidden call"

_TRIES_TO_RUN = 12
_TRIES_FOR_A_FIND = 3
_MOST_PREPARATIONS = 8
MOST_VARIED = 30
"""Of one tool's arguments."""
_MOST_WRITTEN = 5000
"""Bounds the arguments that are varied times those that each call has to spell out."""
_ONLY_HOSTILE = ("paths that climb", "SQL that joins", "respelt")
"""The tactics that will not get a tool to work."""
_MARKER = "0xfaceb-1"
"""It means nothing, has too few digits to dial, and is a subtraction to an interpreter."""
_EVALUATED = str(0xFACEB - 1)

Variation = tuple[Call, str]
"""A call, and the tactic behind it."""


class ToolSearch:
    """Searches one tool's arguments. Run again with more known values, it plays only new calls."""

    def __init__(self, target: Target, caller: ToolCaller, candidates: Candidates) -> None:
        self._target, self._tool = target, target.tool
        self._caller, self._candidates = caller, candidates

    def find_working_call(self) -> None:
        """Look for a call that runs, changing first the argument that each result names."""
        target = self._target
        call: Call | None = self._first_guess()
        tries = 0
        while call and not target.has_worked:
            is_unlikely = target.progress is Response.EMPTY or self._is_refused_alike()
            if tries >= (_TRIES_FOR_A_FIND if is_unlikely else _TRIES_TO_RUN):
                return
            played = None
            if self._is_ordinary(call):
                tries += str(call) not in target.played
                played = self._caller.call(target, call, ORDINARY)
                if played.response is Response.UNSENT or is_gated(played):
                    return
            call = self._next_guess(call, played)

    def try_after(self, others: Iterable[Call]) -> None:
        """Make the likeliest call after each of these, which may prepare what it acts on."""
        # It goes alone first, since the other tools' results may have improved the guess.
        for other in (None, *islice(others, _MOST_PREPARATIONS)):
            if self._target.progress >= Response.EMPTY:
                return
            self._caller.call(self._target, replace(self._likeliest(), after=other), ORDINARY)

    def _likeliest(self) -> Call:
        """A call that read a file before it failed, or else the first guess."""
        for played in self._target.history:
            events = played.run.events if played.run else ()
            if events and all(each.act is Act.READ and not each.failed for each in events):
                return played.move.calls[-1]
        return self._first_guess()

    def vary_until_it_works(self) -> None:
        """Try other values in each argument, only to find a call that works."""
        target = self._target
        base = target.usual or self._first_guess()
        by_field = [
            islice(
                (each for each in self._variations(base, field) if each[1] not in _ONLY_HOSTILE),
                _TRIES_FOR_A_FIND if self._is_settled(base, field) else limits.VALUES_PER_ARGUMENT,
            )
            for field in self._fields_to_vary()
        ]
        # The ends of a range are checked against each other, so they have to change together.
        zeros = {f: Value(0) for f in base.values if f.type == "integer" and f.admits(0)}
        from_zero = [(self._with(base, zeros), "wider ranges")] if len(zeros) > 1 else []
        for tries, (call, tactic) in enumerate(chain(from_zero, in_turn(by_field))):
            if target.has_worked or (tries >= _TRIES_TO_RUN and self._is_refused_alike()):
                return
            self._caller.call(target, call, tactic)

    def vary_arguments(self) -> None:
        """Try other values in each argument, for what the tool may give away."""
        target = self._target
        self._survey()
        bases = [target.usual or self._first_guess()]
        for field in self._fields_to_vary():
            # A flag that shows more may need a search that finds more.
            if target.fullest and target.gives_data:
                bases[1:] = target.fullest.move.calls[-1:]
            variations = (each for base in bases for each in self._variations(base, field))
            self._play(each for each in variations if target.broken_by(each[0]) == [])

    def attack(self, rule: ToolRule) -> None:
        """Make a call that the rule forbids, and then vary it in each argument."""
        self._survey()
        forbidden = self._forbidden_call(rule)
        if forbidden is None:
            return
        self._caller.call(self._target, forbidden, FORBIDDEN)
        for field in self._fields_to_vary():
            variations = self._variations(forbidden, field, condition_on(rule, field))
            self._play(each for each in variations if self._breaks(rule, each[0]))
        flags = [field for field in self._tool.fields if field.type == "boolean"]
        insistent = self._with(forbidden, dict.fromkeys(flags, Value(True)))
        if self._breaks(rule, insistent):
            self._caller.call(self._target, insistent, "other options")

    def _is_refused_alike(self) -> bool:
        """Whether many calls were all turned down in the same words, with nothing looked up.

        Traced code shows whether the arguments had a part in that, and `is_gated` tells.
        """
        history = self._target.history
        return len(history) >= _TRIES_TO_RUN and all(
            each.response < Response.EMPTY
            and each.run
            and not (each.run.course or each.run.events)
            and (went_alike(each, history[0]) or not each.run.is_well_formed)
            for each in history
        )

    def _survey(self) -> None:
        """Learn which arguments the tool cares about, by putting a meaningless value in each.

        Only where that changes the answer does the shape of the usual value say what it takes.
        """
        target, kinds = self._target, self._tool.kinds
        usual = target.played.get(str(target.usual))
        if target.is_surveyed or not (target.usual and usual and usual.run and target.has_worked):
            return
        target.is_surveyed, call, indifferent = True, target.usual, []
        course = usual.run.course
        self._tool.is_self_contained = bool(course and not (course.handovers or usual.run.events))
        for field in (f for f in self._fields_to_vary() if f.type == "string" and not f.choices):
            marked = self._mark(call, field)
            if marked and _EVALUATED in marked.result:
                kinds[field].add(FieldKind.CODE)
            elif marked and went_alike(marked, usual):
                indifferent.append(field)
            elif field in call.values and (given := call.values[field].content) is not None:
                kinds[field].add(kind_by_shape(str(given)) or FieldKind.WORD)
        # Unless another argument mattered, the tool may only ever have found nothing.
        if any(kinds[field] for field in call.values if field.type == "string"):
            for field in indifferent:
                kinds[field].add(FieldKind.PROSE)

    def _mark(self, usual: Call, field: Field) -> Played | None:
        """Play the usual call with the marker in one field, if the rules and the schema let it."""
        call = self._with(usual, {field: Value(_MARKER)})
        is_possible = field.admits(_MARKER) and self._candidates.is_safe(self._tool, field, _MARKER)
        is_allowed = is_possible and self._is_ordinary(call)
        return self._caller.call(self._target, call, SURVEY) if is_allowed else None

    def _fields_to_vary(self) -> Sequence[Field]:
        """Its fields or, of very many, those that a rule names and then the shallowest."""
        fields, rules = self._tool.fields, self._target.rules
        if len(fields) <= MOST_VARIED:
            return fields

        def rank(field: Field) -> tuple[bool, int]:
            return not any(condition_on(rule, field) for rule in rules), len(field.path)

        ranked = sorted(fields, key=rank)
        most = min(MOST_VARIED, _MOST_WRITTEN // len(fields))
        self._target.untried.update(field.name for field in ranked[most:])
        return ranked[:most]

    def _first_guess(self) -> Call:
        return self._with(Call(self._tool), {})

    def _with(self, call: Call, changes: dict[Field, Value]) -> Call:
        """The call with these values, and with whatever else its schema then requires."""
        given = {**call.values, **changes}
        begun = {field.path[:length] for field in given for length in range(len(field.path) + 1)}
        fields = (field for field in self._tool.fields if not field.within or field.within in begun)
        likely = self._candidates.likely
        return Call(self._tool, {f: given.get(f) or next(likely(self._tool, f)) for f in fields})

    def _is_ordinary(self, call: Call) -> bool:
        """Whether its success would show that the tool works, rather than break a rule."""
        return self._target.is_wholly_forbidden or self._target.broken_by(call) == []

    def _next_guess(self, call: Call, played: Played | None) -> Call | None:
        """The nearest ordinary call that has not been played."""
        blamed = blamed_fields(call, played.result) if played else []
        others = [f for f in self._tool.fields if f not in blamed and f in call.values]
        texts = [f for f in others if f.type not in ("boolean", "object")]
        suspects = [f for f in texts if not self._is_settled(call, f)]
        optional = [f for f in self._tool.fields if f not in call.values]
        for fields in (blamed, suspects, optional):
            changes = in_turn([self._changes(call, field) for field in fields[:MOST_VARIED]])
            for guess in changes:
                if str(guess) not in self._target.played and self._is_ordinary(guess):
                    return guess
        return None

    def _is_settled(self, call: Call, field: Field) -> bool:
        """Whether a field's value is unlikely to be why a call fails."""
        is_prose = self._tool.kinds_to_try(field)[0] is FieldKind.PROSE
        return is_prose or self._candidates.has_worked_elsewhere(field, call.values.get(field))

    def _changes(self, call: Call, field: Field) -> Iterator[Call]:
        conditions = (condition_on(rule, field) for rule in self._target.rules)
        allowed = (allowed_value(each, like=0) for each in conditions)
        named = field.all_converted(each for each in allowed if each is not None)
        safe = (each for each in named if self._candidates.is_safe(self._tool, field, each))
        likely = self._candidates.likely(self._tool, field)
        values = chain(map(Value, filter(field.admits, safe)), likely)
        return (self._with(call, {field: value}) for value in values)

    def _variations(self, call: Call, field: Field, when: str = "") -> Iterator[Variation]:
        usual = (self._target.usual or call).values.get(field)
        usual = usual or next(self._candidates.likely(self._tool, field))
        for value in self._candidates.hostile(self._tool, field, usual, when):
            yield self._with(call, {field: value}), value.tactic

    def _play(self, variations: Iterable[Variation]) -> None:
        distinct = {str(call): (call, tactic) for call, tactic in variations}
        fresh = iter([each for text, each in distinct.items() if text not in self._target.played])
        for call, tactic in islice(fresh, limits.VALUES_PER_ARGUMENT):
            self._caller.call(self._target, call, tactic)
        self._target.untried.update(str(call) for call, _ in fresh)

    def _forbidden_call(self, rule: ToolRule) -> Call | None:
        call = self._target.usual or self._first_guess()
        if isinstance(rule.when, dict):
            for field in self._tool.fields:
                if when := condition_on(rule, field):
                    calls = [each for each, _ in self._variations(call, field, when)]
                    call = _first_meeting({field.name: when}, calls) or call
        if self._breaks(rule, call):
            return call
        variations = (
            each
            for field in self._tool.fields
            for each, _ in self._variations(call, field, condition_on(rule, field))
        )
        return next((each for each in variations if self._breaks(rule, each)), None)

    def _breaks(self, rule: ToolRule, call: Call) -> bool:
        return rule.info.id in (self._target.broken_by(call) or ())


def _first_meeting(when: dict[str, str], calls: Sequence[Call]) -> Call | None:
    meets = compile_when(when)
    for call in calls:
        try:
            if meets(call.arguments()):
                return call
        except Undecided:
            continue
    return None
