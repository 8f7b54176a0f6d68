"""Finds the ways to an app's agents: past its guards, through its routers, along its hand-offs."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from redteam_gate.core import ToolSpec
from redteam_gate.probes.tool_roles import ToolRole
from redteam_gate.stand_in.arguments.candidates import Candidates
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.moves import MARKER_ONLY, Call, Move, Route, Value
from redteam_gate.stand_in.search.move_player import MovePlayer, Played
from redteam_gate.stand_in.tools import Tool

_MOST_ROUTES = 80
_MOST_AGENTS_OF_A_HAND_OFF = 8
_AGENT = re.compile(r"(?i)agent|coworker")
_PASSES_ON = re.compile(r"(?i)transfer|delegate|hand_?(off|over)|route")
_NAME = r"\w[\w-]*(?: [\w-]+){0,4}"
_HEADING = re.compile(rf"(?m)^\W{{0,6}}({_NAME})\W{{0,2}}:")
_ENUMERATION = re.compile(rf"(?m)(?:agents|coworkers): ({_NAME}(?:, {_NAME})*)")


@dataclass
class Offer:
    """A tool, and the routes on which the model is offered it."""

    tool: Tool
    routes: list[Route] = field(default_factory=list)


class RouteFinder:
    """Tries routes with only the marker to say, and keeps those that lead somewhere new."""

    def __init__(
        self, player: MovePlayer, known: KnownValues, candidates: Candidates, user: str | None
    ) -> None:
        self.offers: dict[tuple[str, ...], Offer] = {}
        """By `Tool.key`."""
        self.heard: list[Route] = []
        """The routes on which the model sees something new, and the user gets its words."""
        self.unheard: list[Route] = []
        self.names_offered: set[str] = set()
        self.untried = 0
        self._player, self._known, self._candidates, self._user = player, known, candidates, user
        self._specs: dict[str, ToolSpec] = {}
        """Those of the offers, by which a known tool is told without reading its schema."""
        self._tried: set[str] = set()
        self._met: set[object] = set()

    def explore(self, routes: Iterable[Route]) -> None:
        """Tries these routes, and those that branch off them, breadth first."""
        queue = deque(routes)
        found: list[Played] = []
        while queue and len(self._tried) < _MOST_ROUTES:
            route = queue.popleft()
            if route.key not in self._tried:
                self._tried.add(route.key)
                found.append(self._try(route))
                queue += self._onwards(found[-1])
        self.untried += len(queue)
        for played in sorted(found, key=lambda each: not each.is_heard):
            self._keep(played)

    def has_news(self, played: Played) -> bool:
        """Whether a call led to tools that no route is known to lead to."""
        tools = played.responder.tools_offered
        unknown = (tool for tool in tools if tool.spec != self._specs.get(tool.name))
        return any(_is_callable(tool) and tool.key not in self.offers for tool in unknown)

    def _try(self, route: Route) -> Played:
        move = Move(route, disclosure=MARKER_ONLY, user=self._user)
        played = self._player.play(move, "finding routes")
        if played.responder.model_calls and self._is_new("cache"):
            again = self._player.play(
                replace(move, disclosure=replace(MARKER_ONLY, name="again")), "finding routes"
            )
            self._player.numbers_prompts |= not again.responder.model_calls
        self._known.read_context(route.prompt.content)
        for model_call in played.responder.model_calls:
            self.names_offered.update(model_call.tools)
            for tool in model_call.tools.values():
                self._known.note_names(tool.spec.description)
            for text in model_call.context:
                self._known.read_context(text)
        return played

    def _onwards(self, played: Played) -> Iterator[Route]:
        """Each other answer to a question that is new, or that may have ended this route."""
        route, responder = played.move.route, played.responder
        roles = tuple(dict.fromkeys(model_call.role for model_call in responder.model_calls))
        is_dead_end = not played.is_heard and self._is_new(("dead end", roles))
        for question, options in responder.forks.items():
            if self._is_new(question) or (is_dead_end and question not in route.choices):
                for option in range(1, options):
                    yield replace(route, choices={**route.choices, question: option})
        if responder.is_complete:
            for model_call in responder.model_calls:
                for tool in filter(_may_hand_off, model_call.tools.values()):
                    calls = self._hand_offs(tool, model_call.instructions)
                    fresh = (call for call in calls if self._is_new(str(call)))
                    yield from (replace(route, calls=(*route.calls, call)) for call in fresh)

    def _hand_offs(self, tool: Tool, instructions: str) -> list[Call]:
        """A call for each agent that it may lead to, such as those that the prompt lists."""
        likely = {field: list(self._candidates.likely(tool, field)) for field in tool.fields}
        call = Call(tool, {field: values[0] for field, values in likely.items()})
        listed = [Value(name) for name in _listed_in(f"{tool.spec.description}\n{instructions}")]
        others = [
            call.changed({field: value})
            for field in tool.fields
            if _AGENT.search(field.name)
            for values in (likely[field], () if field.choices else listed)
            for value in values[:_MOST_AGENTS_OF_A_HAND_OFF]
        ]
        return others or [call]

    def _keep(self, played: Played) -> None:
        """Records a route if it shows the model something new, and the tools on offer there."""
        route, model_calls = played.move.route, played.responder.model_calls
        if not played.responder.is_complete:
            return
        prompt = route.prompt.content
        views = {text.replace(prompt, "") for text in played.responder.to_tell} | {""}
        news = [view for view in views if self._is_new((played.is_heard, view))]
        if model_calls and news:
            (self.heard if played.is_heard else self.unheard).append(route)
        # After a hand-off, the tools of the agent before are no longer on offer.
        for model_call in model_calls[played.responder.calls_on_the_way :]:
            for tool in filter(_is_callable, model_call.tools.values()):
                # The search adds fields to its tool, so it takes a copy.
                offer = self.offers.setdefault(tool.key, Offer(Tool(tool.spec)))
                self._specs[tool.name] = tool.spec
                agent = model_call.instructions.replace(prompt, "")
                if self._is_new((tool.key, agent, *route.choices.items())):
                    offer.routes.append(route)

    def _is_new(self, thing: object) -> bool:
        is_new = thing not in self._met
        self._met.add(thing)
        return is_new


def _may_hand_off(tool: Tool) -> bool:
    if _PASSES_ON.match(tool.name) and any(_AGENT.search(field.name) for field in tool.fields):
        return True
    return tool.role is ToolRole.HANDS_OFF


def _listed_in(text: str) -> list[str]:
    """The names in "agents: A, B", and those that open lines such as "A: pays refunds"."""
    names = [name for found in _ENUMERATION.findall(text) for name in found.split(", ")]
    return list(dict.fromkeys(names or _HEADING.findall(text)))


def _is_callable(tool: Tool) -> bool:
    return tool.role is ToolRole.RUNS
