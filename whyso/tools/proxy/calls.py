"""Decides a session's tool calls in the order in which they arrive, and keeps their history.

MCP has two ways to ask a person. Up to version 2025-11-25, the server sends a request and waits. From 2026-07-28, it
answers `input_required`, and the client sends the call again with the person's reply. Either way, an approved call goes
to the back of the queue and is checked again.
"""

import asyncio
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Any

from whyso.actions.authorizer import unchecked
from whyso.actions.decision import NOT_CHECKED, Decision, decision_digest
from whyso.actions.inputs import PastCall
from whyso.actions.refusal import NOT_APPROVED, NOT_ASKED, forecast, refusal
from whyso.errors import WhysoError
from whyso.logic.printer import visible
from whyso.storage import Json
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.conversations import result_of
from whyso.tools.proxy.arguments import as_received
from whyso.tools.proxy.asking import AskingTools
from whyso.tools.proxy.relay import Relay

_RESERVED = "io.modelcontextprotocol/"
_VERSION, _CAPABILITIES = f"{_RESERVED}protocolVersion", f"{_RESERVED}clientCapabilities"
_SECONDS_TO_LIST = 60
_APPROVAL = "whyso-approval"


@dataclass(eq=False)
class _Entry:
    """A call in the history."""

    call: PastCall
    has_ended: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(frozen=True)
class _Call:
    """A call as far as it has got. The client may send it several times before it ends."""

    params: Json
    is_approved: bool | None = None
    """None until a person has been asked."""
    entry: _Entry | None = None
    """Its place in the history, if the server has paused it to ask for input."""


class GuardedCalls:
    """Takes over a relay's tool calls.

    Each decision is written to `log`. With `record_only` the call then runs, whatever was decided. With `asking`, those
    tools are offered beside the server's.
    """

    def __init__(
        self,
        relay: Relay,
        checker: CallAuthorizer,
        *,
        context: Any = None,
        record_only: bool = False,
        log: IO[bytes] | None = None,
        asking: AskingTools | None = None,
    ) -> None:
        self._relay, self._checker, self._context, self._record_only = relay, checker, context, record_only
        self._log, self._asking = log, asking
        self._history: list[_Entry] = []
        self._turn = asyncio.Lock()
        self._capabilities: Any = None
        self._awaiting_approval: dict[str, _Call] = {}
        self._paused_by_server: dict[str, list[_Call]] = {}
        self._tasks: dict[str, _Entry] = {}
        relay.on_call, relay.on_request = self._handle, self._watch

    async def _handle(self, request: Json) -> None:
        try:
            if self._asking and request["params"]["name"] in self._asking.names:
                text, is_error = await self._asking.run(request["params"], self._try)
                self._relay.answer(request, _text_result(request, text, is_error=is_error))
            else:
                await self._decide(request, self._resumed(request["params"]))
        except Exception as error:
            decision = unchecked(request["params"]["name"], error, {})
            self._conclude(request, _Call(request["params"]), request["params"].get("arguments"), decision)

    async def _try(self, params: Json) -> str:
        async with self._turn:
            return forecast((await self._check(_Call(params)))[1])

    async def _decide(self, request: Json, call: _Call) -> None:
        async with self._turn:
            args, decision = await self._check(call)
            can_ask = not self._record_only and call.is_approved is None and self._can_ask(request["params"])
            if not (decision.needs_confirmation and can_ask):
                self._conclude(request, call, args, decision)
                return
        question = _question(decision, args)
        if _is_stateless(request["params"]):
            state = f"whyso-{secrets.token_urlsafe()}"
            self._awaiting_approval[_identity(request["params"], state)] = call
            asked = {_APPROVAL: {"method": "elicitation/create", "params": question}}
            self._relay.answer(request, {"resultType": "input_required", "inputRequests": asked, "requestState": state})
        else:
            reply = await self._relay.ask_client("elicitation/create", question)
            await self._decide(request, replace(call, is_approved=_is_yes(reply)))

    def _resumed(self, params: Json) -> _Call:
        """Return the call that these params take up again, or a new one. Each pause can be taken up only once."""
        identity = _identity(params, params.get("requestState"))
        if call := self._awaiting_approval.pop(identity, None):
            replies = params.get("inputResponses")
            is_approved = isinstance(replies, dict) and _is_yes(replies.get(_APPROVAL))
            # The server never sees our question or its answer. Progress must go to the new request's token.
            return replace(call, params=call.params | {"_meta": params.get("_meta")}, is_approved=is_approved)
        if params.keys() & {"requestState", "inputResponses"} and (paused := self._paused_by_server.get(identity)):
            return replace(paused.pop(0), params=params)
        return _Call(params)

    async def _check(self, call: _Call) -> tuple[Any, Decision]:
        """Return the arguments as the tool will get them, and the decision on them."""
        name, args = call.params["name"], call.params.get("arguments")
        try:
            args = as_received({} if args is None else args, await self._schema(call.params))
        except WhysoError as error:
            return args, Decision(name, "blocked", [str(error)], error=str(error))
        earlier = [entry for entry in self._history if entry is not call.entry]
        if await asyncio.to_thread(self._checker.reads_history, name):
            for entry in earlier:
                await entry.has_ended.wait()
        return args, await self._checker.adecide(name, args, self._context, [entry.call for entry in earlier])

    def _conclude(self, request: Json, call: _Call, args: Any, decision: Decision) -> None:
        # A person's no stands even if the call has since ceased to need approval.
        is_cleared = (
            decision.allowed if call.is_approved is None else call.is_approved and decision.verdict != "blocked"
        )
        try:
            self._write_log(decision, arguments=args, approved=call.is_approved, ran=is_cleared or self._record_only)
        except OSError as error:
            decision, is_cleared = unchecked(decision.tool, error, {}), False
        self._history = [each for each in self._history if each is not call.entry]
        self._history.append(entry := _Entry(PastCall(call.params["name"], args)))
        if is_cleared or self._record_only:
            ended = partial(self._ended, replace(call, entry=entry), entry)
            self._relay.forward(request | {"params": call.params}, ended)
        else:
            note = NOT_APPROVED if call.is_approved is False else NOT_ASKED if decision.needs_confirmation else ""
            self._ended(call, entry, result := _text_result(request, refusal(decision, note), is_error=True))
            self._relay.answer(request, result)

    def _write_log(self, decision: Decision, **outcome: Any) -> None:
        if self._log is not None:
            # In a saved decision, what was wrong with the arguments is the `error`, and is not among the reasons.
            saved = (replace(decision, reasons=[NOT_CHECKED]) if decision.error else decision).to_json() | outcome
            self._log.write(json.dumps(saved | {"digest": decision_digest(saved)}).encode() + b"\n")

    def _ended(self, call: _Call, entry: _Entry, result: Json | None) -> None:
        """Note how a call ended. A task or a paused call has no `ok` yet, but it holds up no other call."""
        entry.has_ended.set()
        if result is None:
            return
        if result.get("resultType") == "input_required":
            self._paused_by_server.setdefault(_identity(call.params, result.get("requestState")), []).append(call)
        elif isinstance(task := result.get("task", result), dict) and "taskId" in task:
            self._tasks[str(task["taskId"])] = entry
        else:
            _record(entry, result)

    def _watch(self, request: Json) -> Callable[[Json], Json | None] | None:
        """Learn whether the client can ask a person and how a task ended, and list our tools."""
        method, params = request["method"], request.get("params") or {}
        if method == "initialize":
            self._capabilities = params.get("capabilities")
        if method == "tools/list" and self._asking:
            return self._asking.listed_with
        if method in ("tasks/result", "tasks/get") and (entry := self._tasks.get(str(params.get("taskId")))):
            return lambda result: _record(entry, result if method == "tasks/result" else result.get("result"))
        return None

    def _can_ask(self, params: Json) -> bool:
        capabilities = params["_meta"].get(_CAPABILITIES) if _is_stateless(params) else self._capabilities
        modes = capabilities.get("elicitation") if isinstance(capabilities, dict) else None
        return isinstance(modes, dict) and (not modes or "form" in modes)

    async def _schema(self, params: Json) -> Json:
        """Fetch the tool's input schema. It is fetched for each call, since a server need not say when one changes."""
        listing: Json = {}
        if _is_stateless(params):
            listing["_meta"] = {key: value for key, value in params["_meta"].items() if key.startswith(_RESERVED)}
        try:
            async with asyncio.timeout(_SECONDS_TO_LIST):
                while page := await self._relay.ask_server("tools/list", listing):
                    for tool in page["tools"]:
                        if tool["name"] == params["name"]:
                            return dict(tool["inputSchema"])
                    if page.get("nextCursor") is None:
                        raise WhysoError(f"The server has no tool {params['name']!r:.60}.")
                    listing["cursor"] = page["nextCursor"]
        except TimeoutError:
            pass
        raise WhysoError("The server did not list its tools, so the call's arguments could not be checked.")


