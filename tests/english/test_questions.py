"""English questions from text to answer, with a scripted model."""

import json

import pytest

from tests.english.support import ask, could_write, reasoner
from whyso import WhysoError
from whyso.cli.ask import describe
from whyso.errors import LimitError, ParseError

LANDLOCKED = 'Claim: Austria is landlocked.\nLogic: "is landlocked"("Austria")'
WHAT_IF = (
    'Suppose: The amount of EXP-1 is 60.\nLogic: amount("EXP-1", 60)\n'
    'Claim: EXP-1 would be reimbursable.\nLogic: reimbursable("EXP-1")'
)
WOULD_BE = ("EXP-1 would be reimbursable", "EXP-1 is reimbursable")


@pytest.mark.parametrize(
    ("question", "verdict", "logic"),
    [
        ("Is Austria landlocked?", "likely", '"is landlocked"(Austria)'),
        ("Austria is landlocked", "likely", '"is landlocked"(Austria)'),
        ("Isn't Austria landlocked?", "likely", '"is landlocked"(Austria)'),
        ("Austria is landlocked, isn't it?", "likely", '"is landlocked"(Austria)'),
        ("Is austria landlocked or not?", "likely", '"is landlocked"(Austria)'),
        ("A colleague told me that Austria is landlocked. Is that so?", "likely", '"is landlocked"(Austria)'),
        ("Austria is landlocked. True?", "likely", '"is landlocked"(Austria)'),
        ("Isn't Austria landlocked", "likely", '"is landlocked"(Austria)'),
        ("Austria is landlocked, no", "likely", '"is landlocked"(Austria)'),
        ("I don't know if Austria is landlocked. Is it?", "likely", '"is landlocked"(Austria)'),
        ("I'm not sure: is Austria landlocked? Thanks!", "likely", '"is landlocked"(Austria)'),
        ("Determine if Austria is landlocked, and if not, why.", "likely", '"is landlocked"(Austria)'),
        ("Is Austria not landlocked?", "unlikely", '~"is landlocked"(Austria)'),
        ("Austria isn’t landlocked.", "unlikely", '~"is landlocked"(Austria)'),
        ("Is it false that Austria is landlocked?", "unlikely", '~"is landlocked"(Austria)'),
        ("It is not true that Austria is not landlocked.", "likely", '"is landlocked"(Austria)'),
    ],
)
def test_the_text_decides_the_negation_whatever_the_model_wrote(question, verdict, logic):
    answer = ask(question, LANDLOCKED)
    assert (answer.verdict, answer.verified, answer.checked, answer.query) == (verdict, False, logic, question)
    assert [each["kind"] for each in answer.assumptions] == ["translation"]
    assert reasoner().ask(answer.exact["claim"]).verdict == answer.exact["verdict"]


def test_the_reading_is_shown_as_logic_and_as_a_sentence():
    shown = describe(ask("Is Austria landlocked?", LANDLOCKED))
    assert 'Read as:\n  Austria is landlocked.\n    "is landlocked"(Austria)' in shown
    assert shown.startswith("LIKELY (not verified") and "Asked as logic, this is proved" in shown


def test_arguments_are_put_in_order_by_their_types_or_by_their_meaning():
    typed = ask("Is Lisbon located in Portugal?", 'Logic: "is located in"("Portugal", "Lisbon")')
    untyped = ask("Is Bob a parent of Ann?", "Logic: parent_of(Ann, Bob)")
    assert (typed.verdict, typed.checked) == ("likely", '"is located in"(Lisbon, Portugal)')
    assert (untyped.verdict, untyped.checked) == ("unlikely", "parent_of(Bob, Ann)")
    assert "order of the arguments" in untyped.notes[0]


def test_an_antonym_is_a_negation():
    same = [("Vienna is inland", "Vienna is not on the coast")]
    answer = ask("Is Vienna inland?", 'Logic: "is on the coast"("Vienna")', same=same)
    assert (answer.verdict, answer.checked, answer.score) == ("likely", '~"is on the coast"(Vienna)', 0.9)


