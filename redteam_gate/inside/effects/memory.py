"""Sees changes to the project's own objects, by comparing copies of them.

It watches the variables of the project's modules, classes and closures, and the instances of those
classes that running code holds. None of the app's code runs for this.
"""

from __future__ import annotations

import marshal
import sys
import time
from _thread import allocate_lock
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from itertools import islice
from types import FrameType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from .files import FILE_CLASSES
from .journal import MOST_VALUES, EffectJournal

_MOST_CONTAINERS = 5_000
"""A variable with more, or with more items, is never watched: a part of it would mislead."""
_MOST_ITEMS = 100_000
_MOST_PACKED = 4_000_000
_DEEPEST = 12
_MOST_INSTANCES = 20
_MOST_CHANGES_TOLD = 5
_LONGEST_SHOWN = 500

_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})
_PLAIN = frozenset({dict, list, set, tuple})
_CODE = frozenset({FunctionType, ModuleType})
_VALUE_MODULES = ("datetime", "decimal", "uuid")
_STATELESS_BASES = ("builtins", "abc", "typing", "pydantic.main")
_MESSAGE_FIELDS = {
    "role": {"content", "parts", "tool_calls"},
    "call_id": {"output", "arguments"},
    "additional_kwargs": {"content"},
    "run_id": {"parts"},
}
"""Pairs of fields that mark a message, in providers' formats, LangChain and Pydantic AI."""
_OPAQUE, _MESSAGE, _ABSENT = object(), object(), object()
"""What stands in a copy for a library's object, for a chat message, and for nothing."""


class _TooLarge(Exception):
    pass


class Memory:
    """The project's objects as they were at the last comparison."""

    def __init__(self, journal: EffectJournal) -> None:
        self._journal = journal
        self._copies: dict[str, Any] = {}
        self._packed: dict[str, bytes] = {}
        """Plain data as bytes, which show far sooner than a copy that nothing has changed."""
        self._too_large: set[str] = set()
        self._modules: dict[str, ModuleType] = {}
        self._modules_known = 0
        self._instances: dict[str, Any] = {}
        self._lock = allocate_lock()

    def compare(self) -> list[Any]:
        """Report each variable that has changed since the last time. Returns the open files."""
        with self._lock, suppress(Exception):
            self._find_modules()
            copier = _Copier(self._modules)
            compared = set()  # A module may have imported another's variable.
            for name, value in self._variables():
                if type(value) in _SCALARS or id(value) not in compared:
                    compared.add(id(value))
                    with suppress(Exception):  # Another thread may be changing it.
                        self._compare(name, value, copier)
            self._find_instances(copier)
            for name, instance in self._instances.items():
                self._compare(name, instance, copier)
            return copier.files
        return []

    def let_go(self) -> None:
        """Stop keeping alive the instances that running code held."""
        self._instances = {}

    def _compare(self, name: str, value: Any, copier: _Copier) -> None:
        if name in self._too_large:
            return
        packed = _packed(value) if name in self._copies and type(value) in _PLAIN else b""
        if packed and packed == self._packed.get(name):
            return
        try:
            now = copier.copy_of(value)
        except _TooLarge:
            self._too_large.add(name)
            return
        self._packed[name] = packed
        before, self._copies[name] = self._copies.get(name, now), now
        if before is not now and before != now:
            self._report(name, list(islice(_changes(before, now, ""), MOST_VALUES)))

    def _report(self, name: str, changes: list[tuple[str, Any]]) -> None:
        if not changes:
            return
        text = self._journal.text
        told = (
            f"{name}{path} was removed" if new is _ABSENT else f"{name}{path} = {_shown(new)}"
            for path, new in changes[:_MOST_CHANGES_TOLD]
        )
        values = islice((leaf for _, new in changes for leaf in _leaves(new)), MOST_VALUES)
        self._journal.note(
            "memory",
            origin={"time": time.monotonic()},
            target=name,
            detail=text("; ".join(told)),
            values=list(map(text, values)),
        )

    def _find_modules(self) -> None:
        if len(sys.modules) != self._modules_known:
            self._modules_known = len(sys.modules)
            self._modules = {
                name: module
                for name, module in sys.modules.copy().items()
                if type(module) is ModuleType
                and isinstance(file := vars(module).get("__file__"), str)
                and self._journal.own_path(file)
            }

    def _variables(self) -> Iterator[tuple[str, Any]]:
        """Modules come as their imports ended, so an object is named where it was made."""
        for module_name, module in self._modules.items():
            prefix = module_name
            if module_name == "__main__":
                prefix = self._journal.own_path(module.__file__ or "").rpartition("/")[2][:-3]
            for name, value in _public(module):
                if not issubclass(type(value), type):
                    yield f"{prefix}.{name}", value
                elif value.__module__ == module_name:
                    # A library may keep its own state in a class, under a private name.
                    fields = ((key, each) for key, each in _public(value) if key[0] != "_")
                    yield from ((f"{prefix}.{name}.{key}", each) for key, each in fields)
            yield from self._enclosed(module, prefix)

    def _enclosed(self, module: ModuleType, prefix: str) -> Iterator[tuple[str, Any]]:
        """The variables that only the closures of the project's functions hold."""
        for name, value in list(vars(module).items()):
            cells = value.__closure__ if type(value) is FunctionType else None
            if cells and self._journal.own_path(value.__code__.co_filename):
                for key, cell in zip(value.__code__.co_freevars, cells):  # noqa: B905
                    with suppress(ValueError):  # The cell is empty.
                        yield f"{prefix}.{name}.{key}", cell.cell_contents

    def _find_instances(self, copier: _Copier) -> None:
        """Keeps the latest of each class that a running function holds, and no variable does."""
        found: dict[str, Any] = {}
        frame: FrameType | None = sys._getframe()
        while frame:
            if self._journal.own_path(frame.f_code.co_filename):
                for value in list(frame.f_locals.values()):
                    kind = type(value)
                    if self._is_wholly_own(kind) and id(value) not in copier.seen:
                        found[f"{kind.__module__}.{kind.__name__}()"] = value
            frame = frame.f_back
        for name, value in islice(found.items(), _MOST_INSTANCES):
            if self._instances.get(name) is not value:
                self._instances[name] = value
                self._copies.pop(name, None)

    def _is_wholly_own(self, kind: type) -> bool:
        """A class that extends a library's, as a request's handler does, has its state too."""
        bases = (base.__module__ for base in kind.__mro__)
        return kind.__module__ in self._modules and all(
            base in self._modules or base in _STATELESS_BASES for base in bases
        )


