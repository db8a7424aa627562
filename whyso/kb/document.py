"""What one source (a `.kb` file, a table, some text) says. Every reader produces one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple, Protocol, cast

from whyso.kb.names import NameSet
from whyso.kb.relation import LazyRelation, Relation, as_relation, by_shape, lines_of
from whyso.logic.formulas import Pattern, Row, Signature, Value
from whyso.logic.names import canonical
from whyso.logic.records import Table
from whyso.logic.statements import Statement

# The predicate whose facts are a document's aliases in `.kb` text.
SAME_AS = "may be the same as"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Part of a Prolog or RDF file that the language cannot say."""

    line: int
    text: str
    reason: str


class ColumnType(NamedTuple):
    spelling: str
    kind: Literal["yes/no", "number", "percentage", "date", "text", "empty"]


@dataclass(frozen=True, slots=True)
class TableShape:
    """A table's name and header, by which it is checked against other tables. Columns go by canonical name."""

    name: str
    origin: Literal["file", "rows", "hook"]
    # Empty for triples and for a table with no key.
    key: tuple[str, ...]
    columns: dict[str, ColumnType]
    # The columns whose header names an identifier, where numbers and codes may mix.
    identifiers: frozenset[str] = frozenset()
    # Named by a sheet or a JSON key, which another file may use for something else.
    is_inner: bool = False
    # For a workbook's one sheet of data beside sheets of notes: the file's name, which the table has as well.
    file_name: str | None = None


class LiveSource(Protocol):
    """A database's table, whose rows can be read only during a question."""

    @property
    def shape(self) -> TableShape: ...

    @property
    def names(self) -> NameSet: ...

    def sample(self, text: str, *, needs_user: bool) -> "tuple[Document, bool]": ...


