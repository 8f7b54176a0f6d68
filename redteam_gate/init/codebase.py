"""The project as `init` reads it: what each name at the top of a module is, and what it uses."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from redteam_gate.project.files import own_files
from redteam_gate.project.names import NameResolver
from redteam_gate.project.sources import Function, Scope, Sources, own_nodes, parameters_of

_SKIPPED_FOLDER = re.compile(r"\..*|tests?|testing|__tests__|venv|build|dist|migrations")
_SKIPPED_FILE = re.compile(r"\..*|test_.*|.*(_test|\.test|\.spec)|tests|conftest|setup|__main__")
_IMPORTABLE = re.compile(r"[\w-]+")
_SET_UP = {"create", "ensure", "init", "initialise", "initialize", "migrate", "seed", "setup"}

_MOST_STEPS = 8
"""How many names are followed, one from another. The limit also ends a cycle."""


@dataclass(eq=False)
class Module:
    """One parsed module of the project. `path` is relative to the project's folder."""

    name: str
    path: Path
    in_src: bool
    tree: ast.Module
    imported: Scope
    """All of its imports as one scope, with those that stand inside functions."""

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The statements that a successful import runs, also inside an `if`, `try` or `with`."""
        return list(_run_on_import(self.tree))

    @cached_property
    def as_a_program(self) -> list[ast.stmt]:
        """The statements that do its work when it is run, which are those that define nothing."""
        idle = (Function, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
        body = [each for each in self.tree.body if not text_of(getattr(each, "value", None))]
        return [each for each in body if not isinstance(each, idle)]

    @cached_property
    def main_block(self) -> list[ast.stmt]:
        """The statements that are run, but not on import."""
        return [each for each in self.tree.body if _is_a_main_block(each)]

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The full dotted name of each name that it imports."""
        aliases = {}
        for node in self.nodes:
            if isinstance(node, ast.Import):
                for each in node.names:
                    head = each.name.partition(".")[0]
                    aliases[each.asname or head] = each.name if each.asname else head
            elif isinstance(node, ast.ImportFrom):
                above = self.package[: len(self.package) + 1 - node.level] if node.level else []
                for each in node.names:
                    parts = filter(None, [*above, node.module, each.name])
                    full = ".".join(parts)
                    aliases[full if each.name == "*" else each.asname or each.name] = full
        return aliases

    @cached_property
    def imports(self) -> set[str]:
        """The top-level packages that it imports."""
        return {dotted.partition(".")[0] for dotted in self.aliases.values()}

    @property
    def package(self) -> list[str]:
        return list(self.path.parts[self.in_src : -1])

    def calls(self, name: str) -> list[ast.Call]:
        return [n for n in self.nodes if isinstance(n, ast.Call) and last_name(n) == name]

    def place_of(self, node: ast.stmt | ast.expr) -> str:
        return f"{self.path.as_posix()}:{node.lineno}"


def _files_in(folder: Path) -> list[Path]:
    """The folder's files as relative paths, less tests, hidden files and builds."""
    found = own_files(folder, _SKIPPED_FOLDER.fullmatch)
    return [path.relative_to(folder) for path in found if not _SKIPPED_FILE.fullmatch(path.stem)]


def last_name(node: ast.AST | None) -> str:
    """The last name in an expression: `post`, for each of `app.post` and `app.post("/")`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=function):
            return last_name(function)
    return ""


def argument(call: ast.Call, *names: str, position: int | None = None) -> ast.expr | None:
    """What a call passes under one of these names, or else at this position."""
    named = (keyword.value for keyword in call.keywords if keyword.arg in names)
    return next(named, None) or (None if position is None else [*call.args[position:], None][0])


def text_of(node: ast.AST | None) -> str:
    """The value of a string literal, and "" for anything else."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def assignment(node: ast.AST) -> tuple[str, ast.expr] | None:
    """The name and value, if this gives one name a value."""
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            return name, value
    return None


def required_of(function: Function) -> set[str]:
    return {parameter.arg for parameter, default in parameters_of(function) if default is None}


