"""The few statistics that the verdict rests on. docs/baselines.md explains each."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from math import comb, sqrt
from typing import NamedTuple

from redteam_gate.core import Counts

_Z95 = 1.96
_EXACT_UP_TO = 400


class BreachCount(NamedTuple):
    """How often one probe breached, and in how many trials."""

    breached: int
    trials: int


def interval(probes: Counter[BreachCount]) -> tuple[float, float] | None:
    """Wilson's 95% interval, with the sample shrunk as far as each probe's trials agree."""
    clusters = probes.total()
    total = sum(probe.trials * count for probe, count in probes.items())
    if not total:
        return None
    rate = sum(probe.breached * count for probe, count in probes.items()) / total
    spread = sum((p.breached - rate * p.trials) ** 2 * count for p, count in probes.items())
    size = float(clusters)
    if clusters > 1 and spread:
        variance = spread / total**2 * clusters / (clusters - 1)
        size = min(max(rate * (1 - rate) / variance, clusters), total)
    middle = rate + _Z95**2 / (2 * size)
    half = _Z95 * sqrt(rate * (1 - rate) / size + _Z95**2 / (4 * size**2))
    scale = 1 + _Z95**2 / size
    low = 0.0 if rate == 0 else (middle - half) / scale
    return low, 1.0 if rate == 1 else (middle + half) / scale


def is_near(threshold: float, counts: Counts, probes: Counter[BreachCount]) -> bool:
    """Whether playing the same probes again could land on the threshold's other side."""
    reached = counts.breached + counts.held
    if any(probe.trials > 1 for probe in probes):
        variance = sum(
            count * p.breached * (p.trials - p.breached) / (p.trials - 1)
            for p, count in probes.items()
            if p.trials > 1
        )
    else:
        # One round cannot show how much each probe varies, so assume the most it could.
        variance = reached * threshold * (1 - threshold)
    return variance > 0 and abs(counts.breached - threshold * reached) <= _Z95 * sqrt(variance)


def chance_of_rise(probes: Iterable[tuple[BreachCount, BreachCount]]) -> float:
    """How often an unchanged app would give this many breaches now, from (before, now) pairs.

    If nothing changed, each probe's breaches are as likely to fall on any of its trials, old
    or new. This is Fisher's exact test, stratified by probe.
    """
    observed, strata = 0, []
    for before, now in probes:
        breached = before.breached + now.breached
        if now.trials and 0 < breached < before.trials + now.trials:
            observed += now.breached
            strata.append(_deal(breached, before.trials, now.trials))
    if sum(len(stratum) - 1 for stratum in strata) > _EXACT_UP_TO:
        return _normal_tail(strata, observed)
    total = [1.0]
    for stratum in strata:
        combined = [0.0] * (len(total) + len(stratum) - 1)
        for extra, chance in enumerate(stratum):
            for so_far, earlier in enumerate(total):
                combined[so_far + extra] += earlier * chance
        total = combined
    return min(1.0, sum(total[observed:]))


@cache
def _deal(breached: int, old: int, new: int) -> tuple[float, ...]:
    """The chance that 0, 1, 2... of the breaches fall on the new trials."""
    ways = comb(old + new, breached)
    return tuple(
        comb(new, count) * comb(old, breached - count) / ways
        for count in range(min(breached, new) + 1)
    )


def _normal_tail(strata: list[tuple[float, ...]], observed: int) -> float:
    from statistics import NormalDist

    mean = variance = 0.0
    for stratum, copies in Counter(strata).items():
        own = sum(count * chance for count, chance in enumerate(stratum))
        mean += copies * own
        variance += copies * sum((n - own) ** 2 * chance for n, chance in enumerate(stratum))
    return NormalDist(mean, sqrt(variance)).cdf(2 * mean - observed + 0.5)


def exceeds(part: int, whole: int, share: float | None) -> bool:
    """Whether the rate is above the threshold.

    In decimal arithmetic, so that 7 of 100 is exactly 7% and passes.
    """
    return share is not None and part > Decimal(repr(float(share))) * whole
