import re

import pytest

from tests.pacs.support import scripted, thought
from tests.pacs.test_search import AGAINST, FOR, ask
from whyso.deadline import Deadline
from whyso.logic.parser import parse_formula
from whyso.pacs import missing_links, replies
from whyso.prompts.loader import load_prompt


def pairs(query, *premises):
    found = missing_links.settling_pairs(list(map(parse_formula, premises)), parse_formula(query), Deadline())
    return [f"{a.predicate} {b.predicate}" for a, b in found]


def test_only_pairs_that_could_settle_the_query_are_offered():
    premises = ["canine(Rex)", "dog(x) -> barks(x)", "cat(x) -> purrs(x)", "owns(Ann, Rex)"]
    assert pairs("barks(Rex)", *premises) == ["canine dog", "canine barks"]


def test_a_pair_is_offered_if_only_an_exclusion_would_settle_the_query():
    assert "frozen warm" in pairs("cold(Pond)", "frozen(Pond)", "~warm(x) -> cold(x)")


def test_many_terms_give_a_short_list():
    assert len(pairs("wise(Bo)", *(f"trait{number}(Bo)" for number in range(60)))) == missing_links.MAX_PAIRS_SHOWN


def test_the_first_step_is_blind_to_the_claim_and_its_side():
    def first_question(query):
        model = scripted(thought(FOR))
        ask(model, query, samples=1)
        return model.requests[0].messages

    assert first_question("trusted(Bo)") == first_question("~trusted(Bo)")
    assert "owl(x), wise(x)" in first_question("trusted(Bo)")[-1][1]


def test_a_voter_that_finds_no_sure_link_goes_on_with_the_claim_in_view():
    model = scripted("Thought: young and wise are only loosely related.\nLogic: None.", thought(AGAINST))
    answer = ask(model, samples=1)
    assert (answer["verdict"], answer["dropped"]) == ("unlikely", {"no sure link": 1})
    assert list(answer["prompts"]) == ["link", "thought"]
    assert "Claim: trusted(Bo)" in model.requests[1].messages[-1][1]


def test_the_link_step_is_skipped_on_request_or_with_no_pair():
    assert list(ask(scripted(thought(FOR)), samples=1, links_first=False)["prompts"]) == ["thought"]
    assert list(ask(scripted("Answer: true"), premises=[], samples=1)["prompts"]) == ["thought"]


@pytest.mark.parametrize(
    ("relation", "logic", "is_allowed"),
    [
        ("are synonyms.", '"c++ (old)"(x) <-> shut(x)', True),
        ("are opposites.", '"c++ (old)"(x) -> ~shut(x)', True),
        ("are opposites.", '"c++ (old)"(x) <-> shut(x)', False),
        ("are synonyms.", "open(x) <-> shut(x)", False),
    ],
)
def test_a_link_joins_the_pair_that_its_thought_names(relation, logic, is_allowed):
    pattern = replies.link_pattern([('"c++ (old)"(x)', "shut(x)"), ("open(x)", "shut(x)")])
    assert bool(re.fullmatch(pattern, f'Thought: "c++ (old)" and shut {relation}\nLogic: {logic}')) == is_allowed


def test_the_examples_in_the_prompt_fit_their_patterns():
    for example in load_prompt("link").content.examples:
        offered = re.findall(r"^(.*\)), (.*)$", example.user, re.M)
        assert re.fullmatch(replies.link_pattern(offered), example.assistant)
