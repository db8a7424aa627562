"""PACS against self-consistency, random pruning and the paper's own search, with no bridging.

    python benchmarks/experiment.py DATA [--recorded | --fit] [--minutes M]

DATA holds gaps/pronto.jsonl, and folio/, cosmosqa/ and quail/ as published. The run continues from
benchmarks/results/pacs/ and prints its tables, and `--minutes 0` only prints them. The model is the embedded one or,
with `--recorded`, the recorded replies of a large one. `--fit` prints the correlation of voters that best predicts
which answers were right in development_votes.jsonl: an earlier run, on passages that are not measured here.
"""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from time import monotonic

from pacs_problems import chains, passages, pronto
from recorded import replaying

from whyso.evals.cases import Case
from whyso.evals.datasets.loading import load_cases
from whyso.evals.methods.variants import Variant
from whyso.evals.report.summary import comparisons, figures
from whyso.evals.report.tables import tables
from whyso.evals.results import Evaluation
from whyso.evals.runner import evaluate
from whyso.models.sampling import Sampler
from whyso.pacs.vote import confidence

RESULTS = Path(__file__).with_name("results") / "pacs"
TUNED = {"chain_of_thought": "v2"}
Trial = tuple[list[Case], list[Variant]]


def embedded_trials(data: Path) -> list[Trial]:
    baseline, pacs, at_random = Variant("self-consistency@5", prompts=TUNED), Variant("pacs"), Variant("pacs-random")
    stories = (data / f"folio/folio-{part}.jsonl" for part in ("train", "validation"))
    return [
        (pronto(data / "gaps/pronto.jsonl", 40), [baseline, pacs, at_random]),
        (passages(data / "quail/dev.xml", 3, 8), [baseline, pacs]),
        (load_cases(*stories, abductive=True, limit=20), [pacs]),
        (chains(6), [baseline, pacs, at_random]),
    ]


def recorded_trials(data: Path, model: Sampler) -> list[Trial]:
    """Few voters keep the recording small, and a beam of one leaves the pruning something to choose."""
    narrow = {"samples": 3, "beam_width": 1}
    variants = [
        Variant("self-consistency@3", model, TUNED),
        Variant("pacs", model, settings=narrow),
        Variant("pacs-random", model, settings=narrow),
    ]
    paper = Variant("pacs-paper", model, settings={"samples": 2, "beam_width": 1})
    return [(pronto(data / "gaps/pronto.jsonl", 20), variants), (chains(18), [*variants, paper])]


def run(trials: Sequence[Trial], folder: Path, minutes: float, concurrency: int) -> list[Evaluation]:
    end = monotonic() + 60 * minutes
    return [
        evaluate(*trial, run=folder, concurrency=concurrency, timeout=7200, time_limit=max(0, end - monotonic()))
        for trial in trials
    ]


def print_tables(evaluation: Evaluation) -> None:
    measured, compared = figures(evaluation), comparisons(evaluation)
    for dataset in evaluation.datasets:
        print(f"\n### {dataset}")
        for table in tables(dataset, measured, compared):
            # The results were not timed on a quiet machine.
            width = len(table.header) - (table.header[-1] == "seconds")
            rows = (row[:width] for row in (table.header, ["---"] * width, *table.rows))
            print("", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")


def fitted_correlation() -> float:
    """Return the correlation, in steps of 0.05, whose confidences have the least squared error."""
    votes = [json.loads(line) for line in (RESULTS / "development_votes.jsonl").read_text().splitlines()]
    sides = [(each["right"], each["wrong"]) for each in votes]

    def error(correlation: float) -> float:
        return fmean((confidence(max(pair), sum(pair), correlation) - (pair[0] > pair[1])) ** 2 for pair in sides)

    return min((step / 20 for step in range(21)), key=error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--recorded", action="store_true")
    kind.add_argument("--fit", action="store_true")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no case after this long")
    arguments = parser.parse_args()

    if arguments.fit:
        print(f"correlation of free thoughts: {fitted_correlation()}")
        return
    if arguments.recorded:
        with replaying("pacs") as model:
            evaluations = run(recorded_trials(arguments.data, model), RESULTS / "recorded", arguments.minutes, 100)
    else:
        evaluations = run(embedded_trials(arguments.data), RESULTS / "embedded", arguments.minutes, 16)
    for evaluation in evaluations:
        print_tables(evaluation)


if __name__ == "__main__":
    main()
