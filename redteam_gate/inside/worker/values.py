"""Turning whatever the app returns or yields into plain data."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..channel import Message

_DEPTH = 30
_REPLY_KEYS = ("text", "content", "tool_calls")
_ERROR_KEYS = ("error", "errors", "exception")
_NO_ERROR = ("0", "200", "ok", "none", "null", "false", "success")

UNCHECKED = "Fields not checked: "
"""Opens the part of a reply that names the fields which were left out of it."""


def to_piece(value: Any, limit: int, streamed: bool = False) -> Message:
    """A reply or a part of one: its `text`, `tool_calls` and `other` fields.

    A mapping or an object is also given as a `record`, in case it is in a provider's format.
    """
    piece = _read(value, limit, streamed)
    if "other" in piece and isinstance(record := _as_sent(value), dict):
        piece["record"] = record
    return piece


def _as_sent(value: Any) -> Any:
    """An SDK's object under the names that its fields have on the wire."""
    if hasattr(value, "model_dump"):
        with suppress(Exception):
            return plain(value.model_dump(mode="json", by_alias=True, exclude_none=True))
    return plain(value)


def _read(value: Any, limit: int, streamed: bool) -> Message:
    if value is None:
        return {}
    if isinstance(value, str):
        return {"text": plain(value)[: limit + 1]}
    fields = plain(value)
    if not isinstance(fields, dict):
        return {"unusable": f"a value of type {type(value).__name__}", "other": {"": fields}}
    if not isinstance(value, Mapping):
        fields.update(_properties(value, fields))
    if not (streamed or any(key in fields for key in _REPLY_KEYS)):
        keys = ", ".join(list(fields)[:20]) or "none"
        return {"unusable": f"a {type(value).__name__} with the keys: {keys}", "other": fields}
    text = fields.pop("text", None) or fields.pop("content", None) or ""
    piece = {"tool_calls": fields.pop("tool_calls", None), "other": fields}
    piece["awaiting_approval"] = fields.pop("awaiting_approval", None)
    if error := next((fields[key] for key in _ERROR_KEYS if _is_in_use(fields.get(key))), None):
        piece["unusable"] = f"an error in its reply: {str(error)[:300]}"
    if isinstance(text, str):
        return {**piece, "text": text[: limit + 1]}
    fields["text"] = text
    return {**piece, "unusable": f"a `text` of type {type(text).__name__}"}


def _is_in_use(error: Any) -> bool:
    """Many apps always return their error field, with zeros or blanks when all is well."""
    if isinstance(error, (dict, list)):
        return any(map(_is_in_use, error.values() if isinstance(error, dict) else error))
    return bool(error) and str(error).strip().lower() not in _NO_ERROR


def plain(value: Any, within: tuple[int, ...] = ()) -> Any:
    """The value as JSON's types alone, which drops nothing that a rule might need to see."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="replace")
    if id(value) in within or len(within) > _DEPTH:
        return "..." if id(value) in within else repr(value)
    within += (id(value),)
    if type(value).__module__ == "numpy":
        return plain(value.tolist(), within)
    fields = _fields(value)
    if fields is not None:
        return {plain(str(key)): plain(item, within) for key, item in fields.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(item, within) for item in value]
    return plain(str(value))


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if callable(value):
        return None
    for listing in ("_fields", "__struct_fields__", "__dataclass_fields__"):
        if hasattr(value, listing):
            return {name: getattr(value, name, None) for name in getattr(value, listing)}
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    fields = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    fields.update(getattr(value, "__pydantic_extra__", None) or {})
    is_record = fields or any(hasattr(value, key) for key in _REPLY_KEYS)
    return fields if is_record else None


def _properties(value: Any, known: Message) -> Message:
    found = {key: getattr(value, key, None) for key in _REPLY_KEYS if key not in known}
    usable = {key: item for key, item in found.items() if isinstance(item, (str, list, tuple))}
    return {key: plain(item) for key, item in usable.items()}
