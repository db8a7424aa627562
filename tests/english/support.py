"""A chat model with fixed translations, and a reasoner that audits its answers."""

import json
import re
from datetime import date
from itertools import chain, cycle

from tests.bridging.support import Audited
from tests.doubles import ScriptedEntailment, ScriptedSampler
from whyso import KnowledgeBase

YES, NO = '{"answer": "yes", "difference": ""}', '{"answer": "no", "difference": "It is about another thing."}'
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


def reply(*logic, suppose=(), **more):
    """A translation with one reading for each formula."""
    readings = [{"statement": "So.", "suppose": list(suppose), "logic": each, **more} for each in logic]
    return json.dumps({"readings": readings}, ensure_ascii=False)


def is_comparison(request):
    return "answer" in request.schema["properties"]


def translating(*replies, verdicts=(YES,), name="scripted"):
    """Gives its translations in turn, and its verdicts on them likewise. The last of each is repeated."""
    left = [chain(each, cycle(each[-1:])) for each in (replies, verdicts)]
    return ScriptedSampler(lambda _, draw: next(left[is_comparison(draw.request)]), name)


def could_write(model, text):
    return re.fullmatch(model.requests[0].pattern, text) is not None


def reasoner(*replies, verdicts=(YES,), name="scripted", kb=KB, mode="strict", **settings):
    kb = KnowledgeBase.from_text(kb) if isinstance(kb, str) else kb
    model = translating(*replies, verdicts=verdicts, name=name)
    return Audited(kb, model=model, entailment=ScriptedEntailment(), mode=mode, today=date(2027, 1, 31), **settings)


def ask(question, *replies, verdicts=(YES,), **options):
    return reasoner(*replies, verdicts=verdicts).ask(question, **options)
