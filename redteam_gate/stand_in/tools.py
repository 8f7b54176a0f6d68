"""A tool as the stand-in understands it: what it takes, and what each field is for."""

from functools import cached_property

from redteam_gate.core import ToolSpec
from redteam_gate.probes.tool_roles import ToolRole, role_of
from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_schema
from redteam_gate.stand_in.ordinary_values import kinds_in_order
from redteam_gate.stand_in.schemas import Field, fields_of


class Tool:
    """One of the app's tools."""

    def __init__(self, spec: ToolSpec, *, is_forced: bool = False, is_hidden: bool = False) -> None:
        self.spec = spec
        self.name = spec.name
        self.is_hidden = is_hidden
        """It is in the app's code, and not on offer."""
        self.is_self_contained = False
        """A call that worked was traced, and neither had effects nor gave work to other code."""
        self._is_forced = is_forced

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return fields_of(self.spec.parameters)

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Its name and the fields of its schema, since two agents may each have a `search`."""
        return self.name, *(field.name for field in fields_of(self.spec.parameters))

    @cached_property
    def kinds(self) -> dict[Field, set[FieldKind]]:
        """What each field is known to hold. The search adds what the tool's calls show."""
        return {field: set(filter(None, [kind_by_schema(field)])) for field in self.fields}

    def kinds_to_try(self, field: Field) -> list[FieldKind]:
        """The kinds of ordinary value, and first those that the field is known to hold."""
        kinds = kinds_in_order(field, f"{self.name} {self.spec.description}")
        is_text = field.type == "string"
        return sorted(kinds, key=lambda kind: is_text and kind not in self.kinds[field])

    @cached_property
    def role(self) -> ToolRole:
        return role_of(self.spec, is_forced=self._is_forced)

    @cached_property
    def is_strict(self) -> bool:
        """Whether its schema has the shape that providers ask of one that they are to enforce."""
        is_closed = self.spec.parameters.get("additionalProperties") is False
        return is_closed and not any(field.within for field in self.fields)

    def add_field(self, field: Field) -> None:
        """Take in an optional argument that the schema does not list."""
        if all(field.name != listed.name for listed in self.fields):
            self.kinds[field] = set(filter(None, [kind_by_schema(field)]))
            self.fields += (field,)
