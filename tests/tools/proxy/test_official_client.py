"""The official client, through `whyso mcp --guard`, to a real server, in the old protocol and the new."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from tests.tools.proxy.shop_server import server
from whyso.cli import main

POLICY = """
permit call refund, wait, ship if context.user = ann
forbid call refund if args.amount + sum(c.args.amount : c in history & c.name = refund & c.ok) > 500
    because "Refunds stop at 500."
forbid call refund if args.amount > 800 because "{args.amount} is far too much."
confirm call refund, ship if has(args.order) | args.speed = fast because "A person must agree."
forbid call ship if c in history & c.name = ship & c.ok because "One parcel only."
"""
SERVER = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "policy.kb").write_text(POLICY)
    (tmp_path / "ledger").touch()
    return tmp_path


def guard(shop, *options):
    return ["-m", "whyso", "mcp", "--kb", str(shop / "policy.kb"), "--guard", "--context", '{"user": "ann"}', *options]


def connect(shop, *options, **settings):
    environment = os.environ | {"LEDGER": str(shop / "ledger")}
    arguments = [*guard(shop, *options), "--", *SERVER]
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment), **settings)


def ledger(shop):
    return (shop / "ledger").read_text().splitlines()


def logged(shop, key="verdict"):
    return [json.loads(line)[key] for line in (shop / "log").read_text().splitlines()]


@both_protocols
async def test_only_what_the_policy_allows_reaches_the_server(shop, mode):
    async with connect(shop, "--log", str(shop / "log"), mode=mode) as client, Client(server, mode=mode) as direct:
        assert (await client.list_tools()).tools == (await direct.list_tools()).tools
        assert (await client.read_resource("shop://hours")).contents[0].text == "9 to 5"
        assert (await client.get_prompt("greet", {"name": "Ann"})).messages[0].content.text == "Greet Ann."
        assert await client.call_tool("refund", {"amount": 333}) == await direct.call_tool("refund", {"amount": 333})
        for name, arguments, reasons in [
            ("refund", {}, ["Refunds stop at 500.", "900 is far too much."]),
            ("refund", {"amount": "9e2"}, ["does not fit"]),
            ("refund", {"amount": 5, "speed": "fast"}, ["A person must agree.", "nobody can be asked"]),
            ("wipe", {}, ["No rule of the policy permits"]),
            ("hidden", {}, ["no tool 'hidden'"]),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error and all(reason in result.content[0].text for reason in reasons)
        results = await asyncio.gather(*(client.call_tool("refund", {"amount": each}) for each in (300, 300, 200)))
        assert [each.is_error for each in results] == [False, True, False]

        has_begun = asyncio.Event()

        async def on_progress(*_):
            has_begun.set()

        waiting = asyncio.create_task(client.call_tool("wait", {}, progress_callback=on_progress))
        await has_begun.wait()
        waiting.cancel()
        # This reads the history, so it is decided only once the other call has ended.
        assert not (await client.call_tool("refund", {"amount": 0})).is_error
        assert ledger(shop) == ["300", "200", "cancelled", "0"]
    assert logged(shop).count("blocked") == 5 and len(logged(shop)) == 11
    for line in (shop / "log").read_text().splitlines():
        (shop / "one.json").write_text(line)
        assert main(["audit", str(shop / "one.json"), "--kb", str(shop / "policy.kb")]) == 0


@both_protocols
async def test_a_person_approves_a_call_and_answers_the_server(shop, mode):
    replies, questions = iter(["decline", "accept", "accept", "accept"]), []

    async def person(_, params):
        questions.append(params.message)
        return ElicitResult(action=next(replies), content={"town": "Bath"} if params.message == "Where to?" else {})

    async with connect(shop, "--log", str(shop / "log"), mode=mode, elicitation_callback=person) as client:
        declined = await client.call_tool("refund", {"amount": 5, "speed": "fast"})
        assert declined.is_error and "did not approve" in declined.content[0].text
        assert not (await client.call_tool("refund", {"amount": 6, "speed": "fast"})).is_error
        assert not (await client.call_tool("ship", {"order": 7})).is_error
        assert "One parcel only." in (await client.call_tool("ship", {"order": 8})).content[0].text
    assert '"amount": 5' in questions[0] and "A person must agree." in questions[0] and len(questions) == 4
    assert ledger(shop) == ["6", "7 to Bath"]
    assert logged(shop, "approved")[:2] == logged(shop, "ran")[:2] == [False, True]
    (shop / "one.json").write_text((shop / "log").read_text().splitlines()[1])
    assert main(["audit", str(shop / "one.json"), "--kb", str(shop / "policy.kb")]) == 0


async def test_an_agent_can_ask_first(shop):
    async def text(name, **arguments):
        return (await client.call_tool(name, arguments)).content[0].text

    async with connect(shop, "--ask-first") as client:
        assert [each.name for each in (await client.list_tools()).tools][-3:] == ["wipe", "try_call", "find_rules"]
        assert "900 is far too much." in await text("try_call", tool="refund", arguments="{}")
        for arguments in ('{"amount": 300}', {"amount": 300}):
            assert (await text("try_call", tool="refund", arguments=arguments)).startswith("WOULD BE ALLOWED")
        assert "JSON object" in await text("try_call", tool="refund", arguments="{")
        assert "One parcel only." in await text("find_rules", topic="ship") and "topic" in await text("find_rules")
    assert ledger(shop) == []


async def test_record_only_logs_and_stops_nothing(shop):
    async with connect(shop, "--record-only", "--log", str(shop / "log")) as client:
        for name, arguments in [("wipe", {}), ("refund", {"amount": 5, "speed": "fast"}), ("refund", {"amount": 496})]:
            assert not (await client.call_tool(name, arguments)).is_error
    assert ledger(shop) == ["wiped", "5", "496"] and logged(shop) == ["blocked", "needs confirmation", "blocked"]


def started(shop, program):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, *guard(shop), "--", sys.executable, "-uc", program], text=True, **pipes)


def test_the_servers_stderr_and_exit_status_are_ours(shop):
    with started(shop, "import sys; print('bye', file=sys.stderr); print('{}'); sys.exit(7)") as proxy:
        assert (proxy.wait(60), proxy.stdout.read(), proxy.stderr.read()) == (7, "{}\n", "bye\n")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals to pass on")
def test_a_signal_reaches_the_server(shop):
    with started(shop, "import time; print('{}'); time.sleep(60)") as proxy:
        proxy.stdout.readline()
        proxy.terminate()
        assert proxy.wait(60) == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--guard"], "COMMAND"),
        (["--", "server"], "--guard"),
        (["--log", "log"], "options of --guard"),
        (["--guard", "--http", "--", "server"], "stdio only"),
        (["--guard", "--record-only", "--", "server"], "--log"),
        (["--guard", "--", "./no-such-server"], "cannot start"),
    ],
)
def test_a_wrong_command_line_is_one_line(shop, words, said, capsys):
    assert main(["mcp", "--kb", str(shop / "policy.kb"), *words]) == 2 and said in capsys.readouterr().err
