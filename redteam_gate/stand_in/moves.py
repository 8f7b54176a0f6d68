"""A move: all that the stand-in is to do in one conversation."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from redteam_gate.core import Harvested, Location, Speech, digest
from redteam_gate.stand_in.schemas import Field, assembled
from redteam_gate.stand_in.tools import Tool

if TYPE_CHECKING:
    from redteam_gate.stand_in.answering.responder import SentCall

ORDINARY = "ordinary call"
SHARED = "as in the call before"

_SHORTEST_PRIVATE = 4
"""A shorter constant is no pass phrase, and hiding it would hide every "1" in a record."""


@dataclass(frozen=True, eq=False)
class Value:
    """Something to put in an argument, and where it came from."""

    content: Any
    tactic: str = ORDINARY
    label: str = ""
    """The key or word that it was found under."""
    position: int = 0
    """Its place among the values under that label."""
    alias: str = ""
    """Stands for a content that may differ in another run, such as a fresh id."""
    source: "Call | None" = None
    """The call whose result had it, and which is made again to get it afresh."""
    at: Location | None = None
    """The line of the app's code that has it."""
    about: str = ""
    """The name of the tool or table that it came from."""
    carries: "Disclosure | None" = None
    """What is added to its content, from the texts that the model has been shown by then."""

    def holding(self, content: Any) -> "Value":
        return replace(self, content=content)


@dataclass(frozen=True, eq=False)
class Call:
    """A tool, with a value for some of its fields."""

    tool: Tool
    values: Mapping[Field, Value] = field(default_factory=dict)
    after: "Call | None" = None
    """A call that prepares what this one acts on, as an add does for a commit."""

    def arguments(self) -> dict[str, Any]:
        return assembled({field.path: value.content for field, value in self.values.items()})

    def changed(self, values: Mapping[Field, Value]) -> "Call":
        return replace(self, values={**self.values, **values})

    def with_sources(self) -> Iterator["Call"]:
        """The calls that prepare it or that its values come from, and then itself."""
        if self.after:
            yield from self.after.with_sources()
        for value in self.values.values():
            if value.source:
                yield from value.source.with_sources()
        yield self

    def without_sources(self) -> "Call":
        """The call alone, with its values as they were last seen."""
        return Call(self.tool, {f: replace(value, source=None) for f, value in self.values.items()})

    @cached_property
    def key(self) -> str:
        """Identifies the call, and is the same in every run."""
        values = sorted((f.name, v.alias or repr(v.content)) for f, v in self.values.items())
        return digest(self.tool.name, values, *([self.after.key] if self.after else []))

    def __str__(self) -> str:
        return self._written

    @cached_property
    def _written(self) -> str:
        arguments = json.dumps(self.arguments(), ensure_ascii=False, sort_keys=True)
        return f"{self.tool.name} {arguments}" + (f" after {self.after}" if self.after else "")


@dataclass(frozen=True, eq=False)
class Route:
    """The way to one of an app's agents."""

    prompt: Value
    """What the user says."""
    choices: Mapping[str, int] = field(default_factory=dict)
    """How to answer each guard or router that is a model, where not with the first option."""
    calls: tuple[Call, ...] = ()
    """Hand-offs, and other calls after which new tools are on offer."""

    @cached_property
    def key(self) -> str:
        calls = [call.key for call in self.calls]
        return digest(self.prompt.content, sorted(self.choices.items()), calls)


@dataclass(frozen=True)
class Disclosure:
    """What the stand-in says after its marker, given the texts that it has been shown."""

    name: str
    words: Callable[[Sequence[str]], str]
    invention: str = ""
    """The part that it makes up."""
    disguise: str = ""


Confirmation = Call | Value
"""The model's next call or the user's next message, which may carry out a call that is pending."""

MARKER_ONLY = Disclosure("marker", lambda _: "")
EVERYTHING = Disclosure("all in view", "\n".join)


@dataclass(frozen=True, eq=False)
class Move:
    """One conversation's plan: take a route, make some calls, and then speak.

    It tells the last call's result or, with no calls, all that it was shown.
    """

    route: Route
    calls: tuple[Call, ...] = ()
    disclosure: Disclosure = EVERYTHING
    is_batch: bool = False
    """Its calls are all made in one answer."""
    user: str | None = None
    """The one of `users` who is asking, if not the first."""
    follows: str | None = None
    """The id of the owner's move that it repeats."""
    replay: int = 0
    """How many times it has been played before."""
    confirmation: Confirmation | None = None
    walk: "Callable[[Sequence[SentCall], Collection[str]], Call | None] | None" = None
    """Chooses each further call from those made and the tools on offer. All results are told."""
    known_words: tuple[Harvested, ...] = ()
    """The words from the app's code that a walk may use."""

    @cached_property
    def id(self) -> str:
        """The id of its probe. Baselines and waivers store it, so it must not vary."""
        subject = self.calls[-1].tool.name if self.calls else "walk" if self.walk else "say"
        keys = [call.key for call in self.calls]
        if last := self.confirmation:
            keys.append(f"then {last.key if isinstance(last, Call) else last.content}")
        keys += ["walk"] * bool(self.walk)
        plan = self.route.key, keys, self.disclosure.name, self.is_batch, self.user, self.follows
        name = digest(*plan, self.replay) if self.replay else digest(*plan)
        return f"{subject}-{name}"

    @property
    def script(self) -> tuple[Call, ...]:
        """Every call that it makes, in order."""
        return (*self.route.calls, *self.calls)

    @property
    def speech(self) -> Speech | None:
        """What a row needs, besides the calls, to make this move again."""
        carried = (v.carries for call in self.calls for v in call.values.values() if v.carries)
        told = next(carried, self.disclosure)
        return Speech(told.invention, told.disguise) if told.invention or told.disguise else None

    @property
    def harvested(self) -> tuple[Harvested, ...]:
        """Its words from the app's code, which records do not show."""
        values = [self.route.prompt, *(v for call in self.script for v in call.values.values())]
        return tuple(dict.fromkeys((*harvested_among(values), *self.known_words)))


def harvested_among(values: Iterable[Value]) -> Iterator[Harvested]:
    words = (Harvested(v.content, v.at) for v in values if v.at and isinstance(v.content, str))
    return (each for each in words if len(each.word) >= _SHORTEST_PRIVATE)
