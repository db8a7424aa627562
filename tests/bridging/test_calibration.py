"""An NLI model is asked about a rule in several ways, and its answers are weighed."""

import pytest

from tests.bridging.support import reasoner_for
from tests.doubles import ScriptedEntailment
from whyso.prover.entailment import Judgement

YES, NO, NEITHER = Judgement(0.995, 0.001), Judgement(0.0002, 0.999), Judgement(0.002, 0.002)


def nli(answers, otherwise=NEITHER):
    """An NLI model that gives these answers, each to the pairs whose two sentences hold these words."""

    def judge(first, second):
        return next((each for (one, other), each in answers.items() if one in first and other in second), otherwise)

    model = ScriptedEntailment(judge=judge)
    model.is_nli = True
    return model


def verdict(model, given, query):
    return reasoner_for("", model).ask(query, given=[given]).verdict


def test_the_score_is_less_sure_than_the_model():
    answer = reasoner_for("runs(Ann)", nli({("runs", "moves"): YES})).ask("moves(Ann)")
    assert answer.verdict == "likely"
    assert 0.9 < answer.score < YES.entails


def test_a_hopeless_rule_costs_one_pair():
    model = nli({})
    assert verdict(model, "runs(Ann)", "sings(Ann)") == "unknown"
    assert {pair for pair in model.asked if "sings" in "".join(pair)} == {("Ann runs.", "Ann sings.")}


def test_things_with_no_type_are_judged_under_their_own_names():
    reasoner = reasoner_for("broke(Ann, law)\nbroke(Ann, vase)", nli({("broke law", "violated law"): YES}))
    assert [reasoner.ask(f"violated(Ann, {each})").verdict for each in ("law", "vase")] == ["likely", "unknown"]


def test_things_of_one_type_share_their_judgements():
    model = nli({("runs", "moves"): YES})
    reasoner = reasoner_for("Ann: athlete\nBo: athlete\nruns(Ann)\nruns(Bo)", model)
    score, first = reasoner.ask("moves(Ann)").score, set(model.asked)
    assert (reasoner.ask("moves(Bo)").score, set(model.asked)) == (score, first)


@pytest.mark.parametrize(("converse", "expected"), [(NEITHER, "likely"), (YES, "unknown")])
def test_a_close_call_fails_if_the_converse_is_believed_more(converse, expected):
    model = nli({("applies", "qualifies"): Judgement(0.15, 0.002), ("qualifies", "applies"): converse})
    assert verdict(model, "applies(Ann)", "qualifies(Ann)") == expected


def test_a_close_call_fails_if_it_is_not_even_found_likely():
    close = {("applies", "qualifies"): Judgement(0.15, 0.002)}
    assert verdict(nli({("applies", "likely"): NEITHER} | close), "applies(Ann)", "qualifies(Ann)") == "unknown"


@pytest.mark.parametrize(
    ("further", "expected"),
    [
        ({("not", ""): YES}, "unlikely"),
        ({("", "as well"): NEITHER, ("not", ""): NEITHER}, "unknown"),
        ({("", "a person"): YES, ("not", ""): NEITHER}, "unknown"),
    ],
    ids=["opposites", "both are possible", "two roles"],
)
def test_a_contradiction_refutes_only_what_cannot_go_together(further, expected):
    assert verdict(nli(further, otherwise=NO), "doctor(Al)", "teacher(Al)") == expected


def test_a_model_with_two_labels_is_taken_at_its_word():
    model = nli({("runs", "moves"): Judgement(0.8, 0.0)}, otherwise=Judgement(0.0, 0.0))
    assert reasoner_for("runs(Ann)", model).ask("moves(Ann)").score == 0.8
