import itertools
from datetime import date, datetime

import pytest

from tests.support import ask, reasoner, verdict
from whyso import KnowledgeBase, Reasoner, WhysoError

MEALS = """
unique amount/2
closed reimbursable/1
meal(Lunch)
meal(Dinner)
meal(Party)
amount(Lunch, 75.00)
amount(Dinner, 92)
amount(Party, 30)
"includes alcohol"(Party)
meal(c) & amount(c, n) & n <= 75 -> reimbursable(c) unless "includes alcohol"(c)
"""


def test_a_proof_shows_its_values_and_what_was_absent():
    answer = ask(MEALS, "reimbursable(Lunch)")
    assert answer.verdict == "proved" and answer.proof[-1]["values"] == ["75.00 <= 75"]
    assert [each["conclusion"] for each in answer.proof if each["kind"] == "absent"] == ['"includes alcohol"(Lunch)']


@pytest.mark.parametrize("text", [MEALS, MEALS.replace("closed reimbursable/1", "")], ids=["closed", "open"])
def test_a_refusal_has_a_reason(text):
    over, party = ask(text, "reimbursable(Dinner)"), ask(text, "reimbursable(Party)")
    assert over.verdict == party.verdict == ("refuted" if "closed" in text else "unknown")
    assert [(each["line"], each["reason"]) for each in over.blocked] == [(11, "92 > 75")]
    assert party.blocked[0]["exception"] == '"includes alcohol"(Party)' and party.blocked[0]["proof"][0]["line"] == 10
    assert "92 > 75" in str(over) and "test.kb:11" in str(over)


def test_unique_refutes_other_values_and_a_what_if_replaces_the_stored_one():
    asked = reasoner(MEALS)
    assert asked.ask("amount(Dinner, 50)").verdict == "refuted"
    assert asked.ask("reimbursable(Dinner)", given=["amount(Dinner, 50)"]).verdict == "proved"
    assert asked.ask("reimbursable(Dinner)").verdict == "refuted"
    assert verdict(MEALS, "meal(Lunch)", given=["amount(Dinner, 50)", "amount(Dinner, 51)"]) == "inconsistent"


def test_arithmetic_is_exact():
    assert verdict("", "0.1 + 0.2 = 0.3 & 1 / 3 * 3 = 1 & 2027-03-01 - 2027-02-01 = 28") == "proved"
    assert ask("p(10)\np(n) & m = n / 3 -> third(m)", "third(?m)").bindings == [{"m": "10/3"}]
    assert ask("", "?d = today + 1").bindings == [{"d": "2027-02-01"}]


def test_today_is_set_by_the_host_and_recorded():
    kb = KnowledgeBase.from_text("spent(Taxi, 2026-12-01)\nspent(c, d) & today - d > 60 -> late(c)")
    answers = [Reasoner(kb, mode="strict", today=date(2027, 1, day)).ask("late(Taxi)") for day in (30, 31)]
    assert [(each.verdict, each.to_json()["today"]) for each in answers] == [
        ("unknown", "2027-01-30"),
        ("proved", "2027-01-31"),
    ]
    assert Reasoner(kb, mode="strict").ask("spent(Bus, ?d)", given=["spent(Bus, today)"]).bindings == [
        {"d": str(date.today())}
    ]


def test_totals_count_equal_amounts_on_different_rows():
    text = "by(C1, Ann)\nby(C2, Ann)\ncost(C1, 40)\ncost(C2, 40)\nperson(Bob)"
    assert verdict(text, "sum(n : by(c, Ann) & cost(c, n)) = 80 & sum(n : cost(_, n)) = 80") == "proved"
    assert verdict(text, "count(n : cost(c, n)) = 1 & count(c : by(c, Bob)) = 0") == "proved"
    assert verdict(text, "sum(n : by(c, Ann) & cost(c, n)) > 80") == "refuted"
    assert verdict(text, "count(c : by(c, Anne)) = 0") == "unknown"


def test_the_order_of_conditions_never_matters():
    facts = "total(Trip, 90)\nnights(Trip, 0)\ntotal(Stay, 90)\nnights(Stay, 2)\nhotel(Stay)"
    for conditions in itertools.permutations(["total(c, n)", "nights(c, k)", "n / k < 50", "hotel(c)"]):
        asked = reasoner(f"{facts}\n{' & '.join(conditions)} -> cheap(c)")
        assert asked.ask("cheap(?c)").bindings == [{"c": "Stay"}]


def test_absence_runs_forward_only():
    text = "closed listed/1\nperson(Ann)\nspy(x) -> listed(x)\nperson(x) -> ok(x) unless rude(x)\nthief(x) -> ~ok(x)"
    assert [verdict(text, each) for each in ("listed(Ann)", "spy(Ann)", "ok(Ann)", "thief(Ann)")] == [
        "refuted",
        "unknown",
        "proved",
        "unknown",
    ]


