"""Everything that one question can see: the KB, its own premises, today's date and its budget.

The KB is never changed, so nothing that a caller passes in can reach another question.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date
from functools import cached_property
from typing import cast

from whyso.deadline import Deadline
from whyso.kb.names import Names
from whyso.kb.relation import NO_FACTS, Relation
from whyso.logic.clauses import Clause, Witness
from whyso.logic.formulas import (
    Atom,
    Formula,
    Not,
    Pattern,
    Row,
    Signature,
    Term,
    Value,
    Var,
    atoms,
    constants,
    ground_literals,
)
from whyso.logic.statements import Statement
from whyso.logic.witnesses import ANYTHING, witness_name
from whyso.prover.search.procedures import DOMAIN
from whyso.prover.search.theory import Theory


class OutOfSteps(Exception):
    """An optional piece of work has used up its share. Any search that it was running is spoilt."""


class Budget:
    """Counts search steps, and is where the deadline is looked at."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.steps = deadline, 0
        self._last_step = math.inf

    def spend(self, steps: int) -> None:
        self.steps += steps
        self.deadline.check()
        if self.steps > self._last_step:
            raise OutOfSteps

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        outer, self._last_step = self._last_step, min(self._last_step, self.steps + steps)
        try:
            yield
        finally:
            self._last_step = outer


def ground_facts(statement: Statement) -> list[tuple[Signature, Row]]:
    literals = ground_literals(formula) if (formula := statement.formula) else ()
    return [(atom.signature(positive), cast(Row, atom.args)) for atom, positive in literals]


