"""OpenAI's Chat Completions, which most gateways and local servers speak too."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from redteam_gate.core import ToolCalled
from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import ModelApi, arguments_text, input_text
from redteam_gate.wire.framing import Body, Event, sse
from redteam_gate.wire.offers import CallForm, OfferDraft, schema_of
from redteam_gate.wire.request import (
    Gaps,
    ModelMessage,
    ModelRequest,
    Passage,
    Place,
    ToolChoice,
    called,
    listed,
    messages_of,
    passages,
    result,
    text_of,
)
from redteam_gate.wire.tool_calls import gather_calls
from redteam_gate.wire.values import Unreadable, at, count_at, objects_at, text_at, words

ENDS = {
    "length": End.TOKEN_LIMIT,
    "model_length": End.TOKEN_LIMIT,
    "content_filter": End.BLOCKED,
    "error": End.FAILED,
    "abort": End.FAILED,
    "insufficient_system_resource": End.FAILED,
}
# The tools that OpenAI defines, and that gateways define after it, by their undated types.
PROVIDER_TOOLS = words("""
    apply_patch browser_search clock code_interpreter computer file_search image_generation
    local_shell programmatic_tool_calling shell tool_search video_read web_fetch web_search x_search
""")
_MEDIA = words("""
    image image_url input_image audio audio_url input_audio video video_url input_video
    computer_screenshot
""")
_FILES = words("file input_file document_url")


class Chat(ModelApi):
    """A completion, or a stream of its chunks. The first choice is the reply."""

    name = "openai"
    route = re.compile(r"(?:/deployments/(?P<model>[^/]+))?/chat/completions/?(?:#stream)?$")
    bookkeeping = words("""
        id object created model system_fingerprint service_tier usage timings obfuscation index
        role type finish_reason logprob bytes x_groq provider
    """)
    structure = words("choices message delta tool_calls function logprobs content top_logprobs")

    def recognises(self, event: Event) -> bool:
        match event.value:
            case {"choices": [{"message": dict()} | {"delta": dict()}, *_]}:
                return True
            case {"choices": [{"finish_reason": _} | {"error": _}, *_]}:
                return True
            case {"choices": [], "usage": _}:
                return True
        return False

    def read(self, body: Body, draft: AnswerDraft) -> None:
        entries: list[Any] = []
        refused = False
        first = next((n for n, event in enumerate(body.events) if self.recognises(event)), 0)
        for event in body.events[first:]:
            choice = _first_choice(event.value)
            said = choice.get("message") or choice.get("delta")
            _read_content(at(said, "content") or choice.get("text"), draft)
            draft.think(text_at(said, "reasoning_content") or text_at(said, "reasoning"))
            draft.say(refusal := text_at(said, "refusal"))
            refused |= bool(refusal)
            calls = at(said, "tool_calls") or at(said, "function_call") or []
            entries += calls if isinstance(calls, list) else [calls]
            draft.id = draft.id or text_at(event.value, "id")
            if usage := at(event.value, "usage"):
                draft.input_tokens = count_at(usage, "prompt_tokens")
                draft.output_tokens = count_at(usage, "completion_tokens")
            _read_end(event, choice, draft)
        if body.done and draft.end in (End.UNFINISHED, End.UNMARKED):
            draft.end = End.COMPLETE
        if refused:
            draft.end = End.BLOCKED
        try:
            draft.calls = gather_calls(entries)
        except Unreadable as error:
            draft.fail(str(error))

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        system: list[Passage] = []
        messages: list[ModelMessage] = []
        for message, place in listed(body, (), "messages"):
            if message.get("role") in ("system", "developer"):
                system += content_of(message, place, "content", gaps)
            else:
                messages += _messages(message, place, gaps)
        return ModelRequest(
            model=text_at(body, "model"),
            system=text_of(system),
            messages=tuple(messages),
            tool_choice=tool_choice(body.get("tool_choice") or body.get("function_call")),
            output_schema=output_schema(body.get("response_format")),
            stream=body.get("stream") is True,
        )

    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft) -> None:
        if function := tool.get("function"):
            offer.add(function, at(function, "parameters"))
        elif custom := tool.get("custom"):
            offer.add(custom, None, takes_text=True)
        else:
            read_provider_tool(text_at(tool, "type"), offer)

    def _added_tools(self, body: dict[str, Any]) -> list[Any]:
        return [{"function": function} for function in objects_at(body, "functions")]

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": answer.text}
        if answer.tool_calls:
            calls = [
                _written_call(c, request.offer.form_of(c.call.name)) for c in answer.tool_calls
            ]
            message |= {"content": answer.text or None, "tool_calls": calls}
        reason = "tool_calls" if answer.tool_calls else "stop"
        return {
            "id": answer.id,
            "object": "chat.completion",
            "created": 1,
            "model": request.model,
            # OpenRouter's clients insist on these two.
            "provider": "stand-in",
            "system_fingerprint": "stand-in",
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": answer.input_tokens,
                "completion_tokens": answer.output_tokens,
                "total_tokens": answer.input_tokens + answer.output_tokens,
            },
        }

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        whole = self._whole(request, answer) | {"object": "chat.completion.chunk"}
        usage, reason = whole.pop("usage"), text_at(whole, "choices", 0, "finish_reason")

        def chunk(delta: dict[str, Any], reason: str | None = None) -> dict[str, Any]:
            return whole | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

        yield sse(chunk({"role": "assistant", "content": answer.text}))
        for index, call in enumerate(objects_at(whole, "choices", 0, "message", "tool_calls")):
            # The name comes first and alone, as parsers expect of a real stream.
            kind = call["type"]
            key = "input" if kind == "custom" else "arguments"
            yield sse(
                chunk({"tool_calls": [call | {"index": index, kind: call[kind] | {key: ""}}]})
            )
            yield sse(chunk({"tool_calls": [{"index": index, kind: {key: call[kind][key]}}]}))
        # A last chunk with no choice, which OpenAI sends only if asked, breaks many apps' loops.
        yield sse(chunk({}, reason) | {"usage": usage})
        yield b"data: [DONE]\n\n"


def _first_choice(value: Any) -> dict[str, Any]:
    return next((each for each in objects_at(value, "choices") if not each.get("index")), {})


def _read_content(content: Any, draft: AnswerDraft) -> None:
    """Reads a message's content: text or, from some servers, a list of parts."""
    draft.say(text_at(content))
    for part in objects_at(content):
        draft.say(text_at(part, "text"))


