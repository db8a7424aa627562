"""`whyso check` finds a policy's holes with no data, and leaves right policies alone."""

import operator
import os
import random
import re
import subprocess
import sys
from datetime import date
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import pytest

from whyso import KnowledgeBase
from whyso.checking import check
from whyso.cli import main
from whyso.solver import holes
from whyso.solver.cases import Solver

ROOT = Path(__file__).parents[2]
KINDS = ("overlap", "gap", "no-conclusion", "unprovable-negation", "undecided")
FEE = "unique fee/2; unique weight/2; "
ORDERS = "unique fee/2; o in orders & "


def found(text, **options):
    """The findings about holes. Those about facts and tables that are not loaded are left out."""
    report = check(KnowledgeBase.from_text(text.replace("; ", "\n")), today=date(2027, 1, 31), **options)
    assert not report.incomplete
    findings = report.problems + report.notes
    return [each for each in findings if each.kind in KINDS or each.message.startswith("This rule can never")]


HOLES = [
    (FEE + "weight(b) <= 50 -> fee(b, 0); weight(b) >= 50 -> fee(b, 30)", "problem overlap", "weight(X1, 50)"),
    ("unique fee/2; kg(b, w) & w <= 50 -> fee(b, 0); kg(b, w) & w >= 50 -> fee(b, 3)", "problem overlap", "kg(X1, 50)"),
    (FEE + "const TOP = 9.99; weight(b) <= TOP -> fee(b, 0); weight(b) >= TOP -> fee(b, 3)", "problem overlap", "9.99"),
    (FEE + "weight(b) < 51 -> fee(b, 0); weight(b) > 50 -> fee(b, 30)", "note overlap", "weight(X1, 50.5)"),
    (
        FEE + "default fee(b, 0) where b: bag; weight(b) > 5 -> fee(b, 3); weight(b) > 7 -> fee(b, 6)",
        "problem overlap",
        "fee(X1, 3) and fee(X1, 6)",
    ),
    (
        FEE + "weight(b) <= 5 -> light(b); weight(b) >= 5 -> heavy(b); light(b) -> fee(b, 0); heavy(b) -> fee(b, 3)",
        "problem overlap",
        "weight(X1, 5)",
    ),
    (
        ORDERS + "o.total <= 50 -> fee(o.id, 5); o in orders & o.total >= 50 -> fee(o.id, 0)",
        "problem overlap",
        "].total = 50",
    ),
    ("unique fee/2; member(x) -> fee(x, 0); student(x) -> fee(x, 5)", "note overlap", "member(X1); student(X1)"),
    (
        "born(p, d) & today - d >= 18 years -> adult(p); born(p, d) & d + 18 years >= today -> ~adult(p)",
        "problem overlap",
        "born(X1, 2009-01-31); today = 2027-01-31",
    ),
    (
        "sent(p, t) & now() - t <= 24 hours -> ok(p); sent(p, t) & now() - t >= 1 day -> ~ok(p)",
        "problem overlap",
        "sent(X1, 2027-01-30T12:00); now() = 2027-01-31T12:00",
    ),
    (
        "staff(e) & count(c : by(c, e)) >= 3 -> audit(e); staff(e) & count(c : by(c, e)) <= 3 -> ~audit(e)",
        "problem overlap",
        "by(X2_3, X1)",
    ),
    (
        "staff(e) & sum(n : paid(e, n)) >= 100 -> audit(e); staff(e) & sum(n : paid(e, n)) <= 100 -> ~audit(e)",
        "problem overlap",
        "paid(X1, 100)",
    ),
    (
        "cost(c, n) & cap(c, m) & n >= m -> ~ok(c); cost(c, n) & cap(c, m) & n <= m -> ok(c)",
        "problem overlap",
        "cap(X1",
    ),
    ("cost(c, n) & cap(c, m) & n > m -> ~ok(c); cost(c, n) & n <= 25 -> ok(c); closed ok/1", "note overlap", "cap(X1"),
    (FEE + "weight(b) < 50 -> fee(b, 0); weight(b) > 50 -> fee(b, 30)", "problem gap", "weight(X1, 50)"),
    (FEE + "weight(b) <= 50 -> fee(b, 0); weight(b) >= 51 -> fee(b, 30)", "note gap", "weight(X1, 50.5)"),
    (FEE + "weight(b) <= 50 -> fee(b, 0); weight(b) >= 60 -> fee(b, 30)", "note gap", "weight(X1, 5"),
    (
        FEE + "weight(b) <= 50 -> fee(b, 0); 60 <= weight(b) <= 70 -> fee(b, 30); fee(b) > 5 -> dear(b)",
        "problem gap",
        "weight(X1, 5",
    ),
    (FEE + "weight(b) < 0 -> fee(b, 1); weight(b) > 0 -> fee(b, 2)", "note gap", "weight(X1, 0)"),
    (
        ORDERS + "o.total < 50 -> fee(o.id, 5); o in orders & o.total > 50 -> fee(o.id, 0)",
        "problem gap",
        "].total = 50",
    ),
    (
        "unique fee/2; tier(x, gold) & cabin(x, eco) -> fee(x, 0); tier(x, gold) & cabin(x, biz) -> fee(x, 1); "
        "tier(x, silver) & cabin(x, eco) -> fee(x, 2)",
        "note gap",
        "cabin(X1, biz); tier(X1, silver)",
    ),
    (
        "unique fee/2; tier(x, gold) -> fee(x, 0); tier(x, silver) -> fee(x, 1); tier(Ann, bronze)",
        "note gap",
        "tier(X1, bronze)",
    ),
    ("sent(p, d) & weekday(d) <= 5 -> ok(p); sent(p, d) & weekday(d) = 7 -> ~ok(p)", "note gap", "sent(X1, 2027-01-"),
    (
        'closed ok/1; id(x, s) & s starts with "A" -> ok(x); id(x, s) & s ends with "Z" -> ~ok(x)',
        "note overlap",
        "id(X1, AX2Z)",
    ),
    (
        'closed ok/1; id(x, s) & s starts with "A" -> ok(x); id(x, s) & s starts with "B" -> ~ok(x)',
        "note undecided",
        "a test of text",
    ),
    (
        FEE + "weight(b) > 70 & big(b) & weight(b) < 50 -> odd(b)",
        "problem never-fires",
        "both weight(b) > 70 and weight(b) < 50.",
    ),
    ("age(x, n) & m = 2 * n & n > 10 & m < 15 -> odd(x)", "problem never-fires", "m < 15"),
    ("permit call refund if args.n > 100 & args.n in {1, 2}", "problem never-fires", "args.n > 100"),
    (
        FEE + "weight(b) <= 5 -> light(b); light(b) & weight(b) > 7 -> odd(b)",
        "note never-fires",
        "light(b) and weight(b) > 7",
    ),
    ("permit call refund if args.n > 100; forbid call refund if args.n > 50", "note no-conclusion", "can never run"),
    ("forbid call refund if args.n > 50", "note no-conclusion", "No rule permits refund"),
    ("unique cover/2; gold(x) -> cover(x, 2 months); new(x) -> cover(x, 1 month)", "note undecided", "months have"),
    (
        "cost(c, n) & n < 60 -> ok(c) unless bad(c); cost(c, n) & n > 60 -> ~ok(c); bad(c) -> ~ok(c); "
        "void(c) & ~seen(c) -> bad(c)",
        "problem gap",
        "cost(X1, 60)",
    ),
    ("late(c) -> ~paid(c)", "note no-conclusion", "only ever deny paid/1"),
    ("cost(c, n) & n > 5 -> big(c); claim(c) & ~big(c) -> ok(c)", "problem unprovable-negation", "negation of big/1"),
    ("banned(Bob); user(u) & ~banned(u) -> ok(u)", "note unprovable-negation", "negation of banned/1"),
]


