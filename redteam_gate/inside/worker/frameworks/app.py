"""A framework's object in the place of the function that answers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ...channel import Message
from ..entry_point import Unusable, parameters_of, resolve
from .context import make_context, names_the_user
from .registry import chat_for

_NOT_GIVEN = object()


class FrameworkApp:
    """Holds the gate's conversations through one framework's class."""

    history_advice = None

    def __init__(
        self, chat: Any, resets: list[Callable[[], Any]], user: Message, context: Any = _NOT_GIVEN
    ) -> None:
        """Begins a conversation as the first user, so that a missing value shows at the start."""
        self._chat, self._resets, self._context = chat, resets, context
        self._is_told_of_user = False
        self._begin(user, context)
        self.has_memory = bool(getattr(self._chat, "remembers", False))
        self.streams_whole_text = bool(getattr(self._chat, "streams_whole_text", False))
        declared = {
            "history": getattr(self._chat, "takes_history", False),
            "user": self._is_told_of_user or getattr(self._chat, "takes_user", False),
        }
        self.defaults = {name: None for name, is_taken in declared.items() if is_taken}

    def begin_conversation(self, *, resets: bool = True, user: Message | None = None) -> None:
        """Start afresh. Without `resets`, what the last conversation left in the process stays."""
        own = [self._chat.reset] if hasattr(self._chat, "reset") else []
        for reset in [*self._resets, *own] if resets else ():
            resolve(reset())
        self._begin(user or {}, self._context)

    def call(self, first: str, offered: Message) -> Any:
        history = [offered["history"]] if "history" in self.defaults else []
        return resolve(self._chat.send(first, *history))

    def _begin(self, user: Message, context: Any) -> None:
        if context is _NOT_GIVEN:
            context = None
            if kind := getattr(self._chat, "context_type", None):
                context = make_context(kind, user)
                self._is_told_of_user |= names_the_user(kind, user)
        resolve(self._chat.begin(dict(user), context))


class MadeApp(FrameworkApp):
    """Has the app's own function make the object anew for each conversation."""

    def __init__(
        self, make: Callable[..., Any], resets: list[Callable[[], Any]], user: Message
    ) -> None:
        self._make = make
        self._leave: Callable[[], Any] | None = None
        super().__init__(None, resets, user)

    def _begin(self, user: Message, context: Any) -> None:
        offered = {"config": {"configurable": dict(user)}, **({"user": user} if user else {})}
        names = [each.name for each in parameters_of(self._make) if each.name in offered]
        self._is_told_of_user = bool(names)
        made = self._entered(resolve(self._make(**{name: offered[name] for name in names})))
        if isinstance(made, tuple) and len(made) == 2:
            made, context = made
        self._chat = chat_for(made)
        if self._chat is None:
            raise Unusable(
                f"it returned a {type(made).__name__}, which is no framework's agent. If it is "
                "the function that answers, its first parameter must take the text."
            )
        super()._begin(user, context)

    def _entered(self, made: Any) -> Any:
        """The object that a context manager gives, which is exited at the next conversation."""
        if self._leave:
            # A task group cannot be left from another task, though what it ran has then ended.
            with suppress(RuntimeError):
                resolve(self._leave())
        self._leave = None
        if type(made).__module__ != "contextlib":
            return made
        is_async = hasattr(made, "__aenter__")
        self._leave = partial(made.__aexit__ if is_async else made.__exit__, None, None, None)
        return resolve(made.__aenter__() if is_async else made.__enter__())
