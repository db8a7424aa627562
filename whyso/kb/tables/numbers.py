"""Reads a column of numbers, whose cells must agree on the decimal mark and the unit."""

import re
from collections import Counter
from decimal import Decimal

from whyso.kb.column_store import Reading
from whyso.kb.tables.grid import Column
from whyso.logic.lookalikes import is_inexact
from whyso.logic.money import Money
from whyso.logic.numerals import CODE_OF_SIGN, DECIMAL_MARKS, NUMERAL, PLAIN_NUMERAL, DecimalMark, read_number
from whyso.logic.rounded import Rounded

# A spreadsheet shows six digits, less any final zeros. A round amount such as 1.5E+12 has fewer.
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]{3,5}E\+[0-9]{2}")


def marks_shown_by(column: Column) -> dict[DecimalMark, str]:
    """For each decimal mark, the first cell that is a number only under that mark."""
    shown: dict[DecimalMark, str] = {}
    for cell in column.examples:
        if "," in cell or ("." in cell and "." not in shown):
            marks = [mark for mark in DECIMAL_MARKS if read_number(cell, mark) is not None]
            if len(marks) == 1:
                shown.setdefault(marks[0], cell)
    return shown


def read_numbers(
    column: Column, chosen: DecimalMark | None, shown_in_table: set[DecimalMark], separator: str
) -> Reading:
    """Read a column of numbers under one decimal mark and unit. For plain decimals, just return "number"."""
    currency = _find_currency(column)
    mark = chosen or _find_mark(column, shown_in_table, separator)
    if mark == "." and all(map(PLAIN_NUMERAL.fullmatch, column.examples)):
        return "number"
    values: dict[str, Decimal] = {}
    for cell in column.distinct:
        if (value := read_number(cell, mark)) is None:
            raise column.misfit(cell, f"is not a number with the decimal mark '{mark}'")
        if not currency and is_inexact(value) and "e" in cell.lower():
            value = Rounded(value, f"{column.source} {column.name}")
        values[cell] = Money(value, currency) if currency else value
    return values


def repeated_rounded_ids(column: Column) -> set[str]:
    """The cells such as 4.40012E+17 that stand in several rows. Each may be another id, so none says anything."""
    if not (column.has_digits and any(map(_ROUNDED_ID.fullmatch, column.examples))):
        return set()
    return {cell for cell, rows in Counter(column.cells).items() if rows > 1 and _ROUNDED_ID.fullmatch(cell)}


def _find_mark(column: Column, shown_in_table: set[DecimalMark], separator: str) -> DecimalMark:
    """Infer the decimal mark from the column, or else from the table. Raises `WhysoError` if it is unclear."""
    shown = marks_shown_by(column)
    if len(shown) == 2:
        raise column.misfit(shown[","], f"has a decimal comma, but {column.cite(shown['.'])} has a point")
    if shown:
        return next(iter(shown))
    # Decimal commas go with semicolons. Elsewhere a "1,5" in another column may be a list.
    if shown_in_table == {"."} or (shown_in_table == {","} and separator == ";"):
        return next(iter(shown_in_table))
    point_is_usual = separator != ";" and not shown_in_table
    for cell in column.examples:
        is_dollars_or_pounds = separator != ";" and cell.lstrip("-(").startswith(("$", "£"))
        if ("," in cell and not is_dollars_or_pounds) or ("." in cell and not point_is_usual):
            raise column.error(
                cell,
                f"could be {read_number(cell, '.')} or {read_number(cell, ',')}. "
                "Name the decimal mark with `whyso import --decimal-mark point` or `--decimal-mark comma`.",
            )
    return "."


def _find_currency(column: Column) -> str | None:
    """Return the one currency that the column shows, if any. Two units in a column are an error."""
    units: dict[str, str] = {}
    for cell in column.examples:
        parts = None if PLAIN_NUMERAL.fullmatch(cell) else NUMERAL.fullmatch(cell)
        unit = (parts["prefix"] or parts["suffix"] or "") if parts else ""
        units.setdefault(CODE_OF_SIGN.get(unit, unit), cell)
    if "%" not in units:
        units.pop("", None)
    if len(units) > 1:
        first, second, *_ = units.values()
        raise column.misfit(second, f"is in another unit than {column.cite(first)}")
    return next((unit for unit in units if unit != "%"), None)
