"""One draft's claims: a model translates them, the prover judges them, and a model confirms each refutation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from whyso.answers.answer import Answer
from whyso.deadline import OutOfTime
from whyso.english.phrasing import in_words, sentence
from whyso.english.resolving import MOST_MEANINGS, Resolved, Translation, resolve
from whyso.english.vocabulary import Vocabulary
from whyso.errors import DatabaseError, WhysoError
from whyso.logic.formulas import Compare, Exists, Formula, Value, Var, constants, free_variables, is_term, negate
from whyso.logic.printer import show, show_value
from whyso.proof.verdict import VERIFIED
from whyso.tools.guard.reader import Reader
from whyso.tools.guard.report import Claim, Report
from whyso.tools.guard.rules import Restatement, restatement
from whyso.tools.page import harmless, shortened
from whyso.tools.trusted import Scope

_MOST_REASONS, _CORRECTION_TOKENS = 6, 150
_DIGITS = re.compile(r"[1-9]\d*")


class CheckFailed(WhysoError):
    """The draft could not be checked. The message quotes nothing private, so the user may see it."""


class _Judged(NamedTuple):
    """A claim of one sentence, with the prover's answer. None if the claim's possible meanings get different ones."""

    sentence: int
    resolved: Resolved
    answer: Answer | None
    rule: Restatement | None = None
    """Takes the place of the answer, for a claim that restates a rule."""

    @property
    def holds(self) -> bool | None:
        """Whether the KB supports the claim or refutes it. None if it does neither."""
        if self.rule:
            return self.rule.is_right
        return self.answer.verdict == "proved" if self.answer and self.answer.verified else None


@dataclass(frozen=True)
class Examination:
    """The search for one draft's claims, and the prover's verdicts on them."""

    reader: Reader
    scope: Scope

    @property
    def _vocabulary(self) -> Vocabulary:
        return self.reader.briefing.vocabulary

    def findings(self, report: Report) -> Report:
        """Return the report with the draft's claims, and a reason for each sentence that was not fully checked."""
        if (translations := self.reader.claims()) is None:
            raise CheckFailed("the model's reading of the draft was unusable")
        found = [
            (number, self._best_wording(number, each))
            for number in sorted(translations)
            for each in translations[number]
        ]
        judged = [each for _, each in found if each]
        refuted = [each for each in judged if each.holds is False]
        are_stated = self.reader.states([(each.sentence, self._words(each)) for each in refuted])
        misread = [each for each, is_stated in zip(refuted, are_stated, strict=True) if not is_stated]
        kept = [each for each in judged if each not in misread]
        reasons = {number: self._why_not_checked(number, kept) for number in range(1, len(report.sentences) + 1)}
        reasons |= {number: "a claim could not be put in the KB's terms" for number, each in found if not each}
        reasons |= {each.sentence: "two readings disagreed" for each in misread}
        return replace(
            report,
            claims=tuple(dict.fromkeys(map(self._claim, kept))),
            not_checked={number: reason for number, reason in reasons.items() if reason},
        )

    def _words(self, refuted: _Judged) -> str:
        """The statement for the second reading. A draft gives a rule's number, and seldom all its conditions."""
        words = refuted.resolved.words(self._vocabulary)
        if not refuted.rule:
            return words
        numbers = ", ".join(map(show_value, refuted.rule.new_numbers))
        return f"The figure {numbers} is right in this rule, whose other details do not matter here: {words}"

    def _best_wording(self, number: int, translation: Translation) -> _Judged | None:
        """Judge a claim. Another wording counts only if it is refuted, since only a refutation gets confirmed."""
        main, *alternatives = translation.wordings
        if (judged := self._judged(number, main)) and judged.holds is not None:
            return judged
        others = (self._judged(number, each) for each in alternatives)
        return next((each for each in others if each and each.holds is False), judged)

    def _judged(self, number: int, translation: Translation) -> _Judged | None:
        """Ask the prover for each meaning of a claim. None if its logic is faulty: a repair would be a third call."""
        if rule := restatement(translation.logic, self._vocabulary.kb):
            return _Judged(number, Resolved((), rule.stated), None, rule)
        try:
            meanings, is_settled = resolve(translation, self.reader.briefing, self._look_up)
        except (CheckFailed, DatabaseError):
            raise
        except WhysoError:
            return None
        try:
            answers = [self._ask(each) for each in meanings]
        except WhysoError as error:
            # An error cites the statement at fault. One of the KB's must fail the check, and not pass the draft.
            if str(error).startswith(("query", "premise")):
                return None
            raise
        verdicts = {each.verdict for each in answers}
        is_decided = not verdicts >= {*VERIFIED} if is_settled else len(verdicts) == 1 and len(answers) < MOST_MEANINGS
        return _Judged(number, meanings[0], answers[0] if is_decided else None)

    def _look_up(self, query: Formula) -> Sequence[Mapping[Var, Value]]:
        answer = self._ask(Resolved((), query))
        return answer.proofs[0].bindings or [{}] if answer.verdict == "proved" else ()

    def _ask(self, resolved: Resolved) -> Answer:
        """Ask in strict mode. A guessed meaning that a guessed rule refutes is no ground to withhold a draft."""
        deadline = self.reader.translator.deadline
        deadline.check()
        answer = self.scope.ask(
            show(resolved.claim),
            given=self._given(resolved),
            mode="strict",
            explain=False,
            timeout=deadline.remaining(),
        )
        if answer.verdict == "timeout":
            raise OutOfTime
        # With a what-if, the contradiction may be the draft's own supposition.
        if answer.verdict == "inconsistent" and not resolved.supposed:
            conflict = "; ".join(each["statement"] for each in answer.conflict)
            raise CheckFailed("the KB contradicts itself on a claim") from WhysoError(conflict)
        return answer

    def _given(self, resolved: Resolved) -> tuple[str, ...]:
        with self.scope.reasoner.snapshot(self.reader.translator.deadline):
            return tuple(resolved.premises(self.scope.reasoner.kb))

    def _claim(self, judged: _Judged) -> Claim:
        """Turn the prover's answer into a claim for the report, with a correction if it is refuted."""
        logic, given = show(judged.resolved.claim), self._given(judged.resolved)
        if judged.holds is not False:
            return Claim(judged.sentence, logic, "likely" if judged.holds else "unknown", given=given)
        if judged.rule:
            rules = (sentence(each, self._vocabulary) for each in judged.rule.originals)
            correction = f"The rule has another number. It says: {' '.join(rules)}"
        else:
            assert judged.answer
            reasons = "; ".join(islice(_proof_lines(judged.answer), _MOST_REASONS))
            correction = f"{self._what_holds(judged.resolved)} Proof: {reasons}"
        return Claim(judged.sentence, logic, "unlikely", shortened(harmless(correction), _CORRECTION_TOKENS), given)

    def _what_holds(self, refuted: Resolved) -> str:
        """Deny a claim in words. If it gave a total or a constant the wrong value, add the right one."""
        claim, variables = refuted.claim, tuple(free_variables(refuted.claim))
        denial = in_words(refuted.supposed, negate(Exists(variables, claim) if variables else claim), self._vocabulary)
        if isinstance(claim, Compare) and claim.operator == "=" and is_term(claim.right) and not variables:
            for binding in self._ask(replace(refuted, claim=Compare("=", Var("?value"), claim.left))).bindings:
                return f"{denial} {sentence(Compare('=', claim.left, str(binding['value'])), self._vocabulary)}"
        return denial

    def _why_not_checked(self, number: int, judged: list[_Judged]) -> str | None:
        """Say why a sentence is not fully checked, or return None if it is."""
        if not (own := [each for each in judged if each.sentence == number]):
            return "no claim was read"
        if any(each.holds is None for each in own):
            return "the KB does not decide a claim"
        text = self.reader.sentences[number - 1]
        # What is only supposed has not been checked.
        formulas = [formula for each in own for formula in (each.resolved.described, each.resolved.claim)]
        used = {value for formula in formulas for value in constants(formula)}
        lacks_a_name = any(used.isdisjoint(each.values) for each in self._vocabulary.mentions(text))
        lacks_a_number = not _numbers(text) <= _numbers(" ".join(map(show, formulas)))
        return "a name or number is in no claim" if lacks_a_name or lacks_a_number else None


def _numbers(text: str) -> set[str]:
    return set(_DIGITS.findall(re.sub(r",(?=\d{3})", "", text)))


def _proof_lines(answer: Answer) -> Iterator[str]:
    """Yield the proof's steps as sentences, the conclusion first."""
    for step in reversed(answer.proof):
        notes = [*step.get("values", ()), *([step["comment"]] if "comment" in step else ())]
        yield step["sentence"] + (f" ({', '.join(notes)})" if notes else "")
