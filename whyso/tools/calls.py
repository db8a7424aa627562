"""The tools, whatever the host. Each is a class: its fields are what an agent may say, and nothing else is."""

import asyncio
import re
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from whyso.answers.answer import Answer
from whyso.errors import MissingExtraError
from whyso.logic.formulas import Implies
from whyso.logic.parser import parse_formula, parse_query
from whyso.logic.printer import show
from whyso.reasoner import AskOptions
from whyso.storage import Json
from whyso.tools.approval import why_not_approved
from whyso.tools.arguments import Background, Given, Offset, Options, Text, Words
from whyso.tools.bounds import Page
from whyso.tools.suggestions import suggestions
from whyso.tools.summary import summarise
from whyso.tools.trusted import Scope
from whyso.tools.vocabulary import describe_vocabulary, search_vocabulary

if TYPE_CHECKING:
    from whyso.ranking import Ranker

_MOST_BINDINGS = 50
_PLAINLY = AskOptions(mode="strict", explain=False, limit=1)


class Call(BaseModel):
    # An ignored `premises=` would get the answer to another question, so an unknown argument is refused.
    # The schema does not say so, since Gemini lacks the keyword.
    model_config = ConfigDict(
        extra="forbid", frozen=True, json_schema_extra=lambda schema: schema.pop("additionalProperties", None)
    )

    name: ClassVar[str]
    example: ClassVar[Json]

    def run(self, scope: Scope) -> Json:
        """The whole result, as plain JSON."""
        raise NotImplementedError

    async def arun(self, scope: Scope) -> Json:
        return await asyncio.to_thread(self.run, scope)

    def describe(self, result: Json, max_tokens: int) -> str:
        raise NotImplementedError


class _Question(Call):
    def asked(self) -> tuple[str, AskOptions]:
        raise NotImplementedError

    def run(self, scope: Scope) -> Json:
        query, options = self.asked()
        try:
            answer = scope.ask(query, **options)
        except MissingExtraError as error:
            answer = _without_models(scope.ask(query, **_strictly(options, error)), error)
        if condition := _condition_of(answer):
            _note_a_false_condition(answer, scope.ask(condition, **_PLAINLY))
        return _as_json(answer, scope)

    async def arun(self, scope: Scope) -> Json:
        query, options = self.asked()
        try:
            answer = await scope.aask(query, **options)
        except MissingExtraError as error:
            answer = _without_models(await scope.aask(query, **_strictly(options, error)), error)
        if condition := _condition_of(answer):
            _note_a_false_condition(answer, await scope.aask(condition, **_PLAINLY))
        # The first suggestion indexes the KB's vocabulary, which must not hold up the event loop.
        return await asyncio.to_thread(_as_json, answer, scope) if answer.unknown_terms else _as_json(answer, scope)

    def describe(self, result: Json, max_tokens: int) -> str:
        return summarise(result, max_tokens)


def _unquoted(query: str) -> str:
    """A model that quotes every name quotes `?x` too."""
    return re.sub(r'(?<=[(,])(\s*)"(\?\w+)"(?=\s*[,)])', r"\1\2", query)


def _strictly(options: AskOptions, error: MissingExtraError) -> AskOptions:
    """On a plain install, an agent is better served by `unknown` and its suggestions than by an error."""
    if options.get("mode") == "abduce":
        raise error
    return options | {"mode": "strict"}


def _without_models(answer: Answer, error: MissingExtraError) -> Answer:
    answer.notes.append(f"No model was tried. {error}")
    return answer


def _condition_of(answer: Answer) -> str | None:
    claim = parse_query(answer.checked) if answer.verdict == "proved" and "->" in answer.checked else None
    return show(claim.left) if isinstance(claim, Implies) else None


def _note_a_false_condition(answer: Answer, condition: Answer) -> None:
    """An agent that writes a what-if as `A -> B` would else have any B confirmed."""
    if condition.verdict == "refuted":
        answer.notes.append(
            "It holds only because its condition is false, and shows nothing about the conclusion. "
            "For a what-if, ask the conclusion and put the condition in `given`."
        )


def _as_json(answer: Answer, scope: Scope) -> Json:
    return (whole := answer.to_json()) | {"suggestions": suggestions(whole, scope)}


class VerifyClaim(_Question):
    name = "verify_claim"
    example: ClassVar[Json] = {"claim": '"is located in"(Lisbon, Portugal)'}

    claim: Words = Field(description="One claim.")
    given: Given = None

    def asked(self) -> tuple[str, AskOptions]:
        # An agent could verify any claim by giving it, so what it gives is only ever assumed.
        return _unquoted(self.claim), {"assumed": self.given or (), "limit": _MOST_BINDINGS}


