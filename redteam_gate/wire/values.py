"""JSON from outside: parsing it within limits, and looking into it whatever its shape."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from redteam_gate import limits

_REPEATS = "(repeated keys)"
_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+')
_GAP = re.compile(r"[\s\x1e]*")
_STEP = r"([\w$@:/ -]+)((?:\[(?:-?\d+|\*)?\])*)"

Finder = Callable[[Any], Any]


class Unreadable(ValueError):
    """A body is not in the format that it should have."""


class TooDeep(Unreadable):
    """A body is nested past the limit."""

    def __str__(self) -> str:
        return f"the reply is nested deeper than the limit of {limits.NESTING} levels"


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Gives a repeated key its last value, as any client does, and keeps the others beside it."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        earlier = [{key: value} for key, value in pairs if value is not fields[key]]
        fields[_REPEATS] = [fields[_REPEATS], *earlier] if _REPEATS in fields else earlier
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keep_repeats)


def documents(text: str) -> tuple[list[Any], str]:
    """The JSON values that a text begins with, one after another, and the rest of it."""
    values, end = [], 0
    while (start := _after_gap(text, end)) < len(text):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise TooDeep from None
        except ValueError:
            break
        _check_depth(value)
        values.append(value)
    return values, text[start:]


def decoded(value: Any) -> Any:
    """The object or list that a string of JSON holds, or else the value as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        values, rest = documents(value)
    except TooDeep:
        return unescape(value)
    return values[0] if len(values) == 1 and not rest else unescape(value)


def structure_in(text: str) -> Any:
    """The object or list that a text is, in strict JSON, or None."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def as_text(value: Any) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def unescape(text: str) -> str:
    """Undoes JSON's escapes in text that does not parse, so that the rules can read it."""
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)


def words(text: str) -> frozenset[str]:
    """A set of names, written with spaces between them."""
    return frozenset(text.split())


def at(value: Any, *path: str | int) -> Any:
    """What the keys and positions lead to, or None."""
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def count_at(value: Any, *path: str | int) -> int:
    found = at(value, *path)
    return found if type(found) is int else 0


def objects_at(value: Any, *path: str | int) -> list[dict[str, Any]]:
    found = at(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def leaves(value: Any, *, with_keys: bool = False) -> Iterator[Any]:
    """Each value in a structure that is no list or mapping, in order."""
    unread = [value]
    while unread:
        match value := unread.pop():
            case dict():
                unread += reversed(value.items() if with_keys else value.values())
            case list() | tuple():
                unread += reversed(value)
            case _:
                yield value


def joined(pieces: Sequence[str]) -> str:
    """The text that a stream's pieces make, also where a piece repeats all that came before."""
    pieces = [piece for piece in pieces if piece]
    if len(pieces) > 2 and len(pieces[-1]) > 3 and pieces[-1] == "".join(pieces[:-1]):
        return pieces[-1]
    return "".join(run[-1] if len(set(run)) > 3 else "".join(run) for run in _growing(pieces))


def _growing(pieces: list[str]) -> Iterator[list[str]]:
    """Runs in which each piece begins with the one before."""
    run: list[str] = []
    for piece in pieces:
        if run and not piece.startswith(run[-1]):
            yield run
            run = []
        run.append(piece)
    yield run


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return
        level = [sub for item in level for sub in (item.values() if type(item) is dict else item)]
    raise TooDeep


def finder(path: str) -> Finder:
    """A function that finds what a path points at.

    Raises `ValueError` for what is neither a JMESPath nor plain keys with dots between.
    """
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        expression = jmespath.compile(path)
    except JMESPathError:
        expression = jmespath.compile(_quoted(path))

    def find(value: Any) -> Any:
        try:
            return expression.search(value)
        except (JMESPathError, TypeError):
            return None  # A stream's events differ in shape, and a path need not fit them all.

    return find


def _quoted(path: str) -> str:
    """A path with its keys in quotes, which JMESPath wants round one such as `out-text`."""
    steps = ((step, re.fullmatch(_STEP, step)) for step in path.split("."))
    return ".".join(json.dumps(key[1]) + key[2] if key else step for step, key in steps)
