"""Decides what identifies each row of a grid, and turns the grid into a document.

A row goes by its key columns or, in a ledger, by its position. In a table of triples, or with `--no-key`, each row is
one fact.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from whyso.errors import WhysoError
from whyso.kb.column_store import ColumnTable, StoredColumn
from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.tables.columns import Role, Typed, names_an_identifier, type_columns
from whyso.kb.tables.facts import FactWriter, identity, row_names, spelling_of, tidy
from whyso.kb.tables.grid import Column, Grid, excerpt
from whyso.kb.tables.layout import Layout
from whyso.logic.formulas import NO, YES, Signature, Value, YesNo
from whyso.logic.names import canonical, normalise
from whyso.logic.records import MemoryTable, Table
from whyso.logic.tokens import plain_value

_TRIPLE = ["subject", "predicate", "object"]
_CODE = re.compile(r"#?[^\W\d]+[-_]?[0-9][-\w]*")
_OTHER_KEY = "name the key with `whyso import --key COLUMN`, once for each of its columns"


def to_document(grid: Grid, type_name: str, layout: Layout) -> Document:
    """Type the grid's columns and return its facts, empty cells and declarations."""
    document = Document(grid.source, warnings=grid.warnings)
    grid = replace(grid, columns=_named_columns(grid))
    type_name = tidy(type_name)
    key: list[Column] = []
    typed: list[Typed] = []
    if layout.key is None and {identity(column.name) for column in grid.columns} >= set(_TRIPLE):
        arity, typed = 1, _add_triples(document, grid, layout)
    elif layout.key is not None and not layout.key:
        arity = len(grid.columns)
        _add_whole_rows(document, grid, type_name, [_find(grid, name).name for name in layout.text], layout)
    else:
        key = [_find(grid, name) for name in layout.key] if layout.key else grid.columns[:1]
        arity, typed = len(key), _add_keyed_rows(document, grid, type_name, key, layout)
        if arity == 1:
            _note_possible_rows(document, grid, type_name, "" if layout.header_row else key[0].name)
        if document.records[canonical(type_name, 1)].has_row_names:
            key = [replace(key[0], name="")]
    document.tables.add(canonical(type_name, arity))
    origin: Literal["file", "rows"] = "file" if grid.header_line else "rows"
    columns = {identity(each.column.name): _column_type(each) for each in typed}
    identifiers = frozenset(identity(each.column.name) for each in typed if names_an_identifier(each.column.name))
    document.shape = TableShape(type_name, origin, tuple(identity(each.name) for each in key), columns, identifiers)
    return document


def _column_type(typed: Typed) -> ColumnType:
    is_percentage = typed.kind == "number" and "%" in typed.column.distinct[0]
    return ColumnType(spelling_of(typed.column.name), "percentage" if is_percentage else typed.kind)


def _names_table(header: str, type_name: str) -> bool:
    """Whether the header is the table's name or its singular, as `Claim` is in `claims.csv`."""
    own = identity(header)
    return identity(type_name) in (own, f"{own}s", f"{own}es", f"{own.removesuffix('y')}ies")


def _note_possible_rows(document: Document, grid: Grid, type_name: str, header: str) -> None:
    """Remember the cells that may be rows: the header's key, titles and notes, unless they name the table."""
    cells = [(cell, line) for cell, line in ((header, grid.header_line), *grid.remarks) if cell and line]
    if keys := [(plain_value(cell), line) for cell, line in cells if not _names_table(cell, type_name)]:
        document.header_keys[document.signature(type_name, 1)] = keys
        document.records[canonical(type_name, 1)].headers = [(key, f"{document.source}:{line}") for key, line in keys]


def _named_columns(grid: Grid) -> list[Column]:
    """Drop an unnamed column of row numbers. Refuse any later unnamed column, and two with one name."""
    columns = grid.columns
    if not columns[0].name and len(columns) > 1 and _counts_rows(columns[0]):
        columns = columns[1:]
    seen: dict[str, Column] = {}
    for column in columns:
        if not column.name and column is not columns[0]:
            raise column.error(column.distinct[0], "is under an empty header. Name the column, or delete it.")
        if (twin := seen.setdefault(identity(column.name), column)) is not column:
            raise WhysoError(
                f"{grid.header_place}: the columns {excerpt(twin.name)} and {excerpt(column.name)} "
                "would be one predicate. Rename one of them."
            )
    return columns


