"""English questions from text to answer, with a scripted model."""

import json
import re
from pathlib import Path

import pytest

from tests.english.support import NO, YES, ask, could_write, reasoner, reply
from whyso import KnowledgeBase, WhysoError
from whyso.cli.ask import describe
from whyso.errors import LimitError, ParseError
from whyso.kb.tables import from_rows
from whyso.models.sampling import Sample

LANDLOCKED = reply("is_landlocked(Austria)")
EXPENSES = KnowledgeBase.load(Path(__file__).parents[2] / "examples/expenses/kb")


def test_a_question_takes_one_call_to_translate_and_one_to_compare():
    asked = reasoner(LANDLOCKED)
    answer = asked.ask(question := "Hi, Ann here! Hat Österreich seit Dezember keine Küste?")
    assert (answer.verdict, answer.verified, answer.checked) == ("likely", False, '"is landlocked"(Austria)')
    assert [each["kind"] for each in answer.assumptions] == ["translation"] and answer.query == question
    assert reasoner().ask(answer.exact["claim"]).verdict == answer.exact["verdict"] == "proved"
    translation, comparison = asked.model.questions
    assert all(each in translation for each in ("Sunday 2027-01-31", "parent_of(", "THE LANGUAGE", "n <= 75"))
    assert question in comparison and "Reading: Austria is landlocked." in comparison


def test_the_reading_is_shown_as_logic_and_as_a_sentence():
    shown = describe(ask("Is Austria landlocked?", LANDLOCKED))
    assert 'Read as:\n  Austria is landlocked.\n    "is landlocked"(Austria)' in shown
    assert shown.startswith("LIKELY (not verified") and "Asked as logic, this is proved" in shown


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        (reply("is_located_in(Portugal, Lisbon)"), "Portugal (country) cannot be argument 1"),
        (reply("is_located_in(Lisbon)"), "wrong number of arguments"),
        (reply("is_located_in(Lisbon, Portugal"), "query:1"),
        (reply("?x > 3"), "nothing gives ?x a value"),
        (reply("city(Lisbon)", suppose=["closed city/1"]), "only a KB file"),
        (reply('amount("EXP-1") / 0 > 1'), "zero"),
        ("I think so.", "not a JSON object"),
        ('{"logic": "city(Lisbon)"}', "readings: Field required"),
        (Sample(reply("city(Lisbon)"), cut_off=True), "cut off"),
    ],
)
def test_a_fault_is_sent_back_once(first, fault):
    asked = reasoner(first, reply("is_located_in(Lisbon, Portugal)"))
    assert asked.ask("Is Lisbon in Portugal?").checked == '"is located in"(Lisbon, Portugal)'
    assert fault in asked.model.questions[1] and len(asked.model.requests) == 3
    stubborn = reasoner(first)
    answer = stubborn.ask("Is Lisbon in Portugal?")
    assert (answer.verdict, len(stubborn.model.requests)) == ("unknown", 2) and fault in answer.notes[0]


def test_an_unfaithful_reading_is_sent_back_and_then_is_only_a_candidate():
    asked = reasoner(reply("city(Vienna)"), reply("~is_on_the_coast(Vienna)"), verdicts=[NO, YES])
    assert asked.ask("Is Vienna inland?").checked == '~"is on the coast"(Vienna)'
    assert "It is about another thing." in asked.model.questions[2]
    answer = ask("Is Austria rich?", LANDLOCKED, verdicts=[NO])
    assert (answer.verdict, answer.exact, answer.reading["logic"]) == ("unknown", None, None)
    assert [each["verdict"] for each in answer.reading["candidates"]] == ["proved"]


@pytest.mark.parametrize("verdict", ["Looks fine.", Sample(YES, cut_off=True)])
def test_a_reading_that_was_not_compared_gets_no_side(verdict):
    answer = ask("Is Austria landlocked?", LANDLOCKED, verdicts=[verdict])
    assert answer.verdict == "unknown" and "could not be checked" in answer.notes[0]


def test_what_the_kb_lacks_is_named_with_its_closest():
    answer = ask("Is Lisbon on the river?", reply('"is on the river"(Lisbon)'))
    assert answer.verdict == "unknown" and "is on the coast" in answer.unknown_terms[0]["closest"]
    answer = ask("Is Lisbom on the coast?", reply("is_on_the_coast(Lisbom)"))
    assert answer.unknown_terms == [{"kind": "name", "name": "Lisbom", "closest": ["Lisbon"]}]
    for nothing in (reply(), reply(""), reply(None)):
        assert '"is on the coast"' in ask("Is the coast nice?", nothing).notes[0]


