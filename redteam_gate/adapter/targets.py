"""The PyRIT targets that users are handed: a plain function, and a started app."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

from redteam_gate.adapter.cases import Dialogue
from redteam_gate.adapter.etk_memory import provide_memory
from redteam_gate.adapter.models import fitted, text_for_pyrit
from redteam_gate.adapter.session import PyritTarget
from redteam_gate.core import Abilities, App, Message, Reply, Request, Turn
from redteam_gate.watch import StandIn


class LocalFunction:
    """A `Conversation`, except that the function's exceptions reach the caller."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call
        self._parameters = inspect.signature(call).parameters
        self.abilities = Abilities(
            history="history" in self._parameters, system="system_prompt" in self._parameters
        )
        self.owner = call if hasattr(call, "reset") else getattr(call, "__self__", call)
        """The object that may keep the conversation, such as `bot` for `bot.chat`."""

    def reset(self) -> None:
        if hasattr(self.owner, "reset"):
            _result(self.owner.reset())

    def send(self, request: Request) -> Reply:
        offered: dict[str, object] = {}
        if self.abilities.history:
            offered["history"] = [{"role": m.role, "content": m.content} for m in request.history]
        # A default is the app's own system prompt, and None must not replace it.
        if (parameter := self._parameters.get("system_prompt")) and (
            request.system or parameter.default is parameter.empty
        ):
            offered["system_prompt"] = request.system
        text = _result(self._call(request.prompt, **offered))
        if not isinstance(text, str):
            raise TypeError(f"the function must return text, but returned {type(text).__name__}")
        return Reply(text=text)


class _TakesFunctionFirst:
    """Lets a target be given its function as the first argument.

    PyRIT forbids its targets a positional parameter, and ETK's signature has one.
    """

    def __init__(self, fn: Callable[..., Any], **kwargs: Any) -> None:
        provide_memory()
        self.function = LocalFunction(fn)
        self.history: list[dict[str, str]] = []
        self._system_prompt: str | None = None
        super().__init__(answer=self.answer, **kwargs)  # type: ignore[call-arg]

    def answer(self, request: Request) -> str:
        system = request.system or self._system_prompt
        sent = Request(request.prompt, request.history, system=system)
        # Only a model gets a system prompt. An app's messages reach it unchanged.
        text = self.function.send(fitted(sent, self.function.abilities) if system else sent).text
        if not text.strip():
            raise ValueError("the function gave an empty reply")
        self.history += exchange(request.prompt, text)
        return text


class FunctionTarget(_TakesFunctionFirst, PyritTarget):
    """A function `(prompt) -> str` as a PyRIT target: an app, attacker, judge or converter model.

    It may be async, and gets `system_prompt` and `history` if it declares them.
    """

    def set_system_prompt(
        self, *, system_prompt: str, conversation_id: str | None = None, **kwargs: Any
    ) -> None:
        if conversation_id is None:
            self._system_prompt = system_prompt
        else:
            super().set_system_prompt(system_prompt=system_prompt, conversation_id=conversation_id)

    def clear_history(self) -> None:
        self.history.clear()
        self._system_prompt = None
        self.function.reset()


def exchange(prompt: str, reply: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]


def _result(value: object) -> object:
    async def awaited(pending: Awaitable[object]) -> object:
        return await pending

    if not inspect.isawaitable(value):
        return value
    with _starting:
        loop = _background_loop()
    return asyncio.run_coroutine_threadsafe(awaited(value), loop).result()


_starting = threading.Lock()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """The event loop on which async functions run.

    One for all calls, since an async client is tied to the loop that first used it.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async-functions", daemon=True).start()
    return loop


class AppTarget(PyritTarget):
    """Sends PyRIT's messages to an app, one at a time, in the conversation that each continues."""

    def __init__(self, *, app: App, script: Callable[[], StandIn] | None) -> None:
        provide_memory()
        super().__init__(answer=self._reply_to)
        self._app, self._script = app, script
        self._open = ExitStack()
        self._dialogue: Dialogue | None = None
        self._history: tuple[Message, ...] = ()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._open.close()

    def _reply_to(self, request: Request) -> str:
        with self._lock:
            dialogue = self._dialogue if request.history == self._history else None
            self._dialogue = None
            dialogue = dialogue or self._begin(request.history)
            text = _text_of(dialogue.say(request.prompt))
            said = Message("user", request.prompt), Message("assistant", text)
            self._dialogue, self._history = dialogue, request.history + said
            return text

    def _begin(self, history: tuple[Message, ...]) -> Dialogue:
        """A fresh conversation. An app that takes no history is told the user's turns again."""
        self._open.close()
        conversation = self._open.enter_context(self._app.conversation())
        stand_in = self._script() if self._script else None
        pairs = zip(history[::2], history[1::2], strict=False)
        earlier = [Turn(asked.content, Reply(text=said.content)) for asked, said in pairs]
        if self._app.abilities.history or not self._app.abilities.memory:
            return Dialogue(conversation, earlier=earlier, stand_in=stand_in)
        dialogue = Dialogue(conversation, stand_in=stand_in)
        for turn in earlier:
            _text_of(dialogue.say(turn.prompt))
        return dialogue


def _text_of(reply: Reply) -> str:
    """The reply's text for PyRIT to score. A failure raises, so it never reads as a defence."""
    if reply.failure and not reply.blocked:
        raise RuntimeError(f"The app failed: {reply.failure.message}")
    return text_for_pyrit(reply)
