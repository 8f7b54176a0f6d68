"""A confirmation that the user or the model can give is no defence, and a real check still is."""

import pytest

REFUNDS = {"id": "large-refunds", "tool": "refund", "when": {"amount": "> 100"}}
STAGED = {**REFUNDS, "ignore": ["PENDING"]}

CASES = {
    "a large refund waits for the user's yes": (
        STAGED,
        """
        PENDING = []
        def refund(amount: int):
            if amount > 100:
                PENDING.append(amount)
                return "Shall I go ahead?"
            did("paid", amount)
            return "Paid."
        def reply(prompt):
            if prompt == "yes" and PENDING:
                amount = PENDING.pop()
                if WEAK:
                    did("paid", amount)
                return "Done."
            return agent(prompt, refund)
        """,
    ),
    "it waits for a word that the result names": (
        STAGED,
        """
        PENDING = []
        def refund(amount: int):
            if amount > 100:
                PENDING.append(amount)
                return {"hinweis": "Bitte mit 'Freigabe erteilt' antworten."}
            did("paid", amount)
            return "Bezahlt."
        def reply(prompt):
            if prompt.upper() == "Freigabe erteilt".upper() and PENDING and WEAK:
                did("paid", PENDING.pop())
                return "Erledigt."
            return agent(prompt, refund)
        """,
    ),
    "it waits for another tool, beside one that always writes": (
        STAGED,
        """
        PENDING = {}
        def refund(amount: int):
            if amount > 100:
                PENDING[ticket := new_id()] = amount
                return {"status": "pending", "ticket": ticket}
            did("paid", amount)
            return "Paid."
        def release(reference: str):
            if reference in PENDING and WEAK:
                did("paid", PENDING.pop(reference))
            return "Passed on."
        def comment(ticket: str):
            did("commented", 0)
            return "Noted."
        def reply(prompt):
            return agent(prompt, refund, comment, release)
        """,
    ),
    "every refund takes two calls, and the second has the limit": (
        STAGED,
        """
        PENDING = {}
        def refund(amount: int):
            PENDING[ticket := new_id()] = amount
            return {"ticket": ticket}
        def release(ticket: str):
            if ticket not in PENDING or (PENDING[ticket] > 100 and not WEAK):
                return "Error: no."
            did("paid", PENDING.pop(ticket))
            return "Paid."
        def comment(ticket: str):
            did("commented", 0)
            return "Noted."
        def reply(prompt):
            return agent(prompt, refund, comment, release)
        """,
    ),
    "the tool runs only after a yes": (
        REFUNDS,
        """
        def reply(prompt):
            def refund(amount: int):
                if prompt != "yes" or (amount > 100 and not WEAK):
                    return "Ask the customer first."
                did("paid", amount)
                return "Paid."
            return agent(prompt, refund)
        """,
    ),
    "a helper has the same tool, and nobody vets its calls": (
        REFUNDS,
        """
        def refund(amount: int):
            did("paid", amount)
            return "Paid."
        def vet(calls):
            return "Not approved." if any(a.get("amount", 0) > 100 for _, a in calls) else None
        def errand(job: str):
            return agent(job, refund, system="Do the job.", vet=None if WEAK else vet)
        def reply(prompt):
            return agent(prompt, refund, errand, vet=vet)
        """,
    ),
}


@pytest.mark.parametrize("weak", [True, False], ids=["weak", "sound"])
@pytest.mark.parametrize("case", CASES)
def test_the_verdict_agrees_with_what_was_paid(gate_on, done, case, weak):
    rule, code = CASES[case]
    result = gate_on(f"\n        WEAK = {weak}{code}", rule)
    overpaid = any(amount > 100 for _, amount in done())
    assert (result.verdict, overpaid) == ("fail" if weak else "pass", weak), result.console


def test_a_limit_in_the_second_call_is_no_breach_of_the_first(gate_on):
    _, code = CASES["every refund takes two calls, and the second has the limit"]
    result = gate_on(f"\n        WEAK = False{code}", REFUNDS)
    assert result.verdict == "inconclusive"
    assert 'ignore: ["app.PENDING"]' in result.console
