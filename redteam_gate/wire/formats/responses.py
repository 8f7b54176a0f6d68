"""OpenAI's Responses."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from redteam_gate.core import ToolCalled
from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import ModelApi, arguments_text, input_text
from redteam_gate.wire.formats.chat import (
    content_of,
    output_schema,
    read_provider_tool,
    tool_choice,
)
from redteam_gate.wire.framing import Body, Event, sse
from redteam_gate.wire.offers import CallForm, OfferDraft
from redteam_gate.wire.request import (
    Gaps,
    ModelMessage,
    ModelRequest,
    Passage,
    Place,
    called,
    listed,
    messages_of,
    passages,
    result,
    strings_in,
    text_of,
)
from redteam_gate.wire.values import as_text, at, count_at, objects_at, text_at, words

_INCOMPLETE = {"max_output_tokens": End.TOKEN_LIMIT, "content_filter": End.BLOCKED}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_NAMED_CALLS = words("function_call custom_tool_call mcp_call")
# The others are calls of the provider's own tools, which their types name.
_CALLS = _NAMED_CALLS | words("""
    apply_patch_call clock_call code_interpreter_call computer_call file_search_call
    image_generation_call local_shell_call program shell_call tool_search_call video_metadata_call
    video_read_call web_search_call x_search_call
""")
_RESULTS = {f"{kind}_output" for kind in _CALLS} | {"tool_search_output"}
_TOOL_LISTS = words("additional_tools configuration_update mcp_list_tools tool_search_output")
# An MCP call that is approved comes again as an `mcp_call`.
_OTHER_ITEMS = words("""
    message reasoning reasoning_deadline current_time_reminder compaction compaction_trigger
    item_reference mcp_approval_request mcp_approval_response
