"""Forged proofs. A forgery may be valid by luck, so Z3 says whether what was accepted does follow."""

import copy
import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from tests.answers.test_audit import KB, QUERIES
from tests.prover.test_against_z3 import NAMES, consistent_statements, random_atom, random_formula, satisfiable
from tests.robustness.fuzzing import FORMULAS, TEXTS, examples
from tests.support import TODAY, reasoner
from whyso import WhysoError
from whyso.answers.answer import digest
from whyso.deadline import Budget, Deadline
from whyso.errors import ProofError
from whyso.logic.formulas import FALSE, Forall, Var, constants, negate, substitute
from whyso.logic.parser import parse_formula
from whyso.logic.printer import show
from whyso.logic.times import Clock
from whyso.logic.witnesses import is_witness
from whyso.proof.checker import check_proof
from whyso.proof.steps import Step
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World


def forgeries(rng, steps, statements):
    """New last steps: real ones with one part changed, and ones made up outright."""
    values = [*NAMES, *(value for step in steps for value in constants(step.conclusion))]

    def binding():
        return tuple((name, rng.choice(values)) for name in rng.choices("xyz", k=rng.randint(0, 6)))

    def clause():
        return parse_formula(" | ".join(random_atom(rng, []) for _ in range(rng.choice([1, 1, 2]))))

    for _ in range(30):
        real = rng.choice(steps)
        kind = rng.choice(["rule", "rule", "combined", "cases", "conflict"])
        compound = parse_formula(random_formula(rng, 2, [], True))
        conclusion = rng.choice([clause(), clause(), compound, FALSE, negate(real.conclusion)])
        yield replace(real, conclusion=conclusion)
        yield replace(real, conclusion=conclusion, uses=tuple(range(len(steps))), binding=real.binding + binding())
        # What holds of one name need not hold of everything.
        name = rng.choice(NAMES)
        general = Forall((Var("x"),), substitute(real.conclusion, {name: Var("x")}))
        yield Step("combined", general, None, tuple(range(len(steps))), (("x", name),))
        supposed = tuple((each, binding()) for each in rng.choice([[], [clause()], [negate(conclusion)]]))
        statement = rng.choice(statements) if kind == "rule" else None
        yield Step(kind, conclusion, statement, tuple(range(len(steps))), binding(), supposed)


@examples(12)
@given(st.integers(0, 1 << 32))
def test_the_checker_accepts_no_step_that_does_not_follow(count_case, seed):
    rng = Random(seed)
    texts = ["person(Ann)", "person(Bob)", *consistent_statements(rng, nested=seed % 2 == 0)]
    asked = reasoner("\n".join(texts))
    steps = []
    for query in ["person(Ann)", *rng.sample(texts, 2), *(random_atom(rng, []) for _ in range(5))]:
        for proof in asked.ask(query, explain=False).proofs:
            steps += [replace(step, uses=tuple(len(steps) + used for used in step.uses)) for step in proof.steps]
    world = World(Theory.of(asked.kb), (), Clock(TODAY), Budget(Deadline()))
    accepted = set()
    for forged in forgeries(rng, steps, asked.kb.statements or [steps[0].statement]):
        with suppress(ProofError):
            check_proof([*steps, forged], world, Deadline())
            accepted.add(forged.conclusion)
    for conclusion in accepted:
        if not any(map(is_witness, constants(conclusion))):
            assert not satisfiable(*texts, f"~({show(conclusion)})"), (texts, show(conclusion))
            count_case(least=12)


@cache
def saved_answers():
    asked = reasoner(KB)
    answers = [asked.ask(query) for query in [*QUERIES, "audited(Bob)"]]
    answers += [asked.ask("exempt(Bob)", **{how: ["exempt(Bob)"]}) for how in ("given", "assumed")]
    answers.append(asked.ask("person(Ann)", given=["~person(Ann)"]))
    return asked, [json.loads(json.dumps(answer.to_json())) for answer in answers]


def places(node):
    """Every container in the JSON, with each of its keys."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | FORMULAS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)


@examples(300)
@given(st.integers(0, 1 << 32), JSON)
def test_an_edited_answer_is_noticed_and_a_forged_one_stands_only_if_it_is_true(count_case, seed, stranger):
    rng = Random(seed)
    asked, answers = saved_answers()
    original = rng.choice(answers)
    forged = copy.deepcopy(original)
    for _ in range(rng.randint(1, 3)):
        container, key = rng.choice(list(places(forged)))
        kin = [each[key] for each, other in places(rng.choice(answers)) if other == key] or [stranger]
        container[key] = copy.deepcopy(rng.choice([stranger, rng.choice(kin), rng.choice(kin)]))
        if rng.random() < 0.15:
            del container[key]
    edited = {key for key in original if (forged.get(key) or None) != (original[key] or None)}
    with suppress(WhysoError):
        assert asked.audit(forged) or edited <= {"format", "seconds", "steps_searched"}
        if not asked.audit(forged | {"digest": digest(forged)}) and forged["verified"]:
            again = asked.ask(forged["query"], given=forged["premises_used"]).to_json()
            assert again["verdict"] == forged["verdict"]
            count_case(least=5)
            assert all(binding in again["bindings"] for binding in forged["bindings"] or ())
