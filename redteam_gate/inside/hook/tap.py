"""Reports the app's requests to the gate, which may change or answer each."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from socket import socket
from threading import RLock
from typing import Any

from ..channel import Channel, Message
from .exchange import Exchange
from .redaction import form_of, host_and_path, json_object
from .signing import Signatures

_MAY_OFFER_TOOLS = rb'"tools"|"functions"|Action Input|"previous_response_id"|"prompt"'


class Tap:
    """One process's line to the gate. If that breaks, requests go on unwatched."""

    def __init__(self, connection: socket) -> None:
        self.active = True
        self.intercepts = False
        """Whether each request waits for the gate, which may change or answer it."""
        self.tells_urls = False
        """Whether the gate gets whole addresses, to match stubs against. One may hold a key."""
        self.label: Callable[[], object] = lambda: None
        """Names the attempt that a request belongs to. Called as the request starts."""
        self.before_request: Callable[[], Message] = dict
        """Reports the effects so far, and returns where in the app's code a request comes from."""
        self.before_tools: Callable[[], None] = lambda: None
        """Called when the answer to a request may ask for a tool."""
        self.signatures = Signatures()
        self.latest = 0
        """The number of the latest request. They count from 1."""
        self.last_heard = 0.0
        """When a request last started, or got a part of its response."""
        self._numbers = count(1)
        self.connect(connection)
        os.register_at_fork(after_in_child=self._disconnect)

    def connect(self, connection: socket) -> None:
        self._channel: Channel | None = Channel(connection)
        self._open: dict[int, Exchange] = {}
        # The garbage collector may close a response while its thread holds this.
        self.lock = RLock()

    def open(self, method: str, url: str, headers: Mapping[Any, Any], body: Any) -> Exchange | None:
        """Report a request that is about to go out. None means that nothing more is wanted."""
        if not (self.active and self._channel):
            return None
        self.flush()
        origin = self.before_request()
        given, body = body, json_object(body)
        number = self.latest = next(self._numbers)
        exchange = Exchange(self, number, headers, copies_body=bool(body))
        host, path = host_and_path(url)
        request = {
            "request": number,
            "label": self.label(),
            "method": method.upper(),
            "scheme": url.partition(":")[0],
            "host": host,
            "path": path,
            "url": url if self.tells_urls else "",
            "body": body,
            "form": form_of(given) if origin and not body else b"",
            "origin": origin,
            "rewritable": self.signatures.can_renew(exchange.authorization),
            # The gate must know of a call that offers tools before any of them has an effect.
            "waits": self.intercepts or bool(re.search(_MAY_OFFER_TOOLS, body)),
        }
        self.last_heard = time.monotonic()
        order = self.send(request)
        exchange.answer = order.get("answer")
        if order.get("calls_tools") if exchange.answer else re.search(_MAY_OFFER_TOOLS, body):
            self.before_tools()
        if exchange.answer:
            return exchange
        if "body" in order:
            exchange.replace_body(order["body"])
        if not (body or origin):
            return None
        self._open[number] = exchange
        return exchange

    @property
    def has_open_responses(self) -> bool:
        return bool(self._open)

    def flush(self) -> None:
        """Report what has come of the responses that are still open."""
        for exchange in list(self._open.values()):
            exchange.report()

    def abandon(self) -> None:
        """Flush, and say no more of the responses that are still open."""
        self.flush()
        self._open.clear()

    def report(self, message: Message) -> None:
        if message["response"] in self._open:
            self.send(message)
        if message["ending"]:
            self._open.pop(message["response"], None)

    def send(self, message: Message) -> Message:
        """Send a message. Returns the gate's answer, if the message waits for one."""
        with self.lock, suppress(EOFError, OSError):
            if self._channel:
                self._channel.send(message)
                return self._channel.receive() if message.get("waits") else {}
        return {}

    def _disconnect(self) -> None:
        if self._channel:
            self._channel.socket.close()
        self._channel, self._open, self.lock = None, {}, RLock()
