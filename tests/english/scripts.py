"""A chat model with fixed replies, an entailment model with fixed beliefs, and a reasoner that audits its answers."""

import re
from datetime import date

from tests.bridging.support import Audited
from whyso import KnowledgeBase
from whyso.bridging.entailment import Judgement
from whyso.models.sampling import Reply, Sample
from whyso.words import fold

KB = """
Lisbon: city
Vienna: city
Berlin: city
"Kraków": city
"Springfield, Ohio": city
"Springfield, Oregon": city
Newport: city
"Newport, Wales": city
Portugal: country
Austria: country
berlin: vehicle
"is located in"(Lisbon, Portugal)
"is located in"(Vienna, Austria)
"is located in"("Newport, Wales", Portugal)
"is landlocked"(Austria)
~"is landlocked"(Portugal)
"is located in"(a, c) & "is landlocked"(c) -> ~"is on the coast"(a) where a: city
"is on the coast"(Lisbon)
"is on the coast"(Newport)
~"is on the coast"("Newport, Wales")
vehicle(x) -> "has wheels"(x)
parent_of(Ann, Bob)
parent_of(x, y) -> ~parent_of(y, x)
unique amount/2
unique "sent on"/2
amount("EXP-1", 92)
amount("EXP-2", 40)
"sent on"("EXP-1", 2027-03-04)
amount(c, n) & n <= 75 -> reimbursable(c)
amount(c, n) & n > 75 -> ~reimbursable(c)
"""


class Writer:
    """Gives its replies in turn, and then the last one again."""

    name = "writer"

    def __init__(self, *replies):
        self.replies, self.requests = replies, []

    def sample(self, requests, deadline):
        deadline.check()
        [request] = requests
        self.requests.append(request)
        return [Reply((Sample(self.replies[min(len(self.requests), len(self.replies)) - 1]),))]

    async def asample(self, requests, deadline):
        return self.sample(requests, deadline)

    def could_write(self, reply):
        return re.fullmatch(self.requests[-1].pattern, reply) is not None


class Believer:
    """Believes that the two sentences of each pair mean the same, and nothing else."""

    name = "believer"

    def __init__(self, *pairs):
        self.pairs = [{fold(first), fold(second)} for first, second in pairs]
        self.asked = []

    def judge(self, pairs, deadline):
        self.asked += pairs
        return [Judgement(0.9 * ({fold(first), fold(second)} in self.pairs), 0.0) for first, second in pairs]

    def nearest(self, sentence, candidates, most, deadline):
        return list(range(len(candidates)))[:most]


def reasoner(*replies, same=(), kb=KB, mode="strict", **settings):
    kb = KnowledgeBase.from_text(kb) if isinstance(kb, str) else kb
    model, entailment = Writer(*replies), Believer(*same)
    return Audited(kb, model=model, entailment=entailment, mode=mode, today=date(2027, 1, 31), **settings)


def ask(question, *replies, same=(), **options):
    return reasoner(*replies, same=same).ask(question, **options)
