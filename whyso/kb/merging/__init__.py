"""Checks tables against each other, which no reader of a single file can do.

`one_table.py` joins the parts of one table, and `shared_columns.py` compares different tables that share a column.

Only what is new since an earlier KB is checked, by looking its keys up in the rest. So a user's rows cost the same
beside a table of any size, and an edit to one table redoes only the checks that it took part in.
"""

import re
from collections.abc import Iterable, Mapping

from whyso.errors import WhysoError
from whyso.kb.document import Document, TableShape
from whyso.kb.merging.one_table import join_parts
from whyso.kb.merging.parts import Part
from whyso.kb.merging.shared_columns import withdraw_disagreements
from whyso.kb.record_views import JoinedTable
from whyso.logic.names import canonical
from whyso.logic.records import Table

# How browsers and file managers name a second file. A year, as in `tax (2026)`, is not a copy's number.
_COPY = r"(?:copy|kopie|copie|copia|cópia)"
_COPY_MARKS = re.compile(rf"^copy of |(?: ?\([0-9]{{1,3}}\)| - {_COPY}| \((?:another )?{_COPY}\))+$", re.IGNORECASE)
# `hard copy.csv` may be a name of its own, so this form counts only beside a table with the shorter name.
_POSSIBLE_COPY_MARK = re.compile(rf"[ _-]{_COPY}(?: ?[0-9]{{1,3}})?$", re.IGNORECASE)


class Merged:
    """The result of the checks. `documents` has those to index, including each sheet or other inner table.

    The given documents may be cached, so they are never changed. Raises `WhysoError` if the parts of one table repeat a
    key, or give a column two types.
    """

    def __init__(self, documents: Iterable[Document], earlier: "Merged | None" = None) -> None:
        documents = [each for document in documents for each in (document, *document.inner)]
        settled = earlier._still_valid(documents) if earlier else {}
        names = _file_names([document.shape for document in documents if document.shape])
        self._parts: dict[int, Part] = {}
        tables: dict[tuple[str, int], list[Part]] = {}
        for at, document in enumerate(documents):
            if shape := document.shape:
                name, old = _table_name(shape, names), settled.pop(id(document), None)
                part = self._parts[at] = old.for_next_kb() if old and old.name == name else Part(document, shape, name)
                tables.setdefault((canonical(name, 1), len(shape.key)), []).append(part)
        for table in tables.values():
            if len(table) > 1 and any(part.is_new for part in table):
                join_parts(table)
        # The parts whose results depend on each other.
        self._groups = [*tables.values(), *withdraw_disagreements(list(tables.values()))]
        checked = [self._parts[at].finish() if at in self._parts else each for at, each in enumerate(documents)]
        self.documents = _with_joined_records(checked)

    def _still_valid(self, documents: list[Document]) -> dict[int, "Part"]:
        """Return the parts that were checked only against documents still present, by their document's `id`."""
        present = set(map(id, documents))
        broken = (group for group in self._groups if not all(id(part.given) in present for part in group))
        stale = {part for group in broken for part in group}
        return {id(part.given): part for part in self._parts.values() if part not in stale}


def _without_copy_marks(name: str) -> str:
    return _COPY_MARKS.sub("", name) or name


def _file_names(shapes: list[TableShape]) -> dict[str, set[str | None]]:
    """Map each table's own name to the `file_name` of all the tables that have it."""
    names: dict[str, set[str | None]] = {}
    for shape in shapes:
        names.setdefault(canonical(shape.name, 1), set()).add(shape.file_name and _without_copy_marks(shape.file_name))
    return names


def _table_name(shape: TableShape, names: Mapping[str, set[str | None]]) -> str:
    """Return the name of the table that a document is part of: `claims` for `claims (1).csv`.

    The sheets `Claims` of `jan.xlsx` and `feb.xlsx` are one table, so they do not take their files' names.
    """
    if shape.origin != "file":
        return shape.name
    is_one_workbook = len(names[canonical(shape.name, 1)]) == 1
    name = _without_copy_marks(shape.file_name if shape.file_name and is_one_workbook else shape.name)
    shorter = _POSSIBLE_COPY_MARK.sub("", name)
    return shorter if canonical(shorter, 1) in names else name


def _with_joined_records(documents: list[Document]) -> list[Document]:
    """Give every part of a table the records of all its parts. A file that was named twice counts once."""
    parts: dict[str, dict[object, Table]] = {}
    for at, document in enumerate(documents):
        for name, table in document.records.items():
            parts.setdefault(name, {}).setdefault((document.file or at, table.name), table)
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
        each.amended(records=each.records | new) if new else each for each, new in zip(documents, shared, strict=True)
    ]
