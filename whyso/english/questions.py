"""Read a question and its English premises: translate, resolve, and have the reading compared with the text."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from whyso.deadline import OutOfTime
from whyso.english.briefing import Briefing
from whyso.english.faithfulness import differences
from whyso.english.phrasing import sentence
from whyso.english.reading import Reading
from whyso.english.resolving import MOST_MEANINGS, Resolved, Translation, as_premise, resolve, unknown_atoms
from whyso.english.translator import Translator
from whyso.english.vocabulary import Nearest, Vocabulary
from whyso.errors import DatabaseError, LimitError, UnfinishedReplyError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.logic.detect import looks_like_logic
from whyso.logic.formulas import Value, Var, atoms, free_variables
from whyso.logic.parser import parse_query
from whyso.logic.printer import quote, show
from whyso.logic.times import Clock
from whyso.prompts.prompt import Prompt
from whyso.proof.verdict import VERIFIED, Verdict
from whyso.prover.question import read_question
from whyso.storage import Json

PROMPT_NAMES = ("question", "faithful")
MOST_CHARACTERS = 1000
MOST_ENGLISH_PREMISES = 20
# The comparison gives yes or no, and no probability. This keeps a reading that passed below what is certain.
SCORE = 0.9
_MOST_READINGS = 4
_ONE_READING = r'\{"readings": \[\{%s\}\]\}'


class Readings(BaseModel):
    readings: list[Translation] = Field(description="One, unless the text has meanings with different answers.")


@dataclass(frozen=True)
class QuestionReader:
    """Translates one question and its English premises, within the translator's deadline."""

    kb: KnowledgeBase
    translator: Translator
    prompts: Mapping[str, Prompt]
    clock: Clock
    ask_strictly: Callable[[str, Sequence[str]], tuple[Verdict, Sequence[Mapping[Var, Value]]]]
    """Gives the verdict and bindings of a query in logic, with these premises."""
    nearest: Nearest | None = None

    def read(self, query: str, premises: Sequence[str]) -> Reading:
        """Translate the query and whichever premises are English. Each text may use the predicates of those before it.

        A text that cannot be read, or a timeout, gives a reading with no logic. Too long a text raises `LimitError`.
        """
        english = [each for each in premises if not looks_like_logic(each)]
        known = [each for each in premises if each not in english]
        _require_limits(query, english)
        # A mistake in the logic is reported before any model runs.
        read_question(self.kb, query if looks_like_logic(query) else "true", known, (), self.clock)
        supposed = []
        try:
            for premise in english:
                part = self._read(premise, known, is_query=False)
                if part.logic is None:
                    return Reading(query, problems=[f"The premise {quote(premise)} was not read.", *part.problems])
                supposed.append(part)
                known.append(part.logic)
            reading = Reading(query, query, query, 1.0) if looks_like_logic(query) else self._read(query, known)
        except OutOfTime:
            return Reading(query, timed_out=True)
        return self._without_idle_conditions(reading.after(supposed))

    def _read(self, text: str, premises: list[str], *, is_query: bool = True) -> Reading:
        """Translate one text. A faulty or unfaithful translation is sent back once."""
        with self.translator.deadline.paused():
            vocabulary = Vocabulary(self.kb, premises, text)
        briefing = Briefing(self.translator, vocabulary, self.clock, text, self.nearest)
        attempts = []

        def faults_in(reply: Readings) -> list[str]:
            attempts.append(self._reading(reply, briefing, premises, is_query))
            return [] if attempts[-1].is_ambiguous else attempts[-1].problems

        asked = " ".join(text.split()) if is_query else f"(A statement, not a question.) {' '.join(text.split())}"
        patterns: Sequence[str | None] = [None, None]
        if self.translator.is_embedded:
            first = briefing.grammar.translation(len(text), may_suppose=is_query)
            patterns = [_ONE_READING % each for each in (first, briefing.grammar.in_own_words(len(text)))]
        written = self.translator.write(
            self.prompts["question"].render(vocabulary=briefing.vocabulary_text, names=briefing.hints, text=asked),
            Readings,
            faults_in,
            max_tokens=400 + len(text),
            pattern=patterns[0],
            retry_pattern=patterns[1],
        )
        reading = attempts[-1] if written.reply else Reading(text, problems=written.faults)
        if reading.logic is None and not (reading.problems or reading.is_ambiguous):
            closest = ", ".join(quote(each.spelling) for each in vocabulary.relevant(text, 3))
            reading.problems = ["The KB has no words for this." + (closest and f" The closest are {closest}.")]
        return reading

    def _reading(self, reply: Readings, briefing: Briefing, premises: list[str], is_query: bool) -> Reading:
        """Resolve and check the model's reply. The reading's problems are the faults to send back."""
        text, vocabulary = briefing.text, briefing.vocabulary
        translations = [each for each in reply.readings if each.logic.strip()][:_MOST_READINGS]
        try:
            meanings = [self._decided_wording(each, briefing, premises, is_query) for each in translations]
        except DatabaseError:
            raise
        except WhysoError as error:
            return Reading(text, problems=[str(error)])
        if not (found := list(dict.fromkeys(each for own, _ in meanings for each in own))):
            return Reading(text)
        first, *others = listed = [self._listed(each, vocabulary) for each in found]
        is_settled = not others or (len(meanings) == 1 and meanings[0][1])
        if not (is_settled or (is_query and self._agree(found, premises))):
            problem = "The text can be read in several ways. Say which you mean, or ask one as logic."
            return Reading(text, candidates=listed, problems=[problem], is_ambiguous=True)
        reading = Reading(text, first["logic"], first["sentence"], SCORE, first.get("supposed", []), others)
        words = found[0].words(vocabulary)
        try:
            [difference] = differences(self.translator, [(briefing.dated(text), words)], self.prompts["faithful"])
        except UnfinishedReplyError as error:
            return reading.unsettled(f"The reading could not be checked: {error}", is_ambiguous=True)
        return reading.unsettled(f"{quote(words)} is not what the text says. {difference}") if difference else reading

    def _decided_wording(
        self, translation: Translation, briefing: Briefing, premises: list[str], is_query: bool
    ) -> tuple[list[Resolved], bool]:
        """Resolve the first wording that the prover decides, or else the main one. Only its faults are raised."""
        main, *alternatives = translation.wordings
        resolved = self._resolved(main, briefing, premises, is_query)
        if is_query and alternatives and self._verdict(resolved[0][0], premises) not in VERIFIED:
            for each in alternatives:
                with suppress(WhysoError):
                    other = self._resolved(each, briefing, premises, is_query)
                    if self._verdict(other[0][0], premises) in VERIFIED:
                        return other
        return resolved

    def _resolved(
        self, translation: Translation, briefing: Briefing, premises: list[str], is_query: bool
    ) -> tuple[list[Resolved], bool]:
        """Resolve a translation as `resolve` does, and raise what the prover would, if it cannot be asked."""
        meanings, is_settled = resolve(
            translation, briefing, lambda query: self.ask_strictly(show(query), premises)[1], is_query=is_query
        )
        claim, assumed = show(meanings[0].claim), meanings[0].premises(self.kb)
        if assumed and not is_query:
            raise WhysoError("Write a statement's conditions in its logic, as a rule with ->.")
        read_question(self.kb, claim, premises, assumed + [claim] * (not is_query), self.clock)
        if is_query:
            # Some faults, such as a division by zero, show only once there are values.
            self._verdict(meanings[0], premises)
        return meanings, is_settled

    def _verdict(self, resolved: Resolved, premises: list[str]) -> Verdict:
        return self.ask_strictly(show(resolved.claim), [*premises, *resolved.premises(self.kb)])[0]

    def _agree(self, readings: list[Resolved], premises: list[str]) -> bool:
        """Whether every reading is a yes-or-no question with the same answer, so that the choice does not matter."""
        if len(readings) >= MOST_MEANINGS or any(free_variables(each.claim) for each in readings):
            return False
        verdicts = {self._verdict(each, premises) for each in readings}
        return len(verdicts) == 1 and verdicts <= set(VERIFIED)

    def _listed(self, resolved: Resolved, vocabulary: Vocabulary) -> Json:
        supposed = [
            {"logic": as_premise(each, self.kb), "sentence": sentence(each, vocabulary)} for each in resolved.supposed
        ]
        listed: Json = {"logic": show(resolved.claim), "sentence": sentence(resolved.claim, vocabulary)}
        return listed | {"supposed": supposed} if supposed else listed

    def _without_idle_conditions(self, reading: Reading) -> Reading:
        """Refuse a condition on one of the KB's things, in words that nothing else uses.

        It may be meant to overturn what the KB says, and the answer would silently ignore it.
        """
        if reading.logic is None or not reading.supposed:
            return reading
        vocabulary = Vocabulary(self.kb, text=reading.text)
        formulas = [parse_query(each) for each in (*(each["logic"] for each in reading.supposed), reading.logic)]
        for condition, formula in zip(reading.supposed, formulas, strict=False):
            elsewhere = {each.signature() for other in formulas if other is not formula for each in atoms(other)}
            for each in unknown_atoms(formula, vocabulary):
                is_known = any(isinstance(arg, str) and arg in vocabulary.kb.names for arg in each.args)
                if is_known and each.signature() not in elsewhere:
                    unread = reading.unsettled(f"The KB has no words for this condition: {condition['sentence']}")
                    return replace(unread, candidates=[])
        return reading


def _require_limits(query: str, english: list[str]) -> None:
    if len(english) > MOST_ENGLISH_PREMISES:
        raise LimitError(
            f"at most {MOST_ENGLISH_PREMISES} premises may be English. Put them in a document, and use: whyso import"
        )
    if any(len(each) > MOST_CHARACTERS and not looks_like_logic(each) for each in (query, *english)):
        raise LimitError(
            f"an English question or premise has at most {MOST_CHARACTERS:,} characters. "
            "Ask one thing at a time, and give background as the context in abduce mode"
        )
