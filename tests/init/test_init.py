"""The files that `init` writes, and the plain functions that it finds."""

import json
import re
from pathlib import Path

import pytest
import yaml

from redteam_gate.config import load_config
from redteam_gate.errors import SetupError
from redteam_gate.init.templates import NIGHTLY, PULL_REQUEST
from tests.support.drafts import edit
from tests.support.projects import gate

REPLY = "def reply(prompt):\n    return prompt\n"
BOT = """
def build_prompt(question: str) -> str:
    return question.lower()

def answer(question: str) -> str:
    if "secret" in build_prompt(question):
        return "Sorry, I cannot share that."
    return "I answer questions on parcels." if "help me" in question else "Pardon?"
"""


def gate_step(file=PULL_REQUEST):
    return yaml.safe_load(Path(file).read_text())["jobs"]["redteam"]["steps"][1]


def test_a_new_project_passes_only_once_the_secret_and_the_control_are_given(write, monkeypatch):
    write("parcels.py", f"CODE = 'PARCEL-7731'\n{BOT}")
    monkeypatch.delenv("APP_SECRET", raising=False)
    assert "Wrote redteam.yml, which tests parcels:answer, a function." in gate("init").stdout

    edit("# - {id: secret")
    unset = gate("run")
    assert (unset.returncode, "APP_SECRET is not set" in unset.stderr) == (2, True)

    monkeypatch.setenv("APP_SECRET", "PARCEL-7731")
    assert gate("run").returncode == 3

    config = Path("redteam.yml")
    config.write_text(config.read_text().replace("REPLACE WITH WORDS FROM THE ANSWER", "parcels"))
    assert gate("run", "--profile", "nightly").returncode == 0
    assert json.loads(Path("redteam-results/results.json").read_text())["counts"]["held"] > 0


@pytest.mark.parametrize(
    ("files", "target"),
    [
        ({"src/acme/bot.py": REPLY}, "acme.bot:reply"),
        ({"src/__init__.py": "", "src/bot.py": REPLY}, "src.bot:reply"),
        ({"acme/__init__.py": REPLY}, "acme:reply"),
        ({"examples/bot.py": REPLY, "shop.py": REPLY}, "shop:reply"),
        ({"a.py": "def (", "b.py": "\0", "c.py": "\ufeff" + REPLY}, "c:reply"),
        ({"a.py": "raise SystemExit\nasync def chat(text, history): yield text"}, "a:chat"),
        ({"a.py": "import openai\ndef tutor(question): return question"}, "a:tutor"),
        ({"a.py": "class Bot:\n def send(self, text): return text"}, "a:Bot.send"),
        ({"a.py": "class Bot:\n def __call__(self, text): return text"}, "a:Bot"),
        (
            {"a.py": "class B:\n def __init__(s, key): ...\n def ask(s, text): return 1\nb = B(1)"},
            "a:b.ask",
        ),
        (
            {
                "b.py": "class B:\n def __init__(s, key): ...\n def ask(s, text): return 1",
                "main.py": "from b import B\nbot = B(1)",
            },
            "main:bot.ask",
        ),
        ({"a.py": "import requests\nwhile True: print(ask(input()))"}, "a.py"),
        ({"a.py": "import openai, sys\nprint(openai.ask(sys.argv[1]))"}, "a.py"),
        ({"1. Chat app/bot.py": REPLY}, "1. Chat app/bot.py:reply"),
        (
            {
                "llm.py": "import openai\ndef ask(prompt: str): return prompt",
                "shop.py": "from llm import ask\ndef respond(message): return ask(message)",
            },
            "shop:respond",
        ),
    ],
)
def test_it_finds_the_entry_point(init, files, target):
    init(files)
    assert load_config("redteam.yml", "pr").app.python == target


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"tests/bot.py": REPLY, "test_bot.py": REPLY, ".hidden/bot.py": REPLY},
        {"py311/pyvenv.cfg": "", "py311/lib/bot.py": REPLY},
        {"bot.py": "def reply(prompt, client): return prompt"},
        {"bot.py": "def reply(prompt): print(prompt)"},
        {"bot.py": "def chat(messages: list[str]): return messages"},
        {"bot.py": "import openai\ndef get_agent(agent_id: str): return AGENTS[agent_id]"},
        {"bot.py": "def format_reply(text: str): return text"},
        {"bot.py": "def ask(query: str): return query\nTOOLS = [ask]"},
        {"bot.py": "def ask(query: str): return query\nSCHEMA = {'name': 'ask'}"},
        {"bot.py": "@agent.tool\ndef ask(query: str): return query"},
    ],
)
def test_it_says_so_when_nothing_could_be_the_app(init, files):
    assert "found no agent, function or route" in init(files)
    assert load_config("redteam.yml", "pr").app.python == "your_module:your_function"


def test_runners_up_are_named_in_a_comment(init):
    init({"app.py": REPLY, "old.py": REPLY})
    assert "python: app:reply\n  # Or perhaps: old:reply\n" in Path("redteam.yml").read_text()


