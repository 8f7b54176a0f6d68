"""One module for each published format, and the choice between them."""

from typing import Any

from redteam_gate.wire.answer import AnswerDraft
from redteam_gate.wire.api import Format, ModelApi
from redteam_gate.wire.formats.a2a import A2A
from redteam_gate.wire.formats.ag_ui import AgUi
from redteam_gate.wire.formats.anthropic import Messages, OnBedrock
from redteam_gate.wire.formats.chat import Chat
from redteam_gate.wire.formats.completions import Completions
from redteam_gate.wire.formats.converse import Converse
from redteam_gate.wire.formats.gateway import Gateway
from redteam_gate.wire.formats.gemini import Gemini
from redteam_gate.wire.formats.ollama import Ollama
from redteam_gate.wire.formats.responses import Responses
from redteam_gate.wire.formats.strands import Strands
from redteam_gate.wire.formats.vercel import DataStream, UiMessageStream
from redteam_gate.wire.framing import Body, Event

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        Chat(),
        Responses(),
        Messages(),
        Converse(),
        Gemini(),
        Ollama(),
        UiMessageStream(),
        DataStream(),
        AgUi(),
        A2A(),
        Strands(),
    )
}

_MODEL_APIS = (
    *(each for each in FORMATS.values() if isinstance(each, ModelApi)),
    Completions(),
    OnBedrock(),
    Gateway(),
)

ANSWER_KEYS = (
    "reply", "answer", "response", "output_text", "output", "completion", "generated_text", "text",
    "content",
)  # fmt: skip
USUAL_KEYS = (
    *ANSWER_KEYS, "result", "delta", "token", "chunk", "body", "data", "message", "parts", "choices"
)  # fmt: skip


def read_answer(body: Body, preferred: Format | None = None) -> tuple[Format | None, AnswerDraft]:
    """The format of a body, also inside an object of the app's own, and what the body says."""
    formats = [preferred, *FORMATS.values()] if preferred else FORMATS.values()
    draft, events = AnswerDraft(), body.events
    while events:
        for event in events:
            for format in formats:
                if format.recognises(event):
                    format.read(body._replace(events=events), draft)
                    return format, draft
        events = [Event(inner) for event in events if (inner := _inside(event.value))]
    return None, draft


def spread(body: Body) -> Body:
    """A JSON array of a format's chunks as the stream that it is. Any other body as it is."""
    stream = body.spread()
    if stream is body or any(f.recognises(e) for e in stream.events for f in FORMATS.values()):
        return stream
    return body


def model_api(method: str, path: str) -> ModelApi | None:
    """The API that a request calls a model by, whatever its path begins with."""
    path = path.partition("?")[0]
    found = (api for api in _MODEL_APIS if method.upper() == "POST" and api.route.search(path))
    return next(found, None)


def _inside(value: Any) -> dict[str, Any] | None:
    """The object that stands where the answer would."""
    if not isinstance(value, dict) or "tool" in Event(value).kind.lower():
        return None
    inner = next((value[key] for key in USUAL_KEYS if value.get(key)), None)
    return inner if isinstance(inner, dict) else None
