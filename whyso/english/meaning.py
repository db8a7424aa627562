"""Whether a formula says what a statement does: an entailment model compares the two as sentences, both ways.

Such models are poor at counting negations, so those are counted apart, and the sentences compared without them.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from whyso.english import cues, phrasing
from whyso.english.naming import fitting
from whyso.english.text import Frame, Text
from whyso.english.widening import wider
from whyso.errors import ModelError
from whyso.logic.formulas import (
    Exists,
    Formula,
    Implies,
    Not,
    as_literal,
    conjoin,
    conjuncts,
    constants,
    free_variables,
    negate,
)
from whyso.words import fold

Judge: TypeAlias = Callable[[Sequence[tuple[str, str]]], Sequence[float]]
"""For each pair of sentences, how likely it is that the second follows from the first."""

_POSSIBLE, _ENOUGH, SURE = 0.1, 0.5, 0.9
# A correction must be this much better than what the chat model wrote.
_MARGIN = 0.25
_ASKER = re.compile(r"\b(?:I|me|[Ww]e|us|[Yy]ou)\b(?!['’])")
_UNMEANT = re.compile(r"\b(?:an?|the|do|does)\b ?|(?<=\w\w\w)s\b")


class Match(NamedTuple):
    formula: Formula
    score: float
    correction: str | None = None


def match(formula: Formula, statement: Frame, negations: int, text: Text, judge: Judge) -> Match | None:
    """The formula, or else its negation or converse, if that is what the statement says."""
    if (found := _best(formula, statement, negations, text, judge)) is None:
        return None
    for part in conjuncts(found.formula):
        literal = as_literal(part)
        for atom in wider(literal[0], text.vocabulary) if literal else ():
            other = _with(found.formula, part, Not(atom) if isinstance(part, Not) else atom)
            with suppress(ModelError):
                same = _best(other, statement, negations, text, judge)
                if same and same.score >= SURE and not same.correction:
                    found = same._replace(correction=found.correction)
                    break
    return found


def _best(formula: Formula, statement: Frame, negations: int, text: Text, judge: Judge) -> Match | None:
    if main := phrasing.main_part(formula, text.vocabulary):
        statement = statement._replace(words=cues.without_negation(statement.words)[0])
        variants = _variants(formula, main, text)
        said = [_said(_affirmed(each.formula, negations, text), text) for each in variants]
        said = [_without_double_negation(each) for each in said]
    else:
        variants, said = [Match(formula, 1.0)], [_said(formula, text)]
        if (cues.without_negation(said[0].words)[1] - negations) % 2:
            return None
    for variant, frame in zip(variants, said, strict=True):
        if (_bare(frame.words), frame.values) == (_bare(statement.words), statement.values):
            return variant
    try:
        scores = _equivalences(said, statement, judge)
    except ModelError:
        # With no judge, the same words about the same things in the same order will do.
        if (_outline(said[0]), said[0].values) == (_outline(statement), statement.values):
            return variants[0]._replace(score=_ENOUGH)
        raise
    scored = [each._replace(score=score) for each, score in zip(variants, scores, strict=True)]
    best = max(scored, key=lambda each: each.score - _MARGIN * bool(each.correction))
    return best if best.score >= _ENOUGH else None


def _equivalences(said: list[Frame], statement: Frame, judge: Judge) -> list[float]:
    names = dict(zip(statement.values, statement.spellings, strict=True))

    def written(frame: Frame) -> str:
        return frame.filled(names.get(value, own) for value, own in zip(frame.values, frame.spellings, strict=True))

    # Who asks is beside the point.
    stated = written(statement._replace(words=_ASKER.sub("a person", statement.words)))
    if re.search(r"\w[ai]ble\.$", said[0].words):
        # `Will it be refunded?` asks whether it is refundable.
        stated = re.sub(r"\b(?:will|would)(?= (?:be|get) \w+ed\.$)", "can", stated)
    scores = judge([pair for each in map(written, said) for pair in ((each, stated), (stated, each))])
    return [
        # People leave out a word that goes without saying, such as `motor` in `motor car`.
        max(min(forwards, backwards), _ENOUGH)
        if forwards >= SURE and backwards >= _POSSIBLE and cues.content(statement.words) < cues.content(each.words)
        else min(forwards, backwards)
        for each, forwards, backwards in zip(said, scores[::2], scores[1::2], strict=True)
    ]


def _variants(formula: Formula, main: Formula, text: Text) -> list[Match]:
    """The model's own comes first, unless its arguments have the right types only the other way round."""
    literal = as_literal(main)
    assert literal
    atom, positive = literal
    orders = [(atom, "")]
    if len(atom.args) == 2 and atom.args[0] != atom.args[1]:
        orders.append((atom.with_args(atom.args[::-1]), "the order of the arguments"))
    fit = [each for each in orders if all(fitting(value, [each[0]], text) for value in constants(each[0]))]
    return [
        Match(_with(formula, main, each if sign else Not(each)), 1.0, " and ".join(filter(None, (order, how))) or None)
        for each, order in fit or orders
        for sign, how in ((positive, ""), (not positive, "the negation"))
    ]


def _affirmed(formula: Formula, negations: int, text: Text) -> Formula:
    main = phrasing.main_part(formula, text.vocabulary)
    return _with(formula, main, negate(main)) if main and negations % 2 else formula


def _said(formula: Formula, text: Text) -> Frame:
    variables = () if isinstance(formula, Implies) else tuple(free_variables(formula))
    sentence = phrasing.sentence(Exists(variables, formula) if variables else formula, text.vocabulary)
    return text.frame(sentence, constants(formula))


def _without_double_negation(said: Frame) -> Frame:
    """For a predicate that has a negation in its name."""
    words, negations = cues.without_negation(said.words)
    return said if negations % 2 else said._replace(words=words)


def _with(formula: Formula, old: Formula, new: Formula) -> Formula:
    return conjoin(new if each is old else each for each in conjuncts(formula))


def _bare(words: str) -> str:
    return _UNMEANT.sub("", fold(words)).strip()


def _outline(frame: Frame) -> tuple[set[str], int]:
    return cues.content(frame.words), cues.without_negation(frame.words)[1]
