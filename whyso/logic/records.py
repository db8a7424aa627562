"""Collections of records, and reading a field, entry or item from one.

Records hold plain Python data: a `dict` for a map, a `list`, a `Value`, or None for a missing value.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice
from types import MappingProxyType
from typing import Any

from whyso.errors import BadValue, Undetermined
from whyso.logic.formulas import Record, Signature, Value
from whyso.logic.lookalikes import LookalikeIndex, is_nearly, look_alike
from whyso.logic.names import canonical
from whyso.logic.printer import show_path, show_value
from whyso.logic.selection import ColumnSelection, Filter, Selection
from whyso.logic.values import described
from whyso.logic.witnesses import is_witness

# Fewer rows than these are read faster than they are indexed, or tested a column at a time.
_ROWS_WORTH_AN_INDEX, _ROWS_WORTH_A_SCAN = 16, 1000


class Table(Mapping[Value, Any]):
    """A source of records: a file, a sheet, a database table or a host's rows. It maps each key to a record.

    A source supplies the three methods of `Mapping` and `place`. It overrides the others where it can be faster.
    """

    name: str
    # Keyed by position, from 0, because it has no key column.
    is_positional: bool = False
    # The field that holds a record's key, and the field behind each of the table's flat predicates.
    key_field: str | None = None
    flat_fields: Mapping[Signature, str] = MappingProxyType({})
    # Flat facts call its rows by `row_name`.
    has_row_names: bool = False
    # A list of plain values, whose flat predicate holds of the values themselves.
    lists_values: bool = False
    # Each header's key cell, title or note that may be a row, with its file and line.
    headers: Sequence[tuple[Value, str]] = ()
    # The tables inside a JSON object such as {"data": [...], "count": 3}, which may be taken for one of them.
    wraps: Sequence[str] = ()

    @abstractmethod
    def place(self, key: Value) -> tuple[str, int]:
        """The file and line of a record, for a proof to cite. The line is 0 if the source has none."""

    def keys_like(self, key: Value) -> list[Value]:
        """The other keys that look like this one."""
        return self._key_lookalikes.of(key)

    def flat_key(self, key: Value) -> Value:
        """What flat facts call the record under this key."""
        return row_name(self.name, int(key)) if self.has_row_names and isinstance(key, Decimal) else key

    def key_of(self, name: Value) -> Value:
        """The key of the record that flat facts call by this name. Any other name is returned as it is."""
        position = name.rpartition("[")[2][:-1] if self.has_row_names and isinstance(name, str) else ""
        return Decimal(position) if position.isdecimal() and name == f"{self.name}[{Decimal(position)}]" else name

    def require_absent(self, key: Value) -> None:
        """Raise `Undetermined` if the table may have a record for this key after all, or has no keys to go by."""
        self.require_complete(lambda header: header == key or look_alike(key, header))
        if self.is_positional and len(self):
            # A position past the end is surely absent, unless it is what some row would be keyed by.
            first_cells = (next(iter(row.values()), None) for row in self.values() if isinstance(row, dict))
            if not isinstance(key, Decimal) or key in first_cells:
                raise Undetermined(keyless(self, key))

    def require_complete(self, is_used: Callable[[Value], bool]) -> None:
        """Raise `Undetermined` if the records may not be all that the author means."""
        for name, place in self.headers:
            if is_used(name):
                raise Undetermined(header_may_be_a_row(name, place))
        if self.wraps:
            raise Undetermined(f"{self.name} is one record, around the table {self.wraps[0]}. Name that table instead")

    def keys_where(self, field: str, value: Value) -> Iterable[Value]:
        """Look records up by a field. The result includes every record whose field matches, looks alike or is empty."""
        if not self.is_worth_an_index:
            return self
        if field not in self._indexes:
            groups: dict[Any, list[Value]] = {}
            for key, row in self.items():
                found = row.get(field_key(row, field)) if isinstance(row, dict) else None
                # Only texts and plain numbers compare by equality alone. Any other record is always looked at.
                groups.setdefault(found if type(found) in (str, Decimal) else None, []).append(key)
            self._indexes[field] = groups, LookalikeIndex(groups.keys() - {None})
        groups, lookalikes = self._indexes[field]
        return [key for each in (value, *lookalikes.of(value), None) for key in groups.get(each, ())]

    def column(self, field: str) -> Sequence[Value | None]:
        """One field of every record, in the order of the keys. None stands for anything but a plain value."""
        if field not in self._columns_read:
            cells = (row.get(field_key(row, field)) if type(row) is dict else None for row in self.values())
            self._columns_read[field] = [None if type(each) in (dict, list) else each for each in cells]
        return self._columns_read[field]

    def select(self, filters: Sequence[Filter]) -> Selection | None:
        """The records that pass the filters. None if going through them one by one, or by an index, is as fast."""
        looked_up = (each.field for each in filters if each.is_lookup or each.operator == "=")
        if not self.is_large or any(map(self._is_selective, looked_up)):
            return None
        return ColumnSelection(self.key_column, self.column, filters)

    def has_rows(self, count: int) -> bool:
        """Whether it has at least this many rows. A database counts no further."""
        return len(self) >= count

    def first_records(self, count: int) -> Mapping[Value, Any]:
        """Up to this many records, by key. A database fetches no others."""
        return dict(islice(self.items(), count))

    def starts_a_row(self, value: Value) -> bool:
        """Whether the value, or a lookalike, stands where a key would: in the first cell of a row."""
        cells, lookalikes = self._first_cells
        return value in cells or bool(lookalikes.of(value))

    @cached_property
    def _first_cells(self) -> tuple[set[Value], LookalikeIndex]:
        cells = {cell for record in self.values() for cell in plain_cells(record)[:1]}
        return cells, LookalikeIndex(cells)

    @property
    def is_worth_an_index(self) -> bool:
        return len(self) >= _ROWS_WORTH_AN_INDEX

    @property
    def is_one_column(self) -> bool:
        """Whether its records hold nothing but their key, so that it is a plain list of names."""
        if self.key_field is None or self.flat_fields or self.is_positional:
            return False
        return all(type(record) is dict and len(record) == 1 for record in self.first_records(1).values())

    @property
    def is_large(self) -> bool:
        """Whether to read it a column at a time. A database always says yes."""
        return len(self) >= _ROWS_WORTH_A_SCAN

    def _is_selective(self, field: str) -> bool:
        """Whether a sample of the column has so many distinct values that an index beats a scan."""
        column = self.column(field)
        return len(set(column[:: len(column) // _ROWS_WORTH_A_SCAN])) > _ROWS_WORTH_A_SCAN // 4

    @cached_property
    def key_column(self) -> Sequence[Value]:
        return list(self)

    @cached_property
    def has_alike_keys(self) -> bool:
        """Whether two keys may be one thing, so that a flat fact about one is possibly about the other."""
        return not self.is_positional and not self._key_lookalikes.is_clean

    @cached_property
    def _columns_read(self) -> dict[str, list[Value | None]]:
        return {}

    @cached_property
    def _key_lookalikes(self) -> LookalikeIndex:
        return LookalikeIndex(self)

    @cached_property
    def _indexes(self) -> dict[str, tuple[dict[Any, list[Value]], LookalikeIndex]]:
        return {}


class MemoryTable(Table):
    """A table whose records are all at hand. With a `base`, these are changes laid over that table."""

    def __init__(
        self,
        name: str,
        rows: dict[Value, Any],
        source: str = "",
        lines: Mapping[Value, int] | None = None,
        *,
        is_positional: bool = False,
        base: Table | None = None,
    ) -> None:
        self.name, self.rows, self.source, self.lines, self.base = name, rows, source, lines or {}, base
        self.is_positional = is_positional
        if base is not None:
            self.headers, self.wraps, self.has_row_names = base.headers, base.wraps, base.has_row_names

    def __getitem__(self, key: Value) -> Any:
        return self.rows[key] if self.base is None or key in self.rows else self.base[key]

    def get(self, key: Value, default: Any = None) -> Any:
        return self.rows.get(key, default) if self.base is None or key in self.rows else self.base.get(key, default)

    def __iter__(self) -> Iterator[Value]:
        if self.base is not None:
            yield from (key for key in self.base if key not in self.rows)
        yield from self.rows

    def __len__(self) -> int:
        return len(self.rows) if self.base is None else len(self.base) + sum(k not in self.base for k in self.rows)

    def place(self, key: Value) -> tuple[str, int]:
        if self.base is not None and key not in self.rows:
            return self.base.place(key)
        return self.source, self.lines.get(key, 0)

    def keys_like(self, key: Value) -> list[Value]:
        if self.base is None:
            return super().keys_like(key)
        return [*self.base.keys_like(key), *(each for each in self.rows if each != key and look_alike(key, each))]

    def first_records(self, count: int) -> Mapping[Value, Any]:
        keys = self.rows if self.base is None else {**self.base.first_records(count), **self.rows}
        return {key: self[key] for key in islice(keys, count)}

    def select(self, filters: Sequence[Filter]) -> Selection | None:
        return super().select(filters) if self.base is None else None

    def keys_where(self, field: str, value: Value) -> Iterable[Value]:
        if self.base is None:
            return super().keys_where(field, value)
        return [*(key for key in self.base.keys_where(field, value) if key not in self.rows), *self.rows]


def position_in(key: Value, size: int) -> int:
    """The key as a position in a table of this size. Raises `KeyError` if it is none."""
    if isinstance(key, Decimal) and 0 <= key < size and key == int(key):
        return int(key)
    raise KeyError(key)


def plain_cells(record: Any) -> list[Value]:
    cells = record.values() if isinstance(record, dict) else record if isinstance(record, list) else [record]
    return [cell for cell in cells if not isinstance(cell, dict | list | None)]


def has_value(data: Any, value: Value) -> bool:
    """Whether the value stands in the data, at any depth. A map's keys do not count."""
    items = data.values() if type(data) is dict else data if type(data) is list else ()
    return data == value or any(has_value(item, value) for item in items)


