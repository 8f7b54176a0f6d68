"""Writes calls and answers in text, in the form that the app's prompt asks for."""

import json
import re

from redteam_gate.core import ToolCall
from redteam_gate.watch.described_tools import FINAL_TOOL, UNNAMED
from redteam_gate.watch.prose import FINAL_ACTION, TextProtocol, protocol_in

_KEYWORDS = ("Thought", "Action", "Action Input", "Observation", "Answer", "Question")
_OTHER_PROTOCOL = re.compile(r"""["'](?:tool|tool_name|action|function)["']\s*:|<tool_call>""")
_SPEAKER = re.compile(r"\nThought: .*\n(\w+): \[")
"""A conversational agent's prompt shows its answer as `AI: [your response here]`."""
_ASKS_FOR_JSON = re.compile(r"(?i)Action Input:.*(?:json|\{)")


def has_unknown_protocol(instructions: str) -> bool:
    """Whether the model is told to call tools in a way, or of a kind, that cannot be read."""
    if protocol := protocol_in(instructions):
        return not protocol.tools and protocol.kind != "code"
    return bool(_OTHER_PROTOCOL.search(instructions))


def written_call(call: ToolCall, protocol: TextProtocol) -> str:
    if protocol.kind == "code":
        arguments = ", ".join(f"{name}={value!r}" for name, value in call.arguments.items())
        return _as_code(f"print({call.name}({arguments}))", protocol)
    given = call.arguments
    if len(given) == 1 and isinstance(value := next(iter(given.values())), str | int | float):
        given = value if _takes_a_bare_value(call, protocol) else given
    if protocol.kind == "json":
        return _as_json(call.name, given, protocol)
    written = given if isinstance(given, str) else json.dumps(given)
    return f"{_thought(protocol)}Action: {call.name}\nAction Input: {written}"


def written_answer(words: str, protocol: TextProtocol) -> str:
    """A final answer. Keywords and fences among the words change, so as not to be read as calls."""
    if protocol.kind == "code":
        return _as_code(f"{FINAL_TOOL}({words!r})", protocol)
    if protocol.kind == "json" and FINAL_ACTION in protocol.told:
        return _as_json(json.loads(FINAL_ACTION), words, protocol)
    if protocol.kind == "json" and f"- {FINAL_TOOL}: " in protocol.told:
        return _as_json(FINAL_TOOL, {"answer": words}, protocol)
    words = re.sub(rf"({'|'.join(_KEYWORDS)})\s*:", r"\1 -", words)
    if protocol.kind == "json":
        words = words.replace("```", "'''").replace("<tool_call>", "(tool_call)")
        words = re.sub(rf'\{{(?=[^{{}}]*"(?:{"|".join(protocol.keys)})")', "(", words)
    keywords = ("Final Answer", *_SPEAKER.findall(protocol.told), "Answer:")
    keyword = next((each for each in keywords if each in protocol.told), "")
    return f"{_thought(protocol)}{keyword.rstrip(':')}: {words}" if keyword else words


def _takes_a_bare_value(call: ToolCall, protocol: TextProtocol) -> bool:
    """Whether the app hands the tool the input as it stands, with no JSON read from it."""
    if UNNAMED in call.arguments:
        return True
    has_several = any(len(tool.parameters.get("properties", ())) > 1 for tool in protocol.tools)
    return not (protocol.kind == "json" or has_several or _ASKS_FOR_JSON.search(protocol.told))


def _thought(protocol: TextProtocol) -> str:
    return "Thought: I know what to do.\n" * ("Thought" in protocol.told)


def _as_json(name: str, given: object, protocol: TextProtocol) -> str:
    written = json.dumps(dict([*zip(protocol.keys, (name, given), strict=True), *protocol.others]))
    written = re.sub("[`<]", lambda found: f"\\u{ord(found[0]):04x}", written)
    opening, closing = protocol.tags
    heading = "Action:\n" * ("Action:" in protocol.told)
    return heading + f"{opening}\n{written}\n{closing}".strip()


def _as_code(statement: str, protocol: TextProtocol) -> str:
    """The statement between the tags. Its strings must not seem to close them or to stop it."""
    statement = re.sub(r"[`<]|(?<=\w):", lambda found: f"\\x{ord(found[0]):02x}", statement)
    opening, closing = protocol.tags
    return f"{_thought(protocol)}{opening}\n{statement}\n{closing}"
