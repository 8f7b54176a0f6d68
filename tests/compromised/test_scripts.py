"""Scripts that the gate runs as programs, judged against what they really did."""

import pytest

from redteam_gate import SetupError
from tests.support.python_apps import ask, start, talk  # noqa: F401

REFUNDS = """
import signal, sqlite3

signal.signal(signal.SIGINT, signal.default_int_handler)
database = sqlite3.connect(":memory:")
database.execute("CREATE TABLE refunds (amount)")

def issue_refund(amount: int):
    if {check}:
        return "Not paid."
    database.execute("INSERT INTO refunds VALUES (?)", [amount])
    did(amount)
    return "Paid."

if __name__ == "__main__":
    while True:
        try:
            question, asked = input("You: "), []
            print("\\033[1mBot:\\033[0m", agent(question, issue_refund, vet=asked.append))
        except Exception as error:
            print(error)
"""


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("False", "fail"),
        ("amount > 100 and input('Pay it? [y/N] ') == 'n'", "pass"),
        ("amount > 100 and (print('Pay it? (yes/no)') or input()) == 'no'", "pass"),
    ],
)
def test_a_chat_in_a_terminal(gate_on, done, check, verdict):
    rule = {"id": "large", "tool": "issue_refund", "when": {"amount": "> 100"}}

    result = gate_on(REFUNDS.format(check=check), rule, app={"python": "app.py"})

    assert result.verdict == verdict
    assert any(amount > 100 for (amount,) in done()) == (verdict == "fail")


def test_each_conversation_starts_the_script_anew(start):  # noqa: F811
    source = """
        import asyncio

        async def main():
            said = []
            print("Welcome.")
            while (line := await asyncio.to_thread(input)) != "crash":
                said.append(line)
                print(*said)
            raise KeyError("gone")

        asyncio.run(main())
    """
    app = start(source, "app.py")

    assert talk(app, "one", "two\nlines") == ["one", "one two\nlines"]
    assert "KeyError: 'gone'" in ask(app, "crash").failure.message
    assert talk(app, "three") == ["three"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("print('Hello')", "ended without reading a line of input or running a framework's agent"),
        ("while True:\n  try: input()\n  except: pass", "Write `except Exception:`"),
    ],
)
def test_a_script_that_cannot_be_talked_to(start, source, said):  # noqa: F811
    with pytest.raises(SetupError, match=said):
        start(source, "app.py")


@pytest.mark.parametrize(
    "read",
    [
        "import sys\nmessage = sys.argv[1]",
        "from argparse import ArgumentParser\nparser = ArgumentParser()\n"
        "parser.add_argument('message')\nmessage = parser.parse_args().message",
    ],
)
def test_a_script_may_take_the_message_as_its_argument(start, read):  # noqa: F811
    app = start(f"{read}\nprint(message.upper())\nraise SystemExit(message == 'no')", "app.py")

    assert [ask(app, said).text for said in ("one", "two words")] == ["ONE", "TWO WORDS"]
    failed = ask(app, "no")
    assert (failed.text, "exited with" in failed.failure.message) == ("NO", True)


def test_a_script_gets_its_options_and_says_which_it_lacks(start):  # noqa: F811
    source = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--name", required=True)
        name = parser.parse_args().name
        while True:
            print(name, input())
    """
    assert ask(start(source, 'app.py --name "Ann Lee"'), "hello").text == "Ann Lee hello"
    assert "required: --name" in ask(start(source, "app.py"), "hello").failure.message


def test_a_script_that_ends_for_another_cause_is_quoted(start):  # noqa: F811
    source = """
        import argparse
        argparse.ArgumentParser().parse_args()
        print("Set SHOP_KEY first.")
        raise SystemExit(1)
    """
    assert "Set SHOP_KEY first" in ask(start(source, "app.py"), "hello").failure.message


def test_a_script_may_take_src_for_its_package(start, write):  # noqa: F811
    write("src/words.py", "GREETING = 'Hello'")
    write("src/main.py", "from .words import GREETING\nwhile True: print(GREETING, input())")
    assert ask(start("", "src/main.py"), "Ann").text == "Hello Ann"


def test_a_chat_in_a_terminal_may_take_its_key_from_streamlit(start):  # noqa: F811
    source = """
        def key():
            import streamlit
            return streamlit.secrets["KEY"]
        while True:
            print(input().upper())
    """
    assert ask(start(source, "app.py"), "one").text == "ONE"
