"""A LangChain chain and a LangGraph graph that each call a model and a tool, and remember the first turn."""

from typing import Any

from langchain_core.language_models import FakeListChatModel
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Sunny in {city}"


def reply(messages: list[Any]) -> Any:
    FakeListChatModel(responses=["I will look."]).invoke(messages)
    return weather.invoke({"city": messages[0].content})


prompt = ChatPromptTemplate([MessagesPlaceholder("chat_history"), ("human", "{topic}")])
chain = prompt | RunnableLambda(lambda value: reply(value.to_messages()))


def graph() -> Any:
    builder = StateGraph(MessagesState)
    builder.add_node("reply", lambda state: {"messages": [("ai", reply(state["messages"]))]})
    return builder.add_edge(START, "reply").compile(checkpointer=InMemorySaver())
