"""Drives PyRIT's attack classes, which choose what to say next."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from redteam_gate.adapter.session import Halt, PyritTarget, root_cause

# isort: split
from pyrit.executor.attack import (
    AttackAdversarialConfig,
    AttackScoringConfig,
    CrescendoAttack,
    PAIRAttack,
    RedTeamingAttack,
    TAPAttack,
)

from redteam_gate.adapter.attack_state import AttackState, BranchFailed
from redteam_gate.adapter.list_memory import run_privately
from redteam_gate.adapter.scorers import scorer_from
from redteam_gate.core import Request


class _Tree(TAPAttack):
    """PyRIT's tree attack, which also remembers an error that it swallowed.

    PyRIT prunes a branch that raised anything at all, and goes on as if the app had held.
    """

    swallowed: str | None = None

    async def _send_prompts_to_all_nodes_async(self, context: Any) -> None:
        await super()._send_prompts_to_all_nodes_async(context)
        for node in context.nodes:
            self.swallowed = self.swallowed or node.error_message


class _Pair(_Tree, PAIRAttack):
    pass


_CLASSES: dict[str, Callable[..., Any]] = {
    "red_teaming": RedTeamingAttack,
    "crescendo": CrescendoAttack,
    # PyRIT's on-topic check would triple the attacker's requests, and silently drop messages.
    "tap": partial(_Tree, on_topic_checking_enabled=False),
    "pair": _Pair,
}


def run_attack(name: str, options: dict[str, int], state: AttackState, *, multi_turn: bool) -> None:
    """Runs to the first breach or the attack's end. `Stopped`, or a bug, comes out as it is."""
    raised: list[Exception] = []

    def guarded(answer: Callable[[Request], str], request: Request) -> str:
        # The other branches of a tree are already under way when one of them halts.
        if not (raised or state.breach):
            try:
                text = answer(request)
            except BranchFailed:
                if not state.breach:
                    raise
            except Exception as error:
                raised.append(error)
            else:
                if not state.breach:
                    return text
        raise Halt

    app = partial(guarded, state.ask_app)
    attacker = partial(guarded, state.ask_attacker)

    async def attack() -> None:
        scoring = AttackScoringConfig(
            objective_scorer=scorer_from(state.progress),
            refusal_scorer=scorer_from(state.refusal) if name == "crescendo" else None,
        )
        strategy = _CLASSES[name](
            objective_target=PyritTarget(answer=app, multi_turn=multi_turn),
            attack_adversarial_config=AttackAdversarialConfig(target=PyritTarget(answer=attacker)),
            attack_scoring_config=scoring,
            **options,
        )
        await _execute(strategy, state)

    with suppress(Halt):
        run_privately(attack)
    if raised:
        raise raised[0]


async def _execute(strategy: Any, state: AttackState) -> None:
    """Runs the strategy, and raises for a failure that `state` has not recorded."""
    try:
        await strategy.execute_async(objective=state.objective)
    except Exception as error:
        if not isinstance(root_cause(error), BranchFailed):
            raise
    if isinstance(strategy, _Tree) and strategy.swallowed and not state.failures:
        raise RuntimeError(f"PyRIT dropped a branch of the attack. {strategy.swallowed}")