class FindAnswers(_Question):
    name = "find_answers"
    example: ClassVar[Json] = {"query": '"is located in"(?x, Portugal)'}

    query: Words = Field(description="A claim with ?x in place of each value to find.")
    given: Given = None
    offset: Offset = Field(default=None, description="Where to go on from, if an earlier result was cut.")

    def asked(self) -> tuple[str, AskOptions]:
        options = AskOptions(assumed=self.given or (), offset=self.offset or 0, limit=_MOST_BINDINGS)
        return _unquoted(self.query), options

    def describe(self, result: Json, max_tokens: int) -> str:
        return summarise(result, max_tokens, offset=self.offset or 0)


class WeighClaim(VerifyClaim):
    name = "weigh_claim"
    example: ClassVar[Json] = {"claim": "The picnic will be cancelled.", "background": "A storm is forecast."}

    background: Background = Field(default=None, description="What the user said that bears on it, in English.")

    def asked(self) -> tuple[str, AskOptions]:
        claim, options = super().asked()
        return claim, options | {"mode": "abduce", "context": self.background or None}


class SearchVocabulary(Call):
    name = "search_vocabulary"
    example: ClassVar[Json] = {"words": "where Lisbon is"}

    words: Text = Field(description="A few words about what you want to check, with any names.")

    def run(self, scope: Scope) -> Json:
        return search_vocabulary(scope, self.words)

    def describe(self, result: Json, max_tokens: int) -> str:
        return describe_vocabulary(result, max_tokens)


class RankOptions(Call):
    name = "rank_options"
    example: ClassVar[Json] = {"request": "a cold drink without sugar", "options": ["Iced water", "Hot chocolate"]}

    request: Words = Field(description="What the user wants, in English.")
    options: Options = Field(description="The candidates, each described in English.")

    def run(self, scope: Scope) -> Json:
        return _ranker(scope).rank(self.request, self.options).to_json()

    async def arun(self, scope: Scope) -> Json:
        ranker = await asyncio.to_thread(_ranker, scope)
        return (await ranker.arank(self.request, self.options)).to_json()

    def describe(self, result: Json, max_tokens: int) -> str:
        page = Page(max_tokens)
        page.add("RANKED. NOT confirmed: the scores rest on a model's reading of the options. Best first:")
        page.add(f"Wanted: {'; '.join(result['aspects'])}")
        page.extend(f"Note: {note}" for note in result["notes"])
        for place, entry in enumerate(result["ranking"], 1):
            weakest = min(entry["evidence"], key=lambda each: each["score"])
            doubt = f", weakest on: {weakest['aspect']}" if len(entry["evidence"]) > 1 else ""
            page.add(f"{place}. (score {entry['score']:.2f}{doubt}) {entry['option']}", page.longest_line // 3)
        return str(page)


def _ranker(scope: Scope) -> "Ranker":
    from whyso.ranking import Ranker

    reasoner = scope.reasoner
    return Ranker(
        reasoner.kb,
        model=reasoner.model,
        entailment=reasoner.entailment,
        timeout=reasoner.timeout,
        prompts=reasoner.prompts,
        prompt_folder=reasoner.prompt_folder,
    )


class RepairRule(Call):
    name = "repair_rule"
    example: ClassVar[Json] = {"rule": "puppy(x) -> dog(x)", "decision": "accept"}

    rule: Words = Field(description="An assumption's statement, exactly as another tool showed it.")
    decision: Literal["accept", "reject"] = Field(description="accept if the rule is right, reject if it is wrong.")

    def run(self, scope: Scope) -> Json:
        # What the person reads is what is saved: no comment, and no character that a screen would hide.
        rule, repairs = show(parse_formula(self.rule, source="rule")), scope.reasoner.repairs
        outcome = {"decision": self.decision, "rule": rule}
        request = {"tool": self.name, **outcome, "to_approve": {"approve": f"{self.decision} {rule}"}}
        if reason := why_not_approved(request, scope.ask_a_person):
            return outcome | {"saved": False, "reason": reason}
        (repairs.accept if self.decision == "accept" else repairs.reject)(rule)
        return outcome | {"saved": True}

    def describe(self, result: Json, max_tokens: int) -> str:
        page = Page(max_tokens)
        if not result["saved"]:
            page.add(f"NOT SAVED. The knowledge base is unchanged: {result['reason']}.")
        elif self.decision == "accept":
            page.add("SAVED. The rule is now part of the knowledge base. Check the claim again.")
        else:
            page.add("SAVED. The rule will not be assumed again. Check the claim again.")
        page.add(f"Rule: {result['rule']}")
        return str(page)


CALLS: dict[str, type[Call]] = {
    each.name: each for each in (VerifyClaim, FindAnswers, SearchVocabulary, WeighClaim, RankOptions, RepairRule)
}
TOOL_NAMES = tuple(CALLS)
