"""Prolog and Datalog as people write them. test_oracles.py compares random programs with real systems."""

from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyso import KnowledgeBase, WhysoError
from whyso.kb.export import to_text
from whyso.kb.files import read_together
from whyso.kb.importers import Source


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("tom", "tom"),
        ("x", "x"),
        ("today", "today"),
        ("table", "table"),
        ("größe", "größe"),
        ("'New York'", "New York"),
        ("'it''s'", "it's"),
        (r"'a\'b\\c\x41\\n'", "a'b\\cA\n"),
        ("'50% off. /* no */ # yes'", "50% off. /* no */ # yes"),
        ('"a, b"', "a, b"),
        ("'007'", "007"),
        ("'7'", 7),
        ('"7"', 7),
        ("''", "''"),
        ("'∃x'", "'∃x'"),
        ("-3", -3),
        ("2.50", Decimal("2.5")),
        ("1.0e3", 1000),
        ("1_000", 1000),
        ("0xFF", 255),
        ("0'a", 97),
    ],
)
@pytest.mark.parametrize("clause", ["v({}).", "v(\n{} /* slow */ ).", "v(X) :- X = {}."])
def test_constants(load, clause, written, value):
    assert load(pl=clause.format(written)).answers("v(?x)") == {value}


FAMILY = """#!/usr/bin/env swipl
/* Who is
   whose child */
:- module(family, [ancestor/2, op(700, xfx, likes)]).
:- use_module(library(lists)).
:- dynamic adopted/1, seen/2.
:- discontiguous(parent/2).
:- table ancestor/2.
parent(tom, bob).  parent(tom, liz).   % twins
parent(bob, 'Ann Lee').
age(tom, 61). age(bob, 35). age(liz, 35). age('Ann Lee', 9).
liz likes wine.
likes(_, pizza).
same(X, X).
ancestor(X, Y) :- parent(X, Y) ; parent(X, Z), ancestor(Z, Y).
sibling(X, Y) :- parent(P, X), parent(P, Y), X \\= Y.
peer(X, Y) :- dif(X, Y), age(X, A), age(Y, B), A =:= B.
is_parent(X) :- parent(X, Child).
childless(X) :- age(X, _Years), \\+ parent(X, _), not(adopted(X)).
months(X, M) :- age(X, A), A =< 10, M is (A + 1) * 12 - 12.
stage(X, S) :- age(X, A), ( A < 13 -> S = child ; A < 60 -> S = adult ; S = senior ).
empty_nest(X) :- is_parent(X), forall(parent(X, C), stage(C, adult)).
favourite(X) :- member(X, [liz, tom]).
greets(X, Y) :- parent(X, _), Y = '!'.
greets(liz, hello).
"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ancestor(tom, ?x)", {"bob", "liz", "Ann Lee"}),
        ("sibling(bob, ?x)", {"liz"}),
        ("peer(?x, liz)", {"bob"}),
        ("is_parent(?x)", {"tom", "bob"}),
        ("childless(?x)", {"liz", "Ann Lee"}),
        ("months(?x, ?m)", {("Ann Lee", 108)}),
        ("stage(tom, ?s)", {"senior"}),
        ("empty_nest(?x)", {"tom"}),
        ("favourite(?x)", {"liz", "tom"}),
        ("likes(liz, ?x)", {"wine", "pizza"}),
        ("same(tom, ?x)", {"tom"}),
        ("greets(liz, ?x)", {"hello"}),
    ],
)
def test_a_program(load, query, expected):
    family = load(pl=FAMILY)
    assert (family.answers(query), family.kb.warnings) == (expected, [])


def test_a_cut_is_an_exception_to_the_clauses_after_it(load):
    program = load(
        pl="""bird(tweety). bird(pingu). bird(opus). penguin(pingu).
        flies(X) :- penguin(X), !, fail.
        flies(opus) :- !, fail.
        flies(X) :- bird(X).
        flies(pingu).
        max(X, Y, Z) :- X >= Y, !, Z = X.
        max(_, Y, Y)."""
    )
    assert not program.left_out
    assert program.answers("flies(?x)") == {"tweety"}
    assert (program.answers("max(3, 2, ?z)"), program.answers("max(2, 3, ?z)")) == ({3}, {3})


@pytest.mark.parametrize(
    ("clauses", "reason", "query"),
    [
        ("bad(S, a) :- S >= 90, !. bad(_, b).", "depends on how it is called", 'bad(95, "b")'),
        ("bad(X, P) :- price(X, P), !. bad(_, 10).", "only the first value of P", "bad(tea, 10)"),
        ("bad(X) :- price(Y, _), !, X = Y.", "only the first value of Y", "bad(jam)"),
        ("bad(X) :- (price(X, _), ! ; true). bad(ale).", "cut among alternatives", "bad(ale)"),
        ("bad(X) :- atom(X), !, fail. bad(tea).", "built-in atom/1", "bad(tea)"),
        ("bad(X) :- \\+ dear(Y), price(X, _), price(Y, _).", "Y is negated", "bad(tea)"),
        ("cheap(X) :- \\+ dear(X). bad(X) :- cheap(Y), price(Y, _), X = Y.", "passed to cheap/1", "bad(tea)"),
        ("any(_). bad(X) :- price(X, _), any(Y), \\+ dear(Y).", "Y is negated", "bad(tea)"),
        ("bad(X) :- Y \\= X, price(Y, _).", "Y is compared", "bad(tea)"),
        ("bad(X) :- price(X, _), \\+ bad(X).", "its own absence", "bad(tea)"),
        ("bad(X) :- price(X, P), 0 is P mod 2.", "mod", "bad(tea)"),
        ("bad(X) :- price(X, P), Q = P + 1, Q = 3.", "no function symbols", "bad(tea)"),
        ("bad(X) :- price(X, _), X @< tea.", "built-in @</2", "bad(jam)"),
        ("bad(X) :- findall(Y, price(Y, _), X).", "built-in findall/3", "bad(tea)"),
        ("bad(G) :- G.", "calls a variable", "bad(tea)"),
        ("bad([tea]).", "a list", "bad(tea)"),
        ("bad --> [tea].", "grammar rule", "bad(tea, tea)"),
        ("bad(X), dear(X) => fail. bad(_) => true.", "=> rule", "bad(jam)"),
        (":- if(fail).\nbad(tea).\n:- endif.", ":- if", "bad(tea)"),
        (":- table bad(_, min). bad(tea, 1). bad(tea, 2).", "only some of its answers", "bad(tea, 2)"),
        ("bad(tea). go :- retract(bad(tea)). :- go.", "may retract", "bad(tea)"),
        ("end_of_file. bad(tea).", "end_of_file", "bad(tea)"),
        ("bad(tea) :- " + ", ".join(["(dear(_) ; true)"] * 40) + ".", "alternatives", "bad(tea)"),
        (f"bad(tea) :- {'(' * 40}dear(_){' -> dear(_) ; dear(_))' * 40}.", "goals when written out", "bad(tea)"),
        ("bad(tea) :- " + "\\+ ((dear(_) ; dear(_)), " * 30 + "dear(_)" + ")" * 30 + ".", "written out", "bad(tea)"),
    ],
)
def test_what_would_be_misread_is_listed_and_not_proved(load, clauses, reason, query):
    program = load(pl=f"price(tea, 2). price(jam, 5). dear(jam).\n{clauses}")
    assert any(reason in each.reason and each.line >= 2 for each in program.left_out), program.left_out
    assert reason in program.text and any(reason in warning for warning in program.kb.warnings)
    assert (program.verdict(query), program.verdict("dear(jam)")) == ("unknown", "proved")


@pytest.mark.parametrize(
    "gap",
    [
        "banned(X) :- atom_length(X, 3).",
        "banned(X) :- listed(X). listed(X) :- blacklist(L), member(X, L).",
        ":- dynamic banned/1. :- assertz(banned(ann)).",
        ":- initialization(main). main :- setup. setup :- asserta(banned(ann)).",
        ":- consult(blacklist).",
        "user:banned(ann).",
    ],
)
def test_nothing_follows_from_the_absence_of_what_was_left_out(load, gap):
    program = load(
        pl=f"person(ann).\n{gap}\nallowed(X) :- person(X), \\+ banned(X).", kb="person(x) -> ok(x) unless banned(x)"
    )
    assert {program.verdict(each) for each in ("allowed(ann)", "ok(ann)", "count(x : banned(x)) = 0")} == {"unknown"}


def test_a_gap_touches_only_the_facts_that_it_could_hold(load):
    program = load(pl="p(ann). p(bob). owns(bob, car(red)). poor(X) :- p(X), \\+ owns(X, _).")
    assert (program.verdict("poor(ann)"), program.verdict("poor(bob)")) == ("proved", "unknown")


@pytest.mark.parametrize(
    "files",
    [
        {"pl": "isOk(ann). bad(X) :- is_ok(X)."},
        {"a_pl": "isOk(ann).", "b_pl": "bad(X) :- is_ok(X)."},
        {"pl": "likes(ann, bob). bad(X) :- likes(X, 'Bob')."},
        {"pl": "in(ann, new_york). bad(X) :- in(X, 'new york')."},
        {"pl": 'name(ann, "ann"). bad(X) :- name(X, X).'},
        {"pl": "code(ann, '07'). bad(X) :- code(X, 7)."},
        {"a_pl": ":- module(a, []). own(ann).", "b_pl": ":- module(b, [bad/1]). own(bob). bad(X) :- own(X)."},
    ],
)
def test_what_prolog_tells_apart_stays_apart(load, files):
    assert load(**files).verdict("bad(ann)") == "unknown"


def test_neither_of_two_predicates_keeps_a_contested_name(load):
    program = load(pl="isOk(ann). is_ok(bob).")
    assert program.verdict("is_ok(ann)") == program.verdict("isOk(bob)") == "unknown"
    assert 'is_ok/1 is "is_ok (2)"' in program.kb.warnings[0]
    assert program.verdict('"is_ok (2)"(bob)') == "proved"


def test_numbers_that_only_whyso_takes_for_one_are_reported(load):
    assert "1 and 1.0" in load(pl="a(1). b(1.0). c(X) :- a(X), b(X).").kb.warnings[0]


def test_text_that_spells_a_number_is_that_number(load):
    program = load(pl="code(ann, '7'). bad(X) :- code(X, 7).")
    assert program.verdict("bad(ann)") == "proved"
    assert 'equal the numbers that they spell: "7"' in program.kb.warnings[0]


@pytest.mark.parametrize(
    "body",
    [
        r"N =\= 0",
        r"\+ N =:= 0",
        "N =:= N",
        r"\+ N =\= N",
        "M is N, M == M",
        "N + 1 > 0",
        r"\+ N > 9",
        r"\+ (v(X, M), M =:= 0)",
        r"(N =:= 0 -> fail ; true)",
        r"\+ zero(N)",
    ],
)
def test_arithmetic_on_an_atom_gives_no_verdict(load, body):
    program = load(pl=f"v(ann, lots). v(bob, 5). zero(N) :- N =:= 0. ok(X) :- v(X, N), {body}.")
    assert not program.left_out
    with suppress(WhysoError):
        assert program.verdict("ok(ann)") == "unknown"
    assert program.verdict("ok(bob)") == program.verdict("zero(0)") == "proved"


def test_a_value_that_a_negation_reads_is_closed(load):
    program = load(
        pl=r"""person(ann). person(bob). age(bob, 12). likes(bob, ann). years(X, N) :- age(X, N).
        minor(X) :- years(X, N), N < 18.
        adult(X) :- person(X), \+ minor(X), \+ likes(X, _)."""
    )
    assert [line for line in program.text.splitlines() if "closed" in line] == ["closed age/2"]
    assert program.answers("adult(?x)") == {"ann"}


def test_a_program_may_load_another_file_of_the_kb(load):
    program = load(a_pl=":- consult('data/b.pl'). ok(X) :- p(X), \\+ q(X).", b_pl="p(ann). p(bob). q(bob).")
    assert (program.answers("ok(?x)"), program.kb.warnings) == ({"ann"}, [])


SOUFFLE = """// Reachability
.type Node <: symbol
.type Shape = Dot {} |
              Line {length: number}
