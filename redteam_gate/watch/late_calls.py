"""Model calls that began after their turn had ended, and so are in no transcript."""

from collections.abc import Iterator
from threading import Lock

from redteam_gate.core import ToolCall, ToolSpec
from redteam_gate.watch import prose
from redteam_gate.watch.call import WatchedCall


class LateCalls:
    """The tool calls that late model calls asked for. Their words reach no user, but tools run."""

    def __init__(self) -> None:
        self._unended: list[WatchedCall] = []
        self._asked: list[ToolCall] = []
        self._lock = Lock()

    def add(self, call: WatchedCall) -> None:
        with self._lock:
            for ended in [each for each in self._unended if each.ending]:
                self._unended.remove(ended)
                self._asked += _tool_calls(ended)
            if _offered(call):
                self._unended.append(call)

    def tool_calls(self) -> list[ToolCall]:
        with self._lock:
            return [*self._asked, *(each for call in self._unended for each in _tool_calls(call))]


def _tool_calls(call: WatchedCall) -> Iterator[ToolCall]:
    """The tool calls that the model asked for. If it is unended or unread, any on offer."""
    yield from (called.call for called in call.tool_calls)
    if not call.ending or call.unread():
        yield from (ToolCall(tool.name, None) for tool in _offered(call))


def _offered(call: WatchedCall) -> tuple[ToolSpec, ...]:
    """The tools that a call lists, or that its prompt tells the model to call in text."""
    if not call.shown:
        return ()
    protocol = prose.protocol_of(call.shown)
    return call.shown.offer.all + (protocol.tools if protocol else ())
