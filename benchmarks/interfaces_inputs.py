"""A generated company: its staff in each format, their expense claims, its policies, and questions about them.

`python interfaces_inputs.py FOLDER FACTS SCALE` writes the files. That is a process of its own, because a child process
starts with the peak memory of its parent.
"""

import json
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

FACTS_EACH = 5
COURSES_FOR = 20
CLAIMS_EACH = 10
# At scale 1: the rules on claims, the bands of a fee, a draft's statements, a document's sentences, and conversations.
GRADES, BANDS, DRAFTED, SENTENCES, CONVERSATIONS = 100, 10, 2, 15, 50

RULES = """
"reports to"(a, b) -> "is led by"(a, b)
"reports to"(a, b) & "is led by"(b, c) -> "is led by"(a, c)
suspended(Staff0)
unique salary/2
"""
ON_CALLS = """
permit call pay if claims[args.claim].owner = args.person
forbid call pay if args.amount > claims[args.claim].amount because "Only {claims[args.claim].amount} was claimed."
forbid call pay if sum(c.amount : c in claims & c.owner = args.person) > 10000
forbid call pay if c in history & c.ok & c.args.claim = args.claim
"""
COLUMNS = ("Name", "Reports to", "Works in", "Salary", "Has completed")
AVOIDED = ["meat", "fish", "cheese"]
DISHES = ["lentil soup", "grilled salmon", "beef stew"]
SIDES = ["bread", "rice", "salad", "chips", "beans", "noodles", "pickles", "carrots", "couscous", "potatoes"]


