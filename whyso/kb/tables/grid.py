"""A table as columns of text, before any cell has a type."""

from array import array
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from string import digits

from whyso.errors import WhysoError
from whyso.logic.names import each_changed

_FEWEST_CELLS_TO_GROUP, _CELLS_AT_ONCE = 8, 1024
_DIGITS_AS_ONES = bytes.maketrans(b"23456789", b"11111111")


@dataclass
class Column:
    """A column's name and cells as text, with the line of each cell for messages."""

    source: str
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    @cached_property
    def distinct(self) -> list[str]:
        """Each filled cell once, in order. Columns repeat themselves, so typing works on these."""
        return list(filter(None, dict.fromkeys(self.cells)))

    @cached_property
    def filled(self) -> int:
        """How many cells are not empty."""
        return len(self.cells) - self.cells.count("")

    @cached_property
    def has_digits(self) -> bool:
        return any(map("".join(self.distinct).__contains__, digits))

    @cached_property
    def examples(self) -> list[str]:
        """The first cell of each shape, where cells that differ only in digits from 1 to 9 have one shape.

        A million ids or amounts have a few hundred shapes. So a test that treats those digits alike, as whether a cell
        is a number or a date does, runs on these and finds the same first cell as it would among all.
        """
        if len(self.distinct) < _FEWEST_CELLS_TO_GROUP or not self.has_digits:
            return self.distinct
        first: dict[str, str] = {}
        for start in range(0, len(self.distinct), _CELLS_AT_ONCE):
            shapes = each_changed(cells := self.distinct[start : start + _CELLS_AT_ONCE], _shape)
            if not first.keys() >= set(shapes):
                deque(map(first.setdefault, shapes, cells), maxlen=0)
        return list(first.values())

    def without(self, positions: Collection[int]) -> "Column":
        kept = [at not in positions for at in range(len(self.cells))]
        return replace(self, cells=list(compress(self.cells, kept)), lines=array("I", compress(self.lines, kept)))

    def line_of(self, cell: str) -> int:
        return self.lines[self.cells.index(cell)]

    def cite(self, cell: str) -> str:
        return f"{excerpt(cell)} (line {self.line_of(cell)})"

    def describe(self, cell: str, problem: str) -> str:
        return f"{self.source}:{self.line_of(cell)}: {excerpt(cell)} in column {excerpt(self.name)} {problem}"

    def error(self, cell: str, problem: str) -> WhysoError:
        return WhysoError(self.describe(cell, problem))

    def misfit(self, cell: str, problem: str) -> WhysoError:
        """The error for a cell that is wrong unless the whole column is meant as text."""
        return self.error(
            cell,
            f"{problem}. Correct the cell, or keep the column as written with "
            f"`whyso import --text {excerpt(self.name)}`.",
        )


@dataclass
class Grid:
    """A table's columns, without titles, notes and total rows. `header_line` is 0 for rows from Python."""

    source: str
    columns: list[Column]
    lines: Sequence[int]
    header_line: int = 0
    separator: str = ","
    warnings: list[str] = field(default_factory=list)
    # The first cell of each title and note, with its line. Any of them may really be a row's key.
    remarks: list[tuple[str, int]] = field(default_factory=list)

    @property
    def header_place(self) -> str:
        return f"{self.source}:{self.header_line}" if self.header_line else self.source


def _shape(text: str) -> str:
    """Replace each digit from 2 to 9 by 1."""
    return text.encode(errors="surrogatepass").translate(_DIGITS_AS_ONES).decode(errors="surrogatepass")


def without_spacers(columns: list[Column]) -> list[Column]:
    """Leave out the columns that have neither name nor cells, and tidy the others' names."""
    for column in columns:
        column.name = " ".join(column.name.split())
    return [column for column in columns if column.name or column.distinct]


def excerpt(text: str) -> str:
    """Users' text for a message: short, quoted, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