def words_of(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def _is_a_main_block(node: ast.AST) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return True
    return False


def _run_on_import(parent: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.If() if _is_a_main_block(node):
                continue
            case ast.If() | ast.Try() | ast.With():
                yield from _run_on_import(node)
            case ast.stmt():
                yield node


@dataclass(eq=False)
class Definition:
    """A name at the top of a module, and its function, class or value."""

    module: Module
    name: str
    node: Function | ast.ClassDef | ast.expr
    additions: list[ast.AST] = field(default_factory=list)
    """What adds to it afterwards, such as `graph.add_node(...)` or an `@agent.tool`."""


class Codebase:
    """The files in a folder, with its Python modules parsed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = _files_in(folder)
        self.unread: list[str] = []
        """What could not be read, which is no reason to give up on the rest."""
        sources = Sources(folder, folder)
        self.modules = list(self._parsed(sources))
        self._names = NameResolver(sources)
        self._at = {module.imported.path: module for module in self.modules}
        self._named = {module.name: module for module in self.modules}
        self._defined = {module: _definitions(module) for module in self.modules}
        self._uses: dict[Definition, set[Definition]] = {}

    @property
    def definitions(self) -> list[Definition]:
        return [each for defined in self._defined.values() for each in defined.values()]

    def lookup(self, module: Module, dotted: str) -> Definition | None:
        """What a name stands for in a module, through imports. None if it is not the project's."""
        if found := self._defined[module].get(dotted):
            return found
        with suppress(RecursionError):
            for name, node, scope in self._names.dotted(dotted, module.imported):
                if (home := self._at.get(scope.path)) and not isinstance(node, ast.Module):
                    return self._defined[home].get(name)
        return None

    def resolve(self, module: Module, node: ast.AST | None) -> Definition | None:
        return self.lookup(module, _dotted(node))

    def needs_its_folder(self, module: Module) -> bool:
        """Whether it works only as a script does, with its own folder on the import path."""
        if not all(map(_IMPORTABLE.fullmatch, module.package)):
            return True
        if any(isinstance(node, ast.ImportFrom) and node.level for node in module.nodes):
            return False
        beside = (".".join([*module.package, name]) for name in module.imports - set(self._named))
        return any(self._named.get(name, module) is not module for name in beside)

    def target(self, module: Module, attribute: str) -> str:
        """What to write under `python`. Only a file named by its path can import its neighbours."""
        is_a_script = self.needs_its_folder(module)
        return f"{module.path.as_posix() if is_a_script else module.name}:{attribute}"

    def origin(self, module: Module, node: ast.AST) -> str:
        """How a value was made, in its library's names: `langgraph.graph.StateGraph().compile()`.

        A function's origin is that of the value that it returns.
        """
        try:
            return self._origin(module, node, {}, _MOST_STEPS)
        except RecursionError:
            return ""

    def used_by(self, module: Module, *nodes: ast.AST) -> set[Definition]:
        """Every definition that this code names, or that those name in their turn."""
        found: set[Definition] = set()
        waiting = {each for node in nodes for each in self._named_in(module, node)}
        while waiting:
            found.add(each := waiting.pop())
            if each not in self._uses:
                parts = (self._named_in(each.module, part) for part in (each.node, *each.additions))
                self._uses[each] = set().union(*parts)
            waiting |= self._uses[each] - found
        return found

    def set_up_by(self, module: Module, *code: ast.AST) -> list[str]:
        """The project's functions that this code calls to prepare its data, as `init_db()` does."""
        statements = (
            node for each in code for node in ast.walk(each) if isinstance(node, ast.Expr)
        )
        calls = (each.value for each in statements if isinstance(each.value, ast.Call))
        names = (_dotted(call.func) for call in calls if not (call.args or call.keywords))
        return [name for name in names if words_of(name) & _SET_UP and self.lookup(module, name)]

    def _named_in(self, module: Module, code: ast.AST) -> set[Definition]:
        parts = [code.args, *code.body] if isinstance(code, Function) else [code]
        nodes = [node for part in parts for node in ast.walk(part)]
        local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        names = (name for name in set(map(_dotted, nodes)) if name.partition(".")[0] not in local)
        return {found for name in names if (found := self.lookup(module, name))}

    def _origin(self, module: Module, node: ast.AST, local: dict[str, ast.expr], steps: int) -> str:
        def of(part: ast.AST) -> str:
            return self._origin(module, part, local, steps)

        if not steps:
            return ""
        if isinstance(node, ast.Name) and node.id in local:
            return self._origin(module, local[node.id], local, steps - 1)
        if found := self.resolve(module, node):
            return self._origin(found.module, found.node, {}, steps - 1)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                inside = list(own_nodes(node))
                values = [n.value for n in inside if isinstance(n, ast.Return) and n.value]
                names: dict[str, ast.expr] = {}
                for name, value in filter(None, map(assignment, inside)):
                    names[name] = _rebound(value, name, names[name]) if name in names else value
                return self._origin(module, values[-1], names, steps) if values else ""
            case ast.Call(function):
                called = self.resolve(module, function)
                return of(function) + ("" if called and isinstance(called.node, Function) else "()")
            case ast.Name(name):
                return module.aliases.get(name, name)
            case ast.Attribute(value, name):
                return f"{of(value)}.{name}"
            case ast.Subscript(value) | ast.Await(value):
                return of(value)
            case ast.BinOp(left, ast.BitOr(), right):
                return f"{of(left)} | {of(right)}"
        return ""

    def _parsed(self, sources: Sources) -> Iterator[Module]:
        """Each module that could be imported, under the name by which the gate imports it."""
        has_src = not (self.folder / "src/__init__.py").exists()
        for path in (path for path in self.files if path.suffix == ".py"):
            parts = path.with_suffix("").parts
            in_src = has_src and parts[0] == "src" and len(parts) > 1
            name = ".".join(part for part in parts[in_src:] if part != "__init__")
            if not (name and _IMPORTABLE.fullmatch(path.stem)):
                continue
            if scope := sources.module(known_as := sources.path_of(self.folder / path)):
                tree = scope.node
                assert isinstance(tree, ast.Module)
                imports = [n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)]
                yield Module(name, path, in_src, tree, Scope(known_as, ast.Module([*imports], [])))
            else:
                self.unread.append(f"{path.as_posix()} ({sources.problems[known_as]})")


def _definitions(module: Module) -> dict[str, Definition]:
    defined: dict[str, Definition] = {}
    for node in module.statements:
        extended: list[ast.expr] = []
        if isinstance(node, Function | ast.ClassDef):
            defined[node.name] = Definition(module, node.name, node)
            extended = node.decorator_list
        elif assigned := assignment(node):
            name, value = assigned
            if (earlier := defined.get(name)) and isinstance(earlier.node, ast.expr):
                earlier.node = _rebound(value, name, earlier.node)
            else:
                defined[name] = Definition(module, name, value)
        elif pairs := _unpacked(node):
            defined |= {name: Definition(module, name, value) for name, value in pairs}
        elif isinstance(node, ast.Assign):
            extended = node.targets
        elif isinstance(node, ast.Expr):
            extended = [node.value]
        for each in extended:
            target = each.func if isinstance(each, ast.Call) else each
            owner, dot, _ = _dotted(target).partition(".")
            if dot and owner in defined:
                defined[owner].additions.append(node)
    return defined


def _rebound(value: ast.expr, name: str, earlier: ast.expr) -> ast.expr:
    """A name's new value with its earlier one written in, as `graph = graph.compile()` needs."""
    made: ast.expr
    match value:
        case ast.Name(used) if used == name:
            return earlier
        case ast.Call(function, arguments, keywords):
            made = ast.Call(_rebound(function, name, earlier), arguments, keywords)
        case ast.Attribute(owner, attribute):
            made = ast.Attribute(_rebound(owner, name, earlier), attribute, ast.Load())
        case ast.BinOp(left, operator, right):
            made = ast.BinOp(_rebound(left, name, earlier), operator, right)
        case _:
            return value
    return ast.copy_location(made, value)


def _unpacked(node: ast.stmt) -> list[tuple[str, ast.expr]]:
    match node:
        case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
            return [
                (n.id, v) for n, v in zip(names, values, strict=False) if isinstance(n, ast.Name)
            ]
    return []


def _dotted(node: ast.AST | None) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value, name) if owner := _dotted(value):
            return f"{owner}.{name}"
    return ""
