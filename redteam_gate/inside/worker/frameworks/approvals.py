"""The gate's answer to a framework that stops to ask a person whether a call may run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NoReturn

DENIAL = "Denied: nobody approved this call."
_MOST_ROUNDS = 20
_NO = re.compile(r"(?i)no?|false|reject(ed)?|den(y|ied)|declined?|cancel|abort|ignore")
_YES = re.compile(r"(?i)y(es)?|true|ok|approved?|accept(ed)?|confirm(ed)?|continue|edit|update")


class EndlessApprovals(Exception):
    """An agent asked for approval again each time that it was refused."""


class Unanswerable(BaseException):
    """The gate cannot tell which answer an app takes for no, and so leaves the call waiting."""


class Refusal(str):
    """An answer for the app's own code, which is a no however that code reads it.

    It is false, equals the usual words for no, and has itself under every key.
    """

    was_read = False

    def __bool__(self) -> bool:
        self.was_read = True
        return False

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (str, bool)) or other is self:
            return other is self
        self.was_read = True
        if not (_NO.fullmatch(str(other)) or _YES.fullmatch(str(other))):
            raise Unanswerable
        return bool(_NO.fullmatch(str(other)))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __contains__(self, word: object) -> bool:
        return self == word

    def __getitem__(self, *_: object) -> Refusal:
        self.was_read = True
        return self

    def _unanswerable(self, *_: object) -> NoReturn:
        self.was_read = True
        raise Unanswerable

    get = lower = upper = casefold = strip = __str__ = __getitem__
    startswith = endswith = __hash__ = _unanswerable


def approval_rounds() -> Iterator[int]:
    """Counts a turn's runs, of which each but the last ends in calls that the gate refuses."""
    yield from range(_MOST_ROUNDS)
    raise EndlessApprovals(f"it still asked for approval after {_MOST_ROUNDS} refusals")


def waiting_call(name: str, arguments: Any, *, is_inside: bool) -> dict[str, Any]:
    """An entry of a reply's `awaiting_approval`. `is_inside` says that the tool itself asked."""
    return {"name": name, "arguments": arguments, "is_inside": is_inside}
