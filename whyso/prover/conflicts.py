"""Contradictions: in a whole KB, among a question's premises, or about one step of a proof."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import cast

from whyso.deadline import OutOfSteps
from whyso.kb.base import KnowledgeBase
from whyso.logic.clauses import clauses_of
from whyso.logic.formulas import FALSE, Atom, Formula, Row, Signature, as_literal, conjuncts, free_variables, negate
from whyso.logic.statements import Declaration, Statement
from whyso.proof.checker import check_proof
from whyso.proof.evidence import ground_facts
from whyso.proof.steps import Step
from whyso.prover.search.attempt import Proof, ProofAttempt
from whyso.prover.search.case_splits import CaseSplit, refute
from whyso.prover.search.tabling import Search
from whyso.prover.search.theory import Theory
from whyso.prover.search.trace import Trace
from whyso.prover.search.world import World

_MOST_STATEMENTS_TO_MINIMISE = 60
_MOST_NAMES_TO_FOLLOW = 50
_STEPS_TO_MINIMISE = 200_000


def _checked(trace: Trace, conclusion: int, world: World) -> Proof:
    check_proof(trace.steps, world, world.budget.deadline)
    return Proof(trace.steps, [conclusion])


def dispute(search: Search, formula: Formula) -> Proof | None:
    """Return a checked proof of `false` if both the formula and its negation follow, and otherwise None."""
    world = search.world
    if formula in world.undisputed:
        return None
    # Among Horn clauses, contrapositives find every conflict about a literal that is true.
    is_simple = world.theory.rulebook.is_horn and as_literal(formula) is not None
    against = ProofAttempt(search, negate(formula), split_cases=not is_simple, disputing=True)
    if not against.rows and search.splits_cases and not world.theory.rulebook.defeasible:
        world.undisputed.add(formula)
    if not against.rows or not (support := ProofAttempt(search, formula)).rows:
        return None
    trace = Trace()
    sides = tuple(trace.prove(search, each.table, each.rows[0]) for each in (support, against))
    return _checked(trace, trace.add(Step("conflict", FALSE, None, sides)), world)


def _from_split(split: CaseSplit, world: World) -> Proof:
    trace = Trace()
    return _checked(trace, trace.prove_conflict(split), world)


def _could_be_opposed(search: Search, signature: Signature, row: Row | None = None) -> bool:
    """A cheap filter for `dispute`: False if the negation of this true fact certainly cannot be derived."""
    world, opposite = search.world, signature.opposite()
    theory = world.theory
    if not theory.rulebook.is_horn:
        return True
    if opposite not in theory.derivable or row is None:
        return opposite in theory.derivable
    if world.has_facts(opposite) and world.match(opposite, row):
        return True
    for rule in theory.procedure(opposite, disputing=True).rules:
        declared = rule.clause.statement.content if rule.clause else None
        if not isinstance(declared, Declaration):
            return True
        # What is true is not absent, so `closed` cannot deny it.
        if declared.kind == "unique":
            procedure, key = theory.procedure(signature), (*row[:-1], None)
            values = world.match(signature, key) if procedure.is_stored else search.solve(procedure, key).answers
            if any(other != row for other in values):
                return True
    return False


def disputed_steps(search: Search, proof: Proof) -> Iterator[tuple[int, Proof]]:
    """The steps whose negation follows too, each with the proof of the conflict."""
    for number in search.world.budget.deadline.checking(reversed(range(len(proof.steps)))):
        step = proof.steps[number]
        if literal := as_literal(step.conclusion):
            if not _could_be_opposed(search, literal[0].signature(literal[1]), cast(Row, literal[0].args)):
                continue
        elif step.kind not in ("combined", "cases"):
            continue
        if step.kind == "cases" and not step.supposed:
            yield number, Proof([*proof.steps[:number], Step("cases", FALSE, None, step.uses)], [number])
        elif conflict := dispute(search, step.conclusion):
            yield number, conflict


def premise_conflict(world: World) -> Proof | None:
    """Return the proof of a contradiction that involves a premise, or None."""
    search = Search(world, splits_cases=not world.given_rules)
    for fact in world.given_facts():
        if _could_be_opposed(search, *fact) and (conflict := dispute(search, world.literal(*fact))):
            return conflict
    if world.theory.from_absence and (conflict := _conflict_with_a_default(search)):
        return conflict
    if not world.given_rules:
        return None
    without_premises = world.without_premises()
    facts = [clause for premise in world.premises if ground_facts(premise) for clause in clauses_of(premise)]
    seeds = [*facts, *world.theory.rulebook.own_clauses]
    split = refute(Search(without_premises, splits_cases=False), seeds, must_use_a_seed=True)
    world.limits_met |= without_premises.limits_met
    world.wanted_deeper_witness |= without_premises.wanted_deeper_witness
    return _from_split(split, world) if split else None


def _conflict_with_a_default(search: Search) -> Proof | None:
    """Look for a conflict in what defeasible rules conclude about the premises' names.

    Those rules have no contrapositives, so searching backward from the negation of a premise would miss it.
    """
    world = search.world
    names = list(dict.fromkeys(row[0] for _, row in world.given_facts() if row))[:_MOST_NAMES_TO_FOLLOW]
    for signature in sorted(world.theory.from_absence):
        affirmed = signature._replace(positive=True)
        if signature.arity and affirmed not in world.closed and _could_be_opposed(search, signature):
            for name in names:
                pattern = (name, *[None] * (signature.arity - 1))
                for row in search.solve(world.theory.procedure(affirmed), pattern).certain_rows():
                    conflict = dispute(search, world.literal(affirmed, row))
                    if conflict and any(each.origin != "kb" for each in conflict.statements()):
                        return conflict
    return None


def _conflict_candidates(search: Search) -> Iterator[tuple[Signature, Row]]:
    """Yield the negative literals to dispute. Every Horn conflict involves a negative fact or a denying rule."""
    world = search.world
    for signature, relation in world.kb.relations.items():
        if not signature.positive and signature.opposite() in world.theory.derivable:
            procedure = world.theory.procedure(signature.opposite())
            for row in relation.rows:
                world.budget.spend(1)
                if search.solve(procedure, row).is_settled:
                    yield signature, row
    for clause in world.kb.rulebook.own_clauses:
        content, head = clause.statement.content, clause.conclusion
        if not clause.literals or (isinstance(content, Declaration) and content.kind == "closed"):
            continue
        denies = not head.signature.positive if head else not any(each.signature.positive for each in clause.literals)
        if denies and (violations := world.theory.violations(clause)):
            variables, denied = clause.variables(), head or clause.literals[0]
            for row in search.solve(violations, (None,) * len(variables)).certain_rows():
                values = dict(zip(variables, row, strict=True))
                yield denied.signature, tuple(values.get(arg, arg) for arg in denied.atom.args)  # type: ignore[arg-type]


def kb_conflicts(world: World) -> Iterator[Proof]:
    """Yield proofs of the KB's contradictions, with repeats. Of those that need a case split, at most one."""
    search = Search(world, splits_cases=False)
    for signature, row in _conflict_candidates(search):
        if conflict := dispute(search, world.literal(signature, row)):
            yield conflict
    beyond_horn = [clause for clause in world.kb.rulebook.own_clauses if not (clause.is_horn and clause.literals)]
    if beyond_horn and (split := refute(search, beyond_horn)):
        yield _from_split(split, world)


