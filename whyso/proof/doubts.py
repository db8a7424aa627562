"""A doubt says why an answer is only possible, and names the remedy. `bounds.py` carries doubts through the rules."""

from typing import Any, NamedTuple, TypeAlias

from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import Clause, Constraint, constraint_variables
from whyso.logic.formulas import Compare, Field, Pattern, Row, Signature, children
from whyso.logic.printer import show_predicate, show_value

# Stands for a missing value. It may be equal to anything, and may pass any test.
UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda _: "UNKNOWN"})()


class Doubt(NamedTuple):
    text: str
    # Values that cannot be computed with. The question raises if its answer depends on them.
    is_error: bool = False
    # The yes/no fact that nobody filled in, if that is the cause.
    cell: tuple[Signature, Row] | None = None


Doubts: TypeAlias = tuple[Doubt, ...]
PossibleRow: TypeAlias = tuple[tuple[Any, ...], Doubts]


class InDoubt(Undetermined):
    """A total or a function's value is open, for these reasons."""

    def __init__(self, doubts: Doubts) -> None:
        self.doubts = doubts


class LookalikeFound(Undetermined):
    """A comparison met two lookalikes. `doubts_from` adds the remedy, which needs the enclosing rule."""


def doubts_from(problem: Undetermined | BadValue, constraint: Constraint, clause: Clause | None) -> Doubts:
    """Turn the error from evaluating a constraint into doubts on its rule's conclusion."""
    if isinstance(problem, InDoubt):
        return problem.doubts
    if isinstance(problem, BadValue):
        statement = clause.statement if clause else None
        text = f"{statement.place}: {problem}\n    {statement.text}" if statement and statement.text else str(problem)
        return (Doubt(text, is_error=True),)
    if isinstance(problem, LookalikeFound) and clause:
        for literal in clause.literals:
            if not literal.concluded and set(constraint_variables(constraint)).intersection(literal.atom.args):
                line = f"exact {show_predicate(literal.atom)}/{len(literal.atom.args)}"
                return (Doubt(f"{problem}, or add `{line}` if they differ"),)
        for side in children(constraint) if isinstance(constraint, Compare) else ():
            if type(side) is Field:
                return (Doubt(f"{problem}, or for a column, add `exact {show_value(side.name)}/2` if they differ"),)
    return (Doubt(str(problem)),)


def filled(pattern: Pattern) -> tuple[Any, ...]:
    """Turn a pattern into a possible row, with `UNKNOWN` in each open place."""
    return tuple([UNKNOWN if each is None else each for each in pattern])
