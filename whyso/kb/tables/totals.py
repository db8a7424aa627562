"""Leaves out a spreadsheet's total rows, which would otherwise be counted as one more thing."""

import re
from decimal import Decimal
from typing import get_args

from whyso.errors import WhysoError
from whyso.kb.tables.grid import excerpt
from whyso.kb.tables.layout import DecimalMark
from whyso.kb.tables.numbers import is_number, read_number

_WORD = r"(?:(?:grand |sub[- ]?)?totals?|sum|summe|gesamt|gesamtsumme|totaal|totale)"
_MENTIONS_TOTAL = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)
_SAYS_ONLY_TOTAL = re.compile(rf"{_WORD} ?:?", re.IGNORECASE)
# A spreadsheet adds unrounded values and shows rounded ones.
_ROUNDING = Decimal("0.01")


def without_totals(
    rows: list[list[str]], lines: list[int], source: str, warnings: list[str]
) -> tuple[list[list[str]], list[int]]:
    """A total row has a label and only numbers, one of which adds up: a company may be called Total."""
    kept_rows: list[list[str]] = []
    kept_lines = []
    group_start = 0
    for row, line in zip(rows, lines, strict=True):
        label = row[0] or next(filter(None, row))
        if _MENTIONS_TOTAL.search(label) and (figures := _figures(row, label)):
            is_bare = _SAYS_ONLY_TOTAL.fullmatch(label)
            # Only the last row may have a longer label, so that adding up stays linear in the table's size.
            if is_bare or (line == lines[-1] and len(kept_rows) > 1):
                if _adds_up(figures, kept_rows[group_start:]) or _adds_up(figures, kept_rows):
                    warnings.append(f"{source}:{line}: left out as a total row: {excerpt(label)}.")
                    group_start = len(kept_rows)
                    continue
                if is_bare:
                    raise WhysoError(
                        f"{source}:{line}: {excerpt(label)} looks like a total row, but is not the sum of "
                        "the rows above. Delete the row, or give it a fuller name if it is data."
                    )
        kept_rows.append(row)
        kept_lines.append(line)
    return kept_rows, kept_lines


def _figures(row: list[str], label: str) -> dict[int, str]:
    others = {index: cell for index, cell in enumerate(row) if cell not in ("", "-", label)}
    return others if all(map(is_number, others.values())) else {}


def _adds_up(figures: dict[int, str], rows: list[list[str]]) -> bool:
    for index, figure in figures.items():
        for mark in get_args(DecimalMark):
            total = read_number(figure, mark)
            parts = (read_number(row[index], mark) or 0 for row in rows if index < len(row))
            if rows and total is not None and abs(total - sum(parts)) <= _ROUNDING:
                return True
    return False
