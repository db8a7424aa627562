"""The guard as `create_agent` middleware, as a node, and as a plain call."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableLambda, ensure_config
from langgraph.types import Command

from whyso.errors import WhysoError
from whyso.models.entailment import load_entailment
from whyso.models.sampling import Model, load_sampler
from whyso.reasoner import KbSource, Reasoner, as_reasoner, prompts_for
from whyso.tools.guard.checker import Checker
from whyso.tools.guard.messages import messages_in, question_and_earlier, was_withheld
from whyso.tools.guard.node import Writer
from whyso.tools.guard.reader import Conversation
from whyso.tools.guard.report import Report
from whyso.tools.guard.review import Action, HandOff, Outcome, Policy, Steps, finish, review
from whyso.tools.guard.streams import Replay, listeners, unheard
from whyso.tools.toolkit import WhysoToolkit, context_of_run
from whyso.tools.trusted import FactsHook, TrustedFacts, wait_for

PROMPT_NAMES = ("guard_claims", "guard_match", "guard_confirm", "guard_retry")
NOTICE = "I could not confirm my answer against the records, so I am not giving it. Please ask a person to check."


class AnswerGuard(AgentMiddleware[Any, Any, Any]):
    """`create_agent(model, middleware=[AnswerGuard(kb=PATH)])`. It keeps nothing of a run, so threads can share one.

    docs/guard.md describes the options; the others are `Reasoner`'s.
    """

    def __init__(
        self,
        kb: KbSource | Reasoner | WhysoToolkit,
        *,
        model: Model = None,
        facts: FactsHook | None = None,
        retries: int = 2,
        on_refuted: Action = "withhold",
        on_error: Action = "withhold",
        notice: str = NOTICE,
        timeout: float = 300.0,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
        **settings: Any,
    ) -> None:
        if unknown := (prompts or {}).keys() - set(PROMPT_NAMES):
            raise WhysoError(f"the guard has no prompt {min(unknown)!r}. It has: {', '.join(PROMPT_NAMES)}")
        is_ready_made = isinstance(kb, Reasoner | WhysoToolkit)
        trusted = _trusted(kb, facts, settings if is_ready_made else settings | {"model": model})
        reasoner = trusted.reasoner
        loaded = prompts_for(reasoner, PROMPT_NAMES, prompts, prompt_folder)
        self._policy = Policy(retries, on_refuted, on_error, notice, loaded.pop("guard_retry"))
        sampler = load_sampler(reasoner.model if model is None else model)
        own = load_entailment(None, model) if is_ready_made and model is not None else None
        self._checker = Checker(trusted, sampler, lambda: own or reasoner.entailment, loaded, timeout)

    def check(self, draft: str, question: str = "", *, earlier: str = "", context: Any = None) -> Report:
        """`earlier` is the talk before the question, and `context` goes to the `facts` hook."""
        return self._checker.check(draft, Conversation(question, earlier), context)

    async def acheck(self, draft: str, question: str = "", *, earlier: str = "", context: Any = None) -> Report:
        return await self._checker.acheck(draft, Conversation(question, earlier), context)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]) -> Any:
        return finish(self._around_model(request, _at_once(handler), is_async=False))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await self._around_model(request, handler, is_async=True)

    def node(self, writer: Any, *, messages_key: str = "messages") -> Runnable[Any, Any]:
        """`graph.add_node("agent", guard.node(writer))`, for the chat model, function or runnable that replies."""
        wrapped = Writer.of(writer, messages_key)

        def guarded(state: Any) -> Any:
            return finish(self._around_node(wrapped, state, is_async=False))

        async def aguarded(state: Any) -> Any:
            return await self._around_node(wrapped, state, is_async=True)

        return RunnableLambda(guarded, aguarded, name="answer_guard")

    async def _around_model(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]], *, is_async: bool
    ) -> Any:
        async def draft(feedback: list[BaseMessage]) -> tuple[ModelResponse[Any], list[BaseMessage]]:
            response = await handler(request.override(messages=[*request.messages, *feedback]))  # type: ignore[list-item]
            return response, response.result

        structured = request.response_format is not None
        if structured and was_withheld(request.state):
            raise WhysoError("the guard withheld this agent's structured response, and the agent has no other to give")
        outcome = await self._review(draft, request.state["messages"], is_async=is_async)
        response = ModelResponse(outcome.messages, None if outcome.withheld else outcome.output.structured_response)
        # An agent with no tools would go on asking its model for a structured response.
        ends = outcome.withheld and structured
        return ExtendedModelResponse(response, Command(update={"jump_to": "end"})) if ends else response

    async def _around_node(self, writer: Writer, state: Any, *, is_async: bool) -> Any:
        history = messages_in(state, writer.key)
        run = writer.runnable.ainvoke if is_async else _at_once(writer.runnable.invoke)

        async def draft(feedback: list[BaseMessage]) -> tuple[Any, list[BaseMessage]]:
            shown = writer.shown(state, feedback)
            with unheard(allows_tasks=False):
                output = await run(writer.state_with(state, shown), ensure_config())
            return writer.read(output, state, shown)

        return writer.update(await self._review(draft, history, is_async=is_async))

    async def _review(
        self, draft: Callable[[list[BaseMessage]], Awaitable[Any]], history: Sequence[BaseMessage], *, is_async: bool
    ) -> Outcome[Any]:
        conversation, context = Conversation(*question_and_earlier(history)), context_of_run(ensure_config())
        check = self._checker.acheck if is_async else _at_once(self._checker.check)

        async def hand_off(callback: HandOff, report: Report) -> str | None:
            text = await asyncio.to_thread(callback, report, context) if is_async else callback(report, context)
            if not inspect.isawaitable(text):
                return text
            return await text if is_async else wait_for(text)

        with unheard():
            steps = Steps(draft, lambda text: check(text, conversation, context), hand_off)
            outcome = await review(self._policy, history, steps)
        if config := listeners():
            for message in (each for each in outcome.messages if isinstance(each, AIMessage)):
                replay = Replay(message=message, streaming=True)
                await (replay.ainvoke if is_async else _at_once(replay.invoke))(list(history), config)
        return outcome


def _at_once(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    async def call(*args: Any) -> Any:
        return function(*args)

    return call


def _trusted(kb: KbSource | Reasoner | WhysoToolkit, facts: FactsHook | None, settings: dict[str, Any]) -> TrustedFacts:
    if kb is None:
        raise WhysoError("the guard needs a KB to check replies against: AnswerGuard(kb=PATH)")
    if not isinstance(kb, WhysoToolkit):
        return TrustedFacts(as_reasoner(kb, settings), facts)
    reasoner = as_reasoner(kb.reasoner, settings)
    return kb.trusted if facts is None else TrustedFacts(reasoner, facts)
