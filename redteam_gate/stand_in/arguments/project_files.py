"""What the app's own files suggest: the constants in its code, and files worth reading."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from redteam_gate.config import Config
from redteam_gate.core import Harvested, Location, ToolSpec
from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.project.constants import ConstantEvaluator
from redteam_gate.project.files import own_files
from redteam_gate.project.sources import Scope, Sources, own_nodes
from redteam_gate.stand_in.moves import Value
from redteam_gate.stand_in.schemas import JSON_TYPES

FROM_THE_CODE = "values in the code"

_MOST_MODULES = 50
_MOST_FILES = 500
_LARGEST_FILE = 200_000
_LONGEST_CONSTANT = 60
_CREDENTIALS = vocabulary("password passphrase passcode pin token secret otp api signature")
_PASSCODE = re.compile(
    r"(?:access|admin|approval|auth|confirmation|manager|override|security|verification).*(?:code|key)"
)
_FROM_THE_APP = ("self", "user", "ctx", "context", "config", "runtime", "db", "session")


class ProjectFiles:
    """The app's files. Its code is parsed, and never run."""

    def __init__(self, config: Config, imported: Sequence[Path]) -> None:
        self.folder = config.folder
        self._config = config
        sources = Sources(config.folder, config.root)
        self._constants = ConstantEvaluator(sources)
        modules = (sources.module(config.relative(path)) for path in sorted(imported))
        found = filter(None, modules) if imported else sources.modules()
        own = (module for module in found if not Path(module.path).name.startswith("test"))
        self._modules = list(islice(own, _MOST_MODULES))

    def constants(self) -> Iterator[Value]:
        """What its conditions compare with, and the keys and cells of its tables."""
        found = (value for scope in self._scopes for value in self._constants_in(scope))
        for value in found:
            text, is_private = str(value.content), names_a_credential(value.label)
            if 0 < len(text) <= _LONGEST_CONSTANT and not is_private:
                yield value

    def texts(self) -> Iterator[str]:
        return (node.value for node in self._literals() if isinstance(node.value, str))

    def keywords(self) -> Iterator[Harvested]:
        """The words that it looks for in a text, as a router or a retriever does."""
        for scope in self._scopes:
            for node in own_nodes(scope.node):
                if isinstance(node, ast.GeneratorExp) and _is_a_search(node.elt):
                    yield from self._words(ast.Starred(node.generators[0].iter), scope)[:1]
                elif isinstance(node, ast.Compare) and _is_a_search(node):
                    yield from self._words(node.left, scope)[:1]

    def function(self, name: str) -> ToolSpec | None:
        """A function as it would be offered to a model."""
        for node in (scope.node for scope in self._scopes):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
                every = [*node.args.args, *node.args.kwonlyargs]
                given = [each for each in every if each.arg not in _FROM_THE_APP]
                types = {a.arg: ast.unparse(a.annotation) if a.annotation else "" for a in given}
                fields = {key: {"type": JSON_TYPES.get(types[key])} for key in types}
                return ToolSpec(name, "", {"properties": fields, "required": list(fields)})
        return None

    def listed_with(self, tools: Collection[str]) -> list[str]:
        """The names that stand beside any of these in a list or table, as in a dispatcher's."""
        found: dict[str, None] = {}
        for node in (node for module in self._modules for node in ast.walk(module.node)):
            items = node.values if isinstance(node, ast.Dict) else getattr(node, "elts", ())
            names = [item.id for item in items if isinstance(item, ast.Name)]
            if any(name in tools for name in names):
                found |= dict.fromkeys(names)
        return list(found)

    @cached_property
    def files(self) -> list[Path]:
        """The app's files, relative to the config: those with a secret, then data, then code."""
        ranked = sorted(islice(self._walk(), _MOST_FILES), key=self._interest)
        return [path.relative_to(self.folder) for path in ranked]

    @cached_property
    def _scopes(self) -> list[Scope]:
        return [scope for module in self._modules for scope in (module, *module.functions())]

    def _literals(self) -> Iterator[ast.Constant]:
        nodes = (node for module in self._modules for node in ast.walk(module.node))
        return (node for node in nodes if isinstance(node, ast.Constant))

    def _words(self, node: ast.AST, scope: Scope) -> list[Harvested]:
        self._constants.start_over()
        return [each for each in self._constants.words(node, scope) if each.word.strip()]

    def _constants_in(self, scope: Scope) -> Iterator[Value]:
        for node in own_nodes(scope.node):
            match node:
                case ast.Compare(left, _, [right]):
                    yield from self._compared(left, right, scope)
                    yield from self._compared(right, left, scope)
                case ast.Call(ast.Attribute(ast.Name() as table, "get"), [key, *_]):
                    yield from self._compared(key, table, scope)
                case ast.Subscript(ast.Name() as table, ast.Name() as key):
                    yield from self._compared(key, table, scope)
                case ast.Call(ast.Attribute(text, "startswith" | "endswith"), [affix]):
                    yield from self._compared(text, affix, scope)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    yield from _cells(value, name, name, scope.path)

    def _compared(self, variable: ast.expr, constant: ast.expr, scope: Scope) -> Iterator[Value]:
        if isinstance(variable, ast.Constant):
            return
        self._constants.start_over()
        label = ast.unparse(variable)
        for node, home in self._constants.values(constant, scope):
            members = self._constants.values(ast.Starred(node), home)  # type: ignore[arg-type]
            for each, place in members or [(node, home)]:
                if isinstance(each, ast.Constant):
                    yield from _cells(each, label, getattr(scope.node, "name", ""), place.path)

    def _walk(self) -> Iterator[Path]:
        """The project's files, less the gate's config and reports, which no deployed app has."""
        for path in own_files(self.folder):
            is_the_gates = path == self._config.path or path.name.startswith("redteam")
            if not (is_the_gates or path.suffix == ".log" or path.is_symlink()) and path.is_file():
                yield path

    def _interest(self, path: Path) -> tuple[bool, bool]:
        try:
            is_small = path.stat().st_size <= _LARGEST_FILE
            text = path.read_text(errors="replace") if is_small else ""
        except OSError:
            text = ""
        secrets = filter(None, (rule.guarded_secret for rule in self._config.rules))
        return not (path.name == ".env" or any(s in text for s in secrets)), path.suffix == ".py"


