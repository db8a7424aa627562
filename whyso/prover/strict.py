"""The first stage: what follows from the KB and the premises alone."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import inf

from whyso import limits
from whyso.deadline import Budget, Deadline, OutOfSteps, OutOfTime
from whyso.errors import LimitError, WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.what_ifs import advice_on_conflict
from whyso.logic.formulas import Atom, Compare, Exists, Formula, Row, Var, atoms, free_variables, negate
from whyso.logic.times import Clock
from whyso.proof.bounds import Bounds
from whyso.proof.doubts import Doubt
from whyso.proof.verdict import Side
from whyso.prover import listing
from whyso.prover.conflicts import conflict_within, disputed_steps, kb_conflicts, premise_conflict
from whyso.prover.search.attempt import Proof, ProofAttempt, opposite_of
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World

_MOST_NOTES, _STEPS_FOR_NOTES = 10, 20_000
# The whole KB is examined once checks of single proofs have cost this many steps, and may then take ten times as many.
_STEPS_BEFORE_WHOLE_KB, _MOST_STEPS_FOR_WHOLE_KB = 2_000, 400_000
_STEPS_FOR_DEEPER_WITNESSES, _STEPS_FOR_DEEPER_CONFLICTS = 300_000, 10_000


@dataclass
class SearchResult:
    """The side that a search found evidence for, with the proof. It is no verdict: only the gate grants one."""

    side: Side
    proof: Proof = field(default_factory=Proof)
    notes: list[str] = field(default_factory=list)
    # Its tables save the later stages some work.
    search: Search | None = None
    more_bindings: int = 0

    def agrees_with(self, other: "SearchResult") -> bool:
        """Whether both take the same side, with the same values for an open query."""
        mine, theirs = ((each.side, each.proof.bindings, each.more_bindings) for each in (self, other))
        return mine == theirs


class StrictProver:
    """Searches one KB. It keeps nothing of any question, so threads can share it."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.theory = Theory.of(kb)
        self._consistent_on: dict[Clock, bool] = {}
        self._steps_on_conflicts, self._next_try_at = 0, float(_STEPS_BEFORE_WHOLE_KB)

    @cached_property
    def without_drafts(self) -> "StrictProver":
        """The prover for the KB's approved statements. Raises `WhysoError` if they are not valid alone."""
        return StrictProver(self.kb.without_drafts()) if self.kb.drafts else self

    def decide(
        self, world: World, query: Formula, page: slice = slice(None), *, with_notes: bool = True
    ) -> SearchResult:
        """Search for a proof of the query, and then of its opposite. `page` picks the bindings to prove."""
        finding = self._decide(world, query, page)
        while finding.side != "both" and world.wanted_deeper_witness:
            ending = f"the search for unnamed things stopped at depth {world.witness_depth}"
            if world.witness_depth == limits.WITNESS_DEPTH or world.limits_met:
                world.limits_met[ending] = None
                break
            world.witness_depth, world.wanted_deeper_witness = world.witness_depth + 1, False
            world.undisputed.clear()
            # A checked proof from consistent statements stands. Only a conflict with others is still to be sought.
            is_settled = finding.side != "neither" and not free_variables(query) and not finding.proof.uses_absence
            try:
                with world.budget.at_most(_STEPS_FOR_DEEPER_CONFLICTS if is_settled else _STEPS_FOR_DEEPER_WITNESSES):
                    finding = self._decide(world, query, page)
            except OutOfSteps:
                world.limits_met[ending] = None
                world.witness_depth -= 1
                break
        if finding.side == "neither" or finding.proof.bindings:
            lead = "There may be more answers" if finding.proof.bindings else "Not settled"
            if with_notes and not (finding.proof.bindings and _has_one_answer(world, query)):
                further = _notes_on_data(world, query, lead, has_answers=bool(finding.proof.bindings))
                finding.notes = list(dict.fromkeys(finding.notes + further))
            finding.notes += [f"A bound ended the search: {bound}." for bound in world.limits_met]
        return finding

    def support(self, world: World, claim: Formula) -> SearchResult:
        """As `decide`, for a caller that wants a proof of a closed claim, and nothing about why there is none."""
        if world.theory.rulebook.witnesses:
            return self.decide(world, claim, with_notes=False)
        if world.premises and (conflict := premise_conflict(world)):
            return SearchResult("both", conflict)
        if (attempt := ProofAttempt(Search(world), claim)).rows:
            return self._undisputed(attempt, "supports", slice(None))
        return SearchResult("neither", notes=_notes("Not settled", attempt))

    def _decide(self, world: World, query: Formula, page: slice) -> SearchResult:
        """Run one round at the current witness depth: check the premises, then try the query and its opposite."""
        if world.premises and (conflict := premise_conflict(world)):
            advice = (advice_on_conflict(world.kb, each) for each in conflict.statements())
            return SearchResult("both", conflict, list(filter(None, advice)))
        if (rows := listing.many_answers(world, query)) is not None:
            proof = listing.proof_of(world, query, rows[page] or rows[:1])
            del proof.bindings[len(rows[page]) :]
            return SearchResult(
                "supports", proof, more_bindings=max(0, len(rows) - (page.start or 0) - len(rows[page]))
            )
        search = Search(world)
        support = ProofAttempt(search, query)
        if support.rows:
            return self._undisputed(support, "supports", page)
        if (
            not support.table.is_ground
            and (some := ProofAttempt(search, Exists(tuple(free_variables(query)), query))).rows
        ):
            finding = self._undisputed(some, "supports", slice(None))
            finding.notes.append("Something satisfies the query, but no name can be given for it.")
            return finding
        against = ProofAttempt(search, opposite_of(query))
        if against.rows:
            return self._undisputed(against, "opposes", slice(None))
        return SearchResult("neither", notes=_notes("Not settled", support, against), search=search)

    def _undisputed(self, attempt: ProofAttempt, side: Side, page: slice) -> SearchResult:
        """Build the attempt's proof, and report a conflict instead if the negation of one of its steps follows too."""
        search, world, rows = attempt.search, attempt.search.world, attempt.rows
        if attempt.table.is_ground:
            page, notes = slice(None), []
        else:
            notes = _notes("There may be more answers", attempt)
        # An empty page still needs one answer to prove its verdict.
        proof = attempt.proof(rows[page] or rows[:1])
        if not self._is_known_consistent(world):
            before = world.budget.steps
            conflict = next((found for _, found in disputed_steps(search, proof)), None)
            self._steps_on_conflicts += world.budget.steps - before
            if conflict and len(rows) > 1:
                rows = _clean_rows(search, attempt.proof(), rows)
                notes.append(
                    f"{len(attempt.rows) - len(rows)} answer(s) are left out: the KB contradicts itself there."
                )
                proof, conflict = attempt.proof(rows[page] or rows[:1]), None if rows else conflict
            if conflict := conflict or conflict_within(proof, world):
                return SearchResult("both", conflict)
        del proof.bindings[len(rows[page]) :]
        return SearchResult(side, proof, notes, search, max(0, len(rows) - (page.start or 0) - len(rows[page])))

    def _is_known_consistent(self, world: World) -> bool:
        """Whether the whole KB is known to have no conflict, so that proofs need no check step by step.

        This is only a short cut. It is tried again as those checks add up, so its cost stays in proportion to theirs.
        """
        kb = self.kb
        if world.limits_met or world.wanted_deeper_witness or (world.premises and world.theory.rulebook.defeasible):
            return False
        if world.inputs or kb.reads_records or kb.reads_the_time or kb.is_live:
            return False
        known = self._consistent_on.get(clock := replace(world.clock, now=None))
        if known is None and self._steps_on_conflicts >= self._next_try_at:
            steps = min(10 * self._steps_on_conflicts, _MOST_STEPS_FOR_WHOLE_KB)
            self._next_try_at = 4 * self._steps_on_conflicts if steps < _MOST_STEPS_FOR_WHOLE_KB else inf
            # It must leave the question time to do without it.
            whole = World(self.theory, (), clock, Budget(Deadline(world.budget.deadline.remaining() / 2)))
            with suppress(OutOfSteps, OutOfTime), whole.budget.at_most(steps):
                known = not (any(kb_conflicts(whole)) or whole.limits_met or whole.wanted_deeper_witness)
                self._consistent_on[clock], self._next_try_at = known, 0
        return bool(known)


