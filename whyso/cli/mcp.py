"""`whyso mcp`: serve a KB's tools to an MCP host."""

import argparse
import os

from whyso.cli import options
from whyso.errors import WhysoError
from whyso.tools.definitions import TOOL_NAMES, RepairRule
from whyso.tools.page import DEFAULT_TOKENS
from whyso.tools.toolset import ToolSet

_LOOPBACK, _PORT = "127.0.0.1", 8000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_reasoning(parser)
    names = [name for name in TOOL_NAMES if name != RepairRule.name]
    summary = f"serve only these (may be repeated): {', '.join(names)}"
    parser.add_argument("--tool", action="append", choices=names, metavar="NAME", help=summary)
    summary = f"about how many tokens a result may have (default: {DEFAULT_TOKENS})"
    parser.add_argument("--max-tokens", type=int, default=DEFAULT_TOKENS, metavar="N", help=summary)
    options.add_prompts(parser)
    http = parser.add_argument_group("HTTP")
    http.add_argument("--http", action="store_true", help="serve over HTTP, not stdio")
    http.add_argument("--host", help=f"default: {_LOOPBACK}. Any but loopback needs a token in WHYSO_MCP_TOKEN")
    http.add_argument("--port", type=int, metavar="N", help=f"default: {_PORT}. 0 picks a free one")


def run(arguments: argparse.Namespace) -> int:
    """Serve over stdio or HTTP until stopped. The server is imported here, since it needs the `mcp` extra."""
    from whyso.tools import mcp_server

    if not arguments.kb:
        raise WhysoError("name the KB to serve, as in: whyso mcp --kb policy.kb")
    is_http = arguments.http or arguments.host is not None or arguments.port is not None
    host = _LOOPBACK if arguments.host in (None, "localhost") else arguments.host
    token = os.environ.get(mcp_server.TOKEN_VARIABLE)
    if is_http:
        mcp_server.check_address(host, token)
    toolset = ToolSet(options.open_reasoner(arguments), tools=arguments.tool, max_tokens=arguments.max_tokens)
    server = mcp_server.make_server(toolset)
    if is_http:
        mcp_server.serve_http(server, host, _PORT if arguments.port is None else arguments.port, token)
    else:
        mcp_server.serve_stdio(server)
    return 0
