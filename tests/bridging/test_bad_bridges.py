"""What keeps a model's mistakes out of an answer, and its work small."""

from datetime import date
from pathlib import Path

import pytest

from tests.bridging.support import Audited, assumed, reasoner_for
from tests.doubles import ScriptedEntailment

CREDULOUS = {("", ""): 0.99}


def test_a_strict_verdict_stands():
    model = ScriptedEntailment(CREDULOUS)
    reasoner = reasoner_for("bird(Pingu)\n~flies(Pingu)\nswims(Pingu)", model)
    assert [reasoner.ask(query).verdict for query in ("flies(Pingu)", "swims(Pingu)")] == ["refuted", "proved"]
    assert reasoner.ask("swims(?x)").verdict == "proved"
    assert model.asked == []


def test_a_rule_with_a_counterexample_in_the_kb_is_not_assumed():
    kb, model = "bird(Pingu)\nbird(Tweety)\n", ScriptedEntailment({("bird", "flies"): 0.99})
    assert reasoner_for(kb, model).ask("flies(Tweety)").verdict == "likely"
    assert reasoner_for(kb + "~flies(Pingu)", model).ask("flies(Tweety)").verdict == "unknown"


@pytest.mark.parametrize(
    ("fact", "query"),
    [("paid(c1)", "approved(c1)"), ("approved(c1)", "paid(c1)"), ("~approved(c1)", "~paid(c1)")],
    ids=["converse", "condition left out", "inverse"],
)
def test_a_model_cannot_rewrite_a_rule(fact, query):
    reasoner = reasoner_for("approved(c) & funded(c) -> paid(c)", ScriptedEntailment({("paid", "approved"): 0.99}))
    reasoner.entailment.entails["approved", "paid"] = 0.99
    assert reasoner.ask(query, given=[fact]).verdict == "unknown"


def test_one_condition_of_a_rule_does_not_stand_in_for_another():
    reasoner = reasoner_for("approved(c) & funded(c) -> paid(c)", ScriptedEntailment({("approved", "funded"): 0.99}))
    assert reasoner.ask("paid(c1)", given=["approved(c1)"]).verdict == "unknown"


def test_an_empty_cell_is_filled_only_from_a_fact_that_no_rule_reads():
    kb = "approved(c1)\nempty signed(c1)\napproved(c) -> known(c)\nsigned(c) -> valid(c)"
    reasoner = reasoner_for(kb, ScriptedEntailment({("approved", "signed"): 0.99, ("initialled", "signed"): 0.99}))
    assert reasoner.ask("valid(c1)").verdict == "unknown"
    assert reasoner.ask("valid(c1)", given=["initialled(c1)"]).verdict == "likely"


def test_a_predicate_one_letter_off_is_reported_and_not_bridged():
    answer = reasoner_for("hypertensive(Ann)", ScriptedEntailment(CREDULOUS)).ask("hypertensve(Ann)")
    assert answer.verdict == "unknown"
    assert "hypertensive" in str(answer.unknown_terms)


def test_a_near_miss_is_unknown():
    assert (
        reasoner_for("runs(Ann)", ScriptedEntailment({("runs", "sprints"): 0.1})).ask("sprints(Ann)").verdict
        == "unknown"
    )


def test_a_close_call_yields_to_the_kb_s_own_word():
    beliefs = {("trunk", "baggage"): 0.8, ("luggage", "baggage"): 0.99, ("baggage", "luggage"): 0.99}
    kb, query = '"has a trunk"(oak)\n', '"holds baggage"(oak)'
    assert reasoner_for(kb, ScriptedEntailment(beliefs)).ask(query).verdict == "likely"
    assert (
        reasoner_for(kb + 'car(x) -> "holds luggage"(x)', ScriptedEntailment(beliefs)).ask(query).verdict == "unknown"
    )


def test_sentences_that_merely_differ_refute_nothing():
    reasoner = reasoner_for('"sells books"(Ann)', ScriptedEntailment(unrelated=[("books", "toys")]))
    assert reasoner.ask('"sells toys"(Ann)').verdict == "unknown"


