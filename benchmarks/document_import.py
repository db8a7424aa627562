"""How many of the expenses example's questions does the unreviewed draft of its policy get right?

The KB is the example's two tables. The prompts were tuned on benchmarks/document_tuning, which is another policy.
"""

import argparse
import json
from collections import Counter
from datetime import date
from pathlib import Path

from whyso import KnowledgeBase, Reasoner
from whyso.graphs.documents import draft_kb

EXAMPLE = Path(__file__).parents[1] / "examples" / "expenses"
# What the questions ask about, beyond the tables' columns. The policy's wording alone does not fix these names.
TERMS = ["reimbursable", "is overdue", "reports to/2", "is a blocked vendor", "needs an audit", "has an extension"]


def score(kb):
    reasoner = Reasoner(kb, mode="strict", today=date(2027, 1, 31))
    counts = Counter(right=0, unknown=0, wrong=0)
    for question in map(json.loads, (EXAMPLE / "questions.jsonl").read_text("utf-8").splitlines()):
        verdict = reasoner.ask(question["query"], given=question.get("premises", [])).verdict
        # An answer from a draft is never verified, so it is scored by its side.
        verdict = {"likely": "proved", "unlikely": "refuted"}.get(verdict, verdict)
        outcome = "right" if verdict == question["expected"] else "unknown" if verdict == "unknown" else "wrong"
        counts[outcome] += 1
        counts["right where unknown is expected"] += outcome == "right" and verdict == "unknown"
    return dict(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--no-terms", action="store_true", help="do not supply the questions' predicate names")
    arguments = parser.parse_args()
    tables = KnowledgeBase.load(*sorted((EXAMPLE / "kb").glob("*.csv")))
    text, terms = (EXAMPLE / "policy.md").read_text("utf-8"), [] if arguments.no_terms else TERMS
    draft = draft_kb(text, name="policy.md", kb=tables, terms=terms, model=arguments.model)
    print(draft["text"])
    print({key: draft[key] for key in ("sentences", "repaired", "tokens", "replies", "prompts")})
    print("tables alone:", score(tables))
    print("with the draft:", score(tables.with_documents(*KnowledgeBase.from_text(draft["text"], "draft").documents)))


if __name__ == "__main__":
    main()
