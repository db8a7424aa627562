from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.support import ask, reasoner, verdict
from whyso import KnowledgeBase, WhysoError
from whyso.errors import LimitError, ParseError
from whyso.logic.english import say
from whyso.logic.formulas import Signature
from whyso.logic.lines import plain_fact
from whyso.logic.names import atom
from whyso.logic.parser import parse_formula, parse_statement
from whyso.logic.printer import show

SEEDED = settings(max_examples=400, derandomize=True, deadline=None, database=None)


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
    assert fact.args == (Decimal("-1.5"), date(2027, 1, 31), "00123", "75", "李", "हिन्दी")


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


@pytest.mark.parametrize(
    "text",
    [
        "(" * 10_000 + "a" + ")" * 9_999,
        "~" * 10_000 + "a",
        "a -> " * 10_000 + "a",
        "(" * 40 + "a" + "".join(f" xor p{at})" for at in range(40)),
        " | ".join(f"(a{at} & b{at})" for at in range(40)),
        "p(" + "Ann, " * 30_000 + "Ann)",
    ],
    ids=["brackets", "negations", "arrows", "xors", "explosion", "length"],
)
def test_past_a_limit_comes_a_refusal(text):
    with pytest.raises((ParseError, LimitError)):
        reasoner().ask("true", given=[text])


PIECES = [
    "p",
    "q",
    '"a',
    'b"',
    "“c”",
    "x",
    "y",
    "X",
    "Ann",
    "_",
    "?x",
    "1",
    "-2.5",
    "007",
    "2027-01-31",
    "10/3",
    "today",
    "(",
    ")",
    "(",
    ")",
    ",",
    ":",
    ".",
    "~",
    "&",
    "|",
    "->",
    "<->",
    "xor",
    "not",
    "∀x",
    "∃y",
    "forall",
    "where",
    "unless",
    ":-",
    ";",
    "\\+",
    "<",
    "=",
    "!=",
    "+",
    "*",
    "sum(n:",
    "n",
    "count(x:",
    "closed",
    "unique",
    "/1",
    "true",
    "#",
    "\n",
    "p(x)",
    "q(x,y)",
    "p(Ann)",
    "p(_)",
    "r(n)",
]
TERMS = st.sampled_from(["x", "y", "Ann", '"a b"', "_", "?v", "1.50", "2027-01-31", '"x"', '"or"'])
FORMULAS = st.recursive(
    st.builds("p({}, {})".format, TERMS, TERMS)
    | st.builds("{} + 1 < {} * (2 - -3)".format, TERMS, TERMS)
    | st.sampled_from(["rain", "true", "q(x)", "sum(n : p(x, n) & p(_, z)) > 3", "x != y"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["&", "|", "->", "<->", "xor", "unless"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["~", "∀x ", "∃y ", "forall x, y. "]), inner)
        | st.builds("({} where x: bird)".format, inner)
    ),
    max_leaves=6,
)


@SEEDED
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | FORMULAS | st.text(max_size=20))
def test_any_text_gives_our_error_or_a_statement_that_prints_back(text):
    try:
        content = parse_statement(text).content
    except ParseError:
        return
    assert parse_statement(show(content)).content == content


@SEEDED
@given(FORMULAS, FORMULAS)
def test_any_statement_and_query_give_our_error_or_an_answer_that_stands(statement, query):
    try:
        asked = reasoner(f"p(Ann, 2)\nbird(Ann)\n{statement}")
        answer = asked.ask(query)
    except WhysoError as error:
        assert type(error).__name__ != "ProofError"
        return
    assert asked.audit(answer.to_json()) == []


TOKENS = st.sampled_from(
    [
        "Ann",
        "a",
        "_",
        "or",
        "true",
        "today",
        "1",
        "-1",
        "-0",
        "1.5",
        "01",
        "1.",
        "-01",
        "1a",
        "2027-01-31",
        "2027-13-01",
        '"x"',
        '""',
        '"a, b"',
        '"#"',
        '"_ is _"',
        "é",
        "李",
        "closed",
        "sum",
        "1.2.2027",
        "٣",
    ]
) | st.text('ab1 _".-', min_size=1, max_size=4)
FACTS = st.builds(
    "{}{}({}){}".format,
    st.sampled_from(["", "~", " "]),
    TOKENS,
    st.lists(TOKENS, min_size=1, max_size=4).map(", ".join),
    st.sampled_from(["", ".", " "]),
) | st.builds("{}: {}".format, TOKENS, TOKENS)


@settings(SEEDED, max_examples=1500)
@given(FACTS)
def test_the_fast_path_reads_a_fact_as_the_grammar_does(line):
    try:
        # A tab keeps the line off the fast path, and means nothing to the grammar.
        expected = parse_formula(f"\t{line}")
    except ParseError:
        assert plain_fact(line) is None
        with pytest.raises(ParseError):
            KnowledgeBase.from_text(line)
        return
    assert plain_fact(line) in (None, expected)
    fast, slow = (KnowledgeBase.from_text(each).documents[0] for each in (line, f"\t{line}"))
    assert (fast.facts, fast.types) == (slow.facts, slow.types)


def test_the_fast_path_takes_ordinary_facts():
    assert plain_fact('~"is in"(Ann, "New York", 7, 2027-01-31)').body.signature() == Signature("is in", 4)
