"""Puts candidates in an order that loses little when a limit cuts it short."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, TypeVar

from redteam_gate.core import Probe

Item = TypeVar("Item")


def in_turn(sources: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first item of each source, then the second of each, and so on."""
    return (item for row in zip_longest(*sources) for item in row if item is not None)


def distinct(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """The first item for each key."""
    first: dict[Hashable, Item] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())


def best_few(probes: Iterable[Probe], key: Callable[[Probe], Any]) -> list[Probe]:
    """The three probes to build on. The order in which attempts ended has no part in the choice."""
    return sorted(probes, key=key)[:3]


def by_length(probe: Probe) -> tuple[int, str]:
    return sum(map(len, probe.turns + probe.documents)), probe.id
