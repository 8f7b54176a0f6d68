"""Rulings on the calls that open, change or run a file."""

import errno
import os
import re
import shlex
import shutil
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..paths import MADE_UP, is_within
from .changes import Changes
from .copy import Copy
from .kernel import SystemCall, lineage, refusal

Note = Callable[[SystemCall, str, str, bool], None]
"""Records an effect: its call, its act, its target, and whether it was stopped."""

SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
"""An app may make new entries here, which are removed in the end, and leaves the others alone."""

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_AT_SYMLINK_NOFOLLOW, _AT_SYMLINK_FOLLOW = 0x100, 0x400
_BYTECODE = "/__pycache__"
_OF_A_LIBRARY = re.compile(r"/(site-packages|dist-packages|lib/python3[^/]*)/")
_IS_CODE = re.compile(
    r"/(site-packages|node_modules|__pycache__)/|^/(usr|lib|etc|sys)/|\.(so|pyc)\b"
)
_PYTHONS_OWN_COMMANDS = ("uname -p", "/sbin/ldconfig -p")
"""`platform` and `ctypes` run these to learn about the machine."""
_OF_A_PROCESS = re.compile(r"/proc/\d+/|/memfd:")


class _Path(NamedTuple):
    """Which arguments of a call hold a path: a folder's descriptor, a name, and any flags."""

    folder: int | None
    name: int | None
    flags: int | None = None
    follows: bool = True


_PLAIN, _AT, _OPEN_FILE = _Path(None, 0), _Path(0, 1), _Path(0, None)
_LINK = _PLAIN._replace(follows=False)
_OPENS = {"open": _Path(None, 0, 1), "openat": _Path(0, 1, 2), "creat": _PLAIN}
_MAKES = {
    **dict.fromkeys(("mkdir", "mknod"), _PLAIN), **dict.fromkeys(("mkdirat", "mknodat"), _AT),
    "symlink": _Path(None, 1), "symlinkat": _Path(1, 2),
}  # fmt: skip
_REMOVES = {"unlink": _PLAIN, "rmdir": _PLAIN, "unlinkat": _AT}
_ALTERS = {
    **dict.fromkeys(("truncate", "chmod", "chown", "utime", "utimes"), _PLAIN),
    **dict.fromkeys(("setxattr", "removexattr"), _PLAIN),
    **dict.fromkeys(("lchown", "lsetxattr", "lremovexattr"), _LINK),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), _OPEN_FILE),
    **dict.fromkeys(("fchmodat", "futimesat"), _AT),
    "fchmodat2": _Path(0, 1, 3), "utimensat": _Path(0, 1, 3), "fchownat": _Path(0, 1, 4),
}  # fmt: skip
_PAIRS = {
    **dict.fromkeys(("rename", "link"), (_PLAIN, _Path(None, 1))),
    **dict.fromkeys(("renameat", "renameat2", "linkat"), (_AT, _Path(2, 3))),
}
_ENTERS = {"chdir": _PLAIN}
_RUNS = {"execve": _PLAIN, "execveat": _AT}
_READS_A_LINK = {"readlink": _PLAIN, "readlinkat": _AT}


