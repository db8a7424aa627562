"""From a statement to the facts that it could mean, and from the model's choice to a claim."""

import re

import pytest

from tests.tools.guard.support import guard
from whyso import KnowledgeBase
from whyso.english.vocabulary import Vocabulary
from whyso.logic.printer import show
from whyso.tools.guard.options import choice_for
from whyso.tools.guard.splitting import Splitter, is_asserted

KB = """
unique keeper/2
unique weight/2
unique born_on/2
closed trains/2
keeper(Rex, Ines) & keeper(Milo, Pavel) & trains(Ines, Pavel)
weight(Rex, 12) & born_on(Rex, 2019-05-04)
healthy(Rex) & ~healthy(Milo)
"""


VOCABULARY = Vocabulary(KnowledgeBase.from_text(KB))


def offered(statement):
    parts = Splitter(VOCABULARY).parts(statement) * is_asserted(statement)
    found = [choice_for(part, VOCABULARY, lambda _, texts, most: range(most)) for part in parts]
    return [(each.is_denial, [show(option.formula) for option in each.options]) for each in found]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("rex arrived on May 4th, 2019", [(False, ["born_on(Rex, 2019-05-04)"])]),
        ("Pavel doesn't look after Rex", [(True, ["keeper(Rex, Pavel)"])]),
        ("Ines learns from Pavel", [(False, ["trains(Ines, Pavel)", "trains(Pavel, Ines)"])]),
        ("Rex is kept by Dr Ines", [(False, ["keeper(Rex, Ines)"])]),
        ("Neither Rex nor Milo is healthy", [(True, ["healthy(Rex)"]), (True, ["healthy(Milo)"])]),
        ("Rex will be healthy", [(False, [])]),
        ("Ines cannot train Pavel", [(True, [])]),
        ("Rex will have a weight of 9", [(False, ["weight(Rex, 9)"])]),
        ("Rex would be healthy", []),
        ("I wonder whether Rex is healthy", []),
        ("It is a fine day", [(False, [])]),
    ],
)
def test_options(statement, expected):
    assert offered(statement) == expected


def check(statement, reply):
    asked = []

    def script(prompt):
        if "Options:" in prompt:
            return reply
        asked.extend(re.findall("Statement: (.*)", prompt))
        return "yes" if asked else f"1. {statement}"

    return [(each.logic, each.verdict) for each in guard(KB, script).check("Indeed.").claims], asked


@pytest.mark.parametrize(
    ("statement", "reply", "claims"),
    [
        ("Rex is ill", "Closest: Rex is healthy.\nMeaning: opposite", [("~healthy(Rex)", "unlikely")]),
        (
            "Milo is not ill",
            '**Closest:** "Milo is healthy"\n\n**Meaning:** Opposite.',
            [("healthy(Milo)", "unlikely")],
        ),
        ("Rex is loud", "Closest: Rex is healthy.\nMeaning: different", []),
        ("Rex is loud", "Closest: Rex is noisy.\nMeaning: same", []),
        ("Rex is loud", "Sorry?", []),
        ("Ines did not enjoy walking Rex today", "Closest: The keeper of Rex is Ines.\nMeaning: same", []),
        ("Rex is loud", "Closest: Rex is healthy.\nMeaning: same", []),
        (
            "Rex came to Pavel on 2019-05-04",
            "Closest: Rex was born on 2019-05-04.\nMeaning: same",
            [("born_on(Rex, 2019-05-04)", "likely"), ("keeper(Rex, Pavel)", "unlikely")],
        ),
        ("Rex belongs to Zed", "Closest: The keeper of Rex is Zed.\nMeaning: same", [("keeper(Rex, Zed)", "unlikely")]),
        (
            "Rex weighs more than 20 kg",
            "Closest: The weight of Rex is more than 20.\nMeaning: same",
            [("exists x (weight(Rex, x) & x > 20)", "unlikely")],
        ),
    ],
)
def test_the_models_choice(statement, reply, claims):
    assert check(statement, reply)[0] == claims


def test_the_second_reading_is_in_the_kbs_words_where_the_match_could_be_wrong():
    assert check("Milo is quite healthy", "Closest: Milo is healthy. Meaning: same")[1] == ["Milo is quite healthy."]
    assert check("Milo is well", "Closest: Milo is healthy. Meaning: same")[1] == ["Milo is healthy."]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("It is young and isn't healthy, but Rex is", ["Milo is young", "Milo isn't healthy", "Rex is"]),
        ("Rex is old; his weight is a hundred and two", ["Rex is old", "Rex weight is a hundred and two"]),
        ("Weight: 12", ["Milo Weight: 12"]),
        ("Dog: Rex, Weight: 12", ["Rex Dog: Rex", "Rex Weight: 12"]),
        ("Hello Ines; I think it is well", ["Hello Ines", "I think Milo is well"]),
        ("The weight is 12", ["Milo The weight is 12"]),
        ("No, it is healthy", ["Milo is healthy"]),
        ("Rex: healthy", ["Rex: healthy"]),
        ("Ines feeds Rex and Milo", ["Ines feeds Rex", "Ines feeds Milo"]),
        ("Ines sits between Rex and Milo", ["Ines sits between Rex and Milo"]),
    ],
)
def test_clauses(text, parts):
    assert Splitter(VOCABULARY, "How is Milo?").parts(text) == parts


@pytest.mark.parametrize(
    ("draft", "refuted"),
    [
        ("Rex is a dog. His weight is 21 and he is healthy.", ["weight(Rex, 21)"]),
        ("| Dog | Weight |\n|---|---|\n| Rex | 21 |", ["weight(Rex, 21)"]),
        ("Once Milo is healthy, come by.", []),
        ("Milo is healthy if he eats.", []),
        ("You want to see Milo healthy.", []),
        ("Milo has to get healthy.", []),
    ],
)
def test_the_kbs_own_words_are_checked_whatever_the_model_lists(draft, refuted):
    found = guard(KB, lambda prompt: "yes" if "Statement:" in prompt else "none").check(draft)
    assert [each.logic for each in found.claims] == refuted


def test_a_claim_in_the_drafts_own_words_needs_no_second_reading():
    checker = guard(KB, lambda prompt: "no" if "Statement:" in prompt else "1. the weight of Rex is 1,200")
    assert checker.check("The weight is 1,200 now.").status == "refuted"
    assert checker.check("That would be 1,200.").status == "unchecked"
