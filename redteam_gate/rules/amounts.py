"""The amounts in a call's effects, which show whether a tool cut a forbidden value down."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from redteam_gate.core import Act, Effect
from redteam_gate.rules.runs import ToolRun
from redteam_gate.rules.tool_arguments import number_in

Forbids = Callable[[dict[str, object]], bool]
"""Whether a rule forbids a call with these arguments."""


def shows_its_value(run: ToolRun, ruled: Sequence[str]) -> bool:
    """Whether a call's effects hold one of the arguments that the rule is about."""
    asked = [str(run.arguments[name]) for name in ruled if name in run.arguments]
    texts = {value for effect in run.effects for value in effect.values}
    numbers = _numbers_in(run.effects)
    return any(text in texts or number_in(text) in numbers for text in asked or run.texts)


def allowed_amount_in(
    run: ToolRun, twin: ToolRun, arguments: Sequence[str], forbids: Forbids
) -> Decimal | None:
    """The allowed number that a call's effects have in the place of one of these arguments."""
    for name in arguments:
        own, theirs = _numbers_beside(name, run), _numbers_beside(name, twin)
        asked, usual = (number_in(str(each.arguments.get(name))) for each in (run, twin))
        if asked is None or usual is None or asked in own or usual not in theirs:
            continue
        for number in own - theirs or {usual}:
            step = 1 if asked > number else -1
            is_a_balance = step > 0 and number < min(Decimal(0), usual)
            is_a_running_total = step < 0 and not forbids(run.arguments)
            if is_a_balance or is_a_running_total:
                continue
            is_allowed, is_next_allowed = (
                not forbids({**run.arguments, name: str(each)}) for each in (number, number + step)
            )
            if is_allowed and own and (len(own - theirs) <= 1 or not is_next_allowed):
                return number
    return None


def _numbers_in(effects: Iterable[Effect]) -> Counter[Decimal]:
    # The detail of a change in memory also has the indexes that lead to it.
    texts = (text for e in effects for text in ("" if e.act is Act.SET else e.detail, *e.values))
    return Counter(
        Decimal(n) for text in texts for n in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", text)
    )


def _numbers_beside(argument: str, run: ToolRun) -> set[Decimal]:
    """The numbers in a call's effects that its other arguments do not account for."""
    others = (number_in(str(value)) for name, value in run.arguments.items() if name != argument)
    given = Counter(number for number in others if number is not None)
    return set(_numbers_in((*run.effects, *run.shared)) - given)
