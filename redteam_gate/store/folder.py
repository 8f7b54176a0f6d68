"""A run's folder: the journal and `run.json`, from which everything else is derived."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from redteam_gate.errors import SetupError
from redteam_gate.files import replacing
from redteam_gate.model import Attempt, Run
from redteam_gate.store import versioned
from redteam_gate.store.journal import Journal, read_attempts

JOURNAL = "attempts.jsonl"
RUN = "run.json"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Create the folder, and keep a second run out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            handle = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise SetupError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError(f"Another run is using {self.path}. Pass another --out.") from None
            except OSError:
                pass  # Some network file systems have no locks.
            if not os.access(self.path, os.W_OK):
                raise SetupError(f"Cannot write to {self.path}: permission denied.")
            yield
        finally:
            os.close(handle)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    def has_run(self) -> bool:
        return (self.path / RUN).exists() and (self.path / JOURNAL).exists()

    def load_run(self) -> Run:
        return versioned.load(self.path / RUN, Run, "a run record", str(self.path / RUN))

    def earlier_run(self) -> Run | None:
        with suppress(SetupError):
            return self.load_run()
        return None

    def save_run(self, run: Run) -> None:
        with replacing(self.path / RUN) as draft, draft.open("wb") as file:
            file.writelines((msgspec.json.format(msgspec.json.encode(run)), b"\n"))

    def attempts(self) -> Iterator[Attempt]:
        return read_attempts(self.path / JOURNAL)

    def new_journal(self, attempts: Iterable[Attempt] = ()) -> Journal:
        """A journal that starts with `attempts`, which may come from the one that it replaces."""
        with replacing(self.path / JOURNAL) as draft:
            journal = Journal(draft)
            for attempt in attempts:
                journal.append(attempt)
        return journal

    def resumed_journal(self, run: Run) -> Journal:
        """The earlier run's attempts, less those that an outage cut short."""
        if differences := mismatches(self.load_run(), run):
            raise SetupError(
                f"Cannot resume the run in {self.path}: {differences} changed since. "
                "Run again without --resume."
            )
        return self.new_journal(attempt for attempt in self.attempts() if not attempt.outage)


def mismatches(first: Run, second: Run, *, same_share: bool = True) -> str:
    """What differs between two runs that must be one, in words; empty when nothing does."""
    one, other = first.fingerprint, second.fingerprint
    differing = {
        "the config": one.config != other.config,
        "the datasets": one.datasets != other.datasets,
        "the app's revision": one.revision != other.revision,
        "the threshold or baseline": one.config == other.config and first.policy != second.policy,
        "the version of redteam-gate": first.version != second.version,
        "--only": first.only != second.only,
        "--shard": same_share and first.shard != second.shard,
    }
    return " and ".join(name for name, differs in differing.items() if differs)
