"""The Python API. The command line, the tools and the evaluations are thin shells over it."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack, get_args

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import PathLike, bulk_allocation
from whyso.prover.answer import Answer
from whyso.prover.entailment import Entailment
from whyso.prover.inquiry import Inquiry, Options
from whyso.prover.question import Question, read_question
from whyso.prover.strict import StrictProver

if TYPE_CHECKING:
    from whyso.graphs.settings import PacsSettings
    from whyso.graphs.third_stage import Abduction
    from whyso.kb.document import Document
    from whyso.kb.repairs import Repairs
    from whyso.models.sampling import Model

Mode: TypeAlias = Literal["strict", "bridge", "abduce"]
KbSource: TypeAlias = KnowledgeBase | PathLike | Sequence[PathLike] | None

DEFAULT_SECONDS: dict[Mode, float] = {"strict": 60.0, "bridge": 60.0, "abduce": 900.0}


class AskOptions(TypedDict, total=False):
    given: Sequence[str]
    """Premises that the caller vouches for, for this question only."""
    assumed: Sequence[str]
    """Premises from a model. A verdict that needs one is never verified."""
    rejected: Sequence[str]
    """Rules that no model may assume for this question."""
    context: str | None
    """English background, which `abduce` mode reads."""
    mode: Mode
    timeout: float | None
    proofs: int
    """How many proofs to return at most, best first."""
    explain: bool
    """Whether to work out what is missing and which rules are blocked."""
    offset: int
    limit: int | None
    """Together with `offset`, which bindings of an open query to return."""
    resumable: bool
    """From a node of a LangGraph graph, run the vote as its subgraph, with its checkpointer."""


class Reasoner:
    """Answers questions about one KB. Safe to share between threads, and it follows edits to the KB's files."""

    def __init__(
        self,
        kb: KbSource = None,
        *,
        mode: Mode = "bridge",
        model: Model = None,
        entailment: Entailment | Model = None,
        timeout: float | None = None,
        today: date | None = None,
        typed: bool = True,
        pacs: PacsSettings | None = None,
    ) -> None:
        """`model` is the chat model. `entailment` names the model that bridges, if it is to be another."""
        self.mode, self.model, self.timeout, self.today, self.typed, self.pacs = (
            mode,
            model,
            timeout,
            today,
            typed,
            pacs,
        )
        self._entailment_choice = entailment
        self._settings({})
        if not isinstance(kb, KnowledgeBase):
            kb = KnowledgeBase.load(*([kb] if isinstance(kb, str | os.PathLike) else kb or ()))
        self._reloading = threading.Lock()
        with bulk_allocation():
            self._prover = StrictProver(kb)

    def _current_prover(self) -> StrictProver:
        with self._reloading:
            if (kb := self._prover.kb.current()) is not self._prover.kb:
                with bulk_allocation():
                    self._prover = StrictProver(kb)
            return self._prover

    @property
    def kb(self) -> KnowledgeBase:
        return self._current_prover().kb

    def with_documents(self, *documents: Document) -> Reasoner:
        """The same settings and models over a KB that also holds these, such as one user's rows."""
        other, kb = copy(self), self.kb.with_documents(*documents)
        other._reloading = threading.Lock()
        with bulk_allocation():
            other._prover = StrictProver(kb)
        return other

    @property
    def repairs(self) -> Repairs:
        from whyso.kb.repairs import Repairs

        return Repairs(*self._prover.kb.paths)

    @cached_property
    def entailment(self) -> Entailment:
        from whyso.models.entailment import load_entailment

        return load_entailment(self._entailment_choice, self.model)

    def _settings(self, options: AskOptions) -> tuple[Mode, Deadline]:
        if unknown := options.keys() - AskOptions.__annotations__.keys():
            raise TypeError(f"ask() has no option {', '.join(sorted(unknown))}")
        if not isinstance(self.today, date | None):
            raise WhysoError(f"today cannot be {self.today!r}. Give a date, such as datetime.date(2027, 1, 31)")
        mode = options.get("mode", self.mode)
        if mode not in get_args(Mode):
            raise WhysoError(f"there is no mode {mode!r}. Choose one of: {', '.join(get_args(Mode))}")
        seconds = next(
            each for each in (options.get("timeout"), self.timeout, DEFAULT_SECONDS[mode]) if each is not None
        )
        if not (isinstance(seconds, int | float) and seconds >= 0):
            raise WhysoError(f"the timeout cannot be {seconds!r}. Give a number of seconds, such as 30")
        if options.get("proofs", 1) < 1 or options.get("offset", 0) < 0 or (options.get("limit") or 0) < 0:
            raise WhysoError("`proofs` must be at least 1, and `offset` and `limit` at least 0")
        return mode, Deadline(seconds)

    def ask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """Each stage runs only if the one before has no answer. Bad input raises `WhysoError`."""
        started = perf_counter()
        mode, deadline = self._settings(options)
        answer, abduction = self._first_stages(query, mode, deadline, options)
        if abduction:
            answer = abduction.run(self.model, self.pacs, deadline, options.get("resumable", False))
        answer.seconds = round(perf_counter() - started, 6)
        return answer

    async def aask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """As `ask`, off the event loop. Cancelling it stops the work."""
        import asyncio

        started = perf_counter()
        mode, deadline = self._settings(options)
        try:
            answer, abduction = await asyncio.to_thread(self._first_stages, query, mode, deadline, options)
            if abduction:
                answer = await abduction.arun(self.model, self.pacs, deadline, options.get("resumable", False))
        finally:
            deadline.cancel()
        answer.seconds = round(perf_counter() - started, 6)
        return answer

    def _first_stages(
        self, query: str, mode: Mode, deadline: Deadline, options: AskOptions
    ) -> tuple[Answer, Abduction | None]:
        with deadline.paused():
            prover = self._current_prover()
        context = options.get("context")
        if context is not None and not isinstance(context, str):
            raise WhysoError("the context must be text")

        today = self.today.date() if isinstance(self.today, datetime) else self.today or date.today()

        def read(logic: str) -> Question:
            given, assumed = options.get("given", ()), options.get("assumed", ())
            return read_question(prover.kb, logic, given, assumed, today, options.get("rejected", ()))

        if mode == "abduce":
            from whyso.graphs.third_stage import Abduction
            from whyso.logic.detect import looks_like_logic

            if isinstance(query, str) and not looks_like_logic(query):
                abduction = Abduction.in_english(prover, query, read("true"), context)
                return abduction.answer, abduction
        question = read(query)
        inquiry = Options(
            entailment=None if mode == "strict" else lambda: self.entailment,
            typed=self.typed,
            **{key: value for key, value in options.items() if key in ("proofs", "explain", "offset", "limit")},  # type: ignore[arg-type]
        )
        try:
            answer = Inquiry(prover, question, inquiry, deadline).run()
        except ModelError as error:
            if mode != "abduce":
                raise
            # The vote does not depend on the bridges, and reports for itself a model that is out of reach.
            answer = Inquiry(prover, question, replace(inquiry, entailment=None), deadline).run()
            answer.notes.append(f"No bridge was tried: {error}")
        if mode == "abduce" and answer.verdict == "unknown":
            return answer, Abduction.after(prover, question, answer, context)
        if context:
            answer.notes.append("The English context was not read: only the last stage of abduce mode reads it.")
        return answer, None

    def audit(self, saved: Any) -> list[str]:
        """Why a saved answer (the result of `Answer.to_json`) does not stand. Empty if it does."""
        from whyso.prover.audit import audit

        try:
            return audit(saved, self._current_prover(), self._settings({})[1])
        except OutOfTime:
            return ["the time ran out before the proof was checked. Allow more with --timeout"]
