"""Past a limit comes one refusal, by whichever way the input arrives, within a cap on memory and time."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.robustness.fuzzing import examples
from tests.robustness.processes import capped, command
from tests.support import ask, reasoner
from whyso import KnowledgeBase, WhysoError, limits
from whyso.answers.answer import digest
from whyso.errors import LimitError
from whyso.kb.rulebook import Rulebook, strongly_connected_components

XORS = "(" * 40 + "a" + "".join(f" xor p{at})" for at in range(40))
TOO_MUCH = {
    "(" * 10_000 + "a" + ")" * 10_000: "nests at most 100",
    "~" * 200 + "a": "nests at most 100",
    "a -> " * 5_000 + "a": "nests at most 100",
    XORS: "over 10,000 cases",
    " & ".join(f"(a{at} | b{at})" for at in range(40)) + " <-> c": "over 10,000 cases",
    f"count(x : p(x) & {XORS}) > 1 -> c": "over 10,000 cases",
    f"(n(y) & {' & '.join(f'y < {at}' for at in range(300))} -> c) <-> d": "at most 200 conditions",
    f"p({', '.join(f'?v{at}' for at in range(300))}) -> q(?v1)": "at most 200 variables",
    f"n({'9' * 5000})": "at most 1000 digits",
    f'p("{"a" * 100_000}")': "at most 100,000 characters",
    f"p({'Ann, ' * 20_000}Ann)": "at most 100,000 characters",
}
EVERY_WAY_IN = """
import contextlib, io, json, pathlib
from whyso.cli import main

kb, lines = pathlib.Path("big.kb"), pathlib.Path("lines.jsonl")
for text in json.load(sys.stdin):
    kb.write_text(text)
    lines.write_text(json.dumps({"query": text}) + "\\n" + json.dumps({"query": "a", "premises": [text]}))
    ways = [["check", "--kb", "big.kb"], ["repair", "accept", text, "--kb", "small.kb"]]
    for mode in ("strict", "abduce"):
        ask = ["ask", "--mode", mode, "--model", "local:./no-model"]
        ways += [[*ask, *rest] for rest in ([text], ["a", "--given", text], ["a", "--kb", "big.kb"])]
    refusals = []
    for way in ways:
        with contextlib.redirect_stderr(io.StringIO()) as message:
            assert main(way) == 2, way
        refusals.append(message.getvalue())
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["ask", "--mode", "strict", "--batch", "lines.jsonl"]) == 0
    print(json.dumps(refusals + [json.loads(line)["error"] for line in printed.getvalue().splitlines()]))
