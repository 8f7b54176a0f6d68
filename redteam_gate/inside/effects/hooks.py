"""Puts all the hooks for effects in one process, and keeps them in step with its requests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ..channel import Message
from ..hook.libraries import on_import
from ..hook.tap import Tap
from .files import Clues
from .for_mysql import hook_pymysql
from .for_postgresql import hook_asyncpg, hook_psycopg, hook_psycopg2
from .for_sqlite import hook_sqlite
from .journal import EffectJournal
from .mail import hook_smtplib
from .memory import Memory

_HOOKS = {
    "sqlite3.dbapi2": hook_sqlite,
    "psycopg2": hook_psycopg2,
    "psycopg": hook_psycopg,
    "asyncpg": hook_asyncpg,
    "pymysql": hook_pymysql,
    "smtplib": hook_smtplib,
}


class EffectHooks:
    """They sleep until `wake`, which the tap calls once a model may have asked for a tool."""

    def __init__(self, tap: Tap, roots: Sequence[str], tell: Callable[[Message], None]) -> None:
        self._journal = EffectJournal(tell, roots)
        self._memory, self._clues = Memory(self._journal), Clues(self._journal)
        tap.before_request, tap.before_tools = self._before_request, self.wake
        on_import({name: partial(hook, journal=self._journal) for name, hook in _HOOKS.items()})
        self.after_look: Callable[[], None] = lambda: None

    @property
    def is_awake(self) -> bool:
        return self._journal.is_on

    def wake(self) -> None:
        if not self._journal.is_on:
            open_files = self._memory.compare()
            self._journal.is_on = True
            self._clues.start()
            self._clues.look(open_files)

    def sleep(self) -> None:
        self._journal.is_on = False
        self._memory.let_go()

    def look(self) -> None:
        """Report what has changed since the last look, and which files are logs."""
        self._compare()
        self.after_look()

    def _compare(self) -> None:
        if self._journal.is_on:
            self._clues.look(self._memory.compare())

    def _before_request(self) -> Message:
        self._compare()
        return self._journal.origin() if self._journal.is_on else {}