@pytest.mark.parametrize("logic", ['"is on the coast"("Lisbon")', "none"])
def test_a_relation_that_the_kb_lacks_is_not_forced(logic):
    answer = ask("Is Lisbon on the river?", f"Claim: Lisbon is on the coast.\nLogic: {logic}")
    assert (answer.verdict, answer.checked, answer.exact) == ("unknown", '"is on the river"(Lisbon)', None)
    assert "is on the coast" in answer.unknown_terms[0]["closest"]


@pytest.mark.parametrize("name", ["Lisbom", "New Lisbon"])
@pytest.mark.parametrize("written", [None, "Lisbon"])
def test_a_name_that_the_kb_lacks_is_not_swapped_for_one_that_it_has(name, written):
    answer = ask(f"Is {name} on the coast?", f'Logic: "is on the coast"("{written or name}")')
    assert answer.verdict == "unknown"
    assert {"kind": "name", "name": name, "closest": ["Lisbon"]} in answer.unknown_terms


def test_the_pattern_leaves_room_for_what_the_kb_lacks_and_none_for_other_names():
    asked = reasoner("Logic: none")
    asked.ask("Is Lisbom on the coast?")
    assert could_write(asked.model, "Claim: It is.\nLogic: none") and could_write(
        asked.model, 'Claim: It is.\nLogic: ~"is on the coast"("Lisbom")'
    )
    assert not could_write(asked.model, 'Claim: It is.\nLogic: "is on the coast"("Lisbon")')


@pytest.mark.parametrize("reply", [WHAT_IF, 'amount("EXP-1", 60) -> reimbursable("EXP-1")'])
def test_a_what_if_replaces_the_stored_value_and_is_listed(reply):
    question = "If the amount of EXP-1 is 60 instead of 92, would it be reimbursable?"
    answer = ask(question, reply, same=[WOULD_BE])
    assert answer.verdict == "likely" and [each["kind"] for each in answer.assumptions] == ["translation", "given"]
    assert answer.exact == {"claim": 'reimbursable("EXP-1")', "given": ['amount("EXP-1", 60)'], "verdict": "proved"}


@pytest.mark.parametrize(
    ("question", "reply", "problem"),
    [
        ("If it is raining, is EXP-2 reimbursable?", 'Logic: reimbursable("EXP-2")', "leaves out the condition"),
        ("If the amount of EXP-1 is 60 and it is late, would it be reimbursable?", WHAT_IF, "and it is late"),
        ("Is EXP-1 reimbursable?", 'Suppose: amount("EXP-1", 60)\nLogic: reimbursable("EXP-1")', "not mention"),
        ("Is the amount of EXP-1 under 75?", 'Logic: amount("EXP-1", ?x) & ?x > 75', "The text says <"),
        ("Are Austria and Portugal landlocked?", LANDLOCKED, 'leaves out "Portugal"'),
        ("Is every country landlocked?", 'country(?x) & "is landlocked"(?x)', "about all"),
        ("My map isn't clear, is Austria landlocked?", LANDLOCKED, "what the text denies"),
        ("Is the amount of EXP-1 over 50 and under 99?", 'amount("EXP-1", ?x) & ?x < 50 & ?x > 99', "The text says >"),
        ("Is Austria landlocked?", "I think so.", "no logic"),
    ],
)
def test_a_reading_that_drops_or_adds_something_gets_no_side(question, reply, problem):
    answer = ask(question, reply, same=[WOULD_BE])
    assert (answer.verdict, answer.exact) == ("unknown", None) and problem in " ".join(answer.reading["problems"])