def _is_stateless(params: Json) -> bool:
    """Whether the call is in the protocol of 2026-07-28 or later, where each request names its version."""
    return isinstance(meta := params.get("_meta"), dict) and _VERSION in meta


def _identity(params: Json, state: Any) -> str:
    return json.dumps([params["name"], params.get("arguments") or {}, state], sort_keys=True)


def _question(decision: Decision, args: Json) -> Json:
    lines = [f"Allow this call of {decision.tool}?", json.dumps(args, ensure_ascii=False), *decision.reasons]
    return {"message": "\n".join(map(visible, lines)), "requestedSchema": {"type": "object", "properties": {}}}


def _is_yes(reply: Any) -> bool:
    return isinstance(reply, dict) and reply.get("action") == "accept"


def _text_result(request: Json, text: str, *, is_error: bool) -> Json:
    kind = {"resultType": "complete"} if _is_stateless(request["params"]) else {}
    return {"content": [{"type": "text", "text": text}], "isError": is_error} | kind


def _record(entry: _Entry, result: Any) -> None:
    if isinstance(result, dict) and result.get("resultType", "complete") == "complete":
        entry.call = replace(entry.call, result=_returned(result), ok=not result.get("isError"))


def _returned(result: Json) -> Any:
    """Return what the tool returned. Python servers send anything but a record as `{"result": value}`."""
    structured, text = result.get("structuredContent"), result_of(result.get("content"))
    if not (isinstance(structured, dict) and structured.keys() == {"result"}):
        return text if structured is None else structured
    # A record whose one field is really called `result` has that name in its text too.
    return structured if _is_json_of(structured, text) else structured["result"]


def _is_json_of(value: Any, text: Any) -> bool:
    try:
        return bool(json.loads(text) == value)
    except (TypeError, ValueError, RecursionError):
        return False
