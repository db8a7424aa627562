"""Other readings of a cell, such as a date in a local format. They only ever raise doubts, so they may guess."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache

from whyso.logic.formulas import Value
from whyso.logic.numerals import DECIMAL_MARKS, NUMERAL, read_number

# What spreadsheets and exports write for an empty cell.
EMPTY_MARKS = frozenset(
    {"-", "--", "–", "—", "?", "N/A", "n/a", "N/a", "n.a.", "N.A.", "null", "NULL", "\\N", "NaN", "nan"}
    | {"NaT", "<NA>", "#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}
)
# Texts that may stand in for any value.
PLACEHOLDERS = EMPTY_MARKS | {
    spell(word)
    for word in ("", "n/a", "#n/a", "null", "undefined", "unknown", "tbd", "tbc", "tba", "(blank)", "???")
    for spell in (str.lower, str.upper, str.capitalize)
}
# How databases, forms and flags write yes and no.
YES_NO_CODES: dict[Value, frozenset[Value]] = {
    "true": frozenset([Decimal(1), "y", "t", "on"]),
    "false": frozenset([Decimal(0), "n", "f", "off"]),
}

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    spelling: number for number, name in enumerate(_MONTHS.split(), start=1) for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = rf"(?:(?:{'|'.join(WEEKDAYS)})[a-z]*\W+)?"
_ORDINAL = "(?:st|nd|rd|th)?"
_PART = rf"([0-9]{{1,4}}|{'|'.join(MONTH_NUMBERS)}){_ORDINAL}[\W年月]+"
# A time may follow the date, or stand before the year as in `Fri Dec 25 10:00:00 UTC 2026`.
_THREE_PARTS = rf"{_WEEKDAY}{_PART}(?:of )?{_PART}(?:[0-9]+:[0-9:]+ (?:[a-z]+ )?)?([0-9]{{1,4}}){_ORDINAL}日?"
_DATE = re.compile(rf"{_THREE_PARTS}(?:(?:[ t,]+|,? at )[0-9]+:.*)?")
# The places of the day, the month and the year.
_ORDERS = ((0, 1, 2), (1, 0, 2), (2, 1, 0))
_GROUPED_DIGITS = re.compile(r"[+(]*\d[-\d./() ]{6,40}\d", re.ASCII)
# Matches the start of every text that spells a value.
SPELLS_A_VALUE = rf" *(?:(?i:{_THREE_PARTS})|{_GROUPED_DIGITS.pattern}|{NUMERAL.pattern} *$)"
# Western text seldom has two of these characters in a row, and text that is read in the wrong encoding nearly always.
LOOKS_GARBLED = f"[{bytes(range(128, 256)).decode('cp1252', 'ignore')}]{{2}}"
_ENCODINGS = ("utf_8", "cp874", "cp932", "gbk", "cp949", "cp950", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256")
# A spreadsheet counts days from here. The range is that of the years 1954 to 2119.
_DAY_ZERO, _FIRST_SERIAL, _LAST_SERIAL = date(1899, 12, 30), 20_000, 80_000
_LAST_SHORT_YEAR = 68


@lru_cache(maxsize=1 << 12)
def values_spelt_by(text: str) -> frozenset[Value]:
    """The dates and numbers that the text spells in some country's way, such as 25/12/2026, 1.200,50 or 5 EUR."""
    values: set[Value] = set()
    if parts := _DATE.fullmatch((text := text.strip()).lower()):
        for order in _ORDERS:
            day, month, year = (parts[place + 1] for place in order)
            with suppress(ValueError):
                if len(year) in (2, 4) and len(day) <= 2 and (len(month) <= 2 or month.isalpha()):
                    century = 0 if len(year) == 4 else 2000 if int(year) <= _LAST_SHORT_YEAR else 1900
                    values.add(date(century + int(year), MONTH_NUMBERS.get(month) or int(month), int(day)))
    if _GROUPED_DIGITS.fullmatch(text) and not values:
        values.add(Decimal("".join(filter(str.isdigit, text))))
    values.update(number for mark in DECIMAL_MARKS if (number := read_number(text, mark)) is not None)
    return frozenset(values)


def ungarbled(text: str) -> Iterator[str]:
    """Yield what the text says if it was saved in another encoding, and read as Windows-1252, as `MÃ¼ller` was."""
    for encoding in _ENCODINGS if re.search(LOOKS_GARBLED, text) else ():
        with suppress(UnicodeError):
            yield text.encode("cp1252").decode(encoding)


def spellings_of(day: date) -> set[str]:
    """The texts that spell this date with nothing but its three parts, which are separated by spaces."""
    months = [str(day.month), *(name for name, number in MONTH_NUMBERS.items() if number == day.month)]
    triples = [(str(day.day), month, year) for month in months for year in (str(day.year), str(day.year % 100))]
    return {" ".join(triple[order.index(place)] for place in range(3)) for triple in triples for order in _ORDERS}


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
