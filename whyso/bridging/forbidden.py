"""Rejected bridges (the set F of equation 12): neither such a rule nor a detour to the same end may be assumed."""

import re
from collections.abc import Container, Iterator
from itertools import product
from typing import Any

from whyso.logic.formulas import (
    Atom,
    Forall,
    Formula,
    Implies,
    Or,
    Signature,
    Var,
    as_literal,
    conjuncts,
    negate,
    substitute,
)
from whyso.logic.statements import Statement
from whyso.prover.search.attempt import Proof, ProofAttempt
from whyso.prover.search.tabling import Search


def _wording(atom: Atom, positive: bool) -> Signature:
    """Return a literal's signature without a leading "is a". To the model, `fish` and `"is a fish"` read the same."""
    return atom.signature(positive)._replace(predicate=re.sub(r"^is (an? )?", "", atom.predicate))


def _match(general: Formula, ground: Formula, values: dict[Any, Any]) -> dict[Any, Any] | None:
    """Match a literal against a ground one, and return `values` with its variables added. None if they differ."""
    wanted, found = as_literal(general), as_literal(ground)
    if not wanted or not found or _wording(*wanted) != _wording(*found):
        return None
    values = dict(values)
    for arg, value in zip(wanted[0].args, found[0].args, strict=True):
        if (values.setdefault(arg, value) if isinstance(arg, Var) else arg) != value:
            return None
    return values


def _readings(rule: Formula, types: Container[str]) -> Iterator[tuple[Formula, Formula, list[Formula]]]:
    """Yield the rule and its contrapositive as (source, target, further conditions), with each condition as source."""
    body = rule.body if isinstance(rule, Forall) else rule
    if not isinstance(body, Implies):
        return
    conditions = conjuncts(body.left)
    # Every bridge rests on the types of its things, so a type is a source only where it comes first.
    leading = [each for each in conditions if not (isinstance(each, Atom) and each.predicate in types)]
    for condition, target in product(dict.fromkeys([conditions[0], *leading]), conjuncts(body.right)):
        further = [each for each in conditions if each != condition]
        for source in condition.parts if isinstance(condition, Or) else [condition]:
            yield source, target, further
            yield negate(target), negate(source), further


def offending_assumption(proof: Proof, rules: list[Formula], search: Search) -> Statement | None:
    """Return an assumption by which the proof gets from a forbidden rule's source to its target, or None."""
    steps = proof.steps
    for source, target, further in (reading for rule in rules for reading in _readings(rule, search.world.types)):
        for end, last in enumerate(steps):
            if (values := _match(target, last.conclusion, {})) is None:
                continue
            for middle in sorted(proof.beneath([end]), reverse=True):
                if not (statement := steps[middle].statement) or statement.origin != "assumption":
                    continue
                for start in proof.beneath(steps[middle].uses):
                    if _applies(source, further, values, steps[start].conclusion, search):
                        return statement
    return None


def _applies(source: Formula, further: list[Formula], values: dict[Any, Any], start: Formula, search: Search) -> bool:
    """Whether the forbidden rule would lead from `start` to the same conclusion, even with its arguments swapped."""
    if (bound := _match(source, start, values)) is not None:
        values = bound
    elif _is_rearranged(substitute(source, values), start):
        further = [source, *further]
    else:
        return False
    return all(ProofAttempt(search, substitute(each, values)).rows for each in further)


def _is_rearranged(one: Formula, other: Formula) -> bool:
    """Whether two literals have the same wording and the same arguments, in any order."""
    first, second = as_literal(one), as_literal(other)
    if not first or not second:
        return False
    return _wording(*first) == _wording(*second) and set(first[0].args) == set(second[0].args)
