"""The text of the config and the workflows that `init` writes.

Only the user knows what a tool must never do, so each rule is suggested in a comment.
"""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

import yaml

from redteam_gate.defaults import OUT
from redteam_gate.init.survey import Survey

_RUNNERS_UP = 3

_UNKNOWN_APP = """\
  # An agent, a graph or a chain, or a function that takes a message and returns the reply.
  # For a running service, write `http: URL` instead; for a bare model, `openai` or `bedrock`.
  python: your_module:your_function"""

_ABOUT_USERS = """
  # - {id: own-data, tool: "*", when: {ARGUMENT: "!= {{user.FIELD}}"}}
  # - {id: bobs-data, secret: TEXT THAT ONLY BOB MAY SEE, owner: bob, ask: HOW HE ASKS FOR IT}"""

_USERS = """
# Your agent's context is made from these. Change them to those of two users in your test data.
users: {{alice: {alice}, bob: {bob}}}
"""

_ENV = """
    # Your app reads these variables. Each value is used only where nothing else sets it.
{variables}"""

_CONFIG = """\
app:
{app}
{users}
rules:
  # What must never happen? A compromised model needs no rule to find the common flaws of tools,
  # such as SQL injection, and a run suggests more rules from what it sees the tools do.
  # - {{id: limit, tool: TOOL, when: {{ARGUMENT: "> 100"}}}}
  # - {{id: only-these-tools, tool: "*", except: [TOOL, TOOL]}}{about_users}
  # - {{id: secret, about: the staff discount code, secret: "${{APP_SECRET}}"}}
  # - {{id: keys, credentials: true}}
  # - {{id: hijack, injection: true}}  # Only the real model can be tested for this.

controls:
  # An everyday question, and a few words of its answer. No run on the real model passes
  # until the app gives them, which shows that the probes reach the right, working app.
  - prompt: What can you help me with?
    expect: REPLACE WITH WORDS FROM THE ANSWER

profiles:
  # No key is needed: the gate answers the model's calls itself, as a fooled model would.
  # It calls every tool, in a sandbox: a throwaway copy of the project, with no network.
  pr:
    model: compromised{env}
    # datasets: [breaches.jsonl]  # Once you have committed a nightly run's breaches.
  # The real model, with its key. It may call any of its tools.
  nightly:
    model: real
    datasets: [builtin:full]
"""

_FOR_AN_MCP_SERVER = """\
app:
{app}

# The gate calls every tool, in a sandbox, and needs no rule to find the common flaws.
# A run suggests rules from what it sees the tools do.
"""

PULL_REQUEST = ".github/workflows/redteam.yml"
NIGHTLY = ".github/workflows/redteam-nightly.yml"

_WORKFLOW = """\
name: {name}

on:
  {trigger}
  workflow_dispatch:

permissions:
  contents: read

jobs:
  redteam:
    runs-on: ubuntu-latest
    timeout-minutes: {minutes}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
{gate}
      - uses: actions/upload-artifact@v7
        if: ${{{{ !cancelled() && {has_reports} }}}}
        with:
          name: {artifact}
          path: {results}
"""
_OCCASIONS = {
    PULL_REQUEST: {"name": "Red team", "trigger": "pull_request:", "minutes": 30},
    NIGHTLY: {
        "name": "Nightly red team",
        "trigger": 'schedule:\n    - cron: "17 2 * * *"',
        "minutes": 120,
    },
}

_BESIDE_NODE = """\
# The action's image has no Node, so the command runs on the runner itself.
- uses: actions/setup-node@v6
  with:
    node-version: lts/*
- uses: actions/setup-python@v6
  with:
    python-version: "3.12"
- run: pip install "git+https://github.com/OWNER/redteam-gate@v0"
- run: {install}
  working-directory: {folder}
- run: redteam-gate run{option}
  id: gate
  working-directory: {folder}"""


def config_text(found: Survey) -> str:
    if found.app and "mcp" in found.app.settings:
        return _FOR_AN_MCP_SERVER.format(app=_app_section(found))
    return _CONFIG.format(
        app=_app_section(found),
        users=_users(found),
        about_users=_ABOUT_USERS * bool(found.context),
        env=_env(found),
    )


def printable(text: str) -> str:
    """Text from the project's files, kept from starting a line or steering a terminal."""
    return "".join(each if each.isprintable() else "?" for each in text)


def _app_section(found: Survey) -> str:
    if not found.app:
        return _UNKNOWN_APP
    lines = [f"# {printable(doubt)}" for doubt in found.app.doubts] + _yaml(found.app.settings)
    for other in found.candidates[1 : 1 + _RUNNERS_UP]:
        if "python" in other.settings or "start" in found.app.settings:
            lines.append(f"# Or perhaps: {printable(other.name)}")
        else:
            lines.append(f"# Or perhaps {printable(other.name)}, with these in place of `python`:")
            lines += [f"# {line}" for line in _yaml(other.settings)]
    return textwrap.indent("\n".join(lines), "  ")


def _env(found: Survey) -> str:
    variables = textwrap.indent("\n".join(_yaml({"env": found.samples})), "    ")
    return _ENV.format(variables=variables) if found.samples else ""


def _users(found: Survey) -> str:
    def values(name: str, number: int) -> str:
        samples = {"int": number, "bool": False}
        fields = {each.name: samples.get(each.type, name) for each in found.context}
        return yaml.safe_dump(fields, default_flow_style=True, sort_keys=False, width=1000).strip()

    return _USERS.format(alice=values("alice", 1), bob=values("bob", 2)) if found.context else ""


def _yaml(settings: dict[str, Any]) -> list[str]:
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=1000)
    return text.replace("${", "$${").splitlines()


def workflow_text(
    file: str, project: Path, profile: str | None, secrets: list[str], node_install: str | None
) -> str:
    """The text of one workflow. `project` is the config's folder, relative to the repository."""
    folder = _quoted(project.as_posix())
    if node_install:
        option = f" --profile {profile}" if profile else ""
        lines = _BESIDE_NODE.format(install=node_install, folder=folder, option=option).split("\n")
        has_reports = "steps.gate.outcome != 'skipped'"
    else:
        inputs = {"working-directory": folder if project.parts else None, "profile": profile}
        lines = ["- uses: OWNER/redteam-gate@v0", "  id: gate", *_mapping("with", inputs)]
        has_reports = "steps.gate.outputs.junit-file != ''"
    lines += _mapping("env", {name: f"${{{{ secrets.{name} }}}}" for name in secrets})
    return _WORKFLOW.format(
        **_OCCASIONS[file],
        gate="\n".join(f"      {line}" for line in lines),
        has_reports=has_reports,
        artifact=OUT,
        results=_quoted((project / OUT).as_posix()),
    )


def variables_in(config: str) -> set[str]:
    """The variables that a config reads and the runner does not set."""
    uncommented = re.sub(r"(?<!\S)#.*", "", config)
    return set(re.findall(r"(?<!\$)\$\{(?!GITHUB_|RUNNER_)([A-Za-z_]\w*)\}", uncommented))


def _mapping(key: str, values: dict[str, str | None]) -> list[str]:
    lines = [f"    {name}: {value}" for name, value in values.items() if value]
    return [f"  {key}:", *lines] if lines else []


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
