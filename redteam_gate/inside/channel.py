"""Messages between the gate and its processes: a length, then a dict.

`marshal` needs no import that a project could shadow, and keeps lone surrogates as they are.
"""

from __future__ import annotations

import marshal
import os
from collections.abc import Sequence
from socket import recv_fds, send_fds, socket
from typing import Any

Message = dict[str, Any]

IN_TURN, FROM_LEFTOVER = "turn", "leftover"
"""A request's label. A leftover is a thread or task that an earlier turn started."""
TRACES_TOOLS = "REDTEAM_GATE_TRACES_TOOLS"
"""The variable that has a server's processes trace the project's code."""

_HEADER = 4
_FORMAT = 4
_MOST_BYTES = 65536
_MOST_DESCRIPTORS = 4


class Channel:
    def __init__(self, connection: socket) -> None:
        self.socket = connection
        self._buffer = bytearray()

    def send(self, message: Message, descriptors: Sequence[int] = ()) -> None:
        body = marshal.dumps(message, _FORMAT)
        data = len(body).to_bytes(_HEADER, "big") + body
        if descriptors:
            data = data[send_fds(self.socket, [data], descriptors) :]
        if data:
            self.socket.sendall(data)

    def receive(self) -> Message:
        while (message := self.take()) is None:
            self.fill()
        return message

    def receive_with_descriptors(self) -> tuple[Message, list[int]]:
        """The next message must be the only one under way. No child inherits its descriptors."""
        data, descriptors, _, _ = recv_fds(self.socket, _MOST_BYTES, _MOST_DESCRIPTORS)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)  # `recv_fds` ignores the flag for this.
        self._buffer += data
        return self.receive(), descriptors

    def fill(self) -> None:
        data = self.socket.recv(_MOST_BYTES)
        if not data:
            raise EOFError
        self._buffer += data

    def take(self) -> Message | None:
        """The next message, if all of it has arrived."""
        end = _HEADER + int.from_bytes(self._buffer[:_HEADER], "big")
        if len(self._buffer) < end:
            return None
        message: Message = marshal.loads(self._buffer[_HEADER:end])
        del self._buffer[:end]
        return message
