"""Starts `whyso mcp` and calls it, as an MCP host would. Run: python examples/agents/mcp_client.py"""

import asyncio
import sys

from mcp import Client, StdioServerParameters

arguments = ["-m", "whyso", "mcp", "--kb", "examples/expenses/kb", "--mode", "strict"]


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        print([tool.name for tool in (await client.list_tools()).tools])
        result = await client.call_tool("verify_claim", {"claim": 'reimbursable("EXP-1003")'})
        print(result.content[0].text)


asyncio.run(main())
