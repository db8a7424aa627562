"""The official client against `whyso mcp`. Every server here is on loopback, and the test starts it."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from starlette.testclient import TestClient

from tests.tools.support import POLICY, RULES, call, toolkit
from whyso.cli import main
from whyso.tools.mcp_server import TOKEN_VARIABLE, http_app

TOKEN = "a-token-for-this-test"
HELLO = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


@pytest.fixture
def kb(tmp_path, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    (path := tmp_path / "policy.kb").write_text(POLICY)
    return str(path)


async def test_it_serves_the_same_tools_and_texts():
    kit = toolkit()
    async with Client(kit.mcp_server()) as client:
        listed = (await client.list_tools()).tools
        assert [(each.name, each.description) for each in listed] == [(t.name, t.description) for t in kit.get_tools()]
        assert listed[0].input_schema["required"] == ["claim"] and listed[0].annotations.read_only_hint
        for arguments in ({"claim": "payable(Dinner)"}, {"claim": "payable("}, {"claim": "true", "kb": "other.kb"}):
            result, message = await client.call_tool("verify_claim", arguments), call(kit, **arguments)
            assert (result.content[0].text, result.is_error) == (message.content, message.status == "error")
        result = await client.call_tool("verify_claim", {"claim": "flies(Pig)", "given": ["flies(Pig)"]})
        assert result.structured_content == {"verdict": "likely", "verified": False, "text": result.content[0].text}
        assert set(listed[0].output_schema["properties"]) == set(result.structured_content)
        with pytest.raises(MCPError, match="Call one of: verify_claim") as raised:
            await client.call_tool("repair_rule", {})
        assert raised.value.code == -32602


@pytest.mark.parametrize("offset", ["null", "", None, "0"])
async def test_an_offset_may_arrive_as_text(offset):
    async with Client(toolkit().mcp_server()) as client:
        result = await client.call_tool("find_answers", {"query": "payable(?c)", "offset": offset})
    assert not result.is_error and "Lunch" in result.content[0].text


async def test_slow_calls_do_not_stall_the_others():
    # More than a loop's own pool has threads on any machine. No call ends until all have begun.
    everyone = threading.Barrier(40, timeout=30)

    def slow(_):
        everyone.wait()
        return []

    async with Client(toolkit(facts=slow).mcp_server()) as client:
        calls = [client.call_tool("verify_claim", {"claim": "payable(Lunch)"}) for _ in range(everyone.parties)]
        assert all(result.structured_content["verified"] for result in await asyncio.gather(*calls))


def post(app, then=None, **headers):
    """In this process, with no socket."""
    with TestClient(app, "http://127.0.0.1:8000", headers={"accept": "application/json, text/event-stream"}) as client:
        reply = client.post("/mcp", json=HELLO, headers=headers)
        if then:
            return client.post("/mcp", json=then, headers=headers | {"mcp-session-id": reply.headers["mcp-session-id"]})
        return reply


@pytest.mark.parametrize(
    ("token", "headers", "status"),
    [
        (None, {}, 200),
        (None, {"host": "localhost", "origin": "http://localhost:6274"}, 200),
        (None, {"host": "rebound.example:8000"}, 421),
        (None, {"origin": "http://page.example"}, 403),
        (None, {"origin": "null"}, 403),
        (TOKEN, {}, 401),
        (TOKEN, {"authorization": "Bearer "}, 401),
        (TOKEN, {"authorization": f"Bearer {TOKEN}x"}, 401),
        (TOKEN, {"authorization": b"Bearer \xe9"}, 401),
        (TOKEN, {"authorization": f"bearer {TOKEN}", "host": "whyso.example"}, 200),
        (TOKEN, {"authorization": f"Bearer {TOKEN}", "origin": "http://page.example"}, 403),
    ],
)
def test_who_may_call_over_http(token, headers, status):
    assert post(http_app(toolkit().mcp_server(), "127.0.0.1", token), **headers).status_code == status


def test_the_hook_can_read_the_http_request():
    kit = toolkit(RULES, facts=lambda context: [f"claim({context.request.headers['x-user']})"])
    asked = {"name": "find_answers", "arguments": {"query": "claim(?c)"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
    assert "Ann" in post(http_app(kit.mcp_server(), "127.0.0.1", None), body, **{"x-user": "Ann"}).text


@pytest.mark.parametrize(
    ("host", "token"),
    [("0.0.0.0", ""), ("::", ""), ("", ""), ("192.0.2.1", ""), ("localhost.example", ""), ("0.0.0.0", "s3cret")],
)
def test_another_address_is_refused_without_a_good_token(kb, host, token, monkeypatch, capsys):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    assert main(["mcp", "--kb", kb, "--host", host]) == 2
    message = capsys.readouterr().err
    assert TOKEN_VARIABLE in message and "s3cret" not in message


def test_a_port_in_use_is_one_line(kb, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["mcp", "--kb", kb, "--port", str(taken.getsockname()[1])]) == 2
    assert "Choose another" in capsys.readouterr().err


def test_without_the_extra_it_says_how_to_install_it(kb, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "whyso.tools.mcp_server")
    monkeypatch.delattr("whyso.tools.mcp_server")
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert main(["mcp", "--kb", kb]) == 2 and 'pip install ".[mcp]"' in capsys.readouterr().err


@contextmanager
def started(*arguments, **environment):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *arguments], env=os.environ | environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


async def test_over_http_with_a_token_that_is_never_logged(kb):
    arguments = ["-m", "whyso", "mcp", "--kb", kb, "--mode", "strict", "--port", "0"]
    with started(*arguments, **{TOKEN_VARIABLE: TOKEN}) as server:
        url = server.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as http:
            assert (await http.post(f"{url}?token={TOKEN}", headers={"Authorization": TOKEN})).status_code == 401
            async with Client(streamable_http_client(url, http_client=http)) as client:
                result = await client.call_tool("verify_claim", {"claim": "payable(Lunch)"})
        server.terminate()
        assert result.structured_content["verdict"] == "proved" and TOKEN not in "".join(server.communicate())


NOISY_SERVER = """
import os, sys
from whyso.reasoner import Reasoner
from whyso.tools.mcp_server import make_server, serve_stdio
from whyso.tools.toolset import ToolSet

