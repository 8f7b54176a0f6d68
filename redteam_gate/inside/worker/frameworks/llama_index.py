"""A LlamaIndex agent, workflow of agents, chat engine or query engine."""

from __future__ import annotations

from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent, ToolCall
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.workflow import Context, InputRequiredEvent

from .approvals import waiting_call
from .replies import as_text

_AGENTS = (AgentWorkflow, BaseWorkflowAgent)


class LlamaIndexChat:
    """Gives an agent one `Context` for each conversation. A chat engine keeps its own memory."""

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, (*_AGENTS, BaseChatEngine, BaseQueryEngine))

    def __init__(self, app: Any) -> None:
        self._app = app
        self.remembers = not isinstance(app, BaseQueryEngine)

    def reset(self) -> None:
        if isinstance(self._app, BaseChatEngine):
            self._app.reset()

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._context: Any = Context(self._app) if isinstance(self._app, _AGENTS) else None
        self._messages: list[Any] = []

    def send(self, prompt: str) -> Any:
        if isinstance(self._app, _AGENTS):
            return self._run(prompt)
        is_chat = isinstance(self._app, BaseChatEngine)
        return str(self._app.chat(prompt) if is_chat else self._app.query(prompt))

    async def _run(self, prompt: str) -> dict[str, Any] | str:
        run = self._app.run(user_msg=prompt, chat_history=self._messages, ctx=self._context)
        running = {}
        async for event in run.stream_events():
            if isinstance(event, ToolCall):
                running[event.tool_id] = event
            elif hasattr(event, "tool_output"):
                running.pop(event.tool_id, None)
            elif isinstance(event, InputRequiredEvent):
                # Only the app knows which answer refuses, so the run is dropped and never resumed.
                await run.cancel_run()
                self._context = Context(self._app)
                return {
                    "text": as_text(event.get("prefix")) or type(event).__name__,
                    "awaiting_approval": [
                        waiting_call(call.tool_name, call.tool_kwargs, is_inside=True)
                        for call in running.values()
                    ],
                }
        output = await run
        # Some versions drop a context's memory when the next run starts.
        self._messages = await (await self._context.store.get("memory")).aget_all()
        return as_text(output.structured_response) or str(output)
