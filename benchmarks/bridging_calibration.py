"""Refits the coefficients and thresholds of whyso/bridging/calibration.py on the development half, and prints them.

    python benchmarks/bridging_calibration.py DATA

DATA holds entailment/ant.jsonl and entailment/levy-holt.jsonl. The third set is bridging_rules.tsv.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
from bridging_cases import PAIR_SETS, RulePair, judged, rule_pairs, share, table

from whyso.bridging.calibration import Features, Shape, shape_of
from whyso.models.entailment import load_entailment

FOLDS = 5
RIDGE = 10.0
# The aim is to accept at most 5% of false rules, so the thresholds leave a margin. A false denial calls a true claim
# unlikely, which is worse. Its share is taken of the pairs that look contradictory at first, where all the errors are.
MOST_FALSE = 0.04
LEAST_THRESHOLD = 0.5


@dataclass
class Example:
    """A rule with its label. It has no features if its first judgement was hopeless."""

    pair: RulePair
    shape: Shape
    is_right: bool
    features: Features | None
    held_out_score: float = 0.0


def examples_of(pairs: list[RulePair], model, *, denial: bool) -> list[Example]:
    label = "contradicts" if denial else "follows"
    return [
        Example(pair, shape_of(pair.candidate(denial=denial)), pair.label == label, features)
        for pair, features in zip(pairs, judged(pairs, model, denial=denial), strict=True)
    ]


def design(examples: list[Example]) -> np.ndarray:
    """The features as a matrix, after a column for the intercept."""
    return np.array([[1.0, *each.features.values()] for each in examples])


def fit(examples: list[Example]) -> np.ndarray:
    """Logistic regression by Newton's method, with a ridge on the weights of the log odds."""
    rows, labels = design(examples), np.array([each.is_right for each in examples])
    counts = np.array([each.pair.weight for each in examples])
    is_log_odds = abs(rows).max(axis=0) > 1
    ridge, weights = np.diag(np.where(is_log_odds, RIDGE, 0.1)), np.zeros(rows.shape[1])
    for _ in range(25):
        predicted = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * counts * predicted * (1 - predicted)) @ rows + ridge
        weights += np.linalg.solve(curvature, rows.T @ (counts * (labels - predicted)) - ridge @ weights)
    return weights


def cross_validate(examples: list[Example]) -> None:
    """Score each example with a model that saw no pair of the same predicates."""
    folds = [crc32(each.pair.group.encode()) // 2 % FOLDS for each in examples]
    for fold in range(FOLDS):
        weights = fit([each for each, its in zip(examples, folds, strict=True) if its != fold])
        for each in (each for each, its in zip(examples, folds, strict=True) if its == fold):
            each.held_out_score = float(1 / (1 + np.exp(-design([each])[0] @ weights)))


def threshold(examples: list[Example]) -> float:
    """The lowest threshold at which no set has more than `MOST_FALSE` of its false rules accepted."""
    lowest = [LEAST_THRESHOLD]
    for name in {each.pair.set for each in examples}:
        false = [each.held_out_score for each in examples if each.pair.set == name and not each.is_right]
        lowest.append(sorted(false, reverse=True)[int(MOST_FALSE * len(false))])
    return float(np.ceil(100 * max(lowest)) / 100)


def report(name: str, examples: list[Example]) -> None:
    hopeful = [each for each in examples if each.features]
    cross_validate(hopeful)
    intercept, *weights = fit(hopeful).round(3).tolist()
    print(f"{name}: {intercept=}, weights={dict(zip(hopeful[0].features, weights, strict=True))}\n")
    rows = []
    for shape in sorted({each.shape for each in examples}):
        chosen = [each for each in (hopeful if shape == "denial" else examples) if each.shape == shape]
        # Some of ANT's other false pairs do contradict each other, and are not labelled so.
        least = threshold([each for each in chosen if shape != "denial" or each.pair.set == "rules"])
        for data in sorted({each.pair.set for each in chosen}):
            scored = [(each.is_right, each.held_out_score >= least) for each in chosen if each.pair.set == data]
            rates = (share([taken for is_right, taken in scored if is_right == wanted]) for wanted in (True, False))
            rows.append([shape, least, data, *rates])
    table(f"{name}, cross-validated", ["shape", "threshold", "set", "right: accepted", "false: accepted"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    folder, model = parser.parse_args().data, load_entailment()
    pairs = [pair for name in PAIR_SETS for pair in rule_pairs(folder, name, "development")]
    report("SUPPORT", examples_of(pairs, model, denial=False))
    # Levy/Holt does not say which of its false pairs contradict each other.
    labelled = [pair for pair in pairs if pair.set != "levy-holt" and pair.kind != "two conditions"]
    report("DENIAL", examples_of(labelled, model, denial=True))


if __name__ == "__main__":
    main()
