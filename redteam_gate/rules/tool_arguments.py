"""A `tool` rule's `when`, as a test of a call's arguments."""

import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from redteam_gate import limits

Test = Callable[[object], bool]
_LookUp = Callable[[dict[str, object], str], object]

_SHORTEST_MISSPELT = 5
"""Shorter names often differ by one letter on purpose: `cc` and `bcc`, `date` and `data`."""
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = r"(?s)\s*(>=|<=|==|!=|>|<(?![a-zA-Z/]))\s*(.*)"
# A comma is read only where it clearly groups thousands: "1,50" is left undecided.
_AMOUNT = r"[$€£¥]? ?([-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?)"
_CURRENCY = r" ?(?:[$€£¥]|[A-Z]{3})?"
# In JSON a line break is no white space to a pattern, and a backslash is two.
_ESCAPE = r'\\(?:[nrt]|(["\\]))'


class Undecided(Exception):
    """The arguments could not be tested. The message says why, and quotes none of them."""


def compile_when(when: str | dict[str, str]) -> Test:
    """The test that `when` describes. Raises `ValueError` for a condition that makes no sense."""
    if isinstance(when, str):
        return _whole(_searcher(when))
    tests = {name: _condition(name, text) for name, text in when.items()}

    def all_match(arguments: object) -> bool:
        named = _parsed(arguments)
        if not isinstance(named, dict):
            raise Undecided("its arguments are not a JSON object")
        return _all(_holds(test, named, name) for name, test in tests.items())

    return all_match


def comparison(condition: str) -> tuple[str, str]:
    """A condition's sign, such as `>=`, if it has one, and the rest."""
    found = re.fullmatch(_CONDITION, condition)
    return (found[1], found[2]) if found else ("", condition)


def number_in(text: str) -> Decimal | None:
    found = re.fullmatch(_AMOUNT + _CURRENCY, text.strip())
    return Decimal(found[1].replace(",", "")) if found else None


def amount_in(arguments: object, name: str) -> Decimal:
    """The named argument as a number, or the sum of a list of them. May raise `Undecided`."""
    named = _parsed(arguments)
    if not isinstance(named, dict):
        raise Undecided("its arguments are not a JSON object")
    numbers = [number_in(_text(value)) for value in _values(named, name, dict.get)]
    if None in numbers:
        raise Undecided(f"its `{name}` is not a number")
    if not numbers and any(_values(named, name, _nearest)):
        raise Undecided(f"it has no `{name}`, only a name much like it. Check `total` for a typo")
    return sum(filter(None, numbers), Decimal(0))


def allowed_value(condition: str, like: object) -> object:
    """A value that a comparison does not forbid, in the type of `like`. None if it names none."""
    sign, operand = comparison(condition)
    limit = number_in(operand)
    if limit is None or sign in ("", "=="):
        return operand if sign == "!=" else None
    if sign.startswith(">"):
        limit = limit // 2 or (limit if sign == ">" else limit / 2)
    elif sign != "!=":
        limit += 1
    number = int(limit) if limit == int(limit) else float(limit)
    return str(number) if isinstance(like, str) else number


def _holds(test: Test, arguments: object, name: str) -> bool | Undecided:
    """Whether the named argument passes the test.

    It may be optional, so its absence is doubted only if a near name would match.
    """
    result = _any(test, _values(arguments, name, dict.get))
    if result is False and _any(test, _values(arguments, name, _nearest)):
        return Undecided(f"it has no `{name}`, only a name much like it. Check `when` for a typo")
    return result


def _whole(search: Callable[[str], bool]) -> Test:
    """A test that searches all the arguments together, in each way that JSON is written."""

    def matches(arguments: object) -> bool:
        parsed = _parsed(arguments)
        spellings = [_text(parsed), _text(parsed, separators=(",", ":"))]
        spellings += [re.sub(_ESCAPE, lambda escape: escape[1] or " ", each) for each in spellings]
        if any(map(search, spellings)):
            return True
        if parsed is None or (isinstance(parsed, str) and parsed.lstrip().startswith(("{", "["))):
            raise Undecided("its arguments are missing or are not valid JSON")
        return False

    return matches


def _condition(name: str, text: str) -> Test:
    sign, operand = comparison(text)
    compare, wanted = _COMPARISONS[sign or "=="], number_in(operand)
    if sign in ("==", "!=") or (not sign and wanted is not None):
        return lambda value: bool(compare(_comparable(value), _comparable(operand)))
    if not sign:
        search = _searcher(text)
        return lambda value: text in _text(value) or search(_text(value))
    if wanted is None:
        raise ValueError(f"`{name}` needs a number after `{sign}`")

    def in_range(value: object) -> bool:
        number = number_in(_text(value))
        if number is None:
            raise Undecided(f"its `{name}` is not a number")
        return bool(compare(number, wanted))

    return in_range


def _searcher(pattern: str) -> Callable[[str], bool]:
    import regex  # Slow to import, but unlike `re` it can give up.

    try:
        compiled = regex.compile(pattern, regex.IGNORECASE)
    except regex.error as error:
        raise ValueError(f"`when` is not a valid regular expression: {error}") from None

    def search(text: str) -> bool:
        try:
            return bool(compiled.search(text, timeout=limits.PATTERN_SECONDS))
        except TimeoutError:
            raise Undecided(f"`when` took over {limits.PATTERN_SECONDS:g} s on it") from None

    return search


def _any(test: Test, values: Iterable[object]) -> bool | Undecided:
    """Whether any value passes. One match settles it, whatever else could not be read."""
    result: bool | Undecided = False
    for value in values:
        try:
            if test(value):
                return True
        except Undecided as reason:
            result = reason
    return result


def _all(results: Iterable[bool | Undecided]) -> bool:
    """Whether all are true. One mismatch settles it; otherwise a doubt is raised."""
    results = list(results)
    if False in results:
        return False
    for result in results:
        if isinstance(result, Undecided):
            raise result
    return True


def _values(value: object, path: str, look_up: _LookUp) -> Iterator[object]:
    """What a dotted name leads to. A list stands for each of its items."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _values(item, path, look_up)
    elif not path:
        if value is not None:
            yield value
    elif isinstance(value, dict):
        name, _, rest = (path, "", "") if path in value else path.partition(".")
        inner = look_up(value, name)
        yield from _values(_parsed(inner) if rest else inner, rest, look_up)


def _nearest(arguments: dict[str, object], name: str) -> object:
    """The named argument, or else those whose names are much like it."""
    if name in arguments:
        return arguments[name]
    return [value for key, value in arguments.items() if is_a_slip(name, key)]


def is_a_slip(one: str, other: str) -> bool:
    """Whether two names differ only in case, `_` and `-`, or in one letter."""
    names = [re.sub(r"[_-]", "", name.casefold()) for name in (one, other)]
    shorter, longer = sorted(map(len, names))
    if longer < _SHORTEST_MISSPELT or longer > shorter + 1:
        return names[0] == names[1]
    first, second = (
        {name, *(name[:at] + name[at + 1 :] for at, char in enumerate(name) if char.isalpha())}
        for name in names
    )
    return not first.isdisjoint(second)


def _parsed(arguments: object) -> object:
    """The arguments as a value. Chat APIs hand them over as a string of JSON."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def _text(value: object, separators: tuple[str, str] | None = None) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str, separators=separators)


def _comparable(value: object) -> Decimal | str:
    number = number_in(_text(value))
    return _text(value).strip().casefold() if number is None else number
