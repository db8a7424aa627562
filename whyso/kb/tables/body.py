"""The rows below a header, gathered into columns a batch at a time, so that a million rows are never held as rows."""

import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from whyso.kb.tables.grid import Column

# How exporters stop a spreadsheet from dropping leading zeros.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


class Line(NamedTuple):
    """A row that is not blank, with its number in the file."""

    line: int
    cells: list[str]
    follows_gap: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Batch(NamedTuple):
    """Consecutive rows as the file has them, blank ones included. `follows_gap` says if a blank row precedes them."""

    rows: Iterable[Sequence[str]]
    # The same cells, if all the rows are equally long.
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    follows_gap: bool
    has_formulas: bool

    def cleaned(self, cells: Iterable[str]) -> list[str]:
        stripped = list(map(str.strip, cells))
        if not self.has_formulas:
            return stripped
        return [match[1] if (match := _TEXT_FORMULA.fullmatch(cell)) else cell for cell in stripped]

    def records(self) -> list[Line]:
        """Return the rows that are not blank, with their cells cleaned."""
        records, follows_gap = [], self.follows_gap
        for line, cells in zip(self.lines, map(self.cleaned, self.rows), strict=True):
            if is_filled := any(cells):
                records.append(Line(line, cells, follows_gap))
            follows_gap = not is_filled
        return records


def _pooled(pool: dict[str, str], cells: Sequence[str]) -> Sequence[str]:
    """Look all the cells up in the pool of interned strings at once. Return nothing if any is not there yet."""
    try:
        return itemgetter(*cells)(pool) if len(cells) > 1 and cells[-1] in pool else ()
    except KeyError:
        return ()


class Body:
    """Collects rows into columns. Equal cells of a column share one string, to save memory."""

    def __init__(self, header: Line) -> None:
        self._header = header.cells
        self.width = max(index for index, name in enumerate(header.cells) if name) + 1
        self._columns: list[list[str]] = [[] for _ in range(self.width)]
        self._pools: list[dict[str, str]] = [{} for _ in range(self.width)]
        self._lines = array("I")
        self._after_gaps: set[int] = set()
        # The rows with too few or too many cells, by position.
        self.misfits: dict[int, Line] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, at: int) -> Line:
        cells = [column[at] for column in self._columns]
        return self.misfits.get(at) or Line(self._lines[at], cells, at in self._after_gaps)

    def add_records(self, records: Iterable[Line]) -> None:
        # Exports that were joined together repeat their header.
        records, padding = [each for each in records if each.cells != self._header], [""] * self.width
        for at, record in enumerate(records, len(self)):
            if len(record.cells) < self.width or any(record.cells[self.width :]):
                self.misfits[at] = record
            if record.follows_gap:
                self._after_gaps.add(at)
        rows = ((record.cells + padding)[: self.width] for record in records)
        self._extend(list(zip(*rows, strict=True)), [record.line for record in records])

    def add_batch(self, batch: Batch) -> None:
        """Add the rows a column at a time, unless one may be blank, a header or of another width."""
        if len(batch.columns) >= self.width and not (batch.follows_gap or batch.has_formulas):
            known = list(map(_pooled, self._pools, batch.columns))
            columns = [found or batch.cleaned(cells) for found, cells in zip_longest(known, batch.columns)]
            may_repeat_header = all(name in column for name, column in zip(self._header, columns, strict=False))
            if any(map(all, columns)) and not (may_repeat_header or any(map(any, columns[self.width :]))):
                self._extend(columns, batch.lines, known)
                return
        self.add_records(batch.records())

    def _extend(self, columns: Sequence[Sequence[str]], lines: Iterable[int], known: Sequence[object] = ()) -> None:
        for at, (stored, pool, cells) in enumerate(zip(self._columns, self._pools, columns, strict=False)):
            stored.extend(cells if known and known[at] else map(pool.setdefault, cells, cells))
        self._lines.extend(lines)

    def cut(self, start: int) -> None:
        """Drop the rows from this position on."""
        if start < len(self):
            for cells in self._columns:
                del cells[start:]
            del self._lines[start:]
            self._pools = []
            self.misfits = {at: record for at, record in self.misfits.items() if at < start}

    def columns(self, source: str) -> list[Column]:
        """Every column under the header, named or not."""
        first, is_unbroken = self._lines[0] if self else 0, bool(self) and self._lines[-1] - self._lines[0] < len(self)
        lines = range(first, first + len(self)) if is_unbroken else self._lines
        columns = [Column(source, name, cells, lines) for name, cells in zip(self._header, self._columns, strict=False)]
        for column, pool in zip(columns, self._pools, strict=False):
            if pool.pop("", None) is None:
                column.filled = len(self)
            column.distinct = list(pool)
        self._pools = []
        return columns
