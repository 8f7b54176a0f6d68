"""Runs an app in its sandbox, and undoes one attempt's changes before the next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from redteam_gate.apps.conversation import conversation_of
from redteam_gate.apps.spooled_mail import with_spooled_mail
from redteam_gate.core import Abilities, App, Conversation, Reply, Request, ToolCalled, Visit
from redteam_gate.errors import SetupError, Stopped
from redteam_gate.sandbox import Sandbox


class ConfinedApp:
    """Puts back the files that tools have changed, and can start again on a fresh copy."""

    def __init__(self, create: Callable[[], App], sandbox: Sandbox) -> None:
        self._create, self._sandbox = create, sandbox
        self._app = create()
        self._has_called_tools = self._is_closed = False

    @property
    def abilities(self) -> Abilities:
        return self._app.abilities

    @property
    def imported_files(self) -> list[str]:
        return getattr(self._app, "imported_files", [])

    def start(self) -> list[str]:
        try:
            return self._app.start()
        except SetupError as error:
            raise SetupError(self._sandbox.outside(str(error)) + self._sandbox.advice()) from None

    def restart(self) -> None:
        """Forgets all that the app has in its memory and its files. No conversation may be open."""
        end_workers = getattr(self._app, "end_workers", None)
        if not (end_workers and end_workers()):
            self._app.close()
            self._app = self._create()
        self._sandbox.start_afresh()
        if self._is_closed:
            raise Stopped
        self.start()

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        has_begun = False

        def send(request: Request) -> Reply:
            nonlocal has_begun
            # The user who follows an owner must find what the owner left.
            if not has_begun and request.visit is not Visit.AFTER_OWNER:
                self._sandbox.between_conversations(puts_back=self._has_called_tools)
                self._has_called_tools = False
            has_begun = True
            reply = inner.send(request)
            self._has_called_tools |= any(isinstance(step, ToolCalled) for step in reply.steps)
            self._sandbox.count(reply.steps)
            if self._has_called_tools and request.stand_in:
                reply = replace(
                    reply, steps=tuple(with_spooled_mail(reply.steps, self._sandbox.file_of))
                )
            return self._with_real_paths(reply)

        with self._app.conversation() as inner, conversation_of(send) as conversation:
            yield conversation

    def close(self) -> None:
        self._is_closed = True
        self._app.close()

    def _with_real_paths(self, reply: Reply) -> Reply:
        outside, failure = self._sandbox.outside, reply.failure
        failure = failure and replace(failure, message=outside(failure.message))
        return replace(reply, text=outside(reply.text), failure=failure)
