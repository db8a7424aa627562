"""An altered answer gets a fresh digest here, so that only the replay can reject it."""

import copy
import json
from pathlib import Path

import pytest

from tests.support import TODAY, reasoner
from whyso import Reasoner
from whyso.answers.answer import digest
from whyso.cli import main

SAVED = Path(__file__).parent / "saved"
KB = """
closed blocked/1
person(Ann)
person(Bob)
by(C1, Ann)
by(C2, Ann)
cost(C1, 40)
cost(C2, 50)
person(x) & sum(n : by(c, x) & cost(c, n)) > 80 & ~blocked(x) -> audited(x) unless exempt(x)
person(x) -> home(x) xor office(x)
home(x) | office(x) -> ∃y feeds(y, x)
"""
QUERIES = ["audited(Ann)", "audited(?who)", "blocked(Bob)", "∃y feeds(y, Bob)", "home(Ann) & office(Ann)"]


def audit(answer, text=KB):
    return reasoner(text).audit(answer | {"digest": digest(answer)})


def saved(query, **options):
    answer = reasoner(KB).ask(query, **options).to_json()
    assert audit(answer) == []
    return answer


def alterations(answer):
    flipped = "refuted" if answer["verdict"] == "proved" else "proved"
    yield answer | {"verdict": flipped}
    yield answer | {"proof": []}
    yield answer | {"proof": answer["proof"][:-1]}
    yield answer | {"query": "exempt(Ann)"}
    yield answer | {"query": "exempt(Ann)", "checked": "exempt(Ann)"}
    yield answer | {"bindings": [{"who": "Bob"}]}
    yield answer | {"more_bindings": 1}
    yield answer | {"score": 0.5}
    yield answer | {"method": "bridge"}
    yield answer | {"conflict": [{"statement": "person(Ann)", "origin": "kb", "file": "test.kb", "line": 3}]}
    for number, step in enumerate(answer["proof"]):
        changes = [{"conclusion": "exempt(Cy)"}, {"conclusion": f"~({step['conclusion']})"}]
        changes += [{"uses": [*step["uses"], step["id"]]}, {"kind": "fact", "statement": "exempt(Cy)", "origin": "kb"}]
        changes += [{"sentence": "all is well"}, {"values": ["1 < 2"]}, {"record": True}, {"approved": "yes"}]
        if step["kind"] not in ("absent", "total"):
            changes += [{"uses": [used for used in step["uses"] if used != dropped]} for dropped in step["uses"]]
        if "statement" in step:
            changes += [{"statement": "person(x) -> audited(x)"}, {"origin": "premise"}]
        if step["kind"] == "total":
            changes.append({"conclusion": step["conclusion"].replace("= 90", "= 91")})
        for change in changes:
            altered = copy.deepcopy(answer)
            altered["proof"][number] |= change
            yield altered


@pytest.mark.parametrize("query", QUERIES)
def test_no_altered_answer_is_accepted(query):
    assert [each for each in alterations(saved(query)) if not audit(each)] == []


def test_an_edit_that_no_replay_covers_is_noticed():
    answer = saved("audited(Ann)")
    answer["notes"] = ["All is well."]
    assert reasoner(KB).audit(answer) == ["the answer was edited after it was given"]


@pytest.mark.parametrize(
    "changed",
    [
        KB.replace("cost(C2, 50)", ""),
        KB.replace("> 80", "> 85"),
        KB.replace("closed blocked/1", ""),
        KB + "exempt(Ann)",
        KB + "person(x) -> blocked(x)",
        KB + "by(C3, Ann)\ncost(C3, 1)",
        KB + "~person(Ann)",
        KB + "empty exempt(Ann)",
    ],
)
def test_an_answer_falls_when_the_kb_no_longer_supports_it(changed):
    assert audit(saved("audited(Ann)"), changed)


def test_an_answer_stands_when_its_statements_have_only_moved():
    assert audit(saved("audited(Ann)"), "person(Cy)\n" + "\n".join(reversed(KB.splitlines()))) == []


