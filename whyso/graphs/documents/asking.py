"""Sends a part's requests at once, and saves each reply as it arrives."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from langchain_core.runnables.config import ContextThreadPoolExecutor

from whyso.deadline import Deadline
from whyso.graphs.documents.state import DocumentContext
from whyso.models.sampling import Reply, Request


class Answered(NamedTuple):
    reply: Reply
    was_saved: bool


def ask(requests: Sequence[Request], context: DocumentContext) -> list[Answered]:
    deadline = Deadline(context.deadline.remaining())
    sampler = context.sampler
    if context.saved_replies is None:
        return [Answered(reply, False) for reply in sampler.sample(requests, context.deadline)]

    def one(request: Request) -> Answered:
        return _saved(request, context) or _save(request, sampler.sample([request], deadline)[0], context)

    with ContextThreadPoolExecutor(max(1, len(requests))) as pool:
        try:
            futures = [pool.submit(one, request) for request in requests]
            # After one failure the others still finish: their replies are paid for.
            for future in futures:
                future.exception()
            return [future.result() for future in futures]
        finally:
            # After Ctrl-C, the pool must not wait for the model.
            deadline.cancel()


async def aask(requests: Sequence[Request], context: DocumentContext) -> list[Answered]:
    sampler = await asyncio.to_thread(lambda: context.sampler)
    if context.saved_replies is None:
        return [Answered(reply, False) for reply in await sampler.asample(requests, context.deadline)]

    async def one(request: Request) -> Answered:
        if saved := await asyncio.to_thread(_saved, request, context):
            return saved
        (reply,) = await sampler.asample([request], context.deadline)
        return await asyncio.to_thread(_save, request, reply, context)

    tasks = [asyncio.ensure_future(one(request)) for request in requests]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


def _saved(request: Request, context: DocumentContext) -> Answered | None:
    reply = context.saved_replies.get(context.sampler.name, request)
    return reply and Answered(reply, True)  # type: ignore[no-any-return]


def _save(request: Request, reply: Reply, context: DocumentContext) -> Answered:
    context.saved_replies.put(context.sampler.name, request, reply)
    return Answered(reply, False)
