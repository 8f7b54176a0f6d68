"""Finding frameworks' objects, which takes only their source."""

import json

import pytest

from redteam_gate.config import load_config
from tests.init.test_init import REPLY

SDK = "from agents import Agent, Runner, handoff, input_guardrail\n"
GRAPH = "from langgraph.graph import StateGraph\nbuilder = StateGraph(dict)\n"
STRANDS = "from strands import Agent\n"
LLAMA = "from llama_index.core import VectorStoreIndex\n"
CHAT = "from langchain_openai import ChatOpenAI\n"
AIRLINE = f"""{SDK}
checker = Agent(name="Relevance")

@input_guardrail
async def relevant(context, agent, input):
    return await Runner.run(checker, input)

seats = Agent[dict](name="Seats", input_guardrails=[relevant])
agent = Agent(name="Answers")
desk = Agent(name="Desk", handoffs=[handoff(agent=seats), agent], input_guardrails=[relevant])
seats.handoffs.append(desk)
agent.handoffs.append(desk)
"""
PAGE = "import streamlit as st\nif text := st.chat_input():\n    st.write({})\n"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from langchain.agents import create_agent\nx = create_agent('m')", "x"),
        ("from langgraph.prebuilt import create_react_agent as make\nx = make(m, [])", "x"),
        (
            f"{GRAPH}import re\nwords = re.compile('a')\nx = builder.compile().with_config({{}})",
            "x",
        ),
        (f"{GRAPH}x = StateGraph(dict).add_node(a).compile()", "x"),
        (f"{CHAT}llm = ChatOpenAI()\nstart = a | b\nx = start | llm.bind(stop=[]) | parser", "x"),
        ("import pydantic_ai\nx: Any = pydantic_ai.Agent('openai:gpt-5')", "x"),
        (f"{STRANDS}try:\n    x = Agent()\nfinally:\n    pass\nsaid = x('Hello')", "x"),
        (f"{STRANDS}def make(user):\n    made = Agent()\n    return made", "make"),
        (f"{STRANDS}async def make(model='m'):\n    return Agent()", "make()"),
        (f"{STRANDS}def make(model):\n    return Agent()\nx = make('m')", "x"),
        (f"{STRANDS}agent = Agent()\ndef chat(message: str):\n    return agent(message)", "chat"),
        (
            f"{STRANDS}def ask(query: str):\n    return Agent()(query)\nx = Agent(tools=[ask])",
            "x",
        ),
        (f"{STRANDS}n, x = 1, Agent()", "x"),
        (f"{GRAPH}x = builder\nx.add_node(a)\nx = x.compile()", "x"),
        (f"{GRAPH}def make():\n    g = StateGraph()\n    g = g.compile()\n    return g", "make"),
        (f"{STRANDS}try:\n    x = Agent()\nexcept KeyError:\n    x = None", "x"),
        (AIRLINE, "desk"),
        ("from google.adk import Agent, apps\nroot = Agent()\nx = apps.App(root_agent=root)", "x"),
        ("from agno import agent, team\na = agent.Agent()\nx = team.Team(members=[a])", "x"),
        ("from crewai import Agent, Crew\nagent = Agent()\nx = Crew(agents=[agent])", "x"),
        ("from crewai.project import CrewBase\n@CrewBase\nclass X: ...", "X"),
        ("from smolagents import CodeAgent\nx = CodeAgent([], model)", "x"),
        (f"{LLAMA}x = VectorStoreIndex.from_documents(pages).as_query_engine()", "x"),
        (f"{SDK}x = Agent()\nagent = Agent()\nx.handoffs = [agent]", "x"),
        (f"{SDK}agent = Agent()\nx = Agent(tools=[agent.as_tool(tool_name='ask')])", "x"),
        ("import gradio as gr\ndef f(m, h): return m\nx = gr.ChatInterface(f).queue()", "x"),
        (
            "import gradio as gr\ndef f(m, h): return m\n"
            "if __name__ == '__main__':\n    x = gr.ChatInterface(fn=f)",
            "f",
        ),
    ],
)
def test_it_finds_what_users_reach(app_of, source, name):
    assert app_of({"shop.py": source}) == {"python": f"shop:{name}"}


MAIN = "if __name__ == '__main__':\n    "
NEEDS_A_DATABASE = """
from pydantic_ai import Agent
class Deps:
    database: Database
x = Agent(deps_type=Deps)
"""


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (f"{STRANDS}def main():\n    Agent()('Hi')\nmain()", "bot/a.py"),
        (f"{STRANDS}x = Agent()\nwhile True: x(input())", "bot/a.py"),
        (f"{NEEDS_A_DATABASE}{MAIN}x.run_sync('Hi', deps=Deps(connect()))", "bot/a.py"),
        (f"import openai\nfrom rich import prompt\n{REPLY}reply(prompt.Prompt.ask())", "bot/a.py"),
        (f"{STRANDS}import streamlit as st\nx = Agent()\nx(st.text_area(''))", "bot/a.py"),
        (f"from google import adk\nx = adk.Agent()\n{MAIN}run(x, input(), state=S)", "bot/a.py"),
        (f"{NEEDS_A_DATABASE}x.tools.append(find)", "bot.a:x"),
        (f"{STRANDS}x = Agent()\n{MAIN}x(input())", "bot.a:x"),
        (f"{STRANDS}import b\nx = Agent()", "bot/a.py:x"),
        (
            "import openai\ndef run(topic): return create(topic, tools=TOOLS)",
            "bot.a:run",
        ),
    ],
)
def test_a_script_is_run_where_an_import_would_not_do(app_of, source, target):
    assert app_of({"bot/a.py": source, "bot/b.py": ""}) == {"python": target}


