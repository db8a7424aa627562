"""Reads each sheet of an Excel workbook as rows of text, so that it is checked exactly as a CSV file is."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from whyso import limits
from whyso.errors import LimitError, WhysoError
from whyso.kb.document import Document
from whyso.kb.tables.body import Line
from whyso.kb.tables.delimited import clean, grid_from_lines, is_note
from whyso.kb.tables.facts import identity, tidy
from whyso.kb.tables.grid import Column
from whyso.kb.tables.keys import to_document
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.numbers import marks_shown_by
from whyso.logic.numerals import CURRENCY, is_number, read_number

_MISSING = "#N/A"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z0-9:]+)""")
# A program that cannot calculate stores 0 for each formula, and asks Excel to calculate on opening.
_UNCALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
# Parts of a number format that print nothing: colours, locales and padding.
_UNPRINTED = re.compile(r"\[(?!\$[^-\]])[^\]]*\]|-[0-9A-Za-z-]+(?=\])|[_*].")
_LITERAL = re.compile(r'"[^"]*"|\\.')
_EXCEL_DIGITS = 15


class _Number(str):
    """The text of a cell that the workbook stores as a number, so that its decimal mark is known to be a point."""

    __slots__ = ()


class _Sheet(NamedTuple):
    name: str
    is_visible: bool
    # The filled cells by column, in the filled rows by number.
    rows: dict[int, dict[int, str]]

    @property
    def holds_only_notes(self) -> bool:
        """Whether each row is one cell and, below any heading, a remark."""
        first, *others = self.rows.values()
        return len(first) == 1 and all(len(row) == 1 and is_note(*row.values()) for row in others or [first])


def parse_workbook(raw: bytes, path: Path, layout: Layout) -> Document:
    """Return a document whose `inner` tables are the sheets.

    The only visible sheet is named for the file. Beside sheets of notes it has both names, so that adding a note
    breaks no rule.
    """
    document = Document(str(path))
    sheets = [sheet for sheet in _read_sheets(raw, path) if sheet.rows]
    visible = [sheet for sheet in sheets if sheet.is_visible]
    if not sheets:
        raise WhysoError(f"{path}: every sheet is empty. A table starts with a row that names its columns.")
    with_data = [sheet for sheet in visible if not sheet.holds_only_notes]
    is_name_free = all(identity(sheet.name) != identity(path.stem) for sheet in sheets)
    for sheet in sheets:
        is_only = len(sheets) == 1 or visible == [sheet]
        source = str(path) if is_only else f"{path}[{sheet.name}]"
        grid = grid_from_lines(_lines(sheet, source, layout), source, layout)
        table = to_document(grid, (layout.type_name or path.stem) if is_only else sheet.name, layout)
        if is_only:
            table.inner, table.warnings = document.inner, document.warnings + table.warnings
            document = table
        else:
            if table.shape and is_name_free and with_data == [sheet]:
                table.shape = replace(table.shape, file_name=tidy(path.stem))
            document.add_inner(table)
    return document


