"""The paper's cases, with a scripted model."""

import pytest

from tests.bridging.paper import ANTIBIOTICS, RECIPES, ROADS, without
from tests.bridging.support import assumed, reasoner_for
from tests.doubles import ScriptedEntailment

DRIVE = '"one can drive between _ and _"(Biyabanak, "Ryam Frolovskiy")'


@pytest.mark.parametrize(
    ("kb", "query"), [(ANTIBIOTICS, "disinfects(Sulfadiazine, Rhodospirillaceae)"), (ROADS, DRIVE)]
)
def test_a_complete_kb_needs_no_model(kb, query):
    model = ScriptedEntailment()
    assert reasoner_for(kb, model).ask(query).verdict == "proved"
    assert model.asked == []


def test_antibiotics_in_other_words():
    reasoner = reasoner_for(ANTIBIOTICS, ScriptedEntailment({("disinfects", "resolves"): 0.9}))
    answer = reasoner.ask('"resolves an infection caused by"(Sulfadiazine, Rhodospirillaceae)')
    assert (answer.verdict, answer.score) == ("likely", 0.9)
    assert assumed(answer) == [
        'disinfects(x, y) -> "resolves an infection caused by"(x, y) where x: antibiotic, y: bacterium'
    ]
    assert reasoner.ask('"resolves an infection caused by"(Sulfadiazine, Listeria)').verdict == "unknown"


def test_antibiotics_with_a_rule_left_out():
    kb = without(ANTIBIOTICS, '-> "can be used to kill"')
    answer = reasoner_for(kb, ScriptedEntailment({("to treat", "to kill"): 0.9})).ask(
        "disinfects(Sulfadiazine, Rhodospirillaceae)"
    )
    assert assumed(answer) == [
        '"can be used to treat"(x, y) -> "can be used to kill"(x, y) where x: antibiotic, y: bacterium'
    ]


def test_road_trip_in_other_words(tmp_path):
    reasoner = reasoner_for(ROADS, ScriptedEntailment({("drive", "road trip"): 0.95}), tmp_path)
    query = '"one can take a road trip between _ and _"(Biyabanak, "Ryam Frolovskiy")'
    [rule] = assumed(reasoner.ask(query))
    assert rule.endswith("(x, y) where x: town, y: town")
    assert reasoner.ask('"one can take a road trip between _ and _"(Biyabanak, Hobart)').verdict == "unknown"
    reasoner.repairs.accept(rule)
    assert reasoner.ask(query).verdict == "proved"


def test_a_bridge_used_twice_in_a_recursive_rule_counts_once():
    kb = without(ROADS, '"shares a land border with"(a, b)')
    answer = reasoner_for(kb, ScriptedEntailment({("land border", "connected by land"): 0.9})).ask(DRIVE)
    assert (answer.verdict, answer.score, len(answer.assumptions)) == ("likely", 0.9, 1)
    assert sum(step["kind"] == "assumption" for step in answer.proof) == 2


def test_souvlaki_and_cuttlefish_are_repaired(tmp_path):
    mistaken = {("souvlaki", "mediterranean"): 0.1, ("cuttlefish", " fish"): 0.9}
    model = ScriptedEntailment({("catfish", " fish"): 0.95, ("paella", "mediterranean"): 0.9, **mistaken})
    reasoner = reasoner_for(RECIPES, model, tmp_path)

    def verdicts():
        return [reasoner.ask(f'"suits the request"({recipe})').verdict for recipe in ("first", "second")]

    assert verdicts() == ["unknown", "likely"]
    reasoner.repairs.accept("souvlaki(x) -> mediterranean(x)")
    assert verdicts() == ["likely", "likely"]
    reasoner.repairs.reject("cuttlefish(x) -> fish(x)")
    assert verdicts() == ["likely", "unknown"]
    reasoner.repairs.undo()
    assert verdicts() == ["likely", "likely"]


TRUNKS = """
sedan: car
oak: tree
"has a trunk"(sedan)
"has a trunk"(oak)
"""


def test_types_keep_a_shared_predicate_apart(tmp_path):
    reasoner = reasoner_for(TRUNKS, ScriptedEntailment({("car has a trunk", "storage"): 0.9}), tmp_path)
    [rule] = assumed(reasoner.ask('"has storage space"(sedan)'))
    assert rule == '"has a trunk"(x) -> "has storage space"(x) where x: car'
    assert reasoner.ask('"has storage space"(?x)').bindings == [{"x": "sedan"}]
    reasoner.repairs.accept(rule)
    assert reasoner.ask('"has storage space"(sedan)').verdict == "proved"
    assert reasoner.ask('"has storage space"(oak)').verdict == "unknown"


def test_a_model_cannot_drop_the_type_of_a_rule():
    kb = TRUNKS + '"has a trunk"(x) -> "has storage space"(x) where x: car'
    reasoner = reasoner_for(kb, ScriptedEntailment({("has a trunk", "storage"): 0.99}))
    assert reasoner.ask('"has storage space"(oak)').verdict == "unknown"