.decl edge(from: Node,  // (where it starts)
           to: Node)
.decl path, Step(x: Node, y: Node) btree
.decl n(x: number)
.output path(IO=stdout)
edge("a", "B").edge("B", "c").
n(1).
path(x, y), Step(x, y) :- edge(x, y).
path(?from, ?to) :- path(?from, mid), edge(mid, ?to).
.plan 0:(2,1)
end(x) :- !path(x, _), edge(_, x).
n(i + 1) :- i < 4, n(i).
odd(x) :- n(x), (x = 1 ; x >= 3), x != 4.
done() :- end("c").
"""


def test_souffle(load):
    program = load(dl=SOUFFLE)
    assert not program.kb.warnings
    assert (program.answers('path("a", ?y)'), program.answers('Step("a", ?y)')) == ({"B", "c"}, {"B"})
    assert (program.answers("end(?x)"), program.answers("odd(?x)")) == ({"c"}, {1, 3})
    assert program.verdict("done") == "proved"


@pytest.mark.parametrize(
    "gap",
    [
        ".input bad",
        "bad(k) :- k = count : { n(_) }.",
        "bad(x / 2) :- n(x).",
        "bad(x % 2) :- n(x).",
        "bad(x) :- n(x), x = nil.",
        "bad(autoinc()) :- n(_).",
        "bad(1). bad(2). bad(x) <= bad(y) :- x < y.",
        ".decl bad(x: number) choice-domain x\nbad(1).",
        ".comp Part { .decl e(x: number) }\n.init part = Part",
        '#include "more.dl"',
    ],
)
def test_souffle_gaps(load, gap):
    program = load(dl=f".decl n(x: number)\nn(1).\n{gap}\nok(x) :- n(x), !bad(x).")
    assert program.left_out[0].line == 3
    assert program.verdict("bad(1)") == program.verdict("ok(1)") == "unknown"


def test_textbook_datalog(load):
    program = load(dl="% graph\nEdge(a, b). Edge(b, c).\nSink(X) <- not Edge(X, _), Edge(Y, X), X <> Y.\nSink(X)?\n")
    assert program.answers("sink(?x)") == {"c"}
    assert [(each.line, each.text) for each in program.left_out] == [(4, "Sink(X)?")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pl": "a(b).\nlikes(ann, bob)\nlikes(bob, ann)."}, "a.pl:3:1: .*full stop"),
        ({"pl": "a(b).\nlikes(ann, bob)"}, "a.pl:2:1: .*no end"),
        ({"pl": "name(o'brien)."}, "never closed"),
        ({"pl": "a(b). /* note"}, "never closed"),
        ({"pl": "likes (ann, bob)."}, "not expected"),
        ({"pl": "use strict;\nmy $x = 1;\n"}, "not Prolog"),
        ({"pl": r"path('C:\windows')."}, "backslash twice"),
        ({"pl": "n(1e999999)."}, "digits"),
        ({"pl": f"n({'9' * 5000})."}, "digits"),
        ({"pl": f"a :- {'(' * 10_000}b{')' * 10_000}."}, "too deep"),
        ({"pl": "term_expansion(a, b)."}, "rewrites"),
        ({"dl": "edge(1, 2).\npath(x, y) :- edge(x, y)."}, "a.dl:2: .*name or a variable"),
        ({"dl": "Parent(Alice, Bob)."}, "a.dl:1: Alice is a variable"),
        ({"dl": ".decl edge(a: symbol, b: symbol)\nedge(a, b)."}, 'a.dl:2: a is a variable.*Write "a"'),
        ({"dl": ".decl a(x: number)\n#define N 3\na(N)."}, "#define"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_whole(load, files, message):
    with pytest.raises(WhysoError, match=message):
        load(**files)


PIECES = "p q X Y _ 1 2.5 'A' \"s\" ( ) [ ] { } , ; | :- \\+ not ! = < is + - -> . . % /* */ : ?- '_' dynamic"


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*PIECES.split(), "p(X)", "q(X, Y)", ".\n", ".decl p(x: number)\n", " "]), max_size=14),
    st.sampled_from(["prolog", "datalog", "souffle"]),
)
def test_any_text_loads_or_is_refused_and_what_loads_can_be_exported(pieces, format):
    try:
        (document,) = read_together([Source("a", f"{' '.join(pieces)}.".encode(), format)])
    except WhysoError:
        return
    assert len(KnowledgeBase.from_text(to_text(document)).statements) == len(KnowledgeBase([document]).statements)


def test_a_capitalised_name_in_a_fact_gets_a_warning(load):
    (warning,) = load(pl="same(X, X). any(_Thing).\nparent(Alice, Bob).").kb.warnings
    assert "a.pl:2: Alice is a variable" in warning and "Bob" in warning


@pytest.mark.parametrize(
    "directive",
    [
        ":- initialization(start).\nstart :- consult(blocked).",
        ":- (exists_file(blocked) -> consult(blocked) ; true).",
        ':- csv_read_file("blocked.csv", Rows, [functor(bad)]), maplist(assert, Rows).',
        ":- use_module(library(accounts)).",
    ],
)
def test_facts_that_code_may_bring_in_are_not_taken_as_absent(load, directive):
    rules = "user(ann).\nok(X) :- user(X), \\+ bad(X).\n"
    assert load(pl=rules).verdict("ok(ann)") == "proved"
    assert load(pl=rules + directive).verdict("ok(ann)") == "unknown"


def test_a_cut_may_stop_the_clauses_of_another_file(load):
    program = load(pl="may(X) :- banned(X), !, fail.\n:- include(b).", b_pl="banned(ann). may(ann).")
    assert program.verdict("may(ann)") == "unknown"


@pytest.mark.parametrize("other", [{"b_pl": "#!/usr/bin/perl\nprint 1;\n"}, {"b_pro": "QT += core\n"}])
def test_a_script_beside_the_kb_is_listed_and_not_read(load, other):
    folder = load(kb="bird(Tweety)", **other)
    assert folder.verdict("bird(Tweety)") == "proved"
    assert ["not Prolog" in each for each in folder.kb.warnings] == [True]


def test_a_rule_may_have_an_atom_where_the_facts_have_numbers(load):
    program = load(pl="age(tom, 3). age(ann, 20). aged(X) :- age(X, N), N \\= none. ageless(X) :- age(X, unknown).")
    assert program.answers("aged(?x)") == {"tom", "ann"}
    assert program.answers("ageless(?x)") == set()
