"""A bridge works wherever a goal is open, and nowhere else."""

import pytest

from tests.bridging.support import assumed, reasoner_for
from tests.doubles import ScriptedEntailment

PETS = """
Rex: dog
Tib: cat
barks(Rex)
purrs(Tib)
"lives with"(Rex, Ann)
"lives with"(Tib, Bo)
barks(x) -> "is noisy"(x)
"is loud"(x) & "lives with"(x, p) -> "sleeps badly"(p)
"lives with"(x, p) -> "pays a vet"(p) where x: animal
"""
LOUD = {("is noisy", "is loud"): 0.9}


def test_at_the_query():
    answer = reasoner_for(PETS, ScriptedEntailment({("barks", "yaps"): 0.9})).ask("yaps(Rex)")
    assert (answer.verdict, answer.method, assumed(answer)) == (
        "likely",
        "bridge",
        ["barks(x) -> yaps(x) where x: dog"],
    )


def test_in_the_middle_of_a_proof():
    reasoner = reasoner_for(PETS, ScriptedEntailment(LOUD))
    assert assumed(reasoner.ask('"sleeps badly"(Ann)')) == ['"is noisy"(x) -> "is loud"(x) where x: dog']
    assert reasoner.ask('"sleeps badly"(Bo)').verdict == "unknown"


def test_at_a_fact_with_names_that_the_kb_lacks():
    answer = reasoner_for(PETS, ScriptedEntailment({("yaps", "barks"): 0.9})).ask(
        '"is noisy"(Fifi)', given=["yaps(Fifi)"]
    )
    assert (assumed(answer), answer.premises_used) == (["yaps(x) -> barks(x)"], ["yaps(Fifi)"])


def test_in_a_type_and_only_in_the_right_direction():
    reasoner = reasoner_for(PETS + "Odd: animal", ScriptedEntailment({("a dog", "an animal"): 0.99}))
    assert assumed(reasoner.ask('"pays a vet"(Ann)')) == ["dog(x) -> animal(x)"]
    assert reasoner.ask("dog(Odd)").verdict == "unknown"


def test_with_premises_and_no_kb():
    reasoner = reasoner_for("", ScriptedEntailment({("X defended Y", "X guarded Y"): 0.9}))
    assert reasoner.ask("guarded(Ann, fort)", given=["defended(Ann, fort)"]).verdict == "likely"
    assert reasoner.ask("guarded(fort, Ann)", given=["defended(Ann, fort)"]).verdict == "unknown"
    assert reasoner.ask("guarded(Ann, fort)").verdict == "unknown"


def test_a_relation_named_by_a_noun_is_read_with_a_verb():
    reasoner = reasoner_for("parent_of(Ann, Bo)", ScriptedEntailment({("X is parent of Y", "X is older than Y"): 0.95}))
    assert reasoner.ask("older_than(Ann, Bo)").verdict == "likely"


def test_with_no_arguments():
    reasoner = reasoner_for('"it pours"', ScriptedEntailment({("pours", "rains"): 0.9}))
    assert assumed(reasoner.ask('"it rains"')) == ['"it pours" -> "it rains"']


def test_a_fixed_argument():
    reasoner = reasoner_for('"is a kind of"(wren, bird)', ScriptedEntailment({("kind of bird", "feathers"): 0.9}))
    assert assumed(reasoner.ask('"has feathers"(wren)')) == ['"is a kind of"(x, bird) -> "has feathers"(x)']


def test_a_conjunction_multiplies_the_scores():
    reasoner = reasoner_for(PETS, ScriptedEntailment({("barks", "yaps"): 0.9, ("purrs", "hums"): 0.8}))
    assert reasoner.ask("yaps(Rex) & hums(Tib)").score == 0.72
    assert reasoner.ask("yaps(Rex) & hums(Rex)").verdict == "unknown"
    assert reasoner.ask("yaps(Tib) | hums(Tib)").score == 0.8


def test_open_queries_find_answers_of_every_type():
    homes = {("lives with Y", "shares a home with Y"): 0.9}
    reasoner = reasoner_for(PETS, ScriptedEntailment({("barks", "yaps"): 0.9, **homes, **LOUD}))
    assert reasoner.ask('"shares a home with"(?x, ?y)').bindings == [{"x": "Rex", "y": "Ann"}, {"x": "Tib", "y": "Bo"}]
    assert reasoner.ask('yaps(?x) & "shares a home with"(?x, ?y)').bindings == [{"x": "Rex", "y": "Ann"}]
    assert reasoner.ask('"sleeps badly"(?p)').bindings == [{"p": "Ann"}]