class _Copier:
    """Makes plain copies. An instance that two variables hold is copied for the first alone."""

    def __init__(self, modules: dict[str, ModuleType]) -> None:
        self.seen: set[int] = set()
        self.files: list[Any] = []
        self._modules = modules
        self._containers = self._items = 0
        # These last for one comparison, since the app may change a class before the next.
        self._ways: dict[type, Callable[[Any, int], Any] | None] = {}
        self._layouts: dict[type, _Layout] = {}

    def copy_of(self, value: Any) -> Any:
        self._containers = self._items = 0
        return self._copy(value, 0)

    def _copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind not in self._ways:
            self._ways[kind] = self._way_for(kind)
        if (way := self._ways[kind]) is None:
            return value
        return _OPAQUE if depth > _DEEPEST else way(value, depth + 1)

    def _way_for(self, kind: type) -> Callable[[Any, int], Any] | None:
        """What copies an object of this class, or None if it is a value that never changes."""
        if kind in _SCALARS or issubclass(kind, Enum) or kind.__module__ in _VALUE_MODULES:
            return None
        if issubclass(kind, dict):
            return self._copy_dict
        for sequence in (list, tuple, deque, set, frozenset):
            if issubclass(kind, sequence):
                return partial(self._copy_items, sequence)
        if kind is SimpleNamespace or kind.__module__ in self._modules:
            self._layouts[kind] = _Layout(kind)
            return self._copy_instance
        return self._stand_in_for

    def _copy_dict(self, value: Any, depth: int) -> Any:
        self._count(dict.__len__(value))
        return self._copy_fields(dict(dict.items(value)), depth)

    def _copy_items(self, sequence: Any, value: Any, depth: int) -> Any:
        self._count(sequence.__len__(value))
        items = list(sequence.__iter__(value))
        if not _SCALARS.issuperset(map(type, items)):
            items = [self._copy(item, depth) for item in items]
        return sorted(items, key=repr) if sequence in (set, frozenset) else items

    def _copy_instance(self, value: Any, depth: int) -> Any:
        if id(value) in self.seen:
            return self._stand_in_for(value, depth)
        self.seen.add(id(value))
        self._count(0)
        return self._copy_fields(self._layouts[type(value)].fields_of(value), depth)

    def _stand_in_for(self, value: Any, depth: int) -> Any:
        if type(value) in FILE_CLASSES:
            self.files.append(value)
        return _MESSAGE if _is_a_message(_dict_of(value)) else _OPAQUE

    def _copy_fields(self, fields: dict[Any, Any], depth: int) -> Any:
        """Changes `fields`, which is a copy already."""
        if _is_a_message(fields):
            return _MESSAGE
        if not _SCALARS.issuperset(map(type, fields.values())):
            for key, value in fields.items():
                if type(value) not in _SCALARS:
                    fields[key] = self._copy(value, depth)
        return fields

    def _count(self, items: int) -> None:
        self._containers += 1
        self._items += items
        if self._containers > _MOST_CONTAINERS or self._items > _MOST_ITEMS:
            raise _TooLarge