@pytest.mark.parametrize(("text", "label", "words"), HOLES)
def test_a_hole_is_found_once_with_its_case(text, label, words):
    [finding] = found(text)
    assert f"{finding.severity} {finding.kind}" == label
    assert words in finding.message


RIGHT = [
    FEE + "0 < weight(b) <= 50 -> fee(b, 0); weight(b) > 50 -> fee(b, 30)",
    FEE + "weight(b) <= $50 -> fee(b, weight(b) * 2); weight(b) >= $50 -> fee(b, 50 + weight(b))",
    FEE + "default fee(b, 0) where b: bag; weight(b) > 50 -> fee(b, 30)",
    FEE + "closed fee/2; weight(b) > 50 -> fee(b, 30)",
    "unique fee/2; kg(b, w) & w <= 50 -> fee(b, 0); kg(b, w) & w > 50 -> fee(b, 30)",
    "unique fee/2; tier(x, gold) -> fee(x, 0); tier(x, silver) -> fee(x, 1)",
    "unique fee/2; member(x) -> fee(x, 0); student(x) -> fee(x, 5) unless member(x)",
    "unique fee/2; member(x) -> fee(x, 0); student(x) -> fee(x, 5); member(x) & student(x) -> false",
    ORDERS + "size(o.items) <= 2 -> fee(o.id, 5); o in orders & size(o.items) >= 3 -> fee(o.id, 0)",
    "due(p, d) & today - d <= 30 -> ok(p); due(p, d) & today - d >= 31 -> ~ok(p)",
    "due(p, d) & d <= today -> ok(p); due(p, d) & d >= today + 1 day -> ~ok(p)",
    "born(p, d) & today - d >= 18 years -> adult(p); born(p, d) & d + 18 years > today -> ~adult(p)",
    "staff(e) & count(c : by(c, e)) >= 3 -> audit(e); staff(e) & count(c : by(c, e)) <= 2 -> ~audit(e)",
    "unique cap/2; cap(gold, 100); cost(c, n) & n <= cap(gold) -> ok(c); cost(c, n) & n > 100 -> ~ok(c)",
    "unique fee/2; ~near(Oslo); bag(b) & near(Oslo) -> fee(b, 1); bag(b) -> fee(b, 2)",
    "unique fee/2; sale; bag(b) -> fee(b, 1); bag(b) -> fee(b, 2) unless sale",
    "parent(x, a) & parent(x, b) & a != b -> two(x)",
    "boss(x, y) -> above(x, y); boss(x, y) & above(y, z) -> above(x, z); above(x, z) -> far(x, z) unless boss(x, z)",
    "sale(x) & today < 2020-01-01 -> cheap(x)",
    "wet(x) -> slow(x); ~wet(x) -> slow(x); rained(x) -> wet(x)",
    "forbid call wipe; permit call pay; forbid call pay if ~known(args.to); known(Ann)",
]


