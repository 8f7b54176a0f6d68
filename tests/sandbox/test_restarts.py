"""A restart gives the app as it first started, whether or not it has to import it again."""

import json
from contextlib import ExitStack, closing

import pytest

from redteam_gate.apps import create_app
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import Watcher
from tests.support.python_apps import ask, has_ended

APP = """
import asyncio, json, mmap, os, subprocess, threading, time
from pathlib import Path

IMPORTED_AT, SEEN = time.monotonic(), []
{at_import}

def reply(prompt):
    if prompt == "end the zygote":
        os.kill(os.getppid(), 9)
    SEEN.append(prompt)
    with open("stock.txt", "a") as stock:
        stock.write("!")
    daemon = subprocess.check_output("setsid sleep 60 >/dev/null & echo $!", shell=True)
    state = [SEEN, Path("stock.txt").read_text(), bool({still_there})]
    return "Now " + json.dumps([state, IMPORTED_AT, int(daemon)])
"""
CACHE = "Path.home().joinpath('.cache')"
FORKED = {
    "nothing": ("", True),
    "a temporary file": ("import tempfile; tempfile.gettempdir()", True),
    "the gate's event loop": (
        "async def reset(): pass\nclass Shop:\n async def __call__(self, p): return reply(p)",
        "asyncio.get_event_loop()",
    ),
}
IMPORTED = {
    "a thread": (
        "T = threading.Thread(target=time.sleep, args=(60,), daemon=True); T.start()",
        "T.is_alive()",
    ),
    "an open file": ("F = open('app.py')", "F.read()"),
    "an event loop": ("L = asyncio.new_event_loop()", True),
    "shared memory": ("M = mmap.mmap(-1, 1)", "M.read(1) == b'\\0' and not M.__setitem__(0, 1)"),
    "a new folder": ("os.mkdir('data')", "os.path.isdir('data')"),
    "a cache": (f"{CACHE}.joinpath('x').mkdir()", f"{CACHE}.joinpath('x').exists()"),
    "a daemon": (
        "D = subprocess.getoutput('setsid sleep 60 >/dev/null 2>&1 & echo $!')",
        "os.path.exists(f'/proc/{D}')",
    ),
}


@pytest.fixture
def start(write, configure, home):
    def start(at_import="", still_there=True, settings=""):
        (home / ".cache").mkdir()
        write("stock.txt", "hats")
        write("app.py", APP.format(at_import=at_import, still_there=still_there))
        target = "app:Shop" if "Shop" in at_import else "app:reply"
        model = "{mode: compromised, may_call: all}"
        config = configure(f"app: {{python: '{target}'}}\nmodel: {model}\n{settings}")
        sandbox = stack.enter_context(closing(Sandbox(config)))
        app = create_app(config.app, config, watcher=Watcher(), sandbox=sandbox)
        stack.enter_context(closing(app)).start()
        return app

    with ExitStack() as stack:
        yield start


def imports_in(app, *prompts):
    """Asks each prompt of a restarted app, and returns how often the app was imported."""
    imports = set()
    for prompt in prompts:
        state, imported_at, daemon = json.loads(ask(app, prompt).text.removeprefix("Now "))
        assert state == [[prompt], "hats!", True]
        imports.add(imported_at)
        app.restart()
        assert has_ended(daemon)
    return len(imports)


@pytest.mark.parametrize("left", [*FORKED, *IMPORTED])
def test_an_app_is_imported_again_only_if_its_start_leaves_more_than_memory(start, left):
    app = start(*(FORKED | IMPORTED)[left])
    assert imports_in(app, "one", "two") == (1 if left in FORKED else 2)


def test_an_app_with_an_opening_is_imported_again_as_real_files_may_have_changed(start):
    assert imports_in(start(settings="sandbox: {write: [real.db]}"), "one", "two") == 2


def test_an_app_that_has_ended_its_zygote_is_started_from_the_beginning(start):
    assert imports_in(start(), "end the zygote", "two", "three") == 2
