"""Send requests to the model, and save each reply on disk as it arrives.

An import that was killed, or a document that was edited, then pays only for what is new.
"""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from langchain_core.runnables.config import ContextThreadPoolExecutor

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Reply, Request, Sample, Sampler
from whyso.storage import cache_folder, write_atomically


class SavedReplies:
    """A folder of replies, keyed by the model and the whole request, so that none is used for other text or prompts.

    `folder` is in Whyso's cache by default. With `fresh`, replies are saved but never reused.
    """

    def __init__(self, folder: Path | None = None, *, fresh: bool = False) -> None:
        self.folder, self._fresh = folder or cache_folder() / "documents", fresh

    def _path(self, model: str, request: Request) -> Path:
        return self.folder / f"{hashlib.sha256(repr((model, request)).encode()).hexdigest()}.json"

    def get(self, model: str, request: Request) -> Reply | None:
        """Return the saved reply, or None if there is none or its file is damaged."""
        with suppress(OSError, ValueError, TypeError):
            sample = Sample(**json.loads(self._path(model, request).read_bytes()))
            if isinstance(sample.text, str) and not self._fresh:
                return Reply((sample,))
        return None

    def put(self, model: str, request: Request, reply: Reply) -> None:
        """Save a reply unless it is empty. Raise `WhysoError` if the folder cannot be written."""
        # An empty reply may be a passing fault of the server's.
        if not without_reasoning(reply.samples[0].text).strip():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(model, request), json.dumps(vars(reply.samples[0])).encode(), mode=0o600)
        except OSError as error:
            raise WhysoError(
                f"Cannot save the import's progress in {self.folder}: {error.strerror}. "
                "Set WHYSO_CACHE to a folder that you can write to."
            ) from error


class Answered(NamedTuple):
    """A reply, and whether it came from disk."""

    reply: Reply
    was_saved: bool


def ask(
    requests: Sequence[Request], sampler: Sampler, store: SavedReplies | None, deadline: Deadline
) -> list[Answered]:
    """Answer all the requests at once, from the store where possible, and save each new reply as it arrives."""
    if store is None:
        return [Answered(reply, False) for reply in sampler.sample(requests, deadline)]
    own_deadline = Deadline(deadline.remaining())

    def one(request: Request) -> Answered:
        if saved := store.get(sampler.name, request):
            return Answered(saved, True)
        (reply,) = sampler.sample([request], own_deadline)
        store.put(sampler.name, request, reply)
        return Answered(reply, False)

    with ContextThreadPoolExecutor(len(requests)) as pool:
        try:
            # After one failure the others still finish: their replies are paid for.
            wait(futures := [pool.submit(one, request) for request in requests])
            return [future.result() for future in futures]
        finally:
            # After Ctrl-C, the pool must not wait for the model.
            own_deadline.cancel()


async def aask(
    requests: Sequence[Request], sampler: Sampler, store: SavedReplies | None, deadline: Deadline
) -> list[Answered]:
    """Answer the requests as `ask` does, without blocking the event loop."""
    if store is None:
        return [Answered(reply, False) for reply in await sampler.asample(requests, deadline)]

    async def one(request: Request) -> Answered:
        if saved := await asyncio.to_thread(store.get, sampler.name, request):
            return Answered(saved, True)
        (reply,) = await sampler.asample([request], deadline)
        await asyncio.to_thread(store.put, sampler.name, request, reply)
        return Answered(reply, False)

    tasks = [asyncio.ensure_future(one(request)) for request in requests]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]
