"""Finds a spreadsheet's total and subtotal rows, which would otherwise be counted as more things.

A row is suspect if its figure is the sum of the rows beside it. Real rows add up by chance too (10, 20, 30), so a
second sign is needed. A label that says "total" is enough to leave the row out, with a warning. Signs in the table's
structure work in any language, but are less sure, so they give an error.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from decimal import Decimal
from itertools import compress, count
from operator import not_
from typing import TypeAlias

from whyso.errors import WhysoError
from whyso.kb.tables.grid import Column, excerpt
from whyso.logic.numerals import DECIMAL_MARKS, is_number, read_number

_Row: TypeAlias = list[str]

_WORD = r"(?:(?:grand |sub[- ]?)?totals?|sum|summe|gesamt|gesamtsumme|totaal|totale)"
# One of these is in each of those words, and is far quicker to seek.
_IN_EVERY_WORD = ("tota", "sum", "gesamt")
_MENTIONS_TOTAL = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)
_SAYS_ONLY_TOTAL = re.compile(rf"{_WORD} ?:?", re.IGNORECASE)
_DIGITS, _LETTERS = re.compile("[0-9]+"), re.compile(r"[^\W\d]+")
# A spreadsheet adds unrounded values and shows rounded ones.
_ROUNDING = Decimal("0.01")
_SAMPLE_ROWS = 200
# With no other sign, fewer rows than this add up by chance too often.
_FEWEST_TERMS = 3


def without_totals(columns: list[Column], warnings: list[str], *, trust_labels: bool = False) -> list[Column]:
    """Return the columns with only the rows that are data. With `trust_labels`, only labelled rows are suspect."""
    first, source, lines = columns[0], columns[0].source, columns[0].lines
    if not lines or len(columns) == 1:
        return columns
    rows = _Rows(columns)
    usual = None if trust_labels else _UsualRow([rows[at] for at in range(min(len(rows), _SAMPLE_ROWS))])
    unlabelled = _where(first, not_)
    labelled = {at for at in unlabelled if _is_labelled(rows[at])}
    if any(map("".join(first.examples).casefold().__contains__, _IN_EVERY_WORD)):
        labelled.update(_where(first, _MENTIONS_TOTAL.search))
    unusual = {*unlabelled, *usual.exceptions(columns)} if usual else set()
    suspects = labelled | unusual
    totals: set[int] = set()
    for at in sorted(suspects):
        row, label = rows[at], _label(rows[at])
        if not (figures := _figures(row)):
            continue
        has_text = any(cell not in ("", "-", label) and not is_number(cell) for cell in row)
        runs = [_run(range(at - 1, -1, -1), suspects), _run(range(at + 1, len(rows)), suspects)]
        is_bare = _SAYS_ONLY_TOTAL.fullmatch(label)
        # Only a few rows can be a grand total, which keeps the work linear in the table's size.
        if at in (0, len(rows) - 1) or at - 1 in totals or (is_bare and not totals):
            runs += [[each for each in side if each not in totals] for side in (range(at), range(at + 1, len(rows)))]
        terms = max(_count_terms(figures, columns, run) for run in runs)
        if at in labelled and not has_text:
            if terms > 1 or (terms and (is_bare or totals)):
                warnings.append(f"{source}:{lines[at]}: left out as a total row: {excerpt(label)}.")
                totals.add(at)
            elif is_bare or terms or at in unusual:
                raise WhysoError(
                    f"{source}:{lines[at]}: {excerpt(label)} looks like a total row, but is not the sum of "
                    "several rows beside it. Delete the row, or give it another name if it is data."
                )
        elif terms > 1 and not trust_labels:
            raise _suspected_total(source, lines[at], label)
    rows = _Rows(columns := [column.without(totals) for column in columns] if totals else columns)
    if usual and not (usual.key_pattern or usual.text_columns):
        for order in (range(len(rows))[::-1], range(len(rows))):
            if _is_grouped_under_totals(rows, order):
                raise _suspected_total(source, columns[0].lines[order[0]], _label(rows[order[0]]))
    return columns


class _Rows:
    """Reads single rows from columns."""

    def __init__(self, columns: list[Column]) -> None:
        self._columns = [column.cells for column in columns]

    def __getitem__(self, at: int) -> _Row:
        return [cells[at] for cells in self._columns]

    def __len__(self) -> int:
        return len(self._columns[0])


def _where(column: Column, test: Callable[[str], object]) -> list[int]:
    """Return the positions of the cells that pass the test, which must treat the digits from 1 to 9 alike."""
    may_pass = any(map(test, column.examples)) or (test("") and column.filled < len(column.cells))
    return list(compress(count(), map(test, column.cells))) if may_pass else []


def _is_labelled(row: _Row) -> bool:
    return _MENTIONS_TOTAL.search(_label(row)) is not None


class _UsualRow:
    """What most rows have in common: a pattern of key, such as `a0` for C1 and B17, and columns that hold text."""

    def __init__(self, sample: list[_Row]) -> None:
        pattern, uses = Counter(_pattern(row[0]) for row in sample).most_common(1)[0]
        self.key_pattern = pattern if "0" in pattern and uses > 1 and 2 * uses >= len(sample) else None
        self.text_columns = [
            index
            for index in range(1, min(map(len, sample)))
            if 2 * sum(bool(row[index]) and not is_number(row[index]) for row in sample) >= len(sample)
        ]

    def exceptions(self, columns: list[Column]) -> Collection[int]:
        """The positions of the rows whose key has another pattern or, failing a pattern, that hold no text."""
        if self.key_pattern:
            return _where(columns[0], lambda key: key and _pattern(key) != self.key_pattern)
        texts = [columns[index] for index in self.text_columns]
        if not texts or any(column.filled == len(column.cells) for column in texts):
            return ()
        return set.intersection(*(set(_where(column, not_)) for column in texts))


def _pattern(key: str) -> str:
    return _LETTERS.sub("a", _DIGITS.sub("0", key))


def _suspected_total(source: str, line: int, label: str) -> WhysoError:
    return WhysoError(
        f"{source}:{line}: {excerpt(label)} looks like a total row, since it is the sum of the rows beside it. "
        "Delete the row. If it is data, keep it with `whyso import --text COLUMN`, naming the first column."
    )


def _label(row: _Row) -> str:
    return row[0] or next(filter(None, row))


def _figures(row: _Row) -> dict[int, str]:
    return {index: cell for index, cell in enumerate(row) if index and is_number(cell)}


def _run(positions: range, suspects: set[int]) -> list[int]:
    """The positions up to the next suspect row."""
    return list(positions[: next((n for n, at in enumerate(positions) if at in suspects), len(positions))])


def _count_terms(figures: dict[int, str], columns: list[Column], rows: list[int]) -> int:
    """Count the amounts in these rows that add up to one of the figures, or return 0 if no column adds up."""
    most = 0
    for index, figure in figures.items():
        cells = list(map(columns[index].cells.__getitem__, rows))
        for mark in DECIMAL_MARKS:
            if (total := read_number(figure, mark)) is None:
                continue
            values = {cell: read_number(cell, mark) for cell in set(cells)}
            amounts = list(filter(None, map(values.get, cells)))
            if rows and abs(total - sum(amounts)) <= _ROUNDING:
                most = max(most, len(amounts), 1)
    return most


def _is_grouped_under_totals(rows: _Rows, order: range) -> bool:
    """Whether the rows fall wholly into groups, each led by a row that is its sum in every column."""
    if len(rows) <= _FEWEST_TERMS or not (columns := _figures(rows[order[0]])):
        return False
    for mark in DECIMAL_MARKS:
        sizes, remaining = [], map(rows.__getitem__, order)
        for leader in remaining:
            rest, size = [read_number(leader[index], mark) or Decimal(0) for index in columns], 0
            while max(rest) > _ROUNDING and (row := next(remaining, None)):
                rest = [left - (read_number(row[at], mark) or 0) for left, at in zip(rest, columns, strict=True)]
                size += 1
            if not size or max(map(abs, rest)) > _ROUNDING:
                break
            sizes.append(size)
        else:
            if sum(size for size in sizes if size > 1) >= _FEWEST_TERMS:
                return True
    return False
