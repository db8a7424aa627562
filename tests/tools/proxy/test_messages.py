"""The proxy, message by message, with the test playing both the client and the server."""

import asyncio
import json

import pytest

from whyso import KnowledgeBase, WhysoError
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.proxy.arguments import as_received
from whyso.tools.proxy.calls import GuardedCalls
from whyso.tools.proxy.relay import Relay

POLICY = """
permit call refund
forbid call refund if args.amount + sum(c.args.amount : c in history & c.name = refund & c.ok) > 500
confirm call refund if args.amount > 400
confirm call refund if args.amount = 7 & size(history) = 0
"""
REFUND = {"name": "refund", "inputSchema": {"type": "object", "properties": {"amount": {"type": "integer"}}}}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
}
YES = {"whyso-approval": {"action": "accept"}}


class Session:
    def __init__(self, policy=POLICY, **options):
        # Whatever either side gets, but for the listing of tools, whose second page has the tool.
        self.sent = asyncio.Queue()
        self.relay = Relay(lambda line: self.sent.put_nowait(("client", json.loads(line))), self._to_server)
        GuardedCalls(self.relay, CallAuthorizer(KnowledgeBase.from_text(policy)), **options)

    def _to_server(self, line):
        if (message := json.loads(line)).get("method") != "tools/list":
            self.sent.put_nowait(("server", message))
        else:
            page = {"tools": [REFUND]} if "cursor" in message["params"] else {"tools": [], "nextCursor": "2"}
            self.reply(message["id"], result=page)

    def send(self, message):
        self.relay.from_client(message.encode() if isinstance(message, str) else json.dumps(message).encode())

    def reply(self, number, **outcome):
        self.relay.from_server(json.dumps({"jsonrpc": "2.0", "id": number} | outcome).encode())

    async def next(self):
        return await asyncio.wait_for(self.sent.get(), 30)

    async def call(self, number, amount, **params):
        self.send(request(number, amount, **params))
        return await self.next()

    async def finish(self, number, **outcome):
        self.reply(number, **outcome)
        assert await self.next() == ("client", {"jsonrpc": "2.0", "id": number} | outcome)


def request(number, amount, **params):
    params = {"name": "refund", "arguments": {"amount": amount}} | params
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def cancellation(number):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}


@pytest.mark.parametrize(
    "message",
    [
        [request(1, 900)],
        {key: value for key, value in request(1, 900).items() if key != "id"},
        request(None, 900),
        request(1, 900) | {"method": "Tools/Call"},
        request(1, 900) | {"method": "ping", "Method": "tools/call"},
        request(1, 5, Arguments={"amount": 900}),
        request(1, 5, arguments='{"amount": 900}'),
        request(1, 5) | {"params": ["refund", {"amount": 900}]},
        request(1, float("nan")),
        json.dumps(request(1, 5)).replace('"amount": 5', '"amount": 5, "amount": 900'),
        json.dumps(request(1, 5)) + json.dumps(request(2, 900)),
    ],
)
async def test_a_disguised_call_is_refused(message):
    (session := Session()).send(message)
    side, reply = await session.next()
    assert side == "client" and ("error" in json.dumps(reply) or reply["result"]["isError"])


async def test_the_server_gets_the_message_that_was_checked():
    lines = []
    GuardedCalls(relay := Relay(lines.append, lines.append), None)
    relay.from_client(b'{"method": "tools/call", "id": 1,\r"method": "ping"}\r\n')
    assert lines == [b'{"method":"ping","id":1}\n']


@pytest.mark.parametrize(
    ("outcome", "next_goes_to"),
    [
        ({"result": {"content": []}}, "client"),
        ({"result": {"content": [], "isError": True}}, "server"),
        ({"error": {"code": -32603, "message": "Lost."}}, "client"),
        ({"result": {"task": {"taskId": "t"}}}, "client"),
    ],
)
async def test_only_a_call_that_surely_failed_leaves_room_under_a_cap(outcome, next_goes_to):
    session = Session()
    assert await session.call(1, 300) == ("server", request(1, 300))
    session.send(request(2, 300))
    await session.finish(1, **outcome)
    assert (await session.next())[0] == next_goes_to


async def test_a_tasks_result_reaches_the_history():
    await (session := Session()).call(1, 300, task={})
    await session.finish(1, result={"task": {"taskId": "t"}})
    session.send({"jsonrpc": "2.0", "id": 2, "method": "tasks/result", "params": {"taskId": "t"}})
    await session.next()
    await session.finish(2, result={"content": [], "isError": True})
    assert (await session.call(3, 300))[0] == "server"


async def test_a_cancelled_call_may_have_run_unless_it_was_still_held():
    await (session := Session()).call(1, 300)
    session.send(request(2, 200))
    await asyncio.sleep(0)
    for number in (2, 1):
        session.send(cancellation(number))
    assert await session.next() == ("server", cancellation(1))
    assert (await session.call(3, 201))[1]["result"]["isError"] and session.sent.empty()