def row_name(table: str, position: int) -> str:
    """What flat facts call a row that has no key. A bare number would also stand for a row of any other table."""
    return f"{table}[{position}]"


def keyless(table: Table, key: Value) -> str:
    """Word the doubt for a lookup by key in a table that has no key."""
    name = show_path((table.name,))
    return f"{name} has no key, so no row goes by {show_value(key)}. Write `r in {name}`, and compare a field of r"


def header_may_be_a_row(name: Value, place: str) -> str:
    return (
        f"{show_value(name)} was read as a header, title or note, but may be a row ({place}). "
        "If it is one, put it among the rows below a header, with all its cells. If not, reword it"
    )


def field_key(data: Mapping[Any, Any], name: str) -> Any:
    """The key that `.name` means: itself, or else the only one that differs in letter case or `_` for space."""
    if name in data:
        return name
    wanted = canonical(name.rstrip("?: "), 1)
    matches = [key for key in data if isinstance(key, str) and canonical(key.rstrip("?: "), 1) == wanted]
    return matches[0] if len(matches) == 1 else name


def _wrapped(record: Record, key: Value, found: Any) -> Any:
    if type(found) is dict or type(found) is list:
        return Record(found, (*record.path, key), type(record.data) is not dict)
    return found


def collection(value: Value, wanted: str) -> Record:
    """Return the value as a record. Raises if it is none; `wanted` names what the caller tried to read."""
    if type(value) is not Record:
        if is_witness(value):
            raise Undetermined("a record is only said to exist, and has no name")
        raise BadValue(f"{described(value)} is not a record, list or table, so it has no {wanted}")
    return value


