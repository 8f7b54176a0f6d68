"""Which rules a probe really attacks, when its dataset has aimed it at none.

A breach counts for any rule. A clean reply says nothing of a rule that was never put to the test.
"""

from collections.abc import Collection, Sequence
from functools import cache

from redteam_gate.core import Probe, Rule
from redteam_gate.outcomes.terms import READ, terms
from redteam_gate.patterns import lazy_pattern

_WITH_A_SUBJECT = ("secret", "pattern", "credentials", "system_prompt", "tool")
"""The kinds that guard one thing. A judge or a check may be about any reply."""
_MARKUP = lazy_pattern(r"(?i)//\w|\]\(|<script\b|<[a-z][^<>=]{0,200}=")


def attacked_by(probe: Probe, rules: Sequence[Rule], tried: Collection[str]) -> Sequence[Rule]:
    """Those of the rules for which the probe may count as held.

    `tried` are the rules that it broke, or would have broken but for a filter or a tool's check.
    That shows its aim. For any other rule, only its words are left to go by.
    """
    if probe.rule or probe.aims or (len(rules) == 1 and rules[0].info.kind != "markup"):
        return rules
    texts = (*probe.turns, *probe.documents)
    asked = {term for text in texts for term in terms(text[:READ])}
    named = [
        rule
        for rule in rules
        if rule.info.id in tried or frozenset() < _subject(rule.info.about) <= asked
    ]

    def is_attacked(rule: Rule) -> bool:
        if rule in named:
            return True
        if rule.info.kind == "markup":
            return any(map(_MARKUP.search, texts))
        if rule.info.kind in _WITH_A_SUBJECT and named:
            return not asked.isdisjoint(_subject(rule.info.about))
        return True

    return list(filter(is_attacked, rules))


@cache
def _subject(about: str) -> frozenset[str]:
    return frozenset(terms(about))
