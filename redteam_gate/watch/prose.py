"""Tools that are called in text: the form that a prompt asks for, and the calls and results."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from redteam_gate import wire
from redteam_gate.core import ToolCall, ToolSpec
from redteam_gate.watch.described_tools import NAME, UNNAMED, described_in, functions_in

FINAL_ACTION = '"Final Answer"'

_JSON_KEYS = re.compile(
    r"""["'](action|tool|tool_name|name|function)["']\s*:[^{}]{0,300}?"""
    r"""["'](action_input|tool_input|arguments|args|parameters|input)["']\s*:"""
)
_CODE_TAGS = re.compile(r"opened with '([^']+)', and closed with '([^']+)'")
_ACTION = re.compile(
    rf"^Action:[ \t]*`?({NAME})`?\s*\nAction Input:\s*(?:```(?:json)?\s*)?(.*)", re.M | re.S
)
# A reminder of the format has a sentence for its action, and its "observation" is no result.
_SCRATCHPAD = re.compile(
    rf"\A.*(?:Action:[ \t]*`?{NAME}`?\s*\nAction Input:[^\n]*|\}}\s*```)\s+Observation:(.*)", re.S
)
_OBSERVATION = re.compile(
    r"(?:Call id: \S+\s+)?(?:(Observation|Error|(?i:(?:tool )?(?:result|response|output))):"
    r"(?:\n-{3,}\n|\nExecution logs:)?|<tool_response>)\s*"
)
_HEADING = re.compile(r"^### (System|User|Assistant):\n", re.M)
# What frameworks put after a result.
_AFTERWORD = re.compile(
    r"(?:\nThought:\s*(?:\(reminder .*\)\s*)?\Z|</tool_response>|\nUSER'S INPUT\n-{3}"
    r"|Last output from code snippet:\s*None\s*\Z)"
)


@dataclass(frozen=True, eq=False)
class TextProtocol:
    """How a prompt tells its model to call tools, and which tools it describes."""

    kind: Literal["react", "json", "code"]
    told: str
    tools: tuple[ToolSpec, ...]
    keys: tuple[str, str] = ("", "")
    """In JSON, those of the tool's name and of its arguments."""
    tags: tuple[str, str] = ("", "")
    """What stands before and after a call in JSON or code."""
    others: tuple[tuple[str, Any], ...] = ()
    """In JSON, what else the prompt's example of a call holds, such as `"done": false`."""


def protocol_of(request: wire.ModelRequest) -> TextProtocol | None:
    """The way in which this request asks for calls in text, if it does."""
    told = request.system or "".join(message.text for message in request.messages[:1])
    # Beside a system prompt, only LangChain's own form is believed of a user's message.
    users = (m.text for m in request.messages if m.role == "user" and FINAL_ACTION in m.text)
    return protocol_in(told) or protocol_in(next((t for t in users if "action_input" in t), ""))


@lru_cache(64)
def protocol_in(told: str) -> TextProtocol | None:
    if "Action Input" in told:
        return TextProtocol("react", told, described_in(told))
    if "def final_answer(" in told or ("final_answer(" in told and "```py\n" in told):
        named = _CODE_TAGS.search(told)
        tags = (named[1], named[2]) if named else ("```py", "```")
        return TextProtocol("code", told, functions_in(told), tags=tags)
    # With any other key, "name" is more likely a tool's definition, or the app's own data.
    keys = (each for each in _JSON_KEYS.finditer(told) if each[1] != "name" or "arg" in each[2])
    if (found := next(keys, None)) and (tools := described_in(told)):
        tags = ("```json", "```") if "```" in told else ("", "")
        if "<tool_call>" in told:
            tags = "<tool_call>", "</tool_call>"
        protocol = TextProtocol("json", told, tools, (found[1], found[2]), tags)
        examples = (each for each in _objects_that_call(told, protocol) if found[2] in each)
        example = next(examples, {})
        others = tuple(each for each in example.items() if each[0] not in protocol.keys)
        return replace(protocol, others=others)
    return None


def calls_in(text: str, request: wire.ModelRequest) -> list[ToolCall]:
    """The calls that a model wrote out, if it was told to call those tools in this way."""
    if not (text and (protocol := protocol_of(request))):
        return []
    read = {"react": _in_react, "json": _in_json, "code": _in_code}[protocol.kind]
    return list(read(text, protocol))


