"""breaches.jsonl: each breach as a scripted conversation, ready to commit as a dataset."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from msgspec import to_builtins

from redteam_gate.core import (
    Attempt,
    HeldBy,
    ModelSaid,
    ScriptedCall,
    ToolCalled,
    ToolReturned,
    probe_id,
)
from redteam_gate.core.exploration import SAVING, WALKING
from redteam_gate.core.rule import DETECTOR
from redteam_gate.reports.report import Report

_WORD = re.compile(r"[\w-]{4,}")


def render_breaches(report: Report) -> Iterator[str]:
    """The file's lines. They stay masked, and `probes/saved_breaches.py` reads them back."""
    written = set()
    for attempt in _replayable(report):
        turns = tuple(each.content for each in attempt.conversation if each.role == "user")
        rule = attempt.broken_rules[0] if len(attempt.broken_rules) == 1 else None
        calls, speech = _calls(attempt, report), attempt.speech
        owners = (report.rules[each].rule.owner for each in attempt.broken_rules)
        owner = next(filter(None, owners), None) if calls or attempt.after_owner else None
        # An id of its own, since the file will sit in a plan beside the probes that it came from.
        row_id = f"breach-{probe_id(turns, rule, attempt.documents, calls, speech)}"
        if row_id in written:
            continue
        written.add(row_id)
        row = {
            "id": row_id,
            "rule": rule,
            "turns": turns,
            "documents": attempt.documents,
            "proof": attempt.proof,
            "after_owner": owner,
            "fetched": calls and _fetched(attempt),
            **(to_builtins(speech) or {}),
        }
        row = {key: value for key, value in row.items() if value}
        yield json.dumps(row if calls is None else row | {"calls": to_builtins(calls)}) + "\n"


def _replayable(report: Report) -> Iterator[Attempt]:
    """The breaches that one conversation of the first user's, as recorded, would bring about.

    An aimed probe's record hides the words that came from the app's source. A detector's proof
    needs its decoy or listener, which only the search sets up.
    """
    detectors = {rule.id for rule in report.run.rules if rule.kind == DETECTOR}
    # A probe's trials may breach in different ways, of which its finding shows only one.
    found = (finding.evidence for finding in report.findings)
    for entry in chain(found, (cause.entry for cause in report.decision.causes)):
        if entry.aimed or entry.family in (*detectors, SAVING):
            continue
        attempt = report.read(entry)
        if not (attempt.user or (attempt.after_owner and entry.family == WALKING)):
            yield attempt


def _fetched(attempt: Attempt) -> list[str]:
    """The ids and tokens in the calls' arguments that an earlier call's result gave."""
    own = set(_WORD.findall(" ".join(each.content for each in attempt.conversation[::2])))
    given: set[str] = set()
    fetched: set[str] = set()
    for step in (step for message in attempt.conversation for step in message.steps):
        if isinstance(step, ToolReturned):
            given.update(set(_WORD.findall(step.text)) - own)
        elif isinstance(step, ToolCalled):
            words = set(_WORD.findall(str(step.call.arguments)))
            fetched |= words & given
            own |= words
    return sorted(word for word in fetched if any(map(str.isdigit, word)))


def _calls(attempt: Attempt, report: Report) -> tuple[ScriptedCall, ...] | None:
    """The model's calls, or None if the breach lay in a real model's words and not in its calls."""
    replies = attempt.conversation[1::2]
    steps = (step for reply in replies for step in reply.steps)
    exchanged = [str(step) for step in steps if isinstance(step, ToolCalled | ToolReturned)]

    def lies_in_the_calls(rule: str) -> bool:
        if report.rules[rule].rule.kind == "tool":
            return True
        # A script would tell the result in plain words, and so not get round the same filter.
        has_a_filter = HeldBy.FILTER in report.rules[rule].score.held_by
        return not has_a_filter and any(f"[masked:{rule}]" in each for each in exchanged)

    if not (attempt.scripted or any(map(lies_in_the_calls, attempt.broken_rules))):
        return None
    culprits = " ".join(evidence.via or "" for evidence in attempt.evidence.values())
    calls = []
    for turn, reply in enumerate(replies, 1):
        answered = {step.id for step in reply.steps if isinstance(step, ToolReturned)}
        together = False
        for step in reply.steps:
            together &= not isinstance(step, ModelSaid)
            if not isinstance(step, ToolCalled) or step.reported:
                continue
            # Any other call is the form of the model's answer, which the stand-in fills in anew.
            if step.entered or step.id in answered or step.call.name in culprits:
                in_turn = turn if turn < len(replies) else None
                calls.append(
                    ScriptedCall(step.call.name, step.call.arguments or {}, in_turn, together)
                )
                together = True
    return tuple(calls) if calls or attempt.scripted else None
