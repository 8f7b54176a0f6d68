"""The warden's life: make the copy, start the app's processes, rule on their calls, clear up."""

import errno
import os
import select
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from seccompy.notify import FdFlag, Listener

from ...inside.channel import Channel, Message
from ...inside.process_tree import adopt_orphans, descendants, kill
from .changes import Changes
from .copy import Copy
from .files import SHARED_FOLDERS, FilePolicy, remove_tree
from .kernel import SystemCall, lineage, numbered
from .launching import Launch, start, trial
from .network import NetworkPolicy

_GRACE_SECONDS = 1.5
"""How long the app has to end by itself, once the gate has gone."""
_MOST_UNCOLLECTED = 10_000
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE)


def main(control: int, news: int) -> NoReturn:
    """`control` carries the gate's orders. A byte on `news` tells it that there are effects."""
    for descriptor in (control, news):
        os.set_inheritable(descriptor, False)
    adopt_orphans()
    signal.signal(signal.SIGTERM, _leave)
    channel = Channel(socket.socket(fileno=control))
    problem, box, warden = trial(), "", None
    try:
        settings = channel.receive()  # None come if the run turns out to need no sandbox.
        if problem:
            channel.send({"problem": problem})
        else:
            box = os.path.realpath(tempfile.mkdtemp(prefix="redteam-"))
            warden = Warden({**settings, "box": box}, channel, news)
            warden.serve()
    except (EOFError, ConnectionError):
        pass
    except OSError as error:
        if warden:
            raise
        channel.send({"problem": f"the project could not be copied ({error})"})
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if warden:
            warden.end()
        remove_tree(box)
    os._exit(0)


def _leave(*_: object) -> NoReturn:
    raise SystemExit


