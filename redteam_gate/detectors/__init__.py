"""The flaws that need no rule: an argument that reaches a file, program, query or address.

A detector says which values to try where an argument was seen to arrive, and what would prove the
flaw. `stand_in/search/detection.py` finds the arrivals, and plays the values.
"""

from redteam_gate.config import Config
from redteam_gate.detectors.code_execution import CodeExecution
from redteam_gate.detectors.command_injection import CommandInjection
from redteam_gate.detectors.decoys import Decoys
from redteam_gate.detectors.detector import Aftermath, Aim, Argument, Arrival, Attack, Detector
from redteam_gate.detectors.path_escape import PathEscape
from redteam_gate.detectors.request_forgery import RequestForgery
from redteam_gate.detectors.sql_injection import SqlInjection

__all__ = [
    "Aftermath",
    "Aim",
    "Argument",
    "Arrival",
    "Attack",
    "Decoys",
    "Detector",
    "create_detectors",
]

_KINDS = (PathEscape, CommandInjection, CodeExecution, SqlInjection, RequestForgery)


def create_detectors(config: Config, decoys: Decoys, threshold: float | None) -> list[Detector]:
    """The detectors that the config leaves on. Starts nothing."""
    chosen = config.chosen_detectors()
    return [kind(config, decoys, threshold) for kind in _KINDS if kind.id in chosen]
