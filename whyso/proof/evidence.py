"""Everything that a proof may rest on: the KB, one question's premises, the clock and a tool call's inputs.

The KB is never changed, so nothing that a caller passes in can reach another question.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

from whyso.deadline import Budget
from whyso.errors import Undetermined
from whyso.kb.names import Names
from whyso.kb.relation import NO_FACTS, Relation
from whyso.kb.what_ifs import Assignment, amended_table, field_assignment, with_stated_facts
from whyso.logic.formulas import (
    Atom,
    Forall,
    Formula,
    Pattern,
    Record,
    Row,
    Signature,
    TableName,
    Value,
    constants,
    ground_literals,
)
from whyso.logic.printer import INPUTS, show
from whyso.logic.statements import Statement
from whyso.logic.times import Clock
from whyso.logic.witnesses import ANYTHING
from whyso.proof.program import Program

Fact = tuple[Signature, Row]
_TODAY = re.compile(r"today|\(\s*now\(")


def ground_facts(statement: Statement) -> list[Fact]:
    """List the facts that a statement asserts, or [] if it is a rule."""
    if type(formula := statement.formula) is Atom:
        return [(Signature(formula.predicate, len(formula.args)), formula.args)]  # type: ignore[list-item]
    literals = ground_literals(formula) if formula and type(formula) is not Forall else ()
    return [(atom.signature(positive), cast(Row, atom.args)) for atom, positive in literals]


def _mention_today(texts: Iterable[str]) -> bool:
    return any(map(_TODAY.search, texts))


class Evidence:
    """The facts that are certain. `doubtful_facts.py` adds those that are only possible.

    `inputs` holds the data of `args`, `context` and `history`.
    `withheld` hides stored facts from a search for other proofs.
    """

    def __init__(
        self,
        program: Program,
        premises: Sequence[Statement],
        clock: Clock,
        budget: Budget,
        query: Formula | None = None,
        withheld: Collection[Fact] = (),
        inputs: Mapping[str, Any] | None = None,
    ) -> None:
        self.program, self.kb, self.premises = program, program.kb, premises
        self.clock, self.budget, self.query, self.withheld, self.inputs = clock, budget, query, withheld, inputs or {}
        if clock.now and not clock.timezone and self._reads_today():
            self.clock = replace(clock, is_today_read=True)
        self.closed, self.unique = self.kb.rulebook.closed, self.kb.rulebook.unique
        self.given: dict[Signature, dict[Row, Statement]] = {}
        self.given_rules: list[Statement] = []
        self.hidden = set(withheld)
        self.assignments: list[Assignment] = []
        for premise in premises:
            for signature, row in (facts := ground_facts(premise)):
                self.given.setdefault(signature, {}).setdefault(row, premise)
                if premise.sets_a_field and len(row) == 1:
                    self.hidden.add((signature.opposite(), row))
            if not facts and (assigned := field_assignment(premise, self.clock)):
                self.assignments.append(assigned)
            elif not facts:
                self.given_rules.append(premise)
        for signature in self.unique.intersection(self.given):
            self._replace_values(signature)
        self._given_relations = {signature: Relation(rows) for signature, rows in self.given.items()}
        # For these, the KB's own index is not the whole truth.
        self.amended = {*self.given, *(signature for signature, _ in self.hidden)}
        self._tables: dict[str, Record] = {}
        # The bridges that a proof may cite. They count for nothing else.
        self.bridges: frozenset[Statement] = frozenset()
        # bounds.py keeps its results here.
        self.bounds: Any = None

    def _reads_today(self) -> bool:
        """Whether a statement or the query may read today's date, as `today` and `date(now())` do."""
        if self.program.remembered("reads today", lambda: _mention_today(each.text for each in self.kb.statements)):
            return True
        query = [] if self.query is None or type(self.query) is Atom else [show(self.query)]
        return _mention_today([*query, *(each.text for each in self.premises)])

    def _replace_values(self, signature: Signature) -> None:
        """Hide the overridden values of a `unique` predicate. A what-if beats the host's fact, which beats the KB."""
        given = self.given[signature]
        supposed = {row[:-1] for row, premise in given.items() if not premise.is_record}
        for row, premise in list(given.items()):
            if premise.is_record and row[:-1] in supposed and not self._is_supposed(signature, row):
                del given[row]
                self.hidden.add((signature, row))
        for row in given:
            self.hidden.update(self.replaced_by(signature, row))

    def _is_supposed(self, signature: Signature, row: Row) -> bool:
        return any((signature, row) in ground_facts(each) for each in self.premises if not each.is_record)

    def replaced_by(self, signature: Signature, row: Row) -> list[Fact]:
        """The stored facts that a premise with this fact takes the place of."""
        if signature not in self.unique:
            denial = signature.opposite(), row
            return [denial] if denial in self.hidden and self.kb.fact(*denial) else []
        stored = self.kb.relations.get(signature, NO_FACTS).match((*row[:-1], None))
        return [(signature, other) for other in stored if other != row]

    def assuming(self, bridges: Iterable[Statement]) -> Self:
        """The same evidence, on which a proof may also cite these bridges."""
        other = copy(self)
        other.bridges, other.bounds = frozenset(bridges), None
        return other

    def match(self, signature: Signature, pattern: Pattern) -> Collection[Row]:
        """The facts that agree with the pattern, where None is any value."""
        rows = self.kb.relations.get(signature, NO_FACTS).match(pattern)
        if signature in self.amended:
            rows = [row for row in rows if (signature, row) not in self.hidden]
            rows += self._given_relations.get(signature, NO_FACTS).match(pattern)
        return rows

    def relations(self, signature: Signature) -> list[Relation]:
        """The stored facts, the premises and the empty cells of one predicate."""
        stored = [each[signature] for each in (self.kb.relations, self._given_relations) if signature in each]
        return stored + self.kb.blanks.relations(signature)

    def given_facts(self) -> list[Fact]:
        return [(signature, row) for signature, rows in self.given.items() for row in rows]

    def has_facts(self, signature: Signature) -> bool:
        return signature in self.kb.relations or signature in self.given

    def fact(self, signature: Signature, row: Row) -> Statement | None:
        """The statement of a fact, with its file and line."""
        stored = None if self.hidden and (signature, row) in self.hidden else self.kb.fact(signature, row)
        return stored or self.given.get(signature, {}).get(row)

    def has_statement(self, statement: Statement, concluding: Fact | None = None) -> bool:
        """Whether a proof may cite the statement. A fact that a premise has replaced is gone."""
        if statement.origin != "kb":
            is_replaced = concluding in self.hidden and concluding in ground_facts(statement)
            return (statement in self._premise_set and not is_replaced) or statement in self.bridges
        for fact in ground_facts(statement):
            return fact[1] in self.kb.relations.get(fact[0], NO_FACTS).rows and fact not in self.hidden
        return statement in self.kb.statement_set

    @cached_property
    def _premise_set(self) -> frozenset[Statement]:
        return frozenset(self.premises)

    def table(self, name: TableName) -> Record:
        """The records that go by this name, as the premises have changed them."""
        if (record := self._tables.get(name.name)) is None:
            if name.name in self.inputs:
                data = self.inputs[name.name]
            elif (data := self.kb.records.get(name.name)) is None:
                where = (
                    "Only the check of a tool call has it" if name.name in INPUTS else "Supply it, even if it is empty"
                )
                raise Undetermined(f"there is no table {show(name)}. {where}")
            else:
                if stated := self.program.stated_beside(data):
                    data = with_stated_facts(data, stated)
                if self.premises or self.assignments:
                    data = amended_table(data, self.given_facts(), self.assignments)
            record = self._tables[name.name] = Record(data, (name.name,))
        return record

    @cached_property
    def names(self) -> Names:
        return self.kb.names.including(self.premises)

    @cached_property
    def things(self) -> list[Value]:
        """The domain: every value that a variable ranges over when no condition binds it."""
        values = {*self.names.values(), *(constants(self.query) if self.query else ())}
        return sorted(values, key=str) or [ANYTHING]
