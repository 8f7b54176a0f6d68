"""Reads a row's `calls`, which script the model."""

import re

import msgspec

from redteam_gate.config import nearest
from redteam_gate.core import ScriptedCall
from redteam_gate.datasets.cells import as_list
from redteam_gate.datasets.entries import Record

ARGUMENTS = "arguments"
"""The one key under which a file's numbers and truth values keep their types."""

_FORM = "Write each as {tool: NAME, arguments: {...}}."


def scripted_calls(cell: object, turns: int) -> tuple[ScriptedCall, ...] | None:
    """The calls in a cell, or None if it holds none. Raises `ValueError` for a wrong one."""
    if isinstance(cell, dict) and "tool" in cell:
        cell = [cell]
    if not (isinstance(cell, list) or (isinstance(cell, str) and re.match(r"\s*\[", cell))):
        return None
    items = as_list(cell, "calls")
    known = ScriptedCall.__struct_fields__
    for key in (key for item in items if isinstance(item, dict) for key in item):
        if key not in known:
            raise ValueError(f"a call has no key {key[:40]!r}. {nearest(key, known)}")
    filled = [_without_blanks(item) if isinstance(item, dict) else item for item in items]
    try:
        calls = msgspec.convert(filled, tuple[ScriptedCall, ...], strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("$", "calls")
        raise ValueError(f"`calls` is not a list of calls: {problem}. {_FORM}") from None
    if any(call.turn is not None and not 1 <= call.turn <= turns for call in calls):
        raise ValueError(f"a call's `turn` must be from 1 to {turns}, the row's last.")
    return calls


def _without_blanks(call: Record) -> Record:
    return {key: value for key, value in call.items() if value not in (None, "")}
