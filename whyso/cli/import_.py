"""`whyso import`: write a document, a table, Prolog or RDF as .kb text."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

from whyso.cli import import_document
from whyso.cli.output import check_output, plain, write_output
from whyso.errors import WhysoError
from whyso.kb.document import Document
from whyso.kb.export import to_text, unwritten_fields
from whyso.kb.files import read_bytes, read_together, refuse_unread_format
from whyso.kb.importers import FORMATS, Options, Source, format_of, is_rdf
from whyso.kb.tables import Layout, read_table
from whyso.kb.tables.layout import DateOrder
from whyso.logic.numerals import DecimalMark
from whyso.logic.printer import quote

_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ",", ".": ".", ",": ","}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_DELIMITED = (".tab", ".psv", ".dat")
_AMBIGUOUS = {".xml": "rdf-xml", ".n3": "turtle", ".lp": "datalog"}
_OPTIONS = {
    "document": "kb model term tools context_field part_tokens fresh prompt_folder",
    "table": "key no_key type separator decimal_mark date_order header_row text",
    "program": "closed",
    "graph": "language local_names",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="an English document, a table, Prolog or RDF")
    parser.add_argument("others", nargs="*", type=Path, metavar="MORE", help="further files of one program or graph")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    formats = ("document", "table", *FORMATS)
    summary = f"{', '.join(formats)} (default: by the suffix)"
    parser.add_argument("--format", choices=formats, metavar="NAME", help=summary)
    import_document.add_arguments(parser)
    logic = parser.add_argument_group("Prolog, Datalog and RDF")
    logic.add_argument("--closed", action="store_true", help="what a program cannot derive is false, not unknown")
    logic.add_argument("--language", metavar="TAG", help="whose RDF labels become the names (default: en)")
    logic.add_argument("--local-names", action="store_true", help="name RDF resources by their IRIs, not their labels")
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
    paths = [arguments.source, *arguments.others]
    formats = [arguments.format or _format(path) for path in paths]
    kind, *other_kinds = dict.fromkeys(map(_kind, formats))
    if other_kinds or (arguments.others and kind in ("document", "table")):
        raise WhysoError("Only the files of one program, or RDF files, go together. Import the others one at a time.")
    for meant_for, names in _OPTIONS.items():
        if meant_for != kind and (given := [name for name in names.split() if getattr(arguments, name)]):
            raise WhysoError(
                f"--{given[0].replace('_', '-')} is for a {meant_for}, and {paths[0]} is read as a {kind}."
            )
    if kind == "document":
        return import_document.run(arguments)
    check_output(arguments.output, paths, force=arguments.force)
    if kind == "table":
        documents = _tables(arguments)
    else:
        sources = [Source(str(path), read_bytes(path), each) for path, each in zip(paths, formats, strict=True)]
        options = Options(arguments.closed, arguments.language or "en", arguments.local_names)
        documents = read_together(sources, options)
    for warning in (warning for document in documents for warning in document.warnings):
        print(f"warning: {plain(warning)}", file=sys.stderr)
    titles = [f"# {quote(each.source)}\n" if len(documents) > 1 else "" for each in documents]
    write_output(arguments.output, "\n".join(map(str.__add__, titles, map(to_text, documents))))
    return 0


def _tables(arguments: argparse.Namespace) -> list[Document]:
    """Read the file's tables, and say what .kb text, which has flat facts only, cannot keep of them."""
    whole = read_table(arguments.source, _layout(arguments))
    tables = [each for each in (whole, *whole.inner) if each.tables]
    instead = "Put the file itself in the KB's folder"
    if not tables:
        raise WhysoError(f"{arguments.source} has no table that .kb text could hold. {instead}.")
    for each in tables:
        if any(table.has_row_names for table in each.records.values()):
            raise WhysoError(
                f"{each.source} has no key for each row, which .kb text needs. {instead}. For CSV or Excel, you can "
                "name the key with --key COLUMN, or give one fact per row with --no-key."
            )
    warnings = list(whole.warnings)
    if fields := [field for each in (whole, *whole.inner) for field in unwritten_fields(each)]:
        warnings.append(f"{whole.source}: .kb text cannot keep {', '.join(fields[:20])}. {instead} to read them.")
    return [replace(each, warnings=[] if at else warnings) for at, each in enumerate(tables)]


def _format(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in _AMBIGUOUS:
        raise WhysoError(
            f"{path} could be several things. If it is {_AMBIGUOUS[suffix]}, add --format {_AMBIGUOUS[suffix]}."
        )
    if suffix not in _DELIMITED:
        refuse_unread_format(str(path))
    return "document" if suffix in import_document.SUFFIXES else format_of(str(path)) or "table"


def _kind(format: str) -> str:
    return format if format in ("document", "table") else "graph" if is_rdf(format) else "program"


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
