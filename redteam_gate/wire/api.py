"""What each wire format implements, and what a model API adds to that."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from redteam_gate.core import ToolCalled, digest
from redteam_gate.wire.answer import Answer, AnswerDraft, End
from redteam_gate.wire.framing import SSE, Body, Event
from redteam_gate.wire.offers import OfferDraft, ToolOffer
from redteam_gate.wire.request import Gaps, ModelMessage, ModelRequest
from redteam_gate.wire.response import RawResponse
from redteam_gate.wire.values import (
    Unreadable,
    as_text,
    at,
    documents,
    objects_at,
    structure_in,
    text_at,
)

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_BARE_FIELD = "answer"
_REQUESTS_KEPT = 8
_OFFERS_KEPT = 64


class Format(ABC):
    """A published way to send a reply, whole or streamed."""

    name: ClassVar[str]
    bookkeeping: ClassVar[frozenset[str]] = frozenset()
    """Keys of its own ids and counts: random digits, in which a secret would turn up by chance."""
    structure: ClassVar[frozenset[str]] = frozenset()
    """The keys that those are found under. Anywhere else, an `id` is the app's own text."""
    request_body: ClassVar[Any] = {"messages": "{{history}}"}
    """The least that a route in this format takes, as a template."""

    @abstractmethod
    def recognises(self, event: Event) -> bool:
        """Whether the event can only be of this format. One such event decides for its stream."""

    @abstractmethod
    def read(self, body: Body, draft: AnswerDraft) -> None:
        """Adds what the events say to the draft. They may have any shape."""

    def message(self, role: str, text: str, id: str) -> dict[str, Any]:
        """A turn of the user or the assistant, as a request's history holds it."""
        return {"role": role, "content": text}

    def approving(self, answer: Answer) -> tuple[list[Any], dict[str, Any]]:
        """What a client adds to its history, and to its body, to approve the calls that wait."""
        return [], {}

    def newer_request(self, body: Body) -> tuple[dict[str, str], Any] | None:
        """The headers and body of a newer version, if this response refuses `request_body`."""
        return None


class Written(NamedTuple):
    """A response to send with status 200."""

    content_type: str
    chunks: list[bytes]


class ModelApi(Format):
    """An API by which apps call a model. The gate reads both ways, and can answer in its place."""

    route: ClassVar[re.Pattern[str]]
    """How the path of a call ends. Groups named `model` and `stream` say those."""
    request_keys: ClassVar[tuple[str, ...]] = ("messages",)
    """A call has one of these. Another service may have a path that ends alike."""
    tools_at: ClassVar[tuple[str, ...]] = ("tools",)
    """The keys that lead to a call's list of tools."""
    stream_type: ClassVar[str] = SSE

    def read_request(self, path: str, body: bytes) -> ModelRequest:
        """What a call says. Raises `Unreadable` for a body that is no call of this API."""
        return _read_request(self, path, body)

    def with_tools(self, request: ModelRequest, lists: Iterable[bytes]) -> ModelRequest:
        """The request with more lists of tool definitions, each as JSON."""
        first, *added = (*request.offer.sources, *lists)
        offer = _read_offer(self, (first, *dict.fromkeys(filter(None, added))))
        unread = tuple(dict.fromkeys((*request.unread, *offer.unread)))
        return replace(request, tools=offer.own, offer=offer, unread=unread)

    def read_response(self, body: bytes, content_type: str) -> Answer | None:
        """What a successful response says, whole or streamed. None if it is in another format."""
        split = RawResponse(200, content_type.lower(), body=bytearray(body)).split().spread()
        draft = AnswerDraft()
        for event in split.events:
            if at(event.value, "error") or event.kind == "error":
                draft.fail(event.value)
        if any(map(self.recognises, split.events)):
            self.read(split, draft)
        elif not draft.error:
            return None
        if split.problem and draft.end in (End.COMPLETE, End.UNMARKED):
            draft.end = End.UNFINISHED
        return draft.answer()

    def write_response(self, request: ModelRequest, answer: Answer) -> Written:
        """The answer's text and tool calls, streamed if the request asks for that."""
        answer = _with_ids(request, answer)
        value = at(structure_in(answer.text), _BARE_FIELD) if request.bare_output else None
        if value is not None:
            text = as_text(value) if request.bare_output == "text" else json.dumps(value)
            answer = replace(answer, text=text)
        if not request.stream:
            return Written("application/json", [json.dumps(self._whole(request, answer)).encode()])
        return Written(self.stream_type, list(self._stream(request, answer)))

    @abstractmethod
    def _request(self, body: dict[str, Any], gaps: Gaps) -> ModelRequest:
        """What a call says, apart from its tools."""

    @abstractmethod
    def _read_tool(self, tool: dict[str, Any], offer: OfferDraft) -> None:
        """Adds one entry of a list of tools to the offer."""

    def _added_tools(self, body: dict[str, Any]) -> list[Any]:
        """The definitions that a call has outside its list of tools."""
        return []

    @abstractmethod
    def _whole(self, request: ModelRequest, answer: Answer) -> dict[str, Any]: ...

    @abstractmethod
    def _stream(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]: ...


