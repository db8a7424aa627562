"""Checks tables against each other, which no reader of a single file can do.

Parts of one table (`jan/claims.csv`, `feb/claims.csv`, a hook's `claims`) get the checks that one file would get.
Where tables of two kinds share a column and a key, cells that disagree become doubts, since `approved(1)` cannot
say whether it is about order 1 or vendor 1.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from itertools import combinations
from pathlib import Path
from typing import Any, cast

from whyso.errors import WhysoError
from whyso.kb.document import ColumnType, Document, TableShape
from whyso.kb.record_views import JoinedTable
from whyso.logic.formulas import Row, Signature, Value
from whyso.logic.names import canonical
from whyso.logic.printer import show_value
from whyso.logic.records import Table

# How browsers and file managers name a second file. A year, as in `tax (2026)`, is not a copy's number.
_COPY = r"(?:copy|kopie|copie|copia|cópia)"
_COPY_MARKS = re.compile(rf"^copy of |(?: ?\([0-9]{{1,3}}\)| - {_COPY}| \((?:another )?{_COPY}\))+$", re.IGNORECASE)
# `hard copy.csv` may be a name of its own, so this form counts only beside a table with the shorter name.
_POSSIBLE_COPY_MARK = re.compile(rf"[ _-]{_COPY}(?: ?[0-9]{{1,3}})?$", re.IGNORECASE)


def reconcile(documents: Iterable[Document]) -> list[Document]:
    """Return the documents to index, each with its inner ones. The originals, which may be cached, are never changed.

    Raises `WhysoError` if the parts of one table repeat a key, or give a column two types.
    """
    documents = [each for document in documents for each in (document, *document.inner)]
    parts = {at: _Part(document, document.shape) for at, document in enumerate(documents) if document.shape}
    names = {canonical(part.name, 1) for part in parts.values()}
    tables: dict[tuple[str, int], list[_Part]] = {}
    for part in parts.values():
        if part.shape.origin == "file":
            name = _COPY_MARKS.sub("", part.name) or part.name
            shorter = _POSSIBLE_COPY_MARK.sub("", name)
            part.join_table(shorter if canonical(shorter, 1) in names else name)
        tables.setdefault((canonical(part.name, 1), len(part.shape.key)), []).append(part)
    for table in tables.values():
        if len(table) > 1:
            _check_wrappers(table)
            _number_rows(table)
            _check_columns(table)
            _check_repeats(table)
            _fill_missing_columns(table)
    _withdraw_disagreements(list(tables.values()))
    return _with_joined_records([parts[at].document if at in parts else each for at, each in enumerate(documents)])


def _with_joined_records(documents: list[Document]) -> list[Document]:
    """Give every part of a table the records of all its parts. A file that was named twice counts once."""
    parts: dict[str, dict[object, Table]] = {}
    for at, document in enumerate(documents):
        for name, table in document.records.items():
            parts.setdefault(name, {}).setdefault((_file_of(document) or at, table.name), table)
    joined = {}
    for name, tables in parts.items():
        first, *others = [table for table in tables.values() if table or table.headers] or tables.values()
        if any(other.is_positional != first.is_positional for other in others):
            sources = " and ".join(each.source for each in documents if name in each.records)
            raise WhysoError(f"{sources} are all named {name}, but are not keyed alike. Rename one of them.")
        joined[name] = JoinedTable(name, [first, *others]) if others else first
    shared = [
        {name: joined[name] for name, table in each.records.items() if joined[name] is not table} for each in documents
    ]
    return [
        replace(each, records=each.records | new) if new else each for each, new in zip(documents, shared, strict=True)
    ]


def _file_of(document: Document) -> str | None:
    return os.path.realpath(document.source) if document.shape and document.shape.origin == "file" else None


class _Part:
    """One table's document. It is copied before its first change."""

    def __init__(self, document: Document, shape: TableShape) -> None:
        self.name, self.source = shape.name, document.source
        self.hold(document, shape)

    def hold(self, document: Document, shape: TableShape) -> None:
        self.document = self._original = document
        self.shape, self.records = shape, document.records.get(canonical(shape.name, 1))
        self.columns = dict(shape.columns)
        self.key_size = len(shape.key)
        self.keys = document.facts.get(Signature(canonical(shape.name, self.key_size), self.key_size), {})

    def _editable(self) -> Document:
        if self.document is self._original:
            original = self._original
            self.document = replace(
                original,
                facts={signature: dict(rows) for signature, rows in original.facts.items()},
                blanks={signature: dict(rows) for signature, rows in original.blanks.items()},
                blank_reasons=dict(original.blank_reasons),
                spellings=dict(original.spellings),
                tables=set(original.tables),
                types=set(original.types),
                header_keys=dict(original.header_keys),
                records=dict(original.records),
            )
        return self.document

    def join_table(self, name: str) -> None:
        """List a copy's keys under the name of the table that it is a copy of, too."""
        if name != self.name and self.key_size:
            document = self._editable()
            signature = document.signature(name, self.key_size)
            document.facts[signature] = self.keys
            document.tables.add(signature.predicate)
            if self.records is not None:
                document.records[canonical(name, 1)] = self.records
            if self.key_size == 1:
                document.types.add(signature.predicate)
            for header_key in self._original.header_keys.values():
                document.header_keys[signature] = header_key
        self.name = name

    @property
    def is_keyless(self) -> bool:
        return self.records is not None and self.records.has_row_names

    def has_a_fixed_key(self, keyless: "_Part") -> bool:
        """Whether its key is more than a first column that happens not to repeat in this part."""
        is_stored = self.shape.origin == "file" and keyless.shape.origin != "file"
        return is_stored or self.shape.key[0] not in keyless.columns

    def cells(self, column: str) -> dict[Row, Value | bool]:
        """Map each key to its cell in the column, leaving out empty cells."""
        spelling, kind = self.columns[column]
        facts, size = self._original.facts, self.key_size
        if kind == "yes/no":
            predicate = canonical(spelling, size)
            return {key: sign for sign in (True, False) for key in facts.get(Signature(predicate, size, sign), ())}
        return {row[:-1]: row[-1] for row in facts.get(Signature(canonical(spelling, size + 1), size + 1), ())}

    def doubt(self, column: ColumnType, key: Row, reason: str, cell: Value | bool | None = None) -> None:
        """Record the key's cell as missing, and withdraw the fact that `cell` gave."""
        document = self._editable()
        blanks: list[tuple[Value | None, ...]] = [] if column.kind == "yes/no" else [(*key, None)]
        if column.kind in ("yes/no", "empty"):
            blanks.append(key)
        for blank in blanks:
            signature = document.signature(column.spelling, len(blank))
            document.blanks.setdefault(signature, {})[blank] = self.keys[key]
            document.blank_reasons[signature, blank] = reason
        if cell is not None:
            row = key if isinstance(cell, bool) else (*key, cell)
            document.rows(column.spelling, len(row), cell is not False).pop(row, None)


