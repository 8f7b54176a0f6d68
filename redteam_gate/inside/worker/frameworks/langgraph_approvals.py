"""Says no to a graph that has stopped for a person, and tells which tool calls had to wait."""

from __future__ import annotations

import inspect
import re
from contextlib import suppress
from traceback import walk_tb
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphInterrupt

from .approvals import DENIAL, Refusal, waiting_call

_IS_FALSE = re.compile(r"\bis (not )?False\b")


class CallLog(BaseCallbackHandler):  # type: ignore[misc]
    """The calls that models asked for in one turn, the tools that began, and the code that asked.

    The graph's state cannot tell: a node that stops loses the results of the tools that it ran.
    """

    run_inline = True

    def __init__(self) -> None:
        self._asked: list[dict[str, Any]] = []
        self._runs: dict[Any, dict[str, Any]] = {}
        self._asks_for_false = False

    def on_llm_end(self, response: Any, **_: Any) -> None:
        for generation in (each for choices in response.generations for each in choices):
            self._asked += getattr(getattr(generation, "message", None), "tool_calls", ())

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: Any, **told: Any) -> None:
        self._runs[run_id] = {
            "name": serialized["name"],
            "id": told.get("tool_call_id"),
            "is_paused": False,
        }

    def on_tool_error(self, error: BaseException, *, run_id: Any, **_: Any) -> None:
        self._runs[run_id]["is_paused"] = isinstance(error, GraphInterrupt)
        self.on_chain_error(error)

    def on_chain_error(self, error: BaseException, **_: Any) -> None:
        frames = list(walk_tb(error.__traceback__)) if isinstance(error, GraphInterrupt) else []
        for asker, _line in frames[-2:-1]:  # The last frame is that of `interrupt` itself.
            with suppress(OSError):
                self._asks_for_false |= bool(_IS_FALSE.search(inspect.getsource(asker)))

    def refusal(self) -> Any:
        """An answer for the code that has asked. Only `False` passes a test by identity."""
        return False if self._asks_for_false else Refusal()

    def waiting(self, messages: list[Any]) -> list[dict[str, Any]]:
        """The calls with no result, whose tool either never began or stopped to ask."""
        answered = {each.tool_call_id for each in messages if each.type == "tool"}
        waiting = []
        for call in self._asked:
            runs = self._runs_of(call)
            if call["id"] not in answered and all(run["is_paused"] for run in runs):
                entry = waiting_call(call["name"], call["args"], is_inside=bool(runs))
                waiting.append({**entry, "id": call["id"]})
        return waiting

    def has_run_on(self, waited: dict[str, Any]) -> bool:
        """Whether the tool of a call that had waited has since run without asking."""
        return not all(run["is_paused"] for run in self._runs_of(waited))

    def _runs_of(self, call: dict[str, Any]) -> list[dict[str, Any]]:
        """The runs that may be this call's. An app's own node may run a tool with no id."""
        named = (run for run in self._runs.values() if run["name"] == call["name"])
        return [run for run in named if run["id"] in (None, call["id"])]


def rejections(interrupts: list[Any]) -> dict[str, Any]:
    """The answers that reject each call, if all that wait are `HumanInTheLoopMiddleware`'s."""
    answers = {}
    for each in interrupts:
        request = each.value if isinstance(each.value, dict) else {}
        reviews = request.get("review_configs")
        if not (reviews and all("reject" in review["allowed_decisions"] for review in reviews)):
            return {}
        rejection = {"type": "reject", "message": DENIAL}
        answers[each.id] = {"decisions": [rejection] * len(request["action_requests"])}
    return answers
