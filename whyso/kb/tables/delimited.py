"""Finds the table in the text of a CSV or TSV file: its separator, its header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any, cast

from whyso.errors import WhysoError
from whyso.kb.tables.body import Batch, Body, Line
from whyso.kb.tables.columns import is_value
from whyso.kb.tables.grid import Grid, excerpt, without_spacers
from whyso.kb.tables.layout import Layout
from whyso.kb.tables.totals import without_totals
from whyso.logic.names import normalise

# In a tie the comma comes last: it also occurs inside numbers and names.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS = 100
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
_LINE_END = re.compile(r"\r\n|\r|\n")
# Small enough to stay in the processor's cache, and for most rows to be freed before the collector looks at them.
_BATCH_ROWS, _PIECE = 256, 1 << 14
_NOTE = re.compile(r"[#*(]\D|.*:|(?:\S+ ){3}|\d+ (?:rows|records)|(?:exported|generated|end of) ", re.IGNORECASE)
_NAME_THE_HEADER = "name the header's line with `whyso import --header-row N`"


def parse_grid(text: str, source: str, layout: Layout) -> Grid:
    """Split the text into named columns, leaving out titles, notes and total rows."""
    text = clean(text)
    declared = _SEPARATOR_LINE.match(text)
    top = declared.end() if declared else 0
    skipped = list(islice(_lines_of(text, top), (layout.header_row or 1) - 1))
    start = top + sum(map(len, skipped))
    separator = layout.separator or (declared[1] if declared else _find_separator(text[start : start + (1 << 16)]))
    batches = _batches(text, start, separator, source, len(skipped) + 1)
    records: list[Line] = []
    while len(records) < _SAMPLE_ROWS and (batch := next(batches, None)):
        records += batch.records()
    position = _find_header(records, source, []) if records and not layout.header_row else 0
    is_below_a_title = position and not records[position].follows_gap and separator == ","
    if is_below_a_title and ", " in next(islice(_lines_of(text, top), (line := records[position].line) - 1, None)):
        raise WhysoError(
            f"{source}:{line}: this could be a header below a title, or one cell with a comma. "
            f"Put such cells in double quotes, or {_NAME_THE_HEADER}."
        )
    return grid_from_lines(records, source, layout, separator, batches)


def _pieces(text: str, start: int) -> Iterator[str]:
    """The text from this offset on, cut at line ends."""
    while start < len(text):
        end = found.end() if (found := _LINE_END.search(text, start + _PIECE)) else len(text)
        yield text[start:end]
        start = end


def _lines_of(text: str, start: int = 0) -> Iterator[str]:
    """Iterate over the lines a piece at a time, because `StringIO` takes four bytes for each character."""
    return chain.from_iterable(io.StringIO(piece, newline="") for piece in _pieces(text, start))


def clean(text: str) -> str:
    """Drop invisible characters and turn no-break spaces into spaces, since both come in unseen with pasted text."""
    return text if text.isascii() else _INVISIBLE.sub("", normalise(text)).replace("\u00a0", " ")


def grid_from_lines(
    records: list[Line], source: str, layout: Layout, separator: str = ",", rest: Iterable[Batch] = ()
) -> Grid:
    """Find the header among a file's or a sheet's first rows, and gather those below it and the `rest`."""
    if not records:
        raise WhysoError(f"{source}: there is no header. A table starts with a row that names its columns.")
    warnings: list[str] = []
    position = 0 if layout.header_row else _find_header(records, source, warnings)
    body = Body(header := records[position])
    body.add_records(records[position + 1 :])
    for batch in rest:
        body.add_batch(batch)
    notes = _drop_footnotes(body, header, source, warnings)
    remarks = [(each.filled[0], each.line) for each in (*records[:position], *notes)]
    _check_widths(body, header, source, separator)
    trust_labels = header.filled[0].casefold() in map(str.casefold, layout.text)
    columns = without_totals(body.columns(source), warnings, trust_labels=trust_labels)
    if not layout.header_row:
        _refuse_data_as_header(header, columns[0].cells, source)
    return Grid(source, without_spacers(columns), columns[0].lines, header.line, separator, warnings, remarks)


def _find_separator(sample: str) -> str:
    """Return the separator that gives most rows one width. `csv.Sniffer` is misled by titles and decimal commas."""

    def rows_of_one_width(separator: str) -> int:
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        return max(Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1).values(), default=0)

    best = max(_SEPARATORS, key=rows_of_one_width)
    return best if rows_of_one_width(best) else ","


def _batches(text: str, start: int, separator: str, source: str, line: int) -> Iterator[Batch]:
    """Read the rows from this offset and line on. With no quotes, each piece of the text can be read by itself."""
    has_quotes, has_formulas, follows_gap = '"' in text, '="' in text, False
    for piece in [text[start:]] if has_quotes else _pieces(text, start):
        plain = [] if has_quotes else _split_evenly(piece, separator)
        even = [(zip(*plain, strict=True), plain, range(line, line + len(plain[0])))] if plain else []
        for rows, columns, lines in even or _read_rows(piece, separator, source, line):
            yield (batch := Batch(rows, columns, lines, follows_gap, has_formulas))
            last = [cells[-1] for cells in plain] if plain else cast(list[list[str]], rows)[-1]
            line, follows_gap = lines[-1] + 1, not any(batch.cleaned(last))


def _split_evenly(piece: str, separator: str) -> list[list[str]]:
    """Split unquoted lines into columns, twice as fast as `csv`. Return [] unless all are equally wide."""
    ending, count = "\r\n" if "\r" in piece else "\n", piece.count("\n")
    # Each line is followed by a cell that marks its end.
    marked = piece.replace(ending, f"{separator}\n{separator}")
    if "\r" in marked or not piece.endswith(ending) or len(piece) > csv.field_size_limit():
        return []
    cells = marked.split(separator)
    step = cells.index("\n") + 1
    if len(cells) != count * step + 1 or cells[step - 1 :: step].count("\n") != count:
        return []
    return [cells[at:-1:step] for at in range(step - 1)]


def _read_rows(text: str, separator: str, source: str, line: int) -> Iterator[tuple[Any, Any, Sequence[int]]]:
    """Yield rows a batch at a time, with their columns if they are equally long, and the lines that they start on."""
    reader = csv.reader(_lines_of(text), delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        first, rows = line + reader.line_num, list[list[str]]()
        try:
            rows.extend(islice(reader, _BATCH_ROWS))
        except csv.Error as error:
            raise WhysoError(
                f"{source}:{_starts(rows, first)[-1]}: this row cannot be read ({error}). A quoted cell must be "
                'closed just before its separator, and a quote inside it is doubled: "15"" screen".'
            ) from error
        if not rows:
            return
        end = line + reader.line_num
        numbers = range(first, end) if end - first == len(rows) else _starts(rows, first)[:-1]
        yield rows, list(zip(*rows, strict=True)) if len(set(map(len, rows))) == 1 else [], numbers


def _starts(rows: list[list[str]], first: int) -> list[int]:
    """The line on which each row starts, and then the next line. A quoted cell may run over several."""
    return list(accumulate((1 + len(_LINE_END.findall(",".join(row))) for row in rows), initial=first))


def _find_header(records: list[Line], source: str, warnings: list[str]) -> int:
    """Return the position of the header, which is the first row that is not a title."""
    sample = records[:_SAMPLE_ROWS]
    widest = max(len(record.filled) for record in sample)
    if widest == 1:
        if len(sample) > 2 and sample[1].follows_gap and not sample[2].follows_gap:
            raise WhysoError(
                f"{source}:{sample[0].line}: {excerpt(sample[0].filled[0])} could be a title or the header. "
                f"Delete any title and the blank line, or {_NAME_THE_HEADER}."
            )
        return 0
    position = 0
    while position + 1 < len(sample) and _is_title(sample[position], sample[position + 1], widest):
        position += 1
    header = sample[position]
    if position and not header.follows_gap:
        if not any(len(record.filled) > 1 for record in sample[position + 1 :]):
            raise WhysoError(
                f"{source}:{header.line}: this row has more cells than those above it, but no table follows. "
                f"Name every column in the first row, or {_NAME_THE_HEADER}."
            )
        warnings.append(f"{source}:{header.line}: read as the header; what is above it was left out as a title.")
    return position


def _is_title(record: Line, below: Line, widest: int) -> bool:
    """Whether the row is a title or a label such as `Date: 2027-01-31`, judged by the row below it."""
    filled = record.filled
    if len(filled) == 1:
        # ",Grade" is a header whose key column has no name.
        return below.follows_gap or record.cells.index(filled[0]) <= below.cells.index(below.filled[0])
    if filled[0].endswith(":") and len(filled) == 2 and (widest > 2 or is_value(filled[1])):
        return True
    is_set_apart = below.follows_gap or filled[0].startswith("# ")
    return is_set_apart and (len(record.cells) < len(below.cells) or 2 * len(filled) <= widest)


def _refuse_data_as_header(header: Line, keys: Sequence[str], source: str) -> None:
    """Refuse a header that looks like data, since a table with no header would lose its first row."""
    suspects = list(filter(is_value, header.filled))
    if keys and not suspects:
        shapes = [re.sub("[0-9]+", "0", cell) for cell in (header.cells[0], keys[0])]
        suspects = header.cells[:1] if shapes[0] == shapes[1] and "0" in shapes[0] else []
    if suspects:
        raise WhysoError(
            f"{source}:{header.line}: {excerpt(suspects[0])} looks like data, not the name of a column. "
            f"Add a header row, or {_NAME_THE_HEADER}."
        )


def is_note(cell: str) -> bool:
    """Whether the cell reads like a remark, such as "Source: payroll", and not like a name."""
    return _NOTE.match(cell) is not None


def _drop_footnotes(body: Body, header: Line, source: str, warnings: list[str]) -> list[Line]:
    """Remove and return lone remarks such as "Source: payroll" below a table of several columns."""
    if len(header.filled) == 1:
        return []
    start = len(body)
    while start and len(filled := body[start - 1].filled) == 1 and is_note(filled[0]):
        start -= 1
    # A row of the table's full width that touches the table is a key whose other cells are empty.
    while start < len(body) and not (body[start].follows_gap or len(body[start].cells) == 1):
        start += 1
    notes = list(map(body.__getitem__, range(start, len(body))))
    warnings.extend(f"{source}:{note.line}: left out as a note: {excerpt(note.filled[0])}." for note in notes)
    body.cut(start)
    return notes


def _check_widths(body: Body, header: Line, source: str, separator: str) -> None:
    """Refuse a row with too few or too many cells, which may have shifted into the wrong columns."""
    width = body.width
    for line, cells, _ in body.misfits.values():
        if len(cells) < width:
            raise WhysoError(
                f"{source}:{line}: this row has {len(cells)} of the {width} cells that the header on line "
                f"{header.line} names. Add a {separator!r} for each empty cell, or delete the row."
            )
        if len(cells) > width and any(cells[width:]):
            raise WhysoError(
                f"{source}:{line}: {excerpt(next(filter(None, cells[width:])))} lies past the last column "
                f"that the header on line {header.line} names. Put a cell that holds {separator!r} in double "
                f"quotes, name every column, or {_NAME_THE_HEADER}."
            )
