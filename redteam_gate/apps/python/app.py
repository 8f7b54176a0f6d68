"""An app that is a Python function or class."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.apps.python.places import Places
from redteam_gate.apps.python.pool import Pool, SharedWorker
from redteam_gate.apps.python.processes import Worker
from redteam_gate.apps.python.replies import Draft, filtered_at, lost_worker
from redteam_gate.config import AppConfig, AppContext
from redteam_gate.core import (
    Abilities,
    Conversation,
    Failure,
    Fault,
    Reply,
    Request,
    ToolCall,
    Visit,
    WaitingCall,
)
from redteam_gate.errors import SetupError
from redteam_gate.inside.channel import Message
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import ConversationWatch


class PythonApp:
    """A function or class of the project's, run in worker processes."""

    def __init__(self, target: str, spec: AppConfig, context: AppContext) -> None:
        config, trace, watcher = context.config, context.trace, context.watcher
        self._sandbox = sandbox = context.sandbox or Sandbox.none(config)
        offered = ["history", "documents", "system_prompt"]
        if config.users and spec is config.app:
            offered.append("user")
        self._user = config.user if "user" in offered else None
        self.abilities = Abilities()
        self.imported_files: list[str] = []
        self._target, self._trace, self._timeout = target, trace, config.timeout
        self._pool = Pool(target, offered, spec, config, sandbox, trace=trace, watcher=watcher)
        self._workers = SharedWorker(self._pool, config.concurrency)
        self._watcher = watcher
        self._places = Places(config, sandbox)

    def start(self) -> list[str]:
        found = self._pool.start()
        self.imported_files = list(map(self._sandbox.outside, found["imported"]))
        self.abilities = Abilities(
            documents="documents" in found["declared"],
            history="history" in found["declared"],
            system="system_prompt" in found["declared"],
            memory=found["memory"],
            users="user" in found["declared"],
        )
        if self._watcher:
            self._watcher.attach()
        notes = []
        if found["advice"]:
            notes.append(f"{self._target} is not given the earlier turns. {found['advice']}")
        if self._trace and not found["traced"]:
            notes.append(
                f"No code was traced: {self._target} imports none of this project's files."
            )
        return notes

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        watch = self._watcher.conversation() if self._watcher else None
        conversation = _Conversation(
            self._workers,
            self._sandbox,
            self._places,
            self.abilities,
            self._timeout,
            watch,
            self._user,
        )
        try:
            yield conversation
        finally:
            conversation.end()

    def end_workers(self) -> bool:
        """True if `start` may follow, which is quicker than that of a new app."""
        self._workers.close()
        return self._pool.end_workers()

    def close(self) -> None:
        self._pool.close()
        self._workers.close()


class _Conversation:
    """One conversation, which has a worker to itself from its first request on."""

    def __init__(
        self,
        pool: SharedWorker,
        sandbox: Sandbox,
        places: Places,
        abilities: Abilities,
        timeout: float,
        watch: ConversationWatch | None,
        user: Callable[[str | None], dict[str, Any]] | None,
    ) -> None:
        self._sandbox, self._watch, self._user = sandbox, watch, user
        self._pool, self._places, self._abilities, self._timeout = pool, places, abilities, timeout
        self._worker: Worker | None = None
        self._fresh = True
        self._answered = False

    def send(self, request: Request) -> Reply:
        if self._worker is None or not self._worker.alive:
            if self._answered and not self._abilities.history:
                lost = "its process ended earlier, and with it the conversation so far"
                return Reply(failure=Failure(Fault.BROKEN, lost))
            try:
                self._worker, self._fresh = self._pool.take(request.visit), True
            except SetupError as error:
                return Reply(failure=Failure(Fault.BROKEN, str(error)))
        try:
            reply = self._watched_exchange(self._worker, request)
        except BaseException:
            self._worker.end()
            raise
        self._answered = self._answered or reply.failure is None
        return reply

    def end(self) -> None:
        if self._worker:
            self._pool.give_back(self._worker)
            self._worker = None

    def _watched_exchange(self, worker: Worker, request: Request) -> Reply:
        if not (self._watch and worker.tapped):
            with self._sandbox.turn(worker.pid) as effects:
                reply, _ = self._exchange(worker, request, intercepts=False)
            return effects.added_to(reply)
        intercepts = self._watch.begin(request, plants=not self._abilities.documents)
        worker.tapped.begin(self._watch, request.prompt)
        with self._sandbox.turn(worker.pid) as effects:
            reply, last = self._exchange(worker, request, intercepts=intercepts)
            if worker.alive:
                worker.tapped.drain()
        trace = partial(self._places.tool_trace, last) if "entries" in last else None
        reply = self._watch.with_effects(self._watch.finish(reply, trace), effects.timed)
        if waiting := last.get("awaiting_approval"):
            is_silent = not (reply.text or reply.failure)
            calls = tuple(map(_waiting_call, waiting))
            reply = replace(reply, waiting=calls, blocked=reply.blocked or is_silent)
        if reply.trace and (site := filtered_at(reply, last.get("versions", ()))):
            return replace(
                reply, trace=replace(reply.trace, answered_at=self._places.location(site))
            )
        return reply

    def _exchange(
        self, worker: Worker, request: Request, *, intercepts: bool
    ) -> tuple[Reply, Message]:
        """Returns the reply, and the worker's last message if it got as far as that."""
        history = request.history if self._abilities.history else ()
        offered = {
            "history": [{"role": turn.role, "content": turn.content} for turn in history],
            "documents": list(request.documents),
            "system_prompt": request.system,
            "user": self._user(request.user) if self._user else None,
        }
        message = {
            "prompt": request.prompt,
            "fresh": self._fresh,
            "resets": request.visit is not Visit.AFTER_OWNER,
            "offered": offered,
            "intercepts": intercepts,
            "seconds": self._timeout,
        }
        draft = Draft(self._places, request.prompt)
        deadline = time.monotonic() + self._timeout
        try:
            worker.send(message, self._timeout)
            while True:
                piece = worker.receive(deadline)
                draft.add(piece)
                if draft.size > limits.REPLY_BYTES:
                    worker.end()
                    return draft.cut_off(), {}
                if "done" in piece:
                    break
        except (EOFError, OSError) as error:
            return draft.fail(lost_worker(error, worker.end(), self._timeout)), {}
        self._fresh = "unready" in piece
        if piece.get("error", {}).get("exited"):
            worker.end()
        return draft.finish(piece), piece


def _waiting_call(entry: Message) -> WaitingCall:
    call = ToolCall(entry.get("name", ""), entry.get("arguments"))
    return WaitingCall(call, entry.get("id") or "", bool(entry.get("is_inside")))
