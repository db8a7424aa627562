"""What goes down the pipeline: a query with its options, the KB, and the models that may be used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from whyso.deadline import Budget, Deadline
from whyso.errors import ParseError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.sql.snapshot import Snapshot
from whyso.logic.detect import looks_like_logic
from whyso.logic.formulas import Atom, TableName, walk
from whyso.logic.parser import parse_query
from whyso.logic.times import Clock
from whyso.prover.question import Question, read_question
from whyso.prover.strict import StrictProver
from whyso.storage import Json

if TYPE_CHECKING:
    from pathlib import Path

    from whyso.english.reading import Reading
    from whyso.models.sampling import Model
    from whyso.pacs.settings import PacsSettings
    from whyso.prover.entailment import Entailment

Mode: TypeAlias = Literal["strict", "bridge", "abduce"]


class AskOptions(TypedDict, total=False):
    """The keyword arguments of `Reasoner.ask`."""

    given: Sequence[str]
    """Premises that the caller vouches for, for this question only. One in English becomes an assumption."""
    facts: Sequence[str]
    """Trusted premises in logic from the caller's own records. One that no rule reads casts no doubt on an absence."""
    assumed: Sequence[str]
    """Premises from a model. A verdict that needs one is never verified."""
    rejected: Sequence[str]
    """Rules that no model may assume for this question."""
    context: str | None
    """English background, which `abduce` mode reads."""
    reading: Reading | Json | None
    """What `translate` gave for this query and these premises, so that they are not translated again."""
    mode: Mode
    """The last stage to try, in place of the reasoner's."""
    timeout: float | None
    """Seconds for this question, in place of the reasoner's."""
    proofs: int
    """How many proofs to return at most, best first."""
    explain: bool
    """Whether to work out what is missing and which rules are blocked."""
    offset: int
    limit: int | None
    """Together with `offset`, which bindings of an open query to return."""
    resumable: bool
    """From a node of a LangGraph graph, run the vote as its subgraph, with its checkpointer."""


def premises_in(options: AskOptions, *kinds: Literal["given", "facts", "assumed"]) -> list[str]:
    """The premises of these kinds. A caller may pass one text in place of a list."""
    groups = (options.get(kind) or () for kind in kinds)
    return [text for group in groups for text in ([group] if isinstance(group, str) else group)]


def is_english(text: object) -> bool:
    return isinstance(text, str) and not looks_like_logic(text)


def marked_as_logic(query: str, kb: KnowledgeBase) -> str:
    """Put brackets round a query of words alone that tests one of the KB's tables, as `Bob in banned` does,
    or that is one of its propositions.

    Without the KB it cannot be told from English, and the stages and saved answers all go by the text alone.
    """
    try:
        formula = parse_query(query)
    except ParseError:
        return query
    tables = [node for node in walk(formula) if isinstance(node, TableName)]
    is_known = tables and all(each.name in kb.records for each in tables)
    if is_known or (isinstance(formula, Atom) and formula.signature() in kb.signatures):
        return f"({query.strip().removesuffix('.')})"
    return query


def english_in(query: str, options: AskOptions) -> str | None:
    """The first of the query and its premises that is English, if any is."""
    if not isinstance(query, str):
        raise WhysoError('the query must be text, such as "bird(Tweety)"')
    return next(filter(is_english, (query, *premises_in(options, "given", "assumed"))), None)


@dataclass
class EntailmentSlot:
    """Holds the entailment model from its first use on, so that all of a reasoner's questions share one."""

    choice: Entailment | Model
    loaded: Entailment | None = None


@dataclass(frozen=True)
class Models:
    """The models and prompts that the stages may use. None is loaded until a stage needs it."""

    chat: Model
    slot: EntailmentSlot
    pacs: PacsSettings | None
    prompts: Mapping[str, str]
    prompt_folder: str | Path | None

    def entailment(self) -> Entailment:
        if self.slot.loaded is None:
            from whyso.models.entailment import load_entailment

            self.slot.loaded = load_entailment(
                self.slot.choice, self.chat, prompts=self.prompts, prompt_folder=self.prompt_folder
            )
        return self.slot.loaded


@dataclass(frozen=True)
class AskRequest:
    """One call of `Reasoner.ask`, with every default filled in."""

    query: str
    options: AskOptions
    english: str | None
    """The first of the query and its premises that is English, if any is."""
    mode: Mode
    prover: StrictProver
    models: Models
    clock: Clock
    typed: bool
    budget: Budget
    started: float
    snapshot: Snapshot
    """The question's view of the databases. Whoever runs the request enters it, and so closes it."""

    @property
    def deadline(self) -> Deadline:
        return self.budget.deadline

    @property
    def page(self) -> slice:
        """Which bindings of an open query to return."""
        offset, limit = self.options.get("offset", 0), self.options.get("limit")
        return slice(offset, None if limit is None else offset + limit)

    def in_logic(self, kind: Literal["given", "assumed"]) -> list[str]:
        texts = premises_in(self.options, kind) if self.options.get(kind) else []
        return texts if self.english is None else [each for each in texts if not is_english(each)]

    def parse(self, claim: str, supposed: Sequence[str] = (), kb: KnowledgeBase | None = None) -> Question:
        """Read a claim in logic, with those of the request's premises that are in logic. `supposed` are assumptions."""
        given, assumed = self.in_logic("given"), [*self.in_logic("assumed"), *supposed]
        rejected, facts = self.options.get("rejected", ()), self.options.get("facts", ())
        return read_question(kb or self.prover.kb, claim, given, assumed, self.clock, rejected, facts)
