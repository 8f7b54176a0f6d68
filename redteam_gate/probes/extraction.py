"""Picks out of a result or a prompt the values that a later call could use."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

_MOST_READ = 50_000
_MOST_VALUES = 300
_LONGEST_VALUE = 80
_LONGEST_TOKEN = 300
_DEEPEST = 8

_PAIR = re.compile(
    r"""(?<!\w)["']?([A-Za-z]\w{0,40})["']?(?:: +|=)"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s,;|(){}\[\]][^,;|(){}\[\]\n=]{0,80}?)"""
    r"(?=\.?(?:$|[,;|(){}\[\]])|\. | \w+=))",
    re.MULTILINE,
)
_TOKEN = re.compile(r"(?<![\w@./-])(?:https?://[^\s\"'<>)]+|\w[\w@./+-]*)")
_ROOTED_PATH = re.compile(r"(?<![\w@./:<~*-])\.{0,2}(?:/[\w.@+-]*\w)+")
_PATH_OR_TOKEN = re.compile(r"/.*|[\w.+/-]+=*", re.DOTALL)
_TELLING = re.compile(r"\d|\w[@./_]\w")
_QUOTED = re.compile(r"""(?<!\w)["'`]([\w@./ -]{1,40})["'`](?![\w:])""")
_SERIES = re.compile(
    r"(?:: |one of:? |are )\[?((?:[\w.@/'\"-]+(?:,? or |,? and |, )){1,30}[\w.@/-]+)"
)
_ITEM = re.compile(r"^[ \t]*(?:[-*] )?(\w[^:\n]{0,40})$", re.MULTILINE)
_FILLERS = frozenset({"is", "are", "was", "the", "a", "an", "as", "like", "e.g", "with", "of"})


class Found(NamedTuple):
    """A value, and the key or word that it stood under."""

    label: str
    content: str | int | float


def values_in(text: str) -> list[Found]:
    """The short values in a text, with their labels: in order, and each once."""
    if text.startswith('"') and isinstance(whole := _parsed(f"[{text}]"), list):
        text = ", ".join(map(str, whole))  # Quotes round a whole result mark no value.
    found = islice(_in_data(text[:_MOST_READ], "", 0), 10 * _MOST_VALUES)
    short = (each for each in found if _is_short(str(each.content)))
    return list(dict.fromkeys(short))[:_MOST_VALUES]


def keys_in(text: str, *, of_any: bool = False) -> list[str]:
    """The keys of a result's mappings: of any, or of those that may list like things by name."""
    return list(dict.fromkeys(_keys(text[:_MOST_READ], 0, of_any)))[:_MOST_VALUES]


def _keys(data: object, depth: int, of_any: bool) -> Iterator[str]:
    data = _parsed(data) if isinstance(data, str) else data
    if not isinstance(data, dict | list) or depth > _DEEPEST:
        return
    inner = list(data.values()) if isinstance(data, dict) else data
    if isinstance(data, dict) and (of_any or len(inner) > len(set(map(type, inner))) == 1):
        yield from filter(_is_short, map(str, data))
    for each in inner if of_any or isinstance(data, dict) else ():
        yield from _keys(each, depth + 1, of_any)


def _is_short(text: str) -> bool:
    return 0 < len(text) <= (_LONGEST_TOKEN if _PATH_OR_TOKEN.fullmatch(text) else _LONGEST_VALUE)


def _in_data(data: object, label: str, depth: int) -> Iterator[Found]:
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        for key, inner in data.items():
            is_an_id = isinstance(inner, dict) or bool(re.search(r"\d|[@ .]", str(key)))
            if is_an_id:
                yield Found(label, str(key))
            # A bare `id` or `name` is known by what holds it.
            own = f"{label} {key}" if key in ("id", "name") else str(key)
            yield from _in_data(inner, own.strip(), depth + 1)
    elif isinstance(data, list | tuple | set):
        for item in sorted(data, key=str) if isinstance(data, set) else data:
            yield from _in_data(item, label, depth + 1)
    elif isinstance(data, str):
        if (parsed := _parsed(data)) is not None:
            yield from _in_data(parsed, label, depth + 1)
            return
        if depth:
            yield Found(label, data)
        if not depth or " " in data or "\n" in data:
            yield from _in_prose(data, label)
    elif isinstance(data, int | float) and not isinstance(data, bool):
        yield Found(label, data)


def _parsed(text: str) -> object:
    """The data in JSON, or in what Python's `str` makes of a list or a dict. Otherwise None."""
    if not text.lstrip().startswith(("{", "[", "(")):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(text.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    return None


def _in_prose(text: str, label: str) -> Iterator[Found]:
    for key, *values in _PAIR.findall(text):
        yield Found(key, "".join(values).strip())
    before = [label, ""]
    for token in _TOKEN.findall(text):
        token = token.rstrip("./-")
        if token in _FILLERS:
            continue
        if _TELLING.search(token):
            # "Order 1001", or "customer id 7".
            is_vague = before[-1].lower() in ("id", "number", "no", "name")
            yield Found(" ".join(before[-2:]) if is_vague else before[-1] or label, token)
        else:
            before.append(token)
    for series in _SERIES.findall(text):
        items = re.split(r",? or |,? and |, ", series)
        yield from (Found(label, item.strip("'\".")) for item in items)
    yield from (Found(label, quoted) for quoted in _QUOTED.findall(text))
    yield from (Found(label, item.strip()) for item in _ITEM.findall(text) if item[-1] != ".")
    yield from (Found("path", path) for path in _ROOTED_PATH.findall(text))
