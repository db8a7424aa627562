"""A LangChain agent with Whyso's tools. Run: python examples/agents/langchain_agent.py PROVIDER:MODEL"""

import sys

from langchain.agents import create_agent

from whyso.tools import WhysoToolkit

tools = WhysoToolkit(kb="examples/expenses/kb", mode="strict").get_tools()
agent = create_agent(sys.argv[1], tools, system_prompt="Check each claim with the tools before you state it.")

for message in agent.invoke({"messages": "Will claim EXP-1003 be reimbursed?"})["messages"]:
    message.pretty_print()
