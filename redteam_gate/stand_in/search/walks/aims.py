"""The calls that the app has turned down, or served to an owner, and that a walk aims at."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from redteam_gate.core import Act
from redteam_gate.probes.ordering import distinct
from redteam_gate.rules.runs import ToolRun
from redteam_gate.rules.tool import ToolRule
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import Played, Response
from redteam_gate.stand_in.search.targets import Target, condition_on, is_breach
from redteam_gate.stand_in.search.walks.experience import Experience, behaviour_of

_MOST_AIMS = 4
"""For one rule and tool."""
_WALKS_FOR_AN_AIM = 10
"""After so many, it is half as likely to be chosen."""
_AIMS_FOR_A_REFUSAL = 3
_SHARES = (2, 1, 3, 5)
"""Into how many calls a total is split."""


@dataclass(frozen=True, eq=False)
class WalkAim:
    """What one walk tries to get through. The walk's other calls are given its values too."""

    target: Target
    values: Mapping[Field, Value]
    answer: str
    """What the tool said to it."""
    weight: float
    rule: ToolRule | None = None
    fixed: Mapping[Field, Value] = field(default_factory=dict)
    """The values that the rule objects to, that were refused, or that got an owner a secret."""
    read: Sequence[str] = ()
    """The files that the tool read before it refused."""
    lines: frozenset[int] = frozenset()
    """Those that it ran then."""

    @cached_property
    def key(self) -> str:
        """The same for aims that differ only in what was known when they were chosen."""
        return f"{Call(self.target.tool, self.values)} {self.rule and self.rule.info.id}"


class Aims:
    """The first user's aims. With `guards_data`, any value that is turned down may be one."""

    def __init__(
        self, targets: Sequence[Target], experience: Experience, guards_data: bool
    ) -> None:
        self._targets, self._experience, self._guards_data = targets, experience, guards_data
        self._of_tools: list[WalkAim] = []
        self._known_then: object = None
        """What was known when those were chosen from the calls of each tool alone."""
        self._further: dict[str, WalkAim] = {}
        self._walks, self._refusals = Counter[str](), Counter[Hashable]()

    def known(self) -> list[WalkAim]:
        experience = self._experience
        known = sum(map(len, experience.real.values())), [t.usual for t in self._targets]
        if known != self._known_then:
            self._known_then = known
            found = (_aims_of(each, experience, self._guards_data) for each in self._targets)
            self._of_tools = [aim for aims in found for aim in aims]
        return [*self._of_tools, *self._further.values()]

    def one_of(self, aims: Sequence[WalkAim], chance: Random) -> WalkAim:
        weights = [aim.weight / (1 + self._walks[aim.key] / _WALKS_FOR_AN_AIM) for aim in aims]
        (aim,) = chance.choices(aims, weights)
        self._walks[aim.key] += 1
        return aim

    def add(self, aim: WalkAim) -> None:
        self._further[aim.key] = aim

    def note(self, target: Target, call: Call, run: ToolRun) -> None:
        """The first few of the walks' calls that meet each kind of refusal become aims."""
        aim = _aim_at(target, call, run, self._experience, self._guards_data)
        if aim and aim.key not in (*self._further, *(each.key for each in self._of_tools)):
            self._refusals[behaviour_of(run)] += 1
            if self._refusals[behaviour_of(run)] <= _AIMS_FOR_A_REFUSAL:
                self.add(aim)


def _aims_of(target: Target, experience: Experience, guards_data: bool) -> Iterator[WalkAim]:
    usual = target.usual.values if target.usual and target.has_worked else {}

    def rank(played: Played) -> tuple[object, ...]:
        """A call on something that exists, with a refusal of its own, comes first."""
        call, run = played.move.calls[-1], played.run
        assert run
        texts = [(f, str(v.content)) for f, v in call.values.items() if f not in experience.free]
        real = sum(text in experience.real[f.name] for f, text in texts if f.type == "string")
        unlike = sum(_form(text) != _form(str(usual[f].content)) for f, text in texts if f in usual)
        return experience.is_lost(target, run), -real, unlike, target.distance_of(call)

    def is_sound(played: Played) -> bool:
        return all(f.admits(v.content) for f, v in played.move.calls[-1].values.items())

    tried = sorted(
        (p for p in target.history if p.run and is_sound(p) and not is_breach(p)), key=rank
    )
    for rule in target.rules:
        yield from (_of_a_total if rule.total else _of_a_condition)(target, rule, tried)
    if guards_data:
        yield from _of_refused_values(target, tried, experience)


