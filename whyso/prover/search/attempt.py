"""One try at proving one formula, and the checked proof that comes of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from math import prod
from typing import Any

from whyso import limits
from whyso.errors import LimitError
from whyso.logic.formulas import Exists, Formula, Not, Row, Value, Var, as_literal, free_variables, negate
from whyso.logic.statements import Statement
from whyso.logic.values import sort_key
from whyso.logic.witnesses import is_witness
from whyso.proof.evidence import Evidence
from whyso.proof.steps import Step
from whyso.proof.verdict import CheckedProof
from whyso.prover.search.grades import Caveat
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.trace import Trace


@dataclass
class Proof:
    steps: list[Step] = field(default_factory=list)
    # The steps that conclude what was asked: one for each binding of an open query.
    conclusions: list[int] = field(default_factory=list)
    bindings: list[dict[Var, Value]] = field(default_factory=list)
    # The gate's evidence that the checker passed these steps.
    checked: CheckedProof | None = field(default=None, repr=False, compare=False)

    def statements(self) -> list[Statement]:
        return list(dict.fromkeys(step.statement for step in self.steps if step.statement))

    def beneath(self, numbers: Iterable[int]) -> set[int]:
        """These steps and all that they rest on."""
        found = set(numbers)
        for number in range(max(found, default=0), -1, -1):
            if number in found:
                found.update(self.steps[number].uses)
        return found

    @property
    def score(self) -> float:
        """The product of the assumptions' scores, each counted once (LLM-TH, equations 11 and 13)."""
        return prod(statement.score for statement in self.statements())

    @property
    def priority(self) -> tuple[float, int]:
        return -self.score, len(self.steps)

    @property
    def uses_absence(self) -> bool:
        return any(step.kind in ("absent", "total", "listing") for step in self.steps)


def opposite_of(query: Formula) -> Formula:
    """What refutes a query: its negation, or for an open query that nothing satisfies it."""
    variables = tuple(free_variables(query))
    return Not(Exists(variables, query)) if variables else negate(query)


def require_few_enough(rows: list[Row]) -> None:
    if len(rows) > limits.BINDINGS_PER_ANSWER:
        raise LimitError(
            f"the query has {len(rows):,} answers, and at most {limits.BINDINGS_PER_ANSWER:,} are proved at once. "
            "Ask for fewer with --limit, or for their number with count(x : ...)"
        )


class ProofAttempt:
    """Searches for a formula when it is constructed. `rows` then holds the certain answers, best first."""

    def __init__(
        self,
        search: Search,
        formula: Formula,
        theory: Theory | None = None,
        *,
        split_cases: bool = True,
        disputing: bool = False,
    ) -> None:
        self.search, self.formula = search, formula
        theory = theory or search.world.theory
        literal = as_literal(formula)
        places = [arg for arg in literal[0].args if type(arg) is Var] if literal else []
        if literal and len(set(places)) == len(places):
            self._terms = literal[0].args
            procedure = theory.procedure(literal[0].signature(literal[1]), disputing=disputing)
        else:
            self._terms = tuple(free_variables(formula))
            procedure = theory.question(formula, tuple(free_variables(formula)))
        pattern = tuple([None if isinstance(term, Var) else term for term in self._terms])
        self.table = search.solve(procedure, pattern, split_cases=split_cases)
        answers = self.table.answers
        self.rows: list[Row] = [row for row, derivation in answers.items() if not derivation.grade.doubts]
        if not self.table.is_ground:
            named = (row for row in search.world.budget.deadline.checking(self.rows) if not any(map(is_witness, row)))
            self.rows = sorted(named, key=self._order)

    def _order(self, row: Row) -> tuple[Any, ...]:
        self.search.world.budget.deadline.check()
        return *self.table.answers[row].grade[:3], *chain.from_iterable(map(sort_key, row))

    @property
    def doubts(self) -> list[Caveat]:
        """Why an answer that almost follows does not."""
        grades = (derivation.grade for derivation in self.table.answers.values())
        return list(dict.fromkeys(caveat for grade in grades for caveat in grade.caveats[: grade.doubts]))

    def proof(self, rows: Iterable[Row] | None = None, evidence: Evidence | None = None) -> Proof:
        """Build the proof of these answers, and run the checker on it. Raises `ProofError` if a step is invalid."""
        rows = self.rows if rows is None else list(rows)
        require_few_enough(rows)
        trace = Trace()
        proof = Proof(trace.steps)
        for row in rows:
            proof.conclusions.append(trace.prove(self.search, self.table, row))
            if not self.table.is_ground:
                pairs = zip(self._terms, row, strict=True)
                proof.bindings.append({term: value for term, value in pairs if isinstance(term, Var)})
        world = self.search.world
        proof.checked = CheckedProof(proof.steps, evidence or world, world.budget.deadline)
        return proof
