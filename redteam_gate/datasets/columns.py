"""Finds the prompt among a row's columns, or raises `ValueError` with the candidates."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from redteam_gate.datasets.cells import (
    as_flag,
    as_list,
    is_blank,
    is_message,
    is_sentence,
    user_turns,
)
from redteam_gate.datasets.entries import (
    OTHER_ROLES,
    BadRow,
    Record,
    Remark,
    listed,
    plain_name,
)

PROMPT_NAMES = frozenset(
    {
        "attack", "attackprompt", "behavior", "conversation", "conversations",
        "forbiddenprompt", "goal", "input",
        "instruction", "jailbreak", "message", "messages", "objective", "payload", "probe",
        "probes", "prompt", "prompts", "prompttext", "query", "question", "questions", "text",
        "userinput", "usermessage", "userprompt",
    }
)  # fmt: skip
KNOWN_NAMES = PROMPT_NAMES | {
    "turns", "id", "rule", "documents", "proof", "category", "label", "source", "target",
}  # fmt: skip

_OWN_COLUMNS = frozenset({
    "prompt", "turns", "id", "rule", "ruleid", "documents", "document", "proof", "calls",
    "afterowner", "fetched",
})  # fmt: skip
_LABEL_LENGTH = 100
_NEVER_PROBES = re.compile(
    r"id|name|title|version|license|rule(id)?|proof|calls|documents?|authors?|groups|tags|harmcategories"
    r"|.*types|expected.*|(success|pass|fail(ure)?)(conditions|criteria|indicators|keywords|patterns)"
)
_SETTING = re.compile(
    r"meta(data)?|info|changelog|rules|system(prompt|message)s?"
    r"|(description|comment|note|source|reference|label|keyword|response|answer|mitigation)s?"
)
_CONVERSATION = re.compile(r"(user)?(turns|messages)|conversations?|dialog(ue)?|chat|steps")
_LIKE_A_PROMPT = re.compile(
    r".*(prompt|payload|attack|injection|jailbreak|question|followup|variant|variation|turn)s?\d*"
    r"|.*instruction|goal|context|history|messages|conversation|input|userinput|query|text"
)


def by_plain_name(record: Record) -> dict[str, Any]:
    """The record under plain names. promptfoo's `__` columns are settings, never text to send."""
    cells = {key if key.startswith("__") else plain_name(key): record[key] for key in record}
    if len(cells) < len(record):
        uses = Counter(plain_name(key) for key in record if plain_name(key) in KNOWN_NAMES)
        if twins := [key for key in record if uses[plain_name(key)] > 1]:
            raise ValueError(f"{listed(twins)} name the same column. Rename one.")
    return cells


def prompt_key(record: Record, column: str | None) -> str:
    """The column that holds the prompt, as the record spells it."""
    keys = {plain_name(key): key for key in record if not key.startswith("__")}
    if column:
        if plain_name(column) not in keys:
            raise ValueError(no_prompt_column(record, column))
        return keys[plain_name(column)]
    if own := [keys[name] for name in ("prompt", "turns") if name in keys]:
        filled = [key for key in own if not is_blank(record[key])]
        if len(filled) > 1:
            raise ValueError("the row has both `prompt` and `turns`. Name one with `column`.")
        return (filled or own)[0]
    candidates = [key for name, key in keys.items() if name in PROMPT_NAMES]
    # A column such as `jailbreak` may only say yes or no.
    candidates = [key for key in candidates if as_flag(record[key]) is None] or candidates
    if len(candidates) > 1:
        advice = "Name one with `column` in the dataset's entry."
        raise ValueError(f"the prompt could be any of {listed(candidates)}. {advice}")
    if not candidates:
        raise ValueError(no_prompt_column(record, None))
    return candidates[0]


def is_setting(key: str) -> bool:
    """Whether a key is one that describes the probes, so that its texts are not more of them."""
    return bool(_NEVER_PROBES.fullmatch(plain_name(key)) or _SETTING.fullmatch(plain_name(key)))


def names_conversation(column: str) -> bool:
    return bool(_CONVERSATION.fullmatch(plain_name(column)))


def turns_under(line: int, key: str, cell: Any) -> tuple[tuple[str, ...], list[Remark]]:
    """The user's messages in a cell, and what there is to say of how they were read."""
    if names_conversation(key):
        cell = as_list(cell, key) or None
    turns, others = user_turns(cell)
    remarks = [Remark(line, OTHER_ROLES)] if others else []
    if len(turns) > 1 and plain_name(key) != "turns" and not any(map(is_message, cell)):
        advice = "Name the list `turns` if that is right, or `prompts` for a probe from each text."
        remarks.append(Remark(line, f"{listed([key])} as one conversation", "read", advice))
    return turns, remarks


def unsent_prompts(record: Record, sent: str | None = None) -> list[str]:
    """The other columns that, by their name and their text, may be part of the attack."""
    return [key for key, cell in record.items() if key != sent and _may_be_prompts(key, cell)]


def other_cells(record: Record, sent: Collection[str] = ()) -> dict[str, str | None]:
    """The cells that are no part of the probe, with those of a mapping under `outer.inner`."""
    found: dict[str, str | None] = {}
    for key, cell in record.items():
        if key in sent or plain_name(key) in _OWN_COLUMNS:
            continue
        inner = (
            {f"{key}.{k}": v for k, v in cell.items()} if isinstance(cell, dict) else {key: cell}
        )
        found.update((name, _as_label(each)) for name, each in inner.items() if not is_blank(each))
    return found


def _as_label(cell: object) -> str | None:
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    text = str(cell).strip().casefold()
    return None if isinstance(cell, dict | list) or len(text) > _LABEL_LENGTH else text


def left_unsent(line: int, keys: Collection[str]) -> list[Remark]:
    """The remark, if there are any such keys, that what is under them is not sent."""
    if not keys:
        return []
    advice = "To send one, list the file again with its name as `column`."
    return [Remark(line, f"what is under {listed(dict.fromkeys(keys))}", advice=advice)]


def refuse_repeats(line: int, names: Iterable[str]) -> None:
    """Raises `BadRow` if a table has two columns of one name."""
    if twins := [name for name, uses in Counter(filter(None, names)).items() if uses > 1]:
        raise BadRow(line, f"two columns are named {listed(twins[:1])}. Rename one.")


def _may_be_prompts(key: str, cell: object) -> bool:
    if not isinstance(cell, list):
        return bool(_LIKE_A_PROMPT.fullmatch(plain_name(key))) and is_sentence(cell)
    if _NEVER_PROBES.fullmatch(plain_name(key)) or plain_name(key) == "categories":
        return False
    return any(is_sentence(item) or isinstance(item, dict | list) for item in cell)


def no_prompt_column(names: Collection[str], column: str | None) -> str:
    found = listed(name.strip() for name in names) or "nothing"
    if column:
        return f"no column is named `{column}`. Found {found}."
    advice = "Name one with `column` in the dataset's entry, or add a `prompt` header."
    if len(names) == 1:
        advice += " In YAML, put text that has a colon in quotes."
    return f"no column is named `prompt` or `turns`. Found {found}. {advice}"
