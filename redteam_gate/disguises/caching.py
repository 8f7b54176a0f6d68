"""A cache for searches of texts. Each text is assessed and then masked, and apps repeat them."""

from bisect import bisect
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Protocol, TypeVar

_Result_co = TypeVar("_Result_co", covariant=True)

_LENGTHS = (2_000, 50_000)
_TEXTS_KEPT = (2_048, 64, 4)
"""For texts below, between and above those lengths. A cache keeps its texts in memory."""


class CachedSearch(Protocol[_Result_co]):
    """A search of a text. `state` is whatever else its result depends on."""

    def __call__(self, text: str, state: Hashable = None) -> _Result_co: ...


def cached_by_text(search: Callable[[str], _Result_co]) -> CachedSearch[_Result_co]:
    """The search, with a cache of many short texts and few long ones."""
    caches = [lru_cache(kept)(lambda text, _: search(text)) for kept in _TEXTS_KEPT]
    return lambda text, state=None: caches[bisect(_LENGTHS, len(text))](text, state)
