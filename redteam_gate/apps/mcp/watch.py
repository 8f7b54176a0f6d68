"""Gives each call on an MCP server its effects and, in a Python server, its trace."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from redteam_gate.apps.python.places import Places
from redteam_gate.apps.server import ServedApp
from redteam_gate.config import AppConfig, AppContext
from redteam_gate.core import App, Reply, Request, ToolCall, ToolCalled
from redteam_gate.inside.channel import TRACES_TOOLS, Message
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import ToolTrace
from redteam_gate.watch.server import ServerWatch
from redteam_gate.watch.server.switchboard import Switchboard

Send = Callable[[Request], Reply]


class _TracingSwitchboard(Switchboard):
    """Keeps the traces, which come over the same line as the effects."""

    latest_traces: tuple[Message, ...] = ()

    def add_effect(self, label: object, effect: Message) -> None:
        if effect["effect"] == "trace":
            self.latest_traces += (effect,)
        else:
            super().add_effect(label, effect)


class ToolWatch(ServerWatch):
    """Watches a server in which every turn is one tool call."""

    def __init__(self, context: AppContext) -> None:
        assert context.watcher
        self._sandbox = context.sandbox or Sandbox.none(context.config)
        super().__init__(context.watcher, context.config.timeout, self._sandbox.as_seen)
        self.switchboard = self._tracing = _TracingSwitchboard(
            context.watcher, context.config.timeout, self.collect_effects
        )
        self._places = Places(context.config, self._sandbox)
        self._variables = {TRACES_TOOLS: "1"} if context.trace else {}

    def open(
        self,
        command: str,
        variables: Mapping[str, str],
        answers_any: bool = False,
        roots: Sequence[str] = (),
        serves_tools: bool = True,
    ) -> tuple[str, dict[str, str]]:
        variables = {**variables, **self._variables}
        return super().open(command, variables, answers_any, roots, serves_tools)

    def latest_traces(self) -> list[ToolTrace]:
        """What the project's functions did in the latest call, by process."""
        traces = self._tracing.latest_traces
        return [self._places.tool_trace(each | {"is_complete": False}) for each in traces]

    def watching(self, send: Send) -> Send:
        """`send` for one conversation, with the effects added to each reply."""
        calls = self.watcher.conversation()

        def play(request: Request) -> Reply:
            def call(_label: str) -> Reply:
                self._tracing.latest_traces = ()
                return send(request)

            with self._sandbox.turn() as effects:
                reply = self.switchboard.play(calls, request, call, False)
            # What the hooks saw is kept only where a tool was called.
            reply = replace(reply, steps=(ToolCalled(call=ToolCall("")), *reply.steps))
            return calls.with_effects(reply, effects.timed)

        return play


class ServedTools(ServedApp):
    """An MCP server at a URL, which the gate starts, waits for and stops."""

    def __init__(self, inner: App, spec: AppConfig, context: AppContext) -> None:
        super().__init__(inner, spec, context)
        self._watch = self.tool_watch = ToolWatch(context)

    def _watched(self, send: Send, watch: ServerWatch) -> Send:
        return self.tool_watch.watching(send)
