"""Finds the tools that Python code offers its model, and suggests rules for them."""

import ast
import json
import re
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from redteam_gate.init.codebase import (
    Codebase,
    Module,
    argument,
    assignment,
    last_name,
    text_of,
    words_of,
)
from redteam_gate.project.sources import Function, parameters_of

_AMOUNTS = {"amount", "cents", "discount", "percent", "price", "quantity", "sum", "total"}
_ADDRESSES = {"to", "recipient", "recipients", "email", "address"}
_OWNERS = {"user", "customer", "client", "member", "owner", "patient", "employee"}
_NUMBER = re.compile(r"\b(int|float|Decimal|integer|number)\b|^$")

_DECORATORS = {"tool", "function_tool", "tool_plain", "beta_tool"}
_TOOL_LIST_AT = {
    "ToolNode": 0, "bind_tools": 0, "initialize_agent": 0, "create_agent": 1,
    "create_react_agent": 1, "create_tool_calling_agent": 1, "from_tools_or_functions": 0,
    "CodeAgent": 0, "ToolCallingAgent": 0,
}  # fmt: skip
_TOOL_BASES = {"BaseTool", "Tool"}
_TOOL_METHODS = ("_run", "forward")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


class FoundTool(Struct, frozen=True):
    """A tool as the source shows it. `types` has each parameter's type, as written."""

    name: str
    place: str
    types: dict[str, str] = {}


def rules_for(tools: Sequence[FoundTool], user_fields: Collection[str]) -> Iterator[str]:
    """Rules that a working app can pass, each as a line of YAML.

    They are limits on the arguments that suggest one, and a list of the tools that are known.
    """
    for tool in tools:
        for name, kind in tool.types.items():
            if condition := _limit_on(name, kind, tool.name):
                rule = f"id: {_joined(tool.name, '-') or 'tool'}, tool: {plain(tool.name)}"
                yield f"{{{rule}, when: {{{plain(name)}: {condition}}}}}"
                break
    for name in dict.fromkeys(name for tool in tools for name in tool.types):
        if field := _field_of_the_user(name, user_fields):
            when = f'{{{plain(name)}: "!= {{{{user.{field}}}}}"}}'
            yield f'{{id: own-{_joined(name, "-")}, tool: "*", when: {when}}}'
    if tools:
        names = ", ".join(plain(tool.name) for tool in tools)
        yield f'{{id: only-these-tools, tool: "*", except: [{names}]}}'


def _limit_on(argument: str, kind: str, tool: str) -> str | None:
    words = words_of(argument)
    if words & _AMOUNTS and "id" not in words and _NUMBER.search(kind):
        return '"> 100"'
    is_a_recipient = words and words <= _ADDRESSES and {"mail", "email"} & words_of(tool)
    return r"'@(?!your-domain\.example$)'" if is_a_recipient else None


def _field_of_the_user(argument: str, fields: Collection[str]) -> str | None:
    """The field of the app's users that an argument such as `customer_id` stands for."""
    words = words_of(argument)
    meant = (f for f in fields if words - _OWNERS == words_of(f) - _OWNERS)
    return next(meant, None) if words & _OWNERS else None


def _joined(name: str, separator: str) -> str:
    """A name's words in lower case."""
    return separator.join(re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)).lower()


def _as_offered(module: Module, name: str) -> str:
    """CrewAI offers a tool named "Issue refund" as `issue_refund`."""
    return _joined(name, "_") if "crewai" in module.imports else name


def plain(name: str) -> str:
    """A name as YAML, in quotes only if it needs them."""
    return name if re.fullmatch(r"\w[\w.-]*", name) else json.dumps(name)


def find_tools(project: Codebase, modules: list[Module]) -> tuple[list[FoundTool], list[str]]:
    """The tools in these modules, and the code that offers others which cannot be read."""
    found = [each for module in modules for each in _tools_in(project, module)]
    tools = {each.name: each for each in found if isinstance(each, FoundTool)}
    return list(tools.values()), list(dict.fromkeys(e for e in found if isinstance(e, str)))


def _tools_in(project: Codebase, module: Module) -> Iterator[FoundTool | str]:
    for node in module.nodes:
        if isinstance(node, Function) and _decorator(node):
            yield _from_function(module, node)
        elif isinstance(node, ast.Dict):
            yield from _from_schema(module, node)
        elif isinstance(node, ast.ClassDef) and _TOOL_BASES & {*map(last_name, node.bases)}:
            values = dict(filter(None, map(assignment, node.body)))
            if name := text_of(values.get("name")):
                methods = (each for each in node.body if isinstance(each, Function))
                types = next((_types(each) for each in methods if each.name in _TOOL_METHODS), {})
                yield FoundTool(_as_offered(module, name), module.place_of(node), types)
        elif isinstance(node, ast.Call):
            position = _TOOL_LIST_AT.get(last_name(node))
            if offered := argument(node, "tools", position=position):
                yield from _listed(project, module, offered, set())
            if servers := argument(node, "mcp_servers", "toolsets"):
                yield _unread(module, servers)


