"""What an agent reads about a decision: the reasons and the policy's own text, and nothing else from records."""

from collections.abc import Iterator

from whyso.actions.decision import NO_PERMIT, NOT_CHECKED, Decision
from whyso.actions.rules import action_of
from whyso.logic.formulas import TRUE
from whyso.logic.printer import show, visible

NOT_ASKED = "It needs a person's approval, and nobody can be asked here."
NOT_APPROVED = "A person was asked, and did not approve it."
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
    for ground in (each for each in decision.grounds if each.effect == "forbid"):
        # Of all doubts, only one about the call's own arguments is safe to show.
        for doubt in (each for each in ground.doubts if each.startswith("args.") and " is missing" in each):
            yield f"supply {visible(doubt.partition(' is missing')[0])}."
        condition = action_of(ground.rule).condition
        yield "use another tool." if condition == TRUE else f"this must be ruled out: {show(condition)}"
