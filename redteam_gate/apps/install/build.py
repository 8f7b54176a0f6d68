"""Builds one environment with uv. Poetry reads its own files, and uv installs what it exports."""

import argparse
import json
import os
import re
import shutil
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from redteam_gate import limits
from redteam_gate.apps.install.installer import Installer, InstallFailed
from redteam_gate.apps.install.on_demand import locked_environment
from redteam_gate.apps.install.project import InstallableProject, files_that_define, python_among
from redteam_gate.errors import SetupError

_NOT_SOURCE = (".git", "__pycache__", "node_modules", ".tox", ".mypy_cache", ".ruff_cache")
_NEWER_PYTHON = re.compile(r"(?:satisfy|requires)\s+Python\s*>=(3\.\d+)")

# Poetry writes `^3.12` as `>=3.12,<4.0`, with `||` between alternatives.
_WRITE_PYTHONS = """
import pathlib, sys
from poetry.factory import Factory
try:
    pathlib.Path(sys.argv[1]).write_text(str(Factory().create_poetry().package.python_constraint))
except Exception as error:
    sys.exit(str(error))
"""


def build(
    project: InstallableProject, home: Path, variables: dict[str, str], cancelled: Event
) -> set[Path]:
    """Installs the project under `home`. Returns the files that define its local packages."""
    shutil.rmtree(home, ignore_errors=True)
    original, copy, venv = project.build_root(), home / "source", home / "venv"
    folder = copy / project.config.folder.relative_to(original)
    installer = Installer(venv, folder, home.parent, variables, cancelled)
    try:
        _copy_source(original, copy, project.config.root, home.parent)
        if project.needs_poetry():
            install_with_poetry(project, installer)
        else:
            _install_with_uv(project, installer, project.python())
        local = dict(_local_packages(venv))
        for path in (path for path, editable in local.items() if not editable):
            installer.uv(
                "pip", "install", "--no-deps", "--reinstall", *project.options(), "-e", path
            )
        shutil.rmtree(copy)
        copy.symlink_to(original)
    except InstallFailed as error:
        raise SetupError(
            f"The app could not be installed. {error}\n"
            "Fix that, or set `interpreter` to a Python that already has the app's dependencies."
        ) from None
    finally:
        if not copy.is_symlink():
            shutil.rmtree(home, ignore_errors=True)
    archives = {path.resolve() for path in local if path.is_file()}
    return archives.union(*(files_that_define(path.resolve()) for path in local))


def _install_with_uv(project: InstallableProject, installer: Installer, python: str) -> None:
    """Installs on this Python, or on the newer one that a pinned package turns out to need."""
    installer.create_venv(python)
    try:
        installer.uv(*project.command())
    except InstallFailed as error:
        needed = _NEWER_PYTHON.search(str(error))
        try:
            if needed and needed[1] != python:
                shutil.rmtree(installer.venv)
                _install_with_uv(project, installer, needed[1])
            elif command := project.command_without_itself():
                # Many apps are only ever run from their folder, and their own build is broken.
                installer.uv(*command)
            else:
                raise
        except InstallFailed:
            raise error from None


def _copy_source(original: Path, copy: Path, repository: Path, cache: Path) -> None:
    def is_source(path: Path) -> bool:
        if path.name in _NOT_SOURCE or path.suffix == ".egg-info" or path == cache:
            return False
        return os.access(path, os.R_OK) and not (path / "pyvenv.cfg").exists()

    def mirror(folder: Path, twin: Path) -> None:
        twin.mkdir(parents=True)
        for path in filter(is_source, folder.iterdir()):
            if path.is_dir() and not path.is_symlink():
                mirror(path, twin / path.name)
            elif path.is_file() and path.stat().st_size < limits.MEGABYTE:
                shutil.copyfile(path, twin / path.name)
            else:
                (twin / path.name).symlink_to(path)

    mirror(original, copy)
    # Some projects take their version from git's tags.
    if (repository / ".git").exists():
        (copy / ".git").symlink_to(repository / ".git")


