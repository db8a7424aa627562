import pytest

from tests.support import ask
from whyso.logic.detect import looks_like_logic


@pytest.mark.parametrize(
    "text",
    [
        "bird(Tweety)",
        "Tabriz: city",
        "bird(Tweety",
        "bird(x) ->",
        "∀x Bird(x) → Fly(x)",
        "is located in(Tabriz, Iran)",
        '"one can drive between _ and _"(Tabriz, Tehran',
        "",
        "bird(Tweety)?",
        "is on the sea coast(Vienna)",
        "is connected by land to(a, b) -> borders(a, b)",
        "'is landlocked'(Austria)",
        "parent (tom bob)",
        "(" * 200 + "a" + ")" * 200,
        "bird[Tweety]",
        "bird Tweety)",
        "bird(Tweety) flies(Tweety)",
        "bird(Tweety) an flies(Tweety)",
        "raining & & wet",
        "raining and",
        "下雨",
        "(今天外面正在下雨)",
        "今天外面正在下雨 -> 地面湿",
        "grade(Bob, A)",
        "Tabriz: city?",
        "closed bird",
        "is landlocked(Iran)",
        "flies('Tweety')",
        '"is located in" (Tabriz, Iran',
        "likes(Ann Marie de la Cruz, Bob)",
        "residents share a language with(Lyon, Dakar)",
        "amount(c, n) & n >",
        "bird(Tweety)) # this is what we would like to know",
    ],
)
def test_logic_stays_logic_despite_a_slip(text):
    assert looks_like_logic(text)


@pytest.mark.parametrize(
    "text",
    [
        "Is Tweety a bird?",
        "Tweety flies.",
        "Hi! EXP-1003 = refused?? :(",
        "这张报销单可以报销吗",
        "นกเพนกวินบินได้ไหม",
        "Is vitamin B(12) good?",
        "Vitamin B(12) is good",
        "Ann has a 401(k).",
        "Is iron(III) oxide toxic?",
        "Is it iron(III)?",
        "1) Is Austria landlocked?",
        "Is Tom an adult :)",
        "Can I drive Lisbon -> Vienna?",
        "closed accounts are archived",
        '"Is Austria landlocked?"',
        "Why? Because.",
        "she met her friend(s)",
        "Is Georgia (the country) landlocked?",
        'Is "EXP-1003" reimbursable?',
        '"Tweety" flies',
        "Is EXP-1003 > 75?",
        "Tweety is not flying",
        "Is Ann here?Is Bob?",
        "Ann met her friend(s).",
        "Tom (the cat) & Jerry get on",
        'The answer to "Why?" is: to go from A -> B before the shops were shut',
        "She doesn't need ~5 minutes",
    ],
)
def test_english_is_not_logic(text):
    assert not looks_like_logic(text)


def test_a_long_word_with_no_spaces_is_logic_if_the_kb_has_that_proposition():
    assert ask("今天外面正在下雨", "今天外面正在下雨").verdict == "proved"
