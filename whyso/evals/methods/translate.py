"""The `translate` method: a case's English is drafted as a document is, and the draft is asked strictly."""

from collections.abc import Mapping

from whyso.deadline import Deadline
from whyso.drafting.state import DraftingInput
from whyso.errors import WhysoError
from whyso.evals.cases import Case
from whyso.evals.results import Attempt, Stage
from whyso.graphs.documents import DocumentContext, DocumentSettings, graph
from whyso.kb.base import KnowledgeBase
from whyso.kb.reader import read_text
from whyso.logic.detect import looks_like_logic
from whyso.models.sampling import Sampler
from whyso.prompts.prompt import Prompt
from whyso.reasoner import Reasoner

# The proof is of a model's translation.
_UNVERIFIED = {"proved": "likely", "refuted": "unlikely"}


def translate_and_prove(
    case: Case, sampler: Sampler, deadline: Deadline, prompts: Mapping[str, Prompt]
) -> tuple[Attempt, str]:
    """Have the model translate the case's context and query, then prove strictly. Returns the attempt and the draft."""
    if not case.context or looks_like_logic(case.query):
        raise WhysoError("The method translate needs a context and a query in English. For FOLIO: folio-english:FILE")
    kb = KnowledgeBase.from_text("\n".join(case.premises), "premises")
    context = DocumentContext(model=sampler, kb=kb, settings=DocumentSettings(classical=True), deadline=deadline)
    context.prompts = {**context.prompts, **prompts}
    # Each line is a premise, even if it has no full stop.
    premises = "\n\n".join(case.context.splitlines())
    draft = graph.invoke(DraftingInput(text=premises, name=case.id, claim=case.query), context=context)["draft"]
    text = f"{draft['text']}\nClaim: {draft['claim'] or 'not translated'}"
    verdict = "unknown"
    stage: Stage = "translation"
    if draft["claim"]:
        drafted = read_text(draft["text"], "draft")
        answer = Reasoner(kb.with_documents(drafted), mode="strict").ask(draft["claim"], timeout=deadline.remaining())
        verdict = _UNVERIFIED.get(answer.verdict, answer.verdict)
        stage = "timeout" if verdict == "timeout" else "translation" if verdict == "unknown" else "proof"
    sentences = draft["sentences"] + 1
    translated = sentences - len(draft["untranslated"]) - (draft["claim"] is None)
    shares = {
        "problems parsed whole": (int(translated == sentences), 1),
        "sentences parsed": (translated, sentences),
    }
    return Attempt(verdict=verdict, stage=stage, shares=shares, counts={"premises repaired": draft["repaired"]}), text
