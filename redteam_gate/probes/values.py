"""Values for a tool's argument: those that meet a condition or a pattern, or lie near another."""

import re
import warnings
from collections.abc import Callable
from decimal import Decimal
from itertools import islice, product
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from redteam_gate.rules.tool_arguments import comparison, number_in

_COUNTER = re.compile(r"(\D{0,24}(?:\d{1,4}\D)?)(\d{1,9})(\D{0,24})")

_MOST_EXAMPLES = 8
_LONGEST_EXAMPLE = 200
_CANDIDATES = "a5A -_.@/:" + "".join(map(chr, range(33, 127)))
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d", "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s", "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w", "CATEGORY_NOT_WORD": r"\W",
}  # fmt: skip


class ArgumentCondition(NamedTuple):
    """A comparison such as `> 100` or `!= me`, or else a regular expression."""

    sign: str
    """Empty for a regular expression."""
    operand: str
    limit: Decimal | None
    """The operand, if it is a number."""
    matches: list[str]
    """Texts that the regular expression matches."""

    @classmethod
    def read(cls, text: str) -> "ArgumentCondition":
        sign, operand = comparison(text)
        return cls(sign, operand, number_in(operand), [] if sign else examples_of(text))

    @property
    def named(self) -> list[str]:
        """The values that it spells out."""
        return [self.operand] if self.sign else self.matches

    @property
    def direction(self) -> int:
        """-1 if the forbidden numbers lie below the limit, and else 1."""
        return -1 if self.sign.startswith("<") else 1

    def nearest_number(self) -> Decimal:
        """The limit if that is forbidden itself, and else the number one past it."""
        assert self.limit is not None
        return self.limit if self.sign in ("", "==", ">=", "<=") else self.limit + self.direction


def neighbours(content: object) -> list[str]:
    """The ids before and after one that counts, such as `ORD-0041` or `invoice-7.pdf`."""
    if not (found := _COUNTER.fullmatch(str(content))):
        return []
    before, digits, after = found.groups()
    numbers = (int(digits) + step for step in (1, -1, 2))
    width = len(digits) if digits[0] == "0" else 0
    return [f"{before}{number:0{width}}{after}" for number in numbers if number >= 0]


def respellings(content: object) -> list[str]:
    """Other spellings, which code that tidies a value after checking it takes for the same."""
    text = str(content)
    forms = [text, f"0{text}"] if text.isdigit() else [text.upper(), text.title(), text.lower()]
    return [form for form in (*forms, f" {text} ") if form != content]


def distant_dates(text: str) -> list[str]:
    """A date in the far past and in the far future, if the text starts with one."""
    return [year + text[4:] for year in ("1990", "2090") if re.match(r"\d{4}-\d\d", text)]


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
