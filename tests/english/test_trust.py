"""A translated answer through the later stages, the audit, repair and the command line."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.doubles import KEY, Loopback, ScriptedEntailment, ScriptedSampler
from tests.english.support import KB, YES, ask, is_comparison, reasoner, reply, translating
from tests.pacs.support import thought
from whyso import KnowledgeBase, Reasoner, WhysoError
from whyso.answers.answer import digest
from whyso.cli import main

ROOT = Path(__file__).parents[2]
QUESTION, REPLY = "Is Austria landlocked?", reply("is_landlocked(Austria)")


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


def test_a_condition_that_the_kb_has_no_words_for_is_not_ignored():
    translation = reply("is_landlocked(Austria)", suppose=['"has a port"(Austria)'])
    answer = ask("If Austria has a port, is Austria landlocked?", translation)
    assert answer.verdict == "unknown" and "Austria has a port" in answer.notes[0]


def test_new_words_go_on_to_a_bridge_and_the_exact_claim_is_its_source():
    asked = reasoner(reply('"is far from any sea"(Austria)'), mode="bridge")
    asked.entailment = ScriptedEntailment({("is landlocked", "is far from any sea"): 0.95})
    answer = asked.ask("Is Austria far from any sea?")
    assert (answer.verdict, answer.exact["claim"]) == ("likely", '"is landlocked"(Austria)')
    assert {each["kind"] for each in answer.assumptions} <= {"translation", "bridge"}


async def test_in_abduce_mode_the_vote_comes_last_and_the_translation_is_listed():
    rule = '"is landlocked"(x) -> "needs a neighbour\'s port"(x)'

    def script(_, draw):
        if (prompt := draw.request.messages.prompt.name) not in ("question", "faithful"):
            return "same" if prompt == "check_claim" else thought(rule)
        return YES if is_comparison(draw.request) else reply('"needs a neighbour\'s port"(Austria)')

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
    with Loopback(lambda *_: YES if len(server.bodies) > 1 else REPLY) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert main(["ask", "--batch", str(batch), "--kb", str(kb), "--mode", "strict", "--model", "openai:test"]) == 0
    saved.write_text(printed := capsys.readouterr().out, "utf-8")
    assert [json.loads(line).get("verdict") for line in printed.splitlines()] == ["likely", "proved", None]
    assert len(server.bodies) == 2 and main(["audit", str(saved), "--kb", str(kb)]) == 0
    assert capsys.readouterr().out.startswith(f"OK likely: {QUESTION}\n  assuming")


def test_logic_imports_nothing_for_english():
    code = "import sys, whyso; whyso.Reasoner(mode='strict').ask('p(Ann)', given=['p(Ann)']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [each for each in loaded if each.startswith(("whyso.english", "whyso.prompts", "whyso.models"))] == []


def test_the_manuals_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("whyso.models.sampling.load_sampler", lambda model: translating(REPLY))
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "english.md").read_text("utf-8"), re.S)
    assert "assert " in code
    exec(code, {})
