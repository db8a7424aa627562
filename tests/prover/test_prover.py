import asyncio
import threading

import pytest

from tests.support import ask, reasoner, verdict
from whyso import WhysoError
from whyso.pipeline import stages

BIRDS = """
penguin(Pingu)
bird(Robin)
penguin(x) -> bird(x)
bird(x) -> "has wings"(x)
penguin(x) -> ~flies(x)
eagle(x) -> flies(x)
"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"has wings"(Pingu)', "proved"),
        ("flies(Pingu)", "refuted"),
        ("eagle(Pingu)", "refuted"),
        ("flies(Robin)", "unknown"),
        ("penguin(x) -> ~eagle(x)", "proved"),
        ("bird(x) -> flies(x)", "refuted"),
        ("exists x. bird(x) & ~flies(x)", "proved"),
        ("flies(Robin) | ~flies(Robin)", "proved"),
        ("eagle(?x) & penguin(?x)", "refuted"),
        ("Pingu = Robin", "refuted"),
    ],
)
def test_verdicts(query, expected):
    answer = ask(BIRDS, query)
    assert (answer.verdict, answer.verified, answer.assumptions) == (expected, expected != "unknown", [])


def test_each_step_cites_its_file_and_line():
    steps = ask(BIRDS, '"has wings"(Pingu)').proof
    assert [(each["kind"], each["file"], each["line"], each["uses"]) for each in steps] == [
        ("fact", "test.kb", 2, []),
        ("rule", "test.kb", 4, [1]),
        ("rule", "test.kb", 5, [2]),
    ]


def test_open_queries_give_sorted_bindings_in_pages():
    assert ask(BIRDS, '"has wings"(?who)').bindings == [{"who": "Pingu"}, {"who": "Robin"}]
    page = ask(BIRDS, '"has wings"(?who)', limit=1)
    assert (page.bindings, page.more_bindings) == ([{"who": "Pingu"}], 1)
    assert ask(BIRDS, '"has wings"(?who)', offset=1).bindings == [{"who": "Robin"}]
    values = ask("p(1.50, 2027-01-31, 3, 0.12345678901234567890123)", "p(?a, ?b, ?c, ?d)").bindings
    assert values == [{"a": 1.5, "b": "2027-01-31", "c": 3, "d": "0.12345678901234567890123"}]


def test_something_may_exist_without_a_name():
    answer = ask("guilty(Ann) | guilty(Bob)", "guilty(?x)")
    assert (answer.verdict, answer.bindings) == ("proved", [])


def test_a_case_split_inside_a_large_kb_cites_only_what_it_needs():
    noise = "\n".join(f"employee(Person{at})" for at in range(3000))
    rules = "employee(x) -> home(x) xor office(x)\nhome(x) -> fed(x)\noffice(x) -> fed(x)"
    answer = ask(f"{noise}\n{rules}", "fed(Person7)")
    assert answer.verdict == "proved" and len(answer.proof) == 5 and answer.steps_searched < 500


def test_a_bound_on_unnamed_things_is_reported():
    text = "∀x ∃y parent(y, x)\nparent(x, y) & parent(y, z) -> grandparent(x, z)\nparent(x, y) & rich(x) -> rich(y)"
    assert verdict(text, "∃y grandparent(y, Ann)") == "proved"
    answer = ask(f"{text}\nrich(Bob)", "rich(Ann)")
    assert answer.verdict == "unknown" and "bound" in answer.notes[0]


def test_unnamed_things_are_not_assumed_to_differ_from_named_ones():
    assert verdict("∃x guilty(x)", "∃x (guilty(x) & x != Ann)") == "unknown"
    assert verdict("∃x guilty(x)", "guilty(Ann)") == "unknown"


def test_a_conflict_touches_only_the_queries_whose_proofs_it_disputes():
    text = BIRDS + "bird(x) -> flies(x)\nfish(Nemo)"
    assert [verdict(text, each) for each in ("flies(Robin)", "fish(Nemo)", "eagle(Robin)")] == [
        "proved",
        "proved",
        "unknown",
    ]
    for query in ("flies(Pingu)", '"has wings"(Pingu)'):
        answer = ask(text, query)
        assert answer.verdict == "inconsistent" and sorted(each["line"] for each in answer.conflict) == [2, 4, 6, 8]
    answer = ask(text, '"has wings"(?x)')
    assert answer.bindings == [{"x": "Robin"}] and "left out" in answer.notes[0]


def test_premises_hold_for_one_question_and_may_not_contradict_the_kb():
    asked = reasoner(BIRDS)
    answer = asked.ask("flies(Robin)", given=["eagle(robin)", "bird(Sam)"])
    assert (answer.verdict, answer.premises_used) == ("proved", ["eagle(robin)"])
    assert asked.ask("flies(Robin)").verdict == "unknown"
    conflict = ask(BIRDS, "bird(Robin)", given=["eagle(Pingu)"]).conflict
    assert {each["origin"] for each in conflict} == {"kb", "premise"} and len(conflict) == 4


def test_the_best_proofs_come_shortest_first():
    text = "a(Ann)\nb(Ann)\nb(x) -> c(x)\nc(x) -> goal(x)\na(x) -> goal(x)"
    answer = ask(text, "goal(Ann)", proofs=5)
    assert [len(proof.steps) for proof in answer.proofs] == [2, 3]
    assert len(answer.to_json()["other_proofs"]) == 1


CLOSURES = {
    "right": "edge(a, b) & reach(b, c) -> reach(a, c)",
    "left": "reach(a, b) & edge(b, c) -> reach(a, c)",
    "transitive": "reach(a, b) & reach(b, c) -> reach(a, c)",
    "equivalence": "reach(a, b) & reach(b, c) -> reach(a, c)\nreach(a, b) -> reach(b, a)",
}


@pytest.mark.parametrize("rule", CLOSURES.values(), ids=CLOSURES)
@pytest.mark.parametrize("query", ["reach(N0, N2000)", "reach(N0, ?x) & last(?x)", "reach(N0, _) & ~~reach(_, N2000)"])
def test_a_deep_chain_takes_linear_work(rule, query):
    edges = "\n".join(f"edge(N{at}, N{at + 1})" for at in range(2000))
    answer = reasoner(f"{edges}\nlast(N2000)\nedge(a, b) -> reach(a, b)\n{rule}").ask(query)
    assert answer.verdict == "proved" and answer.steps_searched < 60_000
    assert len(str(answer).splitlines()) < 200


def test_unrelated_variables_are_not_multiplied_out():
    facts = "\n".join(f"thing(T{at})" for at in range(50))
    rule = " & ".join(f"thing(?v{at})" for at in range(10)) + " & link(?v9, ?v9) -> goal"
    answer = reasoner(f"{facts}\nlink(Ann, Bob)\nlink(a, b) -> link(b, a)\n{rule}").ask("goal", explain=False)
    assert answer.verdict == "unknown" and answer.steps_searched < 5_000


ENDLESS = "n(0)\nn(x) & y = x + 1 -> n(y)"


def test_the_deadline_gives_timeout_and_never_unknown():
    answer = ask(ENDLESS, "n(-1)", timeout=0.05)
    assert (answer.verdict, answer.verified, answer.proof) == ("timeout", False, [])


async def test_cancelling_an_async_question_stops_its_thread(monkeypatch):
    asked, finished = reasoner(ENDLESS), threading.Event()
    in_time = stages._in_time
    monkeypatch.setattr(stages, "_in_time", lambda *args: (in_time(*args), finished.set())[0])
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(asked.aask("n(-1)", timeout=1e6), 0.2)
    assert await asyncio.to_thread(finished.wait, 60)


async def test_sync_async_and_parallel_answers_agree():
    asked = reasoner(BIRDS)
    queries = ["flies(Pingu)", "flies(Robin)", "bird(?x)", "penguin(x) -> ~eagle(x)"] * 25
    answers = await asyncio.gather(*map(asked.aask, queries))
    assert [each.to_json()["digest"] for each in answers] == [asked.ask(each).to_json()["digest"] for each in queries]


@pytest.mark.parametrize("options", [{"mode": "lax"}, {"timeout": -1}, {"proofs": 0}, {"given": [3]}])
def test_bad_options_are_named(options):
    with pytest.raises(WhysoError):
        reasoner(BIRDS).ask("bird(Robin)", **options)


def test_where_limits_the_answers_of_an_open_query():
    text = "bird(Tweety)\nflies(Tweety)\nflies(Concorde)\n~bird(Rex)"
    assert ask(text, "flies(?x) where ?x: bird").bindings == [{"x": "Tweety"}]


def test_paging_never_changes_a_verdict():
    for options in ({"limit": 0}, {"limit": 1}, {"offset": 5}):
        assert verdict("p(Ann)\n~p(Ann)\np(Bob)", "p(?x)", **options) == "proved"


def test_a_premise_is_not_blamed_for_a_conflict_in_the_kb():
    assert verdict("q(Bo)\n~q(Bo)\np(Al)", "p(Al)", given=["q(x) <-> r(x)"]) == "proved"


def test_a_witness_may_be_named_in_any_script():
    assert verdict("p(Al)\n∀x (p(x) → ∃माता m(x, माता))", "m(Al, _)") == "proved"
