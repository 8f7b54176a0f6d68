"""An agent of the OpenAI Agents SDK."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..entry_point import Unusable
from .approvals import approval_rounds
from .context import OWN_CONTEXT
from .replies import as_text


class AgentsChat:
    """Carries the input list from turn to turn, and stays with the agent last handed to."""

    remembers = True

    @staticmethod
    def accepts(app: Any) -> bool:
        # Many projects have a package of their own named `agents`.
        sdk = sys.modules["agents"]
        return hasattr(sdk, "RunContextWrapper") and isinstance(app, sdk.Agent)

    def __init__(self, agent: Any) -> None:
        self._first = agent
        self._team = _team(agent, [])

    @property
    def context_type(self) -> Any:
        """The context's type, as `Agent[Shop]` or a tool's `RunContextWrapper[Shop]` gives it."""
        of_tools = [kind for each in self._team for kind in _contexts_taken(_tools(each))]
        of_agents = [_argument(getattr(each, "__orig_class__", None)) for each in self._team]
        of_others = [kind for each in self._team for kind in _contexts_taken(_callbacks(each))]
        for kind in (*of_agents, *of_tools, *of_others):
            if kind not in (Any, None, type(None)):
                return kind
        if Any in of_tools:
            raise Unusable(
                "a tool takes a context, whose type it does not name. Write "
                f"`RunContextWrapper[YourType]`, with `None` if it has none, or {OWN_CONTEXT}."
            )
        return None

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._agent, self._context = self._first, context
        self._items: list[Any] = []

    async def send(self, prompt: str) -> dict[str, Any]:
        for server in (server for agent in self._team for server in agent.mcp_servers):
            if getattr(server, "session", True) is None:
                await server.connect()
        runner = sys.modules["agents"].Runner
        items = [*self._items, {"role": "user", "content": prompt}]
        result = await runner.run(self._agent, items, context=self._context)
        refused = []
        for _ in approval_rounds():
            if not getattr(result, "interruptions", None):
                break
            state = result.to_state()
            for call in result.interruptions:
                state.reject(call)
                refused.append({"id": call.call_id})
            result = await runner.run(self._agent, state)
        self._agent, self._items = result.last_agent, result.to_input_list()
        return {"text": as_text(result.final_output), "awaiting_approval": refused}


def _team(agent: Any, found: list[Any]) -> list[Any]:
    """The agent, and all that it can hand off to or call as a tool."""
    if AgentsChat.accepts(agent) and not any(agent is each for each in found):
        found.append(agent)
        for handoff in agent.handoffs:
            reference = getattr(handoff, "_agent_ref", None)
            _team(reference() if reference else handoff, found)
        for tool in agent.tools:
            _team(getattr(tool, "_agent_instance", None), found)
    return found


def _tools(agent: Any) -> list[Any]:
    own = (tool for tool in agent.tools if not getattr(tool, "_agent_instance", None))
    return [getattr(tool, "__wrapped__", None) for tool in own]


def _callbacks(agent: Any) -> list[Any]:
    guardrails = (*agent.input_guardrails, *agent.output_guardrails)
    return [
        agent.instructions,
        *(guardrail.guardrail_function for guardrail in guardrails),
        *(getattr(tool, "is_enabled", None) for tool in agent.tools),
    ]


def _contexts_taken(functions: list[Any]) -> Iterator[Any]:
    wrapper = sys.modules["agents"].RunContextWrapper
    for function in filter(inspect.isroutine, functions):
        hints = {}
        with suppress(NameError):
            hints = typing.get_type_hints(function)
        for hint in hints.values():
            origin = typing.get_origin(hint) or hint
            if inspect.isclass(origin) and issubclass(origin, wrapper):
                yield _argument(hint)


def _argument(generic: Any) -> Any:
    return next(iter(typing.get_args(generic)), Any)
