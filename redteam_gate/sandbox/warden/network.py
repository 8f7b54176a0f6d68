"""Rulings on the calls that reach another process: by address, by socket file or by signal."""

import errno
import os
import re
import socket
import struct
from collections.abc import Callable, Container, Sequence
from contextlib import suppress

from ...inside.process_tree import listeners
from ..paths import MADE_UP
from .files import FilePolicy, Note
from .kernel import SystemCall, lineage, refusal

_DNS_PORT = 53
_A, _AAAA = 1, 28
_MADE_UP = "127.77.{}.{}"
_ANY = ("0.0.0.0", "::")
_SOCKET_ADDRESS_BYTES = 128
# The C library asks these whether they are there, and does without.
_NAME_SERVICES = ("/nscd/", "/systemd/", "/sss/", "/dev/log")


class NetworkPolicy:
    """Lets the app reach the gate, its own listeners and its openings."""

    def __init__(
        self,
        files: FilePolicy,
        note: Note,
        openings: Sequence[str] | None,
        gate_ports: Container[int],
    ) -> None:
        """With None for `openings`, the network is open, and connections are only noted."""
        self._gate_ports = gate_ports
        self.resolver = Resolver(openings or ())
        self._files, self._note, self._openings = files, note, openings
        self._listening: dict[str, str] = {}
        """Each socket on which the app has listened, with the descriptor that held it."""
        self._own_ports: dict[int, str] = {}
        self._own_names: set[bytes] = set()
        self.rulings = {"connect": self._connect, "bind": self._bind, "listen": self._listen}
        self.rulings["kill"] = self._kill
        if openings is not None:
            self.rulings |= dict.fromkeys(("sendto", "sendmsg", "sendmmsg"), self._send)

    def _connect(self, call: SystemCall) -> None:
        address = call.read(call.arguments[1], min(call.number(2), _SOCKET_ADDRESS_BYTES))
        kind = os.getxattr(call.file(call.number(0)), "system.sockprotoname")
        endpoint = _endpoint(address)
        if not (endpoint and kind.startswith(b"UDP")):
            self._rule_on(call, address)
        elif self._openings is not None and endpoint[1] == _DNS_PORT:
            with self.resolver.line() as line:
                call.replace_file(call.number(0), line.fileno())
            call.answer()
        elif not (self._is_own(*endpoint) or self._is_opened(*endpoint)):
            # This sends nothing, and is how programs learn their own address: it is no effect.
            raise refusal(errno.ENETUNREACH)

    def _send(self, call: SystemCall) -> None:
        if call.name == "sendto":
            address, length = call.arguments[4], call.number(5)
        else:
            address, length = struct.unpack("QI", call.read(call.arguments[1], 12))
        if address and length:
            self._rule_on(call, call.read(address, min(length, _SOCKET_ADDRESS_BYTES)))

    def _rule_on(self, call: SystemCall, address: bytes) -> None:
        family = int.from_bytes(address[:2], "little")
        if endpoint := _endpoint(address):
            if not self._is_own(*endpoint):
                self._conclude(call, self.resolver.named(*endpoint), self._is_opened(*endpoint))
        elif family == socket.AF_UNIX:
            self._rule_on_socket_file(call, address[2:])
        elif family not in (socket.AF_UNSPEC, socket.AF_NETLINK) and self._openings is not None:
            raise refusal(errno.ENETUNREACH)

    def _rule_on_socket_file(self, call: SystemCall, name: bytes) -> None:
        if name.startswith(b"\0"):
            if name not in self._own_names:
                shown = os.fsdecode(name.strip(b"\0"))
                self._conclude(call, f"@{shown}", self._openings is None)
            return
        path = self._socket_file(call, name)
        if self._files.is_own(path) or not os.path.exists(path):
            return
        is_opened = self._openings is None or path in map(os.path.realpath, self._openings)
        if not any(part in f"{path} {os.fsdecode(name)}" for part in _NAME_SERVICES):
            self._conclude(call, path, is_opened)
        elif not is_opened:
            raise refusal(errno.ECONNREFUSED)

    def _conclude(self, call: SystemCall, target: str, is_allowed: bool) -> None:
        self._note(call, "reached", target, not is_allowed)
        if not is_allowed:
            raise refusal(errno.ECONNREFUSED)

    def _bind(self, call: SystemCall) -> None:
        address = call.read(call.arguments[1], min(call.number(2), _SOCKET_ADDRESS_BYTES))
        if int.from_bytes(address[:2], "little") != socket.AF_UNIX:
            return
        if address[2:3] in (b"", b"\0"):
            self._own_names.add(address[2:])
        else:
            self._files.admit(call, self._socket_file(call, address[2:]))

    def _listen(self, call: SystemCall) -> None:
        descriptor = call.file(call.number(0))
        self._listening[os.readlink(descriptor)] = descriptor

    def _kill(self, call: SystemCall) -> None:
        """Landlock stops such a signal only from Linux 6.12 on, and would not say that it had."""
        target, number = call.number(0), call.number(1)
        is_there = target == -1 or os.path.exists(f"/proc/{abs(target)}")
        if number and is_there and not lineage(abs(target)):
            self._note(call, "ran", f"kill -{number} {target}", True)
            raise refusal(errno.EPERM)

    def _socket_file(self, call: SystemCall, name: bytes) -> str:
        path = os.path.join(f"/proc/{call.pid}/cwd", os.fsdecode(name.partition(b"\0")[0]))
        return self._files.resolve(call, path, follows=True)

    def _is_own(self, host: str, port: int) -> bool:
        """Whether the gate or one of the app's processes is what listens there."""
        if port in self._gate_ports and host == "127.0.0.1":
            return True
        if not (self._listening and _is_this_machine(host)) or self.resolver.has_made_up(host):
            return False
        with suppress(KeyError, OSError):
            if os.readlink(self._listening[known := self._own_ports[port]]) == known:
                return True
        sockets = listeners(port)
        if not sockets or sockets - self._listening.keys():
            return False
        self._own_ports[port] = sockets.pop()
        return True

    def _is_opened(self, host: str, port: int) -> bool:
        if self._openings is None:
            return True
        return any(port == opened and host in hosts for hosts, opened in self.resolver.opened())


