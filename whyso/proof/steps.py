"""What a proof is: a list of steps, each resting on earlier ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol, TypeAlias

from whyso.logic.clauses import Clause
from whyso.logic.formulas import Formula, Pattern, Row, Signature, Value
from whyso.logic.statements import Statement

# Values for a statement's variables. A name appears twice if the statement binds it twice.
Binding: TypeAlias = tuple[tuple[str, Value], ...]

# fact      the statement itself
# rule      an instance of the statement, resolved with the steps used (hyperresolution)
# absent    the formula cannot be derived
# total     the value of a sum or count
# combined  a compound formula whose parts are the steps used
# cases     the negated conclusion and the steps used cannot all hold
# conflict  two of the steps used contradict each other
Kind: TypeAlias = Literal["fact", "rule", "absent", "total", "combined", "cases", "conflict"]


@dataclass(slots=True)
class Step:
    kind: Kind
    conclusion: Formula
    statement: Statement | None = None
    uses: tuple[int, ...] = ()
    binding: Binding = ()
    # For `cases`: ground clauses that follow from the negated conclusion.
    supposed: tuple[tuple[Formula, Binding], ...] = ()


class Sources(Protocol):
    """What a proof may rest on."""

    today: date

    def has_statement(self, statement: Statement) -> bool: ...

    def match(self, signature: Signature, pattern: Pattern) -> Iterable[Row]:
        """The stored facts that agree with the pattern, where None is any value."""

    def clauses_with(self, signature: Signature) -> Sequence[Clause]: ...

    def things(self) -> Sequence[Value]:
        """What a variable ranges over when no condition gives it a value."""

    def mentions(self, name: str) -> bool: ...

    @property
    def unique(self) -> frozenset[Signature]: ...

    @property
    def closed(self) -> frozenset[Signature]: ...
