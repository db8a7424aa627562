"""What one source (a `.kb` file, a table, some text) says. Every reader produces one."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from whyso.logic.formulas import Row, Signature, Value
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


@dataclass
class Document:
    source: str
    # Ground facts are kept as rows, each with its line, because there may be millions.
    facts: dict[Signature, dict[Row, int]] = field(default_factory=dict)
    # A table's empty cells: the row has None for the value, or is just the key in a yes/no column.
    blanks: dict[Signature, dict[tuple[Value | None, ...], int]] = field(default_factory=dict)
    # Why a blank is in doubt, where the cause is not an empty cell. Each is a clause that ends with its remedy.
    blank_reasons: dict[tuple[Signature, tuple[Value | None, ...]], str] = field(default_factory=dict)
    # The predicate that names each table here, even one with no rows. A table's list of keys is complete.
    tables: set[str] = field(default_factory=set)
    # The key cell of each table's header, with its line: without a header, it would have been the first row.
    header_keys: dict[Signature, tuple[Value, int]] = field(default_factory=dict)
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

    def add_inner(self, table: "Document") -> None:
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
        return self.facts.setdefault(self.signature(spelling, arity, positive), {})
