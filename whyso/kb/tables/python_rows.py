"""Rows from Python. Flat ones become a grid of text, so that they are typed and checked exactly as a file's are."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any, TypeAlias

from whyso.errors import WhysoError
from whyso.kb.document import Document
from whyso.kb.tables.facts import empty_table
from whyso.kb.tables.grid import Column, Grid, without_spacers
from whyso.kb.tables.keys import repeats_as_in_a_ledger, to_document
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.nested import fields_of, to_data
from whyso.kb.tables.records import by_field, by_key, by_position, id_field, is_object_of_objects
from whyso.kb.tables.totals import without_totals
from whyso.logic.money import currency_of
from whyso.logic.names import normalise

Rows: TypeAlias = Iterable[Any]


def read_rows(name: str, rows: Rows, columns: Sequence[str] | None, layout: Layout) -> Document:
    """Return the rows as a table. `columns` names the cells of tuples, and picks among those of dicts."""
    type_name = layout.type_name or name
    if isinstance(rows, Mapping):
        if not is_object_of_objects(data := to_data(rows, name)) and data:
            raise WhysoError(f"{name}: this dict holds no records. Return tables as {{{name!r}: [row, ...]}}.")
        return by_key(type_name, data, name, range(1, len(data) + 1), "rows") if data else empty_table(type_name, name)
    own_header, records = _unpack(rows)
    if records and all(isinstance(record, Mapping) for record in records):
        keys = list(dict.fromkeys(field for record in records for field in record))
        if unknown := [column for column in columns or () if column not in keys]:
            raise WhysoError(f"{name}: no row has the key {unknown[0]!r}. The keys are {keys}.")
        own_header = list(columns or keys)
        records = [[record.get(field) for field in own_header] for record in records]
    header = [normalise(str(column)).strip() for column in columns or own_header]
    if not header and not records:
        return empty_table(type_name, name)
    if not any(header):
        raise WhysoError(f'{name}: the rows do not name their columns. Pass columns=["Name", ...].')
    for number, record in enumerate(records, start=1):
        if isinstance(record, str | bytes | Mapping) or not isinstance(record, Collection):
            raise WhysoError(f"{name}:{number}: rows must be all tuples or all dicts; this is {record!r:.60}.")
        if len(record) != len(header):
            raise WhysoError(
                f"{name}:{number}: this row has {len(record)} cells for the {len(header)} columns {header}. "
                "Give None for an empty cell."
            )
    # One cell of each type is enough to tell.
    if any(map(_is_nested, {type(cell): cell for record in records for cell in record}.values())):
        if len(set(header)) < len(header):
            raise WhysoError(f"{name}: two of the columns {header} have one name. Rename one of them.")
        return _nested_table(name, to_data([dict(zip(header, row, strict=True)) for row in records], name), layout)
    return to_document(_grid(name, header, records, layout), type_name, layout)


def _is_nested(cell: object) -> bool:
    return not isinstance(cell, str | bytes | Enum) and isinstance(fields_of(cell), Collection)


def _nested_table(name: str, records: list[dict[Any, Any]], layout: Layout) -> Document:
    """Key the records by `id`, as in JSON, or else by their first field if it is a key, as in flat rows."""
    type_name, lines = layout.type_name or name, range(1, len(records) + 1)
    if layout.key is not None:
        if len(layout.key) > 1:
            raise WhysoError(f"{name}: nested rows are keyed by one field, or by none. Name at most one.")
        field = layout.key[0] if layout.key else None
    elif (field := id_field(records)) is None:
        first = next(iter(records[0]))
        cells = [record[first] for record in records]
        if isinstance(first, str) and all(isinstance(cell, str | Decimal | None) for cell in cells):
            column = Column(name, first, ["" if cell is None else str(cell) for cell in cells], lines)
            field = None if repeats_as_in_a_ledger(column, type_name) else first
    if field is None:
        return by_position(type_name, records, name, lines, "rows")
    return by_field(type_name, records, name, lines, "rows", field)


def _grid(name: str, header: list[str], records: list[Any], layout: Layout) -> Grid:
    texts, lines = [], []
    for number, record in enumerate(records, start=1):
        cells = [_as_cell(value, layout, name, number) for value in record]
        if any(cells):
            texts.append(cells)
            lines.append(number)
    cells_by_column = zip(*texts, strict=True) if texts else [()] * len(header)
    columns = [Column(name, each, cells, lines) for each, cells in zip(header, cells_by_column, strict=True)]
    # Nobody would see a warning about a hook's rows, so a total row is refused here, and never left out.
    if totals := set(lines).difference(without_totals(columns, [], trust_labels=True)[0].lines):
        raise WhysoError(f"{name}:{min(totals)}: this is a total row, which would be counted twice. Leave it out.")
    return Grid(name, without_spacers(columns), lines)


def _unpack(rows: Any) -> tuple[list[Any], list[Any]]:
    """The column names, if the source has any, and the rows. Duck typing spares us importing pandas."""
    if hasattr(rows, "itertuples"):
        if any(rows.index.names) or not all(isinstance(label, Real) for label in rows.index):
            rows = rows.reset_index()
        return list(rows.columns), list(rows.itertuples(index=False, name=None))
    records = [row if isinstance(row, tuple) else _fields_of(row) for row in rows]
    if description := getattr(rows, "description", None):
        return [column[0] for column in description], records
    first = records[0] if records else None
    if first is not None and hasattr(first, "keys"):
        return list(first.keys()), records
    return list(getattr(first, "_fields", ())), records


def _fields_of(row: Any) -> Any:
    return row.model_dump() if hasattr(row, "model_dump") else fields_of(row)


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
