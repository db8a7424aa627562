"""Rules as conditions and one conclusion, and as text that a person can review."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from whyso.errors import ParseError
from whyso.logic.formulas import Atom, Forall, Formula, Iff, Implies, as_literal, conjuncts, walk
from whyso.logic.parser import parse_formula, parse_statement
from whyso.logic.printer import show
from whyso.logic.tokens import STRING

_PROPER_NAME = re.compile(rf"{STRING}|(?<![\w?])([A-ZÀ-Þ]\w+)(?=[,)])")

# The whole draft is read again after each part.
parsed = lru_cache(maxsize=1 << 15)(parse_statement)


class DraftRule(NamedTuple):
    """Conditions and one concluded literal. A fact is a rule with no conditions."""

    conditions: tuple[Formula, ...]
    head: Atom
    positive: bool


def unquantified(formula: Formula) -> Formula:
    """Strip the leading `forall`s from a formula."""
    while isinstance(formula, Forall):
        formula = formula.body
    return formula


def as_rule(formula: Formula) -> DraftRule | None:
    """Split a formula into conditions and a conclusion, or return None if the conclusion is not one literal."""
    body = unquantified(formula)
    conditions, conclusion = (conjuncts(body.left), body.right) if isinstance(body, Implies) else ((), body)
    literal = as_literal(conclusion)
    return DraftRule(conditions, *literal) if literal else None


def rule_text(formula: Formula) -> str:
    """Print a formula for review, without `forall` if it still parses the same. Raise `ParseError` if it cannot be read
    back.
    """
    body = unquantified(formula)
    short = show(body)
    if any(isinstance(node, Implies | Iff) for node in walk(body)):
        # Quotes tell `whyso check` that a rule is meant to be about George alone.
        short = _PROPER_NAME.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], short)
    with suppress(ParseError):
        if unquantified(parse_formula(short)) == body:
            return short
    parse_formula(text := show(formula))
    return text
