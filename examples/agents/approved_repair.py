"""An agent proposes a rule, and a person decides. Run: python examples/agents/approved_repair.py PROVIDER:MODEL"""

import sys
import tempfile
from pathlib import Path

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from whyso.tools import WhysoToolkit

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "pets.kb").write_text("Rex: puppy\ndog(x) -> barks(x)\n")
    toolkit = WhysoToolkit(kb=folder, mode="strict", tools=["verify_claim", "search_vocabulary", "repair_rule"])
    agent = create_agent(sys.argv[1], toolkit.get_tools(), checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}

    state = agent.invoke({"messages": "Every puppy is a dog. Please add that rule."}, config)
    while stops := state.get("__interrupt__"):
        replies = {}
        for stop in stops:
            is_approved = input(f"{stop.value['decision']} {stop.value['rule']}? [y/N] ") == "y"
            replies[stop.id] = stop.value["to_approve"] if is_approved else "no"
        state = agent.invoke(Command(resume=replies), config)

    print(toolkit.reasoner.ask("barks(Rex)"))
