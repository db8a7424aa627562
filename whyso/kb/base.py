"""A knowledge base: the facts and rules of its documents, indexed. It never changes once built."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain, filterfalse
from operator import is_
from typing import TYPE_CHECKING, TypeAlias

from whyso import limits
from whyso.errors import LimitError, WhysoError
from whyso.kb.definitions import Definitions
from whyso.kb.document import Blanks, Document
from whyso.kb.files import PathLike, Stamp
from whyso.kb.merging import Merged
from whyso.kb.names import Names, NameSet
from whyso.kb.reader import read_text
from whyso.kb.record_views import JoinedTable, KeylessRows
from whyso.kb.relation import NO_FACTS, LazyRelation, Relation, lines_of
from whyso.kb.relation_views import Union
from whyso.kb.resolved import Resolved, resolved, resolved_for_sample
from whyso.kb.settling import read_if_changed
from whyso.kb.sql.database import Database, as_source
from whyso.kb.sql.snapshot import some_snapshot
from whyso.logic.clauses import QUERY
from whyso.logic.formulas import (
    Atom,
    Formula,
    Node,
    Not,
    Row,
    Signature,
    Term,
    Value,
    atoms,
)
from whyso.logic.printer import show
from whyso.logic.records import MemoryTable, Table, has_value
from whyso.logic.statements import Content, Statement

if TYPE_CHECKING:
    from whyso.kb.sql.schema import Schema

    Schemas: TypeAlias = dict[Database, Schema | None]

# If more documents than this have facts of one predicate, copying their rows is cheaper than searching each.
_MOST_HOLDERS = 4


class KnowledgeBase:
    """The facts, rules and tables of some documents. Make one with `load` or `from_text`, or from `documents`.

    It shares its documents' indexes and copies no table. To reload quickly, it reuses whatever has not changed since
    the KB `earlier`. Raises `WhysoError` if the documents do not fit together, as when two repeat a key.
    """

    def __init__(
        self,
        documents: Iterable[Document] = (),
        earlier: "KnowledgeBase | None" = None,
        *,
        _sample_of: "KnowledgeBase | None" = None,
    ) -> None:
        self.documents = list(documents)
        # What a model wrote and no person has approved. These are indexed like any other statement.
        self.drafts = [draft for document in self.documents for draft in document.drafts]
        self.paths: tuple[str, ...] = ()
        # Like `paths`, but each database is a `Database`, which can connect, and not just its name.
        self.sources: tuple[PathLike, ...] = ()
        self._files: tuple[str, ...] = ()
        self._stamps: dict[str, Stamp] = {}
        self._schemas: dict[Database, Schema | None] = {}
        # Some of its facts are a database's rows, which can be read only while a `Snapshot` is open.
        self.is_live = any(document.live for document in self.documents)
        self._holders: dict[Signature, list[Document]] = {}
        self.spellings: dict[str, str] = {}
        self.types: set[str] = set()
        if self.is_live:
            # Imported here, so that a KB with no database starts sooner.
            from whyso.kb.sql.sharing import refuse_shared_names, with_shared_columns

            refuse_shared_names(self.documents)
        self._merged: Merged = Merged(self.documents, earlier._merged if earlier else None)
        written = [statement for document in self._merged.documents for statement in document.statements]
        self.definitions = Definitions(written)
        # The documents as they are indexed. `documents` keeps the originals, from which a reload starts.
        self.reconciled = list(map(self.definitions.with_constants, self._merged.documents))
        if self.is_live:
            self.reconciled = with_shared_columns(self.reconciled)
        self.blanks = Blanks(self.reconciled)
        # Every table by the canonical form of its name: as a source of facts, and as a collection of records.
        self.tables: set[str] = set()
        self.records: dict[str, Table] = {}
        self.header_keys: dict[Signature, list[tuple[Value, str]]] = {}
        for document in self.reconciled:
            self._add_document(document)
        self.keyless = KeylessRows(self.records)
        self.relations: dict[Signature, Relation] = {each: self._relation(each, earlier) for each in self._holders}
        # A table's list of keys is complete, and so is a table with no rows, of whatever arity.
        self.lists = {Signature(name, 1) for name in self.tables}
        self.empty_tables = self.tables - {signature.predicate for signature in self.relations}
        self.aliases: dict[Value, set[Value]] = self._aliases(earlier)
        # No rule is respelt to match one user's rows, or the user root would get the rights of Root.
        self._name_sets: list[NameSet] = _name_sets(filterfalse(_is_from_a_hook, self.reconciled))
        is_as_before = earlier is not None and earlier._name_sets == self._name_sets
        self._shared_names: Names = earlier._shared_names if earlier and is_as_before else Names.of(self._name_sets)
        self.names_in_facts = Names.of(_name_sets(filter(_is_from_a_hook, self.reconciled)), self._shared_names)
        self.definitions.relations, self.definitions.names = self.relations, self.names_in_facts
        self.definitions.tables = self.tables
        known = earlier._resolved if earlier and is_as_before else None
        self._resolved: Resolved = (
            resolved_for_sample(written, self.definitions, self._shared_names, _sample_of._resolved)
            if _sample_of
            else resolved(written, self.definitions, self._shared_names, known)
        )
        self._add_statements(self._resolved)
        if self.is_live:
            # These come last, since what the statements mean must not depend on the rows.
            stored: list[NameSet] = list(dict.fromkeys(each.live.names for each in self.documents if each.live))
            self.names_in_facts = Names.of(stored, self.names_in_facts)
            self.names: Names = Names.of(stored, self.names)

    def _add_document(self, document: Document) -> None:
        self.spellings = document.spellings | self.spellings
        self.types |= document.types
        self.tables |= document.tables
        self.records |= document.records
        for signature, keys in document.header_keys.items():
            self.header_keys.setdefault(signature, []).extend((key, f"{document.source}:{line}") for key, line in keys)
        for signature in document.relations:
            self._holders.setdefault(signature, []).append(document)

    def _held(self, signature: Signature) -> list[Relation]:
        """Return each document's relation for this literal."""
        return [document.relations[signature] for document in self._holders.get(signature, ())]

    def _relation(self, signature: Signature, earlier: "KnowledgeBase | None") -> Relation:
        """Combine the documents' facts for one literal, reusing the part that `earlier` has combined."""
        parts = self._held(signature)
        if len(parts) > 1 and earlier and (before := earlier._held(signature)) and all(map(is_, before, parts)):
            parts = [earlier.relations[signature], *parts[len(before) :]] if len(before) <= len(parts) else parts
        if len(parts) > _MOST_HOLDERS and not any(isinstance(each, LazyRelation) for each in parts):
            return Relation(dict(chain.from_iterable(lines_of(each).items() for each in parts)))
        return parts[0] if len(parts) == 1 else Union(parts)

    def _aliases(self, earlier: "KnowledgeBase | None") -> dict[Value, set[Value]]:
        def pairs(kb: KnowledgeBase) -> list[Collection[tuple[Value, Value]]]:
            return [document.aliases for document in kb.reconciled if document.aliases]

        return earlier.aliases if earlier and pairs(earlier) == pairs(self) else _alias_groups(chain(*pairs(self)))

    def _add_statements(self, resolved: Resolved) -> None:
        self.statements, self.rulebook, self.forbidden = resolved.statements, resolved.rulebook, resolved.forbidden
        self.in_rules = resolved.in_rules
        self.spellings = resolved.spellings | self.spellings
        self.types |= resolved.types
        self.signatures = {each.unsigned() for each in self.relations} | self.blanks.predicates | resolved.signatures
        self.names_in_rules = resolved.values
        self.names = Names(self.names_in_rules, self.names_in_facts)
        for statement, formula in resolved.with_today:
            if self.takes_today_for_a_date(formula):
                raise WhysoError(
                    f"{statement.place}: as an argument, today could be a name or the date. "
                    f"Write due(c, d) & d = today\n    {statement.text}"
                )

    @classmethod
    def load(cls, *paths: PathLike) -> "KnowledgeBase":
        """Return the KB at `paths`: `.kb` files, tables, Prolog, RDF, folders of them, and database URLs.

        Repairs that are kept there are loaded too. Raises `WhysoError`, with the place and the remedy, if any source
        cannot be read.
        """
        empty = cls()
        empty.sources = tuple(map(as_source, paths))
        empty.paths = tuple(os.fspath(path) for path in empty.sources)
        empty._files = tuple(os.fspath(path) for path in empty.sources if not isinstance(path, Database))
        empty._schemas = {each: None for each in empty.sources if isinstance(each, Database)}
        return empty.current()

    @classmethod
    def from_text(cls, text: str, source: str = "text") -> "KnowledgeBase":
        """Return the KB that the `.kb` text states. Raises `WhysoError`, citing `source`, if it is invalid."""
        return cls([read_text(text, source)])

    def with_documents(self, *documents: Document) -> "KnowledgeBase":
        """Return a new KB that also holds these documents, such as the rows of a database query."""
        return self._successor([*self.documents, *documents], self._stamps, self._schemas)

    def current(self, schemas: "Schemas | None" = None) -> "KnowledgeBase":
        """Return this KB, or a new one if a file or schema has changed. Raises `WhysoError` for a broken edit."""
        schemas = self.current_schemas() if schemas is None else schemas
        changed = self._files and read_if_changed(self._files, self._stamps, self.documents)
        if not changed and all(map(is_, schemas.values(), self._schemas.values())):
            return self
        from_files, stamps = changed or ([each for each in self.documents if each.source in self._stamps], self._stamps)
        stale = {id(each) for schema in self._schemas.values() if schema for each in schema.documents}
        in_memory = [each for each in self.documents if each.source not in self._stamps and id(each) not in stale]
        stored = [each for schema in schemas.values() if schema for each in schema.documents]
        return self._successor(from_files + stored + in_memory, stamps, schemas)

    def current_schemas(self) -> "Schemas":
        """Ask each database whether it has changed. That may wait, so a caller does it before it takes any lock."""
        if not self._schemas:
            return self._schemas
        # Imported here, so that a KB with no database starts sooner.
        from whyso.kb.sql.schema import current_schema

        with some_snapshot():
            return {database: current_schema(database, known) for database, known in self._schemas.items()}

    def _successor(self, documents: list[Document], stamps: dict[str, Stamp], schemas: "Schemas") -> "KnowledgeBase":
        successor = KnowledgeBase(documents, self)
        successor.paths, successor.sources, successor._files = self.paths, self.sources, self._files
        successor._stamps, successor._schemas = stamps, schemas
        return successor

    def sample(self, text: str = "", *, needs_user: bool = True) -> "tuple[KnowledgeBase, bool]":
        """Return a small KB for hints and checks, and whether it has every row.

        Of each database table it has only the first rows and those that `text` names. With `needs_user=False`, rows
        that belong to users may be left out.
        """
        if not self.is_live:
            return self, True
        with some_snapshot():
            samples = [
                each.live.sample(text, needs_user=needs_user) if each.live else (each, True) for each in self.documents
            ]
        sampled = KnowledgeBase((document for document, _ in samples), _sample_of=self)
        # A column with no cell in the sample is still a predicate.
        sampled.signatures |= self.signatures
        return sampled, all(is_whole for _, is_whole in samples)

    def takes_today_for_a_date(self, formula: Formula) -> bool:
        """Whether the formula has `today` as an argument where facts have dates. There it would be read as a name."""
        return any(
            self.relations.get(atom.signature(), NO_FACTS).holds_a_date(place)
            for atom in atoms(formula)
            for place, arg in enumerate(atom.args)
            if arg == "today" and arg not in self.names_in_facts
        )

    @property
    def warnings(self) -> list[str]:
        return [warning for document in self.documents for warning in document.warnings]

    def without_drafts(self) -> "KnowledgeBase":
        """Return the KB without its drafts. Raises `WhysoError` if the rest needs one, such as a drafted `closed`."""
        return KnowledgeBase((each.approved or each for each in self.documents), self) if self.drafts else self

    @cached_property
    def has_large_table(self) -> bool:
        return any(table.is_large for table in self.records.values())

    def table_of(self, predicate: Signature) -> tuple[Table, str | None] | None:
        """Return the table and field behind a flat predicate, if one table gives all its facts and empty cells.

        The field is None for the predicate that lists the table's keys.
        """
        signs = (predicate, predicate.opposite())
        holders = [each for each in self.reconciled if predicate in each.blanks or any(map(each.facts.get, signs))]
        if not holders or any(signature == predicate for each in holders for signature, _ in each.blank_reasons):
            return None
        for name, table in holders[0].records.items():
            is_alone = table.gives_alone(predicate, len(holders)) if isinstance(table, JoinedTable) else not holders[1:]
            is_shared = all(each.records.get(name) is self.records[name] for each in holders)
            if is_alone and is_shared and not table.lists_values:
                if predicate in table.flat_fields:
                    return table, table.flat_fields[predicate]
                if predicate == Signature(name, 1):
                    return table, None
        return None

    def is_joined_into(self, part: str, whole: str) -> bool:
        """Whether every row of one table is already listed in the other, as those of `claims (1)` are in `claims`."""
        return all(whole in each.tables for each in self.reconciled if part in each.tables)

    def is_only_a_field(self, name: Value) -> bool:
        """Whether only the fields of records have this name, and no key, cell, fact or rule."""
        for document in self.documents:
            if document.live and name in document.live.names.values:
                return False
            if any(name in each.values for each in document.names):
                tables = [each for each in document.records.values() if isinstance(each, MemoryTable)]
                is_stored = name not in document.record_values or any(
                    name in each.values for each in document.lazy_names
                )
                if is_stored or any(has_value(each.rows, name) for each in tables):
                    return False
        return name not in self.names_in_rules

    def require_room(self, entries: int, place: str) -> None:
        """Refuse a search that holds too many goals and answers. Time alone would let it fill gigabytes."""
        facts = sum(len(relation.rows) for relation in self.relations.values())
        if entries > (most := limits.SEARCH_ENTRIES + limits.SEARCH_ENTRIES_PER_FACT * facts):
            raise LimitError(
                f"{place}: the search has grown past {most:,} goals and answers. Ask about one name, relate the "
                "rule's variables to each other, or bound its arithmetic with a condition such as n < 100"
            )

    @property
    def reads_records(self) -> bool:
        return self._resolved.reads_records

    @property
    def reads_the_time(self) -> bool:
        return self._resolved.reads_the_time

    @property
    def fields_read(self) -> set[str]:
        return self._resolved.fields_read

    @property
    def undefined_names(self) -> set[Value]:
        return self._resolved.undefined_names

    def statement_with(self, part: Node) -> Statement:
        """Return the rule that holds an exception or total, for an error to cite, or else `QUERY`."""
        return self._resolved.owners.get(part, QUERY)

    @property
    def contents(self) -> dict[Content, Statement]:
        return self._resolved.contents

    @property
    def statement_set(self) -> frozenset[Statement]:
        return self._resolved.statement_set

    def atom(self, signature: Signature, args: tuple[Term, ...]) -> Atom:
        predicate = signature.predicate
        is_type = signature.arity == 1 and predicate in self.types
        return Atom(predicate, args, self.spellings.get(predicate, predicate), is_type)

    def literal(self, signature: Signature, args: tuple[Term, ...]) -> Formula:
        atom = self.atom(signature, args)
        return atom if signature.positive else Not(atom)

    def fact(self, signature: Signature, row: Row) -> Statement | None:
        """Return the stored fact with its file and line, or None if it is not stored."""
        for document in self._holders.get(signature, ()):
            if (line := document.facts[signature].get(row)) is not None:
                fact = self.literal(signature, row)
                return Statement(fact, show(fact), document.source, line, document.comments.get(line, ""))
        return None


def _is_from_a_hook(document: Document) -> bool:
    return document.shape is not None and document.shape.origin == "hook"


def _name_sets(documents: Iterable[Document]) -> list[NameSet]:
    return [each for document in documents for each in document.names]


def _alias_groups(pairs: Iterable[tuple[Value, Value]]) -> dict[Value, set[Value]]:
    """Map each name to all those, itself included, that are said to be the same thing, directly or not."""
    groups: dict[Value, set[Value]] = {}
    for pair in pairs:
        small, large = sorted((groups.setdefault(name, {name}) for name in pair), key=len)
        if small is not large:
            large |= small
            groups.update(dict.fromkeys(small, large))
    return groups
