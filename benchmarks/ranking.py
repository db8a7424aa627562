"""Accuracy of `whyso rank` on Recipe-MPR: the folder must hold QA.json and aspects.json.

The method was chosen on the questions at even positions, and the odd ones are the test.
A run that is stopped goes on from its `--results` file, which holds positions and no text.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from random import Random

from recorded import replaying

from whyso.models.entailment import DEFAULT_NLI
from whyso.ranking import Ranker
from whyso.stats import wilson_interval

# The embedded model writes for many requests at little more than the cost of one.
_AT_ONCE = 32


def run(ranker: Ranker, folder: Path, results: Path, *, half: str, own_aspects: bool) -> list[dict[str, int]]:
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
        for each in pool.map(outcome, range(half == "test", len(questions), 2)[len(outcomes) :]):
            print(json.dumps(each), file=file, flush=True)
            outcomes.append(each)
    return outcomes


def report(outcomes: list[dict[str, int]]) -> None:
    right = sum(each["place"] == 1 for each in outcomes)
    low, high = wilson_interval(right, len(outcomes))
    close = sum(each["close"] for each in outcomes)
    print(f"{right}/{len(outcomes)} = {right / len(outcomes):.3f} ({low:.2f} to {high:.2f}), {close} close calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path, required=True, help="a file for each question's outcome")
    parser.add_argument("--own-aspects", action="store_true", help="let the chat model split each request")
    parser.add_argument("--no-second-opinion", action="store_true")
    parser.add_argument("--model")
    parser.add_argument(
        "--recording", type=Path, help="replay this file of a chat model's replies, in place of --model"
    )
    parser.add_argument("--half", choices=("development", "test"), default="test")
    arguments = parser.parse_args()
    with replaying(arguments.recording) if arguments.recording else nullcontext(arguments.model) as model:
        ranker = Ranker(
            model=model,
            entailment=DEFAULT_NLI if arguments.recording else None,
            second_opinion=not arguments.no_second_opinion,
            timeout=3600,
        )
        report(run(ranker, arguments.folder, arguments.results, half=arguments.half, own_aspects=arguments.own_aspects))


if __name__ == "__main__":
    main()
