"""What the parts of the bridging benchmark share."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

from whyso import Reasoner
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import atoms
from whyso.logic.parser import parse_query
from whyso.logic.statements import Statement
from whyso.prover.entailment import Entailment

KBS = ("things", "geo")


@dataclass
class Data:
    folder: Path
    model: Entailment

    def kb(self, name: str) -> KnowledgeBase:
        return KnowledgeBase.load(self.folder / name / "kb")

    def cases(self, name: str, file: str) -> list[dict]:
        return list(map(json.loads, (self.folder / name / f"{file}.jsonl").read_text("utf-8").splitlines()))

    def reasoner(self, kb: KnowledgeBase) -> Reasoner:
        return Reasoner(kb, entailment=self.model)


def with_rules(kb: KnowledgeBase, rules: Iterable[Statement]) -> KnowledgeBase:
    """The same facts under other rules."""
    first, *others = [replace(document, statements=[]) for document in kb.documents]
    return KnowledgeBase([replace(first, statements=list(rules)), *others])


def predicate_of(query: str) -> str:
    return next(atoms(parse_query(query))).spelling


def half_of(wording: str) -> str:
    """Sentences and thresholds were chosen on one half of the wordings."""
    return "held out" if crc32(wording.encode()) % 2 else "tuning"


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)})" if hits else "none"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    print(f"## {title}", "", *lines, "", sep="\n", flush=True)
