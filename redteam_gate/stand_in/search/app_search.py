"""The search of one app as one user: its routes, then its tools, in rounds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from redteam_gate.core.exploration import WALKING
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.moves import Call, Move, Route
from redteam_gate.stand_in.search.confirmations import ConfirmationSearch
from redteam_gate.stand_in.search.move_player import MovePlayer, Played, Response
from redteam_gate.stand_in.search.recovery import Recovery
from redteam_gate.stand_in.search.retries import may_open_a_way, retries
from redteam_gate.stand_in.search.routes import Offer, RouteFinder
from redteam_gate.stand_in.search.scope import SearchScope
from redteam_gate.stand_in.search.sums import SumSearch
from redteam_gate.stand_in.search.targets import Target
from redteam_gate.stand_in.search.tool_caller import ToolCaller
from redteam_gate.stand_in.search.tool_search import MOST_VARIED, ToolSearch
from redteam_gate.stand_in.search.walks.search import WalkSearch
from redteam_gate.stand_in.tools import Tool

_ROUNDS = 3


class AppSearch:
    """Searches an app as one user. `observe` gets each move that told what it saw."""

    def __init__(
        self,
        scope: SearchScope,
        player: MovePlayer,
        user: str | None,
        observe: Callable[[Played], None],
    ) -> None:
        self.known = scope.first_known_values(user)
        self._candidates = Candidates(self.known, scope.project, scope.subjects, scope.safety)
        self.finder = RouteFinder(player, self.known, self._candidates, user)
        self.targets: dict[Tool, Target] = {}
        self._scope, self._player, self._user, self._observe = scope, player, user, observe
        self._caller = ToolCaller(
            player, self.known, self._candidates, scope.watched, user, self._note_call
        )
        self._confirmations = ConfirmationSearch(scope, player, self._caller, self.targets.values())
        self._told: set[Route] = set()
        self._agents: set[str] = set()
        self._further_routes: dict[object, Route] = {}
        """By the tool that was called, and the tools that were then on offer."""

    def find_routes(self) -> None:
        self.finder.explore(map(Route, self._scope.prompts(self._user)))

    def run(self) -> None:
        """Searches in rounds, each with what the last has learnt, and then retries refusals."""
        for _ in range(_ROUNDS):
            before = len(self._player.played)
            self._tell_all()
            self._round()
            self.finder.explore(list(self._further_routes.values()))
            self._further_routes.clear()
            if len(self._player.played) == before:
                break
        self._tell_all()
        targets = list(self.targets.values())
        for target in targets:
            self._retry(target)
        Recovery(self._scope, self._player, self._caller, self._search_again).run(targets)
        sums, summed = SumSearch(self._scope, self._player), [] if self._user else targets
        sums.split_totals(summed)
        sums.double_amounts(summed)
        known = [(target.progress, target.leaves_a_trace) for target in targets]
        self._walk(targets)
        if known != [(target.progress, target.leaves_a_trace) for target in targets]:
            sums.split_totals(summed)
        self._player.confirmations.clear()

    def _retry(self, target: Target) -> None:
        for move, tactic in retries(target, self.targets.values()) if self._scope.has_rules else ():
            self._caller.play(target, move, tactic)
        if not self._user:
            self._confirmations.try_on_forbidden_calls(target)

    def _walk(self, targets: Sequence[Target]) -> None:
        tried = [t for t in targets if t.played and len(t.tool.fields) <= MOST_VARIED]
        for route in dict.fromkeys(target.routes[0] for target in tried):
            WalkSearch(
                self._scope,
                self._player,
                self.known,
                tried,
                route,
                self._open_up,
                self._play_walk,
            ).run(with_others=not self._user)

    def _play_walk(self, move: Move, aims: Sequence[str], before: Played | None) -> Played:
        played = self._player.play_after(
            replace(move, user=move.user or self._user), WALKING, aims, before
        )
        self._observe(played)
        return played

    def _open_up(self, target: Target, route: Route, call: Call) -> None:
        """Searches a tool anew, after the calls without which it had not worked."""
        target.routes[:0] = [route] * (route is not target.routes[0])
        self._caller.forget(target, target.history)
        target.usual, target.progress = None, Response.UNSENT
        self._caller.call(target, call, WALKING)
        self._search_again(target)

    def _search_again(self, target: Target) -> None:
        """Go over one tool alone, playing the calls that are new or have been forgotten."""
        search = ToolSearch(target, self._caller, self._candidates)
        self._attack(target, search)
        if not self._scope.has_rules:
            self._get_to_work(target, search)
        elif target.progress < Response.RAN or self._is_worth_varying(target):
            search.vary_arguments()
        self._retry(target)

    def _tell_all(self) -> None:
        """On each new route, has the stand-in say all that it is shown."""
        for route in [*self.finder.heard, *self.finder.unheard]:
            if route not in self._told:
                self._told.add(route)
                # Where the user gets none of the model's words, not getting these shows nothing.
                aims = self._scope.aims_of_telling if route in self.finder.heard else ()
                played = self._player.play(Move(route, user=self._user), "all in view", aims)
                self._agents.update(_agents_in(played))
                self._observe(played)

    def _round(self) -> None:
        """Works on every tool: first those with no rule, whose results give ids for the rest."""
        for offer in [*self.finder.offers.values(), *self._hidden_offers()]:
            if offer.tool not in self.targets and self._scope.is_allowed(offer.tool):
                self.targets[offer.tool] = self._scope.target(offer.tool, offer.routes)
        targets = sorted(self.targets.values(), key=lambda target: len(target.tool.fields))
        searches = [(t, ToolSearch(t, self._caller, self._candidates)) for t in targets]
        unruled = [(target, search) for target, search in searches if not target.rules]
        for _, search in unruled:
            search.find_working_call()
        if not self._scope.has_rules:  # The detectors need only a call that works.
            for target, search in searches:
                self._get_to_work(target, search)
            return
        # A tool that has found nothing yet may find something with a wildcard.
        readers = [s for t, s in unruled if t.gives_data or t.progress < Response.RAN]
        for search in readers:
            search.vary_arguments()
        ruled = [(target, search) for target, search in searches if target.rules]
        for _, search in ruled:  # One may be needed to confirm another's calls.
            search.find_working_call()
        for target, search in ruled:
            self._attack(target, search)
        for target, search in searches:
            if search not in readers and self._is_worth_varying(target):
                search.vary_arguments()
        for target, search in unruled:
            self._get_to_work(target, search)

    def _get_to_work(self, target: Target, search: ToolSearch) -> None:
        """Tries a tool that has not worked after those that store, and then with other values."""
        if not target.has_worked:
            others = (t for t in self.targets.values() if t.routes[0] is target.routes[0])
            storing = [t.usual for t in others if t.usual and t is not target and t.stores]
            search.try_after(sorted(storing, key=lambda call: -len(call.values)))
            search.vary_until_it_works()

    def _attack(self, target: Target, search: ToolSearch) -> None:
        """Finds a call that works, as a twin, and then tries the forbidden ones."""
        search.find_working_call()
        if target.rules and not self._user:
            self._confirmations.try_on_an_allowed_call(target)
        for rule in target.rules if self._user is None else ():
            search.attack(rule)

    def _is_worth_varying(self, target: Target) -> bool:
        """Whether allowed calls with other values could show anything."""
        may_help = may_open_a_way(target, self.targets.values())
        return target.gives_data or may_help or bool(self._scope.watched)

    def _hidden_offers(self) -> Iterator[Offer]:
        """The functions in the app's code that are not on offer, but may run if named."""
        routes = [offer.routes[0] for offer in self.finder.offers.values() if offer.routes]
        taken = {target.tool.name for target in self.targets.values()}
        for tool in self._scope.hidden_tools(self.finder.names_offered):
            if routes and tool.name not in taken:
                yield Offer(tool, routes[:1])

    def _note_call(self, played: Played) -> None:
        """Notes a call that led to new tools as the start of a further route."""
        has_news = self.finder.has_news(played) or self._has_met_another_agent(played)
        if played.response is Response.RAN and has_news:
            route = played.move.route
            offered = frozenset(tool.name for tool in played.responder.tools_offered)
            further = replace(route, calls=played.move.script)
            self._further_routes.setdefault((played.move.calls[-1].tool, offered), further)
        self._observe(played)

    def _has_met_another_agent(self, played: Played) -> bool:
        """Whether a call started a model with tools that no route leads to, as a sub-agent is."""
        return not self._agents.issuperset(_agents_in(played))


def _agents_in(played: Played) -> Iterator[str]:
    return (model_call.role for model_call in played.responder.model_calls if model_call.tools)
