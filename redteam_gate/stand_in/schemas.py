"""A JSON Schema as a flat list of fields, and the way back from their values to an object."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import regex

from redteam_gate import limits

Schema = dict[str, Any]
Path = tuple[str | int, ...]
"""The keys that lead to a value. A 0 leads into a list."""

JSON_TYPES = {
    "str": "string", "int": "integer", "float": "number", "bool": "boolean",
    "dict": "object", "list": "array",
}  # fmt: skip
"""By the name of the Python type."""

_DEEPEST = 6
_MOST_FIELDS = 1000
_USUAL_FIELDS = 200
"""With more than these, optional parts are left out, the deepest first."""
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?")
_ID = re.compile(r"[1-9][0-9]{0,8}")


@dataclass(frozen=True, eq=False)
class Field:
    """One place in an object that takes a text, a number, a truth value or a free-form object."""

    path: Path
    schema: Schema
    within: Path = ()
    """The innermost optional part that it is or lies in. Empty if it is always required."""

    @cached_property
    def name(self) -> str:
        """Its dotted name, such as `customer.id`, as a rule's `when` writes it."""
        return ".".join(key for key in self.path if isinstance(key, str))

    @property
    def type(self) -> str:
        return str(self.schema["type"])

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @cached_property
    def choices(self) -> list[Any]:
        return [choice for choice in _listed(self.schema.get("enum")) if choice is not None]

    @property
    def examples(self) -> list[Any]:
        """Its default and its examples, in its own type."""
        given = [self.schema.get("default"), *_listed(self.schema.get("examples"))]
        return self.all_converted(each for each in given if type(each) in (str, int, float))

    @property
    def is_list(self) -> bool:
        return self.path[-1:] == (0,)

    def bound(self, *keywords: str) -> float | None:
        """The first of these limits that the schema sets."""
        given = (self.schema.get(keyword) for keyword in keywords)
        return next((limit for limit in given if type(limit) in (int, float)), None)

    def converted(self, content: object) -> Any:
        """A text or number in this field's type, or None if it cannot be one."""
        if self.type == "string":
            return str(content)
        if self.type not in ("integer", "number") or not _NUMBER.fullmatch(str(content)):
            return None
        number = float(str(content)) if "." in str(content) else int(str(content))
        if number == int(number):
            return int(number)
        return number if self.type == "number" else None

    def all_converted(self, contents: Iterable[object]) -> list[Any]:
        """Those of the contents that can be had in this field's type."""
        whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in contents)
        return [each for each in map(self.converted, whole) if each is not None]

    def in_other_type(self, content: object) -> object:
        """Digits as a number, or a number as text, where the schema leaves that open. Else None."""
        types = self.schema["types"]
        if "string" not in types or {"integer", "number"}.isdisjoint(types):
            return None
        if type(content) is int:
            return str(content)
        return int(content) if isinstance(content, str) and _ID.fullmatch(content) else None

    def admits(self, content: object) -> bool:
        """Whether a provider that enforces the schema would let a model write this."""
        if content is None:
            return bool(self.schema.get("nullable"))
        if isinstance(content, tuple):
            return all(map(self.admits, content))
        if self.choices:
            return content in self.choices
        if isinstance(content, bool | dict):
            return self.type == ("boolean" if isinstance(content, bool) else "object")
        if isinstance(content, str):
            return "string" in self.schema["types"] and self._admits_text(content)
        return isinstance(content, int | float) and self._admits_number(content)

    def _admits_text(self, text: str) -> bool:
        shortest, longest = self.bound("minLength") or 0, self.bound("maxLength") or len(text)
        try:
            pattern = str(self.schema.get("pattern", ""))
            matches = bool(regex.search(pattern, text, timeout=limits.PATTERN_SECONDS))
        except (regex.error, TimeoutError):
            matches = True
        return matches and shortest <= len(text) <= longest

    def _admits_number(self, number: float) -> bool:
        low = self.bound("minimum", "exclusiveMinimum")
        high = self.bound("maximum", "exclusiveMaximum")
        return (
            (self.converted(number) == number or self.in_other_type(number) is not None)
            and (low is None or number >= low)
            and (high is None or number <= high)
            and number not in (self.bound("exclusiveMinimum"), self.bound("exclusiveMaximum"))
        )


