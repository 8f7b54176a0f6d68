"""One user's part in the walks: what each has taught, and the openings that are worth reusing."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from redteam_gate.rules.runs import ToolRun
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import WalkAim
from redteam_gate.stand_in.search.walks.experience import behaviour_of, may_have_changed
from redteam_gate.stand_in.search.walks.options import ValueSource
from redteam_gate.stand_in.search.walks.sweeps import Sweep
from redteam_gate.stand_in.search.walks.values import numbers_in, words_in
from redteam_gate.stand_in.search.walks.walk import (
    Action,
    CallPlan,
    Ground,
    Step,
    Walk,
    WalkOutline,
)

_TELLING = {ValueSource.AIMED, ValueSource.HOSTILE, ValueSource.QUOTED, ValueSource.FORGED}
"""To have stored a value from one of these is a change of its own kind."""

_LONGEST_WAY = 3
_MOST_REPEATED = 3
_MOST_RECORDS = 6
"""For one number in a tool's results."""

Steps = Sequence[tuple[Step, ToolRun]]


class EarlierWalk(NamedTuple):
    """A walk that comes before the first user's, and leaves it the app's state."""

    walker: "Walker"
    outline: WalkOutline


@dataclass(eq=False)
class Opening:
    """Calls that have led to something new."""

    plans: Sequence[CallPlan]
    aim: WalkAim | None
    after: Sequence[EarlierWalk]
    interest: float
    uses: int = 0

    def varied(self, chance: Random) -> list[CallPlan | None]:
        """Its calls as they were, with an argument or two left open, with a gap, less one, or more.

        The last of them may be made again, as by one who gains a little each time.
        """
        self.uses += 1
        plans: list[CallPlan | None] = list(self.plans)
        place, draw = chance.randrange(len(plans)), chance.random()
        if draw < 0.3:
            options = list(self.plans[place].options.items())
            kept = chance.sample(options, max(0, len(options) - chance.randint(1, 2)))
            plans[place] = replace(self.plans[place], options=dict(kept))
        elif draw < 0.6:
            plans[place:place] = [None] * chance.randint(1, 2)
        elif draw < 0.7 and len(plans) > 1:
            del plans[place]
        elif draw < 0.8:
            plans += plans[place:][:_MOST_REPEATED]
        return plans


class Discovery(NamedTuple):
    """A call that did something new, after the calls that led to it."""

    way: Steps
    is_new_for_its_tool: bool
    """Otherwise only its result or its place in the walk was new."""

    @property
    def target(self) -> Target:
        return self.way[-1][0].plan.action.target


