"""The solver's cases are ones that the prover agrees with."""

from datetime import date
from pathlib import Path

import pytest

from whyso import KnowledgeBase
from whyso.actions.rules import applies
from whyso.logic.times import Clock
from whyso.solver.cases import find_case
from whyso.solver.encoding import Encoding, Rules

CLOCK = Clock(date(2027, 1, 31))


def case_for(rules, clause):
    encoding = Encoding(rules)
    [way] = encoding.ways(clause)
    head = encoding.head(clause.conclusion, way)
    case = find_case(encoding, encoding.applies(way))
    return case, rules.kb.literal(clause.conclusion.signature, tuple(map(case.value, head)))


@pytest.mark.parametrize(
    "condition",
    [
        "n(x, v) & round(v / 3, 1) = 2.3 & floor(v) = 7",
        "n(x, v) & round(v) = -3 & v >= -2.5",
        "n(x, v) & mod(v, 7) = 3 & ceil(v / 10) = 4 & abs(v - 40) < 3",
        "n(x, v) & min(v, 5) + max(v, 9) = 17",
        "d(x, v) & v + 1 month = 2028-02-29 & day(v) = 31",
        "d(x, v) & year(v) = 2100 & month(v + 1) = 3 & month(v) = 2",
        "d(x, v) & weekday(v) = 3 & v > today",
        "d(x, v) & e(x, w) & w - v > 60 days",
        "t(x, v) & v > now() - 90 minutes & v < now() - 89 minutes",
        "t(x, v) & 2027-01-05T10:00+02:00 < v < 2027-01-05T10:05+02:00",
        'n(x, s) & s starts with "EXP" & s contains "-"',
        "x in keys(orders) & orders[x].items[1].price > 5 & ~orders[x].gift & ~has(orders[x].note)",
        "x in keys(orders) & size(orders[x].items) = 3",
        "n(x, v) & count(c : by(c, x) & late(c)) = 4",
    ],
)
def test_the_prover_applies_the_rule_to_its_case(condition):
    rules = Rules(KnowledgeBase.from_text(f"{condition} -> ok(x)"), CLOCK)
    [[clause]] = rules.clauses.values()
    case, claim = case_for(rules, clause)
    assert case.decide(claim) == "supports", case.lines()


def test_each_rule_on_a_call_gets_a_call_that_it_applies_to():
    rules = Rules(KnowledgeBase.load(Path(__file__).parents[2] / "examples/shop/kb"), CLOCK)
    sides = [case_for(rules, clauses[0])[0].decide(applies(rule)) for rule, clauses in rules.clauses.items()]
    assert sides == ["supports"] * 6
