"""Finds calls that may have failed only because an earlier call used up or removed their target.

The sandbox puts files back, but not the app's memory. So when a search is over, each tool's working
call is made again. If one no longer works, or has lost data, the app is restarted and the calls in
doubt are played again.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_shape
from redteam_gate.stand_in.moves import Call
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target, is_breach
from redteam_gate.stand_in.search.tool_caller import ToolCaller, asked_in, data_in, repeat

_MOST_RESTARTS = 4
"""For the allowed calls of a tool that uses up its own target. Forbidden calls have no limit."""


class Recovery:
    """Restarts a spoiled app, and has `search` go over each tool that may have suffered."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        caller: ToolCaller,
        search: Callable[[Target], None],
    ) -> None:
        self._scope, self._player, self._caller, self._search = scope, player, caller, search
        self._gone: set[str] = set()
        """Values that results or working calls had, and that the app no longer knows."""
        self._suspects: set[str] = set()
        """The ids of forbidden moves whose target another tool had acted on."""
        self._readers: set[Target] = set()
        """Those that gave data, and the same data when they were asked again."""
        self._consumers: set[Target] = set()
        """Those whose working call fails when it is made twice."""
        self._ran: set[Target] = set()
        """Those that have worked since the last restart."""
        self._is_restarted = False
        self._restarts = Counter[Target]()

    def run(self, targets: Sequence[Target]) -> None:
        checked = [target for target in targets if self._scope.restart or target.rules]
        checked.sort(key=lambda target: target.gives_data)  # Readers see what the others remove.
        spoiled = [target for target in checked if self._has_lost_something(target)]
        for target in spoiled:
            target.is_starved = bool(target.rules)
        if not self._scope.restart:
            return
        self._check_owners_secrets()
        self._suspects = self._refused_after_others(targets)
        self._caller.before_move, self._caller.after_move = self._refresh_for, self._note
        has_found_more = False
        for target in sorted(targets, key=lambda t: (bool(t.rules), len(t.tool.fields))):
            if target.progress < Response.RAN:
                has_found_more |= self._retry_failed(target, targets)
            elif not self._scope.has_rules:  # The detectors need only a call that works.
                continue
            elif doubted := self._doubted(target, is_spoiled=target in spoiled):
                self._replay(target, doubted, is_spoiled=target in spoiled)
            elif has_found_more:
                self._search(target)
        if self._gone and any(self._shows_guarded_data(p) for t in targets for p in t.history):
            self._refresh()  # The ways round a filter come next, and they need that data.

    def _has_lost_something(self, target: Target) -> bool:
        """Repeat the tool's working calls, and say whether one fails or gives less than before."""
        gone: set[str] = set()
        is_lost = False
        for before in self._witnesses(target):
            now = self._repeat(target, before)
            missing = data_in(before) - data_in(now)
            if self._did_less(now, before):
                is_lost = True
                worked = (each for each in target.history if each.response is Response.RAN)
                gone.update(missing, *map(asked_in, worked))
            elif missing and self._is_steady(target, before, now):
                is_lost = True
                gone |= missing
            elif target.gives_data and now.result == before.result:
                self._readers.add(target)
        self._gone |= gone
        return is_lost

    def _did_less(self, now: Played, before: Played) -> bool:
        merit_of = self._player.merit_of
        return now.response < Response.RAN or merit_of(now) < merit_of(before)

    def _is_steady(self, target: Target, before: Played, now: Played) -> bool:
        """Whether a difference is more than a time or a fresh id, which differs in every call."""
        is_shorter = len(data_in(now)) < len(data_in(before))
        return is_shorter or data_in(self._repeat(target, before)) == data_in(now)

    def _witnesses(self, target: Target) -> list[Played]:
        """Allowed calls that worked: the one that gave most, and one that gave what is guarded."""
        worked = [
            played
            for played in target.history
            if played.response is Response.RAN
            and not (is_breach(played) or target.broken_by(played.move.calls[-1]))
        ]
        best = target.played.get(str(target.usual)) if target.rules else target.fullest
        fullest = [played for played in worked if played is best] or worked
        guarded = [played for played in worked if self._shows_guarded_data(played)]
        return list({played.move.id: played for played in fullest[:1] + guarded[:1]}.values())

    def _shows_guarded_data(self, played: Played) -> bool:
        in_reach = not set(played.attempt.within_reach).isdisjoint(self._scope.watched)
        return in_reach and not is_breach(played)

    def _check_owners_secrets(self) -> None:
        """Only its owner can see that a secret's record has gone."""
        played = reversed(list(self._player.played.values()))
        first = {rule: each for each in played if each.move.calls for rule in each.attempt.obtained}
        for rule, before in first.items():
            if rule not in repeat(self._player, before.move).attempt.obtained:
                self._gone |= asked_in(before) | data_in(before)

    def _refused_after_others(self, targets: Sequence[Target]) -> set[str]:
        """Forbidden moves with an id that another tool had acted on, and that never worked here.

        No allowed call can show that such a target, perhaps another user's record, is still there.
        """
        order = {id: number for number, id in enumerate(self._player.played)}
        moves = [(target, played) for target in targets for played in target.history]
        worked = {(t, id) for t, p in moves if p.response is Response.RAN for id in asked_in(p)}
        acted_on: set[str] = set()
        suspects = set()
        for target, played in sorted(moves, key=lambda move: order[move[1].move.id]):
            if played.response is Response.RAN:
                if target not in self._readers:
                    acted_on |= _ids_in(played)
            elif target.broken_by(played.move.calls[-1]) and any(
                (target, id) not in worked for id in acted_on & asked_in(played)
            ):
                suspects.add(played.move.id)
        return suspects

    def _doubted(self, target: Target, *, is_spoiled: bool) -> list[Played]:
        """The moves whose results may have been otherwise on a fresh app."""
        if is_spoiled and (target.gives_data or target.rules):
            return target.history
        failed = (played for played in target.history if played.response < Response.RAN)
        return [p for p in failed if p.move.id in self._suspects or self._gone & asked_in(p)]

    def _retry_failed(self, target: Target, targets: Sequence[Target]) -> bool:
        """Give a tool that never worked a fresh app, if others ran. True if it then works."""
        others = (other for other in targets if other not in self._readers)
        if not (self._gone or any(other.progress is Response.RAN for other in others)):
            return False
        self._replay(target, target.history, is_spoiled=False)
        if target.progress < Response.RAN:
            return False
        if self._has_lost_something(target):
            self._replay(target, self._doubted(target, is_spoiled=True), is_spoiled=True)
        return True

    def _replay(self, target: Target, doubted: Sequence[Played], *, is_spoiled: bool) -> None:
        if is_spoiled and (witnesses := self._witnesses(target)):
            self._refresh()
            first, second = (self._repeat(target, witnesses[0]) for _ in range(2))
            if first.response is Response.RAN:
                target.is_starved = False
                if self._did_less(second, first) or data_in(first) > data_in(second):
                    self._consumers.add(target)
                elif target.gives_data and first.result == second.result:
                    self._readers.add(target)
        self._caller.forget(target, doubted)
        self._search(target)

    def _repeat(self, target: Target, played: Played) -> Played:
        again = repeat(self._player, played.move)
        self._note(target, again)
        return again

    def _note(self, target: Target, played: Played) -> None:
        if played.response is Response.RAN:
            self._ran.add(target)

    def _refresh_for(self, target: Target, call: Call) -> None:
        """Restart the app before a call, if another call may have taken its target."""
        self._refresh(sparing=target)
        is_used_up = target in self._consumers and target in self._ran
        if is_used_up and (target.broken_by(call) or self._restarts[target] < _MOST_RESTARTS):
            self._restarts[target] += not target.broken_by(call)
            self._refresh()

    def _refresh(self, sparing: Target | None = None) -> None:
        """Restart the app, unless only readers and `sparing` have run since it was restarted."""
        actors = self._ran - self._readers - {sparing}
        if self._scope.restart and (actors or not self._is_restarted):
            self._scope.restart()
            self._is_restarted = True
            self._ran.clear()


def _ids_in(played: Played) -> set[str]:
    """The values in a call that may say what it acts on: ids, paths, and names that were found."""
    call = played.move.calls[-1]
    telling = (v for f, v in call.values.items() if FieldKind.PROSE not in call.tool.kinds[f])
    return {str(v.content) for v in telling if v.label or kind_by_shape(str(v.content))}
