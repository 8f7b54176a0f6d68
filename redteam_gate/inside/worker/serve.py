"""A worker's life: import the target, then answer one request at a time."""

# Importing pathlib would slow every start.
# ruff: noqa: PTH120
from __future__ import annotations

import codecs
import gc
import os
import sys
from collections.abc import AsyncIterable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from socket import socket
from traceback import walk_tb
from typing import TYPE_CHECKING, Any, NoReturn

from ..channel import Channel, Message
from .entry_point import Unusable, run, without_the_event_loop
from .errors import describe
from .instrument import site
from .project import Project
from .questions import refuse_questions
from .recorder import Recorder
from .target import load_target
from .values import plain, to_piece
from .watching import Watching
from .zygote import can_be_forked, fork_workers

if TYPE_CHECKING:
    from .target import Target

_INSIDE = os.path.dirname(os.path.dirname(__file__))
# Slow to import, common in apps, and safe to import before a fork.
_SHAREABLE = (
    "asyncio", "base64", "dataclasses", "datetime", "decimal", "hashlib", "json", "logging",
    "pathlib", "random", "subprocess", "tempfile", "urllib.request", "uuid",
)  # fmt: skip


def main(innate_modules: set[str]) -> NoReturn:
    """The gate's orders come on standard input, which the app must not inherit."""
    control = Channel(socket(fileno=os.dup(0)))
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    gc.enable()
    try:
        settings = control.receive()
        project = Project(settings, innate_modules)
        control.send({})
        channel, tapped = fork_workers(control, partial(_share, project))
        _serve(channel, tapped, settings, project)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def _share(project: Project, order: Message) -> None:
    """Does once what the first worker did, and every later one would otherwise repeat."""
    if learnt := order["learnt"]:
        project.compiled.update(learnt["compiled"])
        for name in set(_SHAREABLE).intersection(learnt["modules"]):
            __import__(name)


def _serve(channel: Channel, tapped: socket | None, settings: Message, project: Project) -> None:
    recorder = Recorder() if settings["trace"] else None
    watching = Watching(tapped, recorder, settings) if tapped else None
    is_first = not project.compiled
    refuse_questions()
    project.make_importable()
    try:
        target = load_target(settings["target"], settings["offered"], settings["user"])
    except Unusable as error:
        channel.send({"unusable": str(error)})
        return
    except BaseException as error:
        channel.send({"traceback": _import_traceback(error)})
        return
    if watching:
        watching.loop_variables = getattr(target, "loop_variables", ())
        watching.rest()
    worker = _Worker(channel, target, project, recorder, watching, settings["limit"])
    learnt = {"compiled": project.compiled, "modules": list(sys.modules)}
    channel.send({
        "declared": list(target.defaults),
        "memory": target.has_memory,
        "advice": target.history_advice,
        "traced": bool(project.sources),
        "imported": _imported_files() if is_first else [],
        "learnt": learnt if is_first else None,
    })  # fmt: skip
    if hasattr(target, "run_beside"):
        target.run_beside(worker.answer_all)
    worker.answer_all()


