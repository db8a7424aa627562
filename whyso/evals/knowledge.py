"""The KB of an evaluation, loaded and indexed once for all its cases."""

import hashlib
from collections.abc import Sequence
from copy import copy
from datetime import date
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.evals.cases import Case
from whyso.evals.retrieval import Retriever
from whyso.evals.variants import Variant
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import survey
from whyso.models.sampling import Sampler
from whyso.prover.answer import Answer
from whyso.prover.entailment import Judgement
from whyso.reasoner import Reasoner


class _NoBridges:
    """Turns the second stage off, so that PACS is measured alone."""

    name = "none"

    def judge(self, pairs: Sequence[tuple[str, str]], deadline: Deadline) -> list[Judgement]:
        return [Judgement(0, 0) for _ in pairs]

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        return []


class Knowledge:
    def __init__(self, paths: Sequence[str | Path], today: date | None, entailment: str | None) -> None:
        self.paths, self._today, self._entailment = paths, today or date.today(), entailment
        self._reasoners: dict[Variant, Reasoner] = {}
        self._retriever: Retriever | None = None

    @cached_property
    def _kb(self) -> KnowledgeBase:
        return KnowledgeBase.load(*self.paths)

    @cached_property
    def _contents(self) -> list[tuple[str, str]]:
        """A table's file name is part of what it says."""
        files = map(Path, survey(map(str, self.paths)))
        return [(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]

    def _uses_reasoner(self, variant: Variant) -> bool:
        return variant.sampler is None or (variant.is_pacs and bool(self.paths))

    def fingerprint(self, variant: Variant) -> Any:
        """What the variant reads beyond its case."""
        if variant.family == "retrieval-cot":
            if not self.paths:
                raise WhysoError("retrieval-cot retrieves from a KB. Name one with --kb, or use cot.")
            return self._contents
        if self._uses_reasoner(variant):
            return self._contents, str(self._today), self._entailment if variant.bridges else None
        return None

    def prepare(self, variant: Variant) -> None:
        """Load whatever the variant needs, so that no case is charged for it."""
        if variant.is_pacs:
            import_module("whyso.graphs.pacs")
        if variant.family == "retrieval-cot":
            self._retriever = self._retriever or Retriever(self._kb)
        elif self._uses_reasoner(variant):
            reasoner = self._reasoners[variant] = Reasoner(
                self._kb,
                mode="abduce" if variant.is_pacs else "bridge" if variant.bridges else "strict",
                model=variant.model,
                entailment=self._entailment if variant.bridges else _NoBridges(),
                today=self._today,
                typed=variant.family != "llm-th-untyped",
                pacs=variant.pacs,
            )
            reasoner.entailment.judge([("It rains.", "It is wet.")], Deadline())

    def ask(self, case: Case, variant: Variant, sampler: Sampler | None, deadline: Deadline) -> Answer:
        reasoner = copy(self._reasoners[variant])
        reasoner.model = sampler or reasoner.model
        return reasoner.ask(case.query, given=case.premises, context=case.context, timeout=deadline.remaining())

    def retrieve(self, case: Case) -> list[str]:
        assert self._retriever, "prepare() comes first"
        return self._retriever.search(case.query)
