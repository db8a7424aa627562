"""Samples from a LangChain chat model with concurrent requests."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from typing import TypeVar

# openai uses httpx if it is in `sys.modules`, and fails a request while another thread is still importing it.
import httpx  # noqa: F401
from langchain.chat_models import init_chat_model
from langchain_core.exceptions import ModelConnectionError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration
from langchain_core.runnables import RunnableConfig, ensure_config
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, UnfinishedReplyError, WhysoError
from whyso.models.hosted import dialects
from whyso.models.hosted.failures import (
    call_failure,
    kind_of,
    require_sendable,
    secrets_of,
    setup_failure,
    wait_asked_for,
)
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Reply, Request, Sample, Usage
from whyso.models.secrecy import mask_in_logs, masked, masked_line
from whyso.prompts.prompt import Chat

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
        self.chat_model = dialects.with_timeout(self.chat_model, timeout)
        require_sendable(self.name, self.chat_model)
        # A placeholder such as "not-needed" may well occur in a reply. A real key is long, or has a digit.
        self._keys = [each for each in secrets_of(self.chat_model) if len(each) >= 20 or any(map(str.isdigit, each))]
        mask_in_logs(self._keys)
        self._timeout, self._attempts, self.use_n = timeout, attempts, use_n
        self._is_unreachable = False
        self._refused: set[str] = set()
        self._reasons = bool((self.chat_model.profile or {}).get("reasoning_output"))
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

    def require_not_refused(self, message: BaseMessage) -> None:
        """Raise `UnfinishedReplyError`, with the provider's words, if the message is a refusal or was filtered."""
        if (refusal := dialects.refusal_in(message)) is not None:
            words = masked_line(refusal, self._keys).rstrip(".")
            raise UnfinishedReplyError(
                f"{self.name} refused to answer: {words}. Reword the text, or use another model."
            )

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
            retry=retry_if_exception(lambda error: kind_of(error).is_retryable),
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
            self._is_unreachable = issubclass(kind_of(error), ModelConnectionError)
            # The original is dropped, since a traceback would print whatever the server quoted.
            raise call_failure(self.name, self.chat_model, error) from None
        self._is_unreachable = False
        return result

    def _fetch(self, request: Request, index: int, n: int, job: _Job) -> Reply:
        """Get up to `n` samples in one request, starting at sample `index`, with their token counts.

        A model that turns out to reason is asked again with room for that, which all later requests then get.
        """
        reasons = self._reasons
        messages = self._retried(partial(self._generate, request, index, n, job, reasons), job)[:n]
        for message in messages:
            self.require_not_refused(message)
        # Every message carries the usage of the whole request.
        counts = messages[0].usage_metadata if messages and isinstance(messages[0], AIMessage) else None
        usage = Usage(counts["input_tokens"], counts["output_tokens"]) if counts else Usage()
        read = [dialects.read_sample(message, request) for message in messages]
        if any(map(dialects.ran_out_while_reasoning, messages)):
            if not reasons:
                self._reasons = True
                again = self._fetch(request, index, n, job)
                return replace(again, usage=usage + again.usage)
            # A vote drops such a sample and goes on. A greedy request has no other to fall back on.
            if request.temperature == 0 and not without_reasoning(read[0].text).strip():
                raise UnfinishedReplyError(
                    f"{self.name} reached its length limit while reasoning, and gave no answer. "
                    "Pass a chat model with a larger max_tokens, or a lower reasoning effort."
                )
        samples = tuple(replace(sample, text=self.without_keys(sample.text)) for sample in read)
        return Reply(samples or (Sample(""),), usage)

    def _generate(self, request: Request, index: int, n: int, job: _Job, reasons: bool) -> list[BaseMessage]:
        """Send one request. If the server rejects an optional parameter, resend without it.

        The parameter stays out of later requests only if leaving it out helped.
        """
        refused = set(self._refused)
        prompt = request.messages.prompt if isinstance(request.messages, Chat) else None
        traced = {"whyso_prompt": {"name": prompt.name, **prompt.record()}} if prompt else {}
        while True:
            is_enforced = dialects.enforces_schema(self.chat_model, request, refused)
            try:
                result = dialects.configure(self.chat_model, request, index, n, refused, reasons=reasons).generate(
                    [dialects.chat_messages(request, is_schema_enforced=is_enforced)],
                    callbacks=job.config.get("callbacks"),
                    run_name=f"{prompt.name}/{prompt.version}" if prompt else None,
                    metadata={**job.config.get("metadata", {}), **traced},
                    # Keeps these tokens out of a host agent's message stream.
                    tags=["nostream"],
                    **dialects.call_options(self.chat_model, self._timeout, job.deadline.remaining()),
                    **dialects.schema_options(self.chat_model, request, refused),
                )
            except Exception as error:
                sent = refused if is_enforced else refused | {dialects.SCHEMA}
                if not (parameter := dialects.refused_parameter(error, sent)):
                    raise
                refused.add(parameter)
                job.check()
            else:
                self._refused |= refused
                return [each.message for each in result.generations[0] if isinstance(each, ChatGeneration)]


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


def _pause(state: RetryCallState) -> float:
    """Return the seconds to wait before a retry: what the server asks for, or else more with each attempt."""
    error = state.outcome.exception() if state.outcome else None
    asked = wait_asked_for(error) if error else None
    return _backoff(state) if asked is None else min(asked, LONGEST_PAUSE)
