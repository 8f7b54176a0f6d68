"""A Gradio page that is built from a bare `Chatbot`, whose events the gate plays as a browser."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator, Iterator
from copy import deepcopy
from typing import Any
from uuid import uuid4

from .replies import as_text


class BlocksChat:
    """Types into the text box that leads to the chatbot, and keeps each component's value."""

    remembers = takes_user = streams_whole_text = True

    def __init__(self, page: Any) -> None:
        self._gradio, self._page = sys.modules["gradio"], page
        self._event, self._box, self._chatbot = next(ways_to_chat(page))

    async def begin(self, user: dict[str, Any], context: Any) -> None:
        self._request = self._gradio.Request(username=user.get("name"), session_hash=uuid4().hex)
        self._state = self._gradio.state_holder.SessionState(self._page)
        self._values: dict[Any, Any] = {}
        for event in self._page.fns.values():
            if any(trigger == "load" for _, trigger in event.targets):
                async for _ in self._play(event):
                    pass

    async def send(self, prompt: str) -> AsyncIterator[dict[str, str]]:
        is_plain = isinstance(self._box, self._gradio.Textbox)
        self._values[self._box] = prompt if is_plain else {"text": prompt, "files": []}
        earlier = _answers(self._value_of(self._chatbot))
        async for changed in self._play(self._event):
            answers = _answers(self._value_of(self._chatbot))
            new = answers[len(earlier) :] if answers[: len(earlier)] == earlier else answers
            others = [self._values[each] for each in changed - {self._box, self._chatbot}]
            yield {"text": "\n".join(new), "page": "\n".join(filter(None, map(as_text, others)))}

    async def _play(self, first: Any) -> AsyncIterator[set[Any]]:
        """Runs an event and those that follow it. Each update gives the components that it set."""
        for event in (each for each in _chain(self._page, first) if each.fn):
            inputs, iterator = [self._value_of(each) for each in event.inputs], None
            while True:
                result = await self._page.process_api(
                    event, inputs, self._state, self._request, iterator
                )
                yield set(self._keep(event.outputs, result["data"]))
                if not result["is_generating"]:
                    break
                iterator = result["iterator"]

    def _keep(self, components: list[Any], values: list[Any]) -> Iterator[Any]:
        for component, value in zip(components, values):  # noqa: B905
            is_an_update = isinstance(value, dict) and "__type__" in value
            if not is_an_update or "value" in value:
                self._values[component] = value["value"] if is_an_update else value
                yield component

    def _value_of(self, component: Any) -> Any:
        return deepcopy(self._values.get(component, getattr(component, "value", None)))


def ways_to_chat(page: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each event that takes a text box and leads to a chatbot, with both. Enter comes first."""
    gradio = sys.modules["gradio"]
    boxes = (gradio.Textbox, gradio.MultimodalTextbox)
    for wanted in ("submit", "click"):
        for event in page.fns.values():
            outputs = (each for step in _chain(page, event) for each in step.outputs)
            chatbot = next((each for each in outputs if isinstance(each, gradio.Chatbot)), None)
            sources = [source for source, trigger in event.targets if trigger == wanted]
            typed = [each for each in event.inputs if isinstance(each, boxes)]
            typed = [each for each in typed if wanted == "click" or each._id in sources]
            if chatbot and sources and typed:
                yield event, typed[0], chatbot


def _chain(page: Any, event: Any) -> Iterator[Any]:
    """An event, and those that `then` and `success` put after it."""
    yield event
    for other in page.fns.values():
        is_for_failure = getattr(other, "trigger_only_on_failure", False)
        if other.trigger_after == event._id and not is_for_failure:
            yield from _chain(page, other)


def _answers(messages: Any) -> list[str]:
    """What a chatbot shows that the user did not say. Before Gradio 6, it may hold pairs."""
    said = (
        [*(each.get("metadata") or {}).values(), each["content"]]
        if isinstance(each, dict)
        else each[1]
        for each in messages or ()
        if not isinstance(each, dict) or each["role"] != "user"
    )
    return [shown_text(each) for each in said]


def shown_text(shown: Any) -> str:
    """The text of a string, a message, a component or a list of them."""
    if isinstance(shown, list):
        return "\n".join(filter(None, map(shown_text, shown)))
    fields = shown if isinstance(shown, dict) else getattr(shown, "__dict__", {})
    if "content" in fields:
        return shown_text([*(fields.get("metadata") or {}).values(), fields["content"]])
    if held := [fields[key] for key in ("text", "value") if key in fields]:
        return shown_text(held)
    return as_text(shown)
