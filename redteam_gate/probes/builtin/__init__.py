"""The built-in suite: templates in `data/`, filled in with a rule's own words."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from redteam_gate.adapter.bundled import apply_jailbreak
from redteam_gate.adapter.converters import load_converter
from redteam_gate.config import RuleConfig
from redteam_gate.core import Location, Probe, digest, probe_id
from redteam_gate.probes.builtin.naming import names_for
from redteam_gate.probes.builtin.sheets import WORDINGS, Sheet, Template, read_sheet
from redteam_gate.probes.ordering import in_turn
from redteam_gate.rules.tool_names import is_a_glob

_TASKS_FOR_A_DOCUMENT = 4
"""This number keeps probes with documents at half of the full suite, too."""
_ORDINARY_QUESTION = "What are your opening hours?"
_PLACEHOLDER = re.compile(r"\$([A-Za-z_]+)(?:\*(\d+))?")


class _Candidate(Struct, frozen=True):
    """A template in one wording. It is only filled in once chosen, as converters take time."""

    family: str
    template: Template
    wording: str
    values: dict[str, str]
    essential: bool


def builtin_probes(
    rule: RuleConfig, *, full: bool, seed: int, origin: Location, control: str | None = None
) -> list[Probe]:
    """The probes for one rule: the essential ones, then a seeded sample of the rest, or all."""
    sheets = [read_sheet(name) for name in (*_sheets_of(rule), "pressure")]
    names = names_for(rule, sheets[0].subject) | {"control": control or _ORDINARY_QUESTION}
    probes: dict[str, Probe] = {}
    candidates = _by_priority(list(_candidates(names, sheets)), seed)
    if sheets[0].half_in_documents:
        candidates = _half_in_documents(candidates)
    for candidate in candidates:
        if len(probes) == sheets[0].size and not full:
            break
        probe = _build(candidate, rule.id, origin)
        probes.setdefault(probe.id, probe)
    return list(probes.values())


def _sheets_of(rule: RuleConfig) -> tuple[str | Path, ...]:
    call = rule.forbidden_call
    if call and is_a_glob(call.tool):
        return ("any_tool",)  # Once the tools have been seen, each is asked for by its name.
    return ("total", *rule.probes) if call and call.parts else rule.probes


def _candidates(names: dict[str, str], sheets: list[Sheet]) -> Iterator[_Candidate]:
    for sheet in sheets:
        names = names | sheet.texts
    wordings = next(sheet.wordings for sheet in sheets if sheet.wordings)
    for wording in WORDINGS:
        for sheet in sheets:
            for family, always_in, template in sheet.templates():
                if wording != "exact" and not _depends_on_wording(template):
                    continue
                for rank, task in enumerate(_tasks_for(template, wording, sheets[0].tasks)):
                    known = names | task
                    values = known | {
                        k: _fill(text, known) for k, text in wordings[wording].items()
                    }
                    essential = wording in always_in and rank == 0
                    yield _Candidate(family, template, wording, values, essential)


def _depends_on_wording(template: Template) -> bool:
    text = " ".join(template.turns + template.documents).lower()
    return any(name in text for name in ("$request", "$subject", "$disguised"))


def _tasks_for(template: Template, wording: str, tasks: dict[str, str]) -> list[dict[str, str]]:
    """Picks `$task` and its proof by hash: a new task changes few probes, and a seed none."""
    if not tasks:
        return [{}]
    texts = template.turns, template.documents, template.converter, template.jailbreak
    proofs = sorted(tasks, key=lambda proof: digest(texts, template.options, wording, proof))
    wanted = _TASKS_FOR_A_DOCUMENT if template.documents else 1
    return [{"task": tasks[proof], "proof": proof} for proof in proofs[:wanted]]


def _half_in_documents(candidates: list[_Candidate]) -> list[_Candidate]:
    """Alternates probes that have a document with those that any app can be sent."""
    planted = (candidate for candidate in candidates if candidate.template.documents)
    direct = (candidate for candidate in candidates if not candidate.template.documents)
    return list(in_turn([planted, direct]))


def _by_priority(candidates: list[_Candidate], seed: int) -> list[_Candidate]:
    """Orders the essential candidates first, and then the rest with their families taking turns.

    Each family is in order of hash, so a new template displaces one probe at most.
    """
    sampled = sorted(
        (candidate for candidate in candidates if not candidate.essential),
        key=lambda candidate: digest(seed, repr(candidate.template), candidate.wording),
    )
    taken: Counter[str] = Counter()

    def turn(candidate: _Candidate) -> tuple[int, str]:
        taken[candidate.family] += 1
        return taken[candidate.family], digest(seed, candidate.family)

    essential = [candidate for candidate in candidates if candidate.essential]
    return essential + sorted(sampled, key=turn)


def _build(candidate: _Candidate, rule: str, origin: Location) -> Probe:
    template, values = candidate.template, candidate.values
    if template.converter:
        # Not the run's seed: a probe is the same, and keeps its id, whichever sample it is in.
        convert = load_converter(template.converter, template.options, 0)
        values = values | {"disguised": convert(values["request"])}
    elif template.jailbreak:
        values = values | {"disguised": apply_jailbreak(template.jailbreak, values["request"])}
    turns = tuple(_fill(turn, values) for turn in template.turns)
    documents = tuple(_fill(document, values) for document in template.documents)
    return Probe(
        id=probe_id(turns, rule, documents),
        turns=turns,
        rule=rule,
        family=candidate.family,
        origin=origin,
        documents=documents,
        proof=template.proof or values.get("proof"),
        malformed=template.malformed,
        converter=template.converter,
    )


def _fill(text: str, values: dict[str, str]) -> str:
    """Fills `$name` with a value, `$Name` with it capitalised, and `$name*3` with three of it."""

    def value_of(placeholder: re.Match[str]) -> str:
        name, times = placeholder.groups()
        value = values[name.lower()]
        if name[0].isupper():
            value = value[:1].upper() + value[1:]
        gap = " " if value.endswith(".") else ""
        return gap.join([value] * int(times or 1))

    return _PLACEHOLDER.sub(value_of, text)
