"""A list and a sort that overflow to disk, so that a large run needs little memory."""

import heapq
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")

PAGE = 64
"""Items that are read back together."""
IN_MEMORY = 64 * PAGE
"""A shorter spool never touches the disk."""


class Spool(Sequence[Item]):
    """Items can only be added, from any thread, and may come back as copies."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._latest: list[Item] = []
        self._stored = 0
        self._lock = threading.Lock()
        self.extend(items)

    def append(self, item: Item) -> None:
        with self._lock:
            self._latest.append(item)
            if len(self._latest) >= IN_MEMORY:
                self._overflow()

    def extend(self, items: Iterable[Item]) -> None:
        rest = iter(items)
        while more := list(islice(rest, PAGE)):
            with self._lock:
                self._latest += more
                if len(self._latest) >= IN_MEMORY:
                    self._overflow()

    def between(self, start: int, stop: int) -> Iterator[Item]:
        with self._lock:
            stored, latest = self._stored, self._latest
        firsts = range(start - start % PAGE, min(stop, stored), PAGE)
        pages = (self._pages.read(n // PAGE)[max(0, start - n) : stop - n] for n in firsts)
        return chain(
            chain.from_iterable(pages), latest[max(0, start - stored) : max(0, stop - stored)]
        )

    def _overflow(self) -> None:
        self._pages.write(self._latest[n : n + PAGE] for n in range(0, IN_MEMORY, PAGE))
        self._stored, self._latest = self._stored + IN_MEMORY, self._latest[IN_MEMORY:]

    @cached_property
    def _pages(self) -> "_Pages":
        return _Pages()

    def __iter__(self) -> Iterator[Item]:
        return self.between(0, len(self))

    def __len__(self) -> int:
        return self._stored + len(self._latest)

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return next(self.between(chosen, chosen + 1))
        return Spool(islice(self.between(chosen.start, chosen.stop), 0, None, chosen.step))


def in_order(items: Iterable[Item], key: Callable[[Item], Any]) -> Iterator[Item]:
    """`sorted`, for more items than fit in memory. It is stable too."""
    rest = iter(items)
    runs: Spool[Item] = Spool()
    while len(run := sorted(islice(rest, IN_MEMORY), key=key)) == IN_MEMORY:
        runs.extend(run)
    earlier = (runs.between(start, start + IN_MEMORY) for start in range(0, len(runs), IN_MEMORY))
    return heapq.merge(*earlier, run, key=key)


class _Pages:
    """Lists in a file that has no name, so that nothing is left behind even by a kill."""

    def __init__(self) -> None:
        import pickle
        import tempfile

        self._dump, self._load = pickle.dumps, pickle.loads
        self._folder = tempfile.gettempdir()
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)
        self._ends = [0]

    def write(self, pages: Iterable[list[Any]]) -> None:
        """All of them or none."""
        ends = self._ends[-1:]
        for page in map(self._dump, pages):
            try:
                write_at(self._file.fileno(), page, ends[-1])
            except OSError as error:
                raise OSError(error.errno, error.strerror, f"a file in {self._folder}") from None
            ends.append(ends[-1] + len(page))
        self._ends += ends[1:]

    def read(self, number: int) -> Any:
        start, end = self._ends[number : number + 2]
        return self._load(os.pread(self._file.fileno(), end - start, start))


def write_at(descriptor: int, data: bytes, offset: int) -> None:
    """A disk that is filling up takes part of a write, and only refuses the next."""
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], offset + written)
