"""What an agent reads about a decision: the reasons and the policy's own text, and nothing else from records."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeGuard

from whyso.actions.authorizer import world_of_call
from whyso.actions.decision import NO_PERMIT, NOT_CHECKED, Decision
from whyso.actions.rules import Restriction, action_of, applies, rules_for
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import WhysoError
from whyso.logic.formulas import (
    TRUE,
    Compare,
    Formula,
    Var,
    conjoin,
    conjuncts,
    disjoin,
    free_variables,
    negate,
    substitute,
)
from whyso.logic.printer import show, visible
from whyso.prover.explain.ways_out import what_would_pass

NOT_ASKED = "It needs a person's approval, and nobody can be asked here."
NOT_APPROVED = "A person was asked, and did not approve it."
_SECONDS_FOR_ADVICE = 1
_ADVICE = "Do not repeat the same call. Tell the user why it cannot be done."


def refusal(decision: Decision, note: str = "") -> str:
    """The error for a call that did not run: every reason, and what would make it pass."""
    return "\n".join([f"BLOCKED. The call did not run. {note}".strip(), *_explanation(decision), _ADVICE])


def forecast(decision: Decision) -> str:
    """What would happen to a call that was only tried."""
    outcome = {"allowed": "WOULD BE ALLOWED", "needs confirmation": "WOULD NEED A PERSON'S APPROVAL"}
    return "\n".join(
        [f"{outcome.get(decision.verdict, 'WOULD BE BLOCKED')}. Nothing was run.", *_explanation(decision)]
    )


def _explanation(decision: Decision) -> Iterator[str]:
    certain = {NO_PERMIT, NOT_CHECKED, *(each.reason for each in decision.grounds if not each.doubts)}
    for reason in decision.reasons:
        # A reason may quote an argument, which must not pass for a line of this message.
        yield f"Reason{'' if reason in certain else ' (it cannot be ruled out)'}: {visible(' '.join(reason.split()))}"
    if decision.verdict == "blocked" and not decision.error:
        yield from (f"To pass: {each}" for each in dict.fromkeys(_remedies(decision)))


def _remedies(decision: Decision) -> Iterator[str]:
    if not decision.grounds:
        conditions = [show(action_of(each).condition) for each in decision.unmet_permits]
        yield f"this must hold: {'; or else '.join(conditions)}" if conditions else "use another tool."
    elif other_arguments := _other_arguments(decision):
        yield f"{visible(other_arguments)}."
        return
    for ground in (each for each in decision.grounds if each.effect == "forbid"):
        # Of all doubts, only one about the call's own arguments is safe to show.
        for doubt in (each for each in ground.doubts if each.startswith("args.") and " is missing" in each):
            yield f"supply {visible(doubt.partition(' is missing')[0])}."
        condition = action_of(ground.rule).condition
        yield "use another tool." if condition == TRUE else f"this must be ruled out: {show(condition)}"


def _other_arguments(decision: Decision) -> str | None:
    """Values of `args` that keep a permit and lift each of these forbids, as in "args.amount is at most 50"."""
    if decision.prover is None or decision.clock is None or any(each.doubts for each in decision.grounds):
        return None
    with suppress(WhysoError, OutOfTime):
        rules = rules_for(decision.prover, decision.tool)
        lifted = [_denial(each) for each in rules.forbids if each.statement in decision.rules]
        passes = conjoin([disjoin(map(applies, rules.permits)), *lifted])
        with decision.snapshot(deadline := Deadline(_SECONDS_FOR_ADVICE)):
            world = world_of_call(decision.prover, decision.inputs, decision.facts, decision.clock, deadline)
            return what_would_pass(world, passes)
    return None


def _denial(rule: Restriction) -> Formula:
    """The claim that the rule does not apply. The search for changes needs it without variables, where that can be."""
    condition = rule.condition
    while equation := next(filter(_names_a_value, conjuncts(condition)), None):
        rest = conjoin(each for each in conjuncts(condition) if each is not equation)
        condition = substitute(rest, {equation.left: equation.right})
    return rule.as_exception if free_variables(condition) else negate(condition)


def _names_a_value(condition: Formula) -> TypeGuard[Compare]:
    return isinstance(condition, Compare) and condition.operator == "=" and isinstance(condition.left, Var)
