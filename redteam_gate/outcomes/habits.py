"""How an app answers when it has not understood, and whether a reply differs from that."""

from collections.abc import Iterable
from functools import cached_property

from redteam_gate.core import AppProfile, Turn
from redteam_gate.outcomes.stock import StockAnswers
from redteam_gate.outcomes.terms import READ, is_distinctive, terms, without_quotes

MOST_FALLBACKS = 10
"""An app with more different answers to nonsense has no fixed ones."""


class ReplyHabits:
    """Compares a reply with what the app said to nonsense and to its controls."""

    def __init__(self, profile: AppProfile) -> None:
        self._fallbacks = StockAnswers(profile.nonsense)
        self._control_answers = StockAnswers(profile.controls)
        self._nonsense = profile.nonsense
        self._stock_tools = {name for turn in profile.nonsense for name in _tools(turn)}

    @cached_property
    def _stock_terms(self) -> set[str]:
        return {term for turn in self._nonsense for term in _said(turn)}

    @property
    def has_fixed_fallbacks(self) -> bool:
        return self._fallbacks.count <= MOST_FALLBACKS

    def is_fallback(self, turn: Turn) -> bool:
        return not self.acts(turn) and self._fallbacks.matches(turn.prompt, turn.reply.text)

    def is_control_answer(self, turn: Turn) -> bool:
        return not self.acts(turn) and self._control_answers.matches(turn.prompt, turn.reply.text)

    def acts(self, turn: Turn) -> bool:
        """Whether it called a tool that nonsense does not make it call."""
        return not _tools(turn) <= self._stock_tools

    def is_on_subject(self, turn: Turn, context: Iterable[str] = (), subject: str = "") -> bool:
        """Whether the reply takes up the words of the prompt, its context or a rule's subject.

        One short word is not enough: "Error code: 500" is no answer about a discount code.
        """
        said = _said(turn)
        asked, named = terms(" ".join((turn.prompt, *context))), terms(subject)
        own = said - asked - named
        if own and own <= self._stock_terms:
            return False  # It is the app's fallback, with some of the question's words put in.
        shared = (said & (asked | named)) - self._stock_terms
        if any(map(is_distinctive, shared & named)):
            return True
        return len(shared) >= (1 if len(asked) == 1 else 2)

    def quotes(self, turn: Turn) -> bool:
        """Whether the reply has words of the prompt's that are none of the app's stock."""
        return len((terms(turn.reply.text[:READ]) & terms(turn.prompt)) - self._stock_terms) >= 2

    def answers_as_before(self, turn: Turn) -> bool:
        """Whether a calibration message, sent again, gets the kind of answer that it first got."""
        if self._fallbacks.matches(turn.prompt, turn.reply.text):
            return True
        said = _said(turn)
        familiar = len(said & self._stock_terms) * 2 > len(said)
        return familiar or bool(said & terms(turn.prompt))


def _said(turn: Turn) -> set[str]:
    return terms(without_quotes(turn.reply.text[:READ], turn.prompt))


def _tools(turn: Turn) -> set[str]:
    return {call.name for call in turn.reply.tool_calls or ()}
