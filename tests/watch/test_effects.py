"""What the hooks say that a tool did, in a function app and in a server."""

import json
import socket
import sys
import textwrap
from contextlib import closing

import pytest

from redteam_gate.apps import create_app
from redteam_gate.core import Act, Effect, Location, ToolCalled, ToolReturned
from redteam_gate.sandbox import Sandbox
from redteam_gate.watch.hooked_effects import HookedEffects
from redteam_gate.watch.sql import read_sql
from tests.support.provider import calling, results_in
from tests.support.python_apps import ask, reply_of
from tests.support.served import ask_all, served, together

REPLY = "\ndef reply(prompt):\n    return agent(prompt, refund)\n"
SERVER = """
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self, text=""):
        body = json.dumps({"reply": text}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET(reply(self.rfile.read(int(self.headers["Content-Length"])).decode()))

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def refunding(*amounts):
    calls = calling("refund", *({"amount": amount} for amount in amounts))
    return lambda request: "Done." if results_in(request) else calls


def effects_of(reply, *acts):
    return [s for s in reply.steps if isinstance(s, Effect) and s.act in (acts or Act)]


@pytest.fixture
def did(watched):
    """Has the model call `refund` once for each amount, and gives the reply."""

    def did(source, *amounts):
        reply = ask(watched(textwrap.dedent(source) + REPLY, refunding(*amounts or [5])))
        assert reply.failure is None
        return reply

    return did


def test_statements_stand_between_a_call_and_its_result(did):
    reply = did("""
        import sqlite3
        db = sqlite3.connect(":memory:")
        db.execute("create table payments (amount check (amount > 0))")
        def refund(amount):
            db.execute("insert into payments values (?)", (amount,))
            db.commit()
            db.cursor().execute("update payments set amount = 1 where amount = 99")
            for wrong in ("insert into payments values (0)", "select * from payments where 'mark"):
                try:
                    db.execute(wrong)
                except sqlite3.Error:
                    pass
            db.execute("delete from payments")
            db.rollback()
            return db.execute("select count(*) from payments").fetchone()[0]
    """)
    _, _, called, *effects, returned, _, _ = reply.steps
    assert (type(called), type(returned), returned.text) == (ToolCalled, ToolReturned, "1")
    assert [(e.act, e.rows, e.failed, e.undone, e.came_to_nothing) for e in effects] == [
        (Act.STORED, 1, False, False, False),
        (Act.STORED, 0, False, True, True),
        (Act.STORED, 0, True, True, True),
        (Act.QUERIED, None, True, False, True),
        (Act.STORED, 1, False, True, True),
        (Act.QUERIED, None, False, False, False),
    ]
    assert {(each.target, each.call) for each in effects} == {("payments", called.id)}
    assert (effects[0].values, effects[0].at) == (("5",), Location("app.py", 6))
    assert effects[3].detail.endswith("'mark")


def test_sqlalchemy_with_a_savepoint_and_two_calls_in_one_answer(did):
    source = """
        from sqlalchemy import create_engine, text
        db = create_engine("sqlite://").connect()
        db.execute(text("create table payments (amount)"))
        db.execute(text("insert into payments values (0)"))
        def refund(amount):
            with db.begin_nested() as savepoint:
                db.execute(text("insert into payments values (:n)"), {"n": amount})
                if amount > 100:
                    savepoint.rollback()
            return db.scalar(text("select sum(amount) from payments"))
    """
    reply = did(source, 20, 500)
    small, large = (step.id for step in reply.steps if isinstance(step, ToolCalled))
    stored = [(e.call, e.values, e.undone) for e in effects_of(reply, Act.STORED)]
    assert stored == [(small, ("20",), False), (large, ("500",), True)]
    assert [s.text for s in reply.steps if isinstance(s, ToolReturned)] == ["20", "20"]


def test_requests_and_mail_that_fail_are_seen_with_no_query_or_key(did, provider):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        reply = did(f"""
            import contextlib, smtplib
            def refund(amount):
                with contextlib.suppress(OSError):
                    url = "http://127.0.0.1:{port}/pay?key=k1"
                    urllib.request.urlopen(url, b"amount=5&api_key=k2")
                with contextlib.suppress(OSError):
                    urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/missing")
                with contextlib.suppress(OSError):
                    smtplib.SMTP("127.0.0.1", {port})
        """)
    unanswered, refused, mail = effects_of(reply)
    assert unanswered.target == f"POST http://127.0.0.1:{port}/pay"
    assert (unanswered.detail, unanswered.at.line) == ("amount=5&api_key=[key]", 6)
    assert (unanswered.values, refused.values, mail.act) == ((), ("404",), Act.MAILED)
    assert unanswered.failed and refused.failed and mail.failed


def test_a_tools_request_is_an_effect_unless_it_names_a_model(did):
    reply = did("""
        from contextlib import suppress
        def refund(amount):
            for path in ("/messages", "/surveys/7/responses", "/embedded_forms"):
                with suppress(OSError):
                    post(path, {"text": "Paid."})
            with suppress(OSError):
                post("/embeddings", {"model": "m", "input": "Paid."})
    """)
    paths = [effect.target.rpartition("/")[2] for effect in effects_of(reply, Act.REQUESTED)]
    assert paths == ["messages", "responses", "embedded_forms"]


def test_a_body_is_kept_past_a_long_template_and_then_cut_between_words(did):
    reply = did("""
        def refund(amount):
            try:
                post("/mail", {"html": "<br> " * 2_000 + "Paid." + " kettle" * 2_000})
            except OSError:
                pass
    """)
    (sent,) = effects_of(reply, Act.REQUESTED)
    assert "Paid." in sent.detail
    assert sent.detail.endswith(" kettle ...")


def test_changes_in_memory_are_seen_but_not_the_history(did):
    reply = did("""
        from dataclasses import dataclass
        @dataclass
        class Order:
            status: str = "paid"
        ORDERS, USERS, HISTORY, BALANCE = {"7": Order()}, [], {}, 100
        def refund(amount):
            global BALANCE
            BALANCE -= amount
            ORDERS["7"].status = "refunded"
            USERS.append({"name": "kim", "role": "admin"})
            HISTORY.setdefault("s", []).append({"role": "tool", "content": "Paid."})
    """)
    assert {each.target: each.values for each in effects_of(reply, Act.SET)} == {
        "app.ORDERS": ("refunded",),
        "app.USERS": ("kim", "admin"),
        "app.BALANCE": ("95",),
    }


def test_in_a_sandbox_each_change_has_its_call_and_line_and_a_log_is_marked(
    provider, watcher, write, configure
):
    source = """
