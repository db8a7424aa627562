"""Samples from a LangChain chat model with concurrent requests."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus
from threading import Event
from typing import Any, TypeVar

# openai uses httpx if it is in `sys.modules`, and fails a request while another thread is still importing it.
import httpx  # noqa: F401
from langchain.chat_models import init_chat_model
from langchain_core.exceptions import ModelConnectionError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_openai.chat_models.base import BaseChatOpenAI
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, WhysoError
from whyso.models.hosted import dialects
from whyso.models.hosted.failures import call_failure, require_sendable, secrets_of, setup_failure
from whyso.models.sampling import Reply, Request, Sample, Usage
from whyso.models.secrecy import mask_in_logs, masked

T = TypeVar("T")

POLL_SECONDS = 0.05
LONGEST_PAUSE = 60.0
_backoff = wait_random_exponential(min=0.5, max=LONGEST_PAUSE)


@dataclass(frozen=True)
class _Job:
    """What the requests of one `sample()` share. `over` is set when its caller stops waiting."""

    deadline: Deadline
    config: RunnableConfig
    over: Event

    def check(self) -> None:
        """Raise `OutOfTime` if the deadline has passed or the caller has stopped waiting."""
        self.deadline.check()
        if self.over.is_set():
            raise OutOfTime


class HostedSampler:
    """A thread-safe `Sampler` over any LangChain chat model.

    Args:
        model: A `provider:model` name, or a LangChain chat model.
        concurrency: The most requests that are open at once, over all callers.
        timeout: Seconds for each request.
        attempts: Tries for each request, counting the first.
        use_n: Ask for all the samples of a prompt in one request. Single requests make up any that are missing.

    Raises:
        ModelError: The name is malformed, or the provider lacks its package or key.
        WhysoError: A number is not above 0.
    """

    def __init__(
        self,
        model: str | BaseChatModel,
        *,
        concurrency: int = 8,
        timeout: float = 120.0,
        attempts: int = 5,
        use_n: bool = False,
    ) -> None:
        if concurrency < 1 or attempts < 1 or not timeout > 0:
            raise WhysoError("A sampler's concurrency, attempts and timeout must all be above 0.")
        if isinstance(model, str):
            self.name, self.chat_model = model, _named_model(model, timeout)
        elif isinstance(model, BaseChatModel):
            label = getattr(model, "model_name", None) or getattr(model, "model", None)
            self.name, self.chat_model = label if isinstance(label, str) else type(model).__name__, model
        else:
            raise ModelError(f"A model is a name, a chat model or a Sampler, not {type(model).__name__}.")
        require_sendable(self.name, self.chat_model)
        # A placeholder such as "not-needed" may well occur in a reply. A real key is long, or has a digit.
        self._keys = [each for each in secrets_of(self.chat_model) if len(each) >= 20 or any(map(str.isdigit, each))]
        mask_in_logs(self._keys)
        self._timeout, self._attempts, self.use_n = timeout, attempts, use_n
        self._is_unreachable = False
        self._refused: set[str] = set()
        self._pool = ThreadPoolExecutor(concurrency, thread_name_prefix="whyso-request")

    def sample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        return self._sample(requests, _Job(deadline, ensure_config(), Event()))

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        job = _Job(deadline, ensure_config(), Event())
        try:
            return await asyncio.to_thread(self._sample, requests, job)
        finally:
            job.over.set()

    def run_with_retries(self, work: Callable[[], T], deadline: Deadline) -> T:
        """Run the caller's own request to `chat_model` under this sampler's limits, retries and error messages."""
        job = _Job(deadline, ensure_config(), Event())
        try:
            return self._gather([partial(self._retried, work, job)], job)[0]
        finally:
            job.over.set()

    def without_keys(self, reply: str) -> str:
        """Mask the model's keys in a reply, in case the server echoed one. Replies go into answers and caches."""
        return masked(reply, self._keys)

    def _sample(self, requests: Sequence[Request], job: _Job) -> list[Reply]:
        """Fetch every sample of every request concurrently, and group them into one reply for each request."""
        try:
            replies = [Reply(())] * len(requests)
            if self.use_n:
                replies = self._gather([partial(self._fetch, each, 0, each.n, job) for each in requests], job)
            missing = [
                (position, index)
                for position, request in enumerate(requests)
                for index in range(len(replies[position].samples), request.n)
            ]
            fetches = [partial(self._fetch, requests[position], index, 1, job) for position, index in missing]
            singles = self._gather(fetches, job)
        finally:
            job.over.set()
        for (position, _), single in zip(missing, singles, strict=True):
            before = replies[position]
            replies[position] = Reply(before.samples + single.samples, before.usage + single.usage)
        return replies

    def _gather(self, tasks: Sequence[Callable[[], T]], job: _Job) -> list[T]:
        """Run the tasks on the pool and return their results in order.

        The first error or the deadline ends the wait.
        """
        futures = [self._pool.submit(task) for task in tasks]
        pending = set(futures)
        while pending:
            done, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
            job.check()
            for future in done:
                future.result()
        return [future.result() for future in futures]

    def _retried(self, work: Callable[[], T], job: _Job) -> T:
        """Run `work`, retrying transient failures with a backoff. A final failure becomes a `ModelError`."""

        def attempt() -> T:
            job.check()
            return work()

        retrying = Retrying(
            retry=retry_if_exception(_is_retryable),
            # A server that was just unreachable gets one try, or each line of a batch would wait out the retries.
            stop=stop_after_attempt(1 if self._is_unreachable else self._attempts),
            wait=_pause,
            sleep=job.over.wait,  # type: ignore[arg-type]
            reraise=True,
        )
        try:
            result = retrying(attempt)
        except (OutOfTime, WhysoError):
            raise
        except Exception as error:
            self._is_unreachable = isinstance(error, ModelConnectionError)
            # The original is dropped, since a traceback would print whatever the server quoted.
            raise call_failure(self.name, self.chat_model, error) from None
        self._is_unreachable = False
        return result

    def _fetch(self, request: Request, index: int, n: int, job: _Job) -> Reply:
        """Get up to `n` samples in one request, starting at sample `index`, with their token counts."""
        generations = self._retried(partial(self._generate, request, index, n, job), job)
        read = (dialects.read_sample(generation, request) for generation in generations[:n])
        samples = tuple(replace(sample, text=self.without_keys(sample.text)) for sample in read)
        # Every generation carries the usage of the whole request.
        message = generations[0].message if generations else None
        counts = message.usage_metadata if isinstance(message, AIMessage) else None
        usage = Usage(counts["input_tokens"], counts["output_tokens"]) if counts else Usage()
        return Reply(samples or (Sample(""),), usage)

    def _generate(self, request: Request, index: int, n: int, job: _Job) -> list[ChatGeneration]:
        """Send one request. If the server rejects an optional parameter, remember that and resend without it."""
        options: dict[str, Any] = {}
        if isinstance(self.chat_model, BaseChatOpenAI):
            # ChatOpenAI waits for ever unless told otherwise.
            own = self.chat_model.request_timeout
            options["timeout"] = min(own if isinstance(own, float) else self._timeout, job.deadline.remaining())
        refused = frozenset(self._refused)
        try:
            result = dialects.configure(self.chat_model, request, index, n, refused).generate(
                [dialects.chat_messages(request)],
                callbacks=job.config.get("callbacks"),
                metadata=job.config.get("metadata"),
                # Keeps these tokens out of a host agent's message stream.
                tags=["nostream"],
                stream=False,
                **options,
            )
        except Exception as error:
            if not (parameter := dialects.refused_parameter(error, refused)):
                raise
            self._refused.add(parameter)
            job.check()
            return self._generate(request, index, n, job)
        return [each for each in result.generations[0] if isinstance(each, ChatGeneration)]


def _named_model(name: str, timeout: float) -> BaseChatModel:
    """Build the LangChain chat model for a `provider:model` name."""
    # Left to itself, LangChain guesses a provider from the name, and so a service nobody chose.
    provider, _, model = name.partition(":")
    if not (provider and model):
        raise ModelError(
            f'"{name}" is not a model name. Write PROVIDER:MODEL, as in openai:gpt-4.1-mini, or local:REPO_OR_FOLDER.'
        )
    try:
        return init_chat_model(model, model_provider=provider, timeout=timeout, max_retries=0)
    except Exception as error:
        raise setup_failure(name, error) from None


def _is_retryable(error: BaseException) -> bool:
    # LangChain does not count a server's own timeout as one.
    return getattr(error, "is_retryable", False) or getattr(error, "status_code", None) == HTTPStatus.REQUEST_TIMEOUT


def _pause(state: RetryCallState) -> float:
    """Return the seconds to wait before a retry: what the server asks for, or else more with each attempt."""
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = getattr(response, "headers", {}).get("retry-after", "")
    return min(float(asked), LONGEST_PAUSE) if asked.isdecimal() else _backoff(state)
