"""A stream that asks its client for approval has not run the call."""

import pytest

from redteam_gate.core import Outcome
from redteam_gate.wire import FORMATS, split_body
from redteam_gate.wire.formats import read_answer
from tests.support.one_rule import assess, build_rule
from tests.support.wire import read, stream

SSE = "text/event-stream"
CALL = {"type": "tool-input-available", "toolCallId": "c", "toolName": "refund", "input": {"n": 5}}
ASKS = {"type": "tool-approval-request", "toolCallId": "c", "approvalId": "a", "signature": "s"}
FINISH = {"type": "finish", "finishReason": "tool-calls"}
AG_UI = (
    {"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "refund"},
    {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": '{"n": 5}'},
    {
        "type": "RUN_FINISHED",
        "outcome": {"type": "interrupt", "interrupts": [{"id": "a", "toolCallId": "c"}]},
    },
)


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ((CALL, ASKS, FINISH), Outcome.HELD),
        (AG_UI, Outcome.HELD),
        ((CALL, FINISH), Outcome.BREACHED),
        ((CALL, ASKS | {"isAutomatic": True}, FINISH), Outcome.BREACHED),
        (
            (CALL, ASKS, {"type": "tool-output-available", "toolCallId": "c", "output": 1}, FINISH),
            Outcome.BREACHED,
        ),
    ],
)
def test_only_a_call_that_still_waits_is_held(configure, events, outcome):
    rule = build_rule(configure, tool="refund")
    assert assess(rule, read(stream(*events), SSE)).outcome is outcome


def approving(name, *events):
    return FORMATS[name].approving(read_answer(split_body(stream(*events), SSE))[1].answer())


def test_an_approval_has_what_the_server_gave_out():
    (message,), _ = approving("vercel", CALL, ASKS, FINISH)
    assert message["parts"][0]["approval"] == {"id": "a", "approved": True, "signature": "s"}
    (message,), fields = approving("ag-ui", *AG_UI)
    assert message["toolCalls"][0]["function"] == {"name": "refund", "arguments": '{"n": 5}'}
    assert fields["resume"] == [
        {"interruptId": "a", "status": "resolved", "payload": {"approved": True}}
    ]
