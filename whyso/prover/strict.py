"""The first stage: what follows from the KB and the premises alone."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Literal, TypeAlias

from whyso import limits
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Exists, Formula, Row, free_variables
from whyso.prover.attempt import Attempt, Proof, opposite_of
from whyso.prover.conflicts import conflict_within, disputed_steps, kb_conflicts, premise_conflict
from whyso.prover.search import Search
from whyso.prover.theory import Theory
from whyso.prover.world import Budget, OutOfSteps, World

Verdict: TypeAlias = Literal["proved", "refuted", "likely", "unlikely", "unknown", "inconsistent", "timeout"]

_STEPS_FOR_WHOLE_KB = 400_000
_STEPS_FOR_DEEPER_WITNESSES = 300_000


@dataclass
class Finding:
    verdict: Verdict
    proof: Proof = field(default_factory=Proof)
    notes: list[str] = field(default_factory=list)
    # Its tables save the later stages some work.
    search: Search | None = None
    more_bindings: int = 0


class StrictProver:
    """One for each KB. It remembers nothing of any question."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.theory = Theory.of(kb)
        self._consistent_on: dict[date, bool] = {}

    def decide(self, world: World, query: Formula, page: slice = slice(None)) -> Finding:
        """`page` picks which bindings of an open query to prove."""
        finding = self._decide(world, query, page)
        while finding.verdict == "unknown" and world.wanted_deeper_witness:
            ending = f"the search for unnamed things stopped at depth {world.witness_depth}"
            if world.witness_depth == limits.WITNESS_DEPTH or world.bounds_met:
                world.bounds_met[ending] = None
                break
            world.witness_depth, world.wanted_deeper_witness = world.witness_depth + 1, False
            try:
                with world.budget.at_most(_STEPS_FOR_DEEPER_WITNESSES):
                    finding = self._decide(world, query, page)
            except OutOfSteps:
                world.bounds_met[ending] = None
                world.witness_depth -= 1
                break
        if finding.verdict == "unknown" or finding.proof.bindings:
            finding.notes += [f"A bound ended the search: {bound}." for bound in world.bounds_met]
        return finding

    def _decide(self, world: World, query: Formula, page: slice) -> Finding:
        if world.premises and (conflict := premise_conflict(world)):
            return Finding("inconsistent", conflict)
        search = Search(world)
        support = Attempt(search, query)
        if support.rows:
            return self._undisputed(support, "proved", page)
        if not support.table.is_ground and (some := Attempt(search, Exists(tuple(free_variables(query)), query))).rows:
            finding = self._undisputed(some, "proved", slice(None))
            finding.notes.append("Something satisfies the query, but no name can be given for it.")
            return finding
        against = Attempt(search, opposite_of(query))
        if against.rows:
            return self._undisputed(against, "refuted", slice(None))
        return Finding("unknown", notes=_notes("Not settled", support, against), search=search)

    def _undisputed(self, attempt: Attempt, verdict: Verdict, page: slice) -> Finding:
        search, world = attempt.search, attempt.search.world
        rows = attempt.rows if attempt.table.is_ground else attempt.rows[page]
        proof = attempt.proof(rows)
        notes = [] if attempt.table.is_ground else _notes("There may be more answers", attempt)
        if not self._is_known_consistent(world):
            clean, conflict = _clean_rows(search, proof, rows)
            if clean and len(clean) < len(rows):
                notes.append(f"{len(rows) - len(clean)} answer(s) are left out: the KB contradicts itself on them.")
                proof = attempt.proof(clean)
            if conflict := conflict_within(proof, world) if clean else conflict:
                return Finding("inconsistent", conflict)
        more = max(0, len(attempt.rows) - (page.start or 0) - len(rows))
        return Finding(verdict, proof, notes, search, more)

    def _is_known_consistent(self, world: World) -> bool:
        """Most KBs can be shown free of conflict once, which spares every proof a check of each step."""
        if world.bounds_met or world.wanted_deeper_witness or (world.premises and world.theory.rulebook.defeasible):
            return False
        if (known := self._consistent_on.get(world.today)) is None:
            known = False
            # It is only a short cut, so it must leave the question time to do without it.
            whole = World(self.theory, (), world.today, Budget(Deadline(world.budget.deadline.remaining() / 2)))
            with suppress(OutOfSteps, OutOfTime), whole.budget.at_most(_STEPS_FOR_WHOLE_KB):
                known = not (any(kb_conflicts(whole)) or whole.bounds_met or whole.wanted_deeper_witness)
            self._consistent_on[world.today] = known
        return known


def _clean_rows(search: Search, proof: Proof, rows: list[Row]) -> tuple[list[Row], Proof | None]:
    """The answers that no disputed step supports, and one conflict if there is any."""
    conflicts = dict(islice(disputed_steps(search, proof), 1 if len(rows) == 1 else None))
    tainted = set(conflicts)
    for number, step in enumerate(proof.steps):
        if not tainted.isdisjoint(step.uses):
            tainted.add(number)
    clean = [row for row, number in zip(rows, proof.conclusions, strict=True) if number not in tainted]
    return clean, next(iter(conflicts.values()), None)


def _notes(lead: str, *attempts: Attempt) -> list[str]:
    doubts = list(dict.fromkeys(doubt for attempt in attempts for doubt in attempt.doubts))
    for doubt in doubts:
        if doubt.kind == "error":
            raise WhysoError(doubt.text)
    return [f"{lead}: {doubt.text}." for doubt in doubts[:10]]
