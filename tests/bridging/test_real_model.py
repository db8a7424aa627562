"""The default NLI model and embedder. One process loads them once."""

import pytest

from tests.bridging.paper import ANTIBIOTICS, RECIPES, ROADS, without
from tests.bridging.support import assumed, reasoner_for
from whyso.deadline import Deadline
from whyso.models.entailment import load_entailment

pytestmark = pytest.mark.real_model


@pytest.fixture(scope="module")
def model():
    return load_entailment()


def test_road_trip(model, tmp_path):
    reasoner, towns = reasoner_for(ROADS, model, tmp_path), '(Biyabanak, "Ryam Frolovskiy")'
    query = f'"one can take a road trip between _ and _"{towns}'
    [rule] = assumed(reasoner.ask(query))
    assert rule.startswith('"one can drive between _ and _"(x, y) ->')
    assert reasoner.ask(f'"one can take a direct flight between _ and _"{towns}').verdict == "unknown"
    reasoner.repairs.accept(rule)
    assert reasoner.ask(query).verdict == "proved"


def test_a_rule_left_out_of_the_middle(model):
    reasoner = reasoner_for(without(ROADS, '"shares a land border with"(a, b)'), model)
    [rule] = assumed(reasoner.ask('"one can drive between _ and _"(Biyabanak, "Ryam Frolovskiy")'))
    assert rule.startswith('"shares a land border with"(x, y) -> "is connected by land to"(x, y)')


def test_antibiotics(model):
    reasoner, query = reasoner_for(ANTIBIOTICS, model), '"resolves an infection caused by"(Sulfadiazine, {})'
    assert [reasoner.ask(query.format(each)).verdict for each in ("Rhodospirillaceae", "Listeria")] == [
        "likely",
        "unknown",
    ]


def test_the_cuttlefish_mistake_is_repaired(model, tmp_path):
    reasoner = reasoner_for(RECIPES, model, tmp_path)
    assert assumed(reasoner.ask("fish(cuttlefish_rings)")) == ["cuttlefish(x) -> fish(x)"]
    reasoner.repairs.reject("cuttlefish(x) -> fish(x)")
    assert [reasoner.ask(f'"suits the request"({each})').verdict for each in ("first", "second")] == [
        "likely",
        "unknown",
    ]


@pytest.mark.parametrize(
    ("premise", "query", "verdict"),
    [
        ('"is a parent of"(Ann, Bo)', '"is a child of"(Bo, Ann)', "likely"),
        ('"is a parent of"(Ann, Bo)', '"is a child of"(Ann, Bo)', "unlikely"),
        ('"is awake"(Ann)', '"is asleep"(Ann)', "unlikely"),
        ('"sells books"(Ann)', '"sells toys"(Ann)', "unknown"),
        ("admin(Al)", "user(Al)", "unknown"),
        ("doctor(Al)", "teacher(Al)", "unknown"),
        ("surgeon(Al)", "physician(Al)", "likely"),
        ('"may request a refund"(Al)', '"is entitled to a refund"(Al)', "unknown"),
        ('"owns"(Al, Rex) & "is a dog"(Rex)', '"has a pet"(Al)', "likely"),
        ("Rex: dog", '"is an animal"(Rex)', "likely"),
        ("Rex: animal", '"is a dog"(Rex)', "unknown"),
    ],
)
def test_order_direction_and_denial(model, premise, query, verdict):
    assert reasoner_for("", model).ask(query, given=[premise]).verdict == verdict


def test_an_exception_in_other_words(model):
    reasoner = reasoner_for('meal(c1)\nmeal(c) -> reimbursable(c) unless "includes alcohol"(c)', model)
    for drink, is_noted in (("wine", True), ("juice", False)):
        answer = reasoner.ask("reimbursable(c1)", given=[f'"includes {drink}"(c1)'])
        assert answer.verdict == "unknown"
        assert any("suggests that an exception holds" in note for note in answer.notes) is is_noted


def test_the_shortlist_goes_by_meaning(model):
    candidates = ["X has a spoon.", "X has a backbone.", "X is a pine."]
    assert model.nearest("X has a spine.", candidates, 1, Deadline()) == [1]
