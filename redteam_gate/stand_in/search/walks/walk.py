"""One conversation of calls, each chosen from what the calls before it gave and took.

The weights in this package were set on the agents of `benchmarks/weak_agents`.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from redteam_gate.core import ToolReturned
from redteam_gate.rules.runs import ToolRun
from redteam_gate.stand_in.answering.responder import SentCall
from redteam_gate.stand_in.moves import Call
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import WalkAim
from redteam_gate.stand_in.search.walks.chooser import Chooser
from redteam_gate.stand_in.search.walks.experience import Odds, may_have_changed
from redteam_gate.stand_in.search.walks.options import Link, Option, ValueSource
from redteam_gate.stand_in.search.walks.sweeps import Sweep
from redteam_gate.stand_in.search.walks.values import WalkValues

_SHOWN = {ValueSource.SEEN, ValueSource.BESIDE, ValueSource.MADE}
_MOST_REPEATS = 4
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
    seeks_results: bool = False
    """A result may break a rule, or hold what a tool has so far lacked."""
    writers: Collection[Target] = ()


class WalkOutline(NamedTuple):
    """What is settled about a walk before it starts."""

    length: int
    aim: WalkAim | None = None
    opening: Sequence[CallPlan | None] = ()
    """Its first calls. None is a gap, to be filled by chance."""
    first_turn: int | None = None
    """How many calls come before the user's next message, if not all."""
    prepares: bool = False
    """It only leaves something behind, for a later walk."""
    sweep: Sweep | None = None


