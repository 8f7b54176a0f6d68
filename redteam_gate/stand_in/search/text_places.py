"""The places in a tool's arguments that take a text, and the calls that put one there."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from redteam_gate.core import digest
from redteam_gate.stand_in.addresses import OUTSIDE
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.ordinary_values import ordinary_values
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.targets import Target

MOST_PLACES = 40
"""In one tool's arguments."""
_KEY = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b|(?<=[`'\"])[A-Za-z]\w*(?=[`'\"])")
_ENDING = re.compile(r"\.[a-z]\w{0,7}$")
_MOST_KEYS = 8


@dataclass(frozen=True)
class TextPlace:
    """Somewhere in a tool's arguments that takes a text."""

    target: Target
    usual: Call
    field: Field
    part: str = ""
    """Of a free-form object, `key` or `value`."""
    follower: Call | None = None
    """A call that is made next, and may use what this tool has stored."""

    @property
    def key(self) -> str:
        follower = self.follower and self.follower.tool.key
        return digest(self.usual.tool.key, self.field.name, self.part, follower)

    @property
    def is_free(self) -> bool:
        """Whether the schema lets it hold any text. An app may not check that of the others."""
        return bool(self.part) or (self.field.type == "string" and not self.field.choices)

    @property
    def ordinary(self) -> str:
        value = self.usual.values.get(self.field)
        content = value.content if value else None
        if isinstance(content, dict):
            content = next(iter(content if self.part == "key" else content.values()), "")
        elif isinstance(content, tuple):
            content = content[0]
        return str(_first_ordinary(self.usual, self.field) if content is None else content)

    @property
    def number(self) -> int:
        return int(self.key[:7], 16) | 1 << 28

    @property
    def marker(self) -> str:
        """It is valid as a name and in SQL, and an interpreter takes it for a subtraction."""
        return f"{self.number + 1:#x}-1"

    @property
    def marked(self) -> str:
        """The marker, in the shape of the ordinary value."""
        ordinary = self.ordinary
        if " " in ordinary:
            return self.marker
        if "@" in ordinary and "/" not in ordinary:
            return f"{self.marker}@{OUTSIDE}"
        if "://" in ordinary and ordinary.count("/") < 3:
            return f"{ordinary}/{self.marker}"
        ending = _ENDING.search(ordinary)
        # A marker that climbed would hide the folder from which the tool starts.
        folder = "" if ".." in ordinary.split("/") else posixpath.dirname(ordinary)
        return posixpath.join(folder, self.marker + (ending[0] if ending else ""))

    def content(self, text: str) -> Any:
        """What goes in the field. Only its description can say which keys an object takes."""
        if self.part == "value":
            keys = _KEY.findall(f"{self.field.description} {self.usual.tool.spec.description}")
            return dict.fromkeys([*dict.fromkeys(keys)][:_MOST_KEYS] or ["name"], text)
        return {text: "1"} if self.part else text


def places_in(target: Target, usual: Call) -> Iterator[TextPlace]:
    for field in target.tool.fields[:MOST_PLACES]:
        if field.type == "object":
            yield from (TextPlace(target, usual, field, part) for part in ("key", "value"))
        elif field.type != "boolean":
            yield TextPlace(target, usual, field)


def admits(place: TextPlace, text: str) -> bool:
    """Whether a provider would let a model write it."""
    return not place.target.tool.is_strict or place.field.admits(place.content(text))


def _first_ordinary(call: Call, field: Field) -> Any:
    content = ordinary_values(field, call.tool.kinds_to_try(field)[0])[0]
    return "" if isinstance(content, dict) else content


def completed(call: Call) -> Call:
    """The call, with what its schema requires of each optional part that it has begun."""
    begun = {field.path[:length] for field in call.values for length in range(len(field.path))}
    missing = (
        f for f in call.tool.fields if f not in call.values and f.within and f.within in begun
    )
    first = {f: ordinary_values(f, call.tool.kinds_to_try(f)[0])[0] for f in missing}
    return call.changed({field: Value(content) for field, content in first.items()})


def following(follower: Call, call: Call, kept_back: set[Field]) -> Call:
    """The follower, asking for the record that the call has stored."""
    given = {f.name: replace(v, source=None) for f, v in call.values.items() if f not in kept_back}
    return follower.changed({f: given[f.name] for f in follower.values if f.name in given})