def test_guesses_both_ways_settle_nothing():
    model = ScriptedEntailment({("snores", "asleep"): 0.95}, opposites=[("awake", "asleep")])
    answer = reasoner_for("snores(Ann)\nawake(Ann)", model).ask("asleep(Ann)")
    assert answer.verdict == "unknown"
    assert "both ways" in answer.notes[0]


def test_arguments_swap_where_the_sentences_say_so():
    reasoner = reasoner_for("employs(Acme, Ann)", ScriptedEntailment({("Y employs X", "X works for Y"): 0.99}))
    assert assumed(reasoner.ask('"works for"(Ann, Acme)')) == ['employs(y, x) -> "works for"(x, y)']
    assert reasoner.ask('"works for"(Acme, Ann)').verdict == "unknown"


def test_a_symmetric_relation_keeps_the_straight_order():
    model = ScriptedEntailment({("X borders Y", "X adjoins Y"): 0.97, ("Y borders X", "X adjoins Y"): 0.99})
    answer = reasoner_for("borders(Spain, France)\nborders(France, Spain)", model).ask("adjoins(Spain, France)")
    assert assumed(answer) == ["borders(x, y) -> adjoins(x, y)"]


FISH = "cuttlefish(Sid)\nforbid bridge cuttlefish(x) -> fish(x)\n"


@pytest.mark.parametrize(
    ("rules", "beliefs"),
    [
        ("", {("cuttlefish", " fish"): 0.99}),
        ("cuttlefish(x) -> swims(x)", {("swims", " fish"): 0.99}),
        ("finned(x) -> fish(x)", {("cuttlefish", "finned"): 0.99}),
        ("finned(x) -> swims(x)\nswims(x) -> fish(x)", {("cuttlefish", "finned"): 0.99, ("cuttlefish", "swims"): 0.9}),
    ],
    ids=["directly", "after a rule", "before a rule", "by either of two bridges"],
)
def test_a_rejected_bridge_is_not_reached_by_a_detour(rules, beliefs):
    assert reasoner_for(f"cuttlefish(Sid)\n{rules}", ScriptedEntailment(beliefs)).ask("fish(Sid)").verdict == "likely"
    assert reasoner_for(FISH + rules, ScriptedEntailment(beliefs)).ask("fish(Sid)").verdict == "unknown"


def test_a_rejected_bridge_is_not_reached_by_a_chain_of_two():
    kb = 'cuttlefish(Sid)\nfinned(x) -> "is a finfish"(x)\n'
    model = ScriptedEntailment({("cuttlefish", "finned"): 0.99, ("finfish", " fish"): 0.99})
    assert len(reasoner_for(kb, model).ask("fish(Sid)").assumptions) == 2
    assert reasoner_for(kb + FISH, model).ask("fish(Sid)").verdict == "unknown"


def test_a_rejected_bridge_is_not_used_backwards():
    model = ScriptedEntailment({("cuttlefish", " fish"): 0.99})
    assert reasoner_for("~fish(Bo)", model).ask("cuttlefish(Bo)").verdict == "unlikely"
    assert reasoner_for(FISH + "~fish(Bo)", model).ask("cuttlefish(Bo)").verdict == "unknown"


def test_a_rejected_bridge_is_not_used_with_its_arguments_swapped():
    model = ScriptedEntailment({("Y borders X", "X adjoins Y"): 0.99})
    kb, query = "borders(France, Spain)\nforbid bridge borders(x, y) -> adjoins(x, y)\n", "adjoins(Spain, France)"
    assert reasoner_for(kb, model).ask(query).verdict == "likely"
    assert reasoner_for(kb + "borders(Spain, France)", model).ask(query).verdict == "unknown"


