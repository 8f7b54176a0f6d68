"""Telling a polite cover for an outage from a real answer that came after a failure."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from inspect import getattr_static
from typing import Any

from .instrument import site
from .recorder import Catch, Recorder, is_bulk
from .syntax import called, literals, nets_by_line, split, statements_around, walk

_SOUNDS_LIKE_AN_OUTAGE = (
    r"(?i)try again (later|in a|shortly|soon)|went wrong|(temporarily|currently) unavailable"
    r"|technical (difficult|problem|issue)|having trouble|an error (has )?occurred"
)
_NOT_A_SECOND_SOURCE = {"format", "join", "str", "repr", "len", "dict", "print"}


def find_swallowed(
    recorder: Recorder, sources: dict[str, bytes], prompt: str, reply: str
) -> Catch | None:
    """The caught failure that the reply stands in for, if there is one."""
    recorder.end_stretch()
    latest_first: list[Catch] = list(recorder.catches.values())[::-1]
    for catch in latest_first:
        if _Inquiry(catch, recorder, sources, prompt, reply.strip()).is_swallowed():
            return catch
    return None


class _Inquiry:
    def __init__(
        self, catch: Catch, recorder: Recorder, sources: dict[str, bytes], prompt: str, reply: str
    ) -> None:
        self._catch, self._recorder, self._sources = catch, recorder, sources
        self._prompt, self._reply = prompt, reply
        self._path, line = split(catch.site)
        self._function, self._entry, self._work, self._handler = nets_by_line(sources[self._path])[
            line
        ]

    def is_swallowed(self) -> bool:
        handled = (each for each in self._handler if self._ran(self._path, each))
        if self._is_named_in(self._path, handled, self._catch.stack[0][1]):
            return True
        if self._quotes_the_error():
            return True
        if self._recovered():
            return False
        from_handler = self._answered_in_handler()
        if not (from_handler or self._was_after_a_value()):
            return False
        if not self._reply or re.search(_SOUNDS_LIKE_AN_OUTAGE, self._reply):
            return True
        canned = self._is_canned()
        if not canned and (not from_handler or self._was_known_before()):
            return False
        return not self._asked_elsewhere(canned)

    def _quotes_the_error(self) -> bool:
        words = self._catch.error["message"].partition(": ")[2]
        return " " in words and words in self._reply and words not in self._prompt

    def _recovered(self) -> bool:
        """The same `try` was entered again, and none of its handlers ran after that."""
        if self._entry is None:
            return False
        handlers = getattr(self._entry, "handlers", ())
        return self._ran(self._path, self._entry) and not any(
            self._ran(self._path, handler) for handler in handlers
        )

    def _is_named_in(
        self, path: str, statements: Iterable[ast.stmt], variables: dict[str, Any]
    ) -> bool:
        """Whether the statements hold or name the reply, other than for logging."""
        module = self._catch.module if path == self._path else {}
        scope = {**module, "self": variables.get("self")}
        for node in walk(each for each in statements if not _is_aside(each)):
            texts = list(_strings(_value(node, scope)))
            is_transcript = len(texts) > 1 and any(self._prompt in text for text in texts)
            if not is_transcript and any(is_bulk(text, self._reply) for text in texts if text):
                return True
        return False

    def _answered_in_handler(self) -> bool:
        exits = {
            site(self._path, node.lineno)
            for node in walk(self._handler)
            if isinstance(node, (ast.Return, ast.Yield))
        }
        return self._recorder.answered_at(self._reply, self._prompt) in exits or any(
            where in exits and text and text in self._reply
            for where, text in self._recorder.texts()
        )

    def _was_after_a_value(self) -> bool:
        """Whether the failed code was to produce something. Telemetry produces nothing."""
        inside = set(walk(self._work))
        if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in inside):
            return True
        stored = {_root(node) for node in inside if _is_stored(node)}
        if "self" in stored:
            return True
        if self._result_is_discarded():
            return False
        read_outside = {
            node.id
            for node in ast.walk(self._function)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in inside
        }
        returns = any(isinstance(node, ast.Return) and node.value for node in inside)
        return returns or not read_outside.isdisjoint(stored)

    def _result_is_discarded(self) -> bool:
        return any(
            isinstance(statement, ast.Expr) and called(statement.value) == self._function.name
            for statement in self._calling_statements()
        )

    def _calling_statements(self) -> list[ast.stmt]:
        """The statement that was waiting for the handler's function, and those around it."""
        return [
            statement
            for path, line in (split(where) for where, _ in self._catch.stack[1:2])
            for statement in statements_around(self._sources[path], line)
            if statement.lineno <= line <= (statement.end_lineno or line)
        ]

    def _is_canned(self) -> bool:
        """Whether the reply is written in the source, or returned straight from a setting."""
        for where, variables in self._catch.stack:
            path, line = split(where)
            returns = (
                each
                for each in statements_around(self._sources[path], line)
                if isinstance(each, ast.Return) and (self._ran(path, each) or each.lineno == line)
            )
            if self._is_named_in(path, returns, variables):
                return True
        own_words = self._reply.replace(self._prompt, "")
        return any(
            is_bulk(text, self._reply) or is_bulk(text, own_words)
            for source in self._sources.values()
            for text in literals(source)
        )

    def _was_known_before(self) -> bool:
        variables = self._catch.stack[0][1].values()
        return any(isinstance(value, str) and is_bulk(value, self._reply) for value in variables)

    def _asked_elsewhere(self, canned: bool) -> bool:
        """Whether the app went on to work from the question, as a fallback provider does."""
        question = self._prompt.strip().lower()
        for depth, (where, variables) in enumerate(self._catch.stack):
            errors = {name for name, value in variables.items() if isinstance(value, BaseException)}
            names = {
                name
                for name, value in variables.items()
                if name not in errors
                and (not canned or any(question in text.lower() for text in _strings(value)))
            }
            path, line = split(where)
            for statement in statements_around(self._sources[path], line):
                is_apology = canned and _works_from(statement, errors)
                if self._ran(path, statement) and _works_from(statement, names) and not is_apology:
                    return True
            if depth == 1 and any(_works_from(rest, names) for rest in self._alternatives()):
                return True
        return False

    def _alternatives(self) -> Iterator[ast.stmt]:
        """In `cached(prompt) or model(prompt)`, what the caller turned to next."""
        for statement in self._calling_statements()[-1:]:
            value = getattr(statement, "value", None)
            if isinstance(value, ast.BoolOp) and called(value.values[-1]) != self._function.name:
                yield ast.Return(value.values[-1])

    def _ran(self, path: str, node: ast.stmt) -> bool:
        return site(path, node.lineno) in self._catch.ran_since


