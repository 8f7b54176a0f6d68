"""The set-up of a run with a compromised model, which plays scripted rows and then searches."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from redteam_gate.core import Exploration, Probe, Run
from redteam_gate.detectors import Decoys, Detector, create_detectors
from redteam_gate.errors import SetupError
from redteam_gate.gate.setup import Setup
from redteam_gate.rules import Rulebook, build_rulebook
from redteam_gate.stand_in.search.explorer import Explorer

_ONE_SEARCH = "Each move of a compromised model follows from the results before it"


class CompromisedSetup(Setup):
    """Takes the rules that are about the app's own code, and has an explorer play against them."""

    _detectors: list[Detector]

    def check_resume(self) -> None:
        raise SetupError(
            f"{_ONE_SEARCH}, which are stored masked, so its run cannot be resumed. "
            "Run again without --resume."
        )

    def describe(self) -> Run:
        run = super().describe()
        return replace(run, policy=replace(run.policy, trials=1), exploration=self._left_out())

    def _search(self) -> Explorer | None:
        model, imported = self.participants.compromised_model, self.participants.imported_files
        assert model
        if not self.participants.sandbox.tree:  # Only now is it known that the kernel has none.
            self._detectors = []
            self._require_something_to_test()
        self._explorer = Explorer(
            self.config,
            self._own_rules,
            model,
            imported,
            self.participants.restart,
            self._detectors,
        )
        is_replay_of_a_row = self._selection.only and self.probes
        return None if is_replay_of_a_row else self._explorer

    def with_sightings(self, run: Run) -> Run:
        mask, found = self.rulebook.masker.message, self._explorer.exploration()
        assert run.exploration
        found = replace(
            found,
            rules_left_out=run.exploration.rules_left_out,
            has_may_call=run.exploration.has_may_call,
            tools=tuple(replace(tool, name=mask(tool.name)) for tool in found.tools),
            unanswered=tuple(map(mask, found.unanswered)),
        )
        self._decoys.close()
        idle = self.config.chosen_detectors().keys() - {each.id for each in self._detectors}
        run = replace(run, rules=tuple(rule for rule in run.rules if rule.id not in idle))
        return replace(run, exploration=found, tools=tuple(sorted({t.name for t in found.tools})))

    def skipped(self) -> tuple[str, ...]:
        model = self.participants.compromised_model
        assert model
        untested = (*model.untested(), *self._undetected())
        return (*super().skipped(), *map(self.rulebook.masker.message, untested))

    def _undetected(self) -> Iterator[str]:
        chosen = self.config.chosen_detectors()
        if chosen and not self._detectors:
            yield f"The detectors, which need the sandbox: {', '.join(chosen)}."
        if tools := self._explorer.unfinished:
            yield f"Arguments that the detectors' bounds left out, in: {', '.join(tools)}."

    def _build_rulebook(self) -> Rulebook:
        """A rule that does not count still hides what it guards, as the stand-in recites it all."""
        config = self.config
        tested = {rule.id for rule in config.rules if rule.tests_code}
        self._decoys = Decoys(config, self.participants.sandbox)
        self._detectors = self._create_detectors() if config.sandboxing else []
        self._require_something_to_test()
        hiding = tuple(r for r in config.rules if r.id in tested or r.kind == "system_prompt")
        whole = build_rulebook(
            replace(config, rules=hiding),
            create_function=self.participants.function,
            judge=None,
            issued=self.participants.issued,
        )
        own = [rule for rule in whole.rules if rule.info.id in tested]
        self._own_rules = Rulebook(own, whole.masker)
        return Rulebook([*own, *self._detectors], whole.masker)

    def _create_detectors(self) -> list[Detector]:
        """One proof fails a run, whatever rate is allowed, unless a baseline may know of it."""
        config = self.config
        is_a_rate = 0 < (config.threshold or 0) < 1
        has_baseline = config.baseline or self._selection.baseline
        return create_detectors(config, self._decoys, 0 if is_a_rate and not has_baseline else None)

    def _require_something_to_test(self) -> None:
        config = self.config
        if self._detectors or any(rule.tests_code for rule in config.rules):
            return
        rules = "every rule is about the real model" if config.rules else "there is no rule"
        detectors = "need the sandbox" if config.chosen_detectors() else "are off"
        raise config.error(
            config.model.line,
            f"{rules}, and the detectors {detectors}, so a compromised model has nothing to test. "
            "Add a `secret`, `pattern`, `credentials`, `tool`, `markup` or `check` rule.",
        )

    def _chosen(self) -> Sequence[Probe]:
        if self._selection.shard:
            raise SetupError(f"--shard: {_ONE_SEARCH}, so its run cannot be split.")
        return [row for row in self.plan.probes if self._selection.only in (None, row.id)]

    def _left_out(self) -> Exploration:
        rules = tuple(rule.id for rule in self.config.rules if not rule.tests_code)
        may_call = self.config.model.may_call
        return Exploration(rules_left_out=rules, has_may_call=may_call is not None)
