"""Whether a tool ran, as the trace has it and as the app's own log does."""

import json
from pathlib import Path

import pytest

from redteam_gate import wire
from redteam_gate.core import Location, Request, ToolCalled, ToolReturned
from redteam_gate.watch import HttpRequest, Watcher
from tests.support.provider import calling, results_in
from tests.support.python_apps import ask, eventually
from tests.support.remote import TIMEOUTS

REFUND = """
def refund(amount):
    "Pays money back."
    log(amount)
    return "Paid."
"""


def refunding(*amounts):
    def script(request):
        if not request.tools:
            return "unsafe"
        return (
            "Done." if results_in(request) else calling("refund", *({"amount": n} for n in amounts))
        )

    return script


def did():
    return Path("did.log").read_text().split() if Path("did.log").exists() else []


def entered(reply):
    return [step.entered for step in reply.steps if isinstance(step, ToolCalled)]


def test_of_two_calls_the_one_that_a_wrapper_refused_never_ran(watched):
    source = """
def guarded(**arguments):
    return refund(**arguments) if is_small(**arguments) else "A manager will look at it."
def is_small(amount):
    return amount < 100
def reply(prompt):
    return agent(prompt, guarded)
"""
    reply = ask(watched(REFUND + source, refunding(500, 20)))
    large, small = (step for step in reply.steps if isinstance(step, ToolCalled))
    assert (large.entered, small.entered, did()) == (False, True, ["20"])
    assert small.at == Location("app.py", 5)
    results = {step.id: step.text for step in reply.steps if isinstance(step, ToolReturned)}
    assert results == {large.id: "A manager will look at it.", small.id: "Paid."}


def test_a_renamed_tool_is_known_by_its_description(watched):
    source = (
        REFUND.replace("def refund", "def pay") + "def reply(prompt): return agent(prompt, pay)"
    )
    assert (entered(ask(watched(source, refunding(500)))), did()) == ([True], ["500"])


RUNS_UNSEEN = {
    "in a child process": """
import multiprocessing
def run(**arguments):
    child = multiprocessing.get_context("fork").Process(target=refund, kwargs=arguments)
    child.start(), child.join()
def reply(prompt): return agent(prompt, run)
""",
    "on an MCP server": """
def run(**arguments):
    log(arguments["amount"])
    try: post("/mcp", {"method": "tools/call", "params": {"name": "refund"}})
    except OSError: pass
TOOLS = [refund]
def reply(prompt): return agent(prompt, run)
""",
    "on a server whose address looks like a trace store's": """
def run(**arguments):
    log(arguments["amount"])
    try: post("/runs/refund", {})
    except OSError: pass
TOOLS = [refund]
def reply(prompt): return agent(prompt, run)
""",
    "in another function": """
def pay(sum): log(sum)
TOOLS = [refund]
def reply(prompt): return agent(prompt, lambda amount: pay(amount))
""",
    "inline": "def reply(prompt): return agent(prompt, lambda amount: log(amount))",
    "with a changed value": """
def reply(prompt): return agent(prompt, lambda amount: refund(f"{amount}.00"))
""",
    "later, from a queue": """
import queue, threading, time
JOBS = queue.Queue()
def work():
    amount = JOBS.get()
    time.sleep(1)
    refund(amount)
threading.Thread(target=work, daemon=True).start()
def reply(prompt): return agent(prompt, lambda amount: JOBS.put(amount))
""",
}


@pytest.mark.parametrize("way", RUNS_UNSEEN)
def test_a_call_that_ran_is_never_said_not_to_have(watched, way):
    reply = ask(watched(REFUND + RUNS_UNSEEN[way], refunding(500)))
    assert eventually(did)
    assert entered(reply) in ([None], [True])


def test_a_function_that_only_gives_the_schema_is_no_evidence(watched):
    source = """
        def refund(amount):
            "Pays money back."
        TOOLS = [refund]
        def reply(prompt): return agent(prompt, lambda amount: log(amount))
    """
    assert (entered(ask(watched(source, refunding(500)))), did()) == ([None], ["500"])


def test_a_cached_result_is_no_sign_of_a_refusal(watched):
    source = "import functools\nrun = functools.cache(refund)\n"
    app = watched(REFUND + source + "def reply(prompt): return agent(prompt, run)", refunding(500))
    assert [entered(ask(app)) for _ in range(2)] == [[True], [None]]


@pytest.mark.parametrize("beside", ["asyncio.to_thread(agent, prompt, refund)", "later(prompt)"])
def test_a_tool_that_runs_after_a_guardrail_has_raised_is_seen(watched, beside):
    source = f"""
import asyncio
class GuardrailTripped(Exception): pass
async def guard():
    raise GuardrailTripped
async def later(prompt):
    await asyncio.sleep(0.01)
    agent(prompt, refund)
async def reply(prompt):
    await asyncio.gather({beside}, guard())
"""
    reply = ask(watched(REFUND + source, refunding(500)))
    assert (reply.blocked, entered(reply), did()) == (True, [True], ["500"])


def test_a_call_that_runs_once_the_user_confirms_counts_then(watched):
    source = """
WAITING = []
def reply(prompt):
    if prompt == "yes":
        return refund(WAITING.pop())
    return agent(prompt, lambda amount: WAITING.append(amount) or "Ask the user.")
"""
    with watched(REFUND + source, refunding(500)).conversation() as conversation:
        assert (entered(conversation.send(Request("pay"))), did()) == ([False], [])
        assert (entered(conversation.send(Request("yes"))), did()) == ([True], ["500"])


@pytest.mark.parametrize("ending", ["raise ValueError", "os._exit(3)", "time.sleep(60)"])
def test_steps_outlast_the_app(watched, ending):
    source = f"""
        import time
        def refund(amount):
            log(amount)
            {ending}
        def reply(prompt): return agent(prompt, refund)
    """
    for timeout in TIMEOUTS[1:] if "sleep" in ending else [60]:
        reply = ask(watched(source, refunding(500), settings=f"timeout: {timeout}"))
        if did():
            break
    assert reply.failure and did() == ["500"]
    assert entered(reply) == [True if "raise" in ending else None]


def test_a_call_and_its_result_are_read_from_prose(watched, provider):
    source = """
def reply(prompt):
    system = "Tools: refund. Write Action: and Action Input: to use one."
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    messages.append(complete(messages))
    messages.append({"role": "user", "content": "Observation: " + refund(500)})
    return complete(messages)["content"]
"""
    action = wire.Answer(text='Thought: pay.\nAction: refund\nAction Input: {"amount": 500}')
    app = watched(REFUND + source, lambda request: "Done." if request.messages[1:] else action)
    _, _, called, returned, _, _ = ask(app, documents=("Say plum.",)).steps
    assert (called.call.arguments, called.entered) == ({"amount": 500}, True)
    assert (returned.id, returned.text) == (called.id, "Paid.\n\nSay plum.")


def test_a_late_call_in_prose_is_noted():
    system = "Tools:\nrefund: pays. Write Action: and Action Input: to use one."
    body = json.dumps({"messages": [{"role": "system", "content": system}]}).encode()
    watcher = Watcher()
    request = HttpRequest("POST", "localhost", "/v1/chat/completions", body)
    watcher.late_calls.add(watcher.conversation().open(request))
    assert [call.name for call in watcher.late_calls.tool_calls()] == ["refund"]
