"""Caches a model's samples, and charges each case the tokens and seconds that its samples cost."""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from time import monotonic

from pydantic import TypeAdapter

from whyso.deadline import Deadline
from whyso.evals.cases import digest
from whyso.evals.folder import RunFolder
from whyso.models.embedded.sampler import EmbeddedSampler
from whyso.models.sampling import Reply, Request, Sampler, Usage
from whyso.pacs.settings import MAX_SAMPLES

_MOST_THREADS = 32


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
        """Record that some samples start or, if the number is negative, end.

        Returns the seconds charged so far to a sample that had always been running. The difference of two readings is
        what one sample cost between them.
        """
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
    """Keeps one model's replies in the run's folder, keyed by the model's name and the whole request."""

    def __init__(self, sampler: Sampler, folder: RunFolder) -> None:
        # Imported here, so that an evaluation of the prover alone does not load LangChain.
        from whyso.models.hosted.sampler import HostedSampler

        self.sampler, self._folder = sampler, folder
        self._pays_by_sample = isinstance(sampler, HostedSampler) and not sampler.use_n
        self._clock = SharedClock()
        self._in_flight: dict[str, threading.Lock] = {}

    def load(self) -> None:
        """Load an embedded model's weights now, so that no case is charged for the wait."""
        if isinstance(self.sampler, EmbeddedSampler):
            self.sampler.load()

    def parts(self, request: Request) -> list[Request]:
        """Split a seeded request into one for each sample, if the server is asked for each separately anyway.

        Each sample is then cached by itself, and is kept even if the next one fails.
        """
        if not self._pays_by_sample or request.seed is None:
            return [request]
        return [replace(request, n=1, seed=request.seed * MAX_SAMPLES + index) for index in range(request.n)]

    def draw(self, request: Request, deadline: Deadline) -> _Drawn:
        """Return the reply to a request and the seconds that it cost, from the cache or else from the model."""
        with deadline.paused():
            self.load()
        return self.cached(asdict(request), request.n, lambda: self.sampler.sample([request], deadline)[0])

    def cached(self, asked: object, samples: int, draw: Callable[[], Reply]) -> _Drawn:
        """Return the reply stored for `asked`, or else call `draw` and store its reply and cost."""
        key = digest(self.sampler.name, asked)
        # Two variants often ask the same at the same moment. The second waits, and pays nothing.
        with self._in_flight.setdefault(key, threading.Lock()):
            if kept := self._folder.text(key):
                return _DRAWN.validate_json(kept)
            start = self._clock.advance(samples)
            try:
                reply = draw()
            finally:
                end = self._clock.advance(-samples)
            drawn = _Drawn(reply, (end - start) * samples)
            self._folder.keep_text(key, json.dumps(asdict(drawn), ensure_ascii=False))
            return drawn


class Meter:
    """A `Sampler` that adds up what one attempt spends. A cached sample is charged what it cost when drawn."""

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
        # One call for each part, so that a reply is kept even if another of the step fails.
        with self._waiting(), ThreadPoolExecutor(_MOST_THREADS) as pool:
            futures = [
                [pool.submit(self._cache.draw, part, self._deadline) for part in self._cache.parts(request)]
                for request in requests
            ]
        return [self._charge([future.result() for future in own]) for own in futures]

    def cached(self, asked: object, draw: Callable[[], Reply]) -> Reply:
        """Cache and charge one reply that no `Request` describes. `asked` is all that it depends on, as JSON."""
        with self._waiting():
            return self._charge([self._cache.cached(asked, 1, draw)])

    def _charge(self, parts: list[_Drawn]) -> Reply:
        """Add the parts' tokens and seconds to this meter, and join them into one reply."""
        usage = sum((part.reply.usage for part in parts), Usage())
        self.usage += usage
        self.correction += sum(part.seconds for part in parts)
        return Reply(tuple(sample for part in parts for sample in part.reply.samples), usage)

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        return await asyncio.to_thread(self.sample, requests, deadline)

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        """Take the time spent in this block off the attempt's wall time."""
        start = monotonic()
        try:
            yield
        finally:
            self.correction -= monotonic() - start


class Meters:
    """One attempt's meters: a method may chat with one model, and bridge with another."""

    def __init__(self, caches: Mapping[str, SampleCache], deadline: Deadline) -> None:
        self._meters = {name: Meter(cache, deadline) for name, cache in caches.items()}

    def of(self, sampler: Sampler) -> Meter:
        """Return the meter that stands in for this sampler."""
        return self._meters[sampler.name]

    @property
    def usage(self) -> Usage:
        return sum((meter.usage for meter in self._meters.values()), Usage())

    @property
    def correction(self) -> float:
        """The seconds to add to the attempt's wall time, so that it pays only its share of a batch."""
        return sum(meter.correction for meter in self._meters.values())
