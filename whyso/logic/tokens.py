"""Names, numbers and dates as text. The grammar and the fast path for facts both build on these."""

import json
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import cast

from whyso import limits
from whyso.logic.formulas import Value
from whyso.logic.money import CURRENCY_CODES, Money
from whyso.logic.names import SLOT, normalise, template

# `\w` leaves out the combining marks and joiners that many scripts need inside a word.
_LETTER = r"[\w\u0300-\u036f\u0483-\u167f\u1780-\u1dff\u200c\u200d\u3099\u309a\ua800-\uabff]"
WORD = rf"{_LETTER}+"
WORD_END = rf"(?!{_LETTER})"
STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[“”„][^"“”\\\n]*(?:\\.[^"“”\\\n]*)*["“”]'
# A leading zero makes an identifier such as 00123, which must not turn into 123.
NUMBER = rf"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?{WORD_END}"
# Wider than the one date format, so that 31/01/2027 is an error and never a division.
DATE = r"(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{4}|[0-9]{2}))" + WORD_END
CLOCK = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?(?:Z|[-+][0-9]{2}:?[0-9]{2})?"
TIME = rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ]{CLOCK}"
_SIGNS = {"$": "$", "¥": "¥", "€": "EUR", "£": "GBP"}
MONEY = rf"[{''.join(_SIGNS)}]{NUMBER}|{NUMBER} (?:{CURRENCY_CODES}|kr){WORD_END}"
KEYWORDS = frozenset({"not", "and", "or", "xor", "forall", "exists", "where", "unless"})
# Starts the name of "some thing" that an existential statement says there is.
WITNESS_MARK = "∃"
QUOTES = '"“”„'
# What is left of bytes that were not UTF-8. No file or request can hold one.
SURROGATE = re.compile("[\ud800-\udfff]")

_NUMBER = re.compile(rf"-?{NUMBER}")
_DATE = re.compile(DATE)
_PLAIN = re.compile(
    rf"(?P<whole>0|-?[1-9][0-9]{{0,{limits.NUMBER_DIGITS - 2}}})|[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?P<time>[T ]{CLOCK})?"
)


class BadToken(Exception):
    """The parser adds the file, line and column."""


def is_lone_letter(word: str) -> bool:
    """Only letters that have a case: one Chinese character is a whole name."""
    return len(word) == 1 and word.lower() != word.upper()


def read_name(token: str) -> str:
    """Return the name that a word or a quoted string spells, with its escapes resolved."""
    if token[0] not in QUOTES:
        return normalise(token)
    name = token[1:-1]
    if "\\" in name:
        try:
            name = json.loads(f'"{name}"', strict=False)
        except ValueError:
            raise BadToken('this name has a bad escape. Write a backslash twice: "C:\\\\files"') from None
    if not name.isascii() and SURROGATE.search(name):
        raise BadToken("this name is not valid Unicode. Supply it as UTF-8")
    if not name.strip():
        raise BadToken('a name cannot be empty. Write for example "unnamed"')
    return normalise(name)


def read_predicate(token: str, arity: int) -> str:
    spelling = read_name(token)
    places = len(SLOT.findall(template(spelling, arity)))
    if places != arity or not spelling.strip("_ "):
        raise BadToken(
            f"this predicate marks {places} place(s) with _ and has {arity} argument(s). "
            'Give it words and one _ for each argument: "_ lies between _ and _"(Ann, Bob, Cy)'
        )
    return spelling


def read_value(token: str) -> Value:
    if token[0] in "-0123456789":
        if _DATE.fullmatch(token):
            return _read_date(token)
        if _NUMBER.fullmatch(token):
            if len(token) > limits.NUMBER_DIGITS:
                raise BadToken(f"a number has at most {limits.NUMBER_DIGITS} digits. Quote it if it is a name")
            return Decimal(token)
    name = read_name(token)
    if name.startswith(WITNESS_MARK):
        raise BadToken(f'a name cannot start with {WITNESS_MARK}. Write for example "some {name[1:]}"')
    return plain_value(name)


def read_money(token: str) -> Money:
    amount, currency = (token[1:], _SIGNS[token[0]]) if token[0] in _SIGNS else token.split()
    return Money(cast(Decimal, read_value(amount)), currency)


def read_time(token: str) -> datetime:
    if not isinstance(time := plain_value(token), datetime):
        raise BadToken(f"{token} is not a time of the calendar. Write a time as 2027-01-31T15:00")
    return time


def plain_value(text: str) -> Value:
    """Return the whole number, ISO date or ISO time that the text spells in the plain way, or else the text.

    Every reader applies this, so that `"456"` joins with `456` wherever each comes from. `"00456"` stays text.
    """
    if text[:1] in "-0123456789" and (found := _PLAIN.fullmatch(text)):
        with suppress(ValueError):
            if found["whole"]:
                return Decimal(text)
            return datetime.fromisoformat(text) if found["time"] else date.fromisoformat(text)
    return text


def _read_date(token: str) -> date:
    try:
        year, month, day = re.split("[-/.]", token)
        if len(year) == 4:
            return date(int(year), int(month), int(day))
    except ValueError:
        pass
    raise BadToken(f"{token} is not a date in year-month-day order. Write a date as 2027-01-31")


def number(exact: Fraction) -> Decimal | Fraction:
    """Convert to a `Decimal` if the number has a finite decimal form, so that it prints as users write it."""
    places = exact.denominator.bit_length()
    scaled, remainder = divmod(exact.numerator * 10**places, exact.denominator)
    if remainder:
        return exact
    while places and scaled % 10 == 0:
        scaled, places = scaled // 10, places - 1
    return Decimal(f"{scaled}E-{places}")
