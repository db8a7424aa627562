"""The plain OpenAI SDK, with Responses and asyncio. Run: python examples/agents/openai_responses.py MODEL"""

import asyncio
import sys

from openai import AsyncOpenAI

from whyso.tools import WhysoToolkit

toolkit = WhysoToolkit(kb="examples/expenses/kb", mode="strict")


async def answer(question: str) -> str:
    items = [{"role": "user", "content": question}]
    async with AsyncOpenAI() as client:
        for _ in range(8):
            response = await client.responses.create(
                model=sys.argv[1], input=items, tools=toolkit.openai_tools("responses")
            )
            if not (calls := [item for item in response.output if item.type == "function_call"]):
                break
            items += [*response.output, *await asyncio.gather(*map(toolkit.adispatch, calls))]
    return response.output_text


print(asyncio.run(answer("Will claim EXP-1003 be reimbursed?")))
