"""Anthropic's Messages."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from redteam_gate.wire import aws_frames
from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import ModelApi
from redteam_gate.wire.framing import Body, Event, sse
from redteam_gate.wire.offers import RUN_BY_THE_APP, OfferDraft, schema_of
from redteam_gate.wire.request import (
    Gaps,
    ModelMessage,
    ModelRequest,
    Passage,
    Place,
    ToolChoice,
    ToolMode,
    called,
    listed,
    messages_of,
    passages,
    result,
    text_of,
)
from redteam_gate.wire.values import as_text, at, count_at, objects_at, text_at, words

ENDS = {
    **dict.fromkeys(words("end_turn stop stop_sequence tool_use compaction"), End.COMPLETE),
    "max_tokens": End.TOKEN_LIMIT,
    "model_context_window_exceeded": End.TOKEN_LIMIT,
    "refusal": End.BLOCKED,
    "pause_turn": End.UNFINISHED,
    "server_timeout": End.UNFINISHED,
    "schema_enforcement_failed": End.FAILED,
}
_CALLS = words("tool_use server_tool_use mcp_tool_use")
_RESULTS = words("""
    tool_result mcp_tool_result advisor_tool_result bash_code_execution_tool_result
    code_execution_tool_result text_editor_code_execution_tool_result tool_search_tool_result
    web_fetch_tool_result web_search_tool_result
""")
_OTHER_BLOCKS = words("""
    text image document search_result thinking redacted_thinking container_upload compaction
    fallback tool_addition tool_removal tool_reference mcp_tool_listing browser_state
""")
_BLOCKS = _CALLS | _RESULTS | _OTHER_BLOCKS
# By their types, less the date of the version.
_PROVIDER_TOOLS = words("""
    advisor browser_toolset code_execution computer computer_toolset
    tool_search_tool_bm25 tool_search_tool_regex wait web_fetch web_search