def test_tools_that_only_a_run_can_list_need_no_secret(init):
    said = init({"a.py": f"{STRANDS}from kit import Files\nx = Agent(tools=[Files()])"})
    assert "APP_SECRET" not in said
    assert load_config("redteam.yml", "pr").model.mode == "compromised"


def test_names_are_followed_through_a_package(app_of):
    files = {
        "src/shop/agents/__init__.py": "from .billing import agent as billing",
        "src/shop/agents/billing.py": f"{SDK}agent = Agent()",
        "src/shop/desk.py": f"{SDK}from . import agents\nx = Agent(handoffs=[agents.billing])",
        "examples/chat.py": "from shop.desk import x\ndef chat(message: str): return x(message)",
    }
    assert app_of(files) == {"python": "shop.desk:x"}


def test_a_star_import_is_followed(app_of):
    files = {
        "agent.py": f"{SDK}agent = Agent()",
        "z.py": f"{SDK}from agent import *\nx = Agent([agent])",
    }
    assert app_of(files) == {"python": "z:x"}


@pytest.mark.parametrize("entry", ["./src/b/g.py:made", "b.g:made", {"path": "src/b/g.py:made"}])
def test_langgraph_json_names_the_graph(app_of, entry):
    files = {
        "langgraph.json": "\ufeff" + json.dumps({"graphs": {"b": entry, "a": "./agent.py:agent"}}),
        "agent.py": f"{GRAPH}agent = builder.compile()",
        "src/b/g.py": "made = registry['b']",
    }
    assert app_of(files) == {"python": "b.g:made"}


def test_a_streamlit_page_is_the_app_if_it_calls_the_model(app_of):
    page = "from bot import reply\n" + PAGE.format("reply(text)")
    assert app_of({"ui/Home.py": page, "bot.py": f"{CHAT}{REPLY}"}) == {"python": "ui/Home.py"}


def test_an_agent_that_a_streamlit_page_makes_is_reached_through_the_page(app_of):
    page = f"{STRANDS}agent = Agent(tools=[find])\n" + PAGE.format("agent(text)")
    assert app_of({"app.py": page}) == {"python": "app.py"}


def test_a_chat_in_a_terminal_that_imports_streamlit_is_no_form(init):
    chat = f"import streamlit\n{CHAT}{REPLY}\nwhile True: print(reply(input()))"
    assert "a chat in a terminal" in init({"bot.py": chat})


def test_a_page_in_front_of_a_service_is_not(app_of):
    files = {"app.py": PAGE.format("requests.post(URL)"), "shop.py": f"{STRANDS}x = Agent()"}
    assert app_of(files) == {"python": "shop:x"}


def test_a_class_of_the_projects_own_is_no_framework(init):
    files = {"agents.py": "class Agent: ...", "shop.py": "from agents import Agent\nx = Agent()"}
    assert "found no agent" in init(files)


@pytest.mark.parametrize(
    ("files", "seen"),
    [
        ({"langgraph.json": '{"graphs": {"a": "./a.py:x"}}'}, "the graph ./a.py:x"),
        ({"langgraph.json": "{"}, "Could not read langgraph.json (Expecting"),
        ({"a.py": "x = 1\ndef ("}, "Could not read a.py (invalid syntax (line 2))"),
        ({"a.py": "x = " + "a + " * 900 + "a\ny = " + "a | " * 900 + "a"}, "found no agent"),
        ({"a.py": "x = y\ny = x\ndef f(): return f()"}, "found no agent"),
        ({"langgraph.json": '{"graphs": {"a": "\\u001b[2J"}}'}, "the graph ?[2J"),
    ],
)
def test_it_says_what_it_saw(init, files, seen):
    assert seen in init(files)


def test_of_several_pages_it_takes_the_one_with_tools(app_of):
    files = {
        "plain.py": f"{CHAT}llm = ChatOpenAI()",
        "helpful.py": f"{CHAT}import requests\nllm = ChatOpenAI().bind_tools([find])",
        "a.py": "from plain import llm\n" + PAGE.format("llm.invoke(text)"),
        "b.py": "from helpful import llm\n" + PAGE.format("llm.invoke(text)"),
    }
    assert app_of(files) == {"python": "b.py"}
