"""The warden's life: make the copy, start the app's processes, rule on their calls, clear up."""

import errno
import os
import select
import signal
import socket
import threading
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
from .kernel import SystemCall, confine, lineage, numbered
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
    try:
        settings = channel.receive()
    except (EOFError, ConnectionError):
        os._exit(0)  # It was started ahead, for a run that turned out to need no sandbox.
    warden = None
    try:
        warden = Warden(settings, channel, news)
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
        remove_tree(settings["box"])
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
        self._channel.send({"problem": self._trial()})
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

    def _trial(self) -> str:
        """Why this machine cannot confine a process, or nothing if it can."""
        with open(os.devnull) as nothing:
            order = {"command": [], "folder": "/", "libraries": []}
            pid, listener, problem = self._fork(order, [nothing.fileno()] * 3)
        if listener:
            # The child is waiting in its first call, whose text must be within our reach.
            call = SystemCall(listener, listener.recv(), "")
            try:
                call.text(call.arguments[1])
            except OSError:
                problem = "the kernel lets no process read the memory of its children"
            listener.close()
        os.waitpid(pid, 0)
        return problem

    def _launch(self, order: Message, descriptors: list[int]) -> Message:
        *streams, exit_code = descriptors
        pid, listener, problem = self._fork(order, streams)
        for stream in streams:
            os.close(stream)
        self._launched[pid] = socket.socket(fileno=exit_code)
        if listener:
            with suppress(OSError):  # From Linux 6.6 on, this spares a trip to another core.
                listener.set_flags(FdFlag.SYNC_WAKE_UP)
            self._when_ready(listener.fileno(), partial(self._rule, listener))
        return {"pid": pid, "problem": problem}

    def _fork(self, order: Message, streams: list[int]) -> tuple[int, Listener | None, str]:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if (pid := os.fork()) == 0:
                self._become(order, streams, Channel(theirs))
            theirs.close()
            try:
                said, received = Channel(ours).receive_with_descriptors()
            except EOFError:
                return pid, None, "its process ended before it was confined"
        return pid, Listener(received[0]) if received else None, said["problem"]

    def _become(self, order: Message, streams: list[int], parent: Channel) -> NoReturn:
        """In a child: take on the confinement, hand its listener over, and run the command."""
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.chdir(order["folder"])
            _confine_and_hand_over(self._writable(order["libraries"]), list(self._names), parent)
            if order["command"]:
                os.execve(order["command"][0], order["command"], order["variables"])
            os.open(os.devnull, os.O_RDONLY, dir_fd=0)  # Every C library makes this an `openat`.
        except (OSError, RuntimeError) as error:
            with suppress(OSError):  # The parent listens only until it has the listener.
                parent.send({"problem": str(error)})
            os.write(2, f"{error}\n".encode())
        finally:
            os._exit(127)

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


def _confine_and_hand_over(writable: list[str], ruled_on: list[int], parent: Channel) -> None:
    """A thread that is not confined sends the listener, as that call would wait for a ruling."""
    made: list[Listener] = []
    is_made = threading.Event()

    def hand_over() -> None:
        is_made.wait()
        parent.send({"problem": ""}, [made[0].fileno()])

    sender = threading.Thread(target=hand_over, daemon=True)
    sender.start()
    made.append(confine(writable, ruled_on))
    is_made.set()
    sender.join()
    made[0].close()


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path
