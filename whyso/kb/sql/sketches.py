"""A cell's sketch is a text that SQL can compute and index, and that it shares with its lookalikes.

For plain ASCII, it is the lower-case text without spacing, dots, signs, quotes, brackets and zeros. For any cell that
SQL cannot judge, it is empty: a list, a numeral with an exponent, a blank, a date with an ordinal or with a time that
is not ISO's, or other characters. A lookup fetches the sketches given here, the empty one among them, and
`logic/lookalikes.py` then decides which cells do look alike.
"""

from datetime import date, datetime, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from whyso.logic.formulas import Value
from whyso.logic.lookalikes import DIGITS_KEPT, DIGITS_SHOWN, is_inexact, outline, parts_of
from whyso.logic.spellings import DATE_FORMATS, PLACEHOLDERS, date_as_number

IGNORED = " _-.0+'`/$()[]{}\""
_WITHOUT_IGNORED = str.maketrans("", "", IGNORED)
_OTHER_WORD = {"true": "yes", "false": "no"}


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
    texts.update(day.strftime(form).lower() for day in near.days for form in DATE_FORMATS)
    # SQLite spells a float with only 15 digits.
    texts.update(f"{each:f}" for number in near.numbers for each in (number, Context(DIGITS_KEPT).plus(number)))
    starts = {day.isoformat() for day in near.days}
    if near.rounded_from:
        starts.update(f"{each:f}" for each in (*near.rounded_from, outline(value)))
    wholes = (text.translate(_WITHOUT_IGNORED) for text in texts if text.isascii() and text.isprintable())
    return sorted(set(wholes)), sorted({text.translate(_WITHOUT_IGNORED) for text in starts})