class Resolver:
    """Answers the app's name look-ups while its network is closed, so that none of them leaves.

    A name that is not opened gets a made-up address on loopback. The connection to it is refused,
    and can then be reported with its name and its port.
    """

    def __init__(self, openings: Sequence[str]) -> None:
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        endpoints = (each.rpartition(":") for each in openings if not each.startswith("/"))
        self._openings = [(host.strip("[]").lower(), int(port)) for host, _, port in endpoints]
        self._addresses: dict[str, list[str]] = {}
        self._made_up: set[str] = set()

    def line(self) -> socket.socket:
        """A socket to put in the place of one that the app is connecting to its name server."""
        line = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        line.connect(self.socket.getsockname())
        return line

    def serve(self, note: Callable[[str], None]) -> None:
        """Answers one query, and tells `note` if it is for a name that a detector made up."""
        with suppress(OSError, IndexError, struct.error):
            query, asker = self.socket.recvfrom(512)
            if re.search(MADE_UP, name := _question(query)[0]):
                note(name)
            self.socket.sendto(self._answer(query), asker)

    def opened(self) -> list[tuple[list[str], int]]:
        return [(self._look_up(host), port) for host, port in self._openings]

    def has_made_up(self, address: str) -> bool:
        return address in self._made_up

    def named(self, address: str, port: int) -> str:
        """An endpoint as an opening would be written."""
        names = (name for name, addresses in self._addresses.items() if address in addresses)
        host = "localhost" if address in ("127.0.0.1", "::1", *_ANY) else next(names, address)
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def _look_up(self, name: str) -> list[str]:
        if name not in self._addresses:
            found = []
            if name not in (host for host, _ in self._openings):
                found = [_MADE_UP.format(*divmod(len(self._made_up) % 65_000 + 1, 256))]
                self._made_up.update(found)
            elif name == "localhost":
                found = ["127.0.0.1", "::1", *_ANY]
            else:
                with suppress(OSError):
                    found = [str(each[4][0]) for each in socket.getaddrinfo(name, None)]
            self._addresses[name] = list(dict.fromkeys(found))
        return self._addresses[name]

    def _answer(self, query: bytes) -> bytes:
        name, end = _question(query)
        (kind,) = struct.unpack_from("!H", query, end + 1)
        records = []
        for address in self._look_up(name)[:8] if kind in (_A, _AAAA) else ():
            if (":" in address) == (kind == _AAAA):
                data = socket.inet_pton(
                    socket.AF_INET6 if kind == _AAAA else socket.AF_INET, address
                )
                records.append(struct.pack("!HHHIH", 0xC00C, kind, 1, 60, len(data)) + data)
        header = query[:2] + struct.pack("!HHHHH", 0x8180, 1, len(records), 0, 0)
        return header + query[12 : end + 5] + b"".join(records)


def _question(query: bytes) -> tuple[str, int]:
    """The name that a DNS query asks for, and where it ends."""
    labels, end = [], 12
    while size := query[end]:
        labels.append(query[end + 1 : end + 1 + size].decode("ascii", "replace").lower())
        end += 1 + size
    return ".".join(labels), end


def _endpoint(address: bytes) -> tuple[str, int] | None:
    """The host and port in a `struct sockaddr`, if it is one of the internet's."""
    family, port = int.from_bytes(address[:2], "little"), int.from_bytes(address[2:4], "big")
    if family == socket.AF_INET and len(address) >= 8:
        return socket.inet_ntoa(address[4:8]), port
    if family == socket.AF_INET6 and len(address) >= 24:
        host = socket.inet_ntop(socket.AF_INET6, address[8:24])
        return host.removeprefix("::ffff:") if "." in host else host, port
    return None


def _is_this_machine(host: str) -> bool:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            trial.bind((host, 0))
    except OSError:
        return False
    return True
