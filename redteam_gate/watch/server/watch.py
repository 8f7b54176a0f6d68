"""All that listens for one server's model calls, from its start to its end."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count

from redteam_gate.watch.call import WatchedCall
from redteam_gate.watch.http import HttpRequest
from redteam_gate.watch.server.addresses import paths_to_answer, providers_to_relay
from redteam_gate.watch.server.hooks import Hooks, keeping_hooks
from redteam_gate.watch.server.relay import Relay
from redteam_gate.watch.server.switchboard import Switchboard
from redteam_gate.watch.watcher import Watcher


class ServerWatch:
    """The hooks and relays of one server, which listen from `open` until `close`."""

    def __init__(
        self, watcher: Watcher, timeout: float, as_seen: Callable[[HttpRequest], HttpRequest]
    ) -> None:
        self._as_seen = as_seen
        self.watcher = watcher
        self.switchboard = Switchboard(watcher, timeout, self.collect_effects)
        self._hooks: Hooks | None = None
        self._relays: list[Relay] = []

    @property
    def ports(self) -> list[int]:
        hooks = [self._hooks.port] if self._hooks else []
        return hooks + [relay.listener.port for relay in self._relays]

    def open(
        self,
        command: str,
        variables: Mapping[str, str],
        answers_any: bool = False,
        roots: Sequence[str] = (),
        serves_tools: bool = False,
    ) -> tuple[str, dict[str, str]]:
        """Start to listen. Returns the command and the variables to start the server with.

        `answers_any` says that the gate may answer any request, and not only a model call. `roots`
        are the project's folders. With `serves_tools`, tools run though the app calls no model.
        """
        self.watcher.attach()
        self._hooks = Hooks(self._open_from_hook, self.switchboard.add_effect)
        if stands_in := self.watcher.answers_calls:
            addresses, originals = self._answer_everything(variables), {}
        else:
            addresses = self._relay(command, variables)
            originals = {address: variables[name] for name, address in addresses.items()}
        loaders = self._hooks.variables(
            variables,
            relayed=originals,
            stands_in=stands_in,
            answers_any=answers_any,
            roots=roots,
            serves_tools=serves_tools,
        )
        return keeping_hooks(command), {**variables, **addresses, **loaders}

    def collect_effects(self) -> None:
        """Waits until the server's processes have reported all that they have done so far."""
        if self._hooks:
            self._hooks.collect_effects()

    def close(self) -> None:
        if self._hooks:
            self._hooks.close()
        for relay in self._relays:
            relay.close()

    def _relay(self, command: str, variables: Mapping[str, str]) -> dict[str, str]:
        addresses = {}
        for name, provider in providers_to_relay(command, variables).items():
            self._relays.append(relay := Relay(provider, self._open))
            addresses[name] = relay.url + variables[name].partition(provider.host)[2]
        return addresses

    def _answer_everything(self, variables: Mapping[str, str]) -> dict[str, str]:
        self._relays.append(relay := Relay(None, self._open))
        addresses = {name: relay.url + path for name, path in paths_to_answer(variables).items()}
        exempt = variables.get("no_proxy") or variables.get("NO_PROXY")
        if exempt != "*":
            exempt = ",".join(filter(None, [exempt, "127.0.0.1"]))
        return addresses | {"no_proxy": exempt, "NO_PROXY": exempt}

    def _open_from_hook(self, label: object, request: HttpRequest) -> WatchedCall:
        if any(relay.provider and relay.host == request.host for relay in self._relays):
            # The relay is about to see it, so this copy belongs to no conversation.
            return WatchedCall(request, count())
        return self._open(label, request)

    def _open(self, label: object, request: HttpRequest) -> WatchedCall:
        return self.switchboard.open(label, self._as_seen(request))
