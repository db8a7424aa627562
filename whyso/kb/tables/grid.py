"""A table as columns of text, before any cell has a type."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from whyso.errors import WhysoError


@dataclass
class Column:
    source: str
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    @cached_property
    def distinct(self) -> list[str]:
        """Each filled cell once, in order. Columns repeat themselves, so typing works on these."""
        return [cell for cell in dict.fromkeys(self.cells) if cell]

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
    source: str
    columns: list[Column]
    lines: Sequence[int]
    header_line: int = 0
    separator: str = ","
    warnings: list[str] = field(default_factory=list)

    @property
    def header_place(self) -> str:
        return f"{self.source}:{self.header_line}" if self.header_line else self.source


def make_columns(
    source: str, header: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[int]
) -> list[Column]:
    """Each row must be at least as long as the header. Columns with neither name nor cells are left out."""
    columns = []
    for index, name in enumerate(header):
        cells = [row[index] for row in rows]
        if name or any(cells):
            columns.append(Column(source, " ".join(name.split()), cells, lines))
    return columns


def excerpt(text: str) -> str:
    """Users' text for a message: short, quoted, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