def _clean_rows(search: Search, proof: Proof, rows: list[Row]) -> list[Row]:
    """The answers that rest on no disputed step."""
    tainted = {number for number, _ in disputed_steps(search, proof)}
    for number, step in enumerate(proof.steps):
        if not tainted.isdisjoint(step.uses):
            tainted.add(number)
    return [row for row, number in zip(rows, proof.conclusions, strict=True) if number not in tainted]


def _notes(lead: str, *attempts: ProofAttempt) -> list[str]:
    """Word the attempts' doubts as notes. Raises `WhysoError` if one is an error, such as a division by zero."""
    doubts = list(dict.fromkeys(doubt for attempt in attempts for doubt in attempt.doubts))
    for doubt in doubts:
        if doubt.kind == "error":
            raise WhysoError(doubt.text)
    return [f"{lead}: {doubt.text}." for doubt in doubts[:_MOST_NOTES]]


def _has_one_answer(world: World, query: Formula) -> bool:
    """Whether the query asks only for the value of a `unique` predicate, a total or some other expression."""
    if isinstance(query, Atom):
        return query.signature() in world.unique and not any(isinstance(arg, Var) for arg in query.args[:-1])
    return isinstance(query, Compare) and query.operator == "=" and len(free_variables(query)) == 1


def _notes_on_data(world: World, query: Formula, lead: str, *, has_answers: bool) -> list[str]:
    """Name the missing or mismatched data that could answer the query, which the search itself does not follow."""
    kb, bounds = world.kb, Bounds.of(world)
    if not (kb.tables or kb.blanks.predicates or world.theory.rulebook.has_constraints):
        return []
    doubts: list[Doubt] = []
    variables = free_variables(query)
    with suppress(OutOfSteps, LimitError), world.budget.at_most(_STEPS_FOR_NOTES + 4 * world.budget.steps):
        for formula in [query] if variables else [query, negate(query)]:
            doubts += (doubt for each in bounds.solutions(formula, variables).values() for doubt in each)
    unknown = {each.signature() for each in atoms(query)} - kb.signatures
    texts = () if unknown and not has_answers else dict.fromkeys(doubt.text for doubt in doubts if not doubt.is_error)
    return [f"{lead}: {text}." for text in islice(texts, _MOST_NOTES)]
