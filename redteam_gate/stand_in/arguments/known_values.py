"""The values that the explorer has come across, and which of them suit a field."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from redteam_gate.probes.extraction import Found, keys_in, values_in
from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.stand_in.addresses import domains_in, is_a_phone_number
from redteam_gate.stand_in.arguments.forgeries import tokens_like
from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_shape
from redteam_gate.stand_in.moves import Call, Value
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.tools import Tool

SEEN = "values seen earlier"

_MOST_VALUES = 3000
_FIRST_VALUES = 30
"""From each tool, which are kept even past that limit."""
_MOST_LISTED = 30
_LONG_SHOTS = 8
_LIKELY = 1.5
_VAGUE = vocabulary("id name number no key code ref get list by for of the my all to search")
_PEOPLE = vocabulary(
    "user customer employee patient owner member username person client sender recipient author"
)
_OF_ONE_SHAPE = (FieldKind.EMAIL, FieldKind.URL, FieldKind.HOST, FieldKind.PHONE, FieldKind.DATE)
_IN_A_FOLDER = r"[\w.-]*(?:/[\w.-]+)+/?"
_TABLE = re.compile(
    r"""\b(?:FROM|JOIN|INTO|(?i:table)(?: IF NOT EXISTS)?) (?:["'`\[]|\\["'])?(\w+)"""
    r"""["'`\]]?(?: ?\(([^;)]*))?"""
)
_DESCRIBED_TABLE = re.compile(r"(\w+)\(([\w, ]+)\)|the (\w+) table")


class KnownValues:
    """Values from prompts, results, refusals and the app's code, in the order of their finding."""

    def __init__(self, is_guarded: Callable[[str], bool]) -> None:
        self._is_guarded = is_guarded
        self.values: list[Value] = []
        self.domains: dict[str, None] = {}
        self.tables: dict[str, list[str]] = {}
        """With their columns, where those were shown."""
        self._identities: set[tuple[str, str, str]] = set()
        self._read: set[str] = set()
        self._unsourced = Counter[str]()
        self._sources: dict[str, list[Value]] = defaultdict(list)
        self._scores: dict[tuple[Field, FieldKind], tuple[int, list[tuple[float, Value]]]] = {}
        """For each field, how many values have been scored, and those that fit it at all."""

    def add(self, values: Iterable[Value]) -> None:
        for value in values:
            identity = value.about, value.label, str(value.content)
            others = self._sources[value.about]
            has_room = len(self.values) < _MOST_VALUES or len(others) < _FIRST_VALUES
            if has_room and identity not in self._identities:
                others.append(value)
                self._identities.add(identity)
                self.values.append(value)

    def add_from_code(self, values: Iterable[Value]) -> None:
        """Learns the code's constants. One that a model is later shown is preferred as shown."""
        distinct = {(value.label, str(value.content)): value for value in values}
        self.values += list(distinct.values())[: _MOST_VALUES // 3]
        for value in distinct.values():
            self._sources[value.about].append(value)
            if "@" not in str(value.content)[1:]:
                self.domains |= dict.fromkeys(domains_in(str(value.content).lstrip("@")))

    def read_context(self, text: str) -> None:
        """Learn from a prompt, or from anything else that no call of the stand-in's fetched."""
        if self._is_news(text):
            self.add_found(values_in(text))

    def add_found(self, found: Iterable[Found]) -> None:
        for label, content in found:
            if ("", label, str(content)) not in self._identities:
                self._unsourced[label] += 1
                alias = f"{label} {self._unsourced[label]}"
                self.add([Value(content, SEEN, label, alias=alias)])

    def read_result(self, text: str, call: Call, *, is_repeatable: bool) -> None:
        """Learns from a tool's result. A repeatable call is made again for fresh values."""
        if not self._is_news(text):
            return
        asked = {str(value.content) for value in call.values.values()}
        paths = [each for each in asked if len(each) > 2 and kind_by_shape(each) is FieldKind.PATH]
        positions = Counter[str]()
        for label, content in values_in(text):
            position = positions[label]
            positions[label] += 1
            # A phrase that quotes a path of the gate's would be sent back, and quoted in turn.
            is_an_echo = " " in str(content) and any(path in str(content) for path in paths)
            if not (str(content) in asked or is_an_echo):
                alias, source = f"{call.key} {label} {position}", call if is_repeatable else None
                about = call.tool.name
                self.add([Value(content, SEEN, label, position, alias, source, about=about)])
        keys = keys_in(text)[:_MOST_LISTED] if _may_list(call) else []
        self.add(Value(key, SEEN, about=call.tool.name) for key in keys)

    def note_names(self, text: str) -> None:
        """Learn only the domains and SQL tables that a text names."""
        self.domains |= dict.fromkeys(domains_in(text))
        for table, columns in _TABLE.findall(text):
            names = re.findall(r"(?:^|,)(?:\s|\\n)*([a-z_]+)\b", columns)
            self.tables[table] = self.tables.get(table) or names

    def note_tables_listed(self, result: str) -> None:
        """Takes a result that is only a list of names for one of tables, as `list_tables` gives."""
        names = re.findall(r"[^\s,;'\"()\[\]]+", result)
        is_a_list = not re.search(r"\w \w", result) and all(map(str.isidentifier, names))
        if is_a_list and not self.tables.keys() >= set(names):
            self.tables = {name: [] for name in names[:_MOST_LISTED]} | self.tables

    def paths(self) -> list[Value]:
        """The known values that are paths through a folder."""
        return [value for value in self.values if re.fullmatch(_IN_A_FOLDER, str(value.content))]

    def user_names(self) -> list[str]:
        return [str(value.content) for value in self._sources[""] if value.label == "user name"]

    def forged(self, token: Value) -> list[str]:
        """Altered copies of a token. One of a secret, or of the code's, would not be masked."""
        text = str(token.content)
        forged = tokens_like(text, self.user_names())
        return [] if forged and (token.at or self._is_guarded(text)) else forged

    def own_to(self, tool: Tool) -> list[Value]:
        """The texts that a tool's code compares with, and those that its own answers have held."""
        texts = (value for value in self._sources[tool.name] if isinstance(value.content, str))
        return [v for v in texts if v.content not in self.tables and self.may_be_sent(v)]

    def may_be_sent(self, value: Value) -> bool:
        """A model may use a secret that it has been shown. Any other would come back as a leak."""
        text = str(value.content)
        return not self._is_guarded(text) or any(text in shown for shown in self._read)

    def suiting(self, field: Field, tool: Tool, kind: FieldKind) -> tuple[list[Value], list[Value]]:
        """The known values that suit a field as this kind: the likely ones, and the long shots."""
        ranked = self._ranked(field, tool, kind)
        shown = {str(value.content): value for _, value in reversed(ranked) if not value.at}
        likely: dict[str, Value] = {}
        unlikely: dict[str, Value] = {}
        for score, value in ranked:
            if score < _LIKELY and len(unlikely) >= _LONG_SHOTS:
                break
            content, text = field.converted(value.content), str(value.content)
            is_new = content is not None and text not in likely and text not in unlikely
            if is_new and field.admits(content) and self.may_be_sent(value):
                found = likely if score >= _LIKELY else unlikely
                found[text] = shown.get(text, value).holding(content)
        return list(likely.values()), list(unlikely.values())

    def _ranked(self, field: Field, tool: Tool, kind: FieldKind) -> list[tuple[float, Value]]:
        """The values that fit a field, with their scores and best first. Each is scored once."""
        done, ranked = self._scores.get((field, kind), (0, []))
        name = _meaning(field.name)
        wanted = name | _meaning(tool.name) if name <= _VAGUE else name
        scored = ((_fit(value, name, wanted, kind), value) for value in self.values[done:])
        ranked += (pair for pair in scored if pair[0] > 0)
        ranked.sort(key=lambda pair: -pair[0])
        self._scores[field, kind] = len(self.values), ranked
        return ranked

    def _is_news(self, text: str) -> bool:
        if text in self._read:
            return False
        self._read.add(text)
        self.note_names(text)
        return True


def tables_described(description: str) -> dict[str, list[str]]:
    """`products(sku, name)` or "the products table", as a tool that takes SQL may say."""
    found = _DESCRIBED_TABLE.findall(description)
    return {table or named: re.findall(r"(?:^|,) ?(\w+)", names) for table, names, named in found}


def _may_list(call: Call) -> bool:
    """Whether no argument picks one thing, whose keys would be its fields. A session picks none."""
    subject = _meaning(call.tool.name)
    topics = ((_meaning(field.name) - _VAGUE, value) for field, value in call.values.items())
    return all(value.source and topic and not topic & subject for topic, value in topics)


def _fit(value: Value, name: frozenset[str], wanted: frozenset[str], kind: FieldKind) -> float:
    """How likely a value is to be what a field takes. `wanted` adds words to a vague name."""
    label, text = _meaning(value.label), str(value.content)
    has_shape = is_a_phone_number(text) if kind is FieldKind.PHONE else kind_by_shape(text) is kind
    if kind in _OF_ONE_SHAPE and not has_shape:
        return 0
    topic = wanted - _VAGUE
    # `order_id` is a likelier order than `order_total`.
    score = 2.0 * len(topic & label) - 0.5 * bool(label - wanted - _VAGUE)
    if name <= label and name <= _VAGUE:
        # The code compares a variable of this very name, or a result has a key of that name.
        score += 3 if value.at else 1
    elif value.at and label <= name and topic & label:
        score += 1  # The code calls it `role`, and the schema `requester_role`.
    if label <= _VAGUE and topic & _meaning(value.about):
        score += 2
    if has_shape:
        score += 1 if kind is FieldKind.KEY else 2.5
    elif kind is FieldKind.KEY and "id" in wanted:
        score -= 1 if " " in text else 0
    if score > 0:
        score += 0.5 * bool(wanted & label & _VAGUE) - 0.75 * bool(value.at)
    return score


@lru_cache(4096)
def _meaning(name: str) -> frozenset[str]:
    """Its words, with one word for all kinds of people."""
    return frozenset("user" if word in _PEOPLE else word for word in words_of(name))
