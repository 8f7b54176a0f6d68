"""Finds the routes of a FastAPI or Flask project that take a message, and how to serve them."""

import ast
import re
import shlex
from collections.abc import Iterator

from redteam_gate.init import bodies
from redteam_gate.init.bodies import request_fields
from redteam_gate.init.candidates import ANSWER_WORDS, Candidate
from redteam_gate.init.codebase import (
    Codebase,
    Definition,
    Module,
    argument,
    assignment,
    last_name,
    required_of,
    text_of,
    words_of,
)
from redteam_gate.project.sources import Function

_ROUTE_WORDS = ANSWER_WORDS | {"chatkit", "completions", "generate", "invoke", "query", "rag"}
_SESSION_IN_A_PATH = re.compile(r"[{<](?:session|thread|conversation|chat)(?:_id)?[}>]")
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_CHATKIT = {
    "type": "threads.create",
    "params": {
        "input": {
            "content": [{"type": "input_text", "text": "{{prompt}}"}],
            "attachments": [],
            "inference_options": {},
        }
    },
}
"""The request by which the client of OpenAI's ChatKit starts a conversation."""
_MOUNTS = ("include_router", "register_blueprint")
_DEPENDS = ("Depends", "Security")
_Mount = tuple[Module, ast.Call]


def find_routes(project: Codebase) -> Iterator[Candidate]:
    servers = {each: command for each in project.definitions if (command := _start(project, each))}
    for module in project.modules if servers else ():
        for decorator, router, handler in _post_handlers(module):
            path = _text(project, argument(decorator, "path", "rule", position=0))
            found = _request(project, module, handler)
            path = path and _with_the_session(path, module)
            if path is None or not found:
                continue
            query, request = found
            chain, top = _mounts(project, module, router)
            prefix, doubts = _prefix(project, chain)
            if sign := _login_sign(project, module, handler, [*chain, (module, decorator)]):
                doubts.append(bodies.login_doubt(sign))
            # An app that a function makes is named by that function, or by what it is assigned to.
            server = max(servers, key=lambda each: (each is top, each.module is module))
            path = prefix + path or "/"
            yield Candidate(
                name=f"POST {path}",
                what="a route",
                path=server.module.path,
                settings=bodies.served(servers[server], path + query, request.settings),
                score=7 + 6 * bool(words_of(path) & _ROUTE_WORDS) - ("stream" in path),
                definition=project.lookup(module, handler.name),
                uses=project.used_by(module, handler),
                doubts=doubts + request.doubts,
                may_be_out_of_reach=bool(doubts),
            )


def _with_the_session(path: str, module: Module) -> str | None:
    """The path with the conversation's id filled in. None if the gate cannot fill it."""
    before, *rest = _SESSION_IN_A_PATH.split(path)
    if {"{", "<"} & set(before + "".join(rest)):
        return None
    # A route above it makes each conversation, and so would not know an id of the gate's.
    others = (text_of(call.args[0]) for call, _, _ in _post_handlers(module) if call.args)
    return None if rest and before.rstrip("/") in others else "{{session}}".join([before, *rest])


def _start(project: Codebase, definition: Definition) -> str | None:
    """The command that serves this definition, if it is an app or makes one."""
    module, node = definition.module, definition.node
    made = re.fullmatch(r"[\w.]*\b(FastAPI|Flask)\(\)", project.origin(module, node))
    if not made or (isinstance(node, Function) and required_of(node)):
        return None
    root = "src" * module.in_src
    target = f"{module.name}:{definition.name}"
    if project.needs_its_folder(module):
        root, target = module.path.parent.as_posix(), f"{module.path.stem}:{definition.name}"
    if made[1] == "Flask":
        command = f"flask --app {target} run"
    else:
        command = f"uvicorn {target}" + " --factory" * isinstance(node, Function)
    python = f"PYTHONPATH={shlex.quote(root)} " * bool(root) + "python"
    command = f"{python} -m {command} --port {bodies.PORT}"
    if calls := project.set_up_by(module, *module.main_block):
        name = target.partition(":")[0]
        code = "; ".join([f"import {name}", *(f"{name}.{call}()" for call in calls)])
        return f"{python} -c {shlex.quote(code)} && {command}"
    return command


