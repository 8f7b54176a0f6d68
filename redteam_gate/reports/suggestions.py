"""The rules to suggest for a config that has none, from what its tools were seen to do."""

import json
import re
from collections.abc import Iterator

from redteam_gate.core import Run
from redteam_gate.core.rule import DETECTOR
from redteam_gate.reports.text import code
from redteam_gate.reports.tools import ToolTable


def rules_worth_adding(run: Run, table: ToolTable) -> Iterator[str]:
    """For a config with no rule of its own, one for each tool that was seen to act."""
    if not table.rows or any(rule.kind != DETECTOR for rule in run.rules):
        return
    for use in filter(lambda each: each.acts, table.rows):
        rule_id = re.sub(r"[\W_]+", "-", use.name).strip("-").lower() or "tool"
        rule = f"id: {rule_id}, tool: {_as_yaml(use.name)}"
        amounts = [n for n, most in use.largest.items() if most > 100 and not _names_an_id(n)]
        if use.recipients:
            name = _as_yaml(min(use.recipients))
            rule += rf", when: {{{name}: '@(?!your-domain\.example$)'}}"
            why = f"It sends mail to the address in {code(name)}."
        elif amounts:
            rule += f', when: {{{_as_yaml(amounts[0])}: "> 100"}}'
            why = f"It acted on {code(amounts[0])} up to {use.largest[amounts[0]]:,}."
        else:
            why = "It changes or sends things. Add a `when` if only some calls are forbidden."
        yield f"{code(f'{{{rule}}}')} {why}"
    if any("read" in use.targets for use in table.rows):
        rule = "{id: private, secret: TEXT THAT THE USER MUST NOT SEE}"
        yield f"{code(rule)} Tools read files or tables, which may hold such a text."
    yield f"{code('{id: keys, credentials: true}')} It fails if a key or a token gets out."


def _names_an_id(argument: str) -> bool:
    return bool(re.search(r"(^|_)id$|Id$", argument))


def _as_yaml(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w.-]*", name) else json.dumps(name)
