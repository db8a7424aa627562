"""Facts from tables: CSV and TSV files, and rows in Python.

Where a table could be read two ways, that is an error, because a misreading ends in a wrong verified answer.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from whyso.errors import WhysoError
from whyso.kb.decoding import decode
from whyso.kb.document import JSON_SUFFIXES, Document
from whyso.kb.tables.delimited import parse_grid
from whyso.kb.tables.facts import empty_table, to_document
from whyso.kb.tables.json_files import parse_json
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.python_rows import Rows, collect_grid

__all__ = ["Layout", "from_rows", "parse_table", "read_table"]


def read_table(path: Path, layout: Layout | None = None) -> Document:
    """Read a CSV or TSV file, and return its facts as a document for `KnowledgeBase`.

    The rows' type is the file's name, unless `layout` gives one. Raises `WhysoError`, with the line and the remedy,
    if the file cannot be read or could be read in two ways.
    """
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise WhysoError(f"Cannot read {path}: {error.strerror}.") from error
    return parse_table(decode(raw, str(path)), path, layout)


def parse_table(text: str, path: Path, layout: Layout | None = None) -> Document:
    """As `read_table`, for a caller that already has the file's text."""
    layout = layout or Layout()
    if path.suffix.lower() in JSON_SUFFIXES:
        return parse_json(text, path, layout.type_name)
    return to_document(parse_grid(text, str(path), layout), layout.type_name or path.stem, layout)


def from_rows(name: str, rows: Rows, columns: Sequence[str] | None = None, layout: Layout | None = None) -> Document:
    """Return the table `name` as a document for `KnowledgeBase`.

    `rows` are dicts, named tuples, a database cursor, a data frame, or tuples with `columns`.
    Values mean what they would in a file: `"7"` is a number, and None and NaN are empty cells.
    Raises `WhysoError` for rows that a file of the same cells would be refused for.
    """
    layout = layout or Layout()
    layout = replace(layout, decimal_mark=layout.decimal_mark or ".")
    grid, type_name = collect_grid(name, rows, columns, layout), layout.type_name or name
    return to_document(grid, type_name, layout) if grid else empty_table(type_name, name)
