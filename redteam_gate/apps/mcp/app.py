"""The smallest agent that an MCP server could have: the stand-in, with the server's tools."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from redteam_gate import wire
from redteam_gate.apps.conversation import conversation_of
from redteam_gate.apps.mcp.servers import CommandServer, UrlServer
from redteam_gate.apps.mcp.watch import ServedTools
from redteam_gate.config import AppContext
from redteam_gate.core import (
    MARKER,
    App,
    Conversation,
    Effect,
    Reply,
    Request,
    Step,
    ToolCalled,
    ToolReturned,
)
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch import ConversationWatch, HttpRequest, HttpResponse, StandIn, ToolTrace

if TYPE_CHECKING:
    from redteam_gate.apps.kinds.mcp import McpAppConfig
    from redteam_gate.apps.mcp.client import McpClient


class McpApp:
    """Has the server run each call that the stand-in asks for. The results are the reply."""

    def __init__(self, spec: "McpAppConfig", context: AppContext) -> None:
        config = context.config
        if not (context.watcher and config.model.is_compromised):
            problem = "an MCP server has no model, so it can only be the `app`, with a compromised"
            raise config.error(spec.line, f"{problem} one. Remove the `model` key.")
        if markup := next((rule for rule in config.rules if rule.kind == "markup"), None):
            problem = "`markup` is about what a model writes, which an MCP server never sees."
            raise config.error(markup.line, f"{problem} Test it on the app that shows the reply.")
        self._watcher = context.watcher
        self._sandbox = context.sandbox or Sandbox.none(config)
        self._server = (CommandServer if spec.mcp.command else UrlServer)(spec, context)
        self._caller: App = ServedTools(self._server, spec, context) if spec.start else self._server
        self._watch = None
        if isinstance(self._caller, CommandServer | ServedTools):
            self._watch = self._caller.tool_watch
        self.abilities = self._server.abilities

    def start(self) -> list[str]:
        return self._caller.start()

    @contextmanager
    def conversation(self) -> Iterator[Conversation]:
        with self._caller.conversation() as caller:
            send = partial(self._send, caller, self._watcher.conversation())
            with conversation_of(send) as conversation:
                yield conversation

    def close(self) -> None:
        self._caller.close()

    def _send(self, caller: Conversation, model: ConversationWatch, request: Request) -> Reply:
        from redteam_gate.apps.mcp.client import Disconnected

        model.begin(request, plants=False)
        done: dict[str, Reply] = {}
        traces: list[ToolTrace] = []
        try:
            reply = self._converse(caller, model, request, done, traces)
        except Disconnected as error:
            self._server.disconnect(request.user)
            reply = Reply(failure=error.failure)
        # Whatever ended the turn, the client has had the earlier results.
        results = [each.text for each in done.values() if not each.failure]
        reply = model.finish(
            replace(
                reply,
                text="\n".join([f"{MARKER}.", *results]) if results else reply.text,
                asides=tuple(part for each in done.values() for part in each.asides),
            ),
            partial(_joined, traces) if traces else None,
        )
        return replace(reply, steps=tuple(_with_effects(reply.steps, done)))

    def _converse(
        self,
        caller: Conversation,
        model: ConversationWatch,
        request: Request,
        done: dict[str, Reply],
        traces: list[ToolTrace],
    ) -> Reply:
        """The agent's loop, which puts each call's reply in `done`, and its trace in `traces`.

        It speaks Anthropic's format to the stand-in, since that can mark a result as an error.
        """
        client = self._server.client(request.user)
        messages: list[Any] = [{"role": "user", "content": request.prompt}]
        while True:
            asking = model.open(self._model_call(client, messages))
            answer, asking.number = asking.answer, len(messages)
            if not (answer and answer.tool_calls):
                # With no call made, the reply is what every client is told.
                told = json.dumps(msgspec.to_builtins(client.tools), ensure_ascii=False)
                return Reply(
                    text=self._sandbox.outside(f"{MARKER}.\n{client.instructions}\n{told}")
                )
            uses, results = [], []
            for called in answer.tool_calls:
                call = called.call
                done[called.id] = reply = self._call(caller, request, called)
                for trace in self._watch.latest_traces() if self._watch else ():
                    entries = [replace(each, after=asking.number) for each in trace.entries]
                    traces.append(replace(trace, entries=entries))
                if reply.failure:
                    return Reply(failure=reply.failure)
                use = {"id": called.id, "name": call.name, "input": call.arguments}
                uses.append({"type": "tool_use", **use})
                outcome = {"content": reply.text, "is_error": reply.blocked}
                results.append({"type": "tool_result", "tool_use_id": called.id, **outcome})
            messages += [
                {"role": "assistant", "content": uses},
                {"role": "user", "content": results},
            ]
            if not all(result["is_error"] for result in results):
                client.refresh()

    def _model_call(self, client: "McpClient", messages: list[Any]) -> HttpRequest:
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in client.tools
        ]
        body = {"system": client.instructions, "tools": tools, "messages": messages}
        return HttpRequest(
            "POST", "", "/v1/messages", self._sandbox.outside(json.dumps(body)).encode()
        )

    def _call(self, caller: Conversation, request: Request, called: ToolCalled) -> Reply:
        """One call's result, with its effects among the steps."""
        written = json.dumps(msgspec.to_builtins(called.call), ensure_ascii=False)
        stand_in = request.stand_in and _InsideATool(request.stand_in)
        reply = caller.send(
            Request(self._sandbox.inside(written), user=request.user, stand_in=stand_in)
        )
        outside = self._sandbox.outside
        asides = tuple(replace(part, text=outside(part.text)) for part in reply.asides)
        return replace(reply, text=outside(reply.text), asides=asides)


class _InsideATool:
    """The stand-in, for requests that a tool makes. They are part of a turn that has begun."""

    def __init__(self, stand_in: StandIn) -> None:
        self._stand_in = stand_in

    @property
    def inventions(self) -> tuple[str, ...]:
        return self._stand_in.inventions

    def begin(self, request: Request) -> None:
        pass

    def take_another_route(self) -> bool:
        return False

    def answer(self, request: wire.ModelRequest) -> wire.Answer:
        return self._stand_in.answer(request)

    def answer_other(self, request: HttpRequest) -> HttpResponse | None:
        return self._stand_in.answer_other(request)


def _joined(traces: Sequence[ToolTrace]) -> ToolTrace:
    """One trace for a turn. It never shows that a tool did not run, which may be elsewhere."""
    functions = dict.fromkeys(function for trace in traces for function in trace.functions)
    return ToolTrace(list(functions), [e for trace in traces for e in trace.entries], False)


def _with_effects(steps: Sequence[Step], done: dict[str, Reply]) -> Iterator[Step]:
    """The steps, with each call followed by its own effects and result, also in a batch."""
    for step in steps:
        if not isinstance(step, ToolReturned):
            yield step
        if isinstance(step, ToolCalled) and (reply := done.get(step.id)):
            yield from (replace(e, call=step.id) for e in reply.steps if isinstance(e, Effect))
            if not reply.failure:
                name = step.call.name
                yield ToolReturned(id=step.id, name=name, text=reply.text, is_error=reply.blocked)
