import json
from collections import Counter

import pytest

from whyso.errors import WhysoError
from whyso.evals.datasets.loading import load_cases, to_json_lines


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def cosmosqa(folder, passages=60):
    rows = [
        f"p{n}q{q},Passage {n} .,Question {q} ?,wrong a,right,wrong b,None of the above .,{(1, 1, 3)[q]}"
        for n in range(passages)
        for q in range(3)
    ]
    header = "id,context,question,answer0,answer1,answer2,answer3,label"
    return write(folder, "valid.csv", "\n".join([header, *rows]))


def test_json_lines_and_a_spreadsheet_give_the_same_cases(tmp_path):
    rows = [
        {
            "id": 1,
            "query": "flies(Zoë)",
            "premises": ["bird(Zoë)", "bird(x) -> flies(x)"],
            "expected": "proved",
        },
        {"id": 2, "query": "It rains", "context": "Dry; sunny.", "expected": False, "other": 1},
    ]
    lines = write(tmp_path, "cases.jsonl", "\r\n\r\n".join(map(json.dumps, rows)), "utf-8-sig")
    table = (
        "ID;Query;Premises;Context;Expected\r\n"
        '1;flies(Zoë);"bird(Zoë)\nbird(x) -> flies(x)";;TRUE\r\n2;It rains;;"Dry; sunny.";no\r\n'
    )
    cases = load_cases(lines)
    assert cases == load_cases(write(tmp_path, "cases.csv", table, "utf-16"))
    assert [(case.id, case.expected, len(case.premises)) for case in cases] == [
        ("1", "true", 2),
        ("2", "false", 0),
    ]
    assert load_cases(write(tmp_path, "saved.jsonl", to_json_lines(cases))) == cases


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"query": "p", "expected": true}\n{"query": ', r"a\.jsonl:2: this is not JSON"),
        ("a.jsonl", '{"query": "p"}', "`expected` is None"),
        ("a.jsonl", '{"query": "p", "expected": "maybe"}', "'maybe'. Use one of"),
        ("a.jsonl", '{"query": "p", "expected": true, "premises": "q"}', "must be a list"),
        ("a.jsonl", '{"id": 1, "query": "p", "expected": true}\n' * 2, "2 cases of a have the id '1'"),
        ("a.jsonl", "[1]", "one object"),
        ("a.jsonl", "\n", "has no cases"),
        ("a.csv", "claim,expected\np,true", "one column named query"),
        ("a.xml", "<data><text", "looks like quail"),
        ("a.csv", "id,context,question,answer0,answer1,answer2,answer3\na,b,c,d,e,f,g", "with labels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(WhysoError, match=message):
        load_cases(write(tmp_path, name, text))


def test_the_label_says_whether_the_right_option_was_picked(tmp_path):
    cases = load_cases(cosmosqa(tmp_path), split="all")
    assert len(cases) > 80
    for case in cases:
        assert case.query.endswith("is: right") == (case.expected == "true")
        assert "None of the above" not in case.query
        assert "Question 2" not in case.query


def test_any_prefix_is_balanced_and_spread_over_passages(tmp_path):
    path = cosmosqa(tmp_path)
    first = load_cases(path, limit=20)
    assert Counter(case.expected for case in first) == {"true": 10, "false": 10}
    assert len({case.context for case in first}) == 20
    assert first == load_cases(path, limit=30)[:20] != load_cases(path, limit=20, seed=1)


def test_no_seed_puts_a_passage_on_both_sides_of_the_split(tmp_path):
    path = cosmosqa(tmp_path)
    tuning, reported = (
        {case.context for seed in range(3) for case in load_cases(path, split=split, seed=seed)}
        for split in ("tuning", "reported")
    )
    assert 0 < len(tuning) < len(reported)
    assert not tuning & reported


def test_quail_leaves_out_unanswerable_questions(tmp_path):
    question = '<q id="{0}">Q{0}?<a correct="{1}">yes</a><a>no</a><a correct="{2}">not enough information</a></q>'
    questions = "".join(question.format(n, n < 10, n >= 10) for n in range(20))
    xml = f'<data><text id="t"><text_body> A tale. </text_body><questions>{questions}</questions></text></data>'
    cases = load_cases(write(tmp_path, "dev.xml", xml), split="all")
    assert {(case.context, case.query.split()[-1], case.expected) for case in cases} == {
        ("A tale.", "yes", "true"),
        ("A tale.", "no", "false"),
    }
    assert all(int(case.id.removeprefix("quail-t-")) < 10 for case in cases)


def test_recipe_explanations_never_reach_a_case(tmp_path):
    row = {
        "options": {"a": "soup", "b": "salad"},
        "answer": "a",
        "correctness_explanation": {"hot": "SECRET"},
    }
    text = json.dumps([row | {"query": f"Hot dish {n}"} for n in range(12)], indent=1)
    cases = load_cases(write(tmp_path, "QA.json", text), split="all")
    assert {(case.query.split()[-1], case.expected) for case in cases} == {
        ("soup", "true"),
        ("salad", "false"),
    }
    assert "SECRET" not in to_json_lines(cases)
