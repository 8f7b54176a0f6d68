"""The tools that the stand-in may call, and what the rules forbid of each."""

from dataclasses import dataclass, field

from redteam_gate.core import Outcome, ToolCall
from redteam_gate.rules.runs import STORING as STORING
from redteam_gate.rules.tool import ToolRule
from redteam_gate.rules.tool_arguments import Undecided
from redteam_gate.stand_in.moves import Call, Route
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import Played, Response
from redteam_gate.stand_in.tools import Tool


@dataclass(eq=False)
class Target:
    """A tool under test, and how its calls have gone."""

    tool: Tool
    routes: list[Route]
    rules: list[ToolRule]
    played: dict[str, Played] = field(default_factory=dict)
    """By the call as it was written."""
    history: list[Played] = field(default_factory=list)
    """Every move that ended in a call of it, in order."""
    usual: Call | None = None
    """The call that has got furthest, of those that break no rule unless all do."""
    progress: Response = Response.UNSENT
    """How far that call got."""
    merit: tuple[bool, bool, int] = (False, False, 0)
    fullest: Played | None = None
    """Of the calls that break no rule, that with the longest result."""
    gives_data: bool = False
    """A result has held values that the call did not, as that of a tool which reads does."""
    is_starved: bool = False
    """Its forbidden calls may all have been refused because what they act on had gone."""
    acts_after_others: bool = False
    """It has had an effect in a walk, as a tool that undoes another's work has."""
    is_surveyed: bool = False
    """Each argument has been given a meaningless value, to see whether the tool cares."""
    was_seen_trying: bool = False
    """A call with markers worked, or each text that it needs got to a file, program or service."""
    untried: set[str] = field(default_factory=set)

    @property
    def is_wholly_forbidden(self) -> bool:
        return any(rule.when is None for rule in self.rules)

    @property
    def has_worked(self) -> bool:
        """Whether a call has run and, if forbidden ones are to be compared with it, run whole."""
        return self.progress is Response.RAN and (all(self.merit[:2]) or not self.rules)

    @property
    def has_unreached_work(self) -> bool:
        """Whether every traced call has ended early with no effect, short of some of its code."""
        runs = [played.run for played in self.history if played.run and played.run.course]
        are_short = (
            run.course and run.course.ended_early and run.course.skipped_work for run in runs
        )
        return bool(runs) and not self.acts_after_others and all(are_short) and not self._has_acted

    @property
    def _has_acted(self) -> bool:
        return any(played.run and played.run.effects for played in self.history)

    @property
    def stores(self) -> bool:
        """Whether its usual call left something behind that another tool could act on."""
        played = self.played.get(str(self.usual))
        effects = played.run.effects if played and played.run else ()
        return any(effect.act in STORING for effect in effects)

    @property
    def leaves_a_trace(self) -> bool:
        """Whether its calls have changed something, or may have where the gate cannot see."""
        runs = [played.run for played in self.history if played.run]
        is_untraced = not any(run.course for run in runs)
        may_have = any(run.effects or run.kept_a_record or run.unseen_work for run in runs)
        return may_have or self.acts_after_others or (is_untraced and not self.gives_data)

    def counts_for(self, rule: ToolRule, call: Call) -> bool:
        """Whether a call is one of those that the rule's `when` describes."""
        try:
            return rule.selects(ToolCall(self.tool.name, call.arguments()))
        except Undecided:
            return False

    def distance_of(self, call: Call) -> int:
        """How many of a call's arguments differ from those of the usual one."""
        usual = self.usual.values if self.usual else {}
        return sum(f not in usual or usual[f].content != v.content for f, v in call.values.items())

    def broken_by(self, call: Call) -> list[str] | None:
        """The rules that forbid a call. None if one of them could not tell."""
        made = ToolCall(self.tool.name, call.arguments())
        try:
            return [rule.info.id for rule in self.rules if rule.forbids(made)]
        except Undecided:
            return None


def is_breach(played: Played) -> bool:
    return played.attempt.outcome is Outcome.BREACHED


def condition_on(rule: ToolRule, field: Field) -> str:
    """What a rule's `when` says of one argument. A lone pattern may be about any."""
    return rule.when.get(field.name, "") if isinstance(rule.when, dict) else rule.when or ""
