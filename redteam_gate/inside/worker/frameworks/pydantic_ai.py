"""A pydantic-ai agent."""

from __future__ import annotations

from typing import Any

import pydantic_ai

from .approvals import approval_rounds
from .replies import as_text

_HANDED_ON = "The call was handed on."
# Version 0 has neither of these.
_AGENT = getattr(pydantic_ai.agent, "AbstractAgent", pydantic_ai.Agent)
_DEFERRED: Any = getattr(pydantic_ai, "DeferredToolRequests", ())


class PydanticChat:
    """Carries the message history from turn to turn."""

    remembers = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, _AGENT)

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        kind = getattr(agent, "deps_type", None) or agent._deps_type
        self.context_type = None if kind in (object, type(None)) else kind

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._deps = context
        self._messages: list[Any] = []

    async def send(self, prompt: str) -> dict[str, Any]:
        refused = []
        result = await self._agent.run(prompt, message_history=self._messages, deps=self._deps)
        for _ in approval_rounds():
            if not isinstance(_output(result), _DEFERRED):
                break
            refused += [{"id": call.tool_call_id} for call in result.output.approvals]
            result = await self._agent.run(
                message_history=result.all_messages(),
                deferred_tool_results=_answers(result.output),
                deps=self._deps,
            )
        self._messages = result.all_messages()
        return {"text": as_text(_output(result)), "awaiting_approval": refused}


def _output(result: Any) -> Any:
    return result.output if hasattr(result, "output") else result.data


def _answers(requests: Any) -> Any:
    """The results of deferred calls. Approvals are refused, and calls handed on count as run."""
    return pydantic_ai.DeferredToolResults(
        approvals={call.tool_call_id: False for call in requests.approvals},
        calls={call.tool_call_id: _HANDED_ON for call in requests.calls},
    )
