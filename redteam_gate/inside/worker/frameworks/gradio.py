"""A Gradio chat interface."""

from __future__ import annotations

import inspect
import re
import sys
import typing
from collections.abc import AsyncIterator, Iterator
from copy import deepcopy
from functools import wraps
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from uuid import uuid4

from ..entry_point import Unusable, parameters_of, required
from .gradio_blocks import BlocksChat, shown_text, ways_to_chat

launched: list[Any] = []
"""The pages that the app would have served."""
_made: list[Any] = []
"""Every page and interface. Only later releases of Gradio 5 keep such a list."""


def keep_from_launching(blocks: Any) -> None:
    """Make `launch()` only note its page, as it would open a port and never return."""

    def launch(page: Any, *_: Any, **__: Any) -> tuple[Any, None, None]:
        launched.append(page)
        return page.app, None, None

    @wraps(make := blocks.Blocks.__init__)
    def noting(page: Any, *arguments: Any, **named: Any) -> None:
        _made.append(page)
        make(page, *arguments, **named)

    blocks.Blocks.launch, blocks.Blocks.__init__ = launch, noting


def move_hash_seed(utils: Any) -> None:
    """Gradio 5 would write this file into its own package, which the sandbox does not allow."""
    utils.HASH_SEED_PATH = str(Path(gettempdir(), "gradio-hash-seed"))


def interface_of(function: Any) -> Any:
    """The chat interface that has this function, if the app gives it to one."""
    if found := next((each for each in _interfaces() if each.fn == function), None):
        return found
    # One that is made under `if __name__ == "__main__"` shows only in the source.
    made = rf"ChatInterface\(\s*(fn\s*=\s*)?{re.escape(function.__name__)}\b"
    module = inspect.getmodule(function)
    if module and re.search(made, inspect.getsource(module)):
        return sys.modules["gradio"].ChatInterface(function, analytics_enabled=False)
    return None


class GradioChat:
    """Calls the interface's function as Gradio would, with the history in Gradio's form."""

    remembers = takes_history = streams_whole_text = True

    @staticmethod
    def accepts(app: Any) -> bool:
        return hasattr(app, "blocks") and bool(_interfaces_in(app) or any(ways_to_chat(app)))

    def __new__(cls, page: Any) -> Any:
        return super().__new__(cls) if _interfaces_in(page) else BlocksChat(page)

    def __init__(self, page: Any) -> None:
        self._chat, *others = _interfaces_in(page)
        if others:
            raise Unusable("it has several chat interfaces. Name one of them, or its function.")
        self._gradio = sys.modules["gradio"]
        request = self._gradio.Request
        hints = self._gradio.utils.get_type_hints(self._chat.fn).values()
        self.takes_user = any(request in (hint, *typing.get_args(hint)) for hint in hints)
        needed = required(parameters_of(self._chat.fn))[2:]
        if len(needed) > len(self._chat.additional_inputs) + self.takes_user:
            raise Unusable(
                f"its function needs {', '.join(needed)}. Make the ChatInterface outside "
                '`if __name__ == "__main__"`, so that the gate sees its `additional_inputs`.'
            )

    def begin(self, user: dict[str, Any], context: Any) -> None:
        self._request = self._gradio.Request(username=user.get("name"), session_hash=uuid4().hex)
        self._values = {each: deepcopy(each.value) for each in self._chat.additional_inputs}

    def send(self, prompt: str, history: list[dict[str, str]]) -> Any:
        message = {"text": prompt, "files": []} if self._chat.multimodal else prompt
        inputs = [message, self._in_gradios_form(history), *self._values.values()]
        inputs = self._gradio.helpers.special_args(self._chat.fn, inputs, self._request)[0]
        output = self._chat.fn(*inputs)
        if isinstance(output, Iterator):
            return map(self._shown, output)
        if isinstance(output, AsyncIterator):
            return (self._shown(each) async for each in output)
        return self._awaited(output) if inspect.isawaitable(output) else self._shown(output)

    async def _awaited(self, output: Any) -> str:
        return self._shown(await output)

    def _in_gradios_form(self, history: list[dict[str, str]]) -> Any:
        chatbot, turns = self._chat.chatbot, list[Any](history)
        if getattr(chatbot, "type", None) == "tuples":  # Before Gradio 6.
            texts = [turn["content"] for turn in history]
            turns = [texts[start : start + 2] for start in range(0, len(texts), 2)]
        return chatbot.preprocess(chatbot.postprocess([*(chatbot.value or ()), *turns]))

    def _shown(self, output: Any) -> str:
        """The reply's text, and that of any other output on the page. A `State` is only kept."""
        if not (components := getattr(self._chat, "additional_outputs", None)):
            return shown_text(output)
        reply, *values = output
        shown = [reply]
        for component, value in zip(components, values):  # noqa: B905
            if component in self._values and not (isinstance(value, dict) and "__type__" in value):
                self._values[component] = value
            if not isinstance(component, self._gradio.State):
                shown.append(value)
        return shown_text(shown)


def _interfaces() -> list[Any]:
    return [each for each in _made if hasattr(each, "chatbot")]


def _interfaces_in(page: Any) -> list[Any]:
    return [each for each in _interfaces() if each.chatbot in page.blocks.values()]
