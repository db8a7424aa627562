"""The stages that use a model work beside records, functions and rules on calls, and never offer those to it."""

from datetime import datetime

import pytest

from tests.doubles import ScriptedEntailment, always
from tests.logic.support import kb_with
from whyso import Reasoner
from whyso.english.vocabulary import Vocabulary
from whyso.kb.repairs import Repairs
from whyso.pacs.problem import tidy_logic
from whyso.prover.entailment import Judgement
from whyso.ranking import Ranker
from whyso.tools import WhysoToolkit

POLICY = """
const LIMIT = 5
B1: bag
weight(B1, 60)
unique weight/2
fragile(B1)
default fee(b, 0) where b: bag
delicate(b) & weight(b) > LIMIT -> charged(b, weight(b) * 2) because "It weighs {weight(b)}."
delicate(b) -> padded(b)
fragile(b) -> scored(b, 1 + fee(b))
o in orders & o.gift & o.user starts with "A" -> generous(o.user)
o in orders & i in o.items -> holds(o, i)
generous(u) & kind(u) -> liked(u)
permit call refund
padded(b) -> ready(b)
forbid call refund if fragile(b) & ~ready(b)
"""
KB = kb_with(POLICY, orders={"W1": {"user": "Ann", "gift": True, "items": [{"n": 1}]}})
QUERIES = [
    "charged(B1, 120)",
    "charged(B1, weight(B1) * 2)",
    "liked(orders.W1.user)",
    "heavy(orders.W1.items[0])",
    "exists o (o in orders & liked(o.user))",
    "late(Ann, 3 days) | orders.W1.n > 2",
    "scored(B1, 7) | big(B1)",
]


def credulous():
    return ScriptedEntailment(judge=lambda _, second: Judgement(0.0 if " not " in second else 0.99, 0.0))


def is_about_a_call(text):
    return any(words in text for words in ("permit", "forbid", "the call of"))


@pytest.mark.parametrize("query", QUERIES)
def test_bridging(query):
    asked = Reasoner(KB, entailment=(model := credulous()))
    answer = asked.ask(query)
    assert not answer.verified
    assert asked.audit(answer.to_json()) == []
    assert not any(is_about_a_call(sentence) for pair in model.asked for sentence in pair)


def test_a_bridge_feeds_a_rule_with_functions():
    asked = Reasoner(KB, entailment=ScriptedEntailment({("fragile", "delicate"): 0.99}))
    answer = asked.ask("charged(B1, ?n)")
    assert (answer.verdict, answer.bindings) == ("likely", [{"n": 120}])
    assert asked.audit(answer.to_json()) == []


@pytest.mark.parametrize("query", QUERIES)
def test_pacs(query):
    model = always("Thought: Ann likes her father.\nLogic: likes(Ann, father(Ann))")
    asked = Reasoner(KB, mode="abduce", model=model, entailment=ScriptedEntailment())
    assert asked.ask(query).verdict == "unknown"
    assert model.questions
    assert not any(map(is_about_a_call, model.questions))
    assert tidy_logic("likes(Ann, father(Ann))", ()) is None


@pytest.mark.parametrize("logic", ["padded(owner(B1))", "B1 in bag", "weight(B1, 70 - 10)", "B1.padded"])
def test_a_translation_with_a_function_is_refused(logic):
    asked = Reasoner(KB, model=(model := always(f"Logic: {logic}")), entailment=ScriptedEntailment())
    assert asked.ask("Is the owner of B1 padded?").verdict == "unknown"
    assert model.questions


def test_no_rule_on_a_call_is_vocabulary():
    usages = [each.usage for each in Vocabulary(KB).predicates.values()]
    assert "generous(name)" in usages
    assert not any(map(is_about_a_call, usages))


def test_ranking():
    ranker = Ranker(KB, entailment=(model := credulous()))
    assert ranker.rank("Something padded", ["A fragile and delicate vase", "A permit for a call"], aspects=["padded"])
    assert not any("call" in second for _, second in model.asked)


def test_a_toolkit_takes_the_time_and_zone():
    tools = WhysoToolkit(kb=KB, mode="strict", now=datetime(2027, 7, 1, 12), timezone="Europe/London").get_tools()
    [verify] = [each for each in tools if each.name == "verify_claim"]
    assert "PROVED" in verify.invoke({"claim": "now() = 2027-07-01T11:00Z"}).upper()


def test_a_repair_keeps_its_because_text(tmp_path):
    (tmp_path / "a.kb").write_text("B1: bag\nweight(B1, 6)\nunique weight/2", "utf-8")
    repairs = Repairs(tmp_path)
    stored = repairs.accept('bag(b) -> fee(b, weight(b) + 1)\n  because "It weighs {weight(b)}."')
    with (tmp_path / stored.file).open("a", encoding="utf-8") as file:
        file.write('bag(b) -> packed(b)\n  because "All are."\n')
    assert Reasoner(tmp_path, mode="strict").ask("fee(B1, 7)").proof[-1]["because"] == "It weighs 6."
    assert repairs.undo().rule.startswith("bag(b) -> packed(b)")
    assert len(repairs.decisions()) == 1
