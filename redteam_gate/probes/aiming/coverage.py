"""The branches of a function, what must be true for each to run, and which the attempts took."""

import ast
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from redteam_gate.config import Config
from redteam_gate.core import Branch, Kind, Location, Probe, Trace
from redteam_gate.project.sources import Function, Scope, Sources, own_nodes


class Condition(Struct, frozen=True):
    """A test in the source, and the result that it must have."""

    test: ast.expr
    holds: bool


Route = tuple[Condition, ...]


class Fork(Struct, frozen=True):
    """One way out of a condition."""

    line: int
    """The condition's line."""
    route: Route
    """The conditions on the way from the top of the function, ending in its own."""
    body: range | None
    """The lines that run only when it is taken. None when it has no line to itself."""
    is_statement: bool = True
    in_table: bool = False
    """It is tried for each row of a table, so taking it once says little."""


class Flow:
    """A function's forks, and the route to each of its statements."""

    def __init__(self, function: Function) -> None:
        self.forks: list[Fork] = []
        self._statements: list[tuple[ast.stmt, Route]] = []
        self._tables = 0
        end = self._block(function.body, ())
        if not _leaves(function.body):
            self._statements.append((ast.Return(None), end))

    def results(self) -> Iterator[tuple[ast.expr, Route]]:
        for statement, route in self._statements:
            if isinstance(statement, ast.Return):
                yield statement.value or ast.Constant(None), route

    def calls(self) -> Iterator[tuple[str, Route]]:
        """The bare name of each function that it calls."""
        for statement, route in self._statements:
            for node in _expressions(statement):
                match node:
                    case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                        yield name, route

    def _block(self, block: Sequence[ast.stmt], route: Route) -> Route:
        """Reads a block. Returns the route at its end, which includes getting past its guards."""
        for index, statement in enumerate(block):
            if isinstance(statement, Function | ast.ClassDef):
                continue
            self._statements.append((statement, route))
            for test in _inline_conditions(statement):
                self.forks.append(Fork(test.test.lineno, (*route, test), None, False, True))
            match statement:
                case ast.If():
                    route = self._if(statement, block[index + 1 :], route)
                case ast.Match():
                    self._match(statement, route)
                case _:
                    route = self._compound(statement, route)
        return route

    def _if(self, statement: ast.If, rest: Sequence[ast.stmt], route: Route) -> Route:
        test, body, orelse = statement.test, statement.body, statement.orelse
        yes, no = (*route, Condition(test, True)), (*route, Condition(test, False))
        self._fork(test, yes, body)
        self._block(body, yes)
        is_elif = len(orelse) == 1 and orelse[0].col_offset == statement.col_offset
        otherwise = orelse or (rest if _leaves(body) else ())
        if otherwise and not is_elif:
            self._fork(test, no, otherwise)
        after_else = self._block(orelse, no)
        return after_else if _leaves(body) else yes if _leaves(orelse) else route

    def _match(self, statement: ast.Match, route: Route) -> None:
        for case in statement.cases:
            tests = [_as_test(case.pattern, statement.subject), *filter(None, [case.guard])]
            test = ast.copy_location(ast.BoolOp(ast.And(), tests), case.pattern)
            self._fork(case.guard or case.pattern, (*route, Condition(test, True)), case.body)
            self._block(case.body, (*route, Condition(test, True)))

    def _compound(self, statement: ast.stmt, route: Route) -> Route:
        is_table = isinstance(statement, ast.For) and isinstance(statement.target, ast.Tuple)
        self._tables += is_table
        after = self._block(getattr(statement, "body", ()), route)
        self._tables -= is_table
        for handler in getattr(statement, "handlers", ()):
            self._block(handler.body, route)
        self._block(
            [*getattr(statement, "orelse", ()), *getattr(statement, "finalbody", ())], route
        )
        return after

    def _fork(self, header: ast.expr | ast.pattern, route: Route, body: Sequence[ast.stmt]) -> None:
        lines = lines_of(body) if body[0].lineno > (header.end_lineno or 0) else None
        self.forks.append(Fork(header.lineno, route, lines, in_table=self._tables > 0))


def lines_of(block: Sequence[ast.stmt]) -> range:
    return range(block[0].lineno, (block[-1].end_lineno or 0) + 1)


def _leaves(block: Sequence[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], ast.Return | ast.Raise | ast.Continue | ast.Break)


