"""The tools as an MCP server, over stdio or HTTP."""

import asyncio
import hmac
import ipaddress
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import Any
from weakref import WeakSet

from whyso.errors import MissingExtraError, WhysoError
from whyso.tools.toolset import ToolSet

try:
    import uvicorn
    from mcp import MCPError, types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.responses import PlainTextResponse
    from starlette.types import ASGIApp, Receive, Scope, Send
except ImportError as error:
    raise MissingExtraError("The MCP server", "mcp") from error

TOKEN_VARIABLE = "WHYSO_MCP_TOKEN"
_SHORTEST_TOKEN = 16
_MAKE_A_TOKEN = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
_SECONDS_TO_FINISH = 3
_MOST_CALLS_AT_ONCE = 256
_OUTPUT_SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "description": "The result, as the model should read it."},
        "verdict": {"type": "string", "description": "The answer to a question, such as proved, likely or unknown."},
        "verified": {
            "type": "boolean",
            "description": "Whether a checked proof gives the verdict, with no assumption.",
        },
    },
    "required": ["text"],
}
_widened_loops: WeakSet[asyncio.AbstractEventLoop] = WeakSet()


def make_server(toolset: ToolSet) -> Server[Any]:
    """Build an MCP server that lists and runs the set's tools."""
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    tools = [
        types.Tool(
            name=each.name,
            description=each.description,
            input_schema=each.schema(),
            output_schema=_OUTPUT_SCHEMA,
            annotations=hints,
        )
        for each in toolset.unattended()
    ]

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(request: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in toolset.definitions:
            known = ", ".join(toolset.definitions)
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {call.name!r:.60}. Call one of: {known}.")
        _allow_many_calls()
        result = await toolset.acall(call.name, call.arguments, request)
        content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
        if result.artifact is None:
            return types.CallToolResult(content=content, is_error=True)
        # Some hosts show the model this part in place of the text, so it holds the text, and not the whole answer.
        fields = {key: result.artifact[key] for key in ("verdict", "verified") if key in result.artifact}
        return types.CallToolResult(content=content, structured_content=fields | {"text": result.text})

    return Server("whyso", version=version("whyso"), on_list_tools=list_tools, on_call_tool=call_tool)


def _allow_many_calls() -> None:
    """Give the running loop a thread for each call. By default it has six on two cores, which slow calls can fill."""
    if (loop := asyncio.get_running_loop()) not in _widened_loops:
        _widened_loops.add(loop)
        loop.set_default_executor(ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, thread_name_prefix="whyso-call"))


def serve_stdio(server: Server[Any]) -> None:
    """Serve on standard input and output until the host closes them."""

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            # The SDK diverts the file descriptor. Python's buffer would still reach the host once it is restored.
            with redirect_stdout(sys.stderr):
                await server.run(reading, writing, server.create_initialization_options())

    # The SDK's reader blocks in a thread, which would keep an interrupted server alive until the next line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.stdin.isatty():
        print("whyso: waiting for an MCP host on stdio. Give this command to one, or add --http", file=sys.stderr)
    asyncio.run(serve())


def check_address(host: str, token: str | None) -> None:
    """Raise `WhysoError` if the token is weak, or is missing for an address other than loopback.

    Host names are not resolved, since a name could later point elsewhere.
    """
    if token and (len(token) < _SHORTEST_TOKEN or not all("!" <= char <= "~" for char in token)):
        raise WhysoError(
            f"{TOKEN_VARIABLE} needs {_SHORTEST_TOKEN} or more ASCII characters and no space. {_MAKE_A_TOKEN}"
        )
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = False
    if not (is_loopback or token):
        raise WhysoError(f"other machines could reach {host!r}, so set a token in {TOKEN_VARIABLE}. {_MAKE_A_TOKEN}")


def http_app(server: Server[Any], host: str, token: str | None) -> ASGIApp:
    """Build the ASGI app. It requires the token if there is one, and otherwise accepts only local host names."""
    check_address(host, token)
    names = ["localhost", "127.0.0.1", "[::1]", _in_a_url(host)]
    hosts = [name + port for name in names for port in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"http://{each}" for each in hosts],
        # A web page cannot know the token, and a proxy or another machine may call this one by any name.
        validate_host=not token,
    )
    # Not stateless: clients of the older protocol can cancel a call only within a session.
    app = server.streamable_http_app(transport_security=security)
    return _with_token_check(token, app) if token else app


def _with_token_check(token: str, app: ASGIApp) -> ASGIApp:
    """Wrap an app so that a request without the bearer token gets status 401."""
    refusal = PlainTextResponse("Send the token as: Authorization: Bearer TOKEN", 401, {"WWW-Authenticate": "Bearer"})

    async def authorised(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, sent = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        is_known = scheme.lower() == b"bearer" and hmac.compare_digest(sent, token.encode())
        await (app if is_known or scope["type"] == "lifespan" else refusal)(scope, receive, send)

    return authorised


def _in_a_url(host: str) -> str:
    """Put an IPv6 address in brackets, as a URL needs."""
    return f"[{host}]" if ":" in host else host


def serve_http(server: Server[Any], host: str, port: int, token: str | None) -> None:
    """Serve over HTTP until interrupted. Raise `WhysoError` if the address is unsafe or cannot be bound."""
    app = http_app(server, host, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise WhysoError(f"cannot listen on {host!r}, port {port}: {error}. Choose another --host or --port") from None
    # No access log: a client that misplaces its token would put it there.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_SECONDS_TO_FINISH
    )
    with listener:
        print(f"whyso: serving on http://{_in_a_url(host)}:{listener.getsockname()[1]}/mcp", file=sys.stderr)
        uvicorn.Server(config).run([listener])
