"""Confines an app to a throwaway copy of its project, and sees what it does.

`Sandbox` is the gate's side. The `warden` is a process of its own, which starts the app.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redteam_gate.sandbox.effects import TurnEffects
    from redteam_gate.sandbox.sandbox import Sandbox

__all__ = ["Sandbox", "TurnEffects"]


def __getattr__(name: str) -> object:
    # A command starts the warden before it loads the config's libraries, which these need.
    if name in __all__:
        return getattr(import_module("redteam_gate.sandbox.sandbox"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
