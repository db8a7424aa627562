"""A step's arithmetic as a person would write it down: `44 + 22 + 20 = 86`, `86 > 65`."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from whyso.logic.expressions import Values
from whyso.logic.formulas import Aggregate, Arithmetic, Call, Compare, Duration, Record, Row, rebuild
from whyso.logic.printer import show, show_value
from whyso.logic.times import UNITS
from whyso.logic.values import OPPOSITE, ORDERINGS
from whyso.proof.workings import MOST_MEMBERS_SHOWN, Working


def calculations(workings: Sequence[Working], values: Values) -> list[str]:
    """Write each operation with its operands and result, and then each comparison as it came out."""
    lines: list[str] = []
    previous: Compare | None = None
    for working in workings:
        known: dict[Any, Any] = {**values, **dict(working.parts)}
        comparison, left, right = working.comparison, working.left, working.right
        if comparison and isinstance(right, Duration) and isinstance(left, Decimal) and left == int(left):
            # A date minus a date is a number, which reads better as days beside `60 days`.
            left = known[comparison.left] = Duration(days=int(left))
        lines += (line for line in _operations(working, known) if line not in lines)
        if comparison is None or not _is_informative(working):
            continue
        symbol = comparison.operator if working.held else OPPOSITE[comparison.operator]
        is_range = previous and previous.right == comparison.left and {previous.operator, symbol} <= ORDERINGS.keys()
        if is_range and working.held and lines[-1].endswith(f" {show(left)}"):
            lines[-1] += f" {symbol} {show(right)}"
        else:
            lines.append(show(Compare(symbol, left, right)))
        previous = comparison if working.held and symbol in ORDERINGS else None
    return list(dict.fromkeys(lines))


def _is_informative(working: Working) -> bool:
    """Leave out `250 = 250`, a yes/no field, and a condition that only picks a record or an item."""
    assert working.comparison is not None
    symbol = working.comparison.operator
    if isinstance(working.left, Record) or symbol.endswith("is"):
        return False
    is_equal = symbol in ("=", "!=") and working.held == (symbol == "=")
    return not (is_equal or (symbol == "in" and working.held and isinstance(working.right, Record)))


def _operations(working: Working, known: Mapping[Any, Any]) -> Iterator[str]:
    computed: list[Any] = [part for part, _ in working.parts if _is_operation(part)]
    continued = {part.left for part in computed if _is_same_precedence_chain(part)}

    def with_operands(part: Any) -> Any:
        if _is_same_precedence_chain(part):
            return Arithmetic(part.operator, with_operands(part.left), known.get(part.right, part.right))
        return rebuild(part, lambda operand: known.get(operand, operand))

    for part in computed:
        if part not in continued and not isinstance(known[part], Record):
            written, result = show(with_operands(part)), show_value(known[part])
            if written != result:
                yield f"{written} = {result}"


def _is_operation(part: Any) -> bool:
    return isinstance(part, Arithmetic) or (isinstance(part, Call) and part.name not in (*UNITS, "has"))


def _is_same_precedence_chain(part: Any) -> bool:
    """Whether it is a chain such as `a + b - c`, which is written on one line."""
    return (
        isinstance(part, Arithmetic)
        and isinstance(part.left, Arithmetic)
        and (part.operator in "+-") == (part.left.operator in "+-")
    )


def total_with_members(total: Aggregate, members: Sequence[Row], value: Any) -> str:
    """Write a total as `100 + 150 = 250` or `max(30, 100) = 100`. The members come in the order of what they are of."""
    shown = [show_value(row[0]) for row in sorted(members, key=_order)]
    shown = list(dict.fromkeys(shown)) if total.operator == "count" and len(shown) != value else shown
    if len(shown) > MOST_MEMBERS_SHOWN:
        shown[MOST_MEMBERS_SHOWN:] = [f"... ({len(shown):,} in all)"]
    is_addition = total.operator == "sum" and len(shown) > 1
    written = " + ".join(shown) if is_addition else f"{total.operator}({', '.join(shown) or 'nothing'})"
    return f"{written} = {show(value)}"


def _order(row: Row) -> list[Any]:
    """An order that does not depend on how the members were found, so that an audit writes the same text."""

    def key(value: Any) -> tuple[str, Any]:
        if isinstance(value, Record):
            return "record", list(map(key, value.path))
        return ("number", value) if isinstance(value, Decimal) else ("text", show_value(value))

    return list(map(key, (*row[1:], row[0])))
