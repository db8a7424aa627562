"""Exact arithmetic, ordering and totals over numbers, money, dates, times and durations."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact, localcontext
from fractions import Fraction
from functools import reduce
from typing import Any, TypeGuard, cast

from whyso import limits
from whyso.errors import BadValue, Undetermined
from whyso.logic import times
from whyso.logic.formulas import Duration, Record, Value
from whyso.logic.money import Money, currency_of, in_currency
from whyso.logic.printer import show_value
from whyso.logic.statements import DIFFERS
from whyso.logic.times import Clock
from whyso.logic.tokens import number
from whyso.logic.witnesses import is_witness

TEXT_TESTS = ("starts with", "ends with", "contains")
OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<=", DIFFERS: "="}
for _test in ("in", "is", *TEXT_TESTS):
    OPPOSITE |= {_test: f"not {_test}", f"not {_test}": _test}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Decimal arithmetic is far faster than fractions. It gives way to them if it would have to round.
_EXACT = Context(prec=60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Inexact])
_DECIMAL = {"+": _EXACT.add, "-": _EXACT.subtract, "*": _EXACT.multiply, "/": _EXACT.divide}
_FEW = 8
_MOST_BITS = 4 * limits.NUMBER_DIGITS
_UNNAMED = "a comparison involves something that is only said to exist, and has no name"


def is_number(value: object) -> TypeGuard[Decimal | Fraction]:
    return isinstance(value, Decimal) or Fraction in type(value).__mro__


def kind_of(value: Value) -> str:
    if isinstance(value, date):
        return "time" if isinstance(value, datetime) else "date"
    if isinstance(value, Record):
        return "list" if isinstance(value.data, list) else "record"
    return "name" if isinstance(value, str) else "duration" if isinstance(value, Duration) else "number"


def described(value: Value) -> str:
    return f"the {kind_of(value)} {show_value(value)}"


def sort_key(value: Value) -> tuple[str, Any]:
    """Orders values of any kinds: numbers first, then dates and times, then names."""
    if isinstance(value, date):
        return "1", value.isoformat()
    if isinstance(value, Record):
        return "3", [sort_key(Decimal(key) if isinstance(key, int) else key) for key in value.path]
    return ("0", value) if is_number(value) else ("2", value) if isinstance(value, str) else ("4", show_value(value))


def exact_result(exact: Fraction, currency: str | None = None) -> Value:
    """Turn an exact result into a value. Refuse one too long to parse, since its proof could not be audited."""
    fits = max(exact.numerator.bit_length(), exact.denominator.bit_length()) <= _MOST_BITS
    if fits and len(show_value(result := number(exact))) <= limits.NUMBER_DIGITS:
        return in_currency(result, currency)
    raise BadValue(f"a result has over {limits.NUMBER_DIGITS} digits. Bound it with a condition")


def common_currency(left: Value, right: Value) -> str | None:
    """The currency of either amount. Two different ones are an error, since no rate is known."""
    one, other = currency_of(left), currency_of(right)
    if one and other and one != other:
        raise BadValue(
            f"{show_value(left)} and {show_value(right)} are in different currencies. Convert one in the data"
        )
    return one or other


def _compute_numbers(symbol: str, left: Any, right: Any) -> Value:
    if symbol == "/" and not right:
        raise BadValue(f"{show_value(left)} is divided by zero. Add a condition such as n != 0")
    if type(left) is Decimal and type(right) is Decimal:
        try:
            if -60 < (result := _DECIMAL[symbol](left, right)).adjusted() < 60:
                whole = int(result)
                return Decimal(whole) if whole == result else _EXACT.normalize(result)
        except Inexact:
            pass
    currency = common_currency(left, right)
    if symbol == "/" and currency_of(right):
        currency = None
    return exact_result(_ARITHMETIC[symbol](Fraction(left), Fraction(right)), currency)


def compute(symbol: str, left: Value, right: Value, clock: Clock) -> Value:
    """Apply `+`, `-`, `*` or `/`. A date minus a date is a number of days, and a time minus a time a duration."""
    if is_number(left) and is_number(right):
        return _compute_numbers(symbol, left, right)
    if is_witness(left) or is_witness(right):
        raise Undetermined(_UNNAMED)
    sign = Fraction(1 if symbol == "+" else -1)
    match kind_of(left), symbol, kind_of(right), left, right:
        case "date", "-", "date", date(), date():
            return Decimal((left - right).days)
        case "time", "-", "time", datetime() as end, datetime() as start:
            return clock.between(start, end)
        case "date", "+" | "-", _, date() as day, Decimal() as days if days == int(days):
            return clock.after(day, Duration(days=int(sign) * int(days)))
        case _, "+" | "-", _, date() as moment, Duration() as duration:
            return clock.after(moment, times.scaled(duration, sign))
        case _, "+" | "-", _, Duration() as first, Duration() as second:
            return times.combined(first, times.scaled(second, sign))
        case _, "*", "number", Duration() as duration, Decimal() | Fraction() as factor:
            return times.scaled(duration, Fraction(factor))
        case _, "/", "number", Duration() as duration, Decimal() | Fraction() as divisor if divisor:
            return times.scaled(duration, 1 / Fraction(divisor))
        case _, "/", _, Duration() as first, Duration() as second:
            return _compute_numbers("/", *times.lengths(first, second))
        case ("number" | "duration", "+", "date" | "time", _, _) | ("number", "*", "duration", _, _):
            return compute(symbol, right, left, clock)
    remedy = "Use numbers, a date or time and a duration such as 3 days, two dates, or two times"
    if {kind_of(left), kind_of(right)} == {"date", "time"}:
        remedy = "Use now() in place of today, or date(t) for the day of a time"
    raise BadValue(f"cannot compute {described(left)} {symbol} {described(right)}. {remedy}")


def on_one_scale(left: Value, right: Value, clock: Clock) -> tuple[Any, Any]:
    """The two values in a form that Python can order. Raises if they have no order, or it is not known."""
    if type(left) is Decimal and type(right) is Decimal:
        return left, right
    if is_witness(left) or is_witness(right):
        raise Undetermined(_UNNAMED)
    kinds = {kind_of(left), kind_of(right)}
    if kinds == {"number"}:
        common_currency(left, right)
        return left, right
    if isinstance(left, datetime) and isinstance(right, datetime):
        return clock.between(right, left).seconds, 0
    if isinstance(left, date) and isinstance(right, date):
        if len(kinds) == 2 and clock.day_of(left) == clock.day_of(right):
            raise Undetermined(
                f"{show_value(left)} and {show_value(right)} are on one day, and only one has a time. "
                "Compare the days with date(t), or give both a time"
            )
        return clock.day_of(left), clock.day_of(right)
    if isinstance(left, Duration) and isinstance(right, Duration):
        return times.lengths(left, right)
    if len(kinds) == 2 and "name" in kinds and kinds.isdisjoint(("record", "list")):
        text, other = (left, right) if isinstance(left, str) else (right, left)
        raise Undetermined(f"{show_value(text)} is text, and has no order beside {described(other)}. Correct the data")
    raise BadValue(
        f"cannot compare {described(left)} with {described(right)} by size. "
        "Compare two numbers, two dates written as 2027-01-31, two times, or two durations such as 3 days"
    )


def extreme(which: str, values: Sequence[Value], clock: Clock) -> Value:
    """The `min` or `max` of one or more values."""
    beats: Callable[[Any, Any], bool] = operator.lt if which == "min" else operator.gt
    if isinstance(values[0], str | Record):
        on_one_scale(values[0], Decimal(0), clock)
    return reduce(lambda best, value: value if beats(*on_one_scale(value, best, clock)) else best, values)


def _total_of_decimals(which: str, values: Sequence[Any]) -> Value | None:
    """Total plain decimals, or amounts in one currency, with built-ins. None if the slow path is needed."""
    kinds = set(map(type, values))
    currencies = (
        {None} if kinds == {Decimal} else set(map(operator.attrgetter("currency"), values)) if kinds == {Money} else ()
    )
    if len(currencies) != 1:
        return None
    if which in ("min", "max"):
        return cast(Value, min(values) if which == "min" else max(values))
    with suppress(Inexact), localcontext(_EXACT):
        return exact_result(Fraction(sum(values)) / (len(values) if which == "avg" else 1), *currencies)
    return None


def total_of(which: str, values: Sequence[Value], clock: Clock) -> Value:
    """Compute the `sum`, `avg`, `min` or `max` of the values. Only `sum` accepts an empty list."""
    if len(values) > _FEW and (quick := _total_of_decimals(which, values)) is not None:
        return quick
    if which in ("min", "max"):
        return extreme(which, values, clock)
    total: Value = Duration() if values and isinstance(values[0], Duration) else Decimal(0)
    for value in values:
        if not (is_number(value) or isinstance(value, Duration) or is_witness(value)):
            raise BadValue(f"{which} cannot add {described(value)}. Use a column of numbers")
        total = compute("+", total, value, clock)
    return total if which == "sum" else compute("/", total, Decimal(len(values)), clock)
