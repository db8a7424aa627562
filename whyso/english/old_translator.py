"""English to a checked reading: the chat model proposes one, and it stands only if the checks find the same meaning."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from whyso.deadline import Budget, Deadline, OutOfTime
from whyso.english import checks, cues
from whyso.english.cues import without_asides
from whyso.english.interpretation import Interpretation
from whyso.english.naming import with_kb_spellings
from whyso.english.reading import Reading
from whyso.english.replies import Draft, Part, read_reply
from whyso.english.request import request_for
from whyso.english.scopes import split_conditions
from whyso.english.text import Text
from whyso.english.vocabulary import Vocabulary
from whyso.errors import LimitError, ModelError, WhysoError
from whyso.logic.detect import looks_like_logic
from whyso.logic.printer import quote
from whyso.logic.times import Clock
from whyso.models.sampling import Sampler
from whyso.prompts.prompt import Prompt
from whyso.prover.entailment import Entailment
from whyso.prover.question import read_question
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver

MOST_CHARACTERS = 1000
MOST_ENGLISH_PREMISES = 20

_CUT_OFF = "The reply was too long."


@dataclass
class Translator:
    """Translates one question and its English premises, within one deadline."""

    prover: StrictProver
    sampler: Sampler
    entailment: Callable[[], Entailment]
    prompt: Prompt
    clock: Clock
    deadline: Deadline

    def read(self, query: str, premises: Sequence[str]) -> Reading:
        """Translate the query and whichever premises are English. Each text may use the predicates of those before it.

        A text that cannot be read, or a timeout, gives a reading with no logic. Too long a text raises `LimitError`.
        """
        english = [each for each in premises if not looks_like_logic(each)]
        known = [each for each in premises if each not in english]
        _require_limits(query, english)
        # A mistake in the logic is reported before any model runs.
        read_question(self.prover.kb, query if looks_like_logic(query) else "true", known, (), self.clock)
        supposed = []
        try:
            for premise in english:
                part = self._read(premise, known, is_premise=True)
                if part.logic is None:
                    return Reading(query, problems=[f"The premise {quote(premise)} was not read.", *part.problems])
                supposed.append(replace(part, text=premise))
                known.append(part.logic)
            reading = Reading(query, query, query, 1.0) if looks_like_logic(query) else self._read(query, known)
        except OutOfTime:
            return Reading(query, timed_out=True)
        return replace(reading, text=query).after(supposed)

    def _read(self, written: str, premises: list[str], *, is_premise: bool = False) -> Reading:
        """Translate one text. A draft with faults is sent back once, and an undecided reading gets a second opinion."""
        with self.deadline.paused():
            vocabulary = Vocabulary(self.prover.kb, premises, written)
        text = Text(without_asides(written), vocabulary, self._nearest)
        draft, faults = self._draft(text)
        if faults:
            draft, faults = self._draft(text, faults)
        reading = Interpretation(text, self._judge, is_premise).of(draft, faults)
        if reading.logic:
            try:
                assumed = [*(each["logic"] for each in reading.supposed), *[reading.logic] * is_premise]
                read_question(self.prover.kb, reading.logic, premises, assumed, self.clock)
            except WhysoError as error:
                return reading.unsettled(f"The reading cannot be asked: {error}")
            if not (faults or is_premise) and self._is_undecided(reading, premises):
                other = Interpretation(text, self._judge).second_opinion(draft)
                return other if other and other.logic and not self._is_undecided(other, premises) else reading
        return reading

    def _is_undecided(self, reading: Reading, premises: list[str]) -> bool:
        question = read_question(self.prover.kb, reading.logic or "true", premises, (), self.clock)
        with suppress(OutOfTime):
            world = World(self.prover.theory, question.premises, self.clock, Budget(self.deadline), question.query)
            return self.prover.decide(world, question.query, slice(1)).side == "neither"
        return False

    def _draft(self, text: Text, earlier_faults: Sequence[str] = ()) -> tuple[Draft, list[str]]:
        """Ask the chat model for a draft. Return it in the KB's spellings, with the faults that the checks find."""
        [reply] = self.sampler.sample([request_for(text, self.prompt, earlier_faults)], self.deadline)
        [sample] = reply.samples
        if sample.cut_off:
            return Draft(fault=_CUT_OFF), [_CUT_OFF]
        draft = read_reply(sample.text)

        def link(parts: list[Part]) -> list[Part]:
            return [each._replace(formula=each.formula and with_kb_spellings(each.formula, text)) for each in parts]

        draft = replace(draft, supposed=link(draft.supposed), claims=link(draft.claims))
        if len(draft.claims) == 1 and (rule := draft.claims[0].formula) and cues.has_condition(text.written):
            # A hosted model may write a what-if as one rule.
            conditions, claim = split_conditions([], rule)
            if conditions:
                draft = Draft([*draft.supposed, *(Part(None, each) for each in conditions)], [Part(None, claim)])
        return draft, [draft.fault] if draft.fault else checks.faults(draft.supposed, draft.claims[0], text)

    def _nearest(self, text: str, sentences: Sequence[str], most: int) -> Sequence[int]:
        """Return the positions of the sentences closest to the text, or none if the model cannot be reached."""
        try:
            return self.entailment().nearest(text, sentences, most, self.deadline)
        except ModelError:
            # Shared words still rank them, and the translation reports a model that is out of reach.
            return ()

    def _judge(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Score how likely the second sentence of each pair is to follow from the first."""
        return [each.entails for each in self.entailment().judge(pairs, self.deadline)]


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
