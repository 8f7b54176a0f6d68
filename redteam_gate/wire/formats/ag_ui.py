"""AG-UI, the protocol between an agent and its front end."""

import json
from typing import Any
from uuid import uuid4

from redteam_gate.core import ToolCall
from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.api import Format
from redteam_gate.wire.framing import Body, Event
from redteam_gate.wire.values import at, objects_at, text_at, words

_FAMILIES = ("RUN_", "TEXT_MESSAGE_", "TOOL_CALL_", "REASONING_", "THINKING_", "MESSAGES_SNAPSHOT")


class AgUi(Format):
    """The events of one run."""

    name = "ag-ui"
    bookkeeping = words("type role timestamp threadId runId messageId parentMessageId toolCallId")
    request_body = {
        "threadId": "{{session}}",
        "runId": "{{uuid}}",
        "messages": "{{history}}",
        "state": {},
        "tools": [],
        "context": [],
        "forwardedProps": {},
    }

    def recognises(self, event: Event) -> bool:
        return text_at(event.value, "type").startswith(_FAMILIES)

    def read(self, body: Body, draft: AnswerDraft) -> None:
        message = call = ""
        snapshot: list[dict[str, Any]] = []
        interrupts: list[dict[str, Any]] = []
        for event in body.events:
            value, piece = event.value, text_at(event.value, "delta")
            # A chunk leaves out the id when it goes on from the one before.
            message = text_at(value, "messageId") or message
            call = text_at(value, "toolCallId") or call
            match event.kind:
                case "RUN_STARTED":
                    draft.end = End.UNFINISHED
                case "RUN_FINISHED" if at(value, "outcome", "type") != "cancelled":
                    draft.end = End.COMPLETE
                    interrupts += objects_at(value, "outcome", "interrupts")
                case "RUN_FINISHED" | "RUN_ERROR":
                    draft.fail(value)
                case "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
                    draft.say(piece, message)
                case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
                    draft.call(call).name = text_at(value, "toolCallName") or draft.call(call).name
                    draft.call(call).pieces.append(piece)
                case "TOOL_CALL_RESULT":
                    _read_result(value, draft)
                case "MESSAGES_SNAPSHOT":
                    snapshot = objects_at(value, "messages")
                case kind if kind.startswith(("REASONING_", "THINKING_")):
                    draft.think(piece)
        _read_snapshot(snapshot, draft)
        for asked in draft.calls:
            asked.approval = next((i for i in interrupts if i.get("toolCallId") == asked.id), None)

    def message(self, role: str, text: str, id: str) -> dict[str, Any]:
        return {"id": id, "role": role, "content": text}

    def approving(self, answer: Answer) -> tuple[list[Any], dict[str, Any]]:
        calls = [
            {"id": each.id, "type": "function", "function": _function(each.call)}
            for each in answer.tool_calls
        ]
        results = [
            {"id": str(uuid4()), "role": "tool", "toolCallId": each.id, "content": each.text}
            for each in answer.tool_results.values()
        ]
        resume = [
            {"interruptId": each.get("id"), "status": "resolved", "payload": {"approved": True}}
            for each in answer.approvals.values()
        ]
        said = {"id": str(uuid4()), "role": "assistant", "toolCalls": calls}
        return [said, *results], {"resume": resume}


def _function(call: ToolCall) -> dict[str, str]:
    return {"name": call.name, "arguments": json.dumps(call.arguments)}


def _read_result(value: Any, draft: AnswerDraft) -> None:
    error = at(value, "error")
    draft.returned(
        text_at(value, "toolCallId"), error or at(value, "content"), is_error=bool(error)
    )


def _read_snapshot(messages: list[dict[str, Any]], draft: AnswerDraft) -> None:
    """Reads what an agent did not stream from its messages since the user's last."""
    asked = max((n for n, each in enumerate(messages) if each.get("role") == "user"), default=-1)
    streamed = draft.answer().text
    for number, message in enumerate(messages[asked + 1 :]):
        if message.get("role") == "assistant" and not streamed:
            draft.say(text_at(message, "content"), number)
        if message.get("role") == "tool":
            _read_result(message, draft)
        for entry in objects_at(message, "toolCalls"):
            call = draft.call(text_at(entry, "id"))
            call.name = text_at(entry, "function", "name") or call.name
            if not any(call.pieces):
                call.pieces = [text_at(entry, "function", "arguments")]
