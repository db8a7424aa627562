"""Seed faults into a right draft, and count those that the cases of `whyso review` expose.

    python benchmarks/review.py                  20 faults in a large model's draft of the expenses policy
    python benchmarks/review.py --recorded       the same, with a second pass by a large model's recorded replies
    python benchmarks/review.py --every-fault    one fault at every place that can have one
    python benchmarks/review.py --policy library (or shop), on which the search and the prompt were tuned

A fault is exposed if a case that the review shows has another outcome under the right draft. It is plainly exposed if
the two do not merely differ as "no" and "nothing shows" do, and the case does not contradict the right draft. It is
flagged if the second model disputes an exposing case.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from recorded import RECORDINGS, replaying

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.actions.authorizer import authorize_call
from whyso.deadline import Deadline
from whyso.evals.cases import SIDES
from whyso.kb.drafts import split_drafts
from whyso.kb.reader import read_text
from whyso.logic.formulas import Absent, And, Compare, Not, Or, atoms, children, conjoin, disjoin, rebuild
from whyso.logic.printer import show
from whyso.logic.statements import ActionRule, Constant, Directive
from whyso.review import Review, entries
from whyso.review.rules import rule_of
from whyso.stats import wilson_interval

ROOT = Path(__file__).parent.parent
EXPENSES, LIBRARY, SHOP = ROOT / "examples/expenses", ROOT / "benchmarks/document_tuning", ROOT / "examples/shop"
# The right draft, its tables, its document and the date.
POLICIES = {
    "expenses": (RECORDINGS / "expenses.draft", EXPENSES.glob("kb/*.csv"), EXPENSES / "policy.md", date(2027, 1, 31)),
    "library": (LIBRARY / "policy.draft", LIBRARY.glob("kb/*.csv"), LIBRARY / "policy.md", date(2027, 2, 1)),
    "shop": (SHOP / "kb/policy.kb", SHOP.glob("kb/*.json"), None, date(2027, 3, 1)),
}
KINDS = {"threshold": 7, "direction": 7, "lost exception": 6}
WRONG_DIRECTIONS = {"<": ("<=", ">"), "<=": ("<", ">="), ">": (">=", "<"), ">=": (">", "<=")}


class Fault(NamedTuple):
    kind: str
    entry: entries.Entry
    # None if the whole statement is lost.
    logic: str | None

    def seeded_in(self, text: str) -> str:
        return entries.edited(text, self.entry, self.logic)[0] if self.logic else entries.rejected(text, self.entry)


def mutations(node: Any, rng: random.Random) -> Iterator[tuple[str, Any]]:
    """Yield the node with one fault, for each place in it that can have one."""
    if isinstance(node, Decimal):
        step = Decimal(1).scaleb(min(0, node.as_tuple().exponent))
        size = rng.choice([step, max(step, (node / 10).quantize(step)), max(step, (node / 2).quantize(step))])
        yield "threshold", node + rng.choice([size, -size])
    if isinstance(node, Compare) and node.operator in WRONG_DIRECTIONS:
        yield "direction", replace(node, operator=rng.choice(WRONG_DIRECTIONS[node.operator]))
    if isinstance(node, And):
        for at, part in enumerate(node.parts):
            before, after = node.parts[:at], node.parts[at + 1 :]
            if isinstance(part, Absent) and isinstance(part.body, Or):
                for lost in part.body.parts:
                    rest = Absent(disjoin(each for each in part.body.parts if each is not lost))
                    yield "lost exception", conjoin((*before, rest, *after))
            elif is_exception(part):
                yield "lost exception", conjoin(before + after)
    for at, child in enumerate(parts := children(node)):
        for kind, new in mutations(child, rng):
            yield kind, with_children(node, [*parts[:at], new, *parts[at + 1 :]])


def is_exception(part: Any) -> bool:
    if isinstance(part, Absent):
        return not part.besides_defaults
    return isinstance(part, Not) or (isinstance(part, Compare) and part.operator in ("!=", "not in"))


def with_children(node: Any, new: list[Any]) -> Any:
    # `rebuild` does not visit children in the order of `children`, so each is found by identity and turn.
    waiting = list(zip(children(node), new, strict=True))
    return rebuild(node, lambda old: waiting.pop(next(at for at, each in enumerate(waiting) if each[0] is old))[1])


def every_fault(text: str, rng: random.Random) -> Iterator[Fault]:
    drafted = entries.entries_in(text, "draft")
    nodes = (node for rule in filter(None, (rule_of(each.statement) for each in drafted)) for node in rule.nodes)
    exceptions = {
        atom.predicate for node in nodes if isinstance(node, Absent) and is_exception(node) for atom in atoms(node)
    }
    for entry in drafted:
        content = entry.statement.content
        field = "value" if isinstance(content, Constant) else "condition" if isinstance(content, ActionRule) else None
        if field or not isinstance(content, Directive):
            for kind, new in mutations(getattr(content, field) if field else content, rng):
                yield Fault(kind, entry, show(replace(content, **{field: new}) if field else new))
        if (rule := rule_of(entry.statement)) and rule.head and rule.positive and rule.head.predicate in exceptions:
            yield Fault("lost exception", entry, None)


def as_draft(path: Path) -> str:
    """Mark every statement of a file, by the header with which the first version did so."""
    text = path.read_text("utf-8")
    return (
        text
        if split_drafts(text, path.name)
        else f"# DRAFT of {path.name}, written by none. Nobody has reviewed it.\n{text}"
    )


def right_outcome(right: Reasoner, case: dict) -> str | None:
    """What the right draft makes of the case's claim, as a side."""
    test = case["test"]
    if test["query"] is None:
        return None
    if "call" in test:
        decision = authorize_call(right.prover, test["call"], test["facts"], right.clock(), Deadline())
        return "true" if decision.verdict == test["query"] else "false"
    return SIDES.get(right.ask(test["query"], facts=test["facts"], explain=False).verdict)


