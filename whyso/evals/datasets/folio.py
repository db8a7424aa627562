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


class FolioSentence(NamedTuple):
    """One FOLIO sentence: its logic as text and as a formula, and its English."""

    logic: str
    english: str
    formula: Formula

    def statement(self) -> str:
        """Return the logic, with the English as a trailing comment."""
        return f"{self.logic}  # {self.english}"


@dataclass(frozen=True, slots=True)
class FolioRow:
    """One line of a FOLIO file: a story's premises, a claim about them, and its label."""

    story: str
    english: tuple[str, ...]
    claim: str
    label: Side
    # None where the formulas are missing (all conclusions of the train file), malformed or ambiguous.
    premises: tuple[FolioSentence, ...] | None
    conclusion: FolioSentence | None

    @property
    def passage(self) -> str:
        return " ".join(self.english)


def read_folio(text: str) -> Iterator[FolioRow]:
    """Parse FOLIO's JSON Lines. The premises of each story are parsed once."""
    stories: dict[str, tuple[FolioSentence, ...] | None] = {}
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
    """Make a case of each row in the split: in logic if all of its formulas parse, or else in English."""

    def in_logic(row: FolioRow) -> Case:
        case = _case(row, "folio", row.passage)
        if not (row.premises and row.conclusion):
            return case
        premises = tuple(map(FolioSentence.statement, row.premises))
        return replace(case, query=row.conclusion.statement(), premises=premises, context="")

    return _chosen(map(in_logic, rows), split, seed)


def english_folio(rows: Iterable[FolioRow], split: Split, seed: int) -> list[Case]:
    """Make an English-only case of each row in the split, with one premise on each line of the context."""
    return _chosen((_case(row, "folio-english", "\n".join(row.english)) for row in rows), split, seed)


def _case(row: FolioRow, dataset: str, context: str) -> Case:
    """Make an English case of a row, with an id that depends only on its text."""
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
    """Keep the distinct cases that are in the split, in a seeded order."""
    distinct = {case.id: case for case in cases if in_split(case.group, split)}
    return sorted(distinct.values(), key=lambda case: digest(seed, case.id))


def sentence(logic: str, english: str) -> FolioSentence:
    """Parse the logic and pair it with its English, both on one line."""
    return FolioSentence(" ".join(logic.split()), " ".join(english.split()), parse_formula(logic))


def _sentences(formulas: list[str], texts: list[str]) -> tuple[FolioSentence, ...] | None:
    """Pair each formula with its text. Returns None if their numbers differ or a formula does not parse."""
    if len(formulas) != len(texts):
        return None
    try:
        return tuple(map(sentence, formulas, texts))
    except ParseError:
        return None
