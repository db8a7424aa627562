"""The import graph's state, which is plain JSON, and its context, which is never saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from langgraph.channels import EphemeralValue
from typing_extensions import TypedDict

from whyso.deadline import Deadline
from whyso.drafting.saved_replies import SavedReplies
from whyso.errors import WhysoError
from whyso.graphs.context import Live
from whyso.kb.base import KnowledgeBase
from whyso.models.sampling import Sampler, load_sampler
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Prompt

PROMPT_NAMES = ("document_vocabulary", "document", "document_classical", "document_repair")
_RANGES = {"repairs": (0, 10), "sentence_tokens": (1, 100_000), "part_tokens": (0, 10_000_000)}

Severity: TypeAlias = Literal["loss", "conflict", "problem", "note"]


class Entry(TypedDict):
    """A sentence, heading or other piece of the document. Statements cite it by its `number`, which counts from 1."""

    number: int
    text: str
    line: int
    clause: str
    """The document's own number for it, such as `2.1(a)`."""
    layout: str
    """What stands before it in Markdown, such as `## ` or `  - `, so that the model sees the document's structure."""
    left_out: str
    """Why the model never reads it."""


class Drafted(TypedDict):
    """A statement of the draft. The model and faults cite it by its position, so a deleted one only loses its logic."""

    logic: str
    sentences: list[int]
    status: Literal["new", "approved", "edited", "rejected", "outdated", "comment"]
    """Any but `new` is a person's work on an earlier draft, which the model cannot change."""
    kept: NotRequired[str]
    """That person's lines."""
    place: NotRequired[int]
    """The entry at which they stand."""
    before: NotRequired[str]
    """The logic that a repair replaced, if it had loaded. The reviewer is told, since it may have been right."""


class Skipped(TypedDict):
    """A sentence that the model did not translate, or only in part."""

    sentence: int
    reason: str
    states_a_rule: bool


class Fault(TypedDict):
    """What a check found. A `note` is only for the reviewer, and a `loss` keeps a sentence out of the draft."""

    severity: Severity
    message: str
    statements: list[int]
    sentences: list[int]


class Version(TypedDict):
    """The draft after one reply, and its faults."""

    statements: list[Drafted]
    skipped: list[Skipped]
    faults: list[Fault]
    repaired: list[int]
    """The sentences whose statements a repair changed."""


class DraftingInput(TypedDict):
    """The graph's input. `draft_kb` describes its keys. None of them names a file."""

    # Each lasts one step, or the thread's next document would inherit what it omits.
    text: Annotated[str, EphemeralValue]
    name: NotRequired[Annotated[str, EphemeralValue]]
    terms: NotRequired[Annotated[list[str], EphemeralValue]]
    tools: NotRequired[Annotated[list[dict[str, Any]], EphemeralValue]]
    context_fields: NotRequired[Annotated[list[str], EphemeralValue]]
    earlier: NotRequired[Annotated[str, EphemeralValue]]
    claim: NotRequired[Annotated[str | None, EphemeralValue]]


class Output(TypedDict):
    """The graph's output."""

    draft: dict[str, Any]


class DraftingState(DraftingInput, Output):
    """The graph's working state."""

    given: dict[str, Any]
    """The input, with its defaults."""
    entries: list[Entry]
    parts: list[list[int]]
    parts_surveyed: int
    parts_written: int
    vocabulary: list[dict[str, str]]
    latest: Version
    best: Version | None
    declined: dict[str, str]
    """The model's reason for leaving a fault as it is, by `fault_key`."""
    repairs_left: int
    progress: dict[str, int]
    tokens: dict[str, int]
    replies: dict[str, int]
    """How many were `new`, and how many `saved` by an earlier run."""


@dataclass(frozen=True, kw_only=True)
class DocumentSettings:
    """How a document is translated. A number that is out of range raises `WhysoError`."""

    repairs: int = 3
    """How often the draft is sent back with its faults."""
    sentence_tokens: int = 96
    """The room in a reply for each sentence."""
    part_tokens: int = 0
    """The longest reply to ask for. A document that needs more is drafted in parts. 0 goes by the model's limits."""
    classical: bool = False
    """Read a logic problem: plain first-order logic, with no exceptions and no step for the vocabulary."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    prompt_folder: str | Path | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if type(value := getattr(self, name)) is not int or not least <= value <= most:
                raise WhysoError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


@dataclass(kw_only=True)
class DocumentContext:
    """The model, KB and settings of one run of the graph. A field of the wrong kind raises `WhysoError`."""

    model: Annotated[Any, Live] = None
    """A model name, a LangChain chat model or a `Sampler`. None is the embedded default."""
    kb: Annotated[KnowledgeBase, Live] = field(default_factory=KnowledgeBase)
    settings: DocumentSettings = field(default_factory=DocumentSettings)
    deadline: Annotated[Deadline, Live] = field(default_factory=Deadline)
    saved_replies: Annotated[SavedReplies | None, Live] = None
    """Keeps each reply as it arrives. A checkpointer keeps only whole steps."""
    today: date | None = None
    """The date for which the draft is checked and reviewed. By default the system's."""
    review_model: Annotated[Any, Live] = None
    """If the graph has a review, the model that answers its cases from the document alone."""

    def __post_init__(self) -> None:
        # A LangGraph server passes its client's context as JSON, and that client must not name the server's files.
        if not isinstance(self.kb, KnowledgeBase):
            raise WhysoError("The context's kb must be a loaded KB: KnowledgeBase.load(PATH).")
        if not isinstance(self.saved_replies, SavedReplies | None):
            raise WhysoError("Replies can be saved only in Python: saved_replies=SavedReplies().")
        if isinstance(self.settings, Mapping):
            if self.settings.get("prompt_folder") is not None:
                raise WhysoError("A prompt folder can be named only in Python: DocumentSettings(prompt_folder=...).")
            self.settings = DocumentSettings(**self.settings)

    @cached_property
    def sampler(self) -> Sampler:
        return load_sampler(self.model)

    @cached_property
    def prompts(self) -> Mapping[str, Prompt]:
        chosen = self.settings.prompts
        names = dict.fromkeys([*PROMPT_NAMES, *chosen])
        return {name: load_prompt(name, chosen.get(name), self.settings.prompt_folder) for name in names}
