"""Claims in English. How a text is read is tested in tests/english; here the reading is a given."""

import re

from tests.doubles import ScriptedEntailment, ScriptedSampler
from tests.tools.support import POLICY, RULES, call, toolkit
from whyso import KnowledgeBase, Reasoner
from whyso.english.reading import Reading
from whyso.tools import WhysoToolkit

TEXT = "Is the meal paid?"
LUNCH, DINNER = ({"logic": f"payable({name})", "sentence": f"{name} is payable"} for name in ("Lunch", "Dinner"))


def reading_it_as(**fields):
    class Reader(Reasoner):
        def ask(self, query, **options):
            return super().ask(query, **options, reading=Reading(query, **fields) if query == TEXT else None)

    return WhysoToolkit(Reader(KnowledgeBase.from_text(POLICY), mode="strict"))


def test_english_is_not_confirmed_until_the_exact_claim_is_sent():
    kit = reading_it_as(**LUNCH, score=0.9)
    message = call(kit, claim=TEXT)
    assert message.content.startswith("LIKELY. NOT confirmed") and not message.artifact["verified"]
    assert "Assumed: that the English means payable(Lunch) # Lunch is payable" in message.content
    [exact] = re.findall("exact claim.*: (.*)", message.content)
    assert call(kit, claim=exact).artifact["verdict"] == "proved"


def test_a_what_if_is_shown_and_no_confirmation_is_promised():
    supposed = [{"logic": "amount(Dinner, 5)", "sentence": "Dinner amount 5"}]
    text = call(reading_it_as(**DINNER, score=0.9, supposed=supposed), claim=TEXT).content
    assert "supposing amount(Dinner, 5)" in text and "proved only given amount(Dinner, 5)" in text
    assert text.startswith("LIKELY") and "To confirm" not in text


def test_candidates_are_listed():
    first, *rest = call(reading_it_as(candidates=[LUNCH, DINNER]), claim=TEXT).content.split("\n")
    assert first.startswith("UNKNOWN") and "Call again" in first
    assert rest == [f"It could mean: {each['logic']} # {each['sentence']}" for each in (LUNCH, DINNER)]


def test_an_unknown_shows_what_was_checked():
    kit = reading_it_as(logic="alcohol(Dinner)", sentence="Dinner is alcohol", score=0.9)
    assert "Read as: alcohol(Dinner)" in call(kit, claim=TEXT).content


def test_the_model_that_reads_sees_only_this_users_rows():
    model = ScriptedSampler(lambda *_: "")
    kit = toolkit(RULES, model=model, entailment=ScriptedEntailment(), facts=lambda row: {"claim": [row]})

    def prompts_for(row):
        model.requests.clear()
        result = call(kit, context=row, claim="Is zanzibar payable?")
        return str(model.requests) + result.content

    assert "Zanzibar" in prompts_for({"Name": "Zanzibar", "Amount": 9})
    assert "Zanzibar" not in prompts_for({"Name": "Tea", "Amount": 5})


def test_without_a_model_the_error_asks_only_for_what_an_agent_can_do():
    message = call(toolkit(), claim=TEXT)
    assert message.status == "error" and "Write it as logic" in message.content and "--model" not in message.content