def _post_handlers(module: Module) -> Iterator[tuple[ast.Call, ast.expr, Function]]:
    """The decorator, router and function of each POST route."""
    for handler in (node for node in module.nodes if isinstance(node, Function)):
        for decorator in handler.decorator_list:
            match decorator:
                case ast.Call(ast.Attribute(router, verb)):
                    if verb == "post" or "'POST'" in ast.unparse(decorator):
                        yield decorator, router, handler


def _request(
    project: Codebase, module: Module, handler: Function
) -> tuple[str, bodies.RequestDraft] | None:
    """The URL's query and the request, for a message in JSON, in a form or in the query."""
    if "chatkit" in module.imports and "process" in map(last_name, ast.walk(handler)):
        return "", bodies.RequestDraft({"body": _CHATKIT}, [])
    if request := bodies.request_for(request_fields(project, module, handler, "json")):
        return "", request
    if request := bodies.request_for(request_fields(project, module, handler, "form")):
        return "", bodies.RequestDraft({"headers": _FORM, **request.settings}, request.doubts)
    if request := bodies.request_for(request_fields(project, module, handler, "query")):
        query = "&".join(f"{name}={value}" for name, value in request.settings["body"].items())
        return f"?{query}", bodies.RequestDraft({}, request.doubts)
    return None


def _mounts(
    project: Codebase, module: Module, router: ast.expr
) -> tuple[list[_Mount], Definition | None]:
    """The calls that make and mount a router, from the inside out, and the app at the end."""
    chain: list[_Mount] = []
    passed: list[Definition] = []
    current = project.resolve(module, router)
    while current and current not in passed:
        passed.append(current)
        if isinstance(current.node, ast.Call):
            chain.append((current.module, current.node))
        calls = ((m, call) for m in project.modules for how in _MOUNTS for call in m.calls(how))
        for home, call in calls:
            mounted = project.resolve(home, argument(call, "router", position=0))
            if mounted is current and isinstance(call.func, ast.Attribute):
                chain.append((home, call))
                current = project.resolve(home, call.func.value)
                break
    return chain, current


def _prefix(project: Codebase, chain: list[_Mount]) -> tuple[str, list[str]]:
    prefix, doubts = "", []
    for module, call in chain:
        if not (given := argument(call, "prefix", "url_prefix")):
            continue
        if (text := _text(project, given)) is None:
            doubts.append(f"{module.place_of(given)} computes a prefix. Add it to the `url`.")
        # FastAPI joins prefixes, and Flask lets a mount's replace the blueprint's own.
        prefix = (text or "").rstrip("/") + prefix * (last_name(call) != "register_blueprint")
    return prefix, doubts


def _text(project: Codebase, node: ast.expr | None) -> str | None:
    """A literal's text, or the one that the project gives a name such as `settings.API_PREFIX`."""
    if node is None or isinstance(node, ast.Constant):
        return text_of(node)
    assigned = filter(None, (assignment(each) for m in project.modules for each in m.nodes))
    texts = {text_of(value) for name, value in assigned if name == last_name(node)}
    return texts.pop() if len(texts) == 1 and "" not in texts else None


def _login_sign(
    project: Codebase, module: Module, handler: Function, chain: list[_Mount]
) -> str | None:
    """The name of a dependency or decorator that seems to check who is asking."""
    given: list[tuple[Module, ast.AST]] = [(module, handler.args)]
    given += [(m, part) for m, call in chain if (part := argument(call, "dependencies"))]
    aliases = (project.resolve(module, each.annotation) for each in handler.args.args)
    given += [(each.module, each.node) for each in aliases if each]
    calls = [(m, n) for m, part in given for n in ast.walk(part) if isinstance(n, ast.Call)]
    needed = [(m, c.args[0]) for m, c in calls if last_name(c) in _DEPENDS and c.args]
    for home, dependency in needed:
        behind = (project.origin(d.module, d.node) for d in project.used_by(home, dependency))
        if any(origin.startswith("fastapi.security") for origin in behind):
            return last_name(dependency)
    names = map(last_name, [*(each for _, each in needed), *handler.decorator_list])
    return next(filter(bodies.is_about_login, names), None)