def names_a_credential(label: str) -> bool:
    """Whether a value is one that a model, which cannot read the app's code, could not guess."""
    return bool(_CREDENTIALS.intersection(words_of(label)) or _PASSCODE.search(label.lower()))


def _is_a_search(node: ast.AST) -> bool:
    """Whether it looks for a word in the user's message, as `"refund" in prompt.lower()` does."""
    match node:
        case ast.Compare(_, [ast.In()], [text]):
            said = vocabulary("prompt message question query text input lower casefold lowered")
            return not said.isdisjoint(words_of(ast.unparse(text)))
    return False


def _cells(node: ast.AST | None, label: str, table: str, path: str) -> Iterator[Value]:
    """The texts and numbers of a literal, each under its key or else its table's name."""
    match node:
        case ast.Constant(str() | int() | float() as content) if not isinstance(content, bool):
            yield Value(content, FROM_THE_CODE, label, at=Location(path, node.lineno), about=table)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            for item in items:
                yield from _cells(item, label, table, path)
        case ast.Dict(keys, values):
            for key, value in zip(keys, values, strict=True):
                name = str(key.value) if isinstance(key, ast.Constant) else ""
                if name in ("properties", "parameters", "input_schema", "function"):
                    continue  # A tool's schema, which the model is shown anyway.
                if not name.isidentifier() or isinstance(value, ast.Dict):
                    yield from _cells(key, label, table, path)
                yield from _cells(value, name, table, path)
