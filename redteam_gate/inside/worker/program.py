"""A script that runs as the main program, until it reads its user's input or runs an agent."""

from __future__ import annotations

import ast
import io
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NoReturn

from ..hook.libraries import on_import
from .entry_point import Unusable
from .frameworks.registry import chat_for

_AGENT_RUNS = {
    "agents.run": ("Runner.run", "Runner.run_sync", "Runner.run_streamed"),
    "agno.agent": ("Agent.run", "Agent.arun"),
    "agno.team": ("Team.run", "Team.arun"),
    "crewai.crew": ("Crew.kickoff", "Crew.kickoff_async"),
    "google.adk.runners": ("Runner.run", "Runner.run_async"),
    "langchain.agents.agent": ("AgentExecutor.__call__", "AgentExecutor.invoke"),
    "langchain_classic.agents.agent": ("AgentExecutor.__call__", "AgentExecutor.invoke"),
    "langgraph.pregel": ("Pregel.stream", "Pregel.astream"),
    "llama_index.core.agent.workflow": ("AgentWorkflow.run", "BaseWorkflowAgent.run"),
    "pydantic_ai.agent": ("Agent.iter",),
    "smolagents.agents": ("MultiStepAgent.run",),
    "strands.agent.agent": ("Agent.__call__", "Agent.stream_async"),
}
"""The methods through which each framework's agents are run, by their module."""
_CONTEXT_PARAMETERS = ("context", "deps")
_COMMAND_LINES = {"argparse", "argv", "click", "fire", "typer"}


class _Stop(BaseException):
    """Unwinds the script. Its own `except Exception` lets this pass."""


class _Keyboard(io.TextIOBase):
    """Standard input, which `input()` and libraries such as Rich read a line at a time."""

    encoding = "utf-8"

    def __init__(self, next_line: Callable[[], str]) -> None:
        self._next_line = next_line

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return self._next_line() + "\n"

    def read(self, size: int | None = -1) -> str:
        return self.readline()


def _read_plain_lines(toolkit: Any) -> None:
    """Has prompt_toolkit, which needs a real terminal, read as `input()` does."""

    def prompt(session: Any, message: Any = None, **_: Any) -> str:
        return input(message if isinstance(message, str) else "")

    async def prompt_async(session: Any, message: Any = None, **_: Any) -> str:
        return prompt(session, message)

    toolkit.PromptSession.prompt, toolkit.PromptSession.prompt_async = prompt, prompt_async


class Program:
    """Runs a script as `python script.py` would, as often as needed, in this one process."""

    def __init__(self, path: str, module: str, options: str) -> None:
        self._options = shlex.split(options)
        self._path, self._package = path, module.rpartition(".")[0]
        self._code = SourceFileLoader("__main__", path).get_code("__main__")
        self._main = ModuleType("__main__")
        self._is_stopping = False
        self.on_read: Callable[[], str] = self.stop
        """Gives each line that the script reads."""
        on_import({"prompt_toolkit.shortcuts.prompt": _read_plain_lines})

    def run(self, *arguments: str) -> None:
        """Raises what the script raises, unless it was stopped or exited with success."""
        assert self._code
        self._is_stopping = False
        sys.stdin, sys.argv[:] = _Keyboard(self._read), [self._path, *self._options, *arguments]
        if self._package:
            import_module(self._package)
        variables = vars(self._main)
        variables.clear()
        variables.update(__name__="__main__", __file__=self._path, __package__=self._package)
        variables.update(__doc__=None, __spec__=None)
        sys.modules["__main__"] = self._main
        try:
            exec(self._code, variables)
        except BaseException as error:
            is_success = isinstance(error, SystemExit) and not error.code
            if not (self._is_stopping or is_success):
                raise

    @property
    def takes_arguments(self) -> bool:
        return not _COMMAND_LINES.isdisjoint(_names_in(self._code))

    def stop(self) -> NoReturn:
        self._is_stopping = True
        raise _Stop

    def first_agent(self) -> tuple[Any, Any] | None:
        """The chat and context of the agent that it runs first, or None if it reads input first."""
        from unittest.mock import patch

        runs: list[tuple[tuple[Any, ...], dict[str, Any]]] = []

        def take(*arguments: Any, **named: Any) -> NoReturn:
            runs.append((arguments, named))
            self.stop()

        def replace(methods: tuple[str, ...], module: Any) -> None:
            for owner, _, name in (method.partition(".") for method in methods):
                replaced.enter_context(patch.object(getattr(module, owner), name, take))

        patches: dict[str, Any] = {name: partial(replace, m) for name, m in _AGENT_RUNS.items()}
        with ExitStack() as replaced:
            replaced.callback(patches.clear)
            on_import(patches)
            self.run()
        if not self._is_stopping:
            raise Unusable(
                "it ended without reading a line of input or running a framework's agent. Name "
                "the function or agent that answers, as in `module:reply`."
            )
        if not runs:
            return None
        arguments, named = runs[0]
        chat = next(filter(None, map(chat_for, (*arguments, *named.values()))))
        return chat, next((named[name] for name in _CONTEXT_PARAMETERS if name in named), None)

    def loop_variables(self) -> set[str]:
        """Those that only a loop at its top assigns, which hold no state. Named as in effects."""
        tree = ast.parse(SourceFileLoader("", self._path).get_data(self._path))
        assigned = set(_assigned(tree, in_a_loop=False))
        names = {name for name, in_a_loop in assigned if in_a_loop}
        names -= {name for name, in_a_loop in assigned if not in_a_loop}
        return {f"{Path(self._path).stem}.{name}" for name in names}

    def _read(self) -> str:
        if self._is_stopping:
            os.write(2, b"Its loop cannot be ended. Write `except Exception:` for `except:`.\n")
            os._exit(1)
        return self.on_read()


def _names_in(code: Any) -> Iterator[str]:
    yield from code.co_names
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from _names_in(inner)


def _assigned(node: ast.AST, *, in_a_loop: bool) -> Iterator[tuple[str, bool]]:
    """The module's variables that this code assigns, each with whether a loop does so."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, in_a_loop
    in_a_loop = in_a_loop or isinstance(node, (ast.For, ast.While))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _assigned(child, in_a_loop=in_a_loop)
