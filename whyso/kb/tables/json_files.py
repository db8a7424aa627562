"""Finds the tables in a JSON or JSON Lines file, and the line on which each record starts."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from whyso.errors import WhysoError
from whyso.kb.document import Document
from whyso.kb.tables.facts import empty_table, tidy
from whyso.kb.tables.json_dates import with_dates
from whyso.kb.tables.nested import Converter, names_in, too_deep
from whyso.kb.tables.records import by_key, from_list, is_object_of_objects
from whyso.logic.names import canonical
from whyso.logic.printer import show_value
from whyso.logic.records import MemoryTable

_SPACE = re.compile(r"\s*")
_BETWEEN = re.compile(r"[\s,:]*")
# The settings of developers' tools, which lie in a project's folder and are often not even valid JSON.
_TOOL_FILES = "langgraph.json package-lock.json [tj]sconfig*.json pyrightconfig.json composer.json deno.json"
_BATCH_FIELDS = {"id", "query", "given", "assumed", "context", "mode"}
# What marks an answer or a decision, a ranking, and the report of `whyso check`.
_ANSWER_FIELDS = ({"query", "verdict"}, {"verified", "ranking"}, {"passed", "problems"})
_NPM_FIELDS = {"name", "version", "dependencies", "devDependencies", "scripts", "private"}


class _RepeatedKey(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return entries


_STRICT = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal, parse_int=Decimal, parse_constant=Decimal)
_SKIPPING = json.JSONDecoder(parse_float=len, parse_int=len)


class _Start(NamedTuple):
    """Where a value starts, with its key if it is in an object."""

    offset: int
    line: int
    key: str | None = None


def parse_json(text: str, path: Path, name: str | None = None) -> Document:
    """Return the file's tables. The first is named `name`, or else for the file, and any others are `inner`."""
    source, name = str(path), name or path.stem
    if any(fnmatch(path.name, pattern) for pattern in _TOOL_FILES.split()):
        return Document(source)
    text = text.removeprefix("\ufeff")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    values, starts = _read_values(text, source)
    is_whole = len(values) == 1 and (path.suffix.lower() == ".json" or isinstance(values[0], list))
    if not values:
        raise WhysoError(f"{source} is empty, as a failed export is. Write [] for a table with no rows.")
    if (left_out := _unless_data(values[0] if is_whole else values, path)) is not None:
        return left_out
    converter, warnings = Converter(source), list[str]()
    data = converter.convert(values[0] if is_whole else values)
    if not isinstance(data, dict | list):
        raise WhysoError(f"{source} holds a single value. Put it in a list or an object.")
    data = with_dates(data, converter.texts(), source, warnings)
    if is_whole:
        document = _tables(name, data, list(_members(text, starts[0])), text, source)
    else:
        document = from_list(name, data, source, [start.line for start in starts])
    document.warnings += warnings
    return document


def _read_values(text: str, source: str) -> tuple[list[Any], list[_Start]]:
    """Read one value after another, so that JSON Lines may have either suffix, and records may span lines."""
    values, starts = [], []
    start, end = _Start(0, 1), 0
    while (start := _next_start(text, start, end, _SPACE)).offset < len(text):
        try:
            value, end = _decode(text, start, source)
        except json.JSONDecodeError as error:
            raise WhysoError(
                f"{source}:{error.lineno}: this is not JSON ({error.msg}, at column {error.colno}). JSON has double "
                "quotes, no comments and no comma before a closing bracket. If the file was cut short, export it again."
            ) from None
        except RecursionError:
            raise too_deep(source) from None
        except InvalidOperation:
            raise WhysoError(f"{source}: a number's exponent is too large. Quote it if it is a name.") from None
        values.append(value)
        starts.append(start)
    return values, starts


def _decode(text: str, start: _Start, source: str) -> tuple[Any, int]:
    """Decode one value. For a repeated key, search the value for it, so that the error can give its line."""
    try:
        return _STRICT.raw_decode(text, start.offset)
    except _RepeatedKey:
        lines: dict[str | None, int] = {}
        for member in _members(text, start):
            if member.key is not None and member.key in lines:
                raise WhysoError(
                    f"{source}:{member.line}: the key {member.key!r:.60} is repeated from line {lines[member.key]}. "
                    "Keep one of the two."
                ) from None
            lines[member.key] = member.line
            _decode(text, member, source)
        raise


def _next_start(text: str, before: _Start, end: int, gap: re.Pattern[str]) -> _Start:
    offset = gap.match(text, end).end()  # type: ignore[union-attr]
    return _Start(offset, before.line + text.count("\n", before.offset, offset))


