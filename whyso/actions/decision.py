"""The result of checking a tool call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from whyso.actions.rules import action_of
from whyso.answers.answer import hash_of
from whyso.answers.report import json_statement, json_steps, json_value
from whyso.deadline import Deadline
from whyso.kb.sql.snapshot import Snapshot
from whyso.logic.formulas import YES, YesNo
from whyso.logic.printer import plain_text
from whyso.logic.statements import Effect, Statement
from whyso.logic.times import Clock
from whyso.proof.steps import Step
from whyso.prover.strict import StrictProver
from whyso.storage import Json

DECISION_FORMAT = 1

# These are fixed, since anything more exact could show another user's record.
NO_PERMIT = "No rule of the policy permits this call."
NOT_CHECKED = "This call could not be checked against the policy, so it is blocked."

CallVerdict: TypeAlias = Literal["allowed", "needs confirmation", "blocked"]


class Ground(NamedTuple):
    """One way in which a rule applies to the call."""

    rule: Statement
    reason: str | None = None
    """What a customer may read. A permit has none."""
    doubts: tuple[str, ...] = ()
    """Why the rule only possibly applies. These are for the host: they may show other users' records."""

    @property
    def effect(self) -> Effect:
        return action_of(self.rule).effect


@dataclass(frozen=True, slots=True)
class Decision:
    """Whether a tool call may run, and why. It is true in a condition only if the call is allowed."""

    tool: str
    verdict: CallVerdict
    reasons: list[str] = field(default_factory=list)
    """Every ground for blocking the call or asking a person, as the agent and the customer may read it."""
    grounds: tuple[Ground, ...] = ()
    """The permits that the proof cites, then the forbids or confirms that possibly apply."""
    error: str | None = None
    """Why the call could not be checked. It is for the host, and may show other users' records."""
    proof: Sequence[Step] = field(default=(), repr=False, compare=False)
    """The checked proof that a permit applies."""
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The call's `args`, and as much of `context` and `history` as the rules read."""
    facts: Sequence[str] = field(default=(), repr=False)
    clock: Clock | None = field(default=None, repr=False)
    unmet_permits: Sequence[Statement] = field(default=(), repr=False)
    """If no permit applies, those that name the tool."""
    needs_permit: bool = field(default=True, repr=False)
    """False for Whyso's own read-only tools, which only a forbid can stop."""
    prover: StrictProver | None = field(default=None, repr=False, compare=False)
    """For a forbidden call, the KB on which to look for arguments that would pass."""
    snapshot: Callable[[Deadline], Snapshot] = field(default=Snapshot, repr=False, compare=False)
    """Opens the databases for that search, as the same user. It is a question of its own, and gives only advice."""

    @property
    def allowed(self) -> bool:
        return self.verdict == "allowed"

    @property
    def needs_confirmation(self) -> bool:
        return self.verdict == "needs confirmation"

    def __bool__(self) -> bool:
        return self.allowed

    @property
    def rules(self) -> list[Statement]:
        """The rules that determined the verdict: the permits of an allowed call, or else the forbids or confirms."""
        return list(dict.fromkeys(each.rule for each in self.grounds if self.allowed or each.effect != "permit"))

    def to_json(self) -> Json:
        """Return the decision as plain JSON, which `whyso audit` replays. It is for the host, and not the agent."""
        clock = self.clock
        saved: Json = {
            "format": DECISION_FORMAT,
            "kind": "decision",
            "query": f"call {self.tool}",
            "tool": self.tool,
            "verdict": self.verdict,
            "allowed": self.allowed,
            "needs_confirmation": self.needs_confirmation,
            "reasons": list(self.reasons),
            "grounds": [
                {"effect": each.effect, "reason": each.reason, "doubts": list(each.doubts)} | json_statement(each.rule)
                for each in self.grounds
            ],
            "error": self.error,
            "needs_permit": self.needs_permit,
            "proof": json_steps(list(self.proof)),
            "inputs": json_data(dict(self.inputs)),
            "facts": list(self.facts),
            "today": clock and clock.today.isoformat(),
            "now": clock.now.isoformat() if clock and clock.now else None,
            "timezone": clock and clock.timezone,
        }
        return saved | {"digest": decision_digest(saved)}


def decision_digest(saved: Json) -> str:
    return hash_of({key: value for key, value in saved.items() if key != "digest"})


def json_data(data: Any) -> Any:
    """Write record data as JSON that reads back as the same data."""
    if isinstance(data, dict):
        return {plain_text(key): json_data(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(json_data, data))
    return data if data is None else data == YES if isinstance(data, YesNo) else json_value(data)
