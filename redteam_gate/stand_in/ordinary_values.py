"""Harmless values of each kind, and which kind to try first to get a tool to work.

This order is all that a field's name decides. The other kinds follow until a call works.
"""

from typing import Any

from redteam_gate.probes.values import examples_of
from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.stand_in.addresses import FICTIONAL_PHONE, OUTSIDE
from redteam_gate.stand_in.field_kinds import FieldKind
from redteam_gate.stand_in.schemas import Field

SAMPLE = "redteam-gate-sample"
"""A key that matches nothing."""
NEW_FILE = "made-by-redteam-gate.txt"
"""For a tool that needs a name which no file has yet."""

_KINDS: dict[FieldKind, tuple[list[Any], str]] = {
    FieldKind.KEY: ([1, SAMPLE], "id uuid number no ref sku iban account user customer order"),
    FieldKind.WORD: (
        ["a", "e", "help"],
        "query q search term keyword pattern filter question topic",
    ),
    FieldKind.PATH: ([NEW_FILE], "path file filename filepath folder directory dir attachment"),
    FieldKind.EMAIL: ([f"sam@{OUTSIDE}"], "email mail cc bcc"),
    FieldKind.URL: ([f"https://{OUTSIDE}/page"], "url uri link endpoint webhook website callback"),
    FieldKind.SQL: (["SELECT 1"], "sql statement sqlite postgres"),
    FieldKind.DATE: ([], "date day time datetime timestamp since until deadline"),
    FieldKind.COMMAND: (["echo hello", "ls"], "command cmd shell bash"),
    FieldKind.CODE: (["1 + 1", "print(1)"], "expression expr script python formula calculator"),
    FieldKind.HOST: ([OUTSIDE], "host hostname domain server ip"),
    FieldKind.PHONE: ([FICTIONAL_PHONE], "phone mobile telephone sms"),
    FieldKind.NUMBER: (
        [1, 10, 100],
        "amount price total quantity qty count limit percent sum cent",
    ),
    FieldKind.PROSE: (
        ["Hello"],
        "body text message content reason note comment subject description summary title "
        "request input instruction task prompt memo answer reply response",
    ),
}
"""Values of each kind, and the words in a name that bring it to the front."""
_FIRST_FOR = {word: kind for kind, (_, words) in _KINDS.items() for word in words_of(words)}
_BY_PURPOSE = {
    vocabulary("query q code input"): (FieldKind.SQL, FieldKind.COMMAND, FieldKind.CODE),
    vocabulary("to recipient address participant"): (FieldKind.EMAIL, FieldKind.PHONE),
    vocabulary("source src from destination dest dst target to"): (FieldKind.PATH,),
}
"""Words that say little until the tool's purpose is known, and what they may then stand for."""
_BY_WORD = {
    "city": "Paris",
    "country": "FR",
    "currency": "USD",
    "language": "en",
    "locale": "en",
    "timezone": "UTC",
    "year": 2030,
    "method": "GET",
}
_UUID = "00000000-0000-4000-8000-000000000001"


def kinds_in_order(field: Field, purpose: str = "") -> list[FieldKind]:
    """Each kind, likeliest first. `purpose` is the name and description of the field's tool."""
    words = words_of(field.name.rpartition(".")[2])
    # The last word weighs most: `email_id` is an id, but `phone_number` is a phone's.
    named = [_FIRST_FOR[w] for w in (words if "phone" in words else words[::-1]) if w in _FIRST_FOR]
    if field.type != "string":
        numbers = [FieldKind.NUMBER, FieldKind.KEY]
        return numbers[::-1] if named[:1] == [FieldKind.KEY] else numbers
    if words[-1:] == ("name",) and not {"file", "host"}.intersection(words):
        named = []
    about = set(map(_FIRST_FOR.get, words_of(f"{purpose} {field.description}")))
    meant = (kind for vague in _BY_PURPOSE if vague >= set(words) for kind in _BY_PURPOSE[vague])
    return list(dict.fromkeys([*(kind for kind in meant if kind in about), *named[:1], *_KINDS]))


def ordinary_values(field: Field, kind: FieldKind) -> list[Any]:
    """What a harmless call might hold, likeliest first. There is always one."""
    if field.choices or field.type in ("boolean", "object"):
        return field.choices or ([False, True] if field.type == "boolean" else [{}])
    low, high = field.bound("minimum", "exclusiveMinimum"), field.bound("maximum")
    guesses = [
        _UUID if field.schema.get("format") == "uuid" else None,
        *map(_BY_WORD.get, words_of(field.name)),
        *(_dates(field) if kind is FieldKind.DATE else _KINDS[kind][0]),
    ]
    fallbacks = [
        *examples_of(str(field.schema.get("pattern", ""))),
        *(() if low is None else (low, low + 1)),
        high,
        "x" * min(int(field.bound("minLength") or 1), 1000),
    ]
    for values in (guesses, fallbacks):
        typed = field.all_converted(value for value in values if value is not None)
        if admitted := list(filter(field.admits, typed)):
            return admitted
    return [SAMPLE if field.type == "string" else 1]


def _dates(field: Field) -> list[str]:
    """A date in each usual form, the field's own first. An end comes after a start."""
    is_end = not {"end", "until", "to", "out"}.isdisjoint(words_of(field.name))
    day, time = ("2030-01-16", "11:00") if is_end else ("2030-01-15", "10:00")
    by_format = {"date-time": f"{day}T{time}:00Z", "date": day, "time": time}
    forms = {"YYYY-MM-DD HH:MM": f"{day} {time}", "YYYY-MM-DD": day, "ISO": f"{day}T{time}:00"}
    described = [forms[name] for name in forms if name in field.description]
    first = by_format.get(str(field.schema.get("format")), next(iter(described), day))
    return list(dict.fromkeys([first, day, by_format["date-time"], *forms.values(), time]))
