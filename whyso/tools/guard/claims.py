"""One draft's claims: a model lists them and matches them to the KB's facts, and the prover judges them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import NamedTuple

from whyso.answers.answer import Answer
from whyso.deadline import OutOfTime
from whyso.english import cues, phrasing
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.errors import WhysoError
from whyso.logic.formulas import Formula, constants, negate
from whyso.logic.parser import parse_query
from whyso.logic.printer import show
from whyso.prompts.prompt import Prompt
from whyso.tools.guard.options import Choice, Option, choice_for
from whyso.tools.guard.reader import Meaning, Reader
from whyso.tools.guard.report import Claim, Report
from whyso.tools.guard.splitting import Splitter, is_asserted, supposes
from whyso.tools.page import harmless, shortened
from whyso.tools.trusted import Scope

_MOST_REASONS, _CORRECTION_TOKENS = 6, 150


class CheckFailed(Exception):
    """The draft could not be checked. The message quotes nothing private, so the user may see it."""


class _Proposal(NamedTuple):
    """A formula that a sentence of the draft may be claiming."""

    sentence: int
    formula: Formula
    wording: str | None
    """What a second reading must find in the draft before a refutation counts. None if it has those very words."""
    is_guess: bool
    """A guess is reported only if the KB refutes it. It never counts as support."""


@dataclass(frozen=True)
class Examination:
    """The search for one draft's claims, and the prover's verdicts on them."""

    reader: Reader
    scope: Scope
    vocabulary: Vocabulary
    nearest: Nearest
    prompts: Mapping[str, Prompt]

    def findings(self, report: Report) -> Report:
        """Return the report with the draft's claims, and a reason for each sentence that was not fully checked."""
        if not (statements := self.reader.statements(self.prompts["guard_claims"])):
            raise CheckFailed("the model's reading of the draft was unusable")
        proposals, unmatched = self._proposals(statements)
        answers = {formula: self._ask(formula) for formula in dict.fromkeys(each.formula for each in proposals)}
        refuted = [each for each in proposals if answers[each.formula].verdict == "refuted"]
        misread = self._misread(refuted)
        kept = [each for each in proposals if (each in refuted or not each.is_guess) and each not in misread]
        claims = list(dict.fromkeys(self._claim(each, answers[each.formula]) for each in kept))
        reasons = {number: self._why_not_checked(number, claims) for number in range(1, len(report.sentences) + 1)}
        reasons |= dict.fromkeys(unmatched, "a claim could not be put in the KB's terms")
        reasons |= {each.sentence: "two readings disagreed" for each in misread if not each.is_guess}
        return replace(
            report, claims=tuple(claims), not_checked={number: reason for number, reason in reasons.items() if reason}
        )

    def _misread(self, refuted: list[_Proposal]) -> list[_Proposal]:
        """Ask the model whether the draft really states each refuted proposal, and return those that it does not.

        A claim stands if any one of its wordings is found.
        """
        found = {(each.sentence, each.formula) for each in refuted if each.wording is None}
        doubted = [each for each in refuted if (each.sentence, each.formula) not in found]
        asked = list(dict.fromkeys((each.sentence, each.wording or "") for each in doubted))
        stated = list(compress(asked, self.reader.states(asked, self.prompts["guard_confirm"])))
        found |= {(each.sentence, each.formula) for each in doubted if (each.sentence, each.wording) in stated}
        return [each for each in doubted if (each.sentence, each.formula) not in found]

    def _proposals(self, statements: dict[int, list[str]]) -> tuple[list[_Proposal], set[int]]:
        """Match the listed statements to the KB's facts.

        Return the proposals, and the sentences with an unmatched one.
        """
        listed = [
            (number, choice_for(part, self.vocabulary, self.nearest))
            for number, texts in statements.items()
            for text in dict.fromkeys(texts)
            if is_asserted(text) and not supposes(self.reader.sentences[number - 1])
            for part in self._parts(Splitter(self.vocabulary), text)
        ]
        meanings = self.reader.meanings([choice for _, choice in listed], self.prompts["guard_match"])
        proposals, unmatched = [], set()
        for (number, choice), meaning in zip(listed, meanings, strict=True):
            found = list(self._from_meaning(number, choice, meaning)) if meaning else []
            if all(each.is_guess for each in found):
                unmatched.add(number)
            proposals += found
        return sorted([*proposals, *self._word_for_word()], key=lambda each: each.sentence), unmatched

    def _parts(self, splitter: Splitter, text: str) -> Iterator[str]:
        """Split a text into simple statements, checking the deadline as it goes."""
        for part in splitter.parts(text):
            self.reader.deadline.check()
            yield part

    def _from_meaning(self, number: int, choice: Choice, meaning: Meaning) -> Iterator[_Proposal]:
        """Yield a proposal for the option that the model chose, and guesses for the things that this leaves out."""
        if meaning.relation not in ("same", "opposite") or not choice.is_plausible_match(meaning.option):
            return
        # A small model is too quick to say "same", so a match needs a shared word, or two things that it relates.
        is_sure = len(meaning.option.values) > 1 or bool(meaning.option.words & choice.words)
        yield self._proposal(number, choice, meaning, is_guess=not is_sure)
        for other in () if choice.is_denial else choice.covering_the_rest(meaning.option):
            yield self._proposal(number, choice, Meaning(other, "same"), is_guess=True)

    def _word_for_word(self) -> Iterator[_Proposal]:
        """Yield guesses for what the draft says in the KB's own words, whatever the model listed or was
        told to skip.
        """
        splitter = Splitter(self.vocabulary, self.reader.conversation.question)
        for number, sentence in enumerate(self.reader.sentences, 1):
            for part in self._parts(splitter, sentence):
                if is_asserted(part) and not supposes(sentence) and not cues.has_condition(sentence):
                    choice = choice_for(part, self.vocabulary)
                    for option in choice.fully_worded:
                        yield self._proposal(number, choice, Meaning(option, "same"), is_guess=True)

    def _proposal(self, number: int, choice: Choice, meaning: Meaning, *, is_guess: bool) -> _Proposal:
        """Build a proposal: the option's formula with the right sign, and the wording that would confirm a refutation.

        The KB's wording also tests the match, but is often clumsy, so the statement's own is used where it is plain.
        """
        option, sentence = meaning.option, self.reader.sentences[number - 1]
        formula = option.formula if (meaning.relation == "opposite") == choice.is_denial else negate(option.formula)
        is_plain = meaning.relation == "same" and choice.is_plain(option) and is_asserted(sentence)
        wording: str | None = f"{choice.statement}." if is_plain and not is_guess else self._say(formula)
        is_copied = option is choice.obvious and choice.is_copied_from(sentence)
        if is_copied or (is_plain and not is_guess and self._has_the_words(sentence, choice, option)):
            wording = None
        return _Proposal(number, formula, wording, is_guess)

    def _has_the_words(self, sentence: str, choice: Choice, option: Option) -> bool:
        """Tell whether the sentence has the option's predicate, values and negation, and so needs no second reading."""
        mentioned = {value for each in self.vocabulary.mentions(sentence) for value in each.values}
        # With its numbers there, the subject may be left to a pronoun.
        needed = {each for each in option.values if not isinstance(each, str)} or option.values
        return needed <= mentioned and choice.is_worded_as(sentence, option.words)

    def _ask(self, formula: Formula) -> Answer:
        """Ask the prover in strict mode. A guessed meaning that a guessed rule refutes is no ground to withhold a
        draft.
        """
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
        """Turn the prover's answer into a claim for the report, with a correction if it is refuted."""
        logic = show(proposal.formula)
        if answer.verdict != "refuted":
            return Claim(proposal.sentence, logic, "likely" if answer.verdict == "proved" else "unknown")
        reasons = "; ".join(islice(_proof_lines(answer), _MOST_REASONS))
        correction = shortened(harmless(f"{self._say(negate(proposal.formula))} Proof: {reasons}"), _CORRECTION_TOKENS)
        return Claim(proposal.sentence, logic, "unlikely", correction)

    def _why_not_checked(self, number: int, claims: list[Claim]) -> str | None:
        """Say why a sentence is not fully checked, or return None if it is."""
        if not (claims := [each for each in claims if each.sentence == number]):
            return "no claim was read"
        if any(claim.verdict == "unknown" for claim in claims):
            return "the KB does not decide a claim"
        used = {value for claim in claims for value in constants(parse_query(claim.logic))}
        mentions = self.vocabulary.mentions(self.reader.sentences[number - 1])
        return "a name or number is in no claim" if any(used.isdisjoint(each.values) for each in mentions) else None


def _proof_lines(answer: Answer) -> Iterator[str]:
    """Yield the proof's steps as sentences, the conclusion first."""
    for step in reversed(answer.proof):
        notes = [*step.get("values", ()), *([step["comment"]] if "comment" in step else ())]
        yield step["sentence"] + (f" ({', '.join(notes)})" if notes else "")