def entry(record: Record, key: Value) -> Value | None:
    """The value under a key or at a position. None if it is absent or empty."""
    data = record.data
    if type(data) is not dict and (type(data) is list or data.is_positional):
        if not isinstance(key, Decimal) or key != int(key) or not -len(data) <= key < len(data):
            return None
        key = Decimal(int(key) % len(data))
        return _wrapped(record, key, data[int(key) if type(data) is list else key])  # type: ignore[no-any-return]
    return _wrapped(record, key, data.get(key))  # type: ignore[no-any-return]


def field(record: Record, name: str) -> Value | None:
    """The value of `record.name`. None if it is absent or empty."""
    if type(data := record.data) is dict and (found := data.get(name)) is not None:
        return Record(found, (*record.path, name)) if type(found) is dict or type(found) is list else found
    return None if type(record.data) is list else entry(record, field_key(record.data, name))


def keys_like(record: Record, key: Value) -> list[Value]:
    """List the record's keys that look like this one. Raises `Undetermined` if a table may be incomplete."""
    if isinstance(record.data, Table):
        if key not in record.data:
            record.data.require_absent(key)
        return record.data.keys_like(key)
    return [each for each in keys_of(record) if each != key and look_alike(key, each)]


def other_keys_like(record: Record, key: Value) -> list[Value]:
    """As `keys_like`, without the key that `.key` already means, whose value is empty."""
    own = field_key(record.data, key) if type(key) is str and type(record.data) is dict else key
    return [each for each in keys_like(record, key) if each != own]


def require_no_namesake(record: Record, name: str) -> None:
    """Raise `Undetermined` if the record lacks this field, but has one with nearly its name, as `hold (reason)`."""
    for key in record.data:
        if type(key) is str and _are_namesakes(name, key):
            path = show_path((*record.path, name))
            raise Undetermined(f"{path} is missing, but the field {show_value(key)} may be meant. Use one name for it")


@lru_cache(maxsize=4096)
def _are_namesakes(name: str, key: str) -> bool:
    return is_nearly(canonical(name, 1), canonical(key, 1))


def keys_of(record: Record) -> list[Value]:
    return list(map(Decimal, range(len(record.data)))) if type(record.data) is list else list(record.data)


def entries(record: Record, keys: Iterable[Value] | None = None) -> Iterator[tuple[Value, Value | None]]:
    """Each key with its value: of a table's records, a list's items or a map's values."""
    data = record.data
    if keys is not None:
        pairs: Iterable[tuple[Value, Any]] = ((key, data[key]) for key in keys)
    else:
        pairs = zip(keys_of(record), data, strict=True) if type(data) is list else data.items()
    return ((key, _wrapped(record, key, found)) for key, found in pairs)


def missing(record: Record, key: Value) -> Undetermined:
    """Build the error for a missing `record[key]`, with its likely cause and remedy."""
    path = show_path((*record.path, key))
    if type(record.data) is list and type(key) is str:
        items = show_path(record.path)
        return Undetermined(f"{items} is a list, with no field {show_value(key)}. Write size({items}), or i in {items}")
    if others := other_keys_like(record, key):
        return Undetermined(f"{path} is missing, but {show_value(others[0])} may be that key written another way")
    return Undetermined(f"{path} is missing. Supply it, or test for it with has(...)")
