"""The gate. `grant` is the only function that makes a verdict `proved` or `refuted`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from whyso.deadline import Deadline
from whyso.errors import ProofError
from whyso.logic.formulas import Exists, Formula, Not, free_variables, negate, values_in
from whyso.proof.checker import check_proof
from whyso.proof.evidence import Evidence
from whyso.proof.steps import Step

Verdict: TypeAlias = Literal["proved", "refuted", "likely", "unlikely", "unknown", "inconsistent", "timeout"]
VERIFIED: tuple[Verdict, ...] = ("proved", "refuted")

# How the evidence bears on a query. `both` means that the statements behind it contradict each other.
Side: TypeAlias = Literal["supports", "opposes", "both", "neither"]


class CheckedProof:
    """Steps that the checker has passed: making one runs the checker, which raises `ProofError` on a bad step.

    The checker also rejects an absence or a total that doubtful data could overturn, so these steps carry no doubt.
    """

    __slots__ = ("steps",)

    def __init__(self, steps: Sequence[Step], evidence: Evidence, deadline: Deadline) -> None:
        self.steps = tuple(steps)
        check_proof(self.steps, evidence, deadline)


@dataclass(frozen=True)
class Grounds:
    """All that a verdict depends on."""

    query: Formula
    side: Side
    proof: CheckedProof | None
    """The strict prover's proof. The bridges and the vote have none to offer."""
    assumptions: Sequence[object]
    """What the search was given that nobody vouches for, cited or not: a reading, a model's premises, drafts."""


def grant(grounds: Grounds) -> Verdict:
    """Give the verdict. It is verified only for a checked proof of the query with no assumption and no conflict."""
    if grounds.side == "both":
        return "inconsistent"
    if grounds.side == "neither":
        return "unknown"
    supports, proof = grounds.side == "supports", grounds.proof
    if (
        not isinstance(proof, CheckedProof)
        or grounds.assumptions
        or any(step.statement and step.statement.origin == "assumption" for step in proof.steps)
    ):
        return "likely" if supports else "unlikely"
    if not any(_settles(step.conclusion, grounds.query, supports) for step in reversed(proof.steps)):
        raise ProofError("the proof does not conclude what was asked")
    return "proved" if supports else "refuted"


def _settles(conclusion: Formula, query: Formula, supports: bool) -> bool:
    """An open query is supported by any instance of it, and opposed by a proof that it has none."""
    if variables := tuple(free_variables(query)):
        some = Exists(variables, query)
        return (conclusion == some or values_in(conclusion, query) is not None) if supports else conclusion == Not(some)
    return conclusion == (query if supports else negate(query))
