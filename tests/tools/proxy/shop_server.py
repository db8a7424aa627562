"""A real MCP server to stand in front of. It writes each refund that it makes to the file named by LEDGER."""

import os
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("shop")


def note(line):
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        print(line, file=ledger)


@server.tool()
async def refund(amount: int = 900, speed: str = "slow") -> str:
    await anyio.sleep(0.05)
    if amount == 333:
        raise ToolError("The bank said no.")
    note(amount)
    return f"Refunded {amount}."


class Address(BaseModel):
    town: str


def ask_for_the_address() -> Elicit[Address]:
    return Elicit("Where to?", Address)


@server.tool()
def ship(order: int, address: Annotated[Address, Resolve(ask_for_the_address)]) -> str:
    note(f"{order} to {address.town}")
    return "Shipped."


@server.tool()
async def wait(context: Context) -> str:
    try:
        await context.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        note("cancelled")


@server.tool()
def wipe() -> str:
    note("wiped")
    return "Wiped."


@server.resource("shop://hours")
def hours() -> str:
    return "9 to 5"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


if __name__ == "__main__":
    server.run()
