import json
from datetime import date

from whyso import KnowledgeBase, Reasoner

TODAY = date(2027, 1, 31)


def reasoner(text="", **settings):
    return Reasoner(KnowledgeBase.from_text(text, "test.kb"), **{"mode": "strict", "today": TODAY} | settings)


def ask(text, query, **options):
    """Every answer in these tests must also survive JSON and an audit."""
    asked = reasoner(text)
    answer = asked.ask(query, **options)
    assert asked.audit(json.loads(json.dumps(answer.to_json()))) == []
    return answer


def verdict(text, query, **options):
    return ask(text, query, **options).verdict
