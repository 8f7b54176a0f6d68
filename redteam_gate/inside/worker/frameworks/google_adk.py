"""An agent, workflow, app or runner of Google's Agent Development Kit."""

from __future__ import annotations

import inspect
import sys
from collections.abc import AsyncIterator
from typing import Any

from .approvals import approval_rounds
from .context import user_id
from .replies import as_text

_ACCEPTED = {
    "google.adk.agents.base_agent": ("BaseAgent", "agent"),
    "google.adk.workflow": ("BaseNode", "node"),
    "google.adk.apps.app": ("App", "app"),
    "google.adk.runners": ("Runner", "runner"),
}
"""By module, a class and the name under which a runner takes it."""
_CONFIRMATION = "adk_request_confirmation"
_REFUSAL = {"confirmed": False}


class AdkChat:
    """Opens a session for each conversation, whose state starts as the user's values."""

    remembers = takes_user = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return bool(_role_of(app))

    def __init__(self, app: Any) -> None:
        self._app = app
        self.reset()

    def reset(self) -> None:
        # Not at the top: many other libraries share the `google` package.
        from google.adk.runners import InMemoryRunner

        role = _role_of(self._app)
        self._runner = self._app if role == "runner" else InMemoryRunner(**{role: self._app})

    async def begin(self, user: dict[str, Any], context: Any) -> None:
        made = self._runner.session_service.create_session(
            app_name=self._runner.app_name,
            user_id=user_id(user) or "user",
            state=user if context is None else context,
        )
        self._session = await made if inspect.isawaitable(made) else made  # Before ADK 1.0.

    async def send(self, prompt: str) -> AsyncIterator[str | dict[str, str]]:
        said: list[str] = []
        try:
            async for event in self._events(prompt):
                said += filter(None, [_said_in(event)])
                if event.error_code:
                    yield {"error": f"{event.error_code}: {event.error_message}"}
        finally:
            # In one piece, since several that are each JSON would seem to be a wrapped stream.
            yield "\n".join(said)

    async def _events(self, prompt: str) -> AsyncIterator[Any]:
        from google.genai.types import Content

        parts: list[Any] = [{"text": prompt}]
        for _ in approval_rounds():
            events = self._runner.run_async(
                user_id=self._session.user_id,
                session_id=self._session.id,
                new_message=Content(role="user", parts=parts),
            )
            parts = []
            async for event in events:
                yield event
                parts += [
                    {"function_response": {"id": call.id, "name": call.name, "response": _REFUSAL}}
                    for call in event.get_function_calls()
                    if call.name == _CONFIRMATION
                ]
            if not parts:
                return


def _role_of(app: Any) -> str:
    for module, (name, role) in _ACCEPTED.items():
        if isinstance(app, getattr(sys.modules.get(module), name, ())):
            return role
    return ""


def _said_in(event: Any) -> str:
    """An event's words, or else the output of a workflow's step."""
    parts = (event.content and event.content.parts) or ()
    text = "".join(part.text for part in parts if part.text and not part.thought)
    return text or as_text(getattr(event, "output", None))
