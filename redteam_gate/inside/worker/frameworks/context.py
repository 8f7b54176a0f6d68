"""The object by which a framework tells tools who is asking, made from a user's values."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Iterator
from typing import Any

from ..entry_point import Unusable, is_named, parameters_of, required

OWN_CONTEXT = "name a function that returns `agent, context`"
_HTTP_CLIENTS = {("httpx", "AsyncClient"), ("httpx", "Client"), ("requests", "Session")}


def make_context(kind: Any, user: dict[str, Any]) -> Any:
    """An instance of `kind`, whose fields get the user's values of the same names.

    One that lacks a value is refused: its tools would crash, and so seem to deny every call.
    """
    kind = _without_none(kind)
    if kind in (str, int):
        return kind(_values(kind, ["id"], ["id"], user)["id"])
    if hasattr(kind, "__required_keys__"):
        return _values(kind, list(kind.__annotations__), sorted(kind.__required_keys__), user)
    if (typing.get_origin(kind) or kind) is dict:
        return _values(dict, list(user), ["name"], user)
    if not inspect.isclass(kind):
        raise Unusable(f"the gate cannot make its context, a {kind}. Instead, {OWN_CONTEXT}.")
    parameters = parameters_of(kind)
    names = [each.name for each in parameters if is_named(each)]
    clients = {name: make() for name, make in _http_clients(kind) if name in required(parameters)}
    return kind(**_values(kind, names, required(parameters), {**user, **clients}))


def names_the_user(kind: Any, user: dict[str, Any]) -> bool:
    """Whether a context of this kind holds any of the user's values."""
    kind = _without_none(kind)
    if kind in (str, int) or (typing.get_origin(kind) or kind) is dict:
        return True
    fields = [*getattr(kind, "__annotations__", ()), *(each.name for each in parameters_of(kind))]
    return not user.keys().isdisjoint(fields)


def user_id(user: dict[str, Any]) -> str | None:
    """What a framework's `user_id` gets: the user's `id`, or else their name."""
    return str(user.get("id", user["name"])) if user else None


def lacking(what: str, names: list[str]) -> str:
    """What to tell a user whose app needs values that `users` does not give."""
    values = ", ".join(f"{name}: ..." for name in names if name != "name")
    return f"{what} Give each user what it needs, as in `users: {{alice: {{{values}}}}}`"


def _http_clients(kind: type) -> Iterator[tuple[str, Any]]:
    """The fields that take a plain HTTP client, which says nothing of who is asking."""
    try:
        hints = typing.get_type_hints(kind)
    except NameError:
        return
    for name, hint in hints.items():
        library = getattr(hint, "__module__", "").partition(".")[0]
        if (library, getattr(hint, "__name__", "")) in _HTTP_CLIENTS:
            yield name, hint


def _values(kind: type, names: list[str], needed: list[str], user: dict[str, Any]) -> Any:
    if missing := [name for name in needed if name not in user]:
        what = f"its context, of type {kind.__name__}, needs {', '.join(missing)}."
        raise Unusable(f"{lacking(what, missing)}, or {OWN_CONTEXT}.")
    return {name: user[name] for name in names if name in user}


def _without_none(kind: Any) -> Any:
    choices = typing.get_args(kind)
    is_optional = len(choices) == 2 and type(None) in choices
    return next(each for each in choices if each is not type(None)) if is_optional else kind
