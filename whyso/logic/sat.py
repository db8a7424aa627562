"""The SAT solver under a deadline, and minimal contradictions among propositional clauses."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from whyso.deadline import Deadline

_CONFLICTS_BETWEEN_CHECKS, _PROPAGATIONS_BETWEEN_CHECKS = 2_000, 1_000_000
_LARGEST_CORE_TO_MINIMISE = 1_000


def solve_within_budget(solver: Any, assumptions: Sequence[int]) -> bool | None:
    """Whether the assumptions are satisfiable, or None if the budget set on the solver ran out."""
    # Without `expect_interrupt`, python-sat takes over SIGINT, and leaves it blocked after a Ctrl-C.
    return cast(bool | None, solver.solve_limited(assumptions, expect_interrupt=True))


def propagated(solver: Any, assumptions: Sequence[int]) -> list[int]:
    """The literals that unit propagation derives from the assumptions, in a Glucose 4 solver."""
    from pysolvers import glucose41_propagate

    # The public method has no way to leave SIGINT alone, which the last argument does.
    return list(glucose41_propagate(solver.glucose, assumptions, 0, 0)[1] or ())


def is_satisfiable(solver: Any, assumptions: Sequence[int], deadline: Deadline) -> bool:
    """Solve in short rounds, and check the deadline between them."""
    while True:
        deadline.check()
        solver.conf_budget(_CONFLICTS_BETWEEN_CHECKS)
        solver.prop_budget(_PROPAGATIONS_BETWEEN_CHECKS)
        if (result := solve_within_budget(solver, assumptions)) is not None:
            return result


def minimal_core(clauses: Sequence[Sequence[int]], deadline: Deadline) -> list[int]:
    """Return the positions of a minimal unsatisfiable subset of the clauses, or [] if they are satisfiable.

    Minimising drops earlier clauses first, so put last those that the core should keep. A very large core is returned
    without being minimised.
    """
    if not clauses:
        return []
    from pysat.solvers import Solver

    first_switch = 1 + max((abs(literal) for clause in clauses for literal in clause), default=0)
    with Solver(name="glucose4") as solver:
        for switch, clause in enumerate(deadline.checking(clauses), first_switch):
            solver.add_clause([*clause, -switch])
        if is_satisfiable(solver, range(first_switch + len(clauses) - 1, first_switch - 1, -1), deadline):
            return []
        core = sorted(solver.get_core())
        for switch in core[:] if len(core) <= _LARGEST_CORE_TO_MINIMISE else ():
            rest = [other for other in core if other != switch]
            if len(rest) < len(core) and not is_satisfiable(solver, rest, deadline):
                core = sorted(solver.get_core())
    return [switch - first_switch for switch in core]


def are_contradictory(clauses: Iterable[Iterable[tuple[str, Any, bool]]], deadline: Deadline) -> bool:
    """Whether these clauses cannot all hold. Each literal is a predicate, its arguments and its sign."""
    from pysat.formula import IDPool
    from pysat.solvers import Solver

    pool = IDPool()
    with Solver(name="glucose4") as solver:
        for literals in deadline.checking(clauses):
            solver.add_clause([pool.id(literal[:2]) * (1 if literal[2] else -1) for literal in literals])
        return not is_satisfiable(solver, (), deadline)
