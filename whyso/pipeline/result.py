"""What comes up the pipeline: the result of the stages so far, and the `Answer` that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any

from whyso.answers import report
from whyso.answers.answer import Answer, Assumption, Method
from whyso.answers.translation import reading_assumption
from whyso.deadline import OutOfTime
from whyso.kb.base import KnowledgeBase
from whyso.kb.drafts import drafts_behind
from whyso.logic.formulas import Formula
from whyso.logic.money import currency_of
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.pipeline.request import AskRequest
from whyso.proof.verdict import Grounds, grant
from whyso.prover.explain.unknown_terms import unknown_terms
from whyso.prover.question import Question
from whyso.prover.search.attempt import Proof
from whyso.prover.search.world import World
from whyso.prover.strict import SearchResult
from whyso.storage import Json

if TYPE_CHECKING:
    from whyso.english.reading import Reading

_LOWEST_SCORE = 0.0001


@dataclass(frozen=True)
class Result:
    """A question, and what the stages have found so far. Each stage takes one and returns the next."""

    question: Question
    """In logic. For English that could not be put in logic, it holds only the premises."""
    has_logic: bool = True
    reading: Reading | None = None
    """How a model read the English. It is an assumption of whatever is found."""
    finding: SearchResult = field(default_factory=lambda: SearchResult("neither"))
    world: World | None = None
    """What the finding was searched for in."""
    method: Method = "strict"
    other_proofs: Sequence[Proof] = ()
    notes: Sequence[str] = ()
    timed_out: bool = False
    is_dead_end: bool = False
    """No later stage may try, as when the English is ambiguous."""
    extras: Json = field(default_factory=dict)
    """Fields of the answer that do not come from a proof: the explanation, the readings tried, the votes."""

    @property
    def is_open(self) -> bool:
        return self.finding.side == "neither" and not (self.timed_out or self.is_dead_end)

    @property
    def supposed(self) -> list[str]:
        """The what-if conditions and premises that were read from English, in logic."""
        return [each["logic"] for each in self.reading.supposed] if self.reading else []


def grounds_of(result: Result) -> Grounds:
    """What the gate is shown. Everything unvouched that the search could see counts, whether or not it is cited."""
    finding, world = result.finding, result.world
    if world is None or result.method != "strict":
        return Grounds(result.question.query, finding.side, None, ())
    assumed = [each for each in world.premises if each.origin == "assumption"]
    reading = [result.reading] if result.reading else []
    return Grounds(result.question.query, finding.side, finding.proof.checked, [*reading, *assumed, *world.kb.drafts])


def to_answer(request: AskRequest, result: Result) -> Answer:
    """Build the answer, with the verdict that the gate grants."""
    question, finding, grounds = result.question, result.finding, grounds_of(result)
    notes = [*(result.reading.problems if result.reading else ()), *finding.notes, *result.notes]
    fields: dict[str, Any] = {"notes": notes, "more_bindings": finding.more_bindings, "offset": request.page.start}
    if result.has_logic:
        formulas = [question.query, *filter(None, (premise.formula for premise in question.premises))]
        from_host = [each.formula for each in question.premises if each.is_record and each.formula]
        fields["checked"] = show(question.query)
        # These are only hints, and a database looks nothing up after the deadline.
        with suppress(OutOfTime):
            fields["unknown_terms"] = unknown_terms(request.prover.kb, formulas, from_host)
    if result.world:
        fields["premises"] = [report.json_statement(premise) for premise in result.world.premises]
        if finding.side != "neither" and result.method != "pacs":
            fields |= _proof_fields(result, result.world)
    if request.prover.kb.reads_the_time or any(
        "now(" in text for text in (fields.get("checked", ""), *(each.text for each in question.premises))
    ):
        fields["now"] = request.clock.now
    fields |= result.extras
    if (reading := result.reading) and reading.logic and finding.side != "neither":
        fields["assumptions"] = [reading_assumption(reading.to_json()), *fields.get("assumptions", ())]
        if finding.side != "both":
            fields["score"] = max(round((fields["score"] or 1.0) * (reading.score or 1.0), 4), _LOWEST_SCORE)
    return Answer(
        request.query,
        "timeout" if result.timed_out else grant(grounds),
        request.clock.today,
        method=result.method,
        timezone=request.clock.timezone,
        steps_searched=request.budget.steps,
        seconds=round(perf_counter() - request.started, 6),
        grounds=grounds,
        **fields,
    )


def _proof_fields(result: Result, world: World) -> Json:
    proof, is_conflict = result.finding.proof, result.finding.side == "both"
    cited, premises = proof.statements(), set(world.premises)
    assumed = [each for each in cited if each.origin == "assumption"]
    if not is_conflict and (proof.uses_absence or not assumed):
        # A premise can also act by what it replaces or makes absent, and then no step cites it.
        assumed = list(dict.fromkeys([*assumed, *(each for each in world.premises if each.origin == "assumption")]))
    assumptions = [report.json_assumption(each, each in premises) for each in assumed]
    fields: Json = {
        "proofs": [proof, *result.other_proofs],
        "premises_used": [each.text for each in cited if each.origin == "premise" or each in premises],
        "assumptions": [*assumptions, *_drafts_used(result, world.kb)],
        "bindings": [
            {variable.name[1:]: report.json_value(value) for variable, value in binding.items()}
            for binding in proof.bindings
        ],
    }
    if any(currency_of(value) for binding in proof.bindings for value in binding.values()):
        fields["currencies"] = [
            {variable.name[1:]: currency for variable, value in binding.items() if (currency := currency_of(value))}
            for binding in proof.bindings
        ]
    if is_conflict:
        return fields | {"conflict": [report.json_statement(statement) for statement in cited]}
    return fields | {"score": round(proof.score, 4)}


def _drafts_used(result: Result, kb: KnowledgeBase) -> list[Assumption]:
    """The drafts that the proof cites, and those that bear on what it finds absent or adds up."""
    if not kb.drafts:
        return []
    proof = result.finding.proof
    places = {(each.file, each.line) for each in proof.statements() if each.origin == "kb"}
    goals = [step.conclusion for step in proof.steps if step.kind in ("absent", "total")]
    used = draft_assumptions(kb, goals, places)
    if not used and result.method == "strict" and result.finding.side != "both":
        # The answer is another without the drafts, or the prover would have set them aside.
        used = draft_assumptions(kb, [result.question.query]) or draft_assumptions(kb, None)
    return used


def draft_assumptions(
    kb: KnowledgeBase, goals: Sequence[Formula] | None, places: set[tuple[str, int]] | None = None
) -> list[Assumption]:
    """List the drafts that bear on these goals (None for any goal), or that stand at these files and lines."""
    behind = set(kb.drafts if goals is None else drafts_behind(goals, kb.statements, kb.drafts))
    return [
        Assumption(
            statement=each.text,
            score=each.score,
            kind="draft",
            sentence=say(each.formula) if each.formula else each.text,
            file=each.file,
            line=each.line,
        )
        for each in kb.drafts
        if each in behind or (each.file, each.line) in (places or ())
    ]
