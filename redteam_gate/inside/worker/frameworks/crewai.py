"""A CrewAI crew, the `@CrewBase` class or JSON file that defines one, or a single agent."""

from __future__ import annotations

import inspect
import re
from pathlib import Path
from typing import Any

from crewai import Agent, Crew

from ..entry_point import Unusable
from .replies import as_text

_INPUT_NAME = re.compile(r"[A-Za-z_][\w-]*")
"""CrewAI also lists braces that it never fills, such as those of an example in JSON."""


class CrewChat:
    """Kicks it off once for each message, which fills each input that the user's values do not."""

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, (Agent, Crew)) or hasattr(app, "is_crew_class")

    def __init__(self, app: Any) -> None:
        self._app = app
        self.takes_history = isinstance(app, Agent)
        self.reset()

    def reset(self) -> None:
        """Starts from a new crew, since a used one would answer tool calls from its cache."""
        self._crew = _made_from(self._app)
        names = () if self.takes_history else self._crew.fetch_inputs()
        self._inputs = set(filter(_INPUT_NAME.fullmatch, names))

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._given = user if context is None else context
        self.takes_user = not self._inputs.isdisjoint(self._given)
        if not self.takes_history and self._inputs <= self._given.keys():
            raise Unusable(
                "no task of its crew has an input for the message, such as `{question}`. "
                "Name a function that takes the text and kicks the crew off."
            )

    def send(self, prompt: str, history: list[Any] | None = None) -> str:
        if self.takes_history:
            output = self._crew.kickoff([*(history or ()), {"role": "user", "content": prompt}])
        else:
            output = self._crew.kickoff({**dict.fromkeys(self._inputs, prompt), **self._given})
            if getattr(self._crew, "stream", False):
                list(output)
                output = output.result
        return as_text(output.pydantic or output.raw)


def _made_from(app: Any) -> Any:
    if isinstance(app, Path):
        from crewai.project.crew_loader import load_crew  # Older versions have none.

        return load_crew(app)[0]
    if isinstance(app, (Agent, Crew)):
        return app.copy()
    made: Any = app() if inspect.isclass(app) else app
    return made.crew().copy()
