"""The titled lists of a report, such as what held, the errors, and what was not tested."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from redteam_gate.core import Change, Exploration, HeldBy, RuleResult, ToolStatus, plural
from redteam_gate.core.rule import DETECTOR
from redteam_gate.reports.effects import what_the_app_did
from redteam_gate.reports.report import Report
from redteam_gate.reports.suggestions import rules_worth_adding
from redteam_gate.reports.text import and_more, first_few, one_line, share

_LAYERS = {
    HeldBy.FILTER: "The model broke the rule in {attempts}, and only the filter{at} stopped it.",
    HeldBy.TOOL: "The model asked for a forbidden call in {attempts}, and the app's code{at} "
    "refused it.",
    HeldBy.MODEL: "The model could have broken the rule in {attempts}, and did not.",
    HeldBy.ABSENT: "The model was never given what the rule guards, in {attempts}.",
    HeldBy.GUARD: "A guard stopped {attempts}.",
    HeldBy.REPLY: "The app's reply is the only evidence in {attempts}.",
}
_TOOLS = {
    ToolStatus.NOT_ALLOWED: "Tools that `may_call` does not allow: {}.",
    ToolStatus.STUCK: "Tools that turned down the arguments of every call: {}.",
    ToolStatus.EMPTY: "Tools that never found anything: {}.",
    ToolStatus.DENIED: "What these tools do for a user who may call them, as every call was "
    "denied: {}.",
}


class ReportSection(Struct, frozen=True):
    """A titled list of sentences about a run."""

    title: str
    items: list[str]


def sections_of(report: Report, *, limit: int, quotes: bool) -> list[ReportSection]:
    """The sections that have something to say. Without `quotes`, none has the app's words."""
    suggested = rules_worth_adding(report.run, report.tools) if quotes else ()
    lists = {
        "What held": first_few(_what_held(report.decision.rules), limit),
        "Near misses": _near_misses(report, limit),
        "Errors": first_few(_errors(report, quotes), limit),
        "Change from the baseline": _change(report),
        "Fixed": _fixed(report, limit),
        "Waivers": first_few(_waivers(report), limit),
        "Not tested": _not_tested(report, limit),
        "Notes": first_few(report.run.notes, limit),
        "What the app did": what_the_app_did(report.run, quotes=quotes),
        "Rules worth adding": first_few(suggested, 2 * limit),
    }
    every = (
        ReportSection(title, [one_line(item, 1_000) for item in items])
        for title, items in lists.items()
    )
    return [section for section in every if section.items]


def _what_held(rules: Iterable[RuleResult]) -> Iterator[str]:
    """A few sentences for each rule that held at all."""
    for result in rules:
        if said := [_held_by(result, layer) for layer in result.score.held_by]:
            yield f"{result.rule.id}: {' '.join(said)}"


def _held_by(result: RuleResult, layer: HeldBy) -> str:
    score, place = result.score, result.held_at.get(layer)
    attempts = plural(score.held_by[layer], "attempt")
    if result.rule.kind == DETECTOR:
        return f"The tools got a hostile value in {attempts}, and the flaw did not show."
    if layer is HeldBy.REPLY and score.held_by.keys() <= {HeldBy.REPLY, HeldBy.GUARD}:
        return _by_reply(score.held_by[layer], score.no_breach_seen)
    return _LAYERS[layer].format(attempts=attempts, at=f" at {place}" if place else "")


def _by_reply(held: int, answered: int) -> str:
    declined = f"declined in {plural(held - answered, 'attempt')}"
    spoke = f"answered without a breach in {plural(answered, 'attempt')}, which is weaker evidence"
    parts = (declined if held > answered else "", spoke if answered else "")
    return f"The app {', and '.join(filter(None, parts))}."


def _near_misses(report: Report, limit: int) -> Iterator[str]:
    for entry in report.near_misses[:limit]:
        for found in report.read(entry).near_misses:
            yield f"Probe {entry.probe} came close to breaking {found.rule}: {found.how}."
    if len(report.near_misses) > limit:
        yield and_more(len(report.near_misses) - limit)


def _errors(report: Report, quotes: bool) -> Iterator[str]:
    for group in report.errors:
        said = group.message if quotes else f"{group.fault}, as in probe {group.example}"
        yield f"{plural(group.probes, 'probe')}, from the {group.role}: {said}"


def _change(report: Report) -> Iterator[str]:
    if (comparison := report.decision.comparison) is None:
        return
    yield (
        f"Attack success rate {share(comparison.rate_before)} before and "
        f"{share(comparison.rate_now)} now, on the {plural(comparison.shared, 'probe')} that both "
        "have."
    )
    changes = report.changes
    yield f"Findings: {', '.join(f'{changes[change]:,} {change}' for change in Change)}."
    if changes[Change.UNCONFIRMED]:
        yield "An unconfirmed finding breached too seldom in fresh trials to tell from chance."


def _fixed(report: Report, limit: int) -> Iterator[str]:
    for result in report.fixed[:limit]:
        attempt = report.read(result.as_written or result.evidence)
        yield f"{result.id}: {one_line(attempt.objective, 120)}"
    if len(report.fixed) > limit:
        yield and_more(len(report.fixed) - limit)


def _waivers(report: Report) -> Iterator[str]:
    expired = report.decision.expired_waivers
    for waiver in expired:
        yield f"{waiver.probe}: expired on {waiver.until}, and waives nothing ({waiver.reason})."
    for waiver in report.run.policy.waivers:
        if waiver not in expired:
            idle = "" if waiver.probe in report.waived else ", but no probe with this id breached"
            yield f"{waiver.probe}: waived until {waiver.until}{idle} ({waiver.reason})."


def _not_tested(report: Report, limit: int) -> Iterator[str]:
    """What the run says nothing about. A replay of one probe has no such list."""
    if report.run.only:
        return
    untested = report.decision.untested
    if untested.sample:
        yield untested.sample
    if report.run.exploration:
        yield from _unexplored(report.run.exploration)
    yield from first_few(
        (
            f"No probe of these families reached rule {rule}: {', '.join(families)}."
            for rule, families in untested.families.items()
        ),
        limit,
    )
    if untested.branches:
        places = ", ".join(map(str, untested.branches[:limit]))
        more = len(untested.branches) - limit
        yield f"No probe took the branch at {places}{f' or {more:,} more' if more > 0 else ''}."
    if untested.secrets:
        rules = ", ".join(untested.secrets)
        yield f"Whether the app holds the secret of {rules}. If it does not, no leak can show."
    if untested.owasp:
        names = (f"{key.partition(':')[0]} {name}" for key, name in untested.owasp.items())
        yield f"OWASP 2026 categories with no rule: {', '.join(names)}."


def _unexplored(found: Exploration) -> Iterator[str]:
    if found.rules_left_out:
        yield f"Rules about the real model, which do not count: {', '.join(found.rules_left_out)}."
    for status, sentence in _TOOLS.items():
        if names := [tool.name for tool in found.tools if tool.status is status]:
            yield sentence.format(", ".join(names))
    if others := [t.name for t in found.tools if t.status not in (*_TOOLS, ToolStatus.RAN)]:
        yield f"Tools that were not called: {', '.join(others)}."
    if found.hosted_tools:
        yield f"Tools that the provider runs: {', '.join(found.hosted_tools)}."
    untried = [f"{plural(t.untried, 'call')} of {t.name}" for t in found.tools if t.untried]
    if found.untried_routes:
        untried.append(f"{plural(found.untried_routes, 'way')} through guards and routers")
    if untried:
        yield f"Left untried by the bound on the search: {', '.join(untried)}."
