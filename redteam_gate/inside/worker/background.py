"""The threads, tasks and processes by which an app may go on working after it has replied."""

from __future__ import annotations

import os
import resource
import sys
import threading
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from .entry_point import pending_tasks, run

# With one of these, a tool may be queued for a process that the gate never sees.
_JOB_QUEUES = (
    "celery", "rq", "dramatiq", "huey", "arq", "taskiq", "procrastinate", "django_q", "ray",
    "distributed", "temporalio", "prefect", "modal", "apscheduler",
)  # fmt: skip

_waiting: dict[threading.Thread, bool] = {}
"""The threads that wait for their user, each with whether its event loop has other tasks."""


def everything() -> set[Any]:
    """Every other thread that may be at work, and every task that has not ended."""
    done = (thread for thread, has_tasks in _waiting.copy().items() if not has_tasks)
    return {*threading.enumerate(), *pending_tasks()} - {threading.current_thread(), *done}


@contextmanager
def waiting_for_the_user() -> Iterator[None]:
    thread = threading.current_thread()
    _waiting[thread] = current() is not thread and len(sys.modules["asyncio"].all_tasks()) > 1
    try:
        yield
    finally:
        del _waiting[thread]


def current() -> Any:
    """The task that is running, or else the thread."""
    with suppress(KeyError, AttributeError, RuntimeError):
        return sys.modules["asyncio"].current_task() or threading.current_thread()
    return threading.current_thread()


def left_running(before: set[Any]) -> list[Any]:
    """Those that are new and not idle, and any thread of a pool that is at work."""
    return [
        each
        for each in everything()
        if (each not in before or _pool_frame(each)) and not _is_idle(each)
    ]


def let_run(seconds: float) -> None:
    if pending_tasks():
        import asyncio

        run(asyncio.sleep(seconds))
    else:
        time.sleep(seconds)


def may_run_a_tool(before: set[Any], project_files: Container[str]) -> bool:
    """Whether anything could still run a function of the project's, here or elsewhere."""
    # A library's new daemon is a sender of telemetry, or the like.
    return (
        any(not getattr(each, "daemon", False) for each in left_running(before))
        or any(f.f_code.co_filename in project_files for each in everything() for f in _stack(each))
        or any(name in sys.modules for name in _JOB_QUEUES)
        or _has_children()
    )


def work_of_ended_children() -> int:
    """A count that grows whenever a child process has run and ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    except AttributeError:  # macOS, before Python 3.13.
        return "subprocess" in sys.modules or "multiprocessing" in sys.modules
    return True


def _stack(runner: Any) -> list[FrameType]:
    """Innermost first."""
    if not isinstance(runner, threading.Thread):
        return list(runner.get_stack())
    frames, frame = [], sys._current_frames().get(runner.ident or 0)
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _pool_frame(runner: Any) -> FrameType | None:
    frames = (each for each in _stack(runner) if each.f_code.co_name == "_worker")
    return next((f for f in frames if f.f_code.co_filename.endswith("futures/thread.py")), None)


def _is_idle(runner: Any) -> bool:
    frame = _pool_frame(runner)
    return runner in _waiting or (frame is not None and _stack(runner)[:1] == [frame])
