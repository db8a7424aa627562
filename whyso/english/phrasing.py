"""Put a formula into English words, for a person or a model that does not read logic."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from whyso.english.vocabulary import Vocabulary
from whyso.logic.formulas import (
    Applied,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Formula,
    Node,
    Today,
    ValueOf,
    Var,
    applied,
    free_variables,
    rebuild,
)
from whyso.logic.names import atom
from whyso.logic.sentences import say

_OF_AMOUNTS = {">": "more than ", ">=": "at least ", "<": "less than ", "<=": "at most ", "=": "", "!=": "not "}
_OF_DATES = _OF_AMOUNTS | {">": "after ", ">=": "on or after ", "<": "before ", "<=": "on or before "}


def sentence(formula: Formula, vocabulary: Vocabulary) -> str:
    """Say a formula in English. A column reads `the grade of Ann is 7`, and a comparison `is more than`."""

    def worded(node: Node) -> Any:
        node = rebuild(node, worded)
        match node:
            case Atom() if known := vocabulary.predicates.get(node.signature()):
                return Atom(node.predicate, node.args, known.sentence, node.is_type)
            case Applied() if known := vocabulary.predicates.get(node.atom.signature()):
                return Applied(Atom(node.atom.predicate, node.atom.args, known.sentence), node.args)
            case Call() if (valued := atom(node.name, [Var("?1")] * (len(node.args) + 1))).signature() in (
                vocabulary.predicates
            ):
                return ValueOf(valued, node.args)
            case Compare() if node.operator in _OF_AMOUNTS:
                words = (_OF_DATES if _is_a_date(node.left) or _is_a_date(node.right) else _OF_AMOUNTS)[node.operator]
                return applied(atom(f"_ is {words}_", [Var("?1"), Var("?2")]), (node.left, node.right))
        return node

    text = say(worded(formula))
    return f"{text[:1].upper()}{text[1:]}." if text.split()[0] in ("it", "the", "one", "if", "for") else f"{text}."


def in_words(supposed: Sequence[Formula], claim: Formula, vocabulary: Vocabulary) -> str:
    """Say a claim or an open query, after its what-if conditions."""
    conditions = "".join(f"Suppose this: {sentence(each, vocabulary)} " for each in supposed)
    asked = ", ".join(each.name for each in free_variables(claim))
    return (
        conditions + "Then: " * bool(supposed) + (asked and f"Find {asked} such that: ") + sentence(claim, vocabulary)
    )


def _is_a_date(node: Node) -> bool:
    if isinstance(node, Arithmetic):
        return _is_a_date(node.left) and not _is_a_date(node.right)
    return isinstance(node, date | Today)
