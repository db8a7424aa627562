"""One question's way through the stages that need no chat model, and the answer that comes of it."""

from collections.abc import Callable
from dataclasses import dataclass

from whyso.answers import report
from whyso.answers.answer import Answer
from whyso.bridging.entailment import Entailment
from whyso.deadline import Deadline, OutOfTime
from whyso.errors import ModelError
from whyso.logic.formulas import Absent, Formula
from whyso.logic.printer import show
from whyso.logic.statements import Statement
from whyso.prover.conflicts import disputed_steps, minimal
from whyso.prover.explain.unknown_terms import unknown_terms
from whyso.prover.explain.whynot import Explanation, explain
from whyso.prover.question import Question
from whyso.prover.search.attempt import Proof
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import Budget, World
from whyso.prover.strict import Finding, StrictProver

_MOST_ABSENCES_EXPLAINED = 5


@dataclass(frozen=True)
class Options:
    # Called only when a bridge is needed. None for the strict stage alone.
    entailment: Callable[[], Entailment] | None = None
    typed: bool = True
    proofs: int = 1
    explain: bool = True
    # The assumed premises are the question's own conditions, so a proof without them would answer another.
    is_what_if: bool = False
    # Which bindings of an open query to return.
    offset: int = 0
    limit: int | None = None

    @property
    def page(self) -> slice:
        return slice(self.offset, None if self.limit is None else self.offset + self.limit)


