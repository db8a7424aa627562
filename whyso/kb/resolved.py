"""A KB's resolved rules and declarations. KBs that differ only in a user's rows share them."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from operator import is_
from typing import Any

from whyso.kb.definitions import Definitions
from whyso.kb.names import Names, path_names
from whyso.kb.pitfalls import refuse_misspelt_tools
from whyso.kb.rulebook import Rulebook
from whyso.logic.clauses import Clause, Witness
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Call,
    Formula,
    Node,
    Signature,
    TableName,
    Value,
    atoms,
    constants,
    walk,
)
from whyso.logic.statements import ActionRule, Content, Declaration, ForbiddenBridge, Statement

_MOST_VARIANTS, _MOST_FOR_SAMPLES = 64, 4


class _WatchedNames(Names):
    """Notes each text that is looked up."""

    def __init__(self, names: Names) -> None:
        super().__init__(parent=names)
        self.sought: set[str] = set()

    def __contains__(self, value: object) -> bool:
        if isinstance(value, str):
            self.sought.add(value)
        return super().__contains__(value)


class Resolved:
    """The resolved statements, their `Rulebook`, and the predicates and names that they use."""

    def __init__(self, written: list[Statement], definitions: Definitions, names: Names) -> None:
        self.written = written
        # The lookups in the facts that resolving made, with their results.
        self.asked: dict[tuple[Any, ...], bool] = {}
        definitions.asked = self.asked
        watched = _WatchedNames(names)
        self.statements = [definitions.resolve(statement, watched) for statement in written]
        self._names, self._sought = names, watched.sought
        definitions.asked = None
        refuse_misspelt_tools(self.statements)
        self.rulebook = Rulebook(self.statements)
        self.rulebook.validate(self.statements)
        self.forbidden = [each.content.rule for each in self.statements if isinstance(each.content, ForbiddenBridge)]
        formulas = filter(None, (statement.formula for statement in self.statements))
        self.values = {value for formula in formulas for value in constants(formula)}
        self.spellings: dict[str, str] = {}
        self.types: set[str] = set()
        self.signatures: set[Signature] = set()
        # The predicates that some rule mentions. A declaration alone makes no use of one.
        self.in_rules: set[Signature] = set()
        self.with_today: list[tuple[Statement, Formula]] = []
        for statement in self.statements:
            self._note_vocabulary(statement)
        # Cached results for these statements plus the declarations of a user's tables, keyed by the latter.
        self.variants: dict[tuple[Any, ...], Resolved] = {}
        self.for_samples: deque[Resolved] = deque(maxlen=_MOST_FOR_SAMPLES)

    def is_spelt_alike(self, names: Names) -> bool:
        """Whether the statements' names would be spelt the same way among these other names."""
        return all(names.respellings(each) == self._names.respellings(each) for each in self._sought)

    def _note_vocabulary(self, statement: Statement) -> None:
        """Record the statement's predicates, with their spellings."""
        # Only the condition of an action rule counts. Its conclusion is internal, and no query may name it.
        formula = statement.content.condition if isinstance(statement.content, ActionRule) else statement.formula
        if isinstance(declared := statement.content, Declaration):
            self.spellings.setdefault(declared.atom.predicate, declared.atom.spelling)
        if formula and "today" in statement.text:
            self.with_today.append((statement, formula))
        for atom in atoms(formula) if formula else ():
            self.spellings.setdefault(atom.predicate, atom.spelling)
            self.signatures.add(signature := atom.signature())
            if not isinstance(statement.content, Declaration):
                self.in_rules.add(signature)
            if atom.is_type:
                self.types.add(atom.predicate)

    def _nodes_of_constraints(self) -> Iterator[tuple[Clause, Node]]:
        for clause in self.rulebook.own_clauses:
            constraints = (each for each in clause.constraints if not isinstance(each, Witness))
            yield from ((clause, node) for constraint in constraints for node in walk(constraint))

    @cached_property
    def reads_records(self) -> bool:
        return any(isinstance(node, TableName) for _, node in self._nodes_of_constraints())

    @cached_property
    def fields_read(self) -> set[str]:
        return path_names(node for _, node in self._nodes_of_constraints())

    @cached_property
    def reads_the_time(self) -> bool:
        return any(isinstance(node, Call) and node.name == "now" for _, node in self._nodes_of_constraints())

    @cached_property
    def undefined_names(self) -> set[Value]:
        """The unquoted names that rules only compare with. Beside a number, each is an undeclared constant."""
        bare = {name for statement in self.statements for name in statement.bare_names}
        formulas = filter(None, (statement.formula for statement in self.statements))
        return set(bare - {arg for formula in formulas for atom in atoms(formula) for arg in atom.args})

    @cached_property
    def owners(self) -> dict[Node, Statement]:
        """Map each exception, total and condition on a call to the statement that holds it."""
        scopes = (
            (clause, node) for clause, node in self._nodes_of_constraints() if isinstance(node, Absent | Aggregate)
        )
        owners: dict[Node, Statement] = {node: clause.statement for clause, node in scopes}
        for each in self.statements:
            if isinstance(each.content, ActionRule):
                owners.setdefault(each.content.condition, each)
        return owners

    @cached_property
    def contents(self) -> dict[Content, Statement]:
        return {statement.content: statement for statement in reversed(self.statements)}

    @cached_property
    def statement_set(self) -> frozenset[Statement]:
        return frozenset(self.statements)


def resolved(written: list[Statement], definitions: Definitions, names: Names, known: Resolved | None) -> Resolved:
    """Resolve the statements, or reuse `known`, an earlier result for the same `names`.

    Reuse is possible if only declarations have been added, as a user's tables add them, and the facts give the same
    results for the lookups that resolving made.
    """
    added = written[len(known.written) :] if known else []
    if (
        known is None
        or len(written) < len(known.written)
        or not all(map(is_, written, known.written))
        or not all(isinstance(each.content, Declaration) for each in added)
    ):
        return Resolved(written, definitions, names)
    key = tuple((each.text, each.place, each.comment, each.origin) for each in added)
    if not added and definitions.answers_alike(known.asked):
        return known
    found = known.variants.get(key)
    if found is None or not definitions.answers_alike(found.asked):
        if len(known.variants) >= _MOST_VARIANTS:
            known.variants.clear()
        found = known.variants[key] = Resolved(written, definitions, names)
    return found


def resolved_for_sample(written: list[Statement], definitions: Definitions, names: Names, whole: Resolved) -> Resolved:
    """Resolve the statements against a sample of a database, or reuse a result that its rows would not change.

    Each text in plain words takes a new sample, and resolving thousands of rules would cost far more than the rest.
    """
    for known in (whole, *whole.for_samples):
        if known.written == written and definitions.answers_alike(known.asked) and known.is_spelt_alike(names):
            return known
    whole.for_samples.append(found := Resolved(written, definitions, names))
    return found
