"""A model answers a statement's cases from the document alone, and proposes more. It sees no logic and no outcome."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from pydantic import BaseModel

from whyso.english.translator import Translator, request_for
from whyso.logic.expressions import YES_OR_NO
from whyso.logic.formulas import Value
from whyso.logic.tokens import plain_value
from whyso.prompts.prompt import Prompt

_MOST_PROPOSED, _TOKENS_FOR_A_CASE = 3, 120
CANNOT_TELL = "cannot tell"


class Judgement(BaseModel):
    case: int
    reason: str = ""
    answer: str


class Change(BaseModel):
    field: str
    value: str


class Proposal(BaseModel):
    changes: list[Change]
    reason: str = ""
    answer: str


class Reading(BaseModel):
    answers: list[Judgement]
    proposed: list[Proposal] = []


class Paper(NamedTuple):
    """What the model is shown of one group of cases."""

    example: tuple[str, ...]
    question: str
    changes: tuple[str, ...]
    fields: tuple[str, ...]


class SecondPass:
    """Asks one model about one document. It keeps the replies, so that an edit costs only the cases that it changes."""

    def __init__(self, translator: Translator, prompt: Prompt, document: str) -> None:
        self._translator, self._prompt, self._document = translator, prompt, document
        self._readings: dict[Paper, Reading | None] = {}

    def read(self, papers: Sequence[Paper]) -> list[Reading | None]:
        """Return the model's reading of each paper, or None for a reply that could not be read."""
        new, requests = [each for each in dict.fromkeys(papers) if each not in self._readings], []
        for paper in new:
            cases = "\n".join(f"{at}. {each or 'no change'}" for at, each in enumerate(paper.changes, 1))
            shown = {"example": "\n".join(paper.example), "question": paper.question, "fields": "; ".join(paper.fields)}
            chat = self._prompt.render(document=self._document, cases=cases, **shown)
            requests.append(request_for(chat, Reading, _TOKENS_FOR_A_CASE * (len(paper.changes) + _MOST_PROPOSED)))
        for paper, written in zip(new, self._translator.write_each(requests, Reading), strict=True):
            self._readings[paper] = written.reply
            if written.reply:
                del written.reply.proposed[_MOST_PROPOSED:]
        return [self._readings[each] for each in papers]


def as_value(text: str) -> Value:
    """Read a value that the model wrote: yes or no, a number, a date, or else a name."""
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite() and abs(number.adjusted()) < 20:
            return number
    return YES_OR_NO.get(text.strip().lower()) or plain_value(text.strip())


def disagrees(answer: str, outcome: str) -> bool:
    """Whether the model's answer is against the prover's. A reader's "no" covers what merely does not follow."""
    answer, outcome = answer.strip().lower(), outcome.lower()
    if answer == CANNOT_TELL:
        return False
    return as_value(answer) != as_value(outcome) and (answer, outcome) != ("no", "unknown")