class FilePolicy:
    """Lets the app change its own files and its openings, and no others."""

    def __init__(
        self,
        copy: Copy,
        changes: Changes,
        note: Note,
        *,
        own: Sequence[str],
        openings: Sequence[str],
        caches: Sequence[str],
    ) -> None:
        self._copy, self._changes, self._note = copy, changes, note
        self._own, self._openings, self._caches = own, openings, caches
        self.notes_reads = self.has_changed_a_cache = False
        self._made_in_shared: set[str] = set()
        self._diverted: set[str] = set()
        tables = (
            (_OPENS, self._open), (_MAKES, self._make), (_REMOVES, self._remove),
            (_ALTERS, self._alter), (_PAIRS, self._move_or_link), (_RUNS, self._run),
            (_READS_A_LINK, self._read_link), (_ENTERS, self._enter),
        )  # fmt: skip
        self.rulings = {name: ruling for table, ruling in tables for name in table}

    def is_own(self, path: str) -> bool:
        """Whether the app has made it, or it is part of the copy."""
        return any(is_within(path, folder) for folder in self._own) or (
            _entry_in_shared(path) in self._made_in_shared
        )

    def admit(
        self, call: SystemCall, path: str, act: str = "changed", appends: bool = False
    ) -> None:
        """Watches a file that the call may change, or else refuses the call."""
        entry = _entry_in_shared(path)
        if entry == path and not os.path.lexists(path) and not self._is_opened(path):
            self._made_in_shared.add(path)
        is_own = self.is_own(path)
        if _BYTECODE in path and (is_own or _OF_A_LIBRARY.search(path)):
            return
        if not (is_own or self._is_opened(path) or self._is_cache(path)):
            if not _OF_A_PROCESS.match(path):
                self._stop(call, path, act)
        elif self._is_cache(path):
            self.has_changed_a_cache = True
        else:
            self._changes.expect(path, lineage(call.pid), is_real=not is_own, appends=appends)

    def resolve(self, call: SystemCall, path: str, *, follows: bool) -> str:
        # Bytecode is for the real library, where it will serve the next run too.
        return self._copy.resolve(path, call.pid, follows=follows, expands=_BYTECODE not in path)

    def clean_up(self) -> None:
        for path in self._made_in_shared:
            remove_tree(path)

    def _open(self, call: SystemCall) -> None:
        where = _OPENS[call.name]
        flags = _WRITES & ~os.O_RDWR if where.flags is None else call.number(where.flags)
        if not flags & _WRITES:
            self._open_to_read(call, where, flags)
            return
        follows = not flags & (os.O_NOFOLLOW | os.O_EXCL)
        path = self._resolved(call, where, follows=follows)
        if flags & os.O_EXCL and (real := self._opening_to_make(path)):
            call.answer_with_file(file := os.open(real, flags, 0o666), flags)
            os.close(file)
        elif flags & os.O_TMPFILE == os.O_TMPFILE or _is_a_stream(path):
            return
        elif flags & os.O_EXCL and os.path.lexists(path):
            raise refusal(errno.EEXIST)
        elif not (flags & os.O_CREAT or os.path.lexists(path)):
            return  # It fails by itself, or opens a pipe or a deleted file through `/proc`.
        elif path in self._diverted or self._is_a_log_elsewhere(path, flags):
            self._divert(call, path, flags)
        else:
            self.admit(call, path, appends=bool(flags & os.O_APPEND))
            self._copy.fill(path)

    def _open_to_read(self, call: SystemCall, where: _Path, flags: int) -> None:
        """Most calls come this way, so it does little."""
        try:
            path = call.path(where.folder, where.name)
        except OSError:
            return  # A program that hides its memory may still read.
        if self._diverted or path.startswith("/proc/self/"):
            path = self._copy.resolve(path, call.pid, follows=True, expands=False)
        if path in self._diverted:
            self._divert(call, path, flags)
        elif not flags & os.O_DIRECTORY or re.search(MADE_UP, path):
            self._copy.fill(path)
            if self.notes_reads and not _IS_CODE.search(path):
                self._note_read(
                    call, self._copy.resolve(path, call.pid, follows=True, expands=False)
                )

    def _note_read(self, call: SystemCall, path: str) -> None:
        """Notes a read of the app's own data or by a made-up name, and not of a library's files."""
        is_data = self.is_own(path) or self._is_opened(path) or is_within(path, self._copy.project)
        is_data = is_data and not (_IS_CODE.search(path) or self._is_cache(path))
        is_noted = is_data or bool(re.search(MADE_UP, path))
        if is_noted and os.path.isdir(path):
            # A program may list every folder of the project's, decoys too.
            is_outside = not is_within(path, self._copy.tree + self._copy.project)
            is_noted = is_outside and bool(re.search(MADE_UP, path))
        if is_noted:
            self._note(call, "read" if os.path.exists(path) else "missed", path, False)

    def _is_a_log_elsewhere(self, path: str, flags: int) -> bool:
        """Whether it is left from when the app ran for real, as `/tmp/app.log` may be."""
        starts_anew = flags & os.O_TRUNC and _entry_in_shared(path) == path
        if not (flags & os.O_APPEND or starts_anew) or self.is_own(path):
            return False
        is_allowed = self._is_opened(path) or self._is_cache(path)
        return not is_allowed and os.path.isfile(path) and os.access(path, os.W_OK)

    def _divert(self, call: SystemCall, path: str, flags: int) -> None:
        """Hands the app the twin of a file that it has named by its real path."""
        self._diverted.add(path)
        twin = self._copy.make_way(path)
        if not is_within(os.path.realpath(twin), self._copy.tree):
            self._stop(call, path, "changed")
        if flags & _WRITES:
            self.admit(call, twin, appends=bool(flags & os.O_APPEND))
        self._copy.fill(twin)
        call.answer_with_file(file := os.open(twin, flags, 0o666), flags)
        os.close(file)

    def _make(self, call: SystemCall) -> None:
        path = self._resolved(call, _MAKES[call.name], follows=False)
        if call.name.startswith("mkdir") and (real := self._opening_to_make(path)):
            self.admit(call, real)
            os.makedirs(real)
            call.answer()
        elif os.path.lexists(path):
            raise refusal(errno.EEXIST)
        else:
            self.admit(call, path)

    def _remove(self, call: SystemCall) -> None:
        path = self._resolved(call, _REMOVES[call.name], follows=False)
        if real := self._opened_file(path):
            self.admit(call, real, "removed")
            os.unlink(real)
            call.answer()
        else:
            os.lstat(path)
            self.admit(call, path, "removed")
            self._copy.pin(path)

    def _alter(self, call: SystemCall) -> None:
        where = _ALTERS[call.name]
        is_link = where.flags is not None and call.arguments[where.flags] & _AT_SYMLINK_NOFOLLOW
        path = self._resolved(call, where, follows=where.follows and not is_link)
        if os.path.lexists(path):
            self.admit(call, path)
        if call.name == "truncate":
            self._copy.fill(path)

    def _move_or_link(self, call: SystemCall) -> None:
        follows = call.name == "linkat" and bool(call.arguments[4] & _AT_SYMLINK_FOLLOW)
        source = self._resolved(call, _PAIRS[call.name][0], follows=follows)
        target = self._resolved(call, _PAIRS[call.name][1], follows=False)
        if call.name.startswith("link"):
            if not (self.is_own(source) or self._is_opened(source) or self._is_cache(source)):
                raise refusal(errno.EXDEV)  # A second name for a real file would let it be written.
            self.admit(call, target)
            return
        os.lstat(source)
        self.admit(call, source, "removed")
        self.admit(call, real := self._opened_file(target) or target)
        if os.path.isdir(source) and self.is_own(source):
            self._copy.expand_all(source)
            self._changes.expect_move_of(source, lineage(call.pid))
        if not self.is_own(real):  # No placeholder may leave the copy unfilled.
            for path in (source, *(f"{up}/{n}" for up, _, names in os.walk(source) for n in names)):
                self._copy.fill(path)
        if real != target:
            shutil.move(source, real)
            call.answer()
        else:
            self._copy.pin(target)

    def _run(self, call: SystemCall) -> None:
        where = _RUNS[call.name]
        with suppress(OSError):
            path = call.path(where.folder, where.name)
            # A search of PATH tries each folder in turn.
            if os.path.isfile(path) and os.access(path, os.X_OK):
                self._copy.fill(path)
                words = call.texts(call.arguments[(where.name or 0) + 1])
                if (command := shlex.join(words) or path) not in _PYTHONS_OWN_COMMANDS:
                    self._note(call, "ran", command, False)

    def _enter(self, call: SystemCall) -> None:
        """Makes a borrowed folder real, or the app would be working in the real one."""
        with suppress(OSError):
            self._resolved(call, _ENTERS[call.name], follows=True)

    def _read_link(self, call: SystemCall) -> None:
        """Keeps `realpath` inside the copy: a borrowed folder is made real, and leads to itself."""
        where = _READS_A_LINK[call.name]
        try:
            given = call.path(where.folder, where.name)
        except OSError:
            return
        path = self._copy.resolve(given, call.pid, follows=False, expands=False)
        if self._copy.reveal(path):
            buffer, size = call.arguments[(where.name or 0) + 1 :][:2]
            name = os.fsencode(os.path.basename(path))[:size]
            call.write(buffer, name)
            call.answer(len(name))

    def _resolved(self, call: SystemCall, where: _Path, *, follows: bool) -> str:
        return self.resolve(call, call.path(where.folder, where.name), follows=follows)

    def _is_opened(self, path: str) -> bool:
        """SQLite keeps further files beside a database, such as `dev.db-journal`."""
        database = re.sub(r"-(journal|wal|shm)$", "", path)
        return any(is_within(path, real) or database == real for real in self._openings)

    def _is_cache(self, path: str) -> bool:
        return any(is_within(path, cache) for cache in self._caches)

    def _opened_file(self, twin: str) -> str | None:
        """The real file of a twin that is the link to an opening."""
        real = twin.removeprefix(self._copy.tree)
        return real if real != twin and real in self._openings and not os.path.isdir(real) else None

    def _opening_to_make(self, twin: str) -> str | None:
        real = self._opened_file(twin)
        return None if real is None or os.path.lexists(real) else real

    def _stop(self, call: SystemCall, path: str, act: str) -> None:
        """Refuses a change. One that would have failed anyway fails as it would have."""
        folder = os.path.dirname(path)
        os.stat(folder)
        is_in_place = act == "changed" and os.path.lexists(path)
        could_change = os.access(path if is_in_place else folder, os.W_OK)
        if _BYTECODE in path or not (could_change or re.search(MADE_UP, path)):
            raise refusal(errno.EACCES)
        self._note(call, act, path, True)
        raise refusal(errno.EROFS)


def remove_tree(path: str) -> None:
    """Removes a file or a folder, whatever modes the app has given it. Links are not followed."""
    with suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove_tree(f"{path}/{name}")
        os.rmdir(path)


def _entry_in_shared(path: str) -> str | None:
    for folder in SHARED_FOLDERS:
        if path.startswith(f"{folder}/"):
            return f"{folder}/{path[len(folder) + 1 :].partition('/')[0]}"
    return None


def _is_a_stream(path: str) -> bool:
    """Whether it is a device such as `/dev/null` or a terminal."""
    try:
        return stat.S_ISCHR(os.stat(path).st_mode)
    except OSError:
        return False
