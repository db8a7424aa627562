"""A scripted entailment model, and a way to ask that audits every answer."""

import json

from rapidfuzz import fuzz, process

from whyso import Reasoner
from whyso.bridging.entailment import Judgement
from whyso.kb.base import KnowledgeBase


class Scripted:
    """Believes `(words of the first sentence, words of the second)` with the given score, and nothing else.

    It knows that `opposites` exclude each other. It merely calls `unrelated` ones contradictory, as models do.
    """

    name = "scripted"

    def __init__(self, entails=(), opposites=(), unrelated=()):
        self.entails = dict(entails)
        self.opposites = {pair: 0.99 for each in opposites for pair in (each, each[::-1])}
        self.contradicts = self.opposites | {pair: 0.99 for each in unrelated for pair in (each, each[::-1])}
        self.asked = []

    def judge(self, pairs, deadline):
        self.asked += pairs
        return [
            Judgement(_score(self.opposites, first, second), 0.0)
            if " not " in second
            else Judgement(_score(self.entails, first, second), _score(self.contradicts, first, second))
            for first, second in pairs
        ]

    def nearest(self, sentence, candidates, most, deadline):
        return [index for *_, index in process.extract(sentence, candidates, scorer=fuzz.ratio, limit=most)]


def _score(beliefs, first, second):
    found = (score for (one, other), score in beliefs.items() if one in first and other in second)
    return max(found, default=0.0)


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
