"""What an evaluation loads once for all its cases: the KB, the models, and a reasoner for each variant."""

import hashlib
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.evals.cases import Case
from whyso.evals.metering import Meters
from whyso.evals.methods.handbook import Handbook
from whyso.evals.methods.retrieval import Retriever
from whyso.evals.methods.variants import Variant
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import survey
from whyso.kb.sql.database import Database, as_source
from whyso.logic.times import Clock
from whyso.models.entailment import load_entailment
from whyso.models.entailment.chat import ChatEntailment
from whyso.models.sampling import Sampler, load_sampler
from whyso.prover.entailment import Entailment, Judgement
from whyso.reasoner import Reasoner


class _NoBridges:
    """An entailment model that believes nothing. It turns bridging off, so that PACS is measured alone."""

    name = "none"

    def judge(self, pairs: Sequence[tuple[str, str]], deadline: Deadline) -> list[Judgement]:
        return [Judgement(0, 0) for _ in pairs]

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        return []


class Resources:
    """The KB, models and indexes that the variants share. Call `prepare` for each variant before running it."""

    def __init__(
        self, paths: Sequence[str | Path], clock: Clock, entailment: str | None, document: str | Path | None
    ) -> None:
        self.databases = [each for each in map(as_source, paths) if isinstance(each, Database)]
        self.paths, self._clock = paths, clock
        # The date, then the time and zone if they are set, as prompts show it and results' keys hold it.
        self.as_of = " ".join(
            str(each) for each in (clock.today, clock.now and f"at {clock.now.isoformat()}", clock.timezone) if each
        )
        self._entailment, self._document = entailment, document
        self._reasoners: dict[Variant, Reasoner] = {}
        self._chatters: dict[Variant, Sampler] = {}
        self._judges: dict[Variant, Sampler] = {}
        self._retriever: Retriever | None = None

    @cached_property
    def _kb(self) -> KnowledgeBase:
        return KnowledgeBase.load(*self.paths)

    @cached_property
    def _contents(self) -> list[tuple[str, str]]:
        """The name and hash of each KB file. The name counts because a table's predicates depend on it."""
        files = map(Path, survey(str(each) for each in map(as_source, self.paths) if not isinstance(each, Database)))
        return [(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]

    @cached_property
    def handbook(self) -> Handbook:
        """The policy document and tables, for `policy-in-prompt`. Raises `WhysoError` if no document was named."""
        if self._document is None:
            raise WhysoError("policy-in-prompt puts a document in the prompt. Name it with --document.")
        return Handbook(Path(self._document), self.paths)

    def _uses_reasoner(self, variant: Variant) -> bool:
        """Whether the variant's method runs the prover."""
        return (
            variant.sampler is None
            or variant.is_agent
            or variant.family == "guard"
            or (variant.is_pacs and bool(self.paths))
        )

    def fingerprint(self, variant: Variant) -> Any:
        """Return what the variant reads beyond its case, such as the KB's hashes, for its results' keys."""
        if (variant.is_agent or variant.family in ("retrieval-cot", "guard")) and not self.paths:
            raise WhysoError(f"{variant.family} reads a KB. Name one with --kb, or use cot.")
        if self.databases:
            if variant.family != "strict":
                raise WhysoError(
                    f"{variant.family} keeps results by the KB's content, which {self.databases[0]} may change. "
                    "Use --method strict, which runs every case again, or export the tables as CSV."
                )
            return self._contents, self.as_of, list(map(str, self.databases))
        if variant.family == "retrieval-cot":
            return self._contents
        if variant.family == "policy-in-prompt":
            return self.handbook.document, self.handbook.table_texts, self.as_of
        if self._uses_reasoner(variant):
            return self._contents, self.as_of, self._entailment if variant.bridges or variant.is_agent else None
        return None

    def prepare(self, variant: Variant) -> None:
        """Load whatever the variant needs, so that no case is charged for it."""
        if variant.is_pacs:
            import_module("whyso.graphs.pacs")
        if variant.is_agent:
            import_module("whyso.evals.methods.agent")
        if variant.family != "strict":
            self._chatters[variant] = variant.sampler or load_sampler(variant.model)
        if variant.family == "retrieval-cot":
            self._retriever = self._retriever or Retriever(self._kb)
        elif self._uses_reasoner(variant):
            # A result's key covers only the prompts that its method lists, so any other stays the built-in one.
            folder = None if variant.is_agent or variant.is_pacs else variant.prompt_folder
            prompts: dict[str, Any] = {"prompts": variant.prompts, "prompt_folder": folder}
            judge: Entailment = _NoBridges()
            if variant.bridges or variant.is_agent:
                judge = load_entailment(self._entailment, variant.model, **prompts)
            if isinstance(judge, ChatEntailment):
                self._judges[variant] = judge.sampler
            elif variant.bridges:
                judge.judge([("It rains.", "It is wet.")], Deadline())
            self._reasoners[variant] = Reasoner(
                self._kb,
                mode="abduce" if variant.is_pacs else "bridge" if variant.bridges else "strict",
                entailment=judge,
                today=self._clock.today,
                now=self._clock.now,
                timezone=self._clock.timezone,
                typed=variant.family != "llm-th-untyped",
                pacs=variant.pacs,
                **prompts,
            )

    def samplers(self, variant: Variant) -> list[Sampler]:
        """Return the chat models that the prepared variant may draw from."""
        return [own[variant] for own in (self._chatters, self._judges) if variant in own]

    def reasoner(self, variant: Variant, meters: Meters, deadline: Deadline) -> Reasoner:
        """Return a copy of the variant's reasoner for one attempt, with its chat models replaced by meters."""
        reasoner = copy(self._reasoners[variant])
        reasoner.timeout = deadline.remaining()
        if variant in self._chatters:
            reasoner.model = meters.of(self._chatters[variant])
        if variant in self._judges:
            reasoner.entailment = ChatEntailment(
                meters.of(self._judges[variant]), prompts=reasoner.prompts, prompt_folder=reasoner.prompt_folder
            )
        return reasoner

    def retrieve(self, case: Case) -> list[str]:
        """Return the KB's sentences that best match the case's query."""
        assert self._retriever, "prepare() comes first"
        return self._retriever.search(case.query)