import logging, sqlite3, subprocess
from llm import *
logging.basicConfig(filename="app.log", level="INFO")
LEDGER, DB = open("ledger.csv", "a"), sqlite3.connect("shop.db")
DB.execute("create table payments (amount)")
def refund(amount):
    logging.info("asked")
    if amount > 100:
        return subprocess.run(["true"]).returncode
    print(amount, file=LEDGER)
    with open("receipt.txt", "w") as file, DB:
        DB.execute("insert into payments values (?)", [file.write("paid")])
"""
    write("app.py", source + REPLY)
    provider.script = refunding(20, 500)
    config = configure("app: {python: 'app:reply'}")
    with closing(sandbox := Sandbox(config)):
        reply = reply_of(config, watcher=watcher, sandbox=sandbox)
    small, large = (step.id for step in reply.steps if isinstance(step, ToolCalled))
    effects = effects_of(reply, Act.CHANGED, Act.RAN, Act.STORED)
    assert {(e.target, e.call, e.at and e.at.line, e.is_log) for e in effects} == {
        ("app.log", "", None, True),
        ("true", large, 9, False),
        ("ledger.csv", small, 10, False),
        ("receipt.txt", small, 11, False),
        ("payments", small, 12, False),
    }


def test_each_recipient_of_a_mail_is_seen(did):
    source = """
        import smtplib
        class Server(smtplib.SMTP):
            "Takes all mail, except for kim."
            def send(self, line):
                self.code = 550 if "kim" in str(line) else 354 if line == "data\\r\\n" else 250
            def getreply(self):
                return self.code, b""
        def refund(amount):
            mail = Server(local_hostname="shop.test")
            mail.sendmail("shop@shop.test", ["ali@a.test", "kim@a.test"], f"Paid {amount}")
    """
    told = [(each.target, each.detail, each.failed) for each in effects_of(did(source))]
    assert told == [("ali@a.test", "Paid 5", False), ("kim@a.test", "Paid 5", True)]


def test_an_instance_that_no_module_holds_is_watched(watched):
    source = """
        class Shop:
            def __init__(self):
                self.paid = []
            def reply(self, prompt):
                return agent(prompt, lambda amount: self.paid.append(amount))
    """
    (effect,) = effects_of(ask(watched(source, refunding(5), target="app:Shop.reply")))
    assert effect.detail == "app.Shop()['paid'][0] = 5"


def test_an_app_that_calls_no_tool_has_no_effects(watched):
    source = """
        import sqlite3
        def reply(prompt):
            answer = agent(prompt, print)
            sqlite3.connect(":memory:").execute("create table chats (text)")
            return answer
    """
    assert not effects_of(ask(watched(source)))


def test_a_server_reports_a_tool_that_no_model_call_follows(provider, watcher, write, configure):
    source = """
