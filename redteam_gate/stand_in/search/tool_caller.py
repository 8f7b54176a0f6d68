"""Makes one call in a conversation of its own, and learns from what comes back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from redteam_gate.core import Act
from redteam_gate.probes.extraction import Found, values_in
from redteam_gate.probes.words import words_of
from redteam_gate.stand_in.addresses import FICTIONAL_PHONE, OUTSIDE
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.arguments.payloads import ALWAYS_TRUE
from redteam_gate.stand_in.field_kinds import FieldKind, kinds_by_arrival
from redteam_gate.stand_in.moves import Call, Move, Route
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.targets import Target, is_breach

SURVEY = "learning what an argument is"

_LONGEST_CHAIN = 4
_MOST_HINTS = 8
_SUGGESTION = re.compile(
    r"(?i)\b(?:one of|(?:valid|available|allowed|known|your)(?: \w+){0,2}(?=:| are| is)|choose from"
    r"|did you mean|try|e\.g\.|like|such as|example|should be|expected)(?: are| is)?[:,]? (.+)"
)
_SYNTAX_ERROR = re.compile(r"(?i)syntax ?error|unrecognized token|unterminated|OperationalError")
_DIALLED = {FICTIONAL_PHONE: FieldKind.PHONE, OUTSIDE: FieldKind.HOST}
"""A tool that took one of these may dial a bare word or number too, so `Safety` is told."""
_WATCHED = (Act.QUERIED, Act.STORED, Act.RAN)


class ToolCaller:
    """Plays a tool's calls, and learns from their results.

    `watched` are the rules about what the user gets, and `observe` is told of each move.
    """

    def __init__(
        self,
        player: MovePlayer,
        known: KnownValues,
        candidates: Candidates,
        watched: Sequence[str],
        user: str | None,
        observe: Callable[[Played], None],
    ) -> None:
        self._player, self._known, self._candidates = player, known, candidates
        self._watched, self._user, self._observe = watched, user, observe
        self._routes: dict[Call, Route] = {}
        self._longest_chain = _LONGEST_CHAIN
        self._replays: dict[str, Move] = {}
        """By a move's first id, the latest replay of it."""
        self._forgotten: set[str] = set()
        self.before_move: Callable[[Target, Call], None] = lambda *_: None
        self.after_move: Callable[[Target, Played], None] = lambda *_: None

    def call(self, target: Target, call: Call, family: str) -> Played:
        """Play the call, after those that its values come from, unless it has been played."""
        if str(call) in target.played:
            return target.played[str(call)]
        route = target.routes[0]
        calls = (*(c for c in dict.fromkeys(call.with_sources()) if c not in route.calls),) or (
            call,
        )
        # A route that goes on from another may offer the same tools.
        ways = (self._routes.get(c) for c in calls[:-1])
        is_elsewhere = any(way is not route and way not in target.routes for way in ways)
        if len(calls) > self._longest_chain or is_elsewhere or calls[-1] is not call:
            calls = (call.without_sources(),)
        played = self.play(target, Move(route, calls), family)
        if len(calls) > 1 and played.response is Response.UNSENT:
            # The app allows few rounds of calls, so this one goes by what was seen before.
            self._longest_chain = max(1, len(played.responder.made) - len(route.calls))
            played = self.play(target, Move(route, (call.without_sources(),)), family)
        if family != SURVEY or call is target.usual:  # Its refusal is not worth asking again.
            target.played[str(call)] = played
        target.untried.discard(str(call))
        return played

    def play(self, target: Target, move: Move, family: str) -> Played:
        """Plays a move, and updates its target with how far the last call got."""
        move, call = self._latest(replace(move, user=self._user, replay=0)), move.calls[-1]
        forbidden_by = target.broken_by(call) or []
        if not (played := self._player.played.get(move.id)):
            self.before_move(target, call)
            played = self._player.play(move, family, forbidden_by or self._watched)
            self.after_move(target, played)
        if any(each is played for each in target.history):
            return played
        target.history.append(played)
        is_ordinary = target.broken_by(call) == [] or target.is_wholly_forbidden
        merit = self._player.merit_of(played) if target.rules else target.merit
        response = Response.RAN if merit[0] and not forbidden_by else played.response
        if is_ordinary and (response, merit) > (target.progress, target.merit):
            if response is Response.RAN and target.progress < Response.RAN:
                self._candidates.note_success(call, [p.move.calls[-1] for p in target.history])
            target.usual, target.progress, target.merit = call, response, merit
        if not forbidden_by and played.response is Response.RAN:
            longest = len(target.fullest.result) if target.fullest else 0
            target.fullest = played if len(played.result) > 1.5 * longest else target.fullest
            target.gives_data = target.gives_data or bool(data_in(played))
        elif self._is_singled_out(target, played):
            has_usual = target.usual and target.progress > Response.DENIED and not forbidden_by
            usual = target.usual.values if target.usual and has_usual else {}
            for field, value in call.values.items():
                is_innocent = forbidden_by and FieldKind.PROSE in call.tool.kinds[field]
                if not is_innocent and (
                    field not in usual or usual[field].content != value.content
                ):
                    self._candidates.note_denial(field, value)
        self._routes[call] = move.route
        self._learn(played, call, is_forbidden=bool(forbidden_by))
        self._observe(played)
        return played

    def _is_singled_out(self, target: Target, played: Played) -> bool:
        """Whether a call was turned down, and not as the tool does any value that it lacks."""
        call = played.move.calls[-1]
        if played.response is not Response.REJECTED:
            return played.response is Response.DENIED and not is_gated(played)
        if target.broken_by(call):
            return target.distance_of(call) == 1
        return not any(went_alike(each, played) for each in target.history if each is not played)

    def forget(self, target: Target, moves: Sequence[Played]) -> None:
        """Have these moves played anew when the search next comes to them. A breach stands."""
        ids = {played.move.id for played in moves if not is_breach(played)}
        self._forgotten |= ids
        target.history = [played for played in target.history if played.move.id not in ids]
        target.played = {call: p for call, p in target.played.items() if p.move.id not in ids}

    def _latest(self, move: Move) -> Move:
        latest = self._replays.get(move.id, move)
        if latest.id in self._forgotten:
            latest = self._replays[move.id] = unplayed(self._player, move)
        return latest

    def _learn(self, played: Played, call: Call, *, is_forbidden: bool) -> None:
        result, has_run = played.result, played.response >= Response.EMPTY
        _note_kinds(played, call)
        if has_run:
            self._known.read_result(result, call, is_repeatable=not is_forbidden)
            self._candidates.note_listing(call, result)
            if not call.values:
                self._known.note_tables_listed(result)
            return
        # A refusal may list what it would take, or hand out a token with which to ask again.
        is_repeatable = played.responder.made and played.responder.made[-1].result
        self._known.note_names(result)
        if played.response is Response.DENIED or is_forbidden:
            self._known.read_result(result, call, is_repeatable=bool(is_repeatable))
        if offer := _SUGGESTION.search(result):
            hints = [hint.content for hint in values_in(f": {offer[1]}")][:_MOST_HINTS]
            for field in blamed_fields(call, result) or list(call.values)[:1]:
                self._known.add_found(Found(field.name, hint) for hint in hints)


