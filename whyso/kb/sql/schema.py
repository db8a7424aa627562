"""Reads a database's catalogue, and gives each table a `Document` whose facts are lookups."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from typing import Any

from whyso.errors import WhysoError
from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.reader import read_text
from whyso.kb.sql import repair_table
from whyso.kb.sql.columns import ALWAYS, Column, any_of
from whyso.kb.sql.database import Database
from whyso.kb.sql.dialects import NUMBERS, CatalogueRow
from whyso.kb.sql.names import DatabaseNames
from whyso.kb.sql.relations import Answers, Keys
from whyso.kb.sql.selection import SqlTable
from whyso.kb.sql.snapshot import current
from whyso.kb.sql.table import SAMPLE_ROWS, Fields
from whyso.kb.tables.facts import FactWriter, can_name_predicate, identity, spelling_of, tidy
from whyso.kb.tables.nested import names_in
from whyso.logic.formulas import NO, YES, Signature
from whyso.logic.names import canonical
from whyso.logic.records import MemoryTable
from whyso.logic.tokens import plain_value

_WORD = re.compile(r"[^\s,;?!()\"“”]+")
_WORDS_IN_A_NAME, _MOST_PHRASES = 4, 400


@dataclass(frozen=True)
class Schema:
    """A database as a KB holds it: no rows, but the text of any repairs."""

    version: Hashable
    repairs: str | None
    tables: list[Document]
    documents: list[Document]


def current_schema(database: Database, known: Schema | None) -> Schema:
    """The schema that the open snapshot sees. It is `known` itself if neither that nor the repairs have changed."""
    snapshot = current()

    def look() -> Hashable:
        with snapshot.transaction(database) as transaction:
            return database.pool.identity, tuple(transaction.run(database.pool.dialect.version)[0])

    version = snapshot.kept((database, "version"), look)
    if known is not None and known.version == version:
        tables, has_repairs = known.tables, known.repairs is not None
    else:
        tables, has_repairs = _read_catalogue(database)
    repairs = snapshot.kept((database, "repairs"), lambda: repair_table.read(database)) if has_repairs else None
    if known is not None and (known.version, known.repairs) == (version, repairs):
        return known
    decisions = [read_text(repairs, repair_table.source_of(database))] if repairs else []
    return Schema(version, repairs, tables, tables + decisions)


def _read_catalogue(database: Database) -> tuple[list[Document], bool]:
    pool = database.pool
    with current().transaction(database) as transaction:
        catalogue = [CatalogueRow(*row) for row in transaction.run(pool.dialect.catalogue)]
        indexes = {name for (name,) in transaction.run(pool.dialect.indexes)}
    found = {name: list(rows) for name, rows in groupby(catalogue, lambda row: row.table)}
    has_repairs = found.pop(repair_table.TABLE, None) is not None
    for name in (*(database.tables or ()), *database.keys, *database.owners):
        if name not in found:
            raise WhysoError(f"{database} has no table or view {name!r}. Check its spelling and letter case")
    if database.tables is not None:
        found = {name: rows for name, rows in found.items() if name in database.tables}
    tables = [table for rows in found.values() if (table := _table(database, rows)) is not None]
    for table in tables:
        table.is_view = found[table.spelling][0].is_view
        table.sketched = {name for name in table.columns if index_name(table, name, "alike") in indexes}
    pool.locked = [table.quoted for table in tables if found[table.spelling][0].can_lock]
    names = DatabaseNames(tables)
    return [LiveTable(table, names).document for table in tables], has_repairs


def index_name(table: SqlTable, column: str, purpose: str) -> str:
    """A name that is short enough for PostgreSQL, and that no index of another column or sketch has."""
    words = re.sub(r"[^a-z0-9]+", "_", f"{table.spelling}_{column}".lower())[:40]
    indexed = (table.spelling, column, table.columns[column].sketch if purpose == "alike" else "")
    return f"whyso_{words}_{purpose}_{sha256(repr(indexed).encode()).hexdigest()[:6]}"


def _table(database: Database, rows: Sequence[CatalogueRow]) -> SqlTable | None:
    """None if the database's role may read none of it, and the host did not ask for it."""
    pool, name = database.pool, rows[0].table
    columns = {
        row.column: Column(
            row.column,
            pool.quote(row.column),
            pool.dialect.kind(row.type),
            pool.dialect,
            bool(row.is_required) or row.type == "rowid",
            bool(row.is_indexed),
            row.labels or (),
        )
        for row in rows
        if row.is_readable
    }
    if not columns and database.tables is None:
        return None

    def column(wanted: str) -> Column:
        if wanted not in columns:
            raise WhysoError(f"{database}#{name} has no column {wanted!r} that may be read. Check its name and grants")
        return columns[wanted]

    primary = [row.column for row in sorted(rows, key=lambda row: row.key_place) if row.key_place]
    chosen = (database.tables or {}).get(name) or list(columns) or [rows[0].column]
    implied = [each for each in chosen if identity(each) == "id" or len(rows) == 1][:1]
    key = list(map(column, database.keys.get(name) or primary or implied))
    if any(each.kind == "json" for each in key):
        key = []
    shown = list(dict.fromkeys([*key, *map(column, chosen)]))
    owner = column(database.owners[name]) if name in database.owners else None
    quoted = f"{pool.quote(rows[0].schema)}.{pool.quote(name)}"
    table = SqlTable(database, canonical(tidy(name), 1), name, quoted, shown, key, owner)
    table.has_primary_key = bool(primary) and set(primary) <= {each.name for each in key}
    return table


