"""A generated company: its staff as .kb text, a table, Prolog and Turtle, and questions about it."""

import json
import random

FACTS_EACH = 5
COURSES_FOR = 20

RULES = """
"reports to"(a, b) -> "is led by"(a, b)
"reports to"(a, b) & "is led by"(b, c) -> "is led by"(a, c)
suspended(Staff0)
unique salary/2
"""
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
        """Line by line: a child process starts with the peak memory of its parent."""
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
        self._write("staff.csv", "Name,Reports to,Works in,Salary,Has completed\n", "{},{},{},{},{}\n")
        facts = "employee('{0}').\nreports_to('{0}', '{1}').\nworks_in('{0}', '{2}').\nsalary('{0}', {3}).\n"
        rules = (
            f"may_operate(X, machine{number}) :- has_completed(X, 'Course{number}'), \\+ suspended(X).\n"
            for number in range(self.courses)
        )
        self._write("staff.pl", "", facts + "has_completed('{0}', '{4}').\n", rules)
        triples = ":{0} a :Employee ; :reportsTo :{1} ; :worksIn :{2} ;\n    :salary {3} ; :hasCompleted :{4} .\n"
        self._write("staff.ttl", "@prefix : <http://example.org/> .\n", triples)
        cases = self.questions("strict", 20 * self.scale) + self.questions("why-not", 20 * self.scale)
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases), "utf-8")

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
