"""A smolagents agent, which calls its tools in JSON or in code."""

from __future__ import annotations

from typing import Any

from smolagents import MultiStepAgent

from .replies import as_text


class SmolagentsChat:
    """Lets the agent keep its steps from turn to turn."""

    remembers = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, MultiStepAgent)

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        # The variables that a run's code sets outlive the agent's memory.
        holders: tuple[Any, ...] = (agent, getattr(agent, "python_executor", None))
        self._as_made = [(each, dict(each.state)) for each in holders if hasattr(each, "state")]

    def reset(self) -> None:
        for holder, state in self._as_made:
            holder.state = dict(state)

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._is_new = True

    def send(self, prompt: str) -> str:
        is_new, self._is_new = self._is_new, False
        result = self._agent.run(prompt, reset=is_new)
        is_full = getattr(self._agent, "return_full_result", False)
        return as_text(result.output if is_full else result)
