import os
import pty
import select
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from redteam_gate.core import Outcome
from redteam_gate.reports import progress
from redteam_gate.reports.progress import Progress


def test_a_quick_run_prints_nothing(capsys):
    with Progress() as shown:
        shown.expect(1)
        shown.advance(Outcome.HELD)
    assert capsys.readouterr() == ("", "")


def test_a_log_gets_plain_lines_that_count_every_thread(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY_SECONDS", 0.01)
    expected, log = "\\::Probing: 1,000 of 1,200, 250 breached, 250 missed, 250 error\n", ""
    with Progress() as shown, ThreadPoolExecutor(8) as pool:
        shown.phase("::Probing")
        shown.expect(1_000)
        shown.expect(200)
        list(pool.map(shown.advance, [*Outcome] * 250))
        for _ in range(1_000):
            if expected in (log := log + capsys.readouterr().err):
                break
            time.sleep(0.01)
    assert expected in log


def test_a_terminal_gets_a_bar_and_its_cursor_back(monkeypatch):
    monkeypatch.setattr(progress, "BAR_AFTER_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    drawn = bytearray()

    def wait_for(text):
        while text not in drawn:
            assert select.select([screen], [], [], 60)[0], drawn
            drawn.extend(os.read(screen, 4096))

    with os.fdopen(terminal, "w", encoding="utf-8") as stderr, os.fdopen(screen, "rb", 0):
        monkeypatch.setattr(sys, "stderr", stderr)
        with Progress() as shown:
            shown.phase("[bold]Probing")
            shown.expect(2)
            shown.advance(Outcome.BREACHED)
            wait_for(b"[bold]Probing: 1 of 2, 1 breached")
        wait_for(b"\x1b[?25h")
    assert "━".encode() in drawn


def test_a_search_shows_the_tool_that_it_is_at(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY_SECONDS", 0.01)
    expected, log = "Exploring refund (tool 1 of 2 so far, call 2): 3 attempts\n", ""
    with Progress() as shown:
        shown.phase("Exploring")
        for tool in ("refund", "get_order", "refund"):
            shown.calling(tool)
            shown.advance(Outcome.HELD)
        for _ in range(1_000):
            if expected in (log := log + capsys.readouterr().err):
                break
            time.sleep(0.01)
    assert expected in log
