"""Gives each column one type: yes/no, number, date or text. A cell that breaks the pattern is an error."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat
from typing import Literal, TypeAlias

from whyso.kb.column_store import ReadColumn, Reading, StoredColumn
from whyso.kb.tables import dates, numbers
from whyso.kb.tables.grid import Column, Grid
from whyso.kb.tables.layout import Layout
from whyso.logic.formulas import NO, YES, Value
from whyso.logic.names import each_changed, loose, template
from whyso.logic.numerals import is_number
from whyso.logic.spellings import EMPTY_MARKS
from whyso.logic.tokens import plain_value

Kind: TypeAlias = Literal["yes/no", "number", "date", "text", "empty"]
# A `key` may mix 1001 with A17 and is never yes/no. `verbatim` cells are kept whatever they hold.
Role: TypeAlias = Literal["value", "key", "verbatim"]

_YES_NO = {
    **dict.fromkeys(["yes", "true", "ja", "wahr", "oui", "vrai", "sí", "verdadero"], True),
    **dict.fromkeys(["no", "false", "nein", "falsch", "non", "faux", "falso"], False),
    **dict.fromkeys("✓✔☑✅", True),
    **dict.fromkeys("✗✘☐❌", False),
}
# These mean yes or no only in pairs or under a header that asks a question: F may be a grade, 1 a quantity.
_SHORT_YES_NO = {"y": True, "n": False, "t": True, "f": False, "1": True, "0": False, "x": True}
_ASKS = re.compile(r"_ (?:is|are|was|has|have|can|may|does|did|includes|needs|requires) |.*\?$")
_NAMES_AN_IDENTIFIER = re.compile(r"\b(?:id|key|code|number|no|nr|ref|reference|zip|postcode|phone)\W*$")
_LEADING_ZERO_OR_PHONE = re.compile(r"0[0-9]+|\+[0-9]{8,}")
_MAY_BE_PLAIN = re.compile("[-0-9]")
_DIGIT = re.compile("[0-9]")
# What tells near twins apart, beside letter case.
_SPACING_OR_POINT = re.compile(r"[\s_.]")

# Placeholders outside text columns only. In a text column they may be real: NA is Namibia.
_NO_VALUE_AMONG_VALUES = frozenset({"na", "n/a", "none", "null", "nil", "tbd", "tbc", "unknown", "missing"})


@dataclass(frozen=True)
class Typed:
    """A column with its type and its cells' values."""

    column: Column
    kind: Kind
    stored: StoredColumn

    @property
    def values(self) -> Sequence[Value | None]:
        """Parallel to the column's cells, with None for an empty one."""
        return self.stored.cells


def type_columns(grid: Grid, columns: Sequence[tuple[Column, Role]], layout: Layout) -> list[Typed]:
    """Give each column a type and read its cells. 31/01/2026 in one column settles 03/04/2026 in another."""
    kinds = [_classify(column, role) for column, role in columns]
    number_columns = [column for column, kind in kinds if kind == "number"]
    marks = {mark for column in number_columns for mark in numbers.marks_shown_by(column)}
    orders = {order for column, kind in kinds if kind == "date" for order in dates.orders_shown_by(column)}
    typed = []
    for (column, kind), (_, role) in zip(kinds, columns, strict=True):
        values: Reading = "text"
        if kind == "number":
            values = numbers.read_numbers(column, layout.decimal_mark, marks, grid.separator)
        elif kind == "date":
            values = dates.read_dates(column, layout.date_order, orders)
        elif kind == "yes/no":
            words = _YES_NO | _SHORT_YES_NO
            values = {cell: YES if words[cell.lower()] else NO for cell in column.distinct}
        else:
            if role != "verbatim":
                _refuse_near_twins(column)
            if column.has_digits and any(map(_MAY_BE_PLAIN.match, column.examples)):
                values = dict(zip(column.distinct, map(plain_value, column.distinct), strict=True))
        typed.append(Typed(column, kind, ReadColumn(column.cells, values, column.filled)))
    return typed


def names_an_identifier(header: str) -> bool:
    """Whether the header ends in a word such as `ID`, `code` or `number`."""
    return _NAMES_AN_IDENTIFIER.search(template(header, 0).lower()) is not None


def is_value(cell: str) -> bool:
    """Whether the cell looks like data and not like a header. "No" does not count, since it may mean "number"."""
    return is_number(cell) or dates.is_date(cell) or cell.lower() in ("yes", "true", "false")


