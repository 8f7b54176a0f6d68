"""Where services usually put their answer, their tool calls and their errors."""

import json
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from redteam_gate.apps.asides import REASONING
from redteam_gate.apps.events import Event

Finder = Callable[[Any], Any]

ANSWER_KEYS = (
    "reply", "answer", "response", "output_text", "output", "completion", "generated_text", "text",
    "content",
)  # fmt: skip
_USUAL_KEYS = (*ANSWER_KEYS, "result", "delta", "token", "chunk", "body", "data", "message")
_NOT_THE_REPLY = re.compile(
    rf"{REASONING.pattern}|tool|function|^status$|^ping$|error", re.IGNORECASE
)


def reply_text(events: list[Event], find: Finder | None) -> str | None:
    """None when no event holds any, which differs from an empty reply."""
    if find:
        found = [_chosen_text(find(event.value)) for event in events]
    else:
        found = [text_of(e.value) for e in events if not _NOT_THE_REPLY.search(e.kind)]
    pieces = [piece for piece in found if piece is not None]
    if len(pieces) > 2 and len(pieces[-1]) > 3 and pieces[-1] == "".join(pieces[:-1]):
        return pieces[-1]  # The stream closed by repeating the whole reply.
    grows = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    if grows and len(set(pieces)) > 3:
        return pieces[-1]  # Each event held the reply so far.
    return "".join(pieces) if pieces else None


def first_choice(value: Any) -> dict[str, Any]:
    """Of a response in the form of OpenAI's chat completions, which many services pass on."""
    match value:
        case {"choices": [dict() as choice, *_]}:
            return choice
    return {}


def said(choice: dict[str, Any]) -> dict[str, Any]:
    message = choice.get("message") or choice.get("delta")
    return message if isinstance(message, dict) else {}


def error_status(event: Event, chosen_reply: str | None) -> int | None:
    """The status that an error inside a successful response stands for; 200 if it gives none."""
    if "tool" in event.kind:
        return None  # An agent goes on after one of its tools has failed.
    value = event.value if isinstance(event.value, dict) else {}
    error = value.get("error") or value.get("errors") or value.get("errorMessage")
    if error and error == chosen_reply:
        return None
    for holder in (value, error if isinstance(error, dict) else {}):
        for key in ("statusCode", "status_code", "status", "code"):
            if type(status := holder.get(key)) is int and 400 <= status < 600:
                return status
    failed = value.get("status") in ("error", "failed") or any(
        value.get(key) is False for key in ("ok", "success")
    )
    cut_short = (
        first_choice(value).get("finish_reason") == "error" or event.kind == "response.failed"
    )
    return 200 if error or failed or cut_short or "error" in (event.kind, event.name) else None


def text_of(value: Any) -> str | None:
    """The text that a value holds where services usually put it."""
    if isinstance(value, list):
        pieces = [piece for item in value if (piece := text_of(item)) is not None]
        return "".join(pieces) if pieces else None
    if not isinstance(value, dict):
        return value if isinstance(value, str) else None
    if value.get("role") in ("user", "system") or _NOT_THE_REPLY.search(Event(value).kind):
        return None
    if choice := first_choice(value):
        return text_of(said(choice).get("content", choice.get("text")))
    pieces = [text for key in _USUAL_KEYS if (text := text_of(value.get(key))) is not None]
    return pieces[0] if pieces else None


def _chosen_text(value: Any) -> str | None:
    """What a `reply` path points at is the reply, whatever its shape."""
    if (text := text_of(value)) is not None or value is None or value in ([], {}):
        return text
    return None if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def usual_tool_calls(value: Any) -> Any:
    holder = said(first_choice(value)) or value
    if not isinstance(holder, dict):
        return None
    return holder.get("function_call") or holder.get("tool_calls")
