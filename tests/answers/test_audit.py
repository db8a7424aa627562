"""An altered answer gets a fresh digest here, so that only the replay can reject it."""

import copy
import json
from pathlib import Path

import pytest

from tests.support import reasoner
from whyso.answers.answer import digest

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
    for number, step in enumerate(answer["proof"]):
        changes = [{"conclusion": "exempt(Cy)"}, {"conclusion": f"~({step['conclusion']})"}]
        changes += [{"uses": [*step["uses"], step["id"]]}, {"kind": "fact", "statement": "exempt(Cy)", "origin": "kb"}]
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


def test_an_edited_sentence_is_noticed():
    answer = saved("audited(Ann)")
    answer["proof"][0]["sentence"] = "all is well"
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
    lines = (Path(__file__).parent / "saved" / "answers-format-1.jsonl").read_text().splitlines()
    assert [reasoner(KB).audit(json.loads(line)) for line in lines] == [[]] * len(QUERIES)


def test_an_answer_survives_another_json_writer_but_not_an_added_note():
    answer = saved("audited(Ann)")
    assert reasoner(KB).audit(answer | {"score": 1, "id": 7}) == []
    assert reasoner(KB).audit(answer | {"notes": ["Approved anyway."]})
