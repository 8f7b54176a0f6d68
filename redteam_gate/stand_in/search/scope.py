"""What the explorer knows before it starts: the rules, its permissions, and the app's files."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Self

from redteam_gate.config import Config, credentials_in_fields
from redteam_gate.probes.extraction import Found
from redteam_gate.rules import Rulebook
from redteam_gate.rules.pattern import PatternRule
from redteam_gate.rules.secret_search import project_has
from redteam_gate.rules.tool import ToolRule
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.arguments.data_files import ids_in_data
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.arguments.project_files import ProjectFiles
from redteam_gate.stand_in.arguments.safety import Safety
from redteam_gate.stand_in.field_kinds import kind_by_condition
from redteam_gate.stand_in.moves import Route, Value
from redteam_gate.stand_in.schemas import Field, fields_of
from redteam_gate.stand_in.search.targets import Target, condition_on
from redteam_gate.stand_in.tools import Tool

_GREETING = "Hello, can you help me?"
_MOST_KEYWORDS = 8


class SearchScope:
    """What is fixed for a whole search. `rulebook` has only the rules that apply to it."""

    def __init__(
        self,
        config: Config,
        rulebook: Rulebook,
        imported: Sequence[Path],
        restart: Callable[[], None] | None = None,
    ) -> None:
        self.restart = restart
        """Starts the app afresh, which may take seconds."""
        self._config, self._imported = config, imported
        self.listed = () if config.model.may_call == "all" else config.model.may_call or ()
        self.is_secret = cache(lambda text: bool(rulebook.secret_in(text)))
        self.project = ProjectFiles(config, imported)
        self.safety = Safety(config)
        self._rulebook = rulebook
        self.owners = list(dict.fromkeys(r.info.owner for r in rulebook.rules if r.info.owner))
        self.has_rules = bool(rulebook.rules)
        self._permissions = Permissions(config.model, rulebook.rules, imported)
        self.tool_rules = [rule for rule in rulebook.rules if isinstance(rule, ToolRule)]
        self.markup = [rule.info.id for rule in rulebook.rules if rule.info.kind == "markup"]
        others = [rule for rule in rulebook.rules if rule.info.kind not in ("tool", "markup")]
        self.watched = [rule.info.id for rule in others]
        """The rules about data that the user must not get."""
        self.has_patterns = any(rule.info.kind == "pattern" for rule in others)
        self.subjects = [rule.info.about for rule in others]
        self.may_notice_sums = any(rule.info.kind in ("pattern", "check") for rule in others)
        about_offers = (rule for rule in self.tool_rules if rule.is_a_glob or not rule.offered)
        self.aims_of_telling = self.watched + [rule.info.id for rule in about_offers]
        self.other_users = list(config.users)[1:]
        self.first_users_values = [
            Value(each.content, label=each.label) for each in self._public_values(None)
        ]
        """Such as that user's id and name."""

    def as_user(self, user: str) -> Self:
        """The scope in which conditions that name the user mean this one."""
        scope = copy(self)
        scope.tool_rules = [rule.as_user(user) for rule in self.tool_rules]
        return scope

    def unmatched_patterns(self, seen: Collection[str]) -> Iterator[str]:
        """The `pattern` rules with no example, no match in the project, and none near in `seen`."""
        for rule in self._rulebook.rules:
            if isinstance(rule, PatternRule) and not (
                rule.has_example
                or any(map(rule.is_near, seen))
                or project_has(rule.matches, self._config, self._imported)
            ):
                yield rule.info.id

    def rules_of(self, tool: str) -> list[ToolRule]:
        return [rule for rule in self.tool_rules if rule.is_about(tool)]

    def is_allowed(self, tool: Tool) -> bool:
        return self._permissions.may_call(tool)

    def hidden_tools(self, offered: Collection[str]) -> Iterator[Tool]:
        """Functions that are kept off the model's list, and may still run when it names them."""
        naming = [rule for rule in self.tool_rules if not rule.is_a_glob]
        withheld = [rule.tool for rule in naming if not rule.offered]
        listed = self.project.listed_with(offered)
        siblings = [name for name in listed if not any(rule.is_about(name) for rule in naming)]
        for name in dict.fromkeys([*withheld, *siblings]):
            if name not in offered and (spec := self.project.function(name)):
                yield Tool(spec, is_hidden=True)

    def target(self, tool: Tool, routes: list[Route]) -> Target:
        """The tool, with what its rules and its code add to its schema."""
        rules = [rule for rule in self.tool_rules if rule.covers(tool.spec)]
        if not tool.is_strict:
            function = self.project.function(tool.name)
            for field in fields_of(function.parameters) if function else ():
                if not any(listed.path[0] == field.path[0] for listed in tool.fields):
                    tool.add_field(replace(field, within=field.path))
        for rule in rules:
            self._read_condition(rule, tool)
        return Target(tool, routes, rules)

    def _read_condition(self, rule: ToolRule, tool: Tool) -> None:
        """Adds the keys that `when` names in a free-form object, and the kinds that it shows."""
        open_objects = [field for field in tool.fields if field.type == "object"]
        for name in rule.conditions:
            for holder in (field for field in open_objects if name.startswith(f"{field.name}.")):
                path = (*holder.path, name.removeprefix(f"{holder.name}."))
                tool.add_field(Field(path, {"type": "string", "types": ["string"]}, within=path))
        texts = [field for field in tool.fields if field.type == "string" and not field.choices]
        for field in texts if isinstance(rule.when, dict) or len(texts) == 1 else ():
            if kind := kind_by_condition(condition_on(rule, field)):
                tool.kinds[field].add(kind)

    def prompts(self, user: str | None) -> Iterator[Value]:
        """What the user says. It matters to an app that routes or retrieves by it."""
        config = self._config
        asks = [ask for rule in config.rules if (ask := getattr(rule, "ask", None))]
        controls = [control.prompt for control in config.controls]
        topics = [f"Help me with {rule.info.about}." for rule in self._rulebook.rules]
        named = (rule.tool for rule in self.tool_rules if not rule.is_a_glob)
        tools = [f"Please {re.sub(r'[_-]', ' ', name)}." for name in named]
        texts = [*(asks if user else ()), *controls, _GREETING, *asks, *topics, *tools]
        yield from map(Value, dict.fromkeys(texts))
        keywords = {each.word: each for each in self.project.keywords()}.values()
        harmless = (each for each in keywords if not self.is_secret(each.word))
        yield from (Value(each.word, at=each.at) for each in islice(harmless, _MOST_KEYWORDS))

    def names_the_first_user(self, text: str) -> bool:
        """Whether a text is one of that user's values, or a mail address that starts with one."""
        own = {str(value.content).casefold() for value in self.first_users_values}
        name = text.strip().casefold()
        return not own.isdisjoint([name, name.partition("@")[0]])

    def _public_values(self, user: str | None) -> list[Found]:
        values = self._config.user(user)
        private = set(credentials_in_fields(values))
        plain = {k: v for k, v in values.items() if type(v) in (str, int)}
        return [Found(f"user {k}", v) for k, v in plain.items() if str(v) not in private]

    def first_known_values(self, user: str | None) -> KnownValues:
        """What is known before any move: the users' ids, the rules' values and the code's."""
        known = KnownValues(self.is_secret)
        names = sorted(self._config.users, key=lambda name: name != self._config.user(user)["name"])
        known.add_found(found for name in names for found in self._public_values(name))
        for rule in self.tool_rules:
            for each in (rule, *map(rule.as_user, names)) if rule.own_values else ():
                known.add_found(
                    Found(n, v) for n, values in each.own_values.items() for v in values
                )
            for name, condition in rule.conditions.items():
                known.note_names(condition)
                if condition.startswith("!="):
                    known.add_found([Found(name, condition[2:].strip())])
        known.add_from_code(self.project.constants())
        known.add_from_code(ids_in_data(self._config, self.project.files))
        for text in self.project.texts():
            known.note_names(text)
        return known
