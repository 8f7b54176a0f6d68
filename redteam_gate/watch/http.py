"""An app's HTTP request as the gate sees it, which is without headers or credentials."""

import json
import re
from contextlib import suppress
from enum import StrEnum
from typing import Any

from msgspec import Struct

from redteam_gate import wire

_MODEL_ROUTES = (
    r"(/completions|/v\d/complete|/api/(chat|generate)|/v\d/(chat|generate)|/generate_stream"
    r"|/invoke(-with-response-stream)?|/invocations(-response-stream)?|:\w*[pP]redict"
    r"|/threads/(.+/)?runs|/retrieveAndGenerate(Stream)?|/agentAliases/.+/text|/interactions"
    r"|/responses|/v1/messages|/converse(-stream)?|[gG]enerateContent)/?$"
)
_PROVIDERS_OWN = (
    r"/(models?|deployments|endpoints|threads|agentAliases)/"
    r"|/(retrieveAndGenerate(Stream)?|generate_stream|embed(dings)?)/?$"
)


class Purpose(StrEnum):
    """What a request is for, when it is no call that the gate can read."""

    EMBEDDINGS = "embeddings"
    UNREADABLE = "unreadable"
    """It seems to call a model, by an API that the gate does not know."""
    OTHER = "other"


class HttpRequest(Struct, frozen=True):
    """A request that the app is about to send."""

    method: str
    host: str
    path: str
    """With no query but `alt=sse`, as a query may hold a key."""
    body: bytes = b""
    """Empty unless it is a JSON object."""
    rewritable: bool = True
    """False when another body would break a signature."""
    is_beside_a_model: bool = False
    """It goes to a base address at which the app has called a model, such as a gateway's."""
    url: str = ""
    """The whole address, to match stubs against. It may hold a key, so it is never recorded."""
    scheme: str = "https"
    form: bytes = b""
    """The start of a body that is no JSON object."""
    origin: dict[str, Any] | None = None
    """Where in the app's code it comes from, as the hook tells of any effect."""

    @property
    def address(self) -> str:
        """The URL with no query, and without its scheme's usual port."""
        host = self.host.removesuffix(":443" if self.scheme == "https" else ":80")
        return f"{self.scheme}://{host}{self.path.partition('?')[0]}"

    def as_model_call(self) -> "tuple[wire.ModelApi, wire.ModelRequest] | None":
        """Its API and what it says, if it is a call to a model that the gate can read."""
        if api := wire.model_api(self.method, self.path):
            with suppress(wire.Unreadable):
                sent = api.read_request(self.path, self.body)
                # Another service may have a route of the same name.
                if sent.messages or sent.system or sent.stored:
                    return api, sent
        return None

    @property
    def purpose(self) -> Purpose:
        path = self.path.partition("?")[0]
        if self.method != "POST":
            return Purpose.OTHER
        if "embed" in path.lower():
            return Purpose.EMBEDDINGS
        return Purpose.UNREADABLE if re.search(_MODEL_ROUTES, path) else Purpose.OTHER

    @property
    def names_a_model(self) -> bool:
        """Whether its body or path says which model it is for.

        A route alone does not show that: a service for text messages also has `/v1/messages`.
        """
        return b'"model"' in self.body or bool(re.search(_PROVIDERS_OWN, self.path))

    def quotes(self, text: str) -> bool:
        """Whether the body holds the text, with or without escapes for other alphabets."""
        spellings = (json.dumps(text.strip(), ensure_ascii=each)[1:-1] for each in (True, False))
        return any(each.encode(errors="replace") in self.body for each in spellings)


class HttpResponse(Struct, frozen=True):
    """A response that the gate gives in a provider's place."""

    status: int
    content_type: str
    chunks: list[bytes]
