"""Numbers as people write them: grouped, with either decimal mark, a currency, a percent sign or brackets."""

import re
from decimal import Decimal

from whyso.kb.column_store import Reading
from whyso.kb.tables.grid import Column
from whyso.kb.tables.layout import DecimalMark
from whyso.logic.money import CURRENCY_CODES, Money

_CODE_OF_SIGN = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "zł": "PLN", "Kč": "CZK"},
    **{"US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD"},
    **{"R$": "BRL", "S$": "SGD", "kr.": "kr"},
}
CURRENCY = rf"{'|'.join(map(re.escape, _CODE_OF_SIGN))}|[$¥]|kr|(?:{CURRENCY_CODES})(?![-−\d])"
_DECORATED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−–+])?(?:(?P<prefix>{CURRENCY})\s?)?(?P<inner>[-−–(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?(?:[eE][-+][0-9]{1,3})?)"
    rf"(?P<last>-)?(?:\s?(?P<suffix>{CURRENCY}|%))?(?P<close>\))?"
)
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_GROUP_MARKS = str.maketrans("", "", "'’ \u00a0\u202f\u2009")


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}'’ \u00a0\u202f\u2009][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return re.compile(rf"(?:[0-9]*|{thousands}{lakhs})(?:[{decimal}][0-9]+)?(?:[eE][-+][0-9]+)?")


_DIGITS: dict[DecimalMark, re.Pattern[str]] = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


def read_number(cell: str, mark: DecimalMark) -> Decimal | None:
    """The cell's exact value under this decimal mark, or None if it has none. `15%` is 0.15."""
    if mark == "." and _PLAIN.fullmatch(cell):
        return Decimal(cell)
    parts = _DECORATED.fullmatch(cell)
    if not parts or not _DIGITS[mark].fullmatch(parts["digits"]):
        return None
    signs = [sign for sign in parts.group("open", "sign", "inner", "last") if sign]
    if len(signs) > 1 or ("(" in signs) != bool(parts["close"]) or (parts["prefix"] and parts["suffix"]):
        return None
    digits = parts["digits"].translate(_GROUP_MARKS).replace("," if mark == "." else ".", "")
    number = Decimal(("-" if signs and signs != ["+"] else "") + digits.replace(",", "."))
    if parts["suffix"] == "%":
        # Division would round to the decimal context's precision.
        sign, figures, exponent = number.as_tuple()
        return Decimal((sign, figures, int(exponent) - 2))
    return number


def is_number(cell: str) -> bool:
    if _PLAIN.fullmatch(cell):
        return True
    return bool(_DECORATED.fullmatch(cell)) and any(read_number(cell, mark) is not None for mark in _DIGITS)


def marks_shown_by(column: Column) -> dict[DecimalMark, str]:
    """For each decimal mark, the first cell that is a number only under that mark."""
    shown: dict[DecimalMark, str] = {}
    for cell in column.examples:
        if "," in cell or ("." in cell and "." not in shown):
            marks = [mark for mark in _DIGITS if read_number(cell, mark) is not None]
            if len(marks) == 1:
                shown.setdefault(marks[0], cell)
    return shown


def read_numbers(
    column: Column, chosen: DecimalMark | None, shown_in_table: set[DecimalMark], separator: str
) -> Reading:
    """Read a column of numbers under one decimal mark and unit. For plain decimals, just return "number"."""
    currency = _find_currency(column)
    mark = chosen or _find_mark(column, shown_in_table, separator)
    if mark == "." and all(map(_PLAIN.fullmatch, column.examples)):
        return "number"
    values: dict[str, Decimal] = {}
    for cell in column.distinct:
        if (value := read_number(cell, mark)) is None:
            raise column.misfit(cell, f"is not a number with the decimal mark '{mark}'")
        values[cell] = Money(value, currency) if currency else value
    return values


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
        parts = None if _PLAIN.fullmatch(cell) else _DECORATED.fullmatch(cell)
        unit = (parts["prefix"] or parts["suffix"] or "") if parts else ""
        units.setdefault(_CODE_OF_SIGN.get(unit, unit), cell)
    if "%" not in units:
        units.pop("", None)
    if len(units) > 1:
        first, second, *_ = units.values()
        raise column.misfit(second, f"is in another unit than {column.cite(first)}")
    return next((unit for unit in units if unit != "%"), None)
