"""The sampler for `local:` models. It imports torch, and loads the model, at the first sample."""

import asyncio
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING

from whyso.deadline import Deadline
from whyso.errors import MissingExtraError
from whyso.models import hub
from whyso.models.sampling import Reply, Request, Usage

if TYPE_CHECKING:
    from whyso.models.embedded.engine import Engine
    from whyso.models.embedded.hardware import Precision
    from whyso.models.embedded.rows import Row


class EmbeddedSampler:
    """A `Sampler` that runs a model in this process. It is thread-safe, and concurrent requests share one batch.

    Args:
        source: A Hugging Face repository or a folder.
        precision: `int8`, `bfloat16` or `float32`. The default is the fastest that the machine has.
        cache_tokens: The size of the prefix cache, which also bounds the length of a prompt.
    """

    def __init__(self, source: str, *, precision: "Precision | None" = None, cache_tokens: int = 16384) -> None:
        hub.require_name(source)
        self.name = f"local:{source}"
        self._source, self._precision, self._cache_tokens = source, precision, cache_tokens
        self._engine: Engine | None = None
        self._loading = Lock()

    def sample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        engine, beam = self._prepare(requests, deadline)
        future = engine.batcher.submit([row for rows in beam for row in rows], deadline)
        try:
            future.result()
        finally:
            # After Ctrl-C the worker must not go on writing.
            future.cancel()
        return [_reply(rows) for rows in beam]

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        engine, beam = await asyncio.to_thread(self._prepare, requests, deadline)
        await asyncio.wrap_future(engine.batcher.submit([row for rows in beam for row in rows], deadline))
        return [_reply(rows) for rows in beam]

    def load(self) -> "Engine":
        """Load the model if that is not done yet. Raises `MissingExtraError` without the `local` extra."""
        with self._loading:
            if self._engine is None:
                if not all(find_spec(package) for package in ("torch", "transformers", "llguidance")):
                    raise MissingExtraError("The embedded chat model", "local")
                with hub.ONE_LOAD_AT_A_TIME, _without_garbage_collection():
                    from whyso.models.embedded.engine import Engine
                    from whyso.models.embedded.loading import load_model

                    self._engine = Engine(*load_model(self._source, self._precision), self._cache_tokens)
            return self._engine

    def _prepare(self, requests: Sequence[Request], deadline: Deadline) -> "tuple[Engine, list[list[Row]]]":
        """Load the model outside the deadline, and make the rows of each request."""
        deadline.check()
        with deadline.paused():
            engine = self.load()
        return engine, [engine.rows(request) for request in requests]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the cycle collector, which otherwise takes a fifth of the time to import torch and transformers."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _reply(rows: "list[Row]") -> Reply:
    """Collect the samples and token counts of one request's finished rows."""
    usage = Usage(len(rows[0].prompt), sum(len(row.generated) for row in rows))
    return Reply(tuple(row.sample for row in rows if row.sample), usage)


_shared: dict[str, EmbeddedSampler] = {}


def shared_sampler(source: str) -> EmbeddedSampler:
    """Return the process's one sampler for this model, so that its weights are loaded once."""
    return _shared.setdefault(source, EmbeddedSampler(source))
