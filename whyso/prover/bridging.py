"""The second stage, theory resolution: an entailment model supplies the rules that a proof lacks.

A failed search leaves the goals that it could not meet. For each, the model is asked only about what is
provable of the same constants. What it believes joins the rules, with its score, and the same search runs again.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from whyso.logic.formulas import Absent, Formula, Signature, Var, as_literal, atoms, free_variables, negate
from whyso.logic.printer import show
from whyso.logic.proofs import Pattern
from whyso.logic.statements import Statement
from whyso.logic.witnesses import is_witness
from whyso.prover.attempt import Attempt, Proof, opposite_of
from whyso.prover.candidates import Candidate, CandidateFinder
from whyso.prover.conflicts import dispute
from whyso.prover.entailment import Entailment
from whyso.prover.forbidden import offending_assumption
from whyso.prover.judging import accepted
from whyso.prover.search import Search
from whyso.prover.strict import Finding
from whyso.prover.theory import Theory
from whyso.prover.world import OutOfSteps, World

_ROUNDS = 3
_STEPS_TO_FIND_GAPS = 20_000
_MOST_GAPS, _MOST_GAPS_OF_A_PREDICATE = 40, 6
# Where the model argues for both sides, one must lead by this much.
_MARGIN = 0.2


@dataclass
class Bridger:
    """One question's search for bridges."""

    world: World
    model: Callable[[], Entailment]
    typed: bool = True

    def __post_init__(self) -> None:
        self._finder = CandidateFinder(self.world, typed=self.typed)
        self._strict = Search(self.world)
        self._asked: set[Candidate] = set()
        self._visited: set[tuple[Signature, Pattern]] = set()
        self._bridges: dict[Formula, Statement] = {}
        self.theory: Theory = self.world.theory

    def decide(self, query: Formula, page: slice = slice(None)) -> Finding:
        sides = [query] if free_variables(query) else [query, opposite_of(query)]
        # The query's own wording is the likeliest gap, and the cheapest to try.
        gaps = [gap for side in sides for gap in _own_gaps(side)]
        for _ in range(_ROUNDS + 1):
            if self._propose(gaps) and (finding := self._weigh(sides, page)):
                return finding
            if not (gaps := [gap for side in sides for gap in self._gaps_below(side)]):
                break
        return Finding("unknown")

    def _weigh(self, sides: list[Formula], page: slice) -> Finding | None:
        support, against, *_ = [*(self._prove(side, page) for side in sides), None]
        if support and against and abs(support.score - against.score) < _MARGIN:
            return Finding("unknown", notes=["The entailment model's guesses point both ways."])
        if support and (not against or support.score > against.score):
            return Finding("likely", support)
        return Finding("unlikely", against) if against else None

    def _propose(self, gaps: list[tuple[Signature, Pattern]], only_from: set[Signature] | None = None) -> bool:
        self._visited.update(gaps)
        found = dict.fromkeys(each for gap in gaps for each in self._finder.for_gap(*gap))
        new = [each for each in found if each not in self._asked]
        if only_from is not None:
            new = [each for each in new if next(atoms(each.source)).signature() in only_from]
        self._asked.update(new)
        believed = accepted(new, self.model(), self.world.budget.deadline) if new else {}
        for candidate, score in believed.items():
            rule = candidate.as_rule()
            self._bridges[rule] = Statement(rule, show(rule), origin="assumption", score=round(score, 4))
        self._update_theory()
        return bool(believed)

    def _update_theory(self) -> None:
        strict = self.world.theory
        self.theory = strict.with_rules(list(self._bridges.values()), bridges=True) if self._bridges else strict

    def _gaps_below(self, formula: Formula) -> list[tuple[Signature, Pattern]]:
        search = Search(self.world, splits_cases=False, tables_facts=True)
        with suppress(OutOfSteps), self.world.budget.at_most(_STEPS_TO_FIND_GAPS):
            Attempt(search, formula, self.theory.with_gaps())
        by_predicate: dict[Signature, list[Pattern]] = {}
        for (procedure, pattern), table in search.tables.items():
            signature = procedure.signature
            if signature and signature.predicate and not table.is_settled and self._is_a_gap(signature, pattern):
                by_predicate.setdefault(signature, []).append(pattern)
        gaps = [
            (signature, pattern)
            for signature, patterns in by_predicate.items()
            for pattern in list(dict.fromkeys(patterns))[:_MOST_GAPS_OF_A_PREDICATE]
        ]
        return [gap for gap in gaps if gap not in self._visited][:_MOST_GAPS]

    def _is_a_gap(self, signature: Signature, pattern: Pattern) -> bool:
        if any(map(is_witness, pattern)) or (pattern and all(value is None for value in pattern)):
            return False
        # A negation is worth guessing only where a rule, as written, asks for it.
        clauses = self.world.theory.rulebook.clauses_with(signature.opposite())
        return signature.positive or any(
            each.signature == signature.opposite() and not each.concluded
            for clause in clauses
            for each in clause.literals
        )

    def _prove(self, formula: Formula, page: slice) -> Proof | None:
        while (attempt := Attempt(Search(self.world, splits_cases=False), formula, self.theory)).rows:
            rows = attempt.rows if attempt.table.is_ground else attempt.rows[page]
            proof = attempt.proof(rows, self.world.assuming(self.theory.bridges))
            if (culprit := self.culprit(proof)) is None:
                return proof
            if self._bridges.pop(culprit.content, None) is None:  # type: ignore[arg-type]
                return None
            self._update_theory()
        return None

    def culprit(self, proof: Proof) -> Statement | None:
        """A statement that makes the proof unacceptable: it is forbidden, or the KB denies what it leads to."""
        if offender := offending_assumption(proof, self.world.kb.forbidden, self._strict):
            return offender
        guess_beneath: dict[int, Statement] = {}
        for number, step in enumerate(proof.steps):
            if step.statement in self.theory.bridges:
                guess_beneath[number] = step.statement
            elif guesses := [guess_beneath[used] for used in step.uses if used in guess_beneath]:
                guess_beneath[number] = guesses[0]
            if as_literal(step.conclusion) is None:
                continue
            if number in guess_beneath and self._is_refuted(step.conclusion):
                return guess_beneath[number]
            if number not in guess_beneath and dispute(self._strict, step.conclusion):
                return step.statement
        return None

    def _is_refuted(self, literal: Formula) -> bool:
        return bool(Attempt(self._strict, negate(literal)).rows)

    def suggested_exceptions(self, proof: Proof) -> Iterator[tuple[Formula, Proof]]:
        """What the proof took to be absent, and a fact that no rule reads may say in other words."""
        kb = self.world.kb
        unread = kb.signatures - kb.in_rules
        absent = [step.conclusion.body for step in proof.steps if isinstance(step.conclusion, Absent)]
        for exception in absent[:_MOST_GAPS] if unread else ():
            self._propose([*_own_gaps(exception), *self._gaps_below(exception)], only_from=unread)
            if self._bridges and (suggestion := self._prove(exception, slice(None))):
                yield exception, suggestion


def _own_gaps(formula: Formula) -> list[tuple[Signature, Pattern]]:
    if (literal := as_literal(formula)) is None:
        return []
    pattern = tuple(None if isinstance(arg, Var) else arg for arg in literal[0].args)
    return [(literal[0].signature(literal[1]), pattern)]
