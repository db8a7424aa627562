"""Tests that drop a bad thought before it is scored. Equation 11 alone would rate a contradiction best of all."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from whyso.deadline import Deadline
from whyso.logic.formulas import Forall, Formula, Iff, Implies, atoms, constants, substitute
from whyso.pacs.scoring import GroundProblem

MAX_FORBIDDEN_INSTANCES = 32


def is_unrelated(thought: Formula, known: Sequence[Formula]) -> bool:
    """Whether the thought shares no predicate with the known formulas."""
    return _predicates([thought]).isdisjoint(_predicates(known))


def adds_nothing(thought: Formula, statements: Sequence[Formula], deadline: Deadline) -> bool:
    """Whether the statements already entail the thought."""
    return GroundProblem(statements, thought, deadline).entails()


def asserted_side(thought: Formula, query: Formula, deadline: Deadline) -> bool | None:
    """Return the query's truth value if the thought alone fixes it. Such a thought only asserts the answer."""
    return GroundProblem([thought], query, deadline).decision()


def deciding_half(
    thought: Formula, statements: Sequence[Formula], query: Formula, deadline: Deadline
) -> Formula | None:
    """Return one direction of an equivalence if that alone decides the query, so that no more is assumed.

    From "surgeon <-> doctor", the query may need only that surgeons are doctors.
    """
    body = thought.body if isinstance(thought, Forall) else thought
    if not isinstance(body, Iff):
        return None
    left, right = body.left, body.right
    for rule in (Implies(left, right), Implies(right, left)):
        half = Forall(thought.variables, rule) if isinstance(thought, Forall) else rule
        if GroundProblem([*statements, half], query, deadline).decision() is not None:
            return half
    return None


def restates(
    rule: Formula, thoughts: Sequence[Formula], given: Sequence[Formula], query: Formula, deadline: Deadline
) -> bool:
    """Whether the thoughts amount to a forbidden rule: they make it, or an instance of it, newly follow.

    That covers a contrapositive, an equivalence, an instance, an added condition and a detour in two steps.
    """
    linked = {atom.predicate for atom in atoms(rule) if not atom.is_type}
    if not linked <= _predicates(thoughts):
        return False
    return any(
        GroundProblem([*given, *thoughts], each, deadline).entails()
        and not GroundProblem(given, each, deadline).entails()
        for each in islice(_instances(rule, [query, *thoughts, *given]), MAX_FORBIDDEN_INSTANCES)
    )


def _instances(rule: Formula, formulas: Sequence[Formula]) -> Iterator[Formula]:
    """Yield the rule, then its instances over the formulas' constants."""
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
