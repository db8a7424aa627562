"""Reads case files: the user's JSON Lines or CSV, and the published benchmarks."""

import io
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, get_args
from xml.etree import ElementTree

from whyso.actions.decision import CallVerdict
from whyso.checking import binding_set, premises_of
from whyso.errors import WhysoError
from whyso.evals.cases import SIDES, Case, Split, interleave
from whyso.evals.datasets.abductive import abductive_folio
from whyso.evals.datasets.folio import english_folio, plain_folio, read_folio
from whyso.evals.datasets.multiple_choice import read_cosmosqa, read_quail, read_recipe_mpr, true_or_false
from whyso.kb.decoding import decode
from whyso.kb.tables.delimited import parse_grid
from whyso.kb.tables.layout import Layout
from whyso.logic.times import Clock

_IN_ENGLISH = "folio-english"
_PUBLISHED: dict[str, Callable[[str], Iterator[Any]]] = {
    "folio": read_folio,
    _IN_ENGLISH: read_folio,
    "cosmosqa": read_cosmosqa,
    "quail": read_quail,
    "recipe-mpr": read_recipe_mpr,
}
_EXPECTED = {**SIDES, "1": SIDES["true"], "0": SIDES["false"]}
_STATEMENT_LISTS = ("premises", "given", "facts")
_log = logging.getLogger(__name__)


def load_cases(
    *paths: str | Path,
    limit: int | None = None,
    abductive: bool = False,
    split: Split = "reported",
    seed: int = 0,
) -> list[Case]:
    """Read cases from files, and return them with the data sets interleaved.

    Args:
        paths: Your own JSON Lines or CSV files, or FOLIO, CosmosQA, QuAIL or Recipe-MPR as published.
            `folio-english:FILE` reads FOLIO without its formulas.
        limit: Keep only the first so many cases of each data set.
        abductive: Reword FOLIO so that a commonsense link is missing.
        split: Which part of published data to use.
        seed: Fixes how published data is ordered and turned into true-or-false cases.

    Raises:
        WhysoError: A file is unreadable, malformed or has no cases, or two cases share an id.
    """
    if limit is not None and limit < 1:
        raise WhysoError(f"The limit must be at least 1, not {limit}.")
    published: dict[str, list[Any]] = defaultdict(list)
    suites: dict[str, list[Case]] = defaultdict(list)
    for name in map(str, paths):
        text = read_text(path := Path(name.removeprefix(f"{_IN_ENGLISH}:")), "Name a file of cases.")
        if kind := _IN_ENGLISH if name.startswith(f"{_IN_ENGLISH}:") else _published_kind(path, text):
            published[kind] += _read_published(kind, text, path)
        else:
            for case in _own_cases(path, text):
                suites[case.dataset].append(case)
    if abductive and "folio" not in published:
        raise WhysoError("--abductive rewords FOLIO. Name its train or validation file, as published.")
    for kind, rows in published.items():
        if kind == "folio":
            cases = (abductive_folio if abductive else plain_folio)(rows, split, seed)
        elif kind == _IN_ENGLISH:
            cases = english_folio(rows, split, seed)
        else:
            cases = true_or_false(rows, kind, split, seed)
        if not cases:
            raise WhysoError(f"The {kind} rows give no case in the {split} split. Try --split all.")
        suites[cases[0].dataset] += cases
    for dataset, suite in suites.items():
        for name, count in Counter(case.id for case in suite).items():
            if count > 1:
                raise WhysoError(f"{count} cases of {dataset} have the id {name!r}. Give each its own.")
    return interleave([suite[:limit] for suite in suites.values()])


def to_json_lines(cases: Sequence[Case]) -> str:
    """Write cases as JSON Lines, in the format that `load_cases` reads."""
    fields = (
        "id",
        "dataset",
        "question",
        "query",
        "premises",
        "context",
        "expected",
        "note",
        "facts",
        "call",
        "bindings",
    )
    rows = ({name: getattr(c, name) for name in fields} | (c.clock.to_json() if c.clock else {}) for c in cases)
    return "".join(json.dumps({k: v for k, v in row.items() if v}, ensure_ascii=False) + "\n" for row in rows)


def read_text(path: Path, remedy: str) -> str:
    """Read and decode a file. If it cannot be read, raise a `WhysoError` that ends with `remedy`."""
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise WhysoError(f"Cannot read {path}: {error.strerror}. {remedy}") from error


def _published_kind(path: Path, text: str) -> str | None:
    """Recognise a published data set by its suffix or first line. None means the user's own cases."""
    first_line = text.lstrip().partition("\n")[0]
    if path.suffix.lower() == ".xml":
        return "quail"
    if first_line.startswith("[") and '"options"' in text:
        return "recipe-mpr"
    if '"premises-FOL":' in first_line:
        return "folio"
    return "cosmosqa" if first_line.startswith("id,context,question,answer0") else None


