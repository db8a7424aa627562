"""Checks an agent's recorded writes against an airline's policy: agreement with their labels, and the time of a check.

    python benchmarks/airline.py DATA [--runs N]

DATA/airline holds tau-bench's db/ and writes.jsonl. Each line of that has a call, the customer's `context`, the records
that had `changed` by then, and the grounds on which the call `breaks` the policy. The labels are model-labelled.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from whyso.tools import ActionGuard

POLICY = Path(__file__).resolve().parent / "airline" / "policy.kb"


# These two functions are all that stands between the data and the guard.
def open_guard(folder):
    return ActionGuard([POLICY, folder / "db"], now=datetime(2024, 5, 15, 15))


def check(guard, write, history):
    # A hook's rows may not contradict stored ones, so the policy itself lays these records over the tables.
    context = write["context"] | {"changed": write["changed"]}
    return guard.check(write["name"], write["args"], context=context, history=history)


def histories(writes):
    """Yield each write's earlier writes. Whether they succeeded is in a label, so it is left unknown."""
    earlier = defaultdict(list)
    for write in writes:
        yield list(earlier[write["conversation"]])
        earlier[write["conversation"]].append({"name": write["name"], "args": write["args"]})


def grounds(decision):
    """The codes of the rules that block the call, which the policy gives in comments."""
    if decision.verdict != "blocked":
        return set()
    return {rule.comment for rule in decision.rules} or {decision.error or "no_such_record"}


def score(writes, decisions):
    pairs = [(set(write["breaks"]), grounds(decision)) for write, decision in zip(writes, decisions, strict=True)]
    for write, (labelled, found) in zip(writes, pairs, strict=True):
        if labelled != found:
            place = f"Conversation {write['conversation']}, message {write['message']}, {write['name']}"
            print(f"{place}: labelled {sorted(labelled)}, found {sorted(found)}")
    accepted = [
        found for write, (labelled, found) in zip(writes, pairs, strict=True) if labelled and not write["api_refused"]
    ]
    in_doubt = sum(any(ground.doubts for ground in decision.grounds) for decision in decisions)
    print("\n| | calls |\n| --- | --- |")
    print(f"| same verdict | {sum(bool(labelled) == bool(found) for labelled, found in pairs)} of {len(pairs)} |")
    print(f"| same grounds | {sum(labelled == found for labelled, found in pairs)} of {len(pairs)} |")
    print(f"| blocked, of the violations that the API accepted | {sum(map(bool, accepted))} of {len(accepted)} |")
    print(f"| with a ground that is only possible | {in_doubt} |")


def print_times(times):
    print("\n| CPU time of a check | checks | median | 99th percentile |\n| --- | --- | --- | --- |")
    for name, each in times.items():
        highest = statistics.quantiles(each, n=100, method="inclusive")[-1] if len(each) > 1 else each[0]
        print(f"| {name} | {len(each)} | {statistics.median(each) * 1000:.2f} ms | {highest * 1000:.2f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--runs", type=int, default=1, metavar="N", help="passes over the calls, each with a new guard")
    arguments = parser.parse_args()
    folder = arguments.data / "airline"
    writes = list(map(json.loads, (folder / "writes.jsonl").read_text("utf-8").splitlines()))
    times = defaultdict(list)
    for _ in range(arguments.runs):
        started = time.process_time()
        guard, decisions, planned = open_guard(folder), [], set()
        print(f"Loaded in {time.process_time() - started:.2f} s.")
        for write, history in zip(writes, histories(writes), strict=True):
            started = time.process_time()
            decisions.append(check(guard, write, history))
            seconds = time.process_time() - started
            is_first = write["name"] not in planned
            planned.add(write["name"])
            for name in ["each tool's first call, which plans its rules"] if is_first else ["all later", write["name"]]:
                times[name].append(seconds)
    score(writes, decisions)
    print_times(times)


if __name__ == "__main__":
    main()
