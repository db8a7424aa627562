"""Put a formula into an English sentence, and make a new predicate from a sentence that the KB has none for."""

import re
from dataclasses import replace
from typing import Any

from whyso.english import cues
from whyso.english.text import BLANK, Frame
from whyso.english.vocabulary import Vocabulary
from whyso.logic.formulas import (
    Atom,
    Compare,
    Exists,
    Formula,
    Node,
    Not,
    Var,
    as_literal,
    conjuncts,
    free_variables,
    rebuild,
    substitute,
)
from whyso.logic.names import atom
from whyso.logic.printer import show
from whyso.logic.sentences import say, sentence_pattern

_OF_AMOUNTS = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most", "=": "exactly"}
_OF_DATES = _OF_AMOUNTS | {">": "after", ">=": "on or after", "<": "before", "<=": "on or before"}
_SECOND_STATEMENT = re.compile(
    r"\b(?:who|which|that|and|or|but|because|when|while|all|every|some)\b|[,;]", re.IGNORECASE
)


def sentence(formula: Formula, vocabulary: Vocabulary) -> str:
    """Say a formula in English. A column reads `the grade of Ann is 7`, and `exists` reads `some city` or `more than
    7`.
    """

    def worded(node: Node) -> Any:
        if isinstance(node, Not) and isinstance(node.body, Exists) and isinstance(inner := worded(node.body), Atom):
            # `some city is not big` would say something else.
            return replace(inner, spelling=f"it is not true that {sentence_pattern(inner)}")
        if isinstance(node, Exists) and (core := _as_one_literal(node.body, vocabulary, node.variables)):
            return worded(core)
        if not isinstance(node, Atom):
            return rebuild(node, worded)
        known = vocabulary.predicates.get(node.signature())
        return Atom(node.predicate, node.args, known.sentence if known else node.spelling, node.is_type)

    text = re.sub(r" on (?=(?:on or )?(?:after|before) (?:\d|today))", " ", say(worded(formula)))
    return f"{text[:1].upper()}{text[1:]}." if text.split()[0] in ("it", "the", "one", "if", "for") else f"{text}."


def main_part(formula: Formula, vocabulary: Vocabulary) -> Formula | None:
    """Return a conjunction's one main literal, if the rest only restricts variables by type or comparison.

    Else None.
    """
    parts = conjuncts(formula)
    main = [each for each in parts if _restriction(each, vocabulary) is None] or parts[:1]
    return main[0] if len(main) == 1 and as_literal(main[0]) else None


def _as_one_literal(formula: Formula, vocabulary: Vocabulary, variables: tuple[Var, ...]) -> Formula | None:
    """Fold a conjunction into its main literal, for wording: `big(x) & city(x)` becomes `big("some city")`."""
    if (main := main_part(formula, vocabulary)) is None:
        return None
    limits = [limit for each in conjuncts(formula) if each is not main and (limit := _restriction(each, vocabulary))]
    if not {variable for variable, _ in limits} <= set(free_variables(main)) & set(variables):
        return None
    phrases = {each: " and ".join(words for variable, words in limits if variable == each) for each in variables}
    return substitute(main, {variable: words or "something" for variable, words in phrases.items()})


def _restriction(part: Formula, vocabulary: Vocabulary) -> tuple[Var, str] | None:
    """Return the variable that a type or comparison restricts, with a phrase such as `some city` or `at least 7`."""
    if (
        isinstance(part, Compare)
        and part.operator in _OF_AMOUNTS
        and isinstance(part.left, Var)
        and not free_variables(part.right)
    ):
        bound = show(part.right)
        is_date = bound == "today" or bound.count("-") == 2
        return part.left, f"{(_OF_DATES if is_date else _OF_AMOUNTS)[part.operator]} {bound}"
    known = vocabulary.predicates.get(part.signature()) if isinstance(part, Atom) else None
    if isinstance(part, Atom) and known and known.is_type and isinstance(part.args[0], Var):
        return part.args[0], f"some {part.predicate}"
    return None


def in_own_words(statement: Frame, negations: int) -> Formula:
    """Make a literal whose predicate is the statement's own wording, and whose arguments are the things it names."""
    words, own_negations = cues.without_negation(statement.words)
    if own_negations and _SECOND_STATEMENT.search(words):
        # The negation may belong to the second statement alone, so it stays where it is.
        words, negations = statement.words, negations - own_negations
    words = re.sub(rf"\b(?:an?|the) (?={BLANK})", "", words.replace("_", " "), flags=re.IGNORECASE)
    words = " ".join(words.replace(BLANK, " _ ").rstrip("?.! ").split())
    words = words if words.startswith("I ") else words[:1].lower() + words[1:]
    is_plain = words.count("_") == 1 and words.startswith("_ ") and " " in words[2:]
    literal = atom(words[2:] if is_plain else words, statement.values)
    return Not(literal) if negations % 2 else literal
