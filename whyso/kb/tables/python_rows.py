"""Rows from Python as a grid of text, so that they are typed and checked exactly as a file's are."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any, TypeAlias

from whyso.errors import WhysoError
from whyso.kb.tables.grid import Grid, make_columns
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.totals import without_totals
from whyso.logic.money import currency_of
from whyso.logic.names import normalise

Rows: TypeAlias = Iterable[Any]


def collect_grid(name: str, rows: Rows, columns: Sequence[str] | None, layout: Layout) -> Grid | None:
    """Return the rows as a grid, numbered from 1, or None if there are neither rows nor column names.

    `columns` names the cells of tuples, and picks among those of dicts.
    """
    own_header, records = _unpack(rows)
    if records and all(isinstance(record, Mapping) for record in records):
        keys = list(dict.fromkeys(field for record in records for field in record))
        if unknown := [column for column in columns or () if column not in keys]:
            raise WhysoError(f"{name}: no row has the key {unknown[0]!r}. The keys are {keys}.")
        own_header = list(columns or keys)
        records = [[record.get(field) for field in own_header] for record in records]
    header = [normalise(str(column)).strip() for column in columns or own_header]
    if not header and not records:
        return None
    if not any(header):
        raise WhysoError(f'{name}: the rows do not name their columns. Pass columns=["Name", ...].')
    texts, lines = [], []
    for number, record in enumerate(records, start=1):
        if isinstance(record, str | bytes | Mapping) or not isinstance(record, Collection):
            raise WhysoError(f"{name}:{number}: rows must be all tuples or all dicts; this is {record!r:.60}.")
        if len(record) != len(header):
            raise WhysoError(
                f"{name}:{number}: this row has {len(record)} cells for the {len(header)} columns {header}. "
                "Give None for an empty cell."
            )
        cells = [_as_cell(value, layout, name, number) for value in record]
        if any(cells):
            texts.append(cells)
            lines.append(number)
    # Nobody would see a warning about a hook's rows, so a total row is refused here, and never left out.
    if totals := set(lines).difference(without_totals(texts, lines, name, [], trust_labels=True)[1]):
        raise WhysoError(f"{name}:{min(totals)}: this is a total row, which would be counted twice. Leave it out.")
    return Grid(name, make_columns(name, header, texts, lines), lines)


def _unpack(rows: Any) -> tuple[list[Any], list[Any]]:
    """The column names, if the source has any, and the rows. Duck typing spares us importing pandas."""
    if hasattr(rows, "itertuples"):
        if any(rows.index.names) or not all(isinstance(label, Real) for label in rows.index):
            rows = rows.reset_index()
        return list(rows.columns), list(rows.itertuples(index=False, name=None))
    records = [_fields_of(row) for row in rows]
    if description := getattr(rows, "description", None):
        return [column[0] for column in description], records
    first = records[0] if records else None
    if first is not None and hasattr(first, "keys"):
        return list(first.keys()), records
    return list(getattr(first, "_fields", ())), records


def _fields_of(row: Any) -> Any:
    if is_dataclass(row):
        return {each.name: getattr(row, each.name) for each in fields(row)}
    return row.model_dump() if hasattr(row, "model_dump") else row


def _as_cell(value: object, layout: Layout, name: str, number: int) -> str:
    if isinstance(value, Enum):
        value = value.value
    if value is None:
        return ""
    if isinstance(value, str):
        return normalise(value).strip()
    if isinstance(value, Collection):
        raise WhysoError(f"{name}:{number}: a cell holds one value, not {value!r:.60}. Convert it, or drop its column.")
    if isinstance(value, Real | Decimal):
        # A float means the digits that it prints as. pandas turns 7 into 7.0 beside a missing value.
        digits = str(value).removesuffix(".0").replace(".", layout.decimal_mark or ".")
        return f"{digits} {currency}" if (currency := currency_of(value)) else digits
    return str(value)
