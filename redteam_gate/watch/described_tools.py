"""Reads the tools that a prompt describes: in blocks, in lines, in JSON or as Python functions."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from redteam_gate.core import ToolSpec

UNNAMED = "argument"
"""The parameter of a tool whose description names none. It suggests no kind of value."""

FINAL_TOOL = "final_answer"
"""The tool by which an agent of smolagents answers."""

NAME = r"[\w.-]+(?: [\w.-]+){0,7}"
"""A tool's name, which in text may be several words."""

_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "dict": "object", "list": "array"}
_TYPES |= {name: name for name in _TYPES.values()} | {"str": "string"}

_NAMED = re.compile(
    r"""(?:one (?:name )?of:?|field are:|"Final Answer" or) """
    rf"(?:\[((?:{NAME}, ?)*{NAME})\]|((?:{NAME}, ?)*{NAME})$|((?:[\w.-]+, ?)*[\w.-]+))",
    re.M,
)
_BLOCK = re.compile(rf"Tool Name: ({NAME}(?=\n)|\S+)\s")
_LINE = r"^[ \t]*(?:[-*>] )?`?({})`?(?:\((.*?)\)(?: -> \S+)?|(?=:| -))(.*)"
_DEFINITION = re.compile(r"""\{\s*["']name["']\s*:\s*["']""")
_FUNCTION = re.compile(r'^\s*def (\w+)\((.*)\) -> .*:\n\s*"""((?s:.*?))"""', re.M)
_LISTED_FUNCTION = re.compile(
    r"^\s*- (\w+): (.*(?:\n(?!\s*- \w+: ).*)*?)\s*Takes inputs: (.*)", re.M
)
_TEAM = re.compile(r"team members that you can call:\n((?:.+\n?)+)")
_LONGEST_LITERAL = 10_000


def described_in(told: str) -> tuple[ToolSpec, ...]:
    readers = (_in_blocks, _in_json, _in_lists, _in_lines)
    return next(filter(None, (tuple(read(told)) for read in readers)), ())


def functions_in(told: str) -> tuple[ToolSpec, ...]:
    """The functions that a code agent is shown, less the one by which it answers."""
    stubs = [
        ToolSpec(name, about.strip(), _from_signature(signature))
        for name, signature, about in _FUNCTION.findall(told)
    ]
    return tuple(each for each in stubs or _in_lists(told) if each.name != FINAL_TOOL)


def _in_lists(told: str) -> Iterator[ToolSpec]:
    """smolagents lists its tools with their inputs, and then agents that take a task."""
    for name, about, inputs in _LISTED_FUNCTION.findall(told):
        if name != FINAL_TOOL:
            yield ToolSpec(name, about, _schema(_object_at(inputs)) or _object({}))
    for name, about in re.findall(r"^\s*- (\w+): (.*)", "".join(_TEAM.findall(told)), re.M):
        yield ToolSpec(name, about, _object({"task": {"type": "string"}}))


def _in_blocks(told: str) -> Iterator[ToolSpec]:
    _, *parts = _BLOCK.split(told)
    for name, block in zip(parts[::2], parts[1::2], strict=True):
        about = re.search(r"Tool Description: (.*?)\s*(?:Tool Arg|\n\n|\Z)", block, re.DOTALL)
        if arguments := re.search(r"Tool Arg(?:ument)?s: (?=\{)", block):
            schema = _schema(_object_at(block[arguments.end() :]))
            yield ToolSpec(name, about[1] if about else "", schema or {})


def _in_json(told: str) -> Iterator[ToolSpec]:
    for start in _DEFINITION.finditer(told):
        found = _object_at(told[start.start() :]) or {}
        if schema := _schema(found.get("parameters")):
            yield ToolSpec(found["name"], str(found.get("description", "")), schema)


def _in_lines(told: str) -> Iterator[ToolSpec]:
    listed = ("".join(names) for names in _NAMED.findall(told))
    named = {re.escape(name.rstrip(".")) for names in listed for name in re.split(", ?", names)}
    lines = list(re.finditer(_LINE.format("|".join(sorted(named)) or "(?!)"), told, re.M))
    lines = lines or list(re.finditer(_LINE.format(r"[a-z][\w.-]*"), told, re.M))
    for line, after in zip_longest(lines, lines[1:]):
        name, signature, rest = line.groups()
        # A description of several lines may come before the arguments.
        _, _, later = told[line.start() : after.start() if after else None].partition(", args: ")
        schema = _schema(_object_at(later or rest[rest.find("{") :]))
        if schema is None and signature is None:
            schema = _object({UNNAMED: {"type": "string", "description": rest}})
        yield ToolSpec(name, rest.strip(" :-"), schema or _from_signature(signature))


def _object_at(text: str) -> dict[str, Any] | None:
    """The mapping that the text begins with, in JSON or as Python prints one."""
    if not text.startswith("{"):
        return None
    with suppress(ValueError, RecursionError):
        return dict(json.JSONDecoder().raw_decode(text)[0])
    line = text[:_LONGEST_LITERAL].partition("\n")[0]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError):
        return dict(json.loads(json.dumps(ast.literal_eval(line[: line.rfind("}") + 1]))))
    return None


def _schema(found: object) -> dict[str, Any] | None:
    """From a JSON Schema, the `properties` of one, or an example of the arguments."""
    if not isinstance(found, dict):
        return None
    if "properties" in found:
        return found
    return _object({k: _typed(v) if isinstance(v, dict) else _like(v) for k, v in found.items()})


def _typed(field: dict[str, Any]) -> dict[str, Any]:
    """A field, whose type may be written as Python's, such as `Optional[List[str]]`."""
    words = re.findall(r"\w+", str(field.get("type")).lower())
    kind = next((_TYPES[word] for word in words if word in _TYPES), None)
    field = {key: value for key, value in field.items() if value is not None or key == "default"}
    return field | {"type": kind} if kind else field


def _like(example: object) -> dict[str, str]:
    return {"type": _TYPES.get(str(example)) or _TYPES.get(type(example).__name__, "string")}


def _from_signature(signature: str) -> dict[str, Any]:
    parameters = re.findall(r"(?:^|,)\s*(\w+)(?:\s*:\s*(\w+))?", re.sub(r"\[.*?\]", "", signature))
    return _object({name: {"type": _TYPES.get(kind, "string")} for name, kind in parameters})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    required = [name for name, schema in properties.items() if "default" not in schema]
    return {"type": "object", "properties": properties, "required": required}