"""


def test_too_large_a_statement_is_refused_by_every_way_in(tmp_path):
    (tmp_path / "small.kb").write_text("a")
    finished = capped(EVERY_WAY_IN, input=json.dumps(list(TOO_MUCH)), cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr[-2000:]
    for expected, line in zip(TOO_MUCH.values(), finished.stdout.splitlines(), strict=True):
        refusals = json.loads(line)
        assert [each for each in refusals if expected not in each or len(each) > 500] == []
        assert "big.kb:1" in refusals[0]
    assert not list(tmp_path.glob("*repairs.kb"))


VARIABLES = ", ".join("abcdefghij")
THINGS = "".join(f"thing(N{number})\n" for number in range(30))
JOIN = " & ".join(f"thing({variable})" for variable in "abcdefghij")


def test_ten_unrelated_variables_are_refused_within_the_memory(tmp_path):
    (tmp_path / "join.kb").write_text(f"{THINGS}{JOIN} -> row({VARIABLES})\nrow({VARIABLES}) -> fine(a)")
    finished = command("ask", "fine(N1)", "--kb", tmp_path / "join.kb", "--mode", "strict", "--timeout", "1000")
    assert finished.returncode == 2
    assert "join.kb:31: the search has grown past" in finished.stderr


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("n(0)\nn(x) & y = x + 1 -> n(y)", "n(-1)"),
        ("n(2027-01-31)\nn(x) & y = x + 1 -> n(y)", "n(?day)"),
        ("n(x) & x = y + 1 & m(y) -> m(x)\nm(y) & x = y - 1 -> n(x)\nm(y) & x = y + 2 -> m(x)\nm(0)", "n(?x)"),
        (THINGS, JOIN.replace("(", "(?")),
        (THINGS, f"count(a : {JOIN}) > 3"),
    ],
    ids=["counting", "days", "mutual", "query", "total"],
)
def test_every_search_without_end_meets_the_limit(text, query, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_ENTRIES", 2_000)
    with pytest.raises(LimitError, match="the search has grown past"):
        reasoner(text).ask(query)


def test_too_many_answers_are_refused_and_a_page_of_them_is_not(monkeypatch):
    monkeypatch.setattr(limits, "BINDINGS_PER_ANSWER", 20)
    with pytest.raises(LimitError, match=r"has 30 answers.*--limit"):
        reasoner(THINGS).ask("thing(?x)")
    assert reasoner(THINGS).ask("thing(?x)", limit=20).more_bindings == 10


def test_long_rules_within_many_exceptions_are_refused():
    path = " & ".join(f"link(?v{at}, ?v{at + 1})" for at in range(60))
    rules = [f"{path} -> level{at}(?v0) unless level{at + 1}(?v60)" for at in range(24)]
    with pytest.raises(LimitError, match="Flatten these rules"):
        reasoner("\n".join(["link(Ann, Ann)", *rules])).ask("level0(Ann)")


def test_a_chain_of_closed_predicates_loads_in_linear_work(monkeypatch):
    calls, dependencies = [], Rulebook.dependencies
    monkeypatch.setattr(Rulebook, "dependencies", lambda *both: calls.append(0) or dependencies(*both))
    KnowledgeBase.from_text("".join(f"closed p{at}/1\np{at}(x) -> p{at + 1}(x)\n" for at in range(200)))
    assert len(calls) < 10 * 200


@examples(100)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=12))
def test_nodes_share_a_component_if_each_leads_to_the_other(edges):
    group = strongly_connected_components(range(7), lambda node: [end for start, end in edges if start == node])
    reach = {*edges, *((node, node) for node in range(7))}
    for middle in range(7):
        reach |= {(a, d) for a, b in reach for c, d in reach if b == middle == c}
    assert {(a, b) for a in group for b in group if group[a] == group[b]} == {
        (a, b) for a, b in reach if (b, a) in reach
    }


def test_a_large_kb_raises_the_limit_on_a_search(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_ENTRIES", 100)
    text = "".join(f"bird(B{number})\n" for number in range(1_000)) + "bird(x) -> flies(x)"
    assert reasoner(text).ask("flies(?x)", limit=1).more_bindings == 999


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("n(2)\nn(x) & y = x * x -> n(y)", "n(3)"),
        ("n(1)\nn(x) & y = x / 1024 -> n(y)", "n(3)"),
        ("".join(f"n({at})\n" for at in range(10**9, 10**9 + 900)), "sum(m : n(k) & m = 1 / k) > 1"),
    ],
    ids=["squares", "halves", "total"],
)
def test_a_result_that_could_not_be_read_again_is_refused(text, query):
    with pytest.raises(WhysoError, match="over 1000 digits"):
        reasoner(text).ask(query)


@pytest.mark.parametrize("query", ["?total = sum(n : share(_, n))", "share(Ann, ?n) & ?n > 1"])
def test_a_number_without_a_last_digit_survives_an_audit(query):
    assert [*ask("share(Ann, 10/3)", query).bindings[0].values()] == ["10/3"]


@pytest.mark.parametrize(
    "forged",
    [
        {"conclusion": XORS.replace("a", "thing(N1)").replace("p", "~q") + " & false"},
        {
            "conclusion": f"exists {VARIABLES} (row({VARIABLES}))",
            "binding": [[variable, f"N{number}"] for variable in "abcdefghij" for number in range(30)],
        },
    ],
    ids=["xors", "values"],
)
def test_an_audit_of_an_endless_step_ends(forged):
    answer = reasoner(THINGS).ask("thing(N1) & thing(N2)").to_json()
    answer["proof"][-1] |= forged
    assert reasoner(THINGS, timeout=0.05).audit(answer | {"digest": digest(answer)})


def test_a_batch_line_larger_than_the_memory_costs_only_its_own_answer():
    script = (
        "import sys\nfor _ in range(1100): sys.stdout.buffer.write(b'x' * 2**20)\nprint('\\n{\"query\": \"true\"}')"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        finished = command("ask", "--batch", "-", "--mode", "strict", stdin=writer.stdout)
    refusal, answer = map(json.loads, finished.stdout.splitlines())
    assert "at most 10,000,000 characters" in refusal["error"]
    assert answer["verdict"] == "proved"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_piped_batch_is_read_in_its_encoding_or_refused(encoding, tmp_path):
    line = '{"id": NaN, "query": "city(\\"Zürich\\")", "premises": "city(\\"Z\\u00fcrich\\")"}\r\n'
    (tmp_path / "lines").write_bytes((line * 2).encode(encoding))
    with (tmp_path / "lines").open("rb") as lines:
        finished = command("ask", "--batch", "-", "--mode", "strict", stdin=lines)
    first, second = map(json.loads, finished.stdout.splitlines())
    assert first["id"] is second["id"] is None
    assert "UTF-8" in first["error"] if encoding == "cp1252" else first["verdict"] == second["verdict"] == "proved"
