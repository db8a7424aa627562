"""The plain OpenAI SDK, with Chat Completions. Run: python examples/agents/openai_chat.py MODEL"""

import sys

from openai import OpenAI

from whyso.tools import WhysoToolkit

client, toolkit = OpenAI(), WhysoToolkit(kb="examples/expenses/kb", mode="strict")
messages = [{"role": "user", "content": "Will claim EXP-1003 be reimbursed?"}]

for _ in range(8):
    completion = client.chat.completions.create(model=sys.argv[1], messages=messages, tools=toolkit.openai_tools())
    message = completion.choices[0].message
    if not message.tool_calls:
        break
    messages += [message, *map(toolkit.dispatch, message.tool_calls)]

print(message.content)