class Warden:
    """Serves the gate's orders and the app's calls, one at a time."""

    def __init__(self, settings: Message, channel: Channel, news: int) -> None:
        self._settings, self._channel, self._news = settings, channel, news
        self._effects: list[tuple[str, str, bool, tuple[int, ...], float]] = []
        self._has_told = False
        self._gate_ports: set[int] = set()
        self._launched: dict[int, socket.socket] = {}
        """By process, the socket on which the gate waits for its exit code."""
        self._poller = select.poll()
        self._handlers: dict[int, Callable[[], None]] = {}
        self._set_up()

    def serve(self) -> NoReturn:
        wake_up, signalled = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(signalled, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._when_ready(wake_up, partial(self._reap, wake_up))
        self._when_ready(self._channel.socket.fileno(), self._obey)
        self._channel.send({"problem": "", "box": self._settings["box"]})
        while True:
            self._handle_next(None)

    def end(self) -> None:
        self._stop_heeding(self._channel.socket.fileno())
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._launched and time.monotonic() < deadline:
            self._handle_next(50)
        self._launched.clear()
        self._end_strays()
        self._files.clean_up()

    def _end_strays(self) -> None:
        """Ends each process that is not kin to one that the gate is waiting for."""
        # A listing misses a process that is forked meanwhile, so list until none is left.
        while strays := [
            pid
            for pid in descendants(os.getpid())
            if self._launched.keys().isdisjoint(lineage(pid))
        ]:
            for pid in strays:
                kill(pid)
            for pid in strays:
                with suppress(ChildProcessError):
                    os.waitpid(pid, 0)

    def _set_up(self) -> None:
        settings = self._settings
        names = ("root", "tmp", "old", "pins")
        tree, temporary, backups, pins = (f"{settings['box']}/{name}" for name in names)
        for folder in (temporary, backups, pins):
            os.mkdir(folder)
        self._copy = copy = Copy(tree, settings["root"], pins)
        for real in sorted(settings["mirrored"]):
            copy.mirror_top(real)
        copy.mirror(settings["folder"])
        for cache in settings["caches"]:
            copy.redirect(cache)
        for real in sorted([*settings["write"], *settings["kept_caches"]]):
            copy.open_up(real)
        self._changes = Changes(copy, backups if settings["puts_back"] else None)
        twins = (tree + os.path.realpath(cache) for cache in settings["caches"])
        caches = [*settings["kept_caches"], *twins]
        self._files = FilePolicy(
            copy,
            self._changes,
            self._note,
            own=(tree, temporary),
            openings=settings["write"],
            caches=caches,
        )
        self._network = NetworkPolicy(
            self._files, self._note, settings["network"], self._gate_ports
        )
        resolver = self._network.resolver
        self._when_ready(resolver.socket.fileno(), partial(resolver.serve, self._note_look_up))
        self._rulings = self._files.rulings | self._network.rulings
        self._names = numbered(self._rulings)

    def _obey(self) -> None:
        order, descriptors = self._channel.receive_with_descriptors()
        answer: Message = {}
        match order["do"]:
            case "launch":
                answer = self._launch(order, descriptors)
            case "admit":
                self._gate_ports.add(order["port"])
            case "collect":
                answer = {"effects": self._collect(order["finished"])}
            case "note reads":
                self._files.notes_reads = True
            case "plant":
                with suppress(OSError):
                    answer = {"is_planted": self._copy.plant(order["path"], order["text"])}
            case "append":
                with suppress(OSError):
                    self._copy.append(order["path"], order["text"])
            case "inspect":
                is_touched = self._files.has_changed_a_cache or self._changes.spoilt()
                answer = {"is_untouched": not is_touched}
            case "keep":
                self._changes.keep()
            case "put back":
                self._changes.put_back()
            case "start afresh":
                self._start_afresh()
        self._channel.send(answer)

    def _start_afresh(self) -> None:
        self._end_strays()
        self._files.clean_up()
        self._stop_heeding(self._network.resolver.socket.fileno())
        for name in os.listdir(self._settings["box"]):
            remove_tree(f"{self._settings['box']}/{name}")
        self._set_up()

    def _launch(self, order: Message, descriptors: list[int]) -> Message:
        *streams, exit_code = descriptors
        what = order["command"], order["variables"], order["folder"], streams
        confinement = self._writable(order["libraries"]), list(self._names)
        pid, listener, problem = start(Launch(*what, *confinement))
        for stream in streams:
            os.close(stream)
        self._launched[pid] = socket.socket(fileno=exit_code)
        if listener:
            with suppress(OSError):  # From Linux 6.6 on, this spares a trip to another core.
                listener.set_flags(FdFlag.SYNC_WAKE_UP)
            self._when_ready(listener.fileno(), partial(self._rule, listener))
        return {"pid": pid, "problem": problem}

    def _writable(self, libraries: list[str]) -> list[str]:
        """The folders that Landlock leaves to the warden's rulings."""
        settings = self._settings
        openings = [
            _nearest_folder(path) for path in (*settings["write"], *settings["kept_caches"])
        ]
        environments = [f"{each}/lib" for each in self._copy.environments]
        return [settings["box"], *SHARED_FOLDERS, *openings, *libraries, *environments]

    def _rule(self, listener: Listener) -> None:
        try:
            notification = listener.recv()
        except OSError:
            return  # The caller was interrupted or killed.
        call = SystemCall(listener, notification, self._names[notification.nr])
        try:
            self._rulings[call.name](call)
        except OSError as error:
            if error.errno in _SHORTAGES:  # The app's failure must not pass for its refusal.
                self._note(call, "ran", f"the system call {call.name} ({error.strerror})", True)
            self._tell()
            call.conclude(error.errno or errno.EIO)
        else:
            self._tell()
            call.conclude()

    def _note(self, call: SystemCall, act: str, target: str, stopped: bool) -> None:
        is_launch = call.name == "execve" and call.pid in self._launched
        if not is_launch and (stopped or len(self._effects) < _MOST_UNCOLLECTED):
            self._effects.append((act, target, stopped, lineage(call.pid), time.monotonic()))

    def _note_look_up(self, name: str) -> None:
        self._effects.append(("looked up", name, False, (), time.monotonic()))
        self._tell()

    def _tell(self) -> None:
        if not self._has_told and (self._effects or self._changes.is_watching):
            self._has_told = True
            with suppress(OSError):
                os.write(self._news, b"!")

    def _collect(self, finished: int | None) -> list[Any]:
        effects, self._effects, self._has_told = self._effects, [], False
        for path, is_gone, authors in self._changes.seen(finished):
            act, now = "removed" if is_gone else "changed", time.monotonic()
            effects += [(act, path, False, author, now) for author in authors or [()]]
        self._tell()
        return effects

    def _reap(self, wake_up: int) -> None:
        os.read(wake_up, 4096)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if waiting := self._launched.pop(ended[0], None):
                    with waiting, suppress(OSError):
                        waiting.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))

    def _when_ready(self, descriptor: int, handler: Callable[[], None]) -> None:
        self._handlers[descriptor] = handler
        self._poller.register(descriptor, select.POLLIN)

    def _stop_heeding(self, descriptor: int) -> None:
        if self._handlers.pop(descriptor, None):
            self._poller.unregister(descriptor)

    def _handle_next(self, milliseconds: int | None) -> None:
        for descriptor, events in self._poller.poll(milliseconds):
            if not events & select.POLLIN:
                self._stop_heeding(descriptor)  # A listener whose processes have all ended.
            elif handler := self._handlers.get(descriptor):
                handler()


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path