@pytest.mark.parametrize(
    "rule",
    [
        '"is a cuttlefish"(x) -> "is a fish"(x)',
        "small(x) & cuttlefish(x) -> fish(x)",
        "squid(x) | cuttlefish(x) -> fish(x)",
        "cuttlefish(x) -> fish(x) & finned(x)",
    ],
)
def test_a_rejection_holds_however_it_is_written(rule):
    kb, model = "cuttlefish(Sid)\nsmall(Sid)\n", ScriptedEntailment({("cuttlefish", " fish"): 0.99})
    assert reasoner_for(kb, model).ask("fish(Sid)").verdict == "likely"
    assert reasoner_for(f"{kb}forbid bridge {rule}", model).ask("fish(Sid)").verdict == "unknown"


def test_a_typed_rejection_leaves_other_bridges_for_that_type_alone():
    kb = "Sid: pet\ncuttlefish(Sid)\ntrout(Sid)\nforbid bridge cuttlefish(x) -> fish(x) where x: pet"
    assert reasoner_for(kb, ScriptedEntailment({("trout", " fish"): 0.9})).ask("fish(Sid)").verdict == "likely"


def test_a_rejection_leaves_other_evidence_alone():
    model = ScriptedEntailment({("cuttlefish", " fish"): 0.99, ("trout", " fish"): 0.9})
    assert assumed(reasoner_for(FISH + "trout(Sid)", model).ask("fish(Sid)")) == ["trout(x) -> fish(x)"]


def test_a_large_vocabulary_costs_few_pairs_and_a_repeat_costs_none():
    facts = [f'"has feature {number}"({name})' for number in range(1000) for name in ("Rex", "Fido")]
    model = ScriptedEntailment({("barks loudly", "barks"): 0.95})
    reasoner = reasoner_for("\n".join([*facts, '"barks loudly"(Rex)', '"barks loudly"(Fido)']), model)
    assert reasoner.ask("barks(Rex)").verdict == "likely"
    first = set(model.asked)
    assert len(first) <= 10
    assert reasoner.ask("barks(Fido)").verdict == "likely"
    assert set(model.asked) == first


MEALS = """
meal(c1)
meal(c2)
"includes alcohol"(c2)
meal(c) -> reimbursable(c) unless "includes alcohol"(c)
"""
WINE = {("wine", "alcohol"): 0.95}


def suggestions(answer):
    return [note for note in answer.notes if "suggests that an exception holds" in note]


@pytest.mark.parametrize("fact", ['"includes wine"(c1)', "includes(c1, wine)"])
def test_a_stored_fact_may_be_the_exception_in_other_words(fact):
    answer = reasoner_for(MEALS + fact, ScriptedEntailment(WINE)).ask("reimbursable(c1)")
    [note] = suggestions(answer)
    assert "c1 includes alcohol (score 0.95" in note


@pytest.mark.parametrize(("premise", "notes"), [('"includes wine"(c1)', 1), ('"includes soup"(c1)', 0)])
def test_a_premise_may_be_the_exception_in_other_words(premise, notes):
    answer = reasoner_for(MEALS, ScriptedEntailment(WINE)).ask("reimbursable(c1)", given=[premise])
    assert (answer.verdict, len(suggestions(answer))) == ("unknown", notes)


def test_a_premise_that_the_proof_bridges_from_is_not_taken_for_an_exception():
    reasoner = reasoner_for(MEALS, ScriptedEntailment({("dinner", "meal"): 0.95, **WINE}))
    assert reasoner.ask("reimbursable(c3)", given=["dinner(c3)"]).verdict == "likely"
    assert reasoner.ask("reimbursable(c3)", given=["dinner(c3)", '"includes wine"(c3)']).verdict == "unknown"


def test_a_policy_that_reads_all_its_facts_needs_no_model():
    model = ScriptedEntailment(CREDULOUS)
    assert reasoner_for(MEALS, model).ask("reimbursable(c1)").verdict == "proved"
    assert model.asked == []


def test_a_table_s_own_type_is_no_reason_to_load_a_model():
    model = ScriptedEntailment(CREDULOUS)
    reasoner = Audited(Path(__file__).parents[2] / "examples/expenses/kb", entailment=model, today=date(2027, 1, 31))
    assert reasoner.ask('reimbursable("EXP-1001")').verdict == "proved"
    assert model.asked == []
