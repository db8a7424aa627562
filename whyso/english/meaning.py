"""Whether a formula says what a statement does: an entailment model compares the two as sentences, both ways.

Such models are poor at counting negations, so those are counted apart, and the sentences compared without them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from whyso.english import cues, phrasing
from whyso.english.naming import fitting_meanings
from whyso.english.text import Frame, Text
from whyso.english.vocabulary import Vocabulary
from whyso.errors import ModelError
from whyso.logic.formulas import (
    Atom,
    Exists,
    Formula,
    Implies,
    Not,
    Var,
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
# Only these relations are transitive. A neighbour's neighbour need not be a neighbour.
_NESTS = re.compile(r"\b(?:in|within|inside|(?:kind|type|sort|part|subclass|subset|subtype) of|contains|includes)$")


class MatchedFormula(NamedTuple):
    """A formula that says what a statement does, with a score and what was corrected in it, if anything."""

    formula: Formula
    score: float
    correction: str | None = None


def match(formula: Formula, statement: Frame, negations: int, text: Text, judge: Judge) -> MatchedFormula | None:
    """Return the formula, its negation or its converse, whichever says what the statement does, or None.

    A transitive predicate is preferred to the single step that it is derived from, if it matches too.
    """
    if (found := _best_variant(formula, statement, negations, text, judge)) is None:
        return None
    for part in conjuncts(found.formula):
        literal = as_literal(part)
        for atom in _at_any_remove(literal[0], text.vocabulary) if literal else ():
            other = _replace_conjunct(found.formula, part, Not(atom) if isinstance(part, Not) else atom)
            with suppress(ModelError):
                same = _best_variant(other, statement, negations, text, judge)
                if same and same.score >= SURE and not same.correction:
                    found = same._replace(correction=found.correction)
                    break
    return found


def _best_variant(
    formula: Formula, statement: Frame, negations: int, text: Text, judge: Judge
) -> MatchedFormula | None:
    """Score the formula's variants against the statement, and return the best if it is good enough."""
    if main := phrasing.main_part(formula, text.vocabulary):
        statement = statement._replace(words=cues.without_negation(statement.words)[0])
        variants = _variants(formula, main, text)
        said = [_as_frame(_affirmed(each.formula, negations, text), text) for each in variants]
        said = [_without_double_negation(each) for each in said]
    else:
        variants, said = [MatchedFormula(formula, 1.0)], [_as_frame(formula, text)]
        if (cues.without_negation(said[0].words)[1] - negations) % 2:
            return None
    for variant, frame in zip(variants, said, strict=True):
        if (_normalised(frame.words), frame.values) == (_normalised(statement.words), statement.values):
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
    """Score how well each sentence and the statement entail each other, by the weaker of the two directions."""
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


def _variants(formula: Formula, main: Formula, text: Text) -> list[MatchedFormula]:
    """List the formula with each sign and argument order of its main literal that the types allow, the model's own
    first.
    """
    literal = as_literal(main)
    assert literal
    atom, positive = literal
    orders = [(atom, "")]
    if len(atom.args) == 2 and atom.args[0] != atom.args[1]:
        orders.append((atom.with_args(atom.args[::-1]), "the order of the arguments"))
    fit = [each for each in orders if all(fitting_meanings(value, [each[0]], text) for value in constants(each[0]))]
    return [
        MatchedFormula(
            _replace_conjunct(formula, main, each if sign else Not(each)),
            1.0,
            " and ".join(filter(None, (order, how))) or None,
        )
        for each, order in fit or orders
        for sign, how in ((positive, ""), (not positive, "the negation"))
    ]


def _affirmed(formula: Formula, negations: int, text: Text) -> Formula:
    """Negate the main literal if the text has an odd number of negations, to compare it with the text without them."""
    main = phrasing.main_part(formula, text.vocabulary)
    return _replace_conjunct(formula, main, negate(main)) if main and negations % 2 else formula


def _as_frame(formula: Formula, text: Text) -> Frame:
    """Say a formula in English, with blanks for its constants."""
    variables = () if isinstance(formula, Implies) else tuple(free_variables(formula))
    sentence = phrasing.sentence(Exists(variables, formula) if variables else formula, text.vocabulary)
    return text.frame(sentence, constants(formula))


def _without_double_negation(said: Frame) -> Frame:
    """Cancel a pair of negations, as when a predicate with `not` in its name is negated."""
    words, negations = cues.without_negation(said.words)
    return said if negations % 2 else said._replace(words=words)


def _replace_conjunct(formula: Formula, old: Formula, new: Formula) -> Formula:
    return conjoin(new if each is old else each for each in conjuncts(formula))


def _normalised(words: str) -> str:
    """Fold a sentence and drop articles, `do` and a final `s`, so that equal wordings need no model."""
    return _UNMEANT.sub("", fold(words)).strip()


def _outline(frame: Frame) -> tuple[set[str], int]:
    """Return a sentence's stems and number of negations, for a rough comparison when no model can be reached."""
    return cues.content(frame.words), cues.without_negation(frame.words)[1]


def _at_any_remove(atom: Atom, vocabulary: Vocabulary) -> Iterator[Atom]:
    """Yield the atom with each predicate that one rule derives from it, unless a stored fact settles it.

    `A is in B` also holds across several steps. A KB often stores one step, and derives the rest under another name.
    """
    kb = vocabulary.kb
    stored = (kb.relations.get(atom.signature(sign)) for sign in (True, False))
    if (
        len(atom.args) != 2
        or not _NESTS.search(atom.predicate)
        or any(each and atom.args in each.rows for each in stored)
    ):
        return
    for rule in kb.rulebook.clauses_with(atom.signature(False)):
        conditions = [each for each in rule.literals if not each.concluded and each.atom.predicate not in kb.types]
        head = rule.conclusion
        if head and head.signature.positive and len(conditions) == 1 and not rule.constraints:
            args = conditions[0].atom.args
            is_general = len(set(args)) == 2 and all(isinstance(each, Var) for each in args)
            if is_general and head.atom.args == args and conditions[0].atom.predicate == atom.predicate:
                yield kb.atom(head.signature, atom.args)