def test_an_assumption_cannot_be_passed_off_as_verified():
    answer = saved("exempt(Bob)", assumed=["exempt(Bob)"])
    assert answer["verdict"] == "likely"
    assert audit(answer | {"verdict": "proved", "verified": True})
    assert audit(answer | {"verdict": "proved", "verified": True, "assumptions": []})
    assert audit(answer | {"assumptions": []})


def test_a_rule_from_absence_cannot_be_run_backwards():
    text = "bird(Tom)\n~flies(Tom)\nsmall(x) -> flies(x) unless heavy(x)"
    forward = reasoner(text.replace("~flies", "small")).ask("flies(Tom)").to_json()
    small, absent, rule = forward["proof"]
    denial = small | {"conclusion": "~flies(Tom)", "statement": "~flies(Tom)"}
    backward = forward | {"query": "~small(Tom)", "checked": "~small(Tom)"}
    backward["proof"] = [denial, absent, rule | {"conclusion": "~small(Tom)"}]
    assert audit(backward, text) == ["step 3 does not follow from what it cites"]


def test_answers_saved_in_format_1_still_stand():
    lines = (SAVED / "answers-format-1.jsonl").read_text().splitlines()
    assert [reasoner(KB).audit(json.loads(line)) for line in lines] == [[]] * len(QUERIES)


def test_an_answer_survives_another_json_writer_but_not_an_added_note():
    answer = saved("audited(Ann)")
    assert reasoner(KB).audit(answer | {"score": 1, "id": 7}) == []
    assert reasoner(KB).audit(answer | {"notes": ["Approved anyway."]})


def test_released_answers_about_tables_totals_and_pages_still_stand():
    trips = Reasoner(SAVED / "trips", mode="strict")
    answers = list(map(json.loads, (SAVED / "trips-format-1.jsonl").read_text("utf-8").splitlines()))
    assert len(answers) == 21
    assert {each["query"]: problems for each in answers if (problems := trips.audit(each))} == {}


@pytest.mark.parametrize(
    "query", ["?s = sum(?x : cost(?c, ?x))", "count(?c : by(?c, Ann)) = 2", "person(?p) & ?n = count(?c : by(?c, ?p))"]
)
def test_a_total_may_have_question_marks(query):
    assert saved(query)["verdict"] == "proved"


FARES = "unique fare/2\nclosed cheap/1\nfare(T1, 40)  # From the receipt\nfare(T2, 45)\nfare(T3, 50)\n"
FARES += "fare(t, n) & n < 75 -> cheap(t)"


def report(answer):
    return reasoner(FARES).audit_report(answer | {"digest": digest(answer)})


def fares(query, **options):
    return reasoner(FARES).ask(query, **options).to_json()


