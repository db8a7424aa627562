"""An agent whose replies are checked. Run: python examples/agents/guard_middleware.py PROVIDER:MODEL"""

import sys

from langchain.agents import create_agent

from whyso.tools import AnswerGuard

guard = AnswerGuard(kb="examples/expenses/kb", model=sys.argv[1])
agent = create_agent(sys.argv[1], middleware=[guard], system_prompt="You answer questions about expense claims.")

# The agent has no tools and can only guess. The stream has the reply that passed, and no draft before it.
for chunk, _ in agent.stream({"messages": "Is EXP-1003 reimbursable?"}, stream_mode="messages"):
    print(chunk.text, chunk.response_metadata["whyso_guard"], sep="\n")
