"""How accurate and how cheap bridging is. Prints the tables of docs/bridging.md.

DATA holds things/ and geo/ (kb/, complete.jsonl, reworded.jsonl) and entailment/ant.jsonl.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from bridging_cases import KBS, Data, half_of, predicate_of, share, table
from bridging_cost import cost, speed, typing
from bridging_deletion import deletion

from whyso import Reasoner
from whyso.models.entailment import load_entailment

HALVES = ("tuning", "held out")


def reworded(data: Data) -> None:
    summary, wordings = [], []
    for name in KBS:
        reasoner, outcomes = data.reasoner(data.kb(name)), []
        by_wording = defaultdict(list)
        for case in data.cases(name, "reworded"):
            verdict = reasoner.ask(case["query"], explain=False).verdict
            outcomes.append((half_of(wording := predicate_of(case["query"])), case, verdict))
            by_wording[wording].append((case["id"], (verdict == "likely") == case["expected"]))
        for halves in (HALVES, *zip(HALVES)):
            chosen = [(case, verdict) for half, case, verdict in outcomes if half in halves]

            def rate(kind: str, wanted: str, chosen=chosen) -> str:
                return share([verdict == wanted for case, verdict in chosen if case["kind"] == kind])

            accuracy = share([(verdict == "likely") == case["expected"] for case, verdict in chosen])
            likely = [rate(kind, "likely") for kind in ("follows", "unsupported", "near-miss")]
            summary.append([name, " + ".join(halves), accuracy, *likely, rate("follows", "unlikely")])
        for wording, results in sorted(by_wording.items()):
            wordings.append([name, results[0][0], half_of(wording), share([right for _, right in results])])
    kinds = ["follows: likely", "unsupported: likely", "near miss: likely", "follows: unlikely"]
    table("Reworded queries", ["KB", "wordings", "accuracy", *kinds], summary)
    table("Reworded queries, by wording", ["KB", "first case with the wording", "half", "accuracy"], wordings)


def complete(data: Data) -> None:
    rows = []
    for name in KBS:
        reasoner = data.reasoner(data.kb(name))
        verdicts = [
            (case["expected"], reasoner.ask(case["query"], explain=False).verdict)
            for case in data.cases(name, "complete")
        ]
        unchanged = share([expected == verdict for expected, verdict in verdicts if expected != "unknown"])
        unknown = [verdict for expected, verdict in verdicts if expected == "unknown"]
        rows.append([name, unchanged, *(share([each == to for each in unknown]) for to in ("likely", "unlikely"))])
    table("Complete KBs", ["KB", "proved or refuted: unchanged", "unknown: likely", "unknown: unlikely"], rows)


def ant(data: Data) -> None:
    reasoner, outcomes, rows = Reasoner(entailment=data.model), [], []
    for case in data.cases("entailment", "ant"):
        verdict = reasoner.ask(case["query"], given=case["premises"], explain=False).verdict
        predicates = sorted(map(predicate_of, [case["query"], *case["premises"]]))
        outcomes.append((half_of("|".join(predicates).casefold()), case, verdict))
    for halves in (HALVES, *zip(HALVES)):
        chosen = [(case, verdict) for half, case, verdict in outcomes if half in halves]
        good = [verdict for case, verdict in chosen if case["expected"]]
        bad = [verdict for case, verdict in chosen if not case["expected"]]
        antonyms = [verdict for case, verdict in chosen if case["kind"] == "antonym"]
        rates = [(good, "likely"), (bad, "likely"), (antonyms, "unlikely"), (good, "unlikely")]
        rows.append([" + ".join(halves), *(share([each == wanted for each in found]) for found, wanted in rates)])
    table("ANT", ["pairs", "good: likely", "bad: likely", "antonyms: unlikely", "good: unlikely"], rows)


PARTS = {part.__name__: part for part in (reworded, complete, ant, deletion, cost, typing, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this part (may be repeated)")
    parser.add_argument("--entailment", metavar="NAME", help="the model that bridges")
    arguments = parser.parse_args()
    data = Data(arguments.data, load_entailment(arguments.entailment))
    for name in arguments.part or PARTS:
        PARTS[name](data)


if __name__ == "__main__":
    main()
