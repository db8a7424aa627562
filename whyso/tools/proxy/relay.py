"""Passes JSON-RPC messages between an MCP client and a server, and holds back each tool call for a decision.

The server's lines reach the client byte for byte. The client's messages are parsed and written out again, so that the
server cannot read one differently from us: a repeated key keeps only its last value, and one line is one message.
"""

import asyncio
import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeAlias
from uuid import uuid4

from whyso.storage import Json

CALL, CANCELLED = "tools/call", "notifications/cancelled"
_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600
_MEMBERS = {"jsonrpc", "id", "method", "params", "result", "error"}

Write: TypeAlias = Callable[[bytes], object]
Handler: TypeAlias = Callable[[Json], Coroutine[Any, Any, None]]


def _error_reply(request_id: Any, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _line(message: Any) -> bytes:
    return json.dumps(message, allow_nan=False, separators=(",", ":")).encode() + b"\n"


class Relay:
    """One session's traffic. Every method runs on the event loop.

    `on_call` is started for each tool call, and must `forward` or `answer` it. `on_request` sees every other
    request. It may return a function that gets the server's result, and returns another to send in its place or None.
    """

    on_call: Handler
    on_request: Callable[[Json], Callable[[Json], Json | None] | None]

    def __init__(self, to_client: Write, to_server: Write) -> None:
        self._to_client, self._to_server = to_client, to_server
        # The client's unanswered requests. An id is kept as text, since some servers do not tell 1 from "1".
        self._open: dict[str, Callable[[Json], Json | None] | None] = {}
        self._held: dict[str, asyncio.Task[None]] = {}
        self._running: dict[str, Callable[[Json | None], None]] = {}
        # Our own requests. Their ids cannot be guessed, so neither side can answer in the other's place.
        self._prefix = f"whyso-{uuid4().hex}-"
        self._asked_of_client: dict[str, asyncio.Future[Json]] = {}
        self._asked_of_server: dict[str, asyncio.Future[Json]] = {}
        self._has_client = True

    def from_client(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line)
            rewritten = _line(message)
        except (ValueError, RecursionError) as error:
            self._to_client(_line(_error_reply(None, _PARSE_ERROR, f"This is not JSON: {error}")))
            return
        if fault := self._fault_in(message):
            self._refuse(message, fault)
        elif "method" not in message:
            if not self._is_reply_to_us(message, self._asked_of_client):
                self._to_server(rewritten)
        elif message["method"] == CALL:
            self._hold(message)
        elif message["method"] == CANCELLED:
            self._cancel(str(message.get("params", {}).get("requestId")), rewritten)
        else:
            if "id" in message:
                self._open[str(message["id"])] = self.on_request(message)
            self._to_server(rewritten)

    def from_server(self, line: bytes) -> None:
        try:
            message = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            message = None
        if isinstance(message, dict) and "method" not in message:
            if self._is_reply_to_us(message, self._asked_of_server):
                return
            key, result = str(message.get("id")), message.get("result")
            result = result if isinstance(result, dict) else None
            if ended := self._running.pop(key, None):
                ended(result)
            if (watch := self._open.pop(key, None)) and result is not None and (changed := watch(result)):
                line = _line(message | {"result": changed})
        self._to_client(line)

    def forward(self, request: Json, ended: Callable[[Json | None], None]) -> None:
        """Send a held call to the server. `ended` gets its result, or None after an error or cancellation."""
        self._held.pop(key := str(request["id"]))
        self._running[key] = ended
        self._to_server(_line(request))

    def answer(self, request: Json, result: Json) -> None:
        """Answer a held call in the server's place."""
        del self._held[key := str(request["id"])], self._open[key]
        self._to_client(_line({"jsonrpc": "2.0", "id": request["id"], "result": result}))

    async def ask_server(self, method: str, params: Json) -> Json | None:
        """Send a request of our own, and return its result, or None after an error."""
        return await self._ask(self._to_server, self._asked_of_server, method, params)

    async def ask_client(self, method: str, params: Json) -> Json | None:
        """As `ask_server`. The result is also None once the client has left."""
        return await self._ask(self._to_client, self._asked_of_client, method, params) if self._has_client else None

    async def client_left(self) -> None:
        """Wait until every call that the client sent before it closed its end has been decided."""
        self._has_client = False
        for reply in self._asked_of_client.values():
            if not reply.done():
                reply.set_result({})
        await asyncio.gather(*self._held.values(), return_exceptions=True)

    def _fault_in(self, message: Any) -> str | None:
        if not isinstance(message, dict):
            return "Send one JSON object on each line. MCP has no batches."
        # A server that ignores letter case would obey a `Method` or an `Arguments` that we had passed over.
        if extra := message.keys() - _MEMBERS:
            return f"A JSON-RPC message has no member {min(extra)!r:.60}."
        if "method" not in message:
            return None
        if not isinstance(message["method"], str) or not isinstance(params := message.get("params", {}), dict | None):
            return "The method must be text, and the params an object."
        if "id" in message and type(message["id"]) not in (int, str):
            return "An id must be text or a whole number."
        if "id" in message and str(message["id"]) in self._open:
            return "Another request has this id."
        if message["method"].strip().casefold() == CALL:
            if message["method"] != CALL or "id" not in message or not isinstance((params or {}).get("name"), str):
                return f"A call needs the method {CALL}, an id and the tool's name."
            if any(key != key.casefold() in ("name", "arguments") for key in params or ()):
                return "Write `name` and `arguments` in lower case."
        if message["method"] == CANCELLED and ("id" in message or params is None):
            return "A cancellation has params and no id."
        return None

    def _refuse(self, message: Any, fault: str) -> None:
        def refusal(each: Any) -> Json:
            return _error_reply(each.get("id") if isinstance(each, dict) else None, _INVALID_REQUEST, fault)

        is_batch = isinstance(message, list) and message
        self._to_client(_line(list(map(refusal, message)) if is_batch else refusal(message)))

    def _hold(self, request: Json) -> None:
        self._open[key := str(request["id"])] = None
        self._held[key] = asyncio.create_task(self.on_call(request))

    def _cancel(self, key: str, line: bytes) -> None:
        if held := self._held.pop(key, None):
            held.cancel()
            del self._open[key]
            return
        if ended := self._running.pop(key, None):
            ended(None)
        self._to_server(line)

    async def _ask(
        self, write: Write, asked: dict[str, asyncio.Future[Json]], method: str, params: Json
    ) -> Json | None:
        key = self._prefix + uuid4().hex
        asked[key] = asyncio.get_running_loop().create_future()
        write(_line({"jsonrpc": "2.0", "id": key, "method": method, "params": params}))
        try:
            result = (await asked[key]).get("result")
        except asyncio.CancelledError:
            write(_line({"jsonrpc": "2.0", "method": CANCELLED, "params": {"requestId": key}}))
            raise
        finally:
            del asked[key]
        return result if isinstance(result, dict) else None

    def _is_reply_to_us(self, reply: Json, asked: dict[str, asyncio.Future[Json]]) -> bool:
        """Hand over a reply to a request of our own. One that comes too late is dropped."""
        if not (key := str(reply.get("id"))).startswith(self._prefix):
            return False
        with suppress(KeyError, asyncio.InvalidStateError):
            asked[key].set_result(reply)
        return True
