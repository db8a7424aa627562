"""Rules that a model could be asked about: from something that is provable of a goal's constants, to the goal."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from whyso.logic.formulas import (
    Atom,
    Forall,
    Formula,
    Implies,
    Not,
    Row,
    Signature,
    Term,
    Value,
    Var,
    as_literal,
    conjoin,
    free_variables,
    negate,
)
from whyso.logic.proofs import Pattern
from whyso.logic.witnesses import is_witness
from whyso.prover.search import Search
from whyso.prover.world import OutOfSteps, World

_STEPS_FOR_A_PROBE = 3_000
_MOST_FIXED_VALUES = 30
_MOST_PLACES_TO_PERMUTE = 3
_VARIABLE_NAMES = "xyzuvw"


@dataclass(frozen=True)
class Candidate:
    """`source -> target` for things of these types. Both are literals over the same variables."""

    source: Formula
    target: Formula
    types: tuple[Atom, ...]

    @property
    def fixes_an_argument(self) -> bool:
        literal = as_literal(self.source)
        return literal is not None and not all(isinstance(arg, Var) for arg in literal[0].args)

    def as_rule(self) -> Formula:
        """Between two negations, the rule is stated the positive way round."""
        flips = isinstance(self.source, Not) and isinstance(self.target, Not)
        source, target = (negate(self.target), negate(self.source)) if flips else (self.source, self.target)
        rule = Implies(conjoin([source, *self.types]), target)
        return Forall(variables, rule) if (variables := tuple(free_variables(rule))) else rule


class CandidateFinder:
    def __init__(self, world: World, *, typed: bool) -> None:
        self._world, self._typed = world, typed
        self._search = Search(world, splits_cases=False)
        # Negative literals that only a contrapositive gives are left out: there are too many, and they say little.
        rulebook = world.theory.rulebook
        self._sources: dict[int, list[Signature]] = {}
        for signature in sorted(world.theory.derivable):
            heads = (clause.conclusion for clause in rulebook.clauses_with(signature))
            if world.has_facts(signature) or any(head and head.signature == signature for head in heads):
                self._sources.setdefault(signature.arity, []).append(signature)
        self._known: dict[Pattern, list[tuple[Signature, tuple[Any, ...], Row]]] = {}
        self._types: dict[Value, list[Signature]] = {}
        self._consequences: dict[Signature, set[Signature]] = {}

    def holds(self, signature: Signature, row: Row) -> bool:
        theory = self._world.theory
        return signature in theory.derivable and self._search.solve(theory.procedure(signature), row).is_settled

    def true_of(self, row: Row) -> Iterator[Signature]:
        return (signature for signature in self._sources.get(len(row), ()) if self.holds(signature, row))

    def for_gap(self, gap: Signature, pattern: Pattern) -> Iterator[Candidate]:
        if pattern not in self._known:
            self._known[pattern] = [*self._same_arity(pattern), *self._with_fixed_argument(pattern)]
        variables = tuple(_variable(place) for place in range(len(pattern)))
        for signature, places, row in self._known[pattern]:
            args = tuple(variables[place] if isinstance(place, int) else place for place in places)
            if self._is_worth_asking(signature, args, gap, variables) and not self.holds(gap.opposite(), row):
                types = [
                    replace(self._world.kb.atom(kind, (variable,)), is_type=True)
                    for variable, value in zip(variables, row, strict=True)
                    for kind in self._types_of(value)
                    if kind != signature
                ]
                yield Candidate(self._world.literal(signature, args), self._world.literal(gap, variables), tuple(types))

    def _is_worth_asking(self, source: Signature, args: tuple[Term, ...], gap: Signature, variables: Any) -> bool:
        if source[:2] == gap[:2]:
            return source == gap and args != variables
        # Where the KB derives one from the other, its author chose the direction. The converse is a fallacy.
        return source not in self._consequences_of(gap)

    def _consequences_of(self, start: Signature) -> set[Signature]:
        if start not in self._consequences:
            reached, frontier = set(), [start]
            while frontier:
                for clause in self._world.theory.rulebook.clauses_with(frontier.pop().opposite()):
                    if (head := clause.conclusion) and head.signature not in reached:
                        reached.add(head.signature)
                        frontier.append(head.signature)
            self._consequences[start] = reached
        return self._consequences[start]

    def _same_arity(self, pattern: Pattern) -> Iterator[tuple[Signature, tuple[Any, ...], Row]]:
        arity = len(pattern)
        orders = list(permutations(range(arity))) if arity <= _MOST_PLACES_TO_PERMUTE else [tuple(range(arity))]
        for signature in self._sources.get(arity, ()):
            for order in orders:
                if (found := self._example(signature, tuple(pattern[place] for place in order))) is not None:
                    yield signature, order, tuple(found[order.index(place)] for place in range(arity))

    def _example(self, signature: Signature, pattern: Any) -> Row | None:
        if None not in pattern:
            return pattern if self.holds(signature, pattern) else None
        with suppress(OutOfSteps), self._world.budget.at_most(_STEPS_FOR_A_PROBE):
            found = Search(self._world, splits_cases=False).first_answer(
                self._world.theory.procedure(signature), pattern
            )
            return None if found is None or any(map(is_witness, found)) else found
        return None

    def _with_fixed_argument(self, pattern: Any) -> Iterator[tuple[Signature, tuple[Any, ...], Row]]:
        """`"falls under"(x, "bird")` reads as a one-place predicate."""
        arity = len(pattern)
        for signature in self._sources.get(arity + 1, ()) if None not in pattern else ():
            rows = []
            with suppress(OutOfSteps), self._world.budget.at_most(_STEPS_FOR_A_PROBE):
                procedure = self._world.theory.procedure(signature)
                rows = Search(self._world, splits_cases=False).solve(procedure, (*pattern, None)).certain_rows()
            for row in rows if signature.positive and len(rows) <= _MOST_FIXED_VALUES else ():
                if isinstance(row[-1], str) and not is_witness(row[-1]):
                    yield signature, (*range(arity), row[-1]), pattern

    def _types_of(self, value: Value) -> list[Signature]:
        """Its narrowest types: those that are stated of it, or else those that follow."""
        if value not in self._types:
            world = self._world
            kinds = [Signature(name, 1) for name in sorted(world.types)] if self._typed else []
            stated = [kind for kind in kinds if world.match(kind, (value,))]
            self._types[value] = stated or [kind for kind in kinds if self.holds(kind, (value,))]
        return self._types[value]


def _variable(place: int) -> Var:
    return Var(_VARIABLE_NAMES[place] if place < len(_VARIABLE_NAMES) else f"?v{place}")
