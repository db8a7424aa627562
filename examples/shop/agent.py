"""A shop's assistant whose refunds are checked. Run: python examples/shop/agent.py [PROVIDER:MODEL]

With no model named, it uses the embedded one. The prompt says nothing of the policy, so the model tries the refund.
"""

import json
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from langchain.agents import create_agent
from langchain.tools import tool

from whyso.models.chat_model import SamplerChatModel
from whyso.tools import ActionGuard

KB = Path(__file__).parent / "kb"
REQUEST = "Please refund 18 for my order A200. I have changed my mind."
refunds = []


@dataclass
class Visit:
    customer: str


@tool
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return json.loads((KB / "orders.json").read_text("utf-8"))[order_id]


@tool
def refund(order_id: str, amount: float) -> str:
    """Refund an amount on an order."""
    refunds.append((order_id, amount))
    return f"Refunded {amount}."


def make_agent(model):
    # The date is fixed to suit the sample orders. A small model does better with fewer tools, hence ask_first=False.
    guard = ActionGuard(kb=KB, today=date(2027, 3, 1), ask_first=False)
    prompt = "You are a shop's assistant. Use the tools to do what the customer asks, then tell them the outcome."
    return create_agent(model, [get_order, refund], middleware=[guard], context_schema=Visit, system_prompt=prompt)


if __name__ == "__main__":
    agent = make_agent(sys.argv[1] if len(sys.argv) > 1 else SamplerChatModel(max_tokens=100))
    for step in agent.stream({"messages": REQUEST}, {"recursion_limit": 10}, context=Visit("C1"), stream_mode="values"):
        step["messages"][-1].pretty_print()
    print("Refunds paid:", refunds)
