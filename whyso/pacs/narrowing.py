"""Restricts a model's rules to the types that they were used on, so that accepting one proves no more than that."""

from contextlib import suppress
from dataclasses import replace

from whyso.deadline import Budget, Deadline, OutOfSteps, OutOfTime
from whyso.errors import WhysoError
from whyso.logic.formulas import Forall, Formula, Implies, Signature, Value, Var, conjoin, negate
from whyso.logic.parser import parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import Statement
from whyso.prover.question import Question
from whyso.prover.search.attempt import ProofAttempt
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver

_MOST_STEPS = 200_000


def narrowed(texts: list[str], prover: StrictProver, question: Question, holds: bool, deadline: Deadline) -> list[str]:
    """Return the assumptions, adding to each rule the types of the things that a proof applies it to.

    `holds` says whether the query or its negation is to be proved. If no proof is found quickly, they stay as they are.
    """
    budget = Budget(deadline)
    with suppress(WhysoError, OutOfSteps, OutOfTime), budget.at_most(_MOST_STEPS):
        thoughts = [parse_statement(text, origin="assumption") for text in texts]
        world = World(prover.theory, [*question.premises, *thoughts], question.clock, budget, question.query)
        steps = ProofAttempt(Search(world), question.query if holds else negate(question.query)).proof().steps
        uses = {thought: [dict(step.binding) for step in steps if step.statement is thought] for thought in thoughts}
        return [_typed(thought, uses[thought], world) or text for thought, text in zip(thoughts, texts, strict=True)]
    return texts


def _typed(thought: Statement, bindings: list[dict[str, Value]], world: World) -> str | None:
    """Return the rule's text with a condition for each type that all its uses share. None if that adds nothing."""
    rule = thought.content
    if not (bindings and isinstance(rule, Forall) and isinstance(rule.body, Implies)):
        return None

    def is_always(kind: Signature, variable: Var) -> bool:
        return all(variable.name in each and world.match(kind, (each[variable.name],)) for each in bindings)

    types: list[Formula] = [
        replace(world.kb.atom(kind, (variable,)), is_type=True)
        for variable in rule.variables
        for kind in (Signature(name, 1) for name in sorted(world.kb.types))
        if is_always(kind, variable)
    ]
    new = [each for each in types if each != rule.body.left]
    return show(Forall(rule.variables, Implies(conjoin([rule.body.left, *new]), rule.body.right))) if new else None
