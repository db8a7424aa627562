"""Answers an open query over large tables bottom-up with the bounds, which scan columns faster than the search."""

from whyso.kb.rulebook import strongly_connected_components
from whyso.logic.formulas import Absent, Exists, Formula, Row, Signature, free_variables, substitute
from whyso.logic.values import sort_key
from whyso.proof.bounds import MOST_ROWS_LISTED, Bounds
from whyso.proof.steps import Step
from whyso.proof.verdict import CheckedProof
from whyso.prover.search.attempt import Proof, ProofAttempt, require_few_enough
from whyso.prover.search.relevance import is_beyond_dispute, predicates_behind, scope_can_need_cases
from whyso.prover.search.tabling import Search
from whyso.prover.search.trace import Trace
from whyso.prover.search.world import World


def many_answers(world: World, query: Formula) -> list[Row] | None:
    """The query's certain answers in order, if there are many and the bounds alone can find them all."""
    variables = tuple(free_variables(query))
    if not variables or world.premises or world.kb.drafts or not world.kb.has_large_table:
        return None
    if not is_beyond_dispute(world, query) or _is_recursive(world, query) or scope_can_need_cases(world, Absent(query)):
        return None
    answers = Bounds.of(world).solutions(query, variables)
    if any(doubt.is_error for doubts in filter(None, answers.values()) for doubt in doubts):
        return None
    rows = [row for row, doubts in answers.items() if not doubts]
    if len(rows) <= MOST_ROWS_LISTED:
        return None
    are_names = all(type(value) is str for row in rows for value in row)
    return sorted(rows, key=None if are_names else lambda row: list(map(sort_key, row)))


def _is_recursive(world: World, query: Formula) -> bool:
    """Whether the query depends on a recursive predicate, which the tabled search handles far better."""

    def needs(predicate: Signature) -> list[Signature]:
        return [needed for needed, _ in world.theory.rulebook.needs(predicate)]

    predicates = predicates_behind(world, query)
    component = strongly_connected_components(predicates, needs)
    return any(component[each] == component[needed] for each in predicates for needed in needs(each))


def proof_of(world: World, query: Formula, rows: list[Row]) -> Proof:
    """Prove a page of answers: in full if they are few, else by one `listing` step that the checker recomputes."""
    require_few_enough(rows)
    variables, trace = tuple(free_variables(query)), Trace()
    bindings = [dict(zip(variables, row, strict=True)) for row in rows]
    if len(rows) > MOST_ROWS_LISTED:
        conclusions = [trace.add(Step("listing", Exists(variables, query), members=rows))] * len(rows)
    else:
        search = Search(world)
        attempts = (ProofAttempt(search, substitute(query, binding)) for binding in bindings)
        conclusions = [trace.prove(search, each.table, each.rows[0]) for each in attempts]
    return Proof(trace.steps, conclusions, bindings, CheckedProof(trace.steps, world, world.budget.deadline))