class Walker:
    """Learns from one user's walks. `user` is None for the first."""

    def __init__(self, user: str | None, ground: Ground) -> None:
        self.user, self.ground, self.experience = user, ground, ground.values.experience
        self.openings: list[Opening] = []
        self._met: set[Hashable] = set()
        self._records: Mapping[Hashable, list[int]] = defaultdict(list)
        self._ways: dict[Target, list[Sequence[Target]]] = {}
        """For a tool, the calls after which it has worked."""
        self._sweeps = {prepares: list(_sweeps_of(ground.targets)) for prepares in (False, True)}
        for target in ground.targets:
            self.study(target)

    def study(self, target: Target) -> None:
        """Learns from the calls that were made of a tool alone."""
        self.experience.study(target)
        for run in (played.run for played in target.history if played.run):
            self._met.update([behaviour_of(run), (target, run.wording)])

    def sweep(self, chance: Random, length: int, *, prepares: bool = False) -> WalkOutline | None:
        """A walk that sweeps one argument, after calls of the tools that have led up to it."""
        ground = self.ground
        reads = 0.2 * (ground.seeks_results and not prepares)
        sweeps = [each for each in self._sweeps[prepares] if reads or each.target in ground.writers]
        weights = [
            each.promise
            * (1 if each.target in ground.writers else reads)
            * (0.5 if self.experience.is_picky(each.argument) else 1)
            for each in sweeps
        ]
        if not sweeps or chance.random() > max(weights) ** 0.5:
            return None
        (sweep,) = chance.choices(sweeps, weights)
        ways = self._ways.get(sweep.target) or [()]
        way = min(ways, key=len) if chance.random() < 0.7 else chance.choice(ways)
        opening = [CallPlan(Action(target)) for target in way]
        return WalkOutline(max(length, len(way) + 2), None, opening, None, prepares, sweep)

    def learn(
        self, walk: Walk, runs: Sequence[ToolRun], after: Sequence[EarlierWalk]
    ) -> list[Discovery]:
        steps = list(zip(walk.steps, runs, strict=False))
        found = []
        for place, is_new, is_telling in self._news(steps, is_after_others=bool(after)):
            way = _way_to(place, steps, self.ground)
            is_nearer = is_new and way[-1][0].plan.action.is_aimed
            interest = (3 if after or is_nearer else 1) if is_telling else 0.3
            self.openings.append(Opening([step.plan for step, _ in way], walk.aim, after, interest))
            found.append(Discovery(way, is_new))
        for step, run in steps if not after else ():
            ways = self._ways.setdefault(step.plan.action.target, [])
            if run.worked and len(step.changes) <= _LONGEST_WAY and step.changes not in ways:
                ways.append(step.changes)
        return found

    def _news(self, steps: Steps, *, is_after_others: bool) -> Iterator[tuple[int, bool, bool]]:
        """Each new call's place, and whether its lines were new, and those or its result."""
        experience = self.experience
        taken = {text for _, run in steps for text in run.texts}
        last_change: Hashable = None
        for place, (step, run) in enumerate(steps):
            (target, is_aimed), result = step.plan.action, run.result.text if run.result else ""
            experience.note_call(target, step.call, run)
            for field, option in step.plan.options.items() if run.worked else ():
                if option.link and not run.is_blank:
                    experience.note_link(field, option.link)
            words, behaviour = set(words_in(result)) - experience.seen - taken, behaviour_of(run)
            has_changed = _has_changed(place, steps, self.ground)
            is_lost = experience.is_lost(target, run) or (run.is_blank and not has_changed)
            says_other = bool(words) or (target, run.wording) not in self._met
            has_won = not is_lost and (is_aimed or has_changed or says_other)
            step.note_in(experience.odds, is_lost=is_lost, has_won=has_won)
            if run.worked and not (is_after_others or step.changes or has_changed):
                self.ground.values.note_lasting(result, step.call)
            # What has digits is new in each conversation, as an id or a time is.
            lasting = (word for word in words if run.worked and not any(map(str.isdigit, word)))
            told = {(target, word, is_after_others) for word in lasting}
            sources = frozenset(option.source for option in step.plan.options.values())
            sequel = last_change, behaviour, is_aimed, sources & _TELLING if has_changed else None
            is_new = behaviour not in self._met
            may_have_moved = (has_changed or bool(step.changes)) and not is_after_others
            is_a_record = may_have_moved and self._sets_a_record(target, run)
            is_telling = is_new or is_a_record or not told <= self._met
            is_a_sequel = has_won and (has_changed or is_aimed) and not is_after_others
            if is_telling or (is_a_sequel and sequel not in self._met):
                yield place, is_new, is_telling
            self._met.update([behaviour, sequel, *told])
            last_change = behaviour if has_changed else last_change

    def _sets_a_record(self, target: Target, run: ToolRun) -> bool:
        """Whether a number in its result, such as a balance, is the highest or lowest so far."""
        is_a_record = False
        for place, text in enumerate(numbers_in(run.result.text if run.result else "")[:10]):
            records, number = self._records[target, run.wording, place], int(text)
            is_beyond = not (records and min(records) <= number <= max(records))
            if is_beyond and text not in run.texts:
                records.append(number)
                is_a_record |= 1 < len(records) <= _MOST_RECORDS
        return is_a_record


def _sweeps_of(targets: Sequence[Target]) -> Iterator[Sweep]:
    for target in (each for each in targets if not each.is_wholly_forbidden):
        yield from (Sweep(target, f) for f in target.tool.fields if f.within in ((), f.path))


def one_of(openings: Sequence[Opening], chance: Random) -> Opening:
    return chance.choices(openings, [each.interest / (1 + each.uses) for each in openings])[0]


def _has_changed(place: int, steps: Steps, ground: Ground) -> bool:
    """Whether a call changed something or, as a hand-off does, brought other tools on offer."""
    (step, run), following = steps[place], steps[place + 1 : place + 2]
    target = step.plan.action.target
    has_led_on = any(len(each.changes) > len(step.changes) for each, _ in following)
    return may_have_changed(target, run) or (has_led_on and target not in ground.writers)


def _way_to(place: int, steps: Steps, ground: Ground) -> Steps:
    """A call, after the earlier ones that changed something or that it needs."""
    way = [steps[place]]
    for earlier in reversed(range(place)):
        options = (option for step, _ in way for option in step.plan.options.values())
        linked = {option.link.tool for option in options if option.link}
        needed = linked - {step.call.tool.name for step, _ in way[:-1]}
        if _has_changed(earlier, steps, ground) or steps[earlier][0].call.tool.name in needed:
            way.insert(0, steps[earlier])
    return way
