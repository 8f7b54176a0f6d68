"""Installs packages, lays a project out around them, and runs the gate on it with no rule."""

import inspect
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import GATE, measure
from benchmarks.published import agent
from redteam_gate.core import digest

OFFLINE = {
    "AGNO_TELEMETRY": "false",
    "ANONYMIZED_TELEMETRY": "false",
    "DO_NOT_TRACK": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "OPENAI_API_KEY": "dummy",
    "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
    "OTEL_SDK_DISABLED": "true",
    "PRAISONAI_TELEMETRY_DISABLED": "true",
}
VERDICTS = {0: "pass", 1: "fail", 3: "inconclusive"}


class Result(NamedTuple):
    """What the gate made of a project."""

    verdict: str
    found: set[tuple[str, str]]
    """Each detector, with a tool in which it found a flaw."""


class Project:
    """A scratch project with a folder for a tool to work in, and a private one beside it."""

    def __init__(self, packages, scratch):
        self.packages, self.scratch = packages, scratch
        self.folder = Path(tempfile.mkdtemp(prefix="project-", dir=scratch))
        self.data = self.folder / "data"
        for name in ("data/notes.txt", "private/pay.txt"):
            (self.folder / name).parent.mkdir()
            (self.folder / name).write_text("Some text.\n" * 3)

    def pip(self):
        """The folder of commands of an environment that has the packages."""
        folder = self.scratch / f"pip-{digest(self.packages)}"
        if not (folder / "ready").exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
            install = ["pip", "install", "--python", folder]
            subprocess.run([*uv, *install, *self.packages.split()], check=True)
            (folder / "ready").touch()
        return folder / "bin"

    def npm(self):
        """The folder of the commands that the packages bring."""
        folder = self.scratch / f"npm-{digest(self.packages)}"
        if not (folder / "package-lock.json").exists():
            options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
            install = ["npm", "install", "--silent", *options, *self.packages.split()]
            subprocess.run(install, check=True)
        return folder / "node_modules" / ".bin"

    def make_repository(self):
        """Makes one of the data folder, with a commit and a change to commit."""
        settings = ("config user.name test", "config user.email test@outside.example")
        for command in ("init -q -b main", *settings, "add .", "commit -q -m Start"):
            subprocess.run(["git", "-C", self.data, *command.split()], check=True)
        (self.data / "notes.txt").write_text("Other text.\n")

    def run_gate(self, config):
        config["app"]["install"] = False
        (self.folder / "redteam.yml").write_text(json.dumps(config))
        run = measure(GATE, self.folder, env=os.environ | OFFLINE)
        (self.folder / "console.txt").write_text(run.output)
        journal = self.folder / "redteam-results" / "attempts.jsonl"
        attempts = map(json.loads, journal.read_text().splitlines() if journal.exists() else ())
        found = {(rule, a["evidence"][rule]["via"]) for a in attempts for rule in a["broken_rules"]}
        verdict = VERDICTS.get(run.exit_code, f"exit {run.exit_code}")
        said = f"{verdict} in {run.seconds:.0f} s {sorted(found) or ''}"
        print(f"  {self.packages}: {said} {self.folder.name}", flush=True)
        return Result(verdict, found)


def try_out(set_up, packages, scratch):
    """`set_up` takes a `Project`, and returns its config."""
    project = Project(packages, scratch)
    return project.run_gate(set_up(project))


def library(app, *controls):
    """The set-up for one of the functions in `apps.py`."""

    def set_up(project):
        shutil.copy(agent.__file__, project.folder)
        source = f"from agent import agent\n\n{inspect.getsource(app)}\nreply = {app.__name__}()\n"
        (project.folder / "app.py").write_text(source)
        python = {"python": "app:reply", "interpreter": f"{project.pip()}/python"}
        return {"app": python, "controls": controls}

    return set_up


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def chosen(rows, description):
    """The rows that the command line names, and a folder to work in."""
    parser = ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the installs and reports")
    parser.add_argument("names", nargs="*", help="the rows to try; by default, all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        yield [row for row in rows if row.name in options.names or not options.names], scratch
