"""A reading of an English text, as the assumption that an answer lists."""

from whyso.logic.formulas import Forall, Iff, free_variables
from whyso.logic.names import SLOT, TRANSLATION_MARK, atom
from whyso.logic.parser import parse_query
from whyso.logic.printer import show
from whyso.storage import Json


def is_the_reading(assumption: Json, answer: Json) -> bool:
    """Whether an assumption is the query's own reading. A vote's translated sentences have the same `kind`."""
    reading = answer["reading"]
    return bool(reading and reading["logic"]) and assumption["statement"] == translation_statement(reading)


def translation_statement(reading: Json) -> str:
    """State a reading as `text <-> logic`, with the text as a new proposition, so that it asserts no fact."""
    formula = parse_query(reading["logic"])
    variables = tuple(free_variables(formula))
    text = atom(TRANSLATION_MARK + SLOT.sub("-", " ".join(reading["text"].split())), variables)
    return show(Forall(variables, Iff(text, formula)) if variables else Iff(text, formula))


def reading_assumption(reading: Json) -> Json:
    statement, score = translation_statement(reading), reading["score"] or 1.0
    return {"statement": statement, "score": score, "kind": "translation", "sentence": reading["sentence"]}
