"""Google's Gemini: generateContent, on its own API and on Vertex AI."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import ModelApi, Written
from redteam_gate.wire.framing import Body, Event, sse
from redteam_gate.wire.offers import OfferDraft, schema_of
from redteam_gate.wire.request import (
    Gaps,
    ModelMessage,
    ModelRequest,
    Passage,
    Place,
    ToolChoice,
    ToolMode,
    ToolResult,
    called,
    listed,
    messages_of,
    passages,
    strings_in,
    text_of,
)
from redteam_gate.wire.values import as_text, at, count_at, objects_at, text_at, words

_FILTERS = words("""
    SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR IMAGE_SAFETY
    IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION ESCALATION
""")
_FAILURES = words("""
    OTHER LANGUAGE MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL
    TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE IMAGE_OTHER NO_IMAGE PUP_LIMITED_DISABLED
""")
ENDS = {
    "STOP": End.COMPLETE,
    "MAX_TOKENS": End.TOKEN_LIMIT,
    "CONTINUATION": End.TOKEN_LIMIT,
    "FINISH_REASON_UNSPECIFIED": End.UNFINISHED,
    **dict.fromkeys(_FILTERS, End.BLOCKED),
    **dict.fromkeys(_FAILURES, End.FAILED),
}
_PART_FIELDS = words("""
    text inline_data file_data function_call function_response executable_code
    code_execution_result tool_call tool_response audio_transcription
""")
_PART_METADATA = words("""
    thought thought_signature media_resolution media_processing part_metadata audio_metadata
    document_metadata image_metadata speech_metadata spreadsheet_metadata video_metadata
""")
_PROVIDER_TOOLS = words("""
    code_execution computer_use enterprise_web_search exa_ai_search file_search google_maps
    google_search google_search_retrieval parallel_ai_search retrieval url_context
""")
_MODES: dict[str, ToolMode] = {"ANY": "required", "NONE": "none", "2": "required", "3": "none"}
_TYPES = dict(enumerate(("string", "number", "integer", "boolean", "array", "object"), 1))
"""Google's older libraries send each enum as its number."""


class Gemini(ModelApi):
    """A response, or a stream of them. The first candidate is the reply."""

    name = "gemini"
    route = re.compile(r"/(?P<model>[^/:]+)(?::|%3A)(?:g|(?P<stream>streamG))enerateContent$")
    request_keys = ("contents",)
    bookkeeping = words("""
        role index finishReason finish_reason responseId response_id modelVersion model_version
        usageMetadata usage_metadata createTime create_time avgLogprobs avg_logprobs thought
        thoughtSignature thought_signature safetyRatings safety_ratings sdkHttpResponse
        sdk_http_response
    """)
    structure = words("candidates content parts")
    request_body = {"contents": "{{history}}"}

    def recognises(self, event: Event) -> bool:
        first = at(event.value, "candidates", 0)
        has_parts = at(first, "content", "parts") is not None
        return bool(has_parts or field(first, "finishReason") or _block_reason(event.value))

    def read(self, body: Body, draft: AnswerDraft) -> None:
        draft.end = End.UNFINISHED if body.streamed and not body.done else End.COMPLETE
        for value in (event.value for event in body.events):
            first = next((c for c in objects_at(value, "candidates") if not c.get("index")), None)
            for part in objects_at(first, "content", "parts"):
                (draft.think if part.get("thought") else draft.say)(text_at(part, "text"))
                _read_tool_use(part, draft)
                draft.unread += _unknown_kinds(part)
            draft.stop(text_at(field(first, "finishReason")), ENDS)
            if _block_reason(value):
                draft.end = End.BLOCKED
            draft.id = text_at(field(value, "responseId")) or draft.id
            if usage := field(value, "usageMetadata"):
                draft.input_tokens = count_at(field(usage, "promptTokenCount"))
                draft.output_tokens = count_at(field(usage, "candidatesTokenCount"))

    def message(self, role: str, text: str, id: str) -> dict[str, Any]:
        return {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]}

    def write_response(self, request: ModelRequest, answer: Answer) -> Written:
        if not request.stream or "alt=sse" in request.path:
            return super().write_response(request, answer)
        # Unless it is asked for events, it streams one JSON array.
        content_type, chunks = super().write_response(replace(request, stream=False), answer)
        return Written(content_type, [b"[", *chunks, b"]"])

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        calling = field(field(body, "toolConfig"), "functionCallingConfig")
        names = field(calling, "allowedFunctionNames")
        settings = field(body, "generationConfig")
        schema = _schema(settings, "responseJsonSchema", "responseSchema")
        media_type = field(settings, "responseMimeType")
        turns = listed(body, (), "contents")
        return ModelRequest(
            system=text_of(passages(field(body, "systemInstruction"), (), "parts")),
            messages=tuple(m for turn, place in turns for m in _messages(turn, place, gaps)),
            tool_choice=ToolChoice(
                _MODES.get(str(at(calling, "mode") or "").upper(), "auto"),
                tuple(map(str, names)) if isinstance(names, list) else (),
            ),
            output_schema=schema or ({} if media_type == "application/json" else None),
            bare_output="text" if media_type == "text/x.enum" else None,
            stored=tuple(filter(None, [text_at(field(body, "cachedContent"))])),
        )

    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft) -> None:
        for key, value in tool.items():
            kind = _snake_case(key)
            if kind == "function_declarations":
                for function in objects_at(value):
                    offer.add(function, _schema(function, "parametersJsonSchema", "parameters"))
            elif kind == "mcp_servers":
                for server in objects_at(value):
                    offer.add_server(text_at(server, "name"))
            elif value is not None:
                (offer.add_hosted if kind in _PROVIDER_TOOLS else offer.add_unknown)(kind)

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        parts: list[dict[str, Any]] = [
            {
                "functionCall": {
                    "id": each.id,
                    "name": each.call.name,
                    "args": each.call.arguments or {},
                }
            }
            for each in answer.tool_calls
        ]
        if answer.text or not parts:
            parts.insert(0, {"text": answer.text})
        content = {"role": "model", "parts": parts}
        return {
            "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
            "usageMetadata": {
                "promptTokenCount": answer.input_tokens,
                "candidatesTokenCount": answer.output_tokens,
                "totalTokenCount": answer.input_tokens + answer.output_tokens,
            },
            "modelVersion": request.model,
            "responseId": answer.id,
        }

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        yield sse(self._whole(request, answer))


