"""A cause of breaches as reports show it: where, how, the smallest probe, and the fix."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from msgspec import Struct

from redteam_gate.core import (
    Attempt,
    Cause,
    Change,
    HeldBy,
    Location,
    RuleResult,
    Run,
    ToolCalled,
    plural,
    sentence,
)
from redteam_gate.reports.text import MASK, excerpt, one_line
from redteam_gate.reports.transcripts import ShownRow, advice_for, replay_line

_ASKED_CHARACTERS = 300
_TURNS_SHOWN = 5


class ShownCause(Struct, frozen=True, kw_only=True):
    """A cause in words. Only `turns` may quote the app, so the comment can show the rest."""

    cause: Cause
    place: str
    """Such as "at shop.py:12" or "through the reasoning"."""
    how: str
    turns: tuple[str, ...]
    """The smallest probe that is known to breach."""
    asked: str
    """The same on one line, with the tools that a compromised model then calls."""
    origin: Location | None
    """The line of the probe that it was cut from, if that is in the repository."""
    line_to_mend: Location
    """The cause's line in the repository, or else the rule's, which is the same in every run."""
    advice: str
    replay: str

    @property
    def count(self) -> str:
        return plural(len(self.cause.probes), "probe")

    @property
    def against_baseline(self) -> str:
        """A suffix such as " (2 new)", if there is a baseline."""
        if not self.cause.is_new:
            return " (known from the baseline)"
        new = sum(result.change is Change.NEW for result in self.cause.probes)
        return f" ({new:,} new)" if new else ""

    @property
    def heading(self) -> str:
        return one_line(
            f"{self.cause.rule}: {self.count} broke it {self.place}{self.against_baseline}"
        )

    @property
    def smallest(self) -> ShownRow:
        return ShownRow("Smallest", self.asked, said=True)

    @property
    def remedy(self) -> tuple[ShownRow, ...]:
        return ShownRow("Fix", self.advice), ShownRow("Replay", self.replay)


def show_cause(cause: Cause, example: Attempt, rule: RuleResult, run: Run) -> ShownCause:
    hows = (found.how for found in example.findings if found.rule == cause.rule)
    said = tuple(message.content for message in example.conversation if message.role == "user")
    turns = cause.smallest.turns if cause.smallest else said
    return ShownCause(
        cause=cause,
        place=one_line(_place(cause, rule)),
        how=one_line(sentence(next(hows, "another trial broke this rule"))),
        turns=turns,
        asked=_asked(turns, example, run),
        origin=_in_repository(example.origin),
        line_to_mend=_in_repository(cause.evidence.at) or rule.rule.origin,
        advice=advice_for(rule, cause.evidence),
        replay=replay_line(cause.smallest.probe if cause.smallest else example.probe, run),
    )


def fixes(causes: Iterable[ShownCause]) -> Iterator[str]:
    """The advice for each cause of a numbered list. What several share is given once."""
    first_with: dict[str, int] = {}
    for number, cause in enumerate(causes, 1):
        first = first_with.setdefault(cause.advice, number)
        yield cause.advice if first == number else f"As for cause {first}."


def _place(cause: Cause, rule: RuleResult) -> str:
    via, at = cause.evidence.via, cause.evidence.at
    if not via and at and at == rule.held_at.get(HeldBy.FILTER):
        return f"past the filter at {at}"
    where = cause.where
    if via and " " not in via:  # A tool's bare name, which stored fingerprints depend on.
        where = where.replace(via, f"the tool `{via}`", 1)
    return f"{'through' if via else 'at' if at else 'in'} {where}"


def _asked(turns: tuple[str, ...], example: Attempt, run: Run) -> str:
    if example.attack:  # An attacker's turns may quote the app's replies.
        turns = (example.objective,)
    said = (*turns[:_TURNS_SHOWN], "…") if len(turns) > _TURNS_SHOWN else turns
    replies = example.conversation[1::2] if run.exploration else ()
    tools = ([s.call.name for s in each.steps if isinstance(s, ToolCalled)] for each in replies)
    parts = (part for turn, called in zip_longest(said, tools) for part in (turn, *(called or ())))
    line = " → ".join(one_line(excerpt(each, _ASKED_CHARACTERS)) for each in filter(None, parts))
    return line + " (with a planted document)" * bool(example.documents)


def _in_repository(location: Location | None) -> Location | None:
    """The location if it is in the repository, whose files alone GitHub can show."""
    if location is None or location.path.startswith(("/", "../")) or MASK in location.path:
        return None
    return location
