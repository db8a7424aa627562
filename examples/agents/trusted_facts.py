"""One agent for many users, each with their own rows. Run: python examples/agents/trusted_facts.py PROVIDER:MODEL"""

import csv
import sys
from dataclasses import dataclass
from pathlib import Path

from langchain.agents import create_agent

from whyso.tools import WhysoToolkit

FOLDER = Path("examples/expenses/kb")


@dataclass
class User:
    name: str


def facts_of(user: User) -> dict:
    """In a real application, a database query."""
    with (FOLDER / "claims.csv").open(encoding="utf-8") as file:
        return {"claims": [row for row in csv.DictReader(file) if row["Claimant"] == user.name]}


# The shared KB holds only what everyone may read.
toolkit = WhysoToolkit(kb=[FOLDER / "policy.kb", FOLDER / "staff.csv"], mode="strict", facts=facts_of)
agent = create_agent(sys.argv[1], toolkit.get_tools(), context_schema=User)

for name in ("Luis", "Dana"):
    state = agent.invoke({"messages": "Will claim EXP-1003 be reimbursed?"}, context=User(name))
    print(f"To {name}: {state['messages'][-1].text}")
