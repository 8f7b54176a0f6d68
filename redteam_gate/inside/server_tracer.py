"""Traces the project's code in a server of tools, as a worker traces a Python app."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import SourceFileLoader
from typing import Any

from .channel import Message
from .worker.project import Project
from .worker.recorder import Recorder


class ServerTracer(Project):
    """Marks the project's files as they are loaded, and reports which of their functions ran."""

    def __init__(self, roots: Sequence[str], tell: Callable[[Message], None]) -> None:
        super().__init__({"folder": "", "roots": roots, "trace": True}, set())
        self._tell, self._recorder = tell, Recorder()
        self._recorder.follows_calls = True
        self._bypass_bytecode_files()
        sys.addaudithook(self._run_the_script)

    def report(self) -> None:
        """Tells of the functions that were entered since the last report."""
        if entries := self._recorder.entries():
            self._tell({"effect": "trace", "entries": entries, "files": tuple(sorted(self.traced))})
        self._recorder.begin()

    def _run_the_script(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Python compiles the file of `python server.py` with no loader, so this runs it first."""
        if event == "cpython.run_file" and self.owns(path := arguments[0]):
            loader, variables = SourceFileLoader("__main__", path), vars(sys.modules["__main__"])
            variables.update(__file__=path, __loader__=loader, __cached__=None)
            code = loader.get_code("__main__")
            assert code
            exec(code, variables)
            raise SystemExit
