import re

import pytest

from tests.doubles import ScriptedSampler, in_turn
from tests.pacs.support import thought
from whyso.deadline import Deadline
from whyso.graphs.pacs import PacsSettings, abduce
from whyso.logic.parser import parse_formula
from whyso.pacs import links, replies, wording

PREMISES = ["tabby(Sam)", "cat(x) -> feline(x)", "mammal(x) -> furry(x)", "snake(x) -> ~furry(x)"]
TRUTHS = {"If x is tabby, then x is cat.": "yes", "If x is feline, then x is mammal.": "Yes, it is."}


def offered(query, premises=PREMISES, *, small=False, rejected=()):
    statements = list(map(parse_formula, premises))
    found = links.open_links(statements, parse_formula(query), rejected, Deadline(), small=small)
    return list(map(wording.link, found))


def picking(*picks):
    remaining = iter(picks)
    return ScriptedSampler(lambda asked, _: TRUTHS.get(asked, "no") if asked.startswith("If") else next(remaining))


def ask(model, query="furry(Sam)", forbidden=(), **settings):
    settings = PacsSettings(**{"samples": 1} | settings)
    return abduce(query, premises=PREMISES, forbidden=forbidden, model=model, settings=settings)


def test_small_steps_lead_from_what_is_known_to_what_a_rule_lacks():
    assert offered("furry(Sam)", small=True) == ["tabby, so cat", "tabby, so mammal", "tabby, so snake"]


def test_the_wider_offer_adds_what_would_settle_the_query():
    assert {"tabby, so cat", "tabby, so furry", "tabby, so is not furry"} <= set(offered("furry(Sam)"))


@pytest.mark.parametrize("link", ["furry, so snake", "tabby, so feline", "snake, so cat"])
def test_no_link_is_offered_that_empties_its_own_condition_or_is_of_no_use(link):
    assert link not in offered("furry(Sam)")


def test_what_is_known_of_someone_else_starts_no_step():
    assert offered("furry(Sam)", [*PREMISES, "asp(Cleo)"], small=True) == offered("furry(Sam)", small=True)


@pytest.mark.parametrize(
    ("query", "premises", "link"),
    [
        ("forall x. pup(x) -> barks(x)", ["pup(x) -> canine(x)", "dog(x) -> barks(x)"], "canine, so dog"),
        ("paid(Ivo)", ["mends(Ivo, Boot)", "repairs(x, y) -> paid(x)"], "x mends y, so x repairs y"),
        ("cold(Pond)", ["frozen(Pond)", "~warm(x) -> cold(x)"], "frozen, so is not warm"),
        ("slippery", ["rain", "wet -> slippery"], "rain, so wet"),
    ],
)
def test_links_are_found_for_rules_relations_exclusions_and_propositions(query, premises, link):
    assert link in offered(query, premises)


def test_many_terms_give_a_short_list():
    assert len(offered("wise(Bo)", [f"trait{number}(Bo)" for number in range(60)])) == links.MAX_LINKS_OFFERED


def test_small_thoughts_chain_and_each_step_shows_what_has_become_known():
    model = picking("tabby, so cat", "**Feline, so mammal.**")
    answer = ask(model)
    assert [each["statement"] for each in answer["assumptions"]] == ["tabby(x) -> cat(x)", "feline(x) -> mammal(x)"]
    assert (answer["verdict"], answer["verified"], answer["votes"]["solver_closed"]) == ("likely", False, 1)
    assert model.questions[::2] == [
        "From: tabby\nTo: cat, mammal, snake",
        "From: tabby, cat, feline\nTo: mammal, snake",
    ]


def test_the_embedded_model_is_held_to_terms_that_it_has_not_tried():
    model = picking("tabby, so cat", "feline, so mammal")
    ask(model)
    picks = ["tabby, so mammal", "cat, so mammal", "feline, so mammal"]
    assert [each for each in picks if re.fullmatch(model.requests[2].pattern, each)] == ["feline, so mammal"]


def test_no_request_shows_the_side_of_the_query():
    models = [picking("tabby, so snake", "tabby, so cat", "feline, so mammal") for _ in range(2)]
    assert [ask(*each)["verdict"] for each in zip(models, ["furry(Sam)", "~furry(Sam)"], strict=True)] == [
        "likely",
        "unlikely",
    ]
    assert models[0].requests == models[1].requests


def test_a_link_that_is_not_confirmed_is_dropped_and_never_offered_again():
    model = picking(*["tabby, so snake"] * 2, *["tabby, so cat"] * 2, *["feline, so mammal"] * 2)
    answer = ask(model, samples=2)
    assert (answer["verdict"], answer["dropped"]) == ("likely", {"not confirmed": 2})
    assert [bool(re.fullmatch(each.pattern, "tabby, so snake")) for each in model.requests[:3:2]] == [True, False]
    assert model.questions.count("If x is tabby, then x is snake.") == 1


@pytest.mark.parametrize(("judgement", "verdict"), [("yes", "unlikely"), ("no", "unknown"), ("Hmm", "unknown")])
def test_a_leap_to_the_query_is_offered_after_two_misses_and_counts_only_on_a_clear_yes(judgement, verdict):
    model = in_turn("none", "none", "tabby, so is not furry", judgement)
    assert ask(model, depth=3)["verdict"] == verdict
    assert model.questions[3] == "If x is tabby, then x is not furry."


def test_a_forbidden_link_is_not_assumed_though_it_is_confirmed():
    answer = ask(picking("tabby, so cat"), forbidden=["tabby(x) -> cat(x)"], depth=1)
    assert answer["dropped"] == {"forbidden": 1}


def test_a_voter_that_keeps_missing_thinks_freely_and_is_believed_less():
    free = ask(picking(*["none"] * 20, *[thought("tabby(x) -> furry(x)")] * 5), samples=5)
    linked = ask(picking(*["tabby, so cat"] * 5, *["feline, so mammal"] * 5), samples=5)
    assert (list(free["prompts"]), list(linked["prompts"])) == (["next_link", "thought"], ["next_link", "check_link"])
    assert free["score"] < linked["score"] < 1


def test_checks_stay_within_the_token_budget():
    answer = ask(picking("tabby, so cat"), thought_tokens=10, token_budget=12)
    assert (answer["tokens"]["generated"], answer["verdict"]) == (10, "unknown")


def test_a_name_with_operators_in_it_matches_only_itself():
    pattern = replies.one_of(["c++ (old), so shut"])
    assert re.fullmatch(pattern, "c++ (old), so shut")
    assert not re.fullmatch(pattern, "cc old, so shut")
