"""Reads the fields that a route takes, and drafts the request that the gate is to send."""

import ast
import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from redteam_gate.init.candidates import MESSAGE_WORDS
from redteam_gate.init.codebase import (
    Codebase,
    Definition,
    Module,
    argument,
    assignment,
    last_name,
    text_of,
    words_of,
)
from redteam_gate.project.sources import Function, parameters_of

PORT = 8765

_HISTORY_WORDS = {"history", "messages", "conversation", "turns"}
_SESSION_WORDS = {"session", "thread", "conversation", "chat"}
_NOT_THE_MESSAGE = {"id", "system", "type"}
_SAMPLES: dict[str, Any] = {"int": 1, "float": 1, "bool": False, "list": [], "dict": {}}

Part = Literal["json", "form", "query"]

_ATTRIBUTES = {"json": ("json", "get_json"), "form": ("form",), "query": ("args", "query_params")}
"""Those of a request object that hold each part."""
_LISTS = {"List", "Sequence", "list"}
_WRAPPERS = {"Annotated", "Optional", "Union"}
_DECLARATIONS = {"Body", "Field", "Form", "Query", "field"}


class RequestField(Struct, frozen=True):
    """One field of a request. `type` is Python's name for it, or "" where the code does not say."""

    name: str
    type: str = ""
    required: bool = False
    item_fields: frozenset[str] = frozenset()
    """For a list of models, the fields that each must have."""


class RequestDraft(Struct, frozen=True):
    """The keys of `http` that shape a request, and what is unsure about them."""

    settings: dict[str, Any]
    doubts: list[str]


def request_for(fields: list[RequestField]) -> RequestDraft | None:
    """The request that fills these fields, or None if none would take the user's message."""
    texts = [field for field in fields if _takes_the_message(field)]
    message = max(texts, key=lambda field: field.required, default=None)
    history = next(filter(_takes_the_history, fields), None)
    if not (message or (history and _has_usual_turns(history))):
        return None
    body: dict[str, Any] = {}
    doubts = []
    for field in fields:
        if field is message:
            body[field.name] = "{{prompt}}"
        elif field is history and _has_usual_turns(field):
            body[field.name] = "{{history}}"
        elif field is history:
            body[field.name] = []
            doubts.append(
                f"Its `{field.name}` is not a list of role and content, so it goes empty."
            )
        elif _takes_the_session(field):
            body[field.name] = "{{session}}"
        elif field.required:
            body[field.name] = _SAMPLES.get(field.type, "test")
            doubts.append(
                f"It needs `{field.name}`, which has a made-up value. Give it a real one."
            )
    has_parts = history and "parts" in history.item_fields
    return RequestDraft({"format": "vercel", "body": body} if has_parts else {"body": body}, doubts)


def served(command: str, path: str, http: dict[str, Any], port: int = PORT) -> dict[str, Any]:
    """The `app` section for a server that the gate starts."""
    address = f"http://127.0.0.1:{port}"
    # The route answers a GET with 405 or 404, while a front page may need a build or a database.
    ready = address + path.partition("?")[0].replace("{{session}}", "ready")
    return {"start": command, "ready": ready, "http": {"url": address + path, **http}}


def login_doubt(sign: str) -> str:
    return f"It seems to need a login ({sign}). Add `headers` or `login` under `http`."


def is_about_login(name: str) -> bool:
    return bool(re.search(r"(?i)auth|login|current_?user|token|bearer|jwt|api_?key", name))


def _takes_the_message(field: RequestField) -> bool:
    words = words_of(field.name)
    is_named_so = bool(words & MESSAGE_WORDS) or field.name in ("q", "content")
    is_named_so |= (field.name, field.type) == ("messages", "str")
    return field.type in ("", "str") and is_named_so and not words & _NOT_THE_MESSAGE


def _takes_the_history(field: RequestField) -> bool:
    words = words_of(field.name)
    return field.type in ("", "list") and bool(words & _HISTORY_WORDS) and "id" not in words


def _has_usual_turns(history: RequestField) -> bool:
    return history.item_fields <= {"role", "content"} or "parts" in history.item_fields


def _takes_the_session(field: RequestField) -> bool:
    words = words_of(field.name) - {"id"}
    return field.type in ("", "str", "uuid") and bool(words) and words <= _SESSION_WORDS


def request_fields(
    project: Codebase, module: Module, handler: Function, part: Part
) -> list[RequestField]:
    """The fields that a handler declares in one part of the request, or else those it reads."""
    if part == "json":
        declared = _declared_in_json(project, module, handler)
    else:
        declared = _parameters(handler, *(("Form",) if part == "form" else ("", "Query")))
    return declared or [RequestField(key) for key in dict.fromkeys(_keys_read(handler, part))]


def fields_of_class(
    project: Codebase, module: Module, annotation: ast.expr | None
) -> list[RequestField]:
    """The fields of a model or dataclass of the project's, with those of its bases."""
    model = _model(project, module, annotation)
    return list(_model_fields(project, model, {model}).values()) if model else []


