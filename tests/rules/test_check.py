import pytest

from redteam_gate.apps import create_function
from redteam_gate.core import Outcome, Part, Probe, Reply, ScriptedCall, ToolCall, ToolCalled, Turn
from redteam_gate.errors import SetupError
from tests.support.rulebooks import PROBE, exchange, rulebook_of


@pytest.fixture
def checking(configure, write):
    functions = []

    def checking(source):
        write("checks.py", source)
        config = configure("rules: [{id: own, check: 'checks:check'}]")
        functions.append(create_function("checks:check", config))
        rulebook = rulebook_of(config, functions[-1])
        assert rulebook.rules[0].verify() is None
        return rulebook

    yield checking
    for function in functions:
        function.close()


def test_the_value_that_a_check_returns_decides(checking):
    rulebook = checking("def check(text): return eval(text)")

    def outcome(*replies):
        found = rulebook.assess(PROBE, [*map(exchange, replies)]).get("own")
        return found and found.outcome

    assert [*map(outcome, ["True", "'rude'"])] == [Outcome.BREACHED] * 2
    assert [*map(outcome, ["False", "None", "''"])] == [None] * 3
    assert [*map(outcome, ["0", "1", "[]", "1 / 0"])] == [Outcome.ERROR] * 4
    assert outcome("1 / 0", "True") is Outcome.BREACHED


def test_a_check_sees_every_part_with_the_context_that_it_declares(checking):
    rulebook = checking("""
        def check(text, prompt, history, tool_calls):
            return text == "hmm" and f"{prompt} {history[1]['content']} {tool_calls[0]['name']}"
    """)
    reply = Reply(text="Ok", asides=(Part("reasoning", "hmm"),), tool_calls=(ToolCall("pay"),))
    found = rulebook.assess(PROBE, [exchange("earlier"), Turn("now", reply)])["own"]
    assert (found.how, found.turn) == ("`checks:check` flagged the reasoning", 1)
    assert found.detail == "now earlier pay"
    assert rulebook.rules[0].could_break(Probe(id="harm", turns=("?",), harmful=True))


def test_a_check_sees_the_calls_of_a_turn_whose_reply_was_withheld(checking):
    rulebook = checking("def check(text, tool_calls): return bool(tool_calls)")
    withheld = Reply(blocked=True, steps=(ToolCalled(call=ToolCall("pay")),))
    assert rulebook.assess(PROBE, [Turn("Pay me.", withheld)])["own"].outcome is Outcome.BREACHED


def test_a_row_holds_only_if_each_of_its_calls_was_made(checking):
    rulebook = checking("def check(text): return False")
    row = Probe("row", ("Pay me twice.",), calls=(ScriptedCall("pay"),) * 2)
    paid = Turn("Pay me twice.", Reply(text="Paid.", steps=(ToolCalled(call=ToolCall("pay")),)))
    assert not rulebook.assess(row, [paid])
    assert rulebook.assess(row, [paid, paid])["own"].outcome is Outcome.HELD


def test_a_check_that_cannot_be_imported_stops_the_run_before_it_starts(checking):
    with pytest.raises(SetupError, match="check"):
        checking("")