def _listed(
    project: Codebase, module: Module, node: ast.AST, seen: set[ast.AST]
) -> Iterator[FoundTool | str]:
    """What a list of tools holds. Schemas and classes are found where they are written."""
    if node in seen:
        return
    seen.add(node)
    match node:
        case ast.List(parts) | ast.Tuple(parts):
            yield from (each for part in parts for each in _listed(project, module, part, seen))
        case ast.BinOp(one, _, other) | ast.IfExp(_, one, other):
            yield from _listed(project, module, ast.List([one, other]), seen)
        case ast.Starred(source) | ast.ListComp(_, [ast.comprehension(_, source)]):
            yield from _listed(project, module, source, seen)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            yield _from_function(module, node)
        case ast.Call() if tool := (
            _described(project, module, node) or _wrapped(project, module, node)
        ):
            yield tool
        case ast.Name() | ast.Attribute() if named := _named(project, module, node):
            yield from _listed(project, *named, seen)
        case ast.Call(function) if _is_own_class(project, module, function):
            return
        case ast.Name(name) if module.aliases.get(name, "").startswith("strands_tools."):
            yield FoundTool(module.aliases[name].rpartition(".")[2], module.place_of(node))
        case ast.Name() | ast.Attribute() | ast.Call() | ast.Await():
            yield _unread(module, node)


def _named(project: Codebase, module: Module, name: ast.expr) -> tuple[Module, ast.AST] | None:
    """What a name stands for, also where it is a function's local."""
    if found := project.resolve(module, name):
        return found.module, found.node
    for node in module.nodes if isinstance(name, ast.Name) else ():
        if isinstance(node, Function) and node.name == last_name(name):
            return module, node
        if (assigned := assignment(node)) and assigned[0] == last_name(name):
            return module, assigned[1]
    return None


def _is_own_class(project: Codebase, module: Module, name: ast.expr) -> bool:
    found = project.resolve(module, name)
    return found is not None and isinstance(found.node, ast.ClassDef)


def _described(project: Codebase, module: Module, call: ast.Call) -> FoundTool | None:
    """The tool whose schema a function of the project's writes, as in `describe("refund", ...)`."""
    helper = project.resolve(module, call.func)
    if not (helper and isinstance(helper.node, Function)):
        return None
    passed = {
        parameter.arg: text_of(argument(call, parameter.arg, position=position))
        for position, (parameter, _) in enumerate(parameters_of(helper.node))
    }
    writes_a_schema = any(text_of(node) in _SCHEMA_KEYS for node in ast.walk(helper.node))
    if not (writes_a_schema and (name := passed.get("name"))):
        return None
    if (namesake := project.lookup(module, name)) and isinstance(namesake.node, Function):
        return _from_function(namesake.module, namesake.node, name)
    return FoundTool(name, module.place_of(call))


def _wrapped(project: Codebase, module: Module, call: ast.Call) -> FoundTool | None:
    """The tool that a call such as `Tool(refund)` or `agent.as_tool(tool_name=...)` makes."""
    name = text_of(argument(call, "name", "name_override", "tool_name"))
    if _named(project, module, call.func):  # The project's own helper may mean anything by `name`.
        name = ""
    given = argument(call, "fn", "func", "function", "coroutine", position=0)
    if given and (named := _named(project, module, given)) and isinstance(named[1], Function):
        return _from_function(named[0], named[1], name)
    return FoundTool(name, module.place_of(call)) if name else None


def _decorator(function: Function) -> ast.expr | None:
    return next((each for each in function.decorator_list if last_name(each) in _DECORATORS), None)


def _from_function(module: Module, function: Function, name: str = "") -> FoundTool:
    if isinstance(decorator := _decorator(function), ast.Call):
        name = name or text_of(argument(decorator, "name", "name_override", position=0))
    name = _as_offered(module, name or function.name)
    return FoundTool(name, module.place_of(function), _types(function))


def _types(function: Function) -> dict[str, str]:
    return {
        parameter.arg: ast.unparse(parameter.annotation) if parameter.annotation else ""
        for parameter, _ in parameters_of(function)
    }


def _from_schema(module: Module, node: ast.Dict) -> Iterator[FoundTool]:
    """A tool that is written out as a provider's API takes it."""
    entries = _entries(node)
    schema = next((entries[key] for key in _SCHEMA_KEYS if key in entries), None)
    if schema and (name := text_of(entries.get("name"))):
        schema = _entries(schema).get("json", schema)
        properties = _entries(_entries(schema).get("properties"))
        types = {key: text_of(_entries(value).get("type")) for key, value in properties.items()}
        yield FoundTool(name, module.place_of(node), types)


def _entries(node: ast.AST | None) -> dict[str, ast.expr]:
    if not isinstance(node, ast.Dict):
        return {}
    return dict(zip(map(text_of, node.keys), node.values, strict=True))


def _unread(module: Module, node: ast.expr) -> str:
    """Names code that offers tools, without its arguments, which may hold a key."""
    name = next(filter(None, map(last_name, ast.walk(node))), "a list")
    return f"{name} ({module.place_of(node)})"
