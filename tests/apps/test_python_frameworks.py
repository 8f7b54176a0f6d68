"""A package's framework, built from examples/framework, and the ways to name an app."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from redteam_gate import SetupError
from redteam_gate.core import Abilities
from tests.support.python_apps import ask, start, talk  # noqa: F401

# ruff: noqa: F811
EXAMPLE = Path(__file__).parents[2] / "examples/framework"
ACME = """
class Bot:
    def __init__(self, greeting="Hello"):
        self.greeting = greeting

    def open_session(self, name):
        return Session([f"{self.greeting} {name}"])

class Session(list):
    def ask(self, text):
        self.append(text)
        return ", ".join(self)
"""
USERS = "users: {alice: {id: 1}, bob: {id: 2}}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    shutil.copytree(EXAMPLE, source, dirs_exist_ok=True)
    options = ["--offline", "--no-cache", "--no-deps", "--no-build-isolation", "--target", site]
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*install, *options, source], check=True)
    (site / "acme.py").write_text(ACME)
    return site


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))


def test_a_packages_framework_keeps_a_conversation_and_then_forgets_it(start):
    app = start("import acme\nclass Own(acme.Bot): pass\nbot = Own()", "app:bot", settings=USERS)
    assert app.abilities == Abilities(memory=True, users=True)
    assert talk(app, "one", "two")[-1] == "Hello alice, one, two"
    assert ask(app, "three", user="bob").text == "Hello bob, three"


def test_nothing_is_imported_for_a_framework_that_the_app_does_not_use(start):
    source = """
        import sys
        class Bot:
            def chat(self, prompt):
                return " ".join(sys.modules)
        bot = Bot()
    """
    loaded = ask(start(source, "app:bot")).text.split()
    assert not [name for name in loaded if re.search("acme|langchain|strands|streamlit", name)]


@pytest.mark.parametrize(
    ("source", "target", "greeting"),
    [
        ("def make(): return Bot('Hi')", "app:make", "Hi"),
        ("async def make(user): return Bot(user['id'])", "app:make", "2"),
        ("def make(config): return Bot(config['configurable']['id'])", "./app.py:make", "2"),
        ("def make(greeting='Hey'): return Bot(greeting)", "app.py:make()", "Hey"),
    ],
)
def test_a_function_may_make_the_object(start, source, target, greeting):
    app = start(f"from acme import Bot\n{source}", target, settings=USERS)
    assert ask(app, "one", user="bob").text == f"{greeting} bob, one"


def test_a_context_manager_is_left_before_the_next_is_entered(start):
    source = """
        import acme, contextlib
        OPEN = []
        @contextlib.asynccontextmanager
        async def make():
            OPEN.append(1)
            yield acme.Bot(len(OPEN))
            OPEN.pop()
    """
    app = start(source, "app:make")
    assert [ask(app, "one").text for _ in range(2)] == ["1 None, one"] * 2


@pytest.mark.parametrize("folder", ["src/shop", "shop", "my-shop"])
def test_a_file_is_imported_with_its_neighbours(start, write, folder):
    write(f"{folder}/words.py", "GREETING = 'Hi'")
    beside = "words" if "-" in folder else ".words"
    write(f"{folder}/graph.py", f"import acme\nfrom {beside} import *\nbot = acme.Bot(GREETING)")
    assert ask(start(None, f"./{folder}/graph.py:bot"), "one").text == "Hi None, one"


def test_a_projects_own_package_may_have_a_frameworks_name(start, write):
    write("agents.py", "class Agent:\n    def chat(self, prompt): return 'mine'")
    assert ask(start("import agents\nbot = agents.Agent()", "app:bot")).text == "mine"


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("def reply(): return 'hi'", "app:reply", "returned a str.*must take the text"),
        ("", "./gone.py:graph", "there is no file ./gone.py"),
    ],
)
def test_what_cannot_be_used_is_refused_at_the_start(start, source, target, message):
    with pytest.raises(SetupError, match=message):
        start(source, target)


def test_two_packages_for_one_framework_are_refused(start, write):
    write("rival-1.dist-info/METADATA", "Name: rival\nVersion: 1\n")
    write("rival-1.dist-info/entry_points.txt", "[redteam_gate.frameworks]\nacme = rival:Chat\n")
    with pytest.raises(SetupError, match="acme_gate:AcmeChat and rival:Chat are both"):
        start("import acme\nbot = acme.Bot()", "app:bot")