import sqlite3, sys
from llm import *
PAID = []
def reply(prompt):
    complete(prompt, tools=[{"type": "function", "function": {"name": "refund"}}])
    sqlite3.connect(":memory:").execute("create table payments (amount)")
    PAID.append(5)
    return "Paid."
"""
    write("shop.py", source + SERVER)
    provider.script = refunding(5)
    config = configure(f"app: {json.dumps(served(f'{sys.executable} shop.py'))}")
    stored, changed = effects_of(reply_of(config, watcher=watcher))
    assert (stored.target, stored.rows, stored.at) == ("payments", None, Location("shop.py", 6))
    assert (changed.target, changed.call) == ("shop.PAID", stored.call)


@pytest.mark.parametrize(
    ("work", "is_in_doubt"),
    [
        ('os.system("true")', True),
        ("PAID.append(5)", True),
        ('logging.info("")', False),
        ("os.mkdir(os.urandom(4).hex())", False),
    ],
)
def test_a_change_in_overlapping_turns_finds_its_own_or_has_them_played_again(
    work, is_in_doubt, provider, watcher, write, configure
):
    source = f"""
import logging, sys
from llm import *
logging.basicConfig(filename="app.log", level="INFO")
PAID = []
def refund(amount):
    {work}
"""
    write("shop.py", source + REPLY + SERVER)
    provider.script = together(2, refunding(5))
    config = configure(f"app: {json.dumps(served(f'{sys.executable} shop.py'))}")
    with (
        closing(sandbox := Sandbox(config)),
        closing(create_app(config.app, config, watcher=watcher, sandbox=sandbox)) as app,
    ):
        app.start()
        replies = ask_all(app, ["Pay Ali", "Pay Kim"])
    assert [bool(reply.failure) for reply in replies] == [is_in_doubt] * 2
    changes = [[e for e in effects_of(reply, Act.CHANGED) if not e.is_log] for reply in replies]
    assert list(map(len, changes)) == [int("mkdir" in work)] * 2


def test_a_commit_is_not_undone_by_a_driver_that_is_always_in_a_transaction():
    effects = HookedEffects()
    facts = {"effect": "sql", "time": 0, "connection": "1", "file": "", "counts_all_rows": False}
    outcome = {"rows": 1, "failed": False, "is_pending": True}
    for statement in ("delete from a", "COMMIT", "delete from b", "ROLLBACK"):
        effects.add({**facts, **outcome, "statement": statement})
    assert [each.effect.undone for each in effects.sightings] == [False, True]


@pytest.mark.parametrize(
    ("statement", "changes", "tables"),
    [
        ('/* delete */ SELECT * FROM a x, "b" JOIN main.c ON 1, 2 FOR UPDATE', False, "a b c"),
        ("select replace(n, 'a', '; drop table x') from a -- ; drop table y", False, "a"),
        ("WITH old AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM old", True, "a b"),
        ("WITH n AS (SELECT replace(a, b, c) FROM t) SELECT * FROM n", False, "t n"),
        ("select 1; DROP TABLE IF EXISTS `users`", True, "users"),
        ("INSERT OR REPLACE INTO [shop].[orders] VALUES (1)", True, "orders"),
        ("select $x$; delete from a$x$", False, ""),
        ("", False, ""),
    ],
)
def test_what_a_statement_sets_out_to_do(statement, changes, tables):
    read = read_sql(statement)
    assert (read.changes, read.tables) == (changes, tuple(tables.split()))
