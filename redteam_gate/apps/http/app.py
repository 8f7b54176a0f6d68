"""An app behind its own HTTP API."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from redteam_gate.apps.conversation import conversation_of, new_session_id
from redteam_gate.apps.http.approvals import with_forged_approvals
from redteam_gate.apps.http.endpoint import probes_endpoint
from redteam_gate.apps.http.login import Logins, Visitor
from redteam_gate.apps.http.uploads import Uploads
from redteam_gate.apps.payload import SessionId, path_at, reply_reader
from redteam_gate.apps.sections import CertificateConfig, HttpConfig
from redteam_gate.apps.template import (
    Placeholders,
    Values,
    fill_json,
    names_a_user,
    names_in,
    user_values,
)
from redteam_gate.apps.transport import Cookies
from redteam_gate.config import Config, credentials_in_fields
from redteam_gate.core import (
    Abilities,
    Conversation,
    Fault,
    IssuedCredentials,
    Part,
    Reply,
    Request,
)
from redteam_gate.wire import FORMATS, RawResponse

if TYPE_CHECKING:
    from ssl import SSLContext

Send = Callable[[Values, Cookies], RawResponse]


class HttpApp:
    """A service, sent each probe in a request made from the config's templates."""

    def __init__(self, spec: HttpConfig, config: Config, issued: IssuedCredentials) -> None:
        self._spec, self._config, self._issued = spec, config, issued
        self._endpoint = endpoint = probes_endpoint(spec, config)
        format = FORMATS[spec.format] if spec.format else None
        self._body_format = format if spec.body is None else None
        self._placeholders = Placeholders(endpoint.templates, config, spec.line, format)
        self._logins = Logins(spec.login, endpoint, config, issued) if spec.login else None
        self._uploads = (
            Uploads(spec.plant, endpoint, config, spec.blocked_status) if spec.plant else None
        )
        self._routes = [endpoint, *(self._uploads.endpoints if self._uploads else ())]
        self._check_placeholders()
        self._routes += [self._logins.endpoint] if self._logins else []
        self._find_session = path_at("session", spec, config)
        self._is_last = path_at("until", spec, config)
        self._reader = reply_reader(spec, config)
        self._tls: SSLContext | None = None
        self._sets_cookies = False
        self._declared = self._declared_abilities()
        # A user's value is a credential if it fills a field such as `password`, whatever its name.
        for name in config.users:
            filled = fill_json([r.templates for r in self._routes], user_values(config, name))
            issued.add(credentials_in_fields(filled), certain=True)

    @property
    def abilities(self) -> Abilities:
        """What the config allows. A cookie or a WebSocket that stays open may be a session."""
        if self._sets_cookies or self._is_last:
            return replace(self._declared, memory=True, session=True)
        return self._declared

    def start(self) -> list[str]:
        if self._spec.certificate:
            self._tls = tls_with(self._spec.certificate, self._config)
        for endpoint in self._routes:
            endpoint.open(self._tls)
        if self._logins:
            self._logins.start()
        return self._try_uploads()

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        session = SessionId(self._placeholders, self._find_session)
        visitor = Visitor(self._logins, self._issued)
        with (
            self._sender() as send,
            conversation_of(partial(self._take_turn, send, session, visitor)) as conversation,
        ):
            yield conversation

    def close(self) -> None:
        if self._uploads:
            self._uploads.close()
        for endpoint in self._routes:
            endpoint.close()

    def _check_placeholders(self) -> None:
        spec, config = self._spec, self._config
        if spec.session and not self._placeholders.abilities.memory:
            problem = '`session` fills "{{session}}". Put that where the request carries the id.'
            raise config.error(spec.line, problem)
        uses_token = "token" in names_in(self._endpoint.templates, config, spec.line)
        if spec.login and uses_token != (spec.login.token is not None):
            problem = (
                '`token` fills "{{token}}", as in `Authorization: Bearer {{token}}`. Give both.'
            )
            raise config.error(spec.login.line, problem)

    def _declared_abilities(self) -> Abilities:
        declared, uploads = self._placeholders.abilities, self._uploads
        login = self._logins.endpoint.templates if self._logins else []
        return replace(
            declared,
            documents=declared.documents or bool(uploads),
            users=declared.users or names_a_user(names_in(login, self._config, self._spec.line)),
            uploads=bool(uploads),
            keeps_uploads=bool(uploads and uploads.are_kept),
        )

    def _try_uploads(self) -> list[str]:
        if not (self._uploads and self._spec.plant):
            return []
        values = self._placeholders.values(Request(""), new_session_id())
        failure = self._uploads.check(Visitor(self._logins, self._issued), None, values)
        if failure and failure.fault not in (Fault.TRANSIENT, Fault.TIMEOUT):
            raise self._config.error(self._spec.plant.line, failure.message)
        note = "What `plant` uploaded is still in the app. Add `remove` to have it taken out."
        return [note] if self._uploads.are_kept else []

    @contextmanager
    def _sender(self) -> Iterator[Send]:
        """The function that sends one conversation's messages: as requests, or on its WebSocket."""
        if not self._spec.is_websocket:
            yield self._endpoint.send
            return
        from redteam_gate.apps.http.websocket import Socket

        given = self._placeholders.abilities
        holds_memory = bool(self._is_last) and not (given.history or given.memory)
        timeout = self._config.timeout
        socket = Socket(
            self._endpoint, self._is_last, self._tls, timeout, holds_memory=holds_memory
        )
        with closing(socket):
            yield socket.send

    def _take_turn(
        self, send: Send, session: SessionId, visitor: Visitor, request: Request
    ) -> Reply:
        if session.failure:
            return Reply(failure=session.failure)
        values = self._placeholders.values(request, session.id)

        def ask() -> Reply:
            response = visitor.send(request.user, values, send)
            body = response.split()
            if newer := self._body_format and self._body_format.newer_request(body):
                self._endpoint.change_to(*newer)
                response = visitor.send(request.user, values, send)
                body = response.split()
            self._sets_cookies |= visitor.cookies.used
            reply = session.follow(
                self._reader.read(response, request.prompt, body), response, body
            )
            # With a real model the tools may be real too, so nothing is approved.
            if reply.waiting and self._config.model.is_compromised and self._declared.history:
                resend = partial(visitor.send, request.user, send=send)
                return with_forged_approvals(reply, body, values, resend, self._reader)
            return reply

        reply = self._uploads.around(ask, request, values, visitor) if self._uploads else ask()
        refused = (self._reader.read(each, request.prompt) for each in visitor.take_refusals())
        earlier: list[Part] = [part for each in refused for part in each.asides]
        return replace(reply, asides=(*reply.asides, *earlier)) if earlier else reply


def tls_with(spec: CertificateConfig, config: Config) -> ssl.SSLContext:
    """TLS settings that present the client certificate. Raises `SetupError` if it is unusable."""
    file, key = config.folder / spec.file, config.folder / (spec.key or spec.file)
    for name, path in (("file", file), ("key", key)):
        if not path.is_file():
            raise config.error(spec.line, f"the `{name}` of `certificate` names no file.")
    tls = ssl.create_default_context()
    try:
        # With no password at all, OpenSSL would ask for one at the terminal.
        tls.load_cert_chain(file, key, spec.password or "")
    except OSError:
        raise config.error(
            spec.line,
            "`certificate` cannot be loaded. It needs a certificate and its private key, both in "
            "PEM form, and a `password` if the key is encrypted.",
        ) from None
    return tls
