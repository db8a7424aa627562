"""The import graph's state, which is plain JSON, and its context, which is never saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NotRequired

from langgraph.channels import EphemeralValue
from typing_extensions import TypedDict

from whyso.deadline import Deadline
from whyso.drafting.saved_replies import SavedReplies
from whyso.errors import WhysoError
from whyso.graphs.context import Live
from whyso.kb.base import KnowledgeBase
from whyso.models.sampling import Sampler, load_sampler
from whyso.pacs.state import Tokens
from whyso.prompts.loader import load_prompt
from whyso.prompts.prompt import Prompt

PROMPT_NAMES = ("document", "document_classical", "document_repair")
MOST_REPAIRS = 10


class Entry(TypedDict):
    """A sentence, or another piece of the document, and what has become of it."""

    text: str
    line: int
    clause: str
    """The document's own number for it, such as `2.1(a)`. Like `gaps`, this key is saved in checkpoints."""
    section: str
    is_heading: bool
    is_claim: bool
    passage: int | None
    """The number of the passage with which the model reads it. None if the model never does."""
    tries: int
    written: list[str]
    """The model's last lines for it."""
    statements: list[str]
    exceptions: list[str]
    """Each is `P unless C`, to be added to the earlier rules that conclude P."""
    fault: str
    """Why its translation is refused."""
    doubts: list[str]
    """What is odd about a translation that is kept. It is sent back once."""
    findings: list[str]
    """What the last check of the whole draft found odd about it. It too is sent back once."""
    gaps: list[str]
    """Notes on conditions that nothing supplies. These are not sent back: the model would just drop the condition."""
    left_out: str
    """Why there is nothing to translate."""


def new_entry(text: str, line: int, number: str = "", *, is_heading: bool = False, left_out: str = "") -> Entry:
    """Make an entry that the model has not read yet."""
    return Entry(
        text=text,
        line=line,
        clause=number,
        section="",
        is_heading=is_heading,
        is_claim=False,
        passage=None,
        tries=0,
        written=[],
        statements=[],
        exceptions=[],
        fault="",
        doubts=[],
        findings=[],
        gaps=[],
        left_out=left_out,
    )


class DraftingInput(TypedDict):
    """The graph's input."""

    # Each lasts one step, or the thread's next document would inherit what it omits.
    text: Annotated[str, EphemeralValue]
    """The document itself. No input names a file."""
    name: NotRequired[Annotated[str, EphemeralValue]]
    terms: NotRequired[Annotated[list[str], EphemeralValue]]
    """Predicates that the draft should use, such as `reimbursable` or `reports to/2`."""
    claim: NotRequired[Annotated[str | None, EphemeralValue]]
    """A sentence to translate in the document's terms, without asserting it."""


class Output(TypedDict):
    """The graph's output."""

    draft: dict[str, Any]


class DraftingState(DraftingInput, Output):
    """The graph's working state."""

    title: str
    wanted_terms: list[str]
    entries: list[Entry]
    unchecked: list[str]
    """Why the last check of the draft may have missed something."""
    progress: dict[str, int]
    tokens: Tokens
    replies: dict[str, int]
    """How many were `new`, and how many `saved` by an earlier run."""
    model: str | None


@dataclass(frozen=True, kw_only=True)
class DocumentSettings:
    """How a document is translated. A number that is out of range raises `WhysoError`."""

    repairs: int = 2
    """How often a sentence is sent back with what the checks found."""
    part_size: int = 16
    """The passages that the model reads at once. The first part has two, so that the rest can use their terms."""
    sentence_tokens: int = 96
    """The most tokens in a reply, for each sentence. Reasoning models need more."""
    classical: bool = False
    """Read `unless` as `if not`, and let no sentence override another."""
    prompts: Mapping[str, str] = field(default_factory=dict)
    prompt_folder: str | Path | None = None

    def __post_init__(self) -> None:
        for name, least, most in (("repairs", 0, MOST_REPAIRS), ("part_size", 1, 64), ("sentence_tokens", 1, 100_000)):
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
    """Keeps each reply as it arrives. A checkpointer keeps only whole parts."""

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

    def is_waiting(self, entry: Entry) -> bool:
        """Tell whether the model has yet to read the sentence, or to repair it."""
        if entry["passage"] is None or entry["tries"] > self.settings.repairs:
            return False
        is_doubted = entry["tries"] == 1 and bool(entry["doubts"] or entry["findings"])
        return entry["tries"] == 0 or bool(entry["fault"]) or is_doubted

    @cached_property
    def sampler(self) -> Sampler:
        return load_sampler(self.model)

    @cached_property
    def prompts(self) -> Mapping[str, Prompt]:
        chosen = self.settings.prompts
        names = dict.fromkeys([*PROMPT_NAMES, *chosen])
        return {name: load_prompt(name, chosen.get(name), self.settings.prompt_folder) for name in names}
