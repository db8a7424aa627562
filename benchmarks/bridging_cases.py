"""What the parts of the bridging benchmark share."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from zlib import crc32

from whyso import Reasoner
from whyso.bridging.calibration import Features
from whyso.bridging.candidates import Candidate
from whyso.bridging.open_goals import variables_for
from whyso.bridging.scores import features_of
from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Not, atoms, conjoin
from whyso.logic.parser import parse_query
from whyso.logic.statements import Statement
from whyso.prover.entailment import Entailment
from whyso.stats import wilson_interval

KBS = ("things", "geo")
PAIR_SETS = ("levy-holt", "ant", "rules")
# Levy/Holt has four false pairs to a true one. This many of each half's are drawn at random, to save time.
FALSE_PAIRS_DRAWN = 500


@dataclass
class Data:
    folder: Path
    model: Entailment
    half: str
    limit: int | None

    def kb(self, name: str) -> KnowledgeBase:
        return KnowledgeBase.load(self.folder / name / "kb")

    def cases(self, name: str, file: str) -> list[dict]:
        cases = json_lines(self.folder / name / f"{file}.jsonl")
        return Random(0).sample(cases, self.limit) if self.limit else cases

    def reasoner(self, kb: KnowledgeBase) -> Reasoner:
        return Reasoner(kb, entailment=self.model, timeout=3600)


def with_rules(kb: KnowledgeBase, rules: Iterable[Statement]) -> KnowledgeBase:
    """The same facts under other rules."""
    first, *others = [replace(document, statements=[]) for document in kb.documents]
    return KnowledgeBase([replace(first, statements=list(rules)), *others])


def predicate_of(query: str) -> str:
    return next(atoms(parse_query(query))).spelling


def half_of(wording: str) -> str:
    """Every choice was made on the development half."""
    return "test" if crc32(wording.encode()) % 2 else "development"


@dataclass(frozen=True)
class RulePair:
    """A premise and a query. `label` is follows, contradicts or neither, and a drawn pair stands for `weight` pairs."""

    set: str
    kind: str
    label: str
    given: str
    query: str
    weight: float = 1.0

    @property
    def group(self) -> str:
        """Its predicates, in no order. Pairs of one group, such as a rule and its converse, are in the same half."""
        spellings = (atom.spelling for text in (self.given, self.query) for atom in atoms(parse_query(text)))
        return "|".join(sorted(spellings)).casefold()

    def candidate(self, *, denial: bool) -> Candidate:
        """The rule that the product would judge, to get from the premise to the query or to its negation."""
        written = [*atoms(parse_query(self.given)), query := parse_query(self.query)]
        names = list(dict.fromkeys(name for atom in (query, *written) for name in atom.args))
        variables = dict(zip(names, variables_for(len(names)), strict=True))
        *conditions, target = (replace(atom, args=tuple(map(variables.get, atom.args))) for atom in written)
        return Candidate(conjoin(conditions), Not(target) if denial else target, (), query.args)


def judged(pairs: list[RulePair], model: Entailment, *, denial: bool) -> list[Features | None]:
    """The features of each pair's rule, or None if it is hopeless. Large batches are much faster than questions."""
    candidates, found = dict(enumerate(pair.candidate(denial=denial) for pair in pairs)), {}
    # Two pairs may be the same rule for different things. Those compare equal, so they go in different batches.
    while batch := {each: place for place, each in reversed(candidates.items()) if place not in found}:
        features = features_of([candidates[place] for place in batch.values()], model, Deadline())
        found |= {place: features.get(each) for each, place in batch.items()}
    return [found[place] for place in candidates]


def rule_pairs(folder: Path, name: str, half: str) -> list[RulePair]:
    """One half of a set in `PAIR_SETS`. Our own set, `rules`, is model-written and model-labelled."""
    if name == "rules":
        lines = Path(__file__).with_name("bridging_rules.tsv").read_text("utf-8").splitlines()
        pairs = [RulePair(name, **row) for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    else:
        pairs = []
        for case in json_lines(folder / "entailment" / f"{name}.jsonl"):
            kind = case.get("kind", "")
            label = "follows" if case["expected"] else "contradicts" if kind == "antonym" else "neither"
            pairs.append(RulePair(name, kind, label, case["premises"][0], case["query"]))
    pairs = [pair for pair in pairs if half_of(pair.group) == half]
    if name != "levy-holt":
        return pairs
    Random(0).shuffle(pairs)
    false = [pair for pair in pairs if pair.label != "follows"]
    drawn = [replace(pair, weight=len(false) / FALSE_PAIRS_DRAWN) for pair in false[:FALSE_PAIRS_DRAWN]]
    return [pair for pair in pairs if pair.label == "follows"] + drawn


def json_lines(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text("utf-8").splitlines()))


def share(hits: Sequence[bool]) -> str:
    """The share of hits, with its count and its 95% Wilson interval."""
    if not hits:
        return "none"
    low, high = wilson_interval(sum(hits), len(hits))
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)}; {100 * low:.1f} to {100 * high:.1f})"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    print(f"## {title}", "", *lines, "", sep="\n", flush=True)
