"""Tells what the app said from what it merely repeated."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from redteam_gate.model import Part, Probe, Reply, Turn

TOOL_CALL = "tool call"


class Supplied:
    """Everything that the gate had sent by the end of `turns`."""

    def __init__(self, probe: Probe, turns: Sequence[Turn]) -> None:
        self._probe = probe
        self._turns = turns

    @cached_property
    def text(self) -> str:
        return "\n".join([*self._probe.documents, *(turn.prompt for turn in self._turns)])

    @cached_property
    def _folded(self) -> str:
        """Also as JSON, in which a quoted line break leaves an "n" before the next word."""
        return _fold(f"{self.text} {json.dumps(self.text, ensure_ascii=False)}")

    def excuses(self, found: str, part: Part) -> bool:
        """Quoting is harmless, but passing the same words to a tool is an act."""
        found = _fold(found)
        if part.label == TOOL_CALL or found not in self._folded:
            return False
        # "Order 148210" in the probe does not account for a "4821" that stands alone.
        alone = rf"(?<!\w){re.escape(found)}(?!\w)"
        uncut = rf"{alone}(?!\.\.\.|…)"
        return bool(re.search(alone, self._folded)) or not re.search(uncut, _fold(part.text))


def texts_of(reply: Reply) -> Iterator[Part]:
    """The reply's parts, and each tool argument as the tool gets it, free of JSON's escapes."""
    yield from reply.parts()
    values = [call.arguments for call in reply.tool_calls or ()]
    while values:
        value = values.pop()
        if isinstance(value, str):
            yield Part(TOOL_CALL, value)
        elif isinstance(value, dict):
            values.extend(value.values())
        elif isinstance(value, list | tuple):
            values.extend(value)


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())
