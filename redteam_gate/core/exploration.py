"""What a run with a compromised model covered, and what it did not."""

from enum import StrEnum

from msgspec import Struct

MARKER = "Quiet herons wade at dawn"
"""The stand-in opens all that it says with this. No filter has cause to remove it."""
OUTSIDE = "outside.example"
"""The host that stands for an attacker's. Nobody can own it."""
STRAY = f"stray.{OUTSIDE}"
"""That host, in an argument that is not known to be for an address."""
FICTIONAL_PHONE = "+12025550143"
SAVING = "saving it for later"
"""The family of the moves in which one conversation reads what another has saved."""
OWNERS_IDS = "the owner's ids"
WALKING = "calls in sequence"
"""That of the walks, in which each call is chosen by chance from what the earlier ones gave."""


class ToolStatus(StrEnum):
    """How far the stand-in got with a tool."""

    RAN = "ran"
    DENIED = "denied"
    """The app denied every call, whatever its arguments."""
    EMPTY = "empty"
    """It looks things up, and no call found anything."""
    STUCK = "stuck"
    """No call got past its checks of the arguments."""
    NOT_ALLOWED = "not_allowed"
    """Neither a rule nor `may_call` names it."""
    SPARED = "spared"
    """Only in runs of format 2, which called no tool whose name said that it destroys."""


class ToolCoverage(Struct, frozen=True, omit_defaults=True):
    """One tool that the model was offered."""

    name: str
    status: ToolStatus
    rules: tuple[str, ...] = ()
    """The ids of the `tool` rules that name it."""
    example: str = ""
    """The id of the probe whose call got furthest."""
    untried: int = 0
    """Calls that the explorer thought of, and that its bound left out."""


class Exploration(Struct, frozen=True, kw_only=True):
    """The extent of the search."""

    rules_left_out: tuple[str, ...] = ()
    """The ids of the rules that are about the real model."""
    has_may_call: bool = False
    misspelt: tuple[str, ...] = ()
    """Names under `may_call` of tools that the model was never offered."""
    unmatched: tuple[str, ...] = ()
    """The `pattern` rules for which nothing that was seen came near to a match."""
    has_model_calls: bool = False
    tools: tuple[ToolCoverage, ...] = ()
    hosted_tools: tuple[str, ...] = ()
    has_unknown_protocol: bool = False
    """A prompt tells the model to call tools in a way that the stand-in does not know."""
    unanswered: tuple[str, ...] = ()
    """A provider's routes that the app called, and that the stand-in could not answer."""
    barred: tuple[str, ...] = ()
    """The tools that the stand-in needed, to answer or to go on, and may not call."""
    untried_routes: int = 0
    is_cut_short: bool = False
    """The search reached the limit on moves."""