def test_a_what_if_replaces_the_stored_value_and_is_listed():
    answer = ask("and if EXP-1 was 60?", reply('reimbursable("EXP-1")', suppose=['amount("EXP-1", 60)']))
    assert answer.verdict == "likely" and [each["kind"] for each in answer.assumptions] == ["translation", "given"]
    assert answer.exact == {"claim": 'reimbursable("EXP-1")', "given": ['amount("EXP-1", 60)'], "verdict": "proved"}


@pytest.mark.parametrize(
    ("logic", "suppose", "verdict", "bindings", "words"),
    [
        ("?x = sum(amount(c) : claimant(c, Luis))", [], "likely", [{"x": 1213}], "the claimant of c is Luis"),
        ("?x = MEALS_A_DAY", [], "likely", [{"x": 75}], "Find ?x such that: ?x is MEALS_A_DAY"),
        ('submitted_on("EXP-1008") < today - 1 month', [], "likely", [], "is before today - 1 month"),
        ('claims["EXP-1003"].amount > 100', [], "unlikely", [], "is more than 100"),
        ('reimbursable("EXP-1017")', ['has_receipt("EXP-1017")'], "likely", [], "Suppose this: EXP-1017 has receipt"),
        ('reimbursable("EXP-1006")', ['~includes_alcohol("EXP-1006")'], "likely", [], "it is not true that"),
        ("late(NEW)", ["spent_on(NEW, today - 90 days)", "submitted_on(NEW, today)"], "likely", [], "today - 90 days"),
        ('reimbursable("EXP-1003")', ['amount("EXP-1003", amount("EXP-1003") - 20)'], "likely", [], "- 20"),
        ("needs_a_receipt(NEW)", ["category(NEW, taxi)", "amount(NEW, TAXI_RIDE)"], "likely", [], "is TAXI_RIDE"),
        ("reimbursable(NEW)", ["category(NEW, taxi) & amount(NEW, 70)"], "unlikely", [], "the amount of NEW is 70"),
    ],
)
def test_the_whole_language(logic, suppose, verdict, bindings, words):
    asked = reasoner(reply(logic, suppose=suppose), kb=EXPENSES)
    answer = asked.ask("Well, what about it?")
    assert (answer.verdict, answer.bindings) == (verdict, bindings)
    assert words.lower() in asked.model.questions[1].lower()
    assert asked.ask(answer.exact["claim"], given=answer.exact["given"]).verified


def test_the_first_wording_that_the_prover_decides_is_taken():
    translation = reply('is_within_its_limit("EXP-1004")', alternatives=["nonsense(", '~is_over_its_limit("EXP-1004")'])
    answer = reasoner(translation, kb=EXPENSES).ask("Is EXP-1004 under the cap?")
    assert (answer.verdict, answer.checked) == ("unlikely", '~"is over its limit"("EXP-1004")')


@pytest.mark.parametrize(
    ("described", "verdict", "candidates"),
    [
        ("claimant(?t, Luis) & amount(?t, 92)", "unlikely", []),
        ("claimant(?t, Luis) & spent_on(?t, 2027-01-13)", "unlikely", ["refuted", "refuted"]),
        ('vendor(?t, "Garden Court")', "unknown", ["proved", "refuted"]),
        ("claimant(?t, Luis) & amount(?t, 1)", "unknown", []),
        ('amount("EXP-1001", 1)', "unknown", []),
    ],
)
def test_a_description_means_one_thing_and_not_any_that_fits(described, verdict, candidates):
    answer = reasoner(reply("reimbursable(?t)", described=described), kb=EXPENSES).ask("Is that one fine?")
    assert (answer.verdict, [each["verdict"] for each in answer.reading["candidates"]]) == (verdict, candidates)


def test_a_what_if_about_a_described_thing():
    translation = reply("reimbursable(?t)", suppose=["amount(?t, 70)"], described="amount(?t, 92)")
    answer = reasoner(translation, kb=EXPENSES).ask("And if the 92 had been 70?")
    assert answer.exact == {
        "claim": 'reimbursable("EXP-1003")',
        "given": ['Amount("EXP-1003", 70)'],
        "verdict": "proved",
    }


