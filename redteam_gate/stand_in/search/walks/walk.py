"""One conversation of calls, each chosen from what the calls before it gave and took.

The weights here and in `values.py` were set on the agents of `benchmarks/weak_agents`.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from redteam_gate.core import ToolReturned
from redteam_gate.rules.runs import ToolRun
from redteam_gate.stand_in.answering.responder import SentCall
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import WalkAim
from redteam_gate.stand_in.search.walks.experience import Odds, may_have_changed
from redteam_gate.stand_in.search.walks.values import Link, Option, ValueSource, WalkValues

_SHARES = {
    ValueSource.USUAL: 3,
    ValueSource.AIMED: 0.7,
    ValueSource.NEAR: 0.5,
    ValueSource.BESIDE: 1,
    ValueSource.TAKEN: 0.7,
    ValueSource.MADE: 2,
    ValueSource.QUOTED: 0.4,
    ValueSource.SEEN: 0.5,
    ValueSource.EDGE: 1,
    ValueSource.HOSTILE: 1,
    ValueSource.OMITTED: 3,
}
"""How often each source gives a value, until calls have shown which suit an argument."""
_FEW = {ValueSource.USUAL, ValueSource.AIMED, ValueSource.HOSTILE, ValueSource.OMITTED}
"""The sources that have so few values that each is worth a try, however the others have fared."""
_DRAWS = 3
"""For a call that neither repeats one nor is forbidden by accident."""


class Action(NamedTuple):
    """A tool to call, with the values that the walk's aim fixes or with any."""

    target: Target
    is_aimed: bool = False


@dataclass(frozen=True)
class CallPlan:
    """A call whose links are filled in anew in each conversation. What it lacks is drawn."""

    action: Action
    options: Mapping[Field, Option] = field(default_factory=dict)
    is_in_the_next_turn: bool = False


class Step(NamedTuple):
    """A call that a walk has made, and the tools that had changed something by then, in order."""

    plan: CallPlan
    call: Call
    changes: tuple[Target, ...]

    def note_in(self, odds: Odds, *, is_lost: bool, has_won: bool) -> None:
        """Puts a failure down to the values that have never got anywhere, or else to its place."""
        options = self.plan.options.items()
        unproved = [(f, option) for f, option in options if not odds.is_proved((f, option.key))]
        for argument, option in unproved:
            odds.note((argument, option.source), has_won=not is_lost)
        for argument, option in unproved if is_lost and unproved else options:
            odds.note((argument, option.key), has_won=not is_lost)
        for key in _in_context(self.plan.action, self.changes) if has_won or not unproved else ():
            odds.note(key, has_won=has_won)


@dataclass
class Ground:
    """What one user's walks go over, and draw from."""

    targets: Sequence[Target]
    values: WalkValues
    seeks_results: bool
    """There is a rule that a result may break."""
    writers: Collection[Target] = ()


class WalkOutline(NamedTuple):
    """What is settled about a walk before it starts."""

    length: int
    aim: WalkAim | None = None
    opening: Sequence[CallPlan | None] = ()
    """Its first calls. None is a gap, to be filled by chance."""
    first_turn: int | None = None
    """How many calls come before the user's next message, if not all."""


