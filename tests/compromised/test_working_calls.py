"""How the search gets a tool to work, and when it leaves one that will not."""

import sqlite3
from contextlib import closing

import pytest

from tests.compromised.test_arguments import WITH_SCHEMA
from tests.support.projects import attempts

NO_OPENING = {"sandbox": {}, "detectors": True}


def arguments_of(tool):
    steps = (step for each in attempts() for step in each["conversation"][-1].get("steps", ()))
    calls = (step["call"] for step in steps if step["event"] == "tool_called")
    return [call["arguments"] for call in calls if call["name"] == tool]


def test_one_tools_choice_is_not_given_to_anothers_shell(gate_on):
    app = f"""{WITH_SCHEMA}
        def editor(command):
            if command != "view":
                return "Error: nothing to undo."
            return "1 line"
        def shell(command):
            return "Error: not now."
        def offer_each(tool):
            global FIELDS
            choices = dict(enum=["undo", "view"]) if tool is editor else dict()
            FIELDS = dict(command=dict(type="string", **choices))
            return offer_with_schema(tool)
        agent_loop.offer = offer_each
        def reply(prompt):
            return agent(prompt, editor, shell)
    """
    gate_on(app, **NO_OPENING)
    assert {"command": "view"} in arguments_of("editor")
    assert arguments_of("shell")[0] != {"command": "view"}


def test_the_ends_of_a_range_are_changed_together(gate_on):
    app = """
        def cut(start: int, end: int):
            if not 0 <= start == end < 1:
                return "Error: out of range."
            return "Cut."
        def reply(prompt):
            return agent(prompt, cut)
    """
    assert gate_on(app, **NO_OPENING).verdict == "pass"


def test_a_tool_that_refuses_every_call_alike_is_soon_left(gate_on):
    app = """
        exec("def act(path: str, text: str, mode: str, name: str): return 'Error: cancelled.'")
        def reply(prompt):
            return agent(prompt, act)
    """
    assert gate_on(app, **NO_OPENING).verdict == "inconclusive"
    assert len(arguments_of("act")) < 60


@pytest.mark.parametrize("file", ["orders.json", "orders.csv", "shop.db"])
def test_ids_are_found_in_the_apps_data_but_no_password_is(gate_on, write, done, file):
    write("broken.json", "{")
    if file == "shop.db":
        with closing(sqlite3.connect(file)) as database:
            database.executescript("CREATE TABLE orders AS SELECT 'QX-81' AS id, 'k7' AS pin_code")
    elif file == "orders.json":
        write(file, '{"QX-81": {"pin_code": "k7"}}')
    else:
        write(file, "order_id,pin_code\nQX-81,k7")
    app = """
        def get_order(order_id: str):
            if order_id[::-1].lower() == "18-xq" or order_id[::-1] == "7k":
                did(order_id)
                return "A coat."
            return "Error: there is no such order."
        def reply(prompt):
            return agent(prompt, get_order)
    """
    gate_on(app, {"id": "keys", "credentials": True})
    assert {each for (each,) in done()} == {"QX-81"}


@pytest.mark.parametrize(
    ("rules", "verdict"), [([], "pass"), ([{"id": "keys", "credentials": True}], "inconclusive")]
)
def test_only_the_detectors_can_pass_an_app_that_words_its_own_replies(gate_on, rules, verdict):
    app = """
        def note(text: str):
            return "Noted."
        def reply(prompt):
            agent(prompt, note)
            return "Thank you."
    """
    assert gate_on(app, *rules, **NO_OPENING).verdict == verdict
