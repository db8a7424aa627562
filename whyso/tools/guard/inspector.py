"""Check one draft, within limits. A failure is a result too, so that the host's settings decide what the user gets."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from whyso.deadline import Deadline, OutOfTime
from whyso.english.briefing import Briefing
from whyso.english.translator import Translator
from whyso.english.vocabulary import nearest_by
from whyso.errors import ModelError, UnfinishedReplyError, WhysoError
from whyso.models.sampling import Sampler
from whyso.prompts.prompt import Prompt
from whyso.prover.entailment import Entailment
from whyso.tools.guard.claims import CheckFailed, Examination
from whyso.tools.guard.reader import Conversation, Reader
from whyso.tools.guard.report import Report
from whyso.tools.guard.splitting import split_draft
from whyso.tools.trusted import HookError, Scope, TrustedFacts

MOST_CHARACTERS, MOST_SENTENCES = 20_000, 150
_MOST_USER_FACTS = 5
_log = logging.getLogger("whyso")


@dataclass(frozen=True)
class Inspector:
    """The KB, models, prompts and time limit with which a guard checks drafts."""

    trusted: TrustedFacts
    sampler: Sampler
    entailment: Callable[[], Entailment]
    prompts: Mapping[str, Prompt]
    timeout: float

    def __post_init__(self) -> None:
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise WhysoError(f"the timeout cannot be {self.timeout!r}. Give a number of seconds, such as 30")

    def check(self, draft: str, conversation: Conversation, context: Any) -> Report:
        """Return the report on a draft. An error during the check gives a `failed` report."""
        report = self._empty_report(draft)
        if not report.sentences:
            return report
        try:
            return self._examine(report, conversation, self.trusted.scope(context), Deadline(self.timeout))
        except Exception as error:
            return _failure_report(report, error)

    async def acheck(self, draft: str, conversation: Conversation, context: Any) -> Report:
        """Check as `check` does, off the event loop. Cancelling it stops the work."""
        report, deadline = self._empty_report(draft), Deadline(self.timeout)
        if not report.sentences:
            return report
        try:
            scope = await self.trusted.ascope(context)
            return await asyncio.to_thread(self._examine, report, conversation, scope, deadline)
        except Exception as error:
            return _failure_report(report, error)
        finally:
            deadline.cancel()

    def examine(self, draft: str, conversation: Conversation, scope: Scope, deadline: Deadline) -> Report:
        """Check as `check` does, but raise the cause of a failure."""
        if (report := self._empty_report(draft)).error:
            raise CheckFailed(report.error)
        return self._examine(report, conversation, scope, deadline) if report.sentences else report

    def _empty_report(self, draft: str) -> Report:
        """Split the draft into a report with no claims yet. A draft that is too long gives a `failed` report."""
        if not isinstance(draft, str):
            raise WhysoError("the draft must be text")
        prompts = {name: prompt.record() for name, prompt in self.prompts.items()}
        report = Report(draft, method={"model": self.sampler.name, "prompts": prompts})
        if len(draft) > MOST_CHARACTERS or len(sentences := split_draft(draft)) > MOST_SENTENCES:
            limits = f"{MOST_CHARACTERS:,} characters or {MOST_SENTENCES} sentences"
            return _failure_report(report, CheckFailed(f"the draft is over {limits}"))
        return replace(report, sentences=tuple(sentences))

    def _examine(self, report: Report, conversation: Conversation, scope: Scope, deadline: Deadline) -> Report:
        """Find and judge the draft's claims, and return the report with them."""
        if scope.given:
            # They may say who "you" is.
            user = "; ".join(scope.given[:_MOST_USER_FACTS])
            conversation = replace(conversation, earlier=f"{conversation.earlier} (About the user: {user})")
        text = "\n".join([*conversation.for_a_prompt().values(), *report.sentences])
        with deadline.paused():
            vocabulary = scope.vocabulary(text)
        translator = Translator(self.sampler, deadline)
        briefing = Briefing(translator, vocabulary, scope.reasoner.clock(), text, nearest_by(self.entailment, deadline))
        reader = Reader(translator, briefing, report.sentences, conversation, self.prompts)
        return Examination(reader, scope).findings(report)


def _failure_report(report: Report, error: Exception) -> Report:
    """Mark the report as failed, with a general cause.

    The error's own text may quote the draft, a file or a server, so that goes only to the log.
    """
    causes: list[tuple[type[Exception], str]] = [
        (CheckFailed, str(error)),
        (OutOfTime, "the time ran out"),
        (HookError, "the host's facts could not be fetched"),
        (UnfinishedReplyError, "the model refused, or was cut off"),
        (ModelError, "the model could not be reached"),
        (WhysoError, "the KB could not be used"),
    ]
    cause = next((text for kind, text in causes if isinstance(error, kind)), f"{type(error).__name__} was raised")
    detail = str(error.__cause__ or "") if isinstance(error, CheckFailed) else str(error)
    _log.warning("The answer guard could not check a draft: %s. %s", cause, detail)
    not_checked = dict.fromkeys(range(1, len(report.sentences) + 1), "the check failed")
    return replace(report, not_checked=not_checked, error=cause)