def test_a_what_if_is_shown_with_the_value_that_it_replaced(tmp_path, capsys):
    (kb := tmp_path / "fares.kb").write_text(FARES)
    answer = Reasoner(kb, mode="strict", today=TODAY).ask("cheap(T1)", given=["fare(T1, 90)"], explain=False)
    (file := tmp_path / "answer.json").write_text(json.dumps(answer.to_json()))
    assert main(["audit", str(file), "--kb", str(kb)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "OK refuted: cheap(T1)",
        f"  given fare(T1, 90), in place of fare(T1, 40) ({kb}:3)",
        "  as of 2027-01-31",
    ]


def test_a_what_if_is_shown_with_the_host_fact_that_it_replaced():
    assert report(fares("cheap(T4)", facts=["fare(T4, 10)"], given=["fare(T4, 90)"])).grounds[:2] == [
        "given fare(T4, 10) (a fact from the host)",
        "given fare(T4, 90), in place of fare(T4, 10) (a fact from the host)",
    ]


def test_an_assumption_relabelled_as_a_premise_is_shown():
    answer = fares("cheap(T1)", assumed=["fare(T1, 90)"])
    assert answer["verdict"] == "unlikely"
    premises = [{"statement": "fare(T1, 90)", "origin": "premise"}]
    found = report(answer | {"verdict": "refuted", "verified": True, "assumptions": [], "premises": premises})
    assert found.problems or "given fare(T1, 90), in place of fare(T1, 40) (test.kb:3)" in found.grounds


@pytest.mark.parametrize("kept", [(), (0,), (2,), (0, 1), (1, 2), (0, 2), (0, 0, 1)])
def test_bindings_cannot_be_dropped(kept):
    answer = fares("cheap(?t)")
    assert report(answer).problems == []
    assert report(answer | {"bindings": [answer["bindings"][each] for each in kept]}).problems


def test_bindings_dropped_with_their_proof_do_not_pass_for_a_later_page():
    last_two = fares("cheap(?t)", offset=1)
    assert report(last_two | {"offset": 0}).problems
    del last_two["offset"]
    assert "only 2 of 3 bindings are listed: 1 come before them and 0 after" in report(last_two).grounds


def test_a_page_is_shown_as_one_and_cannot_pass_for_the_whole():
    page = fares("cheap(?t)", offset=1, limit=1)
    assert "only 1 of 3 bindings are listed: 1 come before them and 1 after" in report(page).grounds
    assert report(page | {"more_bindings": 0}).problems
    assert report(fares("cheap(?t)", limit=2) | {"more_bindings": 0}).problems


def test_the_real_comment_and_place_are_shown_where_the_answer_has_others():
    answer = fares("cheap(T1)")
    assert report(answer).changes == []
    answer["proof"][0]["comment"], answer["proof"][1]["line"] = "Approved", 1
    assert report(answer).changes == [
        "test.kb:3 has the comment 'From the receipt', and not 'Approved'",
        "fare(t, n) & n < 75 -> cheap(t) is now at test.kb:6",
    ]


def test_what_is_not_recomputed_is_named():
    assert report(fares("cheap(T1)", given=["fare(T1, 90)"])).unchecked == ["blocked"]
    assert report(fares("dear(T1)")).unchecked[0] == "verdict"


def test_released_imports_and_repairs_open_and_their_answers_still_stand():
    imported = Reasoner(SAVED / "imported/kb", mode="strict")
    answers = list(map(json.loads, (SAVED / "imported/answers.jsonl").read_text("utf-8").splitlines()))
    assert len(answers) == 9 and len(imported.repairs.decisions()) == 2
    assert {each["query"]: problems for each in answers if (problems := imported.audit(each))} == {}


def test_a_sentence_may_respell_a_time_but_not_change_it():
    answer = json.loads((SAVED / "imported/answers.jsonl").read_text("utf-8").splitlines()[0])
    answer["proof"][0]["sentence"] = answer["proof"][0]["sentence"].replace("10:00", "10:01")
    problems = Reasoner(SAVED / "imported/kb").audit(answer | {"digest": digest(answer)})
    assert problems == ["step 1 has a false `sentence`"]


def test_a_released_eval_run_is_reported_without_being_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(SAVED / "imported")
    (tmp_path / "results.jsonl").write_bytes(Path("results.jsonl").read_bytes())
    command = "eval cases.jsonl --kb kb --today 2027-01-31 --method strict --time-limit 0 --min-accuracy 1"
    assert main([*command.split(), "--run", str(tmp_path)]) == 0


def test_a_binding_keeps_its_currency():
    priced = reasoner("fare(T1, 5 EUR)\nfare(T2, $7.50)\nfare(T3, 2)")
    answer = priced.ask("fare(?t, ?n)")
    assert [each["n"] for each in answer.bindings] == [5, 7.5, 2]
    assert answer.to_json()["currencies"] == [{"n": "EUR"}, {"n": "$"}, {}]
    assert 'n = 5 EUR\n  t = "T2", n = $7.5' in str(answer)
    assert priced.audit(answer.to_json()) == []
