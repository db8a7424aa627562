"""Decides one tool call. It runs only if a `permit` certainly applies and no `forbid` possibly does.

A model's drafts can only restrict: a permit must hold both with and without them, and a forbid applies either way.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from whyso.actions.decision import NO_PERMIT, NOT_CHECKED, CallVerdict, Decision, Ground
from whyso.actions.grounds import possible_grounds
from whyso.actions.inputs import History, read_inputs
from whyso.actions.rules import ToolRules, rules_for
from whyso.deadline import Budget, Deadline, OutOfTime
from whyso.errors import LimitError, WhysoError
from whyso.logic.times import Clock
from whyso.proof.verdict import Grounds, grant
from whyso.prover.question import read_premises
from whyso.prover.search.attempt import Proof
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver

_log = logging.getLogger("whyso")


def authorize(
    prover: StrictProver,
    tool: str,
    args: Any,
    *,
    context: Any = None,
    history: History | None = (),
    facts: Sequence[str] = (),
    clock: Clock,
    deadline: Deadline,
    needs_permit: bool = True,
) -> Decision:
    """Decide the call. It raises nothing: any error blocks the call. A `history` of None is unknown, and not empty."""
    inputs: dict[str, Any] = {}
    try:
        if not isinstance(tool, str):
            raise WhysoError(f"a tool's name must be text, not {tool!r:.40}")
        provers = [prover.without_drafts, prover] if prover.kb.drafts else [prover]
        rules = [rules_for(each, tool) for each in provers]
        inputs = read_inputs(rules, args, context, history)
        worlds = [world_of_call(each, inputs, facts, clock, deadline) for each in provers]
        verdict, grounds, proof = _decide(provers, rules, worlds, needs_permit)
        for limit in (limit for world in worlds for limit in world.limits_met):
            raise LimitError(limit)
        deadline.check()
    except Exception as error:
        return unchecked(tool, error, inputs, clock)
    if verdict == "blocked" and context is None and any("context" in each.inputs for each in rules):
        _log.warning(
            "The call of %r was blocked. Its rules read `context`, and none was given. "
            "Pass context=, also when you resume after an approval.",
            tool,
        )
    if verdict == "blocked" and not grounds:
        return Decision(tool, verdict, [NO_PERMIT], (), None, (), inputs, facts, clock, rules[0].permits)
    reasons = list(dict.fromkeys([each.reason for each in grounds if each.reason]))
    kept = prover if verdict == "blocked" else None
    return Decision(
        tool, verdict, reasons, tuple(grounds), None, proof.steps, inputs, facts, clock, (), needs_permit, kept
    )


def authorize_call(
    prover: StrictProver, call: Mapping[str, Any], facts: Sequence[str], clock: Clock, deadline: Deadline
) -> Decision:
    """Decide a call as a case holds it: `name`, `args`, and perhaps `context` and `history`."""
    tool, args, context, history = call["name"], call.get("args", {}), call.get("context"), call.get("history", ())
    return authorize(prover, tool, args, context=context, history=history, facts=facts, clock=clock, deadline=deadline)


def unchecked(tool: Any, error: Exception, inputs: Mapping[str, Any], clock: Clock | None = None) -> Decision:
    """Block a call that could not be checked. The cause goes to the host only."""
    is_expected = isinstance(error, WhysoError | OutOfTime)
    cause = "the time ran out" if isinstance(error, OutOfTime) else str(error) if is_expected else repr(error)
    _log.warning("The call of %r was blocked unchecked: %s", tool, cause, exc_info=None if is_expected else error)
    return Decision(str(tool), "blocked", [NOT_CHECKED], error=cause, inputs=inputs, clock=clock)


def world_of_call(
    prover: StrictProver, inputs: Mapping[str, Any], facts: Sequence[str], clock: Clock, deadline: Deadline
) -> World:
    """The evidence on which a call is decided. `facts` are the statements that the host vouches for."""
    premises = read_premises(prover.kb, clock, facts)[0] if facts else ()
    return World(prover.theory, premises, clock, Budget(deadline), inputs=inputs)


def _decide(
    provers: list[StrictProver], rules: list[ToolRules], worlds: list[World], needs_permit: bool
) -> tuple[CallVerdict, list[Ground], Proof]:
    proofs = list(map(_proof_of_a_permit, provers, rules, worlds)) if needs_permit else [Proof()]
    if (proof := proofs[0]) is None or proofs[-1] is None:
        return "blocked", [], Proof()
    permits = [Ground(each) for each in proof.statements() if each in rules[0].permits]
    if forbids := _merged(map(possible_grounds, worlds, [each.forbids for each in rules])):
        return "blocked", permits + forbids, proof
    if confirms := _merged(map(possible_grounds, worlds, [each.confirms for each in rules])):
        return "needs confirmation", permits + confirms, proof
    return "allowed", permits, proof


def _proof_of_a_permit(prover: StrictProver, rules: ToolRules, world: World) -> Proof | None:
    for goal in rules.goals:
        finding = prover.support(world, goal)
        # A column that happens to be called "permit call" is no permit.
        cites_a_permit = any(step.statement in rules.permits for step in finding.proof.steps)
        if cites_a_permit and grant(Grounds(goal, finding.side, finding.proof.checked, ())) == "proved":
            return finding.proof
    return None


def _merged(found: Iterable[list[Ground]]) -> list[Ground]:
    """Join the grounds found without the drafts and with them, listing a rule's reason once."""
    return list({(each.rule.text, each.reason): each for grounds in found for each in grounds}.values())