def test_the_model_sees_no_row_that_the_text_does_not_name():
    rows = [{"Id": f"P-{n}17", "Mail": f"m{n}@example.com", "Ward": "east", "Pay": 90_001} for n in range(4)]
    asked = reasoner(reply(""), kb=KnowledgeBase([from_rows("people", rows)]))
    asked.ask("Is it Friday?")
    [prompt] = asked.model.questions
    assert "east" in prompt and "P-000" in prompt and not any(each in prompt for each in ("@", "90001", "P-017"))


def test_a_rule_with_open_variables_is_about_all_things():
    assert ask("Is every claim fine?", reply("amount(?c, ?n) -> reimbursable(?c)")).verdict == "unlikely"


def test_a_null_field_has_its_default():
    assert ask("Is Austria landlocked?", reply("is_landlocked(Austria)", described=None)).verdict == "likely"


def test_candidates_are_judged_with_the_premises_in_english():
    translations = reply('amount("EXP-7", 50)'), reply('reimbursable("EXP-7")', 'reimbursable("EXP-1")')
    answer = ask("Is it fine?", *translations, given=["EXP-7 is for 50."])
    assert [each["verdict"] for each in answer.reading["candidates"]] == ["proved", "refuted"]


def test_readings_that_agree_need_no_choice():
    answer = ask("Is it cheap?", reply('amount("EXP-2") < 50', 'amount("EXP-2") < 75'))
    assert (answer.verdict, [each["verdict"] for each in answer.reading["candidates"]]) == ("likely", ["proved"])


def test_the_embedded_model_is_held_to_the_vocabulary_and_the_texts_names():
    asked = reasoner(reply(""), name="local:small")
    asked.ask("Is Lisbom or vienna on the coast of Portugal?")
    for logic in ("~is_on_the_coast(Lisbom)", "is_located_in(Vienna, ?x)", '"is on the river"(Vienna)', ""):
        assert could_write(asked.model, reply(logic)), logic
    for logic in ("is_on_the_coast(Lisbon)", "is_on_the_coast(Portugal)", "is_nice(Vienna)", "city(Vienna, 3)"):
        assert not could_write(asked.model, reply(logic)), logic
    assert "THE LANGUAGE" not in asked.model.questions[0]


def test_the_embedded_models_second_try_may_use_its_own_words():
    asked = reasoner(reply("city(Vienna)"), verdicts=[NO], name="local:small")
    asked.ask("Has Vienna a zoo?")
    first, _, second, _ = (each.pattern for each in asked.model.requests)
    assert [bool(re.fullmatch(each, reply("has_a_zoo(Vienna)"))) for each in (first, second)] == [False, True]


def test_a_large_vocabulary_is_retrieved_and_a_small_one_is_the_same_for_every_question():
    asked = reasoner(reply(""), kb="".join(f"has_feature_number_{each}(Ann)\n" for each in range(3000)) + "swims(Bo)")
    asked.ask("Does Bo go swimming?")
    assert "swims(" in asked.model.questions[0] and len(asked.model.questions[0]) < 30_000
    asked = reasoner(reply(""))
    asked.ask("Is Lisbon big?"), asked.ask("Who is a parent of Bob?")
    assert len({each.partition("Names:")[0] for each in asked.model.questions}) == 1


@pytest.mark.parametrize(
    ("question", "logic", "candidates"),
    [
        ("Is Springfield on the coast?", ['is_on_the_coast("Springfield")'], ["unknown", "unknown"]),
        ("Is Springfield on the coast?", ['is_on_the_coast("Springfield, Ohio")'], ["unknown", "unknown"]),
        ("Is Newport on the coast?", ["is_on_the_coast(Newport)"], ["proved", "refuted"]),
        ("Is BERLIN a parent of Ann?", ["parent_of(Berlin, Ann)"], ["unknown", "unknown"]),
        (
            "Was EXP-1 sent on 03/04/2027?",
            ['sent_on("EXP-1", 2027-04-03)', 'sent_on("EXP-1", 2027-03-04)'],
            ["refuted", "proved"],
        ),
    ],
)
def test_ambiguity_gives_the_candidates(question, logic, candidates):
    answer = ask(question, reply(*logic), mode="abduce")
    assert (answer.verdict, answer.method, answer.reading["logic"]) == ("unknown", "strict", None)
    assert [each["verdict"] for each in answer.reading["candidates"]] == candidates
    assert "It could mean:" in str(answer)


