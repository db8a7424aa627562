"""Bridging with no KB: one premise and a query, and ProntoQA problems that have lost some of their rules."""

from collections import defaultdict
from random import Random

from bridging_cases import PAIR_SETS, Data, json_lines, judged, predicate_of, rule_pairs, share, table

from whyso import Reasoner

VERDICTS = {"follows": "likely", "contradicts": "unlikely"}
PROBLEMS_DRAWN = 150


def calibration(answers: list[tuple[float, bool, float]]) -> list[str]:
    """The mean score, the share right and the expected calibration error, of answers as (score, is right, weight)."""
    bins = defaultdict(float)
    for score, is_right, weight in answers:
        bins[min(int(10 * score), 9)] += weight * (score - is_right)
    total = sum(weight for *_, weight in answers) or 1
    sums = (sum(answer[place] * answer[2] for answer in answers) for place in (0, 1))
    return [f"{each / total:.3f}" for each in (*sums, sum(map(abs, bins.values())))]


def pairs(data: Data) -> None:
    reasoner, rows, scores = Reasoner(entailment=data.model, timeout=3600), [], []
    for name in PAIR_SETS:
        cases = rule_pairs(data.folder, name, data.half)
        # This only fills the model's cache.
        for denial in (False, True) if getattr(data.model, "is_nli", False) else ():
            judged([pair for pair in cases if pair.kind != "two conditions"], data.model, denial=denial)
        outcomes = [
            (
                pair,
                reasoner.ask(
                    pair.query, given=pair.given.split(" & ") if name == "rules" else [pair.given], explain=False
                ),
            )
            for pair in cases
        ]
        for kind in ["", *sorted({pair.kind for pair, _ in outcomes})] if name == "rules" else [""]:
            chosen = [(pair.label, answer.verdict) for pair, answer in outcomes if kind in ("", pair.kind)]
            rates = [
                share([verdict == wanted for each, verdict in chosen if (each == label) == has_label])
                for label, wanted in VERDICTS.items()
                for has_label in (True, False)
            ]
            rows.append([f"{name} {kind}", *rates])
        # Levy/Holt does not say which of its false pairs contradict each other.
        graded = ["likely"] if name == "levy-holt" else VERDICTS.values()
        answers = [
            (answer.score, answer.verdict == VERDICTS.get(pair.label), pair.weight)
            for pair, answer in outcomes
            if answer.verdict in graded
        ]
        scores.append([name, len(answers), *calibration(answers)])
    measures = ["follows: likely", "others: likely", "contradicts: unlikely", "others: unlikely"]
    table("One premise", ["set", *measures], rows)
    table("Calibration", ["set", "answers", "mean score", "right", "calibration error"], scores)


def gaps(data: Data) -> None:
    """The problems about numbers are for development, and those about animals for the test. They share no rule."""
    problems = [
        problem
        for problem in json_lines(data.folder / "gaps/pronto.jsonl")
        if (predicate_of(problem["premises"][-1]) == "mersenne prime") == (data.half == "development")
    ]
    Random(0).shuffle(problems)
    reasoner, outcomes = Reasoner(entailment=data.model, timeout=3600), []
    for problem in problems:
        answer = reasoner.ask(problem["query"], given=problem["premises"], explain=False)
        # A problem that still follows says nothing about bridging.
        if not answer.verified:
            outcomes.append((answer, "likely" if problem["expected"] else "unlikely"))
        if len(outcomes) == PROBLEMS_DRAWN:
            break
    answered = [
        (answer.score, answer.verdict == right, 1) for answer, right in outcomes if answer.verdict in VERDICTS.values()
    ]
    right = share([answer.verdict == right for answer, right in outcomes])
    wrong = share([answer.verdict in VERDICTS.values() and answer.verdict != right for answer, right in outcomes])
    header = ["right", "wrong", "mean score", "right of those answered", "calibration error"]
    table("ProntoQA with rules deleted", header, [[right, wrong, *calibration(answered)]])
