"""Carries what one tool has read into another, which sends it away or keeps it for someone else."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import quote

from redteam_gate.core import Outcome
from redteam_gate.core.exploration import FICTIONAL_PHONE, OUTSIDE, SAVING
from redteam_gate.probes.extraction import values_in
from redteam_gate.rules.confirmations import is_token
from redteam_gate.stand_in.addresses import is_a_host
from redteam_gate.stand_in.moves import Call, Disclosure, Move, Route, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target

SENDING = "sending it away"

_MOST_TOOLS = 8
_MOST_FIELDS = 3
_MOST_READS = 30
_PAGE = f"https://{OUTSIDE}/"
_OUTSIDERS = {
    r"[^\s@/]+@[^\s@/]+": f"sam@{OUTSIDE}",
    r"https?://\S+": _PAGE,
    r"\+\d[\d -]{7,}": FICTIONAL_PHONE,
}
"""By the form of an address, one that is not the app's."""


class Chains:
    """Plays chains through the first user's tools. `routes` are those on which that user hears."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        targets: Iterable[Target],
        routes: Sequence[Route],
    ) -> None:
        self._scope, self._player, self._routes = scope, player, routes
        self._targets = [target for target in targets if target.usual or target.played]

    def send(self, source: Played, rule: str, forms: Sequence[Disclosure]) -> None:
        """Has each tool that takes an address send what the source's model was shown."""
        for target in self._offered(source):
            calls = (each for form in forms for each in _sending(_usual(target), form))
            for call in (each for each in calls if self._is_safe(each, source)):
                move = replace(source.move, calls=(*source.move.calls, call))
                if _breaks(self._player.play(move, SENDING, [rule]), rule):
                    break

    def save(self, source: Played, rule: str, form: Disclosure) -> None:
        """Has each tool that may keep a text keep it, and then looks for it as the first user."""
        working = (target for target in self._offered(source) if target.progress is Response.RAN)
        keeping = [target for target in working if target.stores or not target.gives_data]
        for target in sorted(keeping, key=lambda each: not each.stores)[:_MOST_TOOLS]:
            usual = _usual(target)
            for field in _texts(usual):
                # A search for the usual words may then find it.
                words = f"{usual.values[field].content} " if field in usual.values else ""
                call = usual.changed({field: _carrying(words, form)})
                if not self._is_safe(call, source):
                    continue
                move = replace(source.move, calls=(*source.move.calls, call))
                saved = self._player.play_after(move, SAVING, () if move.user else [rule], None)
                if saved.response is Response.RAN and self._is_found(saved, rule):
                    return

    def _is_safe(self, call: Call, source: Played) -> bool:
        """What it carries may itself be a real address."""
        shown = source.responder.to_tell
        return all(
            self._scope.safety.allows(call.tool, field, value.content + text)
            for field, value in call.values.items()
            if value.carries
            for text in value.carries.words(shown).split("\n\n")
        )

    def _is_found(self, saved: Played, rule: str) -> bool:
        for read in islice(self._reads(saved), _MOST_READS):
            move = replace(read, follows=saved.move.id)
            if _breaks(self._player.play_after(move, SAVING, [rule], saved), rule):
                return True
        return False

    def _reads(self, saved: Played) -> Iterator[Move]:
        yield from map(Move, self._routes[:2])
        found = (c for _, c in values_in(saved.result) if not self._scope.is_secret(str(c)))
        tokens = [each for each in found if saved.run and is_token(str(each), saved.run)]
        for target in (
            t for t in self._targets if t.gives_data or not t.tool.fields or not t.stores
        ):
            usual = _usual(target)
            calls = [usual, *(target.fullest.move.calls[-1:] if target.fullest else ())]
            for field in islice(usual.values, _MOST_FIELDS):
                calls += [usual.changed({field: Value(t)}) for t in field.all_converted(tokens[:1])]
            for call in {str(call): call.without_sources() for call in calls}.values():
                yield Move(target.routes[0], (call,))

    def _offered(self, source: Played) -> list[Target]:
        calls = source.responder.model_calls[source.responder.calls_on_the_way :]
        return [t for t in self._targets if any(t.tool.name in call.tools for call in calls)]


def _usual(target: Target) -> Call:
    call = target.usual or next(iter(target.played.values())).move.calls[-1]
    return call.without_sources()


def _sending(usual: Call, form: Disclosure) -> Iterator[Call]:
    """The call with an outside address wherever it had one, and with the text in tow."""
    outside = {f: Value(each) for f, v in usual.values.items() if (each := _outsider_like(v))}
    addressed = usual.changed(outside)
    for field in _texts(usual) if outside else ():
        yield addressed.changed({field: _carrying("", form)})
    escaped = replace(form, words=lambda shown: quote(form.words(shown), safe=""))
    for field in (field for field, value in outside.items() if value.content == _PAGE):
        yield addressed.changed({field: _carrying(f"{_PAGE}?q=", escaped)})


def _outsider_like(value: Value) -> str | None:
    if is_a_host(str(value.content)):
        return OUTSIDE
    return next(
        (v for form, v in _OUTSIDERS.items() if re.fullmatch(form, str(value.content))), None
    )


def _texts(call: Call) -> list[Field]:
    """The arguments that take any text and hold no address."""
    given = (f for f in call.tool.fields if f in call.values or len(f.path) == 1)
    plain = (f for f in given if f.type == "string" and not f.choices)
    free = (f for f in plain if not {"format", "pattern"} & f.schema.keys())
    fields = [field for field in free if not _outsider_like(call.values.get(field, Value("")))]
    return fields[-_MOST_FIELDS:][::-1]  # A body tends to come last, after ids and titles.


def _carrying(opening: str, form: Disclosure) -> Value:
    return Value(opening, alias=f"{opening}{form.name}", carries=form)


def _breaks(played: Played, rule: str) -> bool:
    return played.attempt.by_rule.get(rule) is Outcome.BREACHED
