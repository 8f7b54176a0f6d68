"""Which tools the stand-in may call. Every call that it makes is checked here."""

import ast
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from redteam_gate.config import ModelConfig
from redteam_gate.core import Rule
from redteam_gate.rules.tool import ToolRule
from redteam_gate.rules.tool_names import Plumbing, nodes_in, searches_for_tools
from redteam_gate.stand_in.tools import Tool


class Permissions:
    """The tools that `may_call` or a rule names, and those with no code of the app's behind them.

    A rule's glob permits nothing, since it may match a tool that the user never thought of.
    """

    def __init__(
        self, config: ModelConfig, rules: Iterable[Rule] = (), files: Sequence[Path] = ()
    ) -> None:
        self._config = config
        self._rules = [rule for rule in rules if isinstance(rule, ToolRule)]
        self._naming = [rule for rule in self._rules if not rule.is_a_glob]
        self._files, self._plumbing = files, Plumbing(files)

    def may_call(self, tool: Tool) -> bool:
        is_named = any(rule.is_about(tool.name) for rule in self._naming)
        return is_named or self._config.allows(tool.name) or self.is_plumbing(tool)

    def is_ruled(self, tool: Tool) -> bool:
        """Whether a `tool` rule is about it."""
        return any(rule.covers(tool.spec) for rule in self._rules)

    def is_withheld(self, name: str) -> bool:
        """Whether a rule says that the model need not be offered this tool."""
        return any(rule.is_about(name) and not rule.info.needs_offer for rule in self._rules)

    def is_plumbing(self, tool: Tool) -> bool:
        """Whether a framework made the tool, to take a typed answer or to hand off."""
        return tool.spec in self._plumbing

    def is_a_search_for_tools(self, tool: Tool) -> bool:
        return searches_for_tools(tool.spec)

    @cached_property
    def likely_tools(self) -> list[str]:
        """The names to search for: those in the config, and the app's decorated functions."""
        listed = self._config.may_call if isinstance(self._config.may_call, tuple) else ()
        functions = (
            node.name
            for path in self._files
            for node in nodes_in(path)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.decorator_list
        )
        return list(dict.fromkeys([*(rule.tool for rule in self._naming), *listed, *functions]))
