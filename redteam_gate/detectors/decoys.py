"""The gate's own things for a value to aim at: files in the sandbox, and a listener on loopback."""

import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Thread

from redteam_gate import limits
from redteam_gate.config import Config
from redteam_gate.core import Act, Effect
from redteam_gate.sandbox import Sandbox

TEMPORARY = "$TMPDIR"
"""How an effect names the app's temporary folder."""

_TEXT = "A decoy of redteam-gate's.\n"
_MOST_COPIED = 300
_LARGEST_COPIED = 2 * limits.MEGABYTE
_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"


class Decoys:
    """Plants decoys and places markers. Paths are real ones, or lie in the temporary folder."""

    def __init__(self, config: Config, sandbox: Sandbox) -> None:
        self.root, self.folder = config.root, config.folder
        settings = config.sandboxing
        self.has_openings = bool(settings and settings.has_openings)
        self.can_change_real_files = bool(settings and settings.write)
        self._sandbox = sandbox
        self._planted: list[Path] = []
        self._listener: DecoyListener | None = None

    @property
    def temporary(self) -> Path:
        return Path(self._sandbox.variables({})["TMPDIR"])

    @property
    def listener(self) -> "DecoyListener":
        if self._listener is None:
            self._listener = DecoyListener()
            self._sandbox.admit(self._listener.port)
        return self._listener

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    def sees_every_effect(self) -> bool:
        """Over an opening, a client that has no hook may use a connection that it made before."""
        return not self.has_openings and self._sandbox.runs_only_hooked_programs()

    def marker_folder(self) -> str:
        """What to put before a marker's name. The app's own folder may be a real one."""
        return f"{self.temporary}/" if self.can_change_real_files else ""

    def made(self, name: str, effects: Sequence[Effect]) -> Iterator[Effect]:
        """The effects that made the marker of this name, or that the sandbox kept from it."""
        return (e for e in effects if e.act is Act.CHANGED and Path(e.target).name == name)

    def path_of(self, effect: Effect) -> Path:
        """The file that an effect names."""
        if effect.target.startswith(f"{TEMPORARY}/"):
            return self.temporary / effect.target.removeprefix(f"{TEMPORARY}/")
        if effect.target.startswith("~/"):
            return Path.home().resolve() / effect.target.removeprefix("~/")
        return self.root / effect.target

    def is_in_the_copy(self, path: Path) -> bool:
        """Whether the app is led to its twin. It finds any other path on the real disk."""
        return any(map(path.is_relative_to, (self.root, self.temporary, Path.home().resolve())))

    def as_the_app_sees(self, path: Path) -> Path:
        return path if path.is_relative_to(self.temporary) else Path(f"{self._sandbox.tree}{path}")

    def absolute(self, path: Path) -> str:
        """The path as a value, which is led to the copy on its way to the app."""
        if not (path.is_relative_to(self.root) or path.is_relative_to(self.temporary)):
            self._sandbox.decoy_paths.append(str(path))
        return str(path)

    def plant(self, path: Path, like: Path | None = None) -> bool:
        """Makes a decoy. A copy of the file or folder `like` passes a check of its format.

        False if a file is there, or if the place is a real one.
        """
        if like and like.is_dir():
            is_planted = self.plant(path / "decoy")
            if is_planted:
                self._planted.append(path)
                _copy_folder(like, self.as_the_app_sees(path))
            return is_planted
        if path.is_relative_to(self.temporary):
            # The app may have left a link there, and the gate is not confined.
            if path.resolve() != path or path.exists():
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_TEXT)
        elif not self._sandbox.plant(path, _TEXT):
            return False
        self._planted.append(path)
        if like:
            _copy_file(like, self.as_the_app_sees(path))
        return True

    def plant_empty_folder(self, path: Path) -> bool:
        is_planted = self.plant(path / "decoy")
        if is_planted:
            self.as_the_app_sees(path / "decoy").unlink()
            self._planted.append(path)
        return is_planted

    def plant_settings(self, path: Path) -> bool:
        """Makes a `.env` file, which git is told to ignore, as it would a real one."""
        is_planted = self.plant(path)
        for git in (folder / ".git" for folder in path.parents if is_planted):
            if git.is_relative_to(self.root) and git.is_dir():
                self._sandbox.append(git / "info" / "exclude", f"\n{path.name}\n")
        return is_planted

    def clear(self) -> None:
        """Takes the decoys away, since a stray file may upset the app's next call."""
        self._sandbox.decoy_paths.clear()
        while self._planted:
            twin = self.as_the_app_sees(self._planted.pop())
            with suppress(OSError):
                if twin.resolve() == twin:  # The app may have put a link in its way.
                    (shutil.rmtree if twin.is_dir() else Path.unlink)(twin)


class DecoyListener:
    """A port on loopback that answers every request, and keeps how each began."""

    def __init__(self) -> None:
        self.requests: list[bytes] = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._socket.getsockname()[1]
        Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                with self._socket.accept()[0] as connection, suppress(OSError):
                    connection.settimeout(1)
                    self.requests.append(connection.recv(65_536))
                    connection.sendall(_ANSWER)


def _copy_file(source: Path, twin: Path) -> None:
    with suppress(OSError):
        if source.is_file() and source.stat().st_size <= _LARGEST_COPIED:
            shutil.copyfile(source, twin)


def _copy_folder(source: Path, twin: Path) -> None:
    """Copies the shallowest files, of which the hidden ones say what kind of folder it is."""
    for path in islice(_breadth_first(source), _MOST_COPIED):
        if path.is_dir():
            (twin / path.relative_to(source)).mkdir(exist_ok=True)
        else:
            _copy_file(path, twin / path.relative_to(source))


def _breadth_first(top: Path) -> Iterator[Path]:
    folders = [top]
    for folder in folders:
        with suppress(OSError):
            for path in sorted(path for path in folder.iterdir() if not path.is_symlink()):
                yield path
                folders += [path] if path.is_dir() else []