def _counts_rows(column: Column) -> bool:
    """Whether the column only numbers the rows, as the unnamed first column from pandas or R does."""
    return any(list(column.cells) == [str(n + start) for n in range(len(column.cells))] for start in (0, 1))


def _find(grid: Grid, name: str) -> Column:
    for column in grid.columns:
        if identity(column.name) == identity(normalise(name)):
            return column
    names = ", ".join(excerpt(column.name) for column in grid.columns)
    raise WhysoError(f"{grid.header_place}: there is no column {excerpt(name)}. The columns are {names}.")


def _add_keyed_rows(
    document: Document, grid: Grid, type_name: str, key_columns: list[Column], layout: Layout
) -> list[Typed]:
    """Add the list of keys and a predicate for each other column. Return those columns."""
    verbatim = [_find(grid, name).name for name in layout.text]
    others = [column for column in grid.columns if all(column is not key for key in key_columns)]
    roles = [_with_role(column, "key", verbatim) for column in key_columns]
    typed = type_columns(grid, roles + [_with_role(column, "value", verbatim) for column in others], layout)
    key_parts, cells = typed[: len(key_columns)], typed[len(key_columns) :]
    first, name = key_parts[0], canonical(type_name, 1)
    may_be_keyless = layout.key is None and others and first.column.name
    if may_be_keyless and (repeats_as_in_a_ledger(first.column, type_name) or _is_unlikely_key(first, others)):
        _refuse_repeated_ids(grid, type_name)
        key_parts, cells = [], _typed_as_values(grid, verbatim, layout)
    for part in key_parts:
        _require_filled(part, f"the key {excerpt(part.column.name)}", f", or {_OTHER_KEY}")
    keys = [part.stored for part in key_parts] or [StoredColumn(row_names(name, range(len(grid.lines))))]
    lines, size = grid.lines, len(key_columns)
    # In a plain list a repeat says the same thing twice. Elsewhere it may be a second claim or a correction.
    if key_parts and _has_repeats(key_parts):
        whole_keys = list(zip(*(part.values for part in key_parts), strict=True))
        problem = _describe_repeat(grid, whole_keys, key_columns, "key")
        if others:
            raise WhysoError(f"{problem} {_advice_on_keys(others)}")
        document.warnings.append(problem)
        listed = dict(zip(whole_keys, lines, strict=True))
        keys, lines = list(map(StoredColumn, zip(*listed, strict=True))), list(listed.values())
    writer, stored = FactWriter(document, grid.header_line), ColumnTable(name, grid.source, keys, lines)
    writer.add_list(type_name, stored)
    for part, column in zip(key_parts, stored.key_columns, strict=False):
        stored.fields.update({plain_value(part.column.name): column} if part.column.name else {})
    flat_fields: dict[Signature, Any] = {}
    for each in cells:
        spelling, field = spelling_of(each.column.name), plain_value(each.column.name)
        if each.kind == "yes/no" and identity(spelling) == identity(type_name):
            raise WhysoError(
                f"{grid.header_place}: the table's name makes every row {excerpt(type_name)}, which the "
                f"column {excerpt(spelling)} may deny. Rename one, or use `whyso import --type NAME`."
            )
        column = stored.fields[field] = each.stored
        flat_fields.update(dict.fromkeys(writer.add_column(type_name, spelling, stored, each.kind, column), field))
    table: Table = stored
    table.is_positional, table.has_row_names = len(key_parts) != 1, not key_parts
    if size == 1:
        table.key_field, table.flat_fields = (first.column.name or None) if key_parts else None, flat_fields
    is_amounts = size == 1 and first.kind == "number" and not names_an_identifier(first.column.name)
    if is_amounts and len(lines) < len(grid.lines):
        # A lone column of amounts: its list has each once, but its records must have every row.
        rows: dict[Value, Any] = {Decimal(at): {first.column.name: cell} for at, cell in enumerate(first.values)}
        table = MemoryTable(name, rows, grid.source, dict(zip(rows, grid.lines, strict=True)), is_positional=True)
    document.records[name] = table
    if len(cells) > 1 and len({each.kind for each in cells}) == 1:
        # A matrix is indexed by the names of its columns.
        document.record_values.update(plain_value(each.column.name) for each in cells)
    return cells


