"""The PACS graph's state, and the context that its nodes share.

State is plain JSON with formulas as text, so that any checkpointer can hold it. The model is in the
context, which is never saved, and so neither is its API key.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NotRequired

from langgraph.channels import EphemeralValue
from pydantic import GetPydanticSchema
from pydantic_core import core_schema
from typing_extensions import TypedDict

from whyso.deadline import Deadline
from whyso.models.sampling import Reply, Sampler, Usage, load_sampler
from whyso.pacs.settings import PROMPT_NAMES, PacsSettings
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Prompt


class Sentence(TypedDict):
    english: str
    logic: str


class LeftOut(TypedDict):
    english: str
    reason: str


class Translation(TypedDict):
    query: Sentence | None
    statements: list[Sentence]
    left_out: list[LeftOut]
    quoted: bool
    """The query and each sentence are one atom each, and no model wrote their logic."""


class Thought(Sentence):
    # Text, because counts outgrow the 64 bits that a checkpoint allows.
    score: str
    log2_score: float | None
    exact: bool


class Path(TypedDict):
    thoughts: list[Thought]
    weight: int
    """How many voters took this path."""


class FinishedPath(Path):
    conclusion: bool
    ended_by: Literal["solver", "model"]


class Draft(TypedDict):
    """What one voter drew. It holds a thought, a final answer, or the cause for which it is dropped."""

    parent: int
    english: str
    logic: str
    answer: bool | None
    dropped: str | None


class Tokens(TypedDict):
    prompt: int
    generated: int


class Question(TypedDict):
    # Each lasts one step, or the thread's next question would inherit what it omits, even from a run that failed.
    query: Annotated[str, EphemeralValue]
    premises: NotRequired[Annotated[list[str], EphemeralValue]]
    context: NotRequired[Annotated[str | None, EphemeralValue]]
    forbidden: NotRequired[Annotated[list[str], EphemeralValue]]


class Outcome(TypedDict):
    answer: dict[str, Any]


class State(Question, Outcome):
    asked: Question
    translation: Translation | None
    settled: Literal["true", "false", "inconsistent"] | None
    """What the solver found before any sampling."""
    start_score: Thought | None
    step: int
    beam: list[Path]
    drafts: list[Draft]
    finished: list[FinishedPath]
    dropped: dict[str, int]
    sampled: int
    stopped: str | None
    model: str | None
    tokens: Tokens
    prompts: dict[str, dict[str, str]]
    scoring_seconds: float
    started_at: float


Update = dict[str, Any]


def tokens_after(before: Tokens, replies: Iterable[Reply]) -> Tokens:
    usage = sum((reply.usage for reply in replies), Usage(before["prompt"], before["generated"]))
    return Tokens(prompt=usage.prompt_tokens, generated=usage.generated_tokens)


# Lets LangGraph describe the context as JSON Schema, though these fields hold live objects.
Live = GetPydanticSchema(lambda _type, _handler: core_schema.any_schema())


@dataclass(kw_only=True)
class PacsContext:
    model: Annotated[Any, Live] = None
    """A model name, a LangChain chat model or a `Sampler`. None is the embedded default."""
    settings: PacsSettings = field(default_factory=PacsSettings)
    deadline: Annotated[Deadline, Live] = field(default_factory=Deadline)

    def __post_init__(self) -> None:
        # A LangGraph server passes the context as JSON.
        if isinstance(self.settings, Mapping):
            self.settings = PacsSettings(**self.settings)

    @cached_property
    def sampler(self) -> Sampler:
        return load_sampler(self.model)

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        chosen = self.settings.prompts
        names = dict.fromkeys([*PROMPT_NAMES, *chosen])
        return {name: load_prompt(name, chosen.get(name), self.settings.prompt_folder) for name in names}

    def seed_for(self, *purpose: object) -> int:
        """Depends only on the run's seed and the place in the search, so a resumed run draws the same."""
        return zlib.crc32(repr((self.settings.seed, *purpose)).encode()) >> 1

    def affordable(self, state: State, tokens_each: int, wanted: int) -> int:
        """How many of the wanted replies fit in the token budget, even if each runs to its limit."""
        if self.settings.token_budget is None:
            return wanted
        return max(0, min(wanted, (self.settings.token_budget - state["tokens"]["generated"]) // tokens_each))
