"""Nodes that call the model, written once for sync and async graphs."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from langchain_core.runnables import RunnableLambda
from langgraph.runtime import get_runtime

from whyso.graphs.state import PacsContext, State, Tokens, Update
from whyso.models.sampling import Reply, Request, Usage


class Call(NamedTuple):
    """Requests made from one prompt, and how their replies change the state."""

    prompt: str
    requests: list[Request]
    read: Callable[[list[Reply]], Update]


def current_context() -> PacsContext:
    return get_runtime(PacsContext).context or PacsContext()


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
    before = Usage(state["tokens"]["prompt"], state["tokens"]["generated"])
    usage = sum((reply.usage for reply in replies), before)
    return {
        **call.read(replies),
        "model": context.sampler.name,
        "tokens": Tokens(prompt=usage.prompt_tokens, generated=usage.generated_tokens),
        "prompts": state["prompts"] | {call.prompt: context.prompts[call.prompt].record()},
    }
