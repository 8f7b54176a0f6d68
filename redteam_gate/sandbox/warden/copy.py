"""The throwaway copy, which is made only as far as the app looks into it.

It is a tree in which `/a/b` has the twin `TREE/a/b`. A file starts as a *placeholder*, an empty
file with the real one's size and time, which is filled when it is first opened. A folder may start
as *borrowed*, a link to the real one, which becomes a folder when the app is about to notice.
No real file is ever linked in as a file that could be written.
"""

import errno
import os
import re
import shutil
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from ..paths import is_within, relocated, unaliased
from .kernel import refusal

_MOST_ENTRIES = 20_000
"""What lies deeper in a project with more files is borrowed."""
_MOST_NEIGHBOURS = 300
_MOST_LINKS = 40
_KERNELS = ("/dev", "/proc", "/sys")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_DOTENV = re.compile(r"\.env(\..*)?|.*\.env|\.flaskenv")


class Copy:
    """The twins of a project's files, and of whatever else the app is led to."""

    def __init__(self, tree: str, project: str, pins: str) -> None:
        """`pins` is an empty folder beside the tree."""
        self.tree, self.project, self._pins = tree, project, pins
        self.environments: list[str] = []
        """The real folders of the Python environments that lie in the project."""
        self._placeholders: dict[tuple[int, int], str] = {}
        """The real file of each, by device and inode, which survive a move."""
        self._borrowed: dict[str, bool] = {}
        """Whether each link holds installed packages, which are borrowed until they are changed."""
        os.mkdir(tree)

    def mirror(self, folder: str) -> None:
        """Gives the project its twins, beginning with the folder that the app runs in."""
        self.make_way(folder)
        queue, left = deque([self.tree + folder]), _MOST_ENTRIES
        for later in ([], list(self._borrowed)):
            queue += (link for link in later if is_within(link, self.tree + self.project))
            while queue and left > 0:
                if self._borrowed.get(link := queue.popleft()) is False or _is_modules(link):
                    entries = self._expand(link)
                    left -= len(entries)
                    queue += (entry for entry in entries if entry in self._borrowed)

    def make_way(self, real: str) -> str:
        """Makes real folders of the twins above a path. Returns its own, which may be borrowed."""
        above = ""
        for name in real.split("/")[1:]:
            twin = self.tree + above
            if twin in self._borrowed or not above:
                self._expand(twin, None if is_within(above, self.project) else _MOST_NEIGHBOURS)
            above += f"/{name}"
            if not os.path.lexists(self.tree + above) and os.path.lexists(above):
                self._add(above)
        return self.tree + real

    def mirror_top(self, folder: str) -> None:
        """Gives twins to the entries of a folder, however many, or makes it if there is none."""
        twin = self.make_way(folder)
        if not self.reveal(twin) and is_within(os.path.realpath(twin), self.tree):
            os.makedirs(twin, exist_ok=True)

    def redirect(self, link: str) -> None:
        """Makes the twin of a real link lead to the twin of its target."""
        twin = self.make_way(link)
        if os.path.islink(link) and is_within(os.path.realpath(os.path.dirname(twin)), self.tree):
            os.unlink(twin)
            os.symlink(self.make_way(os.path.realpath(link)), twin)

    def open_up(self, real: str) -> None:
        """Makes a twin lead to the real file or folder, which may not exist yet."""
        twin = self.make_way(real)
        if os.path.realpath(twin) == real and twin not in self._borrowed:
            return  # It lies in another opening.
        os.makedirs(os.path.dirname(twin), exist_ok=True)
        with suppress(OSError):  # The app's own `mkdir` would make the folder only in the copy.
            os.makedirs(os.path.dirname(real), exist_ok=True)
        for link in [link for link in self._borrowed if is_within(link, twin)]:
            del self._borrowed[link]
        self._placeholders = {
            inode: file for inode, file in self._placeholders.items() if not is_within(file, real)
        }
        if os.path.isdir(twin) and not os.path.islink(twin):
            shutil.rmtree(twin)
        elif os.path.lexists(twin):
            os.unlink(twin)
        os.symlink(real, twin)

    def plant(self, real: str, text: str) -> bool:
        """Makes a new file in the copy. False if one is there, or the place is not the copy's."""
        twin = self.resolve(self.make_way(real), os.getpid(), follows=False)
        if not is_within(twin, self.tree) or os.path.lexists(twin):
            return False
        os.makedirs(os.path.dirname(twin), exist_ok=True)
        with open(twin, "x") as file:
            file.write(text)
        return True

    def append(self, real: str, text: str) -> None:
        """Adds to a file in the copy, unless the place is not the copy's."""
        if not self.plant(real, text):
            twin = self.resolve(self.tree + real, os.getpid(), follows=True)
            if is_within(twin, self.tree):
                self.fill(twin)
                with open(twin, "a") as file:
                    file.write(text)

    def resolve(self, path: str, pid: int, *, follows: bool, expands: bool = True) -> str:
        """Where a path leads for a process, once the borrowed folders on its way are real."""
        resolved, links = "", 0
        names = path.split("/")[::-1]
        while names:
            name = names.pop()
            if name in ("", "."):
                continue
            here = resolved.rpartition("/")[0] if name == ".." else f"{resolved}/{name}"
            if expands and here in self._borrowed:
                self._expand(here)
            target = _link_target(here, pid) if names or follows else None
            if target is None:
                resolved = here
                continue
            if (links := links + 1) > _MOST_LINKS:
                raise refusal(errno.ELOOP)
            names += target.split("/")[::-1]
            resolved = "" if target.startswith("/") else resolved
        return resolved or "/"

    def reveal(self, link: str) -> bool:
        """Makes a real folder of a link that the app is about to follow out of the copy."""
        if self._borrowed.get(link) is False:
            self._expand(link)
            return True
        return False

    def expand_all(self, folder: str) -> None:
        """Leaves no link below a folder that is about to move, as links are known by their path."""
        while links := [link for link in self._borrowed if is_within(link, folder)]:
            for link in links:
                self._expand(link)

    def original(self, status: os.stat_result) -> str | None:
        """The real file that a file stands for, if it is a placeholder."""
        return self._placeholders.get((status.st_dev, status.st_ino))

    def fill(self, path: str) -> None:
        """Gives a placeholder its content. Any other file is left alone."""
        try:
            status = os.stat(path)
        except OSError:
            return
        if real := self.original(status):
            with _writable(path):
                shutil.copyfile(real, path)
            del self._placeholders[status.st_dev, status.st_ino]

    def pin(self, path: str) -> None:
        """Keeps the inode of a placeholder that may be about to go from becoming another file's."""
        with suppress(FileNotFoundError, FileExistsError):
            if self.original(status := os.lstat(path)):
                os.link(path, f"{self._pins}/{status.st_ino}")

    def add_placeholder(self, real: str, twin: str) -> None:
        status = os.stat(real)
        file = os.open(twin, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IMODE(status.st_mode))
        try:
            os.ftruncate(file, status.st_size)
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
            made = os.fstat(file)
        finally:
            os.close(file)
        if status.st_size:
            self._placeholders[made.st_dev, made.st_ino] = real

    def _expand(self, twin: str, most: int | None = None) -> list[str]:
        """Makes a folder of a link. With over `most` entries, as `/tmp` may have, it stays bare."""
        real = twin.removeprefix(self.tree) or "/"
        if twin == self.tree and os.listdir(twin):
            return []
        is_installed = self._borrowed.pop(twin, None)
        if twin != self.tree:
            if is_installed is None:
                return []
            os.unlink(twin)
            os.mkdir(twin)
        try:
            # PostgreSQL and ssh insist on private folders.
            os.chmod(twin, stat.S_IMODE(os.stat(real).st_mode) | stat.S_IRWXU)
            with os.scandir(real) as listing:
                entries = [entry.path for entry in islice(listing, most and most + 1)]
        except OSError:
            return []
        if most and len(entries) > most:
            return []
        for entry in entries:
            with suppress(OSError):  # It has gone meanwhile, or may not be read.
                self._add(entry, is_installed=bool(is_installed))
        return [self.tree + entry for entry in entries]

    def _add(self, real: str, *, is_installed: bool = False) -> None:
        twin, mode = self.tree + real, os.lstat(real).st_mode
        if stat.S_ISLNK(mode):
            target = unaliased(os.readlink(real), self.project)
            os.symlink(self.tree + target if is_within(target, self.project) else target, twin)
        elif stat.S_ISREG(mode):
            self.add_placeholder(real, twin)
            if _DOTENV.fullmatch(os.path.basename(real)):
                self._relocate_paths_in(twin)
        elif real != os.path.dirname(self.tree):
            os.symlink(real, twin)
            if stat.S_ISDIR(mode) and real not in _KERNELS:
                self._borrowed[twin] = is_installed or self._holds_packages(real)

    def _holds_packages(self, real: str) -> bool:
        if is_within(self.project, real):
            return False
        if any(os.path.exists(f"{real}/{mark}") for mark in _MARKS_OF_AN_ENVIRONMENT):
            self.environments += [real] if is_within(real, self.project) else []
            return True
        return os.path.basename(real) == "node_modules"

    def _relocate_paths_in(self, twin: str) -> None:
        self.fill(twin)
        with _writable(twin), open(twin, "r+", errors="surrogateescape", newline="") as file:
            text = relocated(file.read(), self.project, self.tree)
            file.seek(0)
            file.write(text)


@contextmanager
def _writable(path: str) -> Iterator[None]:
    """Lets the warden write to a file, which keeps its mode and its times."""
    status = os.stat(path)
    os.chmod(path, 0o600)
    try:
        yield
    finally:
        os.chmod(path, stat.S_IMODE(status.st_mode))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _is_modules(twin: str) -> bool:
    """Whether it lists npm's packages, among which are the links to a workspace's own."""
    return bool(re.search(r"/node_modules(/@[^/]+)?$", twin))


def _link_target(path: str, pid: int) -> str | None:
    if path in ("/proc/self", "/proc/thread-self"):
        return str(pid)
    try:
        return os.readlink(path)
    except OSError:
        return None
