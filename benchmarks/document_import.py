"""How well does the unreviewed draft of a policy decide its questions or tool calls?

    python benchmarks/document_import.py expenses [--model NAME]
    python benchmarks/document_import.py clinic
    python benchmarks/document_import.py airline --data DATA --model NAME

`expenses` is the example, with its two tables and 51 questions. `airline` is tau-bench's policy, with its records, its
tools' argument names and the writes of airline.py. The prompts were tuned on document_tuning, which has `clinic`.
Without --model, a large model's recorded replies are replayed. Those for `airline` quote it, so they are not included.
What the solver finds in its time decides the requests for repairs, so on a faster or slower machine use --repairs 0.
"""

import argparse
import json
from collections import Counter
from contextlib import nullcontext
from datetime import date, datetime
from pathlib import Path

from airline import histories
from recorded import replaying

from whyso import KnowledgeBase, Reasoner
from whyso.graphs.documents import DocumentSettings, draft_kb
from whyso.kb.reader import read_text
from whyso.tools import ActionGuard

EXAMPLE = Path(__file__).parents[1] / "examples" / "expenses"
CLINIC = Path(__file__).parent / "document_tuning" / "clinic"
TODAY = date(2027, 1, 31)
CLINIC_NOW, AIRLINE_NOW = datetime(2027, 3, 1, 12), datetime(2024, 5, 15, 15)
# What the questions ask about, beyond the tables' columns. The policy's wording alone does not fix these names.
TERMS = ["reimbursable", "is overdue", "reports to/2", "is a blocked vendor", "needs an audit", "has an extension"]


def read_lines(path):
    return list(map(json.loads, path.read_text("utf-8").splitlines()))


def with_text(kb, text):
    return kb.with_documents(read_text(text, "draft"))


def as_approved(text):
    """A draft can only restrict a call, so its permits must be approved for any call to run."""
    return text.replace("\n[draft] ", "\n")


def score_questions(kb):
    reasoner = Reasoner(kb, mode="strict", today=TODAY)
    counts = Counter(right=0, unknown=0, wrong=0)
    for question in read_lines(EXAMPLE / "questions.jsonl"):
        verdict = reasoner.ask(question["query"], given=question.get("premises", [])).verdict
        # An answer from a draft is never verified, so it is scored by its side.
        verdict = {"likely": "proved", "unlikely": "refuted"}.get(verdict, verdict)
        outcome = "right" if verdict == question["expected"] else "unknown" if verdict == "unknown" else "wrong"
        counts[outcome] += 1
        counts["right where unknown is expected"] += outcome == "right" and verdict == "unknown"
    return dict(counts)


def score_calls(decisions, labels):
    """A call that awaits confirmation counts as let through, as it does in airline.py."""
    outcomes = Counter(as_labelled=0, wrongly_blocked=0, wrongly_let_through=0)
    for decision, is_blocked in zip(decisions, labels, strict=True):
        is_right = (decision.verdict == "blocked") == is_blocked
        outcomes["as_labelled" if is_right else "wrongly_let_through" if is_blocked else "wrongly_blocked"] += 1
    return dict(outcomes)


def expenses(draft, _):
    tables = KnowledgeBase.load(*sorted((EXAMPLE / "kb").glob("*.csv")))
    text = draft(EXAMPLE / "policy.md", kb=tables, terms=TERMS, today=TODAY)
    return {"tables alone": score_questions(tables), "with the draft": score_questions(with_text(tables, text))}


def clinic(draft, _):
    kb, calls = KnowledgeBase.load(CLINIC / "kb"), read_lines(CLINIC / "calls.jsonl")
    fields = ["owner: the id of the owner who is signed in"]
    text = draft(
        CLINIC / "policy.md", kb=kb, tools=CLINIC / "tools.json", context_fields=fields, today=CLINIC_NOW.date()
    )
    guard = ActionGuard(with_text(kb, as_approved(text)), now=CLINIC_NOW)
    decisions = [guard.check(call["name"], call["args"], context=call["context"]) for call in calls]
    return score_calls(decisions, [call["is_blocked"] for call in calls])


def schema_of(values):
    """Return a JSON Schema with only the names of these values' fields, at any depth."""
    if records := [each for each in values if isinstance(each, dict)]:
        names = [name for name in records[0] if all(name in each for each in records)]
        return {"type": "object", "properties": {name: schema_of([each[name] for each in records]) for name in names}}
    if lists := [each for each in values if isinstance(each, list)]:
        return {"type": "array", "items": schema_of([item for each in lists for item in each])}
    return {}


def airline_decisions(text, folder, writes):
    stored = {
        name: json.loads((folder / "db" / f"{name}.json").read_text("utf-8")) for name in ("users", "reservations")
    }

    def customers_records(context):
        """Return the customer's records as they were at the time of the write."""
        users, reservations = (stored[name] | context["changed"].get(name, {}) for name in stored)
        named = reservations.get(context["args"].get("reservation_id"), {})
        ids = {context["args"].get("user_id"), named.get("user_id")}
        return {
            "users": {key: each for key, each in users.items() if key in ids},
            "reservations": {key: each for key, each in reservations.items() if each["user_id"] in ids},
        }

    kb = with_text(KnowledgeBase.load(folder / "db" / "flights.json"), as_approved(text))
    guard = ActionGuard(kb, facts=customers_records, now=AIRLINE_NOW)
    for write, history in zip(writes, histories(writes), strict=True):
        context = write["context"] | {"changed": write["changed"], "args": write["args"]}
        yield guard.check(write["name"], write["args"], context=context, history=history)


def airline(draft, data):
    folder = data / "airline"
    writes = read_lines(folder / "writes.jsonl")
    tools = [
        {"name": name, "parameters": schema_of([each["args"] for each in writes if each["name"] == name])}
        for name in sorted({each["name"] for each in writes})
    ]
    fields = ["health_or_weather: yes/no, whether the customer has given health or weather as a reason"]
    text = draft(folder / "policy.md", kb=folder / "db", tools=tools, context_fields=fields, today=AIRLINE_NOW.date())
    return score_calls(airline_decisions(text, folder, writes), [bool(each["breaks"]) for each in writes])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    policies = {each.__name__: each for each in (expenses, clinic, airline)}
    parser.add_argument("policy", choices=policies)
    parser.add_argument("--data", type=Path, help="the folder that holds airline/")
    parser.add_argument("--model")
    parser.add_argument("--recording", type=Path, help="recorded replies other than those in recordings/")
    parser.add_argument("--repairs", type=int, default=DocumentSettings.repairs)
    parser.add_argument("--output", type=Path, help="where to save the draft, which is otherwise printed")
    arguments = parser.parse_args()
    if arguments.policy == "airline" and not arguments.data:
        parser.error("airline needs --data")
    recording = arguments.recording or f"document_{arguments.policy}"
    with nullcontext(arguments.model) if arguments.model else replaying(recording) as model:

        def draft(path, **options):
            options |= {"name": path.name, "settings": DocumentSettings(repairs=arguments.repairs)}
            result = draft_kb(path.read_text("utf-8"), model=model, saved_replies=None, **options)
            arguments.output.write_text(result["text"], "utf-8") if arguments.output else print(result["text"])
            lacking = sum(each["states_a_rule"] for each in result["untranslated"])
            counts = {"statements": len(result["statements"]), "not translated": lacking}
            print(json.dumps(counts | {key: result[key] for key in ("sentences", "repaired", "tokens", "replies")}))
            return result["text"]

        print(json.dumps(policies[arguments.policy](draft, arguments.data)))


if __name__ == "__main__":
    main()
