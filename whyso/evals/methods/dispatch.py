"""Runs one variant on one case."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from whyso.actions.authorizer import authorize_call
from whyso.answers.answer import Answer
from whyso.checking import binding_set
from whyso.deadline import Deadline
from whyso.english.reading import Reading
from whyso.errors import WhysoError
from whyso.evals.cases import SIDES, Case
from whyso.evals.metering import Meters
from whyso.evals.methods import baselines
from whyso.evals.methods.resources import Resources
from whyso.evals.methods.variants import Variant
from whyso.evals.results import Attempt, ReasoningPath, Stage
from whyso.graphs.display import render_votes
from whyso.logic.detect import looks_like_logic


def run_variant(
    case: Case, variant: Variant, meters: Meters, resources: Resources, deadline: Deadline
) -> tuple[Attempt, str]:
    """Answer the case by the variant's method. Returns the attempt, and its reasoning in words."""
    if variant.sampler is None or (variant.is_pacs and resources.paths):
        # With a reading that has no logic, English goes straight to the vote, so that PACS is measured alone.
        reading = Reading(case.query) if variant.is_pacs and not looks_like_logic(case.query) else None
        reasoner = resources.reasoner(variant, meters, deadline)
        if clock := case.clock:
            reasoner.today, reasoner.now, reasoner.timezone = clock.today, clock.now, clock.timezone
        if case.call:
            with reasoner.for_context(case.call.get("context")).snapshot(deadline):
                decision = authorize_call(reasoner.prover, case.call, case.premises, reasoner.clock(), deadline)
            if decision.error:
                raise WhysoError(decision.error)
            verdict = "proved" if decision.verdict == case.query else "refuted"
            return Attempt(verdict=verdict, stage="proof"), "\n".join([decision.verdict, *decision.reasons])
        given = [each for each in case.premises if each not in case.facts]
        checked = reasoner.ask(case.query, given=given, facts=case.facts, context=case.context, reading=reading)
        if checked.method == "pacs":
            return _from_votes(checked.to_json()), str(checked)
        is_compared = case.bindings is not None and SIDES.get(checked.verdict) == "true"
        if is_compared and binding_set(case.bindings) != binding_set(checked.bindings):
            wanted, found = (json.dumps(each, ensure_ascii=False) for each in (case.bindings, checked.bindings))
            return replace(_from_prover(checked), has_other_bindings=True), f"expected {wanted}, got {found}\n{checked}"
        return _from_prover(checked), str(checked)
    sampler, prompts = meters.of(variant.sampler), variant.loaded_prompts
    # The next imports wait until they are needed, because LangChain takes seconds to load.
    if variant.is_agent:
        from whyso.evals.methods.agent import converse

        return converse(case, variant, sampler, resources.reasoner(variant, meters, deadline), deadline)
    if variant.family == "guard":
        from whyso.evals.methods.guard import check_reply

        return check_reply(case, sampler, resources.reasoner(variant, meters, deadline), prompts, deadline)
    if variant.family == "policy-in-prompt":
        prompt = prompts["policy_in_prompt"]
        return baselines.read_policy(case, sampler, prompt, deadline, resources.handbook, resources.as_of)
    if variant.family == "translate":
        from whyso.evals.methods.translate import translate_and_prove

        return translate_and_prove(case, sampler, deadline, prompts)
    if variant.is_pacs:
        from whyso.graphs.pacs import abduce

        answer = abduce(
            case.query,
            premises=case.premises,
            context=case.context or None,
            model=sampler,
            settings=variant.pacs,
            deadline=deadline,
        )
        return _from_votes(answer), render_votes(answer)
    retrieved = resources.retrieve(case) if variant.family == "retrieval-cot" else []
    prompt = prompts["chain_of_thought"]
    attempt, chains = baselines.chain_of_thought(
        case, sampler, prompt, deadline, samples=variant.chains, seed=variant.seed, retrieved=retrieved
    )
    return attempt, "\n".join(["Retrieved:", *retrieved, "", chains]) if retrieved else chains


def _from_prover(answer: Answer) -> Attempt:
    """Summarise a strict or bridged answer as an attempt, naming the stage that it came from."""
    stages: dict[str, Stage] = {"timeout": "timeout", "unknown": "search", "likely": "bridging", "unlikely": "bridging"}
    stage = stages.get(answer.verdict, "proof")
    is_unread = answer.reading and not answer.reading["logic"] and stage != "timeout"
    if is_unread or {each["kind"] for each in answer.assumptions} == {"translation"}:
        stage = "translation"
    return Attempt(verdict=answer.verdict, stage=stage, score=answer.score)


def _from_votes(answer: Mapping[str, Any]) -> Attempt:
    """Summarise a PACS answer as an attempt, with the length and scores of each path."""
    start = answer["start_log2_score"]
    paths = tuple(
        ReasoningPath(
            side=SIDES[side],
            steps=len(path["thoughts"]),
            weight=path["weight"],
            closed_by_solver=path["ended_by"] == "solver",
            # A score of 0 has no logarithm, and is drawn as 1.
            scores=tuple(round(s or 0, 2) for s in [start, *(each["log2_score"] for each in path["thoughts"])]),
        )
        for side, own in answer["paths"].items()
        for path in own
    )
    stage: Stage
    if answer["verdict"] == "timeout":
        stage = "timeout"
    elif paths:
        stage = "vote"
    elif answer["sampled"]:
        stage = "sampling"
    else:
        stage = "translation" if answer["translation"] else "proof"
    return Attempt(
        verdict=answer["verdict"], stage=stage, score=answer["score"], paths=paths, dropped=answer["dropped"]
    )
