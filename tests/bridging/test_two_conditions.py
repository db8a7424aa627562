"""A missing rule may join two facts."""

import pytest

from tests.bridging.support import assumed, reasoner_for
from tests.doubles import ScriptedEntailment

SHOPS = """
Lyon: city
France: country
euro: currency
"lies in"(Lyon, France)
uses(France, euro)
accepts(c, m) -> "is easy to visit"(c) where c: city, m: currency
"""
PAYING = {("lies in the country and the country uses the currency", "city accepts the currency"): 0.95}


def test_a_chain_through_a_third_thing_can_be_accepted_as_a_rule(tmp_path):
    reasoner = reasoner_for(SHOPS, ScriptedEntailment(PAYING), tmp_path)
    [rule] = assumed(reasoner.ask('"is easy to visit"(Lyon)'))
    assert rule == '"lies in"(x, z) & uses(z, y) -> accepts(x, y) where x: city, y: currency, z: country'
    assert reasoner.ask("accepts(Lyon, euro)").verdict == "likely"
    assert reasoner.ask("accepts(Lyon, peso)").verdict == "unknown"
    reasoner.repairs.accept(rule)
    assert reasoner.ask('"is easy to visit"(Lyon)').verdict == "proved"


@pytest.mark.parametrize(
    ("given", "belief", "query", "rule"),
    [
        (["horse(Bo)", "female(Bo)"], "X is female and X is horse", "mare(Bo)", "female(x) & horse(x) -> mare(x)"),
        (["wrote(Al, It)", "novel(It)"], "wrote Y and Y is novel", "author(Al)", "wrote(x, y) & novel(y) -> author(x)"),
        (
            ["employs(Acme, Al)", "employs(Acme, Bo)"],
            "Z employs X and Z employs Y",
            "colleague(Al, Bo)",
            "employs(z, x) & employs(z, y) -> colleague(x, y)",
        ),
        (
            ["contains(box, bag)", "contains(bag, purse)", "contains(purse, coin)"],
            "X contains Z and Z contains Y",
            "contains(box, coin)",
            "contains(x, z) & contains(z, y) -> contains(x, y)",
        ),
    ],
    ids=["side by side", "a property of a related thing", "a link that points backwards", "transitivity"],
)
def test_each_shape_is_found_and_can_be_rejected(given, belief, query, rule):
    model = ScriptedEntailment({(belief, ""): 0.95})
    assert assumed(reasoner_for("", model).ask(query, given=given)) == [rule]
    assert reasoner_for("", model).ask(query, given=given[1:]).verdict == "unknown"
    assert reasoner_for(f"forbid bridge {rule}", model).ask(query, given=given).verdict == "unknown"


def test_one_condition_is_preferred():
    model = ScriptedEntailment({("horse", "animal"): 0.95})
    answer = reasoner_for("horse(Bo)\nfemale(Bo)", model).ask("animal(Bo)")
    assert assumed(answer) == ["horse(x) -> animal(x)"]
    assert not any(" and " in first for first, _ in model.asked)


@pytest.mark.parametrize(
    "statement",
    ["borders(a, b) -> borders(b, a)", "~borders(Chile, Brazil)\nborders(Chile, Peru)\nborders(Peru, Brazil)"],
    ids=["a rule says how it extends", "a counterexample"],
)
def test_the_kb_can_show_that_a_relation_is_not_transitive(statement):
    kb, model = "borders(Spain, France)\nborders(France, Italy)\n", ScriptedEntailment({(" and ", "borders"): 0.99})
    assert reasoner_for(kb, model).ask("borders(Spain, Italy)").verdict == "likely"
    assert reasoner_for(kb + statement, model).ask("borders(Spain, Italy)").verdict == "unknown"


def test_a_rule_of_the_kb_gets_no_rival_with_other_conditions():
    kb = "signed(c) & funded(c) -> paid(c)\nsmall(c1)\nurgent(c1)"
    assert reasoner_for(kb, ScriptedEntailment({(" and ", "paid"): 0.99})).ask("paid(c1)").verdict == "unknown"


def test_a_guessed_join_that_makes_the_search_explode_proves_nothing():
    steps = "\n".join(f"precedes(n{number}, n{number + 1})" for number in range(3000))
    kb = f"{steps}\nprecedes(s, a) & precedes(a, b) & precedes(b, a) -> loops(s)"
    answer = reasoner_for(kb, ScriptedEntailment({(" and ", "precedes"): 0.99})).ask("loops(n0)", timeout=600)
    assert (answer.verdict, 100_000 < answer.steps_searched < 1_000_000) == ("unknown", True)
