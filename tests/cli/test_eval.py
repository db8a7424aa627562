import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.doubles import KEY, Loopback, ScriptedEntailment, always, in_order
from whyso.checking import check
from whyso.cli import main
from whyso.evals.cases import Case
from whyso.evals.methods.variants import Variant
from whyso.evals.runner import evaluate
from whyso.prover.entailment import Judgement

KB = "beagle(Pip)\nbeagle(x) -> dog(x)\ndog(x) -> ~cat(x)\ncanine(x) -> barks(x)\n"
LABELS = {"dog(Pip)": "proved", "cat(Pip)": False, "barks(Pip)": False, "beagle(Pip)": False, "dog(Pip": True}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.kb").write_text(KB)
    rows = [{"id": f"\x1b[2J[red]{n}", "query": q, "expected": e} for n, (q, e) in enumerate(LABELS.items())]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return ["eval", "cases.jsonl", "--kb", "pets.kb", "--method", "strict"]


def counts(capsys):
    (row,) = json.loads(capsys.readouterr().out)["figures"]
    return [row[name] for name in ("right", "wrong", "abstained", "errors")], row["failed_at"]


def test_wrong_answers_abstentions_and_errors_are_counted_apart(files, capsys):
    assert main([*files, "--json"]) == 0
    assert counts(capsys) == ([2, 1, 1, 1], {"search": 1, "proof": 1, "input": 1})
    main([*files, "--json", "--unknown-is-false"])
    assert counts(capsys)[0] == [3, 1, 0, 1]


def test_an_edit_to_the_kb_is_measured(files, capsys, tmp_path):
    main(files)
    (tmp_path / "pets.kb").write_text(f"{KB}~barks(Pip)\n")
    capsys.readouterr()
    main([*files, "--json"])
    assert counts(capsys)[0] == [3, 1, 0, 1]


def test_the_threshold_fails_a_low_or_unfinished_run(files, capsys, tmp_path):
    assert main([*files, "--limit", "2", "--min-accuracy", "1"]) == 0
    assert main([*files, "--time-limit", "0", "--min-accuracy", "1"]) == 1
    assert main([*files, "--min-accuracy", "0.4"]) == 0
    assert main([*files, "--min-accuracy", "0.5", "--report", "report.html"]) == 1
    printed = capsys.readouterr()
    assert "40.0% (12-77)" in printed.out
    assert "\\x1b[2J[red]4" in printed.err
    assert "Accuracy against cost" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_without_matplotlib_the_report_has_its_tables_and_says_how_to_get_plots(files, capsys, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main([*files, "--report", "report.html"]) == 0
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "40.0% (12-77)" in report and "<img" not in report
    assert ".[plots]" in report and ".[plots]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method best", "no method 'best'"),
        ("--method strict", "there twice"),
        ("--method self-consistency@1", "from 2 to"),
        ("--prompt thought=v1", "No chosen method reads"),
        ("--method pacs --prompt thought=v99", "no version 'v99'"),
        ("--method pacs --set width=2", "no setting 'width'"),
        ("--method pacs --set depth=0", "at least 1"),
        ("--method pacs --set depth", "a name and a value"),
        ("--min-accuracy 90", "from 0 to 1"),
        ("--report cases.jsonl", "ends in .html"),
        ("--report nowhere/report.html", "no folder"),
        ("--save-cases pets.kb", "exists"),
        ("--limit -1", "at least 1"),
        ("--kb missing.kb", "cannot read"),
    ],
)
def test_a_bad_option_is_refused_before_any_model_loads(files, capsys, options, message):
    assert main([*files, *options.split()]) == 2
    assert message in capsys.readouterr().err


def dogs_are_canines():
    return ScriptedEntailment(
        judge=lambda one, other: Judgement(0.99 * ("dog" in one and "canine" in other), 0), nearest=in_order
    )


