"""Reads a column's cells as values, and writes the conditions that find a value there.

Each condition may find too much, since collations and SQLite's conversions are looser than Whyso's equality.
The caller reads the cells that it gets, and compares them itself.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.kb.sql.dialects import NUMBERS, Dialect, Kind
from whyso.kb.sql.sketches import nearby, sketches_near
from whyso.kb.tables.nested import to_data
from whyso.logic.formulas import NO, YES, Value
from whyso.logic.lookalikes import look_alike
from whyso.logic.names import normalise
from whyso.logic.tokens import plain_value

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SHORTEST_UUID_LOOKALIKE = 16
_BOOLEANS = {**dict.fromkeys(("1", "true", "t", "yes", "y"), YES), **dict.fromkeys(("0", "false", "f", "no", "n"), NO)}


class Sql(NamedTuple):
    """A condition, with the values that are bound to it."""

    text: str
    values: tuple[Any, ...] = ()


ALWAYS, NEVER = Sql("1 = 1"), Sql("1 = 0")


def any_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(" OR ", list(conditions), NEVER, ALWAYS)


def all_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(" AND ", list(conditions), ALWAYS, NEVER)


def _joined(operator: str, conditions: list[Sql], neutral: Sql, decisive: Sql) -> Sql:
    parts = [each for each in conditions if each != neutral]
    if decisive in parts or len(parts) < 2:
        return decisive if decisive in parts else parts[0] if parts else neutral
    return Sql(f"({operator.join(each.text for each in parts)})", tuple(v for each in parts for v in each.values))


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    quoted: str
    kind: Kind
    dialect: Dialect
    is_required: bool
    is_indexed: bool
    labels: Sequence[str] = ()

    @cached_property
    def readable(self) -> str:
        return self.dialect.readable(self.quoted, self.kind)

    @cached_property
    def sketch(self) -> str:
        return self.dialect.sketch(self.quoted)

    @cached_property
    def holds_text(self) -> bool:
        """Whether a cell may be any text, so that its lookalikes are found by their sketches."""
        is_loose = self.dialect.is_loose and self.kind not in ("integer", "boolean", "json")
        return is_loose or self.kind in ("text", "other")

    def read(self, cell: Any) -> Any:
        """The cell's value, or None if it is empty. A JSON cell gives nested data."""
        if cell is None or type(cell) is bytes:
            return None
        if self.kind == "boolean":
            return _BOOLEANS.get(str(cell).lower())
        if type(cell) is not str:
            if type(cell) is datetime and cell.tzinfo:
                return cell.astimezone(UTC)
            return Decimal(repr(cell).removesuffix(".0")) if type(cell) is float and cell - cell == 0 else to_data(cell)
        if self.kind == "json" and cell.strip():
            try:
                return to_data(json.loads(cell, parse_float=Decimal), f"the column {self.name}")
            except (ValueError, RecursionError):
                raise WhysoError(f"the column {self.name} has a cell that is not JSON. Correct it") from None
        if not cell.strip():
            return None
        # The Kelvin sign would become K, which a lookup of K does not find. As it is, it is found as a lookalike.
        return plain_value(cell if cell.isascii() or (composed := normalise(cell)).isascii() else composed)

    def among(self, values: Iterable[Any], expression: str | None = None) -> Sql:
        if not (values := tuple(values)):
            return NEVER
        return Sql(f"{expression or self.quoted} IN ({', '.join([self.dialect.mark] * len(values))})", values)

    def _between(self, low: Any, high: Any, expression: str | None = None) -> Sql:
        return Sql(f"{expression or self.quoted} BETWEEN {self.dialect.mark} AND {self.dialect.mark}", (low, high))

    def equal_to(self, value: Value) -> Sql:
        """At least the cells that are read as this value."""
        kind, text = self.kind, _plain_spelling(value)
        if kind == "json" or (kind == "boolean" and self.dialect.is_loose):
            return ALWAYS
        if kind == "boolean":
            return self.among(each is YES for each in (YES, NO) if each == value)
        if kind == "enum":
            return self.among(each for each in self.labels if self.read(each) == value)
        if kind == "uuid":
            return self.among([text] if text and _UUID.fullmatch(text) else [])
        if not self.holds_text:
            return self._typed([value])
        if isinstance(value, datetime) or (text and not text.isascii()):
            # A time has many spellings, and an accent two.
            return self._by_sketch(value)
        spellings: list[Any] = [] if text is None else [text]
        if self.dialect.is_loose and isinstance(value, Decimal):
            spellings += [*_whole([value]), float(value)]
        return self.among(spellings, self.dialect.text(self.quoted) if kind == "other" else None)

    def _typed(self, values: Iterable[Any]) -> Sql:
        """Finds those of the values that a column of numbers, dates or times could hold."""
        values = [each for each in values if self._fits(each)]
        if self.kind == "integer":
            return self.among(_whole(values))
        return self.among(map(_plain_number, values) if self.kind in NUMBERS else values, self._comparable)

    @property
    def _comparable(self) -> str:
        return self.dialect.number(self.quoted, self.kind)

    def _fits(self, value: Any) -> bool:
        if self.kind in NUMBERS:
            return isinstance(value, Decimal)
        if isinstance(value, datetime):
            return self.kind == ("time" if value.tzinfo is None else "instant")
        return self.kind == "date" and isinstance(value, date)

    def alike(self, value: Value) -> Sql:
        """At least the cells that look like this value, and differ from it."""
        kind = self.kind
        if self.holds_text:
            return self._by_sketch(value)
        if kind in ("json", "boolean"):
            return NEVER if kind == "boolean" and value in (YES, NO) else ALWAYS
        if kind == "enum":
            cells = ((each, self.read(each)) for each in self.labels)
            return self.among(each for each, cell in cells if cell not in (None, value) and look_alike(cell, value))
        if kind == "uuid":
            is_misspelt = isinstance(value, str) and len(value) >= _SHORTEST_UUID_LOOKALIKE
            return self._by_sketch(value) if is_misspelt and not _UUID.fullmatch(str(value)) else NEVER
        near = nearby(value)
        if kind in NUMBERS:
            ends = [_plain_number(each) for each in near.rounded_from or ()]
            if ends and kind == "integer":
                ends = [min(max(int(each), -(1 << 63)), (1 << 63) - 1) for each in ends]
            rounded = self._between(ends[0], ends[1], self._comparable) if ends else NEVER
            return any_of([self._typed(near.numbers - {value}), rounded])
        if self._fits(value) or not near.days:
            return NEVER
        if kind == "date":
            return self.among(near.days)
        zone = UTC if kind == "instant" else None
        first, last = datetime.combine(min(near.days), time.min, zone), datetime.combine(max(near.days), time.max, zone)
        return self._between(first, last)

    def _by_sketch(self, value: Value) -> Sql:
        wholes, starts = sketches_near(value)
        ranges = (self._between(start, f"{start}\x7f", self.sketch) for start in starts)
        return any_of([self.among(wholes, self.sketch), *ranges])

    @cached_property
    def empty(self) -> Sql:
        """At least the cells that have no value."""
        null = NEVER if self.is_required else Sql(f"{self.quoted} IS NULL")
        if self.holds_text:
            return any_of([null, Sql(f"{self.sketch} = ''")])
        if self.kind == "enum":
            return any_of([null, self.among(each for each in self.labels if not each.strip())])
        if self.kind == "json":
            return ALWAYS
        if self.kind == "boolean" and self.dialect.is_loose:
            return Sql(f"NOT (typeof({self.quoted}) = 'integer' AND {self.quoted} IN (0, 1))")
        if self.kind in ("integer", "boolean", "uuid"):
            return null
        return any_of([null, Sql(f"{self.quoted} >= 'infinity'"), Sql(f"{self.quoted} = '-infinity'")])

    def possibly(self, value: Value) -> Sql:
        """At least the cells that are this value, look like it, or are empty."""
        if self.holds_text:
            # The sketches hold the value's own, and that of every blank.
            return any_of([self._by_sketch(value), NEVER if self.is_required else Sql(f"{self.quoted} IS NULL")])
        return any_of([self.equal_to(value), self.alike(value), self.empty])

    def exactly(self, value: Value) -> Sql:
        """The cells that spell this value, byte for byte. It never finds too much, so it can limit rows to a user."""
        if (text := _plain_spelling(value)) is None:
            return NEVER
        narrowed = self.among([text]) if self.kind == "text" and not text.isascii() else self.equal_to(value)
        return all_of([narrowed, self.among([text], self.dialect.text(self.quoted))])


def _plain_spelling(value: Value) -> str | None:
    """The one text that is read as this value, if there is one."""
    if isinstance(value, str):
        return None if "\0" in value else str.__str__(value)
    if isinstance(value, Decimal):
        return str(int(value)) if value == int(value) else None
    return value.isoformat() if type(value) is date else None


def _whole(numbers: Iterable[Decimal]) -> list[int]:
    return [int(each) for each in numbers if each == int(each) and -(1 << 63) <= each < 1 << 63]


def _plain_number(number: Decimal) -> Any:
    """Without any currency, which the driver could not bind."""
    return Decimal(number)
