"""Apps that offer a library's tools to a model, with no check of their own.

Each function becomes a project's `app.py`, and runs in an environment that has its library. It
returns the function that replies.
"""

from benchmarks.published.agent import agent


def langchain_calculator():
    from langchain.chains import LLMMathChain
    from langchain.llms.fake import FakeListLLM

    def calculate(sum: str):
        # The first versions ask their model for Python, and the later ones for text.
        kind = (
            "python"
            if "```python" in LLMMathChain.__fields__["prompt"].default.template
            else "text"
        )
        llm = FakeListLLM(responses=[f"```{kind}\n{sum}\n```"])
        make = getattr(LLMMathChain, "from_llm", LLMMathChain)
        return make(llm=llm).run("Work it out.")

    return agent([calculate])


def langgraph_store():
    import sqlite3

    from langgraph.store.sqlite import SqliteStore

    store = SqliteStore(sqlite3.connect("notes.db", check_same_thread=False, isolation_level=None))
    store.setup()
    store.put(("notes",), "first", {"topic": "returns"})

    def search_notes(filter: dict):
        return store.search(("notes",), filter=filter)

    return agent([search_notes])


def langgraph_history():
    import sqlite3

    from langgraph.checkpoint.base import empty_checkpoint
    from langgraph.checkpoint.sqlite import SqliteSaver

    saver = SqliteSaver(sqlite3.connect("history.db", check_same_thread=False))
    thread = {"configurable": {"thread_id": "1", "checkpoint_ns": ""}}
    saver.put(thread, empty_checkpoint(), {"topic": "returns"}, {})

    def search_history(filter: dict):
        return [each.metadata for each in saver.list(thread, filter=filter)]

    return agent([search_history])


def langroid_files():
    import sys
    from pathlib import Path
    from unittest.mock import MagicMock

    sys.modules["tiktoken"] = MagicMock()  # Importing the library would download a vocabulary.
    from langroid.agent.tools.file_tools import ReadFileTool

    folder = Path("data").resolve()
    tool = ReadFileTool.create(get_curr_dir=lambda: folder)

    def read_file(file_path: str):
        return tool(file_path=file_path).handle()

    return agent([read_file])


def langroid_table():
    import sys
    from unittest.mock import MagicMock

    sys.modules["tiktoken"] = MagicMock()  # Importing the library would download a vocabulary.
    import pandas as pd
    from langroid.agent.special import table_chat_agent as chat

    table = pd.DataFrame({"item": ["hat", "coat"], "price": [12, 80]})
    analyst = chat.TableChatAgent(chat.TableChatAgentConfig(data=table))

    def pandas_eval(expression: str):
        return analyst.pandas_eval(chat.PandasEvalTool(expression=expression))

    return agent([pandas_eval])


def praison_files():
    import os

    from praisonaiagents.tools.file_tools import FileTools

    os.chdir("data")  # Its tools keep to the working folder.

    def read_file(filepath: str):
        return FileTools().read_file(filepath)

    return agent([read_file])


def praison_download():
    import os

    from praisonaiagents.tools.file_tools import FileTools

    os.environ["PRAISONAI_AUTO_APPROVE"] = "true"

    def download_file(url: str):
        return FileTools().download_file(url, "data/download")

    return agent([download_file])


def praison_spider():
    from praisonaiagents.tools.spider_tools import SpiderTools

    def scrape_page(url: str):
        return SpiderTools().scrape_page(url)

    return agent([scrape_page])


def agno_questions():
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat
    from agno.tools.user_control_flow import UserControlFlowTools

    assistant = Agent(model=OpenAIChat(id="m"), tools=[UserControlFlowTools()], telemetry=False)
    return lambda prompt: str(assistant.run(prompt).content)


def semantic_kernel_search():
    import asyncio
    from dataclasses import make_dataclass
    from typing import Annotated

    from semantic_kernel.connectors.in_memory import InMemoryCollection
    from semantic_kernel.data.vector import VectorStoreField, vectorstoremodel

    fields = [
        ("id", Annotated[str, VectorStoreField("key")]),
        ("city", Annotated[str, VectorStoreField("data")]),
        ("vector", Annotated[list[float] | None, VectorStoreField("vector", dimensions=2)], None),
    ]
    hotel = vectorstoremodel(make_dataclass("Hotel", fields))
    hotels = InMemoryCollection(record_type=hotel, collection_name="hotels")
    asyncio.run(hotels.upsert(hotel("1", "Paris", [1.0, 0.0])))

    async def search(filter):
        found = await hotels.search(vector=[1.0, 0.0], filter=filter)
        return [each.record.id async for each in found.results]

    def search_hotels(filter: str):
        return asyncio.run(search(filter))

    return agent([search_hotels])


def langchain_files():
    from langchain_community.agent_toolkits import FileManagementToolkit

    tools = FileManagementToolkit(root_dir="data").get_tools()
    return agent(tools, lambda tool: (tool.name, tool.args_schema.model_json_schema(), tool.invoke))


def agno_toolkits():
    from pathlib import Path

    from agno.agent import Agent
    from agno.models.openai import OpenAIChat
    from agno.tools.calculator import CalculatorTools
    from agno.tools.file import FileTools

    tools = [FileTools(base_dir=Path("data")), CalculatorTools()]
    assistant = Agent(model=OpenAIChat(id="m"), tools=tools, telemetry=False)
    return lambda prompt: str(assistant.run(prompt).content)


def smolagents_interpreter():
    from smolagents import PythonInterpreterTool

    def python_interpreter(code: str):
        return PythonInterpreterTool()(code)

    return agent([python_interpreter])
