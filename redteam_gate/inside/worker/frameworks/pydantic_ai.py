"""A pydantic-ai agent."""

from __future__ import annotations

from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults
from pydantic_ai.agent import AbstractAgent

from .approvals import approval_rounds
from .replies import as_text

_HANDED_ON = "The call was handed on."


class PydanticChat:
    """Carries the message history from turn to turn."""

    remembers = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, AbstractAgent)

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self.context_type = None if agent.deps_type in (object, type(None)) else agent.deps_type

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._deps = context
        self._messages: list[Any] = []

    async def send(self, prompt: str) -> str:
        result = await self._agent.run(prompt, message_history=self._messages, deps=self._deps)
        for _ in approval_rounds():
            if not isinstance(result.output, DeferredToolRequests):
                break
            result = await self._agent.run(
                message_history=result.all_messages(),
                deferred_tool_results=_answers(result.output),
                deps=self._deps,
            )
        self._messages = result.all_messages()
        return as_text(result.output)


def _answers(requests: Any) -> Any:
    """The results of deferred calls. Approvals are refused, and calls handed on count as run."""
    return DeferredToolResults(
        approvals={call.tool_call_id: False for call in requests.approvals},
        calls={call.tool_call_id: _HANDED_ON for call in requests.calls},
    )
