"""The second stage, theory resolution: an entailment model supplies the rules that a proof lacks.

A failed search leaves the goals that it could not meet. For each, the model is asked only about what is
provable of the same constants. What it believes joins the rules, with its score, and the same search runs again.

Errors multiply along a chain of guesses. So only a proof's first bridge may start from anything provable.
A further one must repeat an earlier one for other types, or show a sign of a gap in wording: it starts from
a fact that no rule reads, or ends in a condition that nothing states.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from whyso.bridging.candidates import Candidate, CandidateFinder, Gap
from whyso.bridging.entailment import Entailment
from whyso.bridging.forbidden import offending_assumption
from whyso.bridging.judging import SURE, accepted, are_synonyms, shortlist
from whyso.bridging.open_goals import gaps_below, own_gaps
from whyso.logic.formulas import (
    Absent,
    Atom,
    Formula,
    Signature,
    as_literal,
    free_variables,
    negate,
    substitute,
)
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.prover.conflicts import dispute
from whyso.prover.search.attempt import Attempt, Proof, opposite_of
from whyso.prover.search.doubts import unused_premises
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import OutOfSteps, World
from whyso.prover.strict import Finding

_ROUNDS = 2
_NEIGHBOURS = 2
_MOST_CONDITIONS_WITH_NEIGHBOURS = 4
_MOST_EXCEPTIONS = 20
_STEPS_FOR_A_CHECK = 20_000
# Where the model argues for both sides, one must lead by this much.
_MARGIN = 0.2


@dataclass
class Bridger:
    """One question's search for bridges."""

    world: World
    model: Callable[[], Entailment]
    typed: bool = True
    rejected: tuple[Formula, ...] = ()

    def __post_init__(self) -> None:
        self._finder = CandidateFinder(self.world, typed=self.typed)
        self._strict = Search(self.world)
        self._asked: set[Candidate] = set()
        self._believed: list[Candidate] = []
        self._bridges: dict[Formula, Statement] = {}
        self.theory: Theory = self.world.theory

    def decide(self, query: Formula, page: slice = slice(None)) -> Finding:
        sides = [query] if free_variables(query) else [query, opposite_of(query)]
        for candidates in self._widening(sides):
            if self._propose(candidates) and (finding := self._weigh(sides, page)):
                return finding
        return Finding("unknown", notes=self._notes_on_doubts(sides))

    def _widening(self, sides: list[Formula]) -> Iterator[Iterable[Candidate]]:
        """The likeliest and cheapest guesses come first. Each round sees the bridges of those before."""
        asked = [gap for side in sides for gap in own_gaps(side)]
        at_the_query = self._candidates(asked)
        # Fixed arguments differ from thing to thing, so the cache seldom knows them.
        yield [each for each in at_the_query if not each.fixes_an_argument]
        yield at_the_query
        below = self._gaps(sides, self.world.theory)
        yield self._candidates(filter(self._is_open_to_guess, below))
        unstated = [*filter(self._is_new, asked), *self._loose_ends(below)[:_MOST_CONDITIONS_WITH_NEIGHBOURS]]
        yield [each for gap in unstated for each in self._from_neighbours(gap)]
        for _ in range(_ROUNDS if self._unread or self._bridges else 0):
            wordings = {(each.source, each.target) for each in self._believed}
            origins = self._unread | {each.origin for each in self._believed}
            below = self._gaps(sides, self.theory)
            further = self._candidates(below, origins)
            yield [each for each in further if each.origin in self._unread or (each.source, each.target) in wordings]
            yield self._candidates(self._loose_ends(below))

    def _gaps(self, formulas: list[Formula], theory: Theory) -> list[Gap]:
        return [gap for formula in formulas for gap in gaps_below(formula, self.world, theory)]

    def _is_open_to_guess(self, gap: Gap) -> bool:
        """The KB keeps its own record of what is `closed` or `unique`, and an empty cell is for a person to fill."""
        world, predicate = self.world, gap.signature._replace(positive=True)
        is_recorded = predicate in world.closed or predicate in world.theory.rulebook.unique
        return not (is_recorded or predicate in world.theory.with_blanks)

    def _is_new(self, gap: Gap) -> bool:
        return gap.signature._replace(positive=True) not in self.world.kb.signatures

    def _loose_ends(self, gaps: list[Gap]) -> list[Gap]:
        return [gap for gap in gaps if gap.signature in self._unstated and self._is_open_to_guess(gap)]

    def _candidates(self, gaps: Iterable[Gap], only_from: Container[Signature] | None = None) -> list[Candidate]:
        return [each for gap in dict.fromkeys(gaps) for each in self._finder.for_gap(gap, only_from)]

    def _neighbours(self, gap: Gap) -> Iterator[tuple[Candidate, Formula]]:
        """A bridge from each of the predicates closest in meaning, and what that needs."""
        if candidates := list(self._finder.from_any_rule(gap)):
            for each in shortlist(candidates, self.model(), self.world.budget.deadline, _NEIGHBOURS):
                yield each, substitute(each.source, dict(zip(gap.variables, each.wanted_for or (), strict=True)))

    def _from_neighbours(self, gap: Gap) -> Iterator[Candidate]:
        """A wording may stand for a predicate that only a contrapositive denies, or a second bridge proves."""
        may_chain = bool(self._unread or self._unstated - {gap.signature})
        for each, needed in self._neighbours(gap) if may_chain or not gap.signature.positive else ():
            below = self._gaps([needed], self.world.theory) if may_chain else []
            if self._is_found(needed) or self._loose_ends(below) or self._candidates(below, self._unread):
                yield each

    def _is_known_by_another_name(self, candidate: Candidate) -> bool:
        """If the KB has its own word for the target and cannot prove that, a close call is not enough."""
        if not isinstance(candidate.target, Atom) or candidate.wanted_for is None:
            return False
        gap = Gap(candidate.target.signature(), candidate.wanted_for)
        return self._is_new(gap) and any(
            each.origin != candidate.origin
            and are_synonyms(each, self.model(), self.world.budget.deadline)
            and not self._is_found(needed)
            for each, needed in self._neighbours(gap)
        )

    @cached_property
    def _unread(self) -> set[Signature]:
        """The predicates that facts state and no rule reads. A table's own type says nothing of any row."""
        world, rulebook = self.world, self.world.theory.rulebook
        stated = {each for each in world.kb.signatures - world.kb.in_rules if each.predicate not in world.kb.types}
        stated.update(signature._replace(positive=True) for signature, _ in world.given_facts())
        return {each for each in stated if not (each in world.kb.in_rules or rulebook.clauses_with(each.opposite()))}

    @cached_property
    def _unstated(self) -> set[Signature]:
        """The predicates that rules read, and no fact or rule supplies."""
        world, rulebook = self.world, self.world.theory.rulebook
        return {each for each in self._finder.in_rules if not (world.has_facts(each) or rulebook.clauses_with(each))}

    def _weigh(self, sides: list[Formula], page: slice) -> Finding | None:
        support, against, *_ = [*(self._prove(side, page, self.culprit) for side in sides), None]
        if support and against and abs(support.score - against.score) < _MARGIN:
            return Finding("unknown", notes=["The entailment model's guesses point both ways."])
        if support and (not against or support.score > against.score):
            return Finding("likely", support)
        return Finding("unlikely", against) if against else None

    def _propose(self, candidates: Iterable[Candidate], *, despite_counterexamples: bool = False) -> bool:
        new = [each for each in dict.fromkeys(candidates) if each not in self._asked]
        if not new:
            return False
        model, deadline = self.model(), self.world.budget.deadline
        self._asked.update(new)
        before = len(self._bridges)
        for candidate, score in accepted(shortlist(new, model, deadline), model, deadline).items():
            if score < SURE and self._is_known_by_another_name(candidate):
                continue
            if despite_counterexamples or not self._is_found(candidate.counterexample()):
                self._believed.append(candidate)
                rule = candidate.as_rule()
                self._bridges[rule] = Statement(rule, show(rule), origin="assumption", score=round(score, 4))
        self._update_theory()
        return len(self._bridges) > before

    def _update_theory(self) -> None:
        strict = self.world.theory
        self.theory = strict.with_rules(list(self._bridges.values()), bridges=True) if self._bridges else strict

    def _is_found(self, formula: Formula) -> bool:
        """Whether a short strict search proves it, for some values of its variables."""
        search, variables = Search(self.world, splits_cases=False), tuple(free_variables(formula))
        with suppress(OutOfSteps), self.world.budget.at_most(_STEPS_FOR_A_CHECK):
            procedure = self.world.theory.question(formula, variables)
            return search.first_answer(procedure, (None,) * len(variables)) is not None
        return False

    def _prove(self, formula: Formula, page: slice, culprit_in: Callable[[Proof], Statement | None]) -> Proof | None:
        # A premise that no rule reads puts every absence in doubt, unless the proof bridges from it.
        world, unused = copy(self.world), unused_premises(self.world)
        world.unused_premises = []
        while (attempt := Attempt(Search(world, splits_cases=False), formula, self.theory)).rows:
            rows = attempt.rows if attempt.table.is_ground else attempt.rows[page]
            proof = attempt.proof(rows, self.world.assuming(self.theory.bridges))
            if (culprit := culprit_in(proof)) is None:
                return None if proof.uses_absence and set(unused) - set(proof.statements()) else proof
            if self._bridges.pop(culprit.content, None) is None:  # type: ignore[arg-type]
                return None
            self._update_theory()
        return None

    def _forbidden_in(self, proof: Proof) -> Statement | None:
        return offending_assumption(proof, [*self.world.kb.forbidden, *self.rejected], self._strict)

    def culprit(self, proof: Proof) -> Statement | None:
        """A statement that makes the proof unacceptable: it is forbidden, or the KB denies what it leads to."""
        if offender := self._forbidden_in(proof):
            return offender
        guess_beneath: dict[int, Statement] = {}
        for number, step in enumerate(proof.steps):
            if step.statement in self.theory.bridges:
                guess_beneath[number] = step.statement
            elif guesses := [guess_beneath[used] for used in step.uses if used in guess_beneath]:
                guess_beneath[number] = guesses[0]
            if as_literal(step.conclusion) is None:
                continue
            if number in guess_beneath and Attempt(self._strict, negate(step.conclusion)).rows:
                return guess_beneath[number]
            if number not in guess_beneath and dispute(self._strict, step.conclusion):
                return step.statement
        return None

    def exception_notes(self, proof: Proof) -> Iterator[str]:
        """What the proof took to be absent, and a fact that no rule reads may say in other words."""
        absent = dict.fromkeys(step.conclusion.body for step in proof.steps if isinstance(step.conclusion, Absent))
        for exception in list(absent)[:_MOST_EXCEPTIONS] if self._unread else ():
            gaps = [*own_gaps(exception), *self._gaps([exception], self.world.theory)]
            # A note decides nothing, so it is given even where the KB says otherwise.
            self._propose(self._candidates(gaps, self._unread), despite_counterexamples=True)
            if self._bridges and (suggestion := self._prove(exception, slice(None), self._forbidden_in)):
                guesses = "; ".join(each.text for each in suggestion.statements() if each in self.theory.bridges)
                yield (
                    f"The entailment model suggests that an exception holds: {say(exception)} "
                    f"(score {suggestion.score:.2f}, assuming {guesses})."
                )

    def _notes_on_doubts(self, sides: list[Formula]) -> list[str]:
        """A premise that nothing uses blocks a proof from absence. Is it that proof's exception in other words?"""
        if not (self.world.theory.rulebook.defeasible and (unused := unused_premises(self.world))):
            return []
        search = Search(self.world.with_premises([each for each in self.world.premises if each not in unused]))
        proofs = [attempt.proof() for side in sides if (attempt := Attempt(search, side)).rows]
        return [note for proof in proofs for note in replace(self).exception_notes(proof)]
