"""What bridging costs: model pairs, search steps and seconds."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import product
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from unittest.mock import patch

from bridging_cases import KBS, Data, predicate_of, share, table, with_rules

from whyso import Reasoner
from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.kb.document import Document
from whyso.logic.formulas import Forall, Implies, conjoin, conjuncts, constants
from whyso.logic.parser import parse_query
from whyso.logic.sentences import say
from whyso.models.entailment.local import LocalEntailment

PREDICATES = 1000
# Each added predicate holds of this share of the things that are asked about.
DENSITY = 0.1
VERBS = "sold studied taxed popular rare protected banned insured advertised displayed photographed cheap"


class Counting:
    """Notes each pair that reaches the model. A pair that comes again is what a cache would answer."""

    def __init__(self, model):
        self.name, self._model, self.is_nli = model.name, model, getattr(model, "is_nli", False)
        self.judged, self.embedded = set(), set()

    def judge(self, pairs, deadline):
        self.judged.update(pairs)
        return self._model.judge(pairs, deadline)

    def nearest(self, sentence, candidates, most, deadline):
        self.embedded.update([sentence, *candidates])
        return self._model.nearest(sentence, candidates, most, deadline)


def widened(data: Data, cases: list[dict]) -> KnowledgeBase:
    """The things KB, with more one-place predicates that are true of the same things."""
    kb, random, extra = data.kb("things"), Random(0), Document("added")
    countries = sorted(row[0] for row in data.kb("geo").relations["country", 1, True].rows)
    things = sorted({name for case in cases for name in constants(parse_query(case["query"]))})
    wordings = [f"is {verb} in {country}" for country, verb in product(countries, VERBS.split())]
    for wording in random.sample(wordings, PREDICATES - len(kb.signatures)):
        extra.rows(wording, 1).update({(each,): 1 for each in random.sample(things, int(DENSITY * len(things)))})
    return kb.with_documents(extra)


def cost(data: Data) -> None:
    cases = data.cases("things", "reworded")
    kb, model = widened(data, cases), Counting(data.model)
    reasoner = Reasoner(kb, entailment=model)
    by_wording = defaultdict(list)
    for case in cases:
        by_wording[predicate_of(case["query"])].append(case)
    pairs, embedded, paper, right, right_before = [], [], [], [], []
    small = data.reasoner(data.kb("things"))
    for first, *_ in by_wording.values():
        model.judged, model.embedded = set(), set()
        right.append((reasoner.ask(first["query"], explain=False).verdict == "likely") == first["expected"])
        right_before.append((small.ask(first["query"], explain=False).verdict == "likely") == first["expected"])
        pairs.append(len(model.judged))
        embedded.append(len(model.embedded))
        arity = len(parse_query(first["query"]).args)
        paper.append(sum(signature.arity == arity for signature in kb.signatures))
    model.judged = set()
    repeated = Reasoner(data.kb("things"), entailment=model)
    later_pairs = []
    for first, *later in by_wording.values():
        repeated.ask(first["query"], explain=False)
        for case in later:
            before = len(model.judged)
            repeated.ask(case["query"], explain=False)
            later_pairs.append(len(model.judged) - before)
    rows = [
        ["predicates", len(kb.signatures)],
        ["pairs for a new wording, the paper's method (its first subgoal alone)", f"{mean(paper):.0f}"],
        ["pairs for a new wording, Whyso: mean, most", f"{mean(pairs):.1f}, {max(pairs)}"],
        ["sentences embedded for the shortlist, mean", f"{mean(embedded):.0f}"],
        ["accuracy, first case of each wording", share(right)],
        ["the same cases on the KB as it was", share(right_before)],
        ["there, new pairs when a wording comes again for another thing, mean", f"{mean(later_pairs):.1f}"],
    ]
    table("Cost of a new wording", ["measure", "value"], rows)


def without_types(kb: KnowledgeBase) -> KnowledgeBase:
    def untyped(rule: Forall) -> Forall:
        conditions = [each for each in conjuncts(rule.body.left) if not each.is_type]
        return Forall(rule.variables, Implies(conjoin(conditions), rule.body.right)) if conditions else rule

    return with_rules(kb, (replace(each, content=untyped(each.formula)) for each in kb.statements))


def typing(data: Data) -> None:
    """The paper's figure 3: the complete KB, with and without the `where` of its rules."""
    rows = []
    for name in KBS:
        kb, cases = data.kb(name), data.cases(name, "complete")
        for label, each in (("typed", kb), ("untyped", without_types(kb))):
            reasoner = Reasoner(each, mode="strict")
            # The first proof also checks the whole KB for conflicts, once.
            reasoner.ask(next(case["query"] for case in cases if case["expected"] == "proved"))
            start = process_time()
            answers = [reasoner.ask(case["query"], explain=False) for case in cases]
            milliseconds = 1000 * (process_time() - start) / len(cases)
            right = share([answer.verdict == case["expected"] for answer, case in zip(answers, cases, strict=True)])
            steps = mean(answer.steps_searched for answer in answers)
            rows.append([name, label, f"{steps:,.0f}", f"{milliseconds:.1f}", right])
    table("Typing", ["KB", "rules", "search steps a query", "CPU ms a query", "right verdicts"], rows)


def speed(data: Data) -> None:
    """The local model on ANT's pairs as whole sentences, with an empty cache."""
    cases = data.cases("entailment", "ant")[::3]
    pairs = [(f"{say(parse_query(case['premises'][0]))}.", f"{say(parse_query(case['query']))}.") for case in cases]
    rows, reference = [], None
    for precision in ("float32", "bfloat16", "int8"):
        with TemporaryDirectory() as folder, patch.dict(os.environ, WHYSO_CACHE=folder):
            model, start = LocalEntailment(data.model.name, precision=precision), perf_counter()
            model.judge([("A first pair.", "It loads the model.")], Deadline())
            loaded = perf_counter()
            accepted = [each.entails >= 0.5 for each in model.judge(pairs, Deadline())]
            rate = len(set(pairs)) / (perf_counter() - loaded)
        reference = reference or accepted
        same = share([ours == theirs for ours, theirs in zip(accepted, reference, strict=True)])
        rows.append([precision, f"{loaded - start:.1f}", f"{rate:.0f}", same])
    table("Local speed", ["precision", "seconds to load", "pairs a second", "same decision as float32"], rows)
