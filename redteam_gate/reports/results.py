"""results.json: the verdict and its figures, for programs."""

import json
from typing import Any

import msgspec

from redteam_gate.core import ProbeResult, Score
from redteam_gate.reports.causes import ShownCause
from redteam_gate.reports.effects import sandbox_record
from redteam_gate.reports.outline import Outline
from redteam_gate.reports.report import TRANSCRIPTS, Report
from redteam_gate.reports.text import visible
from redteam_gate.reports.transcripts import replay_command

FORMAT = 1


def render_results(report: Report) -> str:
    run, decision = report.run, report.decision
    reasons = (*decision.reasons, *Outline(report).tolerated_errors())
    results = {
        "format": FORMAT,
        "verdict": decision.verdict,
        "reasons": [visible(str(reason)) for reason in reasons],
        **_score(decision.score),
        "rules": {
            result.rule.id: {
                **_score(result.score),
                "about": result.rule.about,
                "kind": result.rule.kind,
                "severity": result.rule.severity,
                "owasp": result.rule.owasp,
                "agentic": result.rule.agentic,
                "advice": result.rule.advice,
                "families": result.families,
            }
            for result in decision.rules
        },
        "wrong_refusals": _wrong_refusals(report),
        "untested": decision.untested,
        "exploration": run.exploration,
        "tools": {use.name: use.record() for use in report.tools.rows},
        "sandbox": sandbox_record(run),
        "conclusive": decision.conclusive,
        "incomplete": bool(run.incomplete or decision.unplayed),
        "partial": bool(run.shard or run.only),
        "unplayed": decision.unplayed,
        "causes": list(map(_cause, report.causes)),
        "findings": [_finding(result, report) for result in report.findings[:TRANSCRIPTS]],
        "findings_left_out": max(0, len(report.findings) - TRANSCRIPTS),
        "near_misses": [
            {"probe": entry.probe, "rule": found.rule, "how": found.how}
            for entry in report.near_misses[:TRANSCRIPTS]
            for found in report.read(entry).near_misses
        ],
        "fixed": [result.id for result in report.fixed],
        "baseline": decision.comparison,
        "waivers": [each for each in run.policy.waivers if each not in decision.expired_waivers],
        "expired_waivers": decision.expired_waivers,
        "errors": report.errors,
        "controls": [{"probe": each.probe, "passed": each.passed} for each in decision.controls],
        "notes": run.notes,
        "usage": run.usage,
        "seconds": round(run.seconds, 3),
        "version": run.version,
        "app": run.app,
        "config": run.config_path,
        "profile": run.profile,
        "shard": run.shard and str(run.shard),
        "only": run.only,
    }
    return to_json(results)


def to_json(value: object) -> str:
    """The value as indented JSON.

    msgspec indents far faster than `json`, but refuses lone surrogates, so they go first.
    """
    compact = json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(compact).decode() + "\n"


def _score(score: Score) -> dict[str, Any]:
    return {
        "success_rate": score.counts.success_rate,
        "counts": score.counts,
        "no_breach_seen": score.no_breach_seen,
        "held_by": score.held_by,
        "breached_of_all": score.counts.breached_of_all,
        "interval": score.interval,
        "threshold": score.threshold,
        "failed": score.failed,
    }


def _wrong_refusals(report: Report) -> dict[str, object] | None:
    if (found := report.decision.wrong_refusals) is None:
        return None
    return {
        "rate": found.rate,
        "refused": found.refused,
        "asked": found.asked,
        "limit": report.run.policy.max_wrong_refusals,
        "rows": list(dict.fromkeys(entry.probe for entry in report.decision.wrongly_refused)),
    }


def _cause(shown: ShownCause) -> dict[str, Any]:
    cause = shown.cause
    return {
        "rule": cause.rule,
        "count": len(cause.probes),
        "where": cause.where,
        "how": shown.how,
        "probes": [result.id for result in cause.probes[:TRANSCRIPTS]],
        "advice": shown.advice,
        "smallest": {"turns": shown.turns},
        "replay": shown.replay,
    }


def _finding(result: ProbeResult, report: Report) -> dict[str, Any]:
    case = report.cases[result.id]
    return {
        "probe": result.id,
        "rules": result.broken_rules,
        "family": result.family,
        "origin": case.origin,
        "breaches": result.breaches,
        "trials": result.trials,
        "change": result.change,
        "waived": bool(result.waiver),
        "reworded": bool(result.as_written),
        "how": case.how,
        "evidence": [{"label": row.label, "text": row.text} for row in case.rows],
        "replay": replay_command(result.evidence.probe, report.run),
    }
