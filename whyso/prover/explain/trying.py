"""Tries a suggestion before it is reported."""

from whyso.logic.formulas import Formula, as_literal, conjuncts, free_variables
from whyso.prover.conflicts import dispute, premise_conflict
from whyso.prover.search.attempt import ProofAttempt
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World


def follows(world: World, query: Formula) -> bool:
    """Whether the search proves the query in this what-if, with no conflict. No proof is built, since none is shown."""
    search = Search(world)
    attempt = ProofAttempt(search, query)
    if not attempt.rows or (world.premises and premise_conflict(world)):
        return False
    # Reasoning from absence runs forward only, so the premises' own check cannot see a conflict that it leads to.
    claims = [each for each in conjuncts(query) if as_literal(each) and not free_variables(each)]
    return not (world.theory.from_absence and any(dispute(search, each) for each in claims))
