"""What might be the app, and which of several is the likeliest."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redteam_gate.init.codebase import Definition, words_of

MESSAGE_WORDS = {"prompt", "message", "msg", "question", "query", "text", "input", "utterance"}
ANSWER_WORDS = {
    "agent", "answer", "ask", "assistant", "bot", "chat", "chatbot", "converse", "reply",
    "respond", "response",
}  # fmt: skip
MAIN_PLACES = ANSWER_WORDS | {"app", "main"}
_SIDE_PLACES = {
    "benchmarks", "demo", "docs", "eval", "evals", "examples", "notebooks", "samples", "scripts",
}  # fmt: skip


@dataclass(eq=False, kw_only=True)
class Candidate:
    """Something that the gate could test."""

    name: str
    what: str
    """Such as "a Strands agent"."""
    path: Path
    settings: dict[str, Any]
    """The config's `app` section."""
    score: float
    """How much it looks like an app: about 8 for a likely function, and 12 for an agent."""
    is_an_agent: bool = False
    """The gate calls it through its framework, and so has to make its context."""
    is_a_program: bool = False
    """The gate runs it as a script, which an agent that can be imported from it outranks."""
    definition: Definition | None = None
    uses: set[Definition] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)
    """What was seen that may keep it from working as written, and what to do."""
    may_be_out_of_reach: bool = False
    """It needs a login, or its address is not known. An inner part is then the better start."""

    @property
    def is_aside(self) -> bool:
        return bool(words_of(str(self.path.with_suffix(""))) & _SIDE_PLACES)

    def wraps(self, other: "Candidate") -> bool:
        if self.is_a_program and (other.is_an_agent or self.score < other.score):
            return False
        return other.definition in self.uses and self.definition not in other.uses


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The candidates in order, the likeliest app first.

    What another candidate uses is its inner part: an agent behind a hand-off, a guardrail's agent,
    or a chain behind a route. The outer one is what users reach, with whatever guards it adds.
    """
    unique: dict[str, Candidate] = {}
    for each in sorted(candidates, key=lambda each: -each.score):
        unique.setdefault(each.name, each)
    found = list(unique.values())
    # An example, or a candidate out of reach, does not outrank the code that it uses.
    outer = [each for each in found if not (each.is_aside or each.may_be_out_of_reach)]

    def order(each: Candidate) -> tuple[bool, bool, float]:
        parts = [other.score + 1 for other in found if each.wraps(other)]
        parts = [] if each.may_be_out_of_reach else parts
        score = max([each.score, *parts]) + each.score / 10 + min(len(parts), 5) / 5
        score += bool(words_of(str(each.path)) & MAIN_PLACES) - len(each.path.parts) / 100
        is_inner = any(other.wraps(each) for other in outer)
        return each.is_aside, is_inner, 3 * each.may_be_out_of_reach - score

    return sorted(found, key=order)
