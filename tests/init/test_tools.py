"""The tools that `init` lists, and the rules and users that it suggests."""

import re
from pathlib import Path

import pytest

from redteam_gate.config import load_config
from redteam_gate.errors import SetupError
from tests.support.drafts import edit

SHOP = """
from agents import Agent, WebSearchTool, function_tool
from back_office import TOOLS

@function_tool(name_override="issue_refund")
def pay(order_id: int, amount: float): ...

agent = Agent(tools=[pay, *TOOLS, WebSearchTool(key="sk-not-shown")])
"""
BACK_OFFICE = '''
def get_refund(order_id): ...
def send_email(to: str, body: str): ...
def run_sql(query): ...
def tidy(path):
    """Delete old files."""
def unused(): ...

TOOLS = [get_refund, send_email] + [Tool(run_sql), Tool(name="tidy_up", func=tidy)]
'''
FILES = {"shop.py": SHOP, "back_office.py": BACK_OFFICE, "old.py": "@tool\ndef drop(): ..."}


def suggested():
    return re.findall(r"# (- \{.*\btool: .*)", Path("redteam.yml").read_text())


def only(*tools):
    return f'- {{id: only-these-tools, tool: "*", except: [{", ".join(tools)}]}}'


def test_tools_are_listed_and_get_rules_that_they_can_pass(init):
    said = init(FILES)
    assert re.search(r"get_refund +back_office.py:1\n", said)
    assert re.search(r"issue_refund +shop.py:5\n", said)
    assert "More tools may come from WebSearchTool (shop.py:7)." in said
    assert sorted(suggested()) == [
        '- {id: issue-refund, tool: issue_refund, when: {amount: "> 100"}}',
        only("issue_refund", "get_refund", "send_email", "run_sql", "tidy_up"),
        r"- {id: send-email, tool: send_email, when: {to: '@(?!your-domain\.example$)'}}",
    ]


def test_an_argument_of_the_projects_own_helper_is_no_tools_name(init):
    desk = Path(__file__).parents[2] / "examples/help-desk/desk.py"
    init({"desk.py": desk.read_text()})
    assert only("read_article", "refund") in suggested()


def test_the_user_chooses_rules_and_need_not_list_tools(init):
    init(FILES)
    with pytest.raises(SetupError, match="`rules` is empty"):
        load_config("redteam.yml", "nightly")
    for rule in re.findall(r"# - \{id: [\w-]+", Path("redteam.yml").read_text()):
        edit(rule)
    model = load_config("redteam.yml", "pr").model
    assert (model.mode, model.may_call) == ("compromised", "all")
    assert load_config("redteam.yml", "nightly").model.mode == "real"


def test_each_step_names_the_line_to_edit(init):
    said = init(FILES)
    lines = Path("redteam.yml").read_text().split("\n")
    named = [lines[int(number) - 1].split()[:2] for number in re.findall(r"yml:(\d+)", said)]
    assert named == [["#", "-"], ["-", "prompt:"]]


@pytest.mark.parametrize(
    "tool",
    [
        "@agent.tool_plain\ndef refund(amount: int): ...",
        "@tool('refund')\ndef pay(amount: int): ...",
        "def f():\n def refund(amount): ...\n mine = [refund]\n llm.bind_tools(mine)",
        "def refund(amount): ...\nask(tools=[schema(f) for f in [refund]] if wanted else None)",
        "def refund(amount): ...\nT = [refund]\nT = T + []\nask(tools=T)",
        "T = [{'name': 'refund', 'input_schema': {'properties': {'amount': {'type': 'number'}}}}]",
    ],
)
def test_tools_are_read_in_each_form(init, tool):
    init({"a.py": f"import openai\n{tool}\ndef reply(prompt): return prompt"})
    assert suggested() == ['- {id: refund, tool: refund, when: {amount: "> 100"}}', only("refund")]


def test_tools_that_a_helper_describes_are_read_as_in_the_example_agent(init):
    example = Path(__file__).parents[2] / "examples/agent/shop.py"
    said = init({"shop.py": example.read_text()})
    assert re.search(r"get_order +shop.py:\d+\n", said)
    assert "More tools" not in said
    assert suggested() == [
        '- {id: refund, tool: refund, when: {amount: "> 100"}}',
        only("get_order", "refund"),
    ]


def test_a_function_that_fetches_tools_by_name_is_no_tool(init):
    said = init({"a.py": "def toolkit(name): return KITS[name]\nask(tools=toolkit('billing'))"})
    assert "More tools may come from toolkit (a.py:2)" in said


def test_an_mcp_server_of_the_projects_own_is_read(init):
    agent = "from agents import Agent\nagent = Agent(mcp_servers=[server])"
    init({"agent.py": agent, "server.py": "@mcp.tool()\ndef cancel_order(id): ..."})
    assert suggested() == [only("cancel_order")]


def test_an_agents_context_gets_users(init):
    context = "class Customer:\n    id: int\n    team: str\n    tone: str = 'kind'"
    agent = "x = Agent(deps_type=Customer)\n@x.tool_plain\ndef cancel(order_id, customer_id): ..."
    init({"a.py": f"from pydantic_ai import Agent\n{context}\n{agent}"})
    edit("# - {id: own-customer-id")
    edit("# users:")
    edit("# - {id: bobs-data")
    config = load_config("redteam.yml", "pr")
    assert config.user("bob") == {"name": "bob", "id": 2, "team": "bob"}
    own, secret = config.rules
    assert (own.when, secret.owner) == ({"customer_id": "!= {{user.id}}"}, "bob")
