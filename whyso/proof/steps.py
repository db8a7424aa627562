"""What a proof is: a list of steps, each resting on earlier ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from whyso.logic.formulas import Absent, Aggregate, Formula, Row, Value, Var
from whyso.logic.statements import Statement
from whyso.proof.workings import CitedValue, Working

# Values for a statement's variables. A name appears twice if the statement binds it twice.
Binding: TypeAlias = tuple[tuple[str, Value], ...]

# fact      the statement itself
# rule      an instance of the statement, resolved with the steps used (hyperresolution)
# absent    the formula cannot be derived
# total     the value of a sum or count
# listing   many answers to an open query, each of which the certain bound holds
# combined  a compound formula whose parts are the steps used
# cases     the negated conclusion and the steps used cannot all hold
# conflict  two of the steps used contradict each other
Kind: TypeAlias = Literal["fact", "rule", "absent", "total", "listing", "combined", "cases", "conflict"]


@dataclass(slots=True)
class Step:
    kind: Kind
    conclusion: Formula
    statement: Statement | None = None
    uses: tuple[int, ...] = ()
    binding: Binding = ()
    # For `cases`: ground clauses that follow from the negated conclusion.
    supposed: tuple[tuple[Formula, Binding], ...] = ()
    # For `absent` and `total`: the rule's own exception or total, and the values that make it the conclusion.
    # It spares the checker planning each instance anew.
    instance_of: tuple[Absent | Aggregate, Mapping[Var, Value]] | None = field(default=None, compare=False, repr=False)

    # The checker fills in the rest, for people to read.
    workings: Sequence[Working] = field(default=(), compare=False, repr=False)
    readings: Sequence[CitedValue] = field(default=(), compare=False, repr=False)
    # For `total`: each member's value, followed by those of the total's own variables.
    # For `listing`, the prover gives the answers here.
    members: Sequence[Row] = field(default=(), compare=False, repr=False)
    # For a `total` of many members, and a `listing`: how many rows it rests on, and a digest of them.
    cited: tuple[int, str] | None = field(default=None, compare=False, repr=False)
    # The rule's `because` text with its values. None if it has none, or one of them is missing.
    because: str | None = field(default=None, compare=False, repr=False)
