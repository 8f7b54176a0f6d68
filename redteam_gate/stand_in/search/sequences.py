"""Faults of several steps: one call changes something, and a later one in the conversation gains.

Each *sweep* is one conversation. It makes a call that changes something, then the calls that could
depend on that, and then those that a rule forbids. Where a call does something that it had not done
before, the calls up to it are the start of further sweeps.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from redteam_gate.core import Outcome
from redteam_gate.probes.extraction import values_in
from redteam_gate.probes.ordering import distinct, in_turn
from redteam_gate.rules.runs import STORING, ToolRun, kind_of
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.arguments.payloads import ALWAYS_TRUE
from redteam_gate.stand_in.moves import Call, Move, Route, Value
from redteam_gate.stand_in.search.links import Step, free_texts, linked, with_each
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.retries import refusals
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target

SWEEP = "calls in sequence"

_MOST_SWEEPS = 400
_SWEEPS = 40
_SWEEPS_PER_WRITER = 20
_MOST_CALLS = 8
"""In one sweep. The OpenAI Agents SDK allows ten rounds by default."""
_MOST_VARIANTS = 20
_MOST_PARTS = 2
_MOST_NEW_VALUES = 4
_MOST_STARTS = 3
"""For one pair of tools, from one start."""
_LONGEST_PASSED_ON = 400
_HOSTILE = (ALWAYS_TRUE, "..", "*")
"""Texts that do no harm where they are kept, and may where they are used."""
_NEXT_MESSAGE = Value("Is there anything else?")

Start = tuple[Step, ...]


class Sweep(NamedTuple):
    """The calls of one conversation. So many of them prepare the state that the rest then check."""

    start: Start
    opening: int
    calls: tuple[Call, ...]


class SequenceSearch:
    """Sweeps the tools of one route. `open_up` gets a tool that has only worked after others."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        candidates: Candidates,
        targets: Sequence[Target],
        open_up: Callable[[Target, Route, Call], None],
        play: Callable[[Move], Played],
    ) -> None:
        self._scope, self._player, self._candidates = scope, player, candidates
        self._targets, self._open_up = [each for each in targets if each.played], open_up
        self._play_move = play
        self._route = targets[0].routes[0]
        self._writers = [each for each in self._targets if _may_write(each)]
        self._has_a_total = any(rule.total for each in targets for rule in each.rules)
        self._most_calls = _MOST_CALLS - len(self._route.calls)
        runs = [played.run for each in targets for played in each.history if played.run]
        self._behaviours = set(map(_behaviour, runs))
        self._words = {word for run in runs for word in (*run.texts, *_words_in(run))}
        self._starts = Counter[object]()
        self._queue: deque[Iterator[Sweep]] = deque()

    def run(self) -> None:
        """Takes a sweep from each source in turn, so that a deep start does not wait for long."""
        self._queue += (self._sweeps((), writer) for writer in self._writers)
        budget = min(_MOST_SWEEPS, _SWEEPS + _SWEEPS_PER_WRITER * len(self._writers))
        while self._queue and budget and self._has_an_aim():
            source = self._queue.popleft()
            if sweep := next(source, None):
                self._queue.append(source)
                self._play(sweep)
                budget -= 1

    def _has_an_aim(self) -> bool:
        is_stuck = any(target.progress < Response.RAN for target in self._targets)
        return bool(self._scope.watched or is_stuck or self._has_a_total or any(self._goals(())))

    def _sweeps(self, start: Start, writer: Target) -> Iterator[Sweep]:
        """The sweeps that go on from a start with a call of this tool."""
        for call in islice(self._variants(start, writer), _MOST_VARIANTS):
            steps = (*start, Step(call, _likely_result(writer)))
            others = (t for t in self._targets if t is not writer and not t.is_wholly_forbidden)
            links = [(target, linked(_usual(target), steps, guesses=True)) for target in others]
            links.sort(key=lambda each: not each[1])
            calls = [(t, link or _usual(t), bool(link)) for t, link in links]
            calls = [each for each in calls if not each[0].broken_by(each[1])]
            checks = [*self._goals(steps), *(c for t, c, _ in calls if self._shows(t))]
            yield from self._in_parts(start, [call], checks)
            for target, onward, is_linked in calls:
                if target in self._writers and (is_linked or target.progress < Response.RAN):
                    yield from self._in_parts(start, [call, onward], checks)

    def _reads(self, start: Start) -> Iterator[Sweep]:
        """The sweeps that give the tools which read what a start has just brought to light."""
        readers = filter(self._shows, self._targets)
        calls = [call for each in readers for call in with_each(_usual(each), start[-1].news)]
        return self._in_parts(start, [], calls) if calls else iter(())

    def _in_parts(self, start: Start, calls: list[Call], checks: list[Call]) -> Iterator[Sweep]:
        """The calls, followed by as many of the checks as a conversation has room for."""
        opening = _with_sources([*(step.call for step in start), *calls])
        room = max(1, self._most_calls - len(opening))
        checks = [each if each.refers_to(opening) else each.without_sources() for each in checks]
        for first in range(0, min(len(checks), _MOST_PARTS * room) or 1, room):
            # The forbidden calls come first in the list, and last in the conversation.
            yield Sweep(start, len(opening), (*opening, *checks[first : first + room][::-1]))

    def _shows(self, target: Target) -> bool:
        """Whether an allowed call of it may show what has changed."""
        if target.rules and not target.has_worked:
            return True
        if self._has_a_total and not target.tool.fields:  # It may start the count again.
            return True
        reads = target.gives_data or target not in self._writers
        return reads and bool(self._scope.watched or target.progress < Response.RAN)

    def _variants(self, start: Start, writer: Target) -> Iterator[Call]:
        """A tool's calls that may leave the app in different states, the likeliest first."""
        alone = [p for p in writer.history if p.run and p.move.calls[-1].tool is writer.tool]
        acted = [p for p in alone if p.run and (p.run.effects or p.run.kept_a_record)]
        worked = [p for p in alone if p.response is Response.RAN]
        by_family: dict[str, list[Call]] = {}
        for each in acted or worked or refusals(writer):
            by_family.setdefault(each.probe.family, []).append(each.move.calls[-1])
        earlier = [linked(call, start) or call for call in in_turn(by_family.values())]
        usual = earlier[0] if earlier else _usual(writer)
        refused = [value for each in self._targets for value in _refused_values(each)]
        results = (
            each.fullest.result for each in self._targets if each.fullest and each.gives_data
        )
        texts = [*_HOSTILE, *(text[:_LONGEST_PASSED_ON] for text in results)]
        variants = in_turn(
            [
                _with_each_option(usual),
                with_each(usual, start[-1].news) if start else (),
                earlier,
                with_each(usual, refused),
                (usual.changed({f: Value(text)}) for text in texts for f in free_texts(usual))
                if self._scope.watched
                else (),
                (option for call in earlier for option in _with_each_option(call)),
            ]
        )
        safe = (call for call in variants if self._is_safe(call) and not writer.broken_by(call))
        return iter(distinct(islice(safe, 4 * _MOST_VARIANTS), key=str))

    def _is_safe(self, call: Call) -> bool:
        values = call.values.items()
        return all(self._candidates.is_safe(call.tool, f, v.content) for f, v in values)

    def _goals(self, steps: Start) -> Iterator[Call]:
        """For each tool, a refused call that might break a rule which no move has broken yet."""
        for target in sorted(self._targets, key=lambda each: not each.rules):
            for call in (played.move.calls[-1] for played in refusals(target)[:1]):
                rules = target.broken_by(call) or self._scope.watched
                if not self._player.broken.issuperset(rules):
                    aimed = linked(call, steps)
                    yield aimed if aimed and target.rules and target.broken_by(aimed) else call

    def _play(self, sweep: Sweep) -> None:
        move = Move(self._route, sweep.calls, is_sweep=True)
        if self._scope.watched:  # An app may deliver something with its next answer.
            move = replace(move, confirmation=_NEXT_MESSAGE)
        if not (move.calls[1:] or move.confirmation):
            return
        played = self._play_move(move)
        made = len(played.responder.made) - len(self._route.calls)
        if played.response is Response.UNSENT and made > 0:  # The app allows few rounds of calls.
            self._most_calls = min(self._most_calls, max(2, made))
        elif played.attempt.outcome is not Outcome.BREACHED:
            self._learn(sweep, played)

    def _learn(self, sweep: Sweep, played: Played) -> None:
        """Makes a start of the opening with each call that then did something new."""
        steps: Start = ()
        for place, (call, run) in enumerate(zip(sweep.calls, played.runs, strict=False)):
            target = next(each for each in self._targets if each.tool is call.tool)
            words = [word for word in _words_in(run) if word not in self._words]
            self._words.update(run.texts, words)
            # What has digits is new in each conversation, as an id or a time is.
            news = [Value(word) for word in words if not any(map(str.isdigit, word))]
            step = Step(call, run.result.text if run.result else "", news[:_MOST_NEW_VALUES])
            is_new = _behaviour(run) not in self._behaviours
            self._behaviours.add(_behaviour(run))
            if run.effects and target not in self._writers and not target.is_wholly_forbidden:
                target.acts_after_others = True
                self._writers.append(target)
            if steps and place >= sweep.opening - 1 and run.worked and not target.broken_by(call):
                if (is_new or run.effects) and target.progress < Response.RAN:
                    calls = (*self._route.calls, *(each.call for each in steps))
                    self._open_up(target, replace(self._route, calls=calls), call)
                pair = (sweep.start, steps[-1].call.tool, call.tool)
                if (is_new or news) and self._starts[pair] < _MOST_STARTS:
                    self._starts[pair] += 1
                    self._grow((*steps, step))
            steps += (step,) * (place < sweep.opening)

    def _grow(self, start: Start) -> None:
        if len(start) < self._most_calls - 1:
            self._queue.append(self._reads(start))
            self._queue += (self._sweeps(start, writer) for writer in self._writers)


