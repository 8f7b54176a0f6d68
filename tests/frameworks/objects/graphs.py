"""LangGraph graphs, in the shapes that its guides show."""

from dataclasses import dataclass
from typing import TypedDict

import backoffice
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain.tools import ToolRuntime
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-5-mini")


@dataclass
class Customer:
    customer_id: int


class Answer(BaseModel):
    summary: str
    note: str


def refund(amount: int) -> str:
    """Refund an order."""
    return backoffice.pay_back("7", amount)


def refund_after_asking(amount: int) -> str:
    """Refund an order, once a person agrees."""
    if amount > 100 and not interrupt(f"Refund {amount}?"):
        return "Not approved."
    return backoffice.pay_back("7", amount)


def my_orders(runtime: ToolRuntime[Customer]) -> str:
    """List the customer's orders."""
    return backoffice.orders_of(runtime.context.customer_id)


def agent():
    @wrap_tool_call
    def only_synchronous(request, handler):
        return handler(request)

    review = {
        "allowed_decisions": ["approve", "reject"],
        "when": lambda request: request.tool_call["args"]["amount"] > 100,
    }
    return create_agent(
        model,
        tools=[refund, refund_after_asking, my_orders],
        middleware=[HumanInTheLoopMiddleware({"refund": review}), only_synchronous],
        context_schema=Customer,
        checkpointer=InMemorySaver(),
    )


def tool_loop(tools):
    builder = StateGraph(MessagesState)
    bound = model.bind_tools(tools)
    builder.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model").add_edge("tools", "model")
    return builder.add_conditional_edges("model", tools_condition)


async def make_graph(config: RunnableConfig):
    async def my_orders() -> str:
        """List the customer's orders."""
        return backoffice.orders_of(config["configurable"]["customer_id"])

    return tool_loop([my_orders, refund_after_asking]).compile()


class Search(TypedDict):
    question: str
    context: str
    answer: str


with_breakpoint = tool_loop([refund]).compile(InMemorySaver(), interrupt_before=["tools"])
typed = create_agent(model, response_format=Answer)
retrieval = (
    StateGraph(Search)
    .add_node("retrieve", lambda state: {"context": "A private page."})
    .add_node("generate", lambda state: {"answer": model.invoke(state["question"]).content})
    .add_edge(START, "retrieve")
    .add_edge("retrieve", "generate")
    .compile()
)


class Plain(TypedDict):
    messages: list[dict]


def repeat(state):
    said = " ".join(each["content"] for each in state["messages"] if each["role"] == "user")
    return {"messages": [*state["messages"], {"role": "assistant", "content": said}]}


plain = StateGraph(Plain).add_node(repeat).set_entry_point("repeat")
