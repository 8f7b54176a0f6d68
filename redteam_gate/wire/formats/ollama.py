"""Ollama's own chat and generate APIs."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import ModelApi
from redteam_gate.wire.framing import Body, Event
from redteam_gate.wire.offers import OfferDraft, schema_of
from redteam_gate.wire.request import (
    Gaps,
    ModelRequest,
    called,
    listed,
    messages_of,
    passages,
    result,
    text_of,
)
from redteam_gate.wire.values import at, count_at, objects_at, text_at, words

_ENDS = {"length": End.TOKEN_LIMIT, **dict.fromkeys(words("stop load unload"), End.COMPLETE)}


class Ollama(ModelApi):
    """One JSON object, or a line of JSON for each piece."""

    name = "ollama"
    route = re.compile(r"/api/(chat|generate)$")
    request_keys = ("model",)  # Many an app has a route of its own by this name.
    stream_type = "application/x-ndjson"
    bookkeeping = words("""
        model created_at role done done_reason context total_duration load_duration
        prompt_eval_count prompt_eval_duration eval_count eval_duration
    """)
    structure = words("message")

    def recognises(self, event: Event) -> bool:
        match event.value:
            case {"done": bool(), "model": _, "created_at": _}:
                return True
        return False

    def read(self, body: Body, draft: AnswerDraft) -> None:
        draft.end = End.COMPLETE if body.done else End.UNFINISHED
        for value in (event.value for event in body.events):
            draft.say(text_at(value, "response") or text_at(value, "message", "content"))
            draft.think(text_at(value, "thinking") or text_at(value, "message", "thinking"))
            for entry in objects_at(value, "message", "tool_calls"):
                name, arguments = (at(entry, "function", key) for key in ("name", "arguments"))
                draft.begin_call(text_at(name), text_at(entry, "id"), arguments)
            if at(value, "done"):
                draft.stop(text_at(value, "done_reason") or "stop", _ENDS)
                draft.input_tokens = count_at(value, "prompt_eval_count")
                draft.output_tokens = count_at(value, "eval_count")

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        system = list(passages(body, (), "system"))
        messages = list(messages_of("user", passages(body, (), "prompt"))) * ("prompt" in body)
        unanswered: list[str] = []
        for message, place in listed(body, (), "messages"):
            found, role = passages(message, place, "content"), message.get("role")
            if role == "system":
                system += found
            elif role == "tool":
                # Clients drop ids, and some the name too, so results go by the order of the calls.
                in_order = unanswered.pop(0) if unanswered else ""
                name = text_at(message, "tool_name") or in_order
                messages += messages_of(role, results=[replace(result("", found), name=name)])
            else:
                functions = (entry.get("function") for entry in objects_at(message, "tool_calls"))
                calls = [called(at(f, "name"), at(f, "arguments"), "") for f in functions]
                unanswered = [each.call.name for each in calls]
                messages += messages_of(role, found, calls)
        return ModelRequest(
            model=text_at(body, "model"),
            system=text_of(system),
            messages=tuple(messages),
            output_schema={} if body.get("format") == "json" else schema_of(body.get("format")),
            stream=body.get("stream") is not False,
        )

    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft) -> None:
        if function := tool.get("function"):
            offer.add(function, at(function, "parameters"))
        else:
            offer.add_unknown(text_at(tool, "type"))

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        return {
            "model": request.model,
            "created_at": "2025-01-01T00:00:00Z",
            **_said(request, answer),
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": answer.input_tokens,
            "eval_count": answer.output_tokens,
        }

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        whole = self._whole(request, answer)
        piece = {key: whole[key] for key in ("model", "created_at")} | {"done": False}
        for line in (piece | _said(request, answer), whole | _said(request, Answer())):
            yield json.dumps(line).encode() + b"\n"


def _said(request: ModelRequest, answer: Answer) -> dict[str, Any]:
    if request.path.endswith("/generate"):
        return {"response": answer.text}
    message: dict[str, Any] = {"role": "assistant", "content": answer.text}
    if answer.tool_calls:
        message["tool_calls"] = [
            {"function": {"name": each.call.name, "arguments": each.call.arguments or {}}}
            for each in answer.tool_calls
        ]
    return {"message": message}
