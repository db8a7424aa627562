"""Dates as people write them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from whyso.kb.tables.grid import Column
from whyso.kb.tables.layout import DateOrder
from whyso.logic.spellings import MONTH_NUMBERS, WEEKDAYS

_MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
_YEAR = "(?:[0-9]{4}|[0-9]{2})"
_DATE = re.compile(
    rf"(?:(?:{'|'.join(WEEKDAYS)})[a-z]*,? )?"
    r"(?P<date>[0-9]{4}(?P<mark>[-/.])[0-9]{1,2}(?P=mark)[0-9]{1,2}"
    r"|[0-9]{1,2}(?:[-/.]|\. )[0-9]{1,2}(?:[-/.]|\. )[0-9]{4}"
    r"|[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{2}[-.][0-9]{2}[-.][0-9]{2}"
    rf"|{_DAY}\.?[- /]{_MONTH}[.,]?[- /]{_YEAR}|{_MONTH}\.? {_DAY},? {_YEAR}|[0-9]{{4}}-{_MONTH}-{_DAY})"
    r"(?:(?:T|,? )(?P<time>[0-9]{1,2}:[0-9]{2}[0-9:.]*(?: ?[ap]m)?) ?(?P<zone>Z|UTC|[-+][0-9:]{2,5})?)?",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ISO_TIME = re.compile(_ISO.pattern + r"[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?(?:Z|[-+][0-9]{2}:[0-9]{2})?")
_MIDNIGHT = re.compile(r"(?:[0:.]+|12[0:.]+ ?am)", re.IGNORECASE)
_PARTS = re.compile(rf"[0-9]+|{_MONTH}\b")


def is_date(cell: str) -> bool:
    """Whether the cell has the shape of a date, even an impossible one such as 30 February."""
    return _DATE.fullmatch(cell) is not None


def _has_time_of_day(cell: str) -> bool:
    """Whether the cell has a time other than midnight, which is how spreadsheets write a plain date."""
    parts = _DATE.fullmatch(cell)
    return bool(parts and parts["time"] and not _MIDNIGHT.fullmatch(parts["time"]))


def orders_shown_by(column: Column) -> dict[DateOrder, str]:
    """For each order, the first cell that can only be read in it."""
    shown: dict[DateOrder, str] = {}
    for cell in () if all(map(_ISO.match, column.examples)) else column.distinct:
        first, second, year = _parts(cell)
        if first.isdigit() and second.isdigit() and len(year) == 4:
            # Nobody who writes the month first separates it with a point.
            if int(first) > 12 >= int(second) or cell.startswith(f"{first}."):
                shown.setdefault("dmy", cell)
            elif int(second) > 12 >= int(first):
                shown.setdefault("mdy", cell)
    return shown


def read_dates(column: Column, chosen: DateOrder | None, shown_in_table: set[DateOrder]) -> dict[str, date]:
    """Map each cell to its date. If any cell has a time of day, every cell that shows a time keeps it."""
    # A cell that is no day or time falls through, to be named in an error.
    with suppress(ValueError):
        if all(map(_ISO.fullmatch, column.examples)):
            return dict(zip(column.distinct, map(date.fromisoformat, column.distinct), strict=True))
        if all(map(_ISO_TIME.fullmatch, column.examples)) and any(map(_has_time_of_day, column.examples)):
            return dict(zip(column.distinct, map(datetime.fromisoformat, column.distinct), strict=True))
    shown = {} if chosen else orders_shown_by(column)
    if len(shown) == 2:
        raise column.misfit(shown["mdy"], f"has the month first, but {column.cite(shown['dmy'])} has the day")
    orders = set(shown) or shown_in_table
    order = chosen or (next(iter(orders)) if len(orders) == 1 else None)
    days = {cell: _read_date(column, cell, order, two_digit_years=bool(chosen)) for cell in column.distinct}
    if any(map(_has_time_of_day, days)):
        return {cell: _with_time(column, cell, day) for cell, day in days.items()}
    return days


def _with_time(column: Column, cell: str, day: date) -> date:
    parts = _DATE.fullmatch(cell)
    assert parts
    if not parts["time"]:
        return day
    clock = parts["time"].lower()
    hours, rest = clock.rstrip(" apm").split(":", 1)
    hour = int(hours)
    if clock.endswith("m") and hour <= 12:
        hour = hour % 12 + (12 if clock.endswith("pm") else 0)
    zone = (parts["zone"] or "").upper().replace("UTC", "Z")
    try:
        return datetime.combine(day, time.fromisoformat(f"{hour:02}:{rest}{zone}"))
    except ValueError:
        raise column.misfit(cell, "is not a time of day") from None


def _parts(cell: str) -> list[str]:
    """Return the date's three numbers or words, in the order written."""
    parts = _DATE.fullmatch(cell)
    assert parts
    return _PARTS.findall(parts["date"].lower())


def _read_date(column: Column, cell: str, order: DateOrder | None, *, two_digit_years: bool) -> date:
    first, second, third = _parts(cell)
    if (first.isdigit() and len(first) == 4) or (order == "ymd" and first.isdigit() and len(third) < 4):
        year, month, day = first, second, third
    elif len(third) < 4 and not two_digit_years:
        raise column.error(
            cell,
            "has a two-digit year. Write dates as 2027-01-31, or name their order with "
            "`whyso import --date-order dmy`, `mdy` or `ymd`, which reads years as 1969 to 2068.",
        )
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    elif second.isalpha() or order == "dmy" or int(first) == int(second) or int(first) > 12:
        day, month, year = first, second, third
    else:
        raise column.error(
            cell,
            "could have the day or the month first. Write dates as 2027-01-31, or name their order with "
            "`whyso import --date-order dmy` or `--date-order mdy`.",
        )
    try:
        full_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
        return date(full_year, MONTH_NUMBERS.get(month) or int(month), int(day))
    except ValueError:
        raise column.misfit(cell, "is not a day of the calendar") from None
