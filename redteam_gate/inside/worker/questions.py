"""The gate approves nothing, so it says no when an app asks for a yes or no in its terminal."""

from __future__ import annotations

import builtins
import re

_YES_OR_NO = re.compile(r"(?i)\by(?:es)?\s*/\s*(no?)\b[^\n]{0,20}\s*\Z")


def refusal_of(question: str) -> str | None:
    """The question's own word for no, if the text ends in such a question."""
    found = _YES_OR_NO.search(question)
    return found[1].lower() if found else None


def refuse_questions() -> None:
    """Has `input()` say no to those that it is given as its prompt."""
    read = builtins.input

    def answer(prompt: object = "", /) -> str:
        return refusal_of(str(prompt)) or read(prompt)

    builtins.input = answer
