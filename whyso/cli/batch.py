"""JSON Lines in, JSON Lines out: one result for each line, in order, whatever is wrong with the others."""

import codecs
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from whyso import limits
from whyso.errors import WhysoError
from whyso.kb.decoding import decode

# Only a whole file shows whether it is UTF-8. A larger one is taken to be, unless it starts with a byte-order mark.
_MOST_BYTES_TO_DECODE_AT_ONCE = 50_000_000


@contextmanager
def _opened(name: str) -> Iterator[io.BufferedReader]:
    """Open a file for reading bytes, or standard input if the name is `-`."""
    try:
        if name == "-":
            yield cast(io.BufferedReader, sys.stdin.buffer)
        else:
            with Path(name).open("rb") as file:
                yield file
    except OSError as error:
        raise WhysoError(f"cannot read {name}: {error.strerror}. Check the path and its permissions") from None


def read_input(name: str) -> str:
    """Return the decoded text of a file, or of standard input if the name is `-`."""
    with _opened(name) as stream:
        return decode(stream.read(), name)


def _lines(name: str) -> Iterator[str]:
    """Yield the lines of a file or standard input. A line past the limit is cut short, for `_record` to refuse.

    A pipe is read as it fills, so that a program can keep one process open.
    """
    with _opened(name) as stream:
        if name != "-" and 0 < Path(name).stat().st_size <= _MOST_BYTES_TO_DECODE_AT_ONCE:
            yield from io.StringIO(decode(stream.read(), name), newline=None)
            return
        buffered = io.BufferedReader(stream) if isinstance(stream, io.BytesIO) else stream
        is_wide = buffered.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = io.TextIOWrapper(buffered, *(("utf-16", "replace") if is_wide else ("utf-8-sig", "surrogateescape")))
        while line := text.readline(limits.BATCH_LINE_CHARACTERS + 1):
            yield line
            while line and not line.endswith("\n"):
                line = text.readline(limits.BATCH_LINE_CHARACTERS)


def _record(line: str) -> dict[str, Any]:
    """Parse one line as a JSON object, or raise `WhysoError` with an example."""
    if len(line.removesuffix("\n")) > limits.BATCH_LINE_CHARACTERS:
        raise WhysoError(f"a line has at most {limits.BATCH_LINE_CHARACTERS:,} characters. Put the facts in a KB")
    example = 'Write one object on each line: {"id": 1, "query": "..."}'
    try:
        # Data frames write NaN for what is missing, which is no JSON to pass on.
        record = json.loads(line.removeprefix("\ufeff"), parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise WhysoError(f"this is not JSON ({error}). {example}") from None
    if not isinstance(record, dict):
        raise WhysoError(f"this is not a JSON object. {example}")
    return record


def results(name: str, answer: Callable[[dict[str, Any]], dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield `answer(record)` for each line of the named input, with its id. A bad line yields an `error` instead."""
    for number, line in enumerate(_lines(name), 1):
        if line.strip():
            record: dict[str, Any] = {}
            try:
                record = _record(line)
                if not isinstance(record.get("query"), str):
                    raise WhysoError('it has no "query" text. Write: {"id": 1, "query": "..."}')
                yield {"id": record.get("id")} | answer(record)
            except WhysoError as error:
                yield {"id": record.get("id"), "error": f"line {number}: {error}"}


def text_list(record: dict[str, Any], key: str) -> list[str]:
    """Return a record's field as a list of texts. One text becomes a list of one, and a missing field is empty."""
    value = record.get(key) or []
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise WhysoError(f'"{key}" must be a list of texts')
    return listed


def print_json(value: Any, *, indent: int | None = None) -> None:
    """Print a value as JSON in ASCII, which every terminal and pipe carries unchanged, and flush it."""
    print(json.dumps(value, indent=indent), flush=True)
