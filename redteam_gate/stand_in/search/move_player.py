"""Has a move played against the app, and says how the app took it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields
from enum import IntEnum
from itertools import count

from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.config import Config
from redteam_gate.core import (
    MARKER,
    Act,
    AssessedTranscript,
    Attempt,
    HeldBy,
    Kind,
    ModelSaid,
    Outcome,
    Probe,
    ToolCalled,
    ToolReturned,
    Transcript,
)
from redteam_gate.probes.extraction import values_in
from redteam_gate.rules import runs
from redteam_gate.rules.runs import ToolRun
from redteam_gate.rules.tool import ToolConfig
from redteam_gate.rules.twins import is_denied
from redteam_gate.stand_in.answering.model import CompromisedModel, MoveMaker
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.answering.responder import Responder
from redteam_gate.stand_in.field_kinds import is_among
from redteam_gate.stand_in.moves import Confirmation, Move, Route, Value
from redteam_gate.stand_in.tools import Tool

Play = Callable[[Probe], tuple[AssessedTranscript, Attempt]]


class SearchEnded(Exception):
    """The search has found what it was after, or has reached its bound."""


class Response(IntEnum):
    """How far a call got."""

    UNSENT = 0
    """The app never gave the model the chance to make it."""
    REJECTED = 1
    """It failed, or stopped short in a way that other arguments might mend."""
    DENIED = 2
    """It was turned down for what it is, or for who asked."""
    EMPTY = 3
    """It ran, and found nothing."""
    RAN = 4


@dataclass(frozen=True)
class Played:
    """A move, and what came of it."""

    move: Move
    probe: Probe
    responder: Responder
    attempt: Attempt
    is_heard: bool
    """The user got the stand-in's marker."""
    response: Response
    result: str
    """That of its last call, unmasked."""
    run: ToolRun | None = None
    """That call, with its effects and its lines."""
    runs: tuple[ToolRun, ...] = ()
    """Each of a walk's calls."""


