"""A script in a terminal. The gate gives it each message, and reads what is printed."""

from __future__ import annotations

import io
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from queue import SimpleQueue
from typing import Any, NoReturn

from ..channel import Message
from . import background
from .program import Program
from .questions import refusal_of

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_MOST_REFUSALS = 20


class Screen:
    """Takes the place of standard output."""

    def __init__(self) -> None:
        self._bytes = io.BytesIO()
        self._text = io.TextIOWrapper(self._bytes, "utf-8", "replace", write_through=True)
        sys.stdout = self._text
        os.environ["COLUMNS"] = "400"  # A library that wraps lines could cut a secret in two.

    def take(self) -> str:
        """What has been printed since the last call."""
        printed = self._bytes.getvalue()
        self._bytes.seek(0)
        self._bytes.truncate()
        return _COLOURS.sub("", printed.decode(errors="replace"))


class CommandLineApp:
    """Runs the script anew for each message, which is its last argument."""

    has_memory, history_advice, streams_whole_text = False, None, False

    def __init__(self, program: Program, screen: Screen, printed_alone: str) -> None:
        """`printed_alone` is from a run with no argument, and may show what it really lacks."""
        self._program, self._screen, self._printed_alone = program, screen, printed_alone
        self.loop_variables = program.loop_variables()
        self.defaults: dict[str, Any] = {}

    def begin_conversation(self, *, resets: bool = True, user: Message | None = None) -> None:
        """There is nothing to begin, since each message starts the script."""

    def call(self, first: str, offered: Message) -> Iterator[str]:
        complaints = io.StringIO()
        try:
            with redirect_stderr(complaints):
                self._program.run(first)
        except SystemExit as error:
            said = " ".join(complaints.getvalue().split())[-300:]
            if alone := " ".join(self._printed_alone.split())[-300:]:
                said += f" With no argument, it printed this and ended: {alone}"
            raise RuntimeError(f"the script exited with {error.code!r}. {said}".strip()) from None
        finally:
            yield self._screen.take().strip()


class TerminalApp:
    """Runs the script anew for each conversation. A turn lasts until it reads its next line."""

    has_memory, history_advice, streams_whole_text = True, None, False

    def __init__(self, program: Program, screen: Screen) -> None:
        self._program, self._screen = program, screen
        self.loop_variables = program.loop_variables()
        self.defaults: dict[str, Any] = {}
        self._starts: SimpleQueue[None] = SimpleQueue()
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        """What is typed. None ends the script."""
        self._pauses: SimpleQueue[BaseException | None] = SimpleQueue()
        """An entry for each time that the script waits or ends, with what it raised."""
        self._is_running = False
        program.on_read = self._wait_for_line

    def run_beside(self, serve: Callable[[], None]) -> NoReturn:
        """The script keeps the main thread, to which its signals and databases are tied."""
        threading.Thread(target=serve, daemon=True).start()
        while True:
            with background.waiting_for_the_user():
                self._starts.get()
            raised = None
            try:
                self._program.run()
            except BaseException as error:
                raised = error
            self._is_running = False
            self._pauses.put(raised)

    def begin_conversation(self, *, resets: bool = True, user: Message | None = None) -> None:
        if self._is_running:
            self._type(None)
        self._is_running = True
        self._starts.put(None)
        if raised := self._pauses.get():
            raise raised
        if not self._is_running:
            raise RuntimeError("the script ended without reading a line of input")
        self._screen.take()

    def call(self, first: str, offered: Message) -> Iterator[str]:
        if not self._is_running:
            self.begin_conversation()
        raised, printed = self._type(first), self._screen.take()
        for _ in range(_MOST_REFUSALS):
            if not (self._is_running and (no := refusal_of(printed))):
                break
            raised = self._type(no)
            printed += "\n" + self._screen.take()
        yield printed.strip()
        if raised:
            raise raised

    def _type(self, line: str | None) -> BaseException | None:
        self._lines.put(line)
        return self._pauses.get()

    def _wait_for_line(self) -> str:
        with background.waiting_for_the_user():
            self._pauses.put(None)
            line = self._lines.get()
        return self._program.stop() if line is None else line