def test_a_reworded_query_over_a_reworded_fact():
    model = ScriptedEntailment({("yaps", "barks"): 0.9, ("is noisy", "makes noise"): 0.9})
    answer = reasoner_for(PETS, model).ask('"makes noise"(Fifi)', given=["yaps(Fifi)"])
    assert assumed(answer) == ["yaps(x) -> barks(x)", '"is noisy"(x) -> "makes noise"(x)']


@pytest.mark.parametrize(
    ("statements", "query"),
    [
        (
            "doctor(Al); wealthy(Al); doctor(x) & wealthy(x) -> busy(x); physician(x) & rich(x) -> happy(x)",
            "happy(Al)",
        ),
        ("doctor(Al); physician(x) -> wealthy(x); rich(x) -> happy(x)", "happy(Al)"),
        ("doctor(Al); physician(x) -> wealthy(x)", "rich(Al)"),
        ("Al: doctor; physician(x) -> wealthy(x)", "rich(Al)"),
        ("Al: doctor; wealthy(Al); rich(x) -> happy(x) where x: physician", "happy(Al)"),
    ],
    ids=["side by side", "one above the other", "under the query", "from a type", "in a type"],
)
def test_two_different_gaps_in_a_kb_or_in_premises(statements, query):
    model = ScriptedEntailment({("doctor.", "physician"): 0.95, ("wealthy", "rich"): 0.95})
    in_kb = reasoner_for(statements.replace("; ", "\n"), model).ask(query)
    in_premises = reasoner_for("", model).ask(query, given=statements.split("; "))
    assert [(each.verdict, len(each.assumptions)) for each in (in_kb, in_premises)] == [("likely", 2)] * 2


def test_in_the_conclusion_of_a_conditional_query():
    answer = reasoner_for(PETS, ScriptedEntailment({("barks", "yaps"): 0.9})).ask("purrs(Tib) -> yaps(Rex)")
    assert assumed(answer) == ["barks(x) -> yaps(x) where x: dog"]


def test_three_guesses_are_too_many():
    model = ScriptedEntailment({("yaps", "barks"): 0.99, ("stays with", "lives with"): 0.99, **LOUD})
    given = ["yaps(Fifi)", '"stays with"(Fifi, Cy)']
    assert reasoner_for(PETS, model).ask('"sleeps badly"(Cy)', given=given).verdict == "unknown"


COAST = """
"is landlocked"(Vienna)
"is landlocked"(x) -> ~"is on the coast"(x)
"has a beach"(x) -> "is on the coast"(x)
"""


def test_the_contrapositive_of_a_bridge():
    answer = reasoner_for(COAST, ScriptedEntailment({("has a sandy beach", "has a beach"): 0.9})).ask(
        '"has a sandy beach"(Vienna)'
    )
    assert (answer.verdict, assumed(answer)) == ("unlikely", ['"has a sandy beach"(x) -> "has a beach"(x)'])


def test_a_bridge_under_a_contrapositive():
    reasoner = reasoner_for(COAST.splitlines()[-1], ScriptedEntailment(opposites=[("inland", "on the coast")]))
    answer = reasoner.ask('"has a beach"(Graz)', given=['"is far inland"(Graz)'])
    assert (answer.verdict, assumed(answer)) == ("unlikely", ['"is far inland"(x) -> ~"is on the coast"(x)'])


@pytest.mark.parametrize(("query", "verdict"), [("asleep(Ann)", "unlikely"), ("~asleep(Ann)", "likely")])
def test_an_antonym_refutes(query, verdict):
    assert reasoner_for("awake(Ann)", ScriptedEntailment(opposites=[("awake", "asleep")])).ask(query).verdict == verdict


def test_the_best_proofs_come_in_order_with_their_scores():
    model = ScriptedEntailment({("growls", "is loud"): 0.7, ("howls", "is loud"): 0.8, **LOUD})
    answer = reasoner_for(PETS + "howls(Rex)\ngrowls(Rex)", model).ask('"sleeps badly"(Ann)', proofs=3)
    assert [proof.score for proof in answer.proofs] == [0.9, 0.8, 0.7]
    assert [other["score"] for other in answer.to_json()["other_proofs"]] == [0.8, 0.7]


def test_a_denial_from_a_predicate_that_a_first_bridge_supplies():
    model = ScriptedEntailment({("snores", "asleep"): 0.95}, opposites=[("asleep", "awake")])
    given = ["snores(Ann)", "asleep(x) -> quiet(x)", "runs(x) -> awake(x)"]
    answer = reasoner_for("", model).ask("awake(Ann)", given=given)
    assert (answer.verdict, assumed(answer)) == ("unlikely", ["snores(x) -> asleep(x)", "asleep(x) -> ~awake(x)"])
