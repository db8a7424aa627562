"""Sends a part's requests at once, and saves each reply as it arrives."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import wait
from typing import NamedTuple

from langchain_core.runnables.config import ContextThreadPoolExecutor

from whyso.deadline import Deadline
from whyso.graphs.documents.state import DocumentContext
from whyso.models.sampling import Reply, Request


class Answered(NamedTuple):
    reply: Reply
    was_saved: bool


def ask(requests: Sequence[Request], context: DocumentContext) -> list[Answered]:
    sampler, store = context.sampler, context.saved_replies
    if store is None:
        return [Answered(reply, False) for reply in sampler.sample(requests, context.deadline)]
    deadline = Deadline(context.deadline.remaining())

    def one(request: Request) -> Answered:
        if saved := store.get(sampler.name, request):
            return Answered(saved, True)
        (reply,) = sampler.sample([request], deadline)
        store.put(sampler.name, request, reply)
        return Answered(reply, False)

    with ContextThreadPoolExecutor(len(requests)) as pool:
        try:
            # After one failure the others still finish: their replies are paid for.
            wait(futures := [pool.submit(one, request) for request in requests])
            return [future.result() for future in futures]
        finally:
            # After Ctrl-C, the pool must not wait for the model.
            deadline.cancel()


async def aask(requests: Sequence[Request], context: DocumentContext) -> list[Answered]:
    sampler, store = await asyncio.to_thread(lambda: context.sampler), context.saved_replies
    if store is None:
        return [Answered(reply, False) for reply in await sampler.asample(requests, context.deadline)]

    async def one(request: Request) -> Answered:
        if saved := await asyncio.to_thread(store.get, sampler.name, request):
            return Answered(saved, True)
        (reply,) = await sampler.asample([request], context.deadline)
        await asyncio.to_thread(store.put, sampler.name, request, reply)
        return Answered(reply, False)

    tasks = [asyncio.ensure_future(one(request)) for request in requests]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]
