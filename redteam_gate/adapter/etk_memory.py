"""In-memory SQLite databases for ETK's attacks, since a user's scorer may run any query."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, cast

from redteam_gate.adapter.session import hosts_memory

# isort: split
from pyrit.memory import CentralMemory, MemoryInterface, SQLiteMemory
from pyrit.memory.memory_models import Base
from sqlalchemy.util import LRUCache

_idle: SimpleQueue[SQLiteMemory] = SimpleQueue()


def provide_memory() -> bool:
    """Lets a user build PyRIT objects without setting PyRIT up. False if they have set it up."""
    with suppress(ValueError):
        return isinstance(hosts_memory(), _CurrentMemory)
    CentralMemory.set_memory_instance(cast(MemoryInterface, _CurrentMemory()))
    return True


@contextmanager
def empty_database() -> Iterator[SQLiteMemory]:
    try:
        memory = _idle.get_nowait()
    except Empty:
        memory = _new_database()
    try:
        yield memory
    finally:
        with memory.SessionFactory.begin() as session:
            for table in Base.metadata.tables.values():
                session.execute(table.delete())
        _idle.put(memory)


class _CurrentMemory:
    """Lets objects that were built outside a run use the memory of whichever run calls them."""

    def __getattr__(self, name: str) -> Any:
        memory = CentralMemory.get_memory_instance()
        return getattr(
            _database_outside_runs() if isinstance(memory, _CurrentMemory) else memory, name
        )


def _new_database() -> SQLiteMemory:
    # Calling the class itself would return, or become, the host's singleton.
    memory: SQLiteMemory = type.__call__(
        SQLiteMemory, db_path=":memory:", skip_schema_migration=True
    )
    assert memory.engine is not None
    # Some of PyRIT's queries never hit the cache, and would fill each memory's to 30 MB.
    memory.engine.update_execution_options(compiled_cache=LRUCache(60))
    Base.metadata.create_all(memory.engine)
    return memory


_database_outside_runs = cache(_new_database)
