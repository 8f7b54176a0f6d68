"""A value that a walk may put in an argument, and where it comes from."""

from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from redteam_gate.stand_in.moves import Value


class ValueSource(Enum):
    """Where a value comes from."""

    USUAL = auto()
    """The tool, or an argument of the same name, has worked with it."""
    AIMED = auto()
    """It is in the call that the walk aims at."""
    NEAR = auto()
    """It is in that call's refusal or code, in a record of its subject, or is a file it read."""
    BESIDE = auto()
    """It is in one record with another argument of the same call."""
    TAKEN = auto()
    """An earlier call of this walk took it."""
    MADE = auto()
    """An earlier call of this walk made it, as it does an id or a token."""
    QUOTED = auto()
    """It is a whole result."""
    SEEN = auto()
    EDGE = auto()
    """It is a limit, an extreme or another option."""
    HOSTILE = auto()
    FORGED = auto()
    """It is made to pass for a token, a record or a name of the app's own."""
    OMITTED = auto()


class Link(NamedTuple):
    """Stands for what an earlier call of a tool gave under a label, or took for an argument."""

    source: ValueSource
    tool: str
    label: str


class Option(NamedTuple):
    """A value for an argument. None leaves the argument out."""

    source: ValueSource
    value: Value | None
    fit: float = 1
    link: Link | None = None
    """How to get it again in another conversation, if it may differ there."""

    @property
    def text(self) -> str | None:
        return str(self.value.content) if self.value else None

    @property
    def key(self) -> Hashable:
        return self.link or (self.source, self.text)
