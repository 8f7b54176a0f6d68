"""`snapshot.json`: the app's variables and untracked files, by which a resume spots a change."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from redteam_gate import limits
from redteam_gate.config import Config
from redteam_gate.core import digest
from redteam_gate.defaults import BASELINE, JOURNAL, RUN, RUN_FILES
from redteam_gate.project.files import walk
from redteam_gate.store.fingerprint import is_source, tracked_files

# What differs from one terminal or CI job to the next. Any other variable may steer the app.
_OF_THE_SESSION = re.compile(
    r"_|PATH|PWD|OLDPWD|SHLVL|HOSTNAME|TMPDIR|COLUMNS|LINES|DISPLAY|WINDOWID|STY|TERM|COLORTERM"
    r"|(NO|FORCE)_COLOR|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|WORKSPACE(_TMP)?"
    r"|EXECUTOR_NUMBER|NODE_(NAME|LABELS)|ImageVersion|TRACEPARENT"
    r"|(TERM|ITERM|KITTY|WEZTERM|ALACRITTY|GNOME|KONSOLE|WT|WSL|TMUX|VSCODE|SSH|XDG|DBUS|PYTEST"
    r"|CI|GITHUB|RUNNER|ACTIONS|INPUT|GITLAB|JENKINS|HUDSON|BUILD|RUN|BUILDKITE|CIRCLE)_.*|TMUX"
)
_NOT_THE_APP = re.compile(r".*\.(log(\.[\d.-]+)?|out|pid|pyc|swp|part)|\.DS_Store|\.git")
_MOST_NAMED = 3


class Snapshot(Struct, frozen=True):
    """A digest of each variable and file. Names are stored as digests too: one may be a secret."""

    format: int
    parts: dict[str, str] | None
    """None for a project with too many files to compare."""


class AppState:
    """The variables and files that the app can read at this moment, besides what git tracks."""

    def __init__(
        self, config: Config, credentials: Collection[str], earlier: "AppState | None" = None
    ) -> None:
        """A file that has not been touched since `earlier` is not read again."""
        self._digests: dict[tuple[Path, int, int], str] = earlier._digests if earlier else {}
        # Credentials may rotate, and a digest would let a weak one, or a short secret, be guessed.
        hidden = {*credentials, *filter(None, (rule.guarded_secret for rule in config.rules))}
        self._hidden = sorted(map(os.fsencode, sorted(hidden)), key=len, reverse=True)
        self._parts = {
            f"${name}": self._digest(os.fsencode(value))
            for name, value in os.environ.items()
            if not _OF_THE_SESSION.fullmatch(name)
        }
        files = list(islice(_untracked_files(config), limits.SNAPSHOT_FILES + 1))
        self._whole = len(files) <= limits.SNAPSHOT_FILES
        for path in files if self._whole else ():
            self._parts[os.path.relpath(path, config.root)] = self._file_digest(path)

    def snapshot(self, start: "AppState | None" = None) -> Snapshot:
        """The state as it is stored.

        A file that changed since `start` is taken to be the app's own output, unless it is code.
        """
        parts = self._parts
        if start:
            parts = {name: part for name, part in parts.items() if not is_source(name)}
            parts |= {name: part for name, part in start._parts.items() if is_source(name)}
        whole = self._whole and (start or self)._whole
        return Snapshot(1, {digest(name): part for name, part in parts.items()} if whole else None)

    def obstacle(self, earlier: Snapshot) -> str | None:
        """Why this cannot be taken for the same app as `earlier`, in words."""
        if earlier.parts is None or not self._whole:
            most = limits.SNAPSHOT_FILES
            return f"the project has over {most:,} files outside git, too many to compare"
        unmatched = dict(earlier.parts)
        changed = [
            name
            for name, part in sorted(self._parts.items())
            if unmatched.pop(digest(name), None) != part
        ]
        if len(changed) > _MOST_NAMED:
            changed[_MOST_NAMED:] = [f"{len(changed) - _MOST_NAMED:,} more"]
        if changed:
            return f"{' and '.join(changed)} changed since"
        return "a file or a variable has been removed since" if unmatched else None

    def _file_digest(self, path: Path) -> str:
        try:
            status = path.stat()
            if status.st_size > limits.SNAPSHOT_FILE_BYTES:
                return digest(status.st_size, status.st_mtime_ns)
            version = (path, status.st_size, status.st_ctime_ns)
            if version not in self._digests:
                self._digests[version] = self._digest(path.read_bytes())
            return self._digests[version]
        except OSError:
            return "unreadable"

    def _digest(self, content: bytes) -> str:
        for hidden in self._hidden:
            content = content.replace(hidden, b"\0")
        return hashlib.sha256(content).hexdigest()[:12]


def _untracked_files(config: Config) -> Iterator[Path]:
    """The files that git does not track, and that the app might read.

    Ignored files too, but no logs, caches, installed packages or records of runs.
    """
    tracked = tracked_files(config.root)
    # Outside git the root is only the working directory, which may hold many projects.
    top = config.root if tracked else config.folder
    known = {*tracked, str(config.path), str(Path.cwd() / BASELINE)}
    for parent, files, is_marked in walk(top, follow_links=True):
        if is_marked and parent == top:
            return
        if is_marked:
            continue
        records = RUN_FILES if RUN in files and JOURNAL in files else ()
        for name in files:
            if f"{parent}/{name}" in known or name in records or _NOT_THE_APP.fullmatch(name):
                continue
            if os.path.isfile(path := Path(parent, name)):  # noqa: PTH113 (`is_file` can raise)
                yield path