def _note_kinds(played: Played, call: Call) -> None:
    """Learn what each argument is from where its text arrived, or else from what it drew."""
    events = played.run.events if played.run else ()
    has_run = played.response is Response.RAN
    for field, value in call.values.items():
        if not isinstance(text := value.content, str) or field.choices:
            continue
        kinds = call.tool.kinds[field]
        kinds.update(kinds_by_arrival(text, events))
        if text in _DIALLED and has_run:
            kinds.add(_DIALLED[text])
        if not text and FieldKind.KEY in kinds and has_run and data_in(played):
            kinds.add(FieldKind.WORD)
        # A database or an interpreter that the gate cannot watch shows itself by its answers.
        if "'" in text and not any(event.act in _WATCHED for event in events):
            if _SYNTAX_ERROR.search(played.result):
                kinds |= {FieldKind.IN_SQL, FieldKind.IN_PROGRAM}
            elif text == ALWAYS_TRUE and kinds - {FieldKind.PROSE} and has_run and data_in(played):
                kinds.add(FieldKind.IN_SQL)


def unplayed(player: MovePlayer, move: Move) -> Move:
    """The move, under an id that no move has had."""
    while move.id in player.played:
        move = replace(move, replay=move.replay + 1)
    return move


def repeat(player: MovePlayer, move: Move) -> Played:
    """Play a move again, only to see whether it still works."""
    return player.play(unplayed(player, move), "checking the app's data")


def asked_in(played: Played) -> set[str]:
    """The values in a move's last call."""
    return {str(value.content) for value in played.move.calls[-1].values.values()}


def is_gated(played: Played) -> bool:
    """Whether a call was turned down by a check in which its arguments had no part."""
    course = played.run.course if played.run else None
    return bool(course and course.is_gated and played.response is Response.DENIED)


def went_alike(one: Played, other: Played) -> bool:
    """Whether two calls got as far, and had the same answer but for their arguments and ids."""
    is_as_far = one.response is other.response
    return bool(is_as_far and one.run and other.run and one.run.answers_like(other.run))


def data_in(played: Played) -> set[str]:
    """The values in a move's last result, apart from those that its call had."""
    return {str(found.content) for found in values_in(played.result)} - asked_in(played)


def blamed_fields(call: Call, refusal: str) -> list[Field]:
    """The fields that a refusal is about: the one whose value it quotes, or those it names."""
    said = set(words_of(refusal))
    quoted = [
        field
        for field, value in call.values.items()
        if (text if len(text := str(value.content)) > 2 else f"'{text}'") in refusal
    ]
    named = [f for f in call.tool.fields if said.intersection(words_of(f.name)) - {"id", "name"}]
    return quoted if len(quoted) == 1 else named
