"""No caller reads a refused or cut-off reply as an answer, though each one here starts like one."""

import pytest

from tests.doubles import CutOff, Loopback, Refusal, ScriptedEntailment, ScriptedSampler, always, in_turn
from tests.english.support import reasoner, reply
from tests.evals.support import numbered
from tests.ranking.support import word_reader
from tests.tools.guard.support import NO, QUESTION, YES, guard, reading_of
from whyso import KnowledgeBase, Reasoner
from whyso.deadline import Deadline
from whyso.errors import UnfinishedReplyError
from whyso.evals.methods.variants import Variant
from whyso.evals.runner import evaluate
from whyso.graphs.documents import draft_kb
from whyso.models.entailment.chat import ChatEntailment
from whyso.models.sampling import Sample
from whyso.prompts.loader import load_prompt
from whyso.ranking.ranker import Ranker, vote_shares


def cut_off(text):
    return Sample(text, cut_off=True)


@pytest.mark.parametrize("question", ["Is Austria landlocked?", "If Vienna is on the coast, is Austria landlocked?"])
def test_two_cut_off_translations_give_unknown(question):
    asked = reasoner(cut_off(reply("is_landlocked(Austria)")))
    answer = asked.ask(question)
    assert (answer.verdict, len(asked.model.requests)) == ("unknown", 2)
    assert any("too long" in note for note in answer.notes)


def test_entailment():
    with pytest.raises(UnfinishedReplyError, match="follows 9"):
        ChatEntailment(in_turn("follows 90", cut_off("follows 9"))).judge([("a", "b"), ("b", "c")], Deadline())


def test_a_shortlist_leaves_out_a_number_that_may_be_half_of_one():
    names = ["aaa", "aab", "abb", "bbb"]
    assert ChatEntailment(always(cut_off("4, 3"))).nearest("aaa", names, 2, Deadline()) == [3, 0]


def test_the_vote():
    model = always(cut_off("Thought: Birds fly.\nLogic: bird(x) -> flies(x)"))
    asked = Reasoner(
        KnowledgeBase.from_text("bird(Pingu)"), mode="abduce", model=model, entailment=ScriptedEntailment()
    )
    assert asked.ask("flies(Pingu)").verdict == "unknown" and model.requests


def test_drafting():
    rules = '{"statements": [{"sentences": [1], "logic": "bird(x) -> flies(x)"}]}'
    with pytest.raises(UnfinishedReplyError):
        draft_kb("Birds fly unless they are penguins.", model=in_turn('{"terms": []}', cut_off(rules)))


def test_ranking():
    with pytest.raises(UnfinishedReplyError):
        vote_shares("Soup", ["Leek", "Pea"], load_prompt("preference"), always(cut_off("A")), Deadline())


@pytest.mark.parametrize("text", ["", NO, YES])
def test_the_guard_neither_clears_nor_confirms_a_claim(text):
    model = ScriptedSampler(lambda prompt, _: cut_off(text) if "Statement:" in prompt else reading_of(prompt))
    report = guard(model=model).check("Yes.", question=QUESTION)
    assert (report.claims, report.error) == ((), "the model refused, or was cut off")


def test_a_baseline_asks_again_for_the_answer_of_a_cut_off_chain(tmp_path):
    model = in_turn(cut_off("Suppose that the claim is true"), " false")
    [graded] = evaluate(numbered(1), [Variant("cot", model)], run=tmp_path).outcomes
    assert graded.result.attempt.verdict == "unlikely"


def test_an_agents_cut_off_reply_is_not_graded(tmp_path):
    (kb := tmp_path / "even.kb").write_text("even(n0)")
    [graded] = evaluate(
        numbered(1), [Variant("agent", always(cut_off("Yes, if")))], kb=kb, run=tmp_path / "run"
    ).outcomes
    assert graded.result.attempt.verdict == "error"


@pytest.mark.parametrize("answer", [Refusal("No."), CutOff("", reasoning=9000)])
def test_a_hosted_model_that_gives_no_answer_is_an_error_everywhere(answer):
    kb = KnowledgeBase.from_text("bird(Pingu)\nwinged(x) -> flies(x)")
    with Loopback(lambda *_: answer) as server:
        model = server.chat_model()
        for use in (
            lambda: Reasoner(kb, model=model, entailment=ScriptedEntailment()).ask("Can Pingu fly?"),
            lambda: Reasoner(kb, model=model, entailment=ChatEntailment(model)).ask("flies(Pingu)"),
            lambda: Ranker(model=model, entailment=word_reader()).rank("Soup", ["Leek", "Pea"]),
            lambda: draft_kb("Birds fly.", model=model),
        ):
            with pytest.raises(UnfinishedReplyError):
                use()
        assert guard(model=model).check("Dinner is payable.").error == "the model refused, or was cut off"
