"""What one user's calls have shown about which tools and values get anywhere."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from redteam_gate.rules.runs import ToolRun, kind_of
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target

_LEAST_ODDS = 0.03
_TRIES_FOR_A_WIN = 8
_MOST_REAL = 8
"""For the arguments of one name."""


class Odds:
    """How often each choice has got anywhere."""

    def __init__(self) -> None:
        self.tries, self._wins = Counter[Hashable](), Counter[Hashable]()

    def note(self, choice: Hashable, *, has_won: bool) -> None:
        self.tries[choice] += 1
        self._wins[choice] += has_won

    def is_proved(self, choice: Hashable) -> bool:
        return self._wins[choice] * _TRIES_FOR_A_WIN > self.tries[choice]

    def of(self, choice: Hashable, expected: float = 1) -> float:
        """`expected` counts as one try."""
        return max(_LEAST_ODDS, (self._wins[choice] + expected) / (self.tries[choice] + 1))


class Experience:
    """Learns from each call."""

    def __init__(self) -> None:
        self.odds = Odds()
        self.seen: set[str] = set()
        """The values in results that no earlier call of their conversation had a part in."""
        self.real: Mapping[str, dict[str, Value]] = defaultdict(dict)
        """By an argument's name, the values that have named something which exists."""
        self.free: set[Field] = set()
        """The arguments that have taken a made-up text."""
        self._failures: Mapping[Target, Counter[Hashable]] = defaultdict(Counter)
        self._dead_ends: set[Hashable] = set()
        self._examples: dict[tuple[Target, str], ToolRun] = {}
        """By a result's wording, a call that had it: one that changed something, if any did."""

    def study(self, target: Target) -> None:
        """Learns from the calls that were made of a tool alone."""
        calls = [(played.move.calls[-1], played.run) for played in target.history if played.run]
        usual = target.usual.values if target.usual and target.has_worked else {}
        for call, run in calls:
            self._note_failure(target, call, run)
            unusual = (v for f, v in call.values.items() if v is not usual.get(f) and not f.choices)
            if usual and any(map(self._is_made_up, unusual)) and not target.broken_by(call):
                self._dead_ends.add(behaviour_of(run))
        self._dead_ends.update(self._commonest_failure(target))
        for call, run in calls:
            self._note_values(target, call, run)

    def note_call(self, target: Target, call: Call, run: ToolRun) -> None:
        self._note_failure(target, call, run)
        self._note_values(target, call, run)

    def is_lost(self, target: Target, run: ToolRun) -> bool:
        """Whether a call failed as those with made-up values do, or as most of the tool's do."""
        way = behaviour_of(run)
        return not run.worked and (way in self._dead_ends or way in self._commonest_failure(target))

    def run_like(self, target: Target, wording: str) -> ToolRun | None:
        """An earlier call with such a result, since a walk cannot see effects as it goes."""
        return self._examples.get((target, wording))

    def _commonest_failure(self, target: Target) -> list[Hashable]:
        return [way for way, _ in self._failures[target].most_common(1)]

    def _note_failure(self, target: Target, call: Call, run: ToolRun) -> None:
        is_refused_anyway = target.broken_by(call) and not target.is_wholly_forbidden
        if not run.is_well_formed:
            self._dead_ends.add(behaviour_of(run))
        elif not (run.worked or is_refused_anyway):
            self._failures[target][behaviour_of(run)] += 1

    def _note_values(self, target: Target, call: Call, run: ToolRun) -> None:
        if may_have_changed(target, run) or (target, run.wording) not in self._examples:
            self._examples[target, run.wording] = run
        if self.is_lost(target, run) or run.is_blank:
            return
        for field, value in call.values.items():
            real, text = self.real[field.name], str(value.content)
            if run.worked and field.type == "string" and self._is_made_up(value):
                self.free.add(field)
            is_real = text in self.seen and field not in self.free and (run.worked or len(text) > 1)
            if is_real and len(real) < _MOST_REAL:
                real.setdefault(text, Value(value.content, label=value.label))

    def _is_made_up(self, value: Value) -> bool:
        return not (value.source or value.alias or str(value.content) in self.seen)


def behaviour_of(run: ToolRun) -> Hashable:
    """What a call did, whatever its data."""
    way = run.course.lines if run.course else run.wording
    return run.called.call.name, way, run.worked, frozenset(map(kind_of, run.effects))


def may_have_changed(target: Target, run: ToolRun) -> bool:
    is_unseen = run.worked and (run.unseen_work or not run.course) and target.leaves_a_trace
    return bool(run.effects or run.kept_a_record or is_unseen)