def _has_repeats(key: list[Typed]) -> bool:
    first = key[0]
    if len(key) > 1:
        return len(set(zip(*(part.values for part in key), strict=True))) < len(first.values)
    return len(first.column.distinct if first.values is first.column.cells else set(first.values)) < len(first.values)


def _with_role(column: Column, role: Role, verbatim: list[str]) -> tuple[Column, Role]:
    return column, "verbatim" if column.name in verbatim else role


def _typed_as_values(grid: Grid, verbatim: list[str], layout: Layout) -> list[Typed]:
    """Type every column of a table that has no key."""
    return type_columns(grid, [_with_role(column, "value", verbatim) for column in grid.columns], layout)


def _is_unlikely_key(first: Typed, others: list[Column]) -> bool:
    """Whether dates or amounts stand first beside an ID column. They are often distinct only by chance."""
    if not any(names_an_identifier(column.name) for column in others):
        return False
    has_fractions = first.kind == "number" and "." in "".join(map(str, first.values))
    has_dates = first.kind == "date" and not any(isinstance(value, datetime) for value in first.values)
    return has_dates or has_fractions


def _is_own_id(header: str, type_name: str) -> bool:
    """Whether the header names the id of this table's rows, as `ID` and `Claim ID` do in `claims.csv`."""
    subject = identity(header).rpartition(" ")[0]
    return names_an_identifier(header) and (not subject or _names_table(subject, type_name))


def is_keyed_by_own_name(table: Table) -> bool:
    """Whether the key is named for the table's rows, as `Class` and `Class ID` are in `classes`, and `Email` is not."""
    header = table.key_field or ""
    return _names_table(header, table.name) or (" " in identity(header) and _is_own_id(header, table.name))


def _refuse_repeated_ids(grid: Grid, type_name: str) -> None:
    """Refuse a table with no key if its rows' own id repeats, in whichever column."""
    for column in grid.columns:
        # Beyond the first column, a bare `Code` or `Phone` is no evident id.
        is_id = _is_own_id(column.name, type_name) and (" " in identity(column.name) or identity(column.name) == "id")
        if is_id and len(column.distinct) < column.filled:
            ids = [cell or at for at, cell in enumerate(column.cells)]
            repeat = _describe_repeat(grid, ids, [column], "id")
            raise WhysoError(f"{repeat} Keep one row for each, or rename {excerpt(column.name)} if it is no key.")


def repeats_as_in_a_ledger(first: Column, type_name: str) -> bool:
    """Whether the first column repeats and is no id. A repeated id may be a correction, so that is an error.

    A header such as `ID`, or `Claim` in `claims`, names the row's own id. `Account ID`, or codes such as A17, may name
    something else, and are taken to do so if they repeat too often to be a typo.
    """
    filled = first.filled
    if len(first.distinct) == filled or _names_table(first.name, type_name) or _is_own_id(first.name, type_name):
        return False
    if names_an_identifier(first.name):
        return 2 * len(first.distinct) <= filled
    return not all(map(_CODE.fullmatch, first.examples)) or 5 * len(first.distinct) < 4 * filled


def _require_filled(typed: Typed, what: str, remedy: str = "") -> None:
    if (column := typed.column).filled < len(column.cells):
        raise WhysoError(
            f"{column.source}:{column.line_of('')}: {what} is empty. Fill it in or delete the row{remedy}."
        )


def _describe_repeat(grid: Grid, keys: Sequence[Any], columns: list[Column], what: str) -> str:
    seen: dict[Any, int] = {}
    index = next(index for index, key in enumerate(keys) if seen.setdefault(key, index) != index)
    cells = ", ".join(excerpt(column.cells[index]) for column in columns)
    first = grid.lines[seen[keys[index]]]
    return f"{grid.source}:{grid.lines[index]}: the {what} {cells} is repeated from line {first}."


def _advice_on_keys(others: list[Column]) -> str:
    advice = (
        f"Keep one row for each key, {_OTHER_KEY}, or give one fact per row with `--no-key`. "
        "If every row counts, as in a ledger, put a column first that numbers the rows."
    )
    candidates = [excerpt(column.name) for column in others if len(column.distinct) == len(column.cells)]
    return f"{advice} Columns without repeats: {', '.join(candidates)}." if candidates else advice