def _check_wrappers(table: list[_Part]) -> None:
    """Refuse to join the `data` of `orders.json` with the `data` of `users.json`, or two files' `Sheet1`."""
    inner = [part for part in table if part.shape.is_inner]
    for part in inner[1:]:
        if Path(part.source).name != Path(inner[0].source).name and part.columns.keys() != inner[0].columns.keys():
            raise WhysoError(
                f"{inner[0].source} and {part.source} each hold a table named {part.name}, with different columns. "
                "Rename one table, or give both the same columns if they are parts of one."
            )


def _number_rows(table: list[_Part]) -> None:
    """If any part has no key, key them all by position, running on from part to part."""
    keyless = next((part for part in table if part.is_keyless), None)
    if keyless is None:
        return
    # Imported here, so that a question whose tables are all in the cache starts sooner.
    from whyso.kb.tables.records import by_position

    starts: dict[object, int] = {}
    seen: dict[str, tuple[str, str, int]] = {}
    end = 0
    for part in table:
        if (records := part.records) is None or (not part.is_keyless and part.has_a_fixed_key(keyless)):
            raise WhysoError(
                f"{keyless.source} and {part.source} are one table, but only the second has a key for each row. "
                "Give every row its own key, or rename one table."
            )
        rows, lines = list(records.values()), [records.place(key)[1] for key in records]
        if (start := starts.setdefault(_file_of(part.document) or part, end)) == end:
            end += len(rows)
            # A second download of a ledger repeats the rows of the first.
            for row, line in zip(map(repr, rows), lines, strict=True) if part.shape.origin == "file" else ():
                name, source, other_line = seen.setdefault(row, (part.shape.name, part.source, line))
                if name != part.shape.name:
                    raise WhysoError(
                        f"{part.source}:{line}: this row is repeated from {source}:{other_line}, which is part "
                        "of the same table. Keep one of the two, or rename one table."
                    )
        numbered = by_position(part.name, rows, part.source, lines, part.shape.origin, start)
        part.hold(numbered, cast(TableShape, numbered.shape))


def _check_columns(table: list[_Part]) -> None:
    first_of_kind: dict[str, dict[str, _Part]] = {}
    key_holders = {name: part for part in table for name in part.shape.key}
    for part in table:
        for name, column in part.columns.items():
            if holder := key_holders.get(name):
                raise WhysoError(
                    f"{part.source} and {holder.source} are one table, but the column {column.spelling!r} is the key "
                    "only in the second. Put the same column first in both, or rename one table."
                )
            if column.kind != "empty":
                first_of_kind.setdefault(name, {}).setdefault(column.kind, part)
    for name, holders in first_of_kind.items():
        if len(holders) > 1 and not (holders.keys() == {"number", "text"} and _may_mix(table, name)):
            (kind, part), (other_kind, other), *_ = holders.items()
            raise WhysoError(
                f"{part.source} and {other.source} are one table, but the column {part.columns[name].spelling!r} "
                f"holds {kind} cells in the first and {other_kind} cells in the second. "
                "Write it the same way in both, or rename one table."
            )


