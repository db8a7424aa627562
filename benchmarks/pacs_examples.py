"""The paper's bus-stop example and ten CosmosQA items from English: how many thoughts parse, and
how much of the time goes to scoring.

    python benchmarks/pacs_examples.py DATA/cosmosqa/valid.csv [--model NAME] [--paths]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from whyso.evals.cases import SIDES, Case
from whyso.evals.datasets.loading import load_cases
from whyso.graphs.display import render_votes
from whyso.graphs.pacs import abduce

BUS_STOP = Case(
    id="bus-stop",
    query="old_enough(her)",
    premises=("my_daughter(her)", "walk_out_alone(her)", "walk_out_alone(her) -> independent(her)"),
    expected="true",
)
NOT_PARSED = ("unparseable", "cut off", "empty")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cosmosqa", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--paths", action="store_true", help="print each answer in full")
    arguments = parser.parse_args()

    def ask(case: Case) -> dict:
        return abduce(case.query, premises=case.premises, context=case.context, model=arguments.model)

    # The first question loads the model, and is left out of the time.
    cases = load_cases(arguments.cosmosqa, limit=10, split="tuning")
    first, start = ask(BUS_STOP), time.perf_counter()
    # Side by side they share batches, which shortens the run and so can only raise the share of scoring.
    with ThreadPoolExecutor(len(cases)) as pool:
        answers = list(pool.map(ask, cases))
    seconds = time.perf_counter() - start

    for case, answer in zip([BUS_STOP, *cases], [first, *answers], strict=True):
        outcome = "right" if SIDES.get(answer["verdict"]) == case.expected else "not right"
        print(f"{case.id}: {answer['verdict']} ({outcome})")
        if arguments.paths:
            print(render_votes(answer), end="\n\n")
    sampled = sum(answer["sampled"] for answer in answers)
    parsed = sampled - sum(answer["dropped"].get(cause, 0) for answer in answers for cause in NOT_PARSED)
    scoring = sum(answer["scoring_seconds"] for answer in answers)
    print(f"{parsed} of {sampled} sampled thoughts parsed")
    print(f"scoring took {scoring:.2f} s of {seconds:.0f} s ({scoring / seconds:.2%})")
    print(f"{sum(answer['tokens']['generated'] for answer in answers) / len(answers):.0f} tokens written a case")


if __name__ == "__main__":
    main()
