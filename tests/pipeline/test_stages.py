"""`abduce` mode as users call it: a proof first, then bridges, then the vote."""

import json

import pytest

from tests.doubles import ScriptedEntailment, ScriptedSampler, raising
from tests.pacs.support import thought
from whyso import KnowledgeBase, Reasoner
from whyso.cli.ask import describe
from whyso.errors import ModelError

KB = 'Mini: car\nOak: tree\n"has a trunk"(Mini)\n"has a trunk"(Oak)\ncar(x) -> "has wheels"(x)\n'
LARGE_KB = KB + "\n".join(f"Thing{at}: tool" for at in range(500))
RULE = '"has a trunk"(x) -> "has storage"(x)'


def reasoner(text, logic=RULE):
    model = ScriptedSampler(lambda *_: thought(logic))
    return Reasoner(KnowledgeBase.from_text(text), mode="abduce", model=model, entailment=ScriptedEntailment()), model


def test_what_is_proved_costs_no_sample():
    asked, model = reasoner(KB)
    assert asked.ask('"has wheels"(Mini)').verdict == "proved" and model.requests == []


@pytest.mark.parametrize("text", [KB, LARGE_KB], ids=["small", "large"])
async def test_a_vote_is_never_verified_and_its_rule_carries_its_types(text):
    asked, model = reasoner(text)
    answer = asked.ask('"has storage"(mini)')
    saved = json.loads(json.dumps(answer.to_json()))
    assert (saved["verdict"], saved["verified"], saved["method"]) == ("likely", False, "pacs")
    assert [each["statement"] for each in saved["assumptions"]] == [f"{RULE} where x: car"]
    assert saved["votes"]["true"] > 0 and asked.audit(saved) == [] and "Votes:" in describe(answer)
    assert f"Assumed:\n  {RULE} where x: car" in str(answer)
    assert "Thing7" not in str(model.requests)
    assert (await asked.aask('"has storage"(mini)')).to_json()["digest"] == saved["digest"]


def test_a_rejected_rule_is_not_thought_up_again():
    asked, _ = reasoner(f"{KB}forbid bridge {RULE}")
    answer = asked.ask('"has storage"(Mini)')
    assert answer.verdict == "unknown" and answer.details["dropped"].keys() == {"forbidden"}


def test_an_agents_premises_stay_assumptions():
    asked, _ = reasoner(KB)
    answer = asked.ask('"has storage"(Van)', assumed=['"has a trunk"(Van)'])
    assert answer.verdict == "likely" and [each["kind"] for each in answer.assumptions] == ["thought", "given"]


def test_an_open_query_takes_no_vote():
    asked, model = reasoner(KB)
    answer = asked.ask('"has storage"(?x)')
    assert answer.verdict == "unknown" and "No vote" in answer.notes[-1] and model.requests == []


def test_a_translation_cannot_bring_back_a_rejected_rule():
    model = ScriptedSampler(lambda *_: f"1. {RULE}\n")
    kb = KnowledgeBase.from_text(f"{KB}forbid bridge {RULE}")
    answer = Reasoner(kb, mode="abduce", model=model, entailment=ScriptedEntailment()).ask(
        '"has storage"(Mini)', context="It is big."
    )
    assert answer.verdict == "unknown"
    assert answer.details["translation"]["left_out"][0]["reason"] == "its logic is a forbidden bridge"


def test_the_vote_goes_on_when_the_entailment_model_fails():
    broken = ScriptedEntailment(judge=raising(ModelError("it wrote nothing")))
    model = ScriptedSampler(lambda *_: thought(RULE))
    answer = Reasoner(KnowledgeBase.from_text(KB), mode="abduce", model=model, entailment=broken).ask(
        '"has storage"(Mini)'
    )
    assert (answer.verdict, answer.notes) == ("likely", ["No bridge was tried: it wrote nothing"])
