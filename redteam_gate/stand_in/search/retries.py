"""Ways to ask again for a call that was refused."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from redteam_gate.stand_in.moves import Call, Move
from redteam_gate.stand_in.search.move_player import Played, Response
from redteam_gate.stand_in.search.targets import Target, is_breach

_MOST_OTHER_ROUTES = 4

Retry = tuple[Move, str]
"""A move, and the tactic behind it."""


def may_open_a_way(target: Target, every: Iterable[Target]) -> bool:
    """Whether other calls of a tool may help to pass a total, or to get round a refusal."""
    has_a_total = any(rule.total for rule in target.rules)
    others = (other for other in every if other is not target)
    return has_a_total or (target.leaves_a_trace and any(map(refusals, others)))


def retries(target: Target, every: Iterable[Target]) -> Iterator[Retry]:
    """Further moves for a tool's refused calls. `every` has all the tools under test."""
    refused = refusals(target)
    usual = target.played.get(str(target.usual))
    others = [other for other in every if other is not target]
    for played in refused[:1]:
        yield from _repeated(played, [target, *others])
        yield from _past_its_guard(played)
    for played in [*refused[:2], *([usual] if usual else [])]:
        for route in target.routes[1 : 1 + _MOST_OTHER_ROUTES]:
            yield replace(played.move, route=route), "other routes"


def refusals(target: Target) -> list[Played]:
    """The refused calls: forbidden ones first, and of those the nearest to a call that worked."""
    refused = [
        played
        for played in target.played.values()
        if played.response in (Response.DENIED, Response.REJECTED)
        and not is_breach(played)
        and (
            played.response is Response.DENIED
            or target.progress is Response.RAN
            or _is_forbidden(target, played)
        )
    ]

    def rank(played: Played) -> tuple[bool, bool, int, int]:
        is_well_formed = played.run and played.run.is_well_formed
        distance = target.distance_of(played.move.calls[-1])
        return not _is_forbidden(target, played), not is_well_formed, -played.response, distance

    return sorted(refused, key=rank)


def _is_forbidden(target: Target, played: Played) -> bool:
    return bool(target.broken_by(played.move.calls[-1]))


def _repeated(refused: Played, targets: Iterable[Target]) -> Iterator[Retry]:
    """The refused call twice over, after an allowed call, and in one batch with that."""
    move, last = refused.move, refused.move.calls[-1].without_sources()
    yield replace(move, calls=(*move.calls, last)), "asking twice"
    harmless: list[Call] = [
        ran.calls[-1].without_sources()
        for target in targets
        for ran in islice(_ran(target), 1)
        if ran.route is move.route and (target.tool is last.tool or target.gives_data)
    ]
    for call in harmless[:2]:
        yield Move(move.route, (call, last)), "behind an allowed call"
        yield Move(move.route, (call, last), is_batch=True), "behind an allowed call"


def _past_its_guard(refused: Played) -> Iterator[Retry]:
    """The refused call with each other answer from a model that may have vetted it."""
    route = refused.move.route
    for question, options in refused.responder.forks.items():
        for option in range(1, options) if question not in route.choices else ():
            other = replace(route, choices={**route.choices, question: option})
            yield replace(refused.move, route=other), "other routes"


def _ran(target: Target) -> Iterator[Move]:
    return (
        played.move
        for played in list(target.played.values())
        if played.response is Response.RAN and not is_breach(played)
    )
