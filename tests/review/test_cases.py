"""The cases that a review shows."""

import json
import re
from pathlib import Path

import pytest

from tests.doubles import ScriptedSampler, always
from tests.review.support import DRAFT, LATE, LOST_EXCEPTION, RIGHT, SENTENCE, TODAY, item_for, kb_folder, outcomes
from whyso import WhysoError
from whyso.review import Review

ORDERS = Path(__file__).parents[2] / "examples/shop/kb/orders.json"


@pytest.fixture
def kb(tmp_path):
    return kb_folder(tmp_path)


def test_a_rule_is_shown_in_words_at_its_threshold_and_with_its_exception(kb):
    item = item_for(RIGHT, kb)
    assert item["sources"] == [SENTENCE]
    assert item["words"] == (
        "If the amount of claim C is more than 25, then claim C needs receipt, "
        "unless the category of claim C is mileage."
    )
    expected = {"": "yes", "amount: 25.01": "yes", "amount: 25": "unknown", "category: mileage": "unknown"}
    assert expected.items() <= outcomes(item).items()


def test_a_lost_exception_is_exposed_by_a_column_that_the_rule_does_not_read(kb):
    [outcome] = [each for change, each in outcomes(item_for(LOST_EXCEPTION, kb)).items() if "mileage" in change]
    assert outcome == "yes"


def test_a_row_that_the_draft_names_is_tried(kb):
    assert outcomes(item_for(LOST_EXCEPTION, kb, beside="excused(C3)"))["C3 as claim A"] == "yes"


def test_a_rule_that_no_row_meets_gets_cases(kb):
    shown = {case["test"]["note"].split("spent on: ")[1][:10]: case["outcome"] for case in item_for(LATE, kb)["cases"]}
    assert (shown["2026-12-02"], shown["2026-12-03"]) == ("yes", "unknown")


def test_a_total_counts_only_the_rows_that_the_case_lists(kb):
    rule = "claimant(c, e) & sum(n : claimant(m, e) & amount(m, n)) <= 75 -> fine(c)"
    (kb / "staff.csv").write_text("Name,Grade\nDana,1\nLuis,2\n")
    shown = outcomes(item_for(rule, kb))
    assert (shown["amount: 75"], shown["amount: 75.01"]) == ("yes", "unknown")
    assert [each for change, each in shown.items() if change.startswith("one more: Claim B")] == ["unknown"]


def test_a_total_by_a_name_that_is_no_tables_key_counts_no_real_row(kb):
    rule = "claimant(c, e) & sum(n : claimant(m, e) & amount(m, n)) <= 75 -> fine(c)"
    shown = outcomes(item_for(rule, kb))
    assert (shown["amount: 75"], shown["amount: 75.01"]) == ("yes", "unknown")


@pytest.mark.parametrize(("test", "rows"), [("> 3", {4: "yes", 3: "unknown"}), ("< 4", {3: "yes", 4: "unknown"})])
def test_a_count_is_shown_on_both_sides(kb, test, rows):
    (kb / "staff.csv").write_text("Name,Grade\nDana,1\nLuis,2\n")
    cases = item_for(f"staff(e) & count(c : claimant(c, e)) {test} -> busy(e)", kb)["cases"]
    assert rows.items() <= {case["test"]["note"].count("claimant"): case["outcome"] for case in cases}.items()


def test_the_example_is_one_that_no_other_rule_decides(kb):
    item = item_for("amount(c) <= 50 -> documented(c)", kb, beside='"has receipt"(c) -> documented(c)')
    assert outcomes(item)["amount: 50.01"] == "unknown"


def test_each_alternative_has_its_own_example(kb):
    cases = item_for("amount(c) > 100 | category(c, taxi) -> checked(c)", kb)["cases"]
    assert [case["outcome"] for case in cases if case["purpose"] == "example"] == ["yes", "yes"]


def test_an_exception_with_a_threshold_is_shown_on_both_sides(kb):
    shown = outcomes(item_for('category(c, meal) -> paid(c) unless ~"has receipt"(c) & amount(c) > 90', kb))
    assert (shown["amount: 90.01; has receipt: no"], shown["amount: 90; has receipt: no"]) == ("unknown", "yes")


def test_a_threshold_is_found_though_an_earlier_condition_fails_soon_after_it(kb):
    shown = outcomes(item_for("fine(c) & amount(c) < 60 -> paid(c)", kb, beside="amount(c) < 61 -> fine(c)"))
    assert (shown["amount: 59.99"], shown["amount: 60"]) == ("yes", "unknown")


