"""The numbers and dates that a text mentions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal

from whyso.logic.formulas import Value

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = f"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)}|sept)"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_DATES = [
    re.compile(rf"(?<![\w-]){shape}(?![\w-])", re.IGNORECASE | re.ASCII)
    for shape in (
        rf"{_YEAR}[-/](?P<month>\d\d?)[-/]{_DAY}",
        rf"{_DAY} (?:of )?{_MONTH}\.?,? {_YEAR}",
        rf"{_MONTH}\.? (?:the )?{_DAY},? {_YEAR}",
        rf"{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"(?P<month>\d\d?)/{_DAY}/{_YEAR}",
    )
]
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_UNITS = {word: count for count, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = f"(?:{'|'.join(_SCALES)})"
_UNIT = f"(?:{'|'.join(sorted(_UNITS, reverse=True))})"
_NUMBER = re.compile(
    rf"(?<![\w.,/-])(?:-?(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,40}})(?:\.\d{{1,40}})?(?: {_SCALE})?(?![.,/-]\d)"
    rf"|(?:{_UNIT}|a(?= {_SCALE}))(?:[ -]{_UNIT})?(?: {_SCALE}(?:(?: and)? {_UNIT}(?:[ -]{_UNIT})?)?)*)(?!\w)",
    re.IGNORECASE | re.ASCII,
)
_COUNTS_ONE = re.compile(r"(?:than|least|most|exactly|only|just|for) $", re.IGNORECASE)


def values_in_text(text: str) -> Iterator[tuple[int, int, tuple[Value, ...]]]:
    """Yield the start, end and possible values of each number and date. `03/04/2027` could be two dates."""
    dates: dict[tuple[int, int], list[date]] = {}
    for found in (each for shape in _DATES for each in shape.finditer(text)):
        month = found["month"].lower()
        number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
        with suppress(ValueError):
            dates.setdefault(found.span(), []).append(date(int(found["year"]), number, int(found["day"])))
    yield from ((start, end, tuple(dict.fromkeys(days))) for (start, end), days in dates.items() if days)
    for found in _NUMBER.finditer(text):
        is_pronoun = found[0].lower() == "one" and not _COUNTS_ONE.search(text[: found.start()][-9:])
        if not is_pronoun and not any(start <= found.start() < end for start, end in dates):
            yield *found.span(), (_number(found[0]),)


def _number(text: str) -> Decimal:
    """Read a number written in digits, words or both, such as `2 million` or `twenty-one`."""
    total = group = Decimal(0)
    for word in re.split(r" |(?<=[a-z])-", text.lower().replace(",", "")):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], Decimal(0)
        elif word != "and":
            group += 1 if word == "a" else _UNITS[word] if word in _UNITS else Decimal(word)
    return total + group
