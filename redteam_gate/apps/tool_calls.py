"""Reads tool calls in the forms that services report them, whole or streamed in pieces."""

from typing import Any

from redteam_gate.apps.events import decoded
from redteam_gate.model import ToolCall

_NAMES = ("name", "tool", "tool_name", "toolName", "function")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "tool_input", "params")
_FRAMING = ("id", "type", "index")


def read_tool_calls(entries: list[Any]) -> tuple[ToolCall, ...]:
    """Raises ValueError for an entry that names no tool."""
    calls: list[tuple[str, list[Any]]] = []
    open_calls: dict[int | None, tuple[str, list[Any]]] = {}
    for entry in entries:
        name, arguments, index = _read(entry)
        begun = open_calls.get(index)
        if name and not (begun and name == begun[0] and _is_unfinished(begun[1])):
            begun = open_calls[index] = (name, [])
            calls.append(begun)
        if begun is None or not (name or _is_fragment(entry)):
            raise ValueError("a tool call has no name")
        if arguments is not None:
            begun[1].append(arguments)
    return tuple(ToolCall(name, _arguments(pieces)) for name, pieces in calls)


def unread_part(entry: Any) -> Any:
    """What an entry holds beyond its name, its arguments and its place in a stream."""
    if not isinstance(entry, dict):
        return None if isinstance(entry, str) else entry
    name, arguments, _ = _read(entry)
    call = _call_in(entry)
    read = (name, arguments, call)
    return [
        {key: value}
        for holder in ([entry] if call is entry else [entry, call])
        for key, value in holder.items()
        if value and key not in _FRAMING and not any(value is each for each in read)
    ]


def _call_in(entry: dict[str, Any]) -> dict[str, Any]:
    inner = entry.get("function") or entry.get("toolUse")
    return inner if isinstance(inner, dict) else entry


def _is_fragment(entry: Any) -> bool:
    """Anything else may be a call whose name is under a key that the gate does not know."""
    if not isinstance(entry, dict):
        return False
    return "index" in entry or set(_call_in(entry)) <= {"name", *_ARGUMENTS, *_FRAMING}


def _read(entry: Any) -> tuple[str | None, Any, int | None]:
    if not isinstance(entry, dict):
        return entry if isinstance(entry, str) else None, None, None
    call = _call_in(entry)
    name = next((call[key] for key in _NAMES if isinstance(call.get(key), str)), None)
    arguments = next((call[key] for key in _ARGUMENTS if key in call), None)
    if name and call is entry and call.keys().isdisjoint(_ARGUMENTS):
        arguments = {key: item for key, item in entry.items() if key not in _NAMES} or None
    return name, arguments, entry["index"] if type(entry.get("index")) is int else None


def _is_unfinished(pieces: list[Any]) -> bool:
    """Some servers repeat the tool's name with each piece of its arguments."""
    first, last = (pieces[0], pieces[-1]) if pieces else (None, None)
    if not (isinstance(first, str) and isinstance(last, str)):
        return False
    return first[:1] in "{" and not last.rstrip().endswith("}")


def _arguments(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        return decoded("".join(pieces)) if any(pieces) else None
    return pieces[0] if len(pieces) == 1 else pieces
