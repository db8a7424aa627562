"""Other readings of a cell, such as a date in a local format. They only ever raise doubts, so they may guess."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from whyso.logic.formulas import Value

# What spreadsheets and exports write for an empty cell.
EMPTY_MARKS = frozenset(
    {"-", "--", "–", "—", "?", "N/A", "n/a", "N/a", "n.a.", "N.A.", "null", "NULL", "\\N", "NaN", "nan"}
    | {"NaT", "<NA>", "#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}
)
# Texts that may stand in for any value.
PLACEHOLDERS = EMPTY_MARKS | {"", "TBD", "tbd", "TBC", "tbc", "unknown", "Unknown", "UNKNOWN"}

_DAY_OR_MONTH = r"(\d+|[a-z]{3,9})(?:st|nd|rd|th)?\W+"
_THREE_PARTS = re.compile(2 * _DAY_OR_MONTH + r"(\d+)(?:[ t,]+\d+:.*)?")
DATE_FORMATS = [
    order.format(month=month, year=year)
    for order in ("%d {month} {year}", "{month} %d {year}", "{year} {month} %d")
    for month in ("%m", "%b", "%B")
    for year in ("%Y", "%y")
]
_GROUPED_DIGITS = re.compile(r"[+(]*\d[-\d./() ]{6,40}\d", re.ASCII)
_DECIMAL_COMMA = re.compile(r"-?\d[\d. ]{0,40},\d{1,2}", re.ASCII)
# A spreadsheet counts days from here. The range is that of the years 1954 to 2119.
_DAY_ZERO, _FIRST_SERIAL, _LAST_SERIAL = date(1899, 12, 30), 20_000, 80_000


@lru_cache(maxsize=1 << 12)
def values_spelt_by(text: str) -> frozenset[Value]:
    """The dates and numbers that the text spells in some country's way, such as 25/12/2026 or 1.200,50."""
    values: set[Value] = set()
    if (parts := _THREE_PARTS.fullmatch(text := text.strip().lower())) and len(parts[1] + parts[3]) <= 13:
        has_a_word = not "".join(parts.groups()).isdigit()
        for form in (each for each in DATE_FORMATS if ("%m" in each) != has_a_word):
            with suppress(ValueError):
                values.add(datetime.strptime(" ".join(parts.groups()), form).date())
    if _GROUPED_DIGITS.fullmatch(text) and not values:
        values.add(Decimal("".join(filter(str.isdigit, text))))
    if _DECIMAL_COMMA.fullmatch(text):
        values.add(Decimal(text.replace(".", "").replace(" ", "").replace(",", ".")))
    return frozenset(values)


def date_as_number(value: Value) -> list[Value]:
    """The numbers that stand for a date, as 20261225 and a spreadsheet's 46381 do, or the date of such a number."""
    if type(value) is date:
        serial = (value - _DAY_ZERO).days
        compact = value.year * 10_000 + value.month * 100 + value.day
        return [Decimal(compact), *([Decimal(serial)] if _FIRST_SERIAL <= serial <= _LAST_SERIAL else [])]
    if type(value) is Decimal and _FIRST_SERIAL <= value < 10**8 and value == (whole := int(value)):
        if whole <= _LAST_SERIAL:
            return [_DAY_ZERO + timedelta(days=whole)]
        with suppress(ValueError):
            return [date(whole // 10_000, whole // 100 % 100, whole % 100)]
    return []
