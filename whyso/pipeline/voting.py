"""The pipeline's calls to PACS: what the vote is given, and how its count becomes a result."""

import re
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from whyso.answers.answer import Answer
from whyso.answers.report import json_assumption
from whyso.deadline import Budget, OutOfTime
from whyso.logic.names import atom
from whyso.logic.printer import show
from whyso.pacs.background import as_premise, background
from whyso.pacs.narrowing import narrowed
from whyso.pacs.settings import PacsSettings
from whyso.pipeline.request import AskRequest, is_english, premises_in
from whyso.pipeline.result import Result, draft_assumptions
from whyso.proof.verdict import Side
from whyso.prover.question import Question
from whyso.prover.search.world import World
from whyso.storage import Json

_LONGEST_NAME = 4
_SIDES: dict[str, Side] = {"likely": "supports", "unlikely": "opposes"}


def _subject(request: AskRequest, result: Result) -> Question:
    """The question that picks the vote's part of the KB. For unread English, the names that it mentions do."""
    if result.has_logic:
        return result.question
    words = re.findall(r"[\w'’-]+", request.query)
    phrases = (" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _LONGEST_NAME + 1))
    names = [phrase for phrase in dict.fromkeys(phrases) if phrase in request.prover.kb.names]
    return replace(result.question, query=atom("mentions", names))


def _world(request: AskRequest, question: Question) -> World:
    return World(request.prover.theory, question.premises, question.clock, Budget(request.deadline), question.query)


def vote_arguments(request: AskRequest, result: Result) -> dict[str, Any]:
    """The arguments for `abduce` or `aabduce`."""
    question, options, models = _subject(request, result), request.options, request.models
    premises: list[str] = []
    # Past the deadline the flow itself answers `timeout`.
    with suppress(OutOfTime):
        premises = background(_world(request, question), question)
    query, context = request.query, options.get("context")
    if result.has_logic:
        query = as_premise(question.query, question.comment)
    else:
        english = filter(is_english, premises_in(options, "given", "assumed"))
        context = "\n".join(filter(None, [*english, context])) or None
    own = models.pacs or PacsSettings()
    prompts, folder = {**models.prompts, **own.prompts}, own.prompt_folder or models.prompt_folder
    return {
        "query": query,
        "premises": premises,
        "context": context,
        "forbidden": [show(rule) for rule in (*request.prover.kb.forbidden, *question.rejected)],
        "model": models.chat,
        "settings": replace(own, prompts=prompts, prompt_folder=folder),
        "deadline": request.deadline,
        "resumable": options.get("resumable", False),
    }


def with_votes(request: AskRequest, result: Result, voted: Json) -> Result:
    """Add what `abduce` returned. A vote gives a side and no proof, so the gate can never verify it."""
    question = _subject(request, result)
    own = {each.name for each in fields(Answer)} | {"verified", "proof"}
    extras = result.extras | {"details": {key: voted[key] for key in voted if key not in own}, "score": voted["score"]}
    result = replace(result, method="pacs", world=result.world or _world(request, question), extras=extras)
    if voted["verdict"] == "inconsistent":
        # The prover has found the premises consistent, so the fault is in a translation or the KB.
        note = "No vote was taken: the statements that were given to the model conflict."
        return replace(result, notes=[*result.notes, note])
    if translated := (voted["translation"] or {}).get("query"):
        extras["checked"] = translated["logic"]
    if voted["verdict"] != "unknown":
        extras |= {"missing": [], "near_proofs": []}
    if (side := _SIDES.get(voted["verdict"])) is None:
        return replace(result, timed_out=voted["verdict"] == "timeout")
    texts = {as_premise(each.formula, each.comment): each for each in question.premises if each.formula}
    extras["premises_used"] = [texts[text].text for text in voted["premises_used"] if text in texts]
    thoughts = voted["assumptions"]
    typed = narrowed(
        [each["statement"] for each in thoughts], request.prover, question, side == "supports", request.deadline
    )
    extras["assumptions"] = [
        *(each | {"statement": text} for each, text in zip(thoughts, typed, strict=True)),
        *(json_assumption(each, True) for each in question.premises if each.origin == "assumption"),
        *draft_assumptions(request.prover.kb, [question.query] if result.has_logic else None),
    ]
    return replace(result, finding=replace(result.finding, side=side))
