"""JSON Lines in, JSON Lines out: one result for each line, in order, whatever is wrong with the others."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from whyso import limits
from whyso.errors import WhysoError
from whyso.kb.decoding import decode


def read_input(name: str) -> str:
    """A file's text, or with `-` the standard input's."""
    try:
        return decode(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes(), name)
    except OSError as error:
        raise WhysoError(f"cannot read {name}: {error.strerror}. Check the path and its permissions") from None


def _lines(name: str) -> Iterable[str]:
    """The standard input is answered line by line, so that a program can keep one process open."""
    if name == "-":
        return (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)
    return read_input(name).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _record(line: str) -> dict[str, Any]:
    if len(line) > limits.BATCH_LINE_CHARACTERS:
        raise WhysoError(f"a line has at most {limits.BATCH_LINE_CHARACTERS:,} characters. Put the facts in a KB")
    example = 'Write one object on each line: {"id": 1, "query": "..."}'
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise WhysoError(f"this is not JSON ({error}). {example}") from None
    if not isinstance(record, dict):
        raise WhysoError(f"this is not a JSON object. {example}")
    return record


def results(name: str, answer: Callable[[dict[str, Any]], dict[str, Any]]) -> Iterator[dict[str, Any]]:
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
    value = record.get(key) or []
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise WhysoError(f'"{key}" must be a list of texts')
    return listed


def print_json(value: Any, *, indent: int | None = None) -> None:
    """In ASCII, which every terminal and pipe carries unchanged."""
    print(json.dumps(value, indent=indent), flush=True)
