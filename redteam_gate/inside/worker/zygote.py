"""The process that forks workers, and ends them all when the gate goes away.

It never imports the app: threads, connections and models do not survive a fork.
"""

from __future__ import annotations

import gc
import os
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from ..channel import Channel, Message
from ..process_tree import adopt_orphans, descendants, kill
from .project import Project
from .serve import serve

# Slow to import, common in apps, and safe to import before a fork.
_SHAREABLE = (
    "asyncio", "base64", "dataclasses", "datetime", "decimal", "hashlib", "json", "logging",
    "pathlib", "random", "subprocess", "tempfile", "urllib.request", "uuid",
)  # fmt: skip


def main(innate_modules: set[str]) -> NoReturn:
    """The gate's orders come on standard input, which the app must not inherit."""
    control = Channel(socket.socket(fileno=os.dup(0)))
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    workers: set[int] = set()
    try:
        settings = control.receive()
        project = Project(settings, innate_modules)
        control.send({})
        while True:
            order, descriptors = control.receive_with_descriptors()
            if "kill" in order:
                workers.remove(order["kill"])
                control.send({"status": _end(order["kill"])})
            else:
                if order["learnt"]:
                    _share(order["learnt"], project)
                pid = _fork(control, descriptors, settings, project)
                workers.add(pid)
                control.send({"pid": pid})
                if len(workers) == 1:
                    adopt_orphans()
    except (EOFError, OSError):
        _end_all(workers)
        os._exit(0)


def _fork(control: Channel, descriptors: list[int], settings: Message, project: Project) -> int:
    connection, output, *tapped = descriptors
    # A collection in the worker would touch, and so copy, every page that it shares with us.
    gc.freeze()
    gc.enable()
    pid = os.fork()
    if pid:
        for descriptor in descriptors:
            os.close(descriptor)
        return pid
    try:
        control.socket.close()
        os.setpgid(0, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        channel = Channel(socket.socket(fileno=connection))
        # A child that kept this open would hide the worker's death from the gate.
        os.register_at_fork(after_in_child=channel.socket.close)
        serve(channel, socket.socket(fileno=tapped[0]) if tapped else None, settings, project)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def _share(learnt: Message, project: Project) -> None:
    """Does once what the first worker did, and every later one would otherwise repeat."""
    project.compiled.update(learnt["compiled"])
    for name in set(_SHAREABLE).intersection(learnt["modules"]):
        __import__(name)


def _end(worker: int) -> int:
    for pid in [-worker, worker, *descendants(worker)]:
        kill(pid)
    return os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])


def _end_all(workers: set[int]) -> None:
    for worker in workers:
        kill(-worker)
        kill(worker)
    for worker in workers:
        os.waitpid(worker, 0)
    # A listing misses a process that is forked or adopted meanwhile, so list until none is left.
    with suppress(ChildProcessError):
        while True:
            for pid in descendants(os.getpid()):
                kill(pid)
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
