"""Runs recorded tool calls past a policy, to show what it would have stopped and what a change to it alters."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from whyso.actions.decision import NO_PERMIT, Decision
from whyso.actions.inputs import PastCall
from whyso.actions.refusal import BLOCKED
from whyso.actions.rules import rules_for
from whyso.answers.report import json_statement
from whyso.errors import WhysoError
from whyso.logic.printer import visible
from whyso.logic.statements import ActionRule, Statement
from whyso.storage import Json
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.conversations import LoggedConversation, RecordedCall
from whyso.tools.definitions import TOOL_NAMES, RepairRule

FORMAT_VERSION = 1
_MOST_EXAMPLES = 3
_READ_ONLY_TOOLS = {"try_call", "find_rules", *TOOL_NAMES} - {RepairRule.name}


@dataclass(frozen=True)
class ReplayedCall:
    conversation: LoggedConversation
    call: RecordedCall
    decision: Decision
    other: Decision | None
    """What the policy that it is compared with decides."""

    @property
    def is_changed(self) -> bool:
        return self.other is not None and self.other.verdict != self.decision.verdict

    def to_json(self) -> Json:
        call = self.call
        place = {"conversation": self.conversation.id, "message": call.message, "name": call.name, "args": call.args}
        return place | _outcome(self.decision) | ({} if self.other is None else {"against": _outcome(self.other)})

    def __str__(self) -> str:
        return f"conversation {self.conversation.id}, message {self.call.message}, {self.call.name}"


def _outcome(decision: Decision) -> Json:
    rules = [rule.place for rule in decision.rules]
    return {"verdict": decision.verdict, "reasons": decision.reasons, "rules": rules, "error": decision.error}


@dataclass(frozen=True)
class ReplayReport:
    """What `replay` found. `str()` gives the text that `whyso replay` prints, and `to_json()` its `--json`."""

    conversations: int
    calls: list[ReplayedCall]
    rules: dict[Statement, list[ReplayedCall]]
    """Each rule on calls, with the calls that it applied to."""
    is_comparison: bool

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(each.decision.verdict for each in self.calls)

    @property
    def never_applied(self) -> list[Statement]:
        return [rule for rule, calls in self.rules.items() if not calls]

    @property
    def changed(self) -> list[ReplayedCall]:
        return [each for each in self.calls if each.is_changed]

    def to_json(self) -> Json:
        verdicts = self.verdicts
        return {
            "format": FORMAT_VERSION,
            "conversations": self.conversations,
            "allowed": verdicts["allowed"],
            "needs_confirmation": verdicts["needs confirmation"],
            "blocked": verdicts["blocked"],
            "rules": [
                json_statement(rule) | {"effect": _effect(rule), "calls": len(calls)}
                for rule, calls in self.rules.items()
            ],
            "never_applied": list(map(json_statement, self.never_applied)),
            "calls": [each.to_json() for each in self.calls],
            "changed": [each.to_json() for each in self.changed] if self.is_comparison else None,
        }

    def __str__(self) -> str:
        sections = [*self._by_rule(), *self._without_a_rule()]
        if unused := self.never_applied:
            sections.append([f"{len(unused):,} rule(s) never applied:", *(f"    {_cited(rule)}" for rule in unused)])
        if self.is_comparison:
            sections.append([f"The other policy alters {len(self.changed):,} decision(s).", *self._changes()])
        verdicts = self.verdicts
        total = (
            f"{len(self.calls):,} call(s) in {self.conversations:,} conversation(s): {verdicts['allowed']:,} allowed, "
            f"{verdicts['needs confirmation']:,} to confirm, {verdicts['blocked']:,} blocked."
        )
        return "\n\n".join("\n".join(map(visible, lines)) for lines in [*sections, [total]])

    def _by_rule(self) -> Iterator[list[str]]:
        for rule, calls in sorted(self.rules.items(), key=lambda pair: -len(pair[1])):
            if calls and (effect := _effect(rule)) != "permit":
                heading = f"{len(calls):,} {'blocked' if effect == 'forbid' else 'to confirm'} by {_cited(rule)}"
                yield [heading, *_examples([f"{each}: {_reason(each.decision, rule)}" for each in calls])]

    def _without_a_rule(self) -> Iterator[list[str]]:
        unpermitted = [each for each in self.calls if each.decision.reasons == [NO_PERMIT]]
        for name in sorted({each.call.name for each in unpermitted}):
            calls = [str(each) for each in unpermitted if each.call.name == name]
            yield [f"{len(calls):,} blocked because no permit applies to {name}", *_examples(calls)]
        if failed := [f"{each}: {each.decision.error}" for each in self.calls if each.decision.error]:
            yield [f"{len(failed):,} blocked because they could not be checked", *_examples(failed)]

    def _changes(self) -> Iterator[str]:
        for each in self.changed:
            if (other := each.other) is not None:
                reasons = " ".join(other.reasons) or f"It was: {' '.join(each.decision.reasons)}"
                yield f"    {each}: {each.decision.verdict} -> {other.verdict}. {reasons}"


def _effect(rule: Statement) -> str | None:
    return rule.content.effect if isinstance(rule.content, ActionRule) else None


def _cited(rule: Statement) -> str:
    return f"{rule.place}: {' '.join(rule.text.split())}"


def _reason(decision: Decision, rule: Statement) -> str:
    ground = next(each for each in decision.grounds if each.rule is rule)
    return f"{ground.reason} (in doubt: {ground.doubts[0]})" if ground.doubts else str(ground.reason)


def _examples(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_EXAMPLES
    return [f"    {line}" for line in lines[:_MOST_EXAMPLES]] + [f"    and {rest:,} more; --json lists them"] * (
        rest > 0
    )


def replay(
    conversations: Iterable[LoggedConversation],
    guard: CallAuthorizer,
    *,
    against: CallAuthorizer | None = None,
    context: Json | None = None,
    failure_prefix: str | None = None,
) -> ReplayReport:
    """Decide each recorded call. Its history is what really happened, whatever the policy says of the earlier calls.

    Args:
        conversations: As `read_conversations` returns them.
        guard: An `ActionGuard` with the policy and its records.
        against: Another guard, whose decisions are compared with those.
        context: The run context. A conversation's own `context` is laid over it.
        failure_prefix: A result that starts with this text is a failure. OpenAI's messages have no other way to say so.

    Raises:
        WhysoError: The policy has no rules on calls.
    """
    rules: dict[Statement, list[ReplayedCall]] = {each: [] for each in guard.reasoner.kb.statements if _effect(each)}
    if not rules:
        raise WhysoError("the KB has no rules on calls. Add one, such as: permit call search")
    calls, listed = [], list(conversations)
    for conversation in listed:
        history: list[PastCall] = []
        own_context = (context or {}) | conversation.context
        for call in conversation.calls:
            decision = _decide(guard, call, own_context, history)
            other = None if against is None else _decide(against, call, own_context, history)
            calls.append(replayed := ReplayedCall(conversation, call, decision, other))
            for rule in dict.fromkeys(ground.rule for ground in decision.grounds):
                rules.setdefault(rule, []).append(replayed)
            past = PastCall(call.name, call.args, call.result, call.ok)
            has_failed = isinstance(call.result, str) and call.result.startswith((BLOCKED, failure_prefix or BLOCKED))
            # No tool can have run with broken arguments.
            history.append(replace(past, ok=False) if has_failed or not isinstance(call.args, dict) else past)
    return ReplayReport(len(listed), calls, rules, against is not None)


def _decide(guard: CallAuthorizer, call: RecordedCall, context: Json, history: list[PastCall]) -> Decision:
    if call.name and isinstance(call.args, dict):
        return guard.decide(call.name, call.args, context, history, needs_permit=_needs_permit(guard, call.name))
    fault = "The call's arguments are not a JSON object." if call.name else "The call names no tool."
    return Decision(call.name, "blocked", [fault], error=fault)


def _needs_permit(guard: CallAuthorizer, name: str) -> bool:
    """A log has only a tool's name, so one of Whyso's names means Whyso's tool, unless a permit names it."""
    return name not in _READ_ONLY_TOOLS or bool(rules_for(guard.reasoner.prover, name).permits)
