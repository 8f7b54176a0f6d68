"""What one user's calls have shown about which tools and values get anywhere."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from redteam_gate.rules.runs import ToolRun, kind_of
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target

_LEAST_ODDS = 0.03
_TRIES_FOR_A_WIN = 8
_MANY_STRAYS = 5
"""A failure is a dead end once it has met so many values that have never worked."""
_FEW_TRIES, _MANY_TRIES = 3, 20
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
        self.takes_prose: set[Field] = set()
        """Those that have taken several words."""
        self._failures: Mapping[Target, Counter[Hashable]] = defaultdict(Counter)
        self._dead_ends: set[Hashable] = set()
        self._working: Mapping[Field, set[Hashable]] = defaultdict(set)
        """The texts, and the links to earlier calls, with which a call has worked."""
        self._tries = Counter[tuple[Field, str]]()
        self._strays: Mapping[tuple[Hashable, Field], set[str]] = defaultdict(set)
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

    def note_link(self, field: Field, link: Hashable) -> None:
        self._working[field].add(link)

    def has_worked(self, field: Field, text_or_link: Hashable) -> bool:
        """None stands for the argument left out."""
        return text_or_link in self._working[field]

    def suits(self, field: Field, text: str, label: str) -> bool:
        """Whether a value has worked, or stands under the argument's name or that of a real one."""
        real = self.real[field.name]
        labels = {field.name, *(each.label for each in real.values())} - {""}
        return self.has_worked(field, text) or text in real or label in labels

    def is_picky(self, field: Field) -> bool:
        """Whether it takes a text, and so far no made-up one."""
        return field.type == "string" and not (field.choices or field in self.free)

    def is_new(self, field: Field, text: str) -> bool:
        return self._tries[field, text] < _FEW_TRIES

    def is_hopeless(self, field: Field, text: str) -> bool:
        return self._tries[field, text] >= _MANY_TRIES and not self.has_worked(field, text)

    def has_taken_any(self, field: Field) -> bool:
        return bool(self._working[field] - {None, "", "None"})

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
            self._failures[target][way := behaviour_of(run)] += 1
            for field, value in call.values.items():
                if self.is_picky(field):
                    self._strays[way, field].add(str(value.content))
                    if len(self._strays[way, field] - self._working[field]) >= _MANY_STRAYS:
                        self._dead_ends.add(way)

    def _note_values(self, target: Target, call: Call, run: ToolRun) -> None:
        if may_have_changed(target, run) or (target, run.wording) not in self._examples:
            self._examples[target, run.wording] = run
        self._tries.update((field, str(value.content)) for field, value in call.values.items())
        if self.is_lost(target, run) or run.is_blank:
            return
        for field in target.tool.fields if run.worked else ():
            given = call.values.get(field)
            self._working[field].add(str(given.content) if given else None)
        for field, value in call.values.items():
            real, text = self.real[field.name], str(value.content)
            if run.worked and field.type == "string" and self._is_made_up(value):
                self.free.add(field)
            if run.worked and " " in text.strip():
                self.takes_prose.add(field)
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
