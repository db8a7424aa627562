import shutil
import threading
import time
from dataclasses import replace

import pytest

from tests.doubles import Failure, Loopback, ScriptedSampler, always
from tests.evals.support import numbered
from whyso.errors import ModelError, WhysoError
from whyso.evals.cases import Case
from whyso.evals.folder import open_run
from whyso.evals.metering import SharedClock
from whyso.evals.methods.variants import Variant, grid
from whyso.evals.runner import evaluate
from whyso.prompts.loader import load_prompt

TRUE = "It is so.\nAnswer: true"


def only(evaluation):
    (outcome,) = evaluation.outcomes
    return outcome


def test_a_second_run_pays_nothing_and_a_longer_one_only_for_new_cases(tmp_path):
    model = always(TRUE)
    first = evaluate(numbered(4), [Variant("cot", model)], run=tmp_path)
    assert evaluate(numbered(4), [Variant("cot", model)], run=tmp_path) == first
    assert len(model.requests) == 4
    evaluate(numbered(6), [Variant("cot", model)], run=tmp_path)
    assert len(model.requests) == 6


def test_an_interrupted_run_keeps_what_it_paid_for(tmp_path):
    def script(question, draw):
        if "n3" in question and draw.request.prefill:
            raise KeyboardInterrupt
        return "true" if draw.request.prefill else "It is so."

    with pytest.raises(KeyboardInterrupt):
        evaluate(numbered(4), [Variant("cot", ScriptedSampler(script))], run=tmp_path, concurrency=1)
    model = always("true")
    evaluation = evaluate(numbered(4), [Variant("cot", model)], run=tmp_path)
    assert [request.prefill for request in model.requests] == ["It is so.\nAnswer:"]
    assert [each.judgement for each in evaluation.outcomes] == ["right", "wrong"] * 2


def test_half_a_line_is_redone_from_the_cache_at_its_first_cost(tmp_path):
    model = ScriptedSampler(lambda *_: time.sleep(0.05) or TRUE)
    evaluate(numbered(1), [Variant("cot", model)], run=tmp_path)
    results = tmp_path / "results.jsonl"
    results.write_bytes(results.read_bytes()[:-20])
    redone = only(evaluate(numbered(1), [Variant("cot", model)], run=tmp_path)).result
    assert (len(model.requests), redone.generated_tokens) == (1, 10)
    assert redone.seconds >= 0.05
    assert only(evaluate(numbered(1), [Variant("cot", model)], run=tmp_path, time_limit=0)).result == redone


def test_the_results_file_alone_continues_a_run_and_holds_no_text(tmp_path):
    evaluate(numbered(2), [Variant("cot", always(TRUE))], run=tmp_path / "a")
    (tmp_path / "b").mkdir()
    copy = shutil.copy(tmp_path / "a/results.jsonl", tmp_path / "b/results.jsonl")
    evaluate(numbered(3), [Variant("cot", model := always(TRUE))], run=tmp_path / "b")
    assert len(model.requests) == 1
    assert "even(" not in copy.read_text()
    assert "It is so" not in copy.read_text()


def test_an_edited_case_prompt_or_model_runs_again_but_a_corrected_label_does_not(tmp_path):
    model, (case,) = always(TRUE), numbered(1)
    (prompt := tmp_path / "prompts/chain_of_thought/v1.yaml").parent.mkdir(parents=True)
    original = load_prompt("chain_of_thought").path.read_text(encoding="utf-8")

    def run(case, model=model, text=original):
        prompt.write_text(text, encoding="utf-8")
        variant = Variant("cot", model, prompt_folder=tmp_path / "prompts")
        return only(evaluate([case], [variant], run=tmp_path / "run")).judgement

    assert (run(case), run(replace(case, expected="false")), len(model.requests)) == ("right", "wrong", 1)
    run(replace(case, context="More."))
    run(case, text=original.replace("Decide", "Say"))
    assert len(model.requests) == 3
    assert run(case, always("Answer: false", "another")) == "wrong"


def test_errors_are_not_wrong_answers_and_are_tried_again(tmp_path):
    def flaky(question, draw):
        if "n0" in question:
            raise ModelError("overloaded")
        return "" if "n2" in question else TRUE

    first = evaluate(numbered(3), [Variant("cot", ScriptedSampler(flaky))], run=tmp_path)
    assert [(each.judgement, each.failed_at) for each in first.outcomes] == [
        ("error", "model"),
        ("wrong", "sampling"),
        ("abstained", "sampling"),
    ]
    second = evaluate(numbered(3), [Variant("cot", always(TRUE))], run=tmp_path)
    assert [each.judgement for each in second.outcomes] == ["right", "wrong", "abstained"]


