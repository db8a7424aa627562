"""Hands a question that the prover left open to PACS, and folds the vote into its answer."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from whyso.answers.answer import Answer
from whyso.answers.report import json_assumption, json_statement
from whyso.deadline import Deadline, OutOfTime
from whyso.logic.formulas import free_variables
from whyso.logic.names import atom
from whyso.logic.printer import show
from whyso.models.sampling import Model
from whyso.pacs.background import as_premise, background
from whyso.pacs.narrowing import narrowed
from whyso.pacs.settings import PacsSettings
from whyso.prover.question import Question
from whyso.prover.search.world import Budget, World
from whyso.prover.strict import StrictProver

_LONGEST_NAME = 4


@dataclass
class Abduction:
    prover: StrictProver
    question: Question
    answer: Answer
    query: str
    context: str | None

    @classmethod
    def after(cls, prover: StrictProver, question: Question, answer: Answer, context: str | None) -> "Abduction | None":
        if free_variables(question.query):
            answer.notes.append("No vote was taken: a vote decides one claim, and cannot list values.")
            return None
        return cls(prover, question, answer, as_premise(question.query, question.comment), context)

    @classmethod
    def in_english(cls, prover: StrictProver, query: str, premises: Question, context: str | None) -> "Abduction":
        """The KB's part is chosen by the names that the query mentions."""
        words = re.findall(r"[\w'’-]+", query)
        phrases = (" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _LONGEST_NAME + 1))
        names = [phrase for phrase in dict.fromkeys(phrases) if phrase in prover.kb.names]
        question = replace(premises, query=atom("mentions", names))
        answer = Answer(query, "unknown", question.today, premises=[json_statement(each) for each in question.premises])
        return cls(prover, question, answer, query, context)

    def _arguments(self, deadline: Deadline) -> dict[str, Any]:
        question = self.question
        world = World(self.prover.theory, question.premises, question.today, Budget(deadline), question.query)
        premises: list[str] = []
        # Past the deadline the flow itself answers `timeout`.
        with suppress(OutOfTime):
            premises = background(world, question)
        forbidden = [show(rule) for rule in (*self.prover.kb.forbidden, *question.rejected)]
        return {"premises": premises, "context": self.context, "forbidden": forbidden, "deadline": deadline}

    def run(self, model: Model, settings: PacsSettings | None, deadline: Deadline, resumable: bool) -> Answer:
        with deadline.paused():
            from whyso.graphs.pacs import abduce
        result = abduce(self.query, model=model, settings=settings, resumable=resumable, **self._arguments(deadline))
        return self._merge(result, deadline)

    async def arun(self, model: Model, settings: PacsSettings | None, deadline: Deadline, resumable: bool) -> Answer:
        with deadline.paused():
            from whyso.graphs.pacs import aabduce
        arguments = await asyncio.to_thread(self._arguments, deadline)
        result = await aabduce(self.query, model=model, settings=settings, resumable=resumable, **arguments)
        return await asyncio.to_thread(self._merge, result, deadline)

    def _with_types(self, assumptions: list[dict[str, Any]], deadline: Deadline) -> list[dict[str, Any]]:
        holds = self.answer.verdict == "likely"
        statements = narrowed([each["statement"] for each in assumptions], self.prover, self.question, holds, deadline)
        return [each | {"statement": text} for each, text in zip(assumptions, statements, strict=True)]

    def _merge(self, result: dict[str, Any], deadline: Deadline) -> Answer:
        answer = self.answer
        own = {each.name for each in fields(Answer)} | {"verified", "proof"}
        answer.details = {key: value for key, value in result.items() if key not in own}
        answer.method, answer.score = "pacs", result["score"]
        if result["verdict"] == "inconsistent":
            # The prover has found the premises consistent, so the fault is in a translation or the KB.
            answer.notes.append("No vote was taken: the statements that were given to the model conflict.")
            return answer
        answer.verdict = result["verdict"]
        if translated := (result["translation"] or {}).get("query"):
            answer.checked = translated["logic"]
        if answer.verdict in ("likely", "unlikely"):
            premises = self.question.premises
            texts = {as_premise(each.formula, each.comment): each for each in premises if each.formula}
            answer.premises_used = [texts[text].text for text in result["premises_used"] if text in texts]
            from_agent = [json_assumption(each, True) for each in premises if each.origin == "assumption"]
            answer.assumptions = self._with_types(result["assumptions"], deadline) + from_agent
        if answer.verdict != "unknown":
            answer.missing, answer.near_proofs = [], []
        return answer
