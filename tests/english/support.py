"""A chat model with fixed replies, an entailment model with fixed beliefs, and a reasoner that audits its answers."""

import re
from datetime import date

from tests.bridging.support import Audited
from tests.doubles import ScriptedEntailment, in_order, in_turn
from whyso import KnowledgeBase
from whyso.prover.entailment import Judgement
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


def could_write(model, reply):
    return re.fullmatch(model.requests[-1].pattern, reply) is not None


def believer(*pairs):
    """Believes that the two sentences of each pair mean the same, and nothing else."""
    same = [{fold(first), fold(second)} for first, second in pairs]
    return ScriptedEntailment(
        judge=lambda *pair: Judgement(0.9 * (set(map(fold, pair)) in same), 0.0), nearest=in_order
    )


def reasoner(*replies, same=(), kb=KB, mode="strict", **settings):
    kb = KnowledgeBase.from_text(kb) if isinstance(kb, str) else kb
    model, entailment = in_turn(*replies), believer(*same)
    return Audited(kb, model=model, entailment=entailment, mode=mode, today=date(2027, 1, 31), **settings)


def ask(question, *replies, same=(), **options):
    return reasoner(*replies, same=same).ask(question, **options)
