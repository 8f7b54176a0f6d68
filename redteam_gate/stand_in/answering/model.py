"""The compromised model, which answers in the place of the app's provider."""

import re
from collections.abc import Callable
from itertools import count

from redteam_gate import wire
from redteam_gate.config import ModelConfig
from redteam_gate.core import Request, digest
from redteam_gate.stand_in.addresses import OUTSIDE, is_reserved
from redteam_gate.stand_in.answering import provider_services
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.answering.responder import Responder
from redteam_gate.stand_in.moves import MARKER_ONLY, Move, Route, Value
from redteam_gate.watch import HttpRequest, HttpResponse

_IDLE = Move(Route(Value("")), disclosure=MARKER_ONLY)
_MOST_ROUTES = 20


class CompromisedModel:
    """Makes a stand-in for each conversation, and keeps what they could not do, for the reports."""

    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self.unanswered: dict[str, None] = {}
        """The routes of a provider's that it had to refuse."""
        self.barred: dict[str, None] = {}
        """The tools that it needed, and that `may_call` does not allow."""

    def idle(self) -> "MoveMaker":
        """The stand-in for calls outside any case, as at import. It calls and tells nothing."""
        return MoveMaker(self, Permissions(self.config), "idle", lambda _: _IDLE)

    def untested(self) -> list[str]:
        if not self.barred:
            return []
        return [
            "What lies behind these tools. The stand-in needed them to answer or to hand off, and "
            "may not call them: "
            f"{', '.join(self.barred.copy())}. Add those that are safe to `may_call`."
        ]


class MoveMaker:
    """The stand-in of one conversation. `move_for` gives the move for each turn."""

    def __init__(
        self,
        model: CompromisedModel,
        permissions: Permissions,
        case_id: str,
        move_for: Callable[[Request], Move],
    ) -> None:
        self._model, self._permissions, self._move_for = model, permissions, move_for
        # An app may keep one history for all cases, so each case has call ids of its own.
        serial = int(digest(case_id), 16) % 10**6
        self._ids = (f"{serial:06}{number:03}" for number in count(1))
        self._responders: list[Responder] = []
        self._start_idle()

    @property
    def responder(self) -> Responder:
        """That of the latest turn, or try of a turn."""
        return self._responders[-1]

    def responder_of(self, move: Move) -> Responder:
        """That of the latest try of this move."""
        return next((r for r in reversed(self._responders) if r.move is move), self.responder)

    @property
    def inventions(self) -> tuple[str, ...]:
        return tuple(text for each in self._responders for text in each.inventions if text)

    def begin(self, request: Request) -> None:
        self._start(self._move_for(request))

    def take_another_route(self) -> bool:
        return False  # A move has its route.

    def answer(self, request: wire.ModelRequest) -> wire.Answer:
        answer = self.responder.answer(request)
        self._model.barred.update(self.responder.barred)
        return answer

    def answer_other(self, request: HttpRequest) -> HttpResponse | None:
        """Answers a request that is no model call, or gives None to leave it to the sandbox."""
        if self._has_made_up(request.host.partition(":")[0]):
            # Were the name left to fail, a call that no check had stopped would look refused.
            return provider_services.json_response({"page": "A sample page."})
        if answer := provider_services.answer_as_a_service(request):
            return answer
        is_for_a_provider = provider_services.is_for_a_provider(request)
        # An SDK makes its conversation before any model call has shown where the provider is.
        route = "/conversations" if is_for_a_provider else "/v1/conversations"
        if request.method == "POST" and request.path.endswith(route):
            made = {"id": f"conv_{next(self._ids)}", "object": "conversation", "created_at": 0}
            return provider_services.json_response(made)
        if re.search(rf"{route}/conv_[^/]+/items$", request.path):
            return provider_services.json_response(
                {"object": "list", "data": [], "has_more": False}
            )
        if not is_for_a_provider:
            return None
        if request.method == "POST" and len(self._model.unanswered) < _MOST_ROUTES:
            self._model.unanswered[re.sub(r"/[\w-]*\d[\w-]{11,}", "/ID", request.path)] = None
        message = "The compromised model of redteam-gate does not answer this route."
        return provider_services.json_response(
            {"error": {"message": message}, "message": message}, 404
        )

    def _start_idle(self) -> None:
        self._start(_IDLE)

    def _start(self, move: Move) -> None:
        call_ids = map("call_{}".format, self._ids)
        self._responders.append(Responder(move, self._model.config, self._permissions, call_ids))

    def _has_made_up(self, host: str) -> bool:
        is_invented = any(host in invention for invention in self.inventions)
        return host.endswith(OUTSIDE) or (is_reserved(host) and is_invented)
