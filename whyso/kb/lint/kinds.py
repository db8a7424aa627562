"""The kind of value that an expression gives, such as a number or a date, as far as the KB shows it."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal

from whyso.errors import BadValue
from whyso.logic.formulas import Aggregate, Arithmetic, Call, Compare, Duration, Node, Today, Value, YesNo
from whyso.logic.printer import show
from whyso.logic.times import Clock
from whyso.logic.values import compute, kind_of

# Arithmetic is tried on these, so that this check and the evaluator cannot disagree.
_SAMPLES: dict[str, Value] = {
    "number": Decimal(1),
    "date": date(2000, 1, 1),
    "time": datetime(2000, 1, 1),
    "duration": Duration(days=1),
}
_RESULTS = {
    **dict.fromkeys(("floor", "ceil", "mod", "round", "size", "year", "month", "day", "weekday"), "number"),
    **dict.fromkeys(("hour", "minute"), "number"),
    "date": "date",
    "now": "time",
}
REMEDY = "A date minus a date is a number of days, and a time minus a time is a duration. Compare two of a kind."


class Clash(Exception):
    """Values of kinds that cannot be combined. The message completes the sentence "This rule ..."."""


def kind_of_value(value: Value) -> str:
    return "yes/no" if isinstance(value, YesNo) else kind_of(value)


def kind_of_expression(node: Node, known: Callable[[Node], str | None]) -> str | None:
    """Return the expression's kind, or None if it is open. `known` gives that of a variable or a path.

    Raises `Clash` for arithmetic that no values of these kinds allow.
    """
    match node:
        case Today():
            return "date"
        case Aggregate():
            return "number" if node.operator == "count" else kind_of_expression(node.term, known)
        case Call():
            return "duration" if node.mark == "unit" else _RESULTS.get(node.name)
        case Arithmetic(symbol, left, right):
            one, other = kind_of_expression(left, known), kind_of_expression(right, known)
            if one not in _SAMPLES or other not in _SAMPLES:
                return None
            try:
                return kind_of(compute(symbol, _SAMPLES[one], _SAMPLES[other], Clock(date.min)))
            except BadValue:
                raise Clash(f"computes {show(node)}, which is a {one} {symbol} a {other}") from None
    return kind_of_value(node) if isinstance(node, Value) else known(node)


def kinds_of_sides(test: Compare, known: Callable[[Node], str | None]) -> tuple[str | None, str | None]:
    """Return the kinds of a comparison's two sides. Raises `Clash` if they are measures that cannot be compared."""
    left, right = kind_of_expression(test.left, known), kind_of_expression(test.right, known)
    # `today - born >= 18 years` is allowed, although a date minus a date is a number.
    number = test.left if left == "number" else test.right
    is_difference = isinstance(number, Arithmetic) and number.operator == "-"
    is_span = {left, right} == {"number", "duration"} and is_difference
    if left != right and left in _SAMPLES and right in _SAMPLES and {left, right} != {"date", "time"} and not is_span:
        raise Clash(f"compares the {left} {show(test.left)} with the {right} {show(test.right)}")
    return left, right
