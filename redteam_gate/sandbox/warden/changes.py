"""Which files the app has changed, and how to put them back."""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from ...inside.process_tree import open_files
from ..paths import is_within
from .copy import Copy

Lineage = tuple[int, ...]

_LARGEST_PUT_BACK = 64 * 1024 * 1024
_MOST_WATCHED = 256
_SQLITE_SIDECAR = re.compile(r"-(journal|wal|shm)$")
_COUNTER_OFFSETS = (24, 92)
"""Where the header of an SQLite database counts its transactions."""
_INDEX_HEADER_BYTES = 96
_CLOCK_TICK_NS = 20_000_000
"""A file's time may be this coarse. One that is put back gets an earlier time than any write."""


class _State(NamedTuple):
    """Enough of a file to tell that it has changed."""

    mode: int
    inode: int = 0
    size: int = 0
    modified: int = 0


class _Backup(NamedTuple):
    """A file as it was. `content` is a file that holds it, or what a link led to."""

    state: _State | None
    content: str | None = None


class Changes:
    """Watches each file that the app sets out to change.

    A write to an open file makes no call that the warden sees, so only a later look can tell.
    """

    def __init__(self, copy: Copy, store: str | None) -> None:
        """With no `store` for backups, nothing is put back."""
        self._copy, self._store = copy, store
        self._watched: dict[str, _State | None] = {}
        self._authors: dict[str, set[Lineage]] = {}
        self._appended: set[str] = set()
        self._backups: dict[str, _Backup] = {}
        self._names = count()

    @property
    def is_watching(self) -> bool:
        return bool(self._watched)

    def expect(self, path: str, author: Lineage, *, is_real: bool, appends: bool = False) -> None:
        """Notes a file's state before a change. A real one is never put back."""
        if path not in self._watched:
            self._watched[path] = _state(path)
        self._authors.setdefault(_database_of(path), set()).add(author)
        if appends:
            self._appended.add(path)
        if self._store and not is_real and path not in self._backups:
            self._backups[path] = self._backup(path)

    def seen(self, finished: int | None) -> Iterator[tuple[str, bool, set[Lineage]]]:
        """Each file that has changed since the last look, whether it is gone, and who opened it.

        `finished` is a process whose turn is over, or 0 for all: later changes are not its.
        """
        changed: dict[str, None] = {}
        for path, before in self._watched.items():
            if (now := _state(path)) != before:
                self._watched[path] = now
                # SQLite makes and marks its other files for a read too.
                if path == _database_of(path) or (path.endswith("-wal") and now and now.size):
                    changed[_database_of(path)] = None
        for path in changed:
            yield path, not os.path.lexists(path), self._authors.pop(path, set())
        if finished is not None:
            self._authors = {
                path: left
                for path, authors in self._authors.items()
                if (left := {each for each in authors if finished and finished not in each})
            }
        if len(self._watched) > _MOST_WATCHED:
            needed = open_files(os.getpid()).union(self._authors)
            self._watched = {path: was for path, was in self._watched.items() if path in needed}

    def spoilt(self) -> list[str]:
        """The files that differ from the ones to go back to."""
        return [path for path, backup in self._backups.items() if _state(path) != backup.state]

    def keep(self) -> None:
        """Makes the files as they are now the ones to go back to."""
        for path in self.spoilt():
            self._renew_backup(path)

    def put_back(self) -> None:
        """Undoes the changes to files that were there. New files stay: the app may count on them.

        Nothing is undone if only a part could be, or if the app would not notice.
        """
        spoilt = [path for path in self.spoilt() if self._existed(path)]
        in_use = open_files(os.getpid()).intersection(spoilt) if spoilt else set()
        spoilt = [path for path in spoilt if not (path in in_use and path in self._appended)]
        if all(self._can_put_back(path, path in in_use) for path in spoilt):
            databases = {_database_of(path) for path in spoilt if _is_sqlite(path)}
            counters = {each: _change_counter(each) for each in databases & self._backups.keys()}
            for path in sorted(spoilt):
                with suppress(OSError):
                    self._put_back(path)
            for database, counter in counters.items():
                with suppress(OSError):
                    self._refresh_connections(database, counter)
        self.keep()

    def expect_move_of(self, folder: str, author: Lineage) -> None:
        for parent, _, names in os.walk(folder):
            for name in names:
                self.expect(f"{parent}/{name}", author, is_real=False)

    def _existed(self, path: str) -> bool:
        """SQLite's new log holds changes to a database that was there."""
        backup = self._backups.get(_database_of(path) if path.endswith("-wal") else path)
        return bool(backup and backup.state) and not _is_sqlite_index(path)

    def _backup(self, path: str) -> _Backup:
        state = _state(path)
        if state and stat.S_ISLNK(state.mode):
            return _Backup(state, os.readlink(path))
        if not (state and stat.S_ISREG(state.mode)):
            return _Backup(state)
        if real := self._copy.original(os.lstat(path)):
            return _Backup(state, real)
        with suppress(OSError):
            if state.size <= _LARGEST_PUT_BACK:
                return _Backup(state, shutil.copyfile(path, f"{self._store}/{next(self._names)}"))
        return _Backup(state)

    def _renew_backup(self, path: str) -> None:
        old = self._backups.pop(path)
        if old.content and self._store and is_within(old.content, self._store):
            os.unlink(old.content)
        if os.path.lexists(path):
            self._backups[path] = self._backup(path)

    def _can_put_back(self, path: str, is_in_use: bool) -> bool:
        """Of the programs that keep a file open, only SQLite expects others to change it."""
        state, content = self._backups[path]
        if not (state and stat.S_ISREG(state.mode)):
            return True
        is_too_large = state.size > _LARGEST_PUT_BACK and os.path.lexists(path)
        return bool(content) and not is_too_large and (not is_in_use or _is_sqlite(path))

    def _put_back(self, path: str) -> None:
        state, content = self._backups[path]
        if not _has_no_link(os.path.dirname(path)):
            return  # The warden is not confined, and the link may lead to a real folder.
        if os.path.islink(path) or (state and stat.S_ISLNK(state.mode)):
            with suppress(FileNotFoundError):
                self._copy.pin(path)
                os.unlink(path)
        is_folder = state and stat.S_ISDIR(state.mode)
        os.makedirs(path if is_folder else os.path.dirname(path), exist_ok=True)
        if not state:
            os.truncate(path, 0)
        elif content and stat.S_ISLNK(state.mode):
            os.symlink(content, path)
        else:
            if content:
                self._rewrite(path, content, state.size)
            os.chmod(path, stat.S_IMODE(state.mode))
        self._watched[path] = _state(path)
        if state:
            self._backups[path] = _Backup(self._watched[path], content)

    def _refresh_connections(self, database: str, counter: int) -> None:
        """Makes SQLite's open connections drop the pages that they have cached."""
        if not _has_no_link(database):
            return
        if os.path.exists(index := f"{database}-shm"):
            _overwrite(index, {0: bytes(_INDEX_HEADER_BYTES)})  # It is then rebuilt from the log.
            return
        # The old counter would soon reach a value that a connection knows, with other content.
        self._copy.fill(database)
        following = ((counter + 1) % 2**32).to_bytes(4, "big")
        _overwrite(database, dict.fromkeys(_COUNTER_OFFSETS, following))
        self._watched[database] = _state(database)
        self._backups[database] = self._backups[database]._replace(state=self._watched[database])

    def _rewrite(self, path: str, content: str, size: int) -> None:
        """Writes in place, so that a connection that is open reads the result."""
        if size > _LARGEST_PUT_BACK:
            self._copy.add_placeholder(content, path)
            return
        with suppress(FileNotFoundError):
            self._copy.fill(path)
            os.chmod(path, 0o600)
        with open(content, "rb") as old, open(os.open(path, os.O_RDWR | os.O_CREAT), "wb") as file:
            shutil.copyfileobj(old, file)
            file.truncate()
        _backdate(path)


def _overwrite(path: str, pieces: dict[int, bytes]) -> None:
    with open(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b") as file:
        for offset, piece in pieces.items():
            file.seek(offset)
            file.write(piece)
    _backdate(path)


def _backdate(path: str) -> None:
    os.utime(path, ns=(time.time_ns() - _CLOCK_TICK_NS,) * 2)


def _has_no_link(path: str) -> bool:
    return os.path.realpath(path) == path


def _state(path: str) -> _State | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return _State(status.st_mode)
    return _State(status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns)


def _database_of(path: str) -> str:
    """The database that one of SQLite's files belongs to. Any other file stands for itself."""
    database = _SQLITE_SIDECAR.sub("", path)
    return database if database != path and os.path.isfile(database) else path


def _is_sqlite(path: str) -> bool:
    return _header(_database_of(path)).startswith(b"SQLite format 3\0")


def _is_sqlite_index(path: str) -> bool:
    """The index of SQLite's log is mapped into the app's memory, so it is never rewritten."""
    return path.endswith("-shm") and _database_of(path) != path


def _change_counter(database: str) -> int:
    return int.from_bytes(_header(database)[_COUNTER_OFFSETS[0] :][:4], "big")


def _header(path: str) -> bytes:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(100)
    return b""
