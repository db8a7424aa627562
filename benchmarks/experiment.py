"""PACS against chain of thought and self-consistency, with the embedded model and no bridging.

    python benchmarks/experiment.py DATA [--minutes M] [--report FILE.html]

DATA holds folio/, cosmosqa/ and quail/ as published. The run continues from benchmarks/results/, and
prints the tables of docs/experiments.md. `--minutes 0` only prints them.
"""

import argparse
import math
from pathlib import Path
from time import monotonic

from whyso.evals.cases import Case, interleave
from whyso.evals.datasets.loading import load_cases
from whyso.evals.methods.variants import Variant
from whyso.evals.report.page import render_report
from whyso.evals.report.summary import comparisons, figures
from whyso.evals.report.tables import tables
from whyso.evals.runner import evaluate

RESULTS = Path(__file__).with_name("results")


def reported_cases(data: Path) -> tuple[list[Case], list[Case]]:
    """All 160, and the abductive FOLIO problems among them."""
    stories = (data / f"folio/folio-{part}.jsonl" for part in ("train", "validation"))
    folio = load_cases(*stories, abductive=True, limit=80)
    passages = [load_cases(data / name, limit=40) for name in ("cosmosqa/valid.csv", "quail/dev.xml")]
    return interleave([folio, *passages]), folio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no case after this long")
    parser.add_argument("--report", type=Path)
    arguments = parser.parse_args()

    everything, folio = reported_cases(arguments.data)
    methods = [Variant("self-consistency"), Variant("cot"), Variant("pacs")]
    thoughts_alone = {"links_first": False}
    ablations = [
        Variant("pacs-random"),
        Variant("pacs", settings=thoughts_alone),
        Variant("pacs", settings=thoughts_alone, prompts={"thought": "v1"}),
    ]
    end = monotonic() + 60 * arguments.minutes
    for cases, variants in ((everything, methods), (folio, ablations)):
        evaluate(cases, variants, run=RESULTS, concurrency=16, timeout=3600, time_limit=max(0, end - monotonic()))

    evaluation = evaluate(everything, methods + ablations, run=RESULTS, time_limit=0)
    measured, compared = figures(evaluation), comparisons(evaluation)
    for dataset in evaluation.datasets:
        print(f"\n### {dataset}")
        for table in tables(dataset, measured, compared):
            # The results were not all timed on a quiet machine.
            width = len(table.header) - (table.header[-1] == "seconds")
            rows = (row[:width] for row in (table.header, ["---"] * width, *table.rows))
            print("", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    if arguments.report:
        arguments.report.write_text(render_report(evaluation), encoding="utf-8")


if __name__ == "__main__":
    main()
