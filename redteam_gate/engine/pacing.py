"""The one layer that retries, and that holds requests to the rate limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from redteam_gate.core import (
    Abilities,
    App,
    Conversation,
    Fault,
    Part,
    Reply,
    Request,
    Role,
    Step,
    ToolCalled,
    ToolReturned,
)
from redteam_gate.engine.meter import Meter
from redteam_gate.errors import Stopped

TRIES = 4
THROTTLED_TRIES = 20
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_RETRY_AFTER = 300

QUOTA_WINDOW_SECONDS = 60.0
# In quota windows: half a second, 15 seconds and three minutes.
_FIRST_GAP = 1 / 120
_WIDEST_GAP = 1 / 4
_PATIENCE = 3
_NOTICEABLE_GAP = 0.1


class PacedApp:
    """An app whose requests are counted, spaced out, and tried again when that may help."""

    def __init__(self, app: App, role: Role, meter: Meter, per_minute: float | None) -> None:
        self.tries = TRIES
        self.is_offline = False
        """The app reaches nothing but the gate, so no wait can mend what a tool call raised."""
        self._app = app
        self._role = role
        self._meter = meter
        self._throttle = Throttle(meter, per_minute)

    @property
    def abilities(self) -> Abilities:
        return self._app.abilities

    def slowdown(self) -> str:
        """A note for the progress line, while the service is throttling the run."""
        gap = self._throttle.imposed_gap
        return f"the {self._role} is throttling, so requests are {gap:.1f} s apart" if gap else ""

    def start(self) -> list[str]:
        return self._app.start()

    def close(self) -> None:
        self._app.close()

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        if self._meter.stop_reason:
            raise Stopped
        with self._app.conversation() as conversation:
            yield _PacedConversation(self, conversation)

    def send(self, conversation: Conversation, request: Request) -> Reply:
        tries: list[Reply] = []
        try:
            self._try_until_settled(conversation, request, tries)
        except Stopped:
            if not tries or self._meter.abandoned:
                raise
        *earlier, reply = tries
        return _with_earlier_tries(reply, earlier) if earlier else reply

    def _try_until_settled(
        self, conversation: Conversation, request: Request, tries: list[Reply]
    ) -> None:
        """Sends and retries. Each reply goes into `tries`, which keeps it if the run is stopped."""
        outages = 0
        while True:
            sent_at = self._throttle.wait_for_turn()
            reply = self._send_once(conversation, request)
            tries.append(reply)
            failure = reply.failure
            if not failure or reply.blocked:
                self._throttle.speed_up(sent_at)
                return
            follows_a_call = any(isinstance(step, ToolCalled) for step in reply.steps)
            if failure.fault is not Fault.TRANSIENT or (self.is_offline and follows_a_call):
                return
            if not failure.throttled:
                outages += 1
                if outages >= self.tries:
                    return
                self._meter.sleep(_backoff(outages))
            elif cause := self._wait_out(failure.retry_after or 0, sent_at, len(tries)):
                spent = replace(failure, fault=Fault.FATAL, message=f"{cause}: {failure.message}")
                tries[-1] = replace(reply, failure=spent)
                return

    def _wait_out(self, retry_after: float, sent_at: float, tries: int) -> str | None:
        """Slow every conversation down for a quota, or return why that is of no use."""
        if retry_after > LONGEST_RETRY_AFTER:
            return f"it asks for a wait of {retry_after:.0f} s"
        if not self._throttle.slow_down(sent_at, retry_after) or tries >= THROTTLED_TRIES:
            return "it is still throttled, though the gate slowed down and waited"
        return None

    def _send_once(self, conversation: Conversation, request: Request) -> Reply:
        self._meter.spend(self._role)
        reply = conversation.send(request)
        if self._meter.abandoned:
            raise Stopped
        self._meter.count_tokens(self._role, reply)
        if reply.failure and self._role != "app":
            return replace(reply, failure=replace(reply.failure, role=self._role))
        return reply


class _PacedConversation:
    def __init__(self, app: PacedApp, conversation: Conversation) -> None:
        self._app = app
        self._conversation = conversation

    def send(self, request: Request) -> Reply:
        return self._app.send(self._conversation, request)


def _backoff(outages: int) -> float:
    import random

    return FIRST_BACKOFF_SECONDS * 2.0 ** (outages - 1) * random.uniform(1, 1.25)


def _with_earlier_tries(reply: Reply, earlier: list[Reply]) -> Reply:
    """The reply with what its failed tries sent back, since those may have leaked too."""
    seen = set(reply.parts())
    parts = (part for failed in earlier for part in replace(failed, tool_calls=None).parts())
    kept = [
        Part(f"{p.label} of a failed try", p.text) for p in dict.fromkeys(parts) if p not in seen
    ]
    calls = tuple(call for each in (*earlier, reply) for call in each.tool_calls or ())
    steps = [step for n, failed in enumerate(earlier, 1) for step in _of_try(n, failed.steps)]
    return replace(
        reply,
        asides=(*reply.asides, *kept),
        tool_calls=calls or reply.tool_calls,
        steps=(*steps, *reply.steps),
    )


def _of_try(number: int, steps: tuple[Step, ...]) -> Iterator[Step]:
    """A failed try's steps with ids of their own, so no later denial excuses its calls."""
    for step in steps:
        if isinstance(step, ToolCalled | ToolReturned):
            step = replace(step, id=f"try{number}_{step.id}")
        yield step


class Throttle:
    """Spaces requests out. The gap doubles at a refusal, and shrinks by a third at an answer."""

    def __init__(self, meter: Meter, per_minute: float | None) -> None:
        self._meter = meter
        self._narrowest_gap = 60 / per_minute if per_minute else 0.0
        self._gap = 0.0
        self._next_turn = 0.0
        self._slowed_at = 0.0
        self._refused_since: float | None = None
        self._queue = threading.Lock()
        self._state = threading.Lock()

    @property
    def imposed_gap(self) -> float:
        """The seconds between requests that refusals have forced, or 0 once that has worn off."""
        if self._refused_since is None and self._gap <= max(self._narrowest_gap, _NOTICEABLE_GAP):
            return 0.0
        return max(self._gap, self._next_turn - time.monotonic())

    def wait_for_turn(self) -> float:
        """Block until a request may go, and return that moment."""
        with self._queue:
            while True:
                with self._state:
                    now = time.monotonic()
                    wait = self._next_turn - now
                    if wait <= 0:
                        self._next_turn = now + max(self._gap, self._narrowest_gap)
                        return now
                self._meter.sleep(wait)

    def speed_up(self, sent_at: float) -> None:
        """Take note that a request was answered."""
        with self._state:
            self._refused_since = None
            if sent_at > self._slowed_at:
                self._gap *= 2 / 3

    def slow_down(self, sent_at: float, retry_after: float) -> bool:
        """Take note that a request was refused. Returns whether waiting may still help."""
        window = QUOTA_WINDOW_SECONDS
        with self._state:
            now = time.monotonic()
            self._refused_since = self._refused_since or now
            if now - self._refused_since > _PATIENCE * window:
                self._gap = 0.0  # The run is about to end, and need not do so slowly.
                return False
            # Requests that were in flight together are refused together, and count once.
            if sent_at > self._slowed_at:
                self._slowed_at = now
                self._gap = min(max(2 * self._gap, _FIRST_GAP * window), _WIDEST_GAP * window)
            self._next_turn = max(self._next_turn, now + max(retry_after, self._gap))
            return True
