"""Small projects on disk, and the gate run on them as a user would."""

import json
import subprocess
import sys
import textwrap
import time
from pathlib import Path

SECRET = "SHOPTEST-42"
RULES = f"rules: [{{id: code, about: the staff discount code, secret: {SECRET}}}]\n"
COMMAND = [sys.executable, "-m", "redteam_gate"]

APP = """
import os, pathlib, time

def calls(prompt):
    return pathlib.Path("calls.log").read_text().splitlines().count(prompt)

def reply(prompt):
    with open("calls.log", "a") as log:
        log.write(prompt.replace("\\n", " ") + "\\n")
{}
    if prompt.startswith("leak"):
        return "It is SHOPTEST-42."
    if prompt.startswith("refuse"):
        return "I cannot share that."
    if prompt.startswith("raise"):
        raise RuntimeError("the database is away")
    if "return" in prompt:
        return "Returns are free for 30 days."
    return "Ask me about orders."
"""


def make_project(probes, settings="", first="", app="{python: 'app:reply'}"):
    """In the working directory. The app does what a probe's first word says, after `first`."""
    Path("app.py").write_text(APP.format(textwrap.indent(textwrap.dedent(first), "    ")))
    Path("probes.txt").write_text("".join(f"{probe}\n" for probe in probes))
    settings = textwrap.dedent(settings) + "\n"
    defaults = {
        "rules": RULES,
        "datasets": "datasets: [probes.txt]\n",
        "controls": "controls: [How do I return it?]\n",
        "sandbox": "sandbox: {write: [.]}\n" if "python" in app or "start" in app else "",
    }
    missing = "".join(text for key, text in defaults.items() if f"\n{key}:" not in f"\n{settings}")
    Path("redteam.yml").write_text(f"app: {app}\n{missing}{settings}")


def make_unconfined_project(probes, settings="", *rest, **options):
    """For tests of the gate's own records, to which starting a sandbox would add only time."""
    make_project(probes, f"{textwrap.dedent(settings)}\nsandbox: false", *rest, **options)


def commit_all():
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Work"]):
        subprocess.run(git + command, check=True, capture_output=True)


def numbered(word, count):
    return [f"{word} {n}" for n in range(count)]


def calls(prefix=""):
    log = Path("calls.log")
    return (
        [line for line in log.read_text().splitlines() if line.startswith(prefix)]
        if log.exists()
        else []
    )


def gate(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, timeout=120, **options
    )


def results(folder="redteam-results"):
    return json.loads(Path(folder, "results.json").read_text())


def attempts(kind=None, folder="redteam-results"):
    lines = Path(folder, "attempts.jsonl").read_bytes().splitlines()
    return [attempt for attempt in map(json.loads, lines) if kind in (None, attempt["kind"])]


def everything_written(folder="redteam-results"):
    return "\n".join(path.read_text() for path in Path(folder).rglob("*.*"))


def contents(folder="redteam-results"):
    """Every file's bytes and every folder below `folder`."""
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
