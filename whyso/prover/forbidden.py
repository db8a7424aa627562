"""Rejected bridges (the paper's set F): neither the rule itself nor a detour to the same end may be assumed."""

from collections.abc import Iterator
from typing import Any

from whyso.logic.formulas import Forall, Formula, Implies, Var, as_literal, conjuncts, negate, substitute
from whyso.logic.statements import Statement
from whyso.prover.attempt import Attempt, Proof
from whyso.prover.search import Search


def _match(general: Formula, ground: Formula, values: dict[Any, Any]) -> dict[Any, Any] | None:
    wanted, found = as_literal(general), as_literal(ground)
    if not wanted or not found or wanted[0].signature(wanted[1]) != found[0].signature(found[1]):
        return None
    values = dict(values)
    for arg, value in zip(wanted[0].args, found[0].args, strict=True):
        if (values.setdefault(arg, value) if isinstance(arg, Var) else arg) != value:
            return None
    return values


def _readings(rule: Formula) -> Iterator[tuple[Formula, Formula, list[Formula]]]:
    """The rule and its contrapositive, each as source, target and further conditions."""
    body = rule.body if isinstance(rule, Forall) else rule
    assert isinstance(body, Implies)
    source, *further = conjuncts(body.left)
    yield source, body.right, further
    yield negate(body.right), negate(source), further


def offending_assumption(proof: Proof, rules: list[Formula], search: Search) -> Statement | None:
    """An assumption that lies on a way from a forbidden rule's source to its target."""
    steps = proof.steps
    for source, target, further in (reading for rule in rules for reading in _readings(rule)):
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
    """Whether the rule would have led from `start` to the same end. Swapping the arguments is no way round it."""
    if (bound := _match(source, start, values)) is not None:
        values = bound
    elif _is_rearranged(substitute(source, values), start):
        further = [source, *further]
    else:
        return False
    return all(Attempt(search, substitute(each, values)).rows for each in further)


def _is_rearranged(one: Formula, other: Formula) -> bool:
    first, second = as_literal(one), as_literal(other)
    if not first or not second:
        return False
    return first[0].signature(first[1]) == second[0].signature(second[1]) and set(first[0].args) == set(second[0].args)
