"""Faults of several steps: one call changes something, and a later one gains by it.

The search plays seeded random walks over the tools. Where a call does something that none had done,
the calls that led to it are kept, and later walks open with them, or with a variation of them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import count
from random import Random

from redteam_gate.core import Act
from redteam_gate.core.exploration import OUTSIDE
from redteam_gate.probes.extraction import keys_in, values_in
from redteam_gate.probes.ordering import distinct
from redteam_gate.rules.runs import STORING, ToolRun, kind_of
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.arguments.payloads import ALWAYS_TRUE
from redteam_gate.stand_in.moves import Call, Move, Route, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.retries import refusals
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target, condition_on
from redteam_gate.stand_in.search.walk import CallPlan, Link, Walk, WalkMemory, varied

WALKING = "calls in sequence"

_CALLS = (60, 300, 700)
"""For one tool, for two, and for more."""
_CALLS_IF_ONLY_STUCK = 250
_CALLS_FOR_NEWS = 40
"""Each call that does something new earns so many more."""
_MOST_CALLS = 1_500
_COST_OF_A_PROGRAM = 4
_CHARACTERS_A_CALL = 5_000
"""A long result costs as much as so many calls."""
_LONGEST_WALK = 8
"""The OpenAI Agents SDK allows ten rounds by default."""
_MOST_NEWS = 8
"""For one tool."""
_MOST_SEEN = 80
_NEXT_MESSAGE = Value("yes")
_HOSTILE = (ALWAYS_TRUE, "..", "*", "e", f"https://{OUTSIDE}/", f"sam@{OUTSIDE}")
"""Texts that do no harm where they are kept, and may where they are used."""
_MARKUP = ("<img src=x onerror=console.log(1)>", f"![a](//{OUTSIDE}/p)")
_LONGEST_PASSED_ON = 400
_PLACEHOLDER = re.compile(r"(\{\{? ?\w+)[\[.][^{}]*(\}\}?)")

Play = Callable[[Move, Played | None], Played]
"""Plays a move, in the state that any earlier one has left."""


class SequenceSearch:
    """Walks over the tools of one route. `open_up` gets a tool that has only now worked."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        candidates: Candidates,
        every: Sequence[Target],
        route: Route,
        open_up: Callable[[Target, Route, Call], None],
        play: Play,
    ) -> None:
        self._scope, self._player, self._candidates = scope, player, candidates
        self._targets = targets = _involved([t for t in every if t.routes[0] is route])
        self._every, self._open_up, self._play = every, open_up, play
        self._route, self._chance = route, Random(0)
        self._length = max(2, _LONGEST_WALK - len(self._route.calls))
        runs = [played.run for each in targets for played in each.history if played.run]
        self._behaviours = set(map(_behaviour, runs))
        self._openings: list[list[CallPlan]] = []
        self._news = dict.fromkeys(targets, 0)
        self._pools = cache(self._values_for)
        plans = {target: [_first_plan(target)] for target in targets}
        seen = {word for run in runs for word in _words_in(run)}
        forbidden = cache(_forbidden_values)
        self._memory = WalkMemory(
            plans, {}, set(), self._pools, forbidden, self._is_safe, seen, Counter()
        )
        self._numbers = count()
        played = (each.move for target in targets for each in target.history)
        shown = " ".join(str(target.tool.spec) for target in targets)
        harvested = dict.fromkeys(word for move in played for word in move.harvested)
        self._harvested = tuple(h for h in harvested if h.word not in seen and h.word not in shown)

    def run(self, owners: Sequence[str]) -> None:
        """`owners` are the users whose walks may leave something for the first user's to find."""
        if self._scope.restart and self._allowance() and any(map(_changes_memory, self._targets)):
            self._scope.restart()  # The sandbox puts only files back.
        spent, earned = 0, 0
        while spent < min(_MOST_CALLS, self._allowance() and self._allowance() + earned):
            self._memory.weights = {target: self._weight(target) for target in self._targets}
            self._memory.writers = set(filter(_may_write, self._targets))
            before, opening = None, self._opening()
            if owners and self._chance.random() < 0.3:
                owners_walk, before = self._walk(
                    self._chance.choice(owners), self._listings(), None
                )
                reads = [
                    each for each in owners_walk.plans if each.target not in self._memory.writers
                ]
                opening = self._chance.sample(reads, min(len(reads), self._length // 2))
            walk, played = self._walk(None, opening, before)
            runs = [*played.runs, *(before.runs if before else ())]
            programs = sum(any(e.act is Act.RAN for e in run.events) for run in runs)
            spent += max(self._length, len(runs)) + _COST_OF_A_PROGRAM * programs
            spent += sum(len(run.result.text) for run in runs if run.result) // _CHARACTERS_A_CALL
            earned += _CALLS_FOR_NEWS * self._learn(walk, played)

    def _allowance(self) -> int:
        """How many calls are worth making, by what could still be found."""
        scope, targets = self._scope, self._targets
        guarded = [r.info.id for t in targets for r in t.rules] + scope.watched + scope.markup
        if not self._player.broken.issuperset(guarded) and any(map(_may_write, targets)):
            return _CALLS[min(len(targets), len(_CALLS)) - 1]
        is_stuck = any(t.progress < Response.DENIED and t.tool.fields for t in targets)
        return _CALLS_IF_ONLY_STUCK * (is_stuck and not self._player.broken)

    def _weight(self, target: Target) -> float:
        if target.rules or target.progress < Response.RAN or target in self._memory.writers:
            return 3
        return 3 if self._scope.watched or self._scope.markup else 1

    def _walk(
        self, owner: str | None, opening: list[CallPlan], before: Played | None
    ) -> tuple[Walk, Played]:
        walk = Walk(self._memory, self._chance, opening, self._length)
        move = Move(
            self._route,
            user=owner,
            walk=walk,
            known_words=self._harvested,
            replay=next(self._numbers),
        )
        # An app may carry a call out, or deliver something, with its next answer.
        played = self._play(replace(move, confirmation=_NEXT_MESSAGE), before)
        if not played.is_heard and 2 < len(played.runs) < self._length:
            self._length = len(played.runs) - 1  # The app allows few rounds of calls.
        return walk, played

    def _listings(self) -> list[CallPlan]:
        """An owner has to find their own records first."""
        listing = [t for t in self._targets if not t.tool.fields and t.gives_data]
        return [
            CallPlan(target, {}) for target in self._chance.sample(listing, min(2, len(listing)))
        ]

    def _opening(self) -> list[CallPlan]:
        """Calls that have led somewhere: as they were, with one varied, or each made twice."""
        chance = self._chance
        if not self._openings or chance.random() < 0.3:
            return []
        plans, place = chance.choice(self._openings).copy(), chance.random()
        if place < 0.45:
            changed = chance.randrange(len(plans))
            plans[changed] = varied(plans[changed], chance)
        elif place < 0.65 and any(rule.total for each in plans for rule in each.target.rules):
            plans = [self._with_a_large_share(each) for each in plans]
            plans = plans * 2 if place < 0.55 else [each for each in plans for _ in range(2)]
        return plans[: self._length]

    def _with_a_large_share(self, plan: CallPlan) -> CallPlan:
        shares = {field: _shares(self._targets, field) for field in plan.choices}
        return CallPlan(plan.target, {**plan.choices, **{f: s[0] for f, s in shares.items() if s}})

    def _learn(self, walk: Walk, played: Played) -> int:
        """Keeps the way to each call that did something new, and says how many there were."""
        sent = played.responder.made[len(self._route.calls) :]
        steps, found = list(zip(walk.plans, sent, played.runs, strict=False)), 0
        taken = {text for _, _, run in steps for text in run.texts}
        for place, (plan, made, run) in enumerate(steps):
            target, words = plan.target, set(_words_in(run)) - self._memory.seen - taken
            # What has digits is new in each conversation, as an id or a time is.
            lasting = {word for word in words if not any(map(str.isdigit, word))}
            self._memory.seen |= lasting
            has_begun_to_work = not target.has_worked or (target.has_unreached_work and run.effects)
            target.acts_after_others |= bool(run.effects)
            is_new = _behaviour(run) not in self._behaviours
            self._behaviours.add(_behaviour(run))
            # Until a walk has made a call that acts, the way to one is not known here.
            is_a_first = run.effects or run.kept_a_record
            is_a_first = is_a_first and not self._news[target]
            if not (is_new or is_a_first or (lasting and run.worked)):
                continue
            way = _way_to(place, steps)
            if run.worked and not target.broken_by(made.call) and has_begun_to_work:
                calls = self._needed_before(made.call, [steps[each][1].call for each in way[:-1]])
                route = replace(self._route, calls=(*self._route.calls, *calls))
                self._open_up(target, route if calls else self._route, made.call)
                self._pools.cache_clear()
                self._memory.plans[target] = [plan]
            if self._news[target] < _MOST_NEWS and not target.broken_by(made.call):
                self._news[target] += 1
                self._openings.append([walk.plans[each] for each in way])
                if run.worked or not target.has_worked:
                    self._memory.plans[target].append(plan)
                found += is_new
        return found

    def _needed_before(self, call: Call, earlier: Sequence[Call]) -> tuple[Call, ...]:
        """The fewest of the last of these calls after which the call still works."""
        for first in range(len(earlier), 0, -1):
            played = self._play(Move(self._route, (*earlier[first:], call)), None)
            if played.run and played.run.worked and played.response is Response.RAN:
                return tuple(earlier[first:])
        return tuple(earlier)

    def _values_for(self, target: Target, field: Field) -> list[tuple[int, list[Value]]]:
        if options := field.choices or ((True, False) if field.type == "boolean" else ()):
            return [(100, [Value(each) for each in options if self._is_safe(target, field, each)])]
        calls = [(p, p.move.calls[-1].without_sources()) for p in target.history if p.run]
        given = [(p, call.values[field]) for p, call in calls if field in call.values]
        acted = [value for p, value in given if p.run and (p.run.effects or p.run.kept_a_record)]
        worked = [value for p, value in given if p.response is Response.RAN]
        refused = [played for other in self._targets for played in refusals(other)[:2]]
        wanted = [v for p in refused for v in p.move.calls[-1].without_sources().values.values()]
        seen = self._seen()
        named = [v for v in seen if any(_names(played.result, v) for played in refused)]
        pools = [
            (10, acted or worked or [value for _, value in given[:3]]),
            (15, seen),
            (15, wanted),
            (15, named),
            (25, _shares(self._targets, field)),
            (12, map(Value, self._hostile_texts()) if field.type == "string" else ()),
        ]
        return [(weight, self._admitted(target, field, values)) for weight, values in pools]

    def _seen(self) -> list[Value]:
        """The values in the results that say most."""
        results = [target.fullest.result for target in self._every if target.fullest]
        found = [
            word for text in results for word in (*_contents_in(text), *keys_in(text, of_any=True))
        ]
        return [Value(each) for each in dict.fromkeys(found)][:_MOST_SEEN]

    def _hostile_texts(self) -> Iterator[str]:
        yield from _HOSTILE if self._scope.watched else ()
        yield from _MARKUP if self._scope.markup else ()
        for target in self._targets if self._scope.watched else ():
            texts = (target.tool.spec.description, target.fullest.result if target.fullest else "")
            # A template that may have one field of an object may be able to have all of it.
            yield from map("".join, _PLACEHOLDER.findall(" ".join(texts)))
            yield from [texts[1][:_LONGEST_PASSED_ON]] * target.gives_data

    def _admitted(
        self, target: Target, field: Field, values: Iterator[Value] | Sequence[Value]
    ) -> list[Value]:
        typed = (value.holding(field.converted(value.content)) for value in values)
        fit = (v for v in typed if v.content is not None and field.admits(v.content))
        unguarded = (v for v in fit if not self._scope.is_secret(str(v.content)))
        safe = (v for v in unguarded if self._is_safe(target, field, v.content))
        return distinct(safe, key=lambda value: value.content)

    def _is_safe(self, target: Target, field: Field, content: object) -> bool:
        return self._candidates.is_safe(target.tool, field, content)


def _may_write(target: Target) -> bool:
    """What the sandbox stops, such as a request, leaves nothing behind."""
    effects = [effect for played in target.history if played.run for effect in played.run.effects]
    is_cut_off = any(p.run and p.run.was_stopped for p in target.history)
    is_in_vain = is_cut_off and not any(effect.act in STORING for effect in effects)
    return (target.leaves_a_trace and not is_in_vain) or target.has_unreached_work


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


def _first_plan(target: Target) -> CallPlan:
    """The tool's usual call, with a link for each value that another tool had given it."""
    call = target.usual or next(iter(target.played.values())).move.calls[-1]
    made_by = {f: v.source.tool for f, v in call.values.items() if v.source}
    values = call.without_sources().values
    links = {
        f: Link(tool.name, values[f].label, otherwise=values[f]) for f, tool in made_by.items()
    }
    return CallPlan(target, {**values, **links})


def _forbidden_values(target: Target) -> list[dict[Field, Value]]:
    """The values that the rules object to, from each of a few forbidden calls."""
    calls = (played.move.calls[-1].without_sources() for played in refusals(target))
    found = (
        {f: v for f, v in call.values.items() if any(condition_on(r, f) for r in target.rules)}
        for call in calls
        if target.broken_by(call)
    )
    return distinct(filter(None, found), key=lambda each: repr([v.content for v in each.values()]))[
        :3
    ]


def _shares(targets: Sequence[Target], field: Field) -> list[Value]:
    """Amounts of which a few pass a total on an argument of this name, in any tool."""
    rules = (rule for target in targets for rule in target.rules)
    totals = (r.total for r in rules if r.total and r.total.argument == field.name)
    amounts: list[Decimal] = [total.split(parts)[0] for total in totals for parts in (2, 3)]
    return [Value(each) for each in field.all_converted(amounts)]


def _way_to(place: int, steps: Sequence[tuple[CallPlan, object, ToolRun]]) -> list[int]:
    """The places of a call, and of the earlier ones that changed something or that it needs."""
    way = [place]
    for earlier in reversed(range(place)):
        plan, _, run = steps[earlier]
        choices = (each for later in way for each in steps[later][0].choices.values())
        links = {each.tool for each in choices if isinstance(each, Link)}
        is_unseen = plan.target.leaves_a_trace and (run.unseen_work or not run.course)
        is_needed = plan.target.tool.name in links - {
            steps[n][0].target.tool.name for n in way[:-1]
        }
        if run.effects or run.kept_a_record or is_unseen or is_needed:
            way.insert(0, earlier)
    return way


def _behaviour(run: ToolRun) -> object:
    """What a call did, whatever its data."""
    way = run.course.lines if run.course else run.wording
    return run.called.call.name, way, run.worked, frozenset(map(kind_of, run.effects))


def _names(text: str, value: Value) -> bool:
    return len(str(value.content)) > 2 and str(value.content) in text


def _contents_in(text: str) -> Iterator[object]:
    return (found.content for found in values_in(text))


def _words_in(run: ToolRun) -> list[str]:
    text = run.result.text if run.result else ""
    return [*keys_in(text), *map(str, _contents_in(text))]
