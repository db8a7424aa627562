"""Stands between a tool node and one tool, so that a call is checked as the tool will get it.

The guard may stand anywhere among the middleware. So it does not check the request that it is handed: it passes the
request on with a gated copy of the tool, which validates the arguments once, has them checked, and runs on them.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields
from typing import Any
from uuid import uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from whyso.actions.decision import Decision
from whyso.actions.refusal import BLOCKED, NOT_APPROVED, NOT_ASKED, refusal
from whyso.errors import WhysoError
from whyso.prompts.prompt import as_data
from whyso.storage import Json
from whyso.tools.actions.approvals import is_approved, questions_about
from whyso.tools.actions.asking import CURRENT_CONVERSATION, RunView
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.actions.effects import ASYNC, BLOCKING, Effects, finish
from whyso.tools.actions.ledger import Ledger, saved_form
from whyso.tools.actions.transcript import unrecorded_calls
from whyso.tools.actions.turns import Turn
from whyso.tools.private_api import (
    GraphTask,
    arguments_for,
    named_arguments,
    with_attributes,
    with_listener,
    with_validation,
)
from whyso.tools.toolkit import context_of_run


class _Bypass(WhysoError):
    def __init__(self) -> None:
        super().__init__("A middleware ran a tool that the guard could not check. Put ActionGuard last in the list.")


class _Tripwire(BaseCallbackHandler):
    """Stops a tool call that starts outside the gate, as when a middleware builds a new request."""

    raise_error = run_inline = True

    def on_tool_start(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("tool_call_id") is not None:
            raise _Bypass


_TRIPWIRE: ContextVar[BaseCallbackHandler | None] = ContextVar("whyso_tripwire", default=None)
register_configure_hook(_TRIPWIRE, inheritable=False)


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@dataclass
class _GatedRequest(ToolCallRequest):
    """A request that gates whichever tool it is given, since `override` keeps a request's class."""

    gate: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        if name in ("tool", "gate") and self.gate and self.tool is not None:
            object.__setattr__(self, "tool", self.gate.gated(self.tool))


