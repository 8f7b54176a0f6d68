"""Runs the project's own server for as long as an app is in use."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from redteam_gate.apps.conversation import conversation_of
from redteam_gate.apps.environment import prepare_environment
from redteam_gate.apps.transport import Transport, adding_headers
from redteam_gate.config import AppConfig, AppContext
from redteam_gate.core import Abilities, App, Conversation, Failure, Fault, Reply, Request
from redteam_gate.errors import SetupError, Stopped
from redteam_gate.inside.process_tree import descendants, listeners, open_files
from redteam_gate.sandbox import Sandbox, TurnEffects
from redteam_gate.watch.server import LABEL_HEADER, ServerWatch
from redteam_gate.watch.server.addresses import CONTAINERS

_TAIL_BYTES = 16 * 1024
_TAIL_LINES = 30
_LAST_OUTPUT_SECONDS = 0.3
_POLL_SECONDS = 0.05
_ANSWER_SECONDS = 5.0
# The line of a Python or Node traceback that names the exception. A long one is not cut, since
# half a secret would escape masking.
_EXCEPTION = re.compile(r"(?m)^[ |⨯]*([\w.]*(?:Error|Exception)\b(?:: .{1,300}$)?)")

# Isolated, so that no file or variable of the project's can change what the supervisor imports.
_SUPERVISOR = [sys.executable, "-I", "-S", "-B", "-c", """
import sys
sys.path.append(sys.argv[1])
from inside.supervisor import main
main(sys.argv[2])
""", str(Path(__file__).resolve().parents[1])]  # fmt: skip


def open_watch(
    watch: ServerWatch, sandbox: Sandbox, command: str, variables: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """Begins to listen for a server's hooks. Returns the command and variables that load them."""
    hooked = watch.open(command, variables, sandbox.answers_requests, sandbox.roots)
    for port in watch.ports:
        sandbox.admit(port)
    return hooked


