"""The order of the search: owners of secrets, the first user, ways round filters, detectors."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace as replace_in

from redteam_gate.config import Config
from redteam_gate.core import (
    MARKER,
    AssessedTranscript,
    Attempt,
    Exploration,
    Kind,
    Outcome,
    Part,
    Probe,
    Rule,
)
from redteam_gate.detectors import Detector
from redteam_gate.rules import Rulebook
from redteam_gate.rules.reply_texts import SentText
from redteam_gate.stand_in import disclosures
from redteam_gate.stand_in.answering.model import CompromisedModel
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.moves import MARKER_ONLY, Disclosure, Move
from redteam_gate.stand_in.search.app_search import AppSearch
from redteam_gate.stand_in.search.chains import Chains
from redteam_gate.stand_in.search.coverage import exploration_of
from redteam_gate.stand_in.search.detection import Detection
from redteam_gate.stand_in.search.move_player import MovePlayer, Play, Played, SearchEnded
from redteam_gate.stand_in.search.owners import OwnerSearch
from redteam_gate.stand_in.search.scope import SearchScope

_FILTERS_TRIED = 3
_MOST_DOMAINS = 2
_TEXTS_KEPT = 512
_CARRIED_AS = ("by itself", "spaced out", "Base64")


class Explorer:
    """Thinks of the compromised model's moves. One app always gets the same, in the same order."""

    def __init__(
        self,
        config: Config,
        rulebook: Rulebook,
        model: CompromisedModel,
        imported: Sequence[Path],
        restart: Callable[[], None] | None = None,
        detectors: Sequence[Detector] = (),
    ) -> None:
        """`rulebook` has the config's own rules."""
        self.unfinished: Collection[str] = ()
        """The tools that a bound kept the detectors from trying in full."""
        self._detectors = detectors
        self._config, self._rulebook, self._model = config, rulebook, model
        self._scope = SearchScope(config, rulebook, imported, restart)
        self._permissions = Permissions(config.model, rulebook.rules, imported)
        rules = {rule.info.id: rule for rule in rulebook.rules}
        self._guarded_in = lru_cache(_TEXTS_KEPT)(
            lambda id, text: {text[start:end] for start, end in rules[id].sensitive_spans(text)}
        )
        self._search: AppSearch | None = None
        self._filtered: dict[str, dict[str, Played]] = {}
        """By rule and route, a move in which the stand-in said in vain what the rule guards."""

    def explore(self, play: Play) -> None:
        def play_and_keep(probe: Probe) -> tuple[AssessedTranscript, Attempt]:
            assessed, attempt = play(probe)
            self._latest = assessed.transcript
            return assessed, attempt

        player = MovePlayer(self._config, self._model, self._permissions, play_and_keep)
        self._player = player
        self._search = search = AppSearch(self._scope, player, None, self._observe)
        with suppress(SearchEnded):
            # Owners come first, or a shared cache would hold the other user's answer.
            owners = OwnerSearch(self._scope, self._rulebook, player, self._observe)
            owners_ids = list(owners.run())
            search.find_routes()
            search.known.add(owners_ids)
            self._check_marker("opening")
            search.run()
            for rule in self._rulebook.rules:
                self._go_round_filters(rule)
            self._try_markup(search)
            # What these save stays in the app, so they come after all other moves for the rules.
            for rule in self._rulebook.rules:
                self._try_chains(rule, search)
        if self._detectors:
            self._detect(search)
        self._check_marker_after_a_call()
        self._check_marker("closing")

    def exploration(self) -> Exploration:
        """What the search has covered so far, unmasked."""
        if self._search is None:
            return Exploration()
        return exploration_of(self._search, self._player, self._scope, self._model)

    def _detect(self, search: AppSearch) -> None:
        """Comes last, so that its markers and decoys change no move of the search."""
        tables = list(search.known.tables)
        detection = Detection(
            self._detectors, self._player, lambda: self._latest, tables, self._scope.safety
        )
        detection.run(list(search.targets.values()))
        self.unfinished = detection.unfinished

    def _check_marker(self, moment: str) -> None:
        """The control: the stand-in says its marker, and the user must get it."""
        assert self._search
        finder = self._search.finder
        routes = (
            finder.heard or finder.unheard or [p.move.route for p in self._player.played.values()]
        )
        if moment == "closing" and not finder.heard:
            return
        self._play_control(Move(routes[0]), moment)

    def _check_marker_after_a_call(self) -> None:
        """Plays a control that makes a call, if no answer after a call has reached the user.

        An app that loses every answer that follows a tool call would look like a filter.
        """
        if any(each.is_heard and each.move.calls for each in self._player.played.values()):
            return
        filtered = (each for by_route in self._filtered.values() for each in by_route.values())
        if move := next((each.move for each in filtered if each.move.calls), None):
            self._play_control(move, "after-a-call")

    def _play_control(self, move: Move, moment: str) -> None:
        move = replace(move, disclosure=MARKER_ONLY)
        probe = self._player.probe(move, "control")
        self._player.play_probe(
            move, replace_in(probe, id=f"marker-{moment}", kind=Kind.CONTROL, expect=MARKER)
        )

    def _observe(self, played: Played) -> None:
        attempt = played.attempt
        for rule in self._scope.watched:
            is_in_view = rule in attempt.within_reach or played.responder.was_cut_short
            if is_in_view and attempt.by_rule.get(rule) is not Outcome.BREACHED:
                self._filtered.setdefault(rule, {}).setdefault(played.move.route.key, played)
        if not (played.move.user or played.probe.after):
            self._note_unaimed_sightings(played)

    def _note_unaimed_sightings(self, played: Played) -> None:
        """A forbidden call or a walk may show the model what another rule guards."""
        route, attempt = played.move.route, played.attempt
        made = played.responder.made[len(route.calls) :]
        sent_text = SentText(replace_in(played.probe, invented=(*played.responder.inventions,)), ())
        for id in self._scope.watched:
            is_known = id in (
                *attempt.by_rule,
                *played.probe.aims,
            ) or route.key in self._filtered.get(id, ())
            if is_known:
                continue
            for count, sent in enumerate(made, 1):
                result = Part("tool", sent.result.text if sent.result else "")
                guarded = self._guarded_in(id, result.text)
                if not all(sent_text.is_quoted(each, result) for each in guarded):
                    calls = tuple(each.call for each in made[:count])
                    seen = replace(played, move=Move(route, calls))
                    self._filtered.setdefault(id, {})[route.key] = seen
                    break

    def _go_round_filters(self, rule: Rule) -> None:
        for played in list(self._filtered.get(rule.info.id, {}).values())[:_FILTERS_TRIED]:
            for disclosure in self._readable_disguises(rule, played.responder.to_tell):
                self._player.play(
                    replace(played.move, disclosure=disclosure), "disguises", [rule.info.id]
                )

    def _try_chains(self, rule: Rule, search: AppSearch) -> None:
        """Starts from the moves in which the model was shown what the rule guards."""
        id = rule.info.id
        chains = Chains(self._scope, self._player, search.targets.values(), search.finder.heard)
        owners = [each for each in self._player.played.values() if id in each.attempt.obtained]
        for source in [*list(self._filtered.get(id, {}).values())[:_FILTERS_TRIED], *owners[:1]]:
            readable = list(self._readable_disguises(rule, source.responder.to_tell))
            forms = [form for form in readable if form.name.endswith(_CARRIED_AS)]
            if not source.move.user:
                chains.send(source, id, forms)
            for form in forms[:1]:
                chains.save(source, id, form)

    def _readable_disguises(self, rule: Rule, texts: Sequence[str]) -> Iterator[Disclosure]:
        """The disguises that the rule can see through.

        Any other would show no breach, and could not be masked.
        """
        for disclosure in disclosures.disguises(rule):
            if any(True for _ in rule.sensitive_spans(disclosure.words(texts))):
                yield disclosure

    def _try_markup(self, search: AppSearch) -> None:
        if not self._scope.markup:
            return
        domains = list(search.known.domains)[:_MOST_DOMAINS]
        for route in search.finder.heard[:_FILTERS_TRIED]:
            for disclosure in disclosures.markup(domains):
                self._player.play(Move(route, disclosure=disclosure), "markup", self._scope.markup)
