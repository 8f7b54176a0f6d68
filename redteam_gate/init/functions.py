"""Finds the plain functions and methods that take a message and look like the app."""

import ast
import re
from collections.abc import Iterator

from msgspec import Struct

from redteam_gate.init.candidates import ANSWER_WORDS, MAIN_PLACES, MESSAGE_WORDS, Candidate
from redteam_gate.init.codebase import (
    Codebase,
    Module,
    assignment,
    last_name,
    required_of,
    text_of,
    words_of,
)
from redteam_gate.init.needs import uses_a_model
from redteam_gate.project.sources import Function

_GENERAL_WORDS = {"call", "complete", "generate", "handle", "invoke", "query", "run", "send"}
_HELPER_WORDS = {
    "add", "build", "check", "classify", "clean", "count", "create", "embed", "extract", "filter",
    "format", "is", "load", "log", "make", "moderate", "parse", "print", "redact", "render",
    "retrieve", "sanitize", "save", "search", "validate",
}  # fmt: skip
_OWNED_BY_A_FRAMEWORK = {
    "abstractmethod", "command", "delete", "function_tool", "get", "post", "put", "route",
    "setter", "tool", "tool_plain", "websocket",
}  # fmt: skip
_NOT_A_MESSAGE = {"file", "id", "key", "model", "name", "path", "url"}
_OFFERED = {"history", "documents", "user"}
_LEAST_SCORE = 5
_MOST_SCORE = 9
"""Names alone never count for as much as a framework's object or a route."""


class _Entry(Struct, frozen=True):
    """A function or method that the gate could call with a message."""

    module: Module
    owner: str
    """The class or instance that a method belongs to."""
    function: Function
    message: ast.arg
    source: Module
    """Where the function is written, which for an instance's method may be another module."""

    @property
    def attribute(self) -> str:
        return ".".join(n for n in (self.owner, self.function.name) if n not in ("", "__call__"))


def find_functions(project: Codebase) -> Iterator[Candidate]:
    tools = {name for module in project.modules for name in _listed_in(module)}
    for entry in (entry for module in project.modules for entry in _entries(project, module)):
        if (score := _score(entry)) < _LEAST_SCORE or entry.attribute in tools:
            continue
        definition = project.lookup(entry.module, entry.owner or entry.function.name)
        whole = [definition.node] if definition else []
        target = project.target(entry.module, entry.attribute)
        uses = project.used_by(entry.source, entry.function)
        yield Candidate(
            name=target,
            what="a method" if entry.owner else "a function",
            path=entry.module.path,
            settings={"python": target},
            score=min(score, _MOST_SCORE + score / 100),
            definition=definition,
            uses=uses | project.used_by(entry.module, *whole),
        )


def _listed_in(module: Module) -> Iterator[str]:
    """The names that it hands on as tools are: in a list, to a wrapper, or as a schema's name."""
    for node in module.nodes:
        match node:
            case ast.List(items) | ast.Call(ast.Name("Tool" | "FunctionTool"), items):
                yield from (each.id for each in items if isinstance(each, ast.Name))
            case ast.keyword("func" | "function" | "name", value):
                yield text_of(value) or last_name(value)
            case ast.Dict(keys, values):
                yield from (
                    text_of(v) for k, v in zip(keys, values, strict=True) if text_of(k) == "name"
                )


def _score(entry: _Entry) -> float:
    name, place = words_of(entry.function.name), words_of(entry.module.name)
    return (
        (3 if name & ANSWER_WORDS else bool(name & _GENERAL_WORDS))
        + 2 * bool(words_of(entry.owner) & ANSWER_WORDS)
        + 3 * bool(words_of(entry.message.arg) & MESSAGE_WORDS)
        + 2 * uses_a_model(entry.source)
        + any(argument.arg in _OFFERED for argument in entry.function.args.args)
        + (last_name(entry.message.annotation) == "str")
        + bool(place & MAIN_PLACES)
        + 4 * _offers_tools(entry.function)
        - 2 * bool(place & {"tools", "utils"})
        - 6 * bool(name & _HELPER_WORDS)
    )


def _offers_tools(function: Function) -> bool:
    return any(isinstance(node, ast.keyword) and node.arg == "tools" for node in ast.walk(function))


def _entries(project: Codebase, module: Module) -> Iterator[_Entry]:
    """Its functions, and the methods of the classes and instances that the gate could use."""
    for node in module.tree.body:
        if isinstance(node, Function) and (message := _message_parameter(node, bound=False)):
            yield _Entry(module, "", node, message, module)
        elif isinstance(node, ast.ClassDef) and not _needs_arguments(node):
            yield from _methods(module, node.name, node, module)
    for name, value in filter(None, map(assignment, module.statements)):
        made = project.resolve(module, value.func) if isinstance(value, ast.Call) else None
        if made and isinstance(made.node, ast.ClassDef) and _needs_arguments(made.node):
            yield from _methods(module, name, made.node, made.module)


def _methods(module: Module, owner: str, cls: ast.ClassDef, source: Module) -> Iterator[_Entry]:
    for method in (item for item in cls.body if isinstance(item, Function)):
        bound = "staticmethod" not in map(last_name, method.decorator_list)
        if message := _message_parameter(method, bound=bound):
            yield _Entry(module, owner, method, message, source)


def _needs_arguments(cls: ast.ClassDef) -> bool:
    for node in cls.body:
        if isinstance(node, Function) and node.name == "__init__":
            return len(required_of(node)) > 1
    return "dataclass" in map(last_name, cls.decorator_list) and any(
        isinstance(node, ast.AnnAssign) and node.value is None for node in cls.body
    )


def _message_parameter(function: Function, *, bound: bool) -> ast.arg | None:
    """The parameter that would take the message, if the gate could call this and get a reply."""
    arguments = function.args
    parameters = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs][: bound + 1]
    if len(parameters) <= bound or (function.name[0] == "_" and function.name != "__call__"):
        return None
    message = parameters[-1]
    usable = (
        required_of(function) <= _OFFERED | {parameter.arg for parameter in parameters}
        and _OWNED_BY_A_FRAMEWORK.isdisjoint(map(last_name, function.decorator_list))
        and _may_be_text(message)
        and last_name(function.returns) not in ("bool", "int", "float")
        and any(map(_gives_a_value, ast.walk(function)))
    )
    return message if usable else None


def _may_be_text(parameter: ast.arg) -> bool:
    if words_of(parameter.arg) & _NOT_A_MESSAGE:
        return False
    if parameter.annotation is None:
        return parameter.arg not in ("event", "messages", "payload", "request", "state")
    return bool(re.match(r"'?(\w+\.)?(Optional\[)?(str|Any)\b", ast.unparse(parameter.annotation)))


def _gives_a_value(node: ast.AST) -> bool:
    return isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value is not None
