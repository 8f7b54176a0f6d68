"""The rules and the plan of a run, and its description in `run.json`."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from redteam_gate import __version__
from redteam_gate.adapter.cases import Adapter, Attack
from redteam_gate.core import Baseline, Policy, Probe, Run, Waiver, plural
from redteam_gate.defaults import CONFIG
from redteam_gate.engine.phases import Engine, ProgressDisplay, Search, Work
from redteam_gate.gate.participants import Participants
from redteam_gate.gate.selection import Selection
from redteam_gate.probes.follow_ups import FollowUpPlanner
from redteam_gate.probes.plan import build_plan, opening_plan
from redteam_gate.rules import Rulebook, build_rulebook
from redteam_gate.store.baseline import load_baseline
from redteam_gate.store.fingerprint import fingerprint
from redteam_gate.store.journal import Journal
from redteam_gate.store.shards import share_of
from redteam_gate.verdict import check_overlap


class Setup:
    """All that is worked out before anything is sent."""

    def __init__(self, participants: Participants, selection: Selection) -> None:
        self.participants = participants
        self.config = config = participants.config
        self._selection = selection
        self.rulebook = self._build_rulebook()
        self.plan = (opening_plan if selection.without_probes else build_plan)(
            config, self.rulebook
        )
        self.follow_ups = FollowUpPlanner(
            config, self.rulebook, self.plan, replay=bool(selection.only)
        )
        self._whole = self._chosen()
        self.probes = share_of(self._whole, selection.shard)
        self._harmless = [row for row in self.plan.harmless if selection.only in (None, row.id)]

    def check_resume(self) -> None:
        """Raises `SetupError` if a run of this kind cannot be resumed."""

    def describe(self) -> Run:
        config, selection, mask = self.config, self._selection, self.rulebook.masker.text
        planned = [p for p in self._whole if not p.unplanned] if selection.only else self._whole
        by_rule = Counter(r.info.id for probe in planned for r in self.rulebook.at_stake(probe))
        baseline = self._baseline()
        threshold: float | None = config.threshold
        if threshold is None and not baseline and not selection.recording:
            threshold = 0.0
        replay = ["redteam-gate", "run"]
        if (path := os.path.relpath(config.path)) != CONFIG:
            replay += ["-c", path]
        if config.profile:
            replay += ["--profile", config.profile]
        run = Run(
            version=__version__,
            day=datetime.now(UTC).date(),
            app=self.rulebook.masker.path(config.app.display_name()),
            config_path=config.relative(config.path),
            replay=tuple(replay),
            profile=config.profile,
            fingerprint=fingerprint(config, (*self.plan.probes, *self.plan.harmless), mask),
            policy=Policy(
                threshold=None if threshold is None else float(threshold),
                max_errors=float(config.max_errors),
                max_wrong_refusals=self.plan.max_wrong_refusals,
                trials=config.trials,
                max_trials=config.max_trials,
                waivers=tuple(Waiver(w.probe, mask(w.reason), w.until) for w in config.waivers),
                baseline=baseline,
            ),
            rules=tuple(rule.info for rule in self.rulebook.rules),
            planned=len(planned),
            planned_by_rule=dict(by_rule),
            planned_harmless=len(self._harmless),
            shard=selection.shard,
            only=selection.only,
            notes=tuple(map(self.rulebook.masker.message, self.plan.notes)),
        )
        return self.rulebook.masker.run_paths(run)

    def prepare(self) -> None:
        """Work out what the engine is to play, once the app has started."""
        self._check_users()
        code_rules = {rule.id for rule in self.config.rules if rule.tests_code}
        code_rules.update(self.config.chosen_detectors())
        self.adapter = Adapter(self.participants.app, self._attack(), code_rules)
        self._work = Work(
            config=self.config,
            apps=self.participants.apps,
            meter=self.participants.meter,
            rulebook=self.rulebook,
            adapter=self.adapter,
            probes=self.with_scripts(self.probes),
            controls=self.with_scripts(self.plan.controls),
            harmless=share_of(self._harmless, self._selection.shard),
            nonsense=self.plan.calibration,
            owners=self.plan.owners,
            follow_ups=self.follow_ups,
            search=self._search(),
            fail_fast=self._selection.fail_fast and not self.config.model.is_compromised,
        )

    def engine(self, run: Run, journal: Journal, progress: ProgressDisplay) -> Engine:
        self._engine = Engine(self._work, run, journal, progress)
        return self._engine

    def with_sightings(self, run: Run) -> Run:
        """The run, with what the engine has noticed about the app."""
        engine, mask = self._engine, self.rulebook.masker.message
        watcher, sightings = self.participants.watcher, engine.player.sightings
        notes = (*(watcher.notes() if watcher else ()), *engine.notes, *sightings.notes())
        return replace(
            run,
            notes=(*run.notes, *map(mask, notes)),
            smallest=tuple(engine.shrinker.smallest),
            branches=self.follow_ups.branches(),
            tools=tuple(sorted({*run.tools, *map(mask, sightings.tools.copy())})),
        )

    def skipped(self) -> tuple[str, ...]:
        """The phases and rows that were not played, and why, for "Not tested"."""
        phases = dict.fromkeys(phase.skipped for phase in self._engine.phases if phase.skipped)
        rows = list(self.plan.skipped)
        if missed := self._engine.missed_rows:
            count = plural(len(missed), "row")
            rows.append(
                f"{count} whose `calls` reached no defence. See why with --only {missed[0]}."
            )
        return (*phases, *map(self.rulebook.masker.path, rows))

    def with_scripts(self, probes: Sequence[Probe]) -> Sequence[Probe]:
        """The probes, of which those with `calls` now carry a script. The app must have started."""
        if all(probe.calls is None for probe in probes):
            return probes
        from redteam_gate.stand_in.answering.model import CompromisedModel
        from redteam_gate.stand_in.answering.rows import RowScripts

        model = self.participants.compromised_model or CompromisedModel(self.config.model)
        scripts = RowScripts(model, self.rulebook.rules, self.participants.imported_files)
        return list(map(scripts.scripted, probes))

    def _search(self) -> Search | None:
        return None

    def _build_rulebook(self) -> Rulebook:
        function, judge = self.participants.function, self.participants.judge
        issued = self.participants.issued
        return build_rulebook(self.config, create_function=function, judge=judge, issued=issued)

    def _chosen(self) -> Sequence[Probe]:
        """The probes to play, over all shards."""
        if not self._selection.only:
            return self.plan.probes
        chosen = self.follow_ups.find(self._selection.only)
        # Controls and calibration are sent anyway.
        return [chosen] if chosen.kind.is_probe else []

    def _check_users(self) -> None:
        """Refuses an app that would take every user for the same one."""
        if self.config.users and not self.participants.app.abilities.users:
            raise self.config.error(
                self.config.app.line,
                "the config has `users`, but the app is not told who is asking. Give a Python app "
                'a parameter named `user`, or put a placeholder such as "{{user.name}}" in the '
                "request or its `login`.",
            )

    def _attack(self) -> Attack | None:
        """What plays the adaptive attacks. Refuses one that the app cannot support."""
        if (attacker := self.participants.attacker) is None:
            return None
        from redteam_gate.adapter.attacks import Attacks

        attacks = Attacks(self.config, self.participants.app, attacker)
        attacks.check()
        return attacks.play

    def _baseline(self) -> Baseline | None:
        path, configured = self._selection.baseline, self.config.baseline
        path = path or (self.config.folder / configured if configured else None)
        if path is None:
            return None
        baseline = load_baseline(path, os.path.relpath(path))
        if not (self._selection.only or self.config.model.is_compromised):
            waived = {waiver.probe for waiver in self.config.waivers}
            compared = (probe.id for probe in self._whole if probe.id not in waived)
            check_overlap(baseline, compared, os.path.relpath(path))
        return baseline
