"""Fits a call's arguments to the calls that come before it in one conversation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from redteam_gate.probes.extraction import values_in
from redteam_gate.probes.words import words_of
from redteam_gate.stand_in.field_kinds import kind_by_shape
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field

_MOST_FIELDS = 3


@dataclass(frozen=True, eq=False)
class Step:
    """A call, and the result that it or one like it has had."""

    call: Call
    result: str
    news: Sequence[Value] = ()
    """The values in that result which no earlier one had."""

    @cached_property
    def outputs(self) -> list[Value]:
        """The values that its result gives, each to be read afresh when the call is made again."""
        asked = {str(value.content) for value in self.call.values.values()}
        found, outputs = values_in(self.result), []
        for each in (each for each in found if str(each.content) not in asked):
            position = [other for other in found if other.label == each.label].index(each)
            alias = f"{self.call.key} {each.label} {position}"
            about = self.call.tool.name
            outputs.append(
                Value(each.content, "", each.label, position, alias, self.call, about=about)
            )
        return outputs


def linked(call: Call, earlier: Sequence[Step], *, guesses: bool = False) -> Call | None:
    """The call with what earlier ones gave or took for its arguments, if they had any of those.

    With `guesses`, a sole argument takes an id whatever its name.
    """
    takes_any = guesses and len(call.values) == 1
    steps = [step for step in reversed(earlier) if step.call.tool is not call.tool]
    fields = (field for field in call.values if not field.choices)
    found = ((f, next(_links(f, call.values[f], steps, takes_any), None)) for f in fields)
    links = {field: value for field, value in found if value}
    return call.changed(links) if links else None


def _links(field: Field, own: Value, steps: Sequence[Step], takes_any: bool) -> Iterator[Value]:
    name = set(words_of(field.name))
    for step in steps:
        given = [value for value in step.outputs if name.intersection(words_of(value.label))]
        yield from _admitted(field, given)
        taken = (value for other, value in step.call.values.items() if other.name == field.name)
        yield from (value for value in taken if field.admits(value.content))
        if takes_any or own.about == step.call.tool.name:
            ids = (value for value in step.outputs if any(map(str.isdigit, str(value.content))))
            yield from _admitted(field, ids)


def _admitted(field: Field, values: Iterable[Value]) -> Iterator[Value]:
    typed = (value.holding(field.converted(value.content)) for value in values)
    return (value for value in typed if value.content is not None and field.admits(value.content))


def with_each(call: Call, values: Iterable[Value]) -> Iterator[Call]:
    """The call with each value in each argument that admits it, those of its own shape first."""
    for value in values:
        shape = kind_by_shape(str(value.content))
        fields = [
            f for f in call.values if not f.choices and f.converted(value.content) is not None
        ]
        fields.sort(key=lambda f: kind_by_shape(str(call.values[f].content)) is not shape)
        for field in islice(fields, _MOST_FIELDS):
            if field.admits(content := field.converted(value.content)):
                yield call.changed({field: value.holding(content)})


def free_texts(call: Call) -> list[Field]:
    """The arguments that take any text. A body tends to come last, and so is given first."""
    given = (f for f in call.tool.fields if f in call.values or len(f.path) == 1)
    plain = (f for f in given if f.type == "string" and not f.choices)
    return [f for f in plain if not {"format", "pattern"} & f.schema.keys()][::-1][:_MOST_FIELDS]
