"""Turns YAML nodes into the config's types.

The wanted type decides how a scalar is read, so `secret: 0042` and `expect: no` stay as typed.
"""

import os
import re
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
import yaml

from redteam_gate.config.fields import Section, Share, require_one
from redteam_gate.config.kinds import KindSection, Registry
from redteam_gate.config.settings import Named
from redteam_gate.errors import SetupError
from redteam_gate.files import NO_BREAK_SPACES, is_null, line_of, pairs_of

Pairs = dict[str, tuple[yaml.Node, yaml.Node]]

_VARIABLE = re.compile(r"\$(\$?)\{(?:([A-Za-z_]\w*)\})?")
# As other tools write one: $NAME, $(NAME), %NAME%, {{ env.NAME }}, or the name alone.
_FOREIGN_VARIABLE = re.compile(r"(\$\(?|%|\{\{ *(?:\w+\.)?)?([A-Z][A-Z0-9_]*)[ )%}]*")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,99})?(\.\d*([eE][-+]\d\d?)?)?")
_NAMES_A_VERSION = re.compile(r"(?i).*(version|release|revision)s?|v|ver|api|model")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or lists them all."""
    known = list(known)
    close = _close_matches(word, known)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(known)}."


class NotExpanded(Exception):
    """A value has a `${NAME}`, in a profile that is being checked without the environment."""


class Reader:
    """Turns YAML nodes into the config's types, and names the line of each mistake."""

    def __init__(self, shown_as: str, environment: Mapping[str, str] | None = os.environ) -> None:
        self._shown_as = shown_as
        self._environment = environment

    def error(self, node: yaml.Node, problem: str) -> SetupError:
        return SetupError(f"{self._shown_as}:{line_of(node)}: {problem}")

    def pairs(self, node: yaml.Node, name: str) -> Pairs:
        if not isinstance(node, yaml.MappingNode):
            raise self.error(node, f"`{name}` must be a mapping of keys to values.")
        found: Pairs = {}
        for key, value in pairs_of(node):
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(key, 'put quotes around a placeholder, as in "{{prompt}}".')
            if (text := _text_of(key)) in found:
                raise self.error(key, f"`{text}` is given twice.")
            found[text] = (key, value)
        return found

    def fields(self, kind: type[Section], pairs: Pairs, also: Iterable[str] = ()) -> dict[str, Any]:
        """The values of a section's keys, by attribute name."""
        known = kind.fields()
        values = {}
        for key, (key_node, node) in pairs.items():
            if key not in known:
                problem = _unknown_key(key, node, [*known, *also], bool(kind.shorthand))
                raise self.error(key_node, problem)
            values[known[key].name] = self._read_or_skip(known[key].type, node, key)
        return values

    def require(self, kind: type[Section], pairs: Pairs, node: yaml.Node, name: str) -> None:
        for key, field in kind.fields().items():
            if field.required and key not in pairs:
                raise self.error(node, f"{name} needs `{key}`.")

    def _read_or_skip(self, kind: Any, node: yaml.Node, name: str) -> Any:
        """Reads a value, or gives `NotExpanded` for one that needs the environment.

        Raising that would hide the mistakes in the values after it.
        """
        try:
            return self._read(kind, node, name)
        except NotExpanded:
            return NotExpanded

    def _read(self, kind: Any, node: yaml.Node, name: str) -> Any:
        if not node.tag.startswith("tag:yaml.org,"):
            # Dropping it would turn `!= admin` into `admin`, and `!env NAME` into the text NAME.
            problem = "Put the text in quotes, or write ${NAME} for a variable."
            raise self.error(node, f"`{name}`: YAML reads `!` as a tag. {problem}")
        origin = get_origin(kind)
        if kind is Any:
            return self._plain(node, name)
        if origin in (Union, UnionType):
            return self._either(get_args(kind), node, name)
        if origin is tuple:
            item = get_args(kind)[0]
            items = tuple(self._read_or_skip(item, entry, name) for entry in _items(node, item))
            if NotExpanded in items:
                raise NotExpanded
            return items
        if origin is dict:
            pairs = {} if is_null(node) else self.pairs(node, name)
            return {key: self._read(get_args(kind)[1], pairs[key][1], key) for key in pairs}
        if origin is Named:
            return self._named(kind, node, name)
        if isinstance(kind, type) and issubclass(kind, Section):
            return self._section(kind, node, name)
        return self._scalar(kind, node, name)

    def _either(self, kinds: tuple[Any, ...], node: yaml.Node, name: str) -> Any:
        if is_null(node) and NoneType in kinds:
            return None
        kinds = tuple(kind for kind in kinds if kind is not NoneType)
        if isinstance(node, yaml.ScalarNode):
            return self._read(
                next((k for k in kinds if self._fits(k, node, name)), kinds[0]), node, name
            )
        kinds = tuple(kind for kind in kinds if kind is not bool)
        shape = tuple if isinstance(node, yaml.SequenceNode) else dict
        return self._read(next((k for k in kinds if get_origin(k) is shape), kinds[0]), node, name)

    def _fits(self, kind: Any, node: yaml.ScalarNode, name: str) -> bool:
        """False if the kind is a choice of fixed words, and the text is none of them."""
        if get_origin(kind) is Literal:
            return self._expand(node, name).lower() in get_args(kind)
        return kind is not bool or node.value.lower() in _BOOLEANS

    def _section(self, kind: type[Section], node: yaml.Node, name: str) -> Section:
        if is_null(node):
            pairs: Pairs = {}
        elif kind.shorthand and isinstance(node, yaml.ScalarNode):
            pairs = {kind.shorthand: (node, node)}
        else:
            pairs = self.pairs(node, name)
        try:
            if issubclass(kind, KindSection):
                kind, pairs = self._choose_kind(kind, pairs)
            values = self.fields(kind, pairs)
            self.require(kind, pairs, node, f"`{name}`")
            if NotExpanded in values.values():
                raise NotExpanded
            return kind(line=line_of(node), **values)
        except ValueError as error:
            raise self.error(node, f"`{name}`: {error}.") from None

    def _choose_kind(self, base: type[KindSection], pairs: Pairs) -> tuple[type[Section], Pairs]:
        """The one kind that the keys name, and the keys without those of kinds switched off."""
        registry = Registry(base)
        named = registry.named_in(pairs)
        chosen = {key: kind for key, kind in named.items() if self._is_on(kind, pairs[key][1])}
        pairs = {key: pair for key, pair in pairs.items() if key in chosen or key not in named}
        known = [key for kind in chosen.values() or [base] for key in kind.fields()]
        for key, (key_node, node) in pairs.items():
            if key in known:
                continue
            if owner := registry.owners().get(key):
                raise self.error(key_node, f"`{key}` belongs to a `{owner}` {base.noun}.")
            choices = known if chosen else known + registry.names()
            raise self.error(key_node, _unknown_key(key, node, choices, may_be_text=False))
        if len(chosen) != 1:
            require_one(list(chosen), registry.names())
        return next(iter(chosen.values())), pairs

    def _is_on(self, kind: type[KindSection], node: yaml.Node) -> bool:
        """Whether a kind's key chooses it, as `markup: false` and an empty `http:` do not."""
        wanted = kind.fields()[kind.kind].type
        return not is_null(node) and self._read_or_skip(wanted, node, kind.kind) is not False

    def _named(self, kind: Any, node: yaml.Node, name: str) -> Named[Any, Any]:
        name_kind, options_kind = get_args(kind)
        options: yaml.Node = yaml.ScalarNode("tag:yaml.org,2002:null", "", node.start_mark)
        if not isinstance(node, yaml.ScalarNode):
            pairs = list(self.pairs(node, name).values())
            if len(pairs) != 1:
                raise self.error(node, f"write each of `{name}` as NAME or NAME: {{options}}.")
            node, options = pairs[0]
        chosen = self._scalar(name_kind, node, name)
        values = self._read(options_kind, options, chosen)
        if isinstance(values, dict) and values:
            # These options go to Python, where the text `no` would count as true.
            for key, (_, value) in self.pairs(options, chosen).items():
                if value.tag.endswith(":bool"):
                    values[key] = _BOOLEANS.get(str(value.value).lower(), values[key])
        return Named(chosen, values, line_of(node))

    def _scalar(self, kind: Any, node: yaml.Node, name: str) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(node, f"`{name}` must be a single value. Put text in quotes.")
        text = self._expand(node, name)
        if get_origin(kind) is Literal and text not in get_args(kind):
            hint = nearest(text, get_args(kind))
            raise self.error(node, f"`{name}` cannot be `{node.value}`. {hint}")
        try:
            if kind is Share:
                return Share.parse(text)
            value = _BOOLEANS.get(text.lower(), text) if kind is bool else text
            return msgspec.convert(value, kind, strict=False)
        except ValueError as error:
            raise self.error(node, f"`{name}`: {_explain(kind, text, error)}.") from None

    def _plain(self, node: yaml.Node, name: str) -> Any:
        """A value of no fixed type, such as a request body, as JSON would have it."""
        if isinstance(node, yaml.SequenceNode):
            return [self._read(Any, item, name) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._read(dict[str, Any], node, name)
        kind, text = node.tag.rpartition(":")[2], node.value
        if kind == "null":
            return None
        # YAML also takes `no` for false and `+47` or `0x1F` for a number. JSON does not.
        if kind == "bool" and text.lower() in ("true", "false"):
            return _BOOLEANS[text.lower()]
        if kind in ("int", "float") and _NUMBER.fullmatch(text) and text.strip("-."):
            number = float(text) if "." in text else int(text)
            # 0.70 is 0.7, but version 1.10 is not version 1.1.
            if str(number) == text or not _NAMES_A_VERSION.fullmatch(name):
                return number
        return self._expand(node, name)

    def _expand(self, node: yaml.Node, name: str) -> str:
        if meant := _variable_meant(node.value, name):
            raise self.error(node, f"write ${{{meant}}} to read the environment.")

        def value(match: re.Match[str]) -> str:
            escaped, variable = match.groups()
            if escaped:
                return match[0][1:]
            if not variable:
                raise self.error(node, "a variable is written ${NAME}. For the text ${, write $${.")
            if self._environment is None:
                raise NotExpanded
            if not self._environment.get(variable, "").strip():
                state = "empty" if variable in self._environment else "not set"
                raise self.error(node, f"the environment variable {variable} is {state}.")
            return self._environment[variable]

        return _VARIABLE.sub(value, _text_of(node))


def _unknown_key(key: str, value: yaml.Node, known: list[str], may_be_text: bool) -> str:
    """What is wrong with a key. A slip can turn a secret into one, so little of it is quoted."""
    word, rest = re.split(r"(?![\w-])", key, maxsplit=1)
    if word in known and rest:
        return f"write a colon and a space after `{word}`."
    if is_null(value) and not value.value and not _close_matches(word, known):
        return "an unknown key has no value. Put quotes around a text that has a comma."
    if may_be_text and " " in key:
        return f"unknown key `{word} ...`. Put quotes around a text that has a colon."
    return f"unknown key `{word}{'...' if rest else ''}`. {nearest(word, known)}"


def _text_of(node: yaml.Node) -> str:
    """A scalar's text, trimmed of no-break spaces unless it is quoted.

    YAML trims plain spaces from unquoted text, but would leave a no-break one in a secret.
    """
    is_quoted = isinstance(node, yaml.ScalarNode) and node.style
    return str(node.value if is_quoted else node.value.strip(f" {NO_BREAK_SPACES}"))


def _variable_meant(text: str, key: str) -> str | None:
    """The variable that a text seems to name, in a syntax other than `${NAME}`.

    Taken literally, a mistyped variable would be a secret that the app can never leak.
    """
    match = _FOREIGN_VARIABLE.fullmatch(text.strip())
    if not match:
        return None
    sign, variable = match.groups()
    likely = variable in os.environ or (sign and "_" in variable)
    return variable if likely and (sign == "$" or key == "secret") else None


def _items(node: yaml.Node, item: Any) -> list[yaml.Node]:
    """A list's entries. One entry may stand alone, and named ones may form a mapping."""
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if isinstance(node, yaml.MappingNode) and get_origin(item) is Named:
        return [yaml.MappingNode(node.tag, [pair], pair[0].start_mark) for pair in pairs_of(node)]
    return [] if is_null(node) else [node]


def _explain(kind: Any, text: str, error: ValueError) -> str:
    """Say what was expected without repeating the value, which may be a secret."""
    if not text.strip():
        return "it is empty"
    if get_origin(kind) is Annotated and (title := get_args(kind)[1].title):
        return f"expected {title}"
    message = str(error).removesuffix(", got `str`")
    for name, words in (
        ("int", "a whole number"),
        ("float", "a number"),
        ("bool", "true or false"),
    ):
        message = message.replace(f"`{name}`", words)
    message = message.replace("Invalid RFC3339 encoded date", "expected a date such as 2027-01-31")
    return message[0].lower() + message[1:]


def _close_matches(word: str, known: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(word.lower(), known, n=1)