class Inquiry:
    def __init__(self, prover: StrictProver, question: Question, options: Options, deadline: Deadline) -> None:
        self._prover, self._question, self._options = prover, question, options
        self._budget = Budget(deadline)
        self._answer = Answer(question.text, "timeout", question.today, show(question.query))

    def run(self) -> Answer:
        question = self._question
        try:
            self._budget.deadline.check()
            self._reason()
            self._budget.deadline.check()
        except OutOfTime:
            self._answer = Answer(question.text, "timeout", question.today, self._answer.checked)
            self._answer.notes.append("The time ran out. Allow more, or ask something narrower.")
        formulas = [question.query, *filter(None, (premise.formula for premise in question.premises))]
        self._answer.unknown_terms = unknown_terms(self._prover.kb, formulas)
        self._answer.steps_searched = self._budget.steps
        return self._answer

    def _decide(self, premises: tuple[Statement, ...]) -> tuple[Finding, World]:
        question = self._question
        world = World(self._prover.theory, premises, question.today, self._budget, question.query)
        return self._prover.decide(world, question.query, self._options.page), world

    def _reason(self) -> None:
        question, options = self._question, self._options
        finding, world = self._decide(question.premises)
        if finding.verdict in ("proved", "refuted") and len(question.trusted) < len(question.premises):
            finding, world = self._without_trusting_assumptions(finding, world)
        is_acceptable: Callable[[Proof], bool] | None = None
        theory = world.theory
        if finding.verdict == "unknown" and options.entailment:
            from whyso.bridging.bridger import Bridger

            bridger = Bridger(world, options.entailment, options.typed, question.rejected)
            bridged = bridger.decide(question.query, options.page)
            if bridged.verdict == "unknown":
                finding.notes += bridged.notes
            else:
                finding, theory, self._answer.method = bridged, bridger.theory, "bridge"
                is_acceptable = lambda proof: bridger.culprit(proof) is None  # noqa: E731
        if finding.verdict == "inconsistent":
            finding.proof = minimal(finding.proof, world)
        self._record(finding, world)
        if options.proofs > 1 and finding.verdict != "inconsistent" and len(finding.proof.conclusions) == 1:
            self._add_other_proofs(finding, world, theory, is_acceptable)
        if options.entailment and world.theory.rulebook.defeasible and finding.proof.uses_absence:
            self._note_suggested_exceptions(finding.proof, world, options.entailment)
        if options.explain:
            self._explain(finding, world)

    def _without_trusting_assumptions(self, finding: Finding, world: World) -> tuple[Finding, World]:
        """A verdict is verified only if it also stands without what a model passed in.

        Looking at the proof is not enough: a premise can also act by what it hides or makes absent.
        """
        if not self._options.is_what_if:
            alone, smaller = self._decide(self._question.trusted)
            with_them, without = ((each.verdict, each.proof.bindings, each.more_bindings) for each in (finding, alone))
            if with_them == without:
                return alone, smaller
        finding.verdict = "likely" if finding.verdict == "proved" else "unlikely"
        return finding, world

    def _record(self, finding: Finding, world: World) -> None:
        answer, proof = self._answer, finding.proof
        answer.verdict, answer.notes, answer.more_bindings = (
            finding.verdict,
            finding.notes,
            finding.more_bindings,
        )
        answer.premises = [report.json_statement(premise) for premise in world.premises]
        if finding.verdict == "unknown":
            return
        answer.proofs = [proof]
        cited, premises = proof.statements(), set(world.premises)
        answer.premises_used = [each.text for each in cited if each.origin == "premise" or each in premises]
        assumptions = [each for each in cited if each.origin == "assumption"]
        if finding.verdict == "inconsistent":
            answer.conflict = [report.json_statement(statement) for statement in cited]
        else:
            answer.score = round(proof.score, 4)
            if not answer.verified and (proof.uses_absence or not assumptions):
                assumed = (each for each in world.premises if each.origin == "assumption")
                assumptions = list(dict.fromkeys([*assumptions, *assumed]))
        answer.assumptions = [report.json_assumption(each, each in premises) for each in assumptions]
        answer.bindings = [
            {variable.name[1:]: report.json_value(value) for variable, value in binding.items()}
            for binding in proof.bindings
        ]

    def _add_other_proofs(
        self, finding: Finding, world: World, theory: Theory, is_acceptable: Callable[[Proof], bool] | None
    ) -> None:
        from whyso.prover.explain.alternatives import best_proofs

        def is_undisputed(proof: Proof) -> bool:
            return not any(disputed_steps(Search(world), proof))

        first = finding.proof
        formula = first.steps[first.conclusions[0]].conclusion
        found = best_proofs(first, formula, world, theory, self._options.proofs, is_acceptable or is_undisputed)
        if found[0] is not first:
            found[0].bindings, finding.proof = first.bindings, found[0]
            self._record(finding, world)
        self._answer.proofs = found

    def _note_suggested_exceptions(self, proof: Proof, world: World, model: Callable[[], Entailment]) -> None:
        from whyso.bridging.bridger import Bridger

        try:
            bridger = Bridger(world, model, self._options.typed, self._question.rejected)
            self._answer.notes += bridger.exception_notes(proof)
        except ModelError as error:
            self._answer.notes.append(f"No model looked for exceptions in other words: {error}")

    def _explain(self, finding: Finding, world: World) -> None:
        explanation = Explanation()
        if finding.verdict == "unknown":
            explanation = explain(self._prover, finding.search or Search(world), self._question.query)
        elif finding.verdict in ("refuted", "unlikely") and world.theory.rulebook.has_guards:
            # A refusal has a reason: the rules that would have allowed it, and why they do not.
            steps = finding.proof.steps
            absent: list[Formula] = [each.conclusion.body for each in steps if isinstance(each.conclusion, Absent)]
            for wanted in list(dict.fromkeys([self._question.query, *absent]))[:_MOST_ABSENCES_EXPLAINED]:
                found = explain(self._prover, Search(world), wanted, missing=False).blocks
                explanation.blocks += [each for each in found if each[:2] not in [b[:2] for b in explanation.blocks]]
        answer = self._answer
        answer.near_proofs = [report.json_near_proof(near) for near in explanation.near]
        answer.missing = answer.near_proofs[0]["missing"] if explanation.near else []
        answer.blocked = [report.json_block(block, world.today) for block in explanation.blocks]


def strict_verdict(prover: StrictProver, question: Question, deadline: Deadline) -> str:
    return Inquiry(prover, question, Options(explain=False, limit=1), deadline).run().verdict
