"""An answer to an English question. It rests on the reading, so it is never verified."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TypeAlias

from whyso.answers.answer import Answer
from whyso.answers.translation import translation_statement
from whyso.english.reading import Reading
from whyso.errors import WhysoError
from whyso.logic.formulas import Atom, Formula, conjoin, negate
from whyso.logic.printer import show
from whyso.prover.search.attempt import Proof
from whyso.storage import Json

Strictly: TypeAlias = Callable[[str, Sequence[str]], str]
"""The strict verdict on a claim, given the question's trusted premises and these."""

_STRICT = {"proved": "proved", "likely": "proved", "refuted": "refuted", "unlikely": "refuted"}


def unanswered(reading: Reading, today: date, strictly: Strictly) -> Answer:
    """For a text with no one reading."""
    answer = Answer(reading.text, "timeout" if reading.timed_out else "unknown", today)
    answer.reading = reading.to_json() | {"candidates": _tried(reading, strictly)}
    answer.notes = reading.problems + ["The time ran out while the English was read. Allow more."] * reading.timed_out
    return answer


def with_reading(answer: Answer, reading: Reading, strictly: Strictly) -> Answer:
    """Adds the reading to the answer for its logic. Where another reading has the opposite verdict, neither counts."""
    candidates = _tried(reading, strictly)
    side = _STRICT.get(answer.verdict)
    if side and any(each["verdict"] in _STRICT and each["verdict"] != side for each in candidates):
        disputed = reading.unsettled(
            "The readings disagree. Say which you mean, or ask one as logic.", is_ambiguous=True
        )
        return unanswered(disputed, answer.today, strictly)
    answer.query, answer.reading = reading.text, reading.to_json() | {"candidates": candidates}
    answer.notes = reading.problems + answer.notes
    if side:
        answer.exact = _exact(answer, reading, side, strictly)
    return answer


def assume_translation(answer: Answer) -> None:
    """The last step, whichever stage answered."""
    if answer.reading and answer.reading["logic"] and answer.verdict not in ("unknown", "timeout"):
        reading = answer.reading
        score = reading["score"] or 1.0
        assumption = {"statement": translation_statement(reading), "score": score, "kind": "translation"}
        answer.assumptions = [assumption | {"sentence": reading["sentence"]}, *answer.assumptions]
        if side := _STRICT.get(answer.verdict):
            answer.verdict = "likely" if side == "proved" else "unlikely"
            answer.score = max(round((answer.score or 1.0) * score, 4), 0.0001)


def _tried(reading: Reading, strictly: Strictly) -> list[Json]:
    def verdict(candidate: Json) -> str:
        try:
            return strictly(candidate["logic"], [each["logic"] for each in candidate.get("supposed", ())])
        except WhysoError:
            return "unknown"

    return [each | {"verdict": verdict(each)} for each in reading.candidates]


def _exact(answer: Answer, reading: Reading, side: str, strictly: Strictly) -> Json | None:
    """The claim to ask for a verified answer on the same side. Unless it has just been verified, it is tried."""
    given = [each["logic"] for each in reading.supposed]
    if answer.verified:
        return {"claim": answer.checked, "given": [], "verdict": side}
    claim = answer.checked
    if answer.method == "bridge":
        if answer.bindings or not (sources := _bridged_from(answer.proofs[0])):
            return None
        claim = show(conjoin(sources) if side == "proved" else negate(conjoin(sources)))
    return {"claim": claim, "given": given, "verdict": side} if strictly(claim, given) == side else None


def _bridged_from(proof: Proof) -> list[Formula]:
    """What the last step starts from, if that step is a bridge: the KB's own words for the claim."""
    last = proof.steps[proof.conclusions[0]]
    used = [proof.steps[each].conclusion for each in last.uses]
    is_bridge = last.statement is not None and last.statement.origin == "assumption"
    return [each for each in used if not (isinstance(each, Atom) and each.is_type)] if is_bridge else []
