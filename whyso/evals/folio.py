"""FOLIO as published. Each formula keeps its English sentence as a trailing comment."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
    passage: str
    claim: str
    label: Side
    # None where the formulas are missing (all conclusions of the train file), malformed or ambiguous.
    premises: tuple[Sentence, ...] | None
    conclusion: Sentence | None


def read_folio(text: str) -> Iterator[FolioRow]:
    stories: dict[str, tuple[Sentence, ...] | None] = {}
    for row in map(json.loads, filter(str.strip, text.split("\n"))):
        passage = " ".join(map(str.strip, row["premises"]))
        if passage not in stories:
            stories[passage] = _sentences(row["premises-FOL"], row["premises"])
        conclusion = _sentences([row.get("conclusion-FOL", "")], [row["conclusion"]])
        story = str(row.get("story_id", digest(passage)))
        label = _LABELS[row["label"]]
        yield FolioRow(
            story,
            passage,
            row["conclusion"].strip(),
            label,
            stories[passage],
            conclusion[0] if conclusion else None,
        )


def plain_folio(rows: Iterable[FolioRow], split: Split, seed: int) -> list[Case]:
    """In logic where all of a row's formulas parse, else in English."""
    cases = {}
    for row in rows:
        if not in_split(row.story, split):
            continue
        name = f"folio-{digest(row.passage, row.claim)[:10]}"
        query, premises, context = row.claim, tuple[str, ...](), row.passage
        if row.premises and row.conclusion:
            query, premises, context = (
                row.conclusion.statement(),
                tuple(map(Sentence.statement, row.premises)),
                "",
            )
        cases[name] = Case(
            id=name,
            query=query,
            expected=row.label,
            premises=premises,
            context=context,
            may_be_unknown=True,
            dataset="folio",
            group=row.story,
        )
    return sorted(cases.values(), key=lambda case: digest(seed, case.id))


def sentence(logic: str, english: str) -> Sentence:
    return Sentence(" ".join(logic.split()), " ".join(english.split()), parse_formula(logic))


def _sentences(formulas: list[str], texts: list[str]) -> tuple[Sentence, ...] | None:
    if len(formulas) != len(texts):
        return None
    try:
        return tuple(map(sentence, formulas, texts))
    except ParseError:
        return None
