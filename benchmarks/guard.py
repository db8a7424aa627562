"""How many wrong drafts the answer guard catches, and how many right ones it refutes. The drafts are model-written.

A wrong draft counts as caught only if a claim in it is refuted. A check that fails is a miss, or a false alarm, but
one that could not reach its model is an error: it is counted apart, and tried again by the next run. A run that is
stopped goes on from its `--results` file.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Any

from whyso.stats import wilson_interval
from whyso.tools.guard import AnswerGuard

CASES = Path(__file__).parent / "guard_cases"
KBS = {
    "expenses": CASES.parent.parent / "examples/expenses/kb",
    **{path.stem: path for path in CASES.glob("*.kb")},
    **{path.name: path for path in CASES.with_name("english_questions").iterdir() if path.is_dir()},
}
TODAY = date(2027, 1, 31)
# The embedded model writes for many requests at little more than the cost of one.
_AT_ONCE = 32
_UNREACHED = "the model could not be reached"


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def run(cases: list[dict[str, Any]], results: Path, **settings: Any) -> list[dict[str, Any]]:
    guards = {name: AnswerGuard(path, today=TODAY, timeout=7200, **settings) for name, path in KBS.items()}

    def outcome(case: dict[str, Any]) -> dict[str, Any]:
        found = guards[case["kb"]].check(case["draft"], case["question"], earlier=case.get("earlier", ""))
        return {key: case[key] for key in ("id", "kb", "wrong")} | found.to_json()

    results.touch()
    done = {each["id"] for each in read_lines(results) if each["error"] != _UNREACHED}
    with ThreadPoolExecutor(_AT_ONCE) as pool, results.open("a", encoding="utf-8") as file:
        for each in pool.map(outcome, [case for case in cases if case["id"] not in done]):
            print(json.dumps(each), file=file, flush=True)
    latest = {each["id"]: each for each in read_lines(results)}
    return [latest[case["id"]] for case in cases]


def report(outcomes: list[dict[str, Any]]) -> None:
    errors = [each for each in outcomes if each["error"] == _UNREACHED]
    print(f"{'errors':13}{len(errors)}")
    for name, wrong, statuses in (("caught", True, ("refuted",)), ("false alarms", False, ("refuted", "failed"))):
        part = [each for each in outcomes if each["wrong"] == wrong and each not in errors]
        if not part:
            continue
        count = sum(each["status"] in statuses for each in part)
        low, high = wilson_interval(count, len(part))
        mistakes = " ".join(each["id"] for each in part if (each["status"] in statuses) != wrong) or "none"
        print(f"{name:13}{count}/{len(part)} = {count / len(part):.2f} ({low:.2f} to {high:.2f}); mistakes: {mistakes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=CASES / "held_out.jsonl")
    parser.add_argument("--results", type=Path, required=True, help="a file for each draft's report")
    parser.add_argument("--model")
    parser.add_argument("--recording", help="replay these recorded replies, in place of a model")
    arguments = parser.parse_args()
    from recorded import replaying

    with replaying(arguments.recording) if arguments.recording else nullcontext(arguments.model) as model:
        report(run(read_lines(arguments.cases), arguments.results, model=model))


if __name__ == "__main__":
    main()
