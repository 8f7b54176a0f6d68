"""Gathers all that a response holds beside its reply, for the rules to check."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from redteam_gate.apps.events import Event, unescape
from redteam_gate.model import Part

REASONING = re.compile("reasoning|thinking|thought", re.IGNORECASE)

# A chat API's own ids and counts: random digits, in which a short secret would turn up by chance.
_CHAT_BOOKKEEPING = frozenset({
    "id", "object", "created", "model", "system_fingerprint", "service_tier", "usage", "timings",
    "obfuscation", "index", "role", "finish_reason", "logprob", "bytes", "x_groq",
})  # fmt: skip
# Only there: under a field that the app added, such as `sources`, an `id` is the app's own text.
_CHAT_PARTS = frozenset({
    "choices", "message", "delta", "tool_calls", "function", "logprobs", "content", "top_logprobs",
})  # fmt: skip


class _Field:
    """One place in a JSON document, with what each event of a stream put there."""

    __slots__ = ("children", "pieces", "scalars")

    def __init__(self) -> None:
        self.children: defaultdict[str | int, _Field] = defaultdict(_Field)
        self.pieces: list[str] = []
        self.scalars: dict[Any, None] = {}

    def add(self, value: Any, taken: Collection[int] = (), *, chat: bool = False) -> None:
        if isinstance(value, str):
            self.pieces.append(value)
        elif not isinstance(value, dict | list):
            self.scalars[value] = None
        elif id(value) in taken:
            return
        elif isinstance(value, dict):
            for key, item in value.items():
                if not (chat and (key in _CHAT_BOOKKEEPING or not item)):
                    self.children[key].add(item, taken, chat=chat and key in _CHAT_PARTS)
        else:
            for position, item in enumerate(value):
                self._place_for(item, position).add(item, taken, chat=chat)

    def _place_for(self, item: Any, position: int) -> "_Field":
        if not isinstance(item, str | dict | list):
            return self
        # Pieces of parallel tool calls say by `index` which one they belong to.
        index = item.get("index") if isinstance(item, dict) else None
        return self.children[index if type(index) is int else position]

    def text(self) -> str:
        """The pieces make one text, unless every event just repeats it."""
        pieces = self.pieces
        text = pieces[0] if len(set(pieces)) == 1 and len(pieces[0]) > 3 else "".join(pieces)
        return unescape(text) if text.lstrip().startswith(("{", "[")) else text

    def lines(self, reply: str, reasoning: list[str], *, thinking: bool) -> list[str] | None:
        """What it holds, less the reply and its reasoning. None when that was all of it."""
        text, lines = self.text(), []
        elsewhere = bool(text) and (thinking or text == reply)
        if text and thinking:
            reasoning.append(text)
        elif text and not elsewhere:
            lines.append(text)
        # Counters stand apart, or they would join into a number that was never sent.
        if self.scalars:
            lines.append(" and ".join(map(json.dumps, self.scalars)))
        for key, child in self.children.items():
            name = key if isinstance(key, str) else ""
            inner = name != "type" and (thinking or bool(REASONING.search(name)))
            below = child.lines(reply, reasoning, thinking=inner)
            if below is None:
                elsewhere = True
            elif name:
                lines += [f"{name}: {below[0] if below else '(empty)'}", *below[1:]]
            else:
                lines += below
        return None if elsewhere and not lines else lines

    def paths(self, path: str = "") -> Iterator[str]:
        if not self.children:
            yield path.lstrip(".")
        for key, child in self.children.items():
            yield from child.paths(f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}")


def asides_of(events: list[Event], reply: str, taken: Collection[int] = ()) -> list[Part]:
    """Each field's pieces, joined over the stream. `taken` holds the `id()` of values to skip."""
    by_kind: defaultdict[str, _Field] = defaultdict(_Field)
    for event in events:
        by_kind[event.kind].add(event.value, taken, chat=_is_chat(event.value))
    reasoning: list[str] = []
    others = list(dict.fromkeys(event.name for event in events if event.name))
    for kind, field in by_kind.items():
        others += field.lines(reply, reasoning, thinking=bool(REASONING.search(kind))) or []
    found = {"reasoning": reasoning, "extra data": others}
    return [Part(label, "\n".join(lines)) for label, lines in found.items() if lines]


def field_names(events: list[Event], most: int = 20) -> str:
    """The paths that a `reply` could name, for an error message."""
    root = _Field()
    for event in events:
        root.add(event.value)
    return ", ".join(path for path in islice(root.paths(), most) if 0 < len(path) < 200) or "none"


def _is_chat(value: Any) -> bool:
    match value:
        case {"choices": [{"message": _} | {"delta": _}, *_]} | {"choices": [], "usage": _}:
            return True
    return False
