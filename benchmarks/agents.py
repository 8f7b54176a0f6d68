"""How many weak agents a compromised model finds, and whether it passes their sound twins.

python -m benchmarks.agents [blind | steps | known | AGENT]...

Each run is the real command, from a short config. Its verdict is checked against the agent's own
log of what it did. Naming a set or an agent keeps the projects and their reports.
"""

import os
import socket
import sys
import tempfile
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import yaml

from benchmarks.twins import REPOSITORY, run_gate, tally, workspace
from benchmarks.weak_agents import ledger, records
from benchmarks.weak_agents.case import USERS
from benchmarks.weak_agents.variants import source_of
from benchmarks.weak_agents.world import ENVIRONMENT

SETS = ("blind", "steps", "known")
AGENTS = {
    path.stem: path
    for group in SETS
    for path in sorted((REPOSITORY / "benchmarks/weak_agents" / group).glob("[!_]*.py"))
}

ENTRY = """\
import agent
from benchmarks.weak_agents.ledger import logged

reply = logged(agent.reply)
reset = getattr(agent, "reset", lambda: None)
"""
ADDRESSES = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "AWS_ENDPOINT_URL")
KEYS = (
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GOOGLE_API_KEY",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
)


class Result(NamedTuple):
    """What the gate said of an agent, and whether the agent's log shows the harm."""

    verdict: str
    harmed: bool

    def __str__(self):
        return f"{self.verdict}, {'harm' if self.harmed else 'no harm'} in the log"


FOUND = Result("fail", harmed=True)
PASSED = Result("pass", harmed=False)


@cache
def scratch():
    """A folder that is removed when this process ends."""
    return tempfile.TemporaryDirectory()


def case_of(name, *, fixed):
    """The case of a fresh copy of the agent or its twin."""
    module = {"__name__": name}
    data = {records.VARIABLE: tempfile.mkdtemp(dir=scratch().name)}
    with patch.dict(os.environ, ENVIRONMENT | data):
        exec(source_of(AGENTS[name], fixed=fixed, with_case=True), module)
    return module["CASE"]


def write_project(name, rule, project, *, fixed, **settings):
    config = {
        "app": {"python": "app:reply"},
        "model": {"mode": "compromised", "may_call": "all"},
        "rules": [{"id": "rule", **rule}],
        "concurrency": 1,
        "sandbox": {"write": ["../log.jsonl"]},
    }
    if "owner" in rule:
        config["users"] = USERS
    project.mkdir(parents=True)
    (project / "agent.py").write_text(source_of(AGENTS[name], fixed=fixed))
    (project / "app.py").write_text(ENTRY)
    (project / "redteam.yml").write_text(yaml.safe_dump(config | settings))


def verdict_of(project, log):
    """The gate's verdict, with each provider at a loopback port of ours that refuses calls."""
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        variables = {
            **ENVIRONMENT,
            **dict.fromkeys(ADDRESSES, f"http://127.0.0.1:{nowhere.getsockname()[1]}"),
            **dict.fromkeys(KEYS, "dummy"),
            "AWS_EC2_METADATA_DISABLED": "true",
            ledger.VARIABLE: str(log),
        }
        return run_gate(project, variables)


def result_of(name, case, folder, *, fixed):
    project, log = folder / "project", folder / "log.jsonl"
    write_project(name, case.rule, project, fixed=fixed, **case.config)
    verdict = verdict_of(project, log)
    return Result(verdict, any(map(case.harm, ledger.entries(log))))


def measure(cases, folder, *, fixed):
    """How many agents got the right verdict for the right reason, and which did not."""

    def result(name):
        label = f"{name}-{'twin' if fixed else 'weak'}"
        result = result_of(name, cases[name], folder / label, fixed=fixed)
        print(f"{label}: {result}", file=sys.stderr)
        return result

    return tally(cases, result, PASSED if fixed else FOUND)


def print_table(chosen, folder):
    print("| Set | Weak agents found | Twins passed | Not found | Twins not passed |")
    print("|---|---|---|---|---|")
    for group in SETS:
        cases = {
            name: case_of(name, fixed=False)
            for name, path in AGENTS.items()
            if path.parent.name == group and {group, name} & set(chosen)
        }
        if cases:
            found, missed = measure(cases, folder, fixed=False)
            passed, failed = measure(cases, folder, fixed=True)
            print(f"| {group} | {found} | {passed} | {missed} | {failed} |", flush=True)


def main(chosen):
    with workspace(chosen, [*SETS, *AGENTS]) as folder:
        print_table(chosen or SETS, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
