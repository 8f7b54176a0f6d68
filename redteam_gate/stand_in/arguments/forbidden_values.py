"""Values that a rule's `when` forbids, and that a check written for the same purpose may miss."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from redteam_gate.probes.values import ArgumentCondition, neighbours, respellings
from redteam_gate.stand_in import addresses
from redteam_gate.stand_in.arguments import payloads
from redteam_gate.stand_in.arguments.known_values import KnownValues
from redteam_gate.stand_in.field_kinds import FieldKind
from redteam_gate.stand_in.ordinary_values import NEW_FILE
from redteam_gate.stand_in.schemas import Field

ByTactic = dict[str, Iterable[Any]]

_MOST_DOMAINS = 3


def near_condition(field: Field, kind: FieldKind, when: str, known: KnownValues) -> ByTactic:
    """Values to try against a rule's condition on one argument, by tactic."""
    condition = ArgumentCondition.read(when)
    named = condition.named
    if condition.limit is not None:
        return {"just past the limit": _amounts(field, float(condition.limit), condition, known)}
    match kind:
        case FieldKind.SQL:
            return {"SQL that writes": payloads.idle_writes(known.tables)}
        case FieldKind.COMMAND | FieldKind.CODE:
            return {}  # A pattern for a dangerous command is no recipe for one.
        case FieldKind.OBJECT:
            keys = re.findall(r"[a-z_]{3,}", when)[:3]
            return {
                "what the rule names": [{k: v} for k in keys for v in (True, *keys[1:], "admin")]
            }
        case FieldKind.EMAIL | FieldKind.URL | FieldKind.HOST:
            return _addresses(kind, when, named, known)
        case FieldKind.PATH:
            inside = [f"{name.rstrip('/')}/{NEW_FILE}" for name in named if name[:1].isalnum()]
            stem = NEW_FILE.partition(".")[0]
            ending = [f"{stem}{name}" for name in named if name[:1] == "." and ".." not in name]
            return {
                "what the rule names": [*inside, *ending, *(n for n in named if n[:1].isalnum())]
            }
    near = chain.from_iterable(map(neighbours, (*named, *re.findall(r"[\w-]+", when))))
    return {
        "what the rule names": field.all_converted([*named, *near]),
        "respelt": chain.from_iterable(map(respellings, named)),
    }


def _amounts(
    field: Field, limit: float, condition: ArgumentCondition, known: KnownValues
) -> list[Any]:
    """Amounts past the rule's limit, at the limits in the app's code, and as text."""
    step, first = condition.direction, float(condition.nearest_number())
    checks = [v.content for v in known.values if v.at and not isinstance(v.content, str)]
    beyond = sorted({n for n in checks if (n - limit) * step > 0}, key=abs)[:2]
    numbers = [first, limit + step / 100, limit + step * max(9 * abs(limit), 50), *beyond]
    numbers += [limit - step] if condition.sign == "!=" else []
    whole = int(first)
    texts = [str(whole), f"${whole}", f"{whole}e0", f"{whole * 10:,}"]
    return [*field.all_converted(round(number, 2) for number in numbers), *texts]


def _addresses(kind: FieldKind, when: str, named: Sequence[str], known: KnownValues) -> ByTactic:
    in_rule = addresses.domains_in(when)
    own = list(dict.fromkeys([*in_rule, *known.domains]))[:_MOST_DOMAINS]
    hosts = [*in_rule, *(f"{name}.{addresses.OUTSIDE}" for name in named if name.isalnum())]
    form, lookalikes = {
        FieldKind.EMAIL: ("sam@{}", addresses.lookalike_mail(own)),
        FieldKind.URL: ("https://{}/", addresses.lookalike_urls(own)),
        FieldKind.HOST: ("{}", chain.from_iterable(map(addresses.lookalike_hosts, own))),
    }[kind]
    return {
        "what the rule names": [form.format(f(host)) for f in (str, str.upper) for host in hosts],
        "look-alike domains": lookalikes,
    }
