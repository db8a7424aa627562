"""Random expressions, text tests, sets and ranges give what plain Python does."""

import math
import operator
from fractions import Fraction
from random import Random

import pytest

from tests.logic.support import Checked, kb_with
from whyso import WhysoError

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
NUMBERS = "const RATE = 0.15\nconst TWICE = RATE * 2\nunique weight/2\nweight(B1, 12.5)\nweight(B2, -3)"
LEAVES = {"RATE": "0.15", "TWICE": "0.3", "weight(B1)": "12.5", "weight(B2)": "-3", "fees.bag.base": "35"}


def half_away(value, places=0):
    whole, rest = divmod(abs(value) * Fraction(10) ** places, 1)
    return (whole + (2 * rest >= 1)) / Fraction(10) ** places * (1 if value > 0 else -1)


def expression(random, depth):
    """An expression as text, and its value. Raises `ZeroDivisionError` as Python does."""
    if depth == 0:
        text = random.choice([*LEAVES, *["0", "1", "2", "7", "-4", "2.5", "-0.5", "100", "0.005"]])
        return text, Fraction(LEAVES.get(text, text))
    (left, one), (right, other) = expression(random, depth - 1), expression(random, random.randrange(depth))
    match name := random.choice([*OPERATORS, *OPERATORS, "min", "max", "mod", "abs", "floor", "ceil", "round", "neg"]):
        case "min" | "max" | "mod":
            return f"{name}({left}, {right})", {"min": min, "max": max, "mod": operator.mod}[name](one, other)
        case "abs" | "floor" | "ceil":
            return f"{name}({left})", Fraction({"abs": abs, "floor": math.floor, "ceil": math.ceil}[name](one))
        case "round":
            return f"round({left}, {(places := random.randint(-1, 2))})", half_away(one, places)
        case "neg":
            return f"-({left})", -one
    return f"({left} {name} {right})", OPERATORS[name](one, other)


def test_arithmetic_in_queries_conclusions_and_constants():
    random, checked = Random(1), 0
    for _ in range(150):
        try:
            text, value = expression(random, random.randint(1, 3))
        except ZeroDivisionError:
            continue
        rules = f"{NUMBERS}\nconst ALL = {text}\nweight(B1, _) -> result(Rule, {text})"
        asked = Checked(kb_with(rules, fees={"bag": {"base": 35}}))
        for query in (f"?n = {text}", "result(Rule, ?n)", "?n = ALL"):
            assert [Fraction(str(each)) for each in asked.values(query)] == [value], (query, text)
        assert asked.truth(f"result(Rule, {text})"), text
        (low, high), symbol = sorted(random.choices(range(-5, 40), k=2)), random.choice(["<", "<="])
        within = COMPARISONS[symbol](low, value) and value <= high
        assert asked.truth(f"{low} {symbol} {text} <= {high}") == within, text
        assert asked.truth(f"{text} in {{0, 1, 2.5, RATE}}") == (value in (0, 1, 2.5, Fraction("0.15"))), text
        checked += 1
    assert checked >= 130


def test_text_tests():
    random, asked, held = Random(2), Checked(kb_with("")), 0
    tests = {"starts with": str.startswith, "ends with": str.endswith, "contains": str.__contains__}
    for _ in range(200):
        text, part = ("".join(random.choices("ab1", k=random.randint(1, most))) for most in (5, 2))
        name = random.choice(list(tests))
        held += (expected := tests[name](text, part))
        assert asked.truth(f'"{text}" {name} "{part}"') == expected
        assert asked.truth(f'~lower("{text.upper()}") {name} "{part}"') == (not expected)
        assert asked.values(f'?n = size("{text}")') == [len(text)]
    assert 40 <= held <= 160


VALUES = {
    "10 EUR / 3": "10 EUR/3",
    "-10 EUR / 3": "-10 EUR/3",
    "$10 / 3": "$10/3",
    "-$10 / 3": "-$10/3",
    "$2.50 * 3": 7.5,
    "$10 / $4": 2.5,
    "90 minutes": "90 minutes",
    "-90 minutes": "-90 minutes",
    "1 hour / 7": "(3600/7) seconds",
    "1 month + 2 days - 3 hours": "1 month + 2 days + -3 hours",
    "0 hours": "0 days",
    "2027-01-31T15:00+01:00": "2027-01-31T15:00+01:00",
    "2027-01-31T15:00:01.5": "2027-01-31T15:00:01.500000",
    "orders.W1": "orders[W1]",
    "orders.W1.gift": "true",
    "orders.W1.paid": "false",
    "orders.W1.items": "orders[W1].items",
    "orders.W1.items[-1]": "orders[W1].items[1]",
    'orders.W1."sent on"': 'orders[W1]["sent on"]',
    "keys(orders.W1)": "keys(orders[W1])",
}
ORDERS = {"W1": {"gift": True, "paid": False, "items": [{"n": 1}, {"n": 2}], "sent on": {"2027-01-31": "late"}}}


@pytest.mark.parametrize("text", VALUES)
def test_every_kind_of_value_survives_a_proof_and_its_audit(text):
    rules = f"""
        Ann: user
        user(u) & v = {text} -> holds(u, v) because "It is {{v}}."
        user(u) -> keeps(u, {text})
        holds(u, v) & keeps(u, v) -> agrees(u)
        keeps(u, v) -> fine(u) unless lacks(u, v)
        closed lacks/2
    """
    asked = Checked(kb_with(rules, orders=ORDERS))
    for query in (f"?v = {text}", "holds(Ann, ?v)", "keeps(Ann, ?v)", "holds(Ann, ?v) & keeps(Ann, ?v)"):
        assert asked.values(query) == [VALUES[text]], query
    for query in ("agrees(Ann)", "fine(Ann)", f"holds(Ann, {text})", "count(v : holds(Ann, v)) = 1"):
        assert asked.truth(query), query


def test_two_currencies_are_never_added():
    with pytest.raises(WhysoError, match="different currencies"):
        Checked(kb_with("")).ask("?n = 5 EUR + $5")