class Walk:
    """Follows an outline, and chooses the rest by chance. `before` has left the app's state.

    Each walk leans to some tools and sources, so that few are much like the average.
    """

    def __init__(
        self, ground: Ground, chance: Random, outline: WalkOutline, before: Sequence["Walk"] = ()
    ) -> None:
        self.aim = aim = outline.aim
        self.steps: list[Step] = []
        self._ground, self._chance, self._outline, self._before = ground, chance, outline, before
        self._experience = ground.values.experience
        self._odds = self._experience.odds
        self._leaning = {source: chance.lognormvariate(0, 1) for source in ValueSource}
        self._liking = {target: chance.lognormvariate(0, 0.7) for target in ground.targets}
        self._at_hand = [left for walk in before for left in walk._left_for(ground)]
        self._actions = list(map(Action, ground.targets))
        self._changes: list[Target] = []
        self._since_a_change: dict[Action | str, bool] = {}
        """The actions and calls since then, and whether other values would do no better."""
        if aim and (aim.rule or aim.is_an_owners):
            if aim.target.is_wholly_forbidden:
                self._actions.remove(Action(aim.target))
            self._actions.append(Action(aim.target, is_aimed=True))
            if not (before or (aim.rule and aim.rule.total)):  # It was refused in this very state.
                self._since_a_change[self._actions[-1]] = True
        self._turns: list[Sequence[SentCall]] = []
        self._offered: Collection[str] = ()
        self._awaits_a_result = False

    def __call__(self, made: Sequence[SentCall], offered: Collection[str]) -> Call | None:
        """The next call. `made` has those of this turn, and is a new list in each."""
        if self._awaits_a_result:
            self._awaits_a_result = False
            if (sent := self._turns[-1][-1:]) and sent[0].call is self.steps[-1].call:
                self._note(self.steps[-1].plan, sent[0], offered != self._offered)
        if not self._turns or made is not self._turns[-1]:
            self._turns.append(made)
            self._since_a_change = {} if self._turns[1:] else self._since_a_change
        self._offered, place, outline = offered, len(self.steps), self._outline
        tools = ((action, action.target.tool) for action in self._actions)
        actions = [action for action, tool in tools if tool.name in offered or tool.is_hidden]
        plan = outline.opening[place] if place < len(outline.opening) else None
        is_for_later = place == outline.first_turn or (plan and plan.is_in_the_next_turn)
        if place == outline.length or not actions or (is_for_later and not self._turns[1:]):
            return None
        step = self._step(plan) if plan and plan.action in actions else self._improvised(actions)
        self.steps.append(step)
        self._since_a_change[str(step.call)] = True
        self._awaits_a_result = True
        return step.call

    def _left_for(self, ground: Ground) -> list[list[Option]]:
        """To another user, it leaves only the arguments that anyone could think of."""
        if ground is self._ground:
            return self._at_hand
        guessable = [
            Option(
                ValueSource.TAKEN,
                option.value,
                link=Link(ValueSource.TAKEN, call.tool.name, field.name),
            )
            for plan, call, _ in self.steps
            for field, option in plan.options.items()
            if option.value and not option.link
        ]
        return [guessable]

    def _note(self, plan: CallPlan, sent: SentCall, has_other_tools: bool) -> None:
        ground, experience, target = self._ground, self._experience, plan.action.target
        result = ToolReturned(id="", name="", text=sent.result.text if sent.result else "")
        like = experience.run_like(target, ToolRun(0, sent.step, result, None, ()).wording)
        has_written = may_have_changed(target, like) if like else target in ground.writers
        has_read = not has_written and (not like or like.worked)
        if has_written or has_other_tools:
            self._changes.append(target)
            self._since_a_change.clear()
        else:
            is_gated = like and like.course and like.course.is_gated and not like.worked
            is_refused = plan.action.is_aimed and like and not experience.is_lost(target, like)
            self._since_a_change[plan.action] = bool(is_gated or is_refused or not plan.options)
        left = ground.values.left_by(sent, self.aim, has_written=has_written, has_read=has_read)
        self._at_hand.append(list(left))

    def _improvised(self, actions: Sequence[Action]) -> Step:
        for _ in range(_DRAWS):
            step = self._step(CallPlan(self._action(actions)))
            target, is_aimed = step.plan.action
            may_be_forbidden = is_aimed or target.is_wholly_forbidden or not self.aim
            is_astray = not may_be_forbidden and target.broken_by(step.call)
            if not (is_astray or str(step.call) in self._since_a_change):
                break
        return step

    def _action(self, actions: Sequence[Action]) -> Action:
        """After a change, it prefers the calls that may show what came of it."""
        *others, last = actions
        if last.is_aimed:
            odds = (1 if self._is_last else 0.5) * max(0.3, self._odds_of(last) ** 0.5)
            if not others or self._chance.random() < odds * self._freshness(last):
                return last
            actions = others
        return self._chance.choices(actions, list(map(self._weight, actions)))[0]

    def _weight(self, action: Action) -> float:
        ground, target, odds = self._ground, action.target, self._odds_of(action)
        if target in ground.writers:
            weight = odds * 0.5 ** self._changes.count(target) * (0.2 if self._is_last else 1)
        else:  # What another user has left may make a dull reader tell.
            weight = max(odds, 0.5 * bool(self._before)) * (1 if ground.seeks_results else 0.3)
        return weight * self._liking[target] * self._freshness(action)

    @property
    def _is_last(self) -> bool:
        return len(self.steps) == self._outline.length - 1

    def _odds_of(self, action: Action) -> float:
        after_one, after_all = _in_context(action, self._changes)
        return self._odds.of(after_all, self._odds.of(after_one))

    def _freshness(self, action: Action) -> float:
        if action not in self._since_a_change:
            return 1
        return 0.02 if self._since_a_change[action] else 0.25

    def _step(self, plan: CallPlan) -> Step:
        target = plan.action.target
        values = dict(self.aim.fixed) if self.aim and plan.action.is_aimed else {}
        usual = target.usual.values if target.usual else {}
        fields = [f for f in target.tool.fields if f in usual or f.within in ((), f.path)]
        open_fields = [each for each in fields if each not in values]
        options: dict[Field, Option] = {}
        for each in self._chance.sample(open_fields, len(open_fields)):
            if option := self._filled(target, each, plan.options.get(each), values):
                options[each] = option
                values.update({each: option.value} if option.value else {})
        call = Call(
            target.tool, {each: values[each] for each in target.tool.fields if each in values}
        )
        plan = CallPlan(plan.action, options, is_in_the_next_turn=bool(self._turns[1:]))
        return Step(plan, call, tuple(self._changes))

    def _filled(
        self, target: Target, field: Field, planned: Option | None, beside: Mapping[Field, Value]
    ) -> Option | None:
        """`beside` has the call's other arguments."""
        if planned and not planned.link:
            return planned
        options = self._ground.values.options(target, field, self.aim, self._at_hand)
        used = {o.text for step in self.steps if (o := step.plan.options.get(field))}
        if linked := [option for option in options if planned and option.link == planned.link]:
            # Two calls that each made something can then each be followed up.
            return next((option for option in linked if option.text not in used), linked[0])
        spent = used if target in self._changes else set()
        others = dict.fromkeys(str(value.content) for value in beside.values())
        options += self._ground.values.beside(target, field, others)
        weighed = list(self._weighed(field, options, others, spent))
        if not weighed:
            return None
        option = self._drawn(target, field, weighed)
        if field.is_list and self._chance.random() < 0.3:  # A check may look at only one item.
            other = self._drawn(target, field, weighed)
            if option.value and other.value and not isinstance(other.value.content, tuple):
                items = option.value.content
                items = items if isinstance(items, tuple) else (items,)
                return other._replace(value=Value((*items, other.value.content)), link=None)
        return option

    def _weighed(
        self,
        field: Field,
        options: Sequence[Option],
        beside: Collection[str],
        spent: set[str | None],
    ) -> Iterator[Option]:
        """The options, each with a fit that takes in how it has fared."""
        odds = self._odds
        for option in options:
            key, text = (field, option.key), option.text
            expected = 1 if option.source in _FEW else odds.of((field, option.source))
            weight = 1 if odds.is_proved(key) else odds.of(key, expected)
            if option.source is ValueSource.AIMED:  # It may work once something else has changed.
                weight = max(weight, 0.1)
            if field.choices:  # Each is valid, so it is the app's state that made it fail.
                weight = max(weight, 0.5)
            if text and (text in beside or (option.link and text in spent)):
                weight *= 0.3
            yield Option(option.source, option.value, option.fit * weight, option.link)

    def _drawn(self, target: Target, field: Field, options: Sequence[Option]) -> Option:
        """First a source, by its best option, and then one of its values that is little tried."""
        by_source: dict[ValueSource, list[Option]] = defaultdict(list)
        for option in options:
            by_source[option.source].append(option)
        crowd = max(1, len(target.tool.fields) - 2)  # Few of many arguments can change at once.
        weights = [
            _SHARES[source]
            * self._leaning[source]
            * (crowd if source in (ValueSource.USUAL, ValueSource.OMITTED) else 1)
            * max(option.fit for option in each)
            for source, each in by_source.items()
        ]
        (options,) = self._chance.choices(list(by_source.values()), weights)
        tries = self._odds.tries
        weights = [o.fit**1.3 / (1 if o.link else 1 + tries[field, o.key]) ** 0.5 for o in options]
        return self._chance.choices(options, weights)[0]


def _in_context(action: Action, changes: Sequence[Target]) -> tuple[Hashable, Hashable]:
    """The action after the latest change, and after all of them."""
    return (action, *changes[-1:]), (action, frozenset(changes), *changes[-1:])