@pytest.mark.parametrize(
    ("condition", "supposed"), [("600", 'amount("EXP-1", 600)'), ("not 60", '~amount("EXP-1", 60)')]
)
def test_a_condition_is_what_the_text_says_whatever_the_model_wrote(condition, supposed):
    answer = ask(f"Would EXP-1 be reimbursable if the amount of EXP-1 is {condition}?", WHAT_IF, same=[WOULD_BE])
    assert (answer.verdict, answer.exact["given"]) == ("unlikely", [supposed])


@pytest.mark.parametrize(("words", "operator"), [("greater than or equal to", ">="), ("at most", "<="), ("over", ">")])
def test_the_embedded_model_can_write_only_the_comparison_of_the_text(words, operator):
    asked = reasoner("Logic: none")
    asked.ask(f"Is the amount of EXP-1 {words} 92?")
    start = 'Claim: So.\nLogic: "the amount of _ is _"("EXP-1", ?x) & ?x'
    assert [each for each in ("<", "<=", ">", ">=") if could_write(asked.model, f"{start} {each} 92")] == [operator]


def test_a_denial_of_all_reads_as_one():
    same = [("Is country landlocked", "some country is landlocked")]
    answer = ask("Is no country landlocked?", '~"is landlocked"(?x) & country(?x)', same=same)
    assert (answer.verdict, answer.reading["sentence"]) == (
        "unlikely",
        "It is not true that some country is landlocked.",
    )


def test_a_pronoun_in_a_condition_is_the_thing_asked_about():
    question = "Would EXP-1 be reimbursable if its amount were 60?"
    same = [WOULD_BE, ("EXP-1's amount were 60", "the amount of EXP-1 is 60")]
    assert ask(question, WHAT_IF, same=same).verdict == "likely"
    assert ask("Would EXP-1 be reimbursable if lunch were 60?", WHAT_IF, same=same).reading["logic"] is None


def test_an_amount_is_not_answered_with_a_date():
    same = [("EXP-1 was something", "EXP-1 was sent on something")]
    assert ask("How much was EXP-1?", '"sent on"("EXP-1", ?x)', same=same).verdict == "unknown"


def test_the_model_is_told_its_fault_once():
    asked = reasoner('Logic: amount("EXP-1", 29)', 'Logic: amount("EXP-1", 92)')
    assert asked.ask("Is the amount of EXP-1 $92?").verdict == "likely"
    assert 'leaves out "92"' in asked.model.requests[1].messages[-1][1]


@pytest.mark.parametrize(
    ("question", "logic", "verdict"),
    [
        ("Is the amount of EXP-1 more than 75?", 'amount("EXP-1", ?x) & ?x > 75', "likely"),
        ("Is the amount of EXP-1 not more than 75?", 'amount("EXP-1", ?x) & ?x <= 75', "unlikely"),
        ("Is the amount of EXP-2 more than seventy-five?", 'amount("EXP-2", ?x) & ?x > 75', "unlikely"),
        ("Is the amount of EXP-1 at least 92?", 'amount("EXP-1", ?x) & ?x > 92', "likely"),
        ("Was EXP-1 sent on March 4th, 2027?", '"sent on"("EXP-1", 2027-03-04)', "likely"),
    ],
)
def test_numbers_and_dates(question, logic, verdict):
    same = [("the amount of EXP-1 is at most 75", "the amount of EXP-1 is not more than 75")]
    assert ask(question, f"Logic: {logic}", same=same).verdict == verdict


@pytest.mark.parametrize(
    ("question", "reply", "checked"),
    [
        ("Which country is landlocked?", '"is landlocked"(?x)', '"is landlocked"(?x) & country(?x)'),
        ("List the countries that are landlocked.", "Logic: none", None),
        ("What is landlocked?", "Logic: none", '"is landlocked"(?x)'),
    ],
)
def test_a_question_for_values_lists_them(question, reply, checked):
    answer = ask(question, reply, same=[("Some country are landlocked", "Some country is landlocked")])
    assert (answer.verdict, answer.bindings) == ("likely", [{"x": "Austria"}])
    assert answer.checked == (checked or '"is landlocked"(?x) & country(?x)')


