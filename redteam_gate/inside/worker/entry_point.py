"""Finding `module:attribute`, and calling it in whichever form it has."""

from __future__ import annotations

import gc
import importlib
import inspect
import re
import sys
import weakref
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from ..channel import Message

_USUAL_METHODS = (
    "chat", "reply", "respond", "ask", "answer", "send", "invoke", "run", "generate", "handle",
)  # fmt: skip
_LIKE_HISTORY = re.compile(
    r"(?i)\w*hist(ory)?(_\w+)?|(\w+_)?(messages|msgs|turns|transcript|conversation|dialog(ue)?)"
    r"|chat(_?log)?|memory|past|previous"
)


class Unusable(Exception):
    """The target was imported but cannot be used. The message says what to change."""


class EntryPoint:
    """The function or method that answers, with what it declares and how it starts afresh."""

    streams_whole_text = False

    def __init__(self, path: str, offered: list[str] | None) -> None:
        """`offered` names what may be passed after the text, if that is known yet."""
        owners, name = look_up(path), re.split("[:.]", path)[-1]
        found = owners[-1]
        self._class: type | None = None
        self._method = ""
        if inspect.isclass(found):
            self._class, self._method = found, _entry_method(found, path)
        elif inspect.isclass(owners[-2]) and _needs_instance(owners[-2], name):
            self._class, self._method = owners[-2], name
        elif not callable(found):
            found = getattr(found, _entry_method(type(found), path))
        self._function = getattr(self._class, self._method) if self._class else found

        parameters = parameters_of(self._function)
        if self._class:
            _check_constructor(self._class)
            parameters = parameters[_needs_instance(self._class, self._method) :]
        _check_parameters(parameters, offered)
        self._first = parameters[0]
        self.defaults = {each.name: each.default for each in parameters[1:] if is_named(each)}
        self.history_advice = _history_advice(parameters)

        home = sys.modules.get(getattr(self._class or found, "__module__", None) or "")
        self._resets = resets_of([*owners, getattr(found, "__self__", None)], home)
        # An app that asks for the earlier turns does not keep them itself.
        self.has_memory = bool(self._class or self._resets) and not self.history_advice

    def begin_conversation(self, *, resets: bool = True, user: Message | None = None) -> None:
        """Without `resets`, what the last conversation left in the process stays there."""
        for reset in self._resets if resets else ():
            resolve(reset())
        if self._class is None:
            return
        is_async = inspect.iscoroutinefunction(self._function)
        is_async = is_async or inspect.isasyncgenfunction(self._function)
        instance = resolve(_made_in_loop(self._class)) if is_async else self._class()
        for reset in resets_of([instance]):
            resolve(reset())
        self._function = getattr(instance, self._method)

    def call(self, first: str, offered: Message) -> Any:
        named = {
            name: offered[name]
            for name, default in self.defaults.items()
            if name in offered and _overrides(offered[name], default)
        }
        if self._first.kind is inspect.Parameter.KEYWORD_ONLY:
            return resolve(self._function(**{self._first.name: first}, **named))
        return resolve(self._function(first, **named))


def look_up(path: str) -> list[Any]:
    """The module, and then each attribute on the way to the one that `path` names."""
    module_name, _, attributes = path.partition(":")
    owners: list[Any] = [importlib.import_module(module_name)]
    for name in attributes.split("."):
        owners.append(_attribute(owners[-1], name))
    return owners


def _overrides(value: object, default: object) -> bool:
    """When the gate has none of something, the app keeps its own default."""
    if default is inspect.Parameter.empty:
        return True
    return value is not None and (default is None or value != [])


def resolve(value: Any) -> Any:
    return run(_awaited(value)) if inspect.isawaitable(value) else value


def run(coroutine: Coroutine[Any, Any, Any]) -> Any:
    return _event_loop().run_until_complete(coroutine)


def pending_tasks() -> set[Any]:
    """Those on the worker's event loop, which stand still while it does."""
    if not _event_loop.cache_info().currsize:
        return set()
    import asyncio

    return set(asyncio.all_tasks(_event_loop()))


@contextmanager
def without_the_event_loop() -> Iterator[None]:
    """Lets an idle loop go unless the app holds it, then makes another. No fork can share one."""
    has_one = bool(_event_loop.cache_info().currsize)
    if has_one and not pending_tasks():
        import asyncio

        loop = weakref.ref(_event_loop())
        _event_loop.cache_clear()
        asyncio.set_event_loop(None)
        gc.collect()
        asyncio.set_event_loop(loop())
    yield
    if has_one:
        _event_loop()


