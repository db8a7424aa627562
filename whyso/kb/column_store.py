"""A table kept as one list for each column. Its records and its flat predicates are views, so no cell is stored twice.

Equal cells of a column share one object. Every index is built on first use, by loops that run in C.
"""

from array import array
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain, compress, count, repeat
from operator import eq, is_, is_not
from types import NoneType
from typing import Any, Literal, TypeAlias

from whyso.kb.names import NameSet
from whyso.kb.relation import LazyRelation, Place, RowIndex
from whyso.logic.formulas import Row, Value, YesNo
from whyso.logic.lookalikes import LookalikeIndex
from whyso.logic.records import Table, field_key, position_in

# Which rows a predicate holds of: all, those whose cell is filled, or is empty, or is this answer.
Wanted: TypeAlias = Literal["all", "filled"] | YesNo | None
# The value of each text in a column. "text" keeps it as it is, and "number" takes it for a plain decimal.
Reading: TypeAlias = Mapping[str, Value] | Literal["text", "number"]

_MANY_KEYS = 10_000


class StoredColumn(NameSet):
    """The cells of one column, with None for an empty one. In a key column, no value repeats."""

    def __init__(self, cells: Sequence[Any]) -> None:
        self.cells, self.is_key = cells, False

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the indexes out of the parse cache."""
        return StoredColumn, (self.cells,), {"is_key": self.is_key}

    def mask(self, wanted: Wanted) -> Iterator[bool]:
        """Yield, for each cell, whether it is of the wanted kind."""
        if wanted == "filled" or wanted is None:
            return map(is_ if wanted is None else is_not, self.cells, repeat(None))
        return map(eq, self.cells, repeat(wanted))

    def count(self, wanted: Wanted) -> int:
        return sum(self.mask(wanted))

    @cached_property
    def values(self) -> dict[Any, Any]:  # type: ignore[override]
        """The distinct values. A key column maps each to its position."""
        values = dict(zip(self.cells, count())) if self.is_key else dict.fromkeys(self.cells)
        values.pop(None, None)
        return values

    @cached_property
    def lookalike_index(self) -> LookalikeIndex:
        return LookalikeIndex(_Keys(self) if self.is_key and len(self.cells) > _MANY_KEYS else self.values)

    @cached_property
    def types(self) -> set[type]:
        return set(map(type, self.cells if self.is_key else self.values)) - {NoneType}

    @cached_property
    def _positions(self) -> dict[Any, Sequence[int]]:
        groups: dict[Any, Any] = defaultdict(partial(array, "I"))
        deque(map(array.append, map(groups.__getitem__, self.cells), count()), maxlen=0)
        return groups

    def positions_of(self, value: Value | None) -> Sequence[int]:
        if self.is_key:
            return () if (at := self.values.get(value)) is None else (at,)
        return self._positions.get(value, ())

    @cached_property
    def unindexed(self) -> list[Value | None]:
        """The values that an index lookup could miss: None, and all but texts and plain numbers."""
        plain = (str, Decimal)
        return [None, *(() if self.types.issubset(plain) else (v for v in self.values if type(v) not in plain))]


class _Keys(Collection[Any]):
    """A key column's values, which can be iterated without building the column's index."""

    def __init__(self, column: StoredColumn) -> None:
        self._column = column

    def __contains__(self, value: object) -> bool:
        return value in self._column.values

    def __iter__(self) -> Iterator[Any]:
        return filter(partial(is_not, None), self._column.cells)

    def __len__(self) -> int:
        return len(self._column.cells)


class ReadColumn(StoredColumn):
    """A column whose texts have passed every check. They become values when a question first needs them.

    The parse cache holds the texts as one string, which is many times quicker to write and read than the values.
    """

    def __init__(self, texts: Sequence[str] | str, reading: Reading, filled: int) -> None:
        self._written: Sequence[str] | str = texts
        self._reading, self._filled, self.is_key = reading, filled, False
        kinds = set(map(type, reading.values())) if isinstance(reading, Mapping) else set()
        self.may_hold_texts = reading == "text" or any(issubclass(kind, str) for kind in kinds)
        self.may_hold_others = reading != "text"

    def __reduce__(self) -> tuple[Any, ...]:
        texts = self._written
        if not isinstance(texts, str) and (joined := "\0".join(texts)).count("\0") == len(texts) - 1:
            texts = joined
        return ReadColumn, (texts, self._reading, self._filled), {"is_key": self.is_key}

    @cached_property
    def cells(self) -> Sequence[Any]:  # type: ignore[override]
        texts, reading = self._written.split("\0") if isinstance(self._written, str) else self._written, self._reading
        if isinstance(reading, Mapping):
            return list(map(reading.get, texts))
        if reading == "text" and self._filled == len(texts) and (self.is_key or texts is self._written):
            return texts
        distinct = list(filter(None, dict.fromkeys(texts)))
        values = dict(zip(distinct, map(Decimal, distinct) if reading == "number" else distinct, strict=True))
        return list(map(values.get, texts))

    def count(self, wanted: Wanted) -> int:
        return self._filled if wanted == "filled" else super().count(wanted)


class ColumnTable(Table):
    """A table of columns. Flat facts start with the `key_columns`, and records have the `fields`."""

    def __init__(self, name: str, source: str, keys: list[StoredColumn], lines: Sequence[int]) -> None:
        self.name, self.source, self.lines = name, source, lines
        self.key_columns = keys
        keys[0].is_key = len(keys) == 1
        self.fields: dict[Any, StoredColumn] = {}

    def flat_keys(self) -> Iterator[Row]:
        return zip(*(column.cells for column in self.key_columns), strict=True)

    @cached_property
    def _by_whole_key(self) -> dict[Row, int]:
        return dict(zip(self.flat_keys(), count()))

    def position_of(self, row: Row) -> int | None:
        """The position of the key that a flat fact starts with."""
        if len(self.key_columns) == 1:
            return self.key_columns[0].values.get(row[0])
        return self._by_whole_key.get(row[: len(self.key_columns)])

    def _find(self, key: Value) -> int:
        return position_in(key, len(self)) if self.is_positional else self.key_columns[0].values[key]

    def __getitem__(self, key: Value) -> dict[Value, Any]:
        at = self._find(key)
        return {name: column.cells[at] for name, column in self.fields.items()}

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(key) if self.is_positional else key in self.key_columns[0].values

    def __iter__(self) -> Iterator[Value]:
        return map(Decimal, range(len(self))) if self.is_positional else iter(self.key_columns[0].cells)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, key: Value) -> tuple[str, int]:
        return self.source, self.lines[self._find(key)] if key in self else 0

    def column(self, field: str) -> Sequence[Value | None]:
        stored = self.fields.get(field_key(self.fields, field))
        return stored.cells if stored else [None] * len(self)

    @cached_property
    def key_column(self) -> Sequence[Value]:
        return list(self) if self.is_positional else self.key_columns[0].cells

    @cached_property
    def _key_lookalikes(self) -> LookalikeIndex:
        return LookalikeIndex(self) if self.is_positional else self.key_columns[0].lookalike_index

    def keys_where(self, field: str, value: Value) -> Iterable[Value]:
        if not self.is_worth_an_index or (stored := self.fields.get(field_key(self.fields, field))) is None:
            return self
        alike = (each for each in (value, *stored.lookalikes(value)) if type(each) in (str, Decimal) or each is value)
        groups = map(stored.positions_of, dict.fromkeys([*alike, *stored.unindexed]))
        key_at: Any = Decimal if self.is_positional else self.key_columns[0].cells.__getitem__
        return list(map(key_at, chain.from_iterable(groups)))


class ColumnFacts(LazyRelation):
    """One flat predicate as a view: the key of each row whose cell is `wanted`, then the cell if `shows_cell`."""

    def __init__(self, table: ColumnTable, column: StoredColumn, wanted: Wanted, *, shows_cell: bool = False) -> None:
        self._table, self._column, self._wanted, self._shows_cell = table, column, wanted, shows_cell
        self._places = [*table.key_columns, column] if shows_cell else table.key_columns
        self._size = len(table) if wanted == "all" else column.count(wanted)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the indexes out of the parse cache."""
        return {name: vars(self)[name] for name in ("_table", "_column", "_wanted", "_shows_cell", "_places", "_size")}

    @property
    def _is_whole(self) -> bool:
        return self._size == len(self._table.lines)

    def _has(self, at: int) -> bool:
        if self._is_whole:
            return True
        cell = self._column.cells[at]
        return cell is not None if self._wanted == "filled" else cell is self._wanted or cell == self._wanted

    def _position(self, row: Any) -> int | None:
        at = self._table.position_of(row) if len(row) == len(self._places) else None
        if at is None or not self._has(at) or (self._shows_cell and self._column.cells[at] != row[-1]):
            return None
        return at

    def __getitem__(self, row: Any) -> int:
        if (at := self._position(row)) is None:
            raise KeyError(row)
        return self._table.lines[at]

    def __contains__(self, row: object) -> bool:
        return self._position(row) is not None

    def __iter__(self) -> Iterator[Any]:
        rows = zip(*(column.cells for column in self._places), strict=True)
        return rows if self._is_whole else compress(rows, self._column.mask(self._wanted))

    def __len__(self) -> int:
        return self._size

    def index(self, places: tuple[int, ...]) -> RowIndex:
        is_by_key = places == (0,) and self._wanted == "filled" and self._places[0].is_key
        return self._by_key if is_by_key else super().index(places)

    @cached_property
    def _by_key(self) -> RowIndex:
        return _CellByKey(self._places[0], self._column.cells)

    def lookup(self, places: tuple[int, ...], key: Any) -> Collection[Any]:
        values, key_size = key if len(places) > 1 else (key,), len(self._table.key_columns)
        positions: Sequence[int]
        if len(places) >= key_size and places[key_size - 1] == key_size - 1:
            positions = () if (at := self._table.position_of(values)) is None else (at,)
        else:
            positions = min(map(StoredColumn.positions_of, [self._places[at] for at in places], values), key=len)
        if not self._is_whole:
            positions = list(filter(self._has, positions))
        rows = zip(*[map(column.cells.__getitem__, positions) for column in self._places], strict=True)
        return list(rows) if len(places) == 1 else [row for row in rows if tuple([row[at] for at in places]) == key]

    def _is_cell(self, place: int) -> bool:
        return place == len(self._table.key_columns)

    def column(self, place: int) -> Collection[Value]:
        if self._is_cell(place):
            return self._column.values if self._wanted else ()
        return self._places[place].values if self._is_whole else super().column(place)

    def lookalikes(self, place: int, value: Value) -> list[Value]:
        # All of a table's predicates share the index of its keys. A key that has no such fact just finds no row.
        return self._places[place].lookalikes(value) if self._wanted or not self._is_cell(place) else []

    def types(self, place: int) -> Collection[type]:
        types = self._places[place].types
        return types if self._is_cell(place) or self._is_whole or len(types) == 1 else super().types(place)

    def fan_out(self, place: int) -> float:
        column = self._places[place]
        return 1.0 if column.is_key else max(1.0, self._size / max(1, len(column.values)))

    def values_outside(self, place: int, others: Sequence[Place]) -> Collection[Value]:
        """Skip the scan if the others are one column's facts and empty cells, which together cover every key."""
        sizes: dict[StoredColumn, dict[Wanted, int]] = {}
        for other, at in () if self._is_cell(place) else others:
            if isinstance(other, ColumnFacts) and other._table is self._table and at == place:
                sizes.setdefault(other._column, {})[other._wanted] = other._size
        is_covered = any(sum(each.values()) == len(self._table) for each in sizes.values())
        return () if is_covered else super().values_outside(place, others)


class _CellByKey:
    """A fast path for the commonest lookup, which finds a cell by its row's key."""

    __slots__ = ("_cells", "_keys", "_positions")

    def __init__(self, keys: StoredColumn, cells: Sequence[Any]) -> None:
        self._keys, self._positions, self._cells = keys.cells, keys.values, cells

    def get(self, key: Any, default: Any, /) -> Any:
        if (at := self._positions.get(key)) is None or (cell := self._cells[at]) is None:
            return default
        return ((self._keys[at], cell),)
