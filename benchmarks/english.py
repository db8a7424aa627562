"""How often a question in plain words gets the right answer, and how many model calls it takes.

The questions, in english_questions/, are model-written. Each has the logic that it means, whose strict answer is the
right one, or null if it is ambiguous or beyond the KB, where only `unknown` is right. The sets held_out, second and
tuning ask about DATA/geo/kb and DATA/things/kb. A run that is stopped goes on from its `--results` file.
"""

import argparse
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from datetime import date
from functools import cache
from pathlib import Path
from statistics import median

from recorded import replaying

from whyso import Reasoner
from whyso.models.sampling import load_sampler
from whyso.stats import wilson_interval

QUESTIONS = Path(__file__).parent / "english_questions"
SIDES = {"proved": "likely", "refuted": "unlikely"}
TODAY = date(2027, 1, 31)


class Counting:
    """A sampler that counts the calls of each thread."""

    def __init__(self, sampler) -> None:
        self._sampler, self.name, self.calls = sampler, sampler.name, Counter()

    def sample(self, requests, deadline):
        self.calls[threading.get_ident()] += 1
        return self._sampler.sample(requests, deadline)

    async def asample(self, requests, deadline):
        raise NotImplementedError("the benchmark asks synchronously")

    def take(self) -> int:
        return self.calls.pop(threading.get_ident(), 0)


def kb_path(name: str, data: Path | None) -> Path:
    own = {"expenses": QUESTIONS.parent.parent / "examples/expenses/kb"}.get(name, QUESTIONS / name)
    return own if own.exists() or data is None else data / name / "kb"


def values(bindings: list[dict], variable: str) -> set[str]:
    return {str(each[variable]) for each in bindings}


def outcome(reasoner: Reasoner, model: Counting, case: dict) -> dict:
    answer = reasoner.ask(case["question"], explain=False)
    truth = case["logic"] and reasoner.ask(case["logic"], given=case.get("given", ()), mode="strict")
    is_open = bool(truth) and "?x" in case["logic"]
    is_right = answer.verdict == (SIDES[truth.verdict] if truth else "unknown")
    if is_open:
        listed = [values(answer.bindings, each) for each in answer.bindings[0]] if answer.bindings else []
        is_right &= values(truth.bindings, "x") in listed
    return {
        "question": case["question"],
        "kind": "values" if is_open else "yes or no" if truth else "unanswerable",
        "language": case.get("language", "en"),
        "outcome": "right" if is_right else "wrong" if answer.verdict in SIDES.values() else "no answer",
        "calls": model.take(),
        "verdict": answer.verdict,
        "verified": answer.verified,
        "method": answer.method,
        "audited": not reasoner.audit(json.loads(json.dumps(answer.to_json()))),
        "reading": answer.reading,
    }


def report(results: list[dict]) -> None:
    groups = {"all": results, "not in English": [each for each in results if each["language"] != "en"]}
    for each in results:
        groups.setdefault(each["kind"], []).append(each)
    for name, group in groups.items():
        if counts := Counter(each["outcome"] for each in group):
            low, high = wilson_interval(counts["right"], len(group))
            print(f"{name}: {counts['right']} of {len(group)} right ({low:.0%} to {high:.0%}), {counts['wrong']} wrong")
    print("median calls:", median(each["calls"] for each in results))
    print("marked verified:", sum(each["verified"] for each in results))
    print("rejected by audit:", sum(not each["audited"] for each in results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--set", default="informal", help="a name in english_questions/, or a file")
    parser.add_argument("--only", choices=["yes-or-no"], help="leave out the other questions")
    parser.add_argument("--model", help="default: the embedded model")
    parser.add_argument("--recording", help="replay these recorded replies, in place of a model")
    parser.add_argument("--results", type=Path, required=True, help="a file for each question's outcome")
    arguments = parser.parse_args()
    path = Path(arguments.set) if Path(arguments.set).is_file() else QUESTIONS / f"{arguments.set}.jsonl"
    arguments.results.touch()
    done = list(map(json.loads, arguments.results.read_text("utf-8").splitlines()))
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    cases = [each for each in cases if not arguments.only or "?x" not in (each["logic"] or "?x")]
    cases = [each for each in cases if each["question"] not in {one["question"] for one in done}]
    source = replaying(arguments.recording) if arguments.recording else nullcontext(load_sampler(arguments.model))
    with source as sampler, ThreadPoolExecutor(100 if arguments.recording else 24) as pool:
        model = Counting(sampler)

        @cache
        def reasoner(name: str) -> Reasoner:
            # A recording holds no replies for bridges.
            mode = "strict" if arguments.recording else "bridge"
            return Reasoner(kb_path(name, arguments.data), model=model, mode=mode, today=TODAY, timeout=7200)

        asked = [pool.submit(outcome, reasoner(case["kb"]), model, case) for case in cases]
        with arguments.results.open("a", encoding="utf-8") as file:
            for each in (future.result() for future in as_completed(asked)):
                done.append(each)
                print(json.dumps(each, ensure_ascii=False), file=file, flush=True)
    report(done)


if __name__ == "__main__":
    main()
