"""One draft's claims: a model lists them, Whyso's translator puts them in logic, and the prover judges them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from langchain_core.runnables.config import ContextThreadPoolExecutor

from whyso.deadline import OutOfTime
from whyso.english import cues, phrasing
from whyso.english.translator import Translator
from whyso.english.vocabulary import Vocabulary
from whyso.errors import ModelError, WhysoError
from whyso.logic.formulas import Formula, atoms, conjuncts, constants, free_variables, negate
from whyso.logic.parser import parse_query
from whyso.logic.printer import show
from whyso.prompts.prompt import Prompt
from whyso.prover.answer import Answer
from whyso.tools.bounds import one_line, shortened
from whyso.tools.guard.reader import Reader
from whyso.tools.guard.report import Claim, Report
from whyso.tools.trusted import Scope

_TRANSLATIONS_AT_ONCE = 16
_MOST_REASONS, _CORRECTION_TOKENS = 6, 150
_FEWEST_WORDS_IN_A_CLAIM = 3


class CheckFailed(Exception):
    """Its text may go to the user."""


class _Proposal(NamedTuple):
    sentence: int
    formula: Formula
    is_doubted: bool
    """Such a reading can support nothing. It counts only if it is refuted and the draft is then found to state it."""


@dataclass(frozen=True)
class Examination:
    reader: Reader
    translator: Translator
    scope: Scope

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        with self.reader.deadline.paused():
            return Vocabulary(self.translator.kb, self.scope.given)

    def findings(self, report: Report, claims_prompt: Prompt, confirm_prompt: Prompt) -> Report:
        if not (statements := self.reader.statements(claims_prompt)):
            raise CheckFailed("the model's reading of the draft was unusable")
        proposals, gaps = self._proposals(statements)
        answers = {formula: self._ask(formula) for formula in dict.fromkeys(each.formula for each in proposals)}
        refuted = [each for each in proposals if answers[each.formula].verdict == "refuted"]
        stated = self.reader.states([(each.sentence, self._say(each.formula)) for each in refuted], confirm_prompt)
        misread = [each for each, is_stated in zip(refuted, stated, strict=True) if not is_stated]
        gaps |= {each.sentence: "two readings disagreed" for each in misread if not each.is_doubted}
        kept = [each for each in proposals if each not in misread and (each in refuted or not each.is_doubted)]
        claims = list(dict.fromkeys(self._claim(each, answers[each.formula]) for each in kept))
        for number in range(1, len(report.sentences) + 1):
            if number not in gaps and (gap := self._gap(number, [each for each in claims if each.sentence == number])):
                gaps[number] = gap
        return replace(report, claims=tuple(claims), not_checked=gaps)

    def _proposals(self, statements: dict[int, list[str]]) -> tuple[list[_Proposal], dict[int, str]]:
        listed = [(number, text, False) for number, texts in statements.items() for text in texts]
        # A sentence may have been passed over because the draft said so.
        passed_over = [
            (number, text, True)
            for number, text in enumerate(self.reader.sentences, 1)
            if not statements.get(number) and self._may_be_a_claim(text)
        ]
        texts = list(dict.fromkeys(text for _, text, _ in listed + passed_over))
        with ContextThreadPoolExecutor(_TRANSLATIONS_AT_ONCE) as pool:
            readings = dict(zip(texts, pool.map(self._translate, texts), strict=True))
        proposals = [
            _Proposal(number, formula, is_doubted or is_raw)
            for number, text, is_raw in listed + passed_over
            for formula, is_doubted in readings[text]
        ]
        unread = [number for number, text, _ in listed if all(is_doubted for _, is_doubted in readings[text])]
        return list(dict.fromkeys(proposals)), dict.fromkeys(unread, "a claim could not be put in the KB's terms")

    def _may_be_a_claim(self, text: str) -> bool:
        is_statement = len(text.split()) >= _FEWEST_WORDS_IN_A_CLAIM and not text.endswith("?")
        return is_statement and any(each.is_name for each in self._vocabulary.mentions(text))

    def _translate(self, text: str) -> list[tuple[Formula, bool]]:
        """Each part that the KB could decide, and whether it is doubted. What holds only on a condition is no claim."""
        if cues.has_condition(text):
            return []
        try:
            reading = self.translator.read(text, self.scope.given)
            options = [(reading.to_json(), False), *((each, True) for each in reading.candidates)]
            read = [
                (parse_query(each["logic"]), doubt)
                for each, doubt in options
                if each["logic"] and not each.get("supposed")
            ]
        except ModelError:
            raise
        except WhysoError:
            return []
        if reading.timed_out:
            raise OutOfTime
        return [
            (part, is_doubted)
            for formula, is_doubted in read
            for part in ([formula] if free_variables(formula) else conjuncts(formula))
            if constants(part) and all(atom.signature() in self._vocabulary.predicates for atom in atoms(part))
        ]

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
        return phrasing.sentence(formula, self._vocabulary)

    def _claim(self, proposal: _Proposal, answer: Answer) -> Claim:
        logic = show(proposal.formula)
        if answer.verdict != "refuted":
            return Claim(proposal.sentence, logic, "likely" if answer.verdict == "proved" else "unknown")
        reasons = "; ".join(islice(_reasons(answer), _MOST_REASONS))
        correction = shortened(one_line(f"{self._say(negate(proposal.formula))} Proof: {reasons}"), _CORRECTION_TOKENS)
        return Claim(proposal.sentence, logic, "unlikely", correction)

    def _gap(self, number: int, claims: list[Claim]) -> str | None:
        if not claims:
            return "no claim was read"
        if any(claim.verdict == "unknown" for claim in claims):
            return "the KB does not decide a claim"
        used = {value for claim in claims for value in constants(parse_query(claim.logic))}
        mentions = self._vocabulary.mentions(self.reader.sentences[number - 1])
        return "a name or number is in no claim" if any(used.isdisjoint(each.values) for each in mentions) else None


def _reasons(answer: Answer) -> Iterator[str]:
    for step in reversed(answer.proof):
        notes = [*step.get("values", ()), *([step["comment"]] if "comment" in step else ())]
        yield step["sentence"] + (f" ({', '.join(notes)})" if notes else "")
