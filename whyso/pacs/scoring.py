"""What a set of statements says about a query, and how much it leaves open.

    score = models × (variables − backbone size)          (PACS, equation 11; lower is better)

Variables are the ground atoms of the statements and the query, never the encoding's own.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from pysat.solvers import Glucose4

from whyso.deadline import Deadline
from whyso.logic.formulas import Atom, Formula
from whyso.logic.sat import propagated, solve_within_budget
from whyso.pacs.grounding import Ground, ground
from whyso.pacs.model_counting import count_models

MAX_CONFLICTS = 20_000
MAX_BACKBONE_CALLS = 200


@dataclass(frozen=True)
class Score:
    """The three factors of equation 11. The backbone is the set of literals that are true in every model."""

    models: int
    variables: int
    backbone: int
    exact: bool
    """If not, a budget ran out: the value is an upper bound, for the constants that were grounded."""

    @property
    def value(self) -> int:
        """Equation 11. It is lower the less the statements leave open."""
        return self.models * (self.variables - self.backbone)


class GroundProblem:
    """Statements and a query, grounded and loaded into a SAT solver. A question past its budget is left undecided."""

    def __init__(self, statements: Sequence[Formula], query: Formula, deadline: Deadline) -> None:
        deadline.check()
        self._deadline = deadline
        self._grounding = ground(statements, query)
        self._instances: dict[tuple[Hashable, int], dict[tuple[Hashable, ...], int]] = {}
        for (predicate, *row), number in self._grounding.atoms.items():
            self._instances.setdefault((predicate, len(row)), {})[tuple(row)] = number
        self._solver = Glucose4()
        self._last_variable = self._atom_count = len(self._grounding.atoms)
        self._statements = [self._encode(statement) for statement in self._grounding.statements]
        self._query = self._encode(self._grounding.query)

    def is_contradictory(self) -> bool:
        """Whether the solver shows that the statements have no model."""
        return self._solve(self._statements) is False

    def entails(self, side: bool = True) -> bool:
        """Whether the query follows or, for `side=False`, its negation."""
        return self._solve([*self._statements, -self._query if side else self._query]) is False

    def decision(self) -> bool | None:
        """Equation 1: True if the query follows, False if its negation does, or else None. Assumes consistency."""
        return True if self.entails(True) else False if self.entails(False) else None

    def instances(self, atom: Atom) -> dict[tuple[Hashable, ...], int]:
        """Return the numbers of the ground atoms of this atom's predicate, by their arguments."""
        return self._instances.get((atom.predicate, len(atom.args)), {})

    def allows(self, *literals: int) -> bool:
        """Whether the statements may hold together with these ground literals."""
        return self._solve([*self._statements, *literals]) is not False

    def supposing(self, clauses: Sequence[Sequence[int]]) -> tuple[bool, bool | None]:
        """Return whether the statements allow these ground clauses, and what the two together decide."""
        self._last_variable += 1
        supposed = self._last_variable
        self._solver.append_formula([[-supposed, *clause] for clause in clauses])
        may_hold, may_fail = self.allows(supposed, self._query), self.allows(supposed, -self._query)
        self._solver.add_clause([-supposed])
        return may_hold or may_fail, may_hold if may_hold != may_fail else None

    def backbone(self) -> set[int]:
        """Return the ground literals that are known to be true in every model."""
        return self._backbone()[0]

    def needed_for(self, side: bool | None) -> list[int]:
        """Return the indexes of a minimal set of statements that entail this side or, for None, a contradiction."""
        denial = [] if side is None else [-self._query if side else self._query]
        self._solve([*self._statements, *denial])
        core = set(self._solver.get_core() or ())
        needed = [index for index, literal in enumerate(self._statements) if literal in core]
        for index in reversed(needed.copy()):
            if self._solve([self._statements[other] for other in needed if other != index] + denial) is False:
                needed.remove(index)
        return needed

    def score(self) -> Score:
        """Find the backbone and count the models, for equation 11."""
        atom_count = self._atom_count
        if self.is_contradictory():
            return Score(0, atom_count, atom_count, exact=True)
        backbone, whole = self._backbone()
        count = count_models(self._grounding.statements, atom_count, backbone, self._deadline)
        exact = whole and count.exact and self._grounding.complete
        return Score(count.models, atom_count, len(backbone), exact)

    def _backbone(self) -> tuple[set[int], bool]:
        """Return the literals that are true in every model, and whether the budget allowed finding them all."""
        if not self._solve(self._statements):
            return set(), False
        candidates = self._model()
        backbone = candidates.intersection(propagated(self._solver, self._statements))
        candidates -= backbone
        for _ in range(MAX_BACKBONE_CALLS):
            if not candidates:
                break
            # A model that differs from the first in many atoms rules out many candidates at once.
            self._solver.set_phases([-literal for literal in candidates])
            literal = candidates.pop()
            satisfiable = self._solve([*self._statements, -literal])
            if satisfiable is None:
                return backbone, False
            if satisfiable:
                candidates &= self._model()
            else:
                backbone.add(literal)
        return backbone, not candidates

    def _model(self) -> set[int]:
        """Return the literals of the solver's last model, without the encoding's own variables."""
        return set(self._solver.get_model()[: self._atom_count])

    def _solve(self, assumptions: list[int]) -> bool | None:
        """Whether the assumed literals are satisfiable, or None if the solver's budget ran out."""
        self._deadline.check()
        self._solver.conf_budget(MAX_CONFLICTS)
        return solve_within_budget(self._solver, assumptions)

    def _encode(self, node: Ground) -> int:
        """Add the Tseitin encoding of a node to the solver, and return the literal that is equivalent to it."""
        if isinstance(node, int):
            return node
        inputs = [self._encode(each) for each in node.inputs]
        self._last_variable += 1
        gate = self._last_variable
        if node.operator == "xor":
            a, b = inputs
            cnf = [[-gate, a, b], [-gate, -a, -b], [gate, -a, b], [gate, a, -b]]
        else:
            sign = 1 if node.operator == "and" else -1
            cnf = [[-sign * gate, sign * each] for each in inputs]
            cnf.append([sign * gate, *(-sign * each for each in inputs)])
        self._solver.append_formula(cnf)
        return gate
