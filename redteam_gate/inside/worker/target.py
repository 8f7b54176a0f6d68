"""From what `python:` says to the thing that answers: a function, an agent or a script."""

# Importing pathlib would slow every start.
# ruff: noqa: PTH100, PTH109, PTH113, PTH119, PTH120, PTH123, PTH206
from __future__ import annotations

import ast
import inspect
import os
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..channel import Message
from ..hook.libraries import on_import
from .entry_point import EntryPoint, Unusable, look_up, parameters_of, required, resets_of
from .frameworks.app import FrameworkApp, MadeApp
from .frameworks.registry import chat_for, chat_for_script

if TYPE_CHECKING:
    from typing import TypeAlias

    from .terminal import CommandLineApp, TerminalApp

    Target: TypeAlias = "EntryPoint | FrameworkApp | TerminalApp | CommandLineApp"


def load_target(path: str, offered: list[str] | None, user: Message) -> Target:
    """`offered` is None for a `check` function, which is no app. `user` is the first user."""
    if offered is None:
        return EntryPoint(path, offered)
    on_import({"gradio.blocks": lambda blocks: _gradio().keep_from_launching(blocks)})
    on_import({"gradio.utils": lambda utils: _gradio().move_hash_seed(utils)})
    if given := re.fullmatch(r"(.+?\.py) (.+)", path):
        return _run_as_a_program(given[1], given[2], user)
    place, _, attribute = path.removesuffix("()").partition(":")
    if not attribute or (place.endswith((".json", ".jsonc")) and os.path.isfile(place)):
        chat = _chat_for_file(place)
        return FrameworkApp(chat, [], user) if chat else _run_as_a_program(place, "", user)
    if place.endswith(".py") and (os.path.isfile(place) or os.sep in place):
        place = _importable(place)
    elif _is_part_of_the_folder(place):
        place = f"{_folder_as_a_package()}.{place}"
    owners = look_up(f"{place}:{attribute}")
    found = owners[-1]
    if path.endswith("()") or _makes_the_app(found, owners[-2], user):
        return MadeApp(found, resets_of(owners[:1]), user)
    if chat := _chat_for_object(found):
        return FrameworkApp(chat, resets_of(owners[:-1]), user)
    return EntryPoint(f"{place}:{attribute}", offered)


def _makes_the_app(found: Any, owner: Any, user: Message) -> bool:
    """Whether it is a function that has no parameter for the text."""
    if not inspect.isroutine(found) or inspect.isclass(owner):
        return False
    known = {"config", "user"} if user else {"config"}
    parameters = parameters_of(found)
    return {*required(parameters), *(each.name for each in parameters[:1])} <= known


def _chat_for_object(found: Any) -> Any:
    if inspect.isroutine(found):
        # A function that takes what only the gate gives was written for the gate.
        is_for_us = {"documents", "user"} & {each.name for each in parameters_of(found)[2:]}
        uses_gradio = hasattr(sys.modules.get("gradio"), "ChatInterface")
        found = _gradio().interface_of(found) if uses_gradio and not is_for_us else None
    # A class belongs to a framework only through its metaclass, as a `@CrewBase` class does.
    return None if found is None or type(found) is type else chat_for(found)


def _chat_for_file(file: str) -> Any:
    from pathlib import Path

    script = Path(file).resolve()
    if not file.endswith(".py"):
        return import_module(".frameworks.crewai", __package__).CrewChat(script)
    module = _importable(file)
    tree = ast.parse(script.read_bytes(), file)
    packages = _imported_packages(tree)
    if _is_a_terminal_chat(tree):
        # No page can read a terminal, so the script uses Streamlit for its secrets or caches.
        packages = [name for name in packages if name != "streamlit"]
    if chat := chat_for_script(script, packages):
        return chat
    if "chainlit" in packages:
        import_module(module)
        return chat_for(import_module("chainlit.config").config.code)
    if "gradio" in packages:
        from .program import Program

        Program(str(script), module, "").run()
        return next(filter(None, map(chat_for, _gradio().launched)), None)
    return None


def _run_as_a_program(file: str, options: str, user: Message) -> Target:
    from .program import Program
    from .terminal import CommandLineApp, Screen, TerminalApp

    program, output = Program(os.path.abspath(file), _importable(file), options), sys.stdout
    screen = Screen()  # The script's logging may keep hold of it.
    try:
        agent = program.first_agent()
    except (Unusable, SystemExit, IndexError):  # Each is how a script may miss an argument.
        if not program.takes_arguments:
            raise
        return CommandLineApp(program, screen, screen.take())
    finally:
        output.write(screen.take())
    if agent is None:
        return TerminalApp(program, screen)
    sys.stdin, sys.stdout = sys.__stdin__, output
    chat, context = agent
    # The script's own context is that of one user, whom the config's `users` take the place of.
    return FrameworkApp(chat, [], user) if user else FrameworkApp(chat, [], user, context)


def _gradio() -> Any:
    return import_module(".frameworks.gradio", __package__)


def _is_a_terminal_chat(script: ast.Module) -> bool:
    calls = {ast.unparse(node.func) for node in ast.walk(script) if isinstance(node, ast.Call)}
    has_a_field = any(name.endswith((".chat_input", ".text_input", ".text_area")) for name in calls)
    return "input" in calls and not has_a_field


def _imported_packages(script: ast.Module) -> list[str]:
    names = []
    for node in ast.walk(script):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return [name.partition(".")[0] for name in names]


def _is_part_of_the_folder(module: str) -> bool:
    """Whether it imports its neighbours as a package does, as in the folder of one ADK agent."""
    return os.path.isfile(f"{module}.py") and _packages_climbed(f"{module}.py") > 0


def _packages_climbed(file: str) -> int:
    """The most dots that a relative import at the top of the file begins with."""
    with open(file, "rb") as opened:
        return max(map(len, re.findall(rb"(?m)^from (\.+)", opened.read())), default=0)


def _folder_as_a_package() -> str:
    name = re.sub(r"\W", "_", os.path.basename(os.getcwd()))
    while name in sys.modules or find_spec(name):
        name += "_"
    package = sys.modules[name] = ModuleType(name)
    package.__path__ = [os.getcwd()]
    return name


def _importable(file: str) -> str:
    """A file's module name, within its package if it has one. Its neighbours are importable too."""
    if not os.path.isfile(file):
        raise Unusable(f"there is no file {file} in the config's folder.")
    stem = os.path.abspath(file).removesuffix(".py")
    # A script that imports `src` itself with dots takes it for a package.
    is_src_a_root = _packages_climbed(file) <= os.path.relpath(stem, "src").count(os.sep)
    roots = ("src", ".") if is_src_a_root else (".",)
    for root in map(os.path.abspath, roots):
        names = os.path.relpath(stem, root).split(os.sep)
        if all(name.isidentifier() for name in names):
            sys.path.append(os.path.dirname(stem))
            return ".".join(names)
    sys.path.insert(0, os.path.dirname(stem))
    return os.path.basename(stem)
