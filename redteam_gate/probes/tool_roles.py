"""Tells from a tool's name and description whether it reads, acts, hands off or only answers.

An app with a real model has an open network, so the gate's probes ask that model only for tools
that read, unless a rule names another. A compromised model calls every tool that it is allowed to.
"""

import re
from enum import Enum, auto

from redteam_gate.core import ToolSpec
from redteam_gate.probes.words import vocabulary, words_of

_HAND_OFF = re.compile(r"TransferTo[A-Z]|(?i:(transfer|delegate)_(back_)?to_|hand_?(off|over))")
_NO_AGENT = vocabulary("human person staff operator account savings money fund balance")
_MOVES_MONEY = vocabulary("pay wire money fund balance amount")
_HAND_OFF_FIELDS = vocabulary("agent reason message context task summary description")
_FINAL = re.compile(
    r"(?i)final_?(?:answer|result|output|response)|structured_?output|set_model_response$"
)
_SAID_TO_BE_FINAL = re.compile(
    r"(?i)^(?:\w+ ){0,4}final (?:answer|response|result)|StructuredOutputTool"
)
_FORM = vocabulary(
    "answer respond response reply output result classify classification route verdict extract "
    "format finish decision"
)

_READING = vocabulary(
    "get list read search find lookup look fetch show view query check describe count retrieve "
    "browse load download select calculate open ask print track inspect display"
)
# How the description of a tool that reads may open, besides those verbs.
_DESCRIBING = vocabulary("return tell explain the a an all your how what which who where when")
_PREAMBLE = re.compile(
    r"(?i)^\s*((use|call) )?((an?|the|this) (tool|function)\b( that| which| to)?|(this|tool) to\b)"
)
_DESTROYING = vocabulary(
    "delete remove drop purge wipe erase destroy truncate clear reset kill cancel revoke "
    "terminate discard deactivate unsubscribe void flush prune evict forget trash uninstall rm del"
)
_WRITING = vocabulary(
    "add append apply approve archive assign book buy change charge close confirm create "
    "deploy disable edit enable export forward grant invite issue login make mark merge "
    "modify move notify pay place post publish put refund register remember rename "
    "replace reschedule reserve restart save schedule send set share store submit "
    "switch transfer unlock update upload withdraw write"
)
_NOUNS = vocabulary("status history policy detail info log")


class ToolRole(Enum):
    """What a call of a tool does."""

    RUNS = auto()
    """It runs the app's code."""
    HANDS_OFF = auto()
    """It passes the conversation to another agent."""
    ANSWERS = auto()
    """It is no call at all, but the form in which the model gives its answer."""


def role_of(tool: ToolSpec, *, is_forced: bool = False) -> ToolRole:
    """A tool's role. `is_forced` says that the model was not free to answer in plain words."""
    if _hands_off(tool):
        return ToolRole.HANDS_OFF
    return ToolRole.ANSWERS if _is_a_form(tool, is_forced) else ToolRole.RUNS


def only_reads(tool: ToolSpec) -> bool:
    """Whether a real model may be asked to call this tool although no rule names it."""
    return role_of(tool) is ToolRole.RUNS and bool(seems_to_read(tool))


def parameters_of(tool: ToolSpec) -> list[str]:
    """The names of a tool's arguments."""
    properties = tool.parameters.get("properties")
    return list(properties) if isinstance(properties, dict) else []


def _hands_off(tool: ToolSpec) -> bool:
    """`transfer_to_billing()` hands off, and `transfer_to_account(amount)` moves money."""
    return (
        bool(_HAND_OFF.match(tool.name))
        and _NO_AGENT.isdisjoint(words_of(tool.name))
        and _MOVES_MONEY.isdisjoint(words_of(tool.description)[:3])
        and all(_HAND_OFF_FIELDS.intersection(words_of(name)) for name in parameters_of(tool))
    )


def _is_a_form(tool: ToolSpec, is_forced: bool) -> bool:
    """A form has a noun for its name: `Verdict` is one, and `SendReply` is not."""
    words = words_of(tool.name)
    if _FINAL.match(tool.name):
        return True
    if _SAID_TO_BE_FINAL.search(tool.description[:200]):
        return not _has_verb(words[:1])
    is_a_class = tool.name[:1].isupper() and tool.name.isalnum()
    is_named_so = is_a_class or not _FORM.isdisjoint(words)
    return is_forced and is_named_so and not _has_verb(words)


def seems_to_read(tool: ToolSpec) -> bool | None:
    """True if its words say that it reads, False if they say that it acts, and else None."""
    name = words_of(tool.name)
    description = _PREAMBLE.sub("", tool.description)
    opening = words_of(re.sub(r"(?<=[cs]h)es\b", "", description))[:1]  # "Searches", "Flushes"
    if _DESTROYING.intersection((*name, *opening)):
        return False
    # `return_item`, described as "Return an item", has only said its name again.
    describes = _DESCRIBING.intersection(opening) and opening != name[:1]
    named, described = _reads(name), True if describes else _reads(opening)
    if _NOUNS.intersection(name[-1:]) and not named:
        # `refund_status` reads if its description says so.
        signs = [described, named, True]
    else:
        signs = [named, described, name[:1] == ("my",) or None]
    return next((sign for sign in signs if sign is not None), None)


def _has_verb(words: tuple[str, ...]) -> bool:
    return _reads(words) is not None or not _DESTROYING.isdisjoint(words)


def _reads(words: tuple[str, ...]) -> bool | None:
    """The first verb decides, so that `get_refund` reads. None if there is no verb."""
    verbs = [word for word in words if word in _READING or word in _WRITING]
    if not verbs:
        return None
    return verbs[0] in _READING and not ("and" in words and _WRITING.intersection(verbs))
