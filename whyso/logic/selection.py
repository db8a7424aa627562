"""The rows of a table that pass some tests, found a column at a time. A database can find them its own way."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from hashlib import sha256
from itertools import compress
from typing import Any, NamedTuple, Protocol

from whyso.logic.formulas import Value
from whyso.logic.times import Clock
from whyso.logic.values import ORDERINGS, total_of


class Filter(NamedTuple):
    """A test of one field. `passes` defines it, and returns True, False, or None if the cell is in doubt.

    A simple test is also described by `operator` and `value`, so that a database can run it itself. The operator is
    an ordering, `=`, `!=`, `is` (a yes/no field), `has` (any value will do), or None for any other test. An empty
    cell is always in doubt, and so is a lookalike of the value or a value of another kind.
    """

    field: str
    passes: Callable[[Value | None], bool | None]
    operator: str | None = None
    value: Value | None = None
    # It asks for one value, whatever other spellings that has, so an index could find the rows.
    is_lookup: bool = False


class Selection(Protocol):
    """The rows that certainly pass every filter, and those that no filter certainly rules out."""

    @property
    def count(self) -> int:
        """How many certainly pass."""

    def doubtful_keys(self) -> Iterable[Value]:
        """The keys of the other rows, which the caller judges one by one. It may stop after a few."""

    def rows(self, fields: Sequence[str]) -> Iterable[tuple[Value, ...]]:
        """Each row that certainly passes: its key, then these fields."""

    def total(self, operator: str, field: str, clock: Clock) -> Value:
        """The `sum`, `min` or `max` of a field over the rows that certainly pass, of which there is at least one."""

    def digest(self) -> str:
        """A hash that changes if other rows pass, and not if they only move."""


def digest_of(texts: Iterable[str]) -> str:
    return sha256("\n".join(sorted(texts)).encode(errors="replace")).hexdigest()


class ColumnSelection:
    """Selects among columns in memory. Each filter judges each distinct value once."""

    def __init__(
        self, keys: Sequence[Value], column: Callable[[str], Sequence[Any]], filters: Sequence[Filter]
    ) -> None:
        self._keys, self._column = keys, column
        self._positions: Sequence[int] = range(len(keys))
        doubtful: set[int] = set()
        for each in filters:
            cells = self._at_positions(column(each.field))
            verdicts = _verdicts(each, set(cells))
            if in_doubt := {cell for cell, verdict in verdicts.items() if verdict is None}:
                doubtful.update(compress(self._positions, map(in_doubt.__contains__, cells)))
            if len(kept := {cell for cell, verdict in verdicts.items() if verdict is not False}) < len(verdicts):
                self._positions = list(compress(self._positions, map(kept.__contains__, cells)))
        self._doubtful = list(filter(doubtful.__contains__, self._positions)) if doubtful else []
        if self._doubtful:
            self._positions = [at for at in self._positions if at not in doubtful]

    def _at_positions(self, cells: Sequence[Any]) -> Sequence[Any]:
        return cells if isinstance(self._positions, range) else list(map(cells.__getitem__, self._positions))

    @property
    def count(self) -> int:
        return len(self._positions)

    def doubtful_keys(self) -> Iterable[Value]:
        return map(self._keys.__getitem__, self._doubtful)

    def rows(self, fields: Sequence[str]) -> Iterable[tuple[Value, ...]]:
        return zip(*map(self._at_positions, (self._keys, *map(self._column, fields))), strict=True)

    def total(self, operator: str, field: str, clock: Clock) -> Value:
        return total_of(operator, self._at_positions(self._column(field)), clock)

    def digest(self) -> str:
        return digest_of(map(str, self._at_positions(self._keys)))


def _verdicts(test: Filter, cells: set[Any]) -> dict[Any, bool | None]:
    """Map each distinct cell to the filter's result, with fast paths for `has` and numeric orderings."""
    if test.operator == "has":
        return dict.fromkeys(cells, True) | ({None: None} if None in cells else {})
    if test.operator in ORDERINGS and type(limit := test.value) is Decimal:
        compare = ORDERINGS[test.operator]
        return {cell: compare(cell, limit) if isinstance(cell, Decimal) else test.passes(cell) for cell in cells}
    return {cell: test.passes(cell) for cell in cells}