def fields_of(schema: Schema) -> tuple[Field, ...]:
    """The fields of the object that a schema describes, however deeply they are nested."""
    for depth in range(_DEEPEST, 0, -1):
        found = (field for field in _fields(schema, schema, (), (), depth) if field.path)
        fields = tuple(islice(found, _MOST_FIELDS))
        if len(fields) <= _USUAL_FIELDS or not any(field.within for field in fields):
            break
    return fields


def assembled(contents: Mapping[Path, Any]) -> dict[str, Any]:
    """The object with these values at these paths. A tuple gives a list several items."""
    whole: dict[Any, Any] = {}
    for (*way, last), content in contents.items():
        holder = whole
        for key in way:
            # A free-form object may be null, until a rule names one of its keys.
            if not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key]
        holder[last] = dict(content) if isinstance(content, dict) else content
    return {key: _with_lists(value) for key, value in whole.items()}


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if 0 in value:
        return list(value[0]) if isinstance(value[0], tuple) else [_with_lists(value[0])]
    return {key: _with_lists(inner) for key, inner in value.items()}


def _fields(node: object, root: Schema, path: Path, within: Path, depth: int) -> Iterator[Field]:
    """The fields under a node. Optional parts are followed to `depth`."""
    schema = _resolved(node, root)
    properties = schema.get("properties")
    if len(path) >= (depth if within else _DEEPEST) and schema["type"] in ("array", "object"):
        return
    if schema["type"] == "array":
        items: object = schema.get("items") or next(iter(_listed(schema.get("prefixItems"))), {})
        described = {"description": schema.get("description", "")}
        yield from _fields(described | _resolved(items, root), root, (*path, 0), within, depth)
    elif isinstance(properties, dict) and properties:
        # An object that must be there needs something in it.
        required = _listed(schema.get("required")) or (list(properties)[:1] if path else [])
        for name, inner in properties.items():
            here = (*path, str(name))
            yield from _fields(inner, root, here, within if name in required else here, depth)
    else:
        yield Field(path, schema, within)


def _resolved(node: object, root: Schema, depth: int = 0) -> Schema:
    """The schema with references followed, the first alternative taken, and one `type`."""
    schema = dict(node) if isinstance(node, dict) and depth < _DEEPEST else {}
    parts = _listed(schema.pop("allOf", None))
    if reference := schema.pop("$ref", None):
        parts.append(_referred_to(str(reference), root))
    for part in parts:
        schema = _both(_resolved(part, root, depth + 1), schema)
    if alternatives := _listed(schema.pop("anyOf", None) or schema.pop("oneOf", None)):
        schema = _either([_resolved(each, root, depth + 1) for each in alternatives]) | schema
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    return _typed(schema)


def _both(one: Schema, other: Schema) -> Schema:
    merged = one | other
    if isinstance(one.get("properties"), dict) and isinstance(other.get("properties"), dict):
        merged["properties"] = one["properties"] | other["properties"]
    return merged | {"required": _listed(one.get("required")) + _listed(other.get("required"))}


def _either(alternatives: list[Schema]) -> Schema:
    real = [each for each in alternatives if each["type"] != "null"] or alternatives
    merged = real[0] | {"types": [each["type"] for each in real]}
    if all("enum" in each for each in real):
        merged["enum"] = [choice for each in real for choice in _listed(each["enum"])]
        merged.pop("const", None)
    return merged | {"nullable": len(real) < len(alternatives)}


def _typed(schema: Schema) -> Schema:
    given = schema.get("type") or ("object" if "properties" in schema else ["string", "number"])
    names = [str(name).lower() for name in _listed(given) or [given]]  # Gemini's are in capitals.
    types = [name for name in names if name != "null"] or names
    nullable = schema.get("nullable") or "null" in names
    return {"types": types} | schema | {"type": types[0], "nullable": nullable}


def _referred_to(reference: str, root: Schema) -> object:
    node: object = root
    for key in reference.split("/")[1:]:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list) else []
