"""Replays a saved decision against a KB: its proof goes through the checker, and the call is decided again."""

import json
from datetime import date, datetime

from whyso.actions.authorizer import authorize, world_of_call
from whyso.actions.decision import DECISION_FORMAT, NOT_CHECKED, decision_digest
from whyso.actions.rules import rules_for
from whyso.answers.audit import Audit, reporting_problems
from whyso.answers.saved_proof import read_steps, require, require_same_json
from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.logic.times import Clock
from whyso.proof.checker import check_proof
from whyso.prover.strict import StrictProver
from whyso.storage import Json


def audit_decision(saved: Json, prover: StrictProver, deadline: Deadline) -> Audit:
    """Replay the result of `Decision.to_json`. Raises `WhysoError` if it is from a newer Whyso."""
    if saved.get("format") != DECISION_FORMAT:
        raise WhysoError(f"this decision has format {saved.get('format')!r:.20}. Upgrade Whyso to read it")
    result = Audit()
    if saved.get("digest") != decision_digest(saved):
        result.problems.append("the decision was edited after it was made")
    with reporting_problems(result):
        _replay(saved, prover, deadline, result)
    return result


def _replay(saved: Json, prover: StrictProver, deadline: Deadline, result: Audit) -> None:
    verdict, tool, inputs = saved["verdict"], saved["tool"], saved["inputs"]
    flags = saved["allowed"], saved["needs_confirmation"]
    require(flags == (verdict == "allowed", verdict == "needs confirmation"), f"its flags do not fit `{verdict}`")
    require(saved["query"] == f"call {tool}", "`query` does not name the tool")
    if saved["error"] is not None:
        is_blocked = verdict == "blocked" and saved["reasons"] == [NOT_CHECKED] and not saved["proof"]
        require(is_blocked, "a call that could not be checked must be blocked")
        result.unchecked.append("error")
        return
    now = datetime.fromisoformat(saved["now"]) if saved["now"] else None
    clock, facts = Clock.read(date.fromisoformat(saved["today"]), now, saved["timezone"]), saved["facts"]
    context, history = inputs.get("context"), inputs.get("history")
    again = authorize(
        prover,
        tool,
        inputs["args"],
        context=context,
        history=history,
        facts=facts,
        clock=clock,
        deadline=deadline,
        needs_permit=saved["needs_permit"],
    )
    require(again.error is None, f"the call cannot be checked now: {again.error}")
    require(again.verdict == verdict, f"the verdict is now `{again.verdict}`. {' '.join(again.reasons)}".strip())
    require(set(again.reasons) == set(saved["reasons"]), f"the reasons are now: {' '.join(again.reasons)}")
    cited = {(each["effect"], each["statement"], each["reason"]) for each in saved["grounds"]}
    require(cited == {(each.effect, each.rule.text, each.reason) for each in again.grounds}, "other rules apply now")
    if saved["proof"] or again.proof:
        approved = prover.without_drafts
        world = world_of_call(approved, again.inputs, facts, clock, deadline)
        steps = read_steps(saved["proof"], world, {(each.origin, each.text): each for each in world.premises})
        check_proof(steps, world, deadline)
        goals = rules_for(approved, tool).goals
        require(any(step.conclusion in goals for step in steps), "the proof does not conclude a permit for this tool")
        require_same_json(saved["proof"], steps)
    result.grounds += ["taking the tool for one of Whyso's own, which need no permit"] * (not saved["needs_permit"])
    result.grounds += [f"with {name} {json.dumps(data, ensure_ascii=False)}" for name, data in inputs.items()]
    result.grounds += [f"given {fact} (a fact from the host)" for fact in facts]
    result.grounds.append(f"as of {saved['now'] or saved['today']}" + f", in {clock.timezone}" * bool(clock.timezone))
