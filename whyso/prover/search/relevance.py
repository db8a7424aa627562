"""Which clauses could take part in a contradiction with some given ones, judged by predicates alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from whyso.kb.rulebook import Rulebook
from whyso.logic.clauses import Clause, scopes_in, ways_to_prove
from whyso.logic.formulas import Absent, Aggregate, Formula, Node, Signature, atoms
from whyso.logic.statements import Declaration
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World


def _reachable(rulebook: Rulebook, signatures: Iterable[Signature]) -> list[Clause]:
    """The clauses that a chain of resolution steps can lead to from these literals."""
    reached: dict[Clause, None] = {}
    seen = set(signatures)
    frontier = list(seen)
    while frontier:
        opposite = frontier.pop().opposite()
        for clause in rulebook.clauses_with(opposite):
            if not clause.defeasible:
                reached[clause] = None
                others = [literal.signature for literal in clause.literals]
                others.remove(opposite)
                frontier += [signature for signature in others if signature not in seen]
                seen.update(others)
    return list(reached)


def _without_pure_literals(clauses: list[Clause], has_facts: Callable[[Signature], bool]) -> list[Clause]:
    """Pure literal elimination: drop each clause with a literal whose negation occurs in no clause or fact."""
    holders: dict[Signature, list[Clause]] = {}
    for clause in clauses:
        for literal in clause.literals:
            holders.setdefault(literal.signature, []).append(clause)
    counts = Counter({signature: len(holding) for signature, holding in holders.items()})
    alive = dict.fromkeys(clauses)
    suspects = list(holders)
    while suspects:
        signature = suspects.pop()
        if counts[signature.opposite()] or has_facts(signature.opposite()):
            continue
        for clause in holders.pop(signature, ()):
            if clause in alive:
                del alive[clause]
                counts.subtract(literal.signature for literal in clause.literals)
                suspects += [literal.signature.opposite() for literal in clause.literals]
    return list(alive)


def relevant_clauses(world: World, seeds: Sequence[Clause]) -> list[Clause]:
    """List the seeds and the clauses that resolution can reach from them, less those with a pure literal."""
    signatures = [literal.signature for seed in seeds for literal in seed.literals]
    reached = _reachable(world.theory.rulebook, signatures)
    world.budget.spend(len(reached))
    return _without_pure_literals(list(dict.fromkeys([*seeds, *reached])), world.has_facts)


def is_absence(world: World, goal: Signature | None) -> bool:
    """Whether the goal is the negation of a closed predicate, which absence settles with no case split."""
    return goal is not None and not goal.positive and goal.opposite() in world.closed


def can_need_cases(world: World, goal: Signature) -> bool:
    """False if backward search alone finds every proof of this literal."""
    theory = world.theory
    if goal.positive and theory.rulebook.is_horn:
        return False
    if (known := theory.needs_cases.get(goal)) is None:
        clauses = _opposing(theory, goal.opposite())
        is_horn = all(clause.is_horn for clause in clauses)
        known = theory.needs_cases[goal] = not is_horn or (not goal.positive and _used_twice(clauses, goal.opposite()))
    return known


def _opposing(theory: Theory, supposed: Signature, goals: Sequence[Signature] = ()) -> list[Clause]:
    """List the clauses that could refute the literal `supposed`, if the negations of `goals` are assumed too."""
    reached = _reachable(theory.rulebook, [supposed])
    # `derivable` and not the stored facts, because the result is shared by questions with other premises.
    return _without_pure_literals(
        reached, lambda each: each == supposed or each in theory.derivable or each.opposite() in goals
    )


def question_can_need_cases(world: World, formula: Formula) -> bool:
    """False if backward search alone finds every proof of this compound formula."""
    theory = world.theory
    ways = ways_to_prove(formula, ())
    conditions = [signature for way in ways for signature, _ in way.conditions(None)]
    if any(can_need_cases(world, each) for each in conditions if not is_absence(world, each)):
        return True
    # Over Horn clauses, "A or B" follows only if one of them does, unless one is a denial.
    if all(each.positive for each in conditions) or not (len(ways) > 1 or any(way.variables() for way in ways)):
        return False
    denials = [each for each in conditions if not (each.positive or is_absence(world, each))]
    return any(each.opposite() in conditions or _opposing(theory, each.opposite(), conditions) for each in denials)


def scope_can_need_cases(world: World, scope: Absent | Aggregate) -> bool:
    """False if the bounds need no lemma to answer this exception or total, or any that it depends on."""
    rulebook = world.theory.rulebook
    scopes, reached = [scope], set[Signature]()
    for each in scopes:
        if rulebook.witnesses or question_can_need_cases(world, each.body):
            return True
        pending = list(rulebook.read_by(each))
        while pending:
            if (signature := pending.pop()) not in reached:
                reached.add(signature)
                if not is_absence(world, signature) and can_need_cases(world, signature):
                    return True
                for needed, clause in rulebook.needs(signature):
                    pending.append(needed)
                    scopes += (inner for g in clause.constraints for inner in scopes_in(g) if inner not in scopes)  # type: ignore[arg-type]
    return False


def predicates_behind(world: World, *nodes: Node) -> set[Signature]:
    """The predicates of these formulas, and all that the rules for those read."""
    rulebook, found = world.theory.rulebook, set[Signature]()
    pending = [atom.signature() for node in nodes for atom in atoms(node)]
    while pending:
        if (predicate := pending.pop()) not in found:
            found.add(predicate)
            pending += (
                needed.unsigned() for each in (predicate, predicate.opposite()) for needed, _ in rulebook.needs(each)
            )
    return found


def is_beyond_dispute(world: World, *nodes: Node) -> bool:
    """Whether no step behind these formulas could be contradicted, so that a proof may leave the steps out."""
    theory = world.theory

    def is_safe(predicate: Signature) -> bool:
        denials = theory.procedure(predicate.opposite(), disputing=True).rules
        if not all(rule.clause and isinstance(rule.clause.statement.content, Declaration) for rule in denials):
            return False
        if predicate not in world.unique and not world.has_facts(predicate.opposite()):
            return True
        # One table gives each key one cell.
        is_amended = predicate in world.amended or predicate.opposite() in world.amended
        return not (is_amended or theory.heads(predicate)) and world.kb.table_of(predicate) is not None

    return theory.rulebook.is_horn and all(map(is_safe, predicates_behind(world, *nodes)))


def _used_twice(clauses: list[Clause], supposed: Signature) -> bool:
    """Whether some clause needs consequences of `supposed` for two conditions, which contrapositives cannot refute."""
    readers: dict[Signature, list[Clause]] = {}
    for clause in clauses:
        for literal in clause.literals:
            if not literal.signature.positive:
                readers.setdefault(literal.signature.opposite(), []).append(clause)
    fed: set[Clause] = set()
    frontier = [supposed]
    while frontier:
        for clause in readers.pop(frontier.pop(), ()):
            if clause in fed:
                return True
            fed.add(clause)
            frontier += [literal.signature for literal in clause.literals if literal.signature.positive]
    return False
