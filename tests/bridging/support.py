"""A way to ask that audits every answer."""

import json

from whyso import Reasoner
from whyso.kb.base import KnowledgeBase


class Audited(Reasoner):
    def ask(self, query, **options):
        answer = super().ask(query, **options)
        assert self.audit(json.loads(json.dumps(answer.to_json()))) == []
        assert not (answer.verified and answer.assumptions)
        return answer


def reasoner_for(text, model, folder=None):
    """With a folder, the KB is a file there and can be repaired."""
    if folder is None:
        return Audited(KnowledgeBase.from_text(text), entailment=model)
    (folder / "facts.kb").write_text(text, "utf-8")
    return Audited(folder, entailment=model)


def assumed(answer):
    return [each["statement"] for each in answer.assumptions]
