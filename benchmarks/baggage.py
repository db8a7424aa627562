"""Computes the total of each trip in RuleArena's airline baggage set, from its files as they are.

    python benchmarks/baggage.py DATA/baggage

The KB is baggage/policy.kb with the folder's fees/ and trips.jsonl. Only the scoring reads totals.jsonl.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import median

from whyso import Reasoner

POLICY = Path(__file__).resolve().parent / "baggage" / "policy.kb"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="FOLDER")
    folder = parser.parse_args().data
    cases = [json.loads(line) for line in (folder / "totals.jsonl").read_text("utf-8").splitlines()]
    started = time.process_time()
    reasoner = Reasoner([POLICY, folder / "fees", folder / "trips.jsonl"])
    print(f"Loaded {len(reasoner.kb.statements)} statements and the data in {time.process_time() - started:.2f} s.")
    times, wrong = [], []
    for case in cases:
        started = time.process_time()
        answer = reasoner.ask(f"total({json.dumps(case['id'])}, ?total)")
        times.append(1000 * (time.process_time() - started))
        if not answer.verified or answer.bindings != [{"total": case["total"]}]:
            wrong.append(f"{case['id']}: {answer.verdict} {answer.bindings}, and not {case['total']}")
    print(f"{len(cases) - len(wrong)} of {len(cases)} totals are verified and right.")
    print(
        f"CPU time: first {times[0]:.1f} ms; then median {median(times[1:]):.1f} ms, slowest {max(times[1:]):.1f} ms."
    )
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()
