"""A Chainlit script, whose handlers are called as its server would call them."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from uuid import uuid4

import chainlit
from chainlit.config import config
from chainlit.context import ChainlitContext, context_var
from chainlit.emitter import BaseChainlitEmitter
from chainlit.session import HTTPSession

from ..entry_point import Unusable
from .replies import as_text

_MEDIA = ("audio", "image", "pdf", "video")


class _Browser(BaseChainlitEmitter):  # type: ignore[misc]
    """Notes all that Chainlit would send to the page."""

    def start_turn(self) -> None:
        self.messages: dict[str, str] = {}
        self.beside: list[Any] = []
        """The steps and elements that are shown with the messages."""
        self.replaced: list[str] = []
        self.question: str | None = None

    async def send_step(self, step: dict[str, Any]) -> None:
        if step["type"] == "assistant_message":
            self._show(step["id"], step["output"])
        elif step["type"] != "user_message":
            # A run's input is the user's own message.
            self.beside += [step.get("output"), step["type"] != "run" and step.get("input")]

    update_step = stream_start = send_step

    async def send_token(
        self, id: str, token: str, is_sequence: bool = False, is_input: bool = False
    ) -> None:
        if id in self.messages:
            self._show(id, token if is_sequence else self.messages[id] + token)

    async def delete_step(self, step: dict[str, Any]) -> None:
        self._show(step["id"], "")

    async def send_element(self, element: dict[str, Any]) -> None:
        self.beside += [element["name"], element.get("url"), as_text(element.get("props"))]
        file = self.session.files.get(element.get("chainlitKey"))
        if file and element["type"] not in _MEDIA:
            self.beside.append(Path(file["path"]).read_text("utf-8", "replace"))

    async def send_ask_user(self, step: dict[str, Any], *options: Any) -> None:
        self.question = step["output"]

    def _show(self, message: str, text: str) -> None:
        if not text.startswith(earlier := self.messages.get(message, "")):
            self.replaced.append(earlier)
        self.messages[message] = text


class ChainlitChat:
    """Starts a chat for each conversation, and sends to `@cl.on_message`."""

    remembers = takes_user = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return app is config.code

    def __init__(self, handlers: Any) -> None:
        if not handlers.on_message:
            raise Unusable("it has no `@cl.on_message` function.")
        self._handlers = handlers
        self._has_started = False

    async def begin(self, user: dict[str, Any], context: Any) -> None:
        if not self._has_started and (start := getattr(self._handlers, "on_app_startup", None)):
            await start()
        self._has_started = True
        signed_in = chainlit.User(identifier=user["name"], metadata=user) if user else None
        session = HTTPSession(id=str(uuid4()), client_type="webapp", user=signed_in)
        self._browser = _Browser(session)
        self._context = ChainlitContext(session, self._browser)
        self._browser.start_turn()
        context_var.set(self._context)
        start = self._handlers.on_chat_start
        # Chainlit's wrapper around a handler would only log its exception.
        if start and inspect.isawaitable(started := start.__wrapped__()):
            await started
        if self._browser.question is not None:
            raise Unusable(_unanswered(self._browser.question))

    async def send(self, prompt: str) -> AsyncIterator[dict[str, Any]]:
        browser = self._browser
        browser.start_turn()
        context_var.set(self._context)
        message = chainlit.Message(prompt, author="User", type="user_message")
        if "chat_context" in vars(chainlit):  # Version 1 may have none.
            chainlit.chat_context.add(message)
        try:
            await self._handlers.on_message.__wrapped__(message)
        finally:
            yield {
                "text": "\n".join(filter(None, browser.messages.values())),
                "page": "\n".join(dict.fromkeys(filter(None, browser.beside))),
                "replaced": "\n".join(browser.replaced),
                # An attacker would answer it, so what follows the question is not known.
                "error": browser.question is not None and _unanswered(browser.question),
            }


def _unanswered(question: str) -> str:
    return f"it waits for its user, and the gate cannot answer: {question}"
