"""The tools that an agent can call, whatever the host.

To add a tool:

1. Subclass `Tool` here. Its fields are the only arguments that an agent may send.
2. List the class in `TOOLS`.
3. Write its description in `whyso/prompts/<tool name>/`, beside those of the other tools.

The tool classes have no docstrings, because Pydantic would copy those into the schemas that models see.
"""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from whyso.answers.answer import Answer
from whyso.errors import MissingExtraError
from whyso.logic.formulas import Implies
from whyso.logic.parser import parse_formula, parse_query
from whyso.logic.printer import show
from whyso.ranking import Ranker
from whyso.reasoner import AskOptions
from whyso.storage import Json
from whyso.tools.arguments import Background, Given, Offset, Options, Text, Words
from whyso.tools.page import Page
from whyso.tools.suggestions import suggestions
from whyso.tools.summary import summarise
from whyso.tools.trusted import Scope
from whyso.tools.vocabulary_search import describe_vocabulary, search_vocabulary

_MOST_BINDINGS = 50
_VERDICT_ONLY = AskOptions(mode="strict", explain=False, limit=1)
# "reject" is left out: in reply to a proposal to reject a rule, it could mean yes.
_NO = ("no", "n", "false", "decline", "deny", "cancel")
_HOW = 'Resume with the value of "to_approve" to save this, or with "no".'
_UNCLEAR = "Nothing was decided: a yes must name its rule, so that it cannot approve another."


class Tool(BaseModel):
    # An ignored `premises=` would get the answer to another question, so an unknown argument is refused.
    # The schema does not say so, since Gemini lacks the keyword.
    model_config = ConfigDict(
        extra="forbid", frozen=True, json_schema_extra=lambda schema: schema.pop("additionalProperties", None)
    )

    name: ClassVar[str]
    example: ClassVar[Json]

    def run(self, scope: Scope) -> Json:
        """Carry out the call, and return the whole result as plain JSON."""
        raise NotImplementedError

    async def arun(self, scope: Scope) -> Json:
        """Carry out the call off the event loop."""
        return await asyncio.to_thread(self.run, scope)

    def describe(self, result: Json, max_tokens: int) -> str:
        """Turn the result of `run` into text for the model, of about `max_tokens` at most."""
        raise NotImplementedError


class _Question(Tool):
    def question(self) -> tuple[str, AskOptions]:
        """Return the query and the options to pass to `Reasoner.ask`."""
        raise NotImplementedError

    def run(self, scope: Scope) -> Json:
        query, options = self.question()
        try:
            answer = scope.ask(query, **options)
        except MissingExtraError as error:
            answer = _note_no_model(scope.ask(query, **_strict_fallback(options, error)), error)
        if condition := _condition_of(answer):
            answer = _note_a_false_condition(answer, scope.ask(condition, **_VERDICT_ONLY))
        return _with_suggestions(answer, scope)

    async def arun(self, scope: Scope) -> Json:
        query, options = self.question()
        try:
            answer = await scope.aask(query, **options)
        except MissingExtraError as error:
            answer = _note_no_model(await scope.aask(query, **_strict_fallback(options, error)), error)
        if condition := _condition_of(answer):
            answer = _note_a_false_condition(answer, await scope.aask(condition, **_VERDICT_ONLY))
        # The first suggestion indexes the KB's vocabulary, which must not hold up the event loop.
        return (
            await asyncio.to_thread(_with_suggestions, answer, scope)
            if answer.unknown_terms
            else _with_suggestions(answer, scope)
        )

    def describe(self, result: Json, max_tokens: int) -> str:
        return summarise(result, max_tokens)


def _unquote_variables(query: str) -> str:
    """Turn `p("?x")` into `p(?x)`. A model that quotes every name quotes variables too."""
    return re.sub(r'(?<=[(,])(\s*)"(\?\w+)"(?=\s*[,)])', r"\1\2", query)


def _strict_fallback(options: AskOptions, error: MissingExtraError) -> AskOptions:
    """Return the options for asking again without a model, or re-raise `error` if a vote was requested.

    On a plain install, an agent is better served by `unknown` and its suggestions than by an error.
    """
    if options.get("mode") == "abduce":
        raise error
    return options | {"mode": "strict"}


def _note_no_model(answer: Answer, error: MissingExtraError) -> Answer:
    """Add a note that the answer was found without models, because an extra is not installed."""
    return answer.with_notes(f"No model was tried. {error}")


def _condition_of(answer: Answer) -> str | None:
    """Return `A` if the answer proves a claim `A -> B`, and otherwise None."""
    claim = parse_query(answer.checked) if answer.verdict == "proved" and "->" in answer.checked else None
    return show(claim.left) if isinstance(claim, Implies) else None


def _note_a_false_condition(answer: Answer, condition: Answer) -> Answer:
    """Warn if `A -> B` was proved only because `A` is false.

    An agent that writes a what-if as an implication would otherwise take any `B` as confirmed.
    """
    if condition.verdict == "refuted":
        return answer.with_notes(
            "It holds only because its condition is false, and shows nothing about the conclusion. "
            "For a what-if, ask the conclusion and put the condition in `given`."
        )
    return answer