class Gate:
    """Takes one request through the rest of the middleware, and checks each attempt to run a tool for it."""

    def __init__(
        self, checker: CallAuthorizer, request: ToolCallRequest, *, enforce: bool, is_own: Callable[[BaseTool], bool]
    ) -> None:
        self._checker, self._request, self._enforce, self._is_own = checker, request, enforce, is_own
        config = request.runtime.config
        self._context = context_of_run(config)
        self._turn = Turn(GraphTask(config), request)
        self._copies: list[BaseTool] = []
        self._returned: list[Any] = []
        self._ledger: Ledger

    async def run(self, handler: Callable[[ToolCallRequest], Any], effects: Effects) -> Any:
        request, progress = self._request, self._turn.progress
        gated = _GatedRequest(**{each.name: getattr(request, each.name) for each in fields(ToolCallRequest)}, gate=self)
        try:
            self._ledger = await Ledger.of(self._turn.task, effects)
            with _setting(_TRIPWIRE, _Tripwire()):
                if request.tool is None:
                    # A later middleware may carry out such a call by itself, with no tool to gate.
                    output = await self._run_without_a_tool(lambda: effects.result(handler(gated)), effects)
                else:
                    output = await effects.result(handler(gated))
        except _Bypass as error:
            output = self._error(f"{BLOCKED} {error}")
        except BaseException as error:
            progress.stage = "paused" if isinstance(error, GraphInterrupt) else "ended"
            raise
        progress.stage = "ended"
        return output

    def gated(self, tool: BaseTool) -> BaseTool:
        """A copy of the tool that has each call checked."""
        if any(tool is each for each in self._copies):
            return tool
        if any(vars(tool).get("invoke") is vars(each)["invoke"] for each in self._copies):
            # A middleware has made its own version of a gated tool.
            tool = with_attributes(tool)
            del vars(tool)["invoke"], vars(tool)["ainvoke"]

        def invoke(input: Any, config: Any = None, **kwargs: Any) -> Any:
            return finish(self._run_tool(tool, input, config, kwargs, BLOCKING))

        async def ainvoke(input: Any, config: Any = None, **kwargs: Any) -> Any:
            return await self._run_tool(tool, input, config, kwargs, ASYNC)

        self._copies.append(gated := with_attributes(tool, invoke=invoke, ainvoke=ainvoke))
        return gated

    async def _run_tool(self, tool: BaseTool, call: Any, config: Any, options: Json, effects: Effects) -> Any:
        is_tool_call = isinstance(call, dict) and call.get("type") == "tool_call"
        given, call_id = (call["args"], call["id"]) if is_tool_call else (call, None)
        validated: Any = None
        problem: Exception = _Bypass()
        try:
            validated = arguments_for(tool, given, call_id)
        except Exception as error:
            problem = error

        def same_arguments(again: Any, _: str | None) -> Any:
            """Validating twice could give two results. An invalid call fails here, and the tool words the error."""
            if validated is None or again != given:
                raise problem
            return validated

        async def run() -> Any:
            if validated is None and type(tool).invoke is not BaseTool.invoke:
                raise problem
            conversation = RunView(
                self._context, self._ledger, self._turn, self._record_id, self._request.runtime.tools
            )
            with _setting(_TRIPWIRE, None), _setting(CURRENT_CONVERSATION, conversation):
                watched = with_validation(with_listener(tool, self._returned.append), same_arguments)
                return await effects.call(watched, "invoke", call, config, **options)

        if validated is None:
            await self._take_turn(tool.name, effects)
            await self._ledger.add(
                effects, self._new_record(tool.name, self._request.tool_call["args"]) | {"ok": False}
            )
            return await run()
        return await self._attempt(tool.name, named_arguments(tool, validated), run, effects, self._is_own(tool))

    async def _run_without_a_tool(self, run: Callable[[], Any], effects: Effects) -> Any:
        call = self._request.tool_call
        return await self._attempt(call["name"], call["args"], run, effects, is_own=False, is_provisional=True)

    async def _take_turn(self, name: str, effects: Effects) -> None:
        progress = self._turn.progress
        progress.reads_history = await effects.compute(self._checker.reads_history, name)
        await self._turn.wait(effects)

    def _new_record(self, name: str, args: Any) -> Json:
        """The record of this attempt. If the tool itself paused it before the graph was resumed, it is that record."""
        turn = self._turn
        place = {"task": turn.task.id, "position": turn.position, "attempt": turn.progress.attempts}
        unfinished = self._ledger.records("call", is_unfinished=True, **place)
        self._record_id: str = unfinished[-1]["id"] if unfinished else str(uuid4())
        call = {"name": name, "args": saved_form(args), "result": None, "ok": None}
        return {"kind": "call", "id": self._record_id, **place, **call}

    async def _attempt(
        self, name: str, args: Any, run: Callable[[], Any], effects: Effects, is_own: bool, is_provisional: bool = False
    ) -> Any:
        """Decide the call, run it if it may, and record both. A provisional attempt gives way to one inside it."""
        turn, ledger = self._turn, self._ledger
        await self._take_turn(name, effects)
        record = self._new_record(name, args)
        if (output := await self._earlier_output(record, effects)) is not None:
            turn.progress.attempts += 1
            return output
        output = await self._admit(record | {"is_unfinished": is_provisional}, args, effects, is_own)
        turn.progress.stage = "running"
        turn.progress.attempts += not is_provisional
        if output is None:
            try:
                output = await run()
            except GraphInterrupt:
                await ledger.add(effects, record | {"is_unfinished": True})
                raise
        if not (is_provisional and turn.progress.attempts > record["attempt"]):
            kept = output if turn.shares_its_task and turn.task.checkpointer else None
            await ledger.add(effects, record | _outcome(output, self._request.tool_call["id"], self._returned), kept)
        return output

    async def _earlier_output(self, record: Json, effects: Effects) -> Any:
        """An interrupt runs a whole task again. A call that had ended gives its old result, and is not repeated."""
        turn, ledger = self._turn, self._ledger
        same = {key: record[key] for key in ("task", "position", "attempt", "name")}
        outputs = [ledger.output(each) for each in ledger.records("call", **same)] if turn.shares_its_task else []
        if outputs and outputs[-1] is not None:
            # Its replies are used up, or a later tool's own interrupt would get them.
            for asked in questions_about(turn, ledger):
                await is_approved(turn, ledger, effects, asked["call"], asked["question"])
            return outputs[-1]
        return None

    async def _admit(self, record: Json, args: Any, effects: Effects, is_own: bool) -> ToolMessage | None:
        """Decide and record the call in one step. Returns the error for the agent, or None if the call may run."""
        checker, ledger = self._checker, self._ledger
        unrecorded = unrecorded_calls(self._turn, ledger) if self._turn.progress.reads_history else []
        while True:
            history, version = ledger.history(besides=record["id"])
            options = {"needs_permit": not is_own, "unrecorded": unrecorded}
            decision = await effects.call(checker, "decide", record["name"], args, self._context, history, **options)
            decision = await effects.call(checker, "report", decision)
            note = await self._objection(decision, record, effects) if self._enforce else None
            if note is not None:
                await ledger.add(effects, record | {"ok": False})
                text = await effects.compute(refusal, decision, note)
                return self._error(text, {"verdict": decision.verdict, "reasons": decision.reasons})
            if await ledger.add(effects, record, after=version if self._turn.progress.reads_history else None):
                return None

    async def _objection(self, decision: Decision, record: Json, effects: Effects) -> str | None:
        """Ask a person if the call needs approval. Return None if it may run, or else a note, perhaps empty."""
        turn, call = self._turn, json.dumps([record["name"], record["args"]], sort_keys=True)
        # A person's no stands even if the call has since ceased to need approval.
        if not (decision.needs_confirmation or questions_about(turn, self._ledger, call=call)):
            return None if decision.allowed else ""
        if turn.task.checkpointer is None:
            return NOT_ASKED
        question = {"tool": record["name"], "args": record["args"], "reasons": decision.reasons}
        approved = await is_approved(turn, self._ledger, effects, call, question)
        return "" if decision.verdict == "blocked" else None if approved else NOT_APPROVED

    def _error(self, text: str, artifact: Json | None = None) -> ToolMessage:
        call = self._request.tool_call
        return ToolMessage(as_data(text), artifact=artifact, name=call["name"], tool_call_id=call["id"], status="error")


def _outcome(output: Any, call_id: str | None, returned: list[Any]) -> Json:
    """The `result` and `ok` of a call that has ended. `returned` has what the tool's function gave, if it ran."""
    messages: list[Any] = []
    for each in output if isinstance(output, list) else [output]:
        update = each.update if isinstance(each, Command) else [each]
        update = update.get("messages", ()) if isinstance(update, dict) else update
        messages += convert_to_messages(update) if isinstance(each, Command) and isinstance(update, list) else [each]
    for message in messages:
        if isinstance(message, ToolMessage) and message.tool_call_id == call_id:
            # LangChain writes a Pydantic model, or a record with a date or Decimal, as Python text and not as JSON.
            data = [saved_form(each) for each in returned[-1:] if str(each) == message.content]
            records = [each for each in data if isinstance(each, dict | list)]
            result = records[0] if records else str(message.text) or message.content
            return {"result": result, "ok": message.status != "error"}
    return {"result": saved_form(output), "ok": True}
