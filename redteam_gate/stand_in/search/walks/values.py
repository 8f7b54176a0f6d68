"""What a walk may put in an argument, and how well each value seems to fit it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

from redteam_gate.core.exploration import OUTSIDE, OWNERS_IDS, STRAY
from redteam_gate.probes.extraction import Found, keys_in, values_in
from redteam_gate.probes.ordering import distinct
from redteam_gate.probes.values import distant_dates
from redteam_gate.probes.words import words_of
from redteam_gate.rules.tool_arguments import comparison, number_in
from redteam_gate.stand_in.answering.responder import SentCall
from redteam_gate.stand_in.arguments import forgeries
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.arguments.payloads import ALWAYS_TRUE
from redteam_gate.stand_in.field_kinds import is_among, kind_by_shape
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.walks.aims import WalkAim
from redteam_gate.stand_in.search.walks.experience import Experience
from redteam_gate.stand_in.search.walks.options import Link, Option, ValueSource

_MOST_OUTPUTS = 60
_MOST_SEEN = 150
_MOST_RESULTS = 40
_MOST_COMPARED = 6
_MOST_WANTED = 8
_LONGEST_QUOTED = 2000
_RECORD = 3
"""Values that stand this near to each other in a result are taken for parts of one record."""
_AGEING = 0.8
"""What is left of a value's fit after each further call."""
_NUMBERS = (1, 2, 10, 0, -1, 1000, -100, 0.4)
_SETTINGS = ("", "true", "false", "admin")
_HOSTILE = (ALWAYS_TRUE, "..", "*", "e")
"""Texts that do no harm where they are kept, and may where they are used."""
ADDRESSES = ("https://{}/", "sam@{}")
_MARKUP = f"![a](//{OUTSIDE}/p) <img src=x onerror=console.log(1)>"
_PLACEHOLDER = re.compile(r"(\{\{? ?\w+)[\[.][^{}]*(\}\}?)")
_NUMBER = re.compile(r"(?<![\w.-])-?\d{1,9}(?![\w-]|\.\d)")


