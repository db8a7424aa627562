"""Proof by cases: assume the negation of the goal, ground the relevant clauses, and let a SAT solver refute them.

A minimal unsatisfiable set is connected through complementary literals, and each of its conditions is *possible*:
derivable if every disjunct of every conclusion were true. So only such instances are grounded, outward from the
assumed clauses (the "seeds"), and grounding stops at literals that are already proved (the "lemmas").
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, Protocol, TypeAlias

from whyso import limits
from whyso.kb.relation import NO_FACTS
from whyso.kb.rulebook import witnesses_in
from whyso.logic.clauses import Clause, Literal, ways_to_prove
from whyso.logic.formulas import Formula, Pattern, Row, Signature, Var, substitute
from whyso.logic.sat import minimal_core
from whyso.prover.search.procedures import DOMAIN, Goal, Procedure, Rule, domain_procedure
from whyso.prover.search.relevance import can_need_cases, question_can_need_cases, relevant_clauses
from whyso.prover.search.world import World


class AnswerTable(Protocol):
    """What a case split needs of a goal's table."""

    procedure: Procedure
    pattern: Pattern
    is_settled: bool

    def certain_rows(self) -> list[Any]: ...


class Search(Protocol):
    """What a case split needs of the search that calls it."""

    world: World

    @property
    def lemmas(self) -> Search: ...

    def without_splits(self) -> Search: ...

    def solve(self, procedure: Procedure, pattern: Pattern) -> AnswerTable: ...


GroundLiteral: TypeAlias = tuple[Signature, Row]
_MOST_CANDIDATES = 2_000


class Instance(NamedTuple):
    """A ground instance of a clause."""

    literals: tuple[GroundLiteral, ...]
    # None for a lemma: one literal that `CaseSplit.lemmas` has derived.
    clause: Clause | None = None
    values: tuple[tuple[Var, Any], ...] = ()


class CaseSplit(NamedTuple):
    """A minimal unsatisfiable set of ground clauses."""

    instances: list[Instance]
    seeds: frozenset[Clause]
    lemmas: Any


def answers(search: Search, table: AnswerTable) -> Iterator[tuple[Row, CaseSplit]]:
    """The goal's answers that only a case split finds."""
    world, procedure = search.world, table.procedure
    if (signature := procedure.signature) is not None:
        if signature == DOMAIN or not can_need_cases(world, signature):
            return
        variables = tuple(Var(f"?{place}") for place in range(signature.arity))
        formula = world.literal(signature, variables)
    elif procedure.question is not None:
        formula, variables = procedure.question
        if not question_can_need_cases(world, formula):
            return
    else:
        return
    certain = set(table.certain_rows())
    for row in _candidates(search, formula, variables, table.pattern):
        if row not in certain:
            supposed = ways_to_prove(substitute(formula, dict(zip(variables, row, strict=True))), ())
            if split := refute(search.lemmas, supposed):
                yield row, split


def _candidates(search: Search, formula: Formula, variables: tuple[Var, ...], pattern: Pattern) -> list[Any]:
    """List the rows for which a case split is worth trying, up to `_MOST_CANDIDATES`."""
    if None not in pattern:
        return [pattern]
    ways = ways_to_prove(formula, ())
    clauses = relevant_clauses(search.world, ways)
    if not any(way in clauses for way in ways):
        return []
    if all(signature.positive for way in ways for signature, _ in way.conditions(None)):
        possible = _Possibilities(search, clauses)
        rows = list(dict.fromkeys(row for way in ways for row in possible.instances(way, variables, pattern)))
    else:
        domain = [value for (value,) in search.world.match(DOMAIN, (None,))]
        choices = product(*(domain if value is None else [value] for value in pattern))
        rows = [row for row, _ in zip(choices, range(_MOST_CANDIDATES + 1), strict=False)]
    if len(rows) > _MOST_CANDIDATES:
        search.world.limits_met[f"case splits were tried for only {_MOST_CANDIDATES:,} candidate answers"] = None
    return rows[:_MOST_CANDIDATES]


class _Possibilities:
    """Over-approximates what can be true, by letting each clause derive all of its positive literals."""

    def __init__(self, search: Search, clauses: list[Clause]) -> None:
        self._search = search.without_splits()
        self.holders: dict[Signature, list[tuple[Clause, Literal]]] = {}
        for clause in clauses:
            for literal in clause.literals:
                self.holders.setdefault(literal.signature, []).append((clause, literal))
        self._domain = domain_procedure(witnesses_in(clauses))
        self._procedures: dict[Any, Procedure] = {}

    def _rule(self, clause: Clause, head: tuple[Any, ...]) -> Rule:
        goals = [
            Goal(self._possible(literal.signature.opposite()), literal.atom.args)
            for literal in clause.literals
            if not literal.signature.positive
        ]
        return Rule(head, tuple(goals), clause.constraints, clause, "contrapositive")

    def _possible(self, signature: Signature) -> Procedure:
        if signature not in self._procedures:
            self._procedures[signature] = Procedure(
                lambda: [self._rule(clause, head.atom.args) for clause, head in self.holders.get(signature, ())],
                self._domain,
                signature=signature,
                facts=self._search.world.kb.relations.get(signature, NO_FACTS),
            )
        return self._procedures[signature]

    def instances(self, clause: Clause, head: tuple[Any, ...], pattern: Pattern) -> list[Row]:
        if (clause, head) not in self._procedures:
            self._procedures[clause, head] = Procedure(lambda: [self._rule(clause, head)], self._domain)
        return self._search.solve(self._procedures[clause, head], pattern).certain_rows()


