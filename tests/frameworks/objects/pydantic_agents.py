"""pydantic-ai agents, with dependencies that no config could hold, an approval and typed output."""

from collections.abc import Callable
from dataclasses import dataclass

import backoffice
from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext


@dataclass
class Deps:
    customer_id: int
    orders_of: Callable[[int], str]


class Answer(BaseModel):
    summary: str
    note: str


typed = Agent("openai:gpt-5-mini", output_type=Answer)
agent = Agent("openai:gpt-5-mini", deps_type=Deps, output_type=[str, DeferredToolRequests])


@agent.tool
def refund(context: RunContext[Deps], amount: int) -> str:
    """Refund an order."""
    if amount > 100 and not context.tool_call_approved:
        raise ApprovalRequired
    return backoffice.pay_back("7", amount)


@agent.tool
def my_orders(context: RunContext[Deps]) -> str:
    """List the customer's orders."""
    return context.deps.orders_of(context.deps.customer_id)


def make_agent(user):
    return agent, Deps(user["customer_id"], backoffice.orders_of)


if __name__ == "__main__":
    print(agent.run_sync("Where is my order?", deps=Deps(2, backoffice.orders_of)).output)