def noisy(_):
    print("noise from Python")
    os.write(1, b"noise from a native library")
    return []

serve_stdio(make_server(ToolSet(Reasoner(sys.argv[1], mode="strict"), facts=noisy)))
"""


def test_stdout_holds_nothing_but_the_protocol(kb):
    asked = {"name": "verify_claim", "arguments": {"claim": "payable(Lunch)"}}
    with started("-c", NOISY_SERVER, kb) as server:
        for message in (HELLO, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}):
            print(json.dumps(message), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
        rest, log = server.communicate()
    assert reply["result"]["structuredContent"]["verified"] and (rest, server.returncode) == ("", 0)
    assert log.count("noise") == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows sends no SIGINT to one process")
def test_ctrl_c_ends_a_server_that_waits_on_stdin(kb):
    with started("-m", "whyso", "mcp", "--kb", kb) as server:
        print(json.dumps(HELLO), file=server.stdin, flush=True)
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


@pytest.mark.real_model
async def test_a_real_client_over_stdio_with_bridging_on(tmp_path):
    (kb := tmp_path / "places.kb").write_text('"lies within"(Lisbon, Portugal)\n')
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "whyso", "mcp", "--kb", str(kb)], env=dict(os.environ)
    )
    claim, strays = {"claim": '"is situated in"(Lisbon, Portugal)'}, []

    async def note_stray_output(message):
        strays.append(message)

    async with Client(command, message_handler=note_stray_output) as client:
        bridged = await client.call_tool("verify_claim", claim)
        kb.write_text('"is situated in"(Lisbon, Portugal)\n')
        edited = await client.call_tool("verify_claim", claim)
    assert bridged.content[0].text.startswith("LIKELY. NOT confirmed") and "lies within" in bridged.content[0].text
    assert edited.structured_content["verified"] and strays == []


def test_the_command_line_picks_tools_and_descriptions(kb, monkeypatch):
    served = []
    monkeypatch.setattr("whyso.tools.mcp_server.make_server", lambda toolset: toolset)
    monkeypatch.setattr("whyso.tools.mcp_server.serve_stdio", served.append)
    assert main(["mcp", "--kb", kb, "--tool", "verify_claim", "--prompt", "verify_claim=v1"]) == 0
    assert [(each.name, each.prompt.version) for each in served[0].unattended()] == [("verify_claim", "v1")]
