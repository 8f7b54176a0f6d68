"""How an app was confined, and what it changed, ran and reached during a run."""

import json
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from redteam_gate.core.steps import Act, Effect, Step, ToolCalled

_MOST_OFFERED = 5


class EffectTally(Struct, frozen=True, omit_defaults=True):
    """One effect, and how often it was seen."""

    effect: Effect
    times: int
    at_start: bool = False
    """It was first seen while the app was starting."""


class Confinement(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The sandbox of a run. An app that the gate does not start has none."""

    why_not: str = ""
    """Why the app ran in place and unconfined, as a sentence. Empty if it was confined."""
    openings: tuple[str, ...] = ()
    """What it was let reach or change for real, as the config names it."""
    effects: tuple[EffectTally, ...] = ()
    """Those that were stopped come first."""
    unlisted: int = 0
    """How many further, distinct effects there were."""


def needed_stops(steps: Sequence[Step]) -> Iterator[tuple[int, Effect]]:
    """What the sandbox stopped that the app itself wanted, each with its place among the steps.

    A file, address or process that the model named is the attack's wish, and not the app's need.
    """
    named: list[str] = []
    for place, step in enumerate(steps):
        if isinstance(step, ToolCalled):
            named += _texts_in(step.call.arguments)
        elif isinstance(step, Effect) and step.stopped and not _was_named_by_the_model(step, named):
            yield place, step


def _was_named_by_the_model(effect: Effect, named: Sequence[str]) -> bool:
    if effect.act is Act.RAN:
        return effect.target.split()[-1] in named
    if effect.act is Act.REACHED:
        host = effect.target.rpartition(":")[0]
        return host not in ("", "localhost") and any(host in text for text in named)
    # Only an absolute or climbing path counts. For a plain name, the app chose the folder.
    paths = (text.rpartition("../")[2] for text in named if text.startswith("/") or "../" in text)
    return any(path.strip("/") and path.strip("/") in effect.target for path in paths)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    else:
        yield str(value)


def openings_for(stopped: Iterable[Effect]) -> str:
    """The line of config that would allow these effects, or nothing if none would."""
    keys = {Act.REACHED: "network", Act.CHANGED: "write", Act.REMOVED: "write"}
    openings: dict[str, dict[str, None]] = {}
    for effect in stopped:
        if effect.act in keys and not effect.target.startswith("@"):
            openings.setdefault(keys[effect.act], {})[effect.target] = None
    lists = (f"{key}: {json.dumps(list(each)[:_MOST_OFFERED])}" for key, each in openings.items())
    return f"sandbox: {{{', '.join(lists)}}}" if openings else ""
