"""One draft's claims: a model lists them and matches them to the KB's facts, and the prover judges them."""

from collections.abc import Iterator, Mapping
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
from whyso.tools.guard.options import Choice, choices, is_asserted
from whyso.tools.guard.reader import Meaning, Reader
from whyso.tools.guard.report import Claim, Report
from whyso.tools.trusted import Scope

_MOST_REASONS, _CORRECTION_TOKENS = 6, 150
_FEWEST_WORDS_IN_A_CLAIM = 3


class CheckFailed(Exception):
    """Its text may go to the user."""


class _Proposal(NamedTuple):
    sentence: int
    formula: Formula
    wording: str | None
    """What a second reading must find in the draft before a refutation counts. None if it has those very words."""
    is_guess: bool
    """A guess supports nothing. It is there to be refuted."""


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
        proposals, unmatched = self._proposals(statements)
        answers = {formula: self._ask(formula) for formula in dict.fromkeys(each.formula for each in proposals)}
        refuted = [each for each in proposals if answers[each.formula].verdict == "refuted"]
        doubts = list(dict.fromkeys((each.sentence, each.wording) for each in refuted if each.wording))
        stated = dict(zip(doubts, self.reader.states(doubts, self.prompts["guard_confirm"]), strict=True))
        misread = [each for each in refuted if each.wording and not stated[each.sentence, each.wording]]
        kept = [each for each in proposals if (each in refuted or not each.is_guess) and each not in misread]
        claims = list(dict.fromkeys(self._claim(each, answers[each.formula]) for each in kept))
        gaps = {number: self._gap(number, claims) for number in range(1, len(report.sentences) + 1)}
        gaps |= dict.fromkeys(unmatched, "a claim could not be put in the KB's terms")
        gaps |= {each.sentence: "two readings disagreed" for each in misread if not each.is_guess}
        return replace(report, claims=tuple(claims), not_checked={number: gap for number, gap in gaps.items() if gap})

    def _proposals(self, statements: dict[int, list[str]]) -> tuple[list[_Proposal], set[int]]:
        """Also the sentences with a statement that means no fact of the KB."""
        listed, unmatched = [], set()
        for number, sentence in enumerate(self.reader.sentences, 1):
            # The model may have passed over a sentence because the draft told it to, so that is tried as it stands.
            for text in dict.fromkeys(statements.get(number) or [sentence] * self._may_be_a_claim(sentence)):
                self.reader.deadline.check()
                if not (found := choices(text, self.vocabulary, self.nearest)):
                    unmatched.add(number)
                listed += [(number, choice) for choice in found]
        meanings = self.reader.meanings([choice for _, choice in listed], self.prompts["guard_match"])
        proposals = []
        for (number, choice), meaning in zip(listed, meanings, strict=True):
            is_matched = meaning is not None and meaning.relation in ("same", "opposite")
            if not is_matched:
                unmatched.add(number)
            # Where two things are named, few relations are left, and a small model is too quick to say "different".
            if meaning and (is_matched or len(meaning.option.values) > 1):
                is_guess = not (is_matched and statements.get(number))
                proposals.append(self._proposal(number, choice, meaning, is_guess=is_guess))
        return proposals, {number for number in unmatched if statements.get(number)}

    def _may_be_a_claim(self, text: str) -> bool:
        has_name = any(each.is_name for each in self.vocabulary.mentions(text))
        return has_name and len(text.split()) >= _FEWEST_WORDS_IN_A_CLAIM

    def _proposal(self, number: int, choice: Choice, meaning: Meaning, *, is_guess: bool) -> _Proposal:
        """The KB's wording tests the match too, but is often clumsy, so the statement's own serves where it can."""
        option, sentence = meaning.option, self.reader.sentences[number - 1]
        formula = option.formula if (meaning.relation == "opposite") == choice.is_denial else negate(option.formula)
        is_plain = meaning.relation == "same" and choice.is_plain(option) and is_asserted(sentence)
        wording: str | None = f"{choice.statement}." if is_plain and not is_guess else self._say(formula)
        if choice.obvious and choice.is_copied_from(sentence):
            wording = None
        return _Proposal(number, formula, wording, is_guess)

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
