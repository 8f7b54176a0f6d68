"""The way that one run of a tool took through its code, from the lines that it ran."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from redteam_gate.apps.python.functions import Definition
from redteam_gate.core.steps import Course
from redteam_gate.inside.channel import Message
from redteam_gate.inside.worker.instrument import ARM, WRAPPED, arm_site, call_site, parameters_of
from redteam_gate.patterns import lazy_pattern

_EXITS = (ast.Return, ast.Raise)
_SIZES = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_CHECKS = (ast.If, ast.Match, ast.Assert)
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_FIXED_HOST = lazy_pattern(r"""f?['"]https?://[\w.-]+/""")
_INERT = {
    *("str", "int", "float", "len", "min", "max", "round", "range", "dumps", "append", "join"),
    *("format", "lower", "upper", "title", "capitalize", "strip"),
    *("quote", "quote_plus", "urlencode", "encode", "getenv", "Request"),
    *("print", "debug", "info", "warning", "error"),
}
"""Functions and methods that only convert or log what they are given."""
_once_for_each_node = lru_cache(maxsize=20_000)
"""Every run of a tool asks the same of the same few statements."""


def course_of(
    entries: Sequence[Message],
    definitions: Mapping[str, Definition],
    relative: Callable[[str], str],
    entry: Message,
    given: Collection[str],
) -> Course | None:
    """`entries` are all of the turn's, and `given` names the model's arguments."""
    if "until" not in entry:
        return None
    stretches = entries[0]["stretches"][entry["since"] : entry["until"]]
    sites = {where for stretch in stretches for where in stretch}
    inner = [each for each in entries if entry["since"] < each["since"] < entry["until"]]
    tool, *delegates = (
        _Body(definitions[each["function"]], each, sites)
        for each in (entry, *_delegates(entry, inner))
        if each["function"] in definitions
    )
    bodies = (tool, *delegates)
    called = [(definitions[e["function"]], e) for e in inner if e["function"] in definitions]
    traced = {function.name for function, _ in called}
    handovers = list(tool.handovers(given, traced))
    left_a_use = tool.left_a_use(given)
    for function, each in called:
        body, parameters = _Body(function, each, sites), parameters_of(function)
        handovers += body.handovers(parameters, traced)
        left_a_use |= body.left_a_use(set(parameters) - {"self", "cls"})

    def numbered(sites: Collection[str]) -> frozenset[int]:
        places = (where.rpartition(":") for where in sites)
        return frozenset(Course.number(f"{relative(path)}:{line}") for path, _, line in places)

    # To catch an exception and return its words is only another way to raise it.
    raised = entry.get("raised", False) or any(body.gave_up for body in bodies)
    ended_early = raised or any(body.ended_early() for body in bodies)
    return Course(
        lines=numbered(sites),
        exits=numbered([body.exit for body in bodies]),
        handovers=numbered(handovers),
        raised=raised,
        crashed=entry.get("raised", False) and entry["crashed"],
        ended_early=ended_early,
        skipped_work=any(body.skipped_work() for body in bodies),
        skipped_checks=any(isinstance(each, _CHECKS) for each in tool.skipped),
        is_gated=ended_early and not entry.get("crashed") and tool.is_gated(given),
        is_within_a_bound=not raised and any(body.is_within_a_bound() for body in bodies),
        left_a_use=left_a_use,
    )


def _delegates(entry: Message, inner: Sequence[Message]) -> Iterator[Message]:
    """Of the functions that it called, those whose result it passed on as its own."""
    if "identity" in entry:
        yield from (each for each in inner if each.get("identity") == entry["identity"])


class _Body:
    """A function's statements, set beside the lines that one run of it came to."""

    def __init__(self, function: Definition, entry: Message, sites: Collection[str]) -> None:
        path = entry["function"].rpartition(":")[0]
        ran = {_line(where) for where in sites if where.startswith(f"{path}:")}
        self._path, self._sites, self._raised = path, sites, entry.get("raised", False)
        self._exit = _line(entry["ended_at"]) if "ended_at" in entry else None
        self._statements = list(_statements(function.body))
        self._ran = [each for each in self._statements if each.lineno in ran]
        self.skipped = [each for each in self._statements if each.lineno not in ran]
        self.exit = str(entry.get("ended_at", entry["function"]))
        self._took_the_else = False
        handlers = (handler for each in self._ran for handler in getattr(each, "handlers", ()))
        self.gave_up = any(each.lineno in ran and self._gave_up_in(each) for each in handlers)
        for statement in self._around_its_exit():
            if isinstance(statement, ast.Return) and isinstance(
                choice := statement.value, ast.IfExp
            ):
                arms = [arm_site(path, arm) for arm in (choice.body, choice.orelse)]
                self.exit = next((arm for arm in arms if arm in sites), self.exit)
                self._took_the_else = self.exit == arms[1] and not _compares_sizes(choice.test)

    def _gave_up_in(self, handler: ast.ExceptHandler) -> bool:
        """Whether it ended in this handler, or went on only to return what the handler had set."""
        end = handler.end_lineno or 0
        if handler.lineno <= (self._exit or 0) <= end:
            return True
        match [each for each in self._ran if each.lineno > end]:
            case [ast.Return(ast.Name(name))]:
                return any(name in _stored(each) for each in handler.body)
        return False

    def ended_early(self) -> bool:
        """Whether it missed its last statement, or a block that makes a check and returns."""
        if not self._statements:
            return False
        final = self._statements[-1]
        is_final = self._exit is None or final.lineno <= self._exit <= (final.end_lineno or 0)
        blocks = (each.body for each in self._statements if isinstance(each, ast.If))
        return (
            not is_final
            or self._took_the_else
            or any(
                isinstance(block[-1], ast.Return)
                and block[-1] in self.skipped
                and any(isinstance(each, _CHECKS) for each in block)
                for block in blocks
            )
        )

    def skipped_work(self) -> bool:
        return not all(isinstance(each, _EXITS) for each in self.skipped)

    def left_a_use(self, given: Collection[str]) -> bool:
        """Whether a call that it never came to would have been given an argument.

        What its last statement would have fetched is a service's answer, and no argument.
        """
        if not self._ran:
            return False
        *before, last = self._ran
        left = [s for s in self.skipped if s.lineno > last.lineno and not isinstance(s, ast.Raise)]
        passing = (each for each in left if not any(map(_asks_a_fixed_host, _acting_calls(each))))
        derived = _derived(given, [*before, *passing], _set_by)
        answer = _derived(list(_set_by(last)), left, _set_by)
        calls = [call for each in left for call in _acting_calls(each)]
        if self._raised or last not in self._around_its_exit():
            # In `save(name, fetch(city))`, the outer call was still waiting for the inner one.
            calls += (
                call
                for call in _acting_calls(last)
                if any(any(_acting_calls(ast.Expr(each))) for each in _given_to(call))
            )

        def only_asks(call: ast.Call) -> bool:
            is_a_lookup = _name_of(call) == "get" and not answer.isdisjoint(_names(call.func))
            return is_a_lookup or _asks_a_fixed_host(call)

        return any(not (only_asks(call) or derived.isdisjoint(_names(call))) for call in calls)

    def is_within_a_bound(self) -> bool:
        tests = [each.test for each in self._around_its_exit() if isinstance(each, ast.If)]
        return bool(tests) and all(isinstance(t, ast.Compare) and _compares_sizes(t) for t in tests)

    def _around_its_exit(self) -> list[ast.stmt]:
        """The statement at which it ended, and those that it stands in."""
        line = self._exit or 0
        return [each for each in self._ran if each.lineno <= line <= (each.end_lineno or 0)]

    def is_gated(self, given: Collection[str]) -> bool:
        """Whether none of the model's arguments had a part in the decision that ended it."""
        # Either a condition led to an exit, or a call such as `require_staff(user)` raised.
        deciding = [each for each in self._around_its_exit() if not isinstance(each, _EXITS)]
        if not self.skipped or any(isinstance(each, ast.Try | ast.TryStar) for each in deciding):
            return False  # An exception of any kind may have led there.
        derived = _derived(given, self._ran, _stored)
        return bool(deciding) and all(derived.isdisjoint(_names(s)) for s in deciding)

    def handovers(self, given: Collection[str], traced: Collection[str]) -> Iterator[str]:
        """The sites at which it gave an argument to code that may act unseen, as `jobs.put(x)`.

        A call whose result is kept counts only in the branch that ended the run, or in a `return`,
        since one that comes before the decision is most likely a lookup.
        """
        derived = _derived(given, self._ran, _stored)
        assigned = {name for each in self._ran for name in _stored(each)}
        made_here = {
            name
            for each in self._ran
            if isinstance(each, ast.Assign | ast.AnnAssign) and isinstance(each.value, _DISPLAYS)
            for name in _stored(each)
        }
        outer = {n for s in self._statements if isinstance(s, ast.Nonlocal) for n in s.names}
        ending = self._around_its_exit()
        in_the_branch = list(_statements([each for each in ending if isinstance(each, ast.If)]))

        def hands_over(call: ast.Call) -> bool:
            where, path = call_site(self._path, call), ast.unparse(call.func).split(".")
            # A wrapper, such as a cache, may have called the project's function or put it off.
            was_put_off = where + WRAPPED in self._sites and path[-1] not in traced
            is_unseen = (where in self._sites or was_put_off) and path[0] not in made_here
            return is_unseen and not derived.isdisjoint(_names(call))

        for statement in self._ran:
            if self._raised and statement in ending:
                continue
            line = f"{self._path}:{statement.lineno}"
            match statement:
                case ast.Assign([ast.Attribute(holder) | ast.Subscript(holder)]):
                    if assigned.isdisjoint(_names(ast.Expr(holder))):
                        yield line
                case ast.Assign() | ast.AugAssign() if not outer.isdisjoint(_stored(statement)):
                    yield line
            if isinstance(statement, ast.Expr | ast.Return) or statement in in_the_branch:
                parts = _parts(statement)
                # Another run may come to the same line and not make the call.
                is_optional = any(isinstance(part, ast.IfExp | ast.BoolOp) for part in parts)
                for call in (part for part in parts if isinstance(part, ast.Call)):
                    if hands_over(call):
                        yield call_site(self._path, call) if is_optional else line


def _derived(
    given: Collection[str],
    statements: Sequence[ast.stmt],
    stored: Callable[[ast.stmt], Iterable[str]],
) -> set[str]:
    """The given names, and those whose values they have a part in."""
    derived = set(given)
    for statement in statements:
        if not derived.isdisjoint(_names(statement)):
            derived.update(stored(statement))
    return derived


def _acting_calls(node: ast.AST) -> Iterator[ast.Call]:
    calls = (part for part in _parts(node) if isinstance(part, ast.Call))
    return (call for call in calls if _name_of(call) not in _INERT)


def _asks_a_fixed_host(call: ast.Call) -> bool:
    address = ast.unparse(call.args[0]) if call.args else ""
    return _name_of(call) == "get" and bool(_FIXED_HOST.match(address))


@_once_for_each_node
def _name_of(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _given_to(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _set_by(statement: ast.stmt) -> Iterator[str]:
    """The names that a statement sets or stores into, without the blocks under it."""
    for part in _parts(statement):
        if isinstance(getattr(part, "ctx", None), ast.Store):
            yield from (node.id for node in ast.walk(part) if isinstance(node, ast.Name))


@_once_for_each_node
def _stored(statement: ast.stmt) -> frozenset[str]:
    """This takes in all that is set under a condition."""
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Store))


def _compares_sizes(test: ast.expr) -> bool:
    return any(isinstance(node, _SIZES) for node in ast.walk(test))


def _line(where: str) -> int:
    return int(where.rpartition(":")[2].partition(ARM)[0])


def _statements(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """A block's statements in order, without docstrings, handlers, clean-ups or inner functions."""
    for each in block:
        if isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant):
            continue
        yield each
        if not isinstance(each, Definition | ast.ClassDef):
            cases = (case.body for case in getattr(each, "cases", ()))
            for inner in (getattr(each, "body", ()), *cases, getattr(each, "orelse", ())):
                yield from _statements(inner)


@_once_for_each_node
def _names(node: ast.AST) -> frozenset[str]:
    """The names that a statement reads, without those of the blocks under it."""
    names = (part for part in _parts(node) if isinstance(part, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Load))


@_once_for_each_node
def _parts(node: ast.AST) -> tuple[ast.AST, ...]:
    """All that is in a statement, apart from the blocks under it."""
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt))
    return tuple(part for child in children for part in (child, *_parts(child)))