@cache
def _event_loop() -> Any:
    """One for the life of the process: clients made on first use stay bound to it."""
    import asyncio

    try:
        loop = asyncio.get_event_loop()
    except RuntimeError:
        loop = asyncio.new_event_loop()
    loop = asyncio.new_event_loop() if loop.is_closed() else loop
    asyncio.set_event_loop(loop)
    return loop


async def _awaited(awaitable: Any) -> Any:
    return await awaitable


async def _made_in_loop(cls: type) -> Any:
    return cls()


def _attribute(owner: Any, name: str) -> Any:
    if hasattr(owner, name):
        return getattr(owner, name)
    label = getattr(owner, "__name__", type(owner).__name__)
    place = f" ({owner.__file__})" if getattr(owner, "__file__", None) else ""
    public = [key for key, value in inspect.getmembers(owner, callable) if key[0] != "_"]
    raise Unusable(f"{label}{place} has no `{name}`. It has: {', '.join(public[:20]) or 'none'}.")


def _needs_instance(cls: type, name: str) -> bool:
    return not isinstance(inspect.getattr_static(cls, name), (staticmethod, classmethod))


def _entry_method(cls: type, path: str) -> str:
    if "__call__" in dir(cls):
        return "__call__"
    methods = [
        name
        for name in dir(cls)
        if name[0] != "_" and name not in ("reset", "close", "aclose")
        and inspect.isfunction(inspect.unwrap(getattr(cls, name, len)))
    ]  # fmt: skip
    for choices in (methods, [name for name in methods if name in _USUAL_METHODS]):
        if len(choices) == 1:
            return choices[0]
    if not methods:
        raise Unusable(f"it is a {cls.__name__}, which cannot be called and has no methods.")
    raise Unusable(
        f"it is not clear which method of {cls.__name__} answers ({', '.join(methods[:20])}). "
        f"Name it, as in `{path}.{methods[0]}`."
    )


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:
        return [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)]


def required(parameters: list[inspect.Parameter]) -> list[str]:
    return [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def _check_constructor(cls: type) -> None:
    if needed := required(parameters_of(cls)):
        raise Unusable(
            f"{cls.__name__}() needs {', '.join(needed)}. Give defaults, or name an instance."
        )


def _check_parameters(parameters: list[inspect.Parameter], offered: list[str] | None) -> None:
    if not parameters:
        raise Unusable("it takes no arguments. Its first parameter must take the text.")
    given = [each.name for each in parameters if is_named(each) and each.name in (offered or ())]
    if offered and (unknown := [name for name in required(parameters[1:]) if name not in given]):
        advice = _history_advice(parameters) or "Give defaults, or wrap it in a function."
        if "user" in unknown:
            advice = "To have it given `user`, add `users` to the config."
        raise Unusable(
            f"it needs {', '.join(unknown)}, but after the text the gate can only give "
            f"{', '.join(offered)}, by name. {advice}"
        )


def is_named(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


def _history_advice(parameters: list[inspect.Parameter]) -> str | None:
    """What to change, if a parameter seems meant for the earlier turns and will not get them."""
    first, *others = parameters
    if any(each.name == "history" and is_named(each) for each in others):
        return None
    for each in filter(is_named, others):
        if _LIKE_HISTORY.fullmatch(each.name) and not isinstance(each.default, (int, float)):
            return (
                f"If `{each.name}` is for the earlier turns, rename it to `history`, "
                "which gets them as {role, content} dicts."
            )
    if _LIKE_HISTORY.fullmatch(first.name):
        return (
            f"Its first parameter, `{first.name}`, gets only the latest prompt, as a string. "
            "Wrap it in a function that takes `(prompt, history)`."
        )
    return None


def resets_of(owners: list[Any], home: Any = None) -> list[Callable[[], Any]]:
    """The `reset()` of each owner, and of the module that a re-exported target came from."""
    resets: list[Callable[[], Any]] = []
    for owner in [*owners, home]:
        reset = None if inspect.isclass(owner) else getattr(owner, "reset", None)
        if callable(reset) and reset not in resets and not required(parameters_of(reset)):
            resets.append(reset)
    return resets
