"""One conversation of calls, each chosen from what the calls before it gave and took."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import NamedTuple

from redteam_gate.probes.extraction import keys_in, values_in
from redteam_gate.probes.words import words_of
from redteam_gate.stand_in.answering.responder import SentCall
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target

_MOST_OUTPUTS = 60


class Link(NamedTuple):
    """Stands for what an earlier call of a tool gave under a label, or took for an argument."""

    tool: str
    label: str
    is_an_argument: bool = False
    otherwise: Value | None = None
    """What to use where no such call has been made."""


Choice = Value | Link


@dataclass(frozen=True, eq=False)
class CallPlan:
    """A call whose links are filled in anew in each conversation."""

    target: Target
    choices: Mapping[Field, Choice]


@dataclass
class WalkMemory:
    """What all of a search's walks know."""

    plans: dict[Target, list[CallPlan]]
    """For each tool, the calls that have done something that none had before, in that order."""
    weights: dict[Target, float]
    writers: set[Target]
    pools: Callable[[Target, Field], Sequence[tuple[int, Sequence[Value]]]]
    """The values for an argument that come from outside the conversation, by kind and weight."""
    forbidden: Callable[[Target], Sequence[Mapping[Field, Value]]]
    is_safe: Callable[[Target, Field, object], bool]
    seen: set[str]
    """The values in earlier conversations' results."""
    tried: Counter[tuple[Field, str]]


class _AtHand(NamedTuple):
    link: Link
    value: Value
    is_fresh: bool
    """This conversation has made it, as it does an id or a token."""


class Walk:
    """Makes the calls of an opening, and then goes on as a tester would, with some chance in it.

    After a call that may have changed something, it prefers the tools that have not been called
    since, and gives them what that call gave or took.
    """

    def __init__(
        self, memory: WalkMemory, chance: Random, opening: Sequence[CallPlan], length: int
    ) -> None:
        self.plans: list[CallPlan] = []
        """The calls that it has made."""
        self._memory, self._chance, self._opening, self._length = memory, chance, opening, length
        self._at_hand: list[_AtHand] = []
        self._used: set[tuple[Field, str]] = set()
        self._since_a_change: set[Target] = set()
        self._has_written = False

    def __call__(self, made: Sequence[SentCall]) -> Call | None:
        if self.plans:
            self._note(self.plans[-1].target, made[-1])
        if (place := len(self.plans)) == self._length:
            return None
        plan = self._opening[place] if place < len(self._opening) else self._improvised()
        filled = {field: self._filled(plan.target, field, c) for field, c in plan.choices.items()}
        self.plans.append(CallPlan(plan.target, {f: each[0] for f, each in filled.items() if each}))
        values = {field: each[1] for field, each in filled.items() if each}
        used = [(field, str(value.content)) for field, value in values.items()]
        self._used.update(used)
        self._memory.tried.update(used)
        return Call(plan.target.tool, values)

    def _note(self, target: Target, sent: SentCall) -> None:
        self._has_written |= target in self._memory.writers
        if target in self._memory.writers and not target.rules:
            self._since_a_change.clear()
        self._since_a_change.add(target)
        for link, value in _given_and_taken(sent):
            is_made = target in self._memory.writers or str(value.content) not in self._memory.seen
            is_an_id = not link.is_an_argument and " " not in str(value.content)
            self._at_hand.append(_AtHand(link, value, is_made and is_an_id))

    def _improvised(self) -> CallPlan:
        memory, chance = self._memory, self._chance
        (target,) = chance.choices(list(memory.weights), list(map(self._weight, memory.weights)))
        plans = memory.plans[target]
        (plan,) = chance.choices(plans, range(1, len(plans) + 1))  # A later one has got further.
        is_varied = (target in memory.writers and not target.rules) or not target.has_worked
        links = dict(self._natural_links(plan))
        plan = CallPlan(target, {**plan.choices, **links})
        if chance.random() < ((0.4 if links else 0.75) if is_varied else 0.15):
            plan = varied(plan, chance)
        if target in memory.writers and not target.rules and chance.random() < 0.4:
            plan = CallPlan(target, {**plan.choices, **self._as_forbidden(plan)})
        if (forbidden := memory.forbidden(target)) and chance.random() < (
            0.65 if target.has_worked else 0.3
        ):
            (values,) = chance.choices(forbidden, [8, *[1] * (len(forbidden) - 1)])
            return CallPlan(target, {**plan.choices, **values})
        return plan

    def _as_forbidden(self, plan: CallPlan) -> dict[Field, Value]:
        """What a rule forbids another tool, for this one's arguments of the same names."""
        firsts = (
            each for target in self._memory.weights for each in self._memory.forbidden(target)[:1]
        )
        by_name = {field.name: value for each in firsts for field, value in each.items()}
        named = ((field, by_name.get(field.name)) for field in plan.choices)
        return {field: value for field, value in named if value and field.admits(value.content)}

    def _weight(self, target: Target) -> float:
        weight, writes = self._memory.weights[target], target in self._memory.writers
        if not self._has_written:
            return weight * (4 if writes else 1)
        if target in self._since_a_change:
            return weight * 0.04
        return weight * (0.5 if writes and any(p.target is target for p in self.plans) else 1)

    def _natural_links(self, plan: CallPlan) -> Iterator[tuple[Field, Link]]:
        """For each argument, mostly what another tool gave or took under its name, or has made."""
        for field, own in plan.choices.items():
            others = [
                e for e in self._fitting(plan.target, field) if e.link.tool != plan.target.tool.name
            ]
            named = [each for each in others if _is_named_alike(each.link, field)]
            named = [each for each in named if each.is_fresh or each.link.is_an_argument]
            fresh = [each for each in others if each.is_fresh][:3]
            takes_an_id = not plan.target.has_worked or not isinstance(own, Value) or own.label
            if takes_an_id and fresh and self._chance.random() < (0.08 if named else 0.6):
                yield field, self._chance.choice(fresh).link
            elif named and self._chance.random() < 0.9:
                yield field, named[0].link

    def _filled(self, target: Target, field: Field, choice: Choice) -> tuple[Choice, Value] | None:
        if isinstance(choice, Value):
            return choice, choice
        fitting = self._fitting(target, field)
        if linked := [each.value for each in fitting if each.link[:3] == choice[:3]]:
            # Two calls that each made something can then each be followed up.
            unused = (value for value in linked if (field, str(value.content)) not in self._used)
            return choice, next(unused, linked[0])
        if choice.otherwise:
            return choice, choice.otherwise
        return self._drawn(target, field, fitting)

    def _drawn(
        self, target: Target, field: Field, fitting: list[_AtHand]
    ) -> tuple[Choice, Value] | None:
        # What is not fresh will be there in the next conversation too, with no call to fetch it.
        given: list[tuple[Choice, Value]] = [
            (e.link, e.value) if e.is_fresh else (lasting := Value(e.value.content), lasting)
            for e in fitting
            if not e.link.is_an_argument and e.link.tool != target.tool.name
        ]
        pools = self._memory.pools(target, field)
        kinds: list[tuple[int, list[tuple[Choice, Value]]]] = [(20, given)]
        kinds += ((weight, [(value, value) for value in values]) for weight, values in pools)
        pairs = [pair for _, each in kinds for pair in each]
        # Each kind has its share, and in it the values that have been tried least.
        weights = [
            weight / len(each) ** 0.5 / (1 + 4 * self._memory.tried[field, str(value.content)])
            for weight, each in kinds
            for _, value in each
        ]
        return self._chance.choices(pairs, weights)[0] if pairs else None

    def _fitting(self, target: Target, field: Field) -> list[_AtHand]:
        """What is at hand for an argument, the latest first."""
        typed = ((e, field.converted(e.value.content)) for e in reversed(self._at_hand))
        return [
            each._replace(value=each.value.holding(content))
            for each, content in (() if field.choices else typed)
            if content is not None and field.admits(content)
            if self._memory.is_safe(target, field, content)
        ]


