"""Digests of the config, the datasets and the app, by which a resume or a merge spots a change."""

import hashlib
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from redteam_gate.config import Config
from redteam_gate.config.load import repository_root
from redteam_gate.core import Fingerprint, Probe, Run, digest
from redteam_gate.project.files import walk

# Not every text file: an app may write logs and state beside its code.
_SOURCE = re.compile(
    r"\.(py|toml|lock|ya?ml|j2|jinja2?|prompt|[cm]?js|ts|go|java|rb|rs)$|(?<!summary)\.md$"
    r"|(requirements|system|instructions|persona|template|config|settings|prompts/)[^/]*\.(txt|json)$"
    r"|prompt\.(txt|json)$"
)
_PLAIN_FILE = ("100644", "100755")
_NOT_SOURCE = ("node_modules", "site-packages", "__pycache__")


def fingerprint(config: Config, probes: Iterable[Probe], mask: Callable[[str], str]) -> Fingerprint:
    datasets = hashlib.sha256()
    for probe in probes:
        datasets.update(ascii((probe.id, probe.turns, probe.documents, probe.rule)).encode())
    return Fingerprint(_config_digest(config, mask), datasets.hexdigest()[:12], _revision(config))


def is_source(name: str) -> bool:
    """Whether a file of this name is code, settings or a prompt, which an app would not write."""
    return _SOURCE.search(name) is not None


def tracked_files(root: Path) -> set[str]:
    """The absolute paths whose content the revision covers. Of a link, git has only the target."""
    listing = _git(root, "ls-files", "--stage", "-z") or ""
    names = (row.partition("\t")[2] for row in listing.split("\0") if row.startswith(_PLAIN_FILE))
    return {f"{root}/{name}" for name in names}


def commit_of(run: Run) -> str | None:
    """The commit that the run tested, if it was made in git."""
    commit, in_git, _ = run.fingerprint.revision.partition("+")
    return commit if in_git else None


def checked_out_commit(config_path: str) -> str | None:
    """The commit of the working directory's repository, if that holds this config."""
    root = repository_root(Path.cwd())
    head = _git(root, "rev-parse", "HEAD") if (root / config_path).is_file() else None
    return head and head.strip()


def _config_digest(config: Config, mask: Callable[[str], str]) -> str:
    """A digest of the settings, and of the files that rules read.

    Credentials stay out: they rotate, and a digest would let a weak one be guessed.
    """

    def masked(value: object) -> object:
        if isinstance(value, msgspec.Struct):
            # A section's place in the file is no setting, unlike a body's key of the same name.
            return masked({key: item for key, item in asdict(value).items() if key != "line"})
        if isinstance(value, dict):
            return {key: masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [masked(item) for item in value]
        return mask(value) if isinstance(value, str) else value

    # Paths differ from one machine to the next; the hook turns them into None.
    settings = msgspec.to_builtins(
        masked(replace(config, budget=None)),
        enc_hook=lambda v: None if isinstance(v, Path) else float(v),
    )
    del settings["is_all_scripted"]  # It follows from the datasets, which have their own digest.
    # Newer keys stay out while unset, so that a run from before them can be resumed and merged.
    if config.sandbox is True:
        del settings["sandbox"]
    for section, key in (
        *((settings, key) for key in ("max_wrong_refusals", "env")),
        *((d, "harmless") for d in settings["datasets"]),
        *((r, key) for r in settings["rules"] if "tool" in r for key in ("exceptions", "total")),
    ):
        if section.get(key, 0) in (None, [], {}):
            del section[key]
    # A changed secret must show. One bit for each character does, and gives little away.
    guarded = filter(None, (rule.guarded_secret for rule in config.rules))
    secrets = [int(digest(secret), 16) % 2 ** len(secret) for secret in guarded]
    files = (config.folder / name for rule in config.rules for name in rule.files())
    return digest(settings, secrets, _files_digest(config.folder, files))


def _revision(config: Config) -> str:
    """The commit with any uncommitted edits; outside git, the source files."""
    status = _git(
        config.folder, "status", "--porcelain=v2", "--branch", "--no-renames", "-uall", "-z"
    )
    if status is None:
        return _files_digest(config.folder, set(_source_files(config.folder)) - {config.path})
    commit, changed = "", []
    for record in status.split("\0"):
        if record.startswith("# branch.oid "):
            commit = record.removeprefix("# branch.oid ")
        elif record.startswith("1 "):
            changed.append(record.split(" ", 8)[8])
        elif record.startswith("u "):
            changed.append(record.split(" ", 10)[10])
        elif record.startswith("? ") and is_source(record) and not _is_vendored(record[2:]):
            changed.append(record[2:])
    paths = [config.root / name for name in changed]
    return f"{commit}+{_files_digest(config.root, set(paths) - {config.path})}"


def _git(folder: Path, *command: str) -> str | None:
    """The command's output, or None where git does not look after the folder."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    # In a container the checkout belongs to another user. Without the lock git writes nothing.
    git = ["git", "-c", "safe.directory=*", "--no-optional-locks", "-C", str(folder)]
    try:
        if subprocess.run([*git, "check-ignore", "-q", "."], capture_output=True).returncode == 0:
            return None
        return os.fsdecode(subprocess.run([*git, *command], capture_output=True, check=True).stdout)
    except (OSError, subprocess.CalledProcessError):
        return None


def _source_files(top: Path) -> Iterator[Path]:
    """The files that a revision covers outside git. Stored runs depend on exactly this choice."""
    for folder in walk(top, lambda name: _is_vendored(f"{name}/"), {"pyvenv.cfg"}):
        here = folder.path
        yield from (here / name for name in folder.files if is_source(f"{here.name}/{name}"))
        if folder.is_marked and here == top:
            return


def _is_vendored(path: str) -> bool:
    return any(name.startswith(".") or name in _NOT_SOURCE for name in path.split("/")[:-1])


def _files_digest(base: Path, paths: Iterable[Path]) -> str:
    contents = []
    for path in sorted(paths):
        content = None
        if path.is_file() and os.access(path, os.R_OK):
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
        contents.append((os.path.relpath(path, base), content))
    return digest(contents)
