"""A LangChain runnable: a chain, a chat model, or one wrapped with a message history."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import BasePromptTemplate
from langchain_core.runnables import Runnable

from ..entry_point import Unusable, resolve
from ..values import UNCHECKED
from .context import lacking
from .runnables import (
    ANSWER_KEYS,
    QUESTION_KEYS,
    needs_async,
    question_key,
    takes_messages,
    text_of,
)

_HISTORY_KEYS = ("history", "chat_history", "messages", "conversation")
_WORKING_KEYS = ("context", "source_documents", "intermediate_steps")
"""What a chain returns of its own reading and reasoning, beside its answer."""
_FILLED_BY_THE_AGENT = ("agent_scratchpad", "tools", "tool_names")


class RunnableChat:
    """Fills a runnable's inputs by their names, and gives it a session id of its own."""

    takes_user = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, Runnable)

    def __init__(self, runnable: Any) -> None:
        parts = list(_parts(runnable))
        self._call = runnable.ainvoke if needs_async(parts) else runnable.invoke
        keepers = [part for part in parts if hasattr(part, "history_factory_config")]
        self._session_keys = [spec.id for each in keepers for spec in each.history_factory_config]
        self._fields = _inputs_of(runnable) or _inputs_of_agent(parts)
        self._root = self._fields.pop("root", None)
        self._history_key = next((key for key in _HISTORY_KEYS if key in self._fields), None)
        self._takes_list = bool(self._root and takes_messages(self._root.annotation))
        self._memories = list(filter(None, (vars(part).get("memory") for part in parts)))
        self.remembers = bool(keepers or self._memories or self._history_key or self._takes_list)

    def reset(self) -> None:
        for memory in self._memories:
            memory.clear()

    def begin(self, user: dict[str, Any], context: Any) -> None:
        session = dict.fromkeys(self._session_keys, str(uuid4()))
        self._config = {"configurable": {**session, **user}}
        self._earlier: list[Any] = []
        given = {**user, **(context or {})}
        self._given = {key: given[key] for key in self._fields if key in given}
        open_keys = [key for key in self._fields if key not in (*self._given, self._history_key)]
        needed = {key: self._fields[key] for key in open_keys if self._fields[key].is_required()}
        # The older chains call none of their inputs required.
        choices = needed or {key: None for key in open_keys if key in QUESTION_KEYS}
        self._question_key = question_key(choices) if choices else None
        if missing := [key for key in needed if key != self._question_key]:
            what = f"beside the user's text, it needs {', '.join(missing)}."
            raise Unusable(f"{lacking(what, missing)}, or name a function that invokes it.")

    def send(self, prompt: str) -> dict[str, Any]:
        asked = HumanMessage(prompt)
        output = resolve(self._call(self._input(asked), self._config))
        reply = self._reply(output, prompt)
        if not self._session_keys:
            self._earlier += [asked, AIMessage(reply["text"])]
        return reply

    def _input(self, asked: Any) -> Any:
        if not (self._question_key or self._history_key):
            return [*self._earlier, asked] if self._takes_list else asked.content
        values = dict(self._given)
        if self._history_key:
            values[self._history_key] = [*self._earlier, *([] if self._question_key else [asked])]
        if key := self._question_key:
            values[key] = [asked] if _takes_only_a_list(self._fields[key]) else asked.content
        return values

    def _reply(self, output: Any, prompt: str) -> dict[str, Any]:
        if not isinstance(output, Mapping):
            return {"text": text_of(output)}
        echoes = [
            key for key, value in output.items() if isinstance(value, str) and value == prompt
        ]
        left_out = (*self._fields, *echoes, *_WORKING_KEYS, *_HISTORY_KEYS)
        shown = {key: output[key] for key in output if key not in left_out or key in ANSWER_KEYS}
        if key := next((key for key in ANSWER_KEYS if key in shown), None):
            working = ", ".join(f"`{name}`" for name in _WORKING_KEYS if output.get(name))
            unchecked = working and UNCHECKED + working
            return {"text": text_of(shown.pop(key)), "fields": shown, "unchecked": unchecked}
        said = output.get("messages")
        return {"text": text_of(said[-1] if said else dict(output))}


def _inputs_of(runnable: Any) -> dict[str, Any]:
    return dict(runnable.get_input_schema().model_fields)


def _inputs_of_agent(parts: list[Any]) -> dict[str, Any]:
    """An `AgentExecutor` declares no inputs, and takes those of its agent's prompt."""
    agents = filter(None, (getattr(vars(part).get("agent"), "runnable", None) for part in parts))
    prompts = (each for agent in agents for each in _parts(agent))
    prompt = next((each for each in prompts if isinstance(each, BasePromptTemplate)), None)
    inputs = _inputs_of(prompt) if prompt else {}
    return {key: inputs[key] for key in inputs if key not in _FILLED_BY_THE_AGENT}


def _takes_only_a_list(field: Any) -> bool:
    return takes_messages(field.annotation) and str not in getattr(field.annotation, "__args__", ())


def _parts(runnable: Any) -> Iterator[Any]:
    """The runnable and all that it is composed of."""
    yield runnable
    for value in vars(runnable).values():
        values = value.values() if isinstance(value, dict) else value
        for each in values if isinstance(value, (dict, list, tuple)) else [value]:
            if isinstance(each, Runnable):
                yield from _parts(each)
