"""The names in a database, found without reading a large table.

A name counts as known if it is in a row that the question has fetched, in an indexed column, or in a table's first
rows. To take any other for unknown can only add a doubt.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from whyso.kb.names import NameSet
from whyso.kb.sql.columns import ALWAYS, NEVER, Column, Sql, any_of
from whyso.kb.sql.table import SAMPLE_ROWS, RowTable
from whyso.logic.formulas import Value
from whyso.logic.names import is_identifier, loose


def _plain_columns(table: RowTable) -> list[Column]:
    return [each for each in table.columns.values() if each.kind not in ("json", "boolean")]


def _holding(columns: Sequence[Column], value: Any) -> Sql:
    return any_of(each.exactly(value) if isinstance(value, str) else each.equal_to(value) for each in columns)


class _Values(Collection[Value]):
    def __init__(self, tables: Sequence[RowTable]) -> None:
        self._tables = tables

    def __contains__(self, value: Any) -> bool:
        tables = self._tables
        return (
            any(value in table.values_fetched() for table in tables)
            or any(self._is_indexed(table, value) for table in tables)
            or any(self._is_near_the_top(table, value) for table in tables)
        )

    def _is_indexed(self, table: RowTable, value: Value) -> bool:
        indexed = [each for each in _plain_columns(table) if each.is_indexed]
        return not table.fetched.is_complete and bool(table.query("1", _holding(indexed, value), 1))

    def _is_near_the_top(self, table: RowTable, value: Value) -> bool:
        others = [each for each in _plain_columns(table) if not each.is_indexed]
        if table.fetched.is_complete or (condition := _holding(others, value)) == NEVER:
            return False
        top = table.statement(", ".join(each.quoted for each in others), ALWAYS, f" LIMIT {SAMPLE_ROWS}")
        text = f"SELECT 1 FROM ({top.text}) AS top WHERE {condition.text}"
        return bool(table.bounded(Sql(text, top.values + condition.values), 1))

    def __iter__(self) -> Iterator[Value]:
        for table in self._tables:
            table.where(ALWAYS)
        return iter({value for table in self._tables for value in table.values_fetched()})

    def __len__(self) -> int:
        return SAMPLE_ROWS


class DatabaseNames(NameSet):
    is_live = True

    def __init__(self, tables: Sequence[RowTable]) -> None:
        super().__init__(_Values(tables))
        self._tables = tables

    def lookalikes(self, value: Value) -> list[Value]:
        columns = ((table, each) for table in self._tables for each in _plain_columns(table))
        found = [v for table, each in columns if each.name in table.sketched for v in table.lookalikes(each, value)]
        return list(dict.fromkeys([*found, *self._sample().lookalikes(value)]))

    def spelt_loosely_as(self, name: str) -> list[str]:
        texts = (each for each in self.lookalikes(name) if isinstance(each, str) and not is_identifier(each))
        matches = [each for each in texts if loose(each) == loose(name)]
        # A name that some row has as it is typed must never become another, so this search leaves no row out.
        is_held = matches and any(table.query("1", _holding(_plain_columns(table), name), 1) for table in self._tables)
        return [name] if is_held else matches

    def texts_near(self, name: str) -> list[str]:
        return [*(each for each in self.lookalikes(name) if isinstance(each, str)), *self._sample().texts_near(name)]

    def _sample(self) -> NameSet:
        for table in self._tables:
            table.where(ALWAYS, SAMPLE_ROWS)
        return NameSet({value for table in self._tables for value in table.values_fetched()})