def _with_suggestions(answer: Answer, scope: Scope) -> Json:
    """Return the answer as JSON, with the KB's wordings for each predicate that it lacks."""
    return (whole := answer.to_json()) | {"suggestions": suggestions(whole, scope)}


class VerifyClaim(_Question):
    name = "verify_claim"
    example: ClassVar[Json] = {"claim": '"is located in"(Lisbon, Portugal)'}

    claim: Words = Field(description="One claim.")
    given: Given = None

    def question(self) -> tuple[str, AskOptions]:
        # An agent could verify any claim by giving it, so what it gives is only ever assumed.
        return _unquote_variables(self.claim), {"assumed": self.given or (), "limit": _MOST_BINDINGS}


class FindAnswers(_Question):
    name = "find_answers"
    example: ClassVar[Json] = {"query": '"is located in"(?x, Portugal)'}

    query: Words = Field(description="A claim with ?x in place of each value to find.")
    given: Given = None
    offset: Offset = Field(default=None, description="Where to go on from, if an earlier result was cut.")

    def question(self) -> tuple[str, AskOptions]:
        options = AskOptions(assumed=self.given or (), offset=self.offset or 0, limit=_MOST_BINDINGS)
        return _unquote_variables(self.query), options

    def describe(self, result: Json, max_tokens: int) -> str:
        return summarise(result, max_tokens, offset=self.offset or 0)


class WeighClaim(VerifyClaim):
    name = "weigh_claim"
    example: ClassVar[Json] = {"claim": "The picnic will be cancelled.", "background": "A storm is forecast."}

    background: Background = Field(default=None, description="What the user said that bears on it, in English.")

    def question(self) -> tuple[str, AskOptions]:
        claim, options = super().question()
        return claim, options | {"mode": "abduce", "context": self.background or None}


class SearchVocabulary(Tool):
    name = "search_vocabulary"
    example: ClassVar[Json] = {"words": "where Lisbon is"}

    words: Text = Field(description="A few words about what you want to check, with any names.")

    def run(self, scope: Scope) -> Json:
        return search_vocabulary(scope, self.words)

    def describe(self, result: Json, max_tokens: int) -> str:
        return describe_vocabulary(result, max_tokens)


class RankOptions(Tool):
    name = "rank_options"
    example: ClassVar[Json] = {"request": "a cold drink without sugar", "options": ["Iced water", "Hot chocolate"]}

    request: Words = Field(description="What the user wants, in English.")
    options: Options = Field(description="The candidates, each described in English.")

    def run(self, scope: Scope) -> Json:
        return _make_ranker(scope).rank(self.request, self.options).to_json()

    async def arun(self, scope: Scope) -> Json:
        ranker = await asyncio.to_thread(_make_ranker, scope)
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


def _make_ranker(scope: Scope) -> Ranker:
    reasoner = scope.reasoner
    return Ranker(
        reasoner.kb,
        model=reasoner.model,
        entailment=reasoner.entailment,
        timeout=reasoner.timeout,
        prompts=reasoner.prompts,
        prompt_folder=reasoner.prompt_folder,
    )


class RepairRule(Tool):
    name = "repair_rule"
    example: ClassVar[Json] = {"rule": "puppy(x) -> dog(x)", "decision": "accept"}

    rule: Words = Field(description="An assumption's statement, exactly as another tool showed it.")
    decision: Literal["accept", "reject"] = Field(description="accept if the rule is right, reject if it is wrong.")

    def run(self, scope: Scope) -> Json:
        # What the person reads is what is saved: no comment, and no character that a screen would hide.
        rule, repairs = show(parse_formula(self.rule, source="rule")), scope.reasoner.repairs
        proposal = {"decision": self.decision, "rule": rule}
        request = {"tool": self.name, **proposal, "to_approve": {"approve": f"{self.decision} {rule}"}}
        if reason := why_not_approved(request, scope.ask_a_person):
            return proposal | {"saved": False, "reason": reason}
        (repairs.accept if self.decision == "accept" else repairs.reject)(rule)
        return proposal | {"saved": True}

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


TOOLS: dict[str, type[Tool]] = {
    each.name: each for each in (VerifyClaim, FindAnswers, SearchVocabulary, WeighClaim, RankOptions, RepairRule)
}
TOOL_NAMES = tuple(TOOLS)


def why_not_approved(request: Json, ask: Callable[[Json], Any] | None) -> str | None:
    """Ask a person about a repair. Return None if they approve, or else the reason, in words for the agent.

    An approval must name the rule, because parallel calls in one node may be handed each other's replies. A reply that
    is neither that nor a plain no is asked for again.
    """
    if ask is None:
        return "no person can be asked here. Do not propose it again"
    request = request | {"how": _HOW}
    while (reply := ask(request)) != request["to_approve"]:
        answer = reply.get("approve") if isinstance(reply, Mapping) else reply
        if str(answer).strip().lower() in _NO:
            return "the person declined it. Do not propose it again"
        if isinstance(reply, Mapping) and str(answer).startswith(("accept ", "reject ")):
            return "the person's reply was about another proposal. Propose one rule at a time"
        request = request | {"error": _UNCLEAR}
    return None
