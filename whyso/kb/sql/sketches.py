"""A cell's sketch is a text that SQL can compute and index, and that it shares with its lookalikes.

For plain ASCII, it is the lower-case text without spacing, dots, signs, quotes, brackets and zeros. For any cell that
SQL cannot judge (`is_unjudged`), it is empty. A lookup fetches the sketches given here, the empty one among them, and
`logic/lookalikes.py` then decides which cells do look alike.
"""

from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from whyso.logic.formulas import Value
from whyso.logic.lookalikes import DIGITS_KEPT, DIGITS_SHOWN, is_inexact, outline, parts_of
from whyso.logic.money import CURRENCY_CODES
from whyso.logic.numerals import CODE_OF_SIGN
from whyso.logic.spellings import MONTH_NUMBERS, PLACEHOLDERS, WEEKDAYS, YES_NO_CODES, date_as_number, spellings_of

IGNORED = " _-.0+'`/$()[]{}\""
_WITHOUT_IGNORED = str.maketrans("", "", IGNORED)
_OTHER_WORD = {"true": "yes", "false": "no"}
_UNITS = [each.lower() for each in ("%", *CODE_OF_SIGN, *CURRENCY_CODES.split("|")) if each.isascii()]
# Classes of characters, which read alike in a GLOB and in a regular expression.
_NOT_IGNORED = "[^]a-zA-Z0-9 _.+'`/$()[{}\"-]"
_NOT_IN_A_NUMERAL = "[a-df-zA-DF-Z]"


def is_unjudged(cell: str, matches: Callable[..., str]) -> str:
    """Write the SQL condition for a text whose lookalikes do not share its sketch.

    `matches(*patterns)` writes the condition that the cell matches one of these GLOB patterns.
    """

    def starts_with(words: Iterable[str]) -> str:
        return f"lower(substr(ltrim({cell}), 1, 3)) IN ({', '.join(sorted({repr(word[:3]) for word in words}))})"

    is_a_list = f"{matches('*/*')} AND NOT {matches('*[^a-zA-Z /]*')}"
    has_an_exponent = f"{matches('*[0-9]*[eE]*')} AND NOT {matches(f'*{_NOT_IN_A_NUMERAL}*')}"
    has_more_than_parts = matches(f"*{_NOT_IGNORED}*[0-9]*", "*[0-9][snrtSNRT][tdhTDH]*", "* [oO][fF] *")
    starts_with_a_part = f"substr(ltrim({cell}), 1, 1) BETWEEN '0' AND '9' OR {starts_with(MONTH_NUMBERS)}"
    is_an_ornate_date = (
        f"{matches('*[0-9]*[^0-9a-zA-Z]*[0-9]*')} AND NOT {matches('[0-9]' * 4 + '-[0-9][0-9]' * 2 + '*')} "
        f"AND ({starts_with(WEEKDAYS)} OR (({starts_with_a_part}) AND {has_more_than_parts}))"
    )
    has_parts = matches("*[^ -~]*", "*[,;|]*", "* / *", "*<*>*")
    return f"{has_parts} OR ({is_a_list}) OR ({has_an_exponent}) OR ({is_an_ornate_date})"


class Nearby(NamedTuple):
    """The outlines that a value's lookalikes can have."""

    texts: set[str]
    numbers: set[Decimal]
    # The numbers that a rounded id may stand for lie between these two, in order of size.
    rounded_from: tuple[Decimal, Decimal] | None
    # Each of these dates, and any time on it.
    days: set[date]


def nearby(value: Value) -> Nearby:
    whole = outline(value)
    outlines = {whole, *parts_of(value), *date_as_number(whole)}
    outlines.update([word for word, codes in YES_NO_CODES.items() if outlines & codes])
    numbers = {each for each in outlines if isinstance(each, Decimal)}
    days = {each.date() if isinstance(each, datetime) else each for each in outlines if isinstance(each, date)}
    for moment in (each for each in outlines if isinstance(each, datetime) and 1 < each.year < date.max.year):
        # Two offsets can differ by more than a day.
        days.update(moment.date() + timedelta(days=gap) for gap in range(-2, 3))
    rounded_from = None
    if isinstance(whole, Decimal) and whole.adjusted() >= DIGITS_SHOWN:
        for rounding in (ROUND_HALF_UP, ROUND_DOWN):
            numbers.update(Context(digits, rounding).plus(whole) for digits in range(1, DIGITS_KEPT + 1))
        if is_inexact(whole):
            shown = Context(len(f"{whole.copy_abs():f}".replace(".", "").rstrip("0")))
            rounded_from = shown.next_minus(whole), shown.next_plus(whole)
    return Nearby({each for each in outlines if isinstance(each, str)}, numbers, rounded_from, days)


def sketches_near(value: Value) -> tuple[list[str], list[str]]:
    """The sketches that the value and its lookalikes can have: some whole, and some by how they start."""
    near = nearby(value)
    texts = {"", *near.texts, *(_OTHER_WORD[each] for each in near.texts if each in _OTHER_WORD)}
    texts.update(str(outline(each)) for each in PLACEHOLDERS)
    texts.update(text for day in near.days for text in spellings_of(day))
    for digits in (f"{each:f}" for each in (outline(value), *parts_of(value)) if isinstance(each, Decimal)):
        texts.update(text for unit in _UNITS for text in (unit + digits, digits + unit))
    # SQLite spells a float with only 15 digits.
    texts.update(f"{each:f}" for number in near.numbers for each in (number, Context(DIGITS_KEPT).plus(number)))
    starts = {day.isoformat() for day in near.days}
    if near.rounded_from:
        starts.update(f"{each:f}" for each in (*near.rounded_from, outline(value)))
    wholes = (text.translate(_WITHOUT_IGNORED) for text in texts if text.isascii() and text.isprintable())
    return sorted(set(wholes)), sorted({text.translate(_WITHOUT_IGNORED) for text in starts})
