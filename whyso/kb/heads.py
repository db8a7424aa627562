"""The clauses that can conclude one predicate, indexed by a constant in that conclusion."""

from collections.abc import Iterable
from itertools import chain

from whyso.logic.clauses import Clause, Literal
from whyso.logic.formulas import Row, Signature, Term, Var


class Heads:
    def __init__(self, signature: Signature, clauses: Iterable[Clause]) -> None:
        heads = [
            (clause, head)
            for clause in clauses
            for head in clause.literals
            if head.signature == signature and (head is clause.conclusion or not clause.defeasible)
        ]
        self._heads = heads
        self._by_constant: dict[tuple[int, Term] | None, list[int]] = {}
        for number, (_, head) in enumerate(heads):
            fixed = next((pair for pair in enumerate(head.atom.args) if not isinstance(pair[1], Var)), None)
            self._by_constant.setdefault(fixed, []).append(number)

    def near(self, row: Row) -> list[tuple[Clause, Literal]]:
        """Those that may match the row, in the order written."""
        groups = [self._by_constant.get(key, ()) for key in (None, *enumerate(row))]
        return [self._heads[number] for number in sorted(chain(*groups))]