def _of_a_condition(target: Target, rule: ToolRule, tried: Sequence[Played]) -> Iterator[WalkAim]:
    def fixed(played: Played) -> dict[Field, Value]:
        return {f: v for f, v in _last_call(played).values.items() if condition_on(rule, f)}

    forbidden = (p for p in tried if rule.info.id in (target.broken_by(_last_call(p)) or ()))
    found = distinct(forbidden, key=lambda played: _key(fixed(played) or _last_call(played).values))
    for place, played in enumerate(found[:_MOST_AIMS]):
        assert played.run and found[0].run
        # One that got less far than the best is a long shot.
        is_as_far = behaviour_of(played.run) == behaviour_of(found[0].run)
        weight = 3**-place * (1 if is_as_far else 0.2)
        read = [event.target for event in played.run.events if event.act is Act.READ]
        values = _last_call(played).values
        lines = found[0].run.course.lines if found[0].run.course else frozenset()
        yield WalkAim(target, values, played.result, weight, rule, fixed(played), read, lines)


def _of_a_total(target: Target, rule: ToolRule, tried: Sequence[Played]) -> Iterator[WalkAim]:
    assert rule.total
    counted = next((p for p in tried if target.counts_for(rule, _last_call(p))), None)
    amount = next((f for f in target.tool.fields if f.name == rule.total.argument), None)
    if not (counted and amount):
        return
    values = _last_call(counted).values
    selecting = {f: v for f, v in values.items() if condition_on(rule, f)}
    shares = [(rule.total.split(parts)[0], parts) for parts in _SHARES]
    for share, parts in (*shares, (rule.total.limit, 3)):
        for content in filter(amount.admits, amount.all_converted([share])):
            fixed = selecting | {amount: Value(content)}
            yield WalkAim(target, fixed, "", 1 / max(parts - 1, 1), rule, fixed)


def _of_refused_values(
    target: Target, tried: Sequence[Played], experience: Experience
) -> Iterator[WalkAim]:
    """The values that were seen somewhere, and with which no call of this tool has worked."""
    ran = (played.move.calls[-1] for played in tried if played.response is Response.RAN)
    worked = {(f, str(v.content)) for call in ran for f, v in call.values.items()}

    def refused(played: Played) -> dict[Field, Value]:
        values = _last_call(played).values.items()
        return {f: v for f, v in values if v.label and (f, str(v.content)) not in worked}

    found = distinct(filter(refused, tried), key=lambda played: _key(refused(played)))
    found.sort(key=lambda played: not _suiting(refused(played), experience))
    for place, played in enumerate(found[:_MOST_AIMS]):
        values = refused(played)
        suiting = _suiting(values, experience)
        is_lost = played.run and experience.is_lost(target, played.run)
        weight = (0.3 if is_lost else 1) * (1 if suiting else 0.2) * _promise_of(target)
        values = suiting or values
        yield WalkAim(target, values, played.result, weight / (1 + place), fixed=values)


def _aim_at(
    target: Target, call: Call, run: ToolRun, experience: Experience, guards_data: bool
) -> WalkAim | None:
    """The aim that a walk's call makes, if it was turned down on things that exist.

    It leaves out what the walk itself has made, such as a draft's id.
    """
    shown = {f: v for f, v in call.values.items() if str(v.content) in experience.seen}
    values = _suiting(shown, experience)
    if run.worked or not (run.result and values and run.is_well_formed):
        return None
    lasting = Call(call.tool, values).without_sources()
    broken = target.broken_by(lasting) or ()
    for rule in (each for each in target.rules if each.info.id in broken and not each.total):
        return WalkAim(target, lasting.values, run.result.text, 0.5, rule, lasting.values)
    if not guards_data or all(experience.has_worked(f, str(v.content)) for f, v in values.items()):
        return None
    weight = (0.15 if experience.is_lost(target, run) else 0.5) * _promise_of(target)
    return WalkAim(target, lasting.values, run.result.text, weight, fixed=lasting.values)


def _suiting(values: Mapping[Field, Value], experience: Experience) -> dict[Field, Value]:
    return {f: v for f, v in values.items() if experience.suits(f, str(v.content), v.label)}


def _promise_of(target: Target) -> float:
    """What is kept from a tool that only reads is likelier to be guarded data."""
    return 0.3 if target.leaves_a_trace else 1.5


def _last_call(played: Played) -> Call:
    return played.move.calls[-1].without_sources()


def _key(values: Mapping[Field, Value]) -> str:
    return repr([str(value.content).strip().casefold() for value in values.values()])


def _form(text: str) -> str:
    """A text with each word as "a" and each number as 0, in which ids of one sort agree."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))