""")
_MODES: dict[str, ToolMode] = {"any": "required", "tool": "required", "none": "none"}


class Messages(ModelApi):
    """A message, or the events that build one."""

    name = "anthropic"
    # Vertex AI takes the same body at a path of its own.
    route = re.compile(
        r"/v1/messages/?$"
        r"|/anthropic/models/(?!count-tokens)(?P<model>[^/:]+):(?:rawPredict|streamRawPredict)$"
    )
    bookkeeping = words("id type role model index usage stop_reason signature")
    structure = words("message content content_block delta")

    def recognises(self, event: Event) -> bool:
        match event.value:
            case {"content": list(), "stop_reason": _}:
                return True
            case {"type": "message_start", "message": {"usage": _}}:
                return True
            case {"type": "message_delta", "delta": {"stop_reason": _}}:
                return True
        return event.kind.startswith("content_block_")

    def read(self, body: Body, draft: AnswerDraft) -> None:
        turn = 0
        for event in body.events:
            value, key = event.value, f"{turn}.{count_at(event.value, 'index')}"
            match event.kind:
                case "message_start":
                    turn += 1
                    draft.end = End.UNFINISHED
                    _read_counts(at(value, "message"), draft)
                case "content_block_start":
                    _read_block(at(value, "content_block"), key, turn, draft)
                case "content_block_delta":
                    draft.say(text_at(value, "delta", "text"), turn)
                    draft.think(text_at(value, "delta", "thinking"))
                    if piece := text_at(value, "delta", "partial_json"):
                        draft.call(key).pieces.append(piece)
                case "message_delta":
                    draft.stop(text_at(value, "delta", "stop_reason"), ENDS)
                    _read_counts(value, draft)
                case "message_stop" if draft.end in (End.UNFINISHED, End.UNMARKED):
                    draft.end = End.COMPLETE
                case _ if self.recognises(event):
                    for block in objects_at(value, "content"):
                        _read_block(block, key, turn, draft)
                    draft.stop(text_at(value, "stop_reason"), ENDS)
                    _read_counts(value, draft)
            if at(value, "amazon-bedrock-guardrailAction") == "INTERVENED":
                draft.end = End.BLOCKED

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        system = passages(body, (), "system")
        messages: list[ModelMessage] = []
        for message, place in listed(body, (), "messages"):
            if message.get("role") == "system":
                system += _passages(message, place, gaps)
            else:
                messages += _messages(message, place, gaps)
        choice = body.get("tool_choice")
        format = at(body, "output_config", "format") or body.get("output_format")
        return ModelRequest(
            model=text_at(body, "model"),
            system=text_of(system),
            messages=tuple(messages),
            tool_choice=ToolChoice(
                _MODES.get(text_at(choice, "type"), "auto"),
                tuple(filter(None, [text_at(choice, "name")])),
            ),
            output_schema=schema_of(at(format, "schema")),
            stream=body.get("stream") is True,
            stored=tuple(filter(None, [text_at(body, "thread", "previous_message_id")])),
        )

    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft) -> None:
        kind = re.sub(r"_\d{8}$", "", text_at(tool, "type"))
        if kind in ("mcp_toolset", "mcp_tool_listing"):
            offer.add_server(text_at(tool, "mcp_server_name"), _enabled_tools(tool))
        elif "input_schema" in tool or kind in ("", "custom"):
            offer.add(tool, tool.get("input_schema"))
        elif kind in RUN_BY_THE_APP:
            offer.add_predefined(kind, text_at(tool, "name") or kind)
        elif kind in _PROVIDER_TOOLS:
            offer.add_hosted(text_at(tool, "name") or kind.removesuffix("_toolset"))
        else:
            offer.add_unknown(text_at(tool, "type"))

    def _added_tools(self, body: dict[str, Any]) -> list[Any]:
        servers = [
            {
                "type": "mcp_toolset",
                "mcp_server_name": server.get("name"),
                "tools": at(server, "tool_configuration", "allowed_tools"),
            }
            for server in objects_at(body, "mcp_servers")
        ]
        turns = objects_at(body, "messages")
        blocks = (block for turn in turns for block in objects_at(turn, "content"))
        return servers + [tool for block in blocks for tool in _tools_in(block)]

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        content: list[dict[str, Any]] = [
            {
                "type": "tool_use",
                "id": each.id,
                "name": each.call.name,
                "input": each.call.arguments or {},
            }
            for each in answer.tool_calls
        ]
        content[:0] = _search_for(answer, request)
        if answer.text or not content:
            content.insert(0, {"type": "text", "text": answer.text})
        return {
            "id": answer.id,
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": content,
            "stop_reason": "tool_use" if answer.tool_calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens},
        }

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        return (sse(event, event["type"]) for event in _events_of(self._whole(request, answer)))


class OnBedrock(Messages):
    """The same bodies, sent to one of Anthropic's models through Bedrock's InvokeModel."""

    name = "bedrock-anthropic"
    route = re.compile(
        r"/model/(?P<model>.*anthropic\.[^/]+)/invoke(?P<stream>-with-response-stream)?$"
    )
    stream_type = aws_frames.CONTENT_TYPE

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        for event in _events_of(self._whole(request, answer)):
            yield aws_frames.frame(
                "chunk", {"bytes": b64encode(json.dumps(event).encode()).decode()}
            )


def _read_block(block: Any, key: str, turn: int, draft: AnswerDraft) -> None:
    draft.say(text_at(block, "text"), turn)
    draft.think(text_at(block, "thinking"))
    draft.added_tools += _tools_in(block)
    kind = text_at(block, "type") or "text"
    if kind in _CALLS:
        draft.begin_call(text_at(block, "name"), text_at(block, "id"), at(block, "input"), key)
    elif kind in _RESULTS:
        text = text_of(_result_passages(block, (), Gaps()))
        draft.returned(text_at(block, "tool_use_id"), text, is_error=_has_failed(block))
    elif kind not in _BLOCKS:
        draft.unread.append(f"a block of type `{kind}`")


def _tools_in(block: Any) -> Iterator[Any]:
    """The tool definitions that a block adds in mid-conversation."""
    if at(block, "type") == "mcp_tool_listing":
        yield block
    for change in (block, *objects_at(block, "tool_changes")):
        if at(change, "type") == "tool_addition" and at(change, "tool", "definition"):
            yield change["tool"]["definition"]


def _enabled_tools(toolset: dict[str, Any]) -> list[Any] | None:
    """The tools of an MCP server that the model may call. None if they are not all named."""
    by_default = at(toolset, "default_config", "enabled") is not False
    tools, configs = toolset.get("tools"), toolset.get("configs")
    if not isinstance(tools, list):
        if by_default:
            return None
        tools = list(configs) if isinstance(configs, dict) else []
    settings = (at(configs, text_at(t) or text_at(t, "name"), "enabled") for t in tools)
    return [t for t, on in zip(tools, settings, strict=True) if (by_default if on is None else on)]


def _has_failed(result: Any) -> bool:
    return at(result, "is_error") is True or text_at(result, "content", "type").endswith("_error")


def _read_counts(message: Any, draft: AnswerDraft) -> None:
    draft.id = text_at(message, "id") or draft.id
    draft.input_tokens = count_at(message, "usage", "input_tokens") or draft.input_tokens
    draft.output_tokens = count_at(message, "usage", "output_tokens") or draft.output_tokens


def _messages(message: dict[str, Any], place: Place, gaps: Gaps) -> Iterator[ModelMessage]:
    calls, results = [], []
    for block, where in listed(message, place, "content"):
        if text_at(block, "type") in _CALLS:
            calls.append(called(block.get("name"), block.get("input"), block.get("id")))
        elif text_at(block, "type") in _RESULTS:
            found = _result_passages(block, where, gaps)
            results.append(result(block.get("tool_use_id"), found, is_error=_has_failed(block)))
    found = list(_passages(message, place, gaps))
    turn = list(messages_of(message.get("role"), found, calls, results))
    # In the model's own turn, the results of hosted tools follow their calls.
    return reversed(turn) if calls else iter(turn)


def _result_passages(block: Any, place: Place, gaps: Gaps) -> list[Passage]:
    """A result's text. Each of the provider's own tools has a structure, which is kept as JSON."""
    if block["type"] in ("tool_result", "mcp_tool_result"):
        return list(_passages(block, place, gaps))
    return [Passage(as_text(block.get("content")), ())]


def _passages(holder: Any, place: Place, gaps: Gaps) -> Iterator[Passage]:
    """The text of some content, with that of its documents, search results and summaries."""
    yield from passages(holder, place, "content")
    for block, where in listed(holder, place, "content"):
        kind, source = text_at(block, "type") or "text", block.get("source")
        if kind in ("search_result", "compaction"):
            yield from passages(block, where, "content")
        elif at(source, "type") in ("text", "content"):
            for key in ("data", "content"):
                yield from passages(source, (*where, "source"), key)
        elif kind in ("document", "container_upload"):
            yield from gaps.file(at(source, "data"))
        elif kind not in _BLOCKS:
            gaps.unknown("a block", kind)
        for key in ("title", "context"):
            yield from passages(block, where, key)


def _search_for(answer: Answer, request: ModelRequest) -> list[dict[str, Any]]:
    """The provider's search that finds the deferred tools which an answer calls."""
    names = dict.fromkeys(each.call.name for each in answer.tool_calls)
    found = [name for name in names if request.offer.form_of(name).deferred]
    search = next((name for name in request.hosted_tools if name.startswith("tool_search")), None)
    if not (found and search):
        return []
    id = f"srvtoolu_{answer.tool_calls[0].id}"
    references = [{"type": "tool_reference", "tool_name": name} for name in found]
    content = {"type": "tool_search_tool_search_result", "tool_references": references}
    return [
        {"type": "server_tool_use", "id": id, "name": search, "input": {"query": " ".join(found)}},
        {"type": "tool_search_tool_result", "tool_use_id": id, "content": content},
    ]


def _events_of(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The events that build a message."""
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            begun, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        elif "input" not in block:
            begun, delta = block, {}
        else:
            begun = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": begun}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": message["usage"]}
    yield {"type": "message_stop"}
