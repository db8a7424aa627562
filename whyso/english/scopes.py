"""Quantify a reading's variables, restrict them by type, and separate its what-if premises from its claim."""

import re

from whyso.english.phrasing import main_part
from whyso.english.statements import noun_asked_for
from whyso.english.text import Text
from whyso.logic.formulas import (
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Var,
    conjoin,
    conjuncts,
    free_variables,
    ground_literals,
    substitute,
)
from whyso.words import fold, stem

_SOME = re.compile(r"\b(?:some\w*|there (?:is |are )?(?:an?|any))\b", re.IGNORECASE)


def split_conditions(conditions: list[Formula], claim: Formula) -> tuple[list[Formula], Formula]:
    """Return the conditions to suppose, and the claim.

    A ground condition is supposed, so that it can replace a stored value. One that shares a variable with the claim
    joins it in a rule.
    """
    if isinstance(claim, Implies) and not free_variables(claim.left) and ground_literals(claim.left):
        conditions, claim = [*conditions, *conjuncts(claim.left)], claim.right
    is_rule = not isinstance(claim, Implies) and _is_general(claim)
    general = [each for each in conditions if is_rule and set(free_variables(each)) & set(free_variables(claim))]
    return [each for each in conditions if each not in general], Implies(conjoin(general), claim) if general else claim


def _is_general(claim: Formula) -> bool:
    """Tell whether the claim is a single conclusion, which a rule could have."""
    return len(conjuncts(claim)) == 1


def with_type_asked_for(formula: Formula, text: Text) -> tuple[Formula, str | None]:
    """Add the type that an open question asks for: `city(?x)` for `Which cities ...?`

    Also return the phrase that stands for the variable in a sentence, or None if the noun must stay as written.
    """
    variable, noun = free_variables(formula)[0], fold(noun_asked_for(text.written) or "")
    types = (each for each in text.predicates if each.is_type)
    if kind := next((each.atom for each in types if stem(fold(each.atom.predicate)) == stem(noun)), None):
        parts = dict.fromkeys([*conjuncts(formula), kind.with_args([variable])])
        return conjoin(parts), f"some {kind.predicate}"
    # A noun that is a word of some predicate may limit the answers, and so must be accounted for.
    return formula, None if text.vocabulary.sharing_words(noun) else "something"


def quantified(formula: Formula, text: Text) -> Formula:
    """Bind the free variables: with `forall` in a rule, and otherwise with `exists`.

    A negated claim becomes `~exists`, as in `not any`, unless the text says `some`.
    """
    free = free_variables(formula)
    if not free:
        return formula
    variables = tuple(Var(each.name[1:]) if re.fullmatch(r"\?[a-z]", each.name) else each for each in free)
    formula = substitute(formula, dict(zip(free, variables, strict=True)))
    if isinstance(formula, Implies):
        return Forall(variables, formula)
    main = main_part(formula, text.vocabulary)
    if isinstance(main, Not) and not _SOME.search(text.written):
        return Not(Exists(variables, conjoin(main.body if each is main else each for each in conjuncts(formula))))
    return Exists(variables, formula)
