"""A guess from another language gets our spelling, and what the released grammar read still reads the same."""

import pytest

from whyso import KnowledgeBase, WhysoError
from whyso.errors import ParseError
from whyso.logic.detect import looks_like_logic
from whyso.logic.parser import parse_formula, parse_reply
from whyso.logic.printer import show
from whyso.logic.sentences import say

CONDITIONS = {
    "max(x) > 3": "max(a, b)",
    "y = if(x > 3, 1, 2)": "one rule for each case",
    "y = x > 3 ? 1 : 2": "one rule for each case",
    "x % 2 = 0": "mod(n, 2)",
    "x mod 2 = 0": "mod(n, 2)",
    "x > 12:30": "2027-01-31T12:30",
    'startswith(x, "A") = true': "starts with",
    'x.startswith("A")': "starts with",
    'x not contains "A"': "Negate one with ~",
    "len(x) > 3": "size(o.items)",
    "x in [a, b]": "{Gold, Silver}",
    "x = {Ann, Bob}": "only after `in`",
    "sum(i.price for i in x.items) > 3": "sum(i.price : i in o.items)",
    "count(i in x.items) > 3": "count(i : i in o.items)",
    "any(i > 3 for i in x.items)": "exists i (",
    "forall i in x.items: i > 3": "forall i (",
    "x.note is null": "has(o.note)",
    "x.note != None": "has(x.note)",
    "x.status is pending": "o.status = pending",
    "x.items[1:2] = 3": "o.items[0]",
    "x > 1 && x < 3": "one &",
    "x <> 3": "!=",
    "x + 7 d > today": "days",
    "x + 7d > today": "days",
    "x > 3 days ago": "today - 3 days",
}
STATEMENTS = {
    "const LIMIT: 75": "const LIMIT = 75",
    "let LIMIT = 75": "const LIMIT = 75",
    "default fee(b) = 0": "default fee(b, 0)",
    "allow call refund": "permit call refund if",
    "permit call refund when args.n > 3": "permit call refund if",
    "p(x) -> q(x) because it is": "double quotes",
}


@pytest.mark.parametrize(
    ("text", "spelling"),
    [*((f"p(x) & {each} -> q(x)", ours) for each, ours in CONDITIONS.items()), *STATEMENTS.items()],
)
def test_a_guess_gets_our_spelling(text, spelling):
    with pytest.raises(WhysoError) as error:
        KnowledgeBase.from_text(text)
    assert spelling in str(error.value).splitlines()[0]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("forall x.p(x)", ["forall x (p(x))"]),
        ("forall x contains\nrain | snow", ["forall x (contains)", "rain | snow"]),
        ("rain -> because\nif -> in", ["rain -> because", "if -> in"]),
        ("default and(rain) -> const", ["default & rain -> const"]),
        ("has(x) -> days(x) where x: with\nclosed in/2", ["has(x) -> days(x) where x: with", "closed in/2"]),
        ("count(today : due(Ann, today)) > 1", ["count(today : due(Ann, today)) > 1"]),
    ],
)
def test_the_words_of_the_language_are_still_free_as_names(text, read):
    assert [show(each.content) for each in KnowledgeBase.from_text(text).statements] == read


@pytest.mark.parametrize(
    "text",
    [
        'orders["#W1"].status = pending',
        "?o in orders",
        "now() > 2027-01-01T10:00",
        "orders.W1.gift",
        'orders.W1.tags contains "red"',
        '"EXP-1" starts with "EXP"',
        "pending in {done, pending}",
        "$5 + 3 > 2",
        "(Ann in staff)",
        'orders["#W1"].status is null',
        "item in orders.W1.items & item.price > 0",
    ],
)
def test_a_query_over_records_is_logic(text):
    assert looks_like_logic(text)


@pytest.mark.parametrize(
    "text",
    [
        "Paris is in France",
        "Ann in Sales",
        "Ann in Sales & Marketing",
        "Ann not in St.Louis.",
        "Water contains hydrogen",
        "Mr.Smith and Mrs.Jones",
        "It costs $5.50 in St.Louis",
        "Is amazon.com a company?",
    ],
)
def test_english_that_happens_to_parse_is_english(text):
    assert not looks_like_logic(text)


@pytest.mark.parametrize(
    "text",
    ["loves(Ann, father(Bob))", "age(Ann, 30 - 1)", "Ann in Sales", "age(Ann) > 3", "Ann.age", "default p(x, 0)"],
)
def test_a_models_logic_has_no_functions_or_records(text):
    assert parse_formula(text)
    with pytest.raises(ParseError, match="no function"):
        parse_reply(text)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("default owes(b, 0) where b: bag", "by default, if b is a bag, then b owes 0"),
        (
            'o in orders & ~o.gift & ~has(o.note) & ~o.id starts with "X" -> late(o.id)',
            'if o is in orders and o.gift is no and o.note has no value and o.id does not start with "X", '
            "then o.id is late",
        ),
    ],
)
def test_sentences(text, sentence):
    assert say(parse_formula(text)) == sentence
