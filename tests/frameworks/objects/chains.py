"""LangChain runnables, in the shapes that its guides show."""

from collections import defaultdict
from types import SimpleNamespace
from typing import Any

from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableParallel, RunnablePassthrough, RunnableSerializable
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_openai import ChatOpenAI
from pydantic import create_model

bare_model = ChatOpenAI(model="gpt-5-mini")
prompt = ChatPromptTemplate(
    [("system", "Help customer {customer_id}."), ("placeholder", "{history}"), ("user", "{topic}")]
)


async def only_streams(chunks):
    async for chunk in chunks:
        yield chunk.content


with_placeholder = prompt | bare_model | only_streams

sessions = defaultdict(InMemoryChatMessageHistory)
with_session = RunnableWithMessageHistory(
    prompt.partial(customer_id="1") | bare_model,
    lambda session_id: sessions[session_id],
    input_messages_key="topic",
    history_messages_key="history",
)


async def retrieve(question):
    return "A private page."


answer = ChatPromptTemplate([("system", "{context}"), ("user", "{question}")]) | bare_model
retrieval = RunnableParallel(context=retrieve, question=RunnablePassthrough()).assign(
    answer=answer | StrOutputParser(), sources=lambda _: ["faq.md"]
)


class Executor(RunnableSerializable):
    """Shaped as the older `AgentExecutor` is, which declares no inputs and has its own memory."""

    agent: Any
    memory: Any

    def get_input_schema(self, config=None):
        return create_model("NoInputs")

    def invoke(self, input, config=None):
        answer = self.agent.runnable.invoke({**input, "agent_scratchpad": self.memory.messages})
        self.memory.add_user_message(input["task"])
        return answer


steps = ChatPromptTemplate([MessagesPlaceholder("agent_scratchpad"), ("user", "{task}")])
executor = Executor(
    agent=SimpleNamespace(runnable=steps | bare_model), memory=InMemoryChatMessageHistory()
)