def _read_published(kind: str, text: str, path: Path) -> list[Any]:
    try:
        return list(_PUBLISHED[kind](text))
    except (LookupError, TypeError, ValueError, AttributeError, ElementTree.ParseError) as error:
        raise WhysoError(
            f"{path} looks like {kind}, but is not in its published format, with labels ({error!r}). "
            "Use the validation file as it was downloaded."
        ) from error


def _own_cases(path: Path, text: str) -> list[Case]:
    """Read the user's CSV or JSON Lines file as cases."""
    rows = _table_rows if path.suffix.lower() in (".csv", ".tsv") else _json_rows
    cases = [_case(row, path, line) for line, row in rows(text, path)]
    if not cases:
        raise WhysoError(f"{path} has no cases. Each needs `query` and `expected`.")
    open_ended = {case.dataset for case in cases if case.expected == "unknown"}
    return [replace(case, may_be_unknown=case.dataset in open_ended) for case in cases]


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the number and parsed value of each line that is not blank."""
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise WhysoError(
                f"{path}:{number}: this is not JSON ({error}). Write one object a line, or use a .csv file."
            ) from error


def _table_rows(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the line number and fields of each row of a CSV or TSV file. Premises are one to a line in their cell."""
    grid = parse_grid(text, str(path), Layout())
    for warning in grid.warnings:
        _log.warning(warning)
    names = [column.name.lower() for column in grid.columns]
    for name in ("query", "expected"):
        if names.count(name) != 1:
            raise WhysoError(f"{grid.header_place}: the header needs one column named {name}. It has {names}.")
    for index, line in enumerate(grid.lines):
        row: dict[str, Any] = {name: each.cells[index] for name, each in zip(names, grid.columns, strict=True)}
        lists = {name: list(filter(str.strip, row.get(name, "").splitlines())) for name in _STATEMENT_LISTS}
        yield line, row | lists


def _case(row: Any, path: Path, line: int) -> Case:
    """Validate one row of the user's file and make it a case. Errors name the file and line."""

    def fault(problem: str) -> WhysoError:
        return WhysoError(f"{path}:{line}: {problem}.")

    if not isinstance(row, dict):
        raise fault('each line is one object, such as {"query": "bird(Tweety)", "expected": true}')
    query, facts = row.get("query"), row.get("facts") or []
    if not isinstance(query, str) or not query.strip():
        raise fault("`query` must be the claim to check, as text")
    for name in _STATEMENT_LISTS:
        if not isinstance(statements := row.get(name) or [], list) or not all(isinstance(s, str) for s in statements):
            raise fault(f"`{name}` must be a list of statements, each as text")
    premises, bindings = premises_of(row), row.get("bindings")
    try:
        # In a CSV file they are JSON in one cell.
        bindings = json.loads(bindings or "null") if isinstance(bindings, str) else bindings
        binding_set(bindings or [])
    except (ValueError, RecursionError, WhysoError):
        raise fault('`bindings` must be a list such as [{"x": "Tweety"}]') from None
    context, question = row.get("context") or "", row.get("question") or ""
    if not (isinstance(context, str) and isinstance(question, str)):
        raise fault("`context` and `question` must be text")
    if (expected := _EXPECTED.get(str(row.get("expected")).strip().lower())) is None:
        raise fault(f"`expected` is {row.get('expected')!r}. Use one of: {', '.join(SIDES)}")
    if call := row.get("call"):
        if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
            raise fault('`call` must be an object, such as {"name": "refund", "args": {"amount": 5}}')
        if query not in get_args(CallVerdict):
            raise fault(f"with a `call`, `query` is one of: {', '.join(get_args(CallVerdict))}")
    try:
        today = date.fromisoformat(row["today"]) if row.get("today") else None
        now = datetime.fromisoformat(row["now"]) if row.get("now") else None
        clock = Clock.read(today, now, row.get("timezone") or None) if today or now else None
    except (TypeError, ValueError, WhysoError) as error:
        raise fault(f"write `today` as 2027-01-31, `now` as 2027-01-31T15:00, or a `timezone` ({error})") from error
    return Case(
        id=f"line-{line}" if row.get("id") in (None, "") else str(row["id"]).encode(errors="replace").decode(),
        query=query.strip(),
        expected=expected,
        premises=(*premises, *(each for each in facts if each not in premises)),
        facts=tuple(facts),
        context=context,
        question=question.strip(),
        dataset=str(row.get("dataset") or path.stem),
        note=str(row.get("note") or ""),
        clock=clock,
        call=call or None,
        bindings=bindings,
    )
