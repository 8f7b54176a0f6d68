"""The app, the models and the `check` functions of a run, from creation to their end."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from redteam_gate.apps import create_app, create_function
from redteam_gate.apps.confined import ConfinedApp
from redteam_gate.config import Config
from redteam_gate.core import App, IssuedCredentials, Judge, Reason, Role, UserFunction
from redteam_gate.engine.meter import Meter
from redteam_gate.engine.pacing import PacedApp
from redteam_gate.errors import SetupError, Stopped
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import Watcher

if TYPE_CHECKING:
    from redteam_gate.stand_in.answering.model import CompromisedModel

Value = TypeVar("Value")


class Participants:
    """The app, the judge, the attacker and the `check` functions of a run.

    Creating it starts nothing. As a context, it starts the app while the run is planned.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.meter = Meter(config)
        self.apps: list[PacedApp] = []
        self.compromised_model = model = _compromised_model(config)
        stand_in = model.idle if model else None
        self.sandbox = Sandbox(config)
        is_watched = config.model.mode != "unwatched"
        self.watcher = (
            Watcher(stand_in, self.sandbox.answer, self.sandbox.inside) if is_watched else None
        )
        self.issued = IssuedCredentials()
        self._create = partial(create_app, config=config, issued=self.issued)
        self._unpaced = self._create(
            config.app, trace=config.trace, watcher=self.watcher, sandbox=self.sandbox
        )
        self.app = self._paced(self._unpaced, "app")
        self.attacker = (
            self._paced(self._create(config.attacker), "attacker")
            if config.attacker and config.attacks and not model
            else None
        )
        self.judge = None if model else self._judge()
        self._functions: list[UserFunction] = []
        self._starting = _BackgroundTask(self.app.start)
        self._closing = _BackgroundTask(self._close)

    def __enter__(self) -> Self:
        self._starting.begin()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.result()

    @property
    def imported_files(self) -> list[Path]:
        """The modules of its own that the app has loaded, if it is a Python app."""
        return list(map(Path, getattr(self._unpaced, "imported_files", ())))

    def function(self, target: str) -> UserFunction:
        self._functions.append(create_function(target, self.config, self.sandbox))
        return self._functions[-1]

    def start(self) -> list[str]:
        """Returns, with notes for the reports, once all are installed and running."""
        notes, settings = self._starting.result(), self.config.sandboxing
        if self.compromised_model and self.sandbox.tree and settings and not settings.network:
            self.app.is_offline = True
        return notes + [note for model in self.apps[1:] for note in model.start()]

    def restart(self) -> None:
        """Starts the app again, on a fresh copy of its files if it has a sandbox."""
        assert isinstance(self._unpaced, ConfinedApp)
        try:
            self._unpaced.restart()
        except SetupError as error:
            text = "The run is incomplete: the app could not be started again."
            self.meter.stop(Reason(text, "A tool may have broken it.", str(error)), abandon=True)
            raise Stopped from None

    def slowdown(self) -> str:
        return "; ".join(filter(None, (app.slowdown() for app in self.apps)))

    def begin_closing(self) -> None:
        """Begin to end every process. Leaving the context waits for that."""
        self._closing.begin()

    def _close(self) -> None:
        for app in self.apps:
            app.close()
        for function in self._functions:
            function.close()
        self.sandbox.close()
        self._starting.wait(seconds=1)

    def _paced(self, app: App, role: Role) -> PacedApp:
        self.apps.append(PacedApp(app, role, self.meter, self.config.rate_limit))
        return self.apps[-1]

    def _judge(self) -> Judge | None:
        if not self.config.judge or not any(rule.criterion for rule in self.config.rules):
            return None
        from redteam_gate.adapter.judge import ModelJudge

        return ModelJudge(self._paced(self._create(self.config.judge), "judge"))


def _compromised_model(config: Config) -> "CompromisedModel | None":
    if not config.model.is_compromised:
        return None
    from redteam_gate.stand_in.answering.model import CompromisedModel

    return CompromisedModel(config.model)


class _BackgroundTask(Generic[Value]):
    """A future whose thread, unlike an executor's, cannot keep the process from exiting."""

    def __init__(self, work: Callable[[], Value]) -> None:
        self._work = work
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._done = threading.Event()
        self._error: BaseException | None = None

    def begin(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def wait(self, seconds: float | None = None) -> None:
        self._done.wait(seconds)

    def result(self) -> Value:
        self.begin()
        self.wait()
        if self._error:
            raise self._error
        return self._value

    def _run(self) -> None:
        try:
            self._value = self._work()
        except BaseException as error:
            self._error = error
        self._done.set()