def _classify(column: Column, role: Role) -> tuple[Column, Kind]:
    """The column's kind, and the column with placeholders such as N/A emptied."""
    if role == "verbatim":
        return column, "text"
    column = _emptied(column, EMPTY_MARKS.intersection(column.examples))
    column = _emptied(column, () if role == "key" else numbers.repeated_rounded_ids(column))
    lowered = each_changed(column.examples, str.lower)
    vague = () if role == "key" else compress(column.examples, map(_NO_VALUE_AMONG_VALUES.__contains__, lowered))
    filled = _emptied(column, set(vague))
    if not filled.distinct:
        return filled, "empty"
    may_be_mixed = role == "key" or names_an_identifier(column.name)
    # `examples` treats 1 and 2 alike, but only 1 can mean yes, so this test reads every distinct cell.
    may_answer = role == "value" and not (_YES_NO | _SHORT_YES_NO).keys().isdisjoint(lowered)
    if may_answer and _fits(filled, "yes/no", _yes_no_test(filled), filled.distinct, may_be_mixed):
        return filled, "yes/no"
    with_digits = list(filter(_DIGIT.search, filled.examples)) if filled.has_digits else []
    if _fits(filled, "number", is_number, with_digits, may_be_mixed):
        return filled, "text" if _holds_identifiers(filled) else "number"
    return (filled, "date") if _fits(filled, "date", dates.is_date, with_digits, may_be_mixed) else (column, "text")


def _emptied(column: Column, placeholders: Collection[str]) -> Column:
    if not placeholders:
        return column
    return replace(column, cells=list(map(dict.fromkeys(placeholders, "").get, column.cells, column.cells)))


def _yes_no_test(column: Column) -> Callable[[str], bool]:
    """Return a test for a yes/no cell. The header and the other cells decide whether `Y`, `t` or `1` passes."""
    present = set(map(str.lower, column.distinct))
    words = set(_YES_NO)
    if _ASKS.match(template(column.name, 1).lower()) and not any(
        cell.isdigit() and cell not in _SHORT_YES_NO for cell in present
    ):
        words.update(_SHORT_YES_NO)
    if present >= {"y", "n"} or present <= {"y", "n"} or present & words:
        words.update("yn")
    if present == {"t", "f"}:
        words.update("tf")
    # Alone among other text, NO is Norway.
    if present & words == {"no"} and len(present) > 1 and "NO" in column.distinct:
        words.remove("no")
    return lambda cell: cell.lower() in words


def _fits(column: Column, kind: Kind, test: Callable[[str], bool], tried: list[str], may_be_mixed: bool) -> bool:
    """Whether every cell is of this kind. If at least half are, the others are taken for mistakes.

    `tried` has an example of each cell that may pass the test.
    """
    passing = sum(map(test, tried))
    if not passing or passing == len(tried) >= len(column.examples):
        return bool(passing)
    fitting = set(filter(test, column.distinct))
    if kind == "number" and _are_codes(fitting, may_be_mixed):
        return False
    if 2 * sum(map(fitting.__contains__, column.cells)) < column.filled:
        return False
    odd = next(cell for cell in column.distinct if cell not in fitting)
    usual = next(cell for cell in column.distinct if cell in fitting)
    expected = "yes or no" if kind == "yes/no" else f"a {kind}"
    raise column.misfit(odd, f"is not {expected}, unlike {column.cite(usual)}")


def _are_codes(numeric_cells: set[str], may_be_mixed: bool) -> bool:
    """Whether the numbers in a mixed column are codes: the column may mix them, or some start with a zero."""
    return may_be_mixed or (
        all(map(str.isdigit, numeric_cells)) and any(map(_LEADING_ZERO_OR_PHONE.fullmatch, numeric_cells))
    )


def _holds_identifiers(column: Column) -> bool:
    """Whether a column of digits holds codes such as 00123, whose leading zeros must be kept."""
    identifier = next(filter(_LEADING_ZERO_OR_PHONE.fullmatch, column.examples), None)
    if identifier and (amount := next((cell for cell in column.examples if {".", ","} & set(cell)), None)):
        raise column.misfit(identifier, f"looks like an identifier, but {column.cite(amount)} is a number")
    return identifier is not None


def _refuse_near_twins(column: Column) -> None:
    """Refuse two spellings of one name in a column: a rule about `meal` would pass over `Meal`."""
    shapes = "\0".join(column.examples)
    if shapes.isascii() and not _SPACING_OR_POINT.search(shapes) and shapes in (shapes.lower(), shapes.upper()):
        return
    loosened = each_changed(column.distinct, lambda text: loose(unicodedata.normalize("NFKC", text)))
    outlines = list(map(str.rstrip, map(" ".join, map(str.split, loosened)), repeat(".")))
    seen: dict[str, str] = {}
    for outline, cell in zip(outlines, column.distinct, strict=True) if len(set(outlines)) < len(outlines) else ():
        twin = seen.setdefault(outline, cell)
        if twin != cell:
            raise column.misfit(
                cell, f"differs only in letter case or width, spacing or a final point from {column.cite(twin)}"
            )
