"""The best k proofs, by Lawler's method: each further proof must do without a statement of an earlier one."""

from collections.abc import Callable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count

from whyso.errors import ProofError
from whyso.logic.formulas import Formula
from whyso.logic.statements import Statement
from whyso.prover.attempt import Attempt, Proof
from whyso.prover.search import Search
from whyso.prover.theory import Theory
from whyso.prover.world import OutOfSteps, World, ground_fact

_STEPS_FOR_EACH_PROOF = 300_000


def best_proofs(
    first: Proof,
    formula: Formula,
    world: World,
    theory: Theory,
    wanted: int,
    is_acceptable: Callable[[Proof], bool],
) -> list[Proof]:
    """Up to `wanted` proofs of a closed formula, each from a different set of statements."""
    order = count()
    queue = [(first.priority, next(order), first, frozenset[Statement]())]
    seen = {_contents(first)}
    found: list[Proof] = []
    with suppress(OutOfSteps), world.budget.at_most(wanted * _STEPS_FOR_EACH_PROOF):
        while queue and len(found) < wanted:
            *_, proof, banned = heappop(queue)
            found.append(proof)
            for statement in proof.statements() if len(found) < wanted else ():
                other = _proof_without(banned | {statement}, formula, world, theory)
                if other and _contents(other) not in seen and is_acceptable(other):
                    seen.add(_contents(other))
                    heappush(queue, (other.priority, next(order), other, banned | {statement}))
    return sorted([*found, *(entry[2] for entry in queue)], key=lambda proof: proof.priority)[:wanted]


def _contents(proof: Proof) -> frozenset[object]:
    return frozenset(statement.content for statement in proof.statements())


def _proof_without(banned: frozenset[Statement], formula: Formula, world: World, theory: Theory) -> Proof | None:
    withheld = [fact for statement in banned if (fact := ground_fact(statement))]
    premises = [each for each in world.premises if ground_fact(each) not in withheld]
    reduced = World(world.base, premises, world.today, world.budget, world.query, withheld)
    reduced.theory = world.theory
    attempt = Attempt(Search(reduced, splits_cases=False, banned=banned), formula, theory)
    # Withholding a fact can make it look absent. The checker sees the whole world, and rejects that.
    with suppress(ProofError):
        return attempt.proof(sources=world.assuming(theory.bridges)) if attempt.rows else None
    return None
