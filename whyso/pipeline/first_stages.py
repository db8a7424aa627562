"""One question's way through translation, the prover and the bridges. Logic in strict mode loads no model here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

from whyso.answers.answer import Answer
from whyso.bridging.entailment import Entailment
from whyso.deadline import Deadline
from whyso.errors import ModelError, WhysoError
from whyso.logic.detect import looks_like_logic
from whyso.pipeline.inquiry import Inquiry, Options, strict_verdict
from whyso.prover.question import Question, read_question
from whyso.prover.strict import StrictProver
from whyso.storage import Json

if TYPE_CHECKING:
    from whyso.english.reading import Reading
    from whyso.english.translator import Translator
    from whyso.pipeline.third_stage import Abduction

Mode: TypeAlias = Literal["strict", "bridge", "abduce"]
Outcome: TypeAlias = "tuple[Answer, Abduction | None]"


class AskOptions(TypedDict, total=False):
    given: Sequence[str]
    """Premises that the caller vouches for, for this question only. One in English becomes an assumption."""
    facts: Sequence[str]
    """Trusted premises in logic from the caller's own records. One that no rule reads casts no doubt on an absence."""
    assumed: Sequence[str]
    """Premises from a model. A verdict that needs one is never verified."""
    rejected: Sequence[str]
    """Rules that no model may assume for this question."""
    context: str | None
    """English background, which `abduce` mode reads."""
    reading: Reading | Json | None
    """What `translate` gave for this query and these premises, so that they are not translated again."""
    mode: Mode
    timeout: float | None
    proofs: int
    """How many proofs to return at most, best first."""
    explain: bool
    """Whether to work out what is missing and which rules are blocked."""
    offset: int
    limit: int | None
    """Together with `offset`, which bindings of an open query to return."""
    resumable: bool
    """From a node of a LangGraph graph, run the vote as its subgraph, with its checkpointer."""


def premises_in(options: AskOptions, kind: Literal["given", "facts", "assumed"]) -> list[str]:
    texts = options.get(kind) or ()
    return [texts] if isinstance(texts, str) else list(texts)


def all_premises(options: AskOptions) -> list[str]:
    return [*premises_in(options, "given"), *premises_in(options, "assumed")]


def is_english(text: object) -> bool:
    return isinstance(text, str) and not looks_like_logic(text)


def english_in(query: str, options: AskOptions) -> str | None:
    """The first of the query and its premises that is English."""
    if not isinstance(query, str):
        raise WhysoError('the query must be text, such as "bird(Tweety)"')
    return next(filter(is_english, (query, *all_premises(options))), None)


@dataclass
class FirstStages:
    prover: StrictProver
    today: date
    mode: Mode
    deadline: Deadline
    options: AskOptions
    entailment: Callable[[], Entailment]
    typed: bool

    def translate(self, query: str, translator: Callable[[], Translator]) -> Reading | None:
        """None if all is logic, or if the vote is to read the English, as it does where there is no KB."""
        from whyso.english.reading import Reading

        if (saved := self.options.get("reading")) is not None:
            if (reading := Reading.from_json(saved)).text != query:
                raise WhysoError("the reading is of another query. Pass the one that translate() gave for this query")
            return reading
        premises = all_premises(self.options)
        if self.mode == "abduce" and not self.prover.kb.signatures:
            return None
        if self.mode == "bridge" and not (self.prover.kb.signatures or premises or self.options.get("facts")):
            remedy = "Name a KB (--kb) or give premises (--given), or let a model reason alone (--mode abduce)."
            return Reading(query, problems=[f"There is nothing to check this against. {remedy}"])
        self._read("true")
        return translator().read(query, [*premises_in(self.options, "facts"), *premises])

    def in_english(self, query: str, reading: Reading | None) -> Outcome:
        from whyso.english import answers

        if reading and reading.logic:
            supposed = [each["logic"] for each in reading.supposed]
            answer, abduction = self.in_logic(self._read(reading.logic, supposed=supposed), is_what_if=bool(supposed))
            read = answers.with_reading(answer, reading, self._strictly)
            return read, abduction if read is answer else None
        unread = reading and answers.unanswered(reading, self.today, self._strictly)
        if reading and unread and not (self.mode == "abduce" and reading.is_beyond_the_kb):
            return unread, None
        from whyso.pipeline.third_stage import Abduction

        english = [*filter(is_english, all_premises(self.options)), self.options.get("context")]
        abduction = Abduction.in_english(
            self.prover, query, self._read("true"), "\n".join(filter(None, english)) or None
        )
        abduction.answer.reading, abduction.answer.notes = (unread.reading, unread.notes) if unread else (None, [])
        return abduction.answer, abduction

    def _read(self, query: str, *, supposed: Sequence[str] = ()) -> Question:
        given, assumed = (
            [each for each in premises_in(self.options, kind) if not is_english(each)] for kind in ("given", "assumed")
        )
        return self._question(query, given, [*assumed, *supposed])

    def _question(self, query: str, given: Sequence[str], assumed: Sequence[str]) -> Question:
        rejected, facts = self.options.get("rejected", ()), self.options.get("facts", ())
        return read_question(self.prover.kb, query, given, assumed, self.today, rejected, facts)

    def _strictly(self, claim: str, supposed: Sequence[str]) -> str:
        given = [each for each in premises_in(self.options, "given") if not is_english(each)]
        return strict_verdict(self.prover, self._question(claim, [*given, *supposed], ()), self.deadline)

    def as_written(self, query: str) -> Outcome:
        return self.in_logic(self._question(query, self.options.get("given", ()), self.options.get("assumed", ())))

    def in_logic(self, question: Question, *, is_what_if: bool = False) -> Outcome:
        options = Options(
            entailment=None if self.mode == "strict" else self.entailment,
            typed=self.typed,
            is_what_if=is_what_if,
            **{key: value for key, value in self.options.items() if key in ("proofs", "explain", "offset", "limit")},  # type: ignore[arg-type]
        )
        try:
            answer = Inquiry(self.prover, question, options, self.deadline).run()
        except ModelError as error:
            if self.mode != "abduce":
                raise
            # The vote does not depend on the bridges, and reports for itself a model that is out of reach.
            answer = Inquiry(self.prover, question, replace(options, entailment=None), self.deadline).run()
            answer.notes.append(f"No bridge was tried: {error}")
        context = self.options.get("context")
        if self.mode == "abduce" and answer.verdict == "unknown":
            from whyso.pipeline.third_stage import Abduction

            return answer, Abduction.after(self.prover, question, answer, context)
        if context:
            answer.notes.append("The English context was not read: only the last stage of abduce mode reads it.")
        return answer, None