@pytest.mark.parametrize(
    ("question", "logic", "checked"),
    [
        ("Berlin has wheels.", "has_wheels(Berlin)", '"has wheels"(berlin)'),
        ("Is Krakow on the coast?", "is_on_the_coast(Krakow)", '"is on the coast"(Kraków)'),
        ("is exp 2 ok", 'reimbursable("exp 2")', 'reimbursable("EXP-2")'),
        ("Is Newport, Wales on the coast?", 'is_on_the_coast("Newport, Wales")', '"is on the coast"("Newport, Wales")'),
        ("Is Newport (Portugal) on the coast?", "is_on_the_coast(Newport)", '"is on the coast"("Newport, Wales")'),
    ],
)
def test_the_same_thing_in_other_spellings(question, logic, checked):
    assert ask(question, reply(logic)).checked == checked


@pytest.mark.parametrize(
    "text", ["is exp1008 ok", "is 1008 ok", "EXP-1008是否可以报销？", "#1008: ok or not?", "was #1008 sent in time?"]
)
def test_an_identifier_is_found_as_people_type_it(text):
    asked = reasoner(reply(""), kb=EXPENSES)
    asked.ask(text)
    assert 'Names: "EXP-1008" (claims)\n' in asked.model.questions[0]


@pytest.mark.parametrize("wrapping", ["```json\n{}\n```", '<think>{{"readings": []}}</think>Sure!\n{}'])
def test_replies_of_a_provider_that_enforces_no_schema(wrapping):
    assert ask("Is Austria landlocked?", wrapping.format(LANDLOCKED)).verdict == "likely"


@pytest.mark.parametrize("kind", ["given", "assumed"])
def test_a_premise_in_english_is_an_assumption(kind):
    answer = ask('reimbursable("EXP-1")', reply('amount("EXP-1", 60)'), **{kind: ["The amount of EXP-1 is 60."]})
    assert (answer.verdict, answer.exact["given"]) == ("likely", ['amount("EXP-1", 60)'])


def test_a_rule_in_english_may_bring_new_words():
    translations = reply("is_landlocked(x) -> needs_a_port(x)"), reply("needs_a_port(Austria)")
    assert ask("Does Austria need a port?", *translations, given=["Inland states need a port."]).verdict == "likely"


def test_the_words_of_premises_are_known():
    answer = ask("Is Tweety a bird?", reply("bird(Tweety)"), given=["Tweety: bird"])
    assert (answer.verdict, answer.premises_used) == ("likely", ["Tweety: bird"])


def test_no_exact_claim_where_an_agents_premise_is_needed():
    answer = ask("Is EXP-1 reimbursable?", reply('reimbursable("EXP-1")'), assumed=['amount("EXP-1", 60)'])
    assert (answer.verdict, answer.exact) == ("likely", None)


async def test_a_saved_reading_is_not_translated_again():
    asked, question = reasoner(LANDLOCKED), "Is Austria landlocked?"
    reading = json.loads(json.dumps((await asked.atranslate(question)).to_json()))
    asked.model = None
    answer = await asked.aask(question, reading=reading)
    assert (answer.verdict, answer.reading) == ("likely", reading)
    assert asked.translate("city(Lisbon)") is None
    for query, bad in (("Is Portugal landlocked?", reading), (question, {"logic": 3}), (question, "city(Lisbon)")):
        with pytest.raises(WhysoError, match="translate"):
            asked.ask(query, reading=bad)


def test_strict_mode_runs_no_model_unless_one_is_named():
    asked = reasoner()
    asked.model = None
    with pytest.raises(WhysoError, match=r"name a model \(--model\) or use bridge mode"):
        asked.ask("Is Austria landlocked?")


def test_slips_in_logic_and_long_texts_reach_no_model():
    asked = reasoner(LANDLOCKED)
    for query, given in (('"is landlocked"(Austria', []), ("Is Austria landlocked?", ["city(Graz"])):
        with pytest.raises(ParseError):
            asked.ask(query, given=given)
    with pytest.raises(LimitError, match="1,000 characters"):
        asked.ask("Is Austria " + "very " * 200 + "landlocked?")
    assert asked.model.requests == []


def test_the_deadline_gives_timeout():
    assert ask("Is Austria landlocked?", LANDLOCKED, timeout=0).verdict == "timeout"


def test_without_a_kb_there_is_nothing_to_translate_into():
    asked = reasoner(LANDLOCKED, kb="", mode="bridge")
    answer = asked.ask("Is Austria landlocked?")
    assert answer.verdict == "unknown" and "--kb" in answer.notes[0] and asked.model.requests == []