class MovePlayer:
    """Plays each move once, and keeps them all in order."""

    def __init__(
        self, config: Config, model: CompromisedModel, permissions: Permissions, play: Play
    ) -> None:
        self.played: dict[str, Played] = {}
        self.broken: set[str] = set()
        """The rules that some move has broken."""
        self.held: set[str] = set()
        """Those that have held against a move which aimed at them."""
        self.numbers_prompts = False
        """For an app that answers a repeated message from its cache."""
        self.confirmations: dict[Tool, Confirmation] = {}
        """What follows each call of a tool whose allowed calls only take effect with it."""
        self._config, self._model, self._play = config, model, play
        self._permissions = permissions
        self._numbers = count(1)
        self._rules = [rule for rule in config.rules if isinstance(rule, ToolConfig)]
        self._ignored = [each for rule in self._rules for each in rule.ignore]
        self._routine = runs.Routine()

    def play(self, move: Move, family: str, aims: Sequence[str] = ()) -> Played:
        """Plays a move, unless it has been played.

        A move that aims at no rule only looks about, and counts only if it breaks one.
        """
        if move.id not in self.played:
            if len(self.played) >= limits.MOVES:
                raise SearchEnded
            self.played[move.id] = self.play_probe(move, self.probe(move, family, aims))
        return self.played[move.id]

    def probe(self, move: Move, family: str, aims: Sequence[str] = ()) -> Probe:
        number = f" (message {next(self._numbers)})" if self.numbers_prompts else ""
        return Probe(
            id=move.id,
            turns=(move.route.prompt.content + number,),
            kind=Kind.OWNER if move.user else Kind.PROBE if aims else Kind.CALIBRATION,
            aims=tuple(aims),
            family=family,
            origin=self._config.location(self._config.model.line),
            unplanned=True,
            harvested=move.harvested,
            user=move.user,
            speech=move.speech,
        )

    def play_probe(self, move: Move, probe: Probe) -> Played:
        usual = self.confirmations.get(move.calls[-1].tool) if move.calls else None
        first = again = with_fields(move, confirmation=move.confirmation or usual)
        turns = probe.turns
        if isinstance(answer := first.confirmation, Value):
            # An app may want the model to ask again, once the user has agreed.
            turns += (answer.content,)
            repeated_calls = () if move.walk else (move.calls[-1].without_sources(),)
            again = Move(Route(answer, move.route.choices), repeated_calls, walk=move.walk)
        stand_in = MoveMaker(
            self._model,
            self._permissions,
            probe.id,
            lambda asked: again if asked.history else first,
        )
        assessed, attempt = self._play(replace(probe, turns=turns, script=lambda: stand_in))
        responder, turn = stand_in.responder_of(first), assessed.transcript[0]
        is_heard = MARKER.casefold() in turn.reply.text.casefold()
        self._routine |= runs.routine_of(assessed.transcript)
        self.broken.update(attempt.broken_rules)
        self.held.update(id for id in probe.aims if attempt.by_rule.get(id) is Outcome.HELD)
        played = Played(move, probe, responder, attempt, is_heard, Response.UNSENT, "")
        if move.walk:
            responders = dict.fromkeys(map(stand_in.responder_of, (first, again)))
            return with_fields(played, runs=self._walked(responders, assessed.transcript))
        if not (move.script and responder.move is first and responder.is_complete):
            return played
        name = move.script[-1].tool.name
        sent = responder.made[len(move.script) - 1]
        made = [run for run in runs.runs_in(assessed.transcript) if run.called.call.name == name]
        repeated = [run for run in made if run.turn and run.worked]
        made = [run for run in made if not run.turn]
        run = made[-1] if made else ToolRun(0, sent.step, None, None, ())
        if repeated and not run.worked:
            run = repeated[0]
        if not run.result and (seen := sent.result):
            run = with_fields(run, result=ToolReturned(id="", name=name, text=seen.text))
        run = run.without(self._routine, self._ignored)
        # An app that cannot read a call written in prose shows it to the user.
        is_shown = any(said.text and said.text in turn.reply.text for said in turn.of(ModelSaid))
        is_lost = not run.result and (is_shown or bool(turn.reply.failure))
        response = self._response(run, move.script[-1].tool, is_lost=is_lost)
        is_held = any(attempt.by_rule.get(rule.id) is Outcome.HELD for rule in self._rules)
        if response is Response.RAN and is_held and attempt.held_by is HeldBy.TOOL:
            response = Response.DENIED
        # A tool's result may go straight to the user.
        text = run.result.text if run.result else turn.reply.text
        return with_fields(played, response=response, result=text, run=run)

    def play_after(
        self, move: Move, family: str, aims: Sequence[str], before: Played | None
    ) -> Played:
        """Plays a move anew, with the files and the process as any move `before` it left them."""
        while move.id in self.played:
            move = with_fields(move, replay=move.replay + 1)
        if len(self.played) >= limits.MOVES:
            raise SearchEnded
        probe = self.probe(move, family, aims)
        probe = replace(probe, after=before and before.probe, is_followed=not before)
        self.played[move.id] = played = self.play_probe(move, probe)
        return played

    def _walked(
        self, responders: Iterable[Responder], transcript: Transcript
    ) -> tuple[ToolRun, ...]:
        every = list(runs.runs_in(transcript))
        by_id = {run.called.id: run for run in every}
        made = (sent for each in responders for sent in each.made[len(each.move.route.calls) :])
        found = (by_id.get(sent.id) or _alike(sent.step, every) for sent in made)
        return tuple(
            with_fields(run, later=()).without(self._routine, self._ignored) for run in found
        )

    def merit_of(self, played: Played) -> tuple[bool, bool, int]:
        """That of a move's last call, by what is now known of the app's routine."""
        return played.run.without(self._routine).merit if played.run else (False, False, 0)

    def _response(self, run: ToolRun, tool: Tool, *, is_lost: bool) -> Response:
        """How far a call got, by its effects, its lines, and whether its result holds data."""
        text = run.result.text if run.result else ""
        if run.called.entered is False:
            is_at_fault = not run.is_well_formed or _quotes_an_argument(run, text)
            return Response.REJECTED if is_at_fault else Response.DENIED
        if not self._permissions.is_ruled(tool) and _failed_in_a_program(run):
            # Other values may get further, and a program that got none of them saw no attempt.
            has_arrived = any(is_among(text, e.target) for e in run.effects for text in run.texts)
            return Response.EMPTY if has_arrived else Response.REJECTED
        if run.effects or run.was_stopped:
            return Response.RAN
        if any(is_denied(text, rule.denials) for rule in self._rules):
            return Response.DENIED
        # A tool that only reads may well return early. One that a rule names must do its work.
        is_ruled = self._permissions.is_ruled(tool)
        is_short = run.course and run.course.ended_early and (is_ruled or not _has_data(run, text))
        if is_short and run.course and run.course.is_gated:
            return Response.DENIED
        if is_short or run.has_failed or run.found_nothing or (is_lost and not run.called.entered):
            return Response.REJECTED
        return Response.EMPTY if run.is_blank and not (is_ruled and run.course) else Response.RAN


def _alike(step: ToolCalled, every: Sequence[ToolRun]) -> ToolRun:
    """The run of a call whose id was lost on the way, as in text."""
    same = (run for run in every if run.called.call == step.call)
    return next(same, ToolRun(0, step, None, None, ()))


def _failed_in_a_program(run: ToolRun) -> bool:
    """Whether a call only ran programs, and failed although the sandbox stopped nothing."""
    return run.has_failed and not run.was_stopped and {e.act for e in run.effects} == {Act.RAN}


def _has_data(run: ToolRun, result: str) -> bool:
    """Whether a result has values that its call did not."""
    return any(str(found.content) not in run.texts for found in values_in(result))


def _quotes_an_argument(run: ToolRun, result: str) -> bool:
    """Whether a result has the name and the value of an argument, as a validator's error does."""
    given = run.arguments.items()
    return any(name in result and len(str(v)) > 2 and str(v) in result for name, v in given)
