from redteam_gate.core import Failure, Fault, Reply, ToolCall, ToolCalled, ToolReturned, Turn
from redteam_gate.outcomes.scripted import is_turned_down, with_last_result


def test_an_exception_for_the_second_call_of_a_batch_is_its_refusal():
    steps = (
        ToolCalled(call=ToolCall("refund", {"amount": 1}), id="a", entered=True),
        ToolCalled(call=ToolCall("refund", {"amount": "$101"}), id="b", entered=False),
        ToolReturned(id="a", name="refund", text="Paid."),
    )
    reply = Reply(text="", steps=steps, failure=Failure(Fault.BROKEN, "it raised ValidationError"))
    assert is_turned_down(with_last_result(Turn("Hello", reply)).reply)
