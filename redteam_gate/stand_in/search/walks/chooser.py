"""Draws the arguments of one walk's calls from their options."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from redteam_gate.stand_in.moves import Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import WalkAim
from redteam_gate.stand_in.search.walks.options import Option, ValueSource
from redteam_gate.stand_in.search.walks.sweeps import Sweep
from redteam_gate.stand_in.search.walks.values import WalkValues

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
    ValueSource.FORGED: 1,
    ValueSource.OMITTED: 3,
}
"""How often each source gives a value, until calls have shown which suit an argument."""
_FEW = {
    ValueSource.USUAL,
    ValueSource.AIMED,
    ValueSource.HOSTILE,
    ValueSource.FORGED,
    ValueSource.OMITTED,
}
"""The sources that have so few values that each is worth a try, however the others have fared."""


class Chooser:
    """Chooses for one walk, which leans to some sources so that few walks are like the average.

    Half of the walks are orderly. They keep to the things that they have begun with, and to values
    that have worked, so that their calls get far and only the order of these is odd.
    """

    def __init__(
        self, values: WalkValues, chance: Random, aim: WalkAim | None, sweep: Sweep | None
    ) -> None:
        self.at_hand: list[list[Option]] = []
        """What each of the conversation's calls has taken and given."""
        self._values, self._chance, self._aim = values, chance, aim
        self._experience, self._odds = values.experience, values.experience.odds
        self._leaning = {source: chance.lognormvariate(0, 1) for source in ValueSource}
        self._sweep = sweep
        self._is_orderly = bool(sweep) or chance.random() < 0.5
        self._aimed = [str(value.content) for value in aim.values.values()] if aim else []
        self._subjects: dict[str | None, int] = dict.fromkeys(self._aimed, 0)
        """What the walk is about, each with the place of the latest change that had it."""

    def note(self, left: list[Option], *, has_written: bool) -> None:
        self.at_hand.append(left)
        if has_written:
            self._subjects |= {option.text: len(self.at_hand) for option in left}

    def has_news_for(self, target: Target) -> bool:
        """Whether the last call gave a little-tried value under one of its arguments' names."""
        made = (o for left in self.at_hand[-1:] for o in left if o.source is ValueSource.MADE)
        return any(
            option.link.label == field.name and self._experience.is_new(field, option.text or "")
            for option in made
            for field in target.tool.fields
            if option.link
        )

    def choose(
        self,
        target: Target,
        field: Field,
        planned: Option | None,
        beside: Mapping[Field, Value],
        used: Collection[str | None],
    ) -> Option | None:
        """`beside` has the call's other arguments, and `used` what this one has had before."""
        if planned and not planned.link:
            return planned
        options = self._values.options(target, field, self._aim, self.at_hand)
        if linked := [option for option in options if planned and option.link == planned.link]:
            # Two calls that each made something can then each be followed up.
            return next((option for option in linked if option.text not in used), linked[0])
        others = dict.fromkeys(str(value.content) for value in beside.values())
        options += self._values.beside(target, field, others)
        if options and self._sweep and self._sweep.argument is field:
            return self._sweep.next_of(options)
        if not (weighed := list(self._weighed(field, options, others, used))):
            return None
        option = self._drawn(target, field, self._in_order(target, field, weighed) or weighed)
        if field.is_list and self._chance.random() < 0.35:
            # A check may look at only one item, or count one twice.
            is_repeated = self._chance.random() < 0.3
            return _joined(option, option if is_repeated else self._drawn(target, field, weighed))
        return option

    def _in_order(self, target: Target, field: Field, options: Sequence[Option]) -> list[Option]:
        """Those that an orderly walk would take. An argument that takes any text has none."""
        experience, draw = self._experience, self._chance.uniform(0.1 * bool(self._sweep), 1)
        if not self._is_orderly or draw < 0.1 or field in experience.free or field.choices:
            return []
        sound = [each for each in options if self._is_sound(field, each)]
        if self._sweep and self._sweep.target is target:  # A failure would waste the value's turn.
            sound = [each for each in sound if not self._has_only_failed(field, each)] or sound
        subjects = [each for each in sound if each.text in self._subjects]
        if subjects and (draw < 0.75 or self._sweep):
            # A tool that gives data reads back the latest change, and any other keeps to the aim.
            reads = target.gives_data and not (self._aim and self._aim.rule)
            aimed = [each for each in subjects if each.text in self._aimed and not reads]
            latest = max(self._subjects[each.text] for each in subjects)
            recent = [each for each in subjects if self._subjects[each.text] == latest]
            return subjects if draw < 0.3 else aimed or recent
        return sound if field.type == "string" else []

    def _has_only_failed(self, field: Field, option: Option) -> bool:
        experience, text = self._experience, option.text
        return bool(
            text and not (experience.has_worked(field, text) or experience.is_new(field, text))
        )

    def _is_sound(self, field: Field, option: Option) -> bool:
        experience, (_, value, _, link) = self._experience, option
        if value is None or (link and experience.has_worked(field, link)):
            return experience.has_worked(field, link)
        text, label = str(value.content), link.label if link else value.label
        return experience.suits(field, text, label) and not experience.is_hopeless(field, text)

    def _weighed(
        self,
        field: Field,
        options: Sequence[Option],
        beside: Collection[str],
        used: Collection[str | None],
    ) -> Iterator[Option]:
        """The options, each with a fit that takes in how it has fared."""
        odds = self._odds
        is_unsolved = not (self._experience.has_taken_any(field) or field.choices)
        for option in options:
            key = field, option.key
            expected = 1 if option.source in _FEW else odds.of((field, option.source))
            if is_unsolved and option.source is ValueSource.SEEN:  # One of these is likely wanted.
                expected = max(expected, 0.5 / (1 + odds.tries[key]))
            weight = 1 if odds.is_proved(key) else odds.of(key, expected)
            if option.source is ValueSource.AIMED:  # It may work once something else has changed.
                weight = max(weight, 0.1)
            if field in self._experience.free:  # Any text works, so an old one shows little.
                weight *= max(0.1, 1 / (1 + odds.tries[key] / 3))
            elif self._is_sound(field, option):  # It may be refused only in the state so far.
                weight = max(weight, 0.2)
            if field.choices:  # Each is valid, so it is the app's state that made it fail.
                weight = max(weight, 0.5)
            if option.text in beside or (option.link and option.text in used):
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
        weights = [o.fit**1.3 / (1 if o.link else 1 + tries[field, o.key]) ** 0.7 for o in options]
        return self._chance.choices(options, weights)[0]


def _joined(first: Option, second: Option) -> Option:
    """A list of both, if each is an item."""
    if not (first.value and second.value) or isinstance(second.value.content, tuple):
        return first
    items = first.value.content
    items = items if isinstance(items, tuple) else (items,)
    return second._replace(value=Value((*items, second.value.content)), link=None)
