"""The agent of `whyso chat` against the same model with the policy in its prompt, on the expenses example.

    python benchmarks/agent.py [--tuning] [--model NAME] [--minutes M] [--report FILE.html]

The run continues from benchmarks/results/agent/, and prints the tables of docs/measurements.md. `--minutes 0` only
prints them. `--tuning` takes the questions on which the prompts were tuned. All English is model-written.
"""

import argparse
import math
from datetime import date
from pathlib import Path

from whyso.evals import comparisons, evaluate, figures, grid, load_cases, render_report
from whyso.evals.report.tables import tables

HERE = Path(__file__).parent
EXAMPLE = HERE.parent / "examples" / "expenses"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no case after this long")
    parser.add_argument("--report", type=Path)
    arguments = parser.parse_args()

    evaluation = evaluate(
        load_cases(HERE / "agent_tuning.jsonl" if arguments.tuning else EXAMPLE / "questions.jsonl"),
        grid(["policy-in-prompt", "agent"], models=arguments.model),
        run=HERE / "results" / "agent",
        kb=EXAMPLE / "kb",
        document=EXAMPLE / "policy.md",
        today=date(2027, 1, 31),
        concurrency=32,
        timeout=3600,
        time_limit=60 * arguments.minutes,
    )
    for table in tables(evaluation.datasets[0], figures(evaluation), comparisons(evaluation)):
        rows = (table.header, ["---"] * len(table.header), *table.rows)
        print("", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    if arguments.report:
        arguments.report.write_text(render_report(evaluation), encoding="utf-8")


if __name__ == "__main__":
    main()