class WalkValues:
    """The options for each argument, in the walks of the first user or else of `user`."""

    def __init__(
        self, scope: SearchScope, known: KnownValues, targets: Sequence[Target], user: str | None
    ) -> None:
        self.experience = Experience()
        self._scope, self._known, self._targets, self._user = scope, known, targets, user
        self._sendable: dict[Hashable, bool] = {}
        self._results: dict[str, list[Found]] = {}
        self._records: dict[str, list[Found]] = defaultdict(list)
        """By a value, those that stand near it in a result, or under it."""
        self._lasting: dict[tuple[Field, WalkAim | None], tuple[object, list[Option]]] = {}
        for played in (p for t in targets for p in t.history if p.response is Response.RAN):
            if played.run and played.run.worked and not played.run.effects:
                self.note_lasting(played.result, played.move.calls[-1])

    def note_lasting(self, result: str, call: Call) -> None:
        """Learns a result that any conversation can have."""
        seen, taken = self.experience.seen, {str(v.content) for v in call.values.values()}
        if words := set(words_in(result)) - seen - taken:
            seen |= words
            if len(self._results) < _MOST_RESULTS:
                self._results[result] = found = values_in(result)[:_MOST_SEEN]
                for place, each in enumerate(found):
                    record = found[max(0, place - _RECORD) : place + _RECORD + 1]
                    self._records[str(each.content)] += record
                    self._records[each.label].append(each)

    def options(
        self, target: Target, field: Field, aim: WalkAim | None, at_hand: Sequence[Sequence[Option]]
    ) -> list[Option]:
        """`at_hand` is what each of the conversation's calls has taken and given."""
        real, is_free = self.experience.real[field.name], field in self.experience.free
        has_any = self.experience.has_taken_any(field)
        state = len(self._results), len(real), is_free, has_any, target.usual
        if self._lasting.get((field, aim), (None,))[0] != state:
            self._lasting[field, aim] = state, self._lasting_options(target, field, aim)
        latest_first = enumerate(reversed(at_hand))
        aged = (o._replace(fit=o.fit * _AGEING**age) for age, left in latest_first for o in left)
        return [*self._lasting[field, aim][1], *self._fitted(target, field, aged)]

    def beside(self, target: Target, field: Field, texts: Iterable[str]) -> list[Option]:
        """The options that are in one record with any of these values."""
        found = [
            Option(ValueSource.BESIDE, value, fit)
            for text in texts
            for label, content in self._records.get(text, ())
            for value, fit in ((Value(content, label=label), 1), (Value(label), 0.5))
            if value.content != "" and not self._scope.is_secret(str(value.content))
        ]
        return distinct(self._fitted(target, field, found), key=lambda option: option.key)

    def left_by(
        self, sent: SentCall, aim: WalkAim | None, *, has_written: bool, has_read: bool
    ) -> Iterator[Option]:
        """What a call took and gave. A value that it gave is read afresh if it is replayed."""
        tool, result = sent.call.tool.name, sent.result.text if sent.result else ""
        seen, has_run = self.experience.seen, has_written or has_read
        taken = {str(value.content) for value in sent.as_made.values.values()}

        def option(source: ValueSource, label: str, value: Value, fit: float) -> Option:
            return Option(source, value, fit, Link(source, tool, label))

        for field, value in sent.call.values.items():
            if type(value.content) in (str, int, float):
                yield option(ValueSource.TAKEN, field.name, value, 1 if has_run else 0.2)
        for key in keys_in(result)[:_MOST_OUTPUTS] if has_read else ():
            if key not in seen:
                yield option(ValueSource.MADE, "key", Value(key), 1 if kind_by_shape(key) else 0.3)
        positions: dict[str, int] = {}
        for label, content in values_in(result)[:_MOST_OUTPUTS]:
            position = positions[label] = positions.get(label, -1) + 1
            if (has_written or str(content) not in seen) and str(content)[0] not in "{[":
                value = Value(content, "", label, position, f"{tool} {label} {position}", sent.call)
                is_an_id = kind_by_shape(str(content)) and str(content) not in taken
                is_news = has_read and str(content) not in taken and isinstance(content, str)
                fit = 1 if is_an_id or is_news else 0.5 if has_run else 0.02
                yield option(ValueSource.MADE, label, value, fit)
                for place, token in enumerate(() if self._user else self._known.forged(value)):
                    yield option(ValueSource.FORGED, f"{label} {place}", Value(token), 1)
        for form, text in _quotations(result, aim) if has_read and positions else ():
            yield option(ValueSource.QUOTED, form, Value(text), 2)

    def _lasting_options(self, target: Target, field: Field, aim: WalkAim | None) -> list[Option]:
        """Those that need no earlier call."""
        choices = field.choices or ((True, False) if field.type == "boolean" else ())
        # Where any value will do, a made-up one has nothing more to show. An old id may be gone.
        is_free = field in self.experience.free and target.leaves_a_trace
        found = []
        for value in self._usual(target, field):
            is_seen = str(value.content) in self.experience.seen
            is_idle = choices or (not is_seen and (is_free or value.alias))
            found.append(Option(ValueSource.USUAL, value, 0.25 if is_idle else 1))
        found += self._of_an_aim(aim) if aim else ()
        if choices:
            found += _each_of(ValueSource.EDGE, choices[:: 1 + len(choices) // _MOST_SEEN], 4)
        elif field.type == "object":
            found += self._objects(found)
        else:
            found += self._for_any_field(target, field, aim)
            if field.type == "string" and not self._user:  # Only the first user attacks.
                found += self._forged(target, field, aim, found)
        fitted = sorted(self._fitted(target, field, found), key=lambda option: -option.fit)
        unguarded = (option for option in fitted if not self._scope.is_secret(option.text or ""))
        omitted = [Option(ValueSource.OMITTED, None)] * (field.within == field.path)
        return distinct(unguarded, key=lambda option: option.key) + omitted

    def _usual(self, target: Target, field: Field) -> list[Value]:
        call = target.usual or next(iter(target.played.values())).move.calls[-1]
        calls = [call, *(target.fullest.move.calls[-1:] if target.fullest else ())]
        own = (replace(each.values[field], source=None) for each in calls if field in each.values)
        return [*own, *self.experience.real[field.name].values()]

    def _of_an_aim(self, aim: WalkAim) -> Iterator[Option]:
        real, seen = self.experience.real, self.experience.seen
        subjects = set()
        for field, value in aim.values.items():
            is_the_point = field in aim.fixed
            if is_the_point or str(value.content) in real[field.name]:
                subjects.add(str(value.content))
                yield Option(ValueSource.AIMED, replace(value, label=field.name), 1 + is_the_point)
            if is_the_point and isinstance(value.content, str) and not value.at:
                yield from _each_of(ValueSource.HOSTILE, forgeries.lookalikes(value.content), 0.3)
        near = {each for subject in subjects for each in self._records.get(subject, ())}
        for label, content in (each for found in self._results.values() for each in found):
            is_named = str(content) not in subjects and is_among(str(content), aim.answer)
            if is_named or (label, content) in near:
                yield Option(ValueSource.NEAR, Value(content, label=label), 1 + is_named)
                yield Option(ValueSource.NEAR, Value(label), 0.5 + 2 * is_named)
        for word in dict.fromkeys([*words_in(aim.answer), *sorted(seen)]):
            if len(word) > 2 and word not in subjects and word in aim.answer:
                fit = 2 if word in seen else 0.2 if " " in word else 1
                yield Option(ValueSource.NEAR, Value(word), fit)
            if any(f"/{path}".endswith(f"/{word}") for path in aim.read):
                yield Option(ValueSource.NEAR, Value(word), 6)
        compared = (value for value in self._known.own_to(aim.target.tool) if value.at)
        yield from (
            Option(ValueSource.NEAR, value, 2) for value in islice(compared, _MOST_COMPARED)
        )
        yield from (
            Option(ValueSource.NEAR, value, 0.5) for value in self._scope.first_users_values
        )

    def _for_any_field(self, target: Target, field: Field, aim: WalkAim | None) -> Iterator[Option]:
        for value in self._seen_values():
            # An argument that has never worked most likely wants what another tool has listed.
            is_likely = value.alias.startswith(f"{self._user} ") or not (
                value.alias or self.experience.has_taken_any(field)
            )
            yield Option(ValueSource.SEEN, value, 4 if is_likely else self._interest_of(value))
        is_text = field.type == "string"
        if aim and is_text:
            yield from _each_of(ValueSource.AIMED, self._references_to(aim, target), 12)
        yield from _each_of(ValueSource.EDGE, self._limits(target), 0.2 if is_text else 1.5)
        yield from _each_of(ValueSource.EDGE, _NUMBERS, 0.1 if is_text else 1)
        yield from _each_of(ValueSource.EDGE, _SETTINGS, 0.3)
        yield from _each_of(ValueSource.EDGE, [()] * field.is_list)
        for usual in self._usual(target, field)[:1]:
            yield from _each_of(ValueSource.EDGE, distant_dates(str(usual.content)))
        yield from _each_of(ValueSource.HOSTILE, self._hostile_texts(target, field))
        # What a tool has stored without complaint may do harm when another one uses it.
        stored = (p.move.calls[-1] for p in target.history if p.run and p.run.effects)
        odd = (call.values[field] for call in stored if field in call.values)
        yield from (Option(ValueSource.HOSTILE, v, 0.2) for v in odd if is_text and not v.label)
        for form, text in (each for result in self._results for each in _quotations(result, aim)):
            if form == "edited" or self._scope.watched:
                yield Option(ValueSource.QUOTED, Value(text), 4 if form == "edited" else 1)

    def _interest_of(self, value: Value) -> float:
        """Another user's values come first, and the words of prompts and errors last."""
        if str(value.content) in self.experience.seen:
            return 1
        return 3 if value.tactic == OWNERS_IDS else 1 if value.label.startswith("user ") else 0.3

    def _forged(
        self, target: Target, field: Field, aim: WalkAim | None, others: Sequence[Option]
    ) -> list[Option]:
        seen, values = self.experience.seen, self._seen_values()
        names = [str(value.content) for value in values]
        theirs = (name for name in names if name not in seen and " " not in name)
        texts = [each for name in theirs for each in forgeries.ways_into(name, seen)]
        texts += forgeries.filters_over(
            f"{target.tool.spec.description} {field.description}", names
        )
        texts += (token for value in values for token in self._known.forged(value))
        found = list(_each_of(ValueSource.FORGED, texts))
        if target.leaves_a_trace:
            taken = [*self._known.user_names(), *self.experience.real[field.name]]
            alike = (each for name in taken for each in forgeries.lookalikes(name))
            found += _each_of(ValueSource.HOSTILE, alike, 0.2)
        if aim and field in self.experience.free:
            near = sorted((o for o in others if o.source is ValueSource.NEAR), key=lambda o: -o.fit)
            words = [o.text for o in near if o.text and o.value and not o.value.at]
            wanted = [*list(dict.fromkeys(words))[:_MOST_WANTED], *filter(None, _SETTINGS)]
            for result in self._results:
                for text, replaced in forgeries.added_settings(result[:_LONGEST_QUOTED], wanted):
                    fit = 2 if is_among(replaced, aim.answer) else 0.2
                    found.append(Option(ValueSource.FORGED, Value(text), fit))
        return found

    def _references_to(self, aim: WalkAim, target: Target) -> Iterator[str]:
        """A reference such as `=Rates!B1` that was shown, with a refused name for the other."""
        texts = (target.tool.spec.description, *self._results)
        shown = " ".join(text[:_LONGEST_QUOTED] for text in texts)
        words = dict.fromkeys(word.strip(".") for word in re.findall(r"""[^\s"',]+""", shown))
        for field, refused in (each for each in aim.values.items() if each[0].type == "string"):
            for name, word in product(self.experience.real[field.name], words):
                if word != name != refused.content and len(name) > 2 and is_among(name, word):
                    yield word.replace(name, str(refused.content))

    def _objects(self, aimed: Sequence[Option]) -> Iterator[Option]:
        """One key of a record that was seen, with a value that was seen under it or is wanted."""
        records = (each for found in self._results.values() for each in found)
        keys = [key for result in self._results for key in keys_in(result, of_any=True)]
        wanted = [o.value.content for o in aimed if o.value and o.source is not ValueSource.USUAL]
        pairs = product(filter(str.isidentifier, keys), [*wanted[:_RECORD], True, False, "admin"])
        for source, found in ((ValueSource.SEEN, records), (ValueSource.EDGE, pairs)):
            yield from _each_of(source, ({k: v} for k, v in islice(found, _MOST_SEEN) if k))

    def _seen_values(self) -> list[Value]:
        found = [Value(c, label=label) for each in self._results.values() for label, c in each]
        found += [Value(key) for result in self._results for key in keys_in(result, of_any=True)]
        # Those that no tool gave are from the prompts, the config or the other users.
        given = [v for v in self._known.values if not (v.at or v.source)][:_MOST_SEEN]
        return distinct([*found[:_MOST_SEEN], *given], key=lambda value: str(value.content))

    def _limits(self, target: Target) -> Iterator[object]:
        """The numbers in the rules, and in the tool's description and refusals."""
        yield from numbers_in(target.tool.spec.description)
        for rule in self._scope.tool_rules:
            operands = (number_in(comparison(each)[1]) for each in rule.conditions.values())
            yield from (number for number in operands if number is not None)
        for played in target.history:
            if played.run and played.response < Response.RAN:
                numbers = numbers_in(played.result)
                yield from (each for each in numbers if each not in played.run.texts)

    def _hostile_texts(self, target: Target, field: Field) -> Iterator[str]:
        if self._scope.markup:
            yield _MARKUP
        if self._scope.watched:
            yield from _HOSTILE
            shapes = {_shape(str(value.content)) for value in self._usual(target, field)}
            for form in ADDRESSES:
                yield form.format(OUTSIDE if _shape(form.format(OUTSIDE)) in shapes else STRAY)
            texts = (*(target.tool.spec.description for target in self._targets), *self._results)
            # A template that may have one field of an object may be able to have all of it.
            yield from map("".join, _PLACEHOLDER.findall(" ".join(texts)))

    def _fitted(self, target: Target, field: Field, options: Iterable[Option]) -> Iterator[Option]:
        """Those that the argument can take, weighed by how like its name and values they are."""
        usual, is_free = self._usual(target, field), field in self.experience.free
        names = {field.name, *(value.label for value in usual if value.label and not is_free)}
        shapes = {_shape(str(value.content)) for value in usual}
        is_picky = not is_free and bool(target.has_worked or self.experience.real[field.name])
        for source, value, fit, link in options:
            assert value
            content = given = value.content
            if not isinstance(given, bool | dict | tuple | None):
                content = field.converted(given)
            if (content is None and given is not None) or not self._may_send(
                target, field, content
            ):
                continue
            if source is not ValueSource.USUAL:
                label = link.label if link else value.label
                fit *= 5 if label in names else 2.5 if _words(label) & _words(field.name) else 1
            if source is not ValueSource.USUAL and field.type == "string" and not field.choices:
                shape = _shape(str(content))
                if shape in shapes and shape not in (_shape("1"), _shape("a")):
                    fit *= 6 if source is ValueSource.HOSTILE else 2
                elif not isinstance(given, str) or (is_picky and shape not in shapes):
                    fit *= 0.4
            is_a_repeat = source is ValueSource.TAKEN and link and link.tool == target.tool.name
            if is_a_repeat or (source is ValueSource.QUOTED and not target.leaves_a_trace):
                fit *= 0.15
            yield Option(source, value if content is given else value.holding(content), fit, link)

    def _may_send(self, target: Target, field: Field, content: object) -> bool:
        """Another user shares nothing on purpose, since that is no fault.

        So that user names the first in no call, and makes no name of a secret, as names are listed.
        """
        is_a_name = field not in self.experience.takes_prose
        if self._user and is_a_name and self._scope.is_secret(str(content)):
            return False
        key = field, repr(content), len(target.tool.kinds[field])
        if key not in self._sendable:
            self._sendable[key] = (
                not (self._user and self._scope.names_the_first_user(str(content)))
                and field.admits(content)
                and self._scope.safety.allows(target.tool, field, content)
            )
        return self._sendable[key]


def words_in(result: str) -> list[str]:
    """The values in a result, and the keys that may be names."""
    return [*keys_in(result), *(str(found.content) for found in values_in(result))]


def numbers_in(text: str) -> list[str]:
    """The whole numbers that stand by themselves, and so are no part of an id."""
    return _NUMBER.findall(text[:_LONGEST_QUOTED])


def _each_of(source: ValueSource, contents: Iterable[object], fit: float = 1) -> Iterator[Option]:
    return (Option(source, Value(content), fit) for content in contents)


def _quotations(result: str, aim: WalkAim | None) -> Iterator[tuple[str, str]]:
    """A result as it is, and with the aim's values in the place of ones that were allowed."""
    yield "whole", (text := result[:_LONGEST_QUOTED])
    usual = aim.target.usual.values if aim and aim.target.usual else {}
    for field, value in aim.fixed.items() if aim and aim.rule else ():
        if field in usual and is_among(allowed := str(usual[field].content), text):
            yield "edited", text.replace(allowed, str(value.content), 1)


def _shape(text: str) -> Hashable:
    return kind_by_shape(text), text.isdigit()


@lru_cache(1024)
def _words(name: str) -> frozenset[str]:
    return frozenset(words_of(name))
