"""Tests and totals a table's rows in the database.

The database decides a test only where it orders cells as Whyso does. For any other, it lists the column's distinct
cells, `Filter.passes` judges each, and the verdicts go back as a list. So no rule of the language is restated in SQL.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property, reduce
from typing import Any, NamedTuple, cast

from whyso import limits
from whyso.kb.sql.columns import ALWAYS, NEVER, Column, Sql, all_of, any_of
from whyso.kb.sql.dialects import EXACT, NUMBERS
from whyso.kb.sql.table import FEW_ROWS, Fields, RowTable
from whyso.logic.formulas import Value
from whyso.logic.lookalikes import DIGITS_KEPT, LookalikeIndex
from whyso.logic.selection import ColumnSelection, Filter, Selection, digest_of
from whyso.logic.times import Clock
from whyso.logic.values import ORDERINGS, total_of

_MOST_CELLS_JUDGED = 2000
# A database scans about this many rows in the time that it takes to fetch and judge one.
_ROWS_SCANNED_FOR_ONE = 100
# The type of value that each kind of column can be compared with, whatever the host's time zone.
_ORDERED_LIMITS = {**dict.fromkeys(NUMBERS, Decimal), "date": date, "instant": datetime}
# What comes before the number in keys such as ORD-1042.
_PREFIX = re.compile(r"[A-Za-z#_-]*[A-Za-z][#_-]?")


class _Test(NamedTuple):
    """A filter in SQL: the rows that certainly pass it, and at least those that possibly do."""

    passes: Sql
    may_pass: Sql


class SqlTable(RowTable):
    @property
    def is_large(self) -> bool:
        return True

    def select(self, filters: Sequence[Filter]) -> Selection | None:
        columns = [column for each in filters if (column := self.column_for(each.field))]
        if len(columns) < len(filters):
            return None
        pairs = list(zip(columns, filters, strict=True))
        native = {at: test for at, pair in enumerate(pairs) if (test := _in_order(*pair))}
        equalities = (column.possibly(each.value) for column, each in pairs if _is_plain_equality(each))  # type: ignore[arg-type]
        narrowed = all_of([*equalities, *(test.may_pass for test in native.values())])
        few, self.fetched.many = self.where(narrowed, FEW_ROWS + 1), None
        if len(self.query(self.all_cells, narrowed, FEW_ROWS + 1)) > FEW_ROWS:
            self.fetched.many = narrowed
            if self.counts_rows:
                tests = [native.get(at) or self._judged(*pair, narrowed) for at, pair in enumerate(pairs)]
                if None not in tests:
                    return _SqlSelection(self, narrowed, list(filter(None, tests)))
            few = self.where(narrowed)
        return ColumnSelection(list(few), lambda field: self.plain_cells(few.values(), field), filters)

    def plain_cells(self, records: Iterable[Fields], field: str) -> list[Any]:
        name = column.name if (column := self.column_for(field)) else None
        return [None if isinstance(cell := each.get(name), dict | list) else cell for each in records]  # type: ignore[arg-type]

    def _judged(self, column: Column, test: Filter, narrowed: Sql) -> _Test | None:
        """None if the column has too many distinct cells to judge."""
        if column.kind == "json":
            return None
        identity = self.dialect.identity(column.quoted)
        if test.operator == "has":
            return _Test(_negated(column.empty), ALWAYS)
        cells = self.query(f"DISTINCT {identity}, {column.readable}", narrowed, _MOST_CELLS_JUDGED + 1)
        if len(cells) > _MOST_CELLS_JUDGED:
            return None
        verdicts = [(same, test.passes(column.read(cell))) for same, cell in cells if same is not None]
        passes = column.among((same for same, verdict in verdicts if verdict), identity)
        possible = column.among((same for same, verdict in verdicts if verdict is not False), identity)
        return _Test(passes, any_of([possible, Sql(f"{column.quoted} IS NULL")]))

    @property
    def has_alike_keys(self) -> bool:
        """Errs towards yes, which sends the caller through the selected rows one by one.

        For a small part of the table, that is faster than to compare all the keys.
        """
        if self.key_field is None:
            return True
        key = self.key[0]
        if self.fetched.is_complete:
            return not LookalikeIndex(self.fetched.records).is_clean
        if key.kind == "integer":
            long = 10**DIGITS_KEPT
            return bool(self.query("1", Sql(f"({key.quoted} >= {long} OR {key.quoted} <= -{long})"), 1))
        if key.kind == "uuid" or self._is_little_selected():
            return key.kind != "uuid"
        if self._keys_are_numbered(key):
            return False
        keys = self.cells(key, most=limits.DATABASE_ROWS)
        return len(keys) == limits.DATABASE_ROWS or not LookalikeIndex(set(keys)).is_clean

    def _is_little_selected(self) -> bool:
        if self.fetched.many is None:
            return True
        count = self.count_up_to(limits.DATABASE_ROWS, self.fetched.many)
        return count < limits.DATABASE_ROWS and self.has_rows(count * _ROWS_SCANNED_FOR_ONE)

    def _keys_are_numbered(self, key: Column) -> bool:
        """Whether all keys are one prefix and a number, with zeros in front only to fill one width."""
        text = self.dialect.text(key.quoted)
        prefix = f"rtrim({text}, '0123456789')"
        is_padded = f"CASE WHEN substr({text}, length({prefix}) + 1, 1) = '0' AND length({text}) > length({prefix}) + 1"
        what = f"min({prefix}), max({prefix}), min(length({text})), max(length({text})), max({is_padded} THEN 1 END)"
        first, last, shortest, longest, padded = self.query(what, ALWAYS)[0]
        return first == last and bool(_PREFIX.fullmatch(first)) and (not padded or shortest == longest)


def _is_plain_equality(test: Filter) -> bool:
    return test.operator == "=" and type(test.value) in (str, Decimal)


def _negated(condition: Sql) -> Sql:
    return ALWAYS if condition == NEVER else Sql(f"({condition.text}) IS NOT TRUE", condition.values)


def _in_order(column: Column, test: Filter) -> _Test | None:
    """The test, if it is one of size on a column of numbers, dates or instants. Any irregular cell may pass."""
    dialect, limit = column.dialect, test.value
    if column.kind not in _ORDERED_LIMITS:
        return None
    regular = Sql(dialect.is_regular(column.quoted, column.kind))
    if test.operator == "has":
        return _Test(regular, ALWAYS)
    is_local_time = isinstance(limit, datetime) and limit.tzinfo is None
    if test.operator not in ORDERINGS or type(limit) is not _ORDERED_LIMITS[column.kind] or is_local_time:
        return None
    cell, bound = dialect.number(column.quoted, column.kind), cast(Any, limit)
    if dialect.is_loose:
        cell, bound = f"+{column.quoted}", limit.isoformat() if isinstance(limit, date) else float(bound)
        # A float stands for its printed digits, so the limit must be the digits that its own float prints as.
        if isinstance(bound, float) and (column.read(bound) != limit or abs(bound) >= 10**DIGITS_KEPT):
            return None
    compared = Sql(f"{cell} {test.operator} {dialect.mark}", (bound,))
    irregular = Sql(f"NOT {regular.text}") if dialect.is_loose else column.empty
    return _Test(all_of([regular, compared]), any_of([compared, irregular]))


class _SqlSelection:
    def __init__(self, table: SqlTable, narrowed: Sql, tests: Sequence[_Test]) -> None:
        self._table = table
        passes = all_of(each.passes for each in tests)
        self._certain = all_of([narrowed, passes])
        self._doubtful = all_of([narrowed, *(each.may_pass for each in tests), _negated(passes)])
        if passes == ALWAYS:
            self._doubtful = NEVER

    @cached_property
    def _summary(self) -> Sequence[Any]:
        table, dialect = self._table, self._table.dialect
        cells = (f"coalesce({dialect.text(each.quoted)}, '')" for each in table.key or table.columns.values())
        hashed = dialect.hash(" || '|' || ".join(cells))
        return table.query(f"count(*), sum({hashed})", self._certain)[0] if self._certain != NEVER else (0, None)

    @property
    def count(self) -> int:
        return int(self._summary[0])

    def digest(self) -> str:
        return digest_of([f"{self.count} {self._summary[1]}"])

    def doubtful_keys(self) -> Iterable[Value]:
        return (key for records in self._table.pages(self._doubtful) for key in records)

    def rows(self, fields: Sequence[str]) -> Iterable[tuple[Value, ...]]:
        table = self._table
        for records in table.pages(self._certain):
            yield from zip(records, *(table.plain_cells(records.values(), each) for each in fields), strict=True)

    def total(self, operator: str, field: str, clock: Clock) -> Value:
        table, dialect, column = self._table, self._table.dialect, self._table.column_for(field)
        if column and (column.kind in NUMBERS or (column.kind == "date" and operator != "sum")):
            number = dialect.number(column.quoted, column.kind)
            parts = dialect.sums(number) if operator == "sum" else [(f"{operator}({number})", 1)]
            aggregates = [text for text, _ in parts]
            irregular = f"count(*) FILTER (WHERE NOT {dialect.is_regular(column.quoted, column.kind)})"
            others, *results = table.query(", ".join([irregular, *aggregates]), self._certain)[0]
            if not others and operator != "sum":
                return column.read(results[0])  # type: ignore[no-any-return]
            if not others:
                terms = (EXACT.multiply(Decimal(each or 0), by) for each, (_, by) in zip(results, parts, strict=True))
                return total_of("sum", [reduce(EXACT.add, terms)], clock)
        return total_of(operator, [cell for _, cell in self.rows([field])], clock)
