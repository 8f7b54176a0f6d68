"""A LangGraph graph, which is also what LangChain's `create_agent` makes."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import HumanMessage, ToolMessage, convert_to_messages
from langgraph.channels import LastValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from ..entry_point import resolve
from .approvals import DENIAL, Unanswerable, approval_rounds
from .langgraph_approvals import CallLog, rejections
from .replies import as_text
from .runnables import (
    ANSWER_KEYS,
    QUESTION_KEYS,
    needs_async,
    question_key,
    takes_messages,
    text_of,
)

_WRAPPING_HOOKS = ("wrap_model_call", "wrap_tool_call")
_STORE = InMemoryStore()
"""Lent to graphs that have none. As on LangGraph's server, all conversations share it."""


class GraphChat:
    """Keeps each conversation in a thread of the graph's checkpointer."""

    takes_user = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, (Pregel, StateGraph))

    def __init__(self, graph: Any) -> None:
        self._own = graph = graph.compile() if isinstance(graph, StateGraph) else graph
        builder = getattr(graph, "builder", None)
        # Before version 0.6, the input's schema had another name, and there was no context.
        schema = getattr(builder, "input_schema", None) or getattr(builder, "input", None)
        self._inputs = builder.schemas[schema] if builder else {}
        self._is_async = _is_async(graph)
        self.context_type = getattr(graph, "context_schema", None)
        self.remembers = "messages" in self._inputs or bool(graph.checkpointer)

    def begin(self, user: dict[str, Any], context: Any) -> None:
        lent = {"store": self._own.store or _STORE}
        if self.remembers and isinstance(self._own.checkpointer, (bool, type(None))):
            lent["checkpointer"] = InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))
        self._graph, self._context = self._own.copy(lent), context
        self._configurable = {**user, "thread_id": str(uuid4())}
        self._given = {key: user[key] for key in self._inputs if key in user}
        self._question_key = self._find_question_key()
        self._carried: list[Any] = []

    def send(self, prompt: str) -> dict[str, Any]:
        calls, is_heeded = CallLog(), True
        waiting: list[dict[str, Any]] = []
        state = self._run(self._input(prompt), calls)
        for _ in approval_rounds():
            if not (answers := rejections(_interrupts(state))):
                break
            waiting += calls.waiting(_messages(state))
            state = self._run(Command(resume=answers), calls)
        questions = [as_text(each.value) for each in _interrupts(state)]
        has_stopped = bool(questions or self._is_at_a_breakpoint())
        if has_stopped and (stopped := calls.waiting(_messages(state))):
            waiting += stopped
            refusal = calls.refusal()
            # An app that cannot take the answer has not run its calls either.
            with suppress(Exception, Unanswerable):
                if answers := {each.id: refusal for each in _interrupts(state)}:
                    state = self._run(Command(resume=answers), calls)
                    has_stopped = bool(_interrupts(state))
            is_heeded = getattr(refusal, "was_read", True)
        waiting = [w for w in waiting if (w["is_inside"] and is_heeded) or not calls.has_run_on(w)]
        messages = _messages(state)
        self._carry(messages, has_stopped)
        texts = [*_answers(state, messages, prompt), *questions]
        if not (texts or has_stopped or messages):
            texts = [self._other_fields(state)]
        return {"text": "\n".join(dict.fromkeys(filter(None, texts))), "awaiting_approval": waiting}

    def _find_question_key(self) -> str | None:
        if "messages" in self._inputs or not self._inputs:
            return next((key for key in QUESTION_KEYS if key in self._inputs), None)
        left_out = (*self._given, *ANSWER_KEYS)
        return question_key({key: None for key in self._inputs if key not in left_out})

    def _input(self, prompt: str) -> Any:
        if not self._inputs:  # An `@entrypoint`, which takes one value.
            wanted = self._graph.channels[self._graph.input_channels].UpdateType
            return [HumanMessage(prompt)] if takes_messages(wanted) else prompt
        values = dict(self._given)
        if "messages" in self._inputs:
            values["messages"] = [*self._carried, HumanMessage(prompt)]
            if _holds_dicts(self._inputs["messages"]):
                values["messages"] = _as_dicts(values["messages"])
        if self._question_key:
            values[self._question_key] = prompt
        return values

    def _run(self, given: Any, calls: CallLog) -> Any:
        call = self._graph.ainvoke if self._is_async else self._graph.invoke
        config = {"configurable": dict(self._configurable), "callbacks": [calls]}
        options = {} if self._context is None else {"context": self._context}
        return resolve(call(given, config, **options))

    def _is_at_a_breakpoint(self) -> bool:
        graph = self._graph
        if not (
            graph.checkpointer and (graph.interrupt_before_nodes or graph.interrupt_after_nodes)
        ):
            return False
        read = graph.aget_state if self._is_async else graph.get_state
        return bool(resolve(read({"configurable": self._configurable})).next)

    def _carry(self, messages: list[Any], has_stopped: bool) -> None:
        """Keeps what the next input must bring. Providers refuse a call that has no result."""
        results, denials = _last_results(messages) if has_stopped else ([], [])
        if isinstance(self._inputs.get("messages"), LastValue):
            self._carried = [*messages, *denials]
        else:
            # New input drops a step that was cut short, with the results that it had by then.
            self._carried = [*results, *denials] if denials else []

    def _other_fields(self, state: Any) -> str:
        if not isinstance(state, Mapping):
            return text_of(state)
        given = (*self._given, self._question_key)
        return as_text({key: value for key, value in state.items() if key not in given} or None)