def test_an_exception_that_follows_by_cases_or_by_contraposition_applies():
    rules = "person(Ann)\nperson(x) -> ok(x) unless drunk(x)\nperson(x) -> stopped(x) unless ok(x)\n"
    for reason in ("beer(Ann) | wine(Ann)\nbeer(x) | wine(x) -> drunk(x)", "~drunk(x) -> steady(x)\n~steady(Ann)"):
        assert [verdict(rules + reason, each) for each in ("ok(Ann)", "stopped(Ann)")] == ["unknown", "proved"]


def test_prolog_negation_needs_a_closed_predicate():
    text = "person(Ann)\nperson(Bob)\nparent(Ann, Bob)\nchildless(X) :- person(X), \\+ parent(X, _)."
    assert ask(f"{text}\nclosed parent/2", "childless(?x)").bindings == [{"x": "Bob"}]
    assert verdict(f"{text}\nclosed parent/2", "parent(Bob, ?child)") == "refuted"
    with pytest.raises(WhysoError, match="closed parent/2"):
        reasoner(text)


@pytest.mark.parametrize(
    ("text", "query", "given", "cause"),
    [
        (MEALS, "reimbursable(Lunhc)", [], "mentions Lunhc"),
        (MEALS, "reimbursable(Lunch)", ['"had wine"(Lunch)'], 'nothing uses the premise "had wine"(Lunch)'),
        (MEALS, "reimbursable(Lunch)", ['"includes alcohol"(Lunhc)'], "Lunch may be Lunhc"),
        (MEALS + 'empty "includes alcohol"(Lunch)', "reimbursable(Lunch)", [], "is empty (test.kb:12)"),
        (MEALS + "meal(Tea)\nempty amount(Tea, _)", "reimbursable(Tea)", [], "is empty"),
        (MEALS + "empty amount(Tea, _)", "sum(n : amount(c, n)) < 500", [], "is empty"),
        (MEALS + '"includes alcohol"(lunch)', "reimbursable(Lunch)", [], "Lunch may be lunch"),
        (MEALS, 'amount(Dinner, "092")', [], "written another way"),
        ("unique team/2\nteam(Ann, Sales)", "team(Ann, Sals)", [], "written another way"),
        ("kind(Beer, alcohol)\nkind(x, _) -> ok(x) unless kind(x, alcohl)", "ok(Beer)", [], "alcohl may be alcohol"),
        ("flaged(C1)\nclaim(C1)\nclaim(c) -> ok(c) unless bad(c)\nflagged(c) -> bad(c)", "ok(C1)", [], "flaged"),
        ('"Amount (EUR)"(C1, 160)\nsum(n : amount(c, n)) < 100 -> ok', "ok", [], "Amount (EUR)"),
        ("closed owes/2\nowes(Ann, Bob)\nowes(Bob, Cy)\nempty owes(Ann, _)", "owes(Ann, Cy)", [], "is empty"),
        (MEALS + '"had wine"(Party)', "reimbursable(Lunch)", ['"had wine"(Lunch)'], "nothing uses the premise"),
        (MEALS, "reimbursable(Lunch)", ['"includes alcohol"(Lunhc) & meal(Lunch)'], "Lunch may be Lunhc"),
        (MEALS, "sum(n : amuont(c, n)) < 100", [], "amuont"),
        (MEALS + 'meal(c) -> ok(c) unless "includes alcohl"(c)', "ok(Party)", [], "includes alcohol"),
        ("kind(C1, Wine)\nkind(C2, wine)\nkind(c, _) -> ok(c) unless kind(c, wine)", "ok(C1)", [], "wine may be Wine"),
        ("red(C1)\nred(c) -> kind(c, Wine)\nred(c) -> ok(c) unless kind(c, wine)", "ok(C1)", [], "wine may be Wine"),
        (
            "meal(C1)\nempty drinks(C1)\ndrinks(c) -> wine(c) | beer(c)\nwine(c) | beer(c) -> alcohol(c)\n"
            "meal(c) -> ok(c) unless alcohol(c)",
            "ok(C1)",
            [],
            "is empty",
        ),
        ("closed flagged/1\n1: claim\n2: claim\nflagged(2)", "flagged(77)", [], "mentions 77"),
    ],
)
def test_a_slip_or_an_empty_cell_gives_unknown_with_the_cause(text, query, given, cause):
    answer = ask(text, query, given=given)
    assert answer.verdict == "unknown" and cause in " ".join(answer.notes)


