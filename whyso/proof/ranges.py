"""Interval arithmetic, for a comparison with a total that has no exact value.

If it is unknown whether a refund of 30 was paid, the sum of the refunds is unknown too. But it lies in a range, and
`sum(...) > 500` certainly fails if the whole range is below 500. A range only ever rules a condition out.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any, TypeAlias

from whyso.errors import BadValue, Undetermined
from whyso.logic.expressions import Context, Values, evaluate
from whyso.logic.formulas import Aggregate, Arithmetic, Compare, Expression
from whyso.logic.values import ORDERINGS, common_currency, compute, is_number

# The least and the greatest number that an expression may be.
Range: TypeAlias = tuple[Any, Any]


def certainly_fails(
    comparison: Compare, values: Values, context: Context, range_of_total: Callable[[Aggregate, Values], Range]
) -> bool:
    """Whether the comparison is false for every value that its totals may have."""

    def range_of(expression: Expression) -> Range:
        if isinstance(expression, Aggregate) and expression.operator in ("sum", "count"):
            ends = range_of_total(expression, values)
        elif isinstance(expression, Arithmetic):
            left, right = range_of(expression.left), range_of(expression.right)
            if expression.operator == "/" and right[0] <= 0 <= right[1]:
                raise Undetermined("the divisor may be zero")
            corners: list[Any] = [compute(expression.operator, *pair, context.clock) for pair in product(left, right)]
            ends = min(corners), max(corners)
        else:
            ends = (value := evaluate(expression, values, context)), value
        if not all(map(is_number, ends)):
            raise Undetermined("only numbers have a range")
        return ends

    if comparison.operator != "=" and comparison.operator not in ORDERINGS:
        return False
    with suppress(Undetermined, BadValue):
        left, right = range_of(comparison.left), range_of(comparison.right)
        corners = list(product(left, right))
        for pair in corners:
            common_currency(*pair)
        if comparison.operator == "=":
            return bool(left[1] < right[0] or right[1] < left[0])
        return not any(ORDERINGS[comparison.operator](*pair) for pair in corners)
    return False