def test_each_method_reads_the_kb_in_its_own_way(files, monkeypatch):
    monkeypatch.setattr("whyso.evals.methods.resources.load_entailment", lambda *_, **prompts: dogs_are_canines())
    thinker = always("Thought: A beagle is a canine.\nLogic: beagle(x) -> canine(x)\n", "thinker")
    reader = always("Answer: true", "reader")
    variants = [*map(Variant, ["strict", "llm-th", "llm-th-untyped"]), Variant("pacs", thinker)]
    case = Case(id="pip", query="barks(Pip)", expected="true")
    evaluation = evaluate([case], [*variants, Variant("retrieval-cot", reader)], run="run", kb="pets.kb")
    assert [(each.result.attempt.verdict, each.result.attempt.stage) for each in evaluation.outcomes] == [
        ("unknown", "search"),
        ("likely", "bridging"),
        ("likely", "bridging"),
        ("likely", "vote"),
        ("likely", "vote"),
    ]
    question = reader.requests[0].messages[-1][1]
    assert "Pip is beagle." in question
    assert "then x barks." in question


def test_a_killed_run_pays_again_only_for_the_request_in_flight(files, tmp_path):
    reached = threading.Event()

    def answer(body, number):
        if number == 3:
            reached.set()
            server.closed.wait()
        return "Answer: true"

    options = "eval cases.jsonl --method cot --model openai:loopback --concurrency 1 --run run --json"
    command = [sys.executable, "-c", "import sys, whyso.cli; sys.exit(whyso.cli.main())", *options.split()]
    with Loopback(answer) as server:
        environment = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY}
        with subprocess.Popen(command, env=environment) as process:
            reached.wait(120)
            process.kill()
        output = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    # One request for each of the four cases that parse, and the one that was in flight.
    assert (len(json.loads(output)["outcomes"]), len(server.bodies)) == (5, 4 + 1)
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "run").iterdir())


def test_given_and_bindings_are_read_and_each_miss_is_listed(files, capsys, tmp_path):
    rows = [
        {"id": "a", "query": "barks(Pip)", "given": ["canine(Pip)"], "expected": "proved"},
        {"id": "b", "query": "dog(?x)", "bindings": [{"x": "Pip"}], "expected": "proved"},
        {"id": "c", "query": "dog(?x)", "bindings": [{"x": "Rex"}], "expected": "proved"},
        {"id": "d", "query": "cat(Pip)", "expected": "proved"},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for _ in range(2):
        assert main([*files, "--min-accuracy", "1"]) == 1
        assert [each for each in capsys.readouterr().err.splitlines() if "missed" in each] == [
            'strict missed c: expected [{"x": "Rex"}], got [{"x": "Pip"}].',
            "strict missed d: expected true, got refuted.",
        ]
    assert [
        each.statements[0].line for each in check("pets.kb", expected=rows).problems if each.kind == "expected-answer"
    ] == [3, 4]


def test_a_database_is_read_again_in_each_strict_run(files, capsys, tmp_path):
    (tmp_path / "pets.kb").write_text("permit call feed if pets[args.id].meals < 3")
    rows = [
        {"id": "a", "call": {"name": "feed", "args": {"id": "P1"}}, "query": "allowed", "expected": True},
        {"id": "b", "query": "meals(P1, 2)", "expected": True},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = [*files, "--kb", "sqlite:///pets.db", "--min-accuracy", "1"]
    with closing(sqlite3.connect("pets.db")) as database:
        database.executescript("CREATE TABLE pets (id TEXT PRIMARY KEY, meals INT); INSERT INTO pets VALUES ('P1', 2)")
        assert main(command) == 0
        database.executescript("UPDATE pets SET meals = 3")
    assert main(command) == 1
    assert "strict missed a: expected allowed, got blocked." in capsys.readouterr().err
    assert main([*command, "--method", "llm-th"]) == 2
    assert "Use --method strict" in capsys.readouterr().err
