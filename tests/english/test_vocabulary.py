import gc
import weakref
from datetime import date
from decimal import Decimal

import pytest

from tests.english.support import KB
from whyso import KnowledgeBase
from whyso.english import cues
from whyso.english.text import Text
from whyso.english.vocabulary import Vocabulary
from whyso.logic.parser import parse_query
from whyso.prover.explain.unknown_terms import unknown_terms

WORDS = Vocabulary(KnowledgeBase.from_text(f'{KB}"sea lion": animal\nlion: animal\nOf: city\nwolf: animal'))


def values(text):
    return [each.values for each in WORDS.mentions(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Of sea lions and wolves", [("sea lion",), ("wolf",)]),
        ("KRAKOW's coast, or that of Of", [("Kraków",), ("Of",)]),
        ("Springfield or berlin", [("Springfield, Ohio", "Springfield, Oregon"), ("berlin", "Berlin")]),
        ("EXP-1 but not EXP-12 or X-EXP-2", [("EXP-1",)]),
        ("$1,200.50 or -3 or two hundred and five", [(Decimal("1200.5"),), (Decimal(-3),), (Decimal(205),)]),
        ("Can one pay more than one?", [(Decimal(1),)]),
        ("4th of March 2027 or 2027-03-04 or 25/03/2027", [(date(2027, 3, 4),)] * 2 + [(date(2027, 3, 25),)]),
    ],
)
def test_mentions(text, expected):
    assert values(text) == expected


def test_a_predicate_comes_with_its_types_and_an_example():
    coast, *_ = WORDS.relevant("Which towns lie on coasts?")
    assert (coast.usage, coast.sentence) == ('"is on the coast"(city)', "_ is on the coast")
    assert coast.example == '"is on the coast"(Lisbon)'
    assert WORDS.fits("Berlin", coast, 0) and not WORDS.fits("berlin", coast, 0)
    assert WORDS.relevant("the amounts", 1)[0].sentence == "the amount of _ is _"
    assert WORDS.relevant("wheel", 1)[0].usage == '"has wheels"(vehicle)'


def test_one_predicate_is_found_among_thousands_by_its_words_or_its_meaning():
    kb = KnowledgeBase.from_text(
        "\n".join(f'"has feature {at}"(Thing{at})' for at in range(2000)) + '\n"can drive"(Ann)'
    )
    vocabulary = Vocabulary(kb)

    def nearest(text, sentences, most):
        return [sentences.index("X can drive")]

    assert [each.spelling for each in vocabulary.relevant("Who is driving?", 1)] == ["can drive"]
    assert [each.spelling for each in vocabulary.relevant("Is Ann a motorist?", 1, nearest)] == ["can drive"]


def test_a_shortened_name_finds_the_full_one():
    assert unknown_terms(KnowledgeBase.from_text('coin("Japanese yen")'), [parse_query("coin(yen)")]) == [
        {"kind": "name", "name": "yen", "closest": ["Japanese yen"]}
    ]


def test_premises_add_words_for_one_question_only():
    own = Vocabulary(WORDS.kb, ["Zed: pilot", "pilot(x) -> flies(x)", "not logic at all"])
    assert own.relevant("Does Zed fly? He flies.", 1)[0].usage == "flies(pilot)" and own.mentions("zed")
    assert not Vocabulary(WORDS.kb).mentions("Zed")


def test_the_index_does_not_keep_an_old_kb_alive():
    kb = KnowledgeBase.from_text(KB)
    assert Vocabulary(kb).mentions("Lisbon")
    reference = weakref.ref(kb)
    del kb
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Is Newport, Portugal on the coast?", [("Newport, Wales",)]),
        ("Is it far from Newport in Portugal?", [("Newport, Wales",)]),
        ("Is Lisbon, Austria on the coast?", [("Lisbon",), ("Austria",)]),
        ("Is Lisbon in Portugal?", [("Lisbon",), ("Portugal",)]),
    ],
)
def test_a_place_after_a_name_says_which_is_meant(text, expected):
    assert [each.values for each in Text(text, WORDS).mentions] == expected


@pytest.mark.parametrize(
    ("text", "is_open", "has_condition"),
    [
        ("Who approved it?", True, False),
        ("Tell me which claims are late", True, False),
        ("In which country is Graz?", True, False),
        ("If it rains, what gets wet?", True, True),
        ("What if it rains, is it wet?", False, True),
        ("Do you know if people who smoke can join?", False, False),
        ("When is it due?", True, False),
        ("When it rains, is it wet?", False, False),
        ("Is it paid, assuming that it is approved?", False, True),
    ],
)
def test_kinds_of_question(text, is_open, has_condition):
    assert (cues.asks_for_values(text), cues.has_condition(text)) == (is_open, has_condition)


def test_a_noun_is_content_though_its_verb_only_frames_a_question():
    assert cues.content("Checking: is it true, provided that you verified it?") == set()
    assert len(cues.content("the provider's confirmation")) == 2