def _may_mix(table: list[_Part], column: str) -> bool:
    """Whether one file with all these cells would be a text column: codes, or names of which a few are numbers."""
    parts = [part for part in table if column in part.columns]
    cells = [cell for part in parts if part.key_size for cell in part.cells(column).values()]
    texts = [cell for cell in cells if isinstance(cell, str)]
    are_codes = any(column in part.shape.identifiers for part in parts) or any(map(str.isdigit, texts))
    return are_codes or 2 * len(texts) > len(cells)


def _check_repeats(table: list[_Part]) -> None:
    holders: dict[Any, list[tuple[_Part, int]]] = {}
    repeats: dict[tuple[_Part, _Part], list[Row]] = {}
    for part in table:
        for key, line in (part.keys if part.key_size else _rows_with_numbers(part.document)).items():
            earlier = holders.setdefault(key, [])
            for other, other_line in earlier:
                if other.shape.origin != part.shape.origin:
                    repeats.setdefault((other, part), []).append(key)
                elif (part.columns or other.columns or not part.key_size) and not _is_one_file(part, other):
                    what = f"the key {_show(key)}" if part.key_size else "this row"
                    raise WhysoError(
                        f"{part.source}:{line}: {what} is repeated from {other.source}:{other_line}, which is part "
                        "of the same table. Keep one of the two, give each row its own key, or rename one table."
                    )
            earlier.append((part, line))
    # A host may hand over a stored row again, or add cells to it, but may not contradict it.
    for (first, second), keys in repeats.items():
        for column in first.columns.keys() & second.columns.keys() if first.key_size else ():
            cells, others = first.cells(column), second.cells(column)
            for key in keys:
                if key in cells and key in others and not _agree(cells[key], others[key]):
                    raise WhysoError(
                        f"{second.source}:{second.keys[key]}: the key {_show(key)} is repeated from "
                        f"{first.source}:{first.keys[key]} with another {first.columns[column].spelling!r}. "
                        "Keep one row for each key, or rename one table."
                    )


def _rows_with_numbers(document: Document) -> dict[Any, int]:
    """The facts that a total would count once, however many parts repeat them."""
    facts = ((signature, row, line) for signature, rows in document.facts.items() for row, line in rows.items())
    return {(signature, row): line for signature, row, line in facts if isinstance(row[-1], Decimal) and row[1:]}


def _is_one_file(part: _Part, other: _Part) -> bool:
    return part.shape.origin == "file" and os.path.realpath(part.source) == os.path.realpath(other.source)


def _fill_missing_columns(table: list[_Part]) -> None:
    """Give each part an empty cell for every column that only other parts have."""
    for name in dict.fromkeys(name for part in table for name in part.shape.columns):
        holders = [part for part in table if name in part.columns]
        if len(holders) == len(table) or not table[0].key_size:
            continue
        holder = min(holders, key=lambda part: part.columns[name].kind == "empty")
        column, covered = holder.columns[name], {key for part in holders for key in part.keys}
        for part in table:
            if name not in part.columns:
                reason = f"{part.source} lacks the column {column.spelling!r} that {holder.source} has. Add it"
                for key in part.keys:
                    if key not in covered:
                        part.doubt(column, key, reason)


def _withdraw_disagreements(tables: list[list[_Part]]) -> None:
    sharing: dict[tuple[str, int], list[list[_Part]]] = {}
    for table in tables:
        for name in dict.fromkeys(name for part in table if part.key_size for name in part.columns):
            sharing.setdefault((name, table[0].key_size), []).append(table)
    for (name, _), holders in sharing.items():
        if len(holders) == 1:
            continue
        rows = [{key: part for part in table for key in part.keys} for table in holders]
        for (table, keys), (other_table, other_keys) in combinations(zip(holders, rows, strict=True), 2):
            if not (shared := [key for key in keys if key in other_keys]):
                continue
            cells, others = _cells(table, name), _cells(other_table, name)
            for key in shared:
                cell, other = cells.get(key), others.get(key)
                if not _agree(cell, other):
                    spelling = next(part.columns[name].spelling for part in table if name in part.columns)
                    reason = (
                        f"the column {spelling!r} is {_show_cell(cell)} for {_show(key)} in {keys[key].source}, but "
                        f"{_show_cell(other)} in {other_keys[key].source}. Rename one of the two columns"
                    )
                    for part in (*table, *other_table):
                        if key in part.keys and name in part.columns:
                            part.doubt(part.columns[name], key, reason, cell if part in table else other)


def _cells(table: list[_Part], column: str) -> dict[Row, Value | bool]:
    return {key: cell for part in table if column in part.columns for key, cell in part.cells(column).items()}


def _agree(cell: object, other: object) -> bool:
    """Python takes True for 1, but `yes` and 1 are different facts."""
    return cell == other and isinstance(cell, bool) == isinstance(other, bool)


def _show(key: Row) -> str:
    return ", ".join(map(show_value, key))


def _show_cell(cell: Value | bool | None) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "empty" if cell is None else show_value(cell)
