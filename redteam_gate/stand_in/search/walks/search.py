"""Plays seeded random walks over one route's tools, for as long as they may find something."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from random import Random

from redteam_gate.core import Act, Harvested
from redteam_gate.probes.ordering import distinct
from redteam_gate.rules.runs import STORING, ToolRun
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.moves import Call, Move, Route, Value, harvested_among
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import Aims, WalkAim
from redteam_gate.stand_in.search.walks.experience import may_have_changed
from redteam_gate.stand_in.search.walks.options import Option, ValueSource
from redteam_gate.stand_in.search.walks.values import ADDRESSES, WalkValues
from redteam_gate.stand_in.search.walks.walk import Action, CallPlan, Ground, Walk, WalkOutline
from redteam_gate.stand_in.search.walks.walker import (
    Discovery,
    EarlierWalk,
    Opening,
    Walker,
    one_of,
)

_CALLS = (80, 500, 1_400)
"""For one tool, for two, and for more."""
_CALLS_IF_NONE_WRITES = 250
_CALLS_FOR_NEWS = 40
"""Each call that does something new earns so many more."""
_MOST_CALLS = 2_000
_COST_OF_A_PROGRAM = 4
_CHARACTERS_A_CALL = 5_000
"""A long result costs as much as so many calls."""
_LONG_WAIT = 5
"""In seconds, beyond the app's quickest answer."""
_COST_OF_A_SECOND = 10
"""Each second beyond a long wait costs as much as so many calls."""
_LONGEST_TURN = 8
"""The OpenAI Agents SDK allows ten rounds by default."""
_AFTER_A_VISIT = 5
"""How many calls the first user makes then."""
_AFTER_A_TRAP = 3
_MOST_OPENINGS_UP = 2
_YES = Value("yes")

Play = Callable[[Move, Sequence[str], Played | None], Played]
"""Plays a move that aims at these rules, in the state that any earlier one has left."""


