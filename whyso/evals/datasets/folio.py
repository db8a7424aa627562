"""FOLIO as published. Each formula keeps its English sentence as a trailing comment."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from whyso.errors import ParseError
from whyso.evals.cases import Case, Side, Split, digest, in_split
from whyso.logic.formulas import Formula
from whyso.logic.parser import parse_formula

_LABELS: dict[str, Side] = {"True": "true", "False": "false", "Unknown": "unknown", "Uncertain": "unknown"}


class Sentence(NamedTuple):
    logic: str
    english: str
    formula: Formula

    def statement(self) -> str:
        return f"{self.logic}  # {self.english}"


@dataclass(frozen=True, slots=True)
class FolioRow:
    story: str
    english: tuple[str, ...]
    claim: str
    label: Side
    # None where the formulas are missing (all conclusions of the train file), malformed or ambiguous.
    premises: tuple[Sentence, ...] | None
    conclusion: Sentence | None

    @property
    def passage(self) -> str:
        return " ".join(self.english)


def read_folio(text: str) -> Iterator[FolioRow]:
    stories: dict[str, tuple[Sentence, ...] | None] = {}
    for row in map(json.loads, filter(str.strip, text.split("\n"))):
        passage = " ".join(english := tuple(map(str.strip, row["premises"])))
        if passage not in stories:
            stories[passage] = _sentences(row["premises-FOL"], row["premises"])
        conclusion = _sentences([row.get("conclusion-FOL", "")], [row["conclusion"]])
        story = str(row.get("story_id", digest(passage)))
        label = _LABELS[row["label"]]
        yield FolioRow(
            story,
            english,
            row["conclusion"].strip(),
            label,
            stories[passage],
            conclusion[0] if conclusion else None,
        )


def plain_folio(rows: Iterable[FolioRow], split: Split, seed: int) -> list[Case]:
    """In logic where all of a row's formulas parse, else in English."""

    def in_logic(row: FolioRow) -> Case:
        case = _case(row, "folio", row.passage)
        if not (row.premises and row.conclusion):
            return case
        premises = tuple(map(Sentence.statement, row.premises))
        return replace(case, query=row.conclusion.statement(), premises=premises, context="")

    return _chosen(map(in_logic, rows), split, seed)


def english_folio(rows: Iterable[FolioRow], split: Split, seed: int) -> list[Case]:
    """Without the formulas, and with one premise on each line of the context."""
    return _chosen((_case(row, "folio-english", "\n".join(row.english)) for row in rows), split, seed)


def _case(row: FolioRow, dataset: str, context: str) -> Case:
    return Case(
        id=f"{dataset}-{digest(row.passage, row.claim)[:10]}",
        query=row.claim,
        expected=row.label,
        context=context,
        may_be_unknown=True,
        dataset=dataset,
        group=row.story,
    )


def _chosen(cases: Iterable[Case], split: Split, seed: int) -> list[Case]:
    distinct = {case.id: case for case in cases if in_split(case.group, split)}
    return sorted(distinct.values(), key=lambda case: digest(seed, case.id))


def sentence(logic: str, english: str) -> Sentence:
    return Sentence(" ".join(logic.split()), " ".join(english.split()), parse_formula(logic))


def _sentences(formulas: list[str], texts: list[str]) -> tuple[Sentence, ...] | None:
    if len(formulas) != len(texts):
        return None
    try:
        return tuple(map(sentence, formulas, texts))
    except ParseError:
        return None
