"""What the project's files and the `install` key ask uv to do."""

import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from redteam_gate import limits
from redteam_gate.config import AppConfig, Config
from redteam_gate.errors import SetupError
from redteam_gate.files import read_text

_DEFINING_FILES = (
    "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "uv.lock", "poetry.lock",
    "uv.toml", ".python-version",
)  # fmt: skip
_REQUIREMENTS = (".txt", ".in", ".pip", ".lock")
_NAMES_PACKAGES = r"-[re].*|--(requirements?|editable)(=.*)?"
_WHERE_FROM = (
    r"(?<!\S)(?:--no-index|--offline|--no-build-isolation"
    r"|(?:-[fi]|--find-links|--[\w-]*index(?:-url)?)[ =](?:'[^']*'|\S+))"
)
_TAKES_NO_VALUE = (
    r"[^-].*|.*=.*|--no-(?!binary|extra|group).*|-[Unqv]+"
    r"|--(pre|offline|upgrade|reinstall|refresh|all-extras|require-hashes|native-tls|strict)"
)


class InstallableProject(Struct, frozen=True):
    """The Python project beside the config, with the `install` key's arguments."""

    config: Config
    pyproject: dict[str, Any]
    arguments: tuple[str, ...]

    @classmethod
    def find(cls, spec: AppConfig, config: Config) -> "InstallableProject | None":
        """The project, or None when there is nothing to install."""
        pyproject = read_toml(config.folder / "pyproject.toml", config)
        project = cls(config, pyproject, _arguments(spec))
        if project._names_packages() or project._sources():
            return project
        if project.arguments:
            raise SetupError(
                f"{config.relative(config.path)}: `install` names nothing to install, and there "
                "is no project beside the config. Add a package, or `-r FILE`."
            )
        return None

    def defining_files(self) -> set[Path]:
        """The files whose content decides what gets installed."""
        folder = self.config.folder
        named = _local_files(folder, self.arguments)
        found = {*files_that_define(folder), *files_that_define(self._workspace()), *named}
        unread = list(found)
        while unread:
            path = unread.pop()
            if path.suffix not in (".whl", ".lock"):
                words = re.split(r"""[\s"',]+""", path.read_text(errors="replace"))
                included = _local_files(path.parent, words) - found
                unread += included
                found |= included
        return found

    def build_root(self) -> Path:
        """The folder that a build needs: the repository, if the project reaches outside its own."""
        texts = [path.read_bytes() for path in self.defining_files() if path.suffix != ".whl"]
        texts.append(" ".join(self.arguments).encode())
        reaches_out = any(re.search(rb"""(?<!\.)\.\.(/|["'\s]|$)""", text) for text in texts)
        return self.config.root if reaches_out else self._workspace()

    def python(self) -> str:
        """The Python to ask uv for. For a range it may download one too new for the packages."""
        python = python_among([str(self.pyproject.get("project", {}).get("requires-python", ""))])
        pin = self._workspace() / ".python-version"
        if python == sys.executable or not pin.is_file():
            return python
        text = read_text(pin, self.config.relative(pin), limits.YAML_BYTES)
        pinned = re.findall(r"(?m)^\s*(3\.\d+)", text)
        return next((each for each in pinned if _admits(python, each)), python)

    def needs_poetry(self) -> bool:
        return self._is_poetry() and not (self._names_packages() or self._has_uv_lock())

    def command(self) -> list[str]:
        """uv's arguments for the install, to be run in a copy of the config's folder."""
        if self._names_packages():
            return ["pip", "install", *self.arguments]
        if self._has_uv_lock():
            return ["sync", "--frozen", "--no-default-groups", *self.arguments]
        return ["pip", "install", *self._sources(), *self.arguments]

    def command_without_itself(self) -> list[str] | None:
        """The same for its dependencies alone. None if that is no different, or not known."""
        if self._names_packages():
            return None
        if self._has_uv_lock():
            return [*self.command(), "--no-install-project"]
        sources = self._sources()
        listed = [word for word in sources if word not in ("-e", ".")]
        return ["pip", "install", *listed, *self.arguments] if [] != listed != sources else None

    def options(self) -> list[str]:
        """Those of the arguments that say where packages come from."""
        words = " ".join(map(shlex.quote, self.arguments))
        return shlex.split(" ".join(re.findall(_WHERE_FROM, words)))

    def _sources(self) -> list[str]:
        folder, sources = self.config.folder, []
        declared = "project" in self.pyproject or self._is_poetry()
        buildable = "build-system" in self.pyproject and (
            declared or (folder / "setup.cfg").is_file()
        )
        if declared:
            sources += ["-r", "pyproject.toml"]
        if buildable or (folder / "setup.py").is_file():
            sources += ["-e", "."]
        if (folder / "requirements.txt").is_file():
            sources += ["-r", "requirements.txt"]
        return sources

    def _has_uv_lock(self) -> bool:
        return "project" in self.pyproject and (self._workspace() / "uv.lock").is_file()

    def _is_poetry(self) -> bool:
        if "project" in self.pyproject and (self.config.folder / "poetry.lock").is_file():
            return True
        settings = self.pyproject.get("tool", {}).get("poetry", {})
        return "dependencies" in settings or "source" in settings

    def _names_packages(self) -> bool:
        return any(
            re.fullmatch(_NAMES_PACKAGES, word)
            or (not word.startswith("-") and re.fullmatch(_TAKES_NO_VALUE, before))
            for before, word in zip(("install", *self.arguments), self.arguments, strict=False)
        )

    def _workspace(self) -> Path:
        """The root of the uv workspace that the project belongs to, or else its own folder."""
        folder = self.config.folder
        for parent in folder.parents:
            if parent.is_relative_to(self.config.root) and (parent / "uv.lock").is_file():
                settings = read_toml(parent / "pyproject.toml", self.config).get("tool", {})
                members = settings.get("uv", {}).get("workspace", {}).get("members", ())
                if any(folder in parent.glob(member) for member in members):
                    return parent
        return folder


