from datetime import date

import pytest

from tests.doubles import ScriptedEntailment, raising
from tests.test_docs import ROOT
from tests.tools.support import acall, call, toolkit
from whyso import KnowledgeBase, Reasoner
from whyso.errors import MissingExtraError
from whyso.kb.tables import from_rows
from whyso.tools import WhysoToolkit
from whyso.tools.trusted import TrustedFacts
from whyso.tools.vocabulary_search import describe_vocabulary, search_vocabulary

MANY = "\n".join(f'"meets criterion {at}"(Ann)' for at in range(40)) + '\n"speaks"(Ann, Welsh)'


def search(kit, words):
    return call(kit, "search_vocabulary", words=words)


@pytest.fixture
def expenses():
    return WhysoToolkit(ROOT / "examples/expenses/kb", mode="strict", today=date(2027, 3, 1))


def test_it_lists_the_closest_first_and_all_of_it_can_be_asked_as_it_stands(expenses):
    found = search(expenses, "who manages dana")
    assert "Closest names: Dana (staff)\n- manager(?staff, ?staff2), such as " in found.content
    assert found.artifact["more_predicates"] and "other words" in found.content
    for each in found.artifact["predicates"]:
        assert call(expenses, "find_answers", query=each["pattern"]).artifact["unknown_terms"] == []
        assert not each["example"] or call(expenses, claim=each["example"]).artifact["verdict"] == "proved"


def test_a_misspelt_name_is_found():
    assert "Closest names: Dinner (claim)" in search(toolkit(), "the amount of Dinenr").content


def synonyms():
    return ScriptedEntailment(nearest=lambda _, known: [at for at, each in enumerate(known) if "speaks" in each])


def not_installed():
    missing = raising(MissingExtraError("Bridging", "local"))
    return ScriptedEntailment(judge=missing, nearest=missing)


def test_a_model_finds_synonyms_only_if_the_mode_allows_and_it_is_there():
    def first(**options):
        return search(toolkit(MANY, **options), "languages").artifact["predicates"][0]["pattern"]

    assert first(mode="bridge", entailment=synonyms()).startswith("speaks")
    assert first(entailment=synonyms()) == first(mode="bridge", entailment=not_installed()) == first()
    assert "criterion" in first()


@pytest.mark.parametrize(
    ("claim", "given", "meant"),
    [
        ('is_blocked_vendor("Lucky Star Casino")', [], 'is_a_blocked_vendor("Lucky Star Casino")'),
        ('reimbursed("EXP-1003")', [], 'reimbursable("EXP-1003")'),
        ('reimbursable("EXP-1003", Luis)', [], 'reimbursable("EXP-1003")'),
        ('not_reimbursable("EXP-1003")', [], '~reimbursable("EXP-1003")'),
        ('will_be_reimbursed("EXP-1003")', [], 'reimbursable("EXP-1003")'),
        ("is_a_high_cost_city(London)", [], '"is a high-cost city"(London)'),
        ('amount("EXP-1003")', [], 'amount("EXP-1003", ?number)'),
        ('contains_alcohol("EXP-1006")', [], 'includes_alcohol("EXP-1006")'),
        ('reimbursable("EXP-1001")', ['costs("EXP-1001", 70)'], 'amount("EXP-1001", 70)'),
    ],
)
def test_a_misworded_predicate_gets_the_right_call(expenses, claim, given, meant):
    first, *rest = call(expenses, claim=claim, given=given).content.split("\n")
    assert first.startswith("UNKNOWN") and "Call again" in first and f"It has: {meant}" in rest[0]
    assert call(expenses, claim=meant).artifact["unknown_terms"] == []


def test_another_claim_is_not_offered_for_one_that_the_kb_cannot_speak_of(expenses):
    assert "Call again" not in call(expenses, claim='is_taxable("EXP-1003")').content


async def test_without_the_local_extra_the_agent_still_learns_the_wording():
    kit = toolkit(mode="bridge", entailment=not_installed())
    for message in (call(kit, claim="is_payable(Lunch)"), await acall(kit, claim="is_payable(Lunch)")):
        assert message.content.startswith("UNKNOWN") and "It has: payable(Lunch)" in message.content
        assert 'pip install ".[local]"' in message.content


def test_tables_show_their_fields_and_no_other_user_s_rows():
    def orders(user):
        cards = [{f"card_{user}_{n}": {"left": 5}} for n in range(2)]
        rows = [{"id": n, "paid": True, "items": [{"due on": "2027-01-31"}], "cards": cards[n]} for n in range(2)]
        return {f"orders of {user}": rows}

    trusted = TrustedFacts(Reasoner(KnowledgeBase.from_text("closed late/1"), mode="strict"), orders)
    search_vocabulary(trusted.scope("bob"), "orders")
    text = describe_vocabulary(search_vocabulary(trusted.scope("ann"), "orders"), 1000)
    assert (
        'Table orders_of_ann[KEY] has: .id (number), .paid (yes/no), .items[POSITION]."due on" (date), '
        ".cards[KEY].left (number)"
    ) in text
    assert "bob" not in text


def test_computed_values_and_times_are_named_for_their_types():
    rules = """
    unique price/2
    orders(o) & n = orders[o].kg * 2 -> price(o, n)
    orders(o) -> gross(o, price(o) + 5)
    placed(o, t) -> due(o, t + 2 hours)
    t = sum(n : price(o, n)) -> turnover(t)
    """
    rows = from_rows("orders", [{"id": "O1", "kg": 7, "placed": "2027-01-01T10:00"}])
    kit = WhysoToolkit(KnowledgeBase.from_text(rules).with_documents(rows), mode="strict")
    patterns = {each["pattern"] for each in search(kit, "orders").artifact["predicates"]}
    assert patterns >= {"price(?orders, ?number)", "gross(?orders, ?number)", "turnover(?number)"}
    assert patterns >= {"placed(?orders, ?time)", "due(?orders, ?time)"}