@pytest.mark.parametrize("text", RIGHT)
def test_a_right_policy_has_no_hole(text):
    assert found(text) == []


@pytest.mark.parametrize("path", [*ROOT.glob("examples/*/kb"), *ROOT.glob("benchmarks/guard_cases/*.kb")], ids=str)
def test_the_projects_own_policies_have_no_hole(path):
    report = check(path)
    assert [each for each in report.problems + report.notes if each.kind in KINDS] == []


def test_a_named_decision_that_nothing_concludes_fails(tmp_path, capsys):
    (kb := tmp_path / "policy.kb").write_text("late(C1)\nlate(c) -> ~refundable(c)\nlate(c) -> fined(c)\n")
    assert main(["check", "--kb", str(kb), "--decision", "fined"]) == 0
    assert main(["check", "--kb", str(kb), "--decision", "Refundable"]) == 1
    assert "No rule concludes Refundable" in capsys.readouterr().out


def test_a_listed_tool_with_conditions_and_no_permit_fails():
    tools = [{"name": "refund", "input_schema": {"type": "object", "properties": {"n": {"type": "number"}}}}]
    [finding] = found("confirm call refund if args.n > 50", tools=tools)
    assert (finding.severity, finding.kind) == ("problem", "no-conclusion")


def test_what_the_solver_has_no_time_for_is_a_note(monkeypatch):
    monkeypatch.setattr(holes, "MOST_SECONDS", 0)
    [finding] = found(HOLES[0][0])
    assert (finding.severity, finding.kind) == ("note", "undecided")
    assert "time ran out" in finding.message