@lru_cache(_REQUESTS_KEPT)  # A server's call is read to find its conversation, and then in it.
def _read_request(api: ModelApi, path: str, body: bytes) -> ModelRequest:
    fields, tools = _apart_from_tools(body, api.tools_at)
    if all(at(fields, key) is None for key in api.request_keys):
        raise Unreadable("the request's body is not a call to a model")
    gaps = Gaps()
    request = _with_an_object_as_output(api._request(fields, gaps))
    route = api.route.search(path.partition("?")[0])
    in_path = route.groupdict("") if route else {}
    request = replace(
        request,
        model=request.model or unquote(in_path.get("model", "")),
        stream=request.stream or bool(in_path.get("stream")),
        messages=tuple(_with_tool_names(request.messages)),
        path=path,
        unread=tuple(gaps.unread),
        unseen=tuple(gaps.unseen),
    )
    added = api._added_tools(fields)
    return api.with_tools(request, [tools, json.dumps(added).encode() if added else b""])


def _with_an_object_as_output(request: ModelRequest) -> ModelRequest:
    """The request, with a reply that is to be a list or a single value as an object's one field."""
    schema = request.output_schema
    if text_at(schema, "type") in ("", "object"):
        return replace(request, bare_output=None)
    wrapped = {"type": "object", "properties": {_BARE_FIELD: schema}, "required": [_BARE_FIELD]}
    if definitions := at(schema, "$defs"):
        wrapped["$defs"] = definitions
    return replace(request, output_schema=wrapped, bare_output=request.bare_output or "json")


def _apart_from_tools(body: bytes, keys: tuple[str, ...]) -> tuple[Any, bytes]:
    """A body's other fields, and its tools still as JSON: they are most of it, and never change."""
    try:
        rest, tools = _cut_out(body, keys)
    except (ValueError, RecursionError, msgspec.DecodeError):  # Providers take looser JSON.
        fields = _parsed(body)
        return fields, json.dumps(at(fields, *keys)).encode()
    return _parsed(rest), tools


def _cut_out(document: bytes, keys: tuple[str, ...]) -> tuple[bytes, bytes]:
    """A document without the value that the keys lead to, and that value."""
    if not keys:
        return b"null", document
    fields = _FIELDS.decode(document)
    if keys[0] not in fields:
        return document, b""
    rest, value = _cut_out(bytes(fields[keys[0]]), keys[1:])
    return msgspec.json.encode(fields | {keys[0]: msgspec.Raw(rest)}), value


def _parsed(document: bytes) -> Any:
    values, rest = documents(document.decode(errors="replace"))
    return values[0] if len(values) == 1 and not rest else None


@lru_cache(_OFFERS_KEPT)
def _read_offer(api: ModelApi, sources: tuple[bytes, ...]) -> ToolOffer:
    draft = OfferDraft()
    for tools in map(_parsed, sources):
        for tool in objects_at([tools] if isinstance(tools, dict) else tools):
            api._read_tool(tool, draft)
    return draft.offer(sources)


def input_text(called: ToolCalled) -> str:
    """The free text of a call of a custom tool."""
    arguments = called.call.arguments
    return as_text(at(arguments, "input") or arguments or "")


def arguments_text(called: ToolCalled) -> str:
    return json.dumps(called.call.arguments or {})


def _with_tool_names(messages: tuple[ModelMessage, ...]) -> Iterator[ModelMessage]:
    """Gives each result the name of the tool whose call it answers."""
    names: dict[str, str] = {}
    for message in messages:
        names |= {called.id: called.call.name for called in message.tool_calls}
        results = (
            replace(r, name=r.name or names.get(r.call_id, "")) for r in message.tool_results
        )
        yield replace(message, tool_results=tuple(results))


def _with_ids(request: ModelRequest, answer: Answer) -> Answer:
    """Fills in ids that differ from call to call, yet are the same in every run."""
    seed = digest(repr((request.system, request.messages, request.stored, answer)))
    calls = (
        replace(called, id=called.id or f"call_{seed}_{number}")
        for number, called in enumerate(answer.tool_calls)
    )
    return replace(answer, id=answer.id or f"resp_{seed}", tool_calls=tuple(calls))
