"""Exact arithmetic and comparison over numbers, dates and names."""

import operator
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from whyso import limits
from whyso.logic.formulas import Aggregate, Arithmetic, Expression, Row, Today, Value, Var
from whyso.logic.printer import show_value
from whyso.logic.statements import DIFFERS
from whyso.logic.tokens import number
from whyso.logic.witnesses import is_witness

OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<=", DIFFERS: "="}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MOST_BITS = 4 * limits.NUMBER_DIGITS


class BadValue(Exception):
    """The values cannot be computed with or compared. The caller adds the rule."""


class Undetermined(Exception):
    """A value is not known: an empty cell, or something that is only said to exist."""


def _kind(value: Value) -> str:
    return "name" if isinstance(value, str) else "date" if isinstance(value, date) else "number"


def _described(value: Value) -> str:
    return f"the {_kind(value)} {show_value(value)}"


def evaluate(
    expression: Expression,
    binding: Mapping[Var, Value | None],
    today: date,
    total: Callable[[Aggregate], Value],
) -> Value:
    match expression:
        case Var():
            if (value := binding.get(expression)) is None:
                raise Undetermined
            return value
        case Today():
            return today
        case Aggregate():
            return total(expression)
        case Arithmetic():
            left = evaluate(expression.left, binding, today, total)
            return compute(expression.operator, left, evaluate(expression.right, binding, today, total))
    return expression


def _result(exact: Fraction) -> Value:
    """Only a number that the parser could read again, or its proof could not be audited."""
    fits = max(exact.numerator.bit_length(), exact.denominator.bit_length()) <= _MOST_BITS
    if fits and len(show_value(result := number(exact))) <= limits.NUMBER_DIGITS:
        return result
    raise BadValue(f"a result has over {limits.NUMBER_DIGITS} digits. Bound it with a condition")


def compute(symbol: str, left: Value, right: Value) -> Value:
    if is_witness(left) or is_witness(right):
        raise Undetermined
    match left, symbol, right:
        case Decimal() | Fraction(), _, Decimal() | Fraction():
            if symbol == "/" and not right:
                raise BadValue(f"{show_value(left)} is divided by zero. Add a condition such as n != 0")
            return _result(_ARITHMETIC[symbol](Fraction(left), Fraction(right)))
        case date(), "-", date():
            return Decimal((left - right).days)
        case date(), "+" | "-", Decimal() if right == int(right):
            try:
                return left + timedelta(days=int(right) if symbol == "+" else -int(right))
            except OverflowError:
                raise BadValue(f"{left} {symbol} {right} is past the calendar. Use fewer days") from None
        case Decimal(), "+", date():
            return compute("+", right, left)
    raise BadValue(
        f"cannot compute {_described(left)} {symbol} {_described(right)}. "
        "Use numbers, a date and whole days, or a date minus a date"
    )


def compare(symbol: str, left: Any, right: Any) -> bool:
    if (is_witness(left) or is_witness(right)) and (left != right or symbol in _ORDERINGS):
        raise Undetermined
    kinds = {_kind(left), _kind(right)}
    if symbol in _ORDERINGS and len(kinds) == 1 and "name" not in kinds:
        return bool(_ORDERINGS[symbol](left, right))
    if symbol in _ORDERINGS or (kinds == {"number", "date"} and symbol != DIFFERS):
        raise BadValue(
            f"cannot compare {_described(left)} with {_described(right)} by {symbol}. "
            "Compare two numbers, or two dates written as 2027-01-31"
        )
    return bool(left == right) == (symbol == "=")


def total_of(aggregate: Aggregate, solutions: list[Row]) -> Value:
    """Each distinct solution starts with the value of the variable before the colon."""
    if aggregate.operator == "count":
        return Decimal(len({solution[0] for solution in solutions}))
    exact = Fraction(0)
    for value, *_ in solutions:
        if not isinstance(value, Decimal | Fraction):
            raise BadValue(f"sum cannot add {_described(value)}. Sum a column of numbers")
        exact += Fraction(value)
        if exact.denominator.bit_length() > _MOST_BITS:
            break
    return _result(exact)
