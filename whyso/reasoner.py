"""The Python API. The command line, the tools and the evaluations are thin shells over it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import date, datetime
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, get_args

from whyso.answers.answer import Answer
from whyso.deadline import Budget, Deadline, OutOfTime
from whyso.errors import DatabaseError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.files import PathLike
from whyso.kb.sql.snapshot import Snapshot
from whyso.logic.times import Clock
from whyso.pipeline.request import (
    AskOptions,
    AskRequest,
    EntailmentSlot,
    Mode,
    Models,
    english_in,
    is_english,
    marked_as_logic,
)
from whyso.pipeline.stages import STAGES, arun, run
from whyso.prover.entailment import Entailment
from whyso.prover.strict import StrictProver

if TYPE_CHECKING:
    from pathlib import Path

    from whyso.answers.audit import Audit
    from whyso.english.reading import Reading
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
        today: date | str | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
        typed: bool = True,
        pacs: PacsSettings | None = None,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
    ) -> None:
        """Load a KB. No model is loaded until a question needs it.

        Args:
            kb: A file, a folder or a database, a list of them, or a `KnowledgeBase`.
            mode: The last stage that a question may reach: `strict`, `bridge` or `abduce`.
            model: The chat model, which reads English and votes. By default, the embedded one.
            entailment: The model that bridges, if it is to be another.
            timeout: Seconds for each question. By default 60, or 300 for English, or 900 in abduce mode.
            today: The date that `today` stands for. By default, the day of each question.
            now: The time that `now()` stands for, which also sets `today`. By default, that of each question.
                Either may be ISO text.
            timezone: The zone of times that have no offset, such as `Europe/London`.
            typed: Whether a bridge holds only for the types of the things that it was judged for.
            pacs: The settings of the vote. Its own prompts come before those named here.
            prompts: A version or file for each prompt, by name, where it is not to be the default.
            prompt_folder: A folder of your own prompt files.

        Raises:
            WhysoError: The KB cannot be read, or a setting is invalid.
        """
        self.mode, self.model, self.timeout = mode, model, timeout
        self.today, self.now, self.timezone, self.typed, self.pacs = today, now, timezone, typed, pacs
        self.clock()
        self.prompts, self.prompt_folder = prompts or {}, prompt_folder
        self._entailment = EntailmentSlot(entailment)
        self._settings({})
        if not isinstance(kb, KnowledgeBase):
            kb = KnowledgeBase.load(*([kb] if isinstance(kb, str | os.PathLike) else kb or ()))
        self._reloading = threading.Lock()
        self._prover = StrictProver(kb)
        # In the result of `for_context`: the reasoner that keeps the KB current, and the run's context.
        self._shared: Reasoner | None = None
        self._context: Any = None

    def _current_prover(self) -> StrictProver:
        if self._shared is not None:
            return self._shared._current_prover()
        schemas = self._prover.kb.current_schemas()
        with self._reloading:
            if (kb := self._prover.kb.current(schemas)) is not self._prover.kb:
                self._prover = StrictProver(kb)
            return self._prover

    def for_context(self, context: Any) -> Reasoner:
        """Return a reasoner for the user whom a run's context names, who sees only their own rows of a database."""
        other = copy(self)
        other._shared, other._context = self._shared or self, context
        return other

    def snapshot(self, deadline: Deadline | None = None) -> Snapshot:
        """One view of the databases, for a `with` block that reads `kb` directly. Each question takes its own."""
        return Snapshot(deadline, self._context)

    @property
    def prover(self) -> StrictProver:
        """The prover for the KB as its files now are."""
        return self._current_prover()

    @property
    def kb(self) -> KnowledgeBase:
        """The KB, read again if its files have changed. Raises `WhysoError` if an edit has broken one."""
        return self._current_prover().kb

    def with_documents(self, *documents: Document) -> Reasoner:
        """Return a reasoner with the same settings and models, whose KB also holds these, such as one user's rows."""
        other, kb = copy(self), self.kb.with_documents(*documents)
        other._reloading, other._shared = threading.Lock(), None
        other._prover = StrictProver(kb)
        return other

    @property
    def repairs(self) -> Repairs:
        """The rules that a person has accepted or rejected, which are kept beside the KB's files or in its database."""
        from whyso.kb.repairs import Repairs

        return Repairs(*self._prover.kb.sources)

    @property
    def _models(self) -> Models:
        return Models(self.model, self._entailment, self.pacs, self.prompts, self.prompt_folder)

    @property
    def entailment(self) -> Entailment:
        """The model that bridges. The first use loads it, and may raise `ModelError`."""
        return self._models.entailment()

    @entailment.setter
    def entailment(self, model: Entailment) -> None:
        self._entailment = EntailmentSlot(model, model)

    def clock(self) -> Clock:
        """The date, time and zone of a question that is asked at this moment."""
        return Clock.read(self.today, self.now, self.timezone)

    def _settings(self, options: AskOptions, english: str | None = None) -> tuple[Mode, Deadline]:
        if unknown := options.keys() - AskOptions.__annotations__.keys():
            raise TypeError(f"ask() has no option {', '.join(sorted(unknown))}")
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

    def prepare(self, query: str, **options: Unpack[AskOptions]) -> AskRequest:
        """Check the arguments of `ask`, start its clock, and return the request that the stages take."""
        started = perf_counter()
        query = marked_as_logic(query, self.kb) if is_english(query) else query
        mode, deadline = self._settings(options, english := english_in(query, options))
        snapshot = self.snapshot(deadline)
        with snapshot.opening():
            prover = self.prover_in_time(deadline)
        settings = self._models, self.clock(), self.typed, Budget(deadline), started
        return AskRequest(query, options, english, mode, prover, *settings, snapshot)

    def prover_in_time(self, deadline: Deadline) -> StrictProver:
        """The current prover. Reaching a database counts against the deadline, and loading a file does not."""
        try:
            (self._shared or self)._prover.kb.current_schemas()
        except OutOfTime:
            raise DatabaseError("the time ran out before the database answered. Check it, or allow more time") from None
        with deadline.paused():
            return self._current_prover()

    def ask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """Answer a question. Each stage of the mode runs only if the one before left it open.

        Args:
            query: A claim in logic or English. In logic, `?x` asks for values.
            **options: Premises (`given`, `facts`, `assumed`), `mode`, `timeout` and the rest of `AskOptions`.

        Returns:
            The verdict, with its proof and assumptions or with what is missing. Running out of time is the verdict
            `timeout`, and no error.

        Raises:
            WhysoError: The query, a premise or an option is invalid, or an edit has broken the KB.
            ModelError: A model that the question needs is not installed or cannot be reached.
            TypeError: There is no such option.
        """
        request = self.prepare(query, **options)
        return run(request, STAGES[request.mode])[0]

    async def aask(self, query: str, **options: Unpack[AskOptions]) -> Answer:
        """As `ask`, off the event loop. Cancelling it stops the work."""
        from asyncio import to_thread

        request = await to_thread(self.prepare, query, **options)
        return (await arun(request, STAGES[request.mode]))[0]

    def translate(self, query: str, **options: Unpack[AskOptions]) -> Reading | None:
        """Read English as `ask` would, without answering. It takes the same arguments and raises the same errors.

        Returns:
            The reading, which `ask(query, reading=...)` reuses. None for logic, and for what only the vote would read.
        """
        return _reading_for(self.prepare(query, **options))

    async def atranslate(self, query: str, **options: Unpack[AskOptions]) -> Reading | None:
        """As `translate`, off the event loop. Cancelling it stops the work."""
        from asyncio import to_thread

        request = await to_thread(self.prepare, query, **options)
        try:
            return await to_thread(_reading_for, request)
        finally:
            request.deadline.cancel()

    def audit(self, saved: Any) -> list[str]:
        """Return why a saved answer does not stand, or an empty list if it does.

        It takes the same argument as `audit_report`, and raises the same errors.
        """
        return self.audit_report(saved).problems

    def audit_report(self, saved: Any) -> Audit:
        """Re-check a saved answer against the current KB, with no model.

        Args:
            saved: The result of `Answer.to_json` or `Decision.to_json`.

        Returns:
            Its problems, the premises and date that it rests on, and the fields that were not checked.

        Raises:
            WhysoError: `saved` is not an answer, or comes from a newer Whyso.
        """
        from whyso.actions.audit import audit_decision
        from whyso.answers.audit import audit

        is_decision = isinstance(saved, dict) and saved.get("kind") == "decision"
        replay, context = audit_decision if is_decision else audit, self._context
        if context is None and is_decision and isinstance(inputs := saved.get("inputs"), dict):
            # A database's rows may belong to the user who made the call.
            context = inputs.get("context")
        with Snapshot(deadline := self._settings({})[1], context):
            return replay(saved, self.prover_in_time(deadline), deadline)


def as_reasoner(kb: KbSource | Reasoner, settings: Mapping[str, Any], **defaults: Any) -> Reasoner:
    """Make a reasoner from a KB and settings. A reasoner is returned as it is, and then settings are an error."""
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
    """Load the named prompts. `versions` and `folder` override the reasoner's own choices."""
    from whyso.prompts.loader import load_prompt

    chosen = {**reasoner.prompts, **(versions or {})}
    return {name: load_prompt(name, chosen.get(name), folder or reasoner.prompt_folder) for name in names}


def _reading_for(request: AskRequest) -> Reading | None:
    with request.snapshot:
        if request.english is None:
            return None
        from whyso.pipeline.readings import translate

        return translate(request)
