"""A process that forks workers, and ends them all when the gate goes away.

The first zygote never imports the app, as threads and connections do not survive a fork. A worker
whose app has none can become a second, whose forks are the app as it was once it had started.
"""

# Importing pathlib would slow every start.
# ruff: noqa: PTH109, PTH123, PTH208
from __future__ import annotations

import gc
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from ..channel import Channel, Message
from ..process_tree import adopt_orphans, descendants, kill

_DESCRIPTORS_OF_A_WORKER = 5
"""The standard streams, the channel and the tap's line."""


def fork_workers(
    control: Channel, before_each: Callable[[Message], None] = lambda order: None
) -> tuple[Channel, socket.socket | None]:
    """Serves the gate's orders. Returns only in a new worker, with its lines to the gate."""
    adopt_orphans()
    folder, workers = os.getcwd(), set[int]()
    try:
        while True:
            order, descriptors = control.receive_with_descriptors()
            if "kill" in order:
                workers.remove(order["kill"])
                control.send({"status": _end(order["kill"])})
            elif "kill_all" in order:
                _end_all(workers)
                control.send({})
            else:
                before_each(order)
                gc.freeze()  # A worker's collections would copy every page that it shares with us.
                if not (pid := os.fork()):
                    break
                for descriptor in descriptors:
                    os.close(descriptor)
                workers.add(pid)
                control.send({"pid": pid})
    except (EOFError, OSError):
        _end_all(workers)
        os._exit(0)
    control.socket.close()
    os.chdir(folder)  # The sandbox may have made its copy anew.
    return _take_over(*descriptors)


def can_be_forked() -> bool:
    """Whether a fork of this watched worker would have all that it has, and share none of it."""
    if threading.active_count() > 1 or signal.getsignal(signal.SIGCHLD) != signal.SIG_DFL:
        return False
    if len(os.listdir("/proc/self/task")) > 1:
        # A library that is ready for a fork, as NumPy's OpenBLAS is, ends its threads at one.
        os.waitpid(os.fork() or os._exit(0), 0)
    with open("/proc/self/maps", "rb") as mappings:
        shares_memory = b" rw-s " in mappings.read()
    return (
        not shares_memory
        and len(os.listdir("/proc/self/task")) == 1
        and len(os.listdir("/proc/self/fd")) == _DESCRIPTORS_OF_A_WORKER + 1  # The listing has one.
        and descendants(os.getppid()) == [os.getpid()]
    )


def _take_over(
    connection: int, output: int, tapped: int | None = None
) -> tuple[Channel, socket.socket | None]:
    os.setpgid(0, 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    channel = Channel(socket.socket(fileno=connection))
    # A child that kept this open would hide the worker's death from the gate.
    os.register_at_fork(after_in_child=channel.socket.close)
    return channel, None if tapped is None else socket.socket(fileno=tapped)


def _end(worker: int) -> int:
    for pid in [-worker, worker, *descendants(worker)]:
        kill(pid)
    return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])


def _end_all(workers: set[int]) -> None:
    for worker in workers:
        kill(-worker)
        kill(worker)
    while workers:
        os.waitpid(workers.pop(), 0)
    # A listing misses a process that is forked or adopted meanwhile, so list until none is left.
    with suppress(ChildProcessError):
        while True:
            for pid in descendants(os.getpid()):
                kill(pid)
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