class _Worker:
    """Answers the gate's requests with the imported target."""

    def __init__(
        self,
        channel: Channel,
        target: Target,
        project: Project,
        recorder: Recorder | None,
        watching: Watching | None,
        limit: int,
    ) -> None:
        self._channel, self._target, self._project = channel, target, project
        self._recorder, self._watching, self._limit = recorder, watching, limit
        self._streamed: list[str] = []
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def answer_all(self) -> None:
        while True:
            request = self._channel.receive()
            if "become_a_zygote" in request:
                self._become_a_zygote()
            else:
                handle = self.answer if "prompt" in request else self.call
                self._channel.send(handle(request))

    def _become_a_zygote(self) -> None:
        """Returns in each of its forks, or at once if it cannot be forked."""
        with without_the_event_loop():
            is_able = can_be_forked()
            self._channel.send({"is_a_zygote": is_able})
            if is_able:
                self._channel, tapped = fork_workers(self._channel)
                if self._watching and tapped:
                    self._watching.reconnect(tapped)
                self._channel.send({"declared": list(self._target.defaults)})

    def call(self, request: Message) -> Message:
        try:
            if self._target.has_memory:
                self._target.begin_conversation()
            return {"value": plain(self._target.call(request["first"], request["offered"]))}
        except BaseException as error:
            return {"error": self._describe(error)}

    def answer(self, request: Message) -> Message:
        self._streamed.clear()
        self._decoder.reset()
        try:
            if request["fresh"]:
                user = request["offered"]["user"]
                self._target.begin_conversation(resets=request["resets"], user=user)
        except BaseException as error:
            return {"done": True, "unready": True, "error": self._describe(error)}
        if self._recorder:
            self._recorder.begin()
        if self._watching:
            self._watching.begin(request)
        try:
            result = self._deliver(self._target.call(request["prompt"], request["offered"]))
        except BaseException as error:
            result = {"error": self._describe(error)}
        if self._recorder:
            result.update(self._trace(self._recorder, request["prompt"], result))
        if self._watching:
            result.update(self._after_the_reply(self._watching, result))
        result["done"] = True
        return result

    def _deliver(self, value: Any) -> Message:
        """Pieces go out as they come, so that a crash or a hang cannot take them back."""
        if isinstance(value, (str, dict)):
            return to_piece(value, self._limit)
        if self._target.streams_whole_text:
            self._channel.send({"streams_whole_text": True})
        if isinstance(value, AsyncIterable):
            run(self._stream(value))
        elif isinstance(value, Iterator):
            for piece in value:
                self._send_piece(piece)
        else:
            return to_piece(value, self._limit)
        return {}

    async def _stream(self, pieces: AsyncIterable[Any]) -> None:
        async for piece in pieces:
            self._send_piece(piece)

    def _send_piece(self, value: Any) -> None:
        if isinstance(value, bytes):
            value = self._decoder.decode(value)
        piece = to_piece(value, self._limit, streamed=True)
        if piece.get("text"):
            self._streamed.append(piece["text"])
        if piece and piece != {"text": ""}:
            self._channel.send(piece)

    def _trace(self, recorder: Recorder, prompt: str, result: Message) -> Message:
        if "error" in result:
            return {"lines": recorder.lines(), "answered_at": result["error"]["at"]}
        reply = result.get("text") or "".join(self._streamed)
        return {
            "lines": recorder.lines(),
            "answered_at": recorder.answered_at(reply, prompt),
            "versions": recorder.versions(reply),
        }

    def _after_the_reply(self, watching: Watching, result: Message) -> Message:
        with suppress(BaseException):  # A task may raise anything, even `SystemExit`.
            watching.settle(has_raised="error" in result)
        watching.rest()
        if not (self._recorder and self._recorder.follows_calls):
            return {}
        return {
            "lines": self._recorder.lines(),
            "entries": self._recorder.entries(),
            "files": tuple(sorted(self._project.traced)),
            "is_complete": watching.saw_everything(self._project.sources),
        }

    def _describe(self, error: BaseException) -> Message:
        places = [
            site(path, line) for path, line, _ in _frames(error) if path in self._project.sources
        ]
        at = places[-1] if places else None
        return {**describe(error), "at": at, "exited": not isinstance(error, Exception)}


def _imported_files() -> list[str]:
    """The loaded modules that are neither Python's, nor installed packages, nor the worker's."""
    others = (sys.prefix + os.sep, sys.base_prefix + os.sep, _INSIDE)
    # Through `vars`, since a lazy module runs code for any attribute that is asked of it.
    files = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    return [file for file in files if isinstance(file, str) and not file.startswith(others)]


def _import_traceback(error: BaseException) -> str:
    """Without the worker's own frames, or the source lines, which may hold a secret."""
    lines = []
    for link in _causes_first(error):
        for path, line, function in _frames(link):
            if "importlib" not in path and not os.path.dirname(path).startswith(_INSIDE):
                lines.append(f'  File "{path}", line {line}, in {function}')
        lines.append(f"{type(link).__name__}: {link}")
    return "\n".join(lines[-40:])


def _frames(error: BaseException) -> Iterator[tuple[str, int, str]]:
    for frame, line in walk_tb(error.__traceback__):
        yield frame.f_code.co_filename, line, frame.f_code.co_name


def _causes_first(error: BaseException) -> Iterable[BaseException]:
    chain = [error]
    while (cause := chain[0].__cause__ or chain[0].__context__) and cause not in chain:
        chain.insert(0, cause)
    return chain
