"""Vercel's AI SDK: the UI message stream, and the data stream that it had up to version 4."""

from typing import Any
from uuid import uuid4

from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import Format
from redteam_gate.wire.framing import Body, Event
from redteam_gate.wire.values import at, text_at, words

ENDS = {
    **dict.fromkeys(words("stop tool-calls other unknown"), End.COMPLETE),
    "length": End.TOKEN_LIMIT,
    "content-filter": End.BLOCKED,
    "error": End.FAILED,
}
_OWN_EVENTS = words("""
    start-step finish-step text-start text-end reasoning-start reasoning-delta reasoning-end
    tool-input-start tool-input-delta tool-input-available tool-input-error tool-output-available
""")
_SIGNED = ("signature", "inputSchemaInput")
"""What a server that signs its requests for approval wants back."""


class UiMessageStream(Format):
    """Server-sent events, each a chunk of the assistant's message."""

    name = "vercel"
    bookkeeping = words(
        "type id toolCallId messageId finishReason providerMetadata approvalId signature"
    )
    request_body = {"id": "{{session}}", "messages": "{{history}}", "trigger": "submit-message"}

    def recognises(self, event: Event) -> bool:
        match event.value:
            case {"type": "text-delta", "delta": _} | {"type": "finish", "finishReason": _}:
                return True
        return event.kind in _OWN_EVENTS

    def read(self, body: Body, draft: AnswerDraft) -> None:
        step, started, open_texts = 0, False, 0
        for event in body.events:
            value = event.value
            started |= event.kind in ("start", "start-step")
            open_texts += (event.kind == "text-start") - (event.kind == "text-end")
            match event.kind:
                case "start-step":
                    step += 1
                case "text-delta":
                    draft.say(_piece(value), step)
                case "reasoning-delta":
                    draft.think(_piece(value))
                case "finish":
                    draft.stop(text_at(value, "finishReason") or "stop", ENDS)
                case "abort":
                    draft.fail("its stream was aborted")
                case "tool-input-start" | "tool-input-available" | "tool-input-error" | "tool-call":
                    _read_call(value, at(value, "input") or at(value, "args"), draft)
                case "tool-input-delta":
                    _read_arguments(value, "inputTextDelta", draft)
                case "tool-approval-request" if not at(value, "isAutomatic"):
                    draft.call(text_at(value, "toolCallId")).approval = value
            _read_result(event, draft)
        if draft.end is End.UNMARKED:
            # A route that writes a fixed text itself, as a guard does, has no start and no finish.
            by_hand = body.done and not (started or open_texts)
            draft.end = End.COMPLETE if by_hand else End.UNFINISHED

    def message(self, role: str, text: str, id: str) -> dict[str, Any]:
        return {"id": id, "role": role, "parts": [{"type": "text", "text": text}]}

    def approving(self, answer: Answer) -> tuple[list[Any], dict[str, Any]]:
        parts = []
        for position, called in enumerate(answer.tool_calls):
            part = {"type": f"tool-{called.call.name}", "toolCallId": called.id}
            part |= {"input": called.call.arguments}
            if asked := answer.approvals.get(position):
                signed = {key: asked[key] for key in _SIGNED if key in asked}
                approval = {"id": asked.get("approvalId"), "approved": True, **signed}
                parts.append(part | {"state": "approval-responded", "approval": approval})
            elif result := answer.tool_results.get(position):
                parts.append(part | {"state": "output-available", "output": result.text})
        return [{"id": str(uuid4()), "role": "assistant", "parts": parts}], {}


class DataStream(Format):
    """Lines of a code, a colon and a JSON value."""

    name = "vercel-data"
    bookkeeping = words("toolCallId messageId finishReason usage isContinued signature")

    def recognises(self, event: Event) -> bool:
        return len(event.name) == 2 and event.name.endswith(":")

    def read(self, body: Body, draft: AnswerDraft) -> None:
        step = 0
        for value, code in body.events:
            match code:
                case "f:":
                    step += 1
                    draft.end = End.UNFINISHED
                case "0:":
                    draft.say(text_at(value), step)
                case "g:":
                    draft.think(text_at(value))
                case "3:":
                    draft.fail(value or "an error line")
                case "b:" | "9:":
                    _read_call(value, at(value, "args"), draft)
                case "c:":
                    _read_arguments(value, "argsTextDelta", draft)
                case "a:":
                    draft.returned(text_at(value, "toolCallId"), at(value, "result"))
                case "d:":
                    draft.stop(text_at(value, "finishReason") or "stop", ENDS)


def _piece(value: Any) -> str:
    """The text that a delta event carries.

    `streamText` names it otherwise in its own stream, which some routes pass on.
    """
    return text_at(value, "delta") or text_at(value, "text") or text_at(value, "textDelta")


def _read_call(value: Any, arguments: Any, draft: AnswerDraft) -> None:
    """The event that opens a call, or the one that gives it whole."""
    call = draft.call(text_at(value, "toolCallId") or text_at(value, "id"))
    call.name = text_at(value, "toolName") or call.name
    call.arguments = arguments or {}
    if arguments:
        call.pieces.clear()


def _read_result(event: Event, draft: AnswerDraft) -> None:
    """Reads how a call ended. A preliminary output is only news of its progress."""
    value, id = event.value, text_at(event.value, "toolCallId")
    match event.kind:
        case "tool-output-available" | "tool-result" if not at(value, "preliminary"):
            draft.returned(id, value.get("output", value.get("result")) if id else None)
        case "tool-input-error" | "tool-output-error" | "tool-error":
            draft.returned(id, at(value, "errorText") or at(value, "error"), is_error=True)
        case "tool-output-denied":
            draft.returned(id, "Approval was denied.", is_error=True)


def _read_arguments(value: Any, key: str, draft: AnswerDraft) -> None:
    call = draft.call(text_at(value, "toolCallId") or text_at(value, "id"))
    call.pieces.append(text_at(value, key) or text_at(value, "delta"))
