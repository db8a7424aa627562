"""Generators of awkward input. `WHYSO_FUZZ=20 pytest tests/robustness` draws 20 times as many examples, afresh."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from whyso.logic.printer import quote


def examples(count):
    factor = int(os.environ.get("WHYSO_FUZZ", "1"))
    quiet = list(HealthCheck)
    return settings(
        max_examples=count * factor, derandomize=factor == 1, deadline=None, database=None, suppress_health_check=quiet
    )


def one_of(text):
    return st.sampled_from(text.split())


# Letters that change under case folding or normalisation, marks, odd digits, odd spaces and line ends.
CHARACTERS = "abxAB_01 .,-:#?()/\\\"'“”„’∃ßİǅſ\u212aée\u0301\u0338李٣²Ⅷª\u0958"
CHARACTERS += "\u200d\u202e\xa0\t\n\r\x0b\x1b\x1c\x85\u2028\ufeff😀"
WORDS = one_of(
    "not or xor where unless forall true False today closed unique empty forbid sum count Ann x _ in if days has"
)
TEXTS = WORDS | st.text(CHARACTERS, min_size=1, max_size=4) | st.text(min_size=1, max_size=3)
NAMES = one_of("Ann Bob x y n Old ?v ?x _ _y") | WORDS | TEXTS.map(quote) | st.text("aB_1é\u0301李ſ\u212a²", min_size=1)
VALUES = one_of("0 -0 7 -2.50 00123 1e5 10/3 -1/3 2027-01-31 0001-01-01 2027-1-5 31.01.2027 1,000 1. -01 1a 2027-13-01")
MEASURES = st.sampled_from(["$5", "2.50 EUR", "3 days", "-1 month", "n hours", "2027-01-31T15:00", "2027-01-31T00:00Z"])
PATHS = one_of(
    'x.f x."a.b" orders[x].items[-1] orders.W1.gift orders[Ann] args.n keys(x) size(orders) size("ab") now()'
)
TERMS = one_of("x y n Ann") | NAMES | VALUES | MEASURES | PATHS
PREDICATES = one_of('p q LocatedIn "is_a"') | st.sampled_from(['"is in"', '"_ gives _"', '"by _"']) | NAMES
ATOMS = st.builds("{}({})".format, PREDICATES, st.lists(TERMS, max_size=3).map(", ".join)) | PREDICATES
EXPRESSIONS = st.recursive(
    TERMS | st.sampled_from(["today", "sum(n : p(x, n))", "count(y : p(y, _), q(y); q(y))"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, one_of("+ - * /"), inner)
        | st.builds(
            str.format, one_of('-({}) ({})weeks ({}).f x[{}] abs({}) @size({}) "r"({}) lower({}) date({})'), inner
        )
        | st.builds("{}({}, {})".format, one_of("min mod round"), inner, inner)
        | st.builds("{}({} : {})".format, one_of("sum count max avg"), inner, st.sampled_from(["r(y, n)", "y in x.f"]))
    ),
    max_leaves=3,
)
FORMULAS = st.recursive(
    st.sampled_from(["p(x)", "q(x, y)", "r(x, n)", "rain", "⊤"])
    | ATOMS
    | st.builds("{} {} {}".format, EXPRESSIONS, one_of("< =< = != ≥ \\="), EXPRESSIONS)
    | st.builds("{} {} {}".format, EXPRESSIONS, st.sampled_from(["in", "not in", "contains", "ends with"]), EXPRESSIONS)
    | st.builds(str.format, st.sampled_from(["x in {{{}, Ann}}", "1 < {} <= 9", "q(x, {})", "has({})"]), EXPRESSIONS)
    | PATHS,
    lambda inner: (
        st.builds("{} {} {}".format, inner, one_of("& and | -> -> => <-> xor unless , ; :-"), inner)
        | st.builds("({} {} {})".format, inner, one_of("& | -> <-> ⊕ unless"), inner)
        | st.builds("{} {}".format, st.sampled_from(["~", "not", "\\+", "∀x", "∃y", "forall x, n."]), inner)
        | st.builds("{} {} ({})".format, one_of("forall exists"), NAMES, inner)
        | st.builds("({} where {}: {})".format, inner, one_of("x y ?v"), PREDICATES)
    ),
    max_leaves=5,
)
FACTS = st.builds("{}{}".format, st.sampled_from(["", "", "~", " "]), ATOMS) | st.builds("{}: {}".format, TERMS, NAMES)
PIECES = one_of(
    'p "a b" “c” x ( ) , : . ~ & | -> <-> xor not ∀x ∃y forall where unless :- ; \\+ < = + * sum(n: n count(x: '
    "closed unique /1 true # p(x) q(x,y) p(Ann) p(_) r(n) [ ] { } x.f in if because days default const permit call"
)
STATEMENTS = st.one_of(
    st.lists(PIECES | st.just("\n"), max_size=12).map(" ".join),
    FORMULAS,
    FORMULAS.map("p(x) & q(x, y) & r(y, n) -> {}".format),
    FORMULAS.map("q(x, y) & r(y, n) & ({}) -> p(x)".format),
    FORMULAS.map("forbid bridge {}".format),
    st.builds('r(x, n) & ({}) -> p(x) because "Since {{{}}}."'.format, FORMULAS, one_of("x n+1 x.f y {{")),
    st.builds(
        "{} call {} {} {}".format,
        one_of("permit forbid confirm"),
        one_of("* a,b-c") | NAMES,
        one_of("if unless"),
        FORMULAS,
    ),
    st.builds("const {} = {}".format, NAMES, EXPRESSIONS),
    st.builds("default r(x, {}) {}".format, EXPRESSIONS, st.sampled_from(["", "where x: p", "unless q(x, _)"])),
    FACTS,
    ATOMS.map("empty {}".format),
    st.builds("{} {}/{}".format, one_of("closed unique"), PREDICATES, VALUES | one_of("1 2")),
)


@st.composite
def mistyped(draw, texts):
    """The text with one stretch replaced, or as it is."""
    text = draw(texts)
    at = draw(st.integers(0, len(text)))
    return text[:at] + draw(st.text(CHARACTERS + "\ud800\0", max_size=1)) + text[at + draw(st.integers(0, 1)) :]
