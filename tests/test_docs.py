"""The manual says what the code does."""

import ast
import re
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from redteam_gate import limits
from redteam_gate.cli.commands import cli
from redteam_gate.config import load_config
from redteam_gate.config.json_schema import config_schema
from redteam_gate.config.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])
CONFIGS = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in (*PAGES, ROOT / "tests/frameworks/recipes.md")
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL))
    if not re.match(r"# (?!redteam\.yml)\S+\.\w+", block)
]


def table(page, heading):
    """By first cell, the other cells of the table whose first column has this heading."""
    text = (ROOT / "docs" / page).read_text()
    lines = text[text.index(f"| {heading} |") :].partition("\n\n")[0].splitlines()[2:]
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {first.strip("`"): rest for first, *rest in rows}


def set_variables(text, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "http://127.0.0.1:9" if "URL" in name else "a-value-for-tests")


@pytest.mark.parametrize("block", CONFIGS)
def test_each_config_in_the_manual_loads(block, configure, monkeypatch):
    set_variables(block, monkeypatch)
    for role in ("judge", "attacker"):
        if not re.search(f"^{role}:", block, re.MULTILINE):
            block += f"{role}: {{python: 'models:{role}'}}\n"
    config = configure(block)
    assert config.rules or config.chosen_detectors()


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/*/redteam.yml")), ids=lambda p: p.parent.name
)
def test_each_example_config_loads(path, monkeypatch):
    set_variables(path.read_text(), monkeypatch)
    config = load_config(path)
    assert config.rules or config.chosen_detectors()


def test_the_documented_keys_and_defaults_are_the_configs():
    documented = table("config.md", "Key")
    assert documented.keys() == config_schema()["properties"].keys()
    for field in msgspec.structs.fields(Settings):
        if type(field.default) in (int, bool) and field.name != "line":
            assert documented[field.name][0] == f"`{field.default}`".lower()


def test_every_key_of_every_section_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in PAGES)
    keys = {
        key for section in config_schema()["definitions"].values() for key in section["properties"]
    }
    assert [key for key in sorted(keys) if not re.search(rf"[`{{ ]{key}[`:,}}]", manual)] == []


def test_the_documented_commands_and_options_are_the_real_ones():
    documented = {
        name: set(re.findall(r"--[\w-]+", cells[1]))
        for name, cells in table("config.md", "Command").items()
    }
    assert documented == {
        name: {
            option
            for parameter in command.params
            for option in parameter.opts
            if option.startswith("--")
        }
        for name, command in cli.commands.items()
    }


def test_the_documented_limits_are_the_real_ones():
    real = [
        f"{value // limits.MEGABYTE} MB" if name.endswith("BYTES") else f"{value:,.0f}"
        for name, value in vars(limits).items()
        if name.isupper() and name != "MEGABYTE"
    ]
    assert [cells[0] for cells in table("config.md", "Limit").values()] == real


def test_the_doubts_command_prints_the_page_on_inconclusive_runs():
    printed = CliRunner().invoke(cli, ["doubts"]).output
    assert printed == (ROOT / "docs/inconclusive.md").read_text(encoding="utf-8")


def doubts_on_the_page():
    """The words of each, in the phrases between its gaps."""
    page = " ".join((ROOT / "docs/inconclusive.md").read_text().split())
    doubts = re.findall(r"\*\*(.+?)\*\*", page)
    return [[phrase.strip(" .") for phrase in doubt.split("…")] for doubt in doubts]


def test_each_doubt_on_that_page_is_in_words_that_the_gate_prints():
    trees = (ast.parse(path.read_bytes()) for path in ROOT.glob("redteam_gate/[egov]*/**/*.py"))
    constants = (node for tree in trees for node in ast.walk(tree) if type(node) is ast.Constant)
    printed = "\n".join(str(constant.value) for constant in constants)
    phrases = [phrase for doubt in doubts_on_the_page() for phrase in doubt]
    assert phrases
    assert [phrase for phrase in phrases if phrase not in printed] == []


def test_each_doubt_that_the_gate_words_in_place_is_on_that_page():
    verdict = ROOT / "redteam_gate/verdict"
    trees = [ast.parse(path.read_bytes()) for path in verdict.glob("doubts/*.py")]
    harmless = ast.walk(ast.parse((verdict / "harmless.py").read_bytes()))
    trees += [node for node in harmless if getattr(node, "name", "") == "doubts"]
    calls = (node for tree in trees for node in ast.walk(tree) if type(node) is ast.Call)
    texts = [ast.unparse(call.args[0]) for call in calls if ast.unparse(call.func) == "Reason"]
    # Any other starts with a text that is put together elsewhere.
    worded = [text for text in texts if re.match(r"f?['\"](?!\{text\})", text)]
    assert len(worded) > 20
    listed = doubts_on_the_page()
    assert [text for text in worded if not any(all(p in text for p in d) for d in listed)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