def differences(right: Reasoner, item: dict) -> Iterator[tuple[dict, bool]]:
    """Yield each case that the right draft decides otherwise, and whether it plainly does."""
    for case in item["cases"]:
        shown, true = case["test"]["expected"] or case["outcome"], right_outcome(right, case)
        if true not in (None, shown):
            yield case, {shown, true} != {"false", "unknown"} and true != "inconsistent"


def examine(fault: Fault, review: Review, right: Reasoner, *, has_model: bool) -> dict:
    """Review the faulty draft outwards from the faulty statement, until nothing that is counted could change."""
    found = []
    near = {each.id: abs(each.span.start - fault.entry.span.start) for each in entries.entries_in(review.text, "draft")}
    for name in sorted(near, key=near.get):
        found += differences(right, review.items([name])[0])
        own = [is_plain for case, is_plain in found if case["purpose"] != "proposed"]
        is_flagged = any(case["disagreement"] for case, _ in found)
        if any(own) and (is_flagged or not has_model):
            break
    result = {"exposed": bool(own), "plainly": any(own)} | ({"flagged": is_flagged} if has_model else {})
    result = {"kind": fault.kind, "right": fault.entry.statement.text, "faulty": fault.logic} | result
    print(json.dumps(result, ensure_ascii=False), flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--policy", choices=POLICIES, default="expenses")
    parser.add_argument("--draft", type=Path, help="another right draft of the policy")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every-fault", action="store_true")
    parser.add_argument("--recorded", nargs="?", const="review", type=lambda name: Path(name) if "/" in name else name)
    parser.add_argument("--model", help="a model for the second pass, in place of recorded replies")
    parser.add_argument("--statements", type=int, help="seed nothing, and review a random sample of so many rules")
    parser.add_argument("--save", type=Path, help="write the results as JSON")
    arguments = parser.parse_args()
    draft, tables, document, today = POLICIES[arguments.policy]
    kb, rng = KnowledgeBase.load(*sorted(tables)), random.Random(arguments.seed)
    text = Review(as_draft(arguments.draft or draft), kb).text
    approved = read_text(split_drafts(text, "draft").with_drafts, "right")
    right = Reasoner(kb.with_documents(approved), mode="strict", today=today)

    def loads(fault: Fault) -> bool:
        try:
            return bool(Review(fault.seeded_in(text), kb))
        except WhysoError:
            return False

    faults = [] if arguments.statements else list(filter(loads, every_fault(text, rng)))
    if not arguments.every_fault:
        by_kind = {kind: [each for each in faults if each.kind == kind] for kind in KINDS}
        faults = [each for kind, some in by_kind.items() for each in rng.sample(some, min(KINDS[kind], len(some)))]
    with replaying(arguments.recorded) if arguments.recorded else nullcontext(arguments.model) as model:
        settings = {"today": today, "timeout": None} | (
            {"model": model, "document": document.read_text("utf-8")} if model else {}
        )
        rules = [each.id for each in entries.entries_in(text, "draft") if rule_of(each.statement)]
        ids = rng.sample(rules, arguments.statements) if arguments.statements else None
        started = time.process_time()
        items = Review(text, kb, **settings).items(ids)
        seconds, cases = time.process_time() - started, [case for item in items for case in item["cases"]]
        reviews = [(each, Review(each.seeded_in(text), kb, **settings)) for each in faults]
        with ThreadPoolExecutor(20 if model else 1) as pool:
            results = list(pool.map(lambda each: examine(*each, right, has_model=bool(model)), reviews))
    disputed = [{"logic": item["logic"]} | case for item in items for case in item["cases"] if case["disagreement"]]
    summary = {
        "statements": len(items),
        "with cases": sum(bool(item["cases"]) for item in items),
        "cases": dict(Counter(case["purpose"] for case in cases)),
        "processor seconds": round(seconds, 1),
        "checks": dict(Counter(check for item in items for check in item["checks"])),
        "disputed cases": len(disputed),
        "disputed statements": len({each["logic"] for each in disputed}),
    }
    print("The right draft:", summary)
    for measure in ("exposed", "plainly", "flagged") if results else ():
        if measure in results[0]:
            hits = Counter(each["kind"] for each in results if each[measure])
            kinds = ", ".join(f"{kind} {hits[kind]}/{n}" for kind, n in Counter(r["kind"] for r in results).items())
            low, high = wilson_interval(hits.total(), len(results))
            print(f"{measure}: {hits.total()} of {len(results)} ({low:.0%} to {high:.0%}); {kinds}")
    if arguments.save:
        shown = [
            {key: each[key] for key in ("logic", "example", "change", "says", "disagreement")} for each in disputed
        ]
        saved = {"right draft": summary, "disputed": shown, "faults": results}
        arguments.save.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