def test_a_model_that_never_answers_stops_the_run(tmp_path):
    def refuse(*_):
        raise ModelError("bad key")

    with pytest.raises(ModelError, match="bad key"):
        evaluate(numbered(500), [Variant("cot", model := ScriptedSampler(refuse))], run=tmp_path, concurrency=1)
    assert len(model.requests) == 5


def test_cases_run_side_by_side(tmp_path):
    together = threading.Barrier(4, timeout=30)
    model = ScriptedSampler(lambda *_: TRUE if together.wait() >= 0 else "")
    seen = []
    evaluate(
        numbered(8),
        [Variant("cot", model)],
        run=tmp_path,
        concurrency=4,
        progress=lambda *at: seen.append(at),
    )
    assert seen == [(done, 8) for done in range(9)]


def test_shares_of_a_batch_add_up_to_the_time_taken():
    clock = SharedClock(iter([0, 10, 30, 36]).__next__)
    one_starts, three_start, one_ends, three_end = map(clock.advance, (1, 3, -1, -3))
    assert (one_ends - one_starts, 3 * (three_end - three_start)) == (15, 21)


def test_self_consistency_counts_every_chain(tmp_path):
    chains = ["One. Two.\nAnswer: false", "The answer is true? No.\n**Answer:** False", TRUE, "Hmm", ""]
    model = ScriptedSampler(lambda question, draw: "false" if draw.request.prefill else chains[draw.index])
    attempt = only(evaluate(numbered(1), [Variant("self-consistency@5", model)], run=tmp_path)).result.attempt
    assert (attempt.verdict, attempt.score, attempt.dropped) == ("unlikely", 0.75, {"no answer": 1})


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("<think>Maybe the answer is true, but", "unknown"),
        ("<think>Answer: true?</think>\nFalse", "unlikely"),
        ("Answer: false\n\nIf it were a bird the answer is true", "unlikely"),
        ("Answer: No", "unlikely"),
        ("Answer: no one can say", "unknown"),
        ("So the claim is false.", "unlikely"),
        ("Answer: The claim is true if it rains", "unknown"),
        ("**Answer**\nTrue", "likely"),
        ("The answer is: \\boxed{true}", "likely"),
    ],
)
def test_a_chain_is_read_in_the_shapes_that_models_give_it(tmp_path, reply, verdict):
    model = ScriptedSampler(lambda question, draw: "" if draw.request.prefill else reply)
    assert only(evaluate(numbered(1), [Variant("cot", model)], run=tmp_path)).result.attempt.verdict == verdict


def test_a_server_is_paid_once_for_each_sample(tmp_path):
    with Loopback(lambda body, number: Failure(400) if number == 3 else TRUE) as server:
        for method, judgement in (("@4", "error"), ("@4", "right"), ("@6", "right")):
            variant = Variant(f"self-consistency{method}", server.chat_model())
            assert only(evaluate(numbered(1), [variant], run=tmp_path)).judgement == judgement
    assert (len(server.bodies), len({body["seed"] for body in server.bodies})) == (7, 6)


def test_pacs_variants_share_equal_samples_and_are_each_charged(tmp_path):
    model = always("Thought: A canine is a dog.\nLogic: canine(x) -> dog(x)\n")
    case = Case(id="rex", query="barks(Rex)", premises=("canine(Rex)", "dog(x) -> barks(x)"), expected="true")
    counted, random = evaluate([case], grid(["pacs", "pacs-random"], models=[model]), run=tmp_path).outcomes
    assert counted.is_right
    assert counted.result.attempt.paths[0].closed_by_solver
    assert "canine(x) -> dog(x)" in counted.reasoning
    paid = sum(10 * request.n for request in model.requests)
    assert counted.result.generated_tokens == random.result.generated_tokens == paid


def test_a_method_varies_only_in_what_it_uses():
    variants = grid(
        ["strict", "cot", "pacs"],
        models=[always("", "a"), always("", "b")],
        prompts={"thought": ["v1", "v2"]},
        settings={"depth": [2]},
    )
    assert [variant.label for variant in variants] == [
        "strict",
        "cot a",
        "cot b",
        *(f"pacs thought={version} depth=2 {model}" for model in "ab" for version in ("v1", "v2")),
    ]


def test_a_folder_in_use_or_of_another_format_is_refused(tmp_path):
    variants = [Variant("cot", always(TRUE))]
    with open_run(tmp_path), pytest.raises(WhysoError, match="Another run"):
        evaluate(numbered(1), variants, run=tmp_path)
    (tmp_path / "results.jsonl").write_text("my own notes")
    with pytest.raises(WhysoError, match="not a run of format 1"):
        evaluate(numbered(1), variants, run=tmp_path)
    assert (tmp_path / "results.jsonl").read_text() == "my own notes"
