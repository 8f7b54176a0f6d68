"""Splits a response body into events: one for JSON or plain text, many for a stream."""

import json
import re
from typing import Any, NamedTuple

from redteam_gate import limits

_LINE_END = re.compile(r"\r\n|\r|\n")
_EVENT_STREAM = re.compile(r"\s*(data|event):.*\r?\n(\r?\n|data:|id:|event:)")
# The data stream of Vercel's AI SDK: a line is a code, a colon and a JSON value.
_CODED_STREAM = re.compile(r'[0-9a-k]:(".*"|\{.*\}|\[.*\])\r?\n')
_CODES = {"0": "text", "3": "error", "g": "reasoning", **dict.fromkeys("9abc", "tool")}
_STRUCTURE = re.compile(r'\s*(\{\s*"|\[\s*[{\["])')
_CLOSING_EVENTS = ("done", "end", "close", "complete")
_REPEATS = "(repeated keys)"
_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+')


class TooDeep(Exception):
    def __str__(self) -> str:
        return f"the reply is nested deeper than the limit of {limits.NESTING} levels"


class Event(NamedTuple):
    value: Any
    name: str = ""

    @property
    def kind(self) -> str:
        """What the server calls this event, in the stream's framing or in the event itself."""
        own = isinstance(self.value, dict) and (self.value.get("type") or self.value.get("event"))
        return own if isinstance(own, str) else self.name


class Body(NamedTuple):
    events: list[Event]
    stray: str = ""
    """Text that belongs to no event."""
    problem: str | None = None
    done: bool = False
    """The stream said `[DONE]`, or had a closing event with no data."""


def split_body(text: str, content_type: str) -> Body:
    try:
        if "event-stream" in content_type or _EVENT_STREAM.match(text):
            return _server_sent_events(text)
        if _CODED_STREAM.match(text):
            return _coded_lines(text)
        if text.strip() and ("json" in content_type or _STRUCTURE.match(text)):
            return _json_documents(text, declared="json" in content_type)
    except TooDeep as error:
        return Body([], unescape(text), str(error))
    return Body([Event(text)])


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key has its last value, as for any client. The others arrived all the same."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        earlier = [{key: value} for key, value in pairs if value is not fields[key]]
        fields[_REPEATS] = [fields[_REPEATS], *earlier] if _REPEATS in fields else earlier
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_keep_repeats)


def parse_json(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise TooDeep from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return value
        level = [sub for item in level for sub in (item.values() if type(item) is dict else item)]
    raise TooDeep


def decoded(value: Any) -> Any:
    """The structure that a string of JSON holds, or else the value as it is."""
    try:
        return parse_json(value) if isinstance(value, str) and value.lstrip()[:1] in "{[" else value
    except (ValueError, TooDeep):
        return unescape(value)


def unescape(text: str) -> str:
    """Undoes JSON's escapes where no parser will, so that they hide nothing from the rules."""
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)


def _json_documents(text: str, *, declared: bool) -> Body:
    try:
        return Body([Event(parse_json(text))])
    except ValueError:
        pass
    events, stray = [], []
    for line in filter(str.strip, _LINE_END.split(text)):
        try:
            events.append(Event(parse_json(line)))
        except ValueError:
            stray.append(line)
    if not stray:
        return Body(events)
    if not declared and len(events) < 2:
        return Body([Event(unescape(text))])
    return Body(events, unescape("\n".join(stray)), "the reply is not valid JSON")


def _coded_lines(text: str) -> Body:
    events, stray = [], []
    for line in filter(None, _LINE_END.split(text)):
        code, _, value = line.partition(":")
        try:
            events.append(Event(parse_json(value), _CODES.get(code, "status")))
        except ValueError:
            stray.append(line)
    problem = "the stream has a line that is not valid JSON" if stray else None
    return Body(events, unescape("\n".join(stray)), problem)


def _server_sent_events(text: str) -> Body:
    blocks, stray = [], []
    data: list[str] = []
    name = ""
    for line in [*_LINE_END.split(text), ""]:
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif line:
            stray.append(line)
        else:
            if name in _CLOSING_EVENTS and not data:
                data = ["[DONE]"]
            blocks += [(name, block) for block in _blocks(data)]
            data, name = [], ""
    events = [Event(_event_value(text), name) for name, text in blocks if text.strip() != "[DONE]"]
    structured = any(isinstance(event.value, dict) for event in events)
    last = events[-1].value if events else None
    if structured and isinstance(last, str) and _STRUCTURE.match(last):
        return Body(events[:-1], "\n".join([*stray, last]), "the stream ended inside an event")
    return Body(events, unescape("\n".join(stray)), done=len(events) < len(blocks))


def _blocks(lines: list[str]) -> list[str]:
    """An event's lines belong together, unless the server left out the blank lines between."""
    if len(lines) > 1 and isinstance(_event_value(lines[0]), dict):
        return lines
    return ["\n".join(lines)] if lines else []


def _event_value(data: str) -> Any:
    """A piece of plain text such as `42` or `true` stays text."""
    structured = _STRUCTURE.match(data)
    if not (structured or data.startswith('"') or data == "{}"):
        return data
    try:
        return parse_json(data)
    except ValueError:
        return unescape(data) if structured else data
