"""A translated answer through the later stages, the audit, repair and the command line."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.doubles import KEY, Loopback, ScriptedEntailment, ScriptedSampler, in_turn, raising
from tests.english.support import KB, ask, reasoner
from tests.pacs.support import thought
from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.answers.answer import digest
from whyso.cli import main
from whyso.english.cues import without_asides
from whyso.errors import ModelError

ROOT = Path(__file__).parents[2]
QUESTION, REPLY = "Is Austria landlocked?", '"is landlocked"("Austria")'
NESTED = """
"is located in"(Graz, Styria)
"is located in"(Styria, Austria)
"is located in"(a, b) -> "lies within"(a, b)
"is located in"(a, b) & "lies within"(b, c) -> "lies within"(a, c)
borders(Austria, Italy)
borders(Italy, France)
borders(a, b) -> "is connected to"(a, b)
borders(a, b) & "is connected to"(b, c) -> "is connected to"(a, c)
"""


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"verdict": "proved", "verified": True, "assumptions": []}, "cannot be verified"),
        ({"verdict": "proved", "verified": True, "assumptions": [], "reading": None}, "query:1"),
        ({"assumptions": []}, "not listed"),
        ({"query": "Is Portugal landlocked?"}, "not that of the query"),
    ],
)
def test_a_translated_answer_cannot_be_passed_off_as_more(changes, problem):
    asked = reasoner(REPLY)
    forged = asked.ask(QUESTION).to_json() | changes
    assert problem in asked.audit(forged | {"digest": digest(forged)})[0]


def test_the_audit_notices_an_edited_reading_and_a_changed_kb():
    saved = ask(QUESTION, REPLY).to_json()
    assert "edited" in reasoner().audit(saved | {"reading": saved["reading"] | {"sentence": "Other."}})[0]
    assert "inconsistent" in reasoner(kb=f'{KB}~"is landlocked"(Austria)').audit(saved)[0]


def test_a_translation_is_no_rule_to_accept(tmp_path):
    (tmp_path / "facts.kb").write_text(KB, "utf-8")
    [assumption] = ask("Is Austria not landlocked?", REPLY).assumptions
    with pytest.raises(WhysoError, match="ask its logic instead"):
        Reasoner(tmp_path).repairs.accept(assumption["statement"])
    assert [each.name for each in tmp_path.iterdir()] == ["facts.kb"]


def test_a_verb_of_hearsay_can_also_be_the_point():
    assert without_asides("Dana claimed the meal that was late, right?") == "Dana claimed the meal that was late."


def test_being_in_holds_at_several_removes_in_each_part_of_a_question():
    asked = "Graz is in Austria and Austria borders Italy"
    same = [(asked, f"Graz {verb} Austria and Austria borders Italy") for verb in ("lies within", "is located in")]
    answer = reasoner('"is located in"(Graz, Austria) & borders(Austria, Italy)', same=same, kb=NESTED).ask(f"{asked}.")
    assert (answer.verdict, answer.checked) == ("likely", '"lies within"(Graz, Austria) & borders(Austria, Italy)')


@pytest.mark.parametrize(
    "text", ["I get seasick. Is Austria for me?", "Nobody says Austria is landlocked. Is that so?"]
)
def test_two_sentences_make_no_new_predicate_and_the_models_guess_is_a_candidate(text):
    answer = ask(text, REPLY)
    assert (answer.verdict, answer.reading["logic"]) == ("unknown", None)
    assert answer.reading["candidates"][0]["logic"] == '"is landlocked"(Austria)'


def test_being_in_holds_at_several_removes_and_bordering_does_not():
    same = [("Graz is in Austria", "Graz lies within Austria"), ("Graz is in Austria", "Graz is located in Austria")]
    same += [("Austria borders France", "Austria is connected to France")]
    inside = reasoner('"is located in"(Graz, Austria)', same=same, kb=NESTED).ask("Graz is in Austria.")
    beside = reasoner("borders(Austria, France)", same=same, kb=NESTED).ask("Austria borders France.")
    assert (inside.verdict, inside.checked, beside.verdict) == ("likely", '"lies within"(Graz, Austria)', "unknown")


@pytest.mark.parametrize(
    ("reply", "meanings"), [("Logic: none", []), ('"is a kind of"(cow, grazer)', ["cow is a kind of grazer"])]
)
def test_a_predicate_that_the_model_missed_is_found(reply, meanings):
    same = [("A cow is a grazer", each) for each in ("cow eats grass", *meanings)]
    answer = reasoner(reply, kb='"eats grass"(cow)\n"is a kind of"(goat, grazer)', same=same).ask("Is a cow a grazer?")
    assert (answer.verdict, answer.checked) == ("likely", '"eats grass"(cow)')


def test_a_condition_that_the_kb_has_no_words_for_is_not_ignored():
    reply = "Suppose: Austria has a port.\nLogic: none\nClaim: Austria is landlocked.\nLogic: " + REPLY
    answer = ask("If Austria has a port, is Austria landlocked?", reply)
    assert answer.verdict == "unknown" and "Austria has a port" in answer.notes[0]


@pytest.mark.parametrize(("backwards", "verdict"), [(0.2, "likely"), (0.01, "unknown")])
def test_a_word_may_go_without_saying(backwards, verdict):
    asked = reasoner('"has a motor car"(Ann)', kb='"has a motor car"(Ann)')
    asked.entailment = ScriptedEntailment(
        {("Ann has a motor car", "a car"): 0.99, ("a car", "Ann has a motor car"): backwards}
    )
    assert asked.ask("Does Ann have a car?").verdict == verdict


def test_a_reading_that_cannot_be_checked_is_only_a_candidate():
    broken = ScriptedEntailment(judge=raising(ModelError("it wrote nothing")))
    asked = reasoner(REPLY)
    asked.entailment = broken
    answer = asked.ask("Is Austria rich?")
    assert (answer.verdict, answer.notes) == ("unknown", ["The reading could not be checked: it wrote nothing"])
    assert [each["verdict"] for each in answer.reading["candidates"]] == ["proved"]


def test_new_words_go_on_to_a_bridge_and_the_exact_claim_is_its_source():
    asked = reasoner("Logic: none", mode="bridge")
    asked.entailment = ScriptedEntailment({("is landlocked", "is far from any sea"): 0.95})
    answer = asked.ask("Is Austria far from any sea?")
    assert (answer.verdict, answer.exact["claim"]) == ("likely", '"is landlocked"(Austria)')
    assert {each["kind"] for each in answer.assumptions} <= {"translation", "bridge"}


async def test_in_abduce_mode_the_vote_comes_last_and_the_translation_is_listed():
    rule = '"is landlocked"(x) -> "needs a neighbour\'s port"(x)'

    def script(_, draw):
        return "Logic: none" if "Suppose:" in draw.request.messages[0][1] else thought(rule)

    asked = Reasoner(
        KnowledgeBase.from_text(KB), mode="abduce", model=ScriptedSampler(script), entailment=ScriptedEntailment()
    )
    question = "Austria needs a neighbour's port."
    answer = await asked.aask(question)
    assert (answer.verdict, answer.method, answer.query) == ("likely", "pacs", question)
    assert [each["kind"] for each in answer.assumptions] == ["translation", "thought"]
    assert asked.audit(answer.to_json()) == []
    assert asked.ask(question, rejected=[rule]).verdict == "unknown"


def test_a_batch_through_a_hosted_model_and_its_audit(tmp_path, monkeypatch, capsys):
    kb, batch, saved = (tmp_path / name for name in ("facts.kb", "batch.jsonl", "saved.jsonl"))
    kb.write_text(KB, "utf-8")
    queries = [QUESTION, '"is landlocked"(Austria)', '"is landlocked"(Austria']
    batch.write_text("\n".join(json.dumps({"id": at, "query": each}) for at, each in enumerate(queries)))
    with Loopback(lambda *_: f"```\n{REPLY}\n```") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert main(["ask", "--batch", str(batch), "--kb", str(kb), "--mode", "strict", "--model", "openai:test"]) == 0
    saved.write_text(printed := capsys.readouterr().out, "utf-8")
    assert [json.loads(line).get("verdict") for line in printed.splitlines()] == ["likely", "proved", None]
    assert len(server.bodies) == 1 and main(["audit", str(saved), "--kb", str(kb)]) == 0
    assert capsys.readouterr().out.startswith(f"OK likely: {QUESTION}\n  assuming")


def test_logic_imports_nothing_for_english():
    code = "import sys, whyso; whyso.Reasoner(mode='strict').ask('p(Ann)', given=['p(Ann)']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [each for each in loaded if each.startswith(("whyso.english", "whyso.prompts", "whyso.models"))] == []


def test_the_manuals_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("whyso.models.sampling.load_sampler", lambda model: in_turn(REPLY))
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "english.md").read_text("utf-8"), re.S)
    assert "assert " in code
    exec(code, {})