def _read_sheets(raw: bytes, path: Path) -> list[_Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive, warnings.catch_warnings():
            # openpyxl warns of each feature that it would lose if it saved the workbook.
            warnings.simplefilter("ignore", UserWarning)
            if sum(each.file_size for each in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise LimitError(
                    f"{path} unpacks to more than {limits.WORKBOOK_BYTES:,} bytes. Save each sheet as CSV."
                )
            return list(_sheets(raw, archive, path))
    except WhysoError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise WhysoError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx, without a password."
        ) from error


def _sheets(raw: bytes, archive: zipfile.ZipFile, path: Path) -> Iterator[_Sheet]:
    # Imported here: it takes 100 ms, which a KB with no workbook should not spend.
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    stored, written = (load_workbook(io.BytesIO(raw), read_only=True, data_only=each) for each in (True, False))
    books = (name for name in archive.namelist() if name.endswith("workbook.xml"))
    is_uncalculated = any(_UNCALCULATED.search(archive.read(name)) for name in books)
    for sheet in stored.worksheets:
        # openpyxl's streaming reader does not report merged cells.
        markup = archive.read(sheet._worksheet_path)  # type: ignore[attr-defined]
        has_formulas = _FORMULA.search(markup)
        formulas = (
            {at for at, cell in _cells(written[sheet.title], path) if cell.data_type == "f"} if has_formulas else ()
        )
        rows: dict[int, dict[int, str]] = {}
        for at, cell in _cells(sheet, path):
            is_unstored = (cell.value is None and cell.data_type != "str") or (is_uncalculated and not cell.value)
            if text := _MISSING if at in formulas and is_unstored else _text(cell):
                rows.setdefault(at[0], {})[at[1]] = text
        for merged in _MERGED.findall(markup):
            _fill_down(rows, *range_boundaries(merged.decode()))
        yield _Sheet(sheet.title, sheet.sheet_state == "visible", rows)


def _cells(sheet: Any, path: Path) -> Iterator[tuple[tuple[int, int], Any]]:
    # Some programs state a size that is too small, which would cut rows off.
    sheet.reset_dimensions()
    room = limits.DATA_VALUES
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if (room := room - len(row) - 1) < 0:
            raise _too_many_cells(f"{path}[{sheet.title}]")
        yield from (((number, column), cell) for column, cell in enumerate(row, start=1))


def _too_many_cells(source: str) -> LimitError:
    return LimitError(f"{source} spans more than {limits.DATA_VALUES:,} cells. Delete what lies beyond its table.")


def _fill_down(rows: dict[int, dict[int, str]], column: Any, top: Any, right: Any, bottom: Any) -> None:
    """Give a merged label to each row that it spans. An amount is not repeated, or a total would count it twice."""
    if (
        column == right
        and (label := rows.get(top, {}).get(column))
        and (column == min(rows[top]) or not is_number(label))
    ):
        below = range(top + 1, bottom + 1)
        for number in below if len(below) < len(rows) else filter(below.__contains__, rows):
            if number in rows:
                rows[number][column] = label


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return _MISSING
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _Number(_number(value, cell.number_format or ""))
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else clean(str(value)).strip()


def _number(value: float, number_format: str) -> str:
    """The number in full, however it is rounded for display, with the unit or leading zeros that its format shows."""
    number = Decimal(f"{value:.{_EXCEL_DIGITS}g}")
    if number.adjusted() >= _EXCEL_DIGITS:
        # Excel rounds a longer id to 15 digits, and the exponent says so.
        return str(value) if isinstance(value, int) and value != number else f"{number:E}"
    shown = _UNPRINTED.sub("", number_format.split(";")[0])
    if "%" in _LITERAL.sub("", shown):
        return f"{number.scaleb(2):f}%"
    if currency := re.search(CURRENCY, re.sub(r'\[\$|[\]"\\]', "", shown)):
        return f"{number:f} {currency[0]}"
    if re.fullmatch(r"0[-0 \\]*0", shown) and number >= 0 and number == int(number):
        digits = f"{int(number):0{shown.count('0')}}"
        if len(digits) == shown.count("0"):
            remaining = iter(digits)
            return "".join(next(remaining) if mark == "0" else mark for mark in shown.replace("\\", ""))
    return f"{number:f}"


def _lines(sheet: _Sheet, source: str, layout: Layout) -> list[Line]:
    rows = {number: row for number, row in sheet.rows.items() if number >= (layout.header_row or 1)}
    columns = sorted({column for row in rows.values() for column in row})
    if len(rows) * len(columns) > limits.DATA_VALUES:
        raise _too_many_cells(source)
    cells = [_under_one_mark([row.get(at, "") for row in rows.values()], list(rows), source, layout) for at in columns]
    return [
        Line(number, list(row), number - 1 not in rows and number != next(iter(rows)))
        for number, row in zip(rows, zip(*cells, strict=True), strict=True)
    ]


def _under_one_mark(cells: list[str], lines: list[int], source: str, layout: Layout) -> list[str]:
    """Write a column's numbers with the decimal mark of the numbers that were typed into it as text."""
    typed = Column(source, next(filter(None, cells)), ["" if type(cell) is _Number else cell for cell in cells], lines)
    marks = {layout.decimal_mark} if layout.decimal_mark else set(marks_shown_by(typed))
    for cell in () if marks else typed.distinct:
        if "," in cell and read_number(cell, ".") is not None and not cell.lstrip("-(").startswith(("$", "£")):
            raise typed.error(cell, "is text that could have a decimal comma. Store it as a number.")
    return [cell.replace(".", ",") if type(cell) is _Number and marks == {","} else str(cell) for cell in cells]