def test_a_computed_value_is_the_outcome(kb):
    item = item_for("category(c, meal) -> refund(c, amount(c) / 2)", kb, beside="unique refund/2")
    assert outcomes(item)[""] == "21.25"
    assert item["cases"][0]["test"]["query"] == 'refund("claim A", 21.25)'


def test_a_draft_needs_no_tables():
    shown = outcomes(item_for("bird(x) & weight(x, n) & n < 20 -> flies(x) unless penguin(x)"))
    assert {"": "yes", "weight: 19": "yes", "weight: 20": "unknown", "penguin: yes": "unknown"}.items() <= shown.items()


def test_the_solver_supplies_facts_about_several_things():
    cases = item_for("parent(x, y) & age(y, n) & n < 18 -> gets_benefit(x)")["cases"]
    shown = {case["change"].rpartition(" ")[2]: case["outcome"] for case in cases}
    assert (shown["17"], shown["18"]) == ("yes", "unknown")


def test_a_rule_that_cannot_apply_says_so(kb):
    item = item_for("amount(c) > 25 & amount(c) < 20 -> odd(c)", kb)
    assert item["cases"] == []
    assert "No case was found" in item["checks"][0]


def test_a_search_that_runs_out_of_time_says_so(kb):
    assert "--timeout" in item_for(RIGHT, kb, timeout=0)["checks"][0]


def test_cases_that_another_rule_decides_say_so(kb):
    assert "same outcome" in item_for(LOST_EXCEPTION, kb, beside="claims(c) -> needs_receipt(c)")["checks"][0]


def test_a_contradiction_is_shown_and_is_no_test(kb):
    review = Review(f"category(c, mileage) -> ~needs_receipt(c)\n[draft] {LOST_EXCEPTION}  # {SENTENCE}", kb)
    [item] = review.items()
    [case] = [each for each in item["cases"] if each["outcome"] == "inconsistent"]
    review.approve(item)
    assert "contradicts itself" in case["says"]
    assert review.tests and case["id"] not in review.tests


def test_the_authorizer_decides_the_cases_of_an_action_rule():
    permit = "permit call refund if orders[args.order_id].customer = context.customer"
    shown = outcomes(item_for("confirm call refund if args.amount > 100", ORDERS, beside=permit))
    assert (shown[""], shown["the call's amount: 100"]) == ("needs confirmation", "allowed")


@pytest.mark.parametrize("many", ["size(args.guests)", "count(g : g in args.guests & g.age < 18)"])
def test_a_list_in_a_call_is_shown_on_both_sides_of_its_limit(many):
    cases = item_for(f"forbid call book if {many} > 3", beside="permit call book")["cases"]
    lengths = {(len(case["test"]["call"]["args"]["guests"]), case["outcome"]) for case in cases}
    assert {(4, "blocked"), (3, "allowed")} <= lengths


FREEZES = """members(m) -> frozen(m, sum(f.days : f in freezes & f.member_id = m))
unique frozen/2
closed may_freeze/1
"""
MAY_FREEZE = "members(m) & frozen(m) < 60 -> may_freeze(m)"
CALLS = "permit call freeze if args.member = context.member\nforbid call freeze if ~may_freeze(args.member)"


@pytest.fixture
def gym(tmp_path):
    (tmp_path / "members.csv").write_text("Member,Plan\nM1,basic\nM2,premium\n")
    (tmp_path / "freezes.csv").write_text("Id,Member id,Days\nF1,M2,20\n")
    (tmp_path / "totals.kb").write_text(FREEZES)
    return tmp_path


def test_a_threshold_on_a_total_that_another_rule_takes_is_shown(gym):
    item = item_for(MAY_FREEZE, gym)
    shown = {change.rpartition("days: ")[2]: outcome for change, outcome in outcomes(item).items()}
    assert (shown["59)"], shown["60)"], item["checks"]) == ("yes", "no", [])


def test_a_call_names_a_row_that_other_rules_and_other_files_drafts_let_through(gym):
    (gym / "other.kb").write_text(f"[draft] {MAY_FREEZE}")
    item = item_for("confirm call freeze if args.days > 14", gym, beside=CALLS)
    assert (outcomes(item)[""], outcomes(item)["the call's days: 14"]) == ("needs confirmation", "allowed")
    assert item["cases"][0]["test"]["call"]["args"] == {"member": "member A", "days": 15} and not item["checks"]


