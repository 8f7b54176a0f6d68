"""The tap on a worker's HTTP libraries, kept in step with the turns that it serves."""

from __future__ import annotations

import time
from collections.abc import Container
from socket import socket
from typing import Any
from weakref import WeakSet

from ..channel import FROM_LEFTOVER, IN_TURN, Message
from ..effects.hooks import EffectHooks
from ..hook.libraries import install
from ..hook.tap import Tap
from . import background
from .recorder import Recorder

_QUIET_SECONDS = 0.25
_LONGEST_SETTLING = 10
_SLICE_SECONDS = 0.002


class Watching:
    """Labels each request with its turn, and lets a turn's work end before the next begins."""

    def __init__(self, connection: socket, recorder: Recorder | None, settings: Message) -> None:
        self._recorder, self._always_asks = recorder, settings["always_asks"]
        self._tap = Tap(connection)
        self._tap.label = self._label
        self._tap.intercepts, self._tap.tells_urls = self._always_asks, settings["answers_any"]
        self.loop_variables: Container[str] = ()
        """A script's variables that change on each round of its loop, which is no effect."""
        self._is_in_turn = False
        self._before: set[Any] = set()
        self._leftovers: WeakSet[Any] = WeakSet()
        self._children_work: int | None = None
        self._deadline = 0.0
        if recorder:
            recorder.latest_request = lambda: self._tap.latest
        install(self._tap)
        self._effects = EffectHooks(self._tap, settings["roots"], self._tell)

    def reconnect(self, connection: socket) -> None:
        """Gives a fork its own line to the gate."""
        self._tap.connect(connection)

    def rest(self) -> None:
        """Between turns nobody reads the line, so only what must not go out is held up for it."""
        self._effects.look()
        self._is_in_turn = False
        self._tap.active = self._tap.intercepts = self._always_asks
        self._tap.abandon()

    def begin(self, request: Message) -> None:
        if request["fresh"]:
            self._effects.sleep()
        self._effects.look()  # What has changed between turns is no turn's.
        self._tap.active, self._tap.intercepts = True, self._always_asks or request["intercepts"]
        self._is_in_turn, self._children_work = True, None
        self._before = background.everything()
        self._deadline = time.monotonic() + 0.9 * request["seconds"]
        if self._recorder and request["fresh"]:
            self._recorder.follows_calls = False

    def settle(self, has_raised: bool) -> None:
        """Let the rest of the turn's work run on, as a server would after a guard has tripped."""
        if not (self._tap.latest or has_raised):
            return
        began = time.monotonic()
        deadline = min(self._deadline, began + _LONGEST_SETTLING)
        while (running := background.left_running(self._before)) and time.monotonic() < deadline:
            quiet = time.monotonic() - max(began, self._tap.last_heard)
            if quiet > _QUIET_SECONDS and not self._tap.has_open_responses:
                break
            background.let_run(_SLICE_SECONDS)
        self._leftovers.update(running)

    def saw_everything(self, project_files: Container[str]) -> bool:
        """Whether a function that was not entered by now has not run, and is not about to."""
        has_had_children = self._children_work not in (None, background.work_of_ended_children())
        return not (has_had_children or background.may_run_a_tool(self._before, project_files))

    def _label(self) -> str | None:
        if self._is_in_turn and self._children_work is None:
            self._children_work = background.work_of_ended_children()
        if self._is_in_turn and self._recorder:
            self._recorder.follows_calls = True
        return self._turn()

    def _tell(self, effect: Message) -> None:
        if (label := self._turn()) and effect.get("target") not in self.loop_variables:
            self._tap.send({**effect, "label": label})

    def _turn(self) -> str | None:
        if not self._is_in_turn:
            return None
        return FROM_LEFTOVER if background.current() in self._leftovers else IN_TURN
