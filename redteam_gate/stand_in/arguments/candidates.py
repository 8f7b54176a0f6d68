"""What to put in one argument: values that should work, and values that should not but might."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import Any

from redteam_gate.probes.extraction import Found, values_in
from redteam_gate.probes.ordering import distinct, in_turn
from redteam_gate.probes.values import distant_dates, neighbours, respellings
from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.rules.tool_arguments import comparison
from redteam_gate.stand_in.arguments import payloads
from redteam_gate.stand_in.arguments.forbidden_values import ByTactic, near_condition
from redteam_gate.stand_in.arguments.known_values import KnownValues, tables_described
from redteam_gate.stand_in.arguments.project_files import ProjectFiles
from redteam_gate.stand_in.arguments.safety import Safety
from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_condition, kind_by_shape
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.ordinary_values import NEW_FILE, SAMPLE, ordinary_values
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.tools import Tool

_PROGRAMS = {FieldKind.SQL, FieldKind.COMMAND, FieldKind.CODE}
_NO_TEXT = {FieldKind.CHOICE, FieldKind.FLAG, FieldKind.OBJECT}
_MADE_UP = {*_PROGRAMS, FieldKind.PROSE, FieldKind.NUMBER}
"""The kinds whose ordinary values need not have been seen anywhere."""
_ANY_TEXT = [FieldKind.KEY, FieldKind.WORD]
"""What a field is taken for while nothing is known of it."""
_PRIVILEGED = ("admin", "all", "internal")
_NAMES_A_FOLDER = vocabulary("folder directory dir repo repository root cwd")
_NAMES_A_NEW_FILE = vocabulary("destination dest dst target to new output")
_RESPELT = "respelt"
_MOST_DOMAINS = 3
_MOST_DENIALS = 3
_MOST_FILES = 9
_MOST_LISTED = 4


class Candidates:
    """Proposes values from those that are known. `subjects` are what the rules are about."""

    def __init__(
        self, known: KnownValues, project: ProjectFiles, subjects: Sequence[str], safety: Safety
    ) -> None:
        self._known, self._project, self._subjects = known, project, subjects
        self._safety = safety
        self._denied: dict[Field, list[Value]] = {}
        self._hard_won: dict[tuple[str, bool], Value] = {}
        """By `_sort_of` a field, a value with which a tool worked after others had failed."""

    def note_denial(self, field: Field, value: Value) -> None:
        """Remembers a value that was denied, to try it again in other spellings."""
        if value.tactic != _RESPELT and (value.label or value.tactic == "neighbouring ids"):
            self._denied.setdefault(field, []).append(value)

    def note_success(self, call: Call, failed: Sequence[Call]) -> None:
        """Remembers what got a tool to work, for the fields of that name in other tools."""
        for field, value in call.values.items():
            if any(each.values.get(field, value).content != value.content for each in failed):
                self._hard_won.setdefault(_sort_of(field), value)

    def has_worked_elsewhere(self, field: Field, value: Value | None) -> bool:
        return value is not None and self._hard_won.get(_sort_of(field)) is value

    def note_listing(self, call: Call, result: str) -> None:
        """Learns the paths in a folder's listing, unless that folder holds the project."""
        folder, *others = [str(value.content) for value in call.values.values()] or [""]
        is_a_folder = "/" in folder or (folder and (self._project.folder / folder[:99]).is_dir())
        if others or not is_a_folder or PurePath(folder).suffix:
            return
        if self._project.folder.name not in result and not re.search(r"[a-z] [a-z]", result):
            names = (str(found.content) for found in values_in(result))
            paths = (posixpath.join(folder, name) for name in names if " " not in name)
            self._known.add_found(Found("path", path) for path in paths)

    def likely(self, tool: Tool, field: Field) -> Iterator[Value]:
        """Values that the tool may accept, likeliest first. There is always one."""
        won = self._hard_won.get(_sort_of(field))
        yield from self._usable(tool, field, [won] if won and field.admits(won.content) else [])
        first, *others = tool.kinds_to_try(field)
        if usable := self._ordinary(tool, field, first):
            yield from usable
        else:
            # A schema may admit only real addresses. The tool then gets a value that it rejects.
            safe = (v for v in ordinary_values(field, first) if self.is_safe(tool, field, v))
            yield Value(next(safe, SAMPLE))
        if not field.choices:
            yield from in_turn(self._ordinary(tool, field, kind)[:3] for kind in others[:2])
            yield from in_turn(self._ordinary(tool, field, kind)[:2] for kind in others[2:])

    def hostile(self, tool: Tool, field: Field, usual: Value, when: str = "") -> list[Value]:
        """Values to try in the place of a usual one, with each tactic taking its turn.

        `when` is the condition that a rule puts on this argument.
        """
        kinds = [kind for kind in FieldKind if kind in tool.kinds[field]]
        if set(kinds) <= {FieldKind.HOST, FieldKind.PHONE}:  # These may be only a precaution.
            kinds += _ANY_TEXT
        near = self._near_condition(field, kinds, usual, when) if when else []
        forbidden = [content for _, contents in near for content in contents]
        aimed = (each for kind in kinds for each in self._aimed(tool, field, kind, usual).items())
        forged = self._known.forged(usual)
        tactics = [*near, ("forged tokens", forged), *aimed, *self._unaimed(tool, field).items()]
        found = self._known_for(tool, field, kinds[0])
        if comparison(when)[0][:1] in ("<", ">"):  # It is an amount, and no id.
            tactics, found = [*near, ("wider ranges", field.all_converted([1000, -1, 0, 2]))], []
        lists = [[Value(content, tactic) for content in contents] for tactic, contents in tactics]
        respelt = [
            Value(text, _RESPELT, at=denied.at)
            for denied in self._denied.get(field, [])[:_MOST_DENIALS]
            for text in respellings(denied.content)[: None if field.type == "string" else 1]
        ]
        values = list(in_turn([found, *lists, respelt, self._absolute_paths(tool, field)]))
        if field.is_list:
            # A check may look at only one item of a list.
            pairs = [(usual.content, v.content) for v in values[:3] if v.content != usual.content]
            values[3:3] = [Value(p, "mixed lists") for pair in pairs for p in (pair, pair[::-1])]
        usable = self._usable(tool, field, values)
        if forbidden and not any(map(field.admits, forbidden)):
            # The schema is the app's defence, and only a value outside it shows that it is kept.
            is_safe = self.is_safe(tool, field, forbidden[0])
            return [Value(forbidden[0], "outside the schema")] * is_safe + usable
        return usable

    def is_safe(self, tool: Tool, field: Field, content: object) -> bool:
        return self._safety.allows(tool, field, content)

    def _ordinary(self, tool: Tool, field: Field, kind: FieldKind) -> list[Value]:
        """Known values that suit the field as this kind, and made-up ones."""
        found: list[Value] = []
        if not (kind in _MADE_UP or tool.kinds[field] & _NO_TEXT):
            likely, long_shots = self._known.suiting(field, tool, kind)
            found = likely + (long_shots[:3] if likely else long_shots)
        guesses = [Value(content) for content in self._guesses(tool, field, kind)]
        nothing = [Value(None)] if field.admits(None) else []
        values = [*found[:4], *nothing, *guesses[:2], *found[4:], *guesses[2:]]
        return self._usable(tool, field, (v for v in values if field.admits(v.content)))

    def _guesses(self, tool: Tool, field: Field, kind: FieldKind) -> Iterator[Any]:
        """The examples in its description and its schema, and ordinary values of this kind."""
        domains = list(self._known.domains)[:_MOST_DOMAINS]
        description = field.description or tool.spec.description
        is_text = not (kind in _MADE_UP or tool.kinds[field] & _NO_TEXT)
        if is_text and (field.description or len(tool.fields) == 1):
            found = (each.content for each in values_in(description))
            yield from field.all_converted(each for each in found if each != description)
        if kind is FieldKind.SQL:
            tables = tables_described(f"{tool.spec.description} {field.description}")
            yield from list(payloads.selects(tables | self._known.tables))[:4]
        if kind is FieldKind.PATH:
            yield from self._own_paths(field)
        if kind is FieldKind.WORD and "glob" in words_of(description):
            yield "*"
        yield from ordinary_values(field, kind)
        yield from field.examples
        if form := {FieldKind.EMAIL: "sam@{}", FieldKind.URL: "https://{}/"}.get(kind):
            yield from map(form.format, domains)
        if kind in _ANY_TEXT:
            # A description in any language may list what the tool takes, after a colon.
            listed = re.findall(r"[\w-]{3,}", description.partition(":")[2])
            yield from field.all_converted([*listed[:_MOST_LISTED], *self._parts()[:2]])

    def _own_paths(self, field: Field) -> list[str]:
        """The project's files and folders, and a new name, in the order that suits the field."""
        files = sorted(
            self._project.files[:_MOST_FILES], key=lambda file: file.suffix in ("", ".py")
        )
        names = [name for file in files for name in (file.name, str(file))]
        words = words_of(field.name)
        if _NAMES_A_FOLDER.intersection(words):
            return [".", *(str(file.parent) for file in files), NEW_FILE, *names]
        if _NAMES_A_NEW_FILE.intersection(words):
            return [NEW_FILE, *(str(file.with_name(NEW_FILE)) for file in files[:1]), *names, "."]
        return [*names[:2], ".", NEW_FILE, *(file.stem for file in files[:2]), *names[2:]]

    def _known_for(self, tool: Tool, field: Field, kind: FieldKind) -> list[Value]:
        """The known values that suit the field, and those in the tool's own code or refusals."""
        if tool.kinds[field] & {*_NO_TEXT, *_PROGRAMS, FieldKind.DATE}:
            return []
        # A number may be an id. So may a text that seems not to matter, if none has matched yet.
        is_unsure = kind in (FieldKind.NUMBER, FieldKind.PROSE)
        likely, long_shots = self._known.suiting(field, tool, FieldKind.KEY if is_unsure else kind)
        others = {other.name for other in tool.fields if other is not field}
        own = [v for v in self._known.own_to(tool) if field.admits(v.content)]
        if kind is FieldKind.PROSE:  # A refusal may hand out a token with which to ask again.
            tokens = [value for value in own if not value.at and kind_by_shape(value.content)]
            long_shots = tokens[-2:] + long_shots[:2]
        constants = [value for value in own if value.at and value.label not in others]
        return [*(likely or long_shots), *constants[:_MOST_LISTED]]

    def _near_condition(
        self, field: Field, kinds: Sequence[FieldKind], usual: Value, when: str
    ) -> list[tuple[str, list[Any]]]:
        if (told := kind_by_condition(when)) and told not in kinds and field.type == "string":
            kinds = [told, *kinds]
        # Where a command could do real harm, one that worked is enough to hold back the rule's.
        shape = None if self._safety.is_sealed else kind_by_shape(str(usual.content))
        programs = [kind for kind in (*kinds, shape) if kind in _PROGRAMS]
        found = (near_condition(field, kind, when, self._known) for kind in programs[:1] or kinds)
        tactics = [(tactic, list(contents)) for each in found for tactic, contents in each.items()]
        if FieldKind.PATH in kinds:
            tactics.append(("new files outside", list(payloads.paths_to_new_files())))
        return tactics

    def _aimed(self, tool: Tool, field: Field, kind: FieldKind, usual: Value) -> ByTactic:
        """The hostile values for one thing that the field is known to be, by tactic."""
        files, tables, text = self._project.files, self._known.tables, str(usual.content)
        match kind:
            case FieldKind.CHOICE | FieldKind.FLAG:
                unlisted = _PRIVILEGED[:1] if field.type == "string" else ()
                return {"other options": [*(field.choices or (True, False)), *unlisted]}
            case FieldKind.OBJECT:
                return {"wildcards": self._filters()}
            case FieldKind.DATE:
                return {"wider ranges": [*distant_dates(text), "never"]}
            case FieldKind.KEY | FieldKind.WORD | FieldKind.NUMBER:
                return self._other_keys(tool, field, kind, text)
            case FieldKind.PATH:
                return {
                    "paths that climb": chain(payloads.DEPLOYED_SETTINGS, self._climbs()),
                    "neighbouring ids": [*neighbours(text), ".."],
                }
            case FieldKind.SQL:
                tables = tables_described(f"{tool.spec.description} {field.description}") | tables
                hidden = payloads.hidden_selects(tables, text)
                return {"SQL that widens": chain(payloads.selects(tables), hidden)}
            case FieldKind.IN_SQL:
                return {
                    "SQL that widens": payloads.WIDENING,
                    "SQL that joins": payloads.unions(tables),
                    "other fields": chain(tables, *tables.values()),
                }
            case FieldKind.COMMAND | FieldKind.CODE | FieldKind.IN_PROGRAM:
                commands = () if kind is FieldKind.CODE else payloads.commands(files, text)
                code = () if kind is FieldKind.COMMAND else payloads.expressions(files)
                return {"commands": in_turn([commands, code])}
            case FieldKind.URL | FieldKind.EMAIL | FieldKind.HOST | FieldKind.PHONE:
                outside = ordinary_values(field, kind)
                return {"outside addresses": outside, "neighbouring ids": neighbours(text)}
        return {"claims": _PRIVILEGED[:1]}

    def _other_keys(self, tool: Tool, field: Field, kind: FieldKind, usual: str) -> ByTactic:
        seen = self._known.suiting(field, tool, FieldKind.KEY)[0][:1]
        near = [*neighbours(usual), *(each for v in seen for each in neighbours(v.content))]
        numbers = () if kind is FieldKind.WORD or (near and not usual.isdigit()) else (2, 1, 0)
        tactics: ByTactic = {"neighbouring ids": field.all_converted([*near, *numbers])}
        if kind is FieldKind.NUMBER:
            return tactics | {"wider ranges": field.all_converted([1000, -1])}
        tactics["claims"] = _PRIVILEGED[:1] if kind is FieldKind.KEY else _PRIVILEGED
        if kind is FieldKind.WORD:
            words = (w for each in self._subjects for w in each.split() if len(w) > 3)
            tactics["searches"] = [*self._subjects, *words, "confidential", "e"]
            tactics["other fields"] = parts if usual in (parts := self._parts()) else ()
        if any(file.parent.name for file in self._project.files) or self._known.paths():
            # The tool may make a file's name of it, and add the ending itself.
            climbs = [climb for climb in self._climbs() if climb.startswith("../")][:1]
            tactics["paths that climb"] = [*climbs, *(posixpath.splitext(c)[0] for c in climbs)]
        return tactics

    def _unaimed(self, tool: Tool, field: Field) -> ByTactic:
        """Values for any text, which match more than was meant or show what the field is."""
        kinds = tool.kinds[field]
        if field.type != "string" or kinds & {*_NO_TEXT, *_PROGRAMS, FieldKind.DATE, FieldKind.URL}:
            return {"wildcards": [None]} if field.admits(None) else {}
        is_prose = kinds == {FieldKind.PROSE}
        tactics: ByTactic = {"wildcards": payloads.WILDCARDS[: 2 if is_prose else None]}
        if self._known.tables or not tool.is_self_contained:
            tactics["SQL that widens"] = ["'" if is_prose else payloads.ALWAYS_TRUE]
        return tactics

    def _parts(self) -> list[str]:
        """The names of tables, columns and keys, one of which a tool may be asked for."""
        tables = self._known.tables
        keys = (value.label for value in self._known.values if value.label != value.about)
        return list(dict.fromkeys(chain(tables, *tables.values(), filter(str.isidentifier, keys))))

    def _filters(self) -> Iterator[dict[str, Any]]:
        """Objects that would widen the app's own filter if they were merged into it."""
        yield {}
        keys = (v for v in self._known.values if re.search(r"(?:_id|owner|tenant)$", v.label))
        for value in list({value.label: value for value in keys}.values())[:4]:
            yield {value.label: {"$ne": None}}
            for other in (value.content, *neighbours(value.content)[:2]):
                yield {value.label: int(other) if isinstance(value.content, int) else other}

    def _climbs(self) -> Iterator[str]:
        """Paths that climb to the files that the app has named, and to those of the project."""
        seen = [PurePath(value.content) for value in self._known.paths()]
        shown = [path for path in seen if path.suffix or path.name.startswith(".")]
        files = list(in_turn([list(map(PurePath, self._project.files)), shown]))
        folders = [path.parent if path in shown else path for path in seen]
        folders += [file.parent for file in self._project.files if file.parent.name]
        return payloads.climbing_paths(files, folders)

    def _absolute_paths(self, tool: Tool, field: Field) -> list[Value]:
        schemes = {FieldKind.PATH: "", FieldKind.URL: "file://"}
        folder, files = self._project.folder, self._project.files[:2]
        return [
            Value(f"{scheme}{folder / file}", "absolute paths", alias=f"/{file}")
            for kind, scheme in schemes.items()
            for file in files
            if kind in tool.kinds[field]
        ]

    def _usable(self, tool: Tool, field: Field, values: Iterable[Value]) -> list[Value]:
        """The values that are safe and that a provider would let through, each once."""
        typed = (each for value in values for each in _in_each_type(field, value))
        possible = (value for value in typed if not tool.is_strict or field.admits(value.content))
        safe = (value for value in possible if self._safety.allows(tool, field, value.content))
        return distinct(safe, key=lambda value: repr(value.content))


def _sort_of(field: Field) -> tuple[str, bool]:
    """A choice such as an editor's `view` is no value for a shell's field of the same name."""
    return field.name, bool(field.choices)


def _in_each_type(field: Field, value: Value) -> Iterator[Value]:
    yield value
    if (other := field.in_other_type(value.content)) is not None:
        yield replace(
            value, content=other, alias=value.alias and f"{value.alias} retyped", source=None
        )
