"""From a statement to the facts that it could mean, and from the model's choice to a claim."""

import re

import pytest

from tests.guard.support import guard
from whyso import KnowledgeBase
from whyso.english.vocabulary import Vocabulary
from whyso.logic.printer import show
from whyso.tools.guard.options import choices

KB = """
unique keeper/2
unique weight/2
unique born_on/2
closed trains/2
keeper(Rex, Ines) & keeper(Milo, Pavel) & trains(Ines, Pavel)
weight(Rex, 12) & born_on(Rex, 2019-05-04)
healthy(Rex) & ~healthy(Milo)
"""


def offered(statement):
    found = choices(statement, Vocabulary(KnowledgeBase.from_text(KB)), lambda _, texts, most: range(most))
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
        ("Rex is not ill", '**Closest:** "Rex is healthy"\n\n**Meaning:** Opposite.', [("healthy(Rex)", "likely")]),
        ("Rex is loud", "Closest: Rex is healthy.\nMeaning: different", []),
        ("Rex is loud", "Closest: Rex is noisy.\nMeaning: same", []),
        ("Rex is loud", "Sorry?", []),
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
