"""A table's flat facts and empty cells, as lookups of its records."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from whyso.kb.relation import LazyRelation, Place, Relation
from whyso.kb.sql.columns import ALWAYS, Column, Sql, all_of, any_of
from whyso.kb.sql.dialects import NUMBERS
from whyso.kb.sql.selection import SqlTable
from whyso.kb.sql.table import FEW_ROWS, Fields
from whyso.logic.formulas import Value
from whyso.logic.lookalikes import is_typo
from whyso.logic.names import is_identifier, loose

# The planner's guesses. A plan outlives the question, so no count of the rows goes into it.
_LIKELY_ROWS, _ROWS_PER_INDEXED_VALUE, _ROWS_PER_OTHER_VALUE = 10_000, 10.0, 1000.0


class LiveRelation(LazyRelation):
    """Rows that may differ from one snapshot to the next. Its length is a guess, and it keeps nothing."""

    is_live = True
    # A `Mapping` compares by content, which would read the whole table.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return _LIKELY_ROWS

    def __getitem__(self, row: Any) -> int:
        places = tuple(place for place, value in enumerate(row) if value is not None)
        if places and row in self.lookup(places, tuple(row[at] for at in places) if places[1:] else row[places[0]]):
            return 0
        raise KeyError(row)


class Keys(LiveRelation):
    """A table's list of keys, and the base of the relations that have a row for some of them."""

    def __init__(self, table: SqlTable, arguments: Sequence[Column]) -> None:
        self.table, self.arguments = table, arguments

    def _condition(self) -> Sql:
        """Finds at least the records that have a row here."""
        return ALWAYS

    def rows_of(self, records: Iterable[Fields]) -> list[Any]:
        rows = (tuple([record[each.name] for each in self.arguments]) for record in records)
        return [row for row in rows if row[-1] is not None]

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        if places[-1] >= len(self.arguments):
            return ()
        values = key if places[1:] else (key,)
        wanted = {self.arguments[place]: value for place, value in zip(places, values, strict=True)}
        # One lookup by key serves every column of the record.
        by = self.table.key if all(each in wanted for each in self.table.key) else wanted
        rows = self.rows_of(self.table.having([(column, wanted[column]) for column in by]))
        return [row for row in rows if all(row[at] == value for at, value in zip(places, values, strict=True))]

    def __iter__(self) -> Iterator[Any]:
        return (row for records in self.table.pages(self._condition()) for row in self.rows_of(records.values()))

    def column(self, place: int) -> Collection[Value]:
        return _Cells(self, place) if place < len(self.arguments) else ()

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        return self.table.lookalikes(self.arguments[place], value) if place < len(self.arguments) else []

    def typos(self, place: int, name: str) -> list[Value]:
        column, near = self.arguments[place], self.lookalikes(place, name)
        if not is_identifier(name) and (column.holds_text or column.kind == "enum"):
            near = near + self.table.cells(column, _a_keystroke_from(loose(name), column))
        return [each for each in dict.fromkeys(near) if is_typo(name, each)]

    def types(self, place: int) -> Collection[type]:
        kind = self.arguments[place].kind
        found: list[type] = [Decimal if kind in NUMBERS else date if kind in ("date", "time", "instant") else str]
        # SQLite lets any column but the rowid hold text.
        return [*found, str] if self.arguments[place].holds_text else found

    def fan_out(self, place: int) -> float:
        column = self.arguments[min(place, len(self.arguments) - 1)]
        is_key = column.name == self.table.key_field
        return 1.0 if is_key else _ROWS_PER_INDEXED_VALUE if column.is_indexed else _ROWS_PER_OTHER_VALUE

    def parts(self, place: int) -> Sequence[Relation]:
        # A column's facts and empty cells together have every key.
        return [Keys(self.table, self.arguments)] if place < len(self.arguments) else []

    def values_outside(self, place: int, others: Sequence[Place]) -> Collection[Value]:
        """It may give too many, which only costs their lookups."""
        table, column = self.table, self.arguments[place]
        text, values = table.statement(f"DISTINCT {column.readable}", ALWAYS)
        for other, at in dict.fromkeys(others):
            if not isinstance(other, Keys) or other.table.database is not table.database:
                continue
            if other.arguments[at] is column:
                return ()
            if other.arguments[at].kind == column.kind:
                known = other.table.statement(other.arguments[at].readable, ALWAYS)
                text, values = f"{text} EXCEPT {known.text}", values + known.values
        found = (column.read(cell) for (cell,) in table.bounded(Sql(text, values)))
        return [each for each in found if each is not None]


def _a_keystroke_from(name: str, column: Column) -> Sql:
    """At least the cells that are. They have nearly its length, and its first two letters or its last two."""
    text, mark = column.dialect.text(column.quoted), column.dialect.mark
    # Folding the case of a letter can make up to three of it, but never none.
    is_as_long = Sql(f"length({text}) BETWEEN {mark} AND {mark}", (len(name) - 3, len(name) + 1))
    ends = {"1": name[:2], f"length({text}) - 1": name[-2:]}
    if not name.isascii():
        return is_as_long
    alike = (column.among([end], f"replace(lower(substr({text}, {at}, 2)), '_', ' ')") for at, end in ends.items())
    return all_of([is_as_long, any_of([*alike, Sql(column.dialect.is_not_ascii(text))])])


class Answers(Keys):
    """The keys whose cell in one column is this yes or no, or with None, is empty. `padding` follows each key."""

    def __init__(self, table: SqlTable, cell: Column, answer: Value | None, padding: tuple[None, ...] = ()) -> None:
        super().__init__(table, table.key)
        self._cell, self._answer, self._padding = cell, answer, padding

    def _condition(self) -> Sql:
        return self._cell.empty if self._answer is None else self._cell.equal_to(self._answer)

    def rows_of(self, records: Iterable[Fields]) -> list[Any]:
        chosen = (record for record in records if record[self._cell.name] == self._answer)
        return [row + self._padding for row in super().rows_of(chosen)]

    def shapes(self) -> Iterator[tuple[tuple[bool, ...], Relation]]:
        yield (True,) * len(self.arguments) + (False,) * len(self._padding), self


class _Cells(Collection[Value]):
    """The distinct values in one place of a relation."""

    def __init__(self, relation: Keys, place: int) -> None:
        self._relation, self._place, self._column = relation, place, relation.arguments[place]

    def __contains__(self, value: Any) -> bool:
        relation = self._relation
        pages = relation.table.pages(all_of([self._column.equal_to(value), relation._condition()]))
        return any(row[self._place] == value for records in pages for row in relation.rows_of(records.values()))

    def __iter__(self) -> Iterator[Value]:
        return iter(dict.fromkeys(row[self._place] for row in self._relation))

    def __len__(self) -> int:
        return FEW_ROWS
