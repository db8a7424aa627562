"""A table of nested records, with a flat predicate for each top-level field of plain values."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from whyso import limits
from whyso.errors import WhysoError
from whyso.kb.column_store import ColumnTable, StoredColumn
from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.tables.facts import FactWriter, can_name_predicate, empty_table, identity, row_names, spelling_of, tidy
from whyso.kb.tables.nested import names_in
from whyso.logic.formulas import Value, YesNo
from whyso.logic.names import canonical
from whyso.logic.printer import show_value
from whyso.logic.records import MemoryTable

Origin = Literal["file", "rows", "hook"]


def from_list(name: str, items: list[Any], source: str, lines: Sequence[int], origin: Origin = "file") -> Document:
    """Return converted items as a table, keyed by their `id` field, or else by position."""
    if not items:
        return empty_table(name, source)
    if (field := id_field(items)) is None:
        return by_position(name, items, source, lines, origin)
    return by_field(name, items, source, lines, origin, field)


def id_field(items: list[Any]) -> str | None:
    """The field named `id`, in any letter case, if some item has it."""
    fields = dict.fromkeys(field for item in items if type(item) is dict for field in item)
    return "id" if "id" in fields else next((field for field in fields if str(field).lower() == "id"), None)


def is_object_of_objects(data: Any) -> bool:
    return type(data) is dict and {type(each) for each in data.values()} - {type(None)} == {dict}


def by_field(name: str, items: list[Any], source: str, lines: Sequence[int], origin: Origin, field: str) -> Document:
    """Return records as a table keyed by this field. Raises `WhysoError` if one lacks or repeats a key."""
    positions: dict[Value, int] = {}
    for at, (item, line) in enumerate(zip(items, lines, strict=True)):
        key = item.get(field) if type(item) is dict else None
        if key is None or isinstance(key, dict | list):
            raise WhysoError(
                f"{source}:{line}: record {at + 1} of {name} has no text or number in {field!r}, which is the table's "
                "key. Give every record one, or rename the field to key the table by position."
            )
        if (first := positions.setdefault(key, at)) != at:
            raise WhysoError(
                f"{source}:{line}: the key {show_value(key)} of record {at + 1} is repeated from record {first + 1}, "
                f"on line {lines[first]}. Keep one record for each {field!r}, or rename the field if it is no key."
            )
    return by_key(name, dict(zip(positions, items, strict=True)), source, lines, origin, field)


def by_key(
    name: str, rows: dict[Value, Any], source: str, lines: Sequence[int], origin: Origin, key_field: str | None = None
) -> Document:
    """Return records as a table under the keys that they have."""
    table = MemoryTable(canonical(tidy(name), 1), rows, source, dict(zip(rows, lines, strict=True)))
    table.key_field = key_field or _field_holding_keys(rows)
    return _with_flat_facts(tidy(name), table, list(rows), origin, key_field)


def _field_holding_keys(rows: dict[Value, Any]) -> str | None:
    """Return the field that repeats each record's key, if there is one."""
    for field in filter(lambda field: isinstance(field, str), next(iter(rows.values())) or ()):
        if all(record and record.get(field) == key for key, record in rows.items()):
            return str(field)
    return None


def by_position(
    name: str, items: list[Any], source: str, lines: Sequence[int], origin: Origin, start: int = 0
) -> Document:
    """Return items as a table with no key. In flat facts, its rows are numbered from `start`."""
    rows: dict[Value, Any] = {Decimal(at): item for at, item in enumerate(items)}
    table = MemoryTable(canonical(tidy(name), 1), rows, source, dict(zip(rows, lines, strict=True)), is_positional=True)
    table.lists_values = not any(isinstance(item, dict | list) for item in items)
    table.has_row_names = not table.lists_values
    keys = items if table.lists_values else row_names(table.name, range(start, start + len(items)))
    return _with_flat_facts(tidy(name), table, keys, origin)


def _with_flat_facts(
    name: str, table: MemoryTable, keys: list[Any], origin: Origin, skipped: str | None = None
) -> Document:
    """Return the table's document, with its list of keys and a predicate for each plain field but `skipped`."""
    records, lines = list(table.rows.values()), list(table.lines.values())
    document = Document(table.source, tables={table.name}, records={table.name: table})
    document.record_values = names_in(records)
    writer = FactWriter(document)
    listed = dict(zip(keys, lines, strict=True))
    if None in listed:
        writer.add_blanks(name, 1, {(None,): listed.pop(None)})
    stored = ColumnTable(table.name, table.source, [StoredColumn(list(listed))], list(listed.values()))
    writer.add_list(name, stored)
    fields = dict.fromkeys(field for record in records if type(record) is dict for field in record)
    fields.pop(skipped, None)
    if len(fields) * len(records) > limits.DATA_VALUES:
        document.warnings.append(f"{table.source}: {name} has too many fields for flat predicates. Read it by path.")
        fields = {}
    # `userId` and `user_id` would be one predicate, so they can only be read by path.
    uses = Counter(identity(field) for field in fields if isinstance(field, str))
    columns, flat_fields = {}, {}
    for field in (field for field in fields if isinstance(field, str) and uses[identity(field)] == 1):
        cells = [record.get(field) if type(record) is dict else None for record in records]
        values = [None if isinstance(cell, dict | list) else cell for cell in cells]
        kind, spelling = _kind(values), spelling_of(field)
        is_nested = kind == "empty" and values != cells
        names_the_list = kind == "yes/no" and identity(field) == identity(name)
        if is_nested or names_the_list or not can_name_predicate(spelling, 1 if kind == "yes/no" else 2):
            continue
        flat_fields.update(dict.fromkeys(writer.add_column(name, spelling, stored, kind, StoredColumn(values)), field))
        columns[identity(field)] = ColumnType(spelling, kind)
    table.flat_fields = flat_fields
    key = identity(table.key_field) if table.key_field else ""
    columns.pop(key, None)
    document.shape = TableShape(name, origin, (key,), columns, frozenset(columns))
    return document


def _kind(values: list[Any]) -> Any:
    """The kind of a column's values. One that mixes kinds counts as text."""
    types = set(map(type, values)) - {type(None)}
    kinds = (("empty", ()), ("yes/no", YesNo), ("number", Decimal), ("date", date))
    return next((kind for kind, base in kinds if all(issubclass(each, base) for each in types)), "text")
