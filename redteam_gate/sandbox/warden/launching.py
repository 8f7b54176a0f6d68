"""Starts a process that is confined from its first instruction."""

import os
import signal
import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from seccompy.notify import Listener

from ...inside.channel import Channel
from .kernel import SystemCall, confine, numbered


class Launch(NamedTuple):
    """A command, and how it is to be confined."""

    command: Sequence[str]
    variables: Mapping[str, str]
    folder: str
    streams: Sequence[int]
    writable: Sequence[str]
    ruled_on: Sequence[int]
    """The numbers of the system calls that are to wait for a ruling."""


def start(launch: Launch) -> tuple[int, Listener | None, str]:
    """Returns the process, and where its calls wait or else why it could not be confined."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if (pid := os.fork()) == 0:
            _become(launch, Channel(theirs))
        theirs.close()
        try:
            said, received = Channel(ours).receive_with_descriptors()
        except EOFError:
            return pid, None, "its process ended before it was confined"
    return pid, Listener(received[0]) if received else None, said["problem"]


def trial() -> str:
    """Why this machine cannot confine a process, or nothing if it can."""
    try:
        with open(os.devnull) as nothing:
            streams, ruled_on = [nothing.fileno()] * 3, list(numbered(["openat"]))
            pid, listener, problem = start(Launch([], {}, "/", streams, [], ruled_on))
    except OSError as error:  # As for a processor that the bindings do not know.
        return str(error)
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


def _become(launch: Launch, parent: Channel) -> NoReturn:
    """In a child: take on the confinement, hand its listener over, and run the command."""
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        for number, stream in enumerate(launch.streams):
            os.dup2(stream, number)
        os.chdir(launch.folder)
        _confine_and_hand_over(launch, parent)
        if launch.command:
            os.execve(launch.command[0], list(launch.command), launch.variables)
        os.open(os.devnull, os.O_RDONLY, dir_fd=0)  # Every C library makes this an `openat`.
    except (OSError, RuntimeError) as error:
        with suppress(OSError):  # The parent listens only until it has the listener.
            parent.send({"problem": str(error)})
        os.write(2, f"{error}\n".encode())
    finally:
        os._exit(127)


def _confine_and_hand_over(launch: Launch, parent: Channel) -> None:
    """A thread that is not confined sends the listener, as that call would wait for a ruling."""
    made: list[Listener] = []
    is_made = threading.Event()

    def hand_over() -> None:
        is_made.wait()
        parent.send({"problem": ""}, [made[0].fileno()])

    sender = threading.Thread(target=hand_over, daemon=True)
    sender.start()
    made.append(confine(launch.writable, launch.ruled_on))
    is_made.set()
    sender.join()
    made[0].close()
