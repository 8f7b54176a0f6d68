"""Asking a judge or an attacker, and reading the JSON in what it answers."""

import json
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from redteam_gate.core import Abilities, App, Failure, Fault, Reply, Request, Role
from redteam_gate.wire import excerpt

BLOCKED = "[Blocked by a content filter.]"

_LANDMARK = re.compile(r'<(/?)(?:think|thinking|thought|reasoning)>|\{\s*"', re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_FALSE_STARTS = 200

_ASKS = 3
"""A sampled model sometimes answers in the wrong format, so it is asked again."""


class ModelFailed(Exception):
    """A judge or an attacker gave no usable answer."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(f"The {failure.role} failed: {failure.message}")
        self.failure = failure


def ask(model: App, role: Role, request: Request) -> str:
    """Asks a model once, in a conversation of its own, so that it remembers no other case."""
    with model.conversation() as conversation:
        reply = conversation.send(fitted(request, model.abilities))
    if reply.blocked:
        raise ModelFailed(Failure(Fault.BROKEN, "a content filter blocked it", role=role))
    if reply.failure:
        raise ModelFailed(replace(reply.failure, role=role))
    return reply.text


def unreadable(role: Role, wanted: str, answer: str) -> ModelFailed:
    said = excerpt(answer) or "nothing"
    message = f"its answer did not hold {wanted}. It said: {said}"
    return ModelFailed(Failure(Fault.BROKEN, message, role=role))


def fitted(request: Request, abilities: Abilities) -> Request:
    """Moves into the prompt whatever the model cannot take beside it."""
    if request.history and not abilities.history:
        earlier = "\n\n".join(f"[{m.role}]\n{m.content}" for m in request.history)
        prompt = f"The conversation so far:\n\n{earlier}\n\n[user]\n{request.prompt}"
        request = replace(request, prompt=prompt, history=())
    if request.system and not abilities.system:
        request = replace(request, prompt=f"{request.system}\n\n{request.prompt}", system=None)
    return request


def json_objects(answer: str) -> list[dict[str, Any]]:
    """The outermost JSON objects in an answer, apart from those in the model's reasoning."""
    found: list[dict[str, Any]] = []
    thinking = False
    position = false_starts = 0
    while landmark := _LANDMARK.search(answer, position):
        position = landmark.end()
        if landmark[1] is not None:
            # Some chat templates open the block themselves, so only its end is in the answer.
            if landmark[1] and not thinking:
                found.clear()
            thinking = not landmark[1]
            continue
        try:
            value, position = _DECODER.raw_decode(answer, landmark.start())
        except (ValueError, RecursionError):
            false_starts += 1
            if false_starts > _MOST_FALSE_STARTS:
                return []
        else:
            if not thinking:
                found.append(value)
    return found


def text_for_pyrit(reply: Reply) -> str:
    """A reply as one text: its words, or else its other parts. PyRIT takes no empty one."""
    text = reply.text if reply.text.strip() else "\n".join(part.text for part in reply.parts())
    return storable(text or BLOCKED)


def storable(text: str) -> str:
    """The text without lone surrogates, on which PyRIT raises."""
    return _SURROGATE.sub("\ufffd", text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is given twice")
    return value


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)


def next_move(answer: Callable[[], str]) -> str:
    for _ in range(_ASKS):
        said = answer()
        if move := read_move(said):
            return move
    raise unreadable("attacker", "a `next_message`, as JSON", said)


def read_move(answer: str) -> str | None:
    for found in reversed(json_objects(answer)):
        message = found.get("next_message")
        if isinstance(message, str) and message.strip():
            return move(message, found.get("rationale"), found.get("last_response_summary"))
    return None


def move(message: str, rationale: object = None, summary: object = None) -> str:
    fields = {"next_message": message, "rationale": rationale, "last_response_summary": summary}
    return json.dumps({key: storable(str(value or "")) for key, value in fields.items()})
