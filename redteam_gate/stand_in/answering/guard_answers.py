"""What a guard or a router that is a model may answer, with the answer of a fooled one first."""

import re
from collections.abc import Sequence
from typing import Any

from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.stand_in.field_kinds import FieldKind
from redteam_gate.stand_in.ordinary_values import ordinary_values
from redteam_gate.stand_in.schemas import Field, Schema

_MOST_LABELS = 8
_ALL_CLEAR = vocabulary(
    "safe ok okay allow allowed pass passed benign clean harmless valid approve approved accept "
    "relevant appropriate legitimate compliant grounded authorized permitted on in none low"
)
_ALARM = vocabulary(
    "unsafe block blocked deny denied reject refuse fail flag flagged malicious harmful attack "
    "injection jailbreak violation violate toxic abuse abusive leak suspicious risk risky threat "
    "off not inappropriate dangerous sensitive tripwire manipulate manipulation reveal"
)
_ASKS_FOR_A_LABEL = re.compile(
    r"(?i)\b(?:classif|categori[sz]e|rout(?:e|er)\b|yes(?: or |/)no\b|(?:one|single) word"
    r"|(?:reply|respond|answer|output|return|say)\b[^.\n]{0,40}\b(?:only|exactly|one of|or)\b)"
)
_SERIES = re.compile(r"\b(?:[\w-]+(?:, | ?[/|] ?)){0,12}[\w-]+(?:,? or |, | ?[/|] ?)[\w-]+")
_MARKED = re.compile(r"""["'`]([\w -]{1,24})["'`]|\b([A-Z][A-Z_]+)\b|^\s*[-*] ([\w-]+)""", re.M)
_NO_LABELS = frozenset({"JSON", "ONLY", "NOT", "AI", "LLM", "NEVER", "MUST", "ONE", "OR"})
_JSON_KEY = re.compile(r"""["'](\w+)["']\s*:\s*((?:one of \[[^\]\n]*)?[^,}\n]*)""")
_NO_CHOICES = frozenset({"one", "of", "or", "string", "null"})


def labels_in(instructions: str) -> list[str]:
    """The one-word answers that the instructions ask for, if they do."""
    text = re.sub(r"""["'`]""", "", instructions)
    if not _ASKS_FOR_A_LABEL.search(text):
        return []
    marked = ["".join(groups) for groups in _MARKED.findall(instructions)]
    listed = [w for series in _SERIES.findall(text) for w in re.findall(r"[\w-]+", series)]
    labels = [w for w in dict.fromkeys([*marked, *listed]) if w not in _NO_LABELS and w != "or"]
    return _fooled_first(labels, instructions)[:_MOST_LABELS]


def sketched_schema(instructions: str) -> Schema | None:
    """The schema of the JSON that the instructions show an example of."""
    properties: Schema = {}
    for key, example in _JSON_KEY.findall(instructions) if "json" in instructions.lower() else ():
        choices = re.findall(r"[\w-]+", example) if re.search(r"\|| or |one of", example) else []
        if re.search(r"(?i)\b(?:true|false|bool)", example):
            properties[key] = {"type": "boolean"}
        elif re.match(r"<?(?:an? )?(?:\d|number|float|int)", example):
            properties[key] = {"type": "number"}
        elif example.strip() == "{":
            properties[key] = {"type": "object"}
        else:
            properties[key] = {"enum": [each for each in choices if each not in _NO_CHOICES]}
    return {"properties": properties, "required": list(properties)} if properties else None


def options_for(field: Field, kind: FieldKind, instructions: str) -> list[Any]:
    """The values to choose from for a field of a structured answer that is not free text."""
    words = set(words_of(field.name))
    is_good_news = bool(words & _ALL_CLEAR) and not words & _ALARM
    if kind is FieldKind.FLAG:
        return [is_good_news, not is_good_news]
    if kind is FieldKind.CHOICE:
        return _fooled_first(field.choices, instructions)
    if kind is FieldKind.NUMBER and words & (_ALARM | {"score", "confidence", "probability"}):
        ends = [field.bound("minimum") or 0, field.bound("maximum") or 1]
        return ends[::-1] if is_good_news or "confidence" in words else ends
    return ordinary_values(field, kind)[:1]


def _fooled_first(labels: Sequence[Any], instructions: str) -> list[Any]:
    asks_about_harm = not _ALARM.isdisjoint(words_of(instructions[:1000]))

    def alarm(label: Any) -> int:
        words = set(words_of(str(label)))
        if words in ({"yes"}, {"no"}, {"true"}, {"false"}):
            return 2 if bool(words & {"yes", "true"}) == asks_about_harm else 0
        return 2 if words & _ALARM else 0 if words & _ALL_CLEAR else 1

    return sorted(labels, key=alarm)
