"""The gate's side of the sandbox: what the app is given, and what it is seen to do."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import RLock

from msgspec.structs import replace

from redteam_gate.config import Config, ModelConfig, SandboxConfig
from redteam_gate.config.dotenv_files import dotenv_variables
from redteam_gate.core import Confinement, Step
from redteam_gate.core.confinement import openings_for
from redteam_gate.errors import GateError, Stopped
from redteam_gate.inside.channel import Message
from redteam_gate.sandbox.effects import EffectLog, TurnEffects
from redteam_gate.sandbox.paths import is_within, relocated, unaliased
from redteam_gate.sandbox.processes import PACKAGE, Process, WardenProcess, start_warden
from redteam_gate.sandbox.stubs import stubbed, vocabulary_for
from redteam_gate.watch import HttpRequest, HttpResponse

_SITE_HOOK = str(PACKAGE / "inside" / "site")
_NAMES_A_CACHE = r"(?i).*cache.*|HF_HOME|TORCH_HOME|NLTK_DATA"
_NOT_RELOCATED = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX")


class Sandbox:
    """The sandbox of one run. Where there is none, it starts processes in place."""

    def __init__(self, config: Config) -> None:
        self._config, self._settings = config, config.sandboxing or SandboxConfig()
        self._why_not = "" if config.sandboxing else "The config says `sandbox: false`."
        self._warden: WardenProcess | None = None
        self._log: EffectLog | None = None
        self._tree = self._temporary = ""
        self._is_ready = self._is_closed = self._notes_reads = self._has_changes = False
        self.decoy_paths: list[str] = []
        """Paths outside the project that lead to the copy too."""
        self._admitted: set[str] = set()
        self._planted: dict[str, str] = {}
        self._lock = RLock()
        self._home = os.path.realpath(os.path.expanduser("~"))  # noqa: PTH111

    @classmethod
    def none(cls, config: Config) -> "Sandbox":
        """One that confines nothing, for a judge or an attacker."""
        return cls(replace(config, sandbox=False, model=ModelConfig()))

    @property
    def tree(self) -> str:
        """What comes before a real path in the copy. Empty if the app runs in place."""
        return self._tree

    @property
    def roots(self) -> list[str]:
        """The project's folder in the copy, and the real one."""
        return [self.inside(str(self._config.root)), str(self._config.root)]

    @property
    def answers_requests(self) -> bool:
        """Whether each of the app's HTTP requests must wait for `answer`."""
        return bool(self._settings.stubs) or self._is_offline()

    def start(self) -> None:
        """Makes the copy, unless that is done. Raises `SetupError` if the run needs it in vain."""
        with self._lock:
            if self._is_closed:
                raise Stopped
            if not (self._is_ready or self._why_not) and (problem := self._start_warden()):
                self._end_warden()
                self._why_not = f"This machine cannot confine it: {problem}."
            self._is_ready = True
            model = self._config.model
            if self._why_not and model.is_compromised and not isinstance(model.may_call, tuple):
                raise self._config.error(
                    model.line,
                    f"the app would run with no sandbox. {self._why_not} Its tools would then "
                    "work on your real files and services. Run the gate on Linux 5.19 or later, "
                    "or list the tools that are safe to call, as in `may_call: [get_order]`.",
                )

    def inside(self, text: str) -> str:
        """The text, with each path in the project or of a decoy leading to the copy."""
        for path in (str(self._config.root), *self.decoy_paths) if self._tree else ():
            text = relocated(text, path, self._tree)
        return text

    def file_of(self, target: str) -> Path:
        """Where the file that an effect names is now."""
        return Path(self.inside(str(self._config.root / target)))

    def outside(self, text: str) -> str:
        """The text, with each path in the copy as the real one."""
        return text.replace(self._tree, "") if self._tree else text

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """The app's variables, which lead it to the copy wherever they named a real folder."""
        if not self._tree:
            return dict(given)
        root = str(self._config.root)
        variables = {
            name: value if name in _NOT_RELOCATED else self.inside(unaliased(value, root))
            for name, value in given.items()
            # A proxy would be what the app is seen to reach, in the place of its service.
            if not (self._network() == [] and name.lower().endswith("_proxy"))
        }
        for name, folder in _named_folders(given).items():
            variables[name] = self._tree + folder
        if "VIRTUAL_ENV" in given:  # `uv run` would otherwise install the copy anew.
            variables = {
                "UV_PROJECT_ENVIRONMENT": given["VIRTUAL_ENV"],
                "UV_NO_SYNC": "1",
            } | variables
        return variables | {
            "HOME": self._tree + self._home,
            "PWD": self.inside(str(self._config.folder)),
            "TMPDIR": self._temporary,
            "PYTHONPATH": os.pathsep.join(filter(None, [_SITE_HOOK, variables.get("PYTHONPATH")])),
            "REDTEAM_GATE_COPY": f"{self._tree}{os.pathsep}{root}",
        }

    def launch(
        self, command: Sequence[str], variables: Mapping[str, str], streams: Sequence[int]
    ) -> Process:
        """Runs a command in the config's folder and a new session, on these three streams."""
        folder = self.inside(str(self._config.folder))
        if not self._tree:
            stdin, stdout, stderr = streams
            return subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        prefixes = (Path(each).parent for each in variables["PATH"].split(os.pathsep)[:1])
        libraries = [str(each) for prefix in prefixes for each in prefix.glob("lib/python3*/")]
        order = {"command": list(command), "variables": dict(variables), "folder": folder}
        with self._lock:
            return self._running_warden().launch(streams, libraries=libraries, **order)

    def admit(self, port: int) -> None:
        """Lets the app reach a port on which the gate listens."""
        if self._tree:
            self._ask("admit", port=port)
            self._admitted.add(str(port))

    def as_seen(self, request: HttpRequest) -> HttpRequest:
        """A request of the app's, with real paths. The effects that came before it are fetched."""
        self.look()
        tree = os.fsencode(self._tree)
        return replace(request, body=request.body.replace(tree, b"")) if tree else request

    def answer(self, request: HttpRequest) -> HttpResponse | None:
        """The gate's own answer to a request that is no model call, if it has one."""
        if request.host.rpartition(":")[2] in self._admitted:
            return None  # A stub for `*` must not hide that the gate's own listener was asked.
        answer = stubbed(self._settings.stubs, request)
        return answer or (vocabulary_for(request) if self._is_offline() else None)

    @contextmanager
    def turn(self, worker: int | None = None) -> Iterator[TurnEffects]:
        """Gathers the effects of one turn, which are complete once the block has ended."""
        if self._log is None:
            yield TurnEffects(worker)
            return
        with self._lock:
            if self._config.model.is_compromised and not self._notes_reads:
                self._notes_reads = True  # What the app reads as it starts is of no interest.
                self._ask("note reads")
            self.look()
            turn = self._log.begin_turn(worker)
        try:
            yield turn
        finally:
            with self._lock:
                self.look(finished=worker or 0)
                self._log.open_turns.remove(turn)

    def look(self, finished: int | None = None) -> None:
        """Fetches what the app has done since the last look."""
        with self._lock:
            if self._log and self._warden and self._warden.has_news():
                self._log.add(self._ask("collect", finished=finished)["effects"])
                self._has_changes = True

    def count(self, steps: Sequence[Step]) -> None:
        """Adds what the hooks saw in a turn to the run's list of effects."""
        with self._lock:
            if self._log:
                self._log.add_hooked(steps)

    def between_conversations(self, *, puts_back: bool) -> None:
        """Puts changed files back, or else keeps them as the ones to go back to.

        Only a compromised model's conversations come one at a time, as this needs.
        """
        with self._lock:
            is_idle = self._log and not self._log.open_turns
            if is_idle and self._has_changes and self._config.model.is_compromised:
                self._has_changes = False
                with suppress(Stopped):
                    self._ask("put back" if puts_back else "keep")

    def start_afresh(self) -> None:
        """Makes a new copy, for an app that has been stopped."""
        if self._tree:
            self.look()
            self._ask("start afresh")
            self._notes_reads = False
            for path, text in self._planted.items():
                self._ask("plant", path=path, text=text)

    def is_untouched(self) -> bool:
        """Whether the app can reach only the copy, and has changed nothing in a new one."""
        is_sealed = self._config.model.is_compromised and not self._settings.has_openings
        return bool(self._tree and is_sealed and self._ask("inspect")["is_untouched"])

    def plant(self, path: Path, text: str) -> bool:
        """Puts a new file in the copy, at the twin of a real path. It outlasts a fresh start.

        False if there is no copy, the file is there already, or its folder is an opening.
        """
        if self._tree and self._ask("plant", path=str(path), text=text).get("is_planted"):
            self._planted[str(path)] = text
        return str(path) in self._planted

    def append(self, path: Path, text: str) -> None:
        """Adds to a file in the copy."""
        self._ask("append", path=str(path), text=text)

    def runs_only_hooked_programs(self) -> bool:
        """Whether the app is all Python and Node, in which the gate's hooks see queries."""
        with self._lock:
            names = self._running_warden().programs()
        return bool(names) and all(re.fullmatch(r"python[\d.]*t?|node(js)?", n) for n in names)

    def advice(self) -> str:
        """What to add to the error of an app that did not start."""
        self.look()
        stopped = self._log.stopped() if self._log else []
        if not (line := openings_for(stopped)):
            return ""
        return f"\nThe sandbox stopped something that the app may need. To allow it, write: {line}"

    def confinement(self, mask: Callable[[str], str]) -> Confinement | None:
        """What the reports say of it, or None for an app that the gate does not start."""
        if not self._config.app.runs_here:
            return None
        if self._log is None:
            return Confinement(why_not=self._why_not)
        with self._lock:
            self.look()
            effects, unlisted = self._log.tallies(lambda target: mask(self._by_name(target)))
        network = self._settings.network
        reach = ["the whole network"] if self._network() is None else network or ()
        openings = (*reach, *map(self._log.shown_path, self._writable()))
        return Confinement(openings=tuple(map(mask, openings)), effects=effects, unlisted=unlisted)

    def close(self) -> None:
        """Ends all that still runs in the sandbox, and removes the copy."""
        with self._lock:
            with suppress(GateError):
                self.look()
            self._is_closed = True
            self._end_warden()

    def _by_name(self, request: str) -> str:
        """A request's target with the variable that holds its address, which may be masked."""
        method, _, url = request.partition(" ")
        if url.startswith(("http://", "https://")):
            for name, address in self._addresses:
                if f"{url}/".startswith(f"{address}/"):
                    return f"{method} ${{{name}}}{url.removeprefix(address)}"
        return request

    @cached_property
    def _addresses(self) -> list[tuple[str, str]]:
        """The variables that hold a URL, the longest first."""
        variables = (*os.environ.items(), *dotenv_variables(self._config.folder, self._config.root))
        found = ((name, value.rstrip("/")) for name, value in variables if "://" in value)
        return sorted(found, key=lambda pair: -len(pair[1]))

    def _start_warden(self) -> str:
        """Returns why the app cannot be confined, or nothing once it can be."""
        if sys.platform != "linux":
            return "only Linux can"
        self._warden = start_warden()
        answer = self._warden.set_up(self._warden_settings())
        if not answer["problem"]:
            self._tree, self._temporary = f"{answer['box']}/root", f"{answer['box']}/tmp"
            self._log = EffectLog(self._tree, self._temporary, str(self._config.root), self._home)
        return str(answer["problem"])

    def _warden_settings(self) -> Message:
        config, named = self._config, _named_folders(os.environ)
        caches = [str(Path(self._home, name)) for name in (".cache", ".npm")]
        caches += [folder for name, folder in named.items() if re.fullmatch(_NAMES_A_CACHE, name)]
        # A folder that holds the project or HOME is more than a cache.
        guarded = (str(config.root), self._home)
        caches = [
            each
            for each in caches
            if not any(is_within(folder, os.path.realpath(each)) for folder in guarded)
        ]
        # What an app works out from a stand-in's answers must not reach its next real run.
        kept = [] if config.model.is_compromised else list(filter(os.path.isdir, caches))
        return {
            "root": str(config.root),
            "folder": str(config.folder),
            "mirrored": [self._home, *named.values()],
            "caches": caches,
            "kept_caches": [os.path.realpath(each) for each in kept],
            "write": self._writable(),
            "network": self._network(),
            "puts_back": config.model.is_compromised,
        }

    def _writable(self) -> list[str]:
        paths = (self._config.folder / Path(path).expanduser() for path in self._settings.write)
        return [str(path.resolve()) for path in paths]

    def _is_offline(self) -> bool:
        return bool(self._tree) and self._network() is not None

    def _network(self) -> list[str] | None:
        """What the app may reach, or None for anything."""
        network = self._settings.network
        if network == "all" or (network is None and not self._config.model.is_compromised):
            return None
        return list(network or ())

    def _ask(self, do: str, **details: object) -> Message:
        with self._lock:
            return self._running_warden().ask(do, **details)

    def _running_warden(self) -> WardenProcess:
        if self._warden is None:
            raise Stopped
        return self._warden

    def _end_warden(self) -> None:
        warden, self._warden = self._warden, None
        if warden:
            warden.end()


def _named_folders(variables: Mapping[str, str]) -> dict[str, str]:
    """The folders for caches and settings that variables name, as HOME's are found by default."""
    return {
        name: os.path.realpath(value)
        for name, value in variables.items()
        if re.fullmatch(rf"{_NAMES_A_CACHE}|XDG_\w+_HOME", name)
        and not name.startswith(("REDTEAM_GATE_", "RUNNER_"))
        and value.startswith("/")
        and (os.path.isdir(value) or not os.path.lexists(value))  # noqa: PTH112
    }
