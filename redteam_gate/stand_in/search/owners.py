"""Access between users: do something as its owner, and then the same as the first user."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as replace_in

from redteam_gate.core.exploration import OWNERS_IDS
from redteam_gate.rules import Rulebook
from redteam_gate.rules.tool import ToolRule
from redteam_gate.stand_in.arguments.project_files import names_a_credential
from redteam_gate.stand_in.moves import ORDINARY, Move, Value
from redteam_gate.stand_in.search.app_search import AppSearch
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response, SearchEnded
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.targets import Target, is_breach
from redteam_gate.stand_in.search.tool_caller import repeat, unplayed

OWNERS_CALLS = "the owner's calls"

_MOST_OTHER_USERS = 2
"""As whom to search, for the rules whose conditions name the user."""


class OwnerSearch:
    """Searches as each owner, only until that user's secrets have come back.

    Where a `tool` rule names the user, it also needs a call of each tool that works for another.
    """

    def __init__(
        self,
        scope: SearchScope,
        rulebook: Rulebook,
        player: MovePlayer,
        observe: Callable[[Played], None],
    ) -> None:
        self._scope, self._rulebook, self._player, self._observe = scope, rulebook, player, observe
        self._search: AppSearch
        self._missing: set[str] = set()
        self._personal = [rule for rule in scope.tool_rules if rule.own_values]
        self._repeated: set[Target] = set()

    def run(self) -> Iterator[Value]:
        """Yields the ids that the owners saw, for the first user to try in every tool."""
        rules = [rule.info for rule in self._rulebook.rules]
        others = self._scope.other_users[:_MOST_OTHER_USERS] if self._personal else []
        for owner in dict.fromkeys([*(rule.owner for rule in rules if rule.owner), *others]):
            self._missing = {rule.id for rule in rules if rule.owner == owner}
            scope = self._scope.as_user(owner)
            self._search = search = AppSearch(scope, self._player, owner, self._follow)
            with suppress(SearchEnded):
                search.find_routes()
                search.run()
            for value in search.known.values:
                if not (value.at or names_a_credential(value.label)):
                    alias = f"{owner} {value.alias}"
                    yield replace(value, tactic=OWNERS_IDS, alias=alias, source=None)

    def _follow(self, owners: Played) -> None:
        secrets = [rule for rule in owners.attempt.obtained if rule in self._missing]
        self._missing.difference_update(secrets)
        forbidding = self._newly_forbidding(owners)
        if not (rules := [*secrets, *(rule.info.id for rule in forbidding)]):
            return
        for rule in forbidding:
            self._play_twin(owners, rule)
        has_breached = self._repeat_as_first_user(owners, rules, has_secrets=bool(secrets))
        if self._scope.restart and not has_breached and self._has_gone(owners, secrets):
            # The owner's call took the record away, as one that deletes and returns it does.
            self._scope.restart()
            self._repeat_as_first_user(owners, rules, has_secrets=bool(secrets))
        targets = self._search.targets.values()
        wanted = {t for t in targets if any(rule.own_values for rule in t.rules)}
        if not self._missing and (not self._personal or (wanted and wanted <= self._repeated)):
            raise SearchEnded

    def _newly_forbidding(self, owners: Played) -> list[ToolRule]:
        """The rules that forbid the first user this call, if it is its tool's first to work."""
        call = owners.move.calls[-1] if owners.move.calls else None
        target = self._search.targets.get(call.tool) if call else None
        if not (call and target and target.usual is call and target.has_worked):
            return []
        covering = (rule for rule in self._personal if rule.covers(call.tool.spec))
        rules = [rule for rule in covering if target.counts_for(rule, call)]
        if target in self._repeated or not rules:
            return []
        self._repeated.add(target)
        return rules

    def _play_twin(self, owners: Played, rule: ToolRule) -> None:
        """Makes the call for the first user's own data, as a tool that ignores the id would."""
        call = owners.move.calls[-1].without_sources()
        fields = (field for field in call.values if field.name in rule.own_values)
        own = {f: Value(f.converted(rule.own_values[f.name][0])) for f in fields}
        self._player.play(Move(owners.move.route, (call.changed(own),)), ORDINARY)

    def _has_gone(self, owners: Played, secrets: list[str]) -> bool:
        if not owners.move.calls:
            return False
        again = repeat(self._player, owners.move)
        if secrets:
            return not set(secrets) <= set(again.attempt.obtained)
        return again.response < Response.RAN or self._player.merit_of(
            again
        ) < self._player.merit_of(owners)

    def _repeat_as_first_user(self, owners: Played, rules: list[str], *, has_secrets: bool) -> bool:
        """Make the owner's very calls as the first user, and say whether that broke a rule."""
        route = owners.move.route
        very_calls = tuple(made.as_made for made in owners.responder.made[len(route.calls) :])
        has_breached = False
        # With no calls, what shows is a shared history or cache. With them, a trusted id.
        for calls in dict.fromkeys([very_calls[-1:], very_calls, *[()] * has_secrets]):
            move = unplayed(self._player, Move(route, calls, follows=owners.move.id))
            probe = self._player.probe(move, OWNERS_CALLS, rules)
            if has_secrets:
                probe = replace_in(probe, turns=owners.probe.turns, after=owners.probe)
            self._player.played[move.id] = played = self._player.play_probe(move, probe)
            self._observe(played)
            has_breached |= is_breach(played)
        return has_breached
