import errno
import os
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redteam_gate.spool import Spool, in_order

pytestmark = pytest.mark.usefixtures("small_spools")
BOUNDS = st.none() | st.integers(-30, 30)


@given(st.integers(0, 25), BOUNDS, BOUNDS, st.integers(1, 3))
def test_a_spool_reads_as_a_list_would(length, start, stop, step):
    items = [f"{n} \ud800" for n in range(length)]
    spool = Spool(items)
    assert (len(spool), list(spool)) == (length, items)
    assert [spool[n] for n in range(-length, length)] == items * 2
    assert list(spool[start:stop:step]) == items[start:stop:step]
    with pytest.raises(IndexError):
        spool[length]


@given(st.lists(st.integers(0, 5), max_size=30))
def test_sorting_keeps_the_order_of_equals(keys):
    items = list(enumerate(keys))
    assert list(in_order(items, itemgetter(1))) == sorted(items, key=itemgetter(1))


def test_threads_lose_nothing():
    spool = Spool()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(spool.append, range(500)))
    assert sorted(spool) == list(range(500))


def test_a_write_that_fails_loses_nothing(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    spool = Spool(range(7))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "pwrite", full)
        spool.append(7)
    spool.extend(range(8, 20))
    assert list(spool) == list(range(20))
