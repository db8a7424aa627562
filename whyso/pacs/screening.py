"""Thoughts that equation 11 would score well, or not at all, for the wrong reason."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from whyso.deadline import Deadline
from whyso.logic.formulas import Forall, Formula, Iff, Implies, atoms, constants, substitute
from whyso.pacs.scoring import Theory

MAX_FORBIDDEN_INSTANCES = 32


def is_unrelated(thought: Formula, known: Sequence[Formula]) -> bool:
    return _predicates([thought]).isdisjoint(_predicates(known))


def adds_nothing(thought: Formula, statements: Sequence[Formula], deadline: Deadline) -> bool:
    return Theory(statements, thought, deadline).entails()


def asserted_side(thought: Formula, query: Formula, deadline: Deadline) -> bool | None:
    """The side that the thought takes with no help from any premise, which explains nothing."""
    return Theory([thought], query, deadline).decision()


def deciding_half(
    thought: Formula, statements: Sequence[Formula], query: Formula, deadline: Deadline
) -> Formula | None:
    """One direction of an equivalence, if the query needs no more: that surgeons are doctors, and not the reverse."""
    body = thought.body if isinstance(thought, Forall) else thought
    if not isinstance(body, Iff):
        return None
    left, right = body.left, body.right
    for rule in (Implies(left, right), Implies(right, left)):
        half = Forall(thought.variables, rule) if isinstance(thought, Forall) else rule
        if Theory([*statements, half], query, deadline).decision() is not None:
            return half
    return None


def restates(
    rule: Formula, thoughts: Sequence[Formula], given: Sequence[Formula], query: Formula, deadline: Deadline
) -> bool:
    """Whether the thoughts link the rule's predicates so that it, or a case of it, newly follows.

    That covers a contrapositive, an equivalence, an instance, an added condition and a detour in two steps.
    """
    linked = {atom.predicate for atom in atoms(rule) if not atom.is_type}
    if not linked <= _predicates(thoughts):
        return False
    return any(
        Theory([*given, *thoughts], case, deadline).entails() and not Theory(given, case, deadline).entails()
        for case in islice(_cases(rule, [query, *thoughts, *given]), MAX_FORBIDDEN_INSTANCES)
    )


def _cases(rule: Formula, formulas: Sequence[Formula]) -> Iterator[Formula]:
    yield rule
    if isinstance(rule, Forall):
        names = list(dict.fromkeys(name for formula in formulas for name in constants(formula)))
        # Rows over the first names come first: those are the query's and the thoughts'.
        for size in range(1, len(names) + 1):
            for row in product(names[:size], repeat=len(rule.variables)):
                if names[size - 1] in row:
                    yield substitute(rule.body, dict(zip(rule.variables, row, strict=True)))


def _predicates(formulas: Sequence[Formula]) -> set[str]:
    return {atom.predicate for formula in formulas for atom in atoms(formula)}
