"""Only the gate makes an answer verified."""

import ast
import pickle
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pytest

import whyso
from tests.support import TODAY, ask, reasoner
from whyso import Answer
from whyso.deadline import Budget, Deadline
from whyso.errors import ProofError
from whyso.logic.parser import parse_query
from whyso.logic.times import Clock
from whyso.proof.steps import Step
from whyso.proof.verdict import CheckedProof, Grounds, grant
from whyso.prover.search.world import World

BIRDS = "bird(Tweety)\nbird(x) -> flies(x)"
FLIES = parse_query("flies(Tweety)")
PACKAGE = Path(whyso.__file__).parent


def evidence():
    return ask(BIRDS, "flies(Tweety)").proofs[0].checked


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, "proved"),
        ({"assumptions": ["a reading"]}, "likely"),
        ({"proof": None}, "likely"),
        ({"proof": None, "side": "opposes"}, "unlikely"),
        ({"side": "both"}, "inconsistent"),
        ({"side": "neither"}, "unknown"),
        ({"side": "opposes", "query": parse_query("~flies(Tweety)")}, "refuted"),
    ],
)
def test_the_gate(change, verdict):
    assert grant(replace(Grounds(FLIES, "supports", evidence(), ()), **change)) == verdict


@pytest.mark.parametrize("change", [{"side": "opposes"}, {"query": parse_query("flies(Pingu)")}])
def test_a_proof_of_something_else_is_refused(change):
    with pytest.raises(ProofError, match="does not conclude"):
        grant(replace(Grounds(FLIES, "supports", evidence(), ()), **change))


def test_a_cited_assumption_counts_even_if_the_caller_leaves_it_out():
    checked = ask("bird(x) -> flies(x)", "flies(Tweety)", assumed=["bird(Tweety)"]).proofs[0].checked
    assert grant(Grounds(FLIES, "supports", checked, ())) == "likely"


def test_steps_that_the_checker_has_not_passed_are_no_evidence():
    assert grant(Grounds(FLIES, "supports", ask(BIRDS, "flies(Tweety)").proofs[0], ())) == "likely"
    world = World(reasoner(BIRDS).prepare("true").prover.theory, (), Clock(TODAY), Budget(Deadline()))
    with pytest.raises(ProofError):
        CheckedProof([Step("combined", FLIES)], world, Deadline())


def test_no_other_route_makes_a_verified_answer():
    proved, likely = ask(BIRDS, "flies(Tweety)"), ask(BIRDS, "flies(Sam)", assumed=["bird(Sam)"])
    grounds = Grounds(FLIES, "supports", proved.proofs[0].checked, ())
    for forge in (
        lambda: Answer("flies(Sam)", "proved", TODAY),
        lambda: Answer("flies(Sam)", "refuted", TODAY, proofs=proved.proofs, grounds=grounds),
        lambda: replace(likely, verdict="proved", assumptions=[]),
        lambda: replace(likely, verdict="proved", assumptions=[], grounds=grounds),
        lambda: replace(proved, query="flies(Sam)"),
        lambda: replace(proved, assumptions=likely.assumptions, grounds=grounds),
    ):
        with pytest.raises(ProofError, match="only a checked proof"):
            forge()
    with pytest.raises(FrozenInstanceError):
        likely.verdict = "proved"


def test_a_verified_answer_can_be_noted_and_pickled():
    proved = ask(BIRDS, "flies(Tweety)")
    assert (proved.with_notes("Seen.").notes, proved.notes) == (["Seen."], [])
    assert pickle.loads(pickle.dumps(proved)).to_json() == proved.to_json()


def files_with(is_found, folders=("",)):
    paths = (path for folder in folders for path in (PACKAGE / folder).rglob("*.py"))
    found = (path for path in paths if any(map(is_found, ast.walk(ast.parse(path.read_text("utf-8"))))))
    return {path.relative_to(PACKAGE).as_posix() for path in found}


def calls(name):
    return lambda node: isinstance(node, ast.Call) and ast.unparse(node.func).endswith(name)


def is_verified_word(node):
    if isinstance(node, ast.IfExp):
        return is_verified_word(node.body) or is_verified_word(node.orelse)
    return isinstance(node, ast.Constant) and node.value in ("proved", "refuted")


def produces_a_verified_word(node):
    """Returning, assigning or passing the word makes a verdict. Comparing with it only reads one."""
    if isinstance(node, ast.Return | ast.Assign | ast.AnnAssign | ast.keyword):
        return is_verified_word(node.value)
    if isinstance(node, ast.Dict):
        return any(map(is_verified_word, node.values))
    return isinstance(node, ast.Call) and any(map(is_verified_word, node.args))


def test_no_other_source_file_grants_a_verified_verdict():
    # The guard's report has a status of its own with that name, which repeats a refuted answer.
    # An eval case about a tool call records whether the authorizer, which has its own proof, decided as expected.
    repeating = {"tools/guard/report.py", "evals/methods/dispatch.py"}
    assert files_with(produces_a_verified_word) == {"proof/verdict.py", *repeating}
    assert files_with(calls("Grounds")) == {"pipeline/result.py", "actions/authorizer.py"}
    assert files_with(calls("CheckedProof")) == {
        "prover/search/attempt.py",
        "prover/listing.py",
        "prover/explain/grounds.py",
    }
