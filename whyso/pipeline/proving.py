"""The pipeline's calls to the prover: the search, further proofs, and the explanation."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from whyso.answers import report
from whyso.errors import WhysoError
from whyso.logic.statements import Statement
from whyso.pipeline.request import AskRequest
from whyso.pipeline.result import Result, draft_assumptions
from whyso.prover.conflicts import disputed_steps, minimal
from whyso.prover.explain.grounds import grounds_against
from whyso.prover.explain.partial import PartialMatcher
from whyso.prover.explain.ways_out import way_out
from whyso.prover.explain.whynot import near_proofs
from whyso.prover.question import Question
from whyso.prover.search.attempt import Proof
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver

_MOST_DRAFTS_NAMED = 10


def decide(request: AskRequest, result: Result) -> Result:
    """Search with everything, then set aside a model's premises and the drafts if the finding is the same without them.

    Looking at the proof would not do: a statement can also act by what it replaces or makes absent.
    """
    question = result.question
    result = _search(request, result, request.prover, question.premises)
    if result.finding.side == "both":
        assert result.world is not None
        return replace(result, finding=replace(result.finding, proof=minimal(result.finding.proof, result.world)))
    trusted_only = False
    # The conditions of a what-if are part of the question, so a proof without them would answer another.
    if not result.is_open and len(question.trusted) < len(question.premises) and not result.supposed:
        alone = _search(request, result, request.prover, question.trusted)
        if trusted_only := alone.finding.agrees_with(result.finding):
            result = alone
    return _without_drafts(request, result, trusted_only) if request.prover.kb.drafts else result


def _search(request: AskRequest, result: Result, prover: StrictProver, premises: Sequence[Statement]) -> Result:
    query = result.question.query
    world = World(prover.theory, premises, request.clock, request.budget, query)
    return replace(result, finding=prover.decide(world, query, request.page), world=world)


def _without_drafts(request: AskRequest, result: Result, trusted_only: bool) -> Result:
    # The approved statements may be invalid alone, or unable to answer the question. Then the drafts are needed.
    with suppress(WhysoError):
        prover = request.prover.without_drafts
        # A draft may have decided what a loosely spelt name means, so the question is read again.
        question: Question = request.parse(result.question.text, result.supposed, prover.kb)
        alone = _search(request, result, prover, question.trusted if trusted_only else question.premises)
        if question.query == result.question.query and not alone.is_open:
            if alone.finding.agrees_with(result.finding):
                return alone
            if result.is_open:
                drafts = draft_assumptions(request.prover.kb, [question.query])[:_MOST_DRAFTS_NAMED]
                places = "".join(f" {each['statement']} [{each['file']}:{each['line']}]." for each in drafts)
                note = f"The approved statements alone would settle this. Approve or delete the drafts.{places}"
                return replace(result, notes=[*result.notes, note])
    return result


def with_other_proofs(
    request: AskRequest,
    result: Result,
    theory: Theory | None = None,
    is_acceptable: Callable[[Proof], bool] | None = None,
) -> Result:
    """Add the runners-up that `proofs=` asks for, and put the best proof first. `theory` may hold bridges."""
    finding, world, wanted = result.finding, result.world, request.options.get("proofs", 1)
    first = finding.proof
    if wanted == 1 or world is None or finding.side == "both" or len(first.conclusions) != 1:
        return result
    from whyso.prover.explain.alternatives import best_proofs

    def is_undisputed(proof: Proof) -> bool:
        return not any(disputed_steps(Search(world), proof))

    formula = first.steps[first.conclusions[0]].conclusion
    best, *others = best_proofs(first, formula, world, theory or world.theory, wanted, is_acceptable or is_undisputed)
    return replace(result, finding=replace(finding, proof=replace(best, bindings=first.bindings)), other_proofs=others)


def with_explanation(request: AskRequest, result: Result) -> Result:
    """Add what an open question lacks, or every ground of a refusal, and the nearest way out."""
    finding, world, query = result.finding, result.world, result.question.query
    if world is None or not result.has_logic or not request.options.get("explain", True):
        return result
    is_refuted = finding.side == "opposes" and result.method != "pacs"
    if not (is_refuted or (finding.side == "neither" and "missing" not in result.extras)):
        return result
    matcher = PartialMatcher(finding.search if finding.search and finding.search.world is world else Search(world))
    near = [] if is_refuted else [report.json_near_proof(each) for each in near_proofs(matcher, query)]
    grounds = grounds_against(matcher, query, is_refuted=is_refuted, known=finding.proof)
    changes = way_out(matcher, query, grounds) if grounds and not near else {}
    blocked = [report.json_ground(ground, changes.get(at)) for at, ground in enumerate(grounds)]
    explained = {"missing": near[0]["missing"] if near else [], "near_proofs": near, "blocked": blocked}
    return replace(result, extras=result.extras | explained)
