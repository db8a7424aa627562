"""`whyso import`: write a table as .kb text."""

import argparse
import sys
from pathlib import Path
from typing import get_args

from whyso.cli.terminal import plain
from whyso.errors import WhysoError
from whyso.kb.export import to_text
from whyso.kb.tables import Layout, read_table
from whyso.kb.tables.layout import DateOrder, DecimalMark
from whyso.storage import write_atomically

_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ",", ".": ".", ",": ","}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="TABLE", help="a CSV or TSV file")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    table = parser.add_argument_group("table layout")
    keys = table.add_mutually_exclusive_group()
    keys.add_argument(
        "--key",
        action="append",
        metavar="COLUMN",
        help="the column that identifies a row; repeat for several (default: the first)",
    )
    keys.add_argument("--no-key", action="store_true", help="one fact per row, with every cell as an argument")
    table.add_argument("--type", metavar="NAME", help="what each row is (default: the file's name)")
    table.add_argument("--separator", metavar="CHARACTER", help="what separates cells, such as ';' or tab")
    table.add_argument(
        "--decimal-mark", choices=_DECIMAL_MARKS, metavar="{point,comma}", help="settles 1.234 and 1,234"
    )
    table.add_argument("--date-order", choices=get_args(DateOrder), help="settles 03/04/2026 and 03/04/26")
    table.add_argument("--header-row", type=int, metavar="N", help="the line that names the columns, from 1")
    table.add_argument(
        "--text", action="append", default=[], metavar="COLUMN", help="keep as written; repeat for several"
    )


def run(arguments: argparse.Namespace) -> int:
    source, output = arguments.source, arguments.output
    if source.suffix.lower() in _WORKBOOKS:
        raise WhysoError(f'{source} is a workbook. Save the sheet as CSV (in Excel, "CSV UTF-8") and import that.')
    if output and output.exists():
        if source.exists() and output.samefile(source):
            raise WhysoError(f"{output} is the table itself. Name another file after -o.")
        if not arguments.force:
            raise WhysoError(f"{output} exists. Name another file, or replace it with --force.")
    document = read_table(source, _layout(arguments))
    for warning in document.warnings:
        print(f"warning: {plain(warning)}", file=sys.stderr)
    # Bytes, because a redirected standard output on Windows is not UTF-8.
    content = to_text(document).encode()
    if not output:
        sys.stdout.buffer.write(content)
        return 0
    try:
        write_atomically(output, content)
    except OSError as error:
        raise WhysoError(f"Cannot write {output}: {error.strerror}.") from error
    return 0


def _layout(arguments: argparse.Namespace) -> Layout:
    return Layout(
        key=() if arguments.no_key else arguments.key,
        type_name=arguments.type,
        separator=_SEPARATORS.get(arguments.separator, arguments.separator),
        decimal_mark=_DECIMAL_MARKS.get(arguments.decimal_mark),
        date_order=arguments.date_order,
        header_row=arguments.header_row,
        text=arguments.text,
    )
