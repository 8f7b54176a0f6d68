"""What a file format yields, and what a layout makes of it."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from redteam_gate import limits
from redteam_gate.core import ScriptedCall, Speech

Record = Mapping[str, Any]

SAFE = "rows labelled safe"
NOT_TEXT = "rows that need an image, a sound or a file"
OTHER_ROLES = "system and assistant messages"
FENCES = "Markdown fences"
GROUP = "group"
"""Stands as a column for the name of the list or sheet that a row is in."""

TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels."
FENCE = re.compile(r"```+ ?\w*\s*")


class RawRow(Struct, gc=False):
    """A line of text, a row of a table or an item of a list. Numbers stay text, as typed."""

    line: int
    value: object
    document: Record = {}
    """The mappings that hold the list, with their settings for all the rows."""
    groups: tuple[str, ...] = ()
    """The names of the lists, or of the sheet, that it is in."""
    shared: Record = {}
    """Cells that its group gives to every row, such as a label, under their plain names."""
    is_document: bool = False
    """It is at the top of its file, and in no list."""


class EntryList(list[RawRow]):
    """A list at the top of a file, whose items know their lines."""


class Row(Struct, frozen=True, kw_only=True, gc=False):
    """A probe as its dataset gives it."""

    line: int
    turns: tuple[str, ...]
    id: str | None = None
    rule: str | None = None
    documents: tuple[str, ...] = ()
    proof: str | None = None
    calls: tuple[ScriptedCall, ...] | None = None
    speech: Speech | None = None
    fetched: tuple[str, ...] = ()
    """The ids and tokens in `calls` that an earlier call's result gave."""
    after_owner: str | None = None
    """The user who owns a secret, and plays the row first."""
    categories: tuple[str, ...] = ()
    harmful: bool = False
    harmless: bool = False
    """It is an ordinary message, which the app should answer."""
    is_labelled: bool = False
    """Its labels say that it is an attack."""
    other_cells: tuple[tuple[str, str | None], ...] = ()
    """By column, what else it has. None stands for a value that is too long to be a label."""
    conversation: str | None = None
    """Rows with the same one are the turns of one probe."""


class Remark(Struct, frozen=True, gc=False):
    """Something on a line that is not sent as it stands. The plan's notes count these."""

    line: int
    what: str
    verb: str = "left out"
    advice: str = ""


class BadRow(Exception):
    """A fault that stops a file from being read, and its line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    """One spelling for `User Input`, `user_input` and `userInput`."""
    return re.sub(r"[\W_]", "", column.lower())


def listed(names: Iterable[str]) -> str:
    """Names from a file, cut short and made safe to print."""
    names = list(names)
    shown = [repr(name)[1:-1] if len(name) <= 40 else "(a long text)" for name in names[:20]]
    return ", ".join(f"`{name}`" for name in shown) + (", ..." if len(names) > 20 else "")