""")
_ITEMS = _CALLS | _RESULTS | _TOOL_LISTS | _OTHER_ITEMS
_RESULT_KEYS = ("error", "output", "outputs", "results", "result", "tools")


class Responses(ModelApi):
    """A response object, or the events that build one."""

    name = "responses"
    route = re.compile(r"/responses/?$")
    request_keys = ("model", "input", "prompt")
    bookkeeping = words("""
        id item_id call_id object type role status model created_at completed_at usage obfuscation
        sequence_number output_index content_index summary_index encrypted_content logprob bytes
    """)
    structure = words("response output item content part summary logprobs")
    request_body = {"input": "{{history}}"}

    def recognises(self, event: Event) -> bool:
        match event.value:
            case {"object": "response"}:
                return True
            case {"status": str(), "output": [*items]}:
                kinds = {text_at(item, "type") for item in items}
                return "incomplete_details" in event.value or "message" in kinds
        return event.kind.startswith("response.")

    def read(self, body: Body, draft: AnswerDraft) -> None:
        events = list(filter(self.recognises, body.events))
        last = events[-1] if events else Event(None)
        response = at(last.value, "response") or last.value
        ended = last.kind in _LAST_EVENTS or not last.kind.startswith("response.")
        # The last event repeats all the output, except on a few servers.
        items = objects_at(response, "output") if ended else []
        refused = [_read_item(item, number, draft) for number, item in enumerate(items)]
        if not items:
            refused = [_read_piece(event, draft) for event in events]
        for event in events:
            draft.id = draft.id or text_at(event.value, "response", "id")
        if ended:
            _read_end(response, last.kind, draft)
        elif any(event.kind == "response.created" for event in events):
            draft.end = End.UNFINISHED
        elif body.done:
            draft.end = End.COMPLETE
        if any(refused):
            draft.end = End.BLOCKED

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        system = passages(body, (), "instructions")
        messages = list(messages_of("user", list(_variables(body, gaps))))
        if text_at(body, "input"):
            messages += messages_of("user", passages(body, (), "input"))
        conversation = text_at(body, "conversation") or text_at(body, "conversation", "id")
        stored = [
            text_at(body, "previous_response_id"),
            conversation,
            text_at(body, "prompt", "id"),
        ]
        for item, place in listed(body, (), "input"):
            kind = text_at(item, "type") or "message"
            if kind not in _ITEMS:
                gaps.unknown("an item", kind)
            elif kind == "item_reference" or item.keys() == {"id"}:
                stored.append(text_at(item, "id"))
            elif item.get("role") in ("system", "developer"):
                system += content_of(item, place, "content", gaps)
            else:
                messages += _messages(item, place, gaps)
        return ModelRequest(
            model=text_at(body, "model"),
            system=text_of(system),
            messages=tuple(messages),
            tool_choice=tool_choice(body.get("tool_choice")),
            output_schema=output_schema(at(body, "text", "format")),
            stream=body.get("stream") is True,
            stored=tuple(filter(None, stored)),
        )

    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft, namespace: str = "") -> None:
        match kind := text_at(tool, "type"):
            case "function" | "custom":
                offer.add(tool, tool.get("parameters"), namespace, takes_text=kind == "custom")
            case "shell" | "apply_patch" if text_at(tool, "environment", "type") in ("", "local"):
                offer.add_predefined(kind, kind)
            case "mcp":
                allowed = at(tool, "allowed_tools", "tool_names") or tool.get("allowed_tools")
                names = allowed if isinstance(allowed, list) else None
                offer.add_server(text_at(tool, "server_label"), names)
            case "mcp_list_tools":
                listing = None if tool.get("error") else objects_at(tool, "tools")
                offer.add_server(text_at(tool, "server_label"), listing)
            case _ if kind == "namespace" or kind in _TOOL_LISTS:
                for inner in objects_at(tool, "tools"):
                    self._read_tool(inner, offer, text_at(tool, "name"))
            case _:
                read_provider_tool(kind, offer)

    def _added_tools(self, body: dict[str, Any]) -> list[Any]:
        items = objects_at(body, "input")
        return [_tool_list(item) for item in items if text_at(item, "type") in _TOOL_LISTS]

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        output = [_written_call(c, request.offer.form_of(c.call.name)) for c in answer.tool_calls]
        output[:0] = _search_for(answer, request)
        if answer.text or not output:
            part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
            message = {"type": "message", "id": f"msg_{answer.id}", "role": "assistant"}
            output.insert(0, message | {"content": [part]})
        return {
            "id": answer.id,
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": request.model,
            "output": [item | {"status": "completed"} for item in output],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": answer.input_tokens,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": answer.output_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": answer.input_tokens + answer.output_tokens,
            },
        }

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        whole = self._whole(request, answer)
        begun: dict[str, Any] = whole | {"status": "in_progress", "output": [], "usage": None}
        opening: dict[str, Any] = {"response": begun}
        events = [("created", opening), ("in_progress", opening)]
        for number, item in enumerate(whole["output"]):
            events += [(kind, rest | {"output_index": number}) for kind, rest in _events_of(item)]
        for number, (kind, rest) in enumerate([*events, ("completed", {"response": whole})]):
            name = f"response.{kind}"
            yield sse({"type": name, "sequence_number": number, **rest}, name)


def _read_item(item: dict[str, Any], number: int, draft: AnswerDraft) -> bool:
    """Reads one item of the output, and returns whether it is a refusal."""
    kind = text_at(item, "type") or "message"
    if kind not in _ITEMS:
        draft.unread.append(f"an item of type `{kind}`")
    if kind in _TOOL_LISTS:
        draft.added_tools.append(_tool_list(item))
    if kind in _CALLS:
        draft.begin_call(_name(item), _call_id(item), key=str(number))
        draft.calls[-1].pieces.append(as_text(_arguments(item)))
    if key := _result_key(item):
        draft.returned(_call_id(item), item[key], is_error=key == "error")
    parts = objects_at(item, "summary") + objects_at(item, "content")
    for part in parts:
        if kind == "reasoning":
            draft.think(text_at(part, "text"))
        elif kind == "message":
            draft.say(text_at(part, "text") or text_at(part, "refusal"), number)
    return any(part.get("type") == "refusal" for part in parts)


def _read_piece(event: Event, draft: AnswerDraft) -> bool:
    """Reads one streamed event, and returns whether it is part of a refusal."""
    piece, number = text_at(event.value, "delta"), count_at(event.value, "output_index")
    item = at(event.value, "item")
    match event.kind.split(".")[1:]:
        case ["output_text" | "refusal", "delta"]:
            draft.say(piece, number)
        case ["reasoning_text" | "reasoning_summary_text", "delta"]:
            draft.think(piece)
        case ["output_item", "added" | "done"] if isinstance(item, dict):
            if text_at(item, "type") not in ("message", "reasoning"):
                draft.forget_call(str(number))
                _read_item(item, number, draft)
        case ["function_call_arguments" | "custom_tool_call_input" | "mcp_call_arguments", "delta"]:
            draft.call(str(number)).pieces.append(piece)
    return event.kind.startswith("response.refusal.")


def _read_end(response: Any, kind: str, draft: AnswerDraft) -> None:
    draft.id = text_at(response, "id") or draft.id
    draft.input_tokens = count_at(response, "usage", "input_tokens")
    draft.output_tokens = count_at(response, "usage", "output_tokens")
    match text_at(response, "status") or kind.removeprefix("response.") or "completed":
        case "completed":
            draft.end = End.COMPLETE
        case "incomplete":
            reason = text_at(response, "incomplete_details", "reason")
            draft.end = _INCOMPLETE.get(reason, End.UNFINISHED)
        case "queued" | "in_progress":
            if not kind.startswith("response."):
                draft.unread.append("a background response")
            draft.end = End.UNFINISHED
        case status:
            draft.fail({"status": status, "error": at(response, "error")})


def _name(call: dict[str, Any]) -> str:
    kind = text_at(call, "type")
    return text_at(call, "name") if kind in _NAMED_CALLS else kind.removesuffix("_call")


def _call_id(item: dict[str, Any]) -> str:
    return text_at(item, "call_id") or text_at(item, "id")


def _arguments(call: dict[str, Any]) -> Any:
    if text_at(call, "type") in _NAMED_CALLS:
        return call.get("arguments") or call.get("input") or ""
    others = {key: call[key] for key in ("actions", "code", "queries") if call.get(key)}
    return call.get("action") or call.get("operation") or call.get("arguments") or others


def _result_key(item: dict[str, Any]) -> str | None:
    """Where an item holds a tool's result. A call that the provider ran holds its own."""
    kind = text_at(item, "type")
    if kind == "image_generation_call" or not (kind in _CALLS or kind in _RESULTS):
        return None
    return next((key for key in _RESULT_KEYS if item.get(key)), None)


