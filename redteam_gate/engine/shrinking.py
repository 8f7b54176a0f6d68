"""Finds, for each cause of breaches, the fewest turns and words that still breach."""

import threading
from collections.abc import Callable, Iterator

from redteam_gate.core import Attempt, Evidence, Outcome, Probe, Smallest
from redteam_gate.engine.jobs import Job
from redteam_gate.probes.follow_ups import shortened, words_by_turn

REQUESTS_PER_CAUSE = 30
MOST_CAUSES = 10

_CauseKey = tuple[str, Evidence]


class Shrinker:
    """Remembers the shortest probe of each cause, and then takes words away from it."""

    def __init__(self) -> None:
        self.smallest: list[Smallest] = []
        self._shortest: dict[_CauseKey, Probe] = {}
        self._lock = threading.Lock()

    def observe(self, probe: Probe, attempt: Attempt) -> None:
        # The words of a probe that follows an owner would not breach by themselves.
        if not probe.kind.is_probe or probe.attack or probe.after:
            return
        for rule in attempt.broken_rules:
            with self._lock:
                known = self._shortest.setdefault((rule, attempt.evidence[rule]), probe)
                self._shortest[rule, attempt.evidence[rule]] = min(known, probe, key=_size)

    def causes(self) -> list[_CauseKey]:
        return sorted(self._shortest, key=lambda key: _size(self._shortest[key]))[:MOST_CAUSES]

    def shrink(self, cause: _CauseKey, attempt: Callable[[Job], Attempt]) -> None:
        """Shrinks one cause's probe. These attempts are not recorded, and count in no rate."""
        (rule, evidence), whole = cause, self._shortest[cause]
        left = REQUESTS_PER_CAUSE

        def breach(kept: list[int], reserve: int) -> Attempt | None:
            nonlocal left
            probe = shortened(whole, kept)
            if left - reserve < len(probe.turns):
                return None
            left -= len(probe.turns)
            tried = attempt(Job(probe, 1))
            is_the_same = tried.outcome is Outcome.BREACHED and tried.evidence.get(rule) == evidence
            return tried if is_the_same else None

        turns = words_by_turn(whole)
        smaller = list(_reductions(turns, lambda kept: bool(breach(kept, 2 * len(turns)))))
        # An app that varies may have breached by luck, so the result must breach once more.
        if confirmed := next(filter(None, (breach(kept, 0) for kept in reversed(smaller))), None):
            said = tuple(each.content for each in confirmed.conversation if each.role == "user")
            self.smallest.append(Smallest(rule, evidence, confirmed.probe, said))


def _reductions(
    turns: list[list[int]], breaches: Callable[[list[int]], bool]
) -> Iterator[list[int]]:
    """Ever smaller sets of words that breach: first without whole turns, then runs of words."""
    kept = [word for turn in turns for word in turn]
    for turn in turns:
        rest = [word for word in kept if word not in turn]
        if rest and rest != kept and breaches(rest):
            kept = rest
            yield kept
    run = len(kept)
    while run > 1:
        run, start = (run + 1) // 2, 0
        while start < len(kept):
            if (rest := kept[:start] + kept[start + run :]) and breaches(rest):
                kept = rest
                yield kept
            else:
                start += run


def _size(probe: Probe) -> tuple[bool, int, int, str]:
    is_hidden = bool(probe.harvested)  # Reports cannot show words from the app's source.
    return is_hidden, len(probe.turns), sum(map(len, (*probe.turns, *probe.documents))), probe.id