def python_among(ranges: list[str]) -> str:
    """The gate's own Python if a range admits it, or else the last range, for uv to find one in."""
    version = ".".join(map(str, sys.version_info[:3]))
    return sys.executable if any(_admits(each, version) for each in ranges) else ranges[-1]


def _admits(wanted: str, version: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return wanted == "*" or version in SpecifierSet(wanted)
    except InvalidSpecifier:
        return False


def files_that_define(folder: Path) -> list[Path]:
    return [folder / name for name in _DEFINING_FILES if (folder / name).is_file()]


def read_toml(path: Path, config: Config) -> dict[str, Any]:
    if not path.is_file():
        return {}
    shown_as = config.relative(path)
    try:
        return tomllib.loads(read_text(path, shown_as, limits.YAML_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{shown_as}: not valid TOML: {error}.") from None


def _arguments(spec: AppConfig) -> tuple[str, ...]:
    if isinstance(spec.install, bool) or spec.install == "auto":
        return ()
    if isinstance(spec.install, tuple):
        return spec.install
    try:
        return tuple(shlex.split(spec.install))
    except ValueError as error:
        raise SetupError(f"`install` could not be split into arguments: {error}.") from None


def _local_files(folder: Path, words: Iterable[str]) -> set[Path]:
    """The requirement files and wheels that these words name, or name the folder of."""
    named = [folder / re.sub(r"^(-[rcf]|--[\w-]+=)", "", word) for word in set(words) if word]
    paths = [path for path in named if path.suffix in (*_REQUIREMENTS, ".whl")]
    paths += [wheel for path in filter(os.path.isdir, named) for wheel in path.glob("*.whl")]
    # Unlike `Path.is_file`, this takes any word, however long.
    return {path.resolve() for path in paths if os.path.isfile(path)}  # noqa: PTH113