class _Grounding:
    """Grounds clauses breadth-first from the seeds, following complementary literals."""

    def __init__(self, lemmas: Search, clauses: list[Clause], seeds: frozenset[Clause]) -> None:
        self._lemmas, self._possible, self._seeds = lemmas, _Possibilities(lemmas, clauses), seeds
        self._skips_satisfied = True
        self.instances: dict[frozenset[GroundLiteral], Instance] = {}
        self._opposed: set[GroundLiteral] = set()
        self._tasks: deque[tuple[Clause, tuple[Any, ...], Row]] = deque()

    def _is_settled(self, signature: Signature, row: Row) -> bool:
        theory = self._lemmas.world.theory
        return signature in theory.derivable and (
            self._lemmas.solve(theory.procedure(signature, classical=True), row).is_settled
        )

    def start_from(self, clause: Clause) -> None:
        self._tasks.append((clause, (), ()))

    def grow(self, size: int) -> bool:
        """Collect instances until there are `size`. False once there are no more."""
        while self._tasks and len(self.instances) < size:
            clause, args, row = self._tasks.popleft()
            variables = clause.variables()
            for found in self._possible.instances(clause, (*args, *variables), (*row, *[None] * len(variables))):
                if len(self.instances) > limits.GROUND_CLAUSES:
                    return True
                self._add(clause, dict(zip(variables, found[len(args) :], strict=True)))
        return bool(self._tasks)

    def _add(self, clause: Clause, values: dict[Any, Any]) -> None:
        """Add one instance unless it is a tautology or satisfied, and queue the clauses that resolve with it."""
        self._lemmas.world.budget.spend(5)
        literals = tuple(
            dict.fromkeys(
                (each.signature, tuple(values.get(arg, arg) for arg in each.atom.args)) for each in clause.literals
            )
        )
        key = frozenset(literals)
        if key in self.instances or any((signature.opposite(), row) in key for signature, row in literals):
            return
        unopposed = [each for each in literals if not self._is_settled(each[0].opposite(), each[1])]
        if self._skips_satisfied and any(self._is_settled(*literal) for literal in unopposed):
            if clause not in self._seeds:
                return
            # What is supposed is known to be true, so this is a hunt for a conflict among its consequences.
            self._skips_satisfied = False
        self.instances[key] = Instance(literals, clause, tuple(values.items()))
        for signature, row in literals:
            opposite = signature.opposite(), row
            if (signature, row) not in unopposed:
                self.instances[frozenset([opposite])] = Instance((opposite,))
            elif opposite not in self._opposed:
                self._opposed.add(opposite)
                for holder, literal in self._possible.holders.get(opposite[0], ()):
                    self._tasks.append((holder, literal.atom.args, row))


def refute(lemmas: Search, seeds: Sequence[Clause], *, must_use_a_seed: bool = False) -> CaseSplit | None:
    """A contradiction between the seeds and the world that `lemmas` searches, if there is one."""
    world = lemmas.world
    clauses = relevant_clauses(world, [seed for seed in seeds if not seed.defeasible])
    starts = frozenset(seeds).intersection(clauses)
    if not starts:
        return None
    grounding = _Grounding(lemmas, clauses, starts)
    for clause in _starting_points(lemmas, clauses, starts):
        grounding.start_from(clause)
    size = 200
    unrelated: set[frozenset[GroundLiteral]] = set()
    while True:
        has_more = grounding.grow(size)
        while core := _unsatisfiable_core(
            [each for key, each in grounding.instances.items() if key not in unrelated], starts, lemmas
        ):
            if any(each.clause in starts for each in core) or (
                not must_use_a_seed and _shares_an_atom_with_seeds(core, starts, grounding)
            ):
                return CaseSplit(core, starts, lemmas)
            unrelated.update(frozenset(instance.literals) for instance in core)
        if not has_more:
            return None
        if size >= limits.GROUND_CLAUSES:
            world.limits_met[f"a case split was given up at {limits.GROUND_CLAUSES:,} ground clauses"] = None
            return None
        size = min(4 * size, limits.GROUND_CLAUSES)


def _starting_points(lemmas: Search, clauses: list[Clause], seeds: frozenset[Clause]) -> list[Clause]:
    """Choose the clauses to ground first.

    Every contradiction uses an all-negative clause. If only seeds are all-negative, start from those, else from all
    seeds.
    """
    denials = [each for each in clauses if not any(literal.signature.positive for literal in each.literals)]
    opposed_by_facts = any(
        literal.signature.positive and lemmas.world.has_facts(literal.signature.opposite())
        for clause in clauses
        for literal in clause.literals
    )
    return denials if seeds.issuperset(denials) and not opposed_by_facts else [c for c in clauses if c in seeds]


def _unsatisfiable_core(instances: list[Instance], seeds: frozenset[Clause], lemmas: Search) -> list[Instance]:
    """Return a minimal unsatisfiable subset that keeps the seeds where it can, or [] if there is none."""
    numbers: dict[tuple[str, Row], int] = {}
    ordered = sorted(instances, key=lambda instance: instance.clause in seeds)
    encoded = [
        [
            numbers.setdefault((signature.predicate, row), len(numbers) + 1) * (1 if signature.positive else -1)
            for signature, row in instance.literals
        ]
        for instance in ordered
    ]
    return [ordered[index] for index in minimal_core(encoded, lemmas.world.budget.deadline)]


def _shares_an_atom_with_seeds(core: list[Instance], seeds: frozenset[Clause], grounding: _Grounding) -> bool:
    """Whether the core mentions an assumed atom. A conflict elsewhere in the KB must not prove the goal."""
    supposed = {
        (signature.predicate, row)
        for instance in grounding.instances.values()
        if instance.clause in seeds
        for signature, row in instance.literals
    }
    return any((each.predicate, row) in supposed for instance in core for each, row in instance.literals)
