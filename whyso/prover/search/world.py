"""One question's evidence, with what the search keeps about it: its rules, its unnamed things and the limits it met."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from whyso.deadline import Budget
from whyso.logic.clauses import Witness
from whyso.logic.formulas import Atom, Formula, Not, Pattern, Row, Signature, Term, Value, Var, atoms
from whyso.logic.statements import Statement
from whyso.logic.times import Clock
from whyso.logic.witnesses import witness_name
from whyso.proof.evidence import Evidence, Fact
from whyso.prover.search.procedures import DOMAIN
from whyso.prover.search.theory import Theory


class World(Evidence):
    """The evidence for one question, plus the search's state: its theory, Skolem constants and limits reached."""

    def __init__(
        self,
        theory: Theory,
        premises: Sequence[Statement],
        clock: Clock,
        budget: Budget,
        query: Formula | None = None,
        withheld: Collection[Fact] = (),
        inputs: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(theory, premises, clock, budget, query, withheld, inputs)
        self.base = theory
        theory = theory.with_facts(self.given) if self.given else theory
        self.program = self.theory = (
            theory.with_rules(self.given_rules, budget.deadline) if self.given_rules else theory
        )
        # The world whose spellings this one borrows.
        self.spelt_as: World | None = None
        self.witness_depth = 1
        self.wanted_deeper_witness = False
        # The formulas whose negation has been sought, at this depth, and not found.
        self.undisputed: set[Formula] = set()
        self.limits_met: dict[str, None] = {}
        self._witnesses: dict[tuple[Witness, Row], str] = {}
        self._parameters: dict[tuple[Formula, Var, Value], Row] = {}
        self._depths: dict[Value, int] = {}

    def with_premises(self, premises: Sequence[Statement], withheld: Collection[Fact] | None = None) -> "World":
        """The same question with other premises."""
        hidden = self.withheld if withheld is None else withheld
        world = World(self.base, premises, self.clock, self.budget, self.query, hidden, self.inputs)
        world.witness_depth = self.witness_depth
        return world

    def without_premises(self) -> "World":
        """The KB alone, less what the premises replace. Their names stay, for rules to range over."""
        world = self.with_premises((), self.hidden)
        world.names, world.spelt_as, world.assignments = self.names, self, self.assignments
        return world

    def match(self, signature: Signature, pattern: Pattern) -> Collection[Row]:
        if signature == DOMAIN:
            return [(value,) for value in self.things] if pattern[0] is None else [cast(Row, pattern)]
        return super().match(signature, pattern)

    def literal(self, signature: Signature, args: tuple[Term, ...]) -> Formula:
        """The literal, spelt as the KB does, or else as the premises or the query do."""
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

    def witness(self, constraint: Witness, parameters: Row) -> str | None:
        """Name the Skolem term for these parameters. None past the depth limit, since such terms can nest for ever."""
        depth = max((self._depths.get(value, 0) + 1 for value in parameters), default=0)
        if depth > self.witness_depth:
            self.wanted_deeper_witness = True
            return None
        if (name := self._witnesses.get((constraint, parameters))) is None:
            self.budget.spend(20)
            name = self._witnesses[constraint, parameters] = witness_name(
                constraint.quantified, constraint.written, parameters
            )
            self._parameters[constraint.quantified, constraint.written, name] = parameters
            self._depths[name] = depth
        return name

    def parameters_of(self, constraint: Witness, name: Value) -> Row | None:
        return self._parameters.get((constraint.quantified, constraint.written, name))