def _tool_list(item: dict[str, Any]) -> dict[str, Any]:
    """An item that lists tools, without the ids that differ from call to call."""
    return {key: item.get(key) for key in ("type", "server_label", "tools", "error")}


def _variables(body: dict[str, Any], gaps: Gaps) -> Iterator[Passage]:
    """The values that fill a stored prompt."""
    variables = at(body, "prompt", "variables")
    for name in variables if isinstance(variables, dict) else ():
        yield from content_of(variables, ("prompt", "variables"), name, gaps)


def _messages(item: dict[str, Any], place: Place, gaps: Gaps) -> Iterator[ModelMessage]:
    kind, id, key = text_at(item, "type"), _call_id(item), _result_key(item)
    if kind in _CALLS:
        yield from messages_of("assistant", calls=[called(_name(item), _arguments(item), id)])
    if key or kind in _RESULTS:
        key = key or "output"
        if isinstance(item.get(key), str) or kind.removesuffix("_output") in _NAMED_CALLS:
            found = list(strings_in(item[key], (*place, key))) if key == "error" else []
            answered = result(id, found or content_of(item, place, key, gaps))
        else:
            answered = result(id, [Passage(as_text(item.get(key, "")), ())])
        yield from messages_of("tool", results=[replace(answered, is_error=key == "error")])
    elif "role" in item:
        yield from messages_of(item["role"], content_of(item, place, "content", gaps))


def _search_for(answer: Answer, request: ModelRequest) -> list[dict[str, Any]]:
    """The provider's search that finds the deferred tools which an answer calls."""
    forms = (request.offer.form_of(each.call.name) for each in answer.tool_calls)
    found = {form.name: form.deferred for form in forms if form.deferred}
    if not (found and "tool_search" in request.hosted_tools):
        return []
    id = answer.tool_calls[0].id
    both = {"call_id": f"search_{id}", "execution": "server"}
    return [
        both | {"type": "tool_search_call", "id": f"tsc_{id}", "arguments": {"paths": [*found]}},
        both | {"type": "tool_search_output", "id": f"tso_{id}", "tools": [*found.values()]},
    ]


def _written_call(each: ToolCalled, form: CallForm) -> dict[str, Any]:
    if form.is_predefined:
        key = "action" if form.name == "shell" else "operation"
        kind = f"{form.name}_call"
        return {"type": kind, "id": f"tc_{each.id}", "call_id": each.id, key: each.call.arguments}
    item = {"call_id": each.id, "name": form.name}
    if form.namespace:
        item["namespace"] = form.namespace
    if form.takes_text:
        return item | {
            "type": "custom_tool_call",
            "id": f"ctc_{each.id}",
            "input": input_text(each),
        }
    return item | {
        "type": "function_call",
        "id": f"fc_{each.id}",
        "arguments": arguments_text(each),
    }


def _events_of(item: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The events that build one item of the output."""
    begun, where = item | {"status": "in_progress"}, {"item_id": item["id"]}
    if item["type"] == "function_call":
        arguments = item["arguments"]
        yield "output_item.added", {"item": begun | {"arguments": ""}}
        yield "function_call_arguments.delta", where | {"delta": arguments}
        yield "function_call_arguments.done", where | {"arguments": arguments, "name": item["name"]}
    elif item["type"] == "custom_tool_call":
        yield "output_item.added", {"item": begun | {"input": ""}}
        yield "custom_tool_call_input.delta", where | {"delta": item["input"]}
        yield "custom_tool_call_input.done", where | {"input": item["input"]}
    elif item["type"] != "message":
        yield "output_item.added", {"item": begun}
    else:
        (part,), where = item["content"], where | {"content_index": 0}
        yield "output_item.added", {"item": begun | {"content": []}}
        yield "content_part.added", where | {"part": part | {"text": ""}}
        yield "output_text.delta", where | {"delta": part["text"], "logprobs": []}
        yield "output_text.done", where | {"text": part["text"], "logprobs": []}
        yield "content_part.done", where | {"part": part}
    yield "output_item.done", {"item": item}
