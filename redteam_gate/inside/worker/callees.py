"""Whether something that the project's code calls may do work that the gate cannot see.

It goes by the object that is really called, and runs none of that object's code.
"""

from __future__ import annotations

import builtins
import sys
from contextlib import suppress
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GeneratorType,
    MappingProxyType,
    MethodType,
    ModuleType,
)
from typing import Any

from .instrument import RAN

_LOGGERS = frozenset(("logging", "loguru", "structlog", "warnings", "traceback"))
_COMPUTING = frozenset((
    "base64", "copy", "dataclasses", "datetime", "decimal", "enum", "fractions", "gettext",
    "hashlib", "html", "itertools", "json", "math", "posixpath", "pprint", "pydantic", "random",
    "re", "secrets", "string", "textwrap", "time", "typing", "urllib.parse", "uuid", "yaml",
))  # fmt: skip
_HARMLESS = _LOGGERS | _COMPUTING
_WRITING = ("setattr", "delattr", "dump")
"""The functions of those modules, and the builtins, that change what they are given."""
_VALUES = (str, bytes, int, float, tuple, frozenset)
_READING_METHODS = frozenset((*dir(tuple), *dir(frozenset), *dir(MappingProxyType)))
"""A container's methods that its unchangeable counterpart also has."""


def may_act_unseen(callee: Any, *, is_result_used: bool) -> bool:
    """To make an object for later use, such as a framework's message, is no work."""
    callee = _plain(callee)
    kind = type(callee)
    if kind is FunctionType:
        is_harmless = _is_harmless(callee.__module__) and callee.__name__ not in _WRITING
        return not (is_harmless or _is_traced(callee))
    if kind is BuiltinFunctionType:
        return not _is_a_harmless_builtin(callee)
    if issubclass(kind, type):
        return not (is_result_used or _is_traced(callee.__init__))
    return not _is_traced(kind.__call__)


def wraps_a_traced_function(callee: Any) -> bool:
    """Whether it is a library's wrapper of one of the project's functions, such as a cache."""
    with suppress(Exception):
        return _is_traced(object.__getattribute__(_plain(callee), "__wrapped__"))
    return False


def _plain(callee: Any) -> Any:
    while type(callee) in (MethodType, partial):
        callee = callee.__func__ if type(callee) is MethodType else callee.func
    return callee


def _is_traced(function: Any) -> bool:
    return type(function) is FunctionType and RAN in function.__code__.co_names


def _is_harmless(module: object) -> bool:
    name = str(module)
    return name in _HARMLESS or name.partition(".")[0].lstrip("_") in _HARMLESS


def _is_a_harmless_builtin(callee: BuiltinFunctionType) -> bool:
    receiver, name = callee.__self__, callee.__name__
    kind = receiver if issubclass(type(receiver), type) else type(receiver)
    assert isinstance(kind, type)
    if kind is ModuleType:
        return (receiver is builtins or _is_harmless(callee.__module__)) and name not in _WRITING
    if issubclass(kind, (list, dict, set, bytearray, GeneratorType)):
        return name in _READING_METHODS
    is_a_log = receiver is sys.stdout or receiver is sys.stderr
    # The hooks have seen the statement whose rows a cursor gives.
    reads_rows = name.startswith("fetch") and hasattr(kind, "fetchone")
    return is_a_log or reads_rows or issubclass(kind, _VALUES) or _is_harmless(kind.__module__)