@dataclass
class Document:
    """The facts, tables and statements of one source.

    It must not change once a KB holds it, because its indexes are built on first use and shared with later KBs.
    """

    source: str
    # Ground facts are kept as rows, each with its line: in a dict, or in a `LazyRelation` that looks them up.
    facts: dict[Signature, Mapping[Row, int]] = field(default_factory=dict)
    # A table's empty cells: the row has None for the value, or is just the key in a yes/no column.
    blanks: dict[Signature, Mapping[Pattern, int]] = field(default_factory=dict)
    # Why a blank is in doubt, where the cause is not an empty cell. Each is a clause that ends with its remedy.
    blank_reasons: Mapping[tuple[Signature, Pattern], str] = field(default_factory=dict)
    # The values in its lazy relations, which are not read to find them.
    lazy_names: list[NameSet] = field(default_factory=list, compare=False)
    # The database's table whose rows those relations look up.
    live: LiveSource | None = field(default=None, compare=False, repr=False)
    # The predicate that names each table here, even one with no rows. A table's list of keys is complete.
    tables: set[str] = field(default_factory=set)
    # The key cell of each table's header, and its titles and notes, with their lines. Each may really be a row.
    header_keys: dict[Signature, list[tuple[Value, int]]] = field(default_factory=dict)
    shape: TableShape | None = None
    # Pairs of names that the source says are one thing (owl:sameAs), with the line.
    aliases: dict[tuple[Value, Value], int] = field(default_factory=dict)
    # Each table as a collection of records, by the canonical form of its name.
    records: dict[str, Table] = field(default_factory=dict)
    # The texts in those records, keys included, that no fact holds.
    record_values: set[Value] = field(default_factory=set)
    # The further tables of a file that holds several: a workbook's sheets, or the lists in a JSON object.
    inner: list["Document"] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    # Predicates written as `name: type`, which read as "name is a type".
    types: set[str] = field(default_factory=set)
    comments: dict[int, str] = field(default_factory=dict)
    # Rules, declarations and all else that is not a ground fact.
    statements: list[Statement] = field(default_factory=list)
    # What loaded, but deserves a look. Shown by `whyso check` and on the command line's stderr.
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    # The statements and facts above that no person has approved, and, if there are any, the document without them.
    drafts: list[Statement] = field(default_factory=list)
    approved: "Document | None" = None
    # The document that this one is an amended copy of. The two share their names and indexes.
    original: "Document | None" = field(default=None, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the indexes out of the parse cache."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def amended(self, **changes: Any) -> "Document":
        """Return a copy with these fields changed, which shares the indexes of the rows that stay the same."""
        return replace(self, original=self, **changes)

    @cached_property
    def relations(self) -> dict[Signature, Relation]:
        """The indexed facts of each literal that has any."""
        return _indexed(self.facts, self.original.relations if self.original else {})

    @cached_property
    def blank_relations(self) -> dict[Signature, Relation]:
        return _indexed(self.blanks, self.original.blank_relations if self.original else {})

    @cached_property
    def names(self) -> list[NameSet]:
        """The values in its facts, empty cells and records."""
        if self.original:
            return self.original.names
        values: set[Any] = {*self.record_values, *chain.from_iterable(self.aliases)}
        held: list[Mapping[Any, int]] = [*self.facts.values(), *self.blanks.values()]
        for rows in held:
            values.update(() if isinstance(rows, LazyRelation) else chain.from_iterable(rows))
        values.discard(None)
        return [*self.lazy_names, NameSet(values)] if values else self.lazy_names

    @cached_property
    def file(self) -> str | None:
        """The real path of a table's file. A file that is loaded twice is recognised by it, and counts once."""
        if not self.shape or self.shape.origin != "file":
            return None
        return (self.original and self.original.file) or os.path.realpath(self.source)

    def with_values(self, values: Mapping[Value, Value]) -> "Document":
        """Return a copy whose facts have these values in place of names. The last copy is cached, with its indexes."""
        key, last = repr(sorted(values.items(), key=repr)), vars(self).get("_with_values", (None, None))
        if last[0] != key:
            facts: dict[Signature, Mapping[Row, int]] = {
                signature: {tuple(values.get(each, each) for each in row): line for row, line in rows.items()}
                for signature, rows in self.facts.items()
            }
            last = vars(self)["_with_values"] = key, replace(self, facts=facts, original=None)
        return cast(Document, last[1])

    def add_inner(self, table: "Document") -> None:
        """Add one of the tables of a file that holds several."""
        table.shape = table.shape and replace(table.shape, is_inner=True)
        self.inner.append(table)
        self.warnings += table.warnings

    def signature(self, spelling: str, arity: int, positive: bool = True) -> Signature:
        """Return the predicate's signature, and remember its first spelling for printing."""
        predicate = canonical(spelling, arity)
        self.spellings.setdefault(predicate, spelling)
        return Signature(predicate, arity, positive)

    def rows(self, spelling: str, arity: int, positive: bool = True) -> dict[Row, int]:
        """The predicate's rows, for a reader to add to."""
        return cast(dict[Row, int], self.facts.setdefault(self.signature(spelling, arity, positive), {}))

    def empty_cells(self, spelling: str, arity: int) -> dict[Pattern, int]:
        """The predicate's empty cells, for a reader to add to."""
        return cast(dict[Pattern, int], self.blanks.setdefault(self.signature(spelling, arity), {}))


def _indexed(
    held: Mapping[Signature, Mapping[Any, int]], known: dict[Signature, Relation]
) -> dict[Signature, Relation]:
    """Wrap each literal's rows in a `Relation`, reusing those in `known` that wrap the very same rows."""
    return {
        signature: known[signature] if signature in known and known[signature].rows is rows else as_relation(rows)
        for signature, rows in held.items()
        if rows
    }


class Blanks:
    """An index of the documents' empty cells. They assert nothing, but they block negation as failure."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.predicates: set[Signature] = set()
        self._holders: dict[Signature, list[tuple[tuple[bool, ...], Relation, Document]]] = {}
        for document in documents:
            for signature, cells in document.blank_relations.items():
                self.predicates.add(signature)
                for shape, alike in by_shape(cells):
                    # An empty yes/no cell could be either.
                    for signed in (signature, signature.opposite()) if all(shape) else (signature,):
                        self._holders.setdefault(signed, []).append((shape, alike, document))
        # The literals that an empty cell could make true.
        self.signatures = frozenset(self._holders)

    def relations(self, signature: Signature) -> list[Relation]:
        """The empty cells of one predicate, as rows with None for the value."""
        return [relation for _, relation, _ in self._holders[signature]] if signature in self._holders else []

    def matching(self, signature: Signature, pattern: Pattern) -> Iterator[tuple[Pattern, str, str | None]]:
        """Yield the empty cells that could match the pattern if they were filled in, each with its place and cause."""
        predicate = signature.unsigned()
        for shape, relation, document in self._holders.get(signature, ()):
            known = tuple(value if filled else None for value, filled in zip(pattern, shape, strict=True))
            reason = relation.reason if isinstance(relation, LazyRelation) else None
            for cell in relation.match(known):
                place = f"{document.source}:{line}" if (line := lines_of(relation)[cell]) else document.source
                yield cell, place, document.blank_reasons.get((predicate, cell), reason)
