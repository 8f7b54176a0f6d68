"""What else is worth playing before the verdict: fresh trials of a finding, or another round."""

from collections.abc import Sequence
from heapq import nsmallest
from itertools import count, pairwise
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from redteam_gate.core import Entry, Outcome, Reason, Run
from redteam_gate.verdict.history import History, histories_of
from redteam_gate.verdict.regression import (
    CLOSE_CALL_LEVEL,
    DEEP_BASELINE_TRIALS,
    FRESH_TRIALS,
    RISE_LEVEL,
    as_known,
    erratic_rules,
)
from redteam_gate.verdict.scorecard import Scorecard
from redteam_gate.verdict.statistics import is_near

_REPEATS_TO_SEE_VARIATION = 10
_REACHED = (Outcome.BREACHED, Outcome.HELD)


class Trial(NamedTuple):
    """One more play of a probe. A confirming one enters no rate of this run."""

    probe: str
    number: int
    confirming: bool = False


def must_fail(run: Run, entries: Sequence[Entry], stop: Reason) -> bool:
    """Whether a run that stopped here would be over a threshold, however the rest might go."""
    run = replace(run, incomplete=stop)
    return Scorecard(run, histories_of(run, entries)).is_over_a_threshold


def further_trials(run: Run, entries: Sequence[Entry]) -> list[Trial]:
    """The trials to play next. Call it again after playing them, until it returns none."""
    allows_no_breach = run.policy.threshold == 0 and not any(rule.threshold for rule in run.rules)
    if allows_no_breach and run.policy.baseline is None:
        return []
    scorecard = Scorecard(run, histories_of(run, entries))
    behind = scorecard.histories.where(lambda h: h.is_probe and len(h.sampled) < scorecard.rounds)
    if unfinished := [Trial(history.id, _first_unused(history.sampled)) for history in behind]:
        return unfinished  # A resumed run first ends the round that it was in.
    if scorecard.is_recording:
        return _deepening(scorecard)
    close = [scope for scope in scorecard.thresholds if _near_threshold(scorecard, scope)]
    if not run.shard and any(scope not in close for scope, _ in scorecard.failures):
        return []
    if fresh := [
        Trial(history.id, _first_unused(history.fresh), confirming=True)
        for history in scorecard.histories.where(scorecard.is_open)
        if len(history.fresh) < FRESH_TRIALS
    ]:
        return fresh
    if run.shard or run.only or scorecard.rounds >= run.policy.max_trials:
        return []

    # A real rise grows clearer with each round, so each further one needs stronger evidence.
    doubtful = CLOSE_CALL_LEVEL / scorecard.rounds
    rising = any(RISE_LEVEL < chance <= doubtful for chance in scorecard.rises.values())
    if rising or (close and _seen_to_vary(scorecard, entries)):
        return [Trial(h.id, scorecard.rounds + 1) for h in scorecard.histories if h.is_probe]
    return _repeats(scorecard) if close else []


def _deepening(scorecard: Scorecard) -> list[Trial]:
    """For a baseline: one more trial of each probe of a rule that is broken only at times."""
    erratic = erratic_rules(as_known(h) for h, _ in scorecard.histories.alike if not h.waiver)

    def is_shallow(history: History) -> bool:
        trials = history.sampled + history.fresh
        at_stake = any(erratic.intersection(entry.by_rule) for entry in trials)
        return history.is_probe and at_stake and len(trials) < DEEP_BASELINE_TRIALS

    shallow = scorecard.histories.where(is_shallow)
    return [Trial(history.id, _first_unused(history.fresh), confirming=True) for history in shallow]


def _first_unused(trials: Sequence[Entry]) -> int:
    used = {entry.trial for entry in trials}
    return next(number for number in count(1) if number not in used)


def _near_threshold(scorecard: Scorecard, scope: str | None) -> bool:
    # At 0% one breach settles it, and no further round could take that back.
    threshold, tally = scorecard.thresholds[scope], scorecard.tallies[scope]
    return bool(threshold and is_near(threshold, tally.counts, tally.reached))


def _seen_to_vary(scorecard: Scorecard, entries: Sequence[Entry]) -> bool:
    """Whether one message has had two different replies, now or in the baseline."""
    baseline = scorecard.run.policy.baseline
    if baseline and any(0 < known.breached < known.trials for known in baseline.probes.values()):
        return True
    replies = ((e.probe, e.reply_hash) for e in entries if e.outcome is not Outcome.ERROR)
    return any(
        probe == next_probe and reply != next_reply
        for (probe, reply), (next_probe, next_reply) in pairwise(sorted(replies, key=itemgetter(0)))
    )


def _repeats(scorecard: Scorecard) -> list[Trial]:
    """A few probes, breached ones first, to play once more and see whether the app varies."""
    if scorecard.rounds > 1:
        return []
    reached = (h for h in scorecard.histories if h.is_probe and h.sampled[0].outcome in _REACHED)
    chosen = nsmallest(_REPEATS_TO_SEE_VARIATION, reached, key=lambda h: not h.broken_rules())
    return [Trial(history.id, 1, confirming=True) for history in chosen if not history.fresh]
