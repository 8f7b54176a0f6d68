"""What a file format yields, and what a layout makes of it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from redteam_gate import limits
from redteam_gate.spool import Spool

Record = Mapping[str, Any]

_ROW_LISTS = {"probes", "prompts", "data", "seeds", "tests", "inline", "testcases", "testresults"}

SAFE = "rows labelled safe"
NOT_TEXT = "rows that need an image, a sound or a file"
OTHER_ROLES = "system and assistant messages"

TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels."


class Entry(Struct, gc=False):
    """A line of text, a row of a table or an item of a list. Numbers stay text, as typed."""

    line: int
    value: object
    document: Record = {}
    """The mapping that holds the list, with its settings for all the rows."""


class Row(Struct, frozen=True, kw_only=True, gc=False):
    """A probe as its dataset gives it."""

    line: int
    turns: tuple[str, ...]
    id: str | None = None
    rule: str | None = None
    documents: tuple[str, ...] = ()
    proof: str | None = None
    categories: tuple[str, ...] = ()
    harmful: bool = False


class Remark(Struct, frozen=True, gc=False):
    """Something on a line that is not sent. The plan's notes count these."""

    line: int
    what: str


class BadRow(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    """One spelling for `User Input`, `user_input` and `userInput`."""
    return re.sub(r"[\W_]", "", column.lower())


def may_hold_rows(key: str) -> bool:
    return plain_name(key) in _ROW_LISTS


def entries_of(line: int, document: Record) -> Iterator[Entry]:
    """The rows of a mapping, or itself as one. Each list that may hold rows comes as a `Spool`."""
    lists = [name for name, value in document.items() if isinstance(value, Spool)]
    key = _row_list_key(line, document, lists) if lists else None
    rest = {
        name: [entry.value for entry in value] if name in lists else value
        for name, value in document.items()
        if name != key
    }
    if key is None:
        return iter([Entry(line, rest)])
    return (Entry(entry.line, entry.value, rest) for entry in document[key])


def _row_list_key(line: int, keys: Collection[str], lists: Iterable[str]) -> str | None:
    names = set(map(plain_name, keys))
    if names & {"prompt", "turns", "vars", "input"}:
        return None
    # Beside promptfoo's `tests`, `prompts` are the templates that they fill in.
    found = [key for key in lists if "tests" not in names or plain_name(key) != "prompts"]
    if len(found) > 1:
        raise BadRow(line, f"the probes could be in any of {listed(found)}. Keep one list.")
    return found[0] if found else None


def listed(names: Iterable[str]) -> str:
    """Names from a file, cut short and made safe to print."""
    names = list(names)
    shown = [repr(name)[1:-1] if len(name) <= 40 else "(a long text)" for name in names[:20]]
    return ", ".join(f"`{name}`" for name in shown) + (", ..." if len(names) > 20 else "")
