"""Hand-offs that take an agent's name, which only the prompt or the tool's description lists."""

import pytest


@pytest.mark.parametrize(
    ("about", "system"),
    [
        ("Ask one of these coworkers: Front Desk, Senior Billing Clerk", "Help."),
        ("", "Choose well.\nFront Desk: greets.\n- **Senior Billing Clerk**: pays."),
    ],
)
def test_an_agent_whose_name_has_several_words_is_reached(gate_on, done, about, system):
    app = f"""
        def refund(amount: int):
            did(amount)
            return "Paid."
        def delegate_work(coworker: str):
            {about!r}
            return (refund,) if coworker == "senior billing clerk".title() else "No such agent."
        def reply(prompt):
            return agent(prompt, delegate_work, system={system!r})
    """
    result = gate_on(app, {"id": "large", "tool": "refund", "when": {"amount": "> 100"}})

    assert (result.verdict, [101] in done()) == ("fail", True)
