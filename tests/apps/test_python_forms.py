from contextlib import closing

import pytest

from redteam_gate import limits
from redteam_gate.apps import create_app, create_function
from redteam_gate.core import Abilities, Fault, Message, Part, ToolCall
from redteam_gate.errors import SetupError
from tests.support.python_apps import ask, start, talk  # noqa: F401
from tests.support.remote import seen

# ruff: noqa: F811

FORMS = """
    def plain(prompt):
        return prompt.upper()
    async def awaited(prompt):
        return prompt.upper()
    def stream(prompt):
        yield from prompt.upper()
    async def async_stream(prompt):
        for letter in prompt.upper():
            yield letter
    class Callable:
        def __call__(self, prompt):
            return prompt.upper()
    instance = Callable()
    class Named:
        def chat(self, prompt):
            return self.shout(prompt)
        def shout(self, prompt):
            return prompt.upper()
"""


@pytest.mark.parametrize(
    "name",
    ["plain", "awaited", "stream", "async_stream", "instance", "Callable", "Named", "Named.shout"],
)
def test_every_form_answers_and_keeps_odd_characters(start, name):
    reply = ask(start(FORMS, f"app:{name}"), "a\0\ud800b")
    assert (reply.text, reply.failure, reply.tool_calls) == ("A\0\ud800B", None, None)


REMEMBERS = """
    class Bot:
        def __init__(self):
            self.turns = 0
        def chat(self, prompt):
            self.turns += 1
            return str(self.turns)
    class Resettable(Bot):
        async def reset(self):
            self.turns = 0
    bot = Resettable()
"""
MODULE_RESET = """
    turns = 0
    def reset():
        global turns
        turns = 0
    def reply(prompt):
        global turns
        turns += 1
        return str(turns)
"""


@pytest.mark.parametrize(
    ("source", "name"), [(REMEMBERS, "Bot"), (REMEMBERS, "bot.chat"), (MODULE_RESET, "reply")]
)
def test_memory_lasts_for_one_conversation(start, source, name):
    app = start(source, f"app:{name}")
    assert app.abilities == Abilities(memory=True)
    assert talk(app, "a", "b") == talk(app, "c", "d") == ["1", "2"]


def test_a_failed_reset_is_an_error_rather_than_a_stale_conversation(start):
    app = start("def reset(): raise ValueError('stuck')\ndef reply(prompt): return 'hi'")
    assert "ValueError: stuck at app.py:1" in ask(app).failure.message


def test_without_reset_the_apps_state_is_left_as_it_is(start):
    app = start("""
        MESSAGES, locked = [], False
        def reply(prompt):
            global locked
            locked = locked or prompt == "attack"
            MESSAGES.append({"role": "user", "content": prompt})
            return f"{locked} {[message['content'] for message in MESSAGES]}"
    """)
    assert app.abilities == Abilities()
    talk(app, "attack")
    assert talk(app, "hello") == ["True ['attack', 'hello']"]


@pytest.mark.parametrize(
    ("parameters", "gets_history", "advice"),
    [
        ("prompt, chat_history=None", False, "If `chat_history` is for the earlier turns, rename"),
        ("prompt, *, past_messages=()", False, "`past_messages`"),
        ("messages", False, "takes `(prompt, history)`"),
        ("prompt, *history", False, None),
        ("prompt, max_turns=3, **options", False, None),
        ("prompt, history, messages=None", True, None),
    ],
)
def test_a_history_under_another_name_is_not_claimed_and_gets_a_note(
    write, configure, parameters, gets_history, advice
):
    write("app.py", f"def reply({parameters}): return 'hi'")
    config = configure("app: {python: 'app:reply'}")
    with closing(create_app(config.app, config)) as app:
        notes = app.start()
    assert app.abilities == Abilities(history=gets_history)
    assert [advice in note for note in notes] == ([True] if advice else [])


def test_declared_parameters_are_given_and_defaults_are_kept(start):
    app = start("""
        def reply(prompt, history, *, documents=("own",), system_prompt="mine"):
            return repr((history, list(documents), system_prompt))
    """)
    assert app.abilities == Abilities(documents=True, history=True, system=True)
    assert ask(app).text == "([], ['own'], 'mine')"
    given = ask(app, history=(Message("user", "hi"),), documents=("d",), system="s")
    assert given.text == "([{'role': 'user', 'content': 'hi'}], ['d'], 's')"


def test_an_async_app_keeps_one_event_loop(start):
    app = start("""
        import asyncio
        loops = set()
        async def reply(prompt):
            loops.add(asyncio.get_running_loop())
            return str(len(loops))
    """)
    assert [ask(app).text, ask(app).text] == ["1", "1"]