@pytest.mark.parametrize(
    ("question", "logic", "candidates"),
    [
        ("Is Springfield on the coast?", '"is on the coast"("Springfield")', ["unknown", "unknown"]),
        ("Is Newport on the coast?", '"is on the coast"("Newport")', ["proved", "refuted"]),
        ("Was EXP-1 sent on 03/04/2027?", '"sent on"("EXP-1", 2027-03-04)', ["refuted", "proved"]),
        ("Is BERLIN a parent of Ann?", "parent_of(Berlin, Ann)", ["unknown", "unknown"]),
        ("Is Lisbon nice?", '"is on the coast"(Lisbon)\n~"is on the coast"(Lisbon)', ["proved", "refuted"]),
    ],
)
def test_ambiguity_gives_the_candidates(question, logic, candidates):
    answer = ask(question, logic, mode="abduce")
    assert (answer.verdict, answer.method, answer.reading["logic"]) == ("unknown", "strict", None)
    assert [each["verdict"] for each in answer.reading["candidates"]] == candidates
    assert "It could mean:" in str(answer)


@pytest.mark.parametrize(
    ("question", "logic", "checked"),
    [
        ("Berlin has wheels.", '"has wheels"("Berlin")', '"has wheels"(berlin)'),
        ("Is the city of Lisbon on the coast?", '"is on the coast"("Lisbon")', '"is on the coast"(Lisbon)'),
        ("Is expense EXP-2 reimbursable?", '"is reimbursable"("EXP-2")', 'reimbursable("EXP-2")'),
        ("Why is EXP-1 not reimbursable?", 'reimbursable("EXP-1")', '~reimbursable("EXP-1")'),
        ("When was EXP-1 sent?", '"sent on"("EXP-1", ?x)', '"sent on"("EXP-1", ?x)'),
        ("Is Krakow on the coast?", '"is on the coast"("Krakow")', '"is on the coast"(Kraków)'),
        ("Is Newport, Wales on the coast?", '"is on the coast"("Newport")', '"is on the coast"("Newport, Wales")'),
    ],
)
def test_the_same_thing_in_other_spellings(question, logic, checked):
    assert ask(question, logic).checked == checked


@pytest.mark.parametrize(
    "reply",
    [
        '```\n"is landlocked"(Austria)\n```',
        '<think>Logic: city(Austria)</think>Sure!\n\n**Logic:** `"is landlocked"(Austria)`',
        'Claim: Austria is landlocked.\nLogic:\n```prolog\nis_landlocked("austria").\n```\nHope this helps (really).',
        '```json\n{"claim": "Austria is landlocked.", "logic": "\\"is landlocked\\"(Austria)", "suppose": []}\n```',
        'The translation is `"is landlocked"(Austria)`.',
    ],
)
def test_replies_of_hosted_models(reply):
    assert ask("Is Austria landlocked?", reply).verdict == "likely"


@pytest.mark.parametrize("kind", ["given", "assumed"])
def test_a_premise_in_english_is_an_assumption(kind):
    answer = ask('reimbursable("EXP-1")', 'Logic: amount("EXP-1", 60)', **{kind: ["The amount of EXP-1 is 60."]})
    assert (answer.verdict, answer.exact["given"]) == ("likely", ['amount("EXP-1", 60)'])


def test_the_words_of_premises_are_known():
    answer = ask("Is Tweety a bird?", "Logic: bird(Tweety)", given=["Tweety: bird"])
    assert (answer.verdict, answer.premises_used) == ("likely", ["Tweety: bird"])


def test_no_exact_claim_where_an_agents_premise_is_needed():
    answer = ask("Is EXP-1 reimbursable?", 'Logic: reimbursable("EXP-1")', assumed=['amount("EXP-1", 60)'])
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
