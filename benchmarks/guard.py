"""How many wrong drafts the answer guard catches, and how many right ones it refutes. The drafts are model-written.

A wrong draft counts as caught only if a claim in it is refuted. A check that fails is a miss, or a false alarm.
A run that is stopped goes on from its `--results` file.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

from whyso.stats import wilson_interval
from whyso.tools.guard import AnswerGuard

CASES = Path(__file__).parent / "guard_cases"
KBS = {"expenses": CASES.parent.parent / "examples/expenses/kb"} | {path.stem: path for path in CASES.glob("*.kb")}
TODAY = date(2027, 1, 31)
# The embedded model writes for many requests at little more than the cost of one.
_AT_ONCE = 32


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def run(cases: list[dict[str, Any]], results: Path, **settings: Any) -> list[dict[str, Any]]:
    guards = {name: AnswerGuard(path, today=TODAY, timeout=3600, **settings) for name, path in KBS.items()}

    def outcome(case: dict[str, Any]) -> dict[str, Any]:
        found = guards[case["kb"]].check(case["draft"], case["question"], earlier=case.get("earlier", ""))
        return {key: case[key] for key in ("id", "kb", "wrong")} | found.to_json()

    results.touch()
    done = {each["id"] for each in read_lines(results)}
    with ThreadPoolExecutor(_AT_ONCE) as pool, results.open("a", encoding="utf-8") as file:
        for each in pool.map(outcome, [case for case in cases if case["id"] not in done]):
            print(json.dumps(each), file=file, flush=True)
    wanted = {case["id"] for case in cases}
    return [each for each in read_lines(results) if each["id"] in wanted]


def report(outcomes: list[dict[str, Any]]) -> None:
    for name, wrong, statuses in (("caught", True, ("refuted",)), ("false alarms", False, ("refuted", "failed"))):
        part = [each for each in outcomes if each["wrong"] == wrong]
        count = sum(each["status"] in statuses for each in part)
        low, high = wilson_interval(count, len(part))
        mistakes = " ".join(each["id"] for each in part if (each["status"] in statuses) != wrong) or "none"
        print(f"{name:13}{count}/{len(part)} = {count / len(part):.2f} ({low:.2f} to {high:.2f}); mistakes: {mistakes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=CASES / "held_out.jsonl")
    parser.add_argument("--results", type=Path, required=True, help="a file for each draft's report")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    report(run(read_lines(arguments.cases), arguments.results, model=arguments.model))


if __name__ == "__main__":
    main()
