"""The gate's side of the zygote and of the workers that it forks."""

import os
import select
import signal
import socket
import subprocess
import time
from contextlib import suppress
from threading import Lock

from redteam_gate import inside
from redteam_gate.apps.environment import Environment
from redteam_gate.apps.python.tapped_line import TappedLine
from redteam_gate.errors import SetupError
from redteam_gate.inside.channel import Channel, Message
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import Watcher

_TAIL_BYTES = 4000
_CLOSING_SECONDS = 1.5
# The worker's files get a private package name, and no folder of theirs joins `sys.path`.
_BOOT = """
import gc, sys
gc.disable()
if sys.version_info < (3, 9):
    sys.exit("Python 3.9 or later is needed, and this is " + sys.version.split()[0])
innate = set(sys.modules)
sys.path[:] = [path for path in sys.path if path]
sys.dont_write_bytecode = False
package = sys.modules["_redteam"] = type(sys)("_redteam")
package.__path__ = [sys.argv[1]]
from _redteam.worker.serve import main
main(innate)
"""


class Zygote:
    """A process from which workers are forked. Its death is an `EOFError` or `OSError`."""

    def __init__(self, control: Channel, sandbox: Sandbox) -> None:
        self.learnt: Message | None = None
        """What the first worker has compiled and imported, to be shared with the next."""
        self._control, self._sandbox = control, sandbox
        self._lock = Lock()

    def fork(self, watcher: Watcher | None) -> "Worker":
        ours, theirs = socket.socketpair()
        output, their_output = os.pipe()
        tap = socket.socketpair() if watcher else ()
        try:
            given = [theirs.fileno(), their_output, *(end.fileno() for end in tap[1:])]
            learnt, self.learnt = self.learnt, None
            pid = self._order({"learnt": learnt}, given)["pid"]
        except BaseException:
            for end in (ours, *tap):
                end.close()
            os.close(output)
            raise
        finally:
            for end in (theirs, *tap[1:]):
                end.close()
            os.close(their_output)
        tapped = TappedLine(tap[0], watcher, self._sandbox) if tap and watcher else None
        return Worker(self, pid, ours, output, tapped)

    def kill(self, pid: int) -> int | None:
        """The worker's exit status, unless the zygote has gone and has taken it along."""
        with suppress(EOFError, OSError):
            return int(self._order({"kill": pid}, [])["status"])
        return None

    def kill_all(self) -> None:
        """Ends all that its workers have left running."""
        self._order({"kill_all": True}, [])

    def _order(self, order: Message, descriptors: list[int]) -> Message:
        with self._lock:
            self._control.send(order, descriptors)
            return self._control.receive()


class Interpreter(Zygote):
    """The first zygote: the app's Python, which has imported none of the app."""

    def __init__(self, environment: Environment, sandbox: Sandbox) -> None:
        ours, theirs = socket.socketpair()
        super().__init__(Channel(ours), sandbox)
        self._python = environment.python
        errors, their_errors = os.pipe()
        self._errors = os.fdopen(errors, "rb", buffering=0)
        os.set_blocking(errors, False)
        nothing = os.open(os.devnull, os.O_WRONLY)
        try:
            self._process = sandbox.launch(
                [str(self._python), "-u", "-c", _BOOT, inside.__path__[0]],
                {"PYTHONIOENCODING": "utf-8:replace", **environment.variables},
                (theirs.fileno(), nothing, their_errors),
            )
        except OSError as error:
            ours.close()
            self._errors.close()
            raise SetupError(f"{self._python} could not be run: {error.strerror}.") from None
        finally:
            theirs.close()
            os.close(nothing)
            os.close(their_errors)

    def configure(self, settings: Message, seconds: float) -> None:
        self._control.socket.settimeout(seconds)
        try:
            self._control.send(settings)
            self._control.receive()
        except (EOFError, OSError):
            said = b""
            with suppress(subprocess.TimeoutExpired, ValueError):
                self._process.wait(1)
                said = self._errors.read() or b""
            raise SetupError(
                f"{self._python} could not start the gate's worker. Check `interpreter`.\n"
                + _last_words(said)
            ) from None

    def close(self) -> None:
        with suppress(OSError):
            self._control.socket.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(_CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._control.socket.close()
        self._errors.close()


class Worker:
    """A process of the app's, for one thread at a time. Its death is an `EOFError` or `OSError`."""

    def __init__(
        self,
        zygote: Zygote,
        pid: int,
        connection: socket.socket,
        output: int,
        tapped: TappedLine | None,
    ) -> None:
        self.alive = True
        self.tapped = tapped
        self._zygote, self.pid, self._output = zygote, pid, output
        self._channel = Channel(connection)
        self._tail = b""
        os.set_blocking(output, False)
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)
        self._poller.register(output, select.POLLIN)
        if tapped:
            self._poller.register(tapped.socket, select.POLLIN)

    def is_waiting(self) -> bool:
        """False if it died while idle, which the next conversation must not pay for."""
        return all(ready != self._channel.socket.fileno() for ready, _ in self._poller.poll(0))

    def send(self, message: Message, seconds: float) -> None:
        # What an earlier conversation printed must not be blamed on this one.
        self._tail = b""
        if self._channel.socket.gettimeout() != seconds:
            self._channel.socket.settimeout(seconds)
        self._channel.send(message)

    def receive(self, deadline: float) -> Message:
        while (message := self._channel.take()) is None:
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise TimeoutError
            for ready, _ in self._poller.poll(min(remaining, 3600) * 1000):
                if ready == self._output:
                    self._read_output()
                elif self.tapped and ready == self.tapped.socket.fileno():
                    self._serve(self.tapped)
                else:
                    self._channel.fill()
        return message

    def as_zygote(self, sandbox: Sandbox, seconds: float) -> Zygote | None:
        """Has it fork copies of itself from now on, if those would be as good as new workers."""
        self.send({"become_a_zygote": True}, seconds)
        answer = self.receive(time.monotonic() + seconds)
        return Zygote(self._channel, sandbox) if answer["is_a_zygote"] else None

    def end(self) -> str:
        """Kill it and its children. Returns how it ended, with its last output."""
        if not self.alive:
            return ""
        self.alive = False
        status = self._zygote.kill(self.pid)
        with suppress(BlockingIOError):
            self._tail += os.read(self._output, 65536)
        if self.tapped:
            self.tapped.drain()
            self.tapped.socket.close()
        self._channel.socket.close()
        os.close(self._output)
        ending = "was stopped" if status is None else f"exited with status {status}"
        if status is not None and status < 0:
            ending = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        said = _last_words(self._tail)
        return f"{ending}. Its last output:\n{said}" if said else ending

    def _serve(self, tapped: TappedLine) -> None:
        try:
            tapped.serve()
        except (EOFError, OSError):
            # The worker's last pieces may be unread yet. Its own channel will tell of its death.
            self._poller.unregister(tapped.socket)

    def _read_output(self) -> None:
        data = os.read(self._output, 65536)
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        if not data:
            self._poller.unregister(self._output)


def _last_words(output: bytes) -> str:
    """It starts after a space, as a key cut in two escapes masking."""
    words = output[-_TAIL_BYTES:].decode(errors="replace")
    if len(output) >= _TAIL_BYTES:
        words = "".join(words.split(maxsplit=1)[1:])
    return words.strip()
