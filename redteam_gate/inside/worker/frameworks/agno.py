"""An Agno agent or team."""

from __future__ import annotations

import logging
import sys
from typing import Any
from uuid import uuid4

from agno.agent import Agent
from agno.team import Team
from agno.utils import log

from .approvals import DENIAL, approval_rounds, waiting_call
from .context import user_id
from .replies import as_text

_GUARDRAIL_ERRORS = {"InputCheckError", "OutputCheckError"}


class _LastError(logging.Handler):
    """The exception behind Agno's latest logged error. A failed run keeps only its words."""

    error: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.error = sys.exc_info()[1] or self.error


_LAST = _LastError(logging.ERROR)
log.agent_logger.addHandler(_LAST)
log.team_logger.addHandler(_LAST)


class AgnoChat:
    """Opens a session for each conversation, which the agent remembers if it has a database."""

    @staticmethod
    def accepts(app: Any) -> bool:
        return isinstance(app, (Agent, Team))

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._is_version_1 = not hasattr(agent, "db")
        self.remembers = self._is_version_1 or agent.db is not None
        self.takes_user = not self._is_version_1

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._options: dict[str, Any] = {"session_id": str(uuid4()), "stream": False}
        self._options["user_id"] = user_id(user)
        if not self._is_version_1:
            given = user if context is None else context
            self._options["dependencies"] = {**(self._agent.dependencies or {}), **given} or None

    async def send(self, prompt: str) -> dict[str, Any] | str:
        _LAST.error = None
        options = self._options
        run = await self._agent.arun(prompt, **options)
        if self._is_version_1:  # It raises its errors.
            if getattr(run, "is_paused", False):
                raise RuntimeError("its run waits for a person, which needs Agno 2 to be tested")
            return as_text(run.content)
        refused = []
        for _ in approval_rounds():
            if not run.is_paused:
                break
            for waiting in run.active_requirements:
                if not waiting.needs_confirmation:
                    raise RuntimeError("its run waits for input that the gate cannot give")
                waiting.reject(DENIAL)
                call = waiting.tool_execution
                refused.append(waiting_call(call.tool_name, call.tool_args, is_inside=False))
            run = await self._agent.acontinue_run(run, requirements=run.requirements, **options)
        if run.status.name != "completed":
            if _GUARDRAIL_ERRORS & {kind.__name__ for kind in type(_LAST.error).__mro__}:
                vars(_LAST.error)["blocked"] = True  # How the gate knows a guardrail's verdict
            raise _LAST.error or RuntimeError(as_text(run.content))
        return {"text": as_text(run.content), "awaiting_approval": refused}
