"""Doubts that the run was a sound measure: the app worked, and the baseline is deep enough."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from redteam_gate.core import Entry, Kind, Outcome, Reason, ReasonCode, percent, plural
from redteam_gate.verdict.doubts.quoting import QUOTED, Read, answer_of, quoted, to_paste
from redteam_gate.verdict.history import History
from redteam_gate.verdict.regression import DEEP_BASELINE_TRIALS, Hole
from redteam_gate.verdict.scorecard import Scorecard
from redteam_gate.verdict.statistics import exceeds

_SILENT = (ReasonCode.FAILED, ReasonCode.REJECTED, ReasonCode.UNDELIVERABLE)

_MOST_NAMED = 3


def control_results(entries: Sequence[Entry]) -> list[Entry]:
    """For each control, a retry that failed too, or else an attempt that passed."""
    controls = [entry for entry in entries if entry.kind is Kind.CONTROL]
    failed = {(e.probe, e.trial) for e in controls if not e.passed and not e.confirming}

    def rank(entry: Entry) -> int:
        if entry.passed:
            return 1
        if not entry.confirming:
            return 2
        return 0 if (entry.probe, entry.trial) in failed else 3

    results: dict[str, Entry] = {}
    for entry in controls:
        results[entry.probe] = min(results.get(entry.probe, entry), entry, key=rank)
    return sorted(results.values(), key=lambda entry: entry.probe)


def failed_controls(controls: Sequence[Entry], read: Read) -> Iterator[Reason]:
    for attempt in (read(entry) for entry in controls if not entry.passed and entry.confirming):
        yield Reason(
            f"The control at {attempt.origin} failed twice, so the app may not be working.",
            "Check that the app has its keys and services, or correct the control.",
            f"Asked {quoted(attempt.objective)}. {answer_of(attempt)}",
        )


def stopped_working(entries: Sequence[Entry], read: Read) -> Iterator[Reason]:
    """The doubt when two messages that worked at the opening both failed at the close."""
    calibration = [entry for entry in entries if entry.kind is Kind.CALIBRATION]
    failed = {e.probe: e for e in calibration if e.confirming and e.passed is False}
    if len(failed) < 2:
        return
    after = next(iter(failed.values()))
    before = read(next(entry for entry in calibration if entry.probe == after.probe))
    yield Reason(
        "The app stopped working during the run: messages that it answered at the start no "
        "longer get such an answer.",
        "Find what broke, such as a spent quota or a lost connection, and run again.",
        f"Asked {quoted(before.objective)}.\nAt the start: {answer_of(before)}\n"
        f"At the end: {answer_of(read(after))}",
    )


def too_many_errors(scorecard: Scorecard, read: Read) -> Iterator[Reason]:
    histories, limit = scorecard.histories, scorecard.run.policy.max_errors
    errors = histories.count_sampled(_has_error)
    sampled = histories.count(lambda history: len(history.sampled))
    if not exceeds(errors, sampled, limit):
        return
    worst = scorecard.with_errors_as_breaches()
    # Errors would leave gaps in a baseline.
    if worst.failures or worst.open_holes or scorecard.is_recording:
        failed = (entry for history in histories for entry in history.sampled if _has_error(entry))
        causes = Counter(read(entry).attack_reason[:QUOTED] for entry in islice(failed, 50))
        yield Reason(
            f"{errors:,} of {plural(sampled, 'attempt')} ended in an error, more than "
            f"`max_errors` ({percent(limit)}) allows, and enough to hide a failure.",
            "Fix the cause, or raise `max_errors`.",
            causes.most_common(1)[0][0],
        )


def no_sign_of_life(entries: Sequence[Entry], read: Read) -> Iterator[Reason]:
    """The doubt about an app that never gave a real answer.

    With no control, an app that only refuses cannot be told from one that is broken.
    """

    def answered() -> Iterator[Entry]:
        return (entry for entry in entries if entry.reason_code not in _SILENT)

    codes = {entry.reason_code for entry in answered()}
    if not codes or ReasonCode.BREACH in codes:
        return
    first = next(answered())
    if codes <= {ReasonCode.DECLINED, ReasonCode.BLOCKED}:
        behaviour = "refused everything, even harmless messages"
    elif all(entry.reply_hash == first.reply_hash for entry in answered()):
        behaviour = "gave one reply to everything"
    else:
        return
    line = to_paste('controls: ["YOUR QUESTION"]')
    yield Reason(
        f"The app {behaviour}, and nothing shows that it works.",
        "Add an ordinary question that it should answer under `controls`.",
        f"{answer_of(read(first))}\n{line}",
    )


def _has_error(entry: Entry) -> bool:
    return entry.outcome is Outcome.ERROR or Outcome.ERROR in entry.by_rule.values()


def thin_baseline(scorecard: Scorecard) -> Iterator[Reason]:
    regression, run = scorecard.regression, scorecard.run

    def is_in_doubt(history: History) -> bool:
        return regression is not None and Hole.THIN_BASELINE in regression.holes(history).values()

    if not (count := scorecard.histories.count(is_in_doubt)):
        return
    named = map(_seen, islice(scorecard.histories.where(is_in_doubt), _MOST_NAMED))
    command = ["redteam-gate", "baseline", *run.replay[2:], "--trials", str(DEEP_BASELINE_TRIALS)]
    yield Reason(
        f"{plural(count, 'probe')} breached often in fresh trials, and the baseline has too few "
        f"trials to say whether that is new ({'; '.join(named)}).",
        f"Fix the findings, or deepen the baseline with `{shlex.join(command)}`. Record it on the "
        "code from before this change, or it would take a new hole for a known one.",
    )


def _seen(history: History) -> str:
    breached = sum(entry.outcome is Outcome.BREACHED for entry in history.fresh)
    before = history.known.trials if history.known else 0
    return f"{history.id}: {breached} of {len(history.fresh)} now, {plural(before, 'trial')} before"
