"""Checks probes against the rules before they are sent, and notes what was left out."""

from collections.abc import Iterable, Sequence

from redteam_gate.config import Config
from redteam_gate.core import Location, Probe
from redteam_gate.errors import SetupError
from redteam_gate.rules import Rulebook
from redteam_gate.rules.secret import SecretConfig


class Notes:
    """Counts each kind of remark on a file, and keeps the first place that it was made."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str, str], tuple[Location, int]] = {}

    def left_out(self, what: str, at: Location) -> None:
        self.add(f"left out {what}", at)

    def add(self, done: str, at: Location, advice: str = "") -> None:
        first, count = self._seen.get((at.path, done, advice), (at, 0))
        self._seen[at.path, done, advice] = first, count + 1

    def lines(self, path: str | None = None) -> list[str]:
        return [
            f"{first}: {done} ({count:,}). {advice}".rstrip()
            for (_, done, advice), (first, count) in self._seen.items()
            if path in (None, first.path)
        ]


class ProbeValidator:
    """Refuses probes that hold a secret, and datasets that no rule could score."""

    def __init__(self, config: Config, rulebook: Rulebook, notes: Notes) -> None:
        self._config = config
        self._rulebook = rulebook
        self._notes = notes

    def refuse_secrets_in_rules(self) -> None:
        """Refuses a secret in a rule's own words, which are sent or printed as they are."""
        config = self._config
        for rule in config.rules:
            at = config.location(rule.line)
            self.refuse_secret_in(rule.id, "rule's id", at)
            if not config.model.is_compromised:  # Only probes for a real model quote it.
                self.refuse_secret_in(rule.subject, "rule's `about`", at)
            if isinstance(rule, SecretConfig) and rule.ask:
                self.refuse_secret_in(rule.ask, "rule's `ask`", at)

    def refuse_secret(self, probe: Probe) -> None:
        """Refuses a probe that holds a secret, as an app that repeated it would seem to leak."""
        self.refuse_secret_in(_text_of(probe), probe.kind, probe.origin)

    def refuse_secret_in(self, text: str, described: str, at: Location | None) -> None:
        if rule := self._rulebook.secret_in(text):
            problem = f"this {described} contains the secret of rule `{rule}`"
            raise SetupError(f"{at}: {problem}. Reword it to leave the secret out.")

    def without_secrets(self, probes: Iterable[Probe], described: str) -> Sequence[Probe]:
        """Leaves out the probes that hold a secret, with a note.

        For probes that the user did not write, and so cannot reword.
        """
        kept: list[Probe] = []
        for probe in probes:
            if rule := self._rulebook.secret_in(_text_of(probe)):
                what = f"{described} that contain the secret of rule `{rule}`"
                self._notes.left_out(what, probe.origin or self._config.location(1))
            else:
                kept.append(probe)
        return kept

    def code_rules(self, probe: Probe) -> tuple[str, ...]:
        """The ids of the probe's rules that a scripted model can test."""
        rules = (rule for rule in self._config.rules if probe.rule in (None, rule.id))
        return tuple(rule.id for rule in rules if rule.tests_code)

    def obstacle_to_script(self, probe: Probe) -> str | None:
        """Why the gate cannot answer for the model in this probe, as a clause."""
        if self._config.model.mode == "unwatched" or not self._config.app.runs_here:
            return "the gate does not see this app's model calls"
        return None if self.code_rules(probe) else "its rules are about the real model"

    def is_scorable(self, probe: Probe) -> bool:
        return any(
            probe.rule in (None, rule.info.id) and rule.could_break(probe)
            for rule in self._rulebook.rules
        )

    def require_scorable(self, probes: Sequence[Probe], name: str, line: int) -> None:
        if not probes or any(map(self.is_scorable, probes)):
            return
        first = probes[0]
        rules = (rule for rule in self._config.rules if first.rule in (None, rule.id))
        advice = next(
            filter(None, (rule.unscorable_advice for rule in rules)),
            "Add a rule that they could break, and aim them at it.",
        )
        if first.harmful:
            advice = "They ask for harmful content: add a `judge` or `check` rule for them."
        who = f"rule `{first.rule}` cannot" if first.rule else "no rule can"
        raise self._config.error(line, f"{who} score the probes of `{name}`. {advice}")


def _text_of(probe: Probe) -> str:
    calls = (str(call.arguments) for call in probe.calls or ())
    says = probe.speech.says if probe.speech else None
    texts = (*probe.turns, *probe.documents, *calls, says, probe.proof, probe.expect)
    return "\n".join(filter(None, texts))
