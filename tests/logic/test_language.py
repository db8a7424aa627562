from datetime import date
from decimal import Decimal

import pytest

from tests.support import ask, verdict
from whyso import KnowledgeBase, WhysoError
from whyso.errors import ParseError
from whyso.logic.formulas import Signature
from whyso.logic.lines import plain_fact
from whyso.logic.names import atom
from whyso.logic.parser import parse_formula
from whyso.logic.printer import show
from whyso.logic.sentences import say


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Tabriz: city", "city(Tabriz)"),
        ("located_in(Ann, Iran).", '"Located in"(Ann, Iran)'),
        ("LocatedIn(Ann, Iran)", '"_ located in _"(Ann, Iran)'),
        ("“is in”(“New York”, USA)", '"is in"("New York", USA)'),
        ("a | b & ~c -> d -> e <-> f xor g", "((a | (b & (~c))) -> (d -> e)) <-> (f xor g)"),
        ("not a and b or c => true", "¬a ∧ b ∨ c → ⊤"),
        ("nothing & android", '"nothing" & "android"'),
        ("∀x ¬P(x) ∧ Q(Ann)", "(forall x. ~P(x)) & Q(Ann)"),
        ("forall x, y. p(x) & q(y) -> r(x)", "p(x) & q(y) -> r(x)"),
        ("p(x) -> q(x) where x: bird", "p(x) & bird(x) -> q(x)"),
        ("p(x) -> q(x) where x: bird unless r(x)", "p(x) -> q(x) unless r(x) where x: bird"),
        ("up(Old, Young) :- has(Old, Mid), up(Mid, Young).", "has(?Old, ?Mid) & up(?Mid, ?Young) -> up(?Old, ?Young)"),
        ("p(Ann) &  # why\n  q(Ann)", "p(Ann) & q(Ann)"),
        ('p("caf\\u00e9")', "p(cafe\u0301)"),
        ("cost(Tea, 75.00)", "cost(Tea, 75)"),
        ("closed(door) & count(Ann, 3)", '"closed"(door) & "count"(Ann, 3)'),
    ],
)
def test_spellings_that_mean_the_same(written, meant):
    assert parse_formula(written) == parse_formula(meant)


def test_values_are_typed_and_identifiers_keep_their_zeros():
    fact = parse_formula('p(-1.50, 2027-01-31, 00123, "75", 李, हिन्दी)')
    assert fact.args == (Decimal("-1.5"), date(2027, 1, 31), "00123", Decimal(75), "李", "हिन्दी")


@pytest.mark.parametrize(
    ("text", "column", "advice"),
    [
        ("grade(Bob, A)", 12, '"A"'),
        ("likes(Bob, ?who)", 12, "forall"),
        ("likes(Bob, _)", 12, "exists"),
        ("blood(p, O) -> donor(p)", 10, '"O"'),
        ("lives(X) :- in(X, Paris)", 19, '"Paris"'),
        ("∀x Bird(x) → Fly(x)", 18, "∀x (Bird(x) → Fly(x))"),
        ("a xor b xor c", 9, "(a xor b) xor c"),
        ("p(x) -> q(x) where y: bird", 20, "not a variable of this rule"),
        ("is in(Ann, Iran)", 4, "quote a name"),
        ("due(Ann, 31/01/2027)", 10, "2027-01-31"),
        ("due(Ann, 2027-02-30)", 10, "2027-01-31"),
        ("p('Ann')", 3, "double quotes"),
        ('"_ and _"(Ann)', 1, "one _ for each argument"),
        ("p(Ann))", 7, "closes nothing"),
        ("p(Ann). q(Ann).", 9, "one statement on a line"),
        ("unless p(Ann)", 1, "line before ends in an operator"),
        ('p("∃x 0000")', 3, "cannot start with"),
    ],
)
def test_errors_give_the_place_and_a_correction(text, column, advice):
    with pytest.raises(ParseError) as caught:
        KnowledgeBase.from_text(f"# title\n\nbird(Tweety)\n{text}\n", "birds.kb")
    assert str(caught.value).startswith(f"birds.kb:4:{column}: ") and advice in str(caught.value)


def test_a_statement_runs_on_and_keeps_its_first_line_and_comment():
    text = 'bird(Tweety)  # seen\nbird(x) ->\n\n  # an aside\n  (flies(x) &\n  "says #1"(x))  # all do\nbird(Polly)'
    steps = ask(text, "flies(Tweety)").proof
    assert [(step["line"], step["comment"]) for step in steps] == [(1, "seen"), (2, "an aside all do")]
    assert verdict(text, '"says #1"(Polly)') == "proved"


def test_names_match_exactly_or_else_in_one_way():
    text = 'city(Berlin)\ncar(berlin)\ncity("New York")\naccount(AB12)'
    assert [verdict(text, each) for each in ("city(berlin)", "city(new_york)", "account(ab12)")] == [
        "unknown",
        "proved",
        "unknown",
    ]
    with pytest.raises(WhysoError, match='"Berlin" or "berlin"'):
        ask(text, "city(BERLIN)")


def test_unknown_terms_are_reported_whatever_the_verdict():
    answer = ask("city(Berlin)\nlarge(Berlin)", "city(Berlin) | larg(Berlinn)")
    assert answer.verdict == "proved"
    assert [(each["name"], each["closest"][0]) for each in answer.unknown_terms] == [
        ("larg", "large"),
        ("Berlinn", "Berlin"),
    ]


def test_sentences():
    assert say(parse_formula('~"is in"(Ann, Iran)')) == "Ann is not in Iran"
    assert say(parse_formula('"one can go from _ to _"(Rome, "New York")')) == "one can go from Rome to New York"
    assert "\n" not in say(atom("is odd\x1b[2J", ["a\nPROVED"]))


def test_the_fast_path_takes_ordinary_facts():
    assert plain_fact('~"is in"(Ann, "New York", 7, 2027-01-31)').body.signature() == Signature("is in", 4)


@pytest.mark.parametrize(
    "text", ['"closed" in states', '"default" starts with "d"', 'p(k) & "orders" = k & orders[k].open -> q(k)']
)
def test_a_name_keeps_the_quotes_that_its_meaning_needs(text):
    assert parse_formula(show(parse_formula(text))) == parse_formula(text)
