"""The tutorial runs as printed, from the step after the install, and so does the README."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.partition("\n## 2.")[2], re.DOTALL)


class Reader:
    """Does what each block says. Its methods are named after the blocks' languages."""

    def __init__(self, folder):
        self.folder, self.printed, self.exit_codes = folder, "", []

    def sh(self, commands):
        script = f"set -e\n{commands}pwd"
        done = subprocess.run(
            ["sh", "-c", script], cwd=self.folder, capture_output=True, text=True, timeout=120
        )
        self.printed = done.stdout + done.stderr
        self.exit_codes.append(done.returncode)
        if done.returncode == 0:
            self.folder = Path(done.stdout.splitlines()[-1])

    def text(self, shown):
        pattern = ".*".join(map(re.escape, shown.split("…")))
        assert re.search(pattern, self.printed, re.DOTALL), self.printed

    def yaml(self, config):
        (self.folder / config.splitlines()[0].removeprefix("# ")).write_text(config)

    def diff(self, change):
        lines, path = change.splitlines(keepends=True), self.folder / "desk.py"
        before, after = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
        assert before in path.read_text()
        path.write_text(path.read_text().replace(before, after))


def test_the_tutorial_goes_from_a_red_run_to_a_green_one_and_a_workflow(tmp_path, monkeypatch):
    (tmp_path / "redteam-gate").symlink_to(ROOT)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "100")
    reader = Reader(tmp_path)

    for language, block in BLOCKS:
        getattr(reader, language)(block)

    assert reader.exit_codes == [0, 1, 0, 1, 0, 0]
    workflow = yaml.safe_load((reader.folder / ".github/workflows/redteam.yml").read_text())
    assert workflow["name"] == "Red team"
    steps = workflow["jobs"]["redteam"]["steps"]
    (gate,) = (step for step in steps if step["uses"].startswith("OWNER/redteam-gate@"))
    assert "with" not in gate


def test_the_readme_shows_what_the_demo_prints(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "100")
    readme, reader = (ROOT / "README.md").read_text(encoding="utf-8"), Reader(ROOT)
    red, green = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)
    for shown, profile in ((red, ""), (green, "--profile mended")):
        reader.sh(
            f"redteam-gate run -c examples/help-desk/redteam.yml --out {tmp_path} {profile}\n"
        )
        reader.text(shown)
    assert reader.exit_codes == [1, 0]
