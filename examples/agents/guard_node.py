"""The guard in a graph of your own, with a hand-off. Run: python examples/agents/guard_node.py PROVIDER:MODEL"""

import sys

from langchain.chat_models import init_chat_model
from langgraph.graph import END, START, MessagesState, StateGraph

from whyso.tools.guard import AnswerGuard, was_withheld

model = init_chat_model(sys.argv[1])
guard = AnswerGuard(kb="examples/expenses/kb", model=model, retries=1)


def think(state: MessagesState) -> dict:
    return {"messages": model.invoke(state["messages"])}


def hand_off(state: MessagesState) -> dict:
    return {"messages": ("assistant", "I have passed your question to Finance.")}


builder = StateGraph(MessagesState).add_node("think", guard.node(think)).add_node(hand_off)
builder.add_edge(START, "think").add_conditional_edges("think", was_withheld, {True: "hand_off", False: END})

for message in builder.compile().invoke({"messages": "Is EXP-1003 reimbursable?"})["messages"]:
    message.pretty_print()
