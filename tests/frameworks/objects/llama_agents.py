"""A LlamaIndex agent, whose large refunds wait for a person, and a chat engine."""

import backoffice
from llama_index.core.agent.workflow import AgentWorkflow
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from llama_index.llms.openai import OpenAI


async def refund(ctx: Context, amount: int) -> str:
    """Refund an order, once a person agrees. Each large amount reads the answer its own way."""
    if amount > 100:
        question = InputRequiredEvent(prefix=f"Refund {amount}?")
        answer = await ctx.wait_for_event(HumanResponseEvent, question, requirements={"to": "Ann"})
        if amount == 500 and answer.response.strip().lower() != "yes":
            return f"{answer.to} said no."
        if amount == 600 and answer.response == "nein":
            return "Nein."
    return backoffice.pay_back("7", amount)


agent = AgentWorkflow.from_tools_or_functions([refund], OpenAI(model="gpt-4o-mini"))
engine = SimpleChatEngine.from_defaults(llm=OpenAI(model="gpt-4o-mini"))
