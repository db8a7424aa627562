"""A graph of your own, which routes on the verdict. Run: python examples/agents/custom_graph.py PROVIDER:MODEL"""

import sys

from langchain.chat_models import init_chat_model
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from whyso.tools import WhysoToolkit

tools = WhysoToolkit(kb="examples/expenses/kb", mode="strict").get_tools()
model = init_chat_model(sys.argv[1]).bind_tools(tools)


def think(state: MessagesState) -> dict:
    return {"messages": model.invoke(state["messages"])}


def hand_off(state: MessagesState) -> dict:
    return {"messages": ("assistant", "Our records disagree about this, so I have asked Finance.")}


def after_tools(state: MessagesState) -> str:
    # The model reads a short text. The whole answer is the message's artifact, which is None after a mistake.
    answer = state["messages"][-1].artifact or {}
    return "hand_off" if answer.get("verdict") == "inconsistent" else "think"


builder = StateGraph(MessagesState).add_node(think).add_node(hand_off).add_node("tools", ToolNode(tools))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition)
builder.add_conditional_edges("tools", after_tools, ["think", "hand_off"])

for message in builder.compile().invoke({"messages": "Will claim EXP-1003 be reimbursed?"})["messages"]:
    message.pretty_print()
