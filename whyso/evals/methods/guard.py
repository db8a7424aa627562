"""The `guard` method: a case's query is an agent's reply to its question, and the answer guard checks it."""

from collections.abc import Mapping

from whyso.deadline import Deadline
from whyso.evals.cases import Case
from whyso.evals.results import Attempt
from whyso.models.sampling import Sampler
from whyso.prompts.prompt import Prompt
from whyso.reasoner import Reasoner
from whyso.tools.guard.inspector import Inspector
from whyso.tools.guard.reader import Conversation
from whyso.tools.trusted import Scope, TrustedFacts


def check_reply(
    case: Case, sampler: Sampler, reasoner: Reasoner, prompts: Mapping[str, Prompt], deadline: Deadline
) -> tuple[Attempt, str]:
    """Count a reply that the guard lets through as true, and a refuted one as false.

    A failed check raises, so that the run records an error and tries the case again when it is resumed.
    """
    inspector = Inspector(TrustedFacts(reasoner), sampler, lambda: reasoner.entailment, prompts, deadline.remaining())
    conversation = Conversation(case.question, case.context)
    report = inspector.examine(case.query, conversation, Scope(reasoner, case.premises), deadline)
    lines = [f"{each.sentence}. {each.verdict}: {each.logic} {each.correction}".strip() for each in report.claims]
    lines += [f"{number}. not checked: {reason}" for number, reason in sorted(report.not_checked.items())]
    checked = len(report.sentences) - len(report.not_checked), len(report.sentences)
    verdict = "unlikely" if report.refuted else "likely"
    return Attempt(verdict=verdict, stage="translation", shares={"sentences checked": checked}), "\n".join(lines)
