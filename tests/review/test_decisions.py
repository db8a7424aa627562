"""What each decision does to the draft's file, and to the file of cases."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from tests.review.support import DRAFT, LATE, LOST_EXCEPTION, RIGHT, SENTENCE, TODAY, kb_folder
from whyso import Reasoner, WhysoError
from whyso.cli import main
from whyso.evals.datasets.loading import load_cases, to_json_lines
from whyso.review import ChangedMeanwhile, ReviewOfFile
from whyso.review.wording import item_lines

SHOP = Path(__file__).parents[2] / "examples/shop/kb"


def opened(tmp_path, draft=DRAFT):
    folder = kb_folder(tmp_path, draft)
    return ReviewOfFile(folder / "policy.kb", folder, today=TODAY)


def accuracy_is_full(review, *more):
    words = ["eval", str(review.cases), "--kb", str(review.path.parent), "--method", "strict", "--min-accuracy", "1"]
    return main([*words, *more]) == 0


def test_only_an_approved_statement_gives_verified(tmp_path):
    review = opened(tmp_path)
    reasoner = Reasoner(review.path.parent, mode="strict")
    assert reasoner.ask("needs_receipt(C1)").verdict == "likely"
    review.approve(review.items()[1])
    assert review.path.read_text() == DRAFT.replace(f"[draft] {RIGHT}", RIGHT)
    assert reasoner.ask("needs_receipt(C1)").verified


def test_saved_cases_pass_on_any_day_and_without_their_rows_until_the_rule_is_broken(tmp_path):
    review = opened(tmp_path)
    for item in review.items():
        review.approve(item)
    table = review.path.with_name("claims.csv")
    table.write_text(table.read_text().replace("C1,", "C9,").replace("42.50", "3.00"))
    assert accuracy_is_full(review, "--today", "2031-05-05")
    review.path.write_text(review.text.replace("> 25", ">= 25"))
    assert not accuracy_is_full(review)


def test_saved_calls_pass_until_the_rule_is_broken(tmp_path):
    (tmp_path / "orders.json").write_bytes((SHOP / "orders.json").read_bytes())
    (path := tmp_path / "policy.kb").write_text(
        (SHOP / "policy.kb").read_text().replace("\nforbid", "\n[draft] forbid")
    )
    review = ReviewOfFile(path, tmp_path, today=TODAY, timeout=None)
    for item in review.items():
        review.approve(item)
    assert path.read_text() == (SHOP / "policy.kb").read_text()
    assert {each["query"] for each in review.tests.values()} >= {"allowed", "blocked"}
    assert accuracy_is_full(review)
    path.write_text(review.text.replace("REFUND_DAYS = 30", "REFUND_DAYS = 31"))
    assert not accuracy_is_full(review)


def test_a_wrong_case_fails_until_the_draft_is_corrected(tmp_path):
    review = opened(tmp_path, f"[draft] {LOST_EXCEPTION}  # {SENTENCE}\n")
    [item] = review.items()
    review.mark_wrong(next(case for case in item["cases"] if "mileage" in case["change"]))
    review.approve(item)
    assert not accuracy_is_full(review)
    review.path.write_text(RIGHT)
    assert accuracy_is_full(review)


def saved(review, case):
    return next(each for each in map(json.loads, review.cases.read_text().splitlines()) if each["id"] == case["id"])


def test_a_case_judged_wrong_stays_so_in_later_sessions_even_after_a_correction(tmp_path):
    review = opened(tmp_path, f"[draft] {LOST_EXCEPTION}")
    case = next(each for each in review.items()[0]["cases"] if each["change"] == "amount: 25")
    review.mark_wrong(case)
    for logic, is_wrong in [(LOST_EXCEPTION, True), (LOST_EXCEPTION.replace(">", ">=", 1), False)] * 2:
        review = opened(tmp_path, f"[draft] {logic}")
        review.approve(item := review.items()[0])
        assert case["id"] in [each["id"] for each in item["cases"]]
        assert ("judged this WRONG" in "".join(item_lines(item))) == is_wrong
        assert saved(review, case)["expected"] == "true"


def test_another_outcome_on_another_day_does_not_replace_a_case_judged_wrong(tmp_path):
    review = opened(tmp_path, f"[draft] {LATE}")
    review.mark_wrong(case := review.items()[0]["cases"][0])
    judged = saved(review, case)
    later = ReviewOfFile(review.path, review.path.parent, today=TODAY - timedelta(1))
    later.approve(item := later.items()[0])
    assert {each["id"]: each["outcome"] for each in item["cases"]}[case["id"]] != case["outcome"]
    assert saved(review, case) == judged


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_rejected_statement_keeps_its_sentence_and_the_rest_keeps_its_bytes(tmp_path, end):
    lines = ["# Ours\x0c", "[draft] amount(c) > 25 ->  # line 4: Above 25,", "    big(c)  # it is big.", "late(C1)", ""]
    review = opened(tmp_path, end.join(lines))
    review.reject(review.items()[0])
    lines[1:3] = ["# REJECTED amount(c) > 25 ->  # line 4: Above 25,", "#       big(c)  # it is big."]
    assert review.path.read_bytes().decode() == end.join(lines)
    assert review.pending == [] and not review.cases.exists()


def test_an_edit_stays_a_draft_with_its_sentence_and_gets_new_cases(tmp_path):
    review = opened(tmp_path)
    [item] = review.items([review.edit(review.items()[1], RIGHT.replace("25", "30"))])
    assert review.path.read_text() == DRAFT.replace("> 25", "> 30")
    assert "amount: 30.01" in [case["change"] for case in item["cases"]]


@pytest.mark.parametrize("logic", ["amount(c) >", "p(C1)\nq(C1)", "n > 3 -> big(c)", "# nothing", "[draft]"])
def test_an_edit_that_does_not_load_changes_nothing(tmp_path, logic):
    review = opened(tmp_path)
    with pytest.raises(WhysoError):
        review.edit(review.items()[1], logic)
    assert review.path.read_text() == review.text == DRAFT


def test_a_statement_that_others_need_cannot_be_rejected(tmp_path):
    review = opened(tmp_path, draft := "[draft] unique fee/2\nfee(c) > 3 -> dear(c)\n")
    with pytest.raises(WhysoError, match="fee"):
        review.reject(review.items()[0])
    assert review.path.read_text() == draft


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    review = opened(tmp_path)
    review.path.write_text(changed := DRAFT + "late(C1)\n")
    with pytest.raises(ChangedMeanwhile):
        review.approve(review.items()[0])
    assert review.path.read_text() == changed and not review.cases.exists()


def test_a_persons_own_cases_are_kept_and_another_file_is_refused(tmp_path):
    review = opened(tmp_path)
    review.cases.write_text(own := '{"query": "late(C1)", "expected": "unknown"}\n')
    review.approve(review.items()[0])
    assert review.cases.read_text().startswith(own) and review.tests
    with pytest.raises(WhysoError, match="--cases"):
        ReviewOfFile(review.path, cases=review.path)


def test_a_draft_of_the_first_version_is_approved_one_statement_at_a_time(tmp_path):
    header = "# DRAFT of policy.md, written by a model."
    review = opened(tmp_path, f"{header} Nobody has reviewed it.\n{LATE}\n{RIGHT}\n")
    review.approve(review.items()[1])
    assert review.path.read_text() == f"{header}\n[draft] {LATE}\n{RIGHT}\n"


def run(tmp_path, monkeypatch, *typed, draft=DRAFT, more=()):
    folder, keys = kb_folder(tmp_path, draft), iter(typed)
    for stream in ("stdin", "stdout") if typed else ():
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(keys))
    assert main(["review", str(folder / "policy.kb"), "--kb", str(folder), *more]) == 0
    return (folder / "policy.kb").read_text()


def test_the_command_asks_until_each_statement_is_decided(tmp_path, monkeypatch, capsys):
    typed = ["what", "r", "1", "e", "amount(c) >", "e", RIGHT.replace("25", "30"), "a"]
    text = run(tmp_path, monkeypatch, *typed)
    assert text == DRAFT.replace("[draft] ", "# REJECTED ", 1).replace("[draft] ", "").replace("> 25", "> 30")
    out = capsys.readouterr().out
    assert "Nothing was changed" in out and "With amount: 30.01 => claim A needs receipt. Right?" in out


def test_quitting_keeps_what_was_decided(tmp_path, monkeypatch, capsys):
    assert run(tmp_path, monkeypatch, "a", "q") == DRAFT.replace("[draft] ", "", 1)
    assert "still drafts: 1." in capsys.readouterr().out


def test_a_repeated_statement_is_asked_about_twice(tmp_path, monkeypatch):
    assert run(tmp_path, monkeypatch, "a", "r", draft="[draft] late(C1)\n" * 2) == "late(C1)\n# REJECTED late(C1)\n"


def test_with_no_terminal_the_review_is_printed(tmp_path, monkeypatch, capsys):
    draft = DRAFT + "# NOT TRANSLATED line 9: Be \x1b[2Jfair.\n"
    assert run(tmp_path, monkeypatch, draft=draft) == draft
    out = capsys.readouterr().out
    assert SENTENCE in out and "Not in the draft: line 9: Be \\x1b[2Jfair." in out
    run(tmp_path, monkeypatch, more=["--json"])
    assert [each["logic"] for each in json.loads(capsys.readouterr().out)["statements"]] == [LATE, RIGHT]


def test_saved_cases_survive_being_written_again_by_eval(tmp_path):
    review = opened(tmp_path, f"{DRAFT}[draft] permit call pay if args.amount < 5\n")
    for item in review.items():
        review.approve(item)
    (copy := tmp_path / "copy.jsonl").write_text(to_json_lines(cases := load_cases(review.cases)))
    assert load_cases(copy) == cases and any(case.call for case in cases) and cases[0].clock.today == TODAY


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"call": "pay"}, "`call` must"),
        ({"call": {"name": "pay"}}, "needs confirmation"),
        ({"today": "Monday"}, "2027-01-31"),
        ({"facts": "late(C1)"}, "`facts` must"),
    ],
)
def test_a_mistyped_case_is_refused_with_its_line(tmp_path, fields, named):
    (path := tmp_path / "policy.cases").write_text(json.dumps({"query": "late(C1)", "expected": True} | fields))
    with pytest.raises(WhysoError, match=f"policy.cases:1: .*{named}"):
        load_cases(path)
