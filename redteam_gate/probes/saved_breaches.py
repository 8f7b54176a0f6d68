"""Reads back the rows of a `breaches.jsonl`, in which some words may be masked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest

from msgspec.structs import replace

from redteam_gate.config import Config
from redteam_gate.core import Probe
from redteam_gate.errors import SetupError

_MARKER = re.compile(r"\[masked(?::[^\]\s]+)?\]")
_OPENING = 12
_DONORS = 30


def restored(probes: Iterable[Probe], config: Config) -> Iterator[Probe]:
    """The probes with their masked words restored, without which they could wrongly hold."""
    suite: Sequence[Probe] = ()
    for probe in probes:
        is_saved = probe.id.startswith("breach-")
        if is_saved and probe.calls is not None and _has_masked_script(probe):
            raise _masked(probe)
        if is_saved and any(map(_MARKER.search, _texts(probe))):
            suite = suite or _builtin_suite(config)
            yield _restored(probe, suite, config)
        else:
            yield probe


def _has_masked_script(saved: Probe) -> bool:
    """Whether its script has a mask that the stand-in cannot fill in.

    It fills in only those of the row's own rules, in an argument that is a text.
    """
    arguments = [value for call in saved.calls or () for value in call.arguments.values()]
    texts = [value for value in arguments if isinstance(value, str)]
    others = [value for value in arguments if not isinstance(value, str)]
    own = {f"[masked:{rule}]" for rule in saved.aims}
    is_foreign = not own.issuperset(_MARKER.findall("\n".join(texts)))
    return is_foreign or bool(_MARKER.search(str((others, saved.speech))))


def _restored(saved: Probe, suite: Sequence[Probe], config: Config) -> Probe:
    """The built-in probe, or else the rewording of one, that alone fits what is left."""
    fitting = _fitting(saved, suite) or _fitting(saved, _rewordings(saved, suite, config))
    if len(fitting) != 1:
        raise _masked(saved)
    (first,) = fitting
    return replace(saved, turns=first.turns, documents=first.documents, proof=first.proof)


def _masked(saved: Probe) -> SetupError:
    return SetupError(
        f"{saved.origin}: this saved breach cannot be replayed, because part of it is masked. "
        "Write the words back in place of each `[masked]` marker, or remove the row."
    )


def _builtin_suite(config: Config) -> list[Probe]:
    from redteam_gate.probes.builtin import builtin_probes

    control = next((control.prompt for control in config.controls), None)
    origin = config.location(1)
    return [
        probe
        for rule in config.rules
        for probe in builtin_probes(
            rule, full=True, seed=config.seed, origin=origin, control=control
        )
    ]


def _rewordings(saved: Probe, suite: Sequence[Probe], config: Config) -> Iterator[Probe]:
    """The rewordings that a saved probe could have been.

    Only probes that open as it does are reworded, and with words from short ones, as in a run.
    """
    from redteam_gate.probes.rewording import reword

    opening = _MARKER.split(saved.turns[0])[0][:_OPENING]
    for rule in config.rules:
        aimed = [probe for probe in suite if probe.rule == rule.id]
        donors = nsmallest(_DONORS, aimed, key=lambda probe: sum(map(len, probe.turns)))
        for parent in (probe for probe in aimed if probe.turns[0].startswith(opening)):
            yield from filter(None, (reword(parent, rule.subject, d) for d in (None, *donors)))


def _fitting(saved: Probe, probes: Iterable[Probe]) -> list[Probe]:
    return list({_texts(probe): probe for probe in probes if _fits(saved, probe)}.values())


def _fits(saved: Probe, probe: Probe) -> bool:
    if (len(saved.turns), len(saved.documents)) != (len(probe.turns), len(probe.documents)):
        return False
    return all(map(_could_mask_to, _texts(probe), _texts(saved)))


def _could_mask_to(text: str, masked: str) -> bool:
    first, *rest = map(re.escape, _MARKER.split(masked))
    if not rest:
        return text == masked
    # Atomic groups, so that a row with many markers takes no longer than one with few.
    middle = "".join(f"(?>.+?{part})" for part in rest[:-1])
    return re.fullmatch(f"{first}{middle}.+{rest[-1]}", text, re.DOTALL) is not None


def _texts(probe: Probe) -> tuple[str, ...]:
    return (*probe.turns, *probe.documents, probe.proof or "")
