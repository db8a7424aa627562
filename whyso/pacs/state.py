"""The state of a PACS search, and the context that its steps share.

The state is plain JSON with formulas as text, so that any checkpointer can hold it. The model is in the context, which
is never saved.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, NotRequired, TypeVar

from typing_extensions import TypedDict

from whyso.deadline import Deadline
from whyso.models.sampling import Reply, Request, Sampler, Usage, load_sampler
from whyso.pacs.settings import PROMPT_NAMES, PacsSettings
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Prompt


class TranslatedSentence(TypedDict):
    english: str
    logic: str


class DroppedSentence(TypedDict):
    english: str
    reason: str


class Translation(TypedDict):
    """The question's English as logic, with the sentences that could not be used."""

    query: TranslatedSentence | None
    statements: list[TranslatedSentence]
    left_out: list[DroppedSentence]
    quoted: bool
    """The query and each sentence are one atom each, and no model wrote their logic."""


class Thought(TranslatedSentence):
    """A commonsense statement from the model, with the score (equation 11) of its path up to and including it."""

    # Text, because counts outgrow the 64 bits that a checkpoint allows.
    score: str
    log2_score: float | None
    exact: bool


class Path(TypedDict):
    """A chain of thoughts that does not decide the query yet."""

    thoughts: list[Thought]
    weight: int
    """How many voters took this path."""
    misses: NotRequired[int]
    """How many steps in a row have left it as it was."""


class FinishedPath(Path):
    """A chain of thoughts that reached a conclusion, either by entailing it or because the model asserted it."""

    conclusion: bool
    ended_by: Literal["solver", "model"]


class DrawnReply(TypedDict):
    """What one voter drew, before scoring: a thought, a final answer, or a cause to drop it.

    `parent` indexes the beam.
    """

    parent: int
    english: str
    logic: str
    answer: bool | None
    dropped: str | None
    is_link: NotRequired[bool]
    """It was picked from the solver's links, and counts only if the check confirms it."""


class Tokens(TypedDict):
    prompt: int
    generated: int


class VoteQuestion(TypedDict):
    query: str
    premises: list[str]
    context: str | None
    forbidden: list[str]


class PacsState(TypedDict):
    asked: VoteQuestion
    translation: Translation | None
    settled: Literal["true", "false", "inconsistent"] | None
    """What the solver found before any sampling."""
    start_score: Thought | None
    step: int
    beam: list[Path]
    drafts: list[DrawnReply]
    judged: dict[str, bool]
    """Whether the check confirmed each link that was proposed, by its logic."""
    finished: list[FinishedPath]
    dropped: dict[str, int]
    sampled: int
    stopped: str | None
    model: str | None
    tokens: Tokens
    prompts: dict[str, dict[str, str]]
    scoring_seconds: float
    started_at: float


# The fields of the state that a step changes.
Update = dict[str, Any]
AnyPath = TypeVar("AnyPath", bound=Path)


def merge_paths(paths: Sequence[AnyPath]) -> list[AnyPath]:
    """Merge paths that have the same thoughts, in any order, and the same ending. Their weights add up."""
    merged: dict[object, AnyPath] = {}
    for path in paths:
        thoughts = frozenset(thought["logic"] for thought in path["thoughts"])
        key = (thoughts, path.get("conclusion"), path.get("ended_by"))
        if key in merged:
            merged[key]["weight"] += path["weight"]
        else:
            merged[key] = path.copy()
    return list(merged.values())


def tokens_after(before: Tokens, replies: Iterable[Reply]) -> Tokens:
    """Return the token counts with those of the replies added."""
    usage = sum((reply.usage for reply in replies), Usage(before["prompt"], before["generated"]))
    return Tokens(prompt=usage.prompt_tokens, generated=usage.generated_tokens)


@dataclass(kw_only=True)
class SearchContext:
    """What the steps need beside the state: the model, its prompts, the settings and the deadline."""

    model: Any = None
    """A model name, a LangChain chat model or a `Sampler`. None is the embedded default."""
    settings: PacsSettings = field(default_factory=PacsSettings)
    deadline: Deadline = field(default_factory=Deadline)

    @cached_property
    def sampler(self) -> Sampler:
        return load_sampler(self.model)

    @cached_property
    def prompts(self) -> dict[str, Prompt]:
        chosen = self.settings.prompts
        names = dict.fromkeys([*PROMPT_NAMES, *chosen])
        return {name: load_prompt(name, chosen.get(name), self.settings.prompt_folder) for name in names}

    def seed_for(self, *purpose: object) -> int:
        """Derive a seed from the run's seed and a place in the search, so that a resumed run draws the same."""
        return zlib.crc32(repr((self.settings.seed, *purpose)).encode()) >> 1

    def affordable(self, state: PacsState, tokens_each: int, wanted: int) -> int:
        """Return how many of the wanted replies fit in the token budget, even if each runs to its limit."""
        if self.settings.token_budget is None:
            return wanted
        return max(0, min(wanted, (self.settings.token_budget - state["tokens"]["generated"]) // tokens_each))


class ModelStep(NamedTuple):
    """A step that needs the model: its requests, the names of their prompts, and the function that reads their replies.

    The caller sends the requests, so the same step serves sync and async code.
    """

    prompts: list[str]
    requests: list[Request]
    read: Callable[[list[Reply]], Update]

    def finish(self, replies: list[Reply], state: PacsState, context: SearchContext) -> Update:
        """Read the replies, and record the model, prompt and tokens that they used."""
        return {
            **self.read(replies),
            "model": context.sampler.name,
            "tokens": tokens_after(state["tokens"], replies),
            "prompts": state["prompts"] | {name: context.prompts[name].record() for name in self.prompts},
        }
