"""A KB with records, and a way to ask that also checks the answer's audit and each statement's printing."""

import json
from decimal import Decimal

from whyso import KnowledgeBase, Reasoner
from whyso.kb.document import Document
from whyso.kb.reader import read_text
from whyso.logic.formulas import NO, YES
from whyso.logic.parser import parse_statement
from whyso.logic.printer import show
from whyso.logic.records import MemoryTable
from whyso.logic.tokens import plain_value


def _records(name, rows):
    document = Document(f"{name}.json", tables={name})

    def stored(data):
        if isinstance(data, dict):
            return {stored(key): stored(value) for key, value in data.items()}
        if isinstance(data, list):
            return list(map(stored, data))
        if isinstance(data, str):
            document.record_values.add(value := plain_value(data))
            return value
        return None if data is None else (NO, YES)[data] if isinstance(data, bool) else Decimal(str(data))

    document.records[name] = MemoryTable(name, stored(rows), document.source)
    return document


def kb_with(text, **tables):
    document = read_text(text, "test.kb")
    for statement in document.statements:
        assert parse_statement(show(statement.content)).content == statement.content
    return KnowledgeBase([document, *(_records(name, rows) for name, rows in tables.items())])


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
