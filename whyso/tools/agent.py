"""The ready-made agent behind `whyso chat`: a chat model, three tools, and the KB's predicates in its prompt."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.utils import trim_messages
from langchain_core.runnables import ensure_config
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from whyso.english.catalogue import MEASURES, Predicate, unquoted
from whyso.errors import LimitError
from whyso.models.chat_model import SamplerChatModel, load_chat_model
from whyso.models.replies import claims_proof
from whyso.models.sampling import Model
from whyso.models.tool_calls import read_call
from whyso.prompts.prompt import Prompt
from whyso.reasoner import KbSource, Reasoner, prompts_for
from whyso.tools.toolkit import WhysoToolkit, context_of_run
from whyso.tools.trusted import Scope, TrustedFacts

CHAT_TOOLS = ("verify_claim", "find_answers", "search_vocabulary")
PROMPT_NAMES = ("agent", *CHAT_TOOLS, "question", "faithful", "entailment", "nearest")
MOST_ROUNDS = 4
MOST_PREDICATES, _CLOSEST = 48, 5
HISTORY_TOKENS = 3_000
# The top of a proof holds the reason. The rest slows a small model down, and leads it astray.
_RESULT_TOKENS = 200

_QUOTED = r'\\"[^"\\\x00-\x1f]{1,80}\\"'
_VALUE = r"-?[0-9]+(\.[0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2}"
_NAME_OR_VARIABLE = rf"{_QUOTED}|\?[a-z]{{1,12}}"


def create_whyso_agent(
    kb: KbSource | Reasoner,
    *,
    model: Model = None,
    system_prompt: str | None = None,
    prompts: Mapping[str, str] | None = None,
    prompt_folder: str | Path | None = None,
    middleware: Sequence[AgentMiddleware[Any, Any]] = (),
    context_schema: type[Any] | None = None,
    checkpointer: Checkpointer = None,
    **options: Any,
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """Build a LangChain agent that answers from a KB with Whyso's tools.

    Args:
        kb: A file, a folder, a list of them, a loaded KB or a `Reasoner`.
        model: The model that chats. The tools use it too, unless `kb` is a `Reasoner`: then they keep that reasoner's
            model, which is also the default here.
        system_prompt: Text to add to Whyso's own system prompt.
        prompts: The variant to use for each prompt, by the prompt's name.
        prompt_folder: A folder of your own prompt variants.
        middleware: Further middleware for `create_agent`, such as an `AnswerGuard`.
        context_schema: The type of the run context, which the `facts` hook receives.
        checkpointer: A LangGraph checkpointer, to keep conversations.
        **options: Options for `WhysoToolkit`.

    Returns:
        The compiled graph. A run raises `LimitError` if the model keeps calling tools after `MOST_ROUNDS` rounds.

    Raises:
        WhysoError: If the KB cannot be loaded or an option is invalid.
    """
    options.setdefault("tools", CHAT_TOOLS)
    options.setdefault("max_tokens", _RESULT_TOKENS)
    if not isinstance(kb, Reasoner):
        options["model"] = model
    toolkit = WhysoToolkit(kb, prompts=prompts, prompt_folder=prompt_folder, **options)
    briefing = _Briefing(toolkit.trusted, prompts_for(toolkit.reasoner, ["agent"], prompts, prompt_folder)["agent"])
    chat_model = load_chat_model(toolkit.reasoner.model if model is None else model)
    return create_agent(
        chat_model,
        toolkit.get_tools(),
        system_prompt=system_prompt,
        middleware=[briefing, *middleware],
        context_schema=context_schema,
        checkpointer=checkpointer,
    )


def recent(messages: Sequence[AnyMessage]) -> list[Any]:
    """Return the last whole turns that fit in `HISTORY_TOKENS`."""
    return trim_messages(messages, max_tokens=HISTORY_TOKENS, token_counter="approximate", start_on="human")


class _Briefing(AgentMiddleware[Any, Any]):
    """Adds the prompt, with the KB's predicates as they are now, and bounds the history and the rounds of calls."""

    def __init__(self, trusted: TrustedFacts, prompt: Prompt) -> None:
        self._trusted, self._prompt = trusted, prompt

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        response = handler(briefed := self._briefed(request, self._trusted.scope(context_of_run(ensure_config()))))
        return handler(briefed.override(tool_choice="any")) if _is_made_up(response, request) else response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        scope = await self._trusted.ascope(context_of_run(ensure_config()))
        response = await handler(briefed := await asyncio.to_thread(self._briefed, request, scope))
        return await handler(briefed.override(tool_choice="any")) if _is_made_up(response, request) else response

    def _briefed(self, request: ModelRequest[Any], scope: Scope) -> ModelRequest[Any]:
        """Rewrite a model request with the system prompt, the examples, recent history and the relevant predicates."""
        messages: list[AnyMessage] = [each for each in request.messages if not isinstance(each, SystemMessage)]
        start = max((index for index, each in enumerate(messages) if isinstance(each, HumanMessage)), default=0)
        earlier, turn = recent(messages[:start]), messages[start:]
        rounds = sum(isinstance(each, AIMessage) and bool(each.tool_calls) for each in turn)
        if rounds > MOST_ROUNDS:
            # Some servers ignore `tool_choice`.
            raise LimitError(f"The model was still calling tools after {MOST_ROUNDS} rounds. Ask a simpler question.")
        hosts = [each.text for each in (request.system_message, *request.messages) if isinstance(each, SystemMessage)]
        system = "\n\n".join([self._prompt.content.system.strip(), *hosts]).strip()
        # A follow-up such as "and hers?" leaves its subject to the question before.
        before = [each.text for each in earlier if isinstance(each, HumanMessage)][-1:]
        vocabulary = scope.vocabulary(turn[0].text)
        listed = vocabulary.relevant(" ".join([*before, turn[0].text]), MOST_PREDICATES)
        model = request.model
        if isinstance(model, SamplerChatModel):
            model = model.model_copy(update={"formats": {**_formats(listed), **model.formats}})
        return request.override(
            model=model,
            system_message=SystemMessage(system) if system else None,
            messages=[*_examples(self._prompt), *earlier, self._with_predicates(turn[0], listed, scope), *turn[1:]],
            tool_choice="none" if rounds == MOST_ROUNDS else request.tool_choice,
        )

    def _with_predicates(self, question: AnyMessage, listed: list[Predicate], scope: Scope) -> HumanMessage:
        """Put the list of predicates in the question's own message.

        A small model invents names if it is further away.
        """
        *_, (_, text) = self._prompt.render(
            today=f"{scope.reasoner.clock().today:%Y-%m-%d}",
            # Sorted, so that a small KB's list is the same for every question and a model reads it once.
            predicates="\n".join(sorted(map(_usage, listed))),
            closest="; ".join(map(_usage, listed[:_CLOSEST])),
            question=question.text,
        )
        return HumanMessage(text)