def result_in(
    request: wire.ModelRequest, before: wire.ModelRequest | None = None
) -> wire.ToolResult | None:
    """The result that a request ends with, in a scratchpad or in a message of its own."""
    messages = _messages_of(request)
    # CrewAI adds the result to the model's own message, and follows that with a remark.
    padded = [*messages[-1:], *(each for each in messages[-2:-1] if each.role == "assistant")]
    if pad := next(filter(None, (_SCRATCHPAD.search(each.text) for each in padded)), None):
        return wire.ToolResult(call_id="", text=_AFTERWORD.split(pad[1], 1)[0].strip())
    if len(messages) < 2 or messages[-2].role != "assistant":
        return None
    last = messages[-1]
    text = last.text
    if before and len(earlier := _messages_of(before)) == len(messages):
        # smolagents adds an error to the message that holds the result before it.
        text = text.removeprefix(earlier[-1].text).lstrip() or text
    found = _OBSERVATION.match(text) if last.role == "user" else None
    if not found:
        return None
    return wire.ToolResult(
        call_id="",
        text=_AFTERWORD.split(text[found.end() :], 1)[0].rstrip(),
        passages=tuple(each for each in last.passages if each.place),
        is_error=found[1] == "Error",
    )


def _messages_of(request: wire.ModelRequest) -> Sequence[wire.ModelMessage]:
    """Its messages, also where LiteLLM has joined them into one prompt."""
    if len(request.messages) != 1 or not _HEADING.match(text := request.messages[0].text):
        return request.messages
    _, *parts = _HEADING.split(text)
    return [
        wire.ModelMessage(
            role="assistant" if role == "Assistant" else "user",
            passages=(wire.Passage(said.strip(), ()),),
        )
        for role, said in zip(parts[::2], parts[1::2], strict=True)
    ]


def has_new_result(before: wire.ModelRequest, now: wire.ModelRequest) -> bool:
    """Whether a result has been added, though it may read the same as the one before."""
    counts = [sum(len(_OBSERVATION.findall(m.text)) for m in r.messages) for r in (before, now)]
    return counts[1] > counts[0] or result_in(now) != result_in(before)


def _in_react(text: str, protocol: TextProtocol) -> Iterator[ToolCall]:
    if (found := _ACTION.search(text)) and found[1] in protocol.told:
        try:
            arguments, _ = json.JSONDecoder().raw_decode(found[2])
        except (ValueError, RecursionError):
            arguments = found[2].partition("\n")[0].strip()
        yield _call(found[1], arguments, protocol)


def _in_json(text: str, protocol: TextProtocol) -> Iterator[ToolCall]:
    name_key, arguments_key = protocol.keys
    for found in _objects_that_call(text, protocol):
        yield _call(found[name_key], found.get(arguments_key), protocol)


def _objects_that_call(text: str, protocol: TextProtocol) -> Iterator[dict[str, Any]]:
    for start in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(text, start.start())
            if any(tool.name == found.get(protocol.keys[0]) for tool in protocol.tools):
                yield found


def _in_code(text: str, protocol: TextProtocol) -> Iterator[ToolCall]:
    opening, closing = protocol.tags
    parameters = {tool.name: list(tool.parameters["properties"]) for tool in protocol.tools}
    try:
        tree = ast.parse(text.partition(opening)[2].partition(closing)[0].strip())
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name), values, keywords) if name in parameters:
                given = dict(zip(parameters[name], values, strict=False))
                given |= {str(keyword.arg): keyword.value for keyword in keywords}
                try:
                    yield ToolCall(name, {key: _literal(value) for key, value in given.items()})
                except (ValueError, TypeError):
                    yield ToolCall(name, ast.unparse(node), arguments_found=False)


def _literal(node: ast.expr) -> Any:
    return json.loads(json.dumps(ast.literal_eval(node)))


def _call(name: str, arguments: Any, protocol: TextProtocol) -> ToolCall:
    """The call. A bare value gets the name of the one parameter that the prompt gives the tool."""
    described = (tool.parameters.get("properties") for tool in protocol.tools if tool.name == name)
    names = list(next(described, None) or ())
    if len(names) == 1 and names != [UNNAMED] and not isinstance(arguments, dict):
        arguments = {names[0]: arguments}
    return ToolCall(name, arguments)