def test_a_question_does_not_load_the_solver():
    code = (
        "import sys, whyso.checking, whyso.cli; whyso.Reasoner(whyso.KnowledgeBase.from_text('a(B1)'), mode='strict')"
    )
    code += ".ask('a(B1)'); sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Limits are whole numbers from 2 to 5, so these points meet every region that they can cut out.
POINTS = [Fraction(n, 2) for n in range(2, 13)]


def random_bands(rng):
    """Rules as (tests, tier, fee), where a test is (input, operator, limit)."""
    tiers = rng.choice([[None], ["gold", "silver", None]])
    return [
        (
            [(rng.choice([0, 0, 1]), rng.choice(list(TESTS)), rng.randint(2, 5)) for _ in range(rng.randint(1, 2))],
            rng.choice(tiers),
            rng.randint(0, 2),
        )
        for _ in range(rng.randint(2, 3))
    ]


def as_text(bands, rng):
    lines, helpers = [], []
    for at, (tests, tier, fee) in enumerate(bands):
        conditions = [f"{('weight', 'length')[which]}(b) {symbol} {limit}" for which, symbol, limit in tests]
        if rng.random() < 0.3:
            helpers.append(f"{conditions[0]} -> band{at}(b)")
            conditions[0] = f"band{at}(b)"
        lines.append(" & ".join([*conditions, *([f"tier(b, {tier})"] if tier else [])]) + f" -> fee(b, {fee})")
    return "; ".join([*lines, *helpers, FEE + "unique length/2; unique tier/2"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("WHYSO_SEEDS", 40))))
def test_the_holes_of_random_bands_are_those_that_brute_force_finds(seed):
    bands = random_bands(rng := random.Random(seed))
    tiers = {tier for _, tier, _ in bands} - {None} or {None}

    def applying(sizes, own_tier):
        return {
            line
            for line, (tests, tier, _) in enumerate(bands, 1)
            if tier in (None, own_tier) and all(TESTS[symbol](sizes[which], limit) for which, symbol, limit in tests)
        }

    def case_of(finding):
        facts = dict(re.findall(r"(weight|length|tier)\(X1, ([^)]+)\)", finding.message))
        return applying([Fraction(facts.get(name, 1)) for name in ("weight", "length")], facts.get("tier"))

    everywhere = [applying(sizes, tier) for sizes in product(POINTS, POINTS) for tier in tiers]
    clashes = {pair for lines in everywhere for pair in combinations(sorted(lines), 2)}
    findings = found(as_text(bands, rng))
    overlaps, gaps, dead = ([each for each in findings if each.kind == k] for k in ("overlap", "gap", "never-fires"))
    assert len(findings) == len(overlaps + gaps + dead)
    assert {tuple(rule.line for rule in each.statements) for each in overlaps} == {
        (one, other) for one, other in clashes if bands[one - 1][2] != bands[other - 1][2]
    }
    assert all({rule.line for rule in each.statements} <= case_of(each) for each in overlaps)
    assert {each.statements[0].line for each in dead} == set(range(1, len(bands) + 1)).difference(*everywhere)
    assert not any(map(case_of, gaps))
    # Where no rule can apply, and some condition is derived, no case is near to a covered one.
    assert bool(gaps) == (not all(everywhere)) or not any(everywhere)


@pytest.mark.parametrize("low, high", [("fee(b, 1)", "fee(b, 2)"), ("heavy(b)", "~heavy(b)")])
def test_an_overlap_among_many_bands_is_found_without_a_question_for_each_pair(low, high, monkeypatch):
    asked, allows = [], Solver.allows
    monkeypatch.setattr(Solver, "allows", lambda *args: asked.append(1) or allows(*args))
    bands = [f"weight(b, w) & w >= {n} & w < {n + 1 + (n == 40)} -> {high if n % 2 else low}" for n in range(60)]
    report = check(KnowledgeBase.from_text("\n".join(["unique weight/2", "unique fee/2", *bands])), inputs=["weight"])
    [overlap] = [each for each in (*report.problems, *report.notes) if each.kind == "overlap"]
    assert "weight(X1, 41)" in overlap.message and len(asked) < 500
