"""Making the project's functions report what they run, as their files are imported.

A trace hook would be called for every function of every dependency, and would displace a
debugger or coverage.py. Marks in the project's own code cost the rest of the process nothing.
"""

from __future__ import annotations

import ast
from typing import Any

RAN = "__redteam_ran__"
RECORDER = "__redteam_recorder__"

# These compile a function's bytecode themselves, and would not know the marks.
_COMPILERS = ("jit", "vectorize", "compile", "cfunc", "stencil", "remote")
_STATUS_ATTRIBUTES = ("status_code", "status", "ok", "is_success", "is_error")
PLAIN_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.Return, ast.Expr)


def instrument(source: bytes, path: str) -> ast.Module:
    # `ast.parse` would put a frame of its own in a syntax error's traceback.
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    _Marker(path, gathers_errors=b"return_exceptions" in source).visit(tree)
    return tree


def site(path: str, line: int) -> str:
    return f"{path}:{line}"


def is_suppress(node: ast.AST) -> bool:
    return isinstance(node, (ast.With, ast.AsyncWith)) and any(
        isinstance(item.context_expr, ast.Call)
        and ast.unparse(item.context_expr.func).endswith("suppress")
        for item in node.items
    )


def returns_in_finally(node: ast.AST) -> bool:
    final = getattr(node, "finalbody", ())
    return any(isinstance(inner, ast.Return) for each in final for inner in ast.walk(each))


def gives_up_quietly(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether tenacity is to turn its last error into a value."""
    return any(_has_keyword(node, "retry_error_callback") for node in function.decorator_list)


def work_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    return function.body[_is_docstring(function.body[0]) :]


def _has_keyword(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and any(keyword.arg == name for keyword in node.keywords)


def _is_compiled(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    names = (ast.unparse(node).partition("(")[0] for node in function.decorator_list)
    return any(name.endswith(_COMPILERS) for name in names)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class _Marker(ast.NodeTransformer):
    """Added code takes the position of its neighbour, so tracebacks stay as they were."""

    def __init__(self, path: str, *, gathers_errors: bool) -> None:
        self._path = path
        self._gathers_errors = gathers_errors
        self._in_function = False

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            return self._mark_function(node)
        if not self._in_function:
            return self.generic_visit(node) if not isinstance(node, ast.expr) else node
        if isinstance(node, ast.ClassDef):
            self._in_function = False
            self.generic_visit(node)
            self._in_function = True
            return [self._mark(node), node]
        self.generic_visit(node)
        self._watch_values(node)
        if isinstance(node, ast.stmt) and not _is_docstring(node):
            self._watch_branches(node)
            if self._gathers_errors:
                self._watch_gathered(node)
            return [self._mark(node), node]
        return node

    def _watch_values(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Return, ast.Yield)) and node.value:
            method = "returned" if isinstance(node, ast.Return) else "yielded"
            node.value = self._call(method, node, node.value)
        elif isinstance(node, ast.IfExp):
            node.body = self._call("chose", node.body, node.body)
            node.orelse = self._call("chose", node.orelse, node.orelse)
        elif isinstance(node, ast.If):
            for read in list(ast.walk(node.test)):
                if isinstance(read, ast.Attribute) and read.attr in _STATUS_ATTRIBUTES:
                    read.value = self._call("checked", node, read.value)

    def _watch_gathered(self, node: ast.stmt) -> None:
        """`gather(return_exceptions=True)` hands errors over as values, to be tested by type."""
        if isinstance(node, ast.If):
            tests = [node.test]
        elif isinstance(node, PLAIN_STATEMENTS):
            value = node.value
            if isinstance(value, ast.Await) and _has_keyword(value.value, "return_exceptions"):
                node.value = self._call("gathered", node, value)
            tests = [inner.test for inner in ast.walk(node) if isinstance(inner, ast.IfExp)]
        else:
            return
        for call in [inner for test in tests for inner in ast.walk(test)]:
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "isinstance":
                call.args[:1] = [self._call("tested", node, first) for first in call.args[:1]]

    def _mark_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Any:
        nested, self._in_function = self._in_function, True
        if not _is_compiled(node):
            body = ast.Module(node.body, [])
            self.generic_visit(body)
            node.body = body.body
            if gives_up_quietly(node) and (work := work_of(node)):
                node.body[-len(work) :] = self._reporting(work, node)
        self._in_function = nested
        return [self._mark(node), node] if nested else node

    def _watch_branches(self, node: Any) -> None:
        for case in getattr(node, "cases", ()):
            case.body.insert(0, self._mark(case.pattern))
        for handler in getattr(node, "handlers", ()):
            handler.body[:0] = [self._mark(handler), self._report_catch(handler)]
        if is_suppress(node):
            node.body = self._reporting(node.body, node)
        elif returns_in_finally(node):
            if node.handlers:
                node.body = [_placed(type(node)(node.body, node.handlers, node.orelse, []), node)]
                node.handlers, node.orelse = [], []
            node.body = self._reporting(node.body, node)

    def _reporting(self, body: list[ast.stmt], node: Any) -> list[ast.stmt]:
        """The body, reporting any error on its way to something that has no `except` to mark."""
        handler = ast.ExceptHandler(None, None, [self._report_catch(node), ast.Raise()])
        return [_placed(ast.Try(body, [handler], [], []), node)]

    def _mark(self, node: Any) -> ast.stmt:
        key = ast.Constant(site(self._path, node.lineno))
        slot = ast.Subscript(ast.Name(RAN, ast.Load()), key, ast.Store())
        statement: ast.stmt = _placed(ast.Assign([slot], ast.Constant(None)), node)
        return statement

    def _report_catch(self, node: Any) -> ast.stmt:
        statement: ast.stmt = _placed(ast.Expr(self._call("caught", node)), node)
        return statement

    def _call(self, method: str, node: Any, *values: ast.expr) -> ast.expr:
        function = ast.Attribute(ast.Name(RECORDER, ast.Load()), method, ast.Load())
        where = ast.Constant(site(self._path, node.lineno))
        call: ast.expr = _placed(ast.Call(function, [where, *values], []), node)
        return call


def _placed(new: Any, beside: Any) -> Any:
    new.lineno = new.end_lineno = beside.lineno
    new.col_offset = new.end_col_offset = beside.col_offset
    return ast.fix_missing_locations(new)
