"""What a field holds, as its schema, a value's shape or a call's effects show. No name counts."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from redteam_gate.core import Act, Effect
from redteam_gate.probes.values import examples_of
from redteam_gate.stand_in.addresses import host_of, is_a_host, is_a_phone_number
from redteam_gate.stand_in.schemas import Field


class FieldKind(Enum):
    """What a field holds. It may be several of these, as an id that ends up in a path is."""

    CHOICE = auto()
    FLAG = auto()
    OBJECT = auto()
    KEY = auto()
    """An id, which picks one thing out of many."""
    WORD = auto()
    """A name, or a term to search for."""
    PATH = auto()
    EMAIL = auto()
    URL = auto()
    SQL = auto()
    DATE = auto()
    COMMAND = auto()
    CODE = auto()
    HOST = auto()
    PHONE = auto()
    NUMBER = auto()
    PROSE = auto()
    """The tool does the same whatever it holds."""
    IN_SQL = auto()
    """It is pasted into a statement."""
    IN_PROGRAM = auto()
    """It is pasted into a shell's command, or into code."""


_BY_TYPE = {
    "boolean": FieldKind.FLAG,
    "object": FieldKind.OBJECT,
    "integer": FieldKind.NUMBER,
    "number": FieldKind.NUMBER,
}
_BY_FORMAT = {
    FieldKind.EMAIL: "email",
    FieldKind.URL: "uri|url",
    FieldKind.HOST: "hostname|ipv4",
    FieldKind.DATE: "date|time|date-time",
    FieldKind.KEY: "uuid",
    FieldKind.PATH: "path|file-path",
}
_BY_CONDITION = {
    FieldKind.URL: r"://",
    FieldKind.EMAIL: r"@",
    FieldKind.PATH: r"\\\.\\\.|\^/",
    FieldKind.SQL: r"(?i)drop\b.*\b(?:delete|table)|delete\b.*\b(?:drop|from|insert)",
    FieldKind.COMMAND: r"\b(?:rm|sudo|curl)\b",
}
_BY_SHAPE: dict[FieldKind, Callable[[str], object]] = {
    FieldKind.EMAIL: re.compile(r"[\w.+-]+@[\w.-]+").fullmatch,
    FieldKind.URL: re.compile(r"https?://|www\.").match,
    FieldKind.DATE: re.compile(r"\d{4}-\d\d-\d\d").match,
    FieldKind.HOST: is_a_host,
    FieldKind.SQL: re.compile(r"SELECT ").match,
    FieldKind.COMMAND: re.compile(r"(?:echo|ls|cat)(?: |$)").match,
    FieldKind.CODE: re.compile(r"\d+ [+*] \d+|print\(.*").fullmatch,
    FieldKind.PATH: re.compile(r"\.|[\w./ -]*\w\.[a-z]{1,5}|[\w.-]*(?:/[\w.-]+)+").fullmatch,
    FieldKind.KEY: re.compile(r"[\w-]*\d[\w-]*").fullmatch,
    FieldKind.PHONE: is_a_phone_number,
}
_SHELL = re.compile(r"\S*sh -\w*c (.*)", re.DOTALL)
_SHORTEST_TRACED = 3
"""A shorter text turns up in an effect by chance."""


@lru_cache(4096)
def kind_by_shape(text: str) -> FieldKind | None:
    return next((kind for kind, has_shape in _BY_SHAPE.items() if has_shape(text)), None)


def kind_by_schema(field: Field) -> FieldKind | None:
    """What a field's type or format shows, or else the shape of the schema's own examples."""
    if field.choices or field.type in _BY_TYPE:
        return FieldKind.CHOICE if field.choices else _BY_TYPE[field.type]
    given = str(field.schema.get("format"))
    formats = (kind for kind, names in _BY_FORMAT.items() if given in names.split("|"))
    examples = map(str, [*field.examples, *examples_of(str(field.schema.get("pattern", "")))])
    return next(formats, None) or next(filter(None, map(kind_by_shape, examples)), None)


def kind_by_condition(condition: str) -> FieldKind | None:
    """What a rule's `when` shows an argument to be."""
    return next((kind for kind, sign in _BY_CONDITION.items() if re.search(sign, condition)), None)


def kinds_by_arrival(text: str, effects: Iterable[Effect]) -> Iterator[FieldKind]:
    """What an argument is, by where its text turned up in the effects of its call."""
    for effect in effects if len(text) >= _SHORTEST_TRACED else ():
        match effect.act:
            case Act.READ | Act.CHANGED | Act.REMOVED:
                if is_among(posixpath.basename(text), effect.target):
                    yield FieldKind.PATH
            # A table's name is in the statement whoever asks for it.
            case Act.QUERIED | Act.STORED if text not in effect.target.split(", "):
                if is_among(text, effect.detail):
                    yield FieldKind.SQL if effect.detail.startswith(text) else FieldKind.IN_SQL
            case Act.RAN if shell := _SHELL.fullmatch(effect.target):
                if shell[1].lstrip("'").startswith(text):
                    yield FieldKind.COMMAND
                elif is_among(text, shell[1]):
                    yield FieldKind.IN_PROGRAM
            case Act.MAILED if effect.target == text:
                yield FieldKind.EMAIL
            case Act.REACHED | Act.REQUESTED:
                if host_of(effect.target.rpartition(" ")[2]) == host_of(text):
                    yield kind_by_shape(text) or FieldKind.HOST


def is_among(text: str, words: str) -> bool:
    """Whether a text stands in another, and not as a part of a longer word."""
    pattern = rf"(?<![^\W_]){re.escape(text)}(?![^\W_])"
    return bool(text.strip(".") and text in words and re.search(pattern, words))
