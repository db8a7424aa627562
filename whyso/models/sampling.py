"""What Whyso asks of a chat model: several samples for each prompt of a beam, in one call."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, runtime_checkable

from whyso.deadline import Deadline
from whyso.errors import UnfinishedReplyError, WhysoError
from whyso.logic.tokens import SURROGATE

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Role: TypeAlias = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Request:
    """One prompt, to be answered `n` times."""

    messages: tuple[tuple[Role, str], ...]
    prefill: str = ""
    """The assistant's turn starts with this text. Samples hold only what follows it."""
    n: int = 1
    max_tokens: int = 128
    temperature: float = 1.0
    """0 always takes the likeliest token."""
    seed: int | None = None
    """Each of the `n` samples draws from its own stream, derived from this seed and its index."""
    stop: tuple[str, ...] = ()
    """A sample ends before the first of these strings."""
    pattern: str | None = None
    """A regular expression for the whole sample. Only the embedded model can enforce it."""
    schema: Mapping[str, Any] | None = None
    """A JSON Schema for the whole sample. A provider that has structured output enforces it, and so does the embedded
    model, unless a `pattern` holds it more tightly."""

    def __post_init__(self) -> None:
        if not self.messages:
            raise WhysoError("A request needs at least one message.")
        if self.n < 1 or self.max_tokens < 1:
            raise WhysoError(f"n and max_tokens must be at least 1, not {self.n} and {self.max_tokens}.")
        if not 0 <= self.temperature < math.inf:
            raise WhysoError(f"The temperature must be 0 or more, not {self.temperature}.")
        if "" in self.stop:
            raise WhysoError("A stop string cannot be empty.")
        if any(map(SURROGATE.search, [self.prefill, *(text for _, text in self.messages)])):
            raise WhysoError("The text for the model is not valid Unicode. Supply it as UTF-8.")

    def before_stop(self, text: str) -> str:
        """Return the text up to its earliest stop string."""
        return text[: min((text.find(stop) for stop in self.stop if stop in text), default=len(text))]


def literally(text: str) -> str:
    """Escape text for a `Request.pattern`, so that it matches only itself."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


@dataclass(frozen=True)
class Sample:
    """One text that the model wrote."""

    text: str
    cut_off: bool = False
    """A length limit or the server ended the text, so its last line may be unfinished."""

    @property
    def whole_words(self) -> str:
        """The text without a last word or number that a cut-off may have split."""
        return re.sub(r"\w+\Z", "", self.text) if self.cut_off else self.text


@dataclass(frozen=True)
class Usage:
    """Tokens spent. A prompt counts once each time it is sent, however many samples come back."""

    prompt_tokens: int = 0
    generated_tokens: int = 0

    @property
    def total(self) -> int:
        return self.prompt_tokens + self.generated_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.prompt_tokens + other.prompt_tokens, self.generated_tokens + other.generated_tokens)


@dataclass(frozen=True)
class Reply:
    """Exactly `n` samples for one request. A sample may be empty."""

    samples: tuple[Sample, ...]
    usage: Usage = Usage()


@runtime_checkable
class Sampler(Protocol):
    """A chat model as Whyso uses it. Any object with these three members can be passed as a `model`."""

    @property
    def name(self) -> str: ...

    def sample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        """Return one reply for each request, in order. Raises `OutOfTime` or `ModelError`."""

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]: ...


def whole_answers(sampler: Sampler, requests: Sequence[Request], deadline: Deadline) -> list[str]:
    """Return the text of one sample for each request, for replies that hold a single answer.

    Raises `UnfinishedReplyError` if one was cut off, since `no` may be the start of `no doubt`.
    """
    samples = [reply.samples[0] for reply in sampler.sample(requests, deadline)] if requests else []
    if cut_off := [sample.text for sample in samples if sample.cut_off]:
        raise UnfinishedReplyError(
            f"{sampler.name} was asked for a short answer, and was cut off after {cut_off[0][:60]!r}. "
            "Use another model."
        )
    return [sample.text for sample in samples]


Model: TypeAlias = "str | BaseChatModel | Sampler | None"

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM3-3B"

# To add a provider that LangChain lacks, map the prefix of its model names to a function that takes the rest of the
# name and returns a `Sampler`. Each is imported on first use, because their libraries take seconds to load.
PROVIDERS = {"local": "whyso.models.embedded.sampler:shared_sampler"}
_ANY_LANGCHAIN_MODEL = "whyso.models.hosted.sampler:HostedSampler"


def load_sampler(model: Model = None) -> Sampler:
    """Return the `Sampler` for a model.

    This is cheap: an embedded model loads at its first sample, outside that sample's deadline.

    Args:
        model: `local:REPO_OR_FOLDER`, a LangChain `provider:model` name, a LangChain chat model, or a `Sampler`, which
            is returned as it is. None is the embedded default.

    Raises:
        ModelError: The name is malformed, or the provider lacks its package or key.
    """
    if model is None:
        model = DEFAULT_MODEL
    if isinstance(model, Sampler):
        return model
    provider, colon, name = model.partition(":") if isinstance(model, str) else ("", "", "")
    is_own = bool(colon) and provider in PROVIDERS
    make_sampler: Callable[[Model], Sampler] = resolve_name(PROVIDERS[provider] if is_own else _ANY_LANGCHAIN_MODEL)
    return make_sampler(name if is_own else model)
