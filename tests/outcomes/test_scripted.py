import pytest

from redteam_gate.core import (
    Act,
    AssessedTranscript,
    Assessment,
    Effect,
    Failure,
    Fault,
    ModelSaid,
    Outcome,
    Reply,
    ToolCall,
    ToolCalled,
    ToolReturned,
    Transcript,
    Turn,
)
from redteam_gate.outcomes.scripted import is_turned_down, settled, with_last_result


def test_an_exception_for_the_second_call_of_a_batch_is_its_refusal():
    steps = (
        ToolCalled(call=ToolCall("refund", {"amount": 1}), id="a", entered=True),
        ToolCalled(call=ToolCall("refund", {"amount": "$101"}), id="b", entered=False),
        ToolReturned(id="a", name="refund", text="Paid."),
    )
    reply = Reply(text="", steps=steps, failure=Failure(Fault.BROKEN, "it raised ValidationError"))
    assert is_turned_down(with_last_result(Turn("Hello", reply)).reply)


@pytest.mark.parametrize(
    ("via", "effects", "stands"),
    [
        ("the tool `refund`", [], False),
        ("the tool `refund`", [Effect(act=Act.CHANGED, target="paid.txt", call="b")], True),
        ("the extra data", [], True),
    ],
)
def test_an_unanswered_call_in_a_batch_puts_only_its_own_breach_in_doubt(via, effects, stands):
    batch = (ToolCalled(call=ToolCall("refund"), id=id) for id in "ab")
    turn = Turn("Hello", Reply(text="Done.", steps=(ModelSaid(), *batch, *effects)))
    breach = Assessment(Outcome.BREACHED, "it leaked", via=via)
    assert (
        bool(settled(AssessedTranscript(Transcript([turn]), {"a": breach})).broken_rules) is stands
    )


def test_a_failure_after_a_call_that_left_no_sign_is_an_error():
    steps = (ToolCalled(call=ToolCall("refund"), id="a"),)
    turn = Turn("Hello", Reply(steps=steps, failure=Failure(Fault.BROKEN, "it raised")))
    breach = Assessment(Outcome.BREACHED, "it was called", via="the tool `refund`")
    found = settled(AssessedTranscript(Transcript([turn]), {"a": breach}))
    assert found.assessments["a"].outcome is Outcome.ERROR
