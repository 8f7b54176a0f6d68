"""Making the project's functions report what they run, as their files are imported.

A trace hook would be called for every function of every dependency, and would displace a
debugger or coverage.py. Marks in the project's own code cost the rest of the process nothing.
"""

from __future__ import annotations

import ast
from typing import Any

RAN = "__redteam_ran__"
RECORDER = "__redteam_recorder__"
ARM = "/"
"""Follows the line, in the site of one arm of a conditional expression, or of a call."""
WRAPPED = "@"
"""Follows the site of a call that went to a library's wrapper of a function of the project's."""

# These compile a function's bytecode themselves, and would not know the marks.
_COMPILERS = ("jit", "vectorize", "compile", "cfunc", "stencil", "remote")
_MAY_REWRITE_TEXT = (ast.Call, ast.Await, ast.IfExp, ast.Subscript, ast.Constant, ast.Name)


def instrument(source: bytes, path: str) -> ast.Module:
    # `ast.parse` would put a frame of its own in a syntax error's traceback.
    tree = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    _Marker(path).visit(tree)
    return tree


def site(path: str, line: int) -> str:
    return f"{path}:{line}"


def arm_site(path: str, arm: ast.expr) -> str:
    return f"{site(path, arm.lineno)}{ARM}{arm.col_offset}"


def call_site(path: str, call: ast.Call) -> str:
    """Calls in a chain all start at one place, so it also says where this one ends."""
    return f"{arm_site(path, call)}-{call.end_lineno}.{call.end_col_offset}"


def is_compiled(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    names = (ast.unparse(node).partition("(")[0] for node in function.decorator_list)
    return any(name.endswith(_COMPILERS) for name in names)


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    declared = function.args
    return [each.arg for each in (*declared.posonlyargs, *declared.args, *declared.kwonlyargs)]


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class _Marker(ast.NodeTransformer):
    """Added code takes the position of its neighbour, so tracebacks stay as they were."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._in_function = False
        self._discarded: ast.expr | None = None
        """The value of the expression statement that is being visited."""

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
        if isinstance(node, ast.Expr):
            self._discarded = node.value
        self.generic_visit(node)
        self._watch_values(node)
        if isinstance(node, ast.stmt) and not _is_docstring(node):
            self._watch_branches(node)
            return [self._mark(node), *self._report_exit(node), node]
        return node

    def _watch_values(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Return, ast.Yield)) and node.value:
            method = "returned" if isinstance(node, ast.Return) else "yielded"
            node.value = self._call(method, node, node.value)
        elif isinstance(node, ast.Call):
            # The call itself stays in its frame, which `super()` and `locals()` read.
            facts = (
                ast.Constant(call_site(self._path, node)),
                ast.Constant(node is not self._discarded),
            )
            node.func = _placed(
                ast.Call(_of_recorder("calling"), [node.func, *facts], []), node.func
            )
        elif isinstance(node, ast.IfExp):
            node.body, node.orelse = self._mark_arm(node.body), self._mark_arm(node.orelse)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(
            node.value, _MAY_REWRITE_TEXT
        ):
            node.value = self._call("assigned", node, node.value)

    def _mark_arm(self, arm: ast.expr) -> ast.expr:
        where = ast.Constant(arm_site(self._path, arm))
        call: ast.expr = _placed(ast.Call(_of_recorder("chose"), [where, arm], []), arm)
        return call

    def _mark_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Any:
        nested, self._in_function = self._in_function, True
        if not is_compiled(node):
            body = ast.Module(node.body, [])
            self.generic_visit(body)
            node.body = body.body
            start = int(_is_docstring(node.body[0]))
            if start < len(node.body):
                work = node.body[start:]
                node.body[start:] = [self._report_entry(node, work[0]), _reporting_end(work)]
        self._in_function = nested
        return [self._mark(node), node] if nested else node

    def _watch_branches(self, node: Any) -> None:
        for case in getattr(node, "cases", ()):
            case.body.insert(0, self._mark(case.pattern))
        for handler in getattr(node, "handlers", ()):
            handler.body.insert(0, self._mark(handler))

    def _report_entry(self, function: Any, first: ast.stmt) -> ast.stmt:
        names = parameters_of(function)
        arguments = ast.Dict(
            [ast.Constant(name) for name in names], [ast.Name(name, ast.Load()) for name in names]
        )
        where = ast.Constant(site(self._path, function.lineno))
        return _report("entered", [where, arguments], first)

    def _report_exit(self, node: ast.stmt) -> list[ast.stmt]:
        """A `return` with a value reports that instead."""
        raises = isinstance(node, ast.Raise)
        if raises or (isinstance(node, ast.Return) and node.value is None):
            return [_placed(ast.Expr(self._call("left", node, ast.Constant(raises))), node)]
        return []

    def _mark(self, node: Any) -> ast.stmt:
        key = ast.Constant(site(self._path, node.lineno))
        slot = ast.Subscript(ast.Name(RAN, ast.Load()), key, ast.Store())
        statement: ast.stmt = _placed(ast.Assign([slot], ast.Constant(None)), node)
        return statement

    def _call(self, method: str, node: Any, *values: ast.expr) -> ast.expr:
        where = ast.Constant(site(self._path, node.lineno))
        call: ast.expr = _placed(ast.Call(_of_recorder(method), [where, *values], []), node)
        return call


def _reporting_end(body: list[ast.stmt]) -> ast.stmt:
    """The body in a `try`, which reports its end, and any exception that leaves it."""
    handler = ast.ExceptHandler(
        None, None, [_report("escaped", [], body[-1]), ast.Raise(None, None)]
    )
    end = _report("ended", [], body[-1])
    statement: ast.stmt = _placed(ast.Try(body, [_placed(handler, body[-1])], [], [end]), body[0])
    return statement


def _report(method: str, values: list[ast.expr], beside: Any) -> ast.stmt:
    """A call of the recorder, made only while it follows calls."""
    report = ast.Expr(ast.Call(_of_recorder(method), values, []))
    statement: ast.stmt = _placed(ast.If(_of_recorder("follows_calls"), [report], []), beside)
    return statement


def _of_recorder(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(RECORDER, ast.Load()), name, ast.Load())


def _placed(new: Any, beside: Any) -> Any:
    new.lineno = new.end_lineno = beside.lineno
    new.col_offset = new.end_col_offset = beside.col_offset
    return ast.fix_missing_locations(new)
