"""Clauses read as rules with a head. A procedure holds all the facts and rules for one signed predicate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from whyso.kb.relation import Relation
from whyso.logic.clauses import Clause, Constraint, Witness
from whyso.logic.formulas import Formula, Signature, Term, Var
from whyso.prover.search.grades import CERTAIN, Grade

# A running rule's values, as one flat tuple. planner.py says which is where.
Values: TypeAlias = tuple[Any, ...]

# Every value that a question can speak of. No user's predicate is empty, so this one is free.
DOMAIN = Signature("", 1)

# `contrapositive` runs against the written direction. The last three come from closure.py.
Role = Literal["written", "contrapositive", "alias", "hop", "jump"]


@dataclass(frozen=True, slots=True, eq=False)
class Goal:
    procedure: Procedure
    args: tuple[Term, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    head: tuple[Term, ...]
    goals: tuple[Goal, ...]
    constraints: tuple[Constraint, ...] = ()
    clause: Clause | None = None
    role: Role = "written"
    grade: Grade = CERTAIN
    # The open condition to run first, where closure.py knows better than the planner.
    leading: Goal | None = None


class Procedure:
    """The facts and rules for one goal. Rules are built on first use, so a query pays only for what it reaches."""

    __slots__ = (
        "_make_rules",
        "_rules",
        "domain",
        "facts",
        "is_well_moded",
        "plans",
        "question",
        "signature",
        "uses_absence",
    )

    def __init__(
        self,
        make_rules: Callable[[], Sequence[Rule]],
        domain: Procedure | None,
        *,
        signature: Signature | None = None,
        facts: Relation | None = None,
        question: tuple[Formula, tuple[Var, ...]] | None = None,
        uses_absence: bool = False,
        is_well_moded: Callable[[tuple[bool, ...]], bool] = lambda _: True,
    ) -> None:
        # Whether its rules can compute what they need when these arguments are known.
        self.is_well_moded = is_well_moded
        self._make_rules = make_rules
        self._rules: Sequence[Rule] | None = None
        self.domain = domain or self
        self.signature, self.facts, self.question, self.uses_absence = (
            signature,
            facts,
            question,
            uses_absence,
        )
        # planner.py keeps its plans here, by which arguments are known.
        self.plans: dict[tuple[bool, ...], Any] = {}

    @property
    def rules(self) -> Sequence[Rule]:
        if self._rules is None:
            self._rules = self._make_rules()
        return self._rules

    @property
    def is_stored(self) -> bool:
        """Whether it has only facts, so that an index can answer it without tabling."""
        return self.facts is not None and self.signature != DOMAIN and not self.rules

    @property
    def is_negative(self) -> bool:
        return self.signature is not None and not self.signature.positive

    def variant(self, rules: Sequence[Rule], *, with_facts: bool = True) -> Procedure:
        """The same predicate, concluded by only these rules."""
        facts = self.facts if with_facts else None
        return Procedure(
            lambda: rules, self.domain, signature=self.signature, facts=facts, uses_absence=self.uses_absence
        )


def domain_procedure(witnesses: Sequence[Witness]) -> Procedure:
    """Build the procedure that enumerates the domain: every name, and the Skolem terms over them."""

    def rules() -> list[Rule]:
        return [
            Rule((each.variable,), tuple(Goal(domain, (parameter,)) for parameter in each.parameters), (each,))
            for each in witnesses
        ]

    domain = Procedure(rules, None, signature=DOMAIN, facts=Relation())
    return domain
