"""A knowledge base: the facts and rules of its documents, indexed. It never changes once built."""

import os
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any

from whyso import limits
from whyso.errors import LimitError, WhysoError
from whyso.kb.blanks import Blanks
from whyso.kb.definitions import Definitions
from whyso.kb.document import Document
from whyso.kb.files import PathLike, Stamp
from whyso.kb.keyless import KeylessRows
from whyso.kb.merging import reconcile
from whyso.kb.names import Names
from whyso.kb.reader import read_text
from whyso.kb.relation import NO_FACTS, Relation
from whyso.kb.rulebook import Rulebook
from whyso.kb.settling import read_if_changed
from whyso.logic.clauses import QUERY, Clause, Witness
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Atom,
    Call,
    Formula,
    Node,
    Not,
    Row,
    Signature,
    TableName,
    Term,
    Value,
    atoms,
    walk,
)
from whyso.logic.printer import show
from whyso.logic.records import Table
from whyso.logic.statements import ActionRule, Content, Declaration, ForbiddenBridge, Statement


class KnowledgeBase:
    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self.documents = list(documents)
        # What a model wrote and no person has approved. These are indexed like any other statement.
        self.drafts = [draft for document in self.documents for draft in document.drafts]
        self.paths: tuple[str, ...] = ()
        self._stamps: dict[str, Stamp] = {}
        self._holders: dict[Signature, list[Document]] = {}
        self.spellings: dict[str, str] = {}
        self.types: set[str] = set()
        # What is indexed. `documents` keeps the originals, which a reload or a hook's rows start from.
        documents = reconcile(self.documents)
        written = [statement for document in documents for statement in document.statements]
        self.definitions = Definitions(written)
        self.reconciled = list(map(self.definitions.with_constants, documents))
        self.blanks = Blanks(self.reconciled)
        # Every table by the canonical form of its name: as a source of facts, and as a collection of records.
        self.tables: set[str] = set()
        self.records: dict[str, Table] = {}
        self.header_keys: dict[Signature, list[tuple[Value, str]]] = {}
        for document in self.reconciled:
            self._take_in(document)
        self.keyless = KeylessRows(table for name, table in self.records.items() if name == table.name)
        self.relations = {signature: self._relation(signature) for signature in self._holders}
        # A table's list of keys is complete, and so is a table with no rows, of whatever arity.
        self.lists = {Signature(name, 1) for name in self.tables}
        self.empty_tables = self.tables - {signature.predicate for signature in self.relations}
        self.aliases = _alias_groups(pair for document in self.reconciled for pair in document.aliases)
        # No rule is respelt to match one user's rows, or the user root would get the rights of Root.
        shared = Names(_values_in(each for each in self.reconciled if not _is_from_a_hook(each)))
        from_hooks = _values_in(filter(_is_from_a_hook, self.reconciled))
        self.names_in_facts = Names(from_hooks, shared) if from_hooks else shared
        self.definitions.relations, self.definitions.names = self.relations, self.names_in_facts
        self.definitions.tables = self.tables
        self.statements = [self.definitions.resolve(statement, shared) for statement in written]
        self.names = self.names_in_facts.including(self.statements)
        self.names_in_rules = set(self.names.own) if self.names is not self.names_in_facts else set()
        self.rulebook = Rulebook(self.statements)
        self.rulebook.validate(self.statements)
        self.signatures = {Signature(*signature[:2]) for signature in chain(self.relations, self.blanks.cells)}
        # The predicates that some rule mentions. A declaration alone makes no use of one.
        self.in_rules: set[Signature] = set()
        for statement in self.statements:
            self._note_vocabulary(statement)
        self.forbidden = [each.content.rule for each in self.statements if isinstance(each.content, ForbiddenBridge)]

    def _take_in(self, document: Document) -> None:
        self.spellings = document.spellings | self.spellings
        self.types |= document.types
        self.tables |= document.tables
        self.records |= document.records
        for signature, (name, line) in document.header_keys.items():
            self.header_keys.setdefault(signature, []).append((name, f"{document.source}:{line}"))
        for signature, rows in document.facts.items():
            if rows:
                self._holders.setdefault(signature, []).append(document)

    def _relation(self, signature: Signature) -> Relation:
        parts = [document.facts[signature] for document in self._holders[signature]]
        return Relation(parts[0] if len(parts) == 1 else dict.fromkeys(chain(*parts)))

    def _note_vocabulary(self, statement: Statement) -> None:
        # What a rule on a tool call concludes is no predicate that anyone may ask about, state or bridge to.
        formula = statement.content.condition if isinstance(statement.content, ActionRule) else statement.formula
        if isinstance(declared := statement.content, Declaration):
            self.spellings.setdefault(declared.atom.predicate, declared.atom.spelling)
        if formula and "today" in statement.text and self.takes_today_for_a_date(formula):
            raise WhysoError(
                f"{statement.place}: as an argument, today could be a name or the date. "
                f"Write due(c, d) & d = today\n    {statement.text}"
            )
        for atom in atoms(formula) if formula else ():
            self.spellings.setdefault(atom.predicate, atom.spelling)
            self.signatures.add(signature := atom.signature())
            if not isinstance(statement.content, Declaration):
                self.in_rules.add(signature)
            if atom.is_type:
                self.types.add(atom.predicate)

    @classmethod
    def load(cls, *paths: PathLike) -> "KnowledgeBase":
        """From `.kb` files, tables, Prolog and RDF, and folders of them, with the repairs kept there."""
        empty = cls()
        empty.paths = tuple(os.fspath(path) for path in paths)
        return empty.current()

    @classmethod
    def from_text(cls, text: str, source: str = "text") -> "KnowledgeBase":
        return cls([read_text(text, source)])

    def with_documents(self, *documents: Document) -> "KnowledgeBase":
        """A new KB that also holds these, such as the rows of a database query."""
        return self._successor([*self.documents, *documents], self._stamps)

    def current(self) -> "KnowledgeBase":
        """This KB, or a new one if any of its files has changed. A broken edit raises; nothing is half loaded."""
        if not self.paths or not (changed := read_if_changed(self.paths, self._stamps, self.documents)):
            return self
        documents, stamps = changed
        in_memory = [document for document in self.documents if document.source not in self._stamps]
        return self._successor(documents + in_memory, stamps)

    def _successor(self, documents: list[Document], stamps: dict[str, Stamp]) -> "KnowledgeBase":
        successor = KnowledgeBase(documents)
        successor.paths, successor._stamps = self.paths, stamps
        return successor

    def takes_today_for_a_date(self, formula: Formula) -> bool:
        """As an argument `today` is a name, unless it stands where the KB keeps dates."""
        return "today" not in self.names_in_facts and any(
            isinstance(row[place], date)
            for atom in atoms(formula)
            for place, arg in enumerate(atom.args)
            if arg == "today"
            for row in self.relations.get(atom.signature(), NO_FACTS).rows
        )

    @property
    def warnings(self) -> list[str]:
        return [warning for document in self.documents for warning in document.warnings]

    def without_drafts(self) -> "KnowledgeBase":
        """The approved part. Raises `WhysoError` if that is not valid alone, as when it needs a drafted `closed`."""
        return KnowledgeBase(document.approved or document for document in self.documents) if self.drafts else self

    @cached_property
    def has_large_table(self) -> bool:
        return any(table.is_large for table in self.records.values())

    def table_of(self, predicate: Signature) -> tuple[Table, str | None] | None:
        """The one table that gives all of a flat predicate's facts and empty cells, with its field. A list has none."""
        signs = (predicate, predicate.opposite())
        holders = [each for each in self.reconciled if predicate in each.blanks or any(map(each.facts.get, signs))]
        if len(holders) != 1 or any(signature == predicate for signature, _ in holders[0].blank_reasons):
            return None
        for name, table in holders[0].records.items():
            if self.records[name] is table and not table.lists_values:
                if predicate in table.flat_fields:
                    return table, table.flat_fields[predicate]
                if predicate == Signature(name, 1):
                    return table, None
        return None

    def require_room(self, entries: int, place: str) -> None:
        """Refuse a search that holds too many goals and answers. Time alone would let it fill gigabytes."""
        facts = sum(len(relation.rows) for relation in self.relations.values())
        if entries > (most := limits.SEARCH_ENTRIES + limits.SEARCH_ENTRIES_PER_FACT * facts):
            raise LimitError(
                f"{place}: the search has grown past {most:,} goals and answers. Ask about one name, relate the "
                "rule's variables to each other, or bound its arithmetic with a condition such as n < 100"
            )

    def _nodes_of_guards(self) -> Iterator[tuple[Clause, Node]]:
        for clause in self.rulebook.own_clauses:
            guards = (each for each in clause.guards if not isinstance(each, Witness))
            yield from ((clause, node) for guard in guards for node in walk(guard))

    @cached_property
    def reads_records(self) -> bool:
        return any(isinstance(node, TableName) for _, node in self._nodes_of_guards())

    @cached_property
    def reads_the_time(self) -> bool:
        return any(isinstance(node, Call) and node.name == "now" for _, node in self._nodes_of_guards())

    @cached_property
    def undefined_names(self) -> set[Value]:
        """The unquoted names that rules only compare with. Beside a number, each is an undeclared constant."""
        bare = {name for statement in self.statements for name in statement.bare_names}
        formulas = filter(None, (statement.formula for statement in self.statements))
        return set(bare - {arg for formula in formulas for atom in atoms(formula) for arg in atom.args})

    def statement_with(self, part: Node) -> Statement:
        """The rule that an exception or total is part of, for an error to cite. If there is none, it is the query's."""
        return self._owners.get(part, QUERY)

    @cached_property
    def _owners(self) -> dict[Node, Statement]:
        scopes = ((clause, node) for clause, node in self._nodes_of_guards() if isinstance(node, Absent | Aggregate))
        return {node: clause.statement for clause, node in scopes}

    @cached_property
    def contents(self) -> dict[Content, Statement]:
        return {statement.content: statement for statement in reversed(self.statements)}

    @cached_property
    def statement_set(self) -> frozenset[Statement]:
        return frozenset(self.statements)

    def atom(self, signature: Signature, args: tuple[Term, ...]) -> Atom:
        predicate = signature.predicate
        is_type = signature.arity == 1 and predicate in self.types
        return Atom(predicate, args, self.spellings.get(predicate, predicate), is_type)

    def literal(self, signature: Signature, args: tuple[Term, ...]) -> Formula:
        atom = self.atom(signature, args)
        return atom if signature.positive else Not(atom)

    def fact(self, signature: Signature, row: Row) -> Statement | None:
        """The stored fact, with its file and line."""
        for document in self._holders.get(signature, ()):
            if (line := document.facts[signature].get(row)) is not None:
                fact = self.literal(signature, row)
                return Statement(fact, show(fact), document.source, line, document.comments.get(line, ""))
        return None


def _is_from_a_hook(document: Document) -> bool:
    return document.shape is not None and document.shape.origin == "hook"


def _values_in(documents: Iterable[Document]) -> set[Any]:
    values: set[Any] = set()
    for document in documents:
        values.update(*map(chain.from_iterable, document.facts.values()))
        values.update(*map(chain.from_iterable, document.blanks.values()))
        values.update(document.record_values, chain.from_iterable(document.aliases))
    values.discard(None)
    return values


def _alias_groups(pairs: Iterable[tuple[Value, Value]]) -> dict[Value, set[Value]]:
    """Map each name to all those, itself included, that are said to be the same thing, directly or not."""
    groups: dict[Value, set[Value]] = {}
    for pair in pairs:
        small, large = sorted((groups.setdefault(name, {name}) for name in pair), key=len)
        if small is not large:
            large |= small
            groups.update(dict.fromkeys(small, large))
    return groups