class LiveTable:
    """What a `Document` keeps of the table that it stands for."""

    def __init__(self, table: SqlTable, names: DatabaseNames) -> None:
        self.table, self.names = table, names
        self._name, self._size = tidy(table.spelling), len(table.key)
        self._has_facts = bool(table.key) and can_name_predicate(self._name, self._size)
        self._columns = list(self._flat_columns())
        types = {identity(each.name): _column_type(each) for each in self._columns}
        key = tuple(identity(each.name) for each in table.key) if self._has_facts else ()
        self.shape = TableShape(self._name, "rows", key, types, frozenset(types))

    def _flat_columns(self) -> Iterable[Column]:
        """`userId` and `user_id` would be one predicate, so they can only be read by path, as JSON is."""
        table, names = self.table, [identity(each) for each in self.table.columns]
        for each, name in zip(table.columns.values(), names, strict=True) if self._has_facts else ():
            is_yes_no = each.kind == "boolean"
            is_nameable = can_name_predicate(spelling_of(each.name), self._size + (not is_yes_no))
            is_clear = names.count(name) == 1 and not (is_yes_no and name == identity(self._name))
            if each not in table.key and each.kind != "json" and is_nameable and is_clear:
                yield each

    def _outline(self) -> Document:
        """The document without facts."""
        table, size = self.table, self._size
        document = Document(table.source, tables={table.name})
        if self._has_facts and size == 1:
            document.types.add(table.name)
        elif can_name_predicate(self._name, 1):
            # Otherwise `unless banned(x)` would take such a table for an empty list.
            document.empty_cells(self._name, 1)[None,] = 0
            reason = f"{table.spelling} has no key of one column. Write `r in {table.spelling}`, and compare r's fields"
            document.blank_reasons = {(Signature(table.name, 1), (None,)): reason}
        for column in self._columns:
            is_yes_no = column.kind == "boolean"
            kind: Any = "column" if is_yes_no else "unique"
            FactWriter(document).declare(kind, spelling_of(column.name), size + (not is_yes_no))
        return document

    @cached_property
    def document(self) -> Document:
        """Build the document that shows the keys and columns as facts, which the database answers on demand."""
        table, size, document, flat_fields = self.table, self._size, self._outline(), {}
        if self._has_facts:
            document.facts[document.signature(self._name, size)] = Keys(table, table.key)
        for column in self._columns:
            is_yes_no = column.kind == "boolean"
            signature = document.signature(spelling_of(column.name), size + (not is_yes_no))
            if is_yes_no:
                document.facts[signature] = Answers(table, column, YES)
                document.facts[signature.opposite()] = Answers(table, column, NO)
            else:
                document.facts[signature] = Keys(table, [*table.key, column])
            document.blanks[signature] = Answers(table, column, None, () if is_yes_no else (None,))
            flat_fields[signature] = column.name
        table.flat_fields = flat_fields if size == 1 else {}
        document.records[table.name], document.live = table, self
        return document

    def sample(self, text: str, *, needs_user: bool) -> tuple[Document, bool]:
        """The first rows and those that the text names, as a document like a file's. True if that is all of them."""
        table, document = self.table, self._outline()
        is_hidden = not needs_user and table.owner is not None and table.user is None
        records = {} if is_hidden else table.where(ALWAYS, SAMPLE_ROWS)
        is_whole = not is_hidden and table.fetched.is_complete
        records = records if is_whole or is_hidden else self._named_in(text) | records
        rows = list(records.values())
        for held, lookups in ((document.facts, self.document.facts), (document.blanks, self.document.blanks)):
            for signature, relation in lookups.items():
                if isinstance(relation, Keys) and (found := relation.rows_of(rows)):
                    held[signature] = dict.fromkeys(found, 0)
        document.spellings, document.shape = self.document.spellings, self.shape if self._has_facts else None
        sampled = MemoryTable(table.name, dict(records), table.source)
        sampled.key_field, sampled.flat_fields = table.key_field, table.flat_fields
        document.records[table.name], document.record_values = sampled, names_in(rows)
        return document, is_whole

    def _named_in(self, text: str) -> dict[Any, Fields]:
        table, words = self.table, [word.strip(".:'’").removesuffix("'s") for word in _WORD.findall(text)]
        if table.key_field is None or not (key := table.key[0]).is_indexed:
            return {}
        spans = ((at, at + size) for size in range(1, _WORDS_IN_A_NAME + 1) for at in range(len(words) - size + 1))
        phrases = [" ".join(words[start:end]) for start, end in spans][:_MOST_PHRASES]
        find = key.possibly if key.name in table.sketched else key.equal_to
        return table.where(any_of(find(plain_value(each)) for each in dict.fromkeys(phrases)), SAMPLE_ROWS)


def _column_type(column: Column) -> ColumnType:
    kind = column.kind
    if kind in NUMBERS or kind in ("date", "time", "instant"):
        return ColumnType(spelling_of(column.name), "number" if kind in NUMBERS else "date")
    return ColumnType(spelling_of(column.name), "yes/no" if kind == "boolean" else "text")
