"""Texts that a regular expression matches."""

import re
import warnings
from collections.abc import Callable
from itertools import islice, product
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_MOST_EXAMPLES = 8
_LONGEST_EXAMPLE = 200
_CANDIDATES = "a5A -_.@/:" + "".join(map(chr, range(33, 127)))
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d", "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s", "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w", "CATEGORY_NOT_WORD": r"\W",
}  # fmt: skip


def examples_of(pattern: str) -> list[str]:
    """Short matches, one for each of the first few alternatives. Lookarounds are ignored.

    The pattern is never run, so one that backtracks badly costs nothing.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            return [text for text in _sequence(_parser.parse(pattern)) if text.strip()]
    except (re.error, RecursionError, OverflowError):
        return []


def _sequence(items: Any) -> list[str]:
    choices = [_item(str(operation), value) for operation, value in items]
    texts = map("".join, islice(product(*choices), _MOST_EXAMPLES))
    return [text for text in texts if len(text) <= _LONGEST_EXAMPLE]


def _item(operation: str, value: Any) -> list[str]:
    match operation:
        case "LITERAL":
            return [chr(value)]
        case "ANY":
            return [" "]
        case "NOT_LITERAL":
            return ["b" if chr(value) == "a" else "a"]
        case "IN":
            return _member(value)
        case "BRANCH":
            return [text for branch in value[1] for text in _sequence(branch)]
        case "SUBPATTERN":
            return _sequence(value[3])
        case "ATOMIC_GROUP":
            return _sequence(value)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, _, repeated = value
            texts = _sequence(repeated)
            # An optional gap is kept, so that `open.*door` reads "open door".
            times = least or int(texts == [" "])
            return [text * min(times, _LONGEST_EXAMPLE + 1) for text in texts] if times else [""]
    return [""]


def _member(items: Any) -> list[str]:
    """A character of a class such as `[^a-z]`."""
    parts: dict[str, Callable[[Any], str]] = {
        "NEGATE": lambda _: "^",
        "LITERAL": lambda code: re.escape(chr(code)),
        "RANGE": lambda ends: "-".join(re.escape(chr(code)) for code in ends),
        "CATEGORY": lambda name: _CATEGORIES[str(name)],
    }
    members = "".join(parts[str(operation)](value) for operation, value in items)
    return re.findall(f"[{members}]", _CANDIDATES + members)[:1]
