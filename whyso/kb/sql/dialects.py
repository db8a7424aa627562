"""The SQL that differs between SQLite and PostgreSQL. Arguments are quoted names or expressions, and never values."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from typing import Any, Literal, NamedTuple, TypeAlias

from whyso.kb.sql.sketches import IGNORED, is_unjudged

Kind: TypeAlias = Literal[
    "integer", "decimal", "float", "boolean", "date", "time", "instant", "uuid", "enum", "text", "other", "json"
]
NUMBERS = ("integer", "decimal", "float")
EXACT = Context(prec=MAX_PREC)


class CatalogueRow(NamedTuple):
    """One column of a table or view."""

    schema: str
    table: str
    is_view: bool
    can_lock: bool
    column: str
    type: str
    is_required: bool
    # Its place in the primary key, from 1, or else 0.
    key_place: int
    is_indexed: bool
    is_readable: bool
    labels: Sequence[str] | None


class Dialect(ABC):
    # A bound value's place in a statement.
    mark: str
    # Any column may hold a value of any type.
    is_loose: bool
    # Queries for: a row that changes with the schema; a `CatalogueRow` for each column; the names of the indexes.
    version: str
    catalogue: str
    indexes: str
    # Finds a row if there is a table of the bound name, whether or not it may be read.
    has_table: str
    for_update = create_index = ""

    @abstractmethod
    def begin(self, locked: Sequence[str], *, may_write: bool) -> str: ...

    def time_limit(self, seconds: float) -> list[str]:
        return []

    @abstractmethod
    def kind(self, declared: str) -> Kind: ...

    @abstractmethod
    def text(self, column: str) -> str:
        """The cell as text that compares byte by byte, whatever the column's collation."""

    @abstractmethod
    def identity(self, column: str) -> str:
        """An expression that is equal for two cells only if they are read as one value."""

    @abstractmethod
    def readable(self, column: str, kind: Kind) -> str:
        """The cell in a form that the driver can hand over."""

    @abstractmethod
    def sketch(self, column: str) -> str:
        """The cell's sketch, as `sketches.py` defines it."""

    @abstractmethod
    def is_not_ascii(self, text: str) -> str: ...

    @abstractmethod
    def is_regular(self, column: str, kind: Kind) -> str:
        """For numbers and dates: whether the cell is one that the database orders as Whyso does. Never NULL."""

    def number(self, column: str, kind: Kind) -> str:
        return column

    @abstractmethod
    def sums(self, number: str) -> list[tuple[str, int]]:
        """Aggregates whose results, each times its factor, add up to the exact sum."""

    @abstractmethod
    def hash(self, text: str) -> str: ...


class Sqlite(Dialect):
    mark, is_loose, create_index = "?", True, "CREATE INDEX"
    version = "PRAGMA schema_version"
    # A lone INTEGER key with no index of its own is the rowid, the one column that can hold nothing else.
    catalogue = """
        SELECT 'main', t.name, t.type = 'view', 0, c.name,
            CASE WHEN c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')
                THEN 'rowid' ELSE c.type END,
            c."notnull", c.pk,
            c.pk = 1 OR EXISTS (
                SELECT 1 FROM pragma_index_list(t.name) i, pragma_index_info(i.name) k
                WHERE k.seqno = 0 AND k.name = c.name AND NOT i.partial),
            1, NULL
        FROM sqlite_master t, pragma_table_xinfo(t.name) c
        WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' AND t.sql NOT LIKE 'CREATE VIRTUAL%'
        ORDER BY t.name, c.cid"""
    has_table = "SELECT 1 FROM sqlite_master WHERE name = ?"
    indexes = "SELECT name FROM sqlite_master WHERE type = 'index'"
    _KINDS: Sequence[tuple[str, Kind]] = (
        *(("rowid", "integer"), ("json", "json"), ("bool", "boolean"), ("time", "time"), ("date", "date")),
        *((word, "float") for word in ("int", "real", "floa", "doub", "num", "dec")),
    )

    @staticmethod
    def add_functions(connection: Any) -> None:
        connection.create_aggregate("whyso_sum", 1, _SumOfPrintedDigits)
        connection.create_function("whyso_hash", 1, zlib.crc32, deterministic=True)

    def begin(self, locked: Sequence[str], *, may_write: bool) -> str:
        return "BEGIN IMMEDIATE" if may_write else "BEGIN"

    def kind(self, declared: str) -> Kind:
        return next((kind for word, kind in self._KINDS if word in declared.lower()), "text")

    def text(self, column: str) -> str:
        return f"CAST({column} AS TEXT) COLLATE BINARY"

    def identity(self, column: str) -> str:
        # The plus sign keeps SQLite from converting the other side to the column's type.
        return f"+{column} COLLATE BINARY"

    def readable(self, column: str, kind: Kind) -> str:
        return self.identity(column)

    def sketch(self, column: str) -> str:
        plain = f"lower({column})"
        for mark in IGNORED:
            plain = f"replace({plain}, {_literal(mark)}, '')"

        def matches(*patterns: str) -> str:
            return f"({' OR '.join(f'{column} GLOB {_literal(each)}' for each in patterns)})"

        has_no_text = f"typeof({column}) = 'blob' OR {column} IN (9e999, -9e999)"
        return f"(CASE WHEN {has_no_text} OR {is_unjudged(column, matches)} THEN '' ELSE {plain} END)"

    def is_not_ascii(self, text: str) -> str:
        return f"{text} GLOB '*[^ -~]*'"

    def is_regular(self, column: str, kind: Kind) -> str:
        if kind == "date":
            return f"coalesce(date({column}, '+0 days') = {self.identity(column)} AND +{column} >= '0001', 0)"
        return f"(typeof({column}) IN ('integer', 'real') AND {column} > -9e999 AND {column} < 9e999)"

    def sums(self, number: str) -> list[tuple[str, int]]:
        # Whole numbers are added in two halves, which cannot overflow.
        whole, other = (f"FILTER (WHERE typeof({number}) = '{each}')" for each in ("integer", "real"))
        halves = [(f"sum({number} >> 32) {whole}", 1 << 32), (f"sum({number} & 4294967295) {whole}", 1)]
        return [*halves, (f"whyso_sum({number}) {other}", 1)]

    def hash(self, text: str) -> str:
        return f"whyso_hash(CAST({text} AS BLOB))"