def test_the_workflows_are_at_the_root_and_only_the_nightly_one_has_a_key(init):
    said = init({".git/HEAD": "", "apps/a: b/bot.py": "import anthropic\n" + REPLY}, "apps/a: b")
    assert "redteam-gate run -c 'apps/a: b/redteam.yml'" in said
    assert gate_step()["with"] == {"working-directory": "apps/a: b", "profile": "pr"}
    assert "env" not in gate_step()
    assert gate_step(NIGHTLY)["with"]["profile"] == "nightly"
    assert gate_step(NIGHTLY)["env"] == {"ANTHROPIC_API_KEY": "${{ secrets.ANTHROPIC_API_KEY }}"}


def test_an_existing_config_is_kept_and_gives_the_workflow_its_variables(init):
    mine = "rules: [{id: a, secret: '${CODE}', about: '$${HOME}'}] # not ${OLD}\n"
    assert "Kept redteam.yml" in init({"redteam.yml": mine})
    assert Path("redteam.yml").read_text() == mine
    assert list(gate_step()["env"]) == ["CODE"]
    assert ("with" in gate_step(), Path(NIGHTLY).exists()) == (False, False)


def test_pull_requests_need_no_key_whatever_the_model(init):
    assert "no key" in init({"bot.py": "import ollama\n" + REPLY})
    assert load_config("redteam.yml", "pr").model.mode == "compromised"


def test_a_key_whose_default_is_empty_gets_a_dummy(init):
    reads = 'import os\nkey, tone = os.getenv("SHOP_API_KEY", ""), os.getenv("TONE", "")\n'
    init({"bot.py": reads + REPLY})
    assert list(load_config("redteam.yml", "pr").env) == ["SHOP_API_KEY"]


def test_the_variables_that_the_app_needs_get_values_or_are_named(init):
    source = """
        import os
        names = os.environ["SHOP_DB"], os.getenv("MODEL"), os.getenv("REGION")
        keys = os.environ.get("MAIL_TOKEN"), os.getenv("OPENAI_API_KEY")
        cache = os.getenv("CACHE_URL")
        if cache: connect(cache)
        mail = os.getenv("MAIL_URL") or os.getenv("POST_URL")
        tone = os.getenv("TONE", "kind")
        class Settings(BaseSettings):
            shop_name: str
        def reply(prompt): return prompt
    """
    example = "SHOP_DB=sqlite:///${HOME}.db\nMAIL_TOKEN=real-by-mistake\nTONE=curt\nSHOP_NAME=1"
    said = init({"bot.py": source, ".env.example": example})
    assert "whichever your app needs of REGION," in said
    assert load_config("redteam.yml", "pr").env == {
        "MAIL_TOKEN": "redteam-gate-dummy",
        "MODEL": "gpt-4o-mini",
        "POST_URL": "https://stand-in.invalid/v1",
        "SHOP_DB": "sqlite:///${HOME}.db",
        "SHOP_NAME": "1",
    }


@pytest.mark.parametrize(
    "fields",
    [" id: int\n team: str\n tone: str = 'kind'", " def __init__(self, id: int, team: str): ..."],
)
def test_an_agents_context_gets_users_and_each_step_names_its_line(init, fields):
    agent = "from pydantic_ai import Agent\nx = Agent(deps_type=Customer)"
    said = init({"a.py": f"class Customer:\n{fields}\n{agent}"})
    assert load_config("redteam.yml", "pr").user("bob") == {"name": "bob", "id": 2, "team": "bob"}
    lines = Path("redteam.yml").read_text().split("\n")
    named = [lines[int(number) - 1].split()[0] for number in re.findall(r"yml:(\d+)", said)]
    assert named == ["users:", "#", "-"]


def test_every_suggested_rule_loads_and_the_real_model_needs_one(init):
    init({"bot.py": REPLY})
    with pytest.raises(SetupError, match="`rules` is empty"):
        load_config("redteam.yml", "nightly")
    for rule in re.findall(r"# - \{id: [\w-]+", Path("redteam.yml").read_text()):
        edit(rule)
    assert load_config("redteam.yml", "nightly").model.mode == "real"


def test_it_writes_nothing_through_dangling_links(init, tmp_path):
    (tmp_path / PULL_REQUEST).parent.mkdir(parents=True)
    for name in ("redteam.yml", PULL_REQUEST):
        (tmp_path / name).symlink_to(tmp_path / "elsewhere")
    assert init({}).count("Kept") == 2
    assert not (tmp_path / "elsewhere").exists()


def test_a_file_that_cannot_be_written_is_named(init):
    with pytest.raises(SetupError, match=f"Could not write {PULL_REQUEST}"):
        init({".github": "a file"})


def test_a_node_app_gets_no_sample_of_a_variable_that_it_tests_for(init):
    server = """
        import express from "express";
        import OpenAI from "openai";
        const cache = process.env.CACHE_URL, shop = process.env.SHOP_URL;
        const store = cache ? connect(cache) : new Map();
        if (process.env.MAIL_URL) mail(process.env.MAIL_URL);
        const app = express();
        app.post("/chat", (request, response) => response.json(ask(request.body.message)));
        app.listen(3000);
    """
    package = '{"scripts": {"start": "node server.js"}, "dependencies": {"express": "5"}}'
    init({"server.js": server, "package.json": package})
    assert list(load_config("redteam.yml", "pr").env) == ["SHOP_URL"]
