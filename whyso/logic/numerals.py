"""Numbers as people write them: grouped, with either decimal mark, a currency, a percent sign or brackets."""

import re
from decimal import Decimal
from typing import Literal, TypeAlias

from whyso.logic.money import CURRENCY_CODES

DecimalMark: TypeAlias = Literal[".", ","]
DECIMAL_MARKS: tuple[DecimalMark, ...] = (".", ",")
CODE_OF_SIGN = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS", "zł": "PLN", "Kč": "CZK"},
    **{"US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD"},
    **{"R$": "BRL", "S$": "SGD", "kr.": "kr"},
}
CURRENCY = rf"{'|'.join(map(re.escape, CODE_OF_SIGN))}|[$¥]|kr|(?:{CURRENCY_CODES})(?![-−\d])"
NUMERAL = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−–+])?(?:(?P<prefix>{CURRENCY})\s?)?(?P<inner>[-−–(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?(?:[eE][-+][0-9]{1,3})?)"
    rf"(?P<last>-)?(?:\s?(?P<suffix>{CURRENCY}|%))?(?P<close>\))?"
)
PLAIN_NUMERAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_GROUP_MARKS = str.maketrans("", "", "'’ \u00a0\u202f\u2009")


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}'’ \u00a0\u202f\u2009][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return re.compile(rf"(?:[0-9]*|{thousands}{lakhs})(?:[{decimal}][0-9]+)?(?:[eE][-+][0-9]+)?")


_DIGITS: dict[DecimalMark, re.Pattern[str]] = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


def read_number(cell: str, mark: DecimalMark) -> Decimal | None:
    """The cell's exact value under this decimal mark, or None if it has none. `15%` is 0.15."""
    if mark == "." and PLAIN_NUMERAL.fullmatch(cell):
        return Decimal(cell)
    parts = NUMERAL.fullmatch(cell)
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
    if PLAIN_NUMERAL.fullmatch(cell):
        return True
    return bool(NUMERAL.fullmatch(cell)) and any(read_number(cell, mark) is not None for mark in DECIMAL_MARKS)
