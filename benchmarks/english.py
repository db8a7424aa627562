"""How often an English question gets the right side. Prints the table of docs/english.md.

DATA holds geo/kb and things/kb. The questions, in english_questions/, are model-written. Each has the logic that it
means, whose strict verdict is the expected side, or null if the KB lacks its name or relation.
"""

import argparse
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from whyso import Reasoner

SIDES = {"proved": "likely", "refuted": "unlikely"}


def outcome(reasoner: Reasoner, case: dict) -> dict:
    expected = SIDES[reasoner.ask(case["logic"], mode="strict").verdict] if case["logic"] else "unknown"
    answer = reasoner.ask(case["question"], explain=False)
    exact = answer.exact
    strictly = exact and reasoner.ask(exact["claim"], given=exact["given"], mode="strict").verdict
    return case | {
        "expected": expected,
        "verdict": answer.verdict,
        "verified": answer.verified,
        "method": answer.method,
        "reading": answer.reading,
        "exact_holds": bool(exact and strictly == exact["verdict"]),
        "audited": not reasoner.audit(json.loads(json.dumps(answer.to_json()))),
    }


def tally(result: dict) -> list[str]:
    is_right = result["verdict"] == result["expected"]
    if result["expected"] == "unknown":
        return ["beyond the KB", *["beyond the KB: unknown"] * is_right]
    kind = "right" if is_right else "wrong side" if result["verdict"] in SIDES.values() else "no side"
    extras = {
        "right, with a bridge": result["method"] == "bridge",
        "right, after a correction": any("put right" in each for each in result["reading"]["problems"]),
        "right, with an exact claim that holds": result["exact_holds"],
    }
    return ["answerable", kind, *(name for name, holds in extras.items() if holds and is_right)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=["held_out", "second", "tuning"], default="held_out")
    parser.add_argument("--model", help="default: the embedded model")
    parser.add_argument("--save", type=Path, help="write each outcome here, as JSON Lines")
    arguments = parser.parse_args()
    lines = (Path(__file__).parent / "english_questions" / f"{arguments.set}.jsonl").read_text("utf-8").splitlines()
    cases = list(map(json.loads, lines))
    reasoners = {
        name: Reasoner(arguments.data / name / "kb", model=arguments.model, timeout=3600) for name in ("geo", "things")
    }
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda case: outcome(reasoners[case["kb"]], case), cases))
    if arguments.save:
        arguments.save.write_text("".join(json.dumps(each) + "\n" for each in results), "utf-8")
    for each in results:
        if each["verdict"] != each["expected"]:
            print(f"{each['verdict']}, not {each['expected']}: {each['question']}  ->  {each['reading']['logic']}")
    counts = Counter(kind for each in results for kind in tally(each))
    counts["marked verified"] = sum(each["verified"] for each in results)
    counts["rejected by audit"] = sum(not each["audited"] for each in results)
    print(*(f"| {kind} | {count} |" for kind, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