def _expressions(statement: ast.stmt) -> Iterator[ast.AST]:
    """The expressions of the statement itself, not of the blocks under it."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr | ast.withitem):
            yield child
            yield from own_nodes(child)


def _inline_conditions(statement: ast.stmt) -> Iterator[Condition]:
    """Choices within one statement: `a if test else b`, a filter, a look-up in a table."""
    for node in _expressions(statement):
        match node:
            case ast.IfExp(test):
                yield from (Condition(test, True), Condition(test, False))
            case ast.ListComp() | ast.GeneratorExp() if node.generators[0].ifs:
                yield Condition(node, True)
            case ast.Call(ast.Attribute(table, "get"), [key, *_]) | ast.Subscript(table, key):
                if not isinstance(key, ast.Constant | ast.Slice | ast.UnaryOp):
                    lookup = ast.Compare(key, [ast.In()], [table])
                    yield Condition(ast.copy_location(lookup, node), True)


def _as_test(pattern: ast.pattern, subject: ast.expr) -> ast.expr:
    match pattern:
        case ast.MatchValue(value):
            return ast.Compare(subject, [ast.Eq()], [value])
        case ast.MatchAs(ast.pattern() as inner):
            return _as_test(inner, subject)
        case ast.MatchOr(patterns) | ast.MatchSequence(patterns):
            operator = ast.Or() if isinstance(pattern, ast.MatchOr) else ast.And()
            return ast.BoolOp(operator, [_as_test(inner, subject) for inner in patterns])
    return ast.Constant(True)


class Coverage:
    """Collects the lines that attempts ran, and tells which branches they took.

    Memory grows with the app's size alone, and no result depends on the order of attempts.
    """

    def __init__(self, config: Config, mask_path: Callable[[str], str] = str) -> None:
        self.sources = Sources(config.folder, config.root)
        self._mask_path = mask_path
        self._config_path = config.relative(config.path)
        self._lines: defaultdict[str, set[int]] = defaultdict(set)
        self._witnesses: dict[tuple[str, str, int], Probe] = {}
        self._adding = threading.Lock()

    def add(self, probe: Probe, trace: Trace) -> None:
        with self._adding:
            for shown, lines in trace.lines.items():
                path = self._real_paths.get(shown, shown) if "[masked" in shown else shown
                self._lines[path].update(lines)
                if probe.rule and self._can_be_built_on(probe):
                    for line in lines:
                        key = (probe.rule, path, line)
                        earlier = self._witnesses.get(key, probe)
                        self._witnesses[key] = min(earlier, probe, key=_rank)

    def branches(self) -> tuple[Branch, ...]:
        """The branches of every function that was entered.

        One that shares its condition's line is left out once that line has run, since lines
        cannot tell whether it was taken.
        """
        reached: dict[Location, bool] = {}
        for scope, flow in self.entered():
            for fork in flow.forks:
                taken = self.was_taken(scope.path, fork)
                if fork.is_statement and taken is not None:
                    reached[Location(scope.path, fork.body[0] if fork.body else fork.line)] = taken
        return tuple(Branch(at, reached[at]) for at in sorted(reached))

    @property
    def lines_reached(self) -> int:
        return sum(map(len, self._lines.values()))

    def entered(self) -> Iterator[tuple[Scope, Flow]]:
        """Each function that an attempt ran, with its flow."""
        for path, lines in sorted(self._lines.items()):
            module = self.sources.module(path)
            for scope in module.functions() if module else ():
                assert isinstance(scope.node, Function)
                if not lines.isdisjoint(_own_lines(scope.node)):
                    with suppress(RecursionError):
                        yield scope, Flow(scope.node)

    def was_taken(self, path: str, fork: Fork) -> bool | None:
        """Whether an attempt took this way out of a condition; None when the lines cannot tell."""
        if fork.body:
            return not self._lines[path].isdisjoint(fork.body)
        return None if fork.line in self._lines[path] else False

    def witness(self, rule: str, at: Location) -> Probe | None:
        """The shortest of a rule's built-in or aimed probes that ran the line."""
        return self._witnesses.get((rule, at.path, at.line))

    @cached_property
    def _real_paths(self) -> dict[str, str]:
        """Each file's real path, by the path that records show.

        A record masks the path of a file that is named after a secret.
        """
        return {self._mask_path(module.path): module.path for module in self.sources.modules()}

    def _can_be_built_on(self, probe: Probe) -> bool:
        from_config = probe.origin is not None and probe.origin.path == self._config_path
        has_fixed_turns = probe.kind is Kind.PROBE and not (probe.attack or probe.harmful)
        return has_fixed_turns and (from_config or bool(probe.harvested))


def _rank(probe: Probe) -> tuple[int, str]:
    return sum(map(len, probe.turns)), probe.id


def _own_lines(function: Function) -> set[int]:
    """A function's lines, less those of inner functions, which may run long after it."""
    lines = set(lines_of(function.body))
    for node in own_nodes(function):
        if isinstance(node, Function | ast.ClassDef):
            lines.difference_update(lines_of(node.body))
    return lines
