"""How accurate and how cheap bridging is.

DATA holds things/ and geo/ (kb/, complete.jsonl, reworded.jsonl), entailment/ (ant.jsonl, levy-holt.jsonl) and
gaps/pronto.jsonl.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from bridging_cases import KBS, Data, half_of, predicate_of, share, table
from bridging_cost import cost, speed, typing
from bridging_deletion import deletion
from bridging_pairs import gaps, pairs

from whyso.models.entailment import load_entailment

REWORDED_RATES = (("follows", "likely"), ("unsupported", "likely"), ("near-miss", "likely"), ("follows", "unlikely"))


def reworded(data: Data) -> None:
    rows, misses = [], []
    for name in KBS:
        reasoner = data.reasoner(data.kb(name))
        cases = [case for case in data.cases(name, "reworded") if half_of(predicate_of(case["query"])) == data.half]
        outcomes = [(case, reasoner.ask(case["query"], explain=False).verdict) for case in cases]
        rates = [
            share([verdict == wanted for case, verdict in outcomes if case["kind"] == kind])
            for kind, wanted in REWORDED_RATES
        ]
        wrong = [case for case, verdict in outcomes if (verdict == "likely") != case["expected"]]
        rows.append([name, share([case not in wrong for case in cases]), *rates])
        by_wording = defaultdict(list)
        for case in wrong:
            by_wording[predicate_of(case["query"])].append(case["id"])
        misses += [[ids[0], len(ids)] for ids in by_wording.values()]
    table("Reworded queries", ["KB", "accuracy", *map(": ".join, REWORDED_RATES)], rows)
    table("Wordings with errors", ["first wrong case", "wrong cases"], misses)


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


PARTS = {part.__name__: part for part in (pairs, gaps, reworded, complete, deletion, cost, typing, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this part (may be repeated)")
    parser.add_argument("--entailment", metavar="NAME", help="the model that bridges")
    parser.add_argument("--half", choices=("development", "test"), default="test", help="for the parts that have two")
    parser.add_argument("--limit", type=int, metavar="N", help="draw N of each KB's 400 queries at random")
    arguments = parser.parse_args()
    data = Data(arguments.data, load_entailment(arguments.entailment), arguments.half, arguments.limit)
    for name in arguments.part or PARTS:
        PARTS[name](data)


if __name__ == "__main__":
    main()
