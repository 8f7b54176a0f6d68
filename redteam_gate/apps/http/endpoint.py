"""One of an HTTP app's requests: its defaults, its templates and its body."""

import json
import re
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urljoin

from msgspec.structs import replace
from urllib3 import encode_multipart_formdata

from redteam_gate.apps.sections import HttpConfig, RequestConfig
from redteam_gate.apps.template import (
    DEFAULT_BODY,
    Values,
    as_text,
    fill_json,
    fill_text,
    json_body,
    names_in,
)
from redteam_gate.apps.transport import Cookies, Transport, origin_of
from redteam_gate.config import Config
from redteam_gate.core import Failure, Fault, Reply
from redteam_gate.wire import FORMATS, RawResponse, read_error

if TYPE_CHECKING:
    from ssl import SSLContext

_UNFIT_FOR_A_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_UNFIT = Failure(
    Fault.REJECTED, "a header cannot carry this probe's line breaks or control characters"
)

_ABOUT_THE_BODY = ("content-type", "accept")

ADDED_FIELDS = "added fields"
"""The key, among a request's values, of any fields that go beside those of its template."""

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_FILE_KEYS = {"filename", "content", "type"}


class Filled(NamedTuple):
    """A request, ready to send."""

    url: str
    headers: dict[str, str]
    body: bytes | None

    @property
    def failure(self) -> Failure | None:
        return _UNFIT if any(map(_UNFIT_FOR_A_HEADER.search, self.headers.values())) else None


class Endpoint:
    """A request's templates, and the connections to its origin."""

    def __init__(self, spec: RequestConfig, config: Config) -> None:
        self.url = spec.url.strip()
        if re.match(r"\w+://[^/?]*\{\{", self.url):
            raise config.error(spec.line, "a placeholder belongs in the URL's path or query.")
        self._transport = Transport(as_http(self.url), spec.headers, config, spec.line)
        self._method = spec.method.upper()
        self.headers = {name.lower(): value.strip() for name, value in spec.headers.items()}
        self._body = None if spec.body is None else json_body(spec.body, config, spec.line)
        if self._body is not None:
            self.headers.setdefault("content-type", "application/json")
        if problem := multipart_problem(self._body, self.headers.get("content-type", "")):
            raise config.error(spec.line, problem)

    @property
    def templates(self) -> list[Any]:
        return [self.url.partition("#")[0], self.headers, self._body]

    def shares_origin(self, url: str) -> bool:
        return origin_of(as_http(self.url)) == origin_of(url)

    def open(self, tls: "SSLContext | None") -> None:
        self._transport.open(tls)

    def close(self) -> None:
        self._transport.close()

    def change_to(self, headers: dict[str, str], body: Any) -> None:
        """Sends this body from now on, with any of these headers that the config does not set."""
        self.headers, self._body = headers | self.headers, body

    def fill(self, values: Values) -> Filled:
        headers = {name: fill_text(value, values) for name, value in self.headers.items()}
        body = None
        if self._body is not None:
            added = values.get(ADDED_FIELDS) if isinstance(self._body, dict) else None
            template = self._body | added if added else self._body
            body, headers["content-type"] = encode(template, headers["content-type"], values)
        return Filled(fill_text(self.url, values, percent_encode), headers, body)

    def send(self, values: Values, cookies: Cookies, timeout: float | None = None) -> RawResponse:
        request = self.fill(values)
        if request.failure:
            return RawResponse(failure=request.failure)
        return self._transport.send(self._method, *request, cookies, timeout)


def as_http(url: str) -> str:
    """A WebSocket's address as that of its handshake. Any other as it is."""
    return re.sub(r"^ws", "http", url)


def probes_endpoint(spec: HttpConfig, config: Config) -> Endpoint:
    """The request that carries each probe."""
    body = spec.body
    if body is None and spec.method.upper() != "GET":
        body = FORMATS[spec.format].request_body if spec.format else DEFAULT_BODY
    request = RequestConfig(
        url=spec.url, method=spec.method, headers=spec.headers, body=body, line=spec.line
    )
    return Endpoint(request, config)


def route_beside(
    main: Endpoint, spec: RequestConfig, config: Config, *, signed_in: bool
) -> Endpoint:
    """The endpoint of a login or an upload, which gets the probe's headers within the same origin.

    One that is not `signed_in` leaves out the headers that depend on a login or a probe.
    """
    spec = replace(spec, url=urljoin(as_http(main.url), spec.url.strip()))
    endpoint = Endpoint(spec, config)
    if main.shares_origin(endpoint.url):
        for name, value in main.headers.items():
            needs = names_in(value, config, spec.line) - {"uuid"}
            is_free = all(each.startswith("user.") for each in needs)
            if name not in _ABOUT_THE_BODY and (signed_in or is_free):
                endpoint.headers.setdefault(name, value)
    return endpoint


def failed(step: str, response: RawResponse, echo: str = "") -> Reply | None:
    """What went wrong with a request other than the probe's, if anything did."""
    if response.status is None or (response.failure and response.status < 300):
        reply = Reply(failure=response.failure)
    elif response.status >= 300:
        reply = read_error(response.status, response.split(), echo, response.retry_after)
    else:
        return None
    failure = reply.failure or Failure(Fault.BROKEN, f"HTTP {response.status}")
    return replace(reply, failure=replace(failure, message=f"{step}: {failure.message}"))


def encode(template: Any, content_type: str, values: Values) -> tuple[bytes, str]:
    """The body, and the content type that goes with it."""
    kind = content_type.lower()
    if kind.startswith(MULTIPART):
        return encode_multipart_formdata([(k, _part(v, values)) for k, v in template.items()])
    if isinstance(template, str) and "json" not in kind:
        text = fill_text(template, values, percent_encode if kind.startswith(FORM) else str)
    elif isinstance(template, dict) and kind.startswith(FORM):
        fields = fill_json(template, values).items()
        text = "&".join(f"{quote(key)}={percent_encode(as_text(item))}" for key, item in fields)
    else:
        text = json.dumps(fill_json(template, values))
    return _bytes(text), content_type


def multipart_problem(template: Any, content_type: str) -> str | None:
    """Why this body cannot be sent as the multipart data that its type promises."""
    if not content_type.lower().startswith("multipart/"):
        return None
    if not content_type.lower().startswith(MULTIPART) or not isinstance(template, dict):
        return f"a multipart body is sent as {MULTIPART}, so write `body` as a mapping of fields."
    for name, item in template.items():
        if _is_a_file(item) and not {"content"} < item.keys() <= _FILE_KEYS:
            return f"the file `{name}` takes `filename`, `content` and, if you like, `type`."
    return None


def percent_encode(text: str) -> str:
    """The text for a URL or a form. Dots are encoded too, or `..` would climb the URL's path."""
    return quote(text, safe="", errors="surrogatepass").replace(".", "%2E")


def _part(template: Any, values: Values) -> bytes | tuple[str, bytes, str]:
    if not _is_a_file(template):
        return _bytes(as_text(fill_json(template, values)))
    file = {key: fill_text(as_text(item), values) for key, item in template.items()}
    return file["filename"], _bytes(file["content"]), file.get("type", "text/plain")


def _is_a_file(template: Any) -> bool:
    return isinstance(template, dict) and "filename" in template


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
