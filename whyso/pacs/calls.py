"""Nodes that call the model, written once for sync and async graphs."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from langchain_core.runnables import RunnableLambda
from langgraph.runtime import get_runtime

from whyso.deadline import Deadline
from whyso.models.sampling import Reply, Request
from whyso.pacs.settings import PacsSettings
from whyso.pacs.state import PacsContext, State, Update, tokens_after

Context = TypeVar("Context")


class Call(NamedTuple):
    """Requests made from one prompt, and how their replies change the state."""

    prompt: str
    requests: list[Request]
    read: Callable[[list[Reply]], Update]


def context_as(kind: type[Context], **fields: type) -> Context:
    """As a subgraph, a flow is handed its parent's context. From that it takes these fields, if their types fit."""
    context: Any = get_runtime().context
    if isinstance(context, kind):
        return context
    given = {
        name: context.get(name) if isinstance(context, Mapping) else getattr(context, name, None) for name in fields
    }
    return kind(
        **{name: value for name, value in given.items() if value is not None and isinstance(value, fields[name])}
    )


def current_context() -> PacsContext:
    return context_as(PacsContext, model=object, settings=PacsSettings, deadline=Deadline)


def plain_node(step: Callable[[State, PacsContext], Update]) -> RunnableLambda[State, Update]:
    return RunnableLambda(lambda state: step(state, current_context()), name=step.__name__)


def model_node(plan: Callable[[State, PacsContext], Call | None]) -> RunnableLambda[State, Update]:
    def run(state: State) -> Update:
        context = current_context()
        if (call := plan(state, context)) is None:
            return {}
        return _record(state, context, call, context.sampler.sample(call.requests, context.deadline))

    async def arun(state: State) -> Update:
        # Planning and reading use files and the solver, which must not hold up the event loop.
        context = current_context()
        if (call := await asyncio.to_thread(plan, state, context)) is None:
            return {}
        sampler = await asyncio.to_thread(lambda: context.sampler)
        replies = await sampler.asample(call.requests, context.deadline)
        return await asyncio.to_thread(_record, state, context, call, replies)

    return RunnableLambda(run, arun, name=plan.__name__)


def _record(state: State, context: PacsContext, call: Call, replies: list[Reply]) -> Update:
    return {
        **call.read(replies),
        "model": context.sampler.name,
        "tokens": tokens_after(state["tokens"], replies),
        "prompts": state["prompts"] | {call.prompt: context.prompts[call.prompt].record()},
    }
