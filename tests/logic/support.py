"""A KB with records, and a way to ask that also checks the answer's audit and each statement's printing."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from whyso import KnowledgeBase, Reasoner
from whyso.kb.reader import read_text
from whyso.logic.parser import parse_statement
from whyso.logic.printer import show


def kb_with(text, **tables):
    document = read_text(text, "test.kb")
    for statement in document.statements:
        assert parse_statement(show(statement.content)).content == statement.content
    with TemporaryDirectory() as folder:
        for name, rows in tables.items():
            Path(folder, f"{name}.json").write_text(json.dumps(rows), "utf-8")
        return KnowledgeBase([document, *KnowledgeBase.load(*Path(folder).iterdir()).documents])


class Checked(Reasoner):
    def __init__(self, kb, **settings):
        super().__init__(kb, **{"mode": "strict"} | settings)

    def ask(self, query, **options):
        parsed = parse_statement(query, query=True).content
        assert parse_statement(show(parsed), query=True).content == parsed
        answer = super().ask(query, **options)
        assert str(answer)
        assert self.audit(json.loads(json.dumps(answer.to_json()))) == [], query
        return answer

    def values(self, query, **options):
        """The values of the query's one variable."""
        return [value for binding in self.ask(query, **options).bindings for value in binding.values()]

    def truth(self, query, **options):
        return {"proved": True, "refuted": False, "unknown": None}[self.ask(query, **options).verdict]