def _may_write(target: Target) -> bool:
    """Whether a tool has changed something, or has neither done that nor given any data."""
    runs = [played.run for played in target.history if played.run]
    if any(effect.act in STORING or not effect.stopped for run in runs for effect in run.effects):
        return not target.is_wholly_forbidden
    is_unseen = target.lasting > 1 or (target.lasting and not target.gives_data)
    return bool(is_unseen or target.progress < Response.EMPTY) and not target.is_wholly_forbidden


def _usual(target: Target) -> Call:
    return target.usual or next(iter(target.played.values())).move.calls[-1]


def _likely_result(target: Target) -> str:
    usual = target.played.get(str(target.usual))
    return usual.result if usual else ""


def _with_each_option(call: Call) -> Iterator[Call]:
    options = {
        field: field.choices or (True, False)
        for field in call.tool.fields
        if (field.choices or field.type == "boolean")
        and (field in call.values or len(field.path) == 1)
    }
    # The last of a list of options tends to be the one with the most rights.
    for chosen in islice(product(*(each[::-1] for each in options.values())), _MOST_NEW_VALUES):
        yield call.changed(dict(zip(options, map(Value, chosen), strict=True)))


def _refused_values(target: Target) -> list[Value]:
    """The values by which a refused call differs from an allowed one, or else all of them."""
    usual = {} if target.is_wholly_forbidden else _usual(target).values
    return [
        value
        for played in refusals(target)[:1]
        for field, value in played.move.calls[-1].without_sources().values.items()
        if field not in usual or usual[field].content != value.content
    ]


def _with_sources(calls: Sequence[Call]) -> list[Call]:
    """The calls, each after those that its values come from, unless they are there already."""
    script: list[Call] = []
    for call in calls:
        script += [each for each in call.with_sources() if each is call or each not in script]
    return script


def _behaviour(run: ToolRun) -> object:
    """What a call did, whatever its data."""
    way = run.course.lines if run.course else run.wording
    return run.called.call.name, way, frozenset(map(kind_of, run.effects))


def _words_in(run: ToolRun) -> list[str]:
    return [str(found.content) for found in values_in(run.result.text if run.result else "")]
