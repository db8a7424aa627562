"""The stages of a question, and their order. `Reasoner` runs them all at once, and the graph one in each node.

A question is read, and then goes through `prove`, `bridge` and `vote` until one of them settles it. A stage returns a
side and its evidence, never a verdict: `proof/verdict.py` grants that. Modules that only a later stage needs are
imported there, so that a strict question in logic starts fast.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias, TypedDict

from whyso.answers.answer import Answer
from whyso.deadline import OutOfTime
from whyso.errors import ModelError
from whyso.logic.formulas import TRUE, free_variables
from whyso.pipeline.proving import decide, with_explanation, with_other_proofs
from whyso.pipeline.request import AskRequest, Mode
from whyso.pipeline.result import Result, to_answer
from whyso.prover.question import Question
from whyso.prover.search.world import World
from whyso.storage import Json

Stage: TypeAlias = Callable[[AskRequest, Result], Result]
_NO_TIME = "The time ran out. Allow more, or ask something narrower."


def read(request: AskRequest) -> Result:
    """Parse the question. English is first translated by a model, and that reading is an assumption from here on."""
    if request.english is None:
        return Result(request.parse(request.query))
    from whyso.pipeline.readings import from_reading, translate

    return from_reading(request, translate(request))


def prove(request: AskRequest, result: Result) -> Result:
    """Find what follows from the KB and the premises alone."""
    if not result.has_logic:
        return result
    return _with_suggested_exceptions(request, with_other_proofs(request, decide(request, result)))


def bridge(request: AskRequest, result: Result) -> Result:
    """Let the entailment model supply the rules that a proof lacks (theory resolution, as in LLM-TH)."""
    if result.world is None:
        return result
    from whyso.bridging.bridger import Bridger

    bridger = Bridger(result.world, request.models.entailment, request.typed, result.question.rejected)
    try:
        finding = bridger.decide(result.question.query, request.page)
    except ModelError as error:
        if request.mode != "abduce":
            raise
        # The vote does not depend on the bridges, and reports for itself a model that is out of reach.
        return replace(result, notes=[*result.notes, f"No bridge was tried: {error}"])
    if finding.side == "neither":
        return replace(result, notes=[*result.notes, *finding.notes])
    bridged = Result(result.question, reading=result.reading, finding=finding, world=result.world, method="bridge")
    bridged = with_other_proofs(request, bridged, bridger.theory, lambda proof: bridger.culprit(proof) is None)
    return _with_suggested_exceptions(request, bridged)


def vote(request: AskRequest, result: Result) -> Result:
    """Let the chat model propose commonsense premises along several paths, and count their votes (PACS)."""
    if free_variables(result.question.query):
        note = "No vote was taken: a vote decides one claim, and cannot list values."
        return replace(result, notes=[*result.notes, note])
    # The vote may use up the time, and an answer that stays open still needs its explanation.
    result = with_explanation(request, result)
    with request.deadline.paused():
        from whyso.graphs.pacs import abduce
        from whyso.pipeline.voting import vote_arguments, with_votes
    return with_votes(request, result, abduce(**vote_arguments(request, result)))


STAGES: dict[Mode, Sequence[Stage]] = {"strict": [prove], "bridge": [prove, bridge], "abduce": [prove, bridge, vote]}


class Handover(TypedDict):
    """What the next stage needs of an open result, as plain JSON, so that it can run in another process."""

    notes: list[str]
    extras: Json
    steps: int
    witness_depth: int | None


def run(request: AskRequest, stages: Sequence[Stage], saved: Handover | None = None) -> tuple[Answer, Handover | None]:
    """Take a question through these stages, from the start or from `saved`. The progress is None once it is settled."""
    with request.snapshot:
        result = _begin(request, saved)
        for stage in stages:
            result = _in_time(stage, request, result) if result.is_open else result
        return _conclude(request, result)


async def arun(
    request: AskRequest, stages: Sequence[Stage], saved: Handover | None = None
) -> tuple[Answer, Handover | None]:
    """As `run`, off the event loop. Cancelling it stops the work."""
    from asyncio import to_thread

    with request.snapshot:
        try:
            result = await to_thread(_begin, request, saved)
            for stage in stages:
                if result.is_open and stage is vote and not free_variables(result.question.query):
                    result = await _avote(request, result)
                elif result.is_open:
                    result = await to_thread(_in_time, stage, request, result)
            return await to_thread(_conclude, request, result)
        finally:
            request.deadline.cancel()


async def _avote(request: AskRequest, result: Result) -> Result:
    """`vote` on the event loop, where an async checkpointer can save the vote's own graph."""
    from asyncio import to_thread

    if not (result := await to_thread(_in_time, with_explanation, request, result)).is_open:
        return result
    with request.deadline.paused():
        from whyso.graphs.pacs import aabduce
        from whyso.pipeline.voting import vote_arguments, with_votes
    voted = await aabduce(**await to_thread(vote_arguments, request, result))
    return await to_thread(with_votes, request, result, voted)


def _begin(request: AskRequest, saved: Handover | None) -> Result:
    try:
        result = read(request)
    except OutOfTime:
        # A database was still looking up the question's names.
        return Result(Question(request.query, TRUE, "", (), request.clock), False, notes=[_NO_TIME], timed_out=True)
    if saved is None:
        return result
    question, world = result.question, None
    request.budget.steps = saved["steps"]
    if saved["witness_depth"] is not None:
        world = World(request.prover.theory, question.premises, question.clock, request.budget, question.query)
        world.witness_depth = saved["witness_depth"]
    return replace(result, world=world, notes=saved["notes"], extras=saved["extras"])


def _in_time(stage: Stage, request: AskRequest, result: Result) -> Result:
    """Run a stage. What the prover finds after the deadline is dropped; the vote keeps to the deadline by itself."""
    try:
        if stage is not vote and result.has_logic:
            request.deadline.check()
        after = stage(request, result)
        if stage is not vote and result.has_logic:
            request.deadline.check()
    except OutOfTime:
        return Result(result.question, result.has_logic, result.reading, notes=[_NO_TIME], timed_out=True)
    return after


def _conclude(request: AskRequest, result: Result) -> tuple[Answer, Handover | None]:
    if not result.timed_out and result.method != "pacs":
        result = _in_time(with_explanation, request, result)
    if result.reading:
        from whyso.pipeline.readings import with_reading

        result = with_reading(request, result, result.reading)
    notes, progress = [*result.finding.notes, *result.notes], None
    if result.is_open:
        depth = result.world.witness_depth if result.world else None
        progress = Handover(notes=notes, extras=result.extras, steps=request.budget.steps, witness_depth=depth)
    is_for_the_vote = result.method == "pacs" or (request.mode == "abduce" and result.is_open)
    if request.options.get("context") and result.has_logic and not is_for_the_vote:
        unread = "The English context was not read: only the last stage of abduce mode reads it."
        result = replace(result, notes=[*result.notes, unread])
    return to_answer(request, result), progress


def _with_suggested_exceptions(request: AskRequest, result: Result) -> Result:
    """Note where the entailment model thinks that a fact states, in other words, an exception that was not found."""
    world, proof = result.world, result.finding.proof
    if request.mode == "strict" or world is None or not (world.theory.rulebook.defeasible and proof.uses_absence):
        return result
    from whyso.bridging.bridger import Bridger

    try:
        bridger = Bridger(world, request.models.entailment, request.typed, result.question.rejected)
        notes = list(bridger.exception_notes(proof))
    except ModelError as error:
        notes = [f"No model looked for exceptions in other words: {error}"]
    return replace(result, notes=[*result.notes, *notes])
