"""What an agent reads about a decision: the reasons and the policy's own text, and nothing else from records."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from whyso.actions.authorizer import world_of_call
from whyso.actions.decision import NO_PERMIT, NOT_CHECKED, Decision
from whyso.actions.grounds import possible_grounds
from whyso.actions.rules import action_of, applies, rules_for
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import WhysoError
from whyso.logic.formulas import TRUE, Applied, Atom, Field, Index, Node, TableName, ValueOf, children, disjoin
from whyso.logic.printer import INPUTS, show, visible
from whyso.logic.statements import Statement
from whyso.prover.explain.ways_out import inline_equations, what_would_pass

BLOCKED = "BLOCKED. The call did not run."
NOT_ASKED = "It needs a person's approval, and nobody can be asked here."
NOT_APPROVED = "A person was asked, and did not approve it."
_SECONDS_FOR_ADVICE = 1
_ADVICE = "Do not repeat the same call. Tell the user why it cannot be done."


def refusal(decision: Decision, note: str = "") -> str:
    """The error for a call that did not run: every reason, and what would make it pass."""
    return "\n".join([f"{BLOCKED} {note}".strip(), *_explanation(decision), _ADVICE])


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
    """Values of `args` that keep a permit and meet no forbid, as in "args.amount is at most 50"."""
    prover, clock = decision.prover, decision.clock
    if prover is None or clock is None or any(each.doubts for each in decision.grounds):
        return None
    permits = [each.rule for each in decision.grounds if each.effect == "permit"]
    if not all(_reads_only_own_records(each, permits) for each in decision.rules):
        return None
    world_with = partial(
        world_of_call, prover, facts=decision.facts, clock=clock, deadline=Deadline(_SECONDS_FOR_ADVICE)
    )
    with suppress(WhysoError, OutOfTime):
        rules = rules_for(prover, decision.tool)
        return what_would_pass(
            world_with(decision.inputs),
            disjoin(map(applies, rules.permits)),
            [action_of(each).condition for each in decision.rules],
            lambda inputs: not possible_grounds(world_with(inputs), rules.forbids),
        )
    return None


def _reads_only_own_records(forbid: Statement, permits: list[Statement]) -> bool:
    """Whether the forbid looks data up only by `context`, or by a key that the permit or its own text looks up too.

    A bound shows the data that it is computed from. With `args.amount + accounts[args.to].balance > 1000`, the most
    that may be sent gives away the recipient's balance.
    """
    condition = action_of(forbid).condition
    vouched_for: list[Node] = [inline_equations(each, condition) for each in forbid.because]
    vouched_for += [inline_equations(own, own) for own in (action_of(each).condition for each in permits)]
    own_keys = {key for root in vouched_for for keys in _lookups(root) for key in keys}
    return all(
        keys and all(key in own_keys or _root_of(key) == TableName("context") for key in keys)
        for keys in _lookups(inline_equations(condition, condition))
    )


def _lookups(node: Node) -> Iterator[set[Node]]:
    """For each use of a table or predicate, the paths into the call's inputs that select what it reads."""
    is_by_key = isinstance(node, Index) and _is_a_table(node.base)
    if is_by_key or _is_a_table(node) or isinstance(node, Atom | Applied | ValueOf):
        yield set(_input_paths(node))
    for child in children(node)[is_by_key:]:
        yield from _lookups(child)


def _input_paths(node: Node) -> Iterator[Node]:
    if isinstance(root := _root_of(node), TableName) and root.name in INPUTS:
        yield node
    else:
        yield from (path for child in children(node) for path in _input_paths(child))


def _root_of(node: Node) -> Node:
    return _root_of(node.base) if isinstance(node, Field | Index) else node


def _is_a_table(node: Node) -> bool:
    return isinstance(node, TableName) and node.name not in INPUTS