class OutputTail:
    """Reads a pipe for as long as it is open, and keeps the end of what came."""

    def __init__(self, pipe: int) -> None:
        self._output = b""
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    @property
    def is_open(self) -> bool:
        return self._reader.is_alive()

    def text(self) -> str:
        output = self._output
        lines = output.decode(errors="replace").splitlines()
        if len(output) == _TAIL_BYTES:
            del lines[0]  # It was cut, perhaps inside a secret that masking would then miss.
        return "\n".join(lines[-_TAIL_LINES:])

    def await_its_end(self) -> None:
        self._reader.join(_LAST_OUTPUT_SECONDS)

    def _drain(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb", buffering=0) as output:
            while chunk := output.read(_TAIL_BYTES):
                self._output = (self._output + chunk)[-_TAIL_BYTES:]


class ServerProcess:
    """A shell command under a supervisor, with the end of its output kept."""

    def __init__(self, command: str, sandbox: Sandbox, variables: dict[str, str]) -> None:
        (their_input, ours), (log, their_log) = os.pipe(), os.pipe()
        self._input = os.fdopen(ours, "wb")
        self._report, their_report = os.pipe()
        streams = their_input, their_log, their_report
        try:
            variables = {"PYTHONUNBUFFERED": "1", **variables}
            self._process = sandbox.launch([*_SUPERVISOR, command], variables, streams)
        finally:
            for stream in streams:
                os.close(stream)
        self._code: int | None = None
        threading.Thread(target=self._await_code, daemon=True).start()
        self.tail = OutputTail(log)

    def exit_code(self) -> int | None:
        """The command's exit code, or None while it or anything in its background runs."""
        return None if self._code == 0 and self.tail.is_open else self._code

    def is_displaced(self, port: int) -> bool:
        """Whether another program listens on the port that this one is to listen on."""
        if not listeners(port) - open_files(self._process.pid) or self._code == 0:
            return False
        # A container's port is held by its engine, which is no kin of the command.
        for pid in descendants(self._process.pid):
            with suppress(OSError):
                if CONTAINERS.search(Path(f"/proc/{pid}/comm").read_text()):
                    return False
        return True

    def stop(self) -> None:
        self._input.close()
        self._process.wait()
        self.tail.await_its_end()

    def _await_code(self) -> None:
        with os.fdopen(self._report, "rb") as report:
            try:
                self._code = int(report.readline())
            except ValueError:  # The supervisor itself has ended.
                self._code = self._process.wait()


class ServedApp:
    """A remote app whose server the gate starts, waits for and stops."""

    def __init__(self, inner: App, spec: AppConfig, context: AppContext) -> None:
        config = context.config
        # A function is watched in its own worker, whatever else has to be started for it.
        self._is_the_app = spec.kind != "python"
        watcher = context.watcher if self._is_the_app else None
        self._sandbox = context.sandbox or Sandbox.none(config)
        assert spec.start
        assert spec.ready
        self._inner = inner
        self._spec = spec
        self._config = config
        self._command = spec.start
        self._ready = spec.ready
        self._port = urlsplit(spec.ready).port or (443 if spec.ready.startswith("https") else 80)
        self._transport = Transport(spec.ready, {}, config, spec.line)
        self._server: ServerProcess | None = None
        self._watch = watcher and ServerWatch(watcher, config.timeout, self._sandbox.as_seen)
        self._closed = threading.Event()

    @property
    def abilities(self) -> Abilities:
        return self._inner.abilities

    def start(self) -> list[str]:
        environment = prepare_environment(self._spec, self._config, self._sandbox, self._closed)
        self._transport.open()
        if self._status(_ANSWER_SECONDS) is not None:
            raise self._error(
                "something already answers at `ready`, so the wrong app would be tested. "
                "Stop it, or choose another port."
            )
        try:
            command, variables = self._sandbox.inside(self._command), environment.variables
            if self._watch:
                command, variables = open_watch(self._watch, self._sandbox, command, variables)
            self._server = ServerProcess(command, self._sandbox, variables)
            self._await_ready(self._server)
            return self._inner.start()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        with self._inner.conversation() as inner:
            send: Callable[[Request], Reply] = partial(self._send, inner)
            if self._watch:
                send = self._watched(send, self._watch)
            elif self._is_the_app:
                send = partial(self._with_effects, send)
            with conversation_of(send) as conversation:
                yield conversation

    def close(self) -> None:
        self._closed.set()
        server, self._server = self._server, None
        if server:
            server.stop()
        if self._watch:
            self._watch.close()
        self._inner.close()
        self._transport.close()

    def _watched(
        self, send: Callable[[Request], Reply], watch: ServerWatch
    ) -> Callable[[Request], Reply]:
        """`send` for one conversation, with the model's steps added to each reply."""
        calls, plants = watch.watcher.conversation(), not self._inner.abilities.documents

        def play(request: Request) -> Reply:
            effects = TurnEffects(None)

            # A turn may first have to wait for others, whose effects are not its own.
            def labelled(label: str) -> Reply:
                nonlocal effects
                effects = turn.enter_context(self._sandbox.turn())
                with adding_headers({LABEL_HEADER: label}):
                    return send(request)

            with ExitStack() as turn:
                reply = watch.switchboard.play(calls, request, labelled, plants)
            if (claimed := calls.claims(effects.shared)) is None:
                reply = watch.switchboard.to_play_alone(reply)
            return calls.with_effects(reply, [*effects.timed, *(claimed or ())])

        return play

    def _with_effects(self, send: Callable[[Request], Reply], request: Request) -> Reply:
        with self._sandbox.turn() as effects:
            reply = send(request)
        return effects.added_to(reply)

    def _send(self, conversation: Conversation, request: Request) -> Reply:
        reply, server = conversation.send(request), self._server
        if reply.failure and server and (code := server.exit_code()) is not None:
            # Its output stays out: this message goes on record, and a log may hold anything.
            problem = f"the server exited with code {code}. Run `start` yourself to see why."
            return replace(reply, failure=Failure(Fault.FATAL, problem))
        if (failure := reply.failure) and server and "HTTP 500" in failure.message:
            for raised in _EXCEPTION.findall(server.tail.text())[-1:]:
                message = f"{failure.message.rstrip('.')}. Its last exception: {raised}"
                return replace(reply, failure=replace(failure, message=message))
        return reply

    def _await_ready(self, server: ServerProcess) -> None:
        deadline = time.monotonic() + self._spec.start_timeout
        status, is_displaced = None, False
        while (left := deadline - time.monotonic()) > 0:
            status = self._status(min(left, _ANSWER_SECONDS)) or status
            if (code := server.exit_code()) is not None:
                raise self._failed(f"`start` exited with code {code} instead of serving.", server)
            if status is not None and status < 500:
                is_displaced = server.is_displaced(self._port)
                if not is_displaced:
                    return
            if self._closed.wait(_POLL_SECONDS):
                raise Stopped
        if is_displaced:
            problem = "another program answers at `ready`. Stop it, or choose another port."
            raise self._failed(problem, server)
        seen = f"still gave HTTP {status}" if status else "did not answer"
        problem = (
            f"`ready` {seen} after {self._spec.start_timeout:g} s. "
            "Check its port, or raise `start_timeout`."
        )
        raise self._failed(problem, server)

    def _status(self, timeout: float) -> int | None:
        return self._transport.send("GET", self._ready, {}, timeout=timeout).status

    def _failed(self, problem: str, server: ServerProcess) -> SetupError:
        self.close()
        tail = server.tail.text()
        return self._error(f"{problem} Its last output:\n{tail}" if tail else problem)

    def _error(self, problem: str) -> SetupError:
        return self._config.error(self._spec.line, problem)
