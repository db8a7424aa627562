"""The answer guard as a method of `whyso eval`."""

from tests.doubles import ScriptedSampler, raising
from tests.tools.guard.support import POLICY, QUESTION, RIGHT, WRONG, reading_of
from whyso.errors import ModelError
from whyso.evals.cases import Case
from whyso.evals.methods.variants import Variant
from whyso.evals.runner import evaluate

CASES = [
    Case(id="right", question=QUESTION, query=RIGHT, expected="true"),
    Case(id="wrong", question=QUESTION, query=WRONG, expected="false"),
    Case(id="wrong, in short", question=QUESTION, query="Yes (I think).", expected="false"),
]


def test_a_servers_error_is_an_error_and_is_tried_again(tmp_path):
    (kb := tmp_path / "policy.kb").write_text(POLICY)

    def run(script):
        return evaluate(CASES, [Variant("guard", ScriptedSampler(script))], kb=kb, run=tmp_path / "run").outcomes

    failed = run(raising(ModelError("503")))
    assert [(each.result.attempt.verdict, each.failed_at) for each in failed] == [("error", "model")] * 3
    outcomes = run(lambda prompt, _: reading_of(prompt))
    assert [each.judgement for each in outcomes] == ["right"] * 3
    assert [each.result.attempt.verdict for each in outcomes] == ["likely", "unlikely", "unlikely"]
