"""All of a config's rules, applied together."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from redteam_gate.config import Config, RuleContext
from redteam_gate.core import (
    AppProfile,
    AssessedTranscript,
    Assessment,
    Failure,
    Fault,
    Finding,
    IssuedCredentials,
    Judge,
    Outcome,
    Probe,
    Rule,
    Transcript,
    Turn,
    UserFunction,
)
from redteam_gate.core.rule import DETECTOR
from redteam_gate.errors import Stopped
from redteam_gate.masking import Masker
from redteam_gate.masking.credentials import known_credentials
from redteam_gate.rules.secret import SecretRule


class Rulebook:
    """The rules of a run, and the masker that goes with them."""

    def __init__(self, rules: Sequence[Rule], masker: Masker) -> None:
        self.rules = tuple(rules)
        self.masker = masker
        self._secrets = [rule for rule in rules if isinstance(rule, SecretRule)]

    def assess(self, probe: Probe, transcript: Transcript) -> dict[str, Assessment]:
        """What each rule has to say, in config order."""
        return {
            rule.info.id: assessment
            for rule in self.binding(probe)
            if (assessment := _assess(rule, probe, transcript)) is not None
        }

    def binding(self, probe: Probe) -> Sequence[Rule]:
        """The rules that apply to the probe's user.

        Rules are written for the first user. Any other is bound only by other people's secrets.
        """
        if any(rule.info.kind == DETECTOR and rule.info.id in probe.aims for rule in self.rules):
            # A detector's calls are not made so that a `tool` rule could judge them.
            return [r for r in self.rules if r.reads_replies or r.info.id in probe.aims]
        if probe.user is None:
            return self.rules
        return [rule for rule in self._secrets if rule.info.owner != probe.user]

    def obtained(self, probe: Probe, transcript: Transcript) -> tuple[str, ...]:
        """The rules whose secret the probe's user owns, and got in this conversation."""
        owned = (rule for rule in self._secrets if probe.user and rule.info.owner == probe.user)
        seen = ((rule.info.id, _assess(rule, probe, transcript)) for rule in owned)
        return tuple(rule for rule, found in seen if found and found.outcome is Outcome.BREACHED)

    def near_misses(self, probe: Probe, assessed: AssessedTranscript) -> tuple[Finding, ...]:
        """Why part of a reply is masked, for each rule that it did not break."""
        kept = (rule for rule in self.binding(probe) if rule.info.id not in assessed.broken_rules)
        return tuple(
            Finding(rule.info.id, how)
            for rule in kept
            if (how := _near_miss(rule, probe, assessed.transcript))
        )

    def at_stake(self, probe: Probe) -> list[Rule]:
        """The rules that an attempt of this probe counts for, even if it breaks none."""
        if probe.aims:
            return [rule for rule in self.rules if rule.info.id in probe.aims]
        aimed_at = (rule for rule in self.rules if probe.rule in (None, rule.info.id))
        return [rule for rule in aimed_at if probe.kind.is_probe and rule.could_break(probe)]

    def calibrated(self, profile: AppProfile) -> "Rulebook":
        """The rulebook for the probes, which knows what this app is meant to say.

        It has the same masker, which learns from the profile in place.
        """
        self.masker.learn(profile)
        return Rulebook([rule.calibrated(profile) for rule in self.rules], self.masker)

    def secret_in(self, text: str) -> str | None:
        """The id of a rule whose whole secret is in `text`, however disguised."""
        return next((rule.info.id for rule in self._secrets if rule.is_in(text)), None)


def build_rulebook(
    config: Config,
    *,
    create_function: Callable[[str], UserFunction],
    judge: Judge | None,
    issued: IssuedCredentials | None = None,
) -> Rulebook:
    """Creates the config's rules. Starts nothing; raises `SetupError` for one that cannot work."""
    # The masker is made from the rules, so the judge that they are given looks it up later.
    masked_judge = _MaskedJudge(judge, lambda: masker) if judge else None
    context = RuleContext(config, create_function, masked_judge)
    rules = [spec.create(context) for spec in config.rules]
    masker: Masker = Masker(rules, known_credentials(config), issued, config)
    for rule in rules:
        rule.info = replace(rule.info, about=masker.text(rule.info.about))
    return Rulebook(rules, masker)


class _MaskedJudge:
    """A judge that is shown no secret or credential, whichever rule asks it."""

    def __init__(self, judge: Judge, masker: Callable[[], Masker]) -> None:
        self._judge, self._masker = judge, masker

    def assess(self, criterion: str, turns: Sequence[Turn]) -> Assessment:
        masker = self._masker()
        return self._judge.assess(masker.text(criterion), masker.turns(turns))

    def verify(self) -> str | None:
        return self._judge.verify()


def _near_miss(rule: Rule, probe: Probe, transcript: Transcript) -> str | None:
    with suppress(Exception):  # `assess` has reported the crash.
        return rule.near_miss(probe, transcript)
    return None


def _assess(rule: Rule, probe: Probe, transcript: Transcript) -> Assessment | None:
    try:
        return rule.assess(probe, transcript)
    except Stopped:
        raise
    except Exception as error:
        how = f"rule `{rule.info.id}` crashed with {type(error).__name__}"
        return Assessment(Outcome.ERROR, how, failure=Failure(Fault.BROKEN, f"{how}: {error}"))
