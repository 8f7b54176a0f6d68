import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from uv import find_uv_bin

from redteam_gate.apps import create_app
from redteam_gate.apps.environment import prepare_environment
from redteam_gate.apps.install.cache import cache_folder
from redteam_gate.errors import SetupError, Stopped
from tests.support.packages import BACKEND, BUILD_SYSTEM, make_wheel
from tests.support.python_apps import ask, eventually, has_ended, start  # noqa: F401

# ruff: noqa: F811

APP = """
    import importlib.util, tiny
    def reply(prompt):
        return f"{tiny.VERSION} {bool(importlib.util.find_spec('devtool'))}"
"""
PROJECT = '[project]\nname = "shop"\nversion = "1"\ndependencies = ["tiny"]\n'


@pytest.fixture
def wheels(tmp_path_factory, monkeypatch):
    """The only packages that uv can find."""
    folder = tmp_path_factory.mktemp("wheels")
    for name, version in (("tiny", "1.0"), ("tiny", "1.5"), ("tiny", "2.0"), ("devtool", "1.0")):
        make_wheel(folder, name, version)
    (folder / "uv.toml").write_text(f"no-index = true\nfind-links = ['{folder}']")
    monkeypatch.setenv("UV_CONFIG_FILE", str(folder / "uv.toml"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    return folder


@pytest.mark.parametrize(
    ("file", "install"), [("pyproject.toml", "auto"), ("requirements.txt", "false")]
)
def test_nothing_is_installed_without_a_project_or_when_told_not_to(
    write, configure, file, install
):
    write(file, "[tool.ruff]\nline-length = 100")
    config = configure(f"app: {{python: 'app:reply', install: {install}}}")
    assert prepare_environment(config.app, config).python == Path(sys.executable)


def test_env_gives_way_to_the_environment_and_to_a_dotenv_file(write, configure, monkeypatch):
    write(".env", "IN_FILE=file")
    monkeypatch.setenv("EXPORTED", "shell")
    monkeypatch.setenv("GITHUB_TOKEN", "the job's")
    names = ("IN_FILE", "EXPORTED", "GITHUB_TOKEN", "UNSET")
    config = configure(f"app: {{python: 'app:reply'}}\nenv: {dict.fromkeys(names, 'env')}")
    variables = prepare_environment(config.app, config).variables
    assert [variables.get(name) for name in names] == [None, "shell", "env", "env"]


def test_an_interpreter_is_used_by_the_path_given(start, tmp_path):
    subprocess.run([find_uv_bin(), "venv", "-q", "-p", sys.executable, "env"], check=True)
    source = "import sys\ndef reply(prompt): return sys.prefix"
    assert ask(start(source, app="interpreter: env/bin/python")).text == str(tmp_path / "env")
    with pytest.raises(SetupError, match="gone/python was not found"):
        start(app="interpreter: gone/python")
    with pytest.raises(SetupError, match="could not start the gate's worker"):
        start(app=f"interpreter: {shutil.which('false')}")


def test_an_environment_is_kept_until_an_included_file_changes(wheels, start, write, configure):
    write("requirements.txt", "-r base.txt")
    write("base.txt", "tiny==1.0")
    config = configure()
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: prepare_environment(config.app, config), "ab")
    assert first == second
    (wheels / "tiny-1.0-py3-none-any.whl").unlink()
    first.python.with_name("witness").touch()
    assert ask(start(APP)).text == "1.0 False"
    assert first.python.with_name("witness").exists()
    write("base.txt", "tiny==2.0")
    assert ask(start()).text == "2.0 False"


@pytest.mark.parametrize(
    ("install", "expected"), [("tiny==1.5", "1.5 False"), ("--extra dev", "2.0 True")]
)
def test_arguments_name_the_packages_or_add_to_the_project(wheels, start, write, install, expected):
    write("pyproject.toml", PROJECT + 'optional-dependencies = {dev = ["devtool"]}')
    assert ask(start(APP, app=f"install: '{install}'")).text == expected


def test_a_folder_of_wheels_is_part_of_what_decides_an_environment(wheels, start, tmp_path):
    (tmp_path / "dist").mkdir()
    for version in ("3.0", "4.0"):
        make_wheel(tmp_path / "dist", "tiny", version)
        assert ask(start(APP, app="install: --find-links dist tiny")).text == f"{version} False"


def test_local_packages_are_never_stale_and_the_workspace_stays_clean(
    wheels, start, write, tmp_path
):
    for folder, name in ((".", "shop"), ("vendor", "words")):
        write(f"{folder}/pyproject.toml", PROJECT.replace("shop", name) + BUILD_SYSTEM)
        write(f"{folder}/backend.py", BACKEND)
        write(f"{folder}/name", name)
    write("requirements.txt", "./vendor")
    write("lib/shop.py", "import words\ndef reply(prompt):\n    return words.WORD + ' one'")
    write("vendor/lib/words.py", "WORD = 'old'")
    before = set(tmp_path.rglob("*")) | {tmp_path / "redteam.yml"}
    assert ask(start(target="shop:reply")).text == "old one"
    write("lib/shop.py", "import words\ndef reply(prompt):\n    return words.WORD + ' two'")
    write("vendor/lib/words.py", "WORD = 'new'")
    reply = ask(start(target="shop:reply"))
    assert (reply.text, reply.trace.lines) == ("new two", {"lib/shop.py": (3,)})
    assert set(tmp_path.rglob("*")) == before


def test_uv_lock_is_honoured_without_its_dev_group(wheels, start, write):
    write("pyproject.toml", PROJECT + '[dependency-groups]\ndev = ["devtool"]')
    lock = [find_uv_bin(), "lock", "-q", "--no-cache", "-p", sys.executable, "-P", "tiny==1.0"]
    subprocess.run(lock, check=True)
    assert ask(start(APP)).text == "1.0 False"


def test_a_failed_install_shows_the_cause_and_is_not_kept(wheels, start, write, monkeypatch):
    monkeypatch.setenv("REDTEAM_GATE_CACHE", str(wheels / "cache"))
    write("requirements.txt", "tiny==9")
    with pytest.raises(SetupError, match="tiny==9"):
        start(APP)
    assert not [path for path in (wheels / "cache").glob("env-*") if path.is_dir()]


def test_a_project_whose_own_build_is_broken_gets_its_dependencies(wheels, start, write):
    write("pyproject.toml", PROJECT + BUILD_SYSTEM)
    assert ask(start(APP)).text == "2.0 False"


def test_a_pin_that_needs_a_newer_python_is_installed_on_it(wheels, start, write):
    newer = f"3.{sys.version_info.minor + 1}"
    if subprocess.run([find_uv_bin(), "python", "find", newer], capture_output=True).returncode:
        pytest.skip(f"Python {newer} is not installed.")
    make_wheel(wheels, "tiny", "3.0", f"Requires-Python: >={newer}")
    write("requirements.txt", "tiny==3.0")
    source = "import sys, tiny\ndef reply(prompt): return sys.version"
    assert ask(start(source)).text.startswith(newer)


@pytest.mark.parametrize("pin", ["3.99\n", "3.9\n3.99\n", "\ufeff# For the team\r\n3.99.1\r\n"])
def test_a_project_that_needs_another_python_gets_its_pinned_one(pin, wheels, start, write):
    write("pyproject.toml", PROJECT + 'requires-python = ">=3.98"\n')
    write(".python-version", pin)
    with pytest.raises(SetupError, match=r"No interpreter found for Python 3\.99 "):
        start("def reply(prompt): return prompt")


def test_closing_the_app_ends_its_installer(wheels, write, configure):
    pid = wheels / "pid"
    write("pyproject.toml", PROJECT + BUILD_SYSTEM)
    write("backend.py", f"import os, time\nos.symlink(str(os.getpid()), '{pid}')\ntime.sleep(60)")
    config = configure()
    app = create_app(config.app, config)
    with ThreadPoolExecutor() as threads:
        starting = threads.submit(app.start)
        assert eventually(pid.is_symlink)
        app.close()
        assert isinstance(starting.exception(), Stopped)
    assert eventually(lambda: has_ended(pid.readlink()))


def test_with_an_unwritable_home_the_cache_is_a_private_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("REDTEAM_GATE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    folder = cache_folder()
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    folder.chmod(0o777)
    with pytest.raises(PermissionError):
        cache_folder()


@pytest.mark.network
def test_a_setuptools_app_may_need_another_pydantic_than_the_gate(start, write, tmp_path):
    write(
        "setup.py",
        """
        from setuptools import setup
        setup(name="shop", package_dir={"": "src"}, install_requires=["pydantic<2"])
        """,
    )
    write("src/shop/__init__.py", "import pydantic\ndef reply(prompt): return pydantic.VERSION")
    assert ask(start(target="shop:reply")).text.startswith("1.")
    assert not list(tmp_path.rglob("*.egg-info"))