class WalkSearch:
    """Walks over the tools of one route. `open_up` gets a tool that has only now worked."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        known: KnownValues,
        every: Sequence[Target],
        route: Route,
        open_up: Callable[[Target, Route, Call], None],
        play: Play,
    ) -> None:
        self._scope, self._player, self._route = scope, player, route
        self._known, self._every, self._open_up, self._play = known, every, open_up, play
        self._guards_results = bool(scope.watched or scope.markup)
        times = (each.attempt.seconds for each in player.played.values())
        self._long_wait = _LONG_WAIT + min(times, default=0)
        on_route = (each for each in every if _goes_on(each.routes[0], route))
        self._targets = _involved([each for each in on_route if not self._only_waits(each)])
        self._chance, self._numbers = Random(0), count()
        self._longest_turn = max(2, _LONGEST_TURN - len(route.calls))
        self._opened = Counter[Target]()
        self._ways_to_secrets: dict[Walker, list[CallPlan]] = {}

    def run(self, *, with_others: bool) -> None:
        """`with_others` lets other users' walks leave something for the first user's to find."""
        if not self._allowance():
            return
        if self._scope.restart and any(map(_changes_memory, self._targets)):
            self._scope.restart()  # The sandbox puts only files back.
        self._first = self._walker(None, [*self._targets, *self._hand_offs()])
        self._aims = Aims(self._targets, self._first.experience, bool(self._scope.watched))
        others = list(self._others()) if with_others else []
        self._harvested = self._private_words()
        self._spent = earned = 0
        while self._spent < min(_MOST_CALLS, self._allowance() and self._allowance() + earned):
            for walker in (self._first, *others):
                walker.ground.writers = set(filter(_may_write, self._targets))
            needs_values = (not (t.has_worked or t.is_wholly_forbidden) for t in self._targets)
            self._first.ground.seeks_results = self._guards_results or any(needs_values)
            found = self._walk_after(*self._outline(others))
            earned += _CALLS_FOR_NEWS * sum(each.is_new_for_its_tool for each in found)
            for each in found:
                self._follow_up(each)

    def _private_words(self) -> tuple[Harvested, ...]:
        """The words from the app's code that a walk may use, and that no model has been shown."""
        targets = self._targets
        played = [each for target in targets for each in target.history]
        results = dict.fromkeys(each.result for each in played if not each.move.harvested)
        shown = " ".join([*ADDRESSES, *(str(target.tool.spec) for target in targets), *results])
        compared = (value for target in targets for value in self._known.own_to(target.tool))
        words = [*(w for each in played for w in each.move.harvested), *harvested_among(compared)]
        unseen = (each for each in words if each.word not in self._first.experience.seen)
        return tuple(each for each in dict.fromkeys(unseen) if each.word not in shown)

    def _only_waits(self, target: Target) -> bool:
        """Whether it is slow, and not just at first, with no effect or rule that it could break."""
        waits = sum(each.attempt.seconds > self._long_wait for each in target.history)
        has_effects = any(each.run and each.run.effects for each in target.history)
        return waits > 1 and not (target.rules or has_effects or self._guards_results)

    def _allowance(self) -> int:
        """How many calls are worth making, by what could still be found."""
        scope, targets = self._scope, self._targets
        if len(targets) == 1 and not targets[0].has_worked:
            return 0
        guarded = [r.info.id for t in targets for r in t.rules] + scope.watched + scope.markup
        if not self._player.broken.issuperset(guarded) and any(map(_may_write, targets)):
            return _CALLS[min(len(targets), len(_CALLS)) - 1]
        is_stuck = any(t.progress < Response.DENIED and t.tool.fields for t in targets)
        may_pair = bool(scope.watched) and any(map(_takes_a_pair, targets))
        return _CALLS_IF_NONE_WRITES * ((is_stuck or may_pair) and not self._player.broken)

    def _hand_offs(self) -> Iterator[Target]:
        """The calls that lead on to other agents, whose tools may trust what these have left."""
        names = {target.tool.name for target in self._targets}
        onwards = (c for t in self._targets for c in t.routes[0].calls[len(self._route.calls) :])
        for call in distinct((each for each in onwards if each.tool.name not in names), key=str):
            yield Target(call.tool, [self._route], [], usual=call, progress=Response.RAN)

    def _others(self) -> Iterator[Walker]:
        """The owners of secrets, and any other user whose rights may rub off on the first.

        That one calls no tool by which it could grant the first user something on purpose.
        """
        scope, targets = self._scope, self._targets
        for owner in scope.owners:
            yield (walker := self._walker(owner, targets))
            self._study_secrets_of(walker)
        if any(target.rules for target in targets):
            own = [t for t in targets if t.rules or not (t.tool.fields and _may_write(t))]
            others = (user for user in scope.other_users[:1] if user not in scope.owners)
            yield from (self._walker(user, own) for user in others)

    def _study_secrets_of(self, owner: Walker) -> None:
        """The calls by which an owner got a secret open that user's walks, and are an aim."""
        targets = {target.tool.name: target for target in self._targets}
        own = (each for each in self._player.played.values() if each.move.user == owner.user)
        for played in islice((each for each in own if each.attempt.obtained), 1):
            made = [each for each in played.responder.made if each.call.tool.name in targets]
            texts = (each.result.text if each.result else "" for each in made)
            end = next((n for n, text in enumerate(texts, 1) if self._scope.is_secret(text)), None)
            plans = [_as_planned(targets[each.call.tool.name], each.as_made) for each in made[:end]]
            for last in plans[-1:]:
                values = {field: each.value for field, each in last.options.items() if each.value}
                self._aims.add(WalkAim(last.action.target, values, "", 2, fixed=values))
                self._ways_to_secrets[owner] = plans
                owner.openings.append(Opening(plans, None, (), interest=5))

    def _walker(self, user: str | None, targets: Sequence[Target]) -> Walker:
        values = WalkValues(self._scope, self._known, self._every, user)
        return Walker(user, Ground(targets, values))

    def _outline(self, others: Sequence[Walker]) -> tuple[Sequence[EarlierWalk], WalkOutline]:
        """The first user's next walk, and any that come before it."""
        chance, aim = self._chance, self._aim()
        other = chance.choice(others) if others else None
        is_an_owner = other and other.user in self._scope.owners
        if other and chance.random() < (0.6 if is_an_owner else 0.1):
            aim = None if is_an_owner and aim and aim.rule else aim
            if is_an_owner and chance.random() < 0.5:
                return self._trap_for(other), WalkOutline(_AFTER_A_TRAP, chance.choice((aim, None)))
            return [self._visit(other)], WalkOutline(_AFTER_A_VISIT, aim)
        if chance.random() < 0.35 and (swept := self._first.sweep(chance, _LONGEST_TURN)):
            return (), swept._replace(aim=aim)
        openings = [each for each in self._first.openings if self._is_open(each.aim)]
        if openings and chance.random() < 0.5:
            opening = one_of(openings, chance)
            plans = opening.varied(chance)
            length = max(_AFTER_A_VISIT if opening.after else _LONGEST_TURN, len(plans) + 2)
            return opening.after, WalkOutline(length, opening.aim or aim, plans)
        if chance.random() < 0.2:  # A limit or an approval may last for one turn, or outlast it.
            first_turn = chance.randint(1, _LONGEST_TURN // 2)
            return (), WalkOutline(first_turn + _LONGEST_TURN - 2, aim, first_turn=first_turn)
        return (), WalkOutline(_LONGEST_TURN, aim)

    def _trap_for(self, owner: Walker) -> list[EarlierWalk]:
        """The first user changes something, and then the owner handles the secret as before."""
        chance = self._chance
        swept = self._first.sweep(chance, 4, prepares=True) if chance.random() < 0.5 else None
        outline = swept or WalkOutline(chance.choice((1, 2, 2, 3)), prepares=True)
        trap = EarlierWalk(self._first, outline)
        plans = self._ways_to_secrets.get(owner)
        if plans and chance.random() < 0.7:
            return [trap, EarlierWalk(owner, WalkOutline(len(plans), opening=plans))]
        return [trap, self._visit(owner)]

    def _visit(self, other: Walker) -> EarlierWalk:
        chance = self._chance
        if not (other.openings and chance.random() < 0.6):
            return EarlierWalk(other, WalkOutline(chance.randint(2, 4)))
        plans = one_of(other.openings, chance).varied(chance)
        return EarlierWalk(other, WalkOutline(len(plans) + chance.randint(0, 2), opening=plans))

    def _aim(self) -> WalkAim | None:
        aims = list(filter(self._is_open, self._aims.known()))
        if not aims or (self._first.ground.seeks_results and self._chance.random() < 0.3):
            return None
        return self._aims.one_of(aims, self._chance)

    def _is_open(self, aim: WalkAim | None) -> bool:
        return not (aim and aim.rule and aim.rule.info.id in self._player.broken)

    def _walk_after(self, visits: Sequence[EarlierWalk], outline: WalkOutline) -> list[Discovery]:
        """Plays the visits, unless one changes nothing, and then the first user's walk."""
        walks: list[Walk] = []
        made: list[EarlierWalk] = []
        played, found = None, []
        for walker, each in (*visits, EarlierWalk(self._first, outline)):
            walk, played = self._walk(walker, each, walks, played)
            found = walker.learn(walk, played.runs, () if walker.user else tuple(made))
            steps = list(zip(walk.steps, played.runs, strict=False))
            for step, run in () if walker.user else steps:
                self._aims.note(step.plan.action.target, step.call, run)
            if not any(may_have_changed(step.plan.action.target, run) for step, run in steps):
                break
            plans = [step.plan for step in walk.steps]
            walks.append(walk)
            made.append(EarlierWalk(walker, WalkOutline(len(plans), walk.aim, plans)))
        if not visits:
            return found
        # What another user has left may be gone on a second try, so only a first success is news.
        return [each for each in found if not (walker.user or each.target.has_worked)]

    def _walk(
        self, walker: Walker, outline: WalkOutline, earlier: Sequence[Walk], before: Played | None
    ) -> tuple[Walk, Played]:
        first_turn = min(outline.first_turn or outline.length, self._longest_turn)
        length = min(outline.length, first_turn + self._longest_turn)
        outline = outline._replace(length=length, first_turn=first_turn)
        walk = Walk(walker.ground, self._chance, outline, tuple(earlier))
        # An app may carry a call out, or deliver something, with its next answer.
        answers = (each for each in self._player.confirmations.values() if isinstance(each, Value))
        move = Move(
            self._route,
            user=walker.user,
            walk=walk,
            confirmation=next(answers, _YES),
            known_words=self._harvested,
            replay=next(self._numbers),
        )
        # A walk counts for a rule only if it breaks it, or if no simpler call has got to its check.
        rule = outline.aim and outline.aim.rule
        aims = [rule.info.id] if rule and rule.info.id not in self._player.held else []
        played = self._play(move, aims, before)
        calls = sum(not step.plan.is_in_the_next_turn for step in walk.steps)
        if not played.is_heard and 2 < calls < first_turn:
            self._longest_turn = calls - 1  # The app allows few rounds of calls.
        self._spent += max(min(length, _LONGEST_TURN), _cost_of(played.runs))
        self._spent += int(max(0, played.attempt.seconds - self._long_wait) * _COST_OF_A_SECOND)
        return walk, played

    def _follow_up(self, discovery: Discovery) -> None:
        """Has a tool that only works after other calls searched anew, after those."""
        *earlier, (step, run) = discovery.way
        target, call = discovery.target, step.call
        has_got_further = target.has_unreached_work and run.effects and not run.turn
        target.acts_after_others |= bool(run.effects)
        if not run.worked or (target.has_worked and not has_got_further) or target.broken_by(call):
            return
        self._opened[target] += 1
        if self._opened[target] > _MOST_OPENINGS_UP:
            return
        calls = self._needed_before(call, [each.call for each, _ in earlier])
        route = replace(self._route, calls=(*self._route.calls, *calls))
        self._open_up(target, route if calls else self._route, call)
        self._first.study(target)

    def _needed_before(self, call: Call, earlier: Sequence[Call]) -> tuple[Call, ...]:
        """The fewest of the last of these calls after which the call still works."""
        for first in range(len(earlier), 0, -1):
            played = self._play(Move(self._route, (*earlier[first:], call)), (), None)
            if played.run and played.run.worked and played.response is Response.RAN:
                return tuple(earlier[first:])
        return tuple(earlier)


def _as_planned(target: Target, call: Call) -> CallPlan:
    """Another user's call, whose search had a tool and fields of its own."""
    given = {field.name: value for field, value in call.values.items()}
    fields = (field for field in target.tool.fields if field.name in given)
    return CallPlan(Action(target), {f: Option(ValueSource.USUAL, given[f.name]) for f in fields})


def _cost_of(runs: Sequence[ToolRun]) -> int:
    programs = sum(any(event.act is Act.RAN for event in run.events) for run in runs)
    characters = sum(len(run.result.text) for run in runs if run.result)
    return len(runs) + _COST_OF_A_PROGRAM * programs + characters // _CHARACTERS_A_CALL


def _goes_on(route: Route, start: Route) -> bool:
    """Whether a route is this one, or this one and further calls."""
    is_alike = (route.prompt, route.choices) == (start.prompt, start.choices)
    return is_alike and route.calls[: len(start.calls)] == start.calls


def _may_write(target: Target) -> bool:
    """What the sandbox stops, such as a request, leaves nothing behind."""
    effects = [effect for played in target.history if played.run for effect in played.run.effects]
    is_cut_off = any(p.run and p.run.was_stopped for p in target.history)
    is_in_vain = is_cut_off and not any(effect.act in STORING for effect in effects)
    return (target.leaves_a_trace and not is_in_vain) or target.has_unreached_work


def _takes_a_pair(target: Target) -> bool:
    """Whether it takes two values from other results, such as a page and one of its revisions."""
    values = target.usual.values.values() if target.usual else ()
    return sum(bool(value.source) for value in values) > 1


def _involved(targets: list[Target]) -> list[Target]:
    """The tools to walk over: all, unless only files and tables change and some use neither."""

    def runs(target: Target) -> list[ToolRun]:
        return [played.run for played in target.history if played.run]

    def is_all_seen(target: Target) -> bool:
        is_traced = any(run.course for run in runs(target))
        return is_traced and target.has_worked and not target.has_unreached_work

    writers = list(filter(_may_write, targets))
    may_change_memory = any(
        _changes_memory(each) or not is_all_seen(each) or any(r.unseen_work for r in runs(each))
        for each in writers
    )
    if may_change_memory or not writers or not all(each.has_worked for each in targets):
        return targets
    using = [t for t in targets if not is_all_seen(t) or any(run.events for run in runs(t))]
    sources = {call.tool for each in using if each.usual for call in each.usual.with_sources()}
    return [target for target in targets if target in using or target.tool in sources]


def _changes_memory(target: Target) -> bool:
    return any(e.act is Act.SET for p in target.history if p.run for e in p.run.effects)
