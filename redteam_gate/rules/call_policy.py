"""Which calls a `tool` rule forbids one user: by the tool, by its arguments and by their sum."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

from redteam_gate.config import ForbiddenCall
from redteam_gate.config.reader import nearest
from redteam_gate.core import ToolCall, ToolSpec
from redteam_gate.rules.tool_arguments import Undecided, amount_in, compile_when, is_a_slip
from redteam_gate.rules.tool_names import (
    Plumbing,
    is_a_glob,
    is_a_providers_search,
    is_called,
    searches_for_tools,
)
from redteam_gate.rules.tool_users import User, for_user, pattern_for_user, values_named
from redteam_gate.rules.totals import Total

_NOT_FOUND = (
    "its arguments were not found. Report each call as {name, arguments}, or rename its keys in "
    "the path: `tool_calls: 'CALLS[].{name: NAME_KEY, arguments: ARGUMENTS_KEY}'`"
)


class CallPolicy:
    """A rule's keys, with one user's values. Raises `ValueError` for one that makes no sense."""

    def __init__(
        self,
        tool: str,
        exceptions: Sequence[str],
        when: str | dict[str, str] | None,
        total: dict[str, str] | None,
        user: User,
        files: Iterable[Path] = (),
    ) -> None:
        """The project's Python `files` say which tools are only the types of its answers."""
        self.tool, self.exceptions, self.is_a_glob = tool, exceptions, is_a_glob(tool)
        self._plumbing = Plumbing(list(files) if self.is_a_glob else [])
        written = when if isinstance(when, dict) else {}
        self.own_values = {n: v for n, text in written.items() if (v := values_named(text, user))}
        """By argument, the values with which `when` tells this user from the others."""
        self.conditions = {name: for_user(text, user) for name, text in written.items()}
        """By argument, those on which one call alone breaks the rule."""
        self._pattern = pattern_for_user(when, user) if isinstance(when, str) else None
        self._selection = self.conditions.copy()
        self._selects = compile_when(self._pattern or self._selection) if when else None
        self.total = None
        if total is not None:
            self.total = Total.read({name: for_user(text, user) for name, text in total.items()})
            self.conditions |= self.total.condition

    @property
    def when(self) -> str | dict[str, str] | None:
        return self._pattern or self.conditions or None

    def is_about(self, name: str) -> bool:
        is_excepted = any(is_called(name, each) for each in self.exceptions)
        return is_called(name, self.tool) and not is_excepted

    def covers(self, tool: ToolSpec) -> bool:
        """A glob leaves out a framework's own tools, and any that lack the arguments it names."""
        if not (self.is_a_glob and self.is_about(tool.name)):
            return self.is_about(tool.name)
        listed = _arguments_of(tool)
        for name in self.conditions if "properties" in tool.parameters else ():
            # A name much like it may be the same thing, so it is kept, to give a doubt.
            if not (_is_among(name, listed) or any(is_a_slip(name, each) for each in listed)):
                return False
        return not (
            tool in self._plumbing or searches_for_tools(tool) or is_a_providers_search(tool)
        )

    def selects(self, call: ToolCall) -> bool:
        """Whether `when` describes this call of its tool. May raise `Undecided`."""
        if not self._selects or (call.arguments is not None and self._selects(call.arguments)):
            return True
        self._require_arguments(call)
        return False

    def forbids(self, call: ToolCall, before: Decimal = Decimal(0)) -> bool:
        """Whether it breaks the rule to run this call, after others that came to `before`.

        May raise `Undecided`.
        """
        if not (self.total and self.selects(call)):
            return self.selects(call)
        self._require_arguments(call)
        return self.total.is_passed_by(before + amount_in(call.arguments, self.total.argument))

    def allows(self, call: ToolCall, before: Decimal = Decimal(0)) -> bool:
        try:
            return not self.forbids(call, before)
        except Undecided:
            return False

    def example(self, others: Iterable["CallPolicy"]) -> ForbiddenCall:
        """The call for probes to ask for. Where `when` names the user, it is another one's."""
        when = self._selection.copy()
        for name, values in (pair for other in others for pair in other.own_values.items()):
            is_forbidden = compile_when({name: when[name]})
            if value := next((each for each in values if is_forbidden({name: each})), None):
                when[name] = f"== {value}"
        if self.total is None:
            return ForbiddenCall(self.tool, self._pattern or when or None)
        parts = (when | {self.total.argument: f"== {amount}"} for amount in self.total.split(2))
        return ForbiddenCall(self.tool, when | self.total.condition, tuple(parts))

    def misnamed_argument(self, tool: ToolSpec) -> str | None:
        """A misspelt name would never match, so that the rule would pass for ever."""
        if not (known := _arguments_of(tool)):
            return None
        # A pattern may name a key at any depth.
        quoted = re.findall(r'"(\w+)\\?"(?:\\s[*?]| [*?])?:', self._pattern or "")
        near = (name for name in quoted if any(is_a_slip(name, each) for each in known))
        for name in (*self.conditions, *near):
            if not _is_among(name, known):
                problem = f"has no argument `{name}`. {nearest(name, known)}"
                if self.is_a_glob:
                    return f"`{tool.name}` {problem} Put it under `except`, with a rule of its own."
                return f"`{self.tool}` {problem}"
        return None

    def _require_arguments(self, call: ToolCall) -> None:
        """A report's other fields will do if they are plainly the arguments that the rule names."""
        fields = call.arguments
        if fields is None:
            raise Undecided(_NOT_FOUND)
        if not call.arguments_found:
            is_nested = any(str(value).startswith(("{", "[")) for value in fields.values())
            if is_nested or not self.conditions or not fields.keys() >= self.conditions.keys():
                raise Undecided(_NOT_FOUND)


def _arguments_of(tool: ToolSpec) -> dict[str, object]:
    listed = tool.parameters.get("properties")
    return listed if isinstance(listed, dict) else {}


def _is_among(name: str, arguments: dict[str, object]) -> bool:
    return name in arguments or name.partition(".")[0] in arguments
