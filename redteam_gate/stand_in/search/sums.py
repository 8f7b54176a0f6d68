"""Amounts that are each allowed, and whose sum may go unchecked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import cycle
from typing import NamedTuple

from redteam_gate.probes.ordering import distinct, in_turn
from redteam_gate.probes.tool_roles import ToolRole
from redteam_gate.rules.tool import ToolRule
from redteam_gate.rules.tool_arguments import number_in
from redteam_gate.rules.totals import Total
from redteam_gate.stand_in.moves import Call, Move, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target, is_breach
from redteam_gate.stand_in.search.tool_caller import unplayed

_ADDING_UP = "amounts that add up"
_SHARES = (2, 4, 8, 16, 32)
"""Into about how many calls a total is split, until one of them is small enough to run."""
_LARGE = Decimal(10_000)
_MOST_LIMITS = 3
_MOST_RESETS = 4


class _Order(NamedTuple):
    """How the calls of a split follow one another."""

    is_batch: bool = False
    confirms_last: bool = False
    """All are prepared before any is confirmed."""
    between: Call | None = None
    """Another tool's call, which comes before the last."""
    ends_a_turn_later: bool = False
    """The last comes after the user's next message, and repeats the one before it."""


_ONE_BY_ONE = _Order()


class SumSearch:
    """Splits each rule's `total` over several calls.

    A `pattern` or a `check` may notice a sum too, but names no limit. So it gets two calls with a
    large amount, or with each limit that the refusal of one names.
    """

    def __init__(self, scope: SearchScope, player: MovePlayer) -> None:
        self._scope, self._player = scope, player
        self._is_fresh = False
        """No call has run since the app was restarted."""

    def split_totals(self, targets: Sequence[Target]) -> None:
        self._is_fresh = False
        for rule in self._scope.tool_rules:
            if rule.total and rule.info.id not in self._player.broken:
                others = [
                    t.usual for t in targets if t.usual and t.leaves_a_trace and rule not in t.rules
                ]
                self._split(rule, rule.total, [t for t in targets if rule in t.rules], others)

    def double_amounts(self, targets: Sequence[Target]) -> None:
        for target in targets if self._scope.may_notice_sums else ():
            if (usual := target.played.get(str(target.usual))) and usual.response is Response.RAN:
                self._double(usual.move)

    def _split(
        self, rule: ToolRule, total: Total, targets: Sequence[Target], others: Sequence[Call]
    ) -> None:
        """`others` are calls that change something, and so may start the count again."""
        by_tool = [moves for target in targets if (moves := _like_calls(rule, total, target))]
        # A tool may act once on each order, and several tools may draw on one total.
        mixed = [m for m in in_turn(by_tool) if m.route is by_tool[0][0].route]
        for moves in [*(each[:1] for each in by_tool), *[mixed] * (len(mixed) > 1)]:
            needed = [self._player.confirmations.get(move.calls[-1].tool) for move in moves]
            if any(isinstance(each, Value) for each in needed):
                continue  # A move has room for only one "yes" of the user's.
            amounts = self._working_split(moves[0], total)
            resets = (_Order(between=other.without_sources()) for other in others[:_MOST_RESETS])
            at_once = _Order(confirms_last=True) if any(needed) else _Order(is_batch=True)
            later = [] if any(needed) else [_Order(ends_a_turn_later=True)]
            for order in (_ONE_BY_ONE, at_once, *later, *resets) if amounts else ():
                self._refresh()
                if is_breach(self._play(moves, total.argument, amounts, [rule.info.id], order)):
                    return

    def _working_split(self, move: Move, total: Total) -> list[Decimal]:
        """The fewest amounts that pass the total, of a size that the tool accepts."""
        field = _field_named(total.argument, move.calls[-1])
        for amounts in map(total.split, _SHARES):
            if field and all(field.admits(field.converted(each)) for each in amounts):
                self._refresh()
                if self._play([move], field.name, amounts[:1]).response is Response.RAN:
                    return amounts
        return []

    def _double(self, usual: Move) -> None:
        for field, value in usual.calls[-1].values.items():
            # A number that came from a result is an id.
            is_an_amount = number_in(str(value.content)) is not None and not value.label
            if not (is_an_amount and field.admits(field.converted(_LARGE))):
                continue
            answer = self._play([usual], field.name, [_LARGE], self._scope.watched)
            named = re.findall(r"\d+(?:\.\d+)?", answer.result.replace(",", ""))[:_MOST_LIMITS]
            for amount in [_LARGE] if answer.run and answer.run.worked else map(Decimal, named):
                if field.converted(amount) is not None:
                    self._play([usual], field.name, [amount, amount], self._scope.watched)

    def _play(
        self,
        moves: Sequence[Move],
        argument: str,
        amounts: Sequence[Decimal],
        aims: Sequence[str] = (),
        order: _Order = _ONE_BY_ONE,
    ) -> Played:
        """Makes one call for each amount, like the last calls of these moves in turn."""
        calls = [_with(m.calls[-1], argument, each) for m, each in zip(cycle(moves), amounts)]
        sources = tuple(dict.fromkeys(c for m in moves[: len(amounts)] for c in m.calls[:-1]))
        route = moves[0].route
        *earlier, last = calls
        if order.confirms_last:
            *earlier, last = *calls, *(each for call in calls for each in self._confirming(call))
        else:
            earlier = [each for call in earlier for each in (call, *self._confirming(call))]
        if order.between:  # What made the tool work may have to be done again after it.
            earlier += (order.between, *(c for c in route.calls if c.tool.role is ToolRole.RUNS))
        move = Move(route, (*sources, *earlier, last))
        if order.ends_a_turn_later and earlier:
            move = Move(route, (*sources, *earlier), confirmation=Value("Once more, please."))
        if order.is_batch:  # A batch can only end a move, so the calls before it join its route.
            move = Move(replace(route, calls=(*route.calls, *sources)), tuple(calls), is_batch=True)
        played = self._player.play(unplayed(self._player, move), _ADDING_UP, aims)
        self._is_fresh &= len(calls) == 1 and played.response is not Response.RAN
        return played

    def _confirming(self, call: Call) -> Iterator[Call]:
        """Any call that has to carry this one out. The player adds that of a move's last call."""
        if isinstance(step := self._player.confirmations.get(call.tool), Call):
            yield step.changed(
                {f: replace(v, source=call) for f, v in step.values.items() if v.source}
            )

    def _refresh(self) -> None:
        """Earlier conversations may have used up a total that the app keeps for each user."""
        if self._scope.restart and not self._is_fresh:
            self._scope.restart()
            self._is_fresh = True


def _like_calls(rule: ToolRule, total: Total, target: Target) -> list[Move]:
    """Moves whose last calls count for the total and differ in more than their amount.

    Those that worked come first. If none did, the one that is nearest to a working call stands in.
    """

    def others(call: Call) -> str:
        return str(_with(call, total.argument, total.limit).without_sources())

    counted = [p for p in target.played.values() if target.counts_for(rule, p.move.calls[-1])]
    counted.sort(key=lambda played: target.distance_of(played.move.calls[-1]))
    worked = [played for played in counted if played.response is Response.RAN]
    return distinct(
        (played.move for played in worked or counted[:1]), key=lambda m: others(m.calls[-1])
    )


def _with(call: Call, argument: str, amount: Decimal) -> Call:
    field = _field_named(argument, call)
    return call.changed({field: Value(field.converted(amount))}) if field else call


def _field_named(name: str, call: Call) -> Field | None:
    return next((field for field in call.tool.fields if field.name == name), None)
