"""The second stage, theory resolution (LLM-TH, equation 3): an entailment model supplies the rules that a proof lacks.

A failed search leaves open goals. For each, the model is asked whether it follows from something that is provable of
the same constants. The rules that it believes join the KB's, with their scores, and the same search runs again.

Errors multiply along a chain of guesses, so only a proof's first bridge may start from anything provable. A further one
must repeat an earlier one for other types, or show signs of a mismatch in wording: it starts from a fact that no rule
reads, or ends in a condition that nothing states.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property

from whyso.bridging.candidates import Candidate, CandidateFinder
from whyso.bridging.conjunctions import chains, side_by_side, transitivity
from whyso.bridging.forbidden import offending_assumption
from whyso.bridging.open_goals import OpenGoal, asked_goals, open_goals_below
from whyso.bridging.scores import SURE, are_synonyms, believed_rules, shortlist
from whyso.deadline import OutOfSteps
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
from whyso.proof.bounds import Bounds
from whyso.prover.conflicts import dispute
from whyso.prover.entailment import Entailment
from whyso.prover.search.attempt import Proof, ProofAttempt, opposite_of
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World
from whyso.prover.strict import SearchResult

_ROUNDS = 2
_NEIGHBOURS = 2
_MOST_CONDITIONS_WITH_NEIGHBOURS = 4
_GOALS_TO_JOIN, _CONDITIONS_TO_JOIN = 2, 3
_MOST_EXCEPTIONS = 20
_STEPS_FOR_A_CHECK, _STEPS_WITH_JOINS = 20_000, 100_000
# Where the model argues for both sides, one must lead by this much.
_MARGIN = 0.2


@dataclass
class Bridger:
    """One question's search for bridges. `model` is called only once there is something to ask."""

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

    def decide(self, query: Formula, page: slice = slice(None)) -> SearchResult:
        """Ask about ever more candidate rules, until the query is `likely` or `unlikely`. Otherwise it is `unknown`."""
        sides = [query] if free_variables(query) else [query, opposite_of(query)]
        for candidates in self._candidate_rounds(sides):
            if self._ask_model(candidates) and (finding := self._best_side(sides, page)):
                return finding
        return SearchResult("neither", notes=self._notes_on_doubts(sides))

    def _candidate_rounds(self, sides: list[Formula]) -> Iterator[Iterable[Candidate]]:
        """Yield the candidate rules in rounds, likeliest and cheapest first.

        Each round sees the bridges of those before.
        """
        asked = [goal for side in sides for goal in asked_goals(side)]
        at_the_query = self._candidates(asked)
        # Rules with a fixed argument come later: they differ from thing to thing, so are seldom cached.
        yield [each for each in at_the_query if not each.fixes_an_argument]
        yield at_the_query
        below = self._open_goals(sides, self.world.theory)
        yield self._candidates(filter(self._is_open_to_guess, below))
        unsupplied = [
            goal for goal in asked if self._is_new(goal) or (self._unstated and self._is_unsupplied(goal.signature))
        ]
        unstated = [*unsupplied, *self._loose_ends(below)[:_MOST_CONDITIONS_WITH_NEIGHBOURS]]
        yield [each for goal in unstated for each in self._from_neighbours(goal)]
        for _ in range(_ROUNDS if self._unread or self._bridges else 0):
            wordings = {(each.source, each.target) for each in self._believed}
            origins = self._unread | {each.origin for each in self._believed}
            below = self._open_goals(sides, self.theory)
            further = self._candidates(below, origins)
            yield [each for each in further if each.origin in self._unread or (each.source, each.target) in wordings]
            yield self._candidates(self._loose_ends(below))
        yield self._with_two_conditions([*asked, *below])

    def _with_two_conditions(self, goals: list[OpenGoal]) -> Iterator[Candidate]:
        """Yield the rules with two conditions, for the first few goals of each predicate.

        A predicate that the KB supplies in some way may only turn out to be transitive.
        """
        seen = Counter[Signature]()
        for goal in dict.fromkeys(each._replace(is_asked=False) for each in goals):
            seen[goal.signature] += 1
            if goal.signature.positive and seen[goal.signature] <= _GOALS_TO_JOIN and self._is_open_to_guess(goal):
                yield from transitivity(goal, self._finder)
                if self._is_unsupplied(goal.signature):
                    yield from chains(goal, self._finder)
                    if len(singles := self._candidates([goal])) > 1:
                        yield from side_by_side(
                            shortlist(singles, self.model(), self.world.budget.deadline, _CONDITIONS_TO_JOIN)
                        )

    def _open_goals(self, formulas: list[Formula], theory: Theory) -> list[OpenGoal]:
        """Return the unproved goals beneath each of the formulas."""
        return [goal for formula in formulas for goal in open_goals_below(formula, self.world, theory)]

    def _is_open_to_guess(self, goal: OpenGoal) -> bool:
        """Whether a model may supply this goal. It may not if the predicate is `closed` or `unique`, or has empty
        cells.

        The KB keeps its own record of those, and an empty cell is for a person to fill.
        """
        world, predicate = self.world, goal.signature._replace(positive=True)
        is_recorded = predicate in world.closed or predicate in world.theory.rulebook.unique
        return not (is_recorded or predicate in world.kb.blanks.signatures or predicate in world.kb.rulebook.columns)

    def _is_new(self, goal: OpenGoal) -> bool:
        """Whether the goal's predicate occurs nowhere in the KB."""
        return goal.signature._replace(positive=True) not in self.world.kb.signatures

    def _loose_ends(self, goals: list[OpenGoal]) -> list[OpenGoal]:
        """Return the goals that no fact or rule could supply, and that a model may."""
        return [goal for goal in goals if goal.signature in self._unstated and self._is_open_to_guess(goal)]

    def _candidates(self, goals: Iterable[OpenGoal], only_from: Container[Signature] | None = None) -> list[Candidate]:
        """Return the candidate rules for these goals, optionally only those from the predicates in `only_from`."""
        return [each for goal in dict.fromkeys(goals) for each in self._finder.for_goal(goal, only_from)]

    def _neighbours(self, goal: OpenGoal) -> Iterator[tuple[Candidate, Formula]]:
        """Yield a candidate rule from each predicate closest in meaning to the goal, with the literal that it needs."""
        if candidates := list(self._finder.from_any_rule(goal)):
            for each in shortlist(candidates, self.model(), self.world.budget.deadline, _NEIGHBOURS):
                yield each, substitute(each.source, dict(zip(goal.variables, each.wanted_for or (), strict=True)))

    def _from_neighbours(self, goal: OpenGoal) -> Iterator[Candidate]:
        """Yield the rules from similar predicates whose source is provable, or might be with a second bridge.

        This finds sources that the ordinary candidates miss, such as one that only a contrapositive denies.
        """
        may_chain = bool(self._unread or self._unstated - {goal.signature})
        for each, needed in self._neighbours(goal) if may_chain or not goal.signature.positive else ():
            below = self._open_goals([needed], self.world.theory) if may_chain else []
            if self._is_provable(needed) or self._loose_ends(below) or self._candidates(below, self._unread):
                yield each

    def _is_known_by_another_name(self, candidate: Candidate) -> bool:
        """Whether the KB has a synonym for the rule's target, and cannot prove that synonym.

        A weakly believed rule must not then prove it under the new name.
        """
        if not isinstance(candidate.target, Atom) or candidate.wanted_for is None:
            return False
        goal = OpenGoal(candidate.target.signature(), candidate.wanted_for)
        return self._is_new(goal) and any(
            each.origin != candidate.origin
            and are_synonyms(each, self.model(), self.world.budget.deadline)
            and not self._is_provable(needed)
            for each, needed in self._neighbours(goal)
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
        return set(filter(self._is_unsupplied, self._finder.in_rules))

    def _is_unsupplied(self, signature: Signature) -> bool:
        """Whether no fact states this signed predicate, and no rule could conclude it."""
        return not (self.world.has_facts(signature) or self.world.theory.rulebook.clauses_with(signature))

    def _best_side(self, sides: list[Formula], page: slice) -> SearchResult | None:
        """Try to prove the query and its negation with the bridges so far, and return the better-scored side.

        Returns `unknown` if both are proved with close scores, and None if neither is.
        """
        support, against, *_ = [*(self._prove(side, page, self.culprit) for side in sides), None]
        if support and against and abs(support.score - against.score) < _MARGIN:
            return SearchResult("neither", notes=["The entailment model's guesses point both ways."])
        if support and (not against or support.score > against.score):
            return SearchResult("supports", support)
        return SearchResult("opposes", against) if against else None

    def _ask_model(self, candidates: Iterable[Candidate], *, despite_counterexamples: bool = False) -> bool:
        """Have the model judge the new candidates, and add the believed ones as bridges. Returns whether any was added.

        A rule that the KB has a counterexample to is left out, unless `despite_counterexamples` is set.
        """
        new = [each for each in dict.fromkeys(candidates) if each not in self._asked]
        if not new:
            return False
        model, deadline = self.model(), self.world.budget.deadline
        self._asked.update(new)
        before = len(self._bridges)
        for candidate, score in believed_rules(shortlist(new, model, deadline), model, deadline).items():
            if score < SURE and self._is_known_by_another_name(candidate):
                continue
            if despite_counterexamples or not self._is_provable(candidate.counterexample()):
                self._believed.append(candidate)
                rule = candidate.as_rule()
                self._bridges[rule] = Statement(rule, show(rule), origin="assumption", score=round(score, 4))
        self._update_theory()
        return len(self._bridges) > before

    def _update_theory(self) -> None:
        """Rebuild the rules that the search uses: the KB's, and the current bridges."""
        strict = self.world.theory
        self.theory = strict.with_rules(list(self._bridges.values()), bridges=True) if self._bridges else strict

    def _is_provable(self, formula: Formula) -> bool:
        """Whether a short strict search proves the formula, for some values of its variables."""
        search, variables = Search(self.world, splits_cases=False), tuple(free_variables(formula))
        with suppress(OutOfSteps), self.world.budget.at_most(_STEPS_FOR_A_CHECK):
            procedure = self.world.theory.question(formula, variables)
            return search.first_answer(procedure, (None,) * len(variables)) is not None
        return False

    def _prove(self, formula: Formula, page: slice, culprit_in: Callable[[Proof], Statement | None]) -> Proof | None:
        """Return an acceptable proof that may use bridges, or None.

        A guessed rule that joins two relations can make the search explode. That is no fault of the question, so such a
        search is cut short and proves nothing.
        """
        may_explode = any(each.has_two_conditions for each in self._believed)
        with suppress(OutOfSteps), self.world.budget.at_most(_STEPS_WITH_JOINS) if may_explode else nullcontext():
            return self._unblamed_proof(formula, page, culprit_in)
        return None

    def _unblamed_proof(
        self, formula: Formula, page: slice, culprit_in: Callable[[Proof], Statement | None]
    ) -> Proof | None:
        """Search for a proof, and drop each bridge that `culprit_in` blames, until one is left with no blame."""
        # A premise that no rule reads puts every absence in doubt, unless the proof bridges from it.
        world, unused = self.world.assuming(self.theory.bridges), Bounds.of(self.world).facts.unused_premises
        while (attempt := ProofAttempt(Search(world, splits_cases=False), formula, self.theory)).rows:
            rows = attempt.rows if attempt.table.is_ground else attempt.rows[page]
            proof = attempt.proof(rows, self.world.assuming(self.theory.bridges))
            if (culprit := culprit_in(proof)) is None:
                return None if proof.uses_absence and set(unused) - set(proof.statements()) else proof
            if self._bridges.pop(culprit.content, None) is None:  # type: ignore[arg-type]
                return None
            self._update_theory()
        return None

    def _forbidden_in(self, proof: Proof) -> Statement | None:
        """Return an assumption in the proof that amounts to a rejected rule, or None."""
        return offending_assumption(proof, [*self.world.kb.forbidden, *self.rejected], self._strict)

    def culprit(self, proof: Proof) -> Statement | None:
        """Return a statement that spoils the proof, because it is forbidden or the KB denies what it leads to.

        Or None.
        """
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
            if number in guess_beneath and ProofAttempt(self._strict, negate(step.conclusion)).rows:
                return guess_beneath[number]
            if number not in guess_beneath and dispute(self._strict, step.conclusion):
                return step.statement
        return None

    def exception_notes(self, proof: Proof) -> Iterator[str]:
        """Yield a note for each exception that the proof took to be absent, if a fact may state it in other words."""
        absent = dict.fromkeys(step.conclusion.body for step in proof.steps if isinstance(step.conclusion, Absent))
        for exception in list(absent)[:_MOST_EXCEPTIONS] if self._unread else ():
            goals = [*asked_goals(exception), *self._open_goals([exception], self.world.theory)]
            # A note decides nothing, so it is given even where the KB says otherwise.
            self._ask_model(self._candidates(goals, self._unread), despite_counterexamples=True)
            if self._bridges and (suggestion := self._prove(exception, slice(None), self._forbidden_in)):
                guesses = "; ".join(each.text for each in suggestion.statements() if each in self.theory.bridges)
                yield (
                    f"The entailment model suggests that an exception holds: {say(exception)} "
                    f"(score {suggestion.score:.2f}, assuming {guesses})."
                )

    def _notes_on_doubts(self, sides: list[Formula]) -> list[str]:
        """Explain an `unknown` caused by an unused premise, if the model reads that premise as a rule's exception."""
        if not (self.world.theory.rulebook.defeasible and (unused := Bounds.of(self.world).facts.unused_premises)):
            return []
        search = Search(self.world.with_premises([each for each in self.world.premises if each not in unused]))
        proofs = [attempt.proof() for side in sides if (attempt := ProofAttempt(search, side)).rows]
        return [note for proof in proofs for note in replace(self).exception_notes(proof)]