class _SumOfPrintedDigits:
    """SQLite keeps 0.10 as a float, and its own sum of those is not exact."""

    def __init__(self) -> None:
        self._total = Decimal(0)

    def step(self, number: float) -> None:
        self._total = EXACT.add(self._total, Decimal(repr(number)))

    def finalize(self) -> str:
        return str(self._total)


class PostgreSql(Dialect):
    mark, is_loose, for_update, create_index = "%s", False, " FOR UPDATE", "CREATE INDEX CONCURRENTLY"
    # A row of the catalogue gets a new xmin whenever it changes.
    version = """
        SELECT count(*), sum(c.xmin::text::bigint),
            sum((SELECT sum(a.xmin::text::bigint) FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0)),
            (SELECT sum(xmin::text::bigint) FROM pg_enum)
        FROM pg_class c WHERE c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"""
    catalogue = """
        SELECT n.nspname, c.relname, c.relkind IN ('v', 'f'),
            c.relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT'), a.attname,
            CASE b.typcategory WHEN 'A' THEN 'array' WHEN 'E' THEN 'enum' ELSE b.typname::text END, a.attnotnull,
            coalesce((SELECT array_position(i.indkey[0:i.indnkeyatts - 1], a.attnum) FROM pg_index i
                WHERE i.indrelid = c.oid AND i.indisprimary), 0),
            EXISTS (SELECT 1 FROM pg_index i
                WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indpred IS NULL AND i.indisvalid),
            has_column_privilege(c.oid, a.attnum, 'SELECT'),
            (SELECT array_agg(e.enumlabel::text) FROM pg_enum e WHERE e.enumtypid = b.oid)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            JOIN pg_type t ON t.oid = a.atttypid JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
        WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        ORDER BY c.relname, a.attnum"""
    has_table = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = %s"
    indexes = "SELECT c.relname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indisvalid"
    _KINDS: Sequence[tuple[str, Kind]] = (
        *(("int2 int4 int8", "integer"), ("numeric", "decimal"), ("float4 float8", "float"), ("bool", "boolean")),
        *(("date", "date"), ("timestamp", "time"), ("timestamptz", "instant"), ("uuid", "uuid"), ("enum", "enum")),
        *(("text varchar bpchar citext", "text"), ("json jsonb array", "json")),
    )

    def begin(self, locked: Sequence[str], *, may_write: bool) -> str:
        if may_write:
            return "BEGIN ISOLATION LEVEL READ COMMITTED"
        # A table that was truncated and refilled after the snapshot began would seem empty. The lock delays that.
        lock = f"; LOCK TABLE {', '.join(locked)} IN ACCESS SHARE MODE" if locked else ""
        return f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL extra_float_digits = 1{lock}"

    def time_limit(self, seconds: float) -> list[str]:
        return [f"SET LOCAL statement_timeout = {int(seconds * 1000)}"]

    def kind(self, declared: str) -> Kind:
        return next((kind for names, kind in self._KINDS if declared in names.split()), "other")

    def text(self, column: str) -> str:
        return f'({column}::text COLLATE "C")'

    def identity(self, column: str) -> str:
        return self.text(column)

    def readable(self, column: str, kind: Kind) -> str:
        if kind in ("date", "time", "instant"):
            return f"CASE WHEN isfinite({column}) THEN {column} END"
        if kind == "json":
            return f"to_json({column})::text"
        return column if kind in (*NUMBERS, "boolean") else self.text(column)

    def sketch(self, column: str) -> str:
        text = self.text(column)
        bare = (
            f"CASE WHEN octet_length({text}) = length({text}) THEN {text} "
            f"ELSE regexp_replace(normalize({text}, NFKD), '[\\u0300-\\u0344]', '', 'g') END"
        )

        def matches(*patterns: str) -> str:
            alternatives = (f"^{each}$".replace("^*", "").replace("*$", "").replace("*", ".*") for each in patterns)
            return f"({bare} ~ {_literal('|'.join(alternatives))})"

        plain = f"translate(lower({bare}), {_literal(IGNORED)}, '')"
        return f"(CASE WHEN {is_unjudged(bare, matches)} THEN '' ELSE {plain} END)"

    def is_not_ascii(self, text: str) -> str:
        return f"octet_length({text}) > length({text})"

    def is_regular(self, column: str, kind: Kind) -> str:
        finite = "" if kind == "integer" else f" AND {column} > '-infinity' AND {column} < 'infinity'"
        return f"({column} IS NOT NULL{finite})"

    def number(self, column: str, kind: Kind) -> str:
        return f"{column}::text::numeric" if kind == "float" else column

    def sums(self, number: str) -> list[tuple[str, int]]:
        return [(f"sum({number})", 1)]

    def hash(self, text: str) -> str:
        return f"hashtext({text})"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
