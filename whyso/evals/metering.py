"""Caches a model's samples, and charges each case the tokens and seconds that its samples cost."""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from time import monotonic

from pydantic import TypeAdapter

from whyso.deadline import Deadline
from whyso.evals.cases import digest
from whyso.evals.folder import RunFolder
from whyso.models.embedded.sampler import EmbeddedSampler
from whyso.models.sampling import Reply, Request, Sampler, Usage


class SharedClock:
    """Divides elapsed time among the samples being drawn, so that the shares add up to the time taken.

    Each case's own wall time would grow with the number of cases that share its batch.
    """

    def __init__(self, now: Callable[[], float] = monotonic) -> None:
        self._now = now
        self._lock = threading.Lock()
        self._samples = 0
        self._last = self._seconds_per_sample = 0.0

    def advance(self, more_samples: int) -> float:
        """Start or (if negative) end some samples. Gives the running total of one sample's share."""
        with self._lock:
            now = self._now()
            if self._samples:
                self._seconds_per_sample += (now - self._last) / self._samples
            self._last = now
            self._samples += more_samples
            return self._seconds_per_sample


@dataclass(frozen=True)
class _Drawn:
    reply: Reply
    seconds: float


_DRAWN = TypeAdapter(_Drawn)


class SampleCache:
    """One model's samples. The key is the model, the prompt and the seed; each sample keeps its index."""

    def __init__(self, sampler: Sampler, folder: RunFolder) -> None:
        self.sampler, self._folder = sampler, folder
        if isinstance(sampler, EmbeddedSampler):
            # Here, so that no case is charged for it.
            sampler.load()
        self._clock = SharedClock()
        self._in_flight: dict[str, threading.Lock] = {}

    def draw(self, request: Request, deadline: Deadline) -> _Drawn:
        key = digest(self.sampler.name, asdict(request))
        # Two variants often ask the same at the same moment. The second waits, and pays nothing.
        with self._in_flight.setdefault(key, threading.Lock()):
            if kept := self._folder.text(key):
                return _DRAWN.validate_json(kept)
            start = self._clock.advance(request.n)
            try:
                (reply,) = self.sampler.sample([request], deadline)
            finally:
                end = self._clock.advance(-request.n)
            drawn = _Drawn(reply, (end - start) * request.n)
            self._folder.keep_text(key, json.dumps(asdict(drawn), ensure_ascii=False))
            return drawn


class Meter:
    """The sampler that one attempt sees. A cached sample is charged what it cost when it was drawn."""

    def __init__(self, cache: SampleCache, deadline: Deadline) -> None:
        # The case's deadline, and not a caller's copy of it, is the one that Ctrl-C cancels.
        self._cache, self._deadline = cache, deadline
        self.usage = Usage()
        # To add to the attempt's wall time: its samples' shares, less the time that it waited for them.
        self.correction = 0.0

    @property
    def name(self) -> str:
        return self._cache.sampler.name

    def sample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        # One call for each request, so that a reply is kept even if another request of the step fails.
        with self._waiting(), ThreadPoolExecutor(max(1, len(requests))) as pool:
            drawn = list(pool.map(lambda request: self._cache.draw(request, self._deadline), requests))
        for each in drawn:
            self.usage += each.reply.usage
            self.correction += each.seconds
        return [each.reply for each in drawn]

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        return await asyncio.to_thread(self.sample, requests, deadline)

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        start = monotonic()
        try:
            yield
        finally:
            self.correction -= monotonic() - start
