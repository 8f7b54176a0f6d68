import sys
from pathlib import Path

from redteam_gate.watch import Watcher
from tests.support.served import APPS


def test_a_server_keeps_its_packages_bytecode_and_leaves_none_in_the_project(start, write):
    write("venv/site-packages/framework.py", "")
    write("tools.py", "")
    write("server.py", "import framework, tools\n" + (APPS / "plain.py").read_text())

    start(f"PYTHONPATH=venv/site-packages {sys.executable} server.py", Watcher())

    assert [path.name.partition(".")[0] for path in Path().rglob("*.pyc")] == ["framework"]
