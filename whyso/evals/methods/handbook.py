"""What a model is given in place of the tools: the document, the KB's tables, and the rows that a question names."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from whyso.errors import WhysoError
from whyso.evals.datasets.loading import read_text
from whyso.kb.files import survey
from whyso.kb.tables.delimited import parse_grid
from whyso.kb.tables.grid import Grid
from whyso.kb.tables.layout import Layout

_MOST_TABLE_CHARACTERS, _MOST_ROWS = 8_000, 40


class Handbook:
    """A policy document and the KB's CSV tables, as text for the prompt of `policy-in-prompt`."""

    def __init__(self, document: Path, kb_paths: Sequence[str | Path]) -> None:
        self.document = read_text(document, "Name a text or Markdown file with --document.").strip()
        if not self.document:
            raise WhysoError(f"{document} is empty. Name the policy's text with --document.")
        files = [file for file in map(Path, survey(map(str, kb_paths))) if file.suffix.lower() in (".csv", ".tsv")]
        grids = [parse_grid(read_text(file, "Check --kb."), str(file), Layout()) for file in files]
        self.table_texts = list(map(_as_csv, grids))
        whole = "\n".join(self.table_texts)
        # Totals and counts need rows that a question does not name, so small tables are given whole.
        self.tables = whole if len(whole) <= _MOST_TABLE_CHARACTERS else ""
        self._by_key: dict[str, list[dict[str, str]]] = {}
        for grid in grids:
            for cells in zip(*(column.cells for column in grid.columns), strict=True):
                row = {column.name: cell for column, cell in zip(grid.columns, cells, strict=True)}
                self._by_key.setdefault(cells[0].casefold(), []).append(row)

    def rows(self, question: str) -> list[str]:
        """Return up to 40 rows as text: those whose key is in the question, then those that their cells name."""
        text = question.casefold()
        keys = [key for key in self._by_key if key in text and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text)]
        found: list[dict[str, str]] = []
        for key in keys:
            if len(found) >= _MOST_ROWS:
                break
            found += (rows := self._by_key[key])
            named = dict.fromkeys(cell.casefold() for row in rows for cell in row.values())
            keys += [each for each in named if each in self._by_key and each not in keys]
        return [", ".join(f"{name}: {cell or '(empty)'}" for name, cell in row.items()) for row in found[:_MOST_ROWS]]


def _as_csv(grid: Grid) -> str:
    text = io.StringIO()
    lines = zip(*([column.name, *column.cells] for column in grid.columns), strict=True)
    csv.writer(text, lineterminator="\n").writerows(lines)
    return f"Table {Path(grid.source).stem}:\n{text.getvalue()}"
