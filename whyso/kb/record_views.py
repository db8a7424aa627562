"""Views across tables: the parts of one table as one collection, and the rows of the tables that have no key."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, reduce
from itertools import accumulate, chain
from typing import Any, cast

from whyso.errors import Undetermined
from whyso.kb.relation_views import Combined
from whyso.logic.formulas import Signature, Value
from whyso.logic.lookalikes import outline
from whyso.logic.printer import show_path
from whyso.logic.records import Table, field_key, plain_cells, position_in


class JoinedTable(Table):
    """The parts of one table. Positions run on from part to part, and a later part may add fields to a record."""

    def __init__(self, name: str, parts: Sequence[Table]) -> None:
        self.name, self._parts = name, parts
        self.is_positional, self.key_field = parts[0].is_positional, parts[0].key_field
        self.flat_fields = {signature: field for part in parts[::-1] for signature, field in part.flat_fields.items()}
        self.headers = [header for part in parts for header in part.headers]
        self.wraps = [table for part in parts for table in part.wraps]
        self.lists_values, self.has_row_names = parts[0].lists_values, parts[0].has_row_names
        self._starts = [0, *accumulate(map(len, parts))] if self.is_positional else []
        self._keys = Combined(parts)

    def _holders(self, key: Value) -> list[tuple[Table, Value]]:
        """Return each part that has the key, with the key that the part uses for it."""
        if not self.is_positional:
            return [(part, key) for part in self._parts if key in part]
        position = position_in(key, len(self))
        at = bisect_right(self._starts, position) - 1
        return [(self._parts[at], Decimal(position - self._starts[at]))]

    def __getitem__(self, key: Value) -> Any:
        if not (found := [part[own] for part, own in self._holders(key)]):
            raise KeyError(key)
        try:
            return reduce(_combined, found)
        except ValueError:
            sources = " and ".join(part.place(own)[0] for part, own in self._holders(key))
            raise Undetermined(f"{show_path((self.name, key))} differs between {sources}. Keep one") from None

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(key) if self.is_positional else any(key in part for part in self._parts)

    def __iter__(self) -> Iterator[Value]:
        return map(Decimal, range(len(self))) if self.is_positional else iter(self._keys)

    def __len__(self) -> int:
        return self._starts[-1] if self.is_positional else len(self._keys)

    def __bool__(self) -> bool:
        return any(self._parts)

    @cached_property
    def _is_disjoint(self) -> bool:
        return len(self) == sum(map(len, self._parts))

    def gives_alone(self, predicate: Signature, holders: int) -> bool:
        """Whether the flat predicate, which `holders` documents have, is exactly one column of this table."""
        fields = {part.flat_fields.get(predicate) for part in self._parts}
        is_in_each = len(fields) == 1 and (None not in fields or predicate == Signature(self.name, 1))
        return is_in_each and holders == sum(map(bool, self._parts)) and self._is_disjoint

    @cached_property
    def has_alike_keys(self) -> bool:
        if self.is_positional:
            return False
        largest = max(self._parts, key=len)
        others = (key for part in self._parts if part is not largest for key in part)
        return largest.has_alike_keys or any(map(self.keys_like, others))

    def column(self, field: str) -> Sequence[Value | None]:
        if field not in self._columns_read and self._is_disjoint:
            self._columns_read[field] = list(chain.from_iterable(part.column(field) for part in self._parts))
        return super().column(field)

    def _is_selective(self, field: str) -> bool:
        largest = max(self._parts, key=len)
        return not largest.is_large or largest._is_selective(field)

    def starts_a_row(self, value: Value) -> bool:
        return any(part.starts_a_row(value) for part in self._parts)

    def keys_like(self, key: Value) -> list[Value]:
        if self.is_positional:
            return [each for each in [outline(key)] if each != key and each in self]
        return list(dict.fromkeys(each for part in self._parts for each in part.keys_like(key)))

    def keys_where(self, field: str, value: Value) -> Iterable[Value]:
        found = [part.keys_where(field, value) for part in self._parts]
        if not self.is_positional:
            return dict.fromkeys(chain(*found))
        return [cast(Decimal, key) + start for keys, start in zip(found, self._starts, strict=False) for key in keys]

    def place(self, key: Value) -> tuple[str, int]:
        part, own = self._holders(key)[-1] if key in self else (self._parts[0], key)
        return part.place(own)


def _combined(record: Any, other: Any) -> Any:
    """One record with the fields of both. Raises `ValueError` if they contradict each other."""
    if isinstance(record, dict) and isinstance(other, dict):
        cells = {field_key(record, name) if isinstance(name, str) else name: cell for name, cell in other.items()}
        return record | {name: _combined(record.get(name), cell) for name, cell in cells.items()}
    if record is None or other is None or record == other:
        return other if record is None else record
    raise ValueError


class KeylessRows:
    """The rows of tables that have no key, which flat facts call `"ledger[0]"`, `"ledger[1]"` and so on.

    An author may take a cell for the key and write `amount(Ann, n)`. The prover uses this class to answer `unknown`
    there, where it would otherwise find nothing.
    """

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = {name: table for name, table in tables.items() if table.has_row_names}
        # Each flat predicate of such tables, the list of rows included.
        self.predicates: dict[Signature, list[Table]] = {}
        for name, table in self._tables.items():
            # A table's second name has its own list of rows, but the same columns.
            for signature in (Signature(name, 1), *(table.flat_fields if name == table.name else ())):
                self.predicates.setdefault(signature, []).append(table)

    def table_of(self, name: Value) -> Table | None:
        """The table whose row this is, if it is one."""
        table = self._tables.get(name.rpartition("[")[0]) if self._tables and isinstance(name, str) else None
        return table if table is not None and table.key_of(name) in table else None

    def cells(self, name: Value) -> list[Value]:
        """The plain values in the row of this name."""
        table = self.table_of(name)
        return [] if table is None else plain_cells(table[table.key_of(name)])
