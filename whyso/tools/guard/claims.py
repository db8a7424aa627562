"""One draft's claims: a model lists them and matches them to the KB's facts, and the prover judges them."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from whyso.deadline import OutOfTime
from whyso.english import phrasing
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.errors import WhysoError
from whyso.logic.formulas import Formula, constants, negate
from whyso.logic.parser import parse_query
from whyso.logic.printer import show
from whyso.prompts.prompt import Prompt
from whyso.prover.answer import Answer
from whyso.tools.bounds import one_line, shortened
from whyso.tools.guard.options import choices
from whyso.tools.guard.reader import Reader
from whyso.tools.guard.report import Claim, Report
from whyso.tools.trusted import Scope

_MOST_REASONS, _CORRECTION_TOKENS = 6, 150
_FEWEST_WORDS_IN_A_CLAIM = 3


class CheckFailed(Exception):
    """Its text may go to the user."""


class _Proposal(NamedTuple):
    sentence: int
    formula: Formula
    wording: str
    """What the draft must be found to state, before a refutation counts against it."""


@dataclass(frozen=True)
class Examination:
    reader: Reader
    scope: Scope
    vocabulary: Vocabulary
    nearest: Nearest
    prompts: Mapping[str, Prompt]

    def findings(self, report: Report) -> Report:
        if not (statements := self.reader.statements(self.prompts["guard_claims"])):
            raise CheckFailed("the model's reading of the draft was unusable")
        # The model may have passed over a sentence because the draft told it to. If refuted, that one counts too.
        passed_over = {
            number: [text]
            for number, text in enumerate(self.reader.sentences, 1)
            if not statements.get(number) and self._may_be_a_claim(text)
        }
        proposals, unmatched = self._proposals(dict(sorted((statements | passed_over).items())), passed_over)
        answers = {formula: self._ask(formula) for formula in dict.fromkeys(each.formula for each in proposals)}
        refuted = [each for each in proposals if answers[each.formula].verdict == "refuted"]
        stated = self.reader.states([(each.sentence, each.wording) for each in refuted], self.prompts["guard_confirm"])
        misread = [each for each, is_stated in zip(refuted, stated, strict=True) if not is_stated]
        kept = [each for each in proposals if each in refuted or each.sentence not in passed_over]
        claims = list(dict.fromkeys(self._claim(each, answers[each.formula]) for each in kept if each not in misread))
        gaps = {number: self._gap(number, claims) for number in range(1, len(report.sentences) + 1)}
        gaps |= dict.fromkeys(unmatched - passed_over.keys(), "a claim could not be put in the KB's terms")
        gaps |= {each.sentence: "two readings disagreed" for each in misread}
        return replace(report, claims=tuple(claims), not_checked={number: gap for number, gap in gaps.items() if gap})

    def _may_be_a_claim(self, text: str) -> bool:
        is_statement = len(text.split()) >= _FEWEST_WORDS_IN_A_CLAIM and not text.endswith("?")
        return is_statement and any(each.is_name for each in self.vocabulary.mentions(text))

    def _proposals(self, statements: dict[int, list[str]], doubted: Container[int]) -> tuple[list[_Proposal], set[int]]:
        """Also the sentences with a statement that means no fact of the KB."""
        listed, unmatched = [], set()
        for number, text in ((number, text) for number, texts in statements.items() for text in dict.fromkeys(texts)):
            self.reader.deadline.check()
            found = choices(text, self.vocabulary, self.nearest)
            listed += [(number, choice) for choice in found]
            unmatched |= set() if found else {number}
        meanings = self.reader.meanings([choice for _, choice in listed], self.prompts["guard_match"])
        proposals = []
        for (number, choice), meaning in zip(listed, meanings, strict=True):
            if meaning is None:
                unmatched.add(number)
                continue
            option, is_same = meaning
            formula = option.formula if is_same != choice.is_denial else negate(option.formula)
            # The KB's wording tests the match too, but a model may not know a clumsy one for the draft's.
            is_plain = is_same and choice.is_plain(option) and number not in doubted
            proposals.append(_Proposal(number, formula, f"{choice.statement}." if is_plain else self._say(formula)))
        return proposals, unmatched

    def _ask(self, formula: Formula) -> Answer:
        """Strictly: a guess at the draft's meaning, refuted by a guessed rule, is no ground for withholding it."""
        self.reader.deadline.check()
        answer = self.scope.ask(show(formula), mode="strict", explain=False, timeout=self.reader.deadline.remaining())
        if answer.verdict == "timeout":
            raise OutOfTime
        if answer.verdict == "inconsistent":
            conflict = "; ".join(each["statement"] for each in answer.conflict)
            raise CheckFailed("the KB contradicts itself on a claim") from WhysoError(conflict)
        return answer

    def _say(self, formula: Formula) -> str:
        return phrasing.sentence(formula, self.vocabulary)

    def _claim(self, proposal: _Proposal, answer: Answer) -> Claim:
        logic = show(proposal.formula)
        if answer.verdict != "refuted":
            return Claim(proposal.sentence, logic, "likely" if answer.verdict == "proved" else "unknown")
        reasons = "; ".join(islice(_reasons(answer), _MOST_REASONS))
        correction = shortened(one_line(f"{self._say(negate(proposal.formula))} Proof: {reasons}"), _CORRECTION_TOKENS)
        return Claim(proposal.sentence, logic, "unlikely", correction)

    def _gap(self, number: int, claims: list[Claim]) -> str | None:
        if not (claims := [each for each in claims if each.sentence == number]):
            return "no claim was read"
        if any(claim.verdict == "unknown" for claim in claims):
            return "the KB does not decide a claim"
        used = {value for claim in claims for value in constants(parse_query(claim.logic))}
        mentions = self.vocabulary.mentions(self.reader.sentences[number - 1])
        return "a name or number is in no claim" if any(used.isdisjoint(each.values) for each in mentions) else None


def _reasons(answer: Answer) -> Iterator[str]:
    for step in reversed(answer.proof):
        notes = [*step.get("values", ()), *([step["comment"]] if "comment" in step else ())]
        yield step["sentence"] + (f" ({', '.join(notes)})" if notes else "")