def _contradiction_among(statements: list[Statement], world: World) -> CaseSplit | None:
    """Search these statements alone, without the KB, for a contradiction."""
    alone = World(Theory.of(KnowledgeBase()), (), world.clock, world.budget)
    alone.witness_depth = world.witness_depth
    alone.spelt_as, alone.names = world, alone.names.including(statements)
    return refute(Search(alone, splits_cases=False), [clause for each in statements for clause in clauses_of(each)])


@lru_cache(maxsize=4096)
def _conclusions_of(statement: Statement) -> list[Signature | None]:
    """One conclusion of each of the statement's clauses. None for a clause that only denies."""
    if isinstance(statement.content, Declaration) and statement.content.kind == "closed":
        return []
    return [
        next((each.signature for each in clause.literals if each.concluded), None) for clause in clauses_of(statement)
    ]


def conflict_within(proof: Proof, world: World) -> Proof | None:
    """Look for a contradiction among the statements that a proof cites, including the parts that it does not use."""
    statements = proof.statements()
    rules = [_conclusions_of(each) for each in statements if type(each.content) is not Atom]
    if not any(step.kind == "cases" for step in proof.steps) and all(len(each) <= 1 for each in rules):
        return None
    concluded = {each for rule in rules for each in rule}
    concluded.update(each.content.signature() for each in statements if type(each.content) is Atom)
    # If nothing is concluded with both signs, making every conclusion true satisfies them all.
    if None not in concluded and not any(each and each.opposite() in concluded for each in concluded):
        return None
    split = _contradiction_among(statements, world)
    return _from_split(split, world) if split else None


def minimal(conflict: Proof, world: World) -> Proof:
    """Shrink a conflict until no statement can be left out, within a step budget."""
    statements = conflict.statements()
    if conflict.uses_absence or len(statements) > _MOST_STATEMENTS_TO_MINIMISE:
        return conflict
    with suppress(OutOfSteps), world.budget.at_most(_STEPS_TO_MINIMISE):
        for statement in statements[:]:
            others = [each for each in statements if each is not statement]
            if len(others) < len(statements) and (split := _contradiction_among(others, world)):
                conflict = _from_split(split, world)
                statements = conflict.statements()
    return conflict


def follows_without_conflict(world: World, query: Formula) -> bool:
    """Whether the search proves the query in this what-if, with no conflict. No proof is built, since none is shown."""
    search = Search(world)
    attempt = ProofAttempt(search, query)
    if not attempt.rows or (world.premises and premise_conflict(world)):
        return False
    # Reasoning from absence runs forward only, so the premises' own check cannot see a conflict that it leads to.
    claims = [each for each in conjuncts(query) if as_literal(each) and not free_variables(each)]
    return not (world.theory.from_absence and any(dispute(search, each) for each in claims))
