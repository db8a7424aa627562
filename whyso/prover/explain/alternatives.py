"""The best k proofs, by Lawler's method: each further proof must do without a statement of an earlier one."""

from collections.abc import Callable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count

from whyso.deadline import OutOfSteps
from whyso.errors import ProofError
from whyso.logic.formulas import Formula
from whyso.logic.statements import Statement
from whyso.proof.evidence import ground_facts
from whyso.prover.search.attempt import Proof, ProofAttempt
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World

_STEPS_FOR_EACH_PROOF, _STEPS_TO_START_A_SEARCH = 300_000, 200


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
    found = {_contents(first): first}
    tried = set()
    final: set[frozenset[object]] = set()
    with suppress(OutOfSteps), world.budget.at_most(wanted * _STEPS_FOR_EACH_PROOF):
        while queue:
            *_, proof, banned = heappop(queue)
            final.add(_contents(proof))
            if len(final) == wanted:
                break
            # Two bans may give one proof and still lead on to different ones, so each is followed.
            for statement in proof.statements():
                world.budget.spend(_STEPS_TO_START_A_SEARCH)
                if (key := frozenset(each.content for each in banned | {statement})) not in tried:
                    tried.add(key)
                    other = _proof_without(banned | {statement}, formula, world, theory)
                    if other and is_acceptable(other):
                        found.setdefault(_contents(other), other)
                        heappush(queue, (other.priority, next(order), other, banned | {statement}))
    return sorted(found.values(), key=lambda proof: proof.priority)[:wanted]


def _contents(proof: Proof) -> frozenset[object]:
    return frozenset(statement.content for statement in proof.statements())


def _proof_without(banned: frozenset[Statement], formula: Formula, world: World, theory: Theory) -> Proof | None:
    """Find a proof that cites none of the banned statements, or None."""
    withheld = [fact for statement in banned for fact in ground_facts(statement)]
    premises = [each for each in world.premises if not (each in banned and ground_facts(each))]
    reduced = world.with_premises(premises, withheld)
    reduced.program = reduced.theory = world.theory
    attempt = ProofAttempt(Search(reduced, splits_cases=False, banned=banned), formula, theory)
    # Withholding a fact can make it look absent. The checker sees the whole world, and rejects that.
    with suppress(ProofError):
        return attempt.proof(evidence=world.assuming(theory.bridges)) if attempt.rows else None
    return None
