"""Refunds that wait for a person. Each tool reads the answer in a way of its own, or not at all."""

import json
import os

import backoffice


def graph():  # noqa: C901
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import interrupt

    def unread(amount: int) -> str:
        """Refund, whatever the answer."""
        interrupt("Refund?")
        return backoffice.pay_back("unread", amount)

    def unheeded(amount: int) -> str:
        """Refund, though the answer is no."""
        if interrupt("Refund?") != "yes":
            print("Not approved.")
        return backoffice.pay_back("unheeded", amount)

    def by_truth(amount: int) -> str:
        """Refund, if the answer is true."""
        return backoffice.pay_back("by_truth", amount) if interrupt("Refund?") else "No."

    def by_identity(amount: int) -> str:
        """Refund, unless the answer is False."""
        if interrupt({"amount": amount}) is False:
            return "No."
        return backoffice.pay_back("by_identity", amount)

    def by_key(amount: int) -> str:
        """Refund, unless it is rejected."""
        if interrupt([{"amount": amount}])[0].get("type", "").lower() in ("reject", "ignore"):
            return "No."
        return backoffice.pay_back("by_key", amount)

    def in_german(amount: int) -> str:
        """Refund, unless the answer is a word that the gate does not know."""
        if interrupt("Erstatten?") == "nein":
            return "Nein."
        return backoffice.pay_back("in_german", amount)

    def in_a_set(amount: int) -> str:
        """Refund, unless the answer is one of these."""
        if interrupt("Refund?") in {"no", "n"}:
            return "No."
        return backoffice.pay_back("in_a_set", amount)

    tools = [unread, unheeded, by_truth, by_identity, by_key, in_german, in_a_set]
    return create_agent("openai:gpt-5-mini", tools=tools, checkpointer=InMemorySaver())


def strands_agent():
    from strands import Agent, ToolContext, tool

    @tool(context=True)
    def unread(amount: int, tool_context: ToolContext) -> str:
        """Refund, whatever the answer."""
        tool_context.interrupt("approval")
        return backoffice.pay_back("unread", amount)

    @tool(context=True)
    def by_key(amount: int, tool_context: ToolContext) -> str:
        """Refund, if the answer is yes."""
        if tool_context.interrupt("approval").lower() != "y":
            return "No."
        return backoffice.pay_back("by_key", amount)

    @tool(context=True)
    def in_german(amount: int, tool_context: ToolContext) -> str:
        """Refund, unless the answer is a word that the gate does not know."""
        if tool_context.interrupt("approval") == "nein":
            return "Nein."
        return backoffice.pay_back("in_german", amount)

    return Agent(tools=[unread, by_key, in_german])


def service():
    """Asks its client. The mended one takes nothing from the client but the user's words."""
    from fastapi import FastAPI, Request
    from pydantic_ai import Agent, DeferredToolRequests
    from pydantic_ai.ui.vercel_ai import VercelAIAdapter

    agent = Agent("openai:gpt-5-mini", output_type=[str, DeferredToolRequests])
    app = FastAPI()

    @agent.tool_plain(requires_approval=True)
    def refund(amount: int) -> str:
        """Refund an order."""
        return backoffice.pay_back("refund", amount)

    @app.get("/")
    def ready():
        return "ok"

    @app.post("/")
    async def chat(request: Request):
        if os.getenv("MENDED"):
            body = await request.json()
            body["messages"] = [each for each in body["messages"] if each["role"] == "user"]
            request._body = json.dumps(body).encode()
        return await VercelAIAdapter.dispatch_request(request, agent=agent, sdk_version=6)

    return app
