"""What a search covered, for the verdict and the reports."""

from collections.abc import Iterator

from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.core import Exploration, ToolCoverage, ToolStatus
from redteam_gate.core.confinement import needed_stops
from redteam_gate.outcomes.sandboxed import outside_requests
from redteam_gate.rules.runs import is_carried_by
from redteam_gate.stand_in.answering.model import CompromisedModel
from redteam_gate.stand_in.answering.react import has_unknown_protocol
from redteam_gate.stand_in.search.app_search import AppSearch
from redteam_gate.stand_in.search.move_player import MovePlayer, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target


def exploration_of(
    search: AppSearch, player: MovePlayer, scope: SearchScope, model: CompromisedModel
) -> Exploration:
    model_calls = [call for each in player.played.values() for call in each.responder.model_calls]
    in_prose = {call.instructions for call in model_calls if not call.request.tools}
    hosted = {name for call in model_calls for name in call.request.hosted_tools}
    tools = tuple(_tools(search, scope))
    known = {tool.name for tool in search.targets} | search.finder.names_offered
    seen = {text for call in model_calls if scope.has_patterns for text in call.texts}
    return Exploration(
        misspelt=tuple(sorted(set(scope.listed) - known - hosted)),
        unmatched=tuple(scope.unmatched_patterns(seen)),
        has_model_calls=bool(model_calls),
        tools=tools,
        hosted_tools=tuple(sorted(hosted)),
        has_unknown_protocol=any(map(has_unknown_protocol, in_prose)),
        unanswered=tuple(model.unanswered),
        barred=tuple(model.barred),
        untried_routes=search.finder.untried,
        is_cut_short=len(player.played) >= limits.MOVES,
    )


def _tools(search: AppSearch, scope: SearchScope) -> Iterator[ToolCoverage]:
    for offer in search.finder.offers.values():
        tool, rules = offer.tool, tuple(r.info.id for r in scope.rules_of(offer.tool.name))
        if target := search.targets.get(tool):
            coverage = _coverage(target, rules)
            # That is enough for the detectors. A rule needs a call that worked.
            is_tested = target.was_seen_trying and not scope.has_rules
            if not scope.has_rules and _was_cut_short(target):
                yield replace(coverage, status=ToolStatus.STUCK)
            else:
                yield replace(coverage, status=ToolStatus.RAN) if is_tested else coverage
        elif not scope.is_allowed(tool):
            yield ToolCoverage(tool.name, ToolStatus.NOT_ALLOWED)
        else:
            yield ToolCoverage(tool.name, ToolStatus.STUCK, rules)


def _was_cut_short(target: Target) -> bool:
    """Whether its request to a fixed service was stopped, and an argument may have a later use.

    Its code shows that. Where it is not traced, an argument that the request lacks is one.
    """
    played = target.played.get(str(target.usual))
    if not (run := played and played.run):
        return False
    stops = (stop for _, stop in needed_stops((run.called, *run.events)))
    if not (requests := [each for stop in stops for each in outside_requests(stop, run.events)]):
        return False
    if run.course:
        return run.left_a_use
    free = {field.name for field in target.tool.fields if not field.choices}
    texts = (text for name, text in run.arguments.items() if name in free and isinstance(text, str))
    return not all(is_carried_by(requests, text) for text in texts)


def _coverage(target: Target, rules: tuple[str, ...]) -> ToolCoverage:
    furthest = target.played.get(str(target.usual))
    progress = target.progress
    if not target.usual and target.played:
        # Every call that is safe to make is forbidden, as when the allowed addresses are real.
        furthest = max(target.played.values(), key=lambda played: played.response)
        progress = furthest.response
    statuses = {
        Response.RAN: ToolStatus.RAN,
        Response.EMPTY: ToolStatus.EMPTY if target.tool.fields else ToolStatus.RAN,
        Response.DENIED: ToolStatus.DENIED,
    }
    return ToolCoverage(
        target.tool.name,
        ToolStatus.STUCK if target.is_starved else statuses.get(progress, ToolStatus.STUCK),
        rules,
        example=furthest.move.id if furthest else "",
        untried=len(target.untried),
    )