def _members(text: str, start: _Start) -> Iterator[_Start]:
    """Where each item of a list, or each value of an object, starts."""
    is_object, end = text[start.offset] == "{", start.offset + 1
    while text[(start := _next_start(text, start, end, _BETWEEN)).offset : start.offset + 1] not in "]}":
        if is_object:
            key, end = _SKIPPING.raw_decode(text, start.offset)
            start = _next_start(text, start, end, _BETWEEN)._replace(key=key)
        yield start
        end = _SKIPPING.raw_decode(text, start.offset)[1]


def _unless_data(value: Any, path: Path) -> Document | None:
    """Return an empty document if the file is Whyso's own or an npm manifest, and None if it is data."""
    records = value if isinstance(value, list) else [value]
    if not records or not all(isinstance(record, dict) for record in records):
        return None
    if any(record.keys() & {"@context", "@id", "@graph"} and record.keys() != {"@context"} for record in records):
        raise WhysoError(f"{path} is JSON-LD. Name it {path.stem}.jsonld, or import it with --format json-ld.")
    is_manifest = path.name == "package.json" and isinstance(value, dict) and _NPM_FIELDS & value.keys()
    is_context = isinstance(value, dict) and value.keys() == {"@context"}
    is_output = any(map(_is_an_answer, records)) and all(_is_an_answer(each) or "error" in each for each in records)
    if is_manifest or is_context or is_output or "whyso_eval_format" in records[0]:
        return Document(str(path))
    if all(map(_is_a_question, records)):
        warning = f"{path}: left out, since it holds questions for Whyso. If it is data, rename its fields."
        return Document(str(path), warnings=[warning])
    return None


def _is_an_answer(record: dict[str, Any]) -> bool:
    return isinstance(record.get("format"), Decimal) and any(fields <= record.keys() for fields in _ANSWER_FIELDS)


def _is_a_question(record: dict[str, Any]) -> bool:
    """Whether it is a case with its expected answer, a line of a batch, or the error for such a line."""
    is_for_a_batch = "query" in record and record.keys() <= _BATCH_FIELDS
    return is_for_a_batch or {"query", "expected"} <= record.keys() or _is_a_failed_line(record)


def _is_a_failed_line(record: dict[str, Any]) -> bool:
    return record.keys() == {"id", "error"} and str(record["error"]).startswith("line ")


def _is_table(data: Any) -> bool:
    return is_object_of_objects(data) or (type(data) is list and all(type(each) is dict for each in data))


def _holds_tables(data: dict[Any, Any]) -> bool:
    """Whether an object of objects holds several tables. If their keys overlap, they are the rows of one."""
    tables = list(data.values())
    return all(map(is_object_of_objects, tables)) and len(set().union(*tables)) == sum(map(len, tables))


def _table(name: str, data: Any, members: list[_Start], source: str) -> Document:
    lines = [member.line for member in members]
    if isinstance(data, list):
        return from_list(name, data, source, lines)
    if not data:
        return empty_table(name, source)
    document = by_key(name, data, source, lines, "file")
    for (key, record), line in zip(data.items(), lines, strict=True):
        if record and isinstance(own := record.get("id"), str | Decimal) and own != key:
            document.warnings.append(
                f"{source}:{line}: the record under {show_value(key)} has the id {show_value(own)}. "
                "The table is keyed by the first."
            )
            break
    return document


def _tables(name: str, data: Any, members: list[_Start], text: str, source: str) -> Document:
    """Read the data as a table. Any other object is one record, and each table inside it is named by its key."""
    is_table = isinstance(data, list) or not data or is_object_of_objects(data)
    if is_table and (isinstance(data, list) or not data or not _holds_tables(data)):
        return _table(name, data, members, source)
    own, wrapped = canonical(tidy(name), 1), {}
    for (key, value), member in zip(data.items(), members, strict=True):
        # An empty list, or a list of values, is only a table if the file is named for it.
        is_namesake = isinstance(key, str) and canonical(key, 1) == own and isinstance(value, list)
        if is_namesake or (isinstance(key, str) and key.replace("_", "").strip() and _is_table(value)):
            wrapped[key] = _table(key, value, list(_members(text, member)), source)
    if any(own in each.records for each in wrapped.values()):
        document = Document(source)
        if others := [show_value(key) for key in data if key not in wrapped]:
            document.warnings.append(f"{source}: left out {', '.join(others)}, beside the table {name}.")
    elif is_table:
        document = _table(name, data, members, source)
    else:
        table = MemoryTable(own, data, source, {key: each.line for key, each in zip(data, members, strict=True)})
        table.wraps = [key for key in wrapped if data[key]]
        document = Document(source, records={own: table}, record_values=names_in([data]))
    for each in wrapped.values():
        document.add_inner(each)
    return document
