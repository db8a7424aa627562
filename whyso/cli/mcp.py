"""`whyso mcp`: serve a KB's tools to an MCP host, or check the calls to another MCP server."""

import argparse
import os
from contextlib import nullcontext
from functools import partial
from pathlib import Path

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
    guard = parser.add_argument_group("guarding another server")
    guard.add_argument("--guard", action="store_true", help="run COMMAND, and check each call to it against the KB")
    guard.add_argument("command", nargs="*", metavar="COMMAND", help="after --, the command of a stdio MCP server")
    options.add_context(guard)
    guard.add_argument("--record-only", action="store_true", help="log each decision, and let every call run")
    guard.add_argument("--log", type=Path, metavar="FILE", help="append each decision to this file, as JSON Lines")
    guard.add_argument("--ask-first", action="store_true", help="also offer the tools try_call and find_rules")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.kb:
        raise WhysoError("name the KB to serve, as in: whyso mcp --kb policy.kb")
    is_http = arguments.http or arguments.host is not None or arguments.port is not None
    if arguments.guard and is_http:
        raise WhysoError("--guard works over stdio only, where a session has one client. Leave out --http")
    if arguments.guard != bool(arguments.command):
        raise WhysoError("to guard a server, write: whyso mcp --kb policy.kb --guard -- COMMAND...")
    if arguments.guard:
        return _guard(arguments)
    if arguments.context or arguments.record_only or arguments.log or arguments.ask_first:
        raise WhysoError("--context, --record-only, --log and --ask-first are options of --guard")
    return _serve(arguments, is_http)


def _guard(arguments: argparse.Namespace) -> int:
    """Guard a server until it exits. The proxy is imported here, since it needs the `mcp` extra."""
    from whyso.tools.actions.call_authorizer import CallAuthorizer
    from whyso.tools.proxy.asking import AskingTools
    from whyso.tools.proxy.calls import GuardedCalls
    from whyso.tools.proxy.process import serve

    if arguments.record_only and not arguments.log:
        raise WhysoError("--record-only needs a file for the decisions. Name one with --log")
    checker = CallAuthorizer(options.open_reasoner(arguments))
    asking = AskingTools(checker) if arguments.ask_first else None
    # Only its owner may read a new log, which holds arguments and records.
    private = partial(os.open, mode=0o600)
    with open(arguments.log, "ab", buffering=0, opener=private) if arguments.log else nullcontext() as log:
        settings = {"context": arguments.context, "record_only": arguments.record_only, "log": log, "asking": asking}
        return serve(arguments.command, partial(GuardedCalls, checker=checker, **settings))


def _serve(arguments: argparse.Namespace, is_http: bool) -> int:
    """Serve over stdio or HTTP until stopped. The server is imported here, since it needs the `mcp` extra."""
    from whyso.tools import mcp_server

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
