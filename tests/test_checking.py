"""Conflicts, expected answers, bounds and the command."""

import json
from datetime import date
from pathlib import Path

import pytest

from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.checking import check
from whyso.cli import main

EXAMPLE = Path(__file__).parents[1] / "examples" / "expenses"
BIRDS = KnowledgeBase.from_text("bird(Tweety)\nbird(Pingu)\nbird(x) -> flies(x)")


def conflicts_in(*lines, **options):
    report = check(KnowledgeBase.from_text("\n".join(lines)), **options)
    return sorted([each.line for each in found.statements] for found in report.problems if found.kind == "conflict")


def test_each_conflict_comes_once_with_only_its_statements():
    lines = ["penguin(Pingu)", "bird(Tweety)", "penguin(x) -> bird(x)", "bird(x) -> flies(x)"]
    lines += ["penguin(x) -> ~flies(x)", "open(Shop)", "~open(Shop)"]
    assert conflicts_in(*lines) == [[1, 3, 4, 5], [6, 7]]


def test_two_values_of_a_unique_predicate_conflict():
    assert conflicts_in("unique age/2", "age(Ann, 30)", "age(Bob, 30)", "age(Ann, 31)") == [[1, 2, 4]]


def test_a_conflict_that_needs_a_case_split():
    lines = ["hot(Tea) | cold(Tea)", "hot(x) -> wet(x) | dry(x)", "cold(x) -> wet(x)", "~wet(Tea)", "~dry(Tea)"]
    assert conflicts_in(*lines) == [[1, 2, 3, 4, 5]]


def test_a_conflict_can_depend_on_the_date():
    lines = ["due(c1, 2027-01-10)", "due(c, d) & today > d -> late(c)", "~late(c1)"]
    assert conflicts_in(*lines, today=date(2027, 1, 9)) == []
    assert conflicts_in(*lines, today=date(2027, 1, 11)) == [[1, 2, 3]]


def test_conflicts_are_capped_and_the_report_says_so():
    report = check(KnowledgeBase.from_text("\n".join(f"ok(c{n})\n~ok(c{n})" for n in range(30))))
    assert len(report.problems) == 20
    assert "more than 20 conflicts" in report.incomplete[0]


def test_a_check_that_ran_out_of_time_does_not_pass():
    report = check(BIRDS, timeout=0)
    assert not report.passed and not report.problems
    assert "time ran out" in str(report) and "Passed" not in str(report)


def test_a_check_that_met_a_bound_does_not_pass():
    text = "person(Ann)\nperson(x) -> exists y (parent(y, x) & person(y))\nparent(x, y) -> ~parent(y, x)"
    report = check(KnowledgeBase.from_text(text))
    assert not report.passed and not report.problems
    assert "depth 3" in report.incomplete[0]


def test_wrong_and_broken_expectations_are_cited_and_the_rest_go_on():
    cases = [
        {"query": "flies(Tweety)", "expected": "proved"},
        {"query": "flies(Rex)", "expected": "proved"},
        {"query": "flies(Rex)", "premises": ["bird(Rex)"], "expected": "proved"},
        {"query": "flies(", "expected": "proved"},
        {"query": "flies(Pingu)", "expected": "yes"},
        {"query": "flies(?x)", "expected": "proved", "bindings": [{"x": "Tweety"}, {"x": "Pingu"}]},
        {"query": "flies(?x)", "expected": "proved", "bindings": [{"x": "Tweety"}]},
        {"expected": "proved"},
    ]
    report = check(Reasoner(BIRDS, mode="strict"), expected=cases)
    assert [each.statements[0].line for each in report.problems] == [2, 4, 5, 7, 8]
    assert "bird(Rex)" in report.problems[0].message
    assert report.answers_checked == len(cases)


@pytest.mark.parametrize(
    "options",
    [
        *({"expected": each} for each in ([], "no-such-file.jsonl", {"query": "flies(Pingu)"}, 5)),
        *({"timeout": each} for each in (-1, "3")),
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(WhysoError):
        check(BIRDS, **options)


def test_the_expenses_example_passes_on_its_date_only(capsys):
    command = ["check", "--kb", str(EXAMPLE / "kb"), "--expected", str(EXAMPLE / "questions.jsonl"), "--today"]
    assert main([*command, "2027-01-31"]) == 0
    assert "0 problem(s), 0 note(s)" in capsys.readouterr().out
    assert main([*command, "2026-01-31"]) == 1


def test_the_command_cites_file_and_line_as_json(tmp_path, capsys):
    (tmp_path / "staff.csv").write_text("Name,Is manager\nAnn,yes\nBob,no\n")
    (tmp_path / "rules.kb").write_text('staff(x) -> "is manager"(x)\n')
    assert main(["check", "--kb", str(tmp_path), "--json"]) == 1
    (problem,) = json.loads(capsys.readouterr().out)["problems"]
    assert {(Path(each["file"]).name, each["line"]) for each in problem["statements"]} == {
        ("rules.kb", 1),
        ("staff.csv", 3),
    }


def test_a_warning_from_loading_is_a_note_that_fails_only_on_request(tmp_path, capsys):
    (tmp_path / "costs.csv").write_text("Item,Cost\nPen,2\nInk,3\nTotal,5\n")
    assert main(["check", "--kb", str(tmp_path)]) == 0
    assert "costs.csv:4" in capsys.readouterr().out
    assert main(["check", "--kb", str(tmp_path), "--fail-on-notes"]) == 1


def test_control_characters_do_not_reach_the_terminal(tmp_path, capsys):
    (tmp_path / "a.kb").write_text("bird(Tweety)\n")
    (tmp_path / ".cases.jsonl").write_text("\x1b[2J\n")
    assert main(["check", "--kb", str(tmp_path), "--expected", str(tmp_path / ".cases.jsonl")]) == 1
    assert "\x1b" not in capsys.readouterr().out


def test_a_condition_that_nothing_states_fails_unless_it_is_named_as_an_input(tmp_path, capsys):
    (tmp_path / "a.kb").write_text('bird(Tweety)\nbird(x) & "is healthy"(x) -> flies(x)')
    assert main(["check", "--kb", str(tmp_path)]) == 1
    assert '--input "is healthy"' in capsys.readouterr().out
    assert main(["check", "--kb", str(tmp_path), "--input", "is_healthy"]) == 0