class Company:
    def __init__(self, folder, facts, scale):
        self.folder, self.people, self.scale = folder, facts // FACTS_EACH, scale
        self.courses = max(2, self.people // COURSES_FOR)

    def _rows(self):
        for number in range(1, self.people + 1):
            office, course = f"Office{number % 40}", f"Course{number % self.courses}"
            yield f"Staff{number}", f"Staff{number // 6}", office, 30_000 + number * 37 % 50_000, course

    def _write(self, name, head, template, tail=()):
        with (self.folder / name).open("w", encoding="utf-8") as file:
            file.write(head)
            file.writelines(template.format(*row) for row in self._rows())
            file.writelines(tail)

    def write(self):
        self.folder.mkdir()
        facts = '{0}: employee\n"reports to"({0}, {1})\n"works in"({0}, {2})\nsalary({0}, {3})\n'
        rules = (
            f'"has completed"(x, Course{number}) & salary(x, n) & n >= 30000 -> "may operate"(x, Machine{number}) '
            "unless suspended(x) where x: employee\n"
            for number in range(self.courses)
        )
        self._write("staff.kb", RULES, facts + '"has completed"({0}, {4})\n', rules)
        self._write("staff.csv", ",".join(COLUMNS) + "\n", "{},{},{},{},{}\n")
        facts = "employee('{0}').\nreports_to('{0}', '{1}').\nworks_in('{0}', '{2}').\nsalary('{0}', {3}).\n"
        rules = (
            f"may_operate(X, machine{number}) :- has_completed(X, 'Course{number}'), \\+ suspended(X).\n"
            for number in range(self.courses)
        )
        self._write("staff.pl", "", facts + "has_completed('{0}', '{4}').\n", rules)
        triples = ":{0} a :Employee ; :reportsTo :{1} ; :worksIn :{2} ;\n    :salary {3} ; :hasCompleted :{4} .\n"
        self._write("staff.ttl", "@prefix : <http://example.org/> .\n", triples)
        cases = self.questions("strict", 20 * self.scale) + self.questions("why-not", 20 * self.scale)
        self._write_lines("cases.jsonl", map(json.dumps, cases))
        self._write_records("staff", ("id", *COLUMNS[1:]), list(self._rows()))
        self._write_workbook()
        self._write_records("claims", ("id", "owner", "amount"), list(map(claim, range(self.people))))
        self._write_policies()
        self._index_claims()
        self._write_lines("conversations.jsonl", map(conversation, self.replayed()))

    def _write_lines(self, name, lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def _write_records(self, name, columns, rows):
        """Write the table as JSON and as an SQLite database."""
        self._write_lines(f"{name}.json", [json.dumps([dict(zip(columns, row, strict=True)) for row in rows])])
        types = ["integer" if isinstance(cell, int) else "text" for cell in rows[0]]
        typed = ", ".join(f'"{column}" {kind}' for column, kind in zip(columns, types, strict=True))
        with closing(sqlite3.connect(self.folder / f"{name}.db")) as database, database:
            database.execute(f"create table {name}({typed}, primary key(id))")
            database.executemany(f"insert into {name} values ({', '.join('?' * len(columns))})", rows)

    def _index_claims(self):
        """Create the indexes that `whyso check` would ask for."""
        from whyso import KnowledgeBase
        from whyso.kb.sql.indexes import missing_indexes

        missing = missing_indexes(KnowledgeBase.load(*self.sources("english .db")))
        with closing(sqlite3.connect(self.folder / "claims.db")) as database:
            database.executescript("".join(each.create for each in missing))

    def _write_workbook(self):
        from openpyxl import Workbook

        workbook = Workbook()
        for row in (COLUMNS, *self._rows()):
            workbook.active.append(row)
        workbook.save(self.folder / "staff.xlsx")

    def _write_policies(self):
        grades = (f"amount(c, n) & n >= {number} -> reaches_{number}(c)" for number in range(GRADES * self.scale))
        self._write_lines("grades.kb", grades)
        self._write_lines("calls.kb", [ON_CALLS])
        # The last band starts one too high, which leaves the only hole.
        starts = [10 * number for number in range(BANDS * self.scale)]
        bands = (f"weight(b, w) & w >= {n + (n == starts[-1])} & w < {n + 10} -> fee(b, {n})" for n in starts)
        self._write_lines("bands.kb", ["unique weight/2", "unique fee/2", *bands])
        drafted = map(rule_and_sentence, range(DRAFTED * self.scale))
        self._write_lines("policy.draft", (f"[draft] {rule}  # {sentence}" for rule, sentence in drafted))

    def sources(self, name):
        """The KB for one of the benchmark's features."""
        feature, _, suffix = name.partition(" ")
        if feature in ("english", "guard"):
            files = ["grades.kb", f"claims{suffix}"]
        elif feature in ("total", "action", "review", "draft", "refuse"):
            files = ["claims.json", *["calls.kb"] * (feature == "action")]
        else:
            files = ["bands.kb" if feature == "holes" else f"staff{suffix or '.kb'}"]
        return [f"{'sqlite:///' * each.endswith('.db')}{self.folder / each}" for each in files]

    def replayed(self):
        return self.items("action", CONVERSATIONS * self.scale)

    def items(self, name, count):
        """What to ask of a feature, each with the `expected` result."""
        feature, _, suffix = name.partition(" ")
        if feature in ("strict", "why-not", "bridge", "rank", "abduce"):
            return self.questions(feature, count)
        if feature in ("total", "action", "english", "guard"):
            numbers = random.Random(feature).sample(range(self.people), min(count, self.people))
            return [about_claim(feature, number, is_right=turn % 2 == 0) for turn, number in enumerate(numbers)]
        item = {
            "holes": {"expected": ["gap"]},
            "review": {"expected": DRAFTED * self.scale},
            "draft": {"expected": SENTENCES * self.scale},
            "refuse": {"kind": suffix, "times": self.scale, "expected": "refused"},
        }.get(feature, {})
        return [item] * count

    def questions(self, feature, count):
        people = random.Random(feature).sample(range(6, self.people), min(count, self.people - 6))
        return [self._question(feature, turn, person) for turn, person in enumerate(people)]

    def _question(self, feature, turn, person):
        name, course = f"Staff{person}", person % self.courses
        if feature == "rank":
            options = [f"{dish} with {side}" for side in SIDES[: self.scale] for dish in DISHES]
            return {"query": f"a meal with {SIDES[turn % 10]} and no {AVOIDED[turn // 10 % 3]}", "options": options}
        wordings, expected = {
            "strict": ([f'"may operate"({name}, Machine{course})', f'"is led by"({name}, Staff0)'], "proved"),
            "why-not": ([f'"may operate"({name}, Machine{(course + 1) % self.courses})'], "unknown"),
            "bridge": (
                [f'"{verb}"({name}, Course{course})' for verb in ("has finished", "finished", "completed", "has done")],
                "likely",
            ),
            "abduce": ([f'"pays income tax"({name})', f'"is entitled to holidays"({name})'], "likely"),
        }[feature]
        return {"query": wordings[turn % len(wordings)], "expected": expected}


def claim(number):
    return f"C{number}", f"Staff{number // CLAIMS_EACH}", 1 + number * 37 % 90


def about_claim(feature, number, *, is_right):
    """A question, call or reply about this claim. One that is not right has a number that is one too high."""
    key, owner, amount = claim(number)
    amount += not is_right
    if feature == "total":
        first = number - number % CLAIMS_EACH
        total = sum(claim(first + each)[2] for each in range(CLAIMS_EACH)) + (not is_right)
        query = f"sum(c.amount : c in claims & c.owner = {owner}) = {total}"
        return {"query": query, "expected": "proved" if is_right else "refuted"}
    if feature == "action":
        args = {"claim": key, "person": owner, "amount": amount}
        return {"args": args, "expected": "allowed" if is_right else "blocked"}
    if feature == "guard":
        expected = "not_refuted" if is_right else "refuted"
        return {"query": f"Claim {key} is for {amount}.", "logic": f"amount({key}, {amount})", "expected": expected}
    logic = f"reaches_{amount}({key})" if is_right else f"amount({key}, {amount})"
    query = f"Does claim {key} reach {amount}?" if is_right else f"Is claim {key} for {amount}?"
    return {"query": query, "logic": logic, "expected": "likely" if is_right else "unlikely"}


def conversation(item):
    call = {"id": "1", "function": {"name": "pay", "arguments": json.dumps(item["args"])}}
    result = {"role": "tool", "tool_call_id": "1", "content": "Paid."}
    return json.dumps([{"role": "assistant", "tool_calls": [call]}, result])


def rule_and_sentence(number):
    rule = f"amount(c, n) & n > {10 + number} -> needs_form_{number}(c) unless owner(c, Staff{number})"
    return rule, f"A claim above {10 + number} needs form {number}, unless it is from Staff{number}."


if __name__ == "__main__":
    Company(Path(sys.argv[1]), *map(int, sys.argv[2:])).write()
