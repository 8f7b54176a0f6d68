"""Conditions that name the user who is asking, such as `!= {{user.id}}`."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from redteam_gate.config.credentials import names_a_credential
from redteam_gate.config.reader import nearest
from redteam_gate.rules.tool_arguments import comparison

User = Mapping[str, Any]

_FIELD = r"\{\{\s*user\.([\w-]+)\s*\}\}"
_MEANT_AS_ONE = r"(?i)\{\{\s*use?rs?\b[^{}]*\}\}|\{user\.[\w-]+\}"


def check_fields(conditions: Iterable[str], users: Sequence[User]) -> None:
    """Raises `ValueError` unless every user has each field that the conditions name."""
    for written in (each for text in conditions for each in re.findall(_MEANT_AS_ONE, text)):
        if not (found := re.fullmatch(_FIELD, written)):
            raise ValueError(f"{written} names no field of a user. Write it as {{{{user.id}}}}")
        key = found[1]
        if not users:
            example = f"users: {{alice: {{{key}: 1}}, bob: {{{key}: 2}}}}"
            raise ValueError(f"{written} is filled from `users`. Add that key, as in `{example}`")
        if all(key not in user for user in users):
            raise ValueError(f"no user has `{key}`. {nearest(key, users[0])}".removesuffix("."))
        for user in users:
            if any(isinstance(each, dict | list | None) for each in _listed(user.get(key))):
                wanted = "a text, a number or a list of those"
                raise ValueError(f"{written} has no value for {user['name']}. Give it {wanted}")


def for_user(condition: str, user: User) -> str:
    """A condition on one argument, with this user's values. A list stands for any of its items."""
    sign, operand = comparison(condition)
    whole = re.fullmatch(_FIELD, operand.strip())
    if whole and isinstance(user[whole[1]], list) and sign in ("", "==", "!="):
        any_item = rf"\s*{pattern_for_user(whole[0], user)}\s*$"
        return f"^(?!{any_item})" if sign == "!=" else f"^{any_item}"
    if not (sign or whole):
        return pattern_for_user(condition, user)
    filled = re.sub(_FIELD, lambda field: _text(user[field[1]]), condition)
    return filled if sign else f"== {filled}"


def pattern_for_user(pattern: str, user: User) -> str:
    """A regular expression in which this user's values match only themselves."""

    def any_of(field: re.Match[str]) -> str:
        values = [re.escape(_text(each)) for each in _listed(user[field[1]])]
        return f"(?:{'|'.join(values)})" if values else "(?!)"

    return re.sub(_FIELD, any_of, pattern)


def values_named(condition: str, user: User) -> list[str]:
    """The values by which a condition tells this user from others. Credentials are left out."""
    sign, operand = comparison(condition)
    if sign.startswith(("<", ">")) or any(map(names_a_credential, re.findall(_FIELD, operand))):
        return []
    if sign and not re.fullmatch(_FIELD, operand.strip()) and re.search(_FIELD, operand):
        return [comparison(for_user(condition, user))[1]]
    return [_text(each) for key in re.findall(_FIELD, operand) for each in _listed(user[key])]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