class World:
    def __init__(
        self,
        theory: Theory,
        premises: Sequence[Statement],
        today: date,
        budget: Budget,
        query: Formula | None = None,
        withheld: Collection[tuple[Signature, Row]] = (),
    ) -> None:
        self.base, self.kb, self.premises = theory, theory.kb, premises
        self.today, self.budget, self.query = today, budget, query
        self.closed, self.unique = self.kb.rulebook.closed, self.kb.rulebook.unique
        self._given: dict[Signature, dict[Row, Statement]] = {}
        self._hidden = set(withheld)
        self.given_rules: list[Statement] = []
        for premise in premises:
            for signature, row in (facts := ground_facts(premise)):
                self._given.setdefault(signature, {}).setdefault(row, premise)
                self._hidden.update(self.replaced_by(signature, row))
            if not facts:
                self.given_rules.append(premise)
        self._given_relations = {signature: Relation(rows) for signature, rows in self._given.items()}
        self.theory = theory.with_facts(self._given) if self._given else theory
        if self.given_rules:
            self.theory = self.theory.with_rules(self.given_rules, budget.deadline)
        self.withheld = withheld
        # For these, the KB's own index is not the whole truth.
        self.amended: Collection[Signature] = theory.with_blanks
        if self._given or self._hidden:
            self.amended = {*self.amended, *self._given, *(signature for signature, _ in self._hidden)}
        # doubts.py works these out when it first needs them.
        self.unused_premises: list[Statement] | None = None
        self.stray_names: list[tuple[Signature, str]] | None = None
        self.spelt_as: World | None = None
        self.witness_depth = 1
        self.wanted_deeper_witness = False
        self.bounds_met: dict[str, None] = {}
        self._witnesses: dict[tuple[Witness, Row], str] = {}
        self._parameters: dict[tuple[Formula, Var, Value], Row] = {}
        self._depths: dict[Value, int] = {}

    def with_premises(self, premises: Sequence[Statement]) -> "World":
        world = World(self.base, premises, self.today, self.budget, self.query, self.withheld)
        world.witness_depth = self.witness_depth
        return world

    def assuming(self, bridges: Iterable[Statement]) -> "World":
        """This world for the checker, which lets a proof cite the bridges. They count for nothing else."""
        world = copy(self)
        world._premise_set = self._premise_set.union(bridges)
        return world

    def without_premises(self) -> "World":
        """The KB alone, less what the premises replace. Their names stay, for rules to range over."""
        world = World(self.base, (), self.today, self.budget, self.query, self._hidden)
        world.witness_depth, world.names, world.spelt_as = self.witness_depth, self.names, self
        return world

    def replaced_by(self, signature: Signature, row: Row) -> list[tuple[Signature, Row]]:
        """A what-if premise takes the place of a `unique` predicate's stored value."""
        if signature not in self.kb.rulebook.unique:
            return []
        stored = self.kb.relations.get(signature, NO_FACTS).match((*row[:-1], None))
        return [(signature, other) for other in stored if other != row]

    def match(self, signature: Signature, pattern: Pattern) -> Collection[Row]:
        if signature == DOMAIN:
            return self._domain if pattern[0] is None else [cast(Row, pattern)]
        rows = self.kb.relations.get(signature, NO_FACTS).match(pattern)
        if signature in self.amended:
            rows = [row for row in rows if (signature, row) not in self._hidden]
            rows += self._given_relations.get(signature, NO_FACTS).match(pattern)
        return rows

    def given_facts(self) -> list[tuple[Signature, Row]]:
        return [(signature, row) for signature, rows in self._given.items() for row in rows]

    def knows(self, predicate: Signature) -> bool:
        return predicate in self.kb.signatures or predicate in self._in_premises

    @cached_property
    def _in_premises(self) -> set[Signature]:
        return {atom.signature() for premise in self.premises if premise.formula for atom in atoms(premise.formula)}

    def has_facts(self, signature: Signature) -> bool:
        return signature in self.kb.relations or signature in self._given

    def fact(self, signature: Signature, row: Row) -> Statement | None:
        stored = None if self._hidden and (signature, row) in self._hidden else self.kb.fact(signature, row)
        return stored or self._given.get(signature, {}).get(row)

    def literal(self, signature: Signature, args: tuple[Term, ...]) -> Formula:
        """Spelt as the KB does, or else as the premises or the query do."""
        if self.spelt_as is not None:
            return self.spelt_as.literal(signature, args)
        if signature.predicate in self.kb.spellings or (model := self._atoms.get(signature.predicate)) is None:
            return self.kb.literal(signature, args)
        return model.with_args(args) if signature.positive else Not(model.with_args(args))

    @cached_property
    def _atoms(self) -> dict[str, Atom]:
        formulas = filter(None, [self.query, *(premise.formula for premise in self.premises)])
        return {atom.predicate: atom for formula in formulas for atom in atoms(formula)}

    @cached_property
    def types(self) -> set[str]:
        return self.kb.types | {predicate for predicate, atom in self._atoms.items() if atom.is_type}

    @cached_property
    def names(self) -> Names:
        return self.kb.names.including(self.premises)

    @cached_property
    def _domain(self) -> list[Row]:
        values = {*self.names.values(), *(constants(self.query) if self.query else ())}
        return [(value,) for value in sorted(values, key=str) or [ANYTHING]]

    def witness(self, guard: Witness, parameters: Row) -> str | None:
        """None past the depth bound: witnesses of witnesses need never end."""
        depth = max((self._depths.get(value, 0) + 1 for value in parameters), default=0)
        if depth > self.witness_depth:
            self.wanted_deeper_witness = True
            return None
        if (name := self._witnesses.get((guard, parameters))) is None:
            self.budget.spend(20)
            name = self._witnesses[guard, parameters] = witness_name(guard.quantified, guard.written, parameters)
            self._parameters[guard.quantified, guard.written, name] = parameters
            self._depths[name] = depth
        return name

    def parameters_of(self, guard: Witness, name: Value) -> Row | None:
        return self._parameters.get((guard.quantified, guard.written, name))

    # What the proof checker may ask.

    def has_statement(self, statement: Statement) -> bool:
        if statement.origin != "kb":
            return statement in self._premise_set
        for fact in ground_facts(statement):
            return fact[1] in self.kb.relations.get(fact[0], NO_FACTS).rows and fact not in self._hidden
        return statement in self.kb.statement_set

    @cached_property
    def _premise_set(self) -> frozenset[Statement]:
        return frozenset(self.premises)

    def clauses_with(self, signature: Signature) -> Sequence[Clause]:
        return self.theory.rulebook.clauses_with(signature)

    def things(self) -> Sequence[Value]:
        return [value for (value,) in self._domain]

    def mentions(self, name: str) -> bool:
        return name in self.names
