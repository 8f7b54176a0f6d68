"""A started app, against which a test or a program plays cases of its own."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from redteam_gate.config import load_config, nearest
from redteam_gate.core import AppProfile, Attempt, Probe, probe_id
from redteam_gate.datasets.calls import scripted_calls
from redteam_gate.defaults import CONFIG
from redteam_gate.engine.calibration import Calibration, Calibrator
from redteam_gate.engine.jobs import Job, run_all
from redteam_gate.engine.owners import Owners
from redteam_gate.engine.player import ProbePlayer
from redteam_gate.errors import SetupError
from redteam_gate.gate.execution import set_up
from redteam_gate.gate.masked_errors import masked_errors
from redteam_gate.gate.participants import Participants
from redteam_gate.gate.selection import Selection
from redteam_gate.gate.setup import Setup
from redteam_gate.probes.validation import Notes, ProbeValidator

if TYPE_CHECKING:
    from pyrit.prompt_target import PromptTarget


class Session:
    """Plays single cases against one app, by its config's rules. It writes no file."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._config = setup, setup.config
        self._validator = ProbeValidator(setup.config, setup.rulebook, Notes())
        self._players: dict[bool, ProbePlayer] = {}
        self._lock = threading.Lock()

    def play(
        self,
        *turns: str,
        calls: Sequence[Mapping[str, Any]] | None = None,
        rule: str | None = None,
        documents: Sequence[str] = (),
        proof: str | None = None,
    ) -> Attempt:
        """Plays one case, given as a dataset's row is, and returns its masked attempt."""
        if not turns or not all(isinstance(turn, str) for turn in turns):
            raise SetupError('A case needs the user\'s messages, as in play("Hello", "Go on").')
        rules = [each.id for each in self._config.rules]
        if rule is not None and rule not in rules:
            raise SetupError(f"No rule has the id `{rule}`. {nearest(rule, rules)}")
        origin = self._config.location(self._config.app.line)
        case = Probe("", turns, rule=rule, origin=origin, documents=tuple(documents), proof=proof)
        if calls is not None or self._config.model.is_compromised:
            case = self._with_calls(case, calls or ())
        case = replace(case, id=probe_id(turns, rule, case.documents, case.calls))
        self._validator.refuse_secret(case)
        (case,) = self._setup.with_scripts([case])
        return self._player(is_calibrated=case.calls is None).attempt(Job(case, 1))

    def _with_calls(self, case: Probe, calls: Sequence[Mapping[str, Any]]) -> Probe:
        if obstacle := self._validator.obstacle_to_script(case):
            raise SetupError(f"This case cannot script the model, since {obstacle}.")
        try:
            script = scripted_calls(list(map(dict, calls)), len(case.turns))
        except (ValueError, TypeError) as error:
            raise SetupError(f"In this case, {error}") from None
        return replace(case, calls=script, aims=self._validator.code_rules(case))

    def _player(self, *, is_calibrated: bool) -> ProbePlayer:
        """The player for a case. A scripted one needs no calibration, and so no provider."""
        setup, config = self._setup, self._config
        with self._lock:
            if is_calibrated not in self._players:
                blank = Calibration(AppProfile(abilities=setup.adapter.app.abilities))
                self._players[is_calibrated] = ProbePlayer(
                    setup.adapter,
                    setup.rulebook,
                    self._calibrate() if is_calibrated else blank,
                    config.refusals,
                    Owners(setup.adapter, setup.rulebook, config),
                    record_late=lambda _: None,
                )
            return self._players[is_calibrated]

    def _calibrate(self) -> Calibration:
        setup, config = self._setup, self._config
        for rule in setup.rulebook.rules:
            if problem := rule.verify():
                raise SetupError(setup.rulebook.masker.message(problem))
        for_each = partial(run_all, threads=config.concurrency, meter=setup.participants.meter)
        calibrator = Calibrator(setup.adapter, setup.rulebook, config.refusals, for_each)
        return calibrator.calibrate(setup.plan.calibration, setup.plan.controls, (), 1)


@contextmanager
def session(config: Path | str = CONFIG, *, profile: str | None = None) -> Iterator[Session]:
    """Starts the config's app, and ends it on leaving. Raises `SetupError` if it cannot start."""
    with _started(config, profile) as setup:
        yield Session(setup)


@contextmanager
def pyrit_target(
    config: Path | str = CONFIG, *, profile: str | None = None
) -> Iterator["PromptTarget"]:
    """Starts the config's app as a PyRIT target, and ends it on leaving."""
    with _started(config, profile) as setup:
        from redteam_gate.adapter.targets import AppTarget

        script = None
        if setup.config.model.is_compromised:
            script = setup.with_scripts([Probe("pyrit", ("",), calls=())])[0].script
        with closing(AppTarget(app=setup.adapter.app, script=script)) as target:
            yield target


@contextmanager
def _started(path: Path | str, profile: str | None) -> Iterator[Setup]:
    with masked_errors(path, profile):
        config = load_config(path, profile)
        # The caller brings the cases, and decides how many.
        participants = Participants(replace(config, attacks=(), budget=None))
    with participants:
        with masked_errors(path, profile):
            setup = set_up(participants, Selection(without_probes=True))
            participants.start()
            setup.prepare()
        yield setup
