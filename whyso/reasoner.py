"""The Python API. The command line, the tools and the evaluations are thin shells over it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, get_args

from whyso.answers.answer import Answer
from whyso.bridging.entailment import Entailment
from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import PathLike
from whyso.pipeline.first_stages import AskOptions, FirstStages, Mode, Outcome, english_in
from whyso.prover.strict import StrictProver

if TYPE_CHECKING:
    from pathlib import Path

    from whyso.answers.audit import Audit
    from whyso.english.reading import Reading
    from whyso.english.translator import Translator
    from whyso.kb.document import Document
    from whyso.kb.repairs import Repairs
    from whyso.models.sampling import Model
    from whyso.pacs.settings import PacsSettings
    from whyso.prompts.prompt import Prompt

__all__ = ["AskOptions", "KbSource", "Mode", "Reasoner"]

KbSource: TypeAlias = KnowledgeBase | PathLike | Sequence[PathLike] | None

DEFAULT_SECONDS: dict[Mode, float] = {"strict": 60.0, "bridge": 60.0, "abduce": 900.0}
# Two cores take about 30 s over one translation, and more when they are busy or it needs a second try.
SECONDS_FOR_ENGLISH = 300.0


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
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
    ) -> None:
        """`model` is the chat model. `entailment` names the model that bridges, if it is to be another.

        `prompts` and `prompt_folder` choose the prompts of every stage. For the vote, those in `pacs` come first.
        """
        self.mode, self.model, self.timeout = mode, model, timeout
        self.today, self.typed, self.pacs = today, typed, pacs
        self.prompts, self.prompt_folder = prompts or {}, prompt_folder
        self._entailment_choice = entailment
        self._settings({})
        if not isinstance(kb, KnowledgeBase):
            kb = KnowledgeBase.load(*([kb] if isinstance(kb, str | os.PathLike) else kb or ()))
        self._reloading = threading.Lock()
        self._prover = StrictProver(kb)

    def _current_prover(self) -> StrictProver:
        with self._reloading:
            if (kb := self._prover.kb.current()) is not self._prover.kb:
                self._prover = StrictProver(kb)
            return self._prover

    @property
    def kb(self) -> KnowledgeBase:
        return self._current_prover().kb

    def with_documents(self, *documents: Document) -> Reasoner:
        """The same settings and models over a KB that also holds these, such as one user's rows."""
        other, kb = copy(self), self.kb.with_documents(*documents)
        other._reloading = threading.Lock()
        other._prover = StrictProver(kb)
        return other

    @property
    def repairs(self) -> Repairs:
        from whyso.kb.repairs import Repairs

        return Repairs(*self._prover.kb.paths)

    @cached_property
    def entailment(self) -> Entailment:
        from whyso.models.entailment import load_entailment

        return load_entailment(
            self._entailment_choice, self.model, prompts=self.prompts, prompt_folder=self.prompt_folder
        )

    def _settings(self, options: AskOptions, english: str | None = None) -> tuple[Mode, Deadline]:
        if unknown := options.keys() - AskOptions.__annotations__.keys():
            raise TypeError(f"ask() has no option {', '.join(sorted(unknown))}")
        if not isinstance(self.today, date | None):
            raise WhysoError(f"today cannot be {self.today!r}. Give a date, such as datetime.date(2027, 1, 31)")
        mode = options.get("mode", self.mode)
        if mode not in get_args(Mode):
            raise WhysoError(f"there is no mode {mode!r}. Choose one of: {', '.join(get_args(Mode))}")
        default = max(DEFAULT_SECONDS[mode], SECONDS_FOR_ENGLISH if english else 0)
        seconds = next(each for each in (options.get("timeout"), self.timeout, default) if each is not None)
        if not (isinstance(seconds, int | float) and seconds >= 0):
            raise WhysoError(f"the timeout cannot be {seconds!r}. Give a number of seconds, such as 30")
        if options.get("proofs", 1) < 1 or options.get("offset", 0) < 0 or (options.get("limit") or 0) < 0:
            raise WhysoError("`proofs` must be at least 1, and `offset` and `limit` at least 0")
        if not isinstance(options.get("context"), str | None):
            raise WhysoError("the context must be text")
        return mode, Deadline(seconds)

    def _vote_settings(self) -> PacsSettings:
        from whyso.pacs.settings import PacsSettings

        own = self.pacs or PacsSettings()
        folder = own.prompt_folder or self.prompt_folder
        return replace(own, prompts={**self.prompts, **own.prompts}, prompt_folder=folder)

    def ask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """In logic or English. Each stage runs only if the one before has no answer. Bad input raises `WhysoError`."""
        started = perf_counter()
        mode, deadline = self._settings(options, english := english_in(query, options))
        answer, abduction = self._first_stages(query, english, mode, deadline, options)
        if abduction:
            answer = abduction.run(self.model, self._vote_settings(), deadline, options.get("resumable", False))
        return _finished(answer, started)

    async def aask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """As `ask`, off the event loop. Cancelling it stops the work."""
        import asyncio

        started = perf_counter()
        mode, deadline = self._settings(options, english := english_in(query, options))
        try:
            answer, abduction = await asyncio.to_thread(self._first_stages, query, english, mode, deadline, options)
            if abduction:
                answer = await abduction.arun(
                    self.model, self._vote_settings(), deadline, options.get("resumable", False)
                )
        finally:
            deadline.cancel()
        return _finished(answer, started)

    def translate(self, query: str, **options: Unpack[AskOptions]) -> Reading | None:
        """How `ask` would read the query and its premises. None for logic, and for what only the vote would read."""
        mode, deadline = self._settings(options, english := english_in(query, options))
        return self._reading(query, english, mode, deadline, options)

    async def atranslate(self, query: str, **options: Unpack[AskOptions]) -> Reading | None:
        """As `translate`, off the event loop."""
        import asyncio

        mode, deadline = self._settings(options, english := english_in(query, options))
        try:
            return await asyncio.to_thread(self._reading, query, english, mode, deadline, options)
        finally:
            deadline.cancel()

    def _stages(self, mode: Mode, deadline: Deadline, options: AskOptions) -> FirstStages:
        with deadline.paused():
            prover = self._current_prover()
        today = self.today.date() if isinstance(self.today, datetime) else self.today or date.today()
        return FirstStages(prover, today, mode, deadline, options, lambda: self.entailment, self.typed)

    def _first_stages(
        self, query: str, english: str | None, mode: Mode, deadline: Deadline, options: AskOptions
    ) -> Outcome:
        stages = self._stages(mode, deadline, options)
        if english is None:
            return stages.as_written(query)
        return stages.in_english(query, stages.translate(query, partial(self._translator, english, stages)))

    def _reading(
        self, query: str, english: str | None, mode: Mode, deadline: Deadline, options: AskOptions
    ) -> Reading | None:
        if english is None:
            return None
        stages = self._stages(mode, deadline, options)
        return stages.translate(query, partial(self._translator, english, stages))

    def _translator(self, english: str, stages: FirstStages) -> Translator:
        if stages.mode == "strict" and self.model is None:
            raise WhysoError(
                f"{english[:60]!r} is not logic, and strict mode runs no model that you did not name. Write it as "
                'logic, such as "is located in"(Tabriz, Iran); or, to have the English read, name a model (--model) '
                "or use bridge mode"
            )
        with stages.deadline.paused():
            from whyso.english.translator import Translator
            from whyso.models.sampling import load_sampler

            prompt = prompts_for(self, ["question"])["question"]
            sampler = load_sampler(self.model)
        return Translator(stages.prover, sampler, stages.entailment, prompt, stages.today, stages.deadline)

    def audit(self, saved: Any) -> list[str]:
        """Return why a saved answer does not stand, or an empty list if it does. See `audit_report`."""
        return self.audit_report(saved).problems

    def audit_report(self, saved: Any) -> Audit:
        """Re-check a saved answer against the current KB, with no model.

        Args:
            saved: The result of `Answer.to_json`.

        Returns:
            Its problems, the premises and date that it rests on, and the fields that were not checked.

        Raises:
            WhysoError: `saved` is not an answer, or comes from a newer Whyso.
        """
        from whyso.answers.audit import audit

        return audit(saved, self._current_prover(), self._settings({})[1])


def as_reasoner(kb: KbSource | Reasoner, settings: Mapping[str, Any], **defaults: Any) -> Reasoner:
    """For whatever takes a KB with `Reasoner`'s settings, or a reasoner that has its own."""
    if not isinstance(kb, Reasoner):
        return Reasoner(kb, **{**defaults, **settings})
    if settings:
        raise WhysoError(f"set {', '.join(settings)} on the Reasoner itself, or pass the KB instead of one")
    return kb


def prompts_for(
    reasoner: Reasoner,
    names: Iterable[str],
    versions: Mapping[str, str] | None = None,
    folder: str | Path | None = None,
) -> dict[str, Prompt]:
    """As the reasoner chooses them, wherever `versions` and `folder` do not."""
    from whyso.prompts.loader import load_prompt

    chosen = {**reasoner.prompts, **(versions or {})}
    return {name: load_prompt(name, chosen.get(name), folder or reasoner.prompt_folder) for name in names}


def _finished(answer: Answer, started: float) -> Answer:
    if answer.reading:
        from whyso.english.answers import assume_translation

        assume_translation(answer)
    answer.seconds = round(perf_counter() - started, 6)
    return answer