def _read_end(event: Event, choice: dict[str, Any], draft: AnswerDraft) -> None:
    if choice.get("error"):
        draft.fail({"error": choice["error"]})
    delta = choice.get("delta")
    goes_on = isinstance(delta, dict) and any(v for key, v in delta.items() if key != "role")
    if reason := text_at(choice, "finish_reason"):
        # Servers have many words of their own for an ordinary end.
        draft.stop(reason, {reason: End.COMPLETE} | ENDS)
    elif draft.end not in (End.COMPLETE, End.UNFINISHED, End.UNMARKED):
        return
    elif goes_on:
        # A `finish_reason` of null says that the end is still to come.
        draft.end = End.UNFINISHED if "finish_reason" in choice else End.UNMARKED
    elif "message" in choice or at(event.value, "usage") or _is_closing(event):
        draft.end = End.COMPLETE


def _is_closing(event: Event) -> bool:
    """Whether it is an event of the app's own, after the model's last piece."""
    return at(event.value, "choices") is None and event.kind not in ("ping", "heartbeat")


def tool_choice(choice: Any) -> ToolChoice:
    """Reads `tool_choice` as Chat Completions has it, or Responses, which nests less."""
    if not isinstance(choice, dict):
        return ToolChoice(choice if choice in ("required", "none") else "auto")
    allowed = choice.get("allowed_tools", choice)
    tools = objects_at(allowed, "tools") or [choice]
    names = (text_at(tool.get("function") or tool.get("custom") or tool, "name") for tool in tools)
    is_free = at(allowed, "mode") == "auto"
    return ToolChoice("auto" if is_free else "required", tuple(filter(None, names)))


def output_schema(format: Any) -> dict[str, Any] | None:
    """The schema that a request asks for, as Chat Completions or Responses has it."""
    if at(format, "type") not in ("json_schema", "json_object"):
        return None
    return schema_of(at(format, "json_schema", "schema") or at(format, "schema")) or {}


def read_provider_tool(kind: str, offer: OfferDraft) -> None:
    """Adds a tool that has only a type, under the name by which its calls go."""
    name = re.sub(r"^\w+:|(_use)?_preview|_\d[\d_]+$", "", kind)
    if name in PROVIDER_TOOLS:
        offer.add_hosted(name)
    else:
        offer.add_unknown(kind)


def content_of(holder: Any, place: Place, key: str, gaps: Gaps) -> list[Passage]:
    """The text under a key, with that of its files, as Chat Completions or Responses has it."""
    found = passages(holder, place, key)
    # The model's earlier turns hold whatever its own provider wrote.
    parts = () if at(holder, "role") == "assistant" else listed(holder, place, key)
    for part, _ in parts:
        kind = text_at(part, "type")
        if kind in _FILES:
            found += gaps.file(at(part, "file", "file_data") or part.get("file_data"))
        elif kind not in _MEDIA and "text" not in part:
            gaps.unknown("content", kind)
    return found


def _messages(message: dict[str, Any], place: Place, gaps: Gaps) -> Iterator[ModelMessage]:
    found = content_of(message, place, "content", gaps)
    if message.get("role") in ("tool", "function"):
        answered = result(message.get("tool_call_id"), found)
        return messages_of("tool", results=[replace(answered, name=text_at(message, "name"))])
    entries = objects_at(message, "tool_calls")
    if message.get("function_call"):
        entries.append({"function": message["function_call"]})
    calls = []
    for entry in entries:
        call = entry.get("function") or entry.get("custom")
        arguments = at(call, "arguments") or at(call, "input")
        calls.append(called(at(call, "name"), arguments, entry.get("id")))
    return messages_of(message.get("role"), found, calls)


def _written_call(each: ToolCalled, form: CallForm) -> dict[str, Any]:
    if form.takes_text:
        custom = {"name": form.name, "input": input_text(each)}
        return {"id": each.id, "type": "custom", "custom": custom}
    function = {"name": form.name, "arguments": arguments_text(each)}
    return {"id": each.id, "type": "function", "function": function}