async def test_another_request_cannot_take_a_running_calls_id():
    await (session := Session()).call(1, 300)
    session.send({"jsonrpc": "2.0", "id": "1", "method": "ping"})
    assert "Another request" in (await session.next())[1]["error"]["message"]


async def test_an_approval_is_for_those_arguments_once_and_is_checked_again():
    async def asked(number, amount, **params):
        result = (await session.call(number, amount, _meta=META, **params))[1]["result"]
        assert result["resultType"] == "input_required"
        return {"requestState": result["requestState"], "inputResponses": YES}

    session = Session()
    approval = await asked(1, 450)
    other = await asked(2, 460, **approval)
    await asked(3, 450, requestState="made up", inputResponses=YES)
    assert await session.call(4, 450, _meta=META, **approval) == ("server", request(4, 450, _meta=META))
    await session.finish(4, result={"content": [], "isError": True})
    await asked(5, 450, **approval)
    await session.call(6, 100)
    await session.finish(6, result={"content": []})
    assert (await session.call(7, 460, _meta=META, **other))[1]["result"]["isError"]


async def test_a_persons_no_stands_when_the_call_ceases_to_need_approval():
    session = Session()
    state = (await session.call(1, 7, _meta=META))[1]["result"]["requestState"]
    await session.call(2, 900)
    no = {"whyso-approval": {"action": "decline"}}
    assert (await session.call(3, 7, _meta=META, requestState=state, inputResponses=no))[1]["result"]["isError"]


async def test_a_call_that_cannot_be_logged_is_blocked(tmp_path):
    (tmp_path / "log").touch()
    with (tmp_path / "log").open("rb") as unwritable:
        assert (await Session(log=unwritable).call(1, 5))[1]["result"]["isError"]


def taking(**properties):
    return {"type": "object", "properties": properties, "$defs": {"item": ITEM}}


ITEM = {"type": "object", "properties": {"count": {"type": "integer", "default": 1}}}
OPTIONAL_ITEM = {"anyOf": [{"$ref": "#/$defs/item"}, {"type": "null"}], "default": None}


@pytest.mark.parametrize(
    ("kind", "sent", "received"),
    [
        ({"type": "integer", "default": 9}, {}, 9),
        (OPTIONAL_ITEM, {}, None),
        (OPTIONAL_ITEM, {"x": {}}, {"count": 1}),
        ({"$ref": "#/$defs/item", "default": {}}, {}, {"count": 1}),
        ({"type": "array", "items": OPTIONAL_ITEM}, {"x": [{}, {"count": 2}]}, [{"count": 1}, {"count": 2}]),
        ({"type": "string"}, {"x": "[1.5]"}, "[1.5]"),
        ({"type": ["string", "integer"]}, {"x": "456"}, "456"),
        ({"type": "object"}, {"x": {"any": "1.5"}}, {"any": "1.5"}),
        ({"type": "string", "format": "date-time"}, {"x": "2027-01-31T15:00:00Z"}, "2027-01-31T15:00:00Z"),
    ],
)
def test_defaults_are_filled_in(kind, sent, received):
    assert as_received(sent, taking(x=kind)) == {"x": received}


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        ({"type": "integer"}, {"x": "900"}),
        ({"type": "integer"}, {"x": True}),
        ({"type": "boolean"}, {"x": "yes"}),
        ({"type": "number"}, {"x": 2**53 + 1}),
        ({"type": "integer", "default": 5}, {"X": 900}),
        (OPTIONAL_ITEM, {"x": {"approved": True}}),
        ({"type": ["string", "array"]}, {"x": '["root"]'}),
        ({"type": ["string", "number"]}, {"x": "9e2"}),
        ({}, {"x": '{"amount": 900}'}),
        ({"type": "string", "format": "date"}, {"x": "1800000000"}),
        ({"anyOf": [ITEM, {"properties": {"count": {"default": 2}}}]}, {"x": {}}),
    ],
)
def test_what_a_server_could_read_differently_is_refused(kind, sent):
    with pytest.raises(WhysoError, match="args"):
        as_received(sent, taking(x=kind))


@pytest.mark.parametrize(
    ("text", "structured", "test"),
    [
        ('{"id": "A1"}', {"result": '{"id": "A1"}'}, "c.result.id = A1"),
        ("sent", {"result": "sent"}, "c.result = sent"),
        ("5", {"result": [5, 6]}, "6 in c.result"),
        ('{"result": "sent"}', {"result": "sent"}, "c.result.result = sent"),
        ("Done.", {"id": "A1"}, "c.result.id = A1"),
    ],
)
async def test_a_result_is_what_the_tool_returned(text, structured, test):
    session = Session(f"permit call refund if args.amount = 1\npermit call refund if c in history & {test}")
    await session.call(1, 1)
    await session.finish(1, result={"content": [{"type": "text", "text": text}], "structuredContent": structured})
    assert await session.call(2, 2) == ("server", request(2, 2))