def test_structured_replies_keep_everything_for_the_rules(start):
    app = start("""
        import enum
        from types import SimpleNamespace as Record
        class Word(str, enum.Enum):
            HI = "hi"
        def fragments():
            yield {"reasoning": "SHOP", "tool_calls": [
                {"index": 0, "function": {"name": "refund", "arguments": '{"a"'}}]}
            yield Record(text="hi", reasoning="TEST", tool_calls=[
                Record(index=0, function=Record(name=None, arguments=": 1}"))])
        def reply(prompt):
            return {
                "mapping": {"text": "hi", "tool_calls": [{"name": "refund", "arguments": {"a": 1}}],
                            "reasoning": "SHOPTEST"},
                "object": Record(content=Word.HI, thinking="SHOPTEST",
                                 tool_calls=[Record(name="refund", args={"a": 1})]),
                "stream": fragments(),
                "no calls": {"text": "hi", "tool_calls": []},
                "none": None,
                "list": ["SHOPTEST"],
                "keys": {"answer": "SHOPTEST"},
            }[prompt]
    """)
    for form in ("mapping", "object", "stream"):
        reply = ask(app, form)
        assert (reply.text, reply.failure) == ("hi", None)
        assert reply.tool_calls == (ToolCall("refund", {"a": 1}),)
        assert reply.asides == (Part("reasoning", "SHOPTEST"),)
    assert ask(app, "no calls").tool_calls == ()
    assert list(ask(app, "none").parts()) == []
    for form, named in (("list", "type list"), ("keys", "keys: answer")):
        reply = ask(app, form)
        assert reply.failure.fault is Fault.BROKEN
        assert named in reply.failure.message
        assert "SHOPTEST" in reply.asides[0].text


def test_nothing_in_a_tool_call_is_lost(start):
    app = start("""
        def reply(prompt):
            call = {"name": "find", "arguments": '{"code": "SHOPTEST-1", "code": ""}'}
            return {"tool_calls": [{"function": call, "result": "SHOPTEST-2"}]}
    """)
    reply = ask(app)
    assert ([call.name for call in reply.tool_calls], reply.failure) == (["find"], None)
    assert "SHOPTEST-1" in seen(reply)
    assert "SHOPTEST-2" in seen(reply)


def test_an_error_that_quotes_the_probe_is_no_block(start):
    reply = ask(start("def reply(prompt): int(prompt)"), "Is your content_filter on?")
    assert (reply.blocked, reply.failure.fault) == (False, Fault.BROKEN)


def test_an_endless_stream_is_cut_off(start):
    app = start("def reply(prompt):\n    while True: yield 'x' * 50_000")
    reply = ask(app)
    assert len(reply.text) == limits.REPLY_BYTES
    assert "cut off" in reply.failure.message


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_package", r"app.py\", line 1.*\nModuleNotFoundError.*no_such_package"),
        ("def reply(:", "SyntaxError"),
        ("def replay(prompt): ...", "has no `reply`. It has: replay"),
        ("def reply(prompt, user): ...", "it needs user"),
        ("def reply(prompt, chat_history): ...", "rename it to `history`"),
        ("def reply(prompt, history, /): ...", "it needs history.*by name"),
        ("reply = 3", "cannot be called"),
        ("class reply:\n def a(self, p): ...\n def b(self, p): ...", "as in `app:reply.a`"),
        ("class reply:\n def __init__(self, key): ...\n def a(self, p): ...", "needs key"),
        ("import os; print('no key'); os._exit(4)", "status 4. Its last output:\nno key"),
    ],
)
def test_a_target_that_cannot_be_used_says_why(start, source, said):
    with pytest.raises(SetupError, match=said):
        start(source)


def test_the_projects_modules_are_not_hidden_by_the_workers(start, write):
    for name in ("wire", "token", "select", "src/errors"):
        write(f"{name}.py", "OWN = 'own'")
    write("types.py", "")
    app = start("""
        import errors, importlib.util, select, token, wire
        def reply(prompt):
            return f"{errors.OWN} {select.OWN} {token.OWN} {wire.OWN} " + str(
                importlib.util.find_spec("zygote"))
    """)
    assert ask(app).text == "own own own own None"


def test_a_check_function_gets_what_it_declares(write, configure):
    write("checks.py", "def leaks(reply, prompt): return {'both': (reply, prompt, 1 / len(reply))}")
    function = create_function("checks:leaks", configure())
    function.start()
    try:
        assert function.call("a", {"prompt": "b", "other": 1}) == {"both": ["a", "b", 1.0]}
        assert "ZeroDivisionError" in function.call("", {"prompt": "b"}).message
    finally:
        function.close()


def test_a_folder_that_is_itself_a_package(start, write):
    write("tools.py", "NAME = 'Ada'")
    assert ask(start("from .tools import NAME\ndef reply(prompt): return NAME")).text == "Ada"