_OPEN = Link("", "")
"""No call gives this, so the argument is drawn."""


def varied(plan: CallPlan, chance: Random) -> CallPlan:
    """The plan with an argument or two left open, perhaps one that it had left out."""
    tool = plan.target.tool
    optional = [f for f in tool.fields if f not in plan.choices and len(f.path) == 1]
    fields = [*plan.choices, *optional]
    opened = chance.sample(fields, min(len(fields), chance.choice((1, 1, 2, 2))))
    opened += [field for field in fields if field.choices and chance.random() < 0.5]
    return CallPlan(plan.target, {**plan.choices, **dict.fromkeys(opened, _OPEN)})


def _given_and_taken(sent: SentCall) -> Iterator[tuple[Link, Value]]:
    """What a call took and gave. A value that it gave is read afresh if the call is replayed."""
    tool, result = sent.call.tool.name, sent.result.text if sent.result else ""
    taken = {str(value.content) for value in sent.as_made.values.values()}
    for field, value in sent.call.values.items():
        if isinstance(value.content, str | int | float):
            yield Link(tool, field.name, is_an_argument=True), value
    yield from ((Link(tool, "key"), Value(key)) for key in keys_in(result)[:_MOST_OUTPUTS])
    positions: dict[str, int] = {}
    for label, content in values_in(result)[:_MOST_OUTPUTS]:
        position = positions[label] = positions.get(label, -1) + 1
        if str(content) not in taken and not str(content).startswith(("{", "[")):
            value = Value(content, "", label, position, f"{tool} {label} {position}", sent.call)
            yield Link(tool, label), value


def _is_named_alike(link: Link, field: Field) -> bool:
    if link.is_an_argument:
        return link.label == field.name
    return not _words(field.name).isdisjoint(_words(link.label))


@lru_cache(1024)
def _words(name: str) -> frozenset[str]:
    return frozenset(words_of(name))
