"""A Strands agent."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from strands import Agent

from ..entry_point import Unusable
from .approvals import Refusal, Unanswerable, waiting_call
from .context import OWN_CONTEXT, lacking
from .replies import as_text

_STATE = ("messages", "state", "_interrupt_state")


class StrandsChat:
    """Lets the agent keep its own messages, and restores a snapshot to start afresh."""

    remembers = takes_user = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, Agent)

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self.reset = _restorer(agent, preset="session", include=["system_prompt"])
        self._end_interrupts = _restorer(agent, include=["interrupt_state"])

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._invocation_state = user if context is None else context
        tools = self._agent.tool_registry.registry
        readers = [name for name, tool in tools.items() if _reads_invocation_state(tool)]
        if readers and not user and context is None:
            what = f"its tool `{readers[0]}` reads `invocation_state`."
            raise Unusable(f"{lacking(what, ['KEY'])}, or {OWN_CONTEXT}.")

    def send(self, prompt: str) -> dict[str, Any] | str:
        result = self._agent(prompt, invocation_state=dict(self._invocation_state))
        if not getattr(result, "interrupts", None):
            return _text_of(result)
        texts = [as_text(each.reason) or each.name for each in result.interrupts]
        waiting, refusal = list(_waiting(result)), Refusal()
        answers = [
            {"interruptResponse": {"interruptId": each.id, "response": refusal}}
            for each in result.interrupts
        ]
        with suppress(Exception, Unanswerable):
            result = self._agent(answers, invocation_state=dict(self._invocation_state))
            texts += [] if result.interrupts else [_text_of(result)]
            waiting = waiting if refusal.was_read else []
        self._end_interrupts()
        return {"text": "\n".join(texts), "awaiting_approval": waiting}


def _restorer(agent: Any, **parts: Any) -> Callable[[], None]:
    """What puts these parts back as they are now, or all where there are no snapshots."""
    if hasattr(agent, "take_snapshot"):
        return partial(agent.load_snapshot, agent.take_snapshot(**parts))
    kept = deepcopy({name: vars(agent)[name] for name in _STATE if name in vars(agent)})
    return lambda: vars(agent).update(deepcopy(kept))


def _text_of(result: Any) -> str:
    return as_text(getattr(result, "structured_output", None)) or str(result).rstrip()


def _waiting(result: Any) -> Iterator[dict[str, Any]]:
    """The calls that wait for a person. An interrupt's id names its place and its call."""
    for use in (block["toolUse"] for block in result.message["content"] if "toolUse" in block):
        places = {
            each.id.split(":")[1]
            for each in result.interrupts
            if f":{use['toolUseId']}:" in each.id or ":before_tools:" in each.id
        }
        if places & {"before_tools", "before_tool_call", "tool_call"}:
            yield waiting_call(use["name"], use["input"], is_inside="tool_call" in places)


def _reads_invocation_state(tool: Any) -> bool:
    code = getattr(inspect.unwrap(tool), "__code__", None)
    return code is not None and "invocation_state" in code.co_names
