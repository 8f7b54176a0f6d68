"""The warden's process and the processes that it starts, as the gate sees them."""

import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from redteam_gate.errors import GateError, SetupError
from redteam_gate.inside.channel import Channel, Message
from redteam_gate.inside.process_tree import descendants

PACKAGE = Path(__file__).resolve().parents[1]
# The packages above the warden are left empty, as their own code would take long to load.
_BOOT = """
import gc, sys
gc.disable()
package, control, news, *libraries = sys.argv[1:]
sys.path += libraries
for name in ("", ".sandbox"):
    module = sys.modules["_redteam" + name] = type(sys)("_redteam" + name)
    module.__path__ = [package + name.replace(".", "/")]
from _redteam.sandbox.warden.main import main
gc.freeze()
gc.enable()
main(int(control), int(news))
"""
_CLOSING_SECONDS = 10
_ENDED = "The sandbox's own process has ended."


class Process(Protocol):
    """As much of `subprocess.Popen` as a process in the sandbox has too."""

    pid: int

    def wait(self, timeout: float | None = None) -> int: ...

    def kill(self) -> None: ...


class WardenProcess:
    """Starts the warden, and gives it orders, of which only one may be under way at a time."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        self._news, their_news = os.pipe()
        os.set_blocking(self._news, False)
        given = (theirs.fileno(), their_news)
        arguments = (str(PACKAGE), *map(str, given), *_library_folders())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-IS", "-c", _BOOT, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=given,
                start_new_session=True,
            )
        os.close(their_news)

    def set_up(self, settings: Message) -> Message:
        """Has the copy made, in the folder `box`. Any `problem` says why that is of no use."""
        try:
            return self._exchange(settings, ())
        except GateError:
            return {"problem": "the sandbox's own process failed"}

    def ask(self, do: str, **details: object) -> Message:
        return self._exchange({"do": do, **details}, ())

    def launch(self, streams: Sequence[int], **order: object) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            answer = self._exchange({"do": "launch", **order}, [*streams, theirs.fileno()])
        if answer["problem"]:
            ours.close()
            raise SetupError(f"The app could not be confined: {answer['problem']}.")
        return _ConfinedProcess(answer["pid"], ours)

    def programs(self) -> set[str]:
        """The names of the programs that are running, less those that only started another."""
        names = set()
        for pid in descendants(self._process.pid):
            with suppress(OSError):
                if not descendants(pid):
                    names.add(Path(f"/proc/{pid}/exe").readlink().name)
        return names

    def has_news(self) -> bool:
        """Whether there are effects to fetch. Raises `GateError` if some may have been lost."""
        try:
            if not os.read(self._news, 1):
                raise GateError(_ENDED)
        except BlockingIOError:
            return False
        return True

    def end(self) -> None:
        self._channel.socket.close()
        # Its pipe ends when it does. `Popen.wait` would poll, which would add to every run.
        while _is_readable(self._news, _CLOSING_SECONDS):
            if not os.read(self._news, 1):
                self._process.wait()
                break
        os.close(self._news)

    def _exchange(self, order: Message, descriptors: Sequence[int]) -> Message:
        try:
            self._channel.send(order, descriptors)
            return self._channel.receive()
        except (EOFError, OSError):
            raise GateError(_ENDED) from None


_started_ahead: list[WardenProcess] = []


def start_warden_ahead() -> None:
    """Lets a warden load on another core while the gate does. If unused, it ends with the gate."""
    if sys.platform == "linux":
        with suppress(OSError):  # A run that needs one will try again, and say why it failed.
            _started_ahead.append(WardenProcess())


def start_warden() -> WardenProcess:
    return _started_ahead.pop() if _started_ahead else WardenProcess()


class _ConfinedProcess:
    """A child of the warden's, which sends its exit code to this socket."""

    def __init__(self, pid: int, exit_code: socket.socket) -> None:
        self.pid, self._exit_code = pid, exit_code

    def wait(self, timeout: float | None = None) -> int:
        if not _is_readable(self._exit_code.fileno(), timeout):
            raise subprocess.TimeoutExpired("", timeout or 0)
        return int(self._exit_code.recv(16, socket.MSG_PEEK) or -signal.SIGKILL)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            if not _is_readable(self._exit_code.fileno(), 0):
                os.kill(self.pid, signal.SIGKILL)

    def __del__(self) -> None:
        self._exit_code.close()


def _is_readable(descriptor: int, seconds: float | None) -> bool:
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    return bool(poller.poll(None if seconds is None else seconds * 1000))


def _library_folders() -> list[str]:
    """Where the warden finds its bindings, since it starts without `site`."""
    from importlib.util import find_spec

    specs = (find_spec(name) for name in ("landlockpy", "seccompy"))
    return [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
