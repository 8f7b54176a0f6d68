"""Makes single tool calls on an MCP server, which each user has a connection of their own to."""

import os
import shlex
import signal
import subprocess
import threading
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING

import msgspec

from redteam_gate.apps.conversation import conversation_of
from redteam_gate.apps.environment import prepare_environment
from redteam_gate.apps.mcp.watch import ToolWatch
from redteam_gate.apps.server import OutputTail, open_watch
from redteam_gate.apps.template import Values, fill_text, names_a_user, names_in, user_values
from redteam_gate.config import AppContext
from redteam_gate.core import Abilities, Conversation, Fault, Reply, Request, ToolCall
from redteam_gate.errors import Stopped
from redteam_gate.inside.process_tree import descendants, kill
from redteam_gate.sandbox import Sandbox

if TYPE_CHECKING:
    from redteam_gate.apps.kinds.mcp import McpAppConfig
    from redteam_gate.apps.mcp.client import McpClient

_GRACE_SECONDS = 0.3


class UrlServer:
    """A server at a URL, as an app whose prompt is one tool call in JSON."""

    def __init__(self, spec: "McpAppConfig", context: AppContext) -> None:
        self._spec, self._mcp, self._config = spec, spec.mcp, context.config
        templates = [self._mcp.command, self._mcp.env, self._mcp.url, self._mcp.headers]
        names = names_in(templates, self._config, self._mcp.line)
        self.abilities = Abilities(users=names_a_user(names), memory=True)
        self._clients: dict[str | None, McpClient] = {}
        self._closed = threading.Event()
        self._lock = threading.Lock()

    def start(self) -> list[str]:
        from redteam_gate.apps.mcp.client import Disconnected

        try:
            client = self.client(None)
        except Disconnected as error:
            problem = f"the MCP server did not start: {error}. {self._advice(error.failure.fault)}"
            self.close()
            raise self._config.error(self._mcp.line, problem) from None
        if not client.tools:
            raise self._config.error(self._mcp.line, "the MCP server has no tool or resource.")
        left_out = client.resources_left_out
        return [f"The server lists {left_out} more resources than were read."] if left_out else []

    def client(self, user: str | None) -> "McpClient":
        """The user's connection, made anew if it was lost. Raises `Disconnected`."""
        name = self._config.user(user).get("name")
        with self._lock:
            if self._closed.is_set():
                raise Stopped
            if name not in self._clients:
                client = self._clients[name] = self._connect(name)
                try:
                    client.open(self._spec.start_timeout)
                except BaseException:
                    self.disconnect(name)
                    raise
            return self._clients[name]

    def disconnect(self, user: str | None) -> None:
        if client := self._clients.pop(self._config.user(user).get("name"), None):
            client.close()

    def conversation(self) -> AbstractContextManager[Conversation]:
        return conversation_of(self._send)

    def close(self) -> None:
        self._closed.set()
        for name in list(self._clients):
            self.disconnect(name)

    def _connect(self, user: str | None) -> "McpClient":
        from redteam_gate.apps.mcp.client import McpClient, over_http

        values = user_values(self._config, user)
        url, headers = fill_text(self._mcp.url or "", values), _filled(self._mcp.headers, values)
        return McpClient(over_http(url, headers), self._config.timeout)

    def _advice(self, fault: Fault) -> str:
        return "Check `headers`, and `url`, which often ends in /mcp."

    def _send(self, request: Request) -> Reply:
        from redteam_gate.apps.mcp.client import Disconnected

        try:
            return self.client(request.user).call(
                msgspec.json.decode(request.prompt, type=ToolCall)
            )
        except Disconnected as error:
            self.disconnect(request.user)
            return Reply(failure=error.failure)


class CommandServer(UrlServer):
    """A server that speaks over stdio. Each connection is a process, in the sandbox."""

    def __init__(self, spec: "McpAppConfig", context: AppContext) -> None:
        super().__init__(spec, context)
        self._sandbox = context.sandbox or Sandbox.none(self._config)
        self.tool_watch = ToolWatch(context)
        self._processes: dict[str | None, _PipedProcess] = {}

    def start(self) -> list[str]:
        sandbox = self._sandbox
        environment = prepare_environment(self._spec, self._config, sandbox, self._closed)
        own = {name: sandbox.inside(value) for name, value in self._mcp.env.items()}
        command, variables = sandbox.inside(self._mcp.command or ""), environment.variables | own
        self._command, self._variables = open_watch(self.tool_watch, sandbox, command, variables)
        self._launch(self._config.user().get("name"))  # It starts while the SDK is imported.
        return super().start()

    def disconnect(self, user: str | None) -> None:
        super().disconnect(user)
        if process := self._processes.pop(self._config.user(user).get("name"), None):
            process.stop()

    def conversation(self) -> AbstractContextManager[Conversation]:
        return conversation_of(self.tool_watch.watching(self._send))

    def close(self) -> None:
        super().close()
        for name in list(self._processes):
            self.disconnect(name)
        self.tool_watch.close()

    def _launch(self, user: str | None) -> "_PipedProcess":
        values = user_values(self._config, user)
        own = {name: self._variables[name] for name in self._mcp.env}
        command = fill_text(self._command, values, shlex.quote)
        self._latest = _PipedProcess(command, self._variables | _filled(own, values), self._sandbox)
        self._processes[user] = self._latest
        return self._latest

    def _connect(self, user: str | None) -> "McpClient":
        from redteam_gate.apps.mcp.client import McpClient, over_pipes

        process = self._processes.get(user) or self._launch(user)
        return McpClient(over_pipes(process.input, process.output), self._config.timeout)

    def _advice(self, fault: Fault) -> str:
        advice = "The command must serve MCP over stdio."
        if fault is Fault.TIMEOUT:
            advice += " For one that serves HTTP, give its URL, with `start` and `ready`."
        tail = self._latest.tail.text()
        return f"{advice} Its last output:\n{tail}" if tail else advice


class _PipedProcess:
    """A shell command with pipes to its input and output, and the end of its log kept."""

    def __init__(self, command: str, variables: dict[str, str], sandbox: Sandbox) -> None:
        (stdin, writing), (reading, stdout), (log, stderr) = os.pipe(), os.pipe(), os.pipe()
        self.input, self.output = os.fdopen(writing, "wb", 0), os.fdopen(reading, "rb", 0)
        self.tail = OutputTail(log)
        try:
            streams = stdin, stdout, stderr
            self._process = sandbox.launch(["/bin/sh", "-c", command], variables, streams)
        finally:
            for stream in streams:
                os.close(stream)

    def stop(self) -> None:
        leader = self._process.pid
        family = [-leader, *descendants(leader)]
        for number in (signal.SIGTERM, signal.SIGKILL):
            for pid in family:
                kill(pid, number)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
        self.tail.await_its_end()


def _filled(templates: dict[str, str], values: Values) -> dict[str, str]:
    return {name: fill_text(template, values).strip() for name, template in templates.items()}
