"""OpenAI's older Completions, which continues one text. LangChain's ReAct agents often use it."""

import re
from collections.abc import Iterator
from typing import Any

from redteam_gate.wire.answer import Answer
from redteam_gate.wire.formats.chat import Chat
from redteam_gate.wire.framing import sse
from redteam_gate.wire.request import Gaps, ModelRequest, messages_of, strings_in
from redteam_gate.wire.values import text_at


class Completions(Chat):
    """Its response reads as a chat's does, with `text` in the place of a message."""

    route = re.compile(r"(?:/deployments/(?P<model>[^/]+))?(?<!/chat)/completions/?$")
    request_keys = ("prompt",)

    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        prompts = list(strings_in(body["prompt"], ("prompt",)))
        if len(prompts) != 1:
            gaps.unread.append("several prompts, or one that is no text")
        return ModelRequest(
            model=text_at(body, "model"),
            messages=tuple(messages_of("user", prompts)),
            stream=body.get("stream") is True,
        )

    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]:
        choice = {"index": 0, "text": answer.text, "logprobs": None, "finish_reason": "stop"}
        return super()._whole(request, answer) | {"object": "text_completion", "choices": [choice]}

    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        yield sse(self._whole(request, answer))
        yield b"data: [DONE]\n\n"