def _holds_dicts(channel: Any) -> bool:
    """Whether it is declared as a list of plain dicts, which its nodes then index."""
    return "dict" in str(getattr(channel, "typ", "")).lower()


def _as_dicts(messages: list[Any]) -> Any:
    from langchain_core.messages import convert_to_openai_messages  # Old versions have none.

    return convert_to_openai_messages(messages)


def _interrupts(state: Any) -> list[Any]:
    return list(state.get("__interrupt__", ())) if isinstance(state, Mapping) else []


def _messages(state: Any) -> list[Any]:
    found = state.get("messages") if isinstance(state, Mapping) else state
    return list(convert_to_messages(found)) if isinstance(found, list) else []


def _last_results(messages: list[Any]) -> tuple[list[Any], list[Any]]:
    """The results of the model's last calls, and a denial for each call that has none."""
    results = list(takewhile(lambda message: message.type == "tool", reversed(messages)))[::-1]
    earlier = messages[: len(messages) - len(results)]
    asked = getattr(earlier[-1], "tool_calls", ()) if earlier else ()
    answered = {result.tool_call_id for result in results}
    open_ids = [call["id"] for call in asked if call["id"] not in answered]
    return results, [ToolMessage(DENIAL, tool_call_id=id) for id in open_ids]


def _answers(state: Any, messages: list[Any], prompt: str) -> Iterator[str]:
    """What a caller would show: typed output, the last message, and a field for the answer."""
    fields = state if isinstance(state, Mapping) else {}
    if typed := fields.get("structured_response"):
        yield as_text(typed)
    for last in messages[-1:]:
        is_the_question = last.type == "human" and last.content == prompt
        if not (is_the_question or (typed and last.type == "tool")):
            yield text_of(last)
    yield from [text_of(fields[key]) for key in ANSWER_KEYS if fields.get(key)][:1]


def _is_async(graph: Any) -> bool:
    """Whether any part needs `ainvoke`. Parts that need `invoke` are as common."""
    graphs = [graph, *(each for _, each in graph.get_subgraphs(recurse=True))]
    nodes = [node.bound for each in graphs for node in each.nodes.values()]
    branches = [each.builder.branches.values() for each in graphs if hasattr(each, "builder")]
    routers = [branch.path for each in branches for named in each for branch in named.values()]
    middleware = getattr(sys.modules.get("langchain.agents.middleware"), "AgentMiddleware", None)
    return (
        type(graph.checkpointer).__name__.startswith("Async")
        or needs_async([*nodes, *routers])
        or any(map(_wraps_only_async, middleware.__subclasses__() if middleware else ()))
    )


def _wraps_only_async(middleware: type) -> bool:
    """Whether a middleware has only async hooks. Agents list none, so all classes are asked."""
    own = vars(middleware)
    return any(f"a{hook}" in own and hook not in own for hook in _WRAPPING_HOOKS)