def _add_triples(document: Document, grid: Grid, layout: Layout) -> list[Typed]:
    """Add one fact for each row. Return the objects of each predicate, typed as a column."""
    subjects, predicates, objects = (_find(grid, name) for name in _TRIPLE)
    for column in grid.columns:
        if identity(column.name) not in _TRIPLE and column.distinct:
            raise WhysoError(
                f"{grid.header_place}: triples have no place for the column {excerpt(column.name)}, which "
                "may limit when they hold. Delete it, or give one fact per row with `whyso import --no-key`."
            )
    # The objects of each predicate are typed as a column of their own, which `text` may name.
    verbatim = [name if name in predicates.cells else _find(grid, name).name for name in layout.text]
    typed_subjects, typed_predicates = type_columns(
        grid, [_with_role(subjects, "key", verbatim), (predicates, "verbatim")], layout
    )
    _require_filled(typed_subjects, "the subject")
    _require_filled(typed_predicates, "the predicate")
    positions: dict[str, list[int]] = {}
    for index, name in enumerate(predicates.cells):
        positions.setdefault(canonical(spelling_of(name), 2), []).append(index)
    groups = [
        Column(grid.source, predicates.cells[at[0]], [objects.cells[i] for i in at], [grid.lines[i] for i in at])
        for at in positions.values()
    ]
    subject_values = dict(zip(subjects.cells, typed_subjects.values, strict=True))
    verbatim += [each.name for each in groups if objects.name in verbatim or _refers_to_names(each, subject_values)]
    roles = [_with_role(group, "value", verbatim) for group in groups]
    typed, writer = type_columns(grid, roles, layout), FactWriter(document, grid.header_line)
    for at, each in zip(positions.values(), typed, strict=True):
        keys = [(typed_subjects.values[index],) for index in at]
        _refuse_repeated_numbers(keys, each)
        writer.add_cells(spelling_of(each.column.name), keys, each)
        if each.kind in ("yes/no", "empty"):
            writer.declare("column", spelling_of(each.column.name), 1)
    return typed


def _refuse_repeated_numbers(subjects: Sequence[Any], objects: Typed) -> None:
    """Refuse `Ann,paid,40` twice: it may be two payments, which a total would count once."""
    seen: dict[Any, int] = {}
    for subject, value, line in zip(subjects, objects.values, objects.column.lines, strict=True):
        if isinstance(value, Decimal) and (first := seen.setdefault((subject, value), line)) != line:
            raise WhysoError(
                f"{objects.column.source}:{line}: this triple is repeated from line {first}, and a total would count "
                "it once. Delete one of the two, or use a table with a key for each row."
            )


def _refers_to_names(objects: Column, subjects: dict[str, Any]) -> bool:
    """Whether every object is also a subject that was kept as text, such as the section `1.10`."""
    return bool(objects.distinct) and all(isinstance(subjects.get(cell), str) for cell in objects.distinct)


def _add_whole_rows(document: Document, grid: Grid, name: str, verbatim: list[str], layout: Layout) -> None:
    """Add one fact for each row, with every cell as an argument."""
    typed = _typed_as_values(grid, verbatim, layout)
    words = {YES: "yes", NO: "no"}
    arguments = [[words[v] if isinstance(v, YesNo) else v for v in each.values] for each in typed]
    rows: list[Any] = list(zip(*arguments, strict=True))
    if len(set(rows)) < len(rows):
        raise WhysoError(
            f"{_describe_repeat(grid, rows, grid.columns, 'row')} A total would count it once. "
            "Delete one of the two, or add a column that tells them apart."
        )
    lines = dict(zip(rows, grid.lines, strict=True))
    writer = FactWriter(document, grid.header_line)
    writer.add_facts(name, len(typed), {row: line for row, line in lines.items() if None not in row})
    writer.add_blanks(name, len(typed), {row: line for row, line in lines.items() if None in row})
    table = ColumnTable(canonical(name, 1), grid.source, list(map(StoredColumn, arguments)), grid.lines)
    table.fields = dict(zip((plain_value(each.name) for each in grid.columns), table.key_columns, strict=True))
    table.is_positional = True
    document.records[table.name] = table