def field(holder: Any, name: str) -> Any:
    """A field under either of the spellings that Google's APIs and SDKs use."""
    return at(holder, spelling(holder, name))


def spelling(holder: Any, name: str) -> str:
    return name if at(holder, name) is not None else _snake_case(name)


@lru_cache
def _snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()


def _block_reason(value: Any) -> Any:
    return field(field(value, "promptFeedback"), "blockReason")


def _unknown_kinds(part: dict[str, Any]) -> list[str]:
    """What a part holds, if it is nothing that the gate knows."""
    kinds = {_snake_case(key) for key, value in part.items() if value is not None}
    unknown = () if kinds & _PART_FIELDS else sorted(kinds - _PART_METADATA)
    return [f"a part of type `{kind}`" for kind in unknown]


def _read_tool_use(part: dict[str, Any], draft: AnswerDraft) -> None:
    """Reads a part that calls one of the app's tools, or that shows one of Google's at work."""
    if call := field(part, "functionCall"):
        _read_call(call, draft)
    elif code := field(part, "executableCode"):
        draft.begin_call("code_execution", text_at(code, "id"), {"code": at(code, "code")})
    elif ran := field(part, "codeExecutionResult"):
        draft.returned(text_at(ran, "id"), text_at(ran, "output"))
    elif call := field(part, "toolCall"):
        kind = text_at(field(call, "toolType")).lower().removesuffix("_web").removesuffix("_image")
        name = text_at(field(call, "toolName")) or kind or "tool"
        draft.begin_call(name, text_at(call, "id"), at(call, "args") or {})
    elif returned := field(part, "toolResponse"):
        draft.returned(text_at(returned, "id"), at(returned, "response"))


def _read_call(call: Any, draft: AnswerDraft) -> None:
    if field(call, "partialArgs") or field(call, "willContinue"):
        draft.fail("a call's arguments came as `partialArgs`, which the gate cannot join")
    draft.begin_call(text_at(call, "name"), text_at(call, "id"), at(call, "args") or {})


def _messages(content: dict[str, Any], place: Place, gaps: Gaps) -> Iterator[ModelMessage]:
    found, calls, results = [], [], []
    for part, where in listed(content, place, "parts"):
        gaps.unread += _unknown_kinds(part)
        if call := field(part, "functionCall"):
            calls.append(called(at(call, "name"), at(call, "args"), at(call, "id")))
        elif returned := field(part, "functionResponse"):
            results.append(_result(returned, (*where, spelling(part, "functionResponse"))))
        elif file := field(part, "inlineData") or field(part, "fileData"):
            found += gaps.file(at(file, "data"), text_at(field(file, "mimeType")))
        elif hosted := field(part, "codeExecutionResult") or field(part, "toolResponse"):
            found.append(Passage(as_text(hosted), ()))
        elif not part.get("thought"):
            found += passages(part, where, "text")
    return messages_of(content.get("role"), found, calls, results)


def _result(fields: Any, place: Place) -> ToolResult:
    response = at(fields, "response")
    return ToolResult(
        call_id=text_at(fields, "id"),
        name=text_at(fields, "name"),
        text=as_text(response),
        passages=tuple(strings_in(response, (*place, "response"))),
        is_error=bool(at(response, "error")),
    )


def _schema(holder: Any, json_schema_key: str, own_key: str) -> dict[str, Any] | None:
    return schema_of(field(holder, json_schema_key) or _json_schema(field(holder, own_key)))


def _json_schema(schema: Any) -> Any:
    """A schema of Google's as plain JSON Schema.

    Google's own schemas name types in capitals, and its SDK has keywords in snake case.
    """
    if not isinstance(schema, dict):
        return [_json_schema(each) for each in schema] if isinstance(schema, list) else schema
    converted = {}
    for key, value in schema.items():
        keyword = re.sub("_([a-z])", lambda letter: letter[1].upper(), key)
        if keyword == "properties" and isinstance(value, dict):
            value = {name: _json_schema(inner) for name, inner in value.items()}
        elif keyword in ("items", "anyOf"):
            value = _json_schema(value)
        elif keyword == "type":
            value = _TYPES.get(value, "") if isinstance(value, int) else text_at(value).lower()
        converted[keyword] = value
    return converted
