"""Accuracy of `whyso rank` on Recipe-MPR: the folder must hold QA.json and aspects.json.

The method was chosen on the questions at even positions, and the odd ones are held out.
A run that is stopped goes on from its `--results` file, which holds positions and no text.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from whyso.ranking import Ranker
from whyso.stats import wilson_interval

# The embedded model writes for many requests at little more than the cost of one.
_AT_ONCE = 32


def run(ranker: Ranker, folder: Path, results: Path, *, own_aspects: bool) -> list[dict[str, int]]:
    questions = json.loads((folder / "QA.json").read_bytes())
    aspects = json.loads((folder / "aspects.json").read_bytes())

    def outcome(position: int) -> dict[str, int]:
        question = questions[position]
        # The published file lists the right answer first.
        keys = Random(position).sample(sorted(question["options"]), len(question["options"]))
        options = [question["options"][key] for key in keys]
        ranking = ranker.rank(question["query"], options, () if own_aspects else aspects[question["query"]]).ranking
        place = [keys[entry.index] for entry in ranking].index(question["answer"]) + 1
        return {"position": position, "place": place, "close": ranking[0].votes is not None}

    results.touch()
    outcomes = [json.loads(line) for line in results.read_text().splitlines()]
    with ThreadPoolExecutor(_AT_ONCE) as pool, results.open("a") as file:
        for each in pool.map(outcome, range(len(outcomes), len(questions))):
            print(json.dumps(each), file=file, flush=True)
            outcomes.append(each)
    return outcomes


def report(outcomes: list[dict[str, int]]) -> None:
    for name, part in (("tuning", outcomes[::2]), ("held out", outcomes[1::2]), ("all", outcomes)):
        right = sum(each["place"] == 1 for each in part)
        low, high = wilson_interval(right, len(part))
        close = sum(each["close"] for each in part)
        print(f"{name:9}{right}/{len(part)} = {right / len(part):.3f} ({low:.2f} to {high:.2f}), {close} close calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path, required=True, help="a file for each question's outcome")
    parser.add_argument("--own-aspects", action="store_true", help="let the chat model split each request")
    parser.add_argument("--no-second-opinion", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    ranker = Ranker(model=arguments.model, second_opinion=not arguments.no_second_opinion, timeout=3600)
    report(run(ranker, arguments.folder, arguments.results, own_aspects=arguments.own_aspects))


if __name__ == "__main__":
    main()