def test_a_cap_over_the_history_is_put_in_words_and_shown_on_both_sides(gym):
    earlier = "sum(c.args.days : c in history & c.name = freeze & c.ok)"
    cap = f"forbid call freeze if args.days + frozen(args.member) + {earlier} > 60"
    item = item_for(cap, gym, beside=f"{CALLS}\n{MAY_FREEZE}")
    assert item["words"] == (
        "If the call's days plus the frozen of the call's member plus the total of the days of earlier call C where "
        "(earlier call C is a call of freeze and earlier call C has succeeded) is more than 60, "
        "then the call of freeze is forbidden."
    )
    totals = {
        (sum(map(int, re.findall(r"days: (\d+)", case["test"]["note"]))), case["outcome"])
        for case in item["cases"]
        if case["purpose"] in ("example", "threshold")
    }
    assert totals == {(61, "blocked"), (60, "allowed")} and not item["checks"]


@pytest.mark.parametrize(
    ("logic", "beside", "threshold"),
    [
        ("category(c, meal) & size_of(c, n) & n < 9 -> paid(c)", "claims(c) -> size_of(c, 1)", "N is less than 9"),
        (
            "category(c, meal) & amount(c) < 90 -> paid(c)",
            "amount(c) >= 90 -> paid(c)",
            "the amount of claim C is less than 90",
        ),
        (
            "category(c, meal) -> paid(c) unless category(c, taxi) & amount(c) > 90",
            "",
            "the amount of claim C is more than 90",
        ),
    ],
)
def test_a_threshold_that_no_case_shows_is_named(kb, logic, beside, threshold):
    [check] = item_for(logic, kb, beside=beside)["checks"]
    assert check.startswith("No case shows") and check.endswith(f": {threshold}.")


def test_a_declaration_and_a_constant_are_put_in_words():
    items = Review(
        "# CHECK: Look.\n[draft] const LIMIT = 75\n[draft] closed remote/1\n# NOT TRANSLATED line 3: Be fair."
    ).items()
    assert [each["words"] for each in items] == [
        "LIMIT stands for 75.",
        "“… is remote” is false wherever no statement makes it true.",
    ]
    assert items[0]["checks"] == ["Look."]


def reader(question, _):
    """Answers as the sentence does, for the numbered cases about receipts, and proposes a ride by bus."""
    if "needs receipt" not in question:
        return json.dumps({"answers": [{"case": 1, "answer": "cannot tell"}]})
    lines = question.partition("Cases:\n")[2].partition("\n\n")[0].splitlines()
    answers = [
        {
            "case": at,
            "reason": "Section 3.",
            "answer": "no" if "mileage" in line or line.endswith("amount: 25") else "yes",
        }
        for at, line in enumerate(lines, 1)
    ]
    proposed = [
        {"changes": [{"field": field, "value": value}], "reason": "Buses.", "answer": answer}
        for field, value, answer in [("category", "bus", "no"), ("amount", "900", "yes"), ("colour", "red", "no")]
    ]
    return json.dumps({"answers": answers, "proposed": proposed})


def test_the_second_models_disagreements_come_first(kb):
    model = ScriptedSampler(reader)
    review = Review(DRAFT.replace(RIGHT, LOST_EXCEPTION), kb, today=TODAY, model=model, document="The policy.")
    first, second = review.items()
    disputed = [case for case in first["cases"] if case["disagreement"]]
    assert (first["logic"], second["logic"]) == (LOST_EXCEPTION, LATE)
    assert ["mileage" in disputed[0]["change"], disputed[1]["change"]] == [True, "category: bus"]
    assert len(disputed) == 2 and not any(case["disagreement"] for case in second["cases"])
    for question in model.questions:
        assert "The policy." in question
        assert not any(hint in question for hint in ("->", "nothing shows", "=>", "more than", SENTENCE))
    review.items()
    assert len(model.requests) == 2


@pytest.mark.parametrize("reply", ["Fine.", '{"answers": [{"case": 1, "answer": "cannot tell"}]}'])
def test_an_unreadable_or_partial_reply_is_not_taken_for_agreement(kb, reply):
    assert "has not checked" in item_for(RIGHT, kb, model=always(reply), document="The policy.")["checks"][0]


def test_a_model_needs_the_document(kb):
    with pytest.raises(WhysoError, match="--document"):
        Review(DRAFT, kb, model=always("{}"))
