"""Policies that range over records, as a newcomer writes them from the manual."""

import json
from itertools import permutations

import pytest

from whyso import Reasoner, WhysoError
from whyso.deadline import Deadline
from whyso.graphs.stages.flow import build_graph
from whyso.kb.lint import lint
from whyso.logic.parser import parse_formula
from whyso.logic.printer import show

ORDERS = [
    {"id": "O1", "customer": "ann", "kg": 2, "express": True, "country": "DE"},
    {"id": "O2", "customer": "bob", "kg": 30, "express": False, "country": "FR"},
]
CUSTOMERS = [{"id": "ann", "tier": "gold"}, {"id": "bob", "tier": "basic"}]


@pytest.fixture
def shop(tmp_path):
    def with_policy(policy="", orders=ORDERS):
        for name, rows in (("orders", orders), ("customers", CUSTOMERS), ("banned", ["Bob"])):
            (tmp_path / f"{name}.json").write_text(json.dumps(rows), "utf-8")
        (tmp_path / "policy.kb").write_text(policy, "utf-8")
        return Reasoner(tmp_path, mode="strict")

    return with_policy


def reasons(answer):
    return sorted(each["reason"] for each in answer.to_json()["blocked"])


CONDITIONS = ["o in orders", "o.kg <= 25", "c in customers & c.id = o.customer", "c.tier = gold"]


@pytest.mark.parametrize("conditions", list(permutations(CONDITIONS))[::4])
def test_a_refusal_gives_the_grounds_of_its_own_record(shop, conditions):
    reasoner = shop(f"closed ships/1\n{' & '.join(conditions)} -> ships(o.id)")
    assert reasons(reasoner.ask("ships(O2)")) == ["30 > 25", "basic != gold"]


def test_a_second_field_in_the_conclusion_is_still_a_ground(shop):
    reasoner = shop("unique weight/2\no in orders -> weight(o.id, o.kg)")
    assert reasons(reasoner.ask("weight(O1, 30)")) == ["30 != 2"]


def test_a_record_at_the_end_of_a_long_table_has_grounds(shop):
    orders = [{"id": f"O{number}", "kg": number} for number in range(2_500)]
    reasoner = shop("closed ships/1\no in orders & o.kg <= 25 -> ships(o.id)", orders)
    assert reasons(reasoner.ask("ships(O2400)")) == ["2400 > 25"]


def test_data_reads_as_a_person_would_say_it(shop):
    reasoner = shop("o in orders & o.express -> extra(o.id, 5)\ndefault extra(k, 0) where k: orders")
    for query, expected in (("extra(O1, 5)", "orders[O1].express = true"), ("extra(O2, 0)", "since O2 is in orders")):
        answer = reasoner.ask(query)
        assert expected in str(answer)
        assert reasoner.audit(answer.to_json()) == []


def test_nothing_is_said_twice(shop):
    assert str(shop().ask("size(orders) = 2")).endswith("Because:\n  size(orders) = 2")
    assert str(shop().ask("orders[O2].kg < 9")).count("30 >= 9") == 1


def test_words_that_test_a_table_are_logic(shop):
    reasoner = shop()
    answer = reasoner.ask("Bob in banned")
    assert answer.verdict == "proved" and reasoner.audit(answer.to_json()) == []
    assert reasoner.ask("Bob not in banned").verdict == "refuted"
    assert build_graph(reasoner).invoke({"query": "Bob in banned"})["answer"]["verdict"] == "proved"
    assert reasoner.prepare("Bob in Sales").english == "Bob in Sales"


def test_a_name_among_records_is_pointed_to_the_keys(shop):
    with pytest.raises(WhysoError, match=r"write bob in keys\(customers\)"):
        shop().ask("bob in customers")


@pytest.mark.parametrize(
    ("conditions", "remedy"),
    [
        ("o in orders & k = o.id & o.customer in customers", "o.customer in keys(customers)"),
        ("customer(k, v) & v not in customers", "v not in keys(customers)"),
        ("customer(k, v) & v in keys(customers)", None),
        ("customer(k, v) & v in banned", None),
    ],
)
def test_check_points_a_name_among_records_to_the_keys(shop, conditions, remedy):
    findings = lint(shop(f"{conditions} -> known(k)").kb, Deadline(60))
    found = [each.remedy for each in findings if each.severity == "problem"]
    assert found == [f"To look for a key, write {remedy}."] * bool(remedy)


def test_guesses_from_other_languages_get_our_spelling(shop):
    assert 's starts with "X"' in str(shop().ask('startswith(orders[O1].country, "D")'))
    with pytest.raises(WhysoError, match="condition -> conclusion"):
        shop().ask("if orders[O1].express then ships(O1)")


@pytest.mark.parametrize(
    "rule",
    [
        "p(x) & sum(n : q(x, y, n)) > 3 -> r(x) unless s(x, y)",
        "p(x) & count(y : q(x, y)) > 3 -> r(x) unless s(x, y)",
        "o in orders & sum(i.kg : i in o.items) > 3 -> r(o.id) unless i in o.items & i.fragile",
    ],
)
def test_a_total_and_an_exception_may_use_one_name(rule):
    assert parse_formula(show(formula := parse_formula(rule))) == formula


@pytest.mark.parametrize(
    "rule",
    [
        "p(x) & q(y) -> r(x) unless exists y (s(x, y))",
        "p(x) -> r(x) unless s(x, y) & count(y : q(x, y)) > 3",
        "p(x) & exists y (s(x, y)) & sum(n : q(y, n)) > 3 -> r(x)",
    ],
)
def test_a_name_that_is_bound_in_only_some_places_is_refused(rule):
    with pytest.raises(WhysoError, match="bound by a quantifier elsewhere"):
        parse_formula(rule)
