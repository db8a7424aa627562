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
from whyso.tools.guard.inspector import Inspector
from whyso.tools.guard.messages import messages_in, question_and_earlier, was_withheld
from whyso.tools.guard.node import HostNode
from whyso.tools.guard.reader import Conversation
from whyso.tools.guard.report import Report
from whyso.tools.guard.review import Delivery, Handling, HandOff, ReviewSettings, Steps, review, run_without_loop
from whyso.tools.guard.streams import Replay, listeners, unheard
from whyso.tools.toolkit import WhysoToolkit, context_of_run
from whyso.tools.trusted import FactsHook, TrustedFacts, wait_for

PROMPT_NAMES = ("guard_claims", "guard_confirm", "guard_retry")
NOTICE = "I could not confirm my answer against the records, so I am not giving it. Please ask a person to check."


class AnswerGuard(AgentMiddleware[Any, Any, Any]):
    """Check each reply against a KB, and send back or withhold one that the KB refutes.

    Use it as `create_agent(model, middleware=[AnswerGuard(kb=PATH)])`, or call `node` or `check`. It keeps nothing of a
    run, so threads can share one.

    Args:
        kb: A file, a folder, a list of them, a loaded KB, a `Reasoner` or a `WhysoToolkit`.
        model: The model that reads drafts. By default the reasoner's.
        facts: A function that takes the run's context and returns facts to trust for that check.
        retries: How often a refuted draft is sent back in one turn.
        on_refuted: What happens to a draft that is still refuted: `"withhold"`, `"annotate"`, or a function that takes
            the report and the context, and returns the text to show or None.
        on_error: The same choices, for a draft that could not be checked.
        notice: The text shown in place of a withheld reply.
        timeout: The seconds allowed for one check.
        prompts: The variant to use for each of the guard's prompts, by name.
        prompt_folder: A folder of your own prompt variants.
        **settings: Options for `Reasoner`.

    Raises:
        WhysoError: If the KB is missing or cannot be loaded, or an option is invalid.
    """

    def __init__(
        self,
        kb: KbSource | Reasoner | WhysoToolkit,
        *,
        model: Model = None,
        facts: FactsHook | None = None,
        retries: int = 2,
        on_refuted: Handling = "withhold",
        on_error: Handling = "withhold",
        notice: str = NOTICE,
        timeout: float = 300.0,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
        **settings: Any,
    ) -> None:
        if unknown := (prompts or {}).keys() - set(PROMPT_NAMES):
            raise WhysoError(f"the guard has no prompt {min(unknown)!r}. It has: {', '.join(PROMPT_NAMES)}")
        is_ready_made = isinstance(kb, Reasoner | WhysoToolkit)
        trusted = _trusted_facts(kb, facts, settings if is_ready_made else settings | {"model": model})
        reasoner = trusted.reasoner
        loaded = prompts_for(reasoner, PROMPT_NAMES, prompts, prompt_folder)
        self._review_settings = ReviewSettings(retries, on_refuted, on_error, notice, loaded.pop("guard_retry"))
        sampler = load_sampler(reasoner.model if model is None else model)
        own = load_entailment(None, model) if is_ready_made and model is not None else None
        self._inspector = Inspector(trusted, sampler, lambda: own or reasoner.entailment, loaded, timeout)

    def check(self, draft: str, question: str = "", *, earlier: str = "", context: Any = None) -> Report:
        """Check one draft, without retrying or withholding it.

        Args:
            draft: The reply to check.
            question: What the user asked.
            earlier: The conversation before the question.
            context: The value for the `facts` hook.

        Returns:
            A `Report`. A check that fails gives the status `failed`, and raises nothing.

        Raises:
            WhysoError: If the draft is not text.
        """
        return self._inspector.check(draft, Conversation(question, earlier), context)

    async def acheck(self, draft: str, question: str = "", *, earlier: str = "", context: Any = None) -> Report:
        """Check one draft as `check` does, off the event loop."""
        return await self._inspector.acheck(draft, Conversation(question, earlier), context)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], ModelResponse[Any]]) -> Any:
        return run_without_loop(self._around_model(request, _as_coroutine(handler), is_async=False))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await self._around_model(request, handler, is_async=True)

    def node(self, writer: Any, *, messages_key: str = "messages") -> Runnable[Any, Any]:
        """Wrap the node that writes a custom graph's reply: `graph.add_node("agent", guard.node(writer))`.

        `writer` is a chat model, function or runnable, and anything else raises `WhysoError`. `messages_key` names the
        state's list of messages. Returns the node to add in the writer's place.
        """
        wrapped = HostNode.of(writer, messages_key)

        def guarded(state: Any) -> Any:
            return run_without_loop(self._around_node(wrapped, state, is_async=False))

        async def aguarded(state: Any) -> Any:
            return await self._around_node(wrapped, state, is_async=True)

        return RunnableLambda(guarded, aguarded, name="answer_guard")

    async def _around_model(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]], *, is_async: bool
    ) -> Any:
        """Review an agent's model call, and return the response that takes its place."""

        async def draft(feedback: list[BaseMessage]) -> tuple[ModelResponse[Any], list[BaseMessage]]:
            response = await handler(request.override(messages=[*request.messages, *feedback]))  # type: ignore[list-item]
            return response, response.result

        structured = request.response_format is not None
        if structured and was_withheld(request.state):
            raise WhysoError("the guard withheld this agent's structured response, and the agent has no other to give")
        delivery = await self._review(draft, request.state["messages"], is_async=is_async)
        response = ModelResponse(delivery.messages, None if delivery.withheld else delivery.output.structured_response)
        # An agent with no tools would go on asking its model for a structured response.
        ends = delivery.withheld and structured
        return ExtendedModelResponse(response, Command(update={"jump_to": "end"})) if ends else response

    async def _around_node(self, writer: HostNode, state: Any, *, is_async: bool) -> Any:
        """Review a custom node's reply, and return the state update that takes its place."""
        history = messages_in(state, writer.key)
        run = writer.runnable.ainvoke if is_async else _as_coroutine(writer.runnable.invoke)

        async def draft(feedback: list[BaseMessage]) -> tuple[Any, list[BaseMessage]]:
            shown = writer.shown(state, feedback)
            with unheard(allows_tasks=False):
                output = await run(writer.state_with(state, shown), ensure_config())
            return writer.read(output, state, shown)

        return writer.update(await self._review(draft, history, is_async=is_async))

    async def _review(
        self, draft: Callable[[list[BaseMessage]], Awaitable[Any]], history: Sequence[BaseMessage], *, is_async: bool
    ) -> Delivery[Any]:
        """Run the review loop with streaming silenced, then stream only the messages that are delivered."""
        conversation, context = Conversation(*question_and_earlier(history)), context_of_run(ensure_config())
        check = self._inspector.acheck if is_async else _as_coroutine(self._inspector.check)

        async def hand_off(callback: HandOff, report: Report) -> str | None:
            text = await asyncio.to_thread(callback, report, context) if is_async else callback(report, context)
            if not inspect.isawaitable(text):
                return text
            return await text if is_async else wait_for(text)

        with unheard():
            steps = Steps(draft, lambda text: check(text, conversation, context), hand_off)
            delivery = await review(self._review_settings, history, steps)
        if config := listeners():
            for message in (each for each in delivery.messages if isinstance(each, AIMessage)):
                replay = Replay(message=message, streaming=True)
                await (replay.ainvoke if is_async else _as_coroutine(replay.invoke))(list(history), config)
        return delivery


def _as_coroutine(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Wrap a sync function as a coroutine that never waits, so that sync hosts can share the async loop."""

    async def call(*args: Any) -> Any:
        return function(*args)

    return call


def _trusted_facts(
    kb: KbSource | Reasoner | WhysoToolkit, facts: FactsHook | None, settings: dict[str, Any]
) -> TrustedFacts:
    """Build the reasoner and `facts` hook from whatever was given as `kb`. A toolkit lends its own hook."""
    if kb is None:
        raise WhysoError("the guard needs a KB to check replies against: AnswerGuard(kb=PATH)")
    if not isinstance(kb, WhysoToolkit):
        return TrustedFacts(as_reasoner(kb, settings), facts)
    reasoner = as_reasoner(kb.reasoner, settings)
    return kb.trusted if facts is None else TrustedFacts(reasoner, facts)
