"""Edits to a config that `init` wrote, as a user would make them."""

import json
from pathlib import Path

import yaml

from redteam_gate.init import draft


def edit(start, line=None):
    """Replaces the one line that starts so, at its indentation. By default, uncomments it."""
    config = Path("redteam.yml")
    lines = config.read_text().split("\n")
    (number,) = (n for n, each in enumerate(lines) if each.lstrip().startswith(start))
    old = lines[number].lstrip()
    lines[number] = lines[number].removesuffix(old) + (line or old.removeprefix("# "))
    config.write_text("\n".join(lines))


def add_rule(rule):
    edit("# - {id: limit", f"- {rule}")


def start_from_init():
    """Swaps a config for that of `init`, and gives its `pr` the same one rule."""
    config = Path("redteam.yml")
    wanted = yaml.safe_load(config.read_text())
    (rule,) = wanted["rules"]
    config.unlink()
    draft(Path())
    target = yaml.safe_load(config.read_text())["app"]["python"]
    assert target == wanted["app"]["python"].removeprefix("./").replace(".py:", ":")

    add_rule(json.dumps(rule))
    assert yaml.safe_load(config.read_text()).get("users") == wanted.get("users")