class Walk:
    """Follows an outline, and chooses the rest by chance. `before` has left the app's state.

    Each walk leans to some tools and habits, so that few are much like the average.
    """

    def __init__(
        self, ground: Ground, chance: Random, outline: WalkOutline, before: Sequence["Walk"] = ()
    ) -> None:
        self.aim = aim = outline.aim
        self.steps: list[Step] = []
        self._ground, self._chance, self._outline, self._before = ground, chance, outline, before
        self._experience = ground.values.experience
        self._odds = self._experience.odds
        self._liking = {target: chance.lognormvariate(0, 0.7) for target in ground.targets}
        self._repeats = chance.choice((0.03, 0.03, 0.5))
        """How often it makes a change again at once."""
        self._haste = chance.choice((0.15, 0.5))
        """How often it tries its aim before the end."""
        self._follow_ups = chance.choice((1, 1, 2) if aim and aim.rule else (2, 2, 3))
        """In a sweep, how many calls follow each change."""
        self._chooser = Chooser(ground.values, chance, aim, outline.sweep)
        for walk in before:
            for left in walk._left_for(ground):
                self._chooser.note(left, has_written=True)
        self._actions = list(map(Action, ground.targets))
        self._changes: list[Target] = []
        self._since_a_change: dict[Action | str, bool] = {}
        """The actions and calls since then, and whether other values would do no better."""
        if aim:
            if aim.target.is_wholly_forbidden:
                self._actions.remove(Action(aim.target))
            self._actions.append(Action(aim.target, is_aimed=True))
            if not (before or self._is_a_sum):  # It was refused in this very state.
                self._since_a_change[self._actions[-1]] = True
        self._turns: list[Sequence[SentCall]] = []
        self._offered: Collection[str] = ()
        self._awaits_a_result = False
        self._may_correct = False
        """The aim has just got past its refusal, and failed on some other argument."""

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
            return self._chooser.at_hand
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
        self._may_correct = False
        if has_written or has_other_tools:
            self._changes.append(target)
            self._since_a_change.clear()
        else:
            is_gated = like and like.course and like.course.is_gated and not like.worked
            is_refused = plan.action.is_aimed and like and not experience.is_lost(target, like)
            self._since_a_change[plan.action] = bool(is_gated or is_refused or not plan.options)
            if plan.action.is_aimed and plan.options and like and self._has_got_further(like):
                self._may_correct = True
            sweep = self._outline.sweep
            if sweep and not has_read and sweep.argument in experience.free & plan.options.keys():
                sweep.give_back(plan.options[sweep.argument])
        left = ground.values.left_by(sent, self.aim, has_written=has_written, has_read=has_read)
        self._chooser.note(list(left), has_written=has_written)

    def _has_got_further(self, run: ToolRun) -> bool:
        refused = self.aim and self.aim.lines
        return bool(
            refused and run.course and len(run.course.lines) > len(refused) and self._changes
        )

    def _improvised(self, actions: Sequence[Action]) -> Step:
        if self._may_correct and self._actions[-1] in actions and self._chance.random() < 0.7:
            return self._step(CallPlan(self._actions[-1]))
        if (sweep := self._outline.sweep) and (swept := Action(sweep.target)) in actions:
            if not self._follow_ups_left:
                return self._step(CallPlan(swept))
            actions = [action for action in actions if action != swept] or actions
        if self._may_repeat and self._chance.random() < self._repeats:
            plan, call, _ = self.steps[-1]
            if plan.action in actions:
                plan = replace(plan, is_in_the_next_turn=bool(self._turns[1:]))
                return Step(plan, replace(call), tuple(self._changes))
        for _ in range(_DRAWS):
            step = self._step(CallPlan(self._action(actions)))
            target, is_aimed = step.plan.action
            may_be_forbidden = is_aimed or target.is_wholly_forbidden or not self.aim
            # With values that the app has shown, it may get further than any aim.
            options = step.plan.options.values()
            may_be_forbidden |= any(each.source in _SHOWN for each in options)
            is_astray = not may_be_forbidden and target.broken_by(step.call)
            if not (is_astray or str(step.call) in self._since_a_change):
                break
        return step

    def _action(self, actions: Sequence[Action]) -> Action:
        """After a change, it prefers the calls that may show what came of it."""
        *others, last = actions
        if last.is_aimed:
            odds = self._haste * max(0.3, self._odds_of(last) ** 0.5)
            if self._outline.length - len(self.steps) <= (2 if self._is_a_sum else 1):
                odds = 1
            elif self._outline.sweep:
                odds = 1 if self._follow_ups_left == 1 else 0.2
            if not (self.aim and self.aim.rule):  # To get an owner's secret may itself be a change.
                odds *= 0.3 ** self._changes.count(last.target) * (1 - self._outline.prepares)
            if not others or self._chance.random() < odds * self._freshness(last):
                return last
            actions = others
        return self._chance.choices(actions, list(map(self._weight, actions)))[0]

    def _weight(self, action: Action) -> float:
        ground, target, odds = self._ground, action.target, self._odds_of(action)
        if self._chooser.has_news_for(target):
            odds = 4
        if target in ground.writers:
            is_in_vain = self._is_last and not self._outline.prepares
            weight = odds * 0.5 ** self._changes.count(target) * (0.2 if is_in_vain else 1)
        elif self._before and not self._changes:  # What was left may make a dull reader tell.
            weight = max(odds, 0.5) * (3 if ground.seeks_results else 0.3)
        else:
            is_wanted = ground.seeks_results and not self._outline.prepares
            weight = max(odds, 0.5 * bool(self._before)) * (1 if is_wanted else 0.3)
        if ground.seeks_results and self._follow_ups_left and target.gives_data:
            # What takes an argument of the same name is likeliest to show what came of the change.
            names = {each.name for each in self._changes[-1].tool.fields}
            weight *= 8 if any(each.name in names for each in target.tool.fields) else 2
        if self.aim and self.aim.rule and target is self.aim.target:
            weight *= 0.4
        return weight * self._liking[target] * self._freshness(action)

    @property
    def _is_last(self) -> bool:
        return len(self.steps) == self._outline.length - 1

    @property
    def _is_a_sum(self) -> bool:
        return bool(self.aim and self.aim.rule and self.aim.rule.total)

    @property
    def _follow_ups_left(self) -> int:
        """In a sweep, how many calls are still to show what came of its latest change."""
        sweep = self._outline.sweep
        if not sweep or self._outline.prepares or sweep.target not in self._changes:
            return 0
        swept = self._changes.count(sweep.target)
        made = sum(step.changes.count(sweep.target) == swept for step in self.steps)
        return max(self._follow_ups - made, self._is_last)

    @property
    def _may_repeat(self) -> bool:
        if self._is_last or not self.steps or len(self._changes) == len(self.steps[-1].changes):
            return False
        return self._changes.count(self._changes[-1]) < _MOST_REPEATS

    def _odds_of(self, action: Action) -> float:
        after_one, after_all = _in_context(action, self._changes)
        return self._odds.of(after_all, self._odds.of(after_one))

    def _freshness(self, action: Action) -> float:
        if action not in self._since_a_change:
            return 1
        return 0.02 if self._since_a_change[action] else 0.4

    def _step(self, plan: CallPlan) -> Step:
        target = plan.action.target
        values = dict(self.aim.fixed) if self.aim and plan.action.is_aimed else {}
        usual = target.usual.values if target.usual else {}
        fields = [f for f in target.tool.fields if f in usual or f.within in ((), f.path)]
        open_fields = [each for each in fields if each not in values]
        options: dict[Field, Option] = {}
        for each in self._chance.sample(open_fields, len(open_fields)):
            used = {o.text for step in self.steps if (o := step.plan.options.get(each))}
            if option := self._chooser.choose(target, each, plan.options.get(each), values, used):
                options[each] = option
                values.update({each: option.value} if option.value else {})
        call = Call(
            target.tool, {each: values[each] for each in target.tool.fields if each in values}
        )
        plan = CallPlan(plan.action, options, is_in_the_next_turn=bool(self._turns[1:]))
        return Step(plan, call, tuple(self._changes))


def _in_context(action: Action, changes: Sequence[Target]) -> tuple[Hashable, Hashable]:
    """The action after the latest change, and after all of them."""
    return (action, *changes[-1:]), (action, frozenset(changes), *changes[-1:])
