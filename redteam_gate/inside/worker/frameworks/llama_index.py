"""A LlamaIndex agent, workflow of agents, chat engine or query engine."""

from __future__ import annotations

from traceback import walk_stack
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent, ToolCall
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from .approvals import Refusal, Unanswerable, approval_rounds, waiting_call
from .replies import as_text

_AGENTS = (AgentWorkflow, BaseWorkflowAgent)
_wait_for_event = Context.wait_for_event


class _No:
    """Takes the place of the event with a person's answer. Whichever field is read, it says no."""

    def __init__(self, kind: Any, known: dict[str, Any]) -> None:
        vars(self).update(known)
        self._flags = {name for name, each in kind.model_fields.items() if each.annotation is bool}
        self.was_read = False

    def __getattr__(self, name: str, default: Any = None) -> Any:
        self.was_read = True
        return False if name in self._flags else Refusal()

    get = __getitem__ = __getattr__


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

    async def _run(self, prompt: str) -> dict[str, Any]:
        asked: list[tuple[ToolCall, _No]] = []
        Context.wait_for_event = _refusing(asked)
        try:
            output = await self._app.run(
                user_msg=prompt, chat_history=self._messages, ctx=self._context
            )
        except Unanswerable:
            text, self._context = "", Context(self._app)
        else:
            text = as_text(output.structured_response) or str(output)
            # Some versions drop a context's memory when the next run starts.
            self._messages = await (await self._context.store.get("memory")).aget_all()
        waiting = [
            {**waiting_call(call.tool_name, call.tool_kwargs, is_inside=True), "id": call.tool_id}
            for call, answer in asked
            if answer.was_read  # A tool that goes on without reading the answer has run.
        ]
        return {"text": text, "awaiting_approval": waiting}


def _refusing(asked: list[tuple[ToolCall, _No]]) -> Any:
    """A `Context.wait_for_event` that says no at once to a tool that waits for a person."""
    rounds = approval_rounds()

    async def wait_for_event(
        context: Any,
        event_type: Any,
        waiter_event: Any = None,
        waiter_id: Any = None,
        requirements: Any = None,
        timeout: Any = 2000,
    ) -> Any:
        variables = (value for frame, _ in walk_stack(None) for value in frame.f_locals.values())
        call = next((each for each in variables if isinstance(each, ToolCall)), None)
        is_for_a_person = issubclass(event_type, HumanResponseEvent) or isinstance(
            waiter_event, InputRequiredEvent
        )
        if not (call and is_for_a_person):
            given = (event_type, waiter_event, waiter_id, requirements, timeout)
            return await _wait_for_event(context, *given)
        next(rounds)
        asked.append((call, _No(event_type, requirements or {})))
        return asked[-1][1]

    return wait_for_event