def test_an_empty_cell_that_cannot_matter_or_is_filled_in_casts_no_doubt():
    text = MEALS + 'empty "includes alcohol"(Lunch)\nempty "includes alcohol"(Dinner)'
    assert verdict(text, "reimbursable(Dinner)") == "refuted"
    assert ask(text, "reimbursable(Lunch)").missing == ['~"includes alcohol"(Lunch)']
    assert verdict(text, "reimbursable(Lunch)", given=['~"includes alcohol"(Lunch)']) == "proved"


@pytest.mark.parametrize(
    ("text", "query", "message"),
    [
        ("t(x) -> a(x) unless b(x)\na(x) -> c(x)\nc(x) -> b(x)", "true", r"(?s)test.kb:1.*test.kb:3.*test.kb:2"),
        ("closed a/1\nt(x) & ~a(x) -> a(x)", "true", "depends on its own absence"),
        ("t(x) & count(y : a(y)) < 2 -> a(x)", "true", "depends on its own absence or total"),
        ("meal(c) & n <= 75 -> ok(c)", "true", "nothing gives n a value"),
        ("", "?n > 5", r"nothing gives \?n a value"),
        ("n > 5 -> big(n)", "big(?n)", "nothing gives n a value"),
        ("due(C1, 2027-01-01)\ndue(c, d) & d > 60 -> late(c)", "late(C1)", "test.kb:2: cannot compare the date"),
        ("p(C1, 0)\np(c, n) & 5 / n > 1 -> ok(c)", "ok(C1)", "divided by zero"),
        ("closed a/1\nt(x) -> a(x) | b(x)", "true", "a is closed"),
        ("closed a/1\nexists x. a(x)", "true", "a is closed"),
        ("", "sum(n : a(c, n) | b(c)) > 0", "^query: an alternative in this total does not use n"),
        ("amount(C1, 1,000)", "true", "one number or two"),
        ("due(C1, 2027-01-01)\ndue(c, today) -> urgent(c)", "true", "d = today"),
    ],
)
def test_what_has_no_clear_meaning_is_refused(text, query, message):
    with pytest.raises(WhysoError, match=message):
        reasoner(text).ask(query)


def test_a_premise_cannot_declare_a_predicate_closed():
    with pytest.raises(WhysoError, match="only a KB file"):
        reasoner(MEALS).ask("~meal(Lunch)", given=["closed meal/1"])


def test_unique_refutes_a_claim_about_its_one_value():
    assert [verdict(MEALS, f"exists n. amount(Dinner, n) & n {sign} 75") for sign in "<>"] == ["refuted", "proved"]
    assert verdict(MEALS, "amount(Dinner, ?n) & ?n <= 75") == "refuted"
    assert verdict(MEALS.replace("unique amount/2", ""), "amount(Dinner, ?n) & ?n <= 75") == "unknown"


def test_facts_joined_by_and_are_facts():
    assert verdict(MEALS, "reimbursable(Dinner)", given=["amount(Dinner, 70) & meal(Dinner)"]) == "proved"
    stored = MEALS + "meal(Tea) & amount(Tea, 99)"
    assert verdict(stored, "reimbursable(Tea)", given=["amount(Tea, 9)"]) == "proved"
    assert verdict("city(Berlin)\ncar(berlin) & red(berlin)", "car(Berlin)") == "unknown"


def test_a_total_over_alternatives_counts_each_solution_once():
    text = "a(C1, 10)\nb(C2)\nd(C3, 5)"
    assert verdict(text, "count(c : a(c, _) | b(c)) = 2 & sum(n : a(_, n) | d(_, n)) = 15") == "proved"


def test_absence_waits_for_the_search_among_unnamed_things():
    text = "person(Ann)\nperson(x) -> exists y. parent(x, y) & person(y)\nparent(x, y) & parent(y, z) -> old(x)\n"
    assert verdict(text + "closed old/1", "old(Ann)") == "proved"
    assert verdict(text + "person(x) -> young(x) unless old(x)", "young(Ann)") == "unknown"
    assert verdict(text + "~old(Ann)", "old(Ann)") == "inconsistent"


def test_a_premise_may_contradict_the_kb_through_a_rule_with_an_exception():
    assert verdict("bird(x) -> flies(x) unless penguin(x)\n~flies(Al)", "true", given=["bird(Al)"]) == "inconsistent"


def test_a_refusal_with_two_causes_gives_both():
    text = "closed ok/1\namount(C1, 92)\n~receipt(C1)\namount(c, n) & n <= 75 & receipt(c) -> ok(c)"
    assert [each.get("exception", each["reason"]) for each in ask(text, "ok(C1)").blocked] == [
        "92 > 75",
        "~receipt(C1)",
    ]


def test_a_time_of_day_is_ignored_in_today():
    assert reasoner(today=datetime(2027, 1, 31, 9)).ask("today = 2027-01-31").verdict == "proved"