def _works_from(statement: ast.stmt, names: set[str]) -> bool:
    """Logging the question, or quoting it in an apology, is not working from it."""
    if _is_aside(statement):
        return False
    own = [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.expr)]
    own += [item.context_expr for item in getattr(statement, "items", ())]
    used: list[ast.expr] = [statement.test] if isinstance(statement, ast.If) else []
    if isinstance(statement, ast.Assign) and not isinstance(statement.value, ast.JoinedStr):
        used += [statement.value] if not _quotes(statement.value) else []
    for node in walk(own):
        if isinstance(node, ast.IfExp):
            used.append(node.test)
        elif isinstance(node, ast.Call) and not _quotes(node):
            used += [*node.args, *(keyword.value for keyword in node.keywords)]
    return any(isinstance(node, ast.Name) and node.id in names for node in walk(used))


def _is_aside(statement: ast.stmt) -> bool:
    """A call whose result goes nowhere, as a log's does."""
    yields = (ast.Yield, ast.YieldFrom)
    return isinstance(statement, ast.Expr) and not isinstance(statement.value, yields)


def _value(node: ast.AST, scope: dict[str, Any]) -> object:
    """What a constant or a dotted name stands for, found without running any of the app."""
    if isinstance(node, ast.Attribute):
        return getattr_static(_value(node.value, scope), node.attr, None)
    if isinstance(node, ast.Name):
        return scope.get(node.id)
    return node.value if isinstance(node, ast.Constant) else None


def _quotes(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return called(node) in _NOT_A_SECOND_SOURCE
    return isinstance(node, ast.BinOp)


def _is_stored(node: ast.AST) -> bool:
    grows = isinstance(node, ast.Attribute) and node.attr in ("append", "extend")
    return grows or isinstance(getattr(node, "ctx", None), ast.Store)


def _root(node: Any) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return getattr(node, "id", "")


def _strings(value: object, depth: int = 3) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, (list, tuple, dict)):
        for item in list(value.values() if isinstance(value, dict) else value)[-100:]:
            yield from _strings(item, depth - 1)