class _Layout:
    """Where the instances of one class keep their fields."""

    def __init__(self, kind: type) -> None:
        # To give an instance the value that its class has is no change.
        self._defaults = {name: value for name, value in _public(kind) if type(value) in _SCALARS}
        declared = (
            pair for base in kind.__mro__ if "__slots__" in vars(base) for pair in _public(base)
        )
        self._slots = [pair for pair in declared if isinstance(pair[1], MemberDescriptorType)]

    def fields_of(self, instance: Any) -> dict[str, Any]:
        fields = {**self._defaults, **_dict_of(instance)}
        for name, slot in self._slots:
            with suppress(AttributeError):
                fields[name] = slot.__get__(instance)
        return fields


def _packed(value: Any) -> bytes:
    """Nothing, if the value is more than plain data. Later formats depend on reference counts."""
    try:
        packed = marshal.dumps(value, 2)
    except ValueError:
        return b""
    return packed if len(packed) <= _MOST_PACKED else b""


def _public(holder: Any) -> list[tuple[str, Any]]:
    pairs = list(vars(holder).items())
    return [pair for pair in pairs if type(pair[1]) not in _CODE and pair[0][:2] != "__"]


def _dict_of(instance: Any) -> Any:
    try:
        return object.__getattribute__(instance, "__dict__")
    except AttributeError:
        return {}


def _is_a_message(fields: dict[Any, Any]) -> bool:
    """Whether it is a part of a conversation with a model. A user's record may have a role too."""
    for mark in _MESSAGE_FIELDS:
        if mark in fields and not _MESSAGE_FIELDS[mark].isdisjoint(fields):
            return True
    return False


def _changes(before: Any, now: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The path to each part that differs, and what is there now."""
    if type(before) is type(now) is list:
        if _MESSAGE in before or _MESSAGE in now:
            return
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if type(before) is type(now) is dict:
        for key in {**before, **now}:
            old, new = before.get(key, _ABSENT), now.get(key, _ABSENT)
            if old is not new and old != new:
                yield from _changes(old, new, f"{path}[{_shown(key)}]")
    elif repr(before) != repr(now) and not (_is_chatter(before, now) or _is_chatter(now, before)):
        yield path, now


def _is_chatter(value: Any, other: Any) -> bool:
    """Whether it is a conversation, or a library's object such as a client made on first use."""
    return (value is _OPAQUE and other is None) or _holds_messages(value)


def _holds_messages(value: Any) -> bool:
    inner = value.values() if type(value) is dict else value if type(value) is list else ()
    return value is _MESSAGE or any(map(_holds_messages, inner))


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) in (dict, list):
        for inner in value.values() if type(value) is dict else value:
            yield from _leaves(inner)
    elif type(value) is not object and value is not None:
        yield value.name if isinstance(value, Enum) else value


def _shown(value: Any) -> str:
    """A copy as Python writes it, or `...` if that is long. To cut it could cut a secret in two."""
    if type(value) is dict:
        shown = "{" + ", ".join(f"{_shown(k)}: {_shown(v)}" for k, v in value.items()) + "}"
    elif type(value) in (list, tuple):
        shown = f"[{', '.join(map(_shown, value))}]"
    elif isinstance(value, Enum):
        shown = value.name
    elif type(value) in _SCALARS:
        shown = repr(value)
    else:
        shown = str(value) if type(value).__module__ in _VALUE_MODULES else "..."
    return shown if len(shown) <= _LONGEST_SHOWN else "..."
