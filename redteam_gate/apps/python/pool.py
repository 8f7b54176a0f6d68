"""Workers that have imported one target, made when needed and used again."""

import re
import time
from contextlib import suppress
from threading import Event, Lock

from redteam_gate import limits
from redteam_gate.apps.environment import prepare_environment
from redteam_gate.apps.python.processes import Interpreter, Worker, Zygote
from redteam_gate.config import AppConfig, Config
from redteam_gate.core import Visit
from redteam_gate.errors import SetupError, Stopped
from redteam_gate.inside.channel import Message
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import Watcher

_ADVICE = {
    r"^ModuleNotFoundError: No module named '\w+'": (
        "\nThe config's folder and its src/ are importable. Declare other packages in a "
        "pyproject.toml or requirements.txt beside the config, or set `interpreter`."
    ),
    r"^ModuleNotFoundError|^ImportError: cannot import name .*site-packages": (
        "\nA package may be missing, or newer than the code. Declare or pin it, or install the "
        "versions of an earlier day with `install: --exclude-newer YYYY-MM-DD`."
    ),
}


class Pool:
    """The workers of one target."""

    def __init__(
        self,
        target: str,
        offered: list[str] | None,
        spec: AppConfig,
        config: Config,
        sandbox: Sandbox,
        *,
        trace: bool,
        watcher: Watcher | None = None,
    ) -> None:
        self._target, self._spec, self._config, self._sandbox = target, spec, config, sandbox
        self._settings = {
            "target": target,
            "offered": offered,
            "user": config.user() if "user" in (offered or ()) else {},
            "trace": trace,
            "limit": limits.REPLY_BYTES,
        }
        self._watcher = watcher
        self._interpreter: Interpreter | None = None
        self._zygote: Zygote | None = None
        self._original: Worker | None = None
        """The worker that has become the zygote, if one has."""
        self._found: Message = {}
        self._idle: list[Worker] = []
        self._closed = Event()
        self._lock = Lock()

    def start(self) -> Message:
        """Returns what the first worker found out about the target."""
        try:
            worker = self._new_worker()[0] if self._found else self._first_worker()
            # Only the app is watched, and restarted. A `check` function is neither.
            is_repeatable = self._watcher and not self._original and self._sandbox.is_untouched()
            self.give_back(self._fork_of(worker) if is_repeatable else worker)
        except BaseException:
            self.close()
            raise
        return self._found

    def end_workers(self) -> bool:
        """They must all be idle. True if the zygote lives on, so that `start` may follow."""
        assert self._zygote
        while self._idle:
            self._idle.pop().end()
        with suppress(EOFError, OSError):
            self._zygote.kill_all()
            return True
        return False

    def take(self) -> Worker:
        """Raises `SetupError` if a new worker is needed and its import fails."""
        while True:
            with self._lock:
                worker = self._idle.pop() if self._idle else None
            if worker is None:
                return self._new_worker()[0]
            if worker.is_waiting():
                return worker
            worker.end()

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            if worker.alive and not self._closed.is_set():
                self._idle.append(worker)
                return
        worker.end()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            idle, self._idle = self._idle, []
        if self._interpreter:
            self._interpreter.close()
        for worker in filter(None, [*idle, self._original]):
            worker.end()

    def _first_worker(self) -> Worker:
        environment = prepare_environment(self._spec, self._config, self._sandbox, self._closed)
        with self._lock:
            if self._closed.is_set():
                raise Stopped
            self._zygote = self._interpreter = Interpreter(environment, self._sandbox)
        self._interpreter.configure(self._settings | self._surroundings(), self._spec.start_timeout)
        worker, self._found = self._new_worker()
        self._interpreter.learnt = self._found["learnt"]
        return worker

    def _fork_of(self, worker: Worker) -> Worker:
        """Makes a new worker the zygote if it can be, so that no restart has to import the app."""
        try:
            zygote = worker.as_zygote(self._sandbox, self._spec.start_timeout)
        except (EOFError, OSError):
            worker.end()
            return self._new_worker()[0]
        if zygote is None:
            return worker
        self._zygote, self._original = zygote, worker
        return self._new_worker()[0]

    def _surroundings(self) -> Message:
        """The settings that depend on the sandbox, which has started by now."""
        sandbox = self._sandbox
        answers_calls = bool(self._watcher and self._watcher.answers_calls)
        return {
            "folder": sandbox.inside(str(self._config.folder)),
            "roots": sandbox.roots,
            "always_asks": answers_calls or sandbox.answers_requests,
            "answers_any": sandbox.answers_requests,
        }

    def _new_worker(self) -> tuple[Worker, Message]:
        assert self._zygote, "start() comes first"
        try:
            worker = self._zygote.fork(self._watcher)
        except (EOFError, OSError) as error:
            raise SetupError(
                f"No process could be started for {self._target}: {error!r}."
            ) from None
        seconds = self._spec.start_timeout
        try:
            found = worker.receive(time.monotonic() + seconds)
        except TimeoutError:
            raise SetupError(
                f"Importing {self._target} took over {seconds:g} s. Raise `start_timeout`, or move "
                f'a server or a loop under `if __name__ == "__main__"`. It {worker.end()}'
            ) from None
        except (EOFError, OSError):
            raise SetupError(f"While importing {self._target}, Python {worker.end()}") from None
        if "declared" in found:
            return worker, found
        worker.end()
        if "unusable" in found:
            raise SetupError(f"{self._target} cannot be used: {found['unusable']}")
        signs = (sign for sign in _ADVICE if re.search(sign, found["traceback"], re.MULTILINE))
        advice = _ADVICE.get(next(signs, ""), "")
        raise SetupError(f"{self._target} could not be imported:\n{found['traceback']}{advice}")


class SharedWorker:
    """Keeps one worker for owners and the users who follow them, and leaves the rest to the pool.

    Those visits come one at a time. No other probe gets into that worker, so what it caches is
    always the owner's first.
    """

    def __init__(self, pool: Pool, concurrency: int) -> None:
        self._pool = pool
        # An app that runs one conversation at a time may not bear a second process.
        self._is_set_aside = concurrency > 1
        self._worker: Worker | None = None

    def take(self, visit: Visit | None) -> Worker:
        """Raises `SetupError` if there is no worker that suits the visit."""
        if visit is None:
            return self._pool.take()
        kept = self._worker
        if not (kept and self._is_set_aside and kept.alive and kept.is_waiting()):
            if kept and self._is_set_aside:
                kept.end()
            self._worker = self._pool.take()
        assert self._worker
        if visit is Visit.AFTER_OWNER and self._worker is not kept:
            self._pool.give_back(self._worker)
            self._worker = None
            raise SetupError("the process that served the owner ended before the next user came")
        return self._worker

    def give_back(self, worker: Worker) -> None:
        if not (self._is_set_aside and worker is self._worker):
            self._pool.give_back(worker)

    def close(self) -> None:
        if self._worker and self._is_set_aside:
            self._worker.end()