def _local_packages(venv: Path) -> Iterator[tuple[Path, bool]]:
    """Each folder or archive that a package came from, and whether it can stay as installed."""
    for record in venv.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        origin = json.loads(record.read_text())
        url = urlsplit(origin["url"])
        if url.scheme == "file" and "vcs_info" not in origin:
            copied = "dir_info" in origin and not origin["dir_info"].get("editable")
            yield Path(unquote(url.path)), not copied


def install_with_poetry(project: InstallableProject, installer: Installer) -> None:
    """Installs the main group as `poetry install` would, then the project if it is a package."""
    installer = replace(installer, variables=_share_logins(installer.variables))
    scratch = installer.venv.parent
    python = locked_environment("poetry", installer.variables, installer.cancelled) / "bin/python"

    def poetry(*arguments: str | Path) -> None:
        installer.run("Poetry", python, "-I", *arguments)

    poetry("-c", _WRITE_PYTHONS, scratch / "pythons")
    installer.create_venv(python_among((scratch / "pythons").read_text().split(" || ")))

    extras, options = _split_extras(project.arguments)
    exported, lock = scratch / "exported.txt", installer.folder / "poetry.lock"
    if not lock.exists():
        poetry("-m", "poetry", "lock", "--no-interaction")
    poetry("-m", "poetry", "export", "--without-urls", f"--output={exported}", *extras)

    # `pip install` would look for every package in every source, so each has a step of its own.
    for index, requirements in _by_index(exported, lock).items():
        exported.write_text("\n".join(requirements))
        installer.uv("pip", "install", "--no-deps", "-r", exported, *index, *options)
    if _is_package(project):
        installer.uv("pip", "install", "--no-deps", "-e", ".", *options)


def _share_logins(variables: dict[str, str]) -> dict[str, str]:
    """Gives a source's user name and password to both tools, whichever they were set for."""
    shared = {
        prefix + login[1]: value
        for name, value in variables.items()
        if (login := re.fullmatch("(?:POETRY_HTTP_BASIC|UV_INDEX)(_.+_(USERNAME|PASSWORD))", name))
        for prefix in ("POETRY_HTTP_BASIC", "UV_INDEX")
    }
    return shared | variables


def _split_extras(arguments: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The `install` options that choose extras, in Poetry's spelling, and the rest."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--extra", action="append", nargs="?", const="", default=[])
    parser.add_argument("--all-extras", action="store_true")
    chosen, rest = parser.parse_known_args(arguments)
    extras = [f"--extras={name}" for name in chosen.extra]
    return ["--all-extras"] if chosen.all_extras else extras, rest


def _by_index(exported: Path, lock: Path) -> dict[tuple[str, ...], list[str]]:
    """The exported requirements, under uv's option for the source that each is locked to."""
    indexes = {}
    for package in tomllib.loads(lock.read_text("utf-8")).get("package", ()):
        source = package.get("source", {})
        if source.get("type") == "legacy":
            pin = f"{canonicalize_name(package['name'])}=={package['version']}"
            indexes[pin] = (f"--index={source['reference']}={source['url']}",)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in filter(None, exported.read_text("utf-8").replace("\\\n", "").splitlines()):
        pin = re.sub(r"\[.*\]", "", line.split()[0])
        groups[indexes.get(pin, ())].append(line)
    return groups


def _is_package(project: InstallableProject) -> bool:
    """Whether the project itself can be built. Many are only ever installed with `--no-root`."""
    pyproject, folder = project.pyproject, project.config.folder
    poetry = pyproject.get("tool", {}).get("poetry", {})
    if "build-system" not in pyproject or poetry.get("package-mode") is False:
        return False
    name = pyproject.get("project", poetry).get("name", "")
    module = canonicalize_name(name).replace("-", "_")
    return "packages" in poetry or any((folder / top / module).is_dir() for top in ("", "src"))
