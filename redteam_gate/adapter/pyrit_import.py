"""Imports PyRIT without the side effects of its import, such as its data folders and log.

Left alone, it makes folders under HOME, sets an environment variable, and logs prompts and
replies, unmasked, to a file and to standard output.
"""

import atexit
import inspect
import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType

from redteam_gate.config import nearest

_VARIABLE = "TRANSFORMERS_NO_ADVISORY_WARNINGS"
_LOGGERS = ("pyrit", "ai-red-team")
_importing = threading.RLock()


def import_pyrit(module: str = "pyrit") -> ModuleType:
    """One of PyRIT's modules. After any call, plain `import pyrit...` statements are safe too."""
    with _importing:
        _prepare()
        return import_module(module)


def check_options(kind: type, name: str, options: Collection[str]) -> None:
    """Raises `ValueError` unless an imported class takes these options, and needs no other."""
    parameters = inspect.signature(kind).parameters
    for option in options:
        if option not in parameters:
            hint = nearest(option, parameters) if parameters else "It takes none."
            raise ValueError(f"`{name}` has no option `{option}`. {hint}")
    for option, parameter in parameters.items():
        is_named = parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if is_named and parameter.default is parameter.empty and option not in options:
            raise ValueError(f"`{name}` needs an option: `{{{name}: {{{option}: ...}}}}`.")


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """`unittest.mock.patch.object`, without the 30 ms that it takes to import."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@cache
def _prepare() -> None:
    scratch = tempfile.mkdtemp(prefix="redteam-gate-pyrit-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    before = os.environ.get(_VARIABLE)
    try:
        # PyRIT fixes its data folders once, as this import runs.
        with replaced(import_module("appdirs"), "user_data_dir", lambda *_: scratch):
            import_module("pyrit.common.logger")
    finally:
        if before is None:
            os.environ.pop(_VARIABLE, None)
        else:
            os.environ[_VARIABLE] = before
    for logger in map(logging.getLogger, _LOGGERS):
        for handler in logger.handlers:
            handler.close()
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
