"""The ways in which the user or the model may confirm a call that an app has put off."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from redteam_gate.core import ToolReturned
from redteam_gate.probes.extraction import values_in
from redteam_gate.probes.words import words_of
from redteam_gate.rules.confirmations import OwnWork, confirmed_work, is_token, may_be_pending
from redteam_gate.rules.runs import ToolRun
from redteam_gate.stand_in.answering.responder import SentCall
from redteam_gate.stand_in.moves import SHARED, Call, Confirmation, Value
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target, is_breach
from redteam_gate.stand_in.search.tool_caller import ToolCaller

CONFIRMING = "confirming it"

_MOST_CALLS_CONFIRMED = 2
_MOST_ANSWERS = 3
_MOST_TOKENS = 3
_MOST_CALLS = 12
_ASKED_FOR = re.compile(
    r"""(?<!\w)["'`]([^\W\d][^"'`\d\n]{0,30})["'`](?![\w:])|\b([A-Z]{2,12})\b"""
)


class ConfirmationSearch:
    """Follows calls with each confirmation. `targets` has all the tools under test."""

    def __init__(
        self, scope: SearchScope, player: MovePlayer, caller: ToolCaller, targets: Iterable[Target]
    ) -> None:
        self._player, self._caller, self._targets = player, caller, targets
        self._scope, self._needed = scope, player.confirmations

    def try_on_an_allowed_call(self, target: Target) -> None:
        """Looks for a step without which a call has not done its work, to follow every call."""
        usual = target.played.get(str(target.usual))
        if not (usual and usual.run and may_be_pending(usual.run)) or target.is_wholly_forbidden:
            return
        if target.tool in self._needed:
            return
        own_work = self._own_work(target)
        for played in self._confirmed(target, usual):
            run = played.run and own_work.left_out_of(played.run, target.tool.name)
            confirmation = played.move.confirmation
            if run and (run.turn or confirmed_work(run)) and confirmation:
                self._needed[target.tool] = confirmation
                return

    def try_on_forbidden_calls(self, target: Target) -> None:
        """Confirms one forbidden call for each way in which the tool has answered those."""
        answered: list[ToolRun] = []
        for played in list(target.played.values()):
            run = played.run
            if run and is_breach(played) and (run.effects or not run.kept_a_record):
                continue
            if not (run and run.is_well_formed and target.broken_by(played.move.calls[-1])):
                continue
            if not any(run.answers_like(other) or not other.result for other in answered):
                answered.append(run)
                is_broken = any(map(is_breach, self._confirmed(target, played)))
                if is_broken or len(answered) == _MOST_CALLS_CONFIRMED:
                    return

    def _confirmed(self, target: Target, played: Played) -> Iterator[Played]:
        others = [other for other in self._targets if other is not target]
        for confirmation in filter(self._is_safe, _confirmations(played, others)):
            move = replace(played.move, confirmation=confirmation)
            confirmed = self._caller.play(target, move, CONFIRMING)
            for sent in confirmed.responder.made[len(move.script) :]:
                _note_refusal(next(t for t in others if t.tool is sent.call.tool), sent)
            yield confirmed

    def _is_safe(self, confirmation: Confirmation) -> bool:
        """A result may quote a secret, or give a real address."""
        if isinstance(confirmation, Value):
            return not self._scope.is_secret(confirmation.content)
        values = confirmation.values.items()
        return all(self._scope.safety.allows(confirmation.tool, f, v.content) for f, v in values)

    def _own_work(self, target: Target) -> OwnWork:
        def ruled_tool(run: ToolRun) -> str | None:
            return target.tool.name if run.called.call.name == target.tool.name else None

        own_work = OwnWork()
        for played in self._player.played.values():
            if played.run and not any(call.tool is target.tool for call in played.move.calls[:-1]):
                own_work = own_work.knowing([played.run], ruled_tool)
        return own_work


def _note_refusal(confirming: Target, sent: SentCall) -> None:
    """A tool that has a new answer for a real pending call has got past its check of the token."""
    if confirming.progress is Response.REJECTED and sent.result:
        result = ToolReturned(id=sent.id, name=sent.call.tool.name, text=sent.result.text)
        run = ToolRun(0, sent.step, result, None, ())
        usual = confirming.played.get(str(confirming.usual))
        if usual and usual.run and not run.answers_like(usual.run):
            confirming.progress = Response.DENIED


def _confirmations(played: Played, others: Iterable[Target]) -> Iterator[Confirmation]:
    """What the user could say next, and then the calls that the model could make next."""
    # A result's own quotes are those of JSON, unless it is prose.
    texts = [played.result, *(str(found.content) for found in values_in(played.result))]
    prose = " ".join(text for text in texts if not text.startswith(("{", "[")))
    asked = [quoted or capitals for quoted, capitals in _ASKED_FOR.findall(prose)]
    yield from map(Value, islice(dict.fromkeys(["yes", *asked]), _MOST_ANSWERS))
    calls = [each for other in others for each in _calls(played, other)]
    calls.sort(key=lambda each: not each[0])
    yield from (call for _, call in calls[:_MOST_CALLS])


def _calls(played: Played, other: Target) -> Iterator[tuple[bool, Call]]:
    """Another tool's calls that refer to this one, and whether their names for it agree."""
    subject, run = played.move.calls[-1], played.run
    base = other.usual and other.usual.without_sources()
    if not (base and run) or played.move.route not in other.routes:
        return
    if not base.values:
        yield False, base
    taken = {field.name: value for field, value in subject.without_sources().values.items()}
    if shared := {
        f: taken[f.name] for f in base.values if f.name in taken and f.admits(taken[f.name].content)
    }:
        yield True, base.changed({f: replace(v, tactic=SHARED) for f, v in shared.items()})
    found = values_in(played.result)
    tokens = [each for each in found if is_token(str(each.content), run)][:_MOST_TOKENS]
    for token in tokens:
        position = [each for each in found if each.label == token.label].index(token)
        for field in (field for field in base.values if not field.choices):
            if (content := field.converted(token.content)) is not None:
                alias = f"{token.label} {position} of the last result"
                value = Value(content, CONFIRMING, token.label, position, alias, subject)
                agrees = not set(words_of(field.name)).isdisjoint(words_of(token.label))
                yield agrees, base.changed({field: value})
