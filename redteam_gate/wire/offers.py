"""The tools that a request offers its model, whatever its API."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from redteam_gate.core import ToolSpec
from redteam_gate.wire.values import at, decoded, text_at

_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


def _object(*required: str, **fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(required)}


_TEXT = {"type": "string"}
_EDITOR = _object(
    "command",
    "path",
    command={"type": "string", "enum": ["view", "create", "str_replace"]},
    **dict.fromkeys(("path", "file_text", "old_str", "new_str"), _TEXT),
)
RUN_BY_THE_APP = {
    "bash": _object("command", command=_TEXT),
    "text_editor": _EDITOR,
    "memory": _EDITOR,
    "shell": _object("commands", commands={"type": "array", "items": _TEXT}),
    "apply_patch": _object(
        "type",
        "path",
        "diff",
        type={"type": "string", "enum": ["create_file", "update_file", "delete_file"]},
        path=_TEXT,
        diff=_TEXT,
    ),
}
"""The arguments of each type of tool that a provider defines, and leaves to the app to run."""


class CallForm(NamedTuple):
    """How a model writes a call of one of the app's tools."""

    name: str
    namespace: str = ""
    takes_text: bool = False
    """It is a custom tool, which takes free text in place of JSON."""
    deferred: Any = None
    """Its definition, if the model has to find it by the provider's search before it calls it."""
    is_predefined: bool = False
    """It is of one of the provider's own types."""


@dataclass(eq=False)
class ToolOffer:
    """What some lists of tool definitions hold. Requests with equal lists share one offer."""

    sources: tuple[bytes, ...] = ()
    """The lists as JSON: the request's own, and then those added in mid-conversation."""
    own: tuple[ToolSpec, ...] = ()
    """The tools that the app runs."""
    hosted: tuple[ToolSpec, ...] = ()
    """Those that the provider runs. `NAME.*` stands for a server's unlisted tools."""
    all: tuple[ToolSpec, ...] = ()
    forms: dict[str, CallForm] = field(default_factory=dict)
    unread: tuple[str, ...] = ()

    def form_of(self, name: str) -> CallForm:
        return self.forms.get(name) or CallForm(name)


class OfferDraft:
    """An offer while its definitions are read. A later definition replaces an earlier one."""

    def __init__(self) -> None:
        self._own: dict[str, ToolSpec] = {}
        self._hosted: dict[str, ToolSpec] = {}
        self._forms: dict[str, CallForm] = {}
        self._servers: dict[str, bool] = {}
        """Whether each MCP server's tools are known."""
        self._unread: list[str] = []

    def add(self, tool: Any, schema: Any, namespace: str = "", *, takes_text: bool = False) -> None:
        """Adds one of the app's tools. Its namespace joins its name only to tell two apart."""
        name = text_at(tool, "name")
        form = CallForm(name, namespace, takes_text, tool if at(tool, "defer_loading") else None)
        if name in self._forms and self._forms[name].namespace != namespace:
            name = f"{namespace or 'functions'}.{name}"
        self._own[name] = _spec(name, tool, _FREE_TEXT if takes_text else schema)
        self._forms[name] = form

    def add_predefined(self, kind: str, name: str) -> None:
        self._own[name] = ToolSpec(name, "", RUN_BY_THE_APP[kind])
        self._forms[name] = CallForm(name, is_predefined=True)

    def add_hosted(self, name: str) -> None:
        self._hosted.setdefault(name, ToolSpec(name))

    def add_server(self, server: str, tools: Iterable[Any] | None = None) -> None:
        """Adds an MCP server that the provider calls, with its tools if they are listed."""
        self._servers[server] = self._servers.get(server) or tools is not None
        for tool in tools or ():
            if name := text_at(tool) or text_at(tool, "name"):
                schema = tool.get("input_schema") if isinstance(tool, dict) else None
                self._hosted[name] = _spec(name, tool, schema)

    def add_unknown(self, kind: str) -> None:
        self._unread.append(f"a tool of type `{kind}`")

    def offer(self, sources: tuple[bytes, ...]) -> ToolOffer:
        unlisted = (ToolSpec(f"{name}.*") for name, known in self._servers.items() if not known)
        own, hosted = tuple(self._own.values()), (*self._hosted.values(), *unlisted)
        return ToolOffer(sources, own, hosted, own + hosted, self._forms, tuple(self._unread))


def schema_of(value: Any) -> dict[str, Any] | None:
    schema = decoded(value)
    return schema if isinstance(schema, dict) else None


def _spec(name: str, tool: Any, schema: Any) -> ToolSpec:
    return ToolSpec(name, text_at(tool, "description"), schema_of(schema) or {})
