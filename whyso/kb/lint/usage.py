"""Where a KB uses each predicate and name. It is gathered once, and every check reads it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, TypeVar

from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.logic.clauses import Clause, constraint_variables
from whyso.logic.formulas import Atom, Field, Signature, Value, Var, atoms, walk
from whyso.logic.names import canonical
from whyso.logic.printer import show_predicate
from whyso.logic.statements import Declaration, DeclarationKind, Statement

Item = TypeVar("Item")


class Slot(NamedTuple):
    """One argument of one predicate, whatever the sign."""

    signature: Signature
    place: int


def slots_of(atom: Atom) -> Iterator[tuple[Slot, Value | Var]]:
    return ((Slot(atom.signature(), place), arg) for place, arg in enumerate(atom.args))


def conditions_of(clause: Clause) -> list[Atom]:
    """Return the conditions that must be true for the rule to fire as written."""
    return [each.atom for each in clause.literals if not each.concluded and not each.signature.positive]


def given_values(clause: Clause) -> set[Value | Var]:
    """Return the terms that the rule's conditions, comparisons and exceptions mention."""
    in_conditions = (each.atom.args for each in clause.literals if not each.concluded)
    return {*chain(*in_conditions), *chain(*map(constraint_variables, clause.constraints))}


def predicates_named(kb: KnowledgeBase, names: Collection[str]) -> set[str]:
    """Return the canonical forms that these names, as a user types them, have at the KB's arities."""
    arities = {1, *(each.arity for each in kb.signatures)}
    return {
        canonical(name.strip('"'), arity)
        for name in ([names] if isinstance(names, str) else names)
        for arity in arities
    }


class KbUsage:
    def __init__(self, kb: KnowledgeBase, deadline: Deadline, inputs: Collection[str]) -> None:
        self.kb, self.deadline = kb, deadline
        self.tables = {table for document in kb.reconciled for table in document.tables}
        self.inputs = predicates_named(kb, inputs)
        # Each statement but the declarations, with its atoms and its clauses.
        self.atoms: dict[Statement, list[Atom]] = {}
        self.clauses: dict[Statement, list[Clause]] = defaultdict(list)
        self.declared: dict[DeclarationKind, dict[Signature, Statement]] = defaultdict(dict)
        self.mentions: dict[Signature, dict[Statement, None]] = defaultdict(dict)
        for statement in self.in_time(kb.statements):
            if isinstance(statement.content, Declaration):
                self.declared[statement.content.kind].setdefault(statement.content.atom.signature(), statement)
            elif statement.formula is not None:
                self.atoms[statement] = [each for each in atoms(statement.formula) if each.signature() in kb.signatures]
                for atom in self.atoms[statement]:
                    self.mentions[atom.signature()][statement] = None
        self.concluded: dict[Signature, list[Atom]] = defaultdict(list)
        for clause in self.in_time(kb.rulebook.own_clauses):
            if clause.statement in self.atoms:
                self.clauses[clause.statement].append(clause)
                for literal in clause.literals:
                    if literal.concluded:
                        self.concluded[literal.atom.signature()].append(literal.atom)
        self.fact_counts: Counter[Signature] = Counter()
        self.columns: dict[Slot, Counter[Value]] = {}
        for signed, relation in self.in_time(kb.relations.items()):
            signature = signed._replace(positive=True)
            self.fact_counts[signature] += len(relation.rows)
            for place in range(signature.arity):
                self.columns.setdefault(Slot(signature, place), Counter()).update(map(itemgetter(place), relation.rows))

    def in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        self.deadline.check()
        for item in items:
            yield item
            self.deadline.check()

    @property
    def rules(self) -> Iterator[Clause]:
        return self.in_time(chain.from_iterable(self.clauses.values()))

    def is_stated(self, signature: Signature) -> bool:
        """Whether a fact, a table's column or the conclusion of a rule has the predicate."""
        sources = self.fact_counts, self.concluded, self.kb.blanks.predicates, self.declared["column"]
        return (
            any(signature in each for each in sources)
            or any(signature in table.flat_fields for table in self.kb.records.values())
            or (signature.arity == 1 and signature.predicate in self.tables)
        )

    def is_declared(self, signature: Signature) -> bool:
        return any(signature in each for each in self.declared.values())

    @cached_property
    def _read_as_fields(self) -> set[Signature]:
        """The tables' columns whose name some rule reads as a field."""
        nodes = (node for each in self.atoms if each.formula for node in walk(each.formula))
        names = {canonical(node.name, 1) for node in nodes if isinstance(node, Field)}
        columns = (each for table in self.kb.records.values() for each in table.flat_fields.items())
        return {signature for signature, field in columns if canonical(field, 1) in names}

    def is_read(self, signature: Signature) -> bool:
        return signature in self._read_as_fields or any(
            not any(each.concluded and each.atom.signature() == signature for each in clause.literals)
            for statement in self.mentions.get(signature, ())
            for clause in self.clauses.get(statement, ())
        )

    def uses(self, signature: Signature) -> int:
        return self.fact_counts[signature] + len(self.mentions.get(signature, ()))

    def stored(self, slot: Slot) -> Counter[Value]:
        """Count the slot's stored values. The count is empty if a rule may conclude others."""
        return Counter() if slot.signature in self.concluded else self.columns.get(slot, Counter())

    @cached_property
    def slots(self) -> dict[Value, list[Slot]]:
        """Where each value stands in the facts."""
        slots: dict[Value, list[Slot]] = defaultdict(list)
        for slot, column in self.in_time(self.columns.items()):
            for value in column:
                slots[value].append(slot)
        return dict(slots)

    def facts_with(self, value: Value) -> int:
        return sum(self.columns[slot][value] for slot in self.slots.get(value, ()))

    def types_of(self, value: Value) -> list[Signature]:
        """Return the types that facts give the value. A row of a table gives one too."""
        unary = (slot.signature for slot in self.slots.get(value, ()) if slot.signature.arity == 1)
        return [each for each in unary if each.predicate in self.kb.types and self.holds(each, (value,))]

    def holds(self, signature: Signature, row: tuple[Value, ...]) -> bool:
        return signature in self.kb.relations and row in self.kb.relations[signature].rows

    def name(self, signature: Signature) -> str:
        return show_predicate(self.kb.atom(signature, ()))

    def describe(self, slot: Slot) -> str:
        return f"argument {slot.place + 1} of {self.name(slot.signature)}"

    def cite_fact(self, signature: Signature, pattern: tuple[Value | None, ...]) -> list[Statement]:
        """Return the first fact of either sign that agrees with the pattern, if there is one."""
        for signed in (signature, signature.opposite()):
            for row in self.kb.relations[signed].match(pattern) if signed in self.kb.relations else ():
                return [fact] if (fact := self.kb.fact(signed, row)) else []
        return []

    def cite_value(self, slot: Slot, value: Value) -> list[Statement]:
        places = range(slot.signature.arity)
        return self.cite_fact(slot.signature, tuple(value if place == slot.place else None for place in places))

    def cite_predicate(self, signature: Signature) -> list[Statement]:
        """Return one statement that uses the predicate."""
        declared = [each[signature] for each in self.declared.values() if signature in each]
        return [*self.cite_fact(signature, (None,) * signature.arity), *self.mentions.get(signature, ()), *declared][:1]