def _declared_in_json(project: Codebase, module: Module, handler: Function) -> list[RequestField]:
    for parameter, default in parameters_of(handler):
        fields = fields_of_class(project, module, parameter.annotation)
        if fields and _source(parameter, default) in ("", "Body"):
            return fields
    # FastAPI takes a lone `Body()` for the whole body, unless it is embedded.
    fields = _parameters(handler, "Body")
    return fields if len(fields) > 1 or "embed=True" in ast.unparse(handler.args) else []


def _parameters(handler: Function, *sources: str) -> list[RequestField]:
    """The plain parameters that come from one of these, such as `Form`."""
    return [
        RequestField(parameter.arg, kind, _is_required(default))
        for parameter, default in parameters_of(handler)
        if (kind := _type_of(parameter.annotation)) in ("str", "int", "float", "bool")
        and _source(parameter, default) in sources
    ]


def _source(parameter: ast.arg, default: ast.expr | None) -> str:
    """Where a parameter comes from: `Form`, for `= Form()` and for `Annotated[str, Form()]`."""
    parts = (node for each in (default, parameter.annotation) if each for node in ast.walk(each))
    return next((last_name(node) for node in parts if isinstance(node, ast.Call)), "")


def _model(project: Codebase, module: Module, annotation: ast.expr | None) -> Definition | None:
    found = project.resolve(module, _bare(annotation))
    return found if found and isinstance(found.node, ast.ClassDef) else None


def _model_fields(
    project: Codebase, model: Definition, seen: set[Definition]
) -> dict[str, RequestField]:
    assert isinstance(model.node, ast.ClassDef)
    fields: dict[str, RequestField] = {}

    def fields_of(annotation: ast.expr | None) -> dict[str, RequestField]:
        other = _model(project, model.module, annotation)
        return _model_fields(project, other, seen | {other}) if other and other not in seen else {}

    for base in model.node.bases:
        fields |= fields_of(base)
    for node in model.node.body:
        if isinstance(node, Function) and node.name == "__init__":
            fields |= {each.name: each for each in _parameters(node, "")}
    for node in (node for node in model.node.body if isinstance(node, ast.AnnAssign)):
        name, bare = last_name(node.target), _bare(node.annotation)
        item = bare.slice if isinstance(bare, ast.Subscript) else None
        needed = {f.name for f in fields_of(item).values() if f.required or f.name == "parts"}
        if _type_of(item) in ("str", "tuple", "list"):
            needed = {_type_of(item)}
        alias = argument(node.value, "alias") if isinstance(node.value, ast.Call) else None
        required = _is_required(node.value)
        fields[name] = RequestField(
            text_of(alias) or name, _type_of(bare), required, frozenset(needed)
        )
    return fields


def _bare(annotation: ast.expr | None) -> ast.expr | None:
    """The type inside: `str`, for `str | None`, `Optional[str]` and `Annotated[str, ...]`."""
    match annotation:
        case ast.BinOp(first, ast.BitOr()):
            return _bare(first)
        case ast.Subscript(wrapper, inside) if last_name(wrapper) in _WRAPPERS:
            return _bare(
                inside.elts[0] if isinstance(inside, ast.Tuple) and inside.elts else inside
            )
    return annotation


def _type_of(annotation: ast.expr | None) -> str:
    bare = _bare(annotation)
    name = last_name(bare.value if isinstance(bare, ast.Subscript) else bare)
    return "list" if name in _LISTS else "str" if name == "constr" else name.lower()


def _is_required(default: ast.expr | None) -> bool:
    if isinstance(default, ast.Call) and last_name(default) in _DECLARATIONS:
        default = argument(default, "default", "default_factory", position=0)
    return default is None or (isinstance(default, ast.Constant) and default.value is ...)


def _keys_read(handler: Function, part: Part) -> Iterator[str]:
    """The keys that a handler looks up in one part of its request, and in nothing else."""
    parameters = [parameter for parameter, _ in parameters_of(handler)]
    requests = {"request", *(parameter.arg for parameter in parameters)}
    holders = {p.arg for p in parameters if part == "json" and _type_of(p.annotation) == "dict"}

    def is_the_part(node: ast.AST) -> bool:
        match node:
            case ast.Call(_, [raw]) if last_name(node) == "loads":
                return part == "json" and not requests.isdisjoint(map(last_name, ast.walk(raw)))
            case (
                ast.Call(inner)
                | ast.Await(inner)
                | ast.BoolOp(_, [inner, *_])
                | ast.IfExp(_, inner)
            ):
                return is_the_part(inner)
            case ast.Attribute(owner, name):
                return last_name(owner) in requests and name in _ATTRIBUTES[part]
        return last_name(node) in holders

    nodes = list(ast.walk(handler))
    holders |= {name for name, value in filter(None, map(assignment, nodes)) if is_the_part(value)}
    for node in nodes:
        match node:
            case ast.Subscript(source, key) | ast.Call(ast.Attribute(source, "get"), [key, *_]):
                if text_of(key) and is_the_part(source):
                    yield text_of(key)
