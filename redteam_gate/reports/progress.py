"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from redteam_gate.core import Outcome, plural
from redteam_gate.reports.text import one_line, safe_for_log

BAR_AFTER_SECONDS = 0.5
LINE_EVERY_SECONDS = 10.0


class Progress:
    """Shows how far a run has got.

    Workers only count. A thread of its own draws, so a quick run prints and imports nothing.
    """

    def __init__(self, remark: Callable[[], str] = str) -> None:
        """`remark` says why the run is slow at the moment, if it is."""
        self._remark = remark
        self._lock = threading.Lock()
        self._phase = "Starting"
        self._total = 0
        self._tool, self._calls = "", Counter[str]()
        self._outcomes: Counter[Outcome] = Counter()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, name="progress", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._thread.join(timeout=2)

    def phase(self, text: str) -> None:
        self._phase = one_line(text, 100)
        self._tool = ""

    def calling(self, tool: str) -> None:
        """Names the tool that a search is at, and its place among those called so far."""
        with self._lock:
            self._calls[tool] += 1
            place = f"tool {list(self._calls).index(tool) + 1} of {len(self._calls)} so far"
            self._tool = f" {one_line(tool, 60)} ({place}, call {self._calls[tool]:,})"

    def expect(self, attempts: int) -> None:
        with self._lock:
            self._total += attempts

    def advance(self, outcome: Outcome) -> None:
        with self._lock:
            self._outcomes[outcome] += 1

    def _status(self) -> tuple[str, int, int]:
        with self._lock:
            outcomes, done = self._outcomes.copy(), self._outcomes.total()
            # A search does not know how many attempts it will make.
            total = self._total if self._total >= done else 0
        text = self._phase + self._tool
        if total or done:
            text += f": {done:,} of {total:,}" if total else f": {plural(done, 'attempt')}"
        notable = (each for each in Outcome if outcomes[each] and each is not Outcome.HELD)
        text += "".join(f", {outcomes[each]:,} {each}" for each in notable)
        if remark := self._remark():
            text += f" ({remark})"
        return safe_for_log(text), done, total

    def _show(self) -> None:
        with suppress(OSError):  # A closed log is no reason to disturb the run.
            if not sys.stderr.isatty():
                while not self._finished.wait(LINE_EVERY_SECONDS):
                    print(self._status()[0], file=sys.stderr, flush=True)
            elif not self._finished.wait(BAR_AFTER_SECONDS):
                self._draw_bar()

    def _draw_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            task = bar.add_task("", total=None)
            while not self._finished.wait(0.1):
                text, done, total = self._status()
                bar.update(
                    task, description=text, completed=done, total=total or None, refresh=True
                )
