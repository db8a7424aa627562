"""Facts from tables: CSV, TSV, JSON and Excel files, and rows in Python.

Where a table could be read two ways, that is an error, because a misreading ends in a wrong verified answer.

CSV (`delimited.py`), Excel (`workbooks.py`) and flat Python rows (`python_rows.py`) become a `Grid` of text.
`columns.py` gives each column a type, `keys.py` picks the key, and `facts.py` writes the facts. JSON has its own types,
and goes through `json_files.py` and `records.py`. A new format is added to `parse_file`, and its suffix to
`kb/files.py`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from whyso.errors import WhysoError
from whyso.kb.decoding import decode
from whyso.kb.document import JSON_SUFFIXES, WORKBOOK_SUFFIXES, Document
from whyso.kb.tables.delimited import parse_grid
from whyso.kb.tables.json_files import parse_json
from whyso.kb.tables.keys import to_document
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.python_rows import Rows, read_rows
from whyso.kb.tables.workbooks import parse_workbook

__all__ = ["Layout", "from_rows", "parse_table", "read_table"]


def read_table(path: Path, layout: Layout | None = None) -> Document:
    """Read a CSV, TSV, JSON, JSON Lines or Excel file, and return its tables as a document for `KnowledgeBase`.

    The rows' type is the file's name, unless `layout` gives one. Raises `WhysoError`, with the line and the remedy,
    if the file cannot be read or could be read in two ways.
    """
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise WhysoError(f"Cannot read {path}: {error.strerror}.") from error
    return parse_file(raw, path, layout)


def parse_file(raw: bytes, path: Path, layout: Layout | None = None) -> Document:
    """As `read_table`, for a caller that already has the file's bytes."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return parse_workbook(raw, path, layout or Layout())
    return parse_table(decode(raw, str(path)), path, layout)


def parse_table(text: str, path: Path, layout: Layout | None = None) -> Document:
    """As `read_table`, for a caller that already has the file's text."""
    layout = layout or Layout()
    if path.suffix.lower() in JSON_SUFFIXES:
        if layout.text or replace(layout, type_name=None, text=()) != Layout():
            raise WhysoError(f"{path}: JSON states its own keys and types, so only the table's name can be chosen.")
        return parse_json(text, path, layout.type_name)
    return to_document(parse_grid(text, str(path), layout), layout.type_name or path.stem, layout)


def from_rows(name: str, rows: Rows, columns: Sequence[str] | None = None, layout: Layout | None = None) -> Document:
    """Return the table `name` as a document for `KnowledgeBase`.

    `rows` are dicts, named tuples, a database cursor, a data frame, or tuples with `columns`.
    Values mean what they would in a file: `"7"` is a number, and None and NaN are empty cells.
    Rows that hold lists or dicts, and a dict of records by key, are read as JSON is.
    Raises `WhysoError` for rows that a file of the same cells would be refused for.
    """
    layout = layout or Layout()
    layout = replace(layout, decimal_mark=layout.decimal_mark or ".")
    return read_rows(name, rows, columns, layout)