def _formats(listed: list[Predicate]) -> dict[str, str]:
    """Return the patterns that hold the embedded model's tool arguments to valid logic, as escaped within JSON.

    Any predicate is allowed, since forcing one of the KB's would prove something else. A model that is denied an
    unquoted name writes whatever else it may, so only a query may have variables, and a number may come first only if
    one does in the KB.
    """
    has_values_first = any(MEASURES & set(each.types[0]) for each in listed if each.arity)

    def literal(name: str) -> str:
        first = f"{name}|{_VALUE}" if has_values_first else name
        return rf"~?([a-z][a-z0-9_]{{1,60}}|{_QUOTED})\((({first})(, ({name}|{_VALUE}))*)?\)"

    fact, condition, term = literal(_QUOTED), literal(_NAME_OR_VARIABLE), f"({_NAME_OR_VARIABLE}|{_VALUE})"
    query = f"{condition}( [&|] ({condition}|{term} (<|<=|=|!=|>=|>) {term}))*"
    return {"claim": f"{fact}( [&|] {fact})*", "query": query, "given": fact}


def _is_made_up(response: ModelResponse[Any], request: ModelRequest[Any]) -> bool:
    """Tell whether the model claims a proof without having called a tool, as small models sometimes do."""
    reply = response.result[-1]
    is_unchecked = isinstance(request.messages[-1], HumanMessage) and not getattr(reply, "tool_calls", None)
    return is_unchecked and claims_proof(reply.text)


def _examples(prompt: Prompt) -> Iterator[AnyMessage]:
    """Turn the prompt's examples into messages. A reply that is a JSON call becomes a call, and the next text its
    result.
    """
    open_call = None
    for number, example in enumerate(prompt.content.examples):
        said, reply = example.user.strip(), example.assistant.strip()
        yield ToolMessage(said, tool_call_id=open_call) if open_call else HumanMessage(said)
        if call := read_call(reply):
            open_call = f"example{number:02}"
            yield AIMessage("", tool_calls=[{"name": call[0], "args": call[1], "id": open_call}])
        else:
            open_call = None
            yield AIMessage(reply)


def _usage(predicate: Predicate) -> str:
    """Show a predicate with the types of its arguments, without quotes where possible."""
    return replace(predicate, atom=unquoted(predicate.atom)).usage
