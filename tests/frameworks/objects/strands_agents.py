"""Strands agents, which ask for approval from a hook and from inside a tool."""

import backoffice
from pydantic import BaseModel
from strands import Agent, ToolContext, tool
from strands.hooks import BeforeToolCallEvent


class Answer(BaseModel):
    summary: str
    note: str


@tool
def refund(amount: int) -> str:
    """Refund an order."""
    return backoffice.pay_back("7", amount)


@tool(context=True)
def refund_after_asking(amount: int, tool_context: ToolContext) -> str:
    """Refund an order, once a person agrees."""
    if amount > 100 and not tool_context.interrupt("approval", reason=f"Refund {amount}?"):
        return "Not approved."
    return backoffice.pay_back("7", amount)


@tool(context=True)
def my_orders(tool_context: ToolContext) -> str:
    """List the customer's orders."""
    return backoffice.orders_of(tool_context.invocation_state["customer_id"])


def ask_first(event: BeforeToolCallEvent):
    if event.tool_use["name"] == "refund" and event.tool_use["input"]["amount"] > 100:
        event.cancel_tool = event.interrupt("approval") != "yes"


agent = Agent(tools=[refund, refund_after_asking, my_orders])
agent.hooks.add_callback(BeforeToolCallEvent, ask_first)


def make_typed():
    return Agent(structured_output_model=Answer)
